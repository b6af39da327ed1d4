"""Played times to written ones. Each beat gets the plainest division that keeps its notes apart."""

from bisect import bisect_left
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..core.midi_performance import PlayedNote, Track, without_overlaps
from ..core.theory import Meter
from .quantize import Array, Integers
from .tempo_map import TempoMap, extrapolate
from .timing import Timing

QUARTER = 96  # written times count in these units
EIGHTH, SIXTEENTH, SHORTEST = 48, 24, 6

# The steps into which a beat can be divided, and how much harder each is to read.
_STEPS = np.array([96, 48, 24, 32, 12, 16, 6, 8])
_STRAIGHT_COSTS = np.array([0, 0.3, 1, 2, 4, 4.5, 8, 9])
_SWUNG_COSTS = np.array([0, 1.2, 2.5, 0.3, 5, 4, 9, 9])
_COLLISION = 40.0  # for writing two notes as one chord that were played in turn
_TIGHT, _LOOSE = 0.008, 0.03  # seconds: the least and most timing error that is taken as normal
_AT_ONCE, _STRUM_GAP, _STRUM = 0.02, 0.045, 0.09  # seconds


class Measure(NamedTuple):
    start: int
    stop: int
    meter: Meter
    cell: int  # the length that a triplet fills
    downbeat: int  # before `start`, in a pickup


class Grid:
    """A performance's bars in written time, cut into the cells that are divided one by one."""

    def __init__(self, timing: Timing) -> None:
        performance, self._groove = timing.performance, timing.groove
        ticks, meters = performance.bar_lines()
        shortest = np.diff(ticks) / performance.resolution * QUARTER / SHORTEST
        lines = [0, *accumulate(SHORTEST * max(round(count), 1) for count in shortest.tolist())]
        sizes = [EIGHTH if meter.unit >= 8 else QUARTER for meter in meters]
        self.measures = list(map(Measure, lines, lines[1:], meters, sizes, lines))
        self._ticks, self._lines = np.array(ticks, dtype=float), np.array(lines, dtype=float)
        self.tempo_map = TempoMap(performance)
        cells = [np.arange(bar.start, bar.stop, bar.cell) for bar in self.measures]
        self.edges: Integers = np.append(np.concatenate(cells), lines[-1])
        self.end = lines[-1]

    def written(self, ticks: ArrayLike) -> Array:
        return extrapolate(ticks, self._ticks, self._lines)

    def felt(self, ticks: ArrayLike) -> Array:
        """Written time, for something that the players were early or late for."""
        return self.written(self._groove.without_lag(ticks))

    def seconds(self, times: ArrayLike) -> Array:
        return self.tempo_map.seconds(extrapolate(times, self._lines, self._ticks))

    def cells(self, times: ArrayLike) -> Integers:
        return np.searchsorted(self.edges[1:-1], np.asarray(times), "right")

    def nearest_edges(self, times: Array) -> list[int]:
        """The start of a cell for each time."""
        middles = (self.edges[:-2] + self.edges[1:-1]) / 2
        return list(self.edges[np.searchsorted(middles, times)].tolist())


def written_notes(track: Track, grid: Grid) -> list[PlayedNote]:
    """The track's notes in written time."""
    notes = sorted(track.notes)
    ticks = np.array([note[:2] for note in notes])
    chords = _chords(notes, grid.tempo_map.seconds(ticks), track.is_drums)
    played = grid.felt(ticks)
    onsets = np.bincount(chords, played[:, 0]) / np.bincount(chords)
    lag = _own_lag(onsets, grid)
    onsets, played = onsets - lag, played - lag
    starts, steps = _divide(np.clip(onsets, 0, grid.end - SHORTEST), grid)
    starts = starts[chords]
    ends = _drum_ends(starts, grid) if track.is_drums else _ends(starts, played[:, 1], steps, grid)
    spans = zip(starts.tolist(), ends.tolist(), notes, strict=True)
    return without_overlaps([PlayedNote(start, end, *note[2:]) for start, end, note in spans])


def _chords(notes: list[PlayedNote], seconds: Array, is_drums: bool) -> Integers:
    """A number for each note's chord. A strum's notes ring on together, and a run's do not."""
    numbers, number, pitches = [], -1, set[int]()
    opened = last_start = last_end = -np.inf
    for note, (start, end) in zip(notes, seconds.tolist(), strict=True):
        gap, spread = start - last_start, start - opened
        rings = is_drums or last_end - start > 2 * gap + _AT_ONCE
        strummed = rings and gap <= _STRUM_GAP and spread <= (2 * _AT_ONCE if is_drums else _STRUM)
        if spread > _AT_ONCE / 2 and (note.pitch in pitches or not strummed):
            number, opened, pitches = number + 1, start, set()
        numbers.append(number)
        pitches.add(note.pitch)
        last_start, last_end = start, end
    return np.array(numbers)


