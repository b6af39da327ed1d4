"""What the forests are shown of a whole song and of its melody. No instrument or tempo is there."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from textmusic.core.theory import pitch_class

from .parts import BEAT, Band, Note, fraction
from .song_judges import Array, chroma, cosines, harmony_likeness, overlap

Features = dict[str, float]

LAGS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32)
SLICES = 8  # points on a curve over the song
MELODY_BARS = 16
_LENGTHS = (3, 4, 6, 9, 12, 18, 24, 36)  # the most steps in each class of note


def _rhythms(band: Band) -> Array:
    """For each bar, where each part has an onset."""
    grid = np.zeros((band.bars, len(band.parts), 4 * BEAT))
    for index, part in enumerate(band.parts):
        for note in part.notes:
            grid[note.bar, index, note.at % (4 * BEAT)] = 1
    return grid.reshape(band.bars, -1)


def _curve(name: str, counts: Sequence[int]) -> Features:
    """Against the song's own mean."""
    values = np.array(counts) / max(np.mean(counts), 1e-9)
    slices = enumerate(np.array_split(values, SLICES), 1)
    curve = {f"{name}, eighth {number} of the song": fraction(own) for number, own in slices}
    return curve | {
        f"{name}, deviation": float(values.std()),
        f"{name}, change from bar to bar": fraction(abs(np.diff(values))),
    }


def form_features(band: Band) -> Features:
    """Likeness of harmony and rhythm between bars, density, parts playing, and drift of key."""
    features = {}
    for name, likeness in (
        ("harmony", harmony_likeness(band)),
        ("rhythm", cosines(_rhythms(band))),
    ):
        for lag in LAGS:
            features[f"{name} alike, {lag} bars apart"] = fraction(np.diagonal(likeness, lag))
    features |= _curve("notes", band.notes_by_bar()) | _curve("parts", band.parts_by_bar())
    quarters = np.array([own.sum(0) for own in np.array_split(chroma(band).sum(1), 4)])
    for number, likeness in enumerate(cosines(quarters)[0, 1:], 2):
        features[f"key alike, quarters 1 and {number}"] = likeness
    return features


def melody_bars(band: Band) -> list[list[Note]]:
    """The top line of the melody's track, in the first 16 bars of which it plays in 12 or more."""
    track = band.heard.melody
    bars: list[list[Note]] = [[] for _ in range(band.bars)]
    for notes in band.tracks[track].onsets if track is not None else []:
        bars[notes[-1].bar].append(notes[-1])
    starts = range(max(band.bars - MELODY_BARS, 0) + 1)
    windows = [bars[start : start + MELODY_BARS] for start in starts]
    return max(windows, key=lambda own: (min(sum(map(bool, own)), 12), bool(own[0])))


def melody_features(band: Band) -> Features:
    bars = melody_bars(band)
    notes = [note for own in bars for note in own]
    keys = [bar.key for bar in band.heard.song.bars]
    degrees = [(note.pitch - pitch_class(keys[note.bar].tonic)) % 12 for note in notes]
    moves = [after.pitch - note.pitch for note, after in pairwise(notes)]
    rests = [max(after.start - note.start - note.length, 0) for note, after in pairwise(notes)]
    lengths = np.searchsorted(_LENGTHS, [note.length for note in notes])
    pitches = [note.pitch for note in notes] or [0]
    features = {
        "notes a bar": len(notes) / len(bars),
        "range": max(pitches) - min(pitches),
        "beats of rest a bar": sum(rests) / BEAT / len(bars),
        "rests of a beat or more": sum(rest >= BEAT for rest in rests),
        "moves upward": fraction(move > 0 for move in moves),
    }
    for size in range(13):
        features[f"moves of {size} semitones"] = fraction(min(abs(m), 12) == size for m in moves)
    for degree in range(12):
        features[f"{degree} semitones over the tonic"] = fraction(d == degree for d in degrees)
    for index, steps in enumerate(_LENGTHS):
        features[f"notes up to {steps / BEAT:.2f} beats long"] = fraction(lengths == index)
    for place in range(16):
        own = (note.at % (4 * BEAT) // 3 == place for note in notes)
        features[f"onsets on sixteenth {place + 1}"] = fraction(own)
    tunes = [{(note.at, note.pitch) for note in own} for own in bars]
    rhythms = [{note.at for note in own} for own in bars]
    for lag in (1, 2, 4, 8):
        features[f"notes alike, {lag} bars apart"] = overlap(tunes, lag)
        features[f"rhythm alike, {lag} bars apart"] = overlap(rhythms, lag)
    return features
