"""Add drums to the first minute of 20 POP909 songs, and see how far the hits are from the notes.

python -m benchmarks.flams POP909
"""

import sys
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np

from textmusic import Composer, Piece

REACH = 0.1  # seconds: a hit further than this from every note is a rhythm of its own


def gaps(composer: Composer, path: Path) -> list[float]:
    performance = Piece.load(path).performance
    end = round(performance.tempo_at(0)) * performance.resolution
    tracks = [replace(t, notes=[n for n in t.notes if n.end < end]) for t in performance.tracks]
    piece = Piece(replace(performance, tracks=[t for t in tracks if t.notes], end=end).to_midi())
    result = composer.accompany(piece, instruments="drums", seed=0, check_copying=False).performance
    *own, drums = ([result.seconds(note.start) for note in track.notes] for track in result.tracks)
    nearest = np.abs(np.array(drums)[:, None] - np.concatenate(own)).min(1)
    return list(nearest[nearest < REACH])


if __name__ == "__main__":
    paths = sorted(Path(sys.argv[1]).rglob("*.mid"))
    untuned = [path for path in paths if zlib.crc32(path.name.encode()) % 2][:20]
    composer = Composer.load("midi")
    found = [gap for path in untuned for gap in gaps(composer, path)]
    median, most = 1000 * np.percentile(found, [50, 90])
    print(f"{len(found)} hits: median {median:.0f} ms, 90th percentile {most:.0f} ms")
