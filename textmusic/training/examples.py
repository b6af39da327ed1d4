"""Training examples: a sequence of tokens and its caption."""

from collections.abc import Sequence
from random import Random
from typing import Any, NamedTuple

from ..core.vocabulary import Token, Vocabulary
from ..data.store import Row, Rows

USER_CAPTION_SHARE = 0.8
UNKNOWN_SHARE = 0.06  # of examples, for each header field


class Example(NamedTuple):
    ids: list[int]  # from the start token on
    caption: str  # empty for none
    given: frozenset[int] = frozenset()  # places in `ids` that the model reads but is not to write
    time_left: Sequence[int] = ()  # for each of `ids`, the auxiliary target of `time_left.py`
    stressed: Sequence[int] = ()  # places in `ids` that the caption settles, as in `stress.py`

    def with_caption(self, caption: str) -> "Example":
        return self._replace(caption=caption, stressed=())


class Examples:
    """A format's way from rows to token sequences. It draws a new task and caption each time."""

    def __init__(
        self, rows: Rows, vocabulary: Any, context: int, imagined_share: float = 0.0
    ) -> None:
        """`imagined_share` of the examples need no row, in a format that has such examples."""
        self.rows, self.vocabulary, self.context = rows, vocabulary, context
        self.imagined_share = imagined_share

    @staticmethod
    def new_vocabulary(rows: Rows, size: int) -> Vocabulary:
        raise NotImplementedError

    @staticmethod
    def missing_tokens(vocabulary: Vocabulary) -> list[Token]:
        """Those that the format has gained since a model with this vocabulary was trained."""
        return []

    def _draw(self, row: Row, rng: Random, plain: bool) -> Example:
        raise NotImplementedError

    def draw(self, index: int, rng: Random, plain: bool = False) -> Example:
        """`plain` examples are for validation: composing, with a full header."""
        example = self._draw(row := self.rows[index], rng, plain)
        if (own := row.captions) and (plain or rng.random() < USER_CAPTION_SHARE):
            example = example.with_caption(rng.choice(own))
        return example._replace(ids=example.ids[: self.context + 1])

    def held_out(self, limit: int) -> list[Example]:
        indices = sorted(Random(0).sample(range(len(self.rows)), min(limit, len(self.rows))))
        return [self.draw(index, Random(self.rows[index].id), plain=True) for index in indices]


def blanks(header: Sequence[Token]) -> frozenset[int]:
    """Where a header says "unknown". An edit may tell the model so; it must never say so itself."""
    return frozenset(
        place
        for place, (kind, value) in enumerate(header)
        if value is None and kind in ("mode", "tonic", "meter", "tempo")
    )


def unknown_fields(fields: Sequence[str], rng: Random) -> frozenset[str]:
    return frozenset(field for field in fields if rng.random() < UNKNOWN_SHARE)
