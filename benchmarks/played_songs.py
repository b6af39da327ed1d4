"""Real songs whose true beats are known, played with rubato into a file that hides them."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from typing import Any

import numpy as np

from textmusic import MusicError
from textmusic.core.midi_performance import Performance, PlayedNote, Track
from textmusic.midi.accents import note_table
from textmusic.midi.quantize import Array
from textmusic.midi.reader import read_midi
from textmusic.midi.tempo_map import TempoMap, extrapolate

SECONDS = 60
TICKS_A_SECOND = 960  # of a file that is stamped 120 BPM
JITTER = 0.012  # seconds: the standard deviation of each note from its place


@dataclass
class Song:
    name: str
    performance: Performance
    beats: Array  # in seconds, a quarter note apart
    downbeats: Array


def songs(folder: Path, split: str) -> Iterator[Song]:
    """In a fixed random order. Half of the files are for "tuning", and half for "measuring"."""
    paths = sorted(folder.rglob("*.mid"))
    Random(0).shuffle(paths)
    for path in paths:
        if ("tuning", "measuring")[zlib.crc32(path.name.encode()) % 2] == split:
            try:
                if song := _with_beats(path):
                    yield song
            except MusicError:
                continue


def _with_beats(path: Path) -> Song | None:
    """POP909's annotated beats, or the file's own if most of its notes are on their grid."""
    performance = read_midi(path.read_bytes()).performance
    tempo_map, quarter = TempoMap(performance), performance.resolution
    if (annotated := path.with_name("beat_midi.txt")).exists():
        table = np.loadtxt(annotated)
        return Song(path.name, performance, table[:, 0], table[table[:, -1] == 1, 0])
    starts = note_table(performance)[:, 0] / quarter
    near = [np.abs(starts * n - np.round(starts * n)) < 0.04 * n for n in (3, 4)]
    lines = np.array(performance.bar_lines()[0])
    if np.mean(near[0] | near[1]) < 0.8 or (lines % quarter).any() or performance.seconds() < 45:
        return None
    beats = np.arange(0, lines[-1] + 1, quarter)
    return Song(path.name, performance, tempo_map.seconds(beats), tempo_map.seconds(lines))


def played(song: Song, drums: bool = False) -> Song:
    """A minute from a random beat, with the tempo drifting, swaying by phrase, and uneven."""
    rng = np.random.default_rng(zlib.crc32(song.name.encode()))
    start = rng.choice(song.beats[song.beats <= max(song.beats[-1] - SECONDS - 10, song.beats[0])])
    beats = song.beats[(song.beats >= start) & (song.beats < start + SECONDS)]
    stretch = rng.uniform(-0.1, 0.1) + rng.normal(0, 0.02, len(beats) - 1)
    for depth, shortest, longest in ((0.1, 30, 60), (0.07, 6, 16)):
        phase = beats[1:] / rng.uniform(shortest, longest) + rng.random()
        stretch += depth * np.sin(2 * np.pi * phase)
    warped = rng.uniform(0.3, 2) + np.append(0, np.cumsum(np.diff(beats) * np.exp(stretch)))
    tempo_map = TempoMap(song.performance)

    def moved(spans: Sequence[tuple[int, ...]]) -> Iterator[Any]:
        times = tempo_map.seconds(np.array([span[:2] for span in spans]).reshape(-1, 2))
        inside = (times[:, 0] > beats[0] - 0.05) & (times[:, 0] < beats[-1] - 0.05)
        times = extrapolate(np.minimum(times, beats[-1]), beats, warped)
        ticks = (times + rng.normal(0, JITTER, (len(spans), 1))) * TICKS_A_SECOND
        for span, (begin, end), kept in zip(spans, ticks.astype(int).tolist(), inside, strict=True):
            if kept:
                yield begin, max(end, begin + 1), *span[2:]

    tracks: list[Track] = []
    for track in song.performance.tracks:
        notes = sorted(PlayedNote(*note) for note in moved(track.notes))
        if notes and (drums or not track.is_drums):
            tracks.append(replace(track, notes=notes, pedals=list(moved(track.pedals)), lyrics=[]))
    performance = Performance(tracks, [(0, 120.0)], end=round(warped[-1] * TICKS_A_SECOND))
    return Song(song.name, performance, warped, warped[np.isin(beats, song.downbeats)])
