"""Drawing a piece again while it copies its training data, or misses what no mask can enforce."""

from collections.abc import Callable

from .copying import Passage
from .midi.harmony import overall_key
from .piece import Piece
from .report import Item

DRAWS = 5  # at most
CLEAR_KEY = 0.1  # how much better than any other a key's profile should correlate
LEFT_TO_THE_MODEL = ("form", "heard key")


def best_draft(
    draft: Callable[[], Piece], copied: Callable[[Piece], list[Passage]], strict: bool
) -> Piece:
    """The first draft with no fault, or else the one with the least. A copy is the worst fault.

    Without `strict`, only copying counts.
    """
    faulty: list[tuple[float, Piece]] = []
    for _ in range(DRAWS):
        piece = draft()
        faults = _misses(piece) if strict else 0.0
        for first, last, title in copied(piece):
            if title:
                piece.report.notes.append(
                    f'bars {first} to {last} recall the public-domain tune "{title}"'
                )
            else:
                found = f"bars {first} to {last} are in the training data, after {DRAWS} draws"
                piece.report.items.append(Item("originality", "new music", found, False))
                faults += len(LEFT_TO_THE_MODEL) + 1
        if not faults:
            return piece
        faulty.append((faults, piece))
    return min(faulty, key=lambda entry: entry[0])[1]


def _misses(piece: Piece) -> float:
    """One for each item that is not met, and a little for a key that is only just heard."""
    items = {item.name: item.met for item in piece.report if item.name in LEFT_TO_THE_MODEL}
    doubt = CLEAR_KEY - overall_key(piece.performance)[1] if items.get("heard key") else 0
    return sum(not met for met in items.values()) + max(doubt, 0)


def beyond(passages: list[Passage], own: list[Passage]) -> list[Passage]:
    """The passages that go well past what the user's own piece already held."""

    def new_bars(passage: Passage) -> int:
        bars = range(passage.first, passage.last + 1)
        return sum(not any(old.first - 1 <= bar <= old.last + 1 for old in own) for bar in bars)

    return [passage for passage in passages if new_bars(passage) > 3]
