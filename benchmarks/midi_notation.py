"""Send 200 MIDI files to notation and back, and compare what symusic reads before and after.

python -m benchmarks.midi_notation FOLDER [.abc|.musicxml] [COUNT] [SEED]

A note is kept if the same track has its pitch within the tolerance. The two files may first be
lined up by their first and last notes, since ABC rounds tempos. Notes of one pitch that a track
strikes within 10 ms count once.
"""

import sys
from collections import Counter
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import symusic

from textmusic import MusicError, Piece
from textmusic.midi.quantize import Array

TOLERANCES = (0.1, 0.05)  # seconds
PITCHES_APART = 1e5  # seconds: keeps pitches apart on one line of time

Track = tuple[int, Array, Array]  # the program (-1 for drums), onsets in seconds, and pitches


def tracks_of(data: bytes) -> list[Track]:
    score: Any = symusic.Score.from_midi(data[data.find(b"MThd") :], sanitize_data=True)
    tracks = []
    for track in score.to("second").tracks:
        if len(track.notes):
            notes = track.notes.numpy()
            program = -1 if track.is_drum else track.program
            tracks.append((program, notes["time"].astype(float), notes["pitch"].astype(float)))
    return tracks


def matches(ours: Array, theirs: Array, tolerance: float) -> int:
    """The most pairs, one to one, between two sorted arrays."""
    count = place = 0
    others = theirs.tolist()
    for time in ours.tolist():
        while place < len(others) and others[place] < time - tolerance:
            place += 1
        if place < len(others) and others[place] <= time + tolerance:
            count, place = count + 1, place + 1
    return count


def compare(before: bytes, after: bytes) -> tuple[bool, list[float]]:
    """Whether each track has one of its own on the same program, and the shares of notes kept."""
    old, new = tracks_of(before), tracks_of(after)
    old_span, new_span = (
        [min(times.min() for _, times, _ in tracks), max(times.max() for _, times, _ in tracks)]
        for tracks in (old, new)
    )
    aligned = [(program, np.interp(t, new_span, old_span), pitches) for program, t, pitches in new]
    return max(_compare(old, new), _compare(old, aligned))


def _compare(old: list[Track], new: list[Track]) -> tuple[bool, list[float]]:
    spare = [(program, np.sort(t + PITCHES_APART * pitches)) for program, t, pitches in new]
    kept, total, whole = np.zeros(len(TOLERANCES)), 0, True
    for program, times, pitches in sorted(old, key=lambda track: -len(track[1])):
        notes = np.sort(times + PITCHES_APART * pitches)
        notes = notes[np.diff(notes, prepend=-1) > 0.01]
        total += len(notes)
        # symusic gives program 0 to a track whose channel has its program set by another track.
        rivals = [i for i, (other, _) in enumerate(spare) if program in (other, min(other, 0))]
        whole = whole and bool(rivals)
        if rivals:
            best = max(rivals, key=lambda index: matches(notes, spare[index][1], TOLERANCES[0]))
            theirs = spare.pop(best)[1]
            kept += [matches(notes, theirs, tolerance) for tolerance in TOLERANCES]
    return whole, list(kept / total)


def outcomes(path: Path, suffix: str) -> dict[str, bool]:
    piece = Piece.load(path)
    back = Piece.from_bytes(str(piece.render(suffix)).encode())
    whole, shares = compare(piece.midi, back.midi)
    found = {"tracks": whole, "seconds within 1%": abs(back.seconds / piece.seconds - 1) <= 0.01}
    both = all(found.values())
    for tolerance, share in zip(TOLERANCES, shares, strict=True):
        found[f"98% of notes within {tolerance} s"] = share >= 0.98
        found[f"all three, at {tolerance} s"] = both and share >= 0.98
    if not found[f"all three, at {TOLERANCES[0]} s"]:
        seconds = f"{piece.seconds:.1f} s to {back.seconds:.1f} s"
        print(path, whole, seconds, np.round(shares, 3), flush=True)
    return found


if __name__ == "__main__":
    folder, suffix, size, seed = [*sys.argv[1:], *[".abc", "200", "0"][len(sys.argv) - 2 :]]
    counts = Counter[str]()
    for path in Random(int(seed)).sample(sorted(Path(folder).rglob("*.mid")), int(size)):
        try:
            counts.update(name for name, met in outcomes(path, suffix).items() if met)
        except MusicError as error:
            print(path, "refused:", error, flush=True)
    for name, count in counts.items():
        print(f"{count:4} of {size}  {name}")