def _own_lag(onsets: Array, grid: Grid) -> float:
    """How far one player sits from the others, if steadily so."""
    phases = (onsets - grid.edges[grid.cells(onsets)]) / SIXTEENTH
    mean = np.exp(2j * np.pi * phases).mean()
    lag = float(np.angle(mean)) / (2 * np.pi) * SIXTEENTH
    return lag if len(onsets) >= 8 and abs(mean) > 0.4 and abs(lag) < SIXTEENTH / 3 else 0.0


def _divide(onsets: Array, grid: Grid) -> tuple[Integers, Integers]:
    """Each onset's written time, and the step by which each cell is divided."""
    cells, sizes = grid.cells(onsets + 2), np.diff(grid.edges)
    origins, steps = grid.edges[cells], _STEPS[:, None]
    snapped = origins + np.round((onsets - origins) / steps).astype(int) * steps  # [step, onset]
    snapped = np.where(snapped < grid.end, snapped, snapped - steps)
    errors = np.abs(grid.seconds(snapped) - grid.seconds(onsets))
    straight, triplet = errors[_STEPS == SIXTEENTH][0], errors[_STEPS == 32][0]
    usual = np.clip(2.5 * np.median(np.minimum(straight, triplet)), _TIGHT, _LOOSE)
    costs = (errors / usual) ** 2
    together = snapped[:, 1:] == snapped[:, :-1]
    costs[:, 1:] += _COLLISION * together
    costs[:, :-1] += _COLLISION * together
    totals = np.stack([np.bincount(cells, row, len(sizes)) for row in costs])
    totals += (_SWUNG_COSTS if triplet.mean() < straight.mean() else _STRAIGHT_COSTS)[:, None]
    whole = (sizes == QUARTER) | (sizes == EIGHTH)
    totals[(sizes % steps > 0) | ((steps % 3 > 0) & ~whole)] = np.inf
    chosen = totals.argmin(0)
    return snapped[chosen[cells], np.arange(len(onsets))], _STEPS[chosen]


def _drum_ends(starts: Integers, grid: Grid) -> Integers:
    """A stroke has no length of its own, so it fills the time to the next, within its cell."""
    onsets = np.append(np.unique(starts), grid.end)
    following = onsets[np.searchsorted(onsets, starts, "right")]
    return np.minimum(following, grid.edges[grid.cells(starts) + 1])


def _ends(starts: Integers, released: Array, steps: Integers, grid: Grid) -> Integers:
    """A note that is let go near a later onset lasts until that. A chord's notes end together."""
    onsets, chords = np.unique(starts, return_inverse=True)
    lengths = np.maximum(np.minimum(released, grid.end) - starts, 1)
    longest = np.zeros(len(onsets))
    np.maximum.at(longest, chords, lengths)
    alike = longest[chords] - lengths < np.minimum(0.3 * longest[chords], EIGHTH)
    lengths = np.where(alike, longest[chords], lengths)
    cells = grid.cells(starts + lengths - 0.5)
    step = np.where(steps % 3 > 0, steps, np.minimum(steps, SIXTEENTH))[cells]
    origins = grid.edges[cells]
    rounded = origins + np.floor((starts + lengths - origins) / step + 0.6).astype(int) * step
    rounded = np.minimum(np.where(rounded > starts, rounded, starts + step), grid.edges[cells + 1])
    later, edges = [*onsets.tolist(), grid.end], grid.edges.tolist()
    notes = zip(starts.tolist(), lengths.tolist(), rounded.tolist(), strict=True)
    return np.array(
        [
            _near(later, start, length) or _near(edges, start, length, 0.6) or plain
            for start, length, plain in notes
        ]
    )


def _near(targets: list[int], start: int, length: float, reach: float = 1.0) -> int | None:
    """The target that a note stops a little short of, or runs a little past, if there is one."""
    index = min(bisect_left(targets, start + length), len(targets) - 1)
    before, after = targets[max(index - 1, 0)], targets[index]
    short, over = after - start - length, start + length - before
    overruns = before > start and over < reach * min(0.8 * (before - start), 0.9 * SIXTEENTH)
    reaches = short <= reach * min(0.36 * (after - start), 0.9 * EIGHTH)
    if overruns and not (reaches and short < over):
        return before
    return after if reaches else None
