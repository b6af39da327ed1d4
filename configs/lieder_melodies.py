"""The sung lines of art songs as tunes to train on: lieder_melodies.py SCORES OUTPUT

Each is a song's first stretch of singing in one key and meter, up to a long rest.
"""

import re
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

from textmusic.core.abc_notation import tune_text
from textmusic.core.abc_score import Bar, Tune, Voice
from textmusic.core.theory import MusicError
from textmusic.musicxml.reader import read_musicxml

FEWEST_BARS, MOST_BARS = 12, 40


def top_part(score: Path) -> bytes:
    """The piano is most of a score, and takes long to read."""
    with zipfile.ZipFile(score) as archive:
        name = next(n for n in archive.namelist() if n.endswith("xml") and "META" not in n)
        text = archive.read(name)
    return re.split(b"(?<=</part>)", text, maxsplit=1)[0] + b"</score-partwise>"


def first_stretch(bars: list[Bar]) -> list[Bar]:
    sung = [any(note.pitches for note in bar.notes) for bar in bars]
    start = stop = sung.index(True)
    while any(sung[stop : stop + 2]) and bars[stop].meter == bars[start].meter:
        if bars[stop].key != bars[start].key:
            return []
        stop += 1
    return [replace(b, opens=False, repeats=0, ending=(), double=False) for b in bars[start:stop]]


def main(source: Path, output: Path) -> None:
    output.mkdir(parents=True, exist_ok=True)
    for score in sorted(source.rglob("*.mxl")):
        try:
            voice = read_musicxml(top_part(score)).voices[0]
        except MusicError:
            continue
        if not any(note.lyrics for note in voice.notes()):
            continue
        bars = first_stretch(voice.bars)
        if FEWEST_BARS <= len(bars) <= MOST_BARS:
            for bar in bars:
                bar.notes = [replace(note, lyrics=(), words=()) for note in bar.notes]
            text = tune_text(Tune([Voice(bars, clef=voice.clef)]))
            (output / f"{score.stem}.abc").write_text(text, "utf-8")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
