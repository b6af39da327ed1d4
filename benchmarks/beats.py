"""Add drums to real songs whose beat is hidden, and see where the hits fall.

python -m benchmarks.beats LAKH POP909 [COUNT]

Half of the songs come from each folder, out of the files that nothing was tuned on.
"""

import sys
from collections import defaultdict
from itertools import islice
from pathlib import Path

import numpy as np

from benchmarks.played_songs import Song, played, songs
from textmusic import Composer, MusicError, Piece
from textmusic.midi.quantize import Array
from textmusic.midi.tempo_map import TempoMap

NEAR = 0.05  # seconds


def divided(beats: Array, parts: int) -> Array:
    return np.interp(np.arange(parts * len(beats)) / parts, np.arange(len(beats)), beats)


def near(times: Array, grid: Array) -> list[bool]:
    return list(np.abs(times[:, None] - grid).min(1) <= NEAR)


def hits(composer: Composer, song: Song) -> dict[str, list[bool]]:
    """Sixteenths lie so close that many hits are near one by luck, so the beats are judged too."""
    piece = Piece(song.performance.to_midi())
    result = composer.accompany(piece, instruments="drums", seed=0, check_copying=False)
    tempo_map, timing = TempoMap(result.performance), result.timing  # type: ignore[attr-defined]
    times = tempo_map.seconds([note.start for note in result.performance.tracks[-1].notes])
    times = times[(times > song.beats[0] - NEAR) & (times < song.beats[-1] + NEAR)]
    lines = np.array(timing.performance.bar_lines()[0])
    ours = {"beats": np.arange(0, lines[-1], timing.performance.resolution), "bars": lines}
    beats, bars = (tempo_map.seconds(timing.file_ticks(ticks)) for ticks in ours.values())
    on_beats, on_bars = times[near(times, beats)], times[near(times, bars)]
    sixteenths = divided(song.beats, 4)
    return {
        "hits near a true sixteenth": near(times, sixteenths),
        "  the same for hits at random times": near(
            np.linspace(song.beats[0], song.beats[-1], 997), sixteenths
        ),
        "hits on our beats that are near a true beat": near(on_beats, song.beats),
        "hits on our downbeats that are near a true downbeat": near(on_bars, song.downbeats),
        "songs reported to have no beat": [not result.report.met],
    }


if __name__ == "__main__":
    composer, count = Composer.load("midi"), int(sys.argv[3]) if len(sys.argv) > 3 else 100
    everything: dict[str, list[bool]] = defaultdict(list)
    for folder in map(Path, sys.argv[1:3]):
        totals: dict[str, list[bool]] = defaultdict(list)
        takes = (
            take for take in map(played, songs(folder, "measuring")) if take.performance.tracks
        )
        for take in islice(takes, count // 2):
            try:
                for name, outcomes in hits(composer, take).items():
                    totals[name] += outcomes
                    everything[name] += outcomes
            except MusicError as error:
                print(take.name, "refused:", error)
        for name, outcomes in totals.items():
            print(
                f"{folder.name:8} {np.mean(outcomes):6.1%} of {len(outcomes):6}  {name}", flush=True
            )
    for name, outcomes in everything.items():
        print(f"{'all':8} {np.mean(outcomes):6.1%} of {len(outcomes):6}  {name}")
