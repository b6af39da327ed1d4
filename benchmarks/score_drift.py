"""Whether the parts of a score stay together in the MIDI file that we write of it.

A plain XML walk gives each bar's notes, and symusic reads the MIDI. No timeline of ours is asked.
"""

from collections import defaultdict
from collections.abc import Callable
from copy import deepcopy
from typing import Any

import symusic
from lxml import etree

from benchmarks.score_walk import GRID, items
from textmusic import Piece

Notes = list[tuple[int, int]]  # the place, in steps of the walk's grid, and the pitch
_ALTERING = (
    "ornaments",
    "arpeggiate",
    "transpose",
    "tie",
    "tied",
)  # so each note sounds as written
_ENOUGH = 0.8  # of a part's notes in a bar


def drifting_bars(root: Any, change: Callable[[Any], None] | None = None) -> list[int]:
    """Those in which each part is played, but at no one time for all. `change` alters the MIDI."""
    etree.strip_elements(root := deepcopy(root), *_ALTERING)
    played = symusic.Score.from_midi(Piece.from_bytes(etree.tostring(root)).midi)
    if change:
        change(played)
    onsets: dict[int, set[int]] = defaultdict(set)
    for note in (note for track in played.tracks for note in track.notes):
        onsets[note.pitch].add(round(note.time * GRID / played.ticks_per_quarter))
    bars: dict[int, dict[int, Notes]] = defaultdict(lambda: defaultdict(list))
    for item in items(root):
        if item.kind == "note" and item.value[0] != "grace":
            bars[item.measure][item.part].append((int(item.value[0] * GRID), item.value[1]))

    def starts(notes: Notes) -> set[int]:
        """The times at which a bar could start, for these notes to be heard."""
        tried = {time - place for place, pitch in notes[:3] for time in onsets[pitch]}
        return {
            start
            for start in tried
            if sum(start + place in onsets[pitch] for place, pitch in notes) >= _ENOUGH * len(notes)
        }

    drifting, earliest = [], 0
    for number, parts in sorted(bars.items()):
        heard = [own for own in map(starts, parts.values()) if own]
        together = [time for time in set.intersection(*heard) if time >= earliest] if heard else []
        if together:
            earliest = min(together)
        elif len(heard) > 1:
            drifting.append(number)
    return drifting
