"""Drawing a piece again while it copies its training data, or misses what no mask can enforce."""

from collections.abc import Callable, Sequence

from ..core.theory import MusicError
from ..engine.copying import Passage
from ..pieces.piece import Piece
from ..pieces.report import Item

DRAWS = 5  # at most
CLEAR_KEY = 0.1  # how much better than any other a key's profile should correlate
LEFT_TO_THE_MODEL = ("form", "heard key")


def best_drafts(
    count: int,
    draft: Callable[[list[int]], Sequence[Piece | None]],
    copied: Callable[[Piece], list[Passage]],
    strict: bool,
) -> list[Piece]:
    """For each piece, its first draft with no fault, or else the one with the least.

    Args:
        draft: Writes the pieces with the given numbers. One that cannot be read is None.
        strict: Whether anything but copying is a fault.
    """
    drafts: list[list[tuple[float, Piece]]] = [[] for _ in range(count)]
    for _ in range(DRAWS):
        if faulty := [n for n, own in enumerate(drafts) if all(faults for faults, _ in own)]:
            for number, piece in zip(faulty, draft(faulty), strict=True):
                if piece is not None:
                    drafts[number].append((_faults(piece, copied(piece), strict), piece))
    if not all(drafts):
        raise MusicError(f"the model wrote no readable tune in {DRAWS} draws: train it for longer")
    return [min(own, key=lambda entry: entry[0])[1] for own in drafts]


def _faults(piece: Piece, passages: list[Passage], strict: bool) -> float:
    """A copy is the worst fault. The piece's report is told of it."""
    faults = _misses(piece) if strict else 0.0
    for first, last, title in passages:
        if title:
            piece.report.notes.append(
                f'bars {first} to {last} recall the public-domain tune "{title}"'
            )
        else:
            found = f"bars {first} to {last} are in the training data, after {DRAWS} draws"
            piece.report.items.append(Item("originality", "new music", found, False))
            faults += len(LEFT_TO_THE_MODEL) + 1
    return faults


def _misses(piece: Piece) -> float:
    """One for each item that is not met, and a little for a key that is only just heard."""
    items = {item.name: item.met for item in piece.report if item.name in LEFT_TO_THE_MODEL}
    doubt = CLEAR_KEY - piece.heard_key[1] if items.get("heard key") else 0
    return sum(not met for met in items.values()) + max(doubt, 0)


def beyond(passages: list[Passage], own: list[Passage]) -> list[Passage]:
    """The passages that go well past what the user's own piece already held."""

    def new_bars(passage: Passage) -> int:
        bars = range(passage.first, passage.last + 1)
        return sum(not any(old.first - 1 <= bar <= old.last + 1 for old in own) for bar in bars)

    return [passage for passage in passages if new_bars(passage) > 3]
