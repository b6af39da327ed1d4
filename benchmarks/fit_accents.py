"""Fit the weights in `textmusic/midi/accents.py`, on the tuning half of Lakh and POP909.

python -m benchmarks.fit_accents LAKH POP909
"""

import sys
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from benchmarks.played_songs import Song, played, songs
from textmusic.midi.accents import BEAT, DOWNBEAT, HALF, WEAK, find_onsets
from textmusic.midi.quantize import Array, Integers


def examples(song: Song) -> tuple[Array, Integers]:
    onsets = find_onsets(song.performance)
    beats = np.interp(onsets.times, song.beats, np.arange(len(song.beats)))
    nearest = np.round(beats).astype(int)
    on_beat = np.abs(beats - nearest) < 0.1
    first = np.isin(song.beats[nearest], song.downbeats)
    half = np.abs(beats % 1 - 0.55) < 0.15
    return onsets.cues, np.select([on_beat & first, on_beat, half], [DOWNBEAT, BEAT, HALF], WEAK)


def fit(takes: list[Song]) -> Array:
    """With the places equally likely beforehand, so that the result is a likelihood ratio."""
    cues, places = map(np.concatenate, zip(*map(examples, takes), strict=True))
    targets = np.eye(4)[places]
    shares = (1 / (4 * np.bincount(places)))[places, None]
    inputs = np.column_stack([cues, np.ones(len(cues))])
    step = 2 * np.linalg.inv(inputs.T @ (inputs * shares) + 1e-3 * np.eye(inputs.shape[1]))
    weights = np.zeros((inputs.shape[1], 4))
    for _ in range(100):
        odds = np.exp(inputs @ weights)
        weights -= step @ inputs.T @ ((odds / odds.sum(1, keepdims=True) - targets) * shares)
    return weights


if __name__ == "__main__":
    lakh = list(islice(songs(Path(sys.argv[1]), "tuning"), 240))
    pop = [played(song) for song in islice(songs(Path(sys.argv[2]), "tuning"), 80)]
    takes = [played(song, drums=index >= 160) for index, song in enumerate(lakh)] + pop
    for song in pop:
        melody = replace(song.performance, tracks=song.performance.tracks[:1])
        takes.append(replace(song, performance=melody))
    print(np.round(fit([take for take in takes if take.performance.tracks]), 2).tolist())
