"""When notes are struck, and how much each such onset sounds like a beat or a downbeat."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..core.midi_performance import Performance
from .quantize import Array, Integers
from .tempo_map import TempoMap

TOGETHER = 0.05  # seconds within which notes are one onset
DOWNBEAT, BEAT, HALF, WEAK = range(4)  # where in a bar an onset can fall
_NEIGHBOURS = 8  # onsets on each side, against which one stands out
_KICKS, _SNARES = (35, 36), (37, 38, 39, 40)

# A multinomial logistic regression, fitted by `benchmarks/fit_accents.py`: a row for each cue, in
# the order of `find_onsets`, then the intercepts.
_WEIGHTS = np.array(
    [
        [-0.61, -0.26, 0.98, -0.11],
        [-0.01, -0.43, 0.61, -0.17],
        [0.9, 0.49, -0.93, -0.45],
        [0.15, -0.29, 0.46, -0.32],
        [0.4, 0.25, -0.44, -0.2],
        [0.2, 0.37, -0.17, -0.4],
        [-0.3, 0.07, 0.38, -0.15],
        [0.2, 0.28, 0.07, -0.55],
        [0.32, -0.08, -0.19, -0.05],
        [0.14, -0.26, 0.1, 0.01],
        [-0.08, 0.02, 0.0, 0.06],
        [0.16, -0.13, -0.0, -0.03],
        [0.07, 0.01, -0.03, -0.04],
        [1.12, 0.78, -0.78, -1.12],
        [-0.0, 2.15, -1.17, -0.98],
        [0.49, -0.02, -0.8, 0.33],
        [-0.45, 0.2, 0.22, 0.03],
    ]
)


@dataclass
class Onsets:
    times: Array  # in seconds
    cues: Array  # [onset, cue]

    @cached_property
    def evidence(self) -> Array:
        """[onset, place]: the log of how much likelier its cues make each place in the bar."""
        logits = self.cues @ _WEIGHTS[:-1] + _WEIGHTS[-1]
        return logits - np.log(np.exp(logits).mean(1, keepdims=True))

    @property
    def accents(self) -> Array:
        """The chance that each onset is on a beat, by its cues alone."""
        return np.exp(self.evidence[:, [DOWNBEAT, BEAT]]).sum(1) / 4

    def salient(self) -> "Onsets":
        """Without the weaker of two close onsets: echoes and late strings would fit any beat."""
        strength = self.cues[:, 0] + self.cues[:, 2] / 2 + self.accents  # notes, and their lengths
        close, rises = np.diff(self.times) < 2 * TOGETHER, np.diff(strength) > 0
        weaker = np.append(close & rises, False) | np.append(False, close & ~rises)
        return Onsets(self.times[~weaker], self.cues[~weaker])


def note_table(performance: Performance) -> Integers:
    """Every note in order of time: start, end, pitch, velocity, and whether it is a drum's."""
    rows = [(*note, track.is_drums) for track in performance.tracks for note in track.notes]
    table = np.array(rows, dtype=np.int64).reshape(-1, 5)
    return table[np.argsort(table[:, 0], kind="stable")]


def _group_starts(times: Array) -> Integers:
    """The index of the first of each group of sorted times that are struck together."""
    firsts, opened = [], -np.inf
    for index, time in enumerate(times.tolist()):
        if time - opened > TOGETHER:
            firsts.append(index)
            opened = time
    return np.array(firsts, dtype=np.int64)


def onset_ticks(performance: Performance) -> Array:
    """The mean tick of each group of notes that are struck together."""
    ticks = np.sort([note.start for track in performance.tracks for note in track.notes])
    firsts = _group_starts(TempoMap(performance).seconds(ticks))
    return np.add.reduceat(ticks, firsts) / np.diff(firsts, append=len(ticks))


def find_onsets(performance: Performance) -> Onsets:
    table, tempo_map = note_table(performance), TempoMap(performance)
    starts, ends = tempo_map.seconds(table[:, :2]).T
    pitches, velocities, pitched = table[:, 2], table[:, 3], table[:, 4] == 0
    firsts = _group_starts(starts)

    def total(values: Array) -> Array:
        return np.add.reduceat(values.astype(float), firsts)

    times = total(starts) / total(np.ones(len(starts)))
    lengths = np.clip(ends - starts, 0.05, 3) * pitched
    lowest = np.minimum.reduceat(np.where(pitched, pitches, 128), firsts)
    floor = np.repeat(_around(lowest).min(1), np.diff(firsts, append=len(starts)))
    lowness = np.exp(-np.maximum(pitches - floor, 0) / 4) * pitched
    gaps = np.log(np.clip(np.diff(times, prepend=-np.inf, append=np.inf), 0.05, 1.5))
    sounding = (starts, starts + np.clip(lengths, 0.2, 3), pitches % 12)
    cues = [
        np.log1p(total(pitched)),
        np.log(np.maximum.reduceat(lengths, firsts) + 0.1),
        np.log(total(lengths) + 0.1),
        np.maximum.reduceat(lowness, firsts),
        np.log(np.maximum.reduceat(lowness * lengths, firsts) + 0.1),
        np.maximum.reduceat(velocities, firsts) / 32,
        gaps[:-1],
        gaps[1:],
        *_novelty(times, *sounding, pitched, (0.4, 1.0, 2.0)),
        *_novelty(times, *sounding, lowness, (0.5, 1.5)),
        total(~pitched & np.isin(pitches, _KICKS)) > 0,
        total(~pitched & np.isin(pitches, _SNARES)) > 0,
        _pedalled(performance, tempo_map, times),
    ]
    return Onsets(times, np.stack([cue - _around(cue).mean(1) for cue in cues], axis=1))


def _around(values: Array) -> Array:
    """[onset, neighbour]"""
    padded = np.pad(values, _NEIGHBOURS, mode="reflect")
    return np.lib.stride_tricks.sliding_window_view(padded, 2 * _NEIGHBOURS + 1)


def _novelty(
    times: Array,
    starts: Array,
    ends: Array,
    classes: Integers,
    weights: Array,
    reaches: tuple[float, ...],
) -> list[Array]:
    """For each reach in seconds, how unlike the pitch classes are before and after each time."""
    moments = times + np.array([0, *reaches, *(-reach for reach in reaches)])[:, None]
    sounded = np.zeros((12, *moments.shape))
    for pitch_class in np.unique(classes):
        own = classes == pitch_class
        edges = np.concatenate([starts[own], ends[own]])
        order = np.argsort(edges)
        levels = np.cumsum(np.concatenate([weights[own] * 1.0, weights[own] * -1.0])[order])
        areas = np.append(0, np.cumsum(levels[:-1] * np.diff(edges[order])))
        sounded[pitch_class] = np.interp(moments, edges[order], areas)
    spans = np.sqrt(np.abs(sounded[:, 1:] - sounded[:, :1]) + 1e-4)
    after, before = np.split(spans / np.linalg.norm(spans, axis=0), 2, axis=1)
    return list(4 * (1 - (after * before).sum(0)))


def _pedalled(performance: Performance, tempo_map: TempoMap, times: Array) -> NDArray[np.bool_]:
    """Whether the sustain pedal is lifted with each onset, as pianists do on a new chord."""
    ticks = sorted(up for track in performance.tracks for _, up in track.pedals)
    lifts = tempo_map.seconds(ticks)
    return np.searchsorted(lifts, times + 0.12) > np.searchsorted(lifts, times - 0.12)
