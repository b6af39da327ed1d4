"""Rejection sampling: drawing a piece again while it has a fault that no mask can prevent.

Each function that finds a fault returns its weight, and tells the piece's report of it.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import NamedTuple

from ..core.abc_traits import MEASURED_TRAITS
from ..core.theory import MusicError
from ..engine.copying import Passage
from ..pieces.piece import Piece
from ..pieces.report import Item

DRAWS = 5  # at most
CLEAR_KEY = 0.1  # how much better than any other a key's profile should correlate
LEFT_TO_THE_MODEL = ("form", "heard key", *MEASURED_TRAITS, "signs", "second")
COPY_WEIGHT = len(LEFT_TO_THE_MODEL) + 1  # a copy is the worst fault
MOST_ALIKE = 2 / 3  # of the notes of two variations


class _Struck(NamedTuple):
    sound: tuple[int, bool]
    bar: int
    step: int
    pitch: int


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
    if piece != source and (piece.notated or _struck(piece) != _struck(source)):
        return 0
    found = f"the bars came back as they were in all {DRAWS} draws"
    piece.report.items.append(Item("change", "new bars", found, False))
    return 1


def _struck(piece: Piece) -> set[_Struck]:
    performance = piece.performance
    lines, beat = performance.bar_lines()[0], performance.resolution
    return {
        _Struck(
            (track.program, track.is_drums),
            bisect_right(lines, note.start + beat // 8),
            round(12 * note.start / beat),
            note.pitch,
        )
        for track in performance.tracks
        for note in track.notes
    }


def like_a_take(piece: Piece, source: Piece, takes: Sequence[Piece]) -> float:
    """Some part has to differ from each take's in a third of its notes, in the bars that changed.

    In written music only new notes count, since ornaments and second voices keep the tune.
    """
    if not takes:
        return 0
    old, ours = _struck(source), _struck(piece)

    def likeness(theirs: set[_Struck]) -> float:
        changed = {note[:2] for note in (ours ^ old) | (theirs ^ old)}
        notes = [note for own in (ours, theirs) for note in own if note[:2] in changed]
        shares = defaultdict(list)
        for note in notes:
            if not (piece.notated and note in old):
                shares[note.sound].append(note in ours and note in theirs)
        return min(map(fmean, shares.values()), default=1)

    shares = [likeness(_struck(take)) for take in takes]
    if max(shares) <= MOST_ALIKE:
        return 0
    found = f"{max(shares):.0%} of its notes are in variation {shares.index(max(shares)) + 1}"
    piece.report.items.append(Item("variation", "different notes", found, False))
    return max(shares)


def beyond(passages: list[Passage], own: list[Passage]) -> list[Passage]:
    """The passages that go well past what the user's own piece already held."""

    def new_bars(passage: Passage) -> int:
        bars = range(passage.first, passage.last + 1)
        return sum(not any(old.first - 1 <= bar <= old.last + 1 for old in own) for bar in bars)

    return [passage for passage in passages if new_bars(passage) > 3]
