"""Which of a file's tracks make one part of the band, and which part has the melody."""

from collections.abc import Sequence

import numpy as np

from ..core.instruments import DRUMS, HAND_PERCUSSION, INSTRUMENTS, PERCUSSION, RANKS, UNPITCHED
from .arrange import find_melody
from .quantize import Integers, Line, merged

# Families whose tracks are one player's hands, a section, or layers of one sound.
_ONE_PART = {*UNPITCHED, "bass", "keys", "organ", "accordion", "harp", "strings", "choir"}
TOGETHER = 0.4  # the share of its bars in which a second player has to sound beside the first


def band_of(lines: Sequence[Line], bar_lines: Integers) -> tuple[list[Line], int | None]:
    """The parts in composing order, and the melody's number.

    An instrument has at most two parts. Where one of them has the melody, it comes first.
    """
    lines = [own for line in lines for own in _kit_and_hands(line) if len(own.starts)]
    lead = find_melody(lines, bar_lines)
    melody = None if lead is None else lines.pop(lead)
    if melody is None and {line.instrument for line in lines} == {"piano"}:
        melody, lines = _top_of_piano(lines)
    parts = [] if melody is None else [melody]
    for name in dict.fromkeys(line.instrument for line in lines):
        own = [line for line in lines if line.instrument == name]
        shared = melody is not None and melody.instrument == name
        parts += [merged(own)] if shared else _players(own, bar_lines)
    parts.sort(key=lambda line: RANKS[line.instrument])
    return parts, next((number for number, line in enumerate(parts) if line is melody), None)


def _kit_and_hands(line: Line) -> list[Line]:
    if line.instrument != DRUMS:
        return [line]
    by_hand = np.isin(line.pitches, list(HAND_PERCUSSION))
    hands = line.take(by_hand)
    hands.instrument = PERCUSSION
    return [line.take(~by_hand), hands]


def _players(lines: list[Line], bar_lines: Integers) -> list[Line]:
    """One instrument's tracks as two parts, if they sound together, and otherwise as one."""
    first, *others = sorted(lines, key=lambda line: -len(line.starts))
    if not others or INSTRUMENTS[first.instrument].family in _ONE_PART:
        return [merged(lines)]
    second = merged(others)
    bars, other_bars = (
        set(np.searchsorted(bar_lines, own.starts, "right")) for own in (first, second)
    )
    together = len(bars & other_bars) >= max(TOGETHER * len(other_bars), 4)
    return [first, second] if together else [merged(lines)]


def _top_of_piano(lines: list[Line]) -> tuple[Line | None, list[Line]]:
    """With a track for each hand, the tune is the top note of each of the right hand's onsets."""
    if len(lines) < 2:
        return None, lines
    right, *others = sorted(lines, key=lambda line: -line.pitches.mean())
    order = np.lexsort((-right.pitches, right.starts))
    on_top = np.zeros(len(order), dtype=bool)
    on_top[order[np.unique(right.starts[order], return_index=True)[1]]] = True
    return right.take(on_top), [*others, right.take(~on_top)]
