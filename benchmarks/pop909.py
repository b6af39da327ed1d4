"""Key and chord estimation against POP909's annotations: python benchmarks/pop909.py FOLDER

The first 99 songs were looked at during development, so they are left out.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from textmusic.core.midi_song import Song
from textmusic.core.plan_measure import main_key
from textmusic.core.theory import fifths_of
from textmusic.data.cleaning import BEAT_FILE, bar_lines_of
from textmusic.midi.arrange import arrange
from textmusic.midi.listen import Clock, lines_of, usual_tempo
from textmusic.midi.quantize import snap
from textmusic.midi.reader import read_midi
from textmusic.publishing.results import mean, share, table


def annotations(path: Path) -> list[list[str]]:
    return [line.split() for line in path.read_text().splitlines() if line.strip()]


def chord_matches(song: Song, folder: Path) -> Iterator[bool]:
    """For each beat that has a chord: whether its root and its third were found."""
    beats, chords = np.loadtxt(folder / BEAT_FILE), annotations(folder / "chord_midi.txt")
    downbeats, starts = np.flatnonzero(beats[:, -1] == 1), [float(chord[0]) for chord in chords]
    for bar, first, stop in zip(song.bars, downbeats, downbeats[1:], strict=False):
        for beat in range(first, stop):
            root, _, quality = chords[np.searchsorted(starts, beats[beat, 0] + 0.05) - 1][
                2
            ].partition(":")
            ours = bar.chords[int(beat - first >= bar.meter.midpoint)]
            if quality:
                minor = quality.startswith(("min", "dim", "hdim"))
                same_root = ours is not None and (ours.root - fifths_of(root)) % 12 == 0
                yield (
                    same_root and ours is not None and minor == (ours.quality in ("m", "m7", "dim"))
                )


def untrimmed_song(path: Path) -> Song:
    performance = read_midi(path.read_bytes()).performance
    ticks, meters = bar_lines_of(performance, path)
    clock = Clock(ticks, meters, performance.resolution)
    lines = list(lines_of(performance, clock).values())
    for line in lines:
        snap(line)
    return arrange(lines, clock.meters, usual_tempo(performance, ticks), None)


def main(root: Path) -> None:
    keys, chords = [], []
    for folder in sorted(path.parent for path in root.rglob(BEAT_FILE))[99:]:
        song = untrimmed_song(folder / f"{folder.name}.mid")
        longest = max(
            annotations(folder / "key_audio.txt"), key=lambda row: float(row[1]) - float(row[0])
        )
        (tonic, mode), key = longest[2].split(":"), main_key(song)
        keys.append(
            bool(
                key and (key.tonic - fifths_of(tonic)) % 12 == 0 and key.is_minor == (mode == "min")
            )
        )
        chords.append(float(np.mean(list(chord_matches(song, folder)))))
    print(
        table(
            share("tonic and mode", keys)
            + mean("beats with the right root and third", chords, "share")
        )
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
