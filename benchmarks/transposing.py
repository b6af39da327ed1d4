"""Whether other programs find every note moved by the interval, and all else as it was.

python -m benchmarks.transposing abc|musicxml|midi FOLDER COUNT [SCHEMA.xsd]
"""

import sys
from collections import Counter
from pathlib import Path
from random import Random
from typing import Any

import symusic
from lxml import etree

from benchmarks.abc_agreement import their_notes, tunes
from benchmarks.score_walk import items, tree
from textmusic import MusicError, Piece
from textmusic.evaluation.referees import abc2midi


def abc(text: str, semitones: int) -> bool:
    moved = Piece.from_abc(text).transpose(semitones).abc
    expected = [(pitch + semitones, onset) for pitch, onset in their_notes(text)]
    return sorted(their_notes(moved)) == sorted(expected) and not abc2midi(moved)[0]


def musicxml(path: Path, semitones: int) -> bool:
    def shifted(item: Any) -> Any:
        if item.kind == "note":
            return item._replace(value=(item.value[0], item.value[1] + semitones))
        return item._replace(value=(item.value + semitones) % 12) if item.kind == "chord" else item

    before = tree(path.read_bytes())
    after = tree(Piece.load(path).transpose(semitones).with_tempo(77).musicxml().encode())
    as_valid = not SCHEMA or SCHEMA.validate(after) or not SCHEMA.validate(before)
    return as_valid and items(after) == Counter(map(shifted, items(before).elements()))


def midi(path: Path, semitones: int) -> bool:
    def notes(data: bytes, shift: int) -> list[tuple[int, ...]]:
        tracks = symusic.Score.from_midi(data).tracks
        return sorted(
            (n.time, n.duration, n.velocity, n.pitch + shift * (not track.is_drum))
            for track in tracks
            for n in track.notes
        )

    return notes(Piece.load(path).transpose(semitones).midi, 0) == notes(
        path.read_bytes(), semitones
    )


if __name__ == "__main__":
    kind, folder, rng, results = sys.argv[1], Path(sys.argv[2]), Random(0), Counter[str]()
    SCHEMA = etree.XMLSchema(file=sys.argv[4]) if sys.argv[4:] else None
    suffixes = (".mid",) if kind == "midi" else (".mxl", ".xml", ".musicxml")
    sources: list[tuple[Any, Any]] = [
        (p, p) for p in sorted(folder.rglob("*")) if p.suffix in suffixes
    ]
    sources = list(tunes(folder)) if kind == "abc" else sources
    for name, source in rng.sample(sources, int(sys.argv[3])):
        if kind == "abc" and abc2midi(source)[0]:
            continue  # it has no reading to compare with
        semitones = rng.choice([n for n in range(-7, 8) if n])
        try:
            result = "right" if globals()[kind](source, semitones) else "different"
        except MusicError as error:
            result = f"refused: {error}"
        results[result] += 1
        if result != "right":
            print(name, semitones, result, flush=True)
    print(results)
