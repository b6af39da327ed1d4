"""Load and save 1,000 MIDI files, and compare what symusic reads before and after.

python benchmarks/lakh_round_trip.py FOLDER

`Piece.save` keeps a file's bytes. "Rewritten" builds a new file from the notes that we read, which
is what rendering and the model are given.
"""

import sys
from collections import Counter
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import symusic

from textmusic import MusicError, Piece


def contents(data: bytes) -> tuple[set[tuple[int, int, bool]], float]:
    """Each onset with its pitch, and the seconds to the last one."""
    score = symusic.Score.from_midi(data, sanitize_data=True)
    notes = {(n.time, n.pitch, track.is_drum) for track in score.tracks for n in track.notes}
    tracks = score.to("second").tracks
    return notes, max(float(track.notes.numpy()["time"].max()) for track in tracks if track.notes)


def outcomes(path: Path, scratch: Path) -> list[str]:
    try:
        piece = Piece.load(path)
    except MusicError as error:
        return [f"refused: {str(error).partition(': ')[2]}"]
    notes, seconds = contents(path.read_bytes())
    found = []
    saved = piece.save(scratch / "saved.mid").read_bytes()
    for way, data in (("saved", saved), ("rewritten", piece.performance.to_midi())):
        kept, length = contents(data)
        if notes - kept:
            found.append(f"{way}: notes lost")
        elif kept - notes:
            found.append(f"{way}: with notes that symusic skips in the original")
        else:
            found.append(
                f"{way}: {'the same' if abs(length - seconds) < 0.01 else 'another length'}"
            )
    return found


if __name__ == "__main__":
    counts = Counter[str]()
    with TemporaryDirectory() as scratch:
        for path in Random(0).sample(sorted(Path(sys.argv[1]).rglob("*.mid")), 1000):
            counts.update(found := outcomes(path, Path(scratch)))
            if not all(outcome.endswith("the same") for outcome in found):
                print(path.name, found, flush=True)
    for outcome, count in sorted(counts.items()):
        print(f"{count:5}  {outcome}")
