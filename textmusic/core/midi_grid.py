"""How far a played note may stray from the grid, and so how our playing reads back as written."""

from dataclasses import replace

import numpy as np

from .midi_cues import Array
from .midi_performance import Origin, Performance, PlayedNote, Track
from .midi_song import GRID

# We play as on a channel at this volume, which leaves room above the loudest level for accents.
NOMINAL_VOLUME = 121
HEADROOM = 1.15  # what that volume does to a velocity

_EIGHTH = GRID // 2
_PLACES = np.array([0, 2, 3, 4, 6])  # in an eighth: of sixteenths and both sizes of triplet
_BORDERS = np.array([-1, 1, 2.3, 3.7, 5, 7])  # of each place's own ground
FINEST = 24  # to the quarter: a note right on such a division was put there on purpose


def nearest_ticks(ticks: Array, resolution: int) -> Array:
    """The place on the grid that each played tick stands for."""
    eighths, steps = np.divmod(ticks * GRID / resolution, _EIGHTH)
    places = _PLACES[np.searchsorted(_BORDERS, steps, "right") - 1]
    nearest = np.round((eighths * _EIGHTH + places) * resolution / GRID).astype(int)
    return np.where(ticks * FINEST % resolution == 0, ticks, nearest)


def strayed(ticks: Array, wanted: Array, resolution: int) -> Array:
    """Ticks on the grid, moved as near to `wanted` as they can go and still be told from it."""
    steps = np.round(ticks * GRID / resolution) % _EIGHTH
    place = np.searchsorted(_PLACES, steps)
    earliest = ticks + np.floor((_BORDERS[place] - steps) * resolution / GRID) + 2
    latest = ticks + np.ceil((_BORDERS[place + 1] - steps) * resolution / GRID) - 2
    moved = np.clip(np.round(wanted), earliest, latest).astype(int)
    moved -= np.sign(moved - ticks) * (moved * FINEST % resolution == 0)
    return np.where(nearest_ticks(moved, resolution) == ticks, moved, ticks)


def as_written(performance: Performance) -> Performance:
    """Without what our playing added to the notes: the timing, the pedal and the mix."""
    if not any(track.origin for track in performance.tracks):
        return performance
    tracks = [_written(t, performance.resolution) if t.origin else t for t in performance.tracks]
    return replace(performance, tracks=tracks)


def _written(track: Track, resolution: int) -> Track:
    notes = track.notes
    if track.origin is Origin.GRID and notes:
        starts, ends, pitches, velocities = np.array(notes).T
        starts, ends = nearest_ticks(starts, resolution), nearest_ticks(ends, resolution)
        columns = (starts, np.maximum(ends, starts + 1), pitches, velocities)
        notes = list(map(PlayedNote, *(column.tolist() for column in columns)))
    return replace(track, notes=notes, pedals=[], volume=NOMINAL_VOLUME)
