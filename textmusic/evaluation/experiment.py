"""A model under evaluation, with the data that it is measured on."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from random import Random
from typing import Any, NamedTuple, TypeVar

from ..captions.song import song_caption
from ..composing.composer import Composer
from ..core.formats import FORMATS
from ..core.midi_song import Song
from ..core.theory import MusicError
from ..data.store import Prepared, Row, Rows
from ..pieces.piece import Piece
from ..training.bands import HEARD_BARS, choose_band, window_start

EXCERPT_BARS = 16
_AT_ONCE = 16
T = TypeVar("T")


class Reference(NamedTuple):
    """A held-out tune, or an excerpt of a song that has been through our tokens."""

    row: Row
    caption: str
    piece: Piece


def piece_of(song: Song) -> Piece:
    return Piece(song.perform().to_midi())


def each_or_none(make: Callable[[range], Sequence[T]], numbers: range) -> list[T | None]:
    """What `make` gives for each number. A batch that fails is halved, until the cause is alone."""
    if len(numbers) <= _AT_ONCE:
        try:
            return list(make(numbers)) if numbers else []
        except MusicError:
            if len(numbers) == 1:
                return [None]
    half = len(numbers) // 2
    return each_or_none(make, numbers[:half]) + each_or_none(make, numbers[half:])


@dataclass
class Experiment:
    composer: Composer
    data: Prepared
    split: str
    limit: int
    prompts: Path | None = None

    @property
    def kind(self) -> str:
        return self.composer.model.kind

    def sample(self, rows: Sequence[Any]) -> list[Any]:
        return Random(0).sample(rows, min(self.limit, len(rows)))

    @cached_property
    def held_out(self) -> Rows:
        """A folder too small for the split is measured on what it has."""
        return self.data.rows(self.split, "validation")

    @cached_property
    def references(self) -> list[Reference]:
        return [self.reference(row) for row in self.sample(self.held_out)]

    def reference(self, row: Row) -> Reference:
        if isinstance(row.music, str):
            return Reference(row, (row.captions or [row.caption])[0], Piece(row.music))
        [song], context, rng = self.excerpts(row), json.loads(row.context), Random(row.id)
        captions = row.captions or [song_caption(song, context, rng) for _ in range(12)]
        naming = (text for text in captions if any(genre in text for genre in context["genres"]))
        return Reference(row, next(naming, captions[0]), piece_of(song))

    def compose(self, prompts: Sequence[str], seed: int = 0, **options: Any) -> list[Piece | None]:
        """With seeds from `seed` on. A failure is None, and still counts."""

        def some(numbers: range) -> list[Piece]:
            own = list(prompts[numbers.start : numbers.stop])
            return self.composer.compose(own, seed=seed + numbers.start, **options)

        return each_or_none(some, range(len(prompts)))

    @cached_property
    def pieces(self) -> list[Piece | None]:
        """One for each reference's caption, at the model's default settings."""
        return self.compose([reference.caption for reference in self.references], **self.lengths)

    @property
    def lengths(self) -> dict[str, int]:
        """What keeps a song as long as an excerpt, whatever sections its caption names."""
        return {"bars": EXCERPT_BARS} if self.composer.model.format.follows_plans else {}

    def song(self, row: Row) -> Song:
        return FORMATS[self.data.music_format].stored_song(row.data)

    def excerpts(self, row: Row, count: int = 1) -> list[Song]:
        """Sixteen bars from the start of a section, for a band as large as those in training."""
        song, rng = self.song(row), Random(row.id)
        starts = dict.fromkeys(window_start(song, "section", rng) for _ in range(count))
        return [_excerpt(song, start, rng) for start in starts]


def _excerpt(song: Song, start: int, rng: Random) -> Song:
    """A start in a long silence moves to the nearest bar with notes."""
    sounding = [index for index, bar in enumerate(song.bars) if any(bar.phrases)]
    if not any(start <= index < start + HEARD_BARS for index in sounding):
        start = min(sounding, key=lambda index: abs(index - start))
    window = song.select(range(len(song.parts)), start, start + EXCERPT_BARS)
    return choose_band(window, rng, derive=False)
