"""Ticks to seconds and back, for whole arrays at once."""

import numpy as np
from numpy.typing import ArrayLike

from ..core.midi_performance import Performance
from .quantize import Array


def extrapolate(values: ArrayLike, known: Array, results: Array) -> Array:
    """`np.interp`, but going on past each end at the slope that it has there."""
    values = np.asarray(values, dtype=float)
    first, last = np.diff(results)[[0, -1]] / np.diff(known)[[0, -1]]
    before, after = np.minimum(values - known[0], 0), np.maximum(values - known[-1], 0)
    return np.interp(values, known, results) + first * before + last * after


class TempoMap:
    def __init__(self, performance: Performance) -> None:
        tempos = {0: 120.0, **dict(performance.tempos)}
        self._ticks = np.array([*tempos, max(tempos) + performance.resolution], dtype=float)
        tick_lengths = 60 / (np.array(list(tempos.values())) * performance.resolution)
        self._seconds = np.append(0, np.cumsum(np.diff(self._ticks) * tick_lengths))

    def seconds(self, ticks: ArrayLike) -> Array:
        return extrapolate(ticks, self._ticks, self._seconds)

    def ticks(self, seconds: ArrayLike) -> Array:
        return extrapolate(seconds, self._seconds, self._ticks)
