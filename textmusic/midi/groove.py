"""How a performance sits against its grid: ahead of the beat or behind it, straight or swung."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..core.midi_performance import Performance
from .quantize import Array, Integers

NEAR_THE_BEAT = 0.15  # of a beat: short of a sixteenth, and of a triplet sixteenth
_LAG_ONSETS = 6  # on each side of a beat, whose median lag is the beat's
_SWING_BEATS = 12  # on each side
_STRAIGHT = 0.54  # the latest that the second of a straight pair of notes comes
_WRITTEN = np.array([0, 1 / 4, 1 / 3, 1 / 2, 2 / 3, 3 / 4, 1])


def beat_ticks(performance: Performance) -> tuple[Array, Array]:
    """Each beat's first tick, and its length: a quarter, or a dotted one in a compound meter."""
    lines, meters = performance.bar_lines()
    starts, lengths = [], []
    for start, stop, meter in zip(lines, lines[1:], meters, strict=False):
        length = performance.resolution * (1.5 if meter.is_compound and meter.unit >= 8 else 1.0)
        starts.append(np.arange(start, stop, length))
        lengths.append(np.full(len(starts[-1]), length))
    return np.concatenate(starts), np.concatenate(lengths)


def beats_and_phases(ticks: Array, starts: Array, lengths: Array) -> tuple[Integers, Array]:
    """The beat that each tick is in, and how far through it. The last beat's length goes on."""
    beats = np.maximum(np.searchsorted(starts, ticks, "right") - 1, 0)
    further, phases = np.divmod((ticks - starts[beats]) / lengths[beats], 1)
    return np.maximum(beats + further.astype(int), 0), phases


class Groove:
    """Moves notes from the grid to where the performance has its own."""

    def __init__(self, performance: Performance, onsets: Array) -> None:
        """`onsets` are in ticks, one for each chord."""
        self._starts, self._lengths = beat_ticks(performance)
        self._lags = self._find_lags(onsets)
        beats, phases = beats_and_phases(self.without_lag(onsets), self._starts, self._lengths)
        simple = self._lengths == performance.resolution
        self._eighths = np.where(simple, self._find_swing(beats, phases), 0.5)
        sixteenths = self._find_swing(beats, 2 * phases % 1)
        self._sixteenths = np.where(simple & (self._eighths == 0.5), sixteenths, 0.5)

    def _find_lags(self, onsets: Array) -> Array:
        """For each beat, in ticks."""
        beats, phases = beats_and_phases(onsets, self._starts, self._lengths)
        errors = (phases + 0.5) % 1 - 0.5
        near = np.abs(errors) < NEAR_THE_BEAT
        if near.sum() < _LAG_ONSETS:
            return np.zeros(len(self._starts))
        near = np.abs(errors - np.median(errors[near])) < NEAR_THE_BEAT
        padded = np.pad(errors[near], _LAG_ONSETS, mode="reflect")
        windows = np.lib.stride_tricks.sliding_window_view(padded, 2 * _LAG_ONSETS + 1)
        lags = np.interp(np.arange(len(self._starts)), beats[near], np.median(windows, axis=1))
        return lags * self._lengths

    def _find_swing(self, beats: Integers, phases: Array) -> Array:
        """For each beat, where the second of a pair of notes falls around it: 0.5 is straight."""

        def around(chosen: NDArray[np.bool_], weights: Array | float = 1.0) -> Array:
            sums = np.bincount(beats, chosen * weights, len(self._starts))
            spread = np.convolve(sums, np.ones(2 * _SWING_BEATS + 1))
            return spread[_SWING_BEATS : _SWING_BEATS + len(self._starts)]

        offbeat = (phases > 0.42) & (phases < 0.72)
        late = around(offbeat & (phases > _STRAIGHT))
        even = around(offbeat & (phases <= _STRAIGHT)) + around(np.abs(phases - 0.25) < 0.04)
        mean = around(offbeat, phases) / np.maximum(around(offbeat), 1)
        return np.where((late >= 4) & (late > 3 * even) & (mean > _STRAIGHT), mean, 0.5)

    def without_lag(self, ticks: ArrayLike) -> Array:
        ticks = np.asarray(ticks, dtype=float)
        return ticks - np.interp(ticks, self._starts, self._lags)

    def played(self, ticks: ArrayLike) -> Array:
        ticks = np.asarray(ticks, dtype=float)
        beats, phases = beats_and_phases(ticks, self._starts, self._lengths)
        beats = np.minimum(beats, len(self._starts) - 1)
        half, within = np.divmod(2 * _swung(phases, self._eighths[beats]), 1)
        moved = (half + _swung(within, self._sixteenths[beats])) / 2
        lags = np.interp(ticks, self._starts, self._lags)
        return ticks + (moved - phases) * self._lengths[beats] + lags


def _swung(phases: Array, swing: Array) -> Array:
    """The second of a pair moves to `swing`, whether it was written straight or as a triplet."""
    fixed = np.interp(phases, _WRITTEN, [0, 0, 0, 0, 0, 0.5, 1])
    moving = np.interp(phases, _WRITTEN, [0, 0.5, 0.5, 1, 1, 0.5, 0])
    return np.where(swing == 0.5, phases, fixed + moving * swing)
