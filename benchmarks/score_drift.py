"""Whether the parts of a score stay together in the MIDI file that we write of it.

python -m benchmarks.score_drift FOLDER COUNT

A plain XML walk gives each bar's notes, and symusic reads the MIDI. No timeline of ours is asked.
"""

import sys
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from random import Random
from typing import Any

import symusic
from lxml import etree

from benchmarks.score_walk import GRID, Item, items, tree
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


def drifting_bars(written: Iterable[Item], played: Any) -> list[int]:
    """Those in which each part is played, but at no one time for all."""
    onsets: dict[int, set[int]] = defaultdict(set)
    for note in (note for track in played.tracks for note in track.notes):
        onsets[note.pitch].add(round(note.time * GRID / played.ticks_per_quarter))
    bars: dict[int, dict[int, Notes]] = defaultdict(lambda: defaultdict(list))
    for item in written:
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


if __name__ == "__main__":
    paths = sorted(
        p for p in Path(sys.argv[1]).rglob("*") if p.suffix in (".mxl", ".xml", ".musicxml")
    )
    tried = drifted = noticed = 0
    for path in Random(0).sample(paths, int(sys.argv[2])):
        if len((root := tree(path.read_bytes())).findall("part")) < 2:
            continue
        etree.strip_elements(root, *_ALTERING)
        written = items(root)
        played = symusic.Score.from_midi(Piece.from_bytes(etree.tostring(root)).midi)
        if bars := drifting_bars(written, played):
            print(path, bars[:8], flush=True)
        # The control: the first part comes a quarter late from half way.
        for note in played.tracks[0].notes[len(played.tracks[0].notes) // 2 :]:
            note.time += played.ticks_per_quarter
        tried, drifted = tried + 1, drifted + bool(bars)
        noticed += bool(drifting_bars(written, played))
    print(f"Of {tried} scores with several parts, {drifted} drift; with one part late, {noticed}.")
