"""Rejection sampling: drawing a piece again while it has a fault that no mask can prevent.

Each function that finds a fault returns its weight, and tells the piece's report of it.
"""

from collections.abc import Callable, Sequence

from ..core.abc_traits import MEASURED_TRAITS
from ..core.theory import MusicError
from ..engine.copying import Passage
from ..pieces.piece import Piece
from ..pieces.report import Item

DRAWS = 5  # at most
CLEAR_KEY = 0.1  # how much better than any other a key's profile should correlate
LEFT_TO_THE_MODEL = ("form", "heard key", *MEASURED_TRAITS, "second")
COPY_WEIGHT = len(LEFT_TO_THE_MODEL) + 1  # a copy is the worst fault


def best_draws(
    count: int,
    draw: Callable[[list[int]], Sequence[Piece | None]],
    faults: Callable[[int, Piece], float],
) -> list[Piece]:
    """For each of `count` pieces, its first draw with no fault, or else the one with the least.

    Args:
        draw: Writes the pieces with the given numbers. One that cannot be read is None.
        faults: Weighs what is wrong with a draw of the piece with the given number.
    """
    best: dict[int, Piece] = {}
    least = [float("inf")] * count
    for _ in range(DRAWS):
        faulty = [number for number in range(count) if least[number]]
        if not faulty:
            break
        for number, piece in zip(faulty, draw(faulty), strict=True):
            if piece is not None and (weight := faults(number, piece)) < least[number]:
                best[number], least[number] = piece, weight
    if len(best) < count:
        raise MusicError(f"the model wrote no readable tune in {DRAWS} draws: train it for longer")
    return [best[number] for number in range(count)]


def copying(piece: Piece, passages: list[Passage]) -> float:
    """A public-domain tune that the prompt named is noted, and is no fault."""
    weight = 0
    for first, last, title in passages:
        if title:
            note = f'bars {first} to {last} recall the public-domain tune "{title}"'
            piece.report.notes.append(note)
        else:
            found = f"bars {first} to {last} are in the training data, after {DRAWS} draws"
            piece.report.items.append(Item("originality", "new music", found, False))
            weight += COPY_WEIGHT
    return weight


def misses(piece: Piece) -> float:
    """One for each item that is not met, and a little for a key that is only just heard."""
    met = {item.name: item.met for item in piece.report if item.name in LEFT_TO_THE_MODEL}
    weight: float = sum(not each for each in met.values())
    if met.get("heard key"):
        _, margin = piece.heard_key
        weight += max(CLEAR_KEY - margin, 0)
    return weight


def unchanged(piece: Piece, source: Piece) -> float:
    """Bars that a piece has elsewhere too are often written back just as they were."""
    if piece != source:
        return 0
    found = f"the bars came back as they were in all {DRAWS} draws"
    piece.report.items.append(Item("change", "new bars", found, False))
    return 1


def beyond(passages: list[Passage], own: list[Passage]) -> list[Passage]:
    """The passages that go well past what the user's own piece already held."""

    def new_bars(passage: Passage) -> int:
        bars = range(passage.first, passage.last + 1)
        return sum(not any(old.first - 1 <= bar <= old.last + 1 for old in own) for bar in bars)

    return [passage for passage in passages if new_bars(passage) > 3]
