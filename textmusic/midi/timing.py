"""Where a performance's beats and bars really are, which need not be where its file says."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ..core.midi_grid import as_written
from ..core.midi_performance import TICKS_PER_QUARTER, Origin, Performance, PlayedNote
from ..core.theory import Meter
from .accents import Onsets, find_onsets, onset_ticks
from .beats import beyond_chance, find_bars, track_beats
from .groove import NEAR_THE_BEAT, Groove, beat_ticks, beats_and_phases
from .quantize import Array, Integers
from .tempo_map import TempoMap, extrapolate

LEAST_ONSETS = 8  # fewer cannot contradict the file
LEAST_ACCENTS = 32  # onsets: fewer cannot show that a beat which fits them is misplaced
EXACT = 0.02  # of a beat: a lag within this shows that the file's beat is the player's
_DIVISIONS = np.array([1, 2, 3, 4, 6, 8])
_SHIFTS = np.arange(-24, 24) / 48  # of a beat

Value = TypeVar("Value")


class Beat(Enum):
    STATED = "the file's own"
    FOUND = "found in the playing"
    NONE = "there is none, so the file's stands in"


@dataclass
class Timing:
    """A performance with its beats on the grid, and the way back to the ticks of its file.

    Attributes:
        performance: Has the source's tracks and notes in the same order, and as many seconds apart.
            Tracks that we played are as they were written.
    """

    performance: Performance
    beat: Beat = Beat.STATED
    beats: Array | None = None  # where the beat was found: each one's tick in the file

    def __post_init__(self) -> None:
        self.performance = as_written(self.performance)

    @cached_property
    def groove(self) -> Groove:
        return Groove(self.performance, onset_ticks(self.performance))

    def of_edit(self, performance: Performance) -> "Timing":
        """The same beats and bars, in a file whose old notes have kept their ticks."""
        if self.beats is None:
            return Timing(performance, self.beat)
        return _on_beats(performance, self.beats, self.performance.meters)

    def file_ticks(self, ticks: ArrayLike) -> Array:
        if self.beats is None:
            return np.asarray(ticks, dtype=float)
        return extrapolate(ticks, _grid(self.beats), self.beats)

    def place(self, notes: Iterable[PlayedNote]) -> list[PlayedNote]:
        """Notes on the grid as the source's player would have timed them, in the file's ticks."""
        notes = list(notes)
        spans = np.array([note[:2] for note in notes]).reshape(-1, 2)
        felt = spans if self.beat is Beat.NONE else self.groove.played(spans)
        played = np.round(self.file_ticks(felt)).astype(int).tolist()
        # The first bar can open before the file does.
        earliest = -np.ptp(self.file_ticks([0, NEAR_THE_BEAT * self.performance.resolution]))
        return [
            PlayedNote(max(start, 0), max(end, start + 1, 1), note.pitch, note.velocity)
            for note, (start, end) in zip(notes, played, strict=True)
            if start >= earliest
        ]


def find_timing(performance: Performance) -> Timing:
    ticks = onset_ticks(performance)
    is_ours = any(track.origin is Origin.GRID for track in performance.tracks)
    is_set_up = _states_tempo(performance) and _states_bars(performance)
    if is_ours or len(ticks) < (LEAST_ACCENTS if is_set_up else LEAST_ONSETS):
        return Timing(performance)
    starts, lengths = beat_ticks(performance)
    _, phases = beats_and_phases(ticks, starts, lengths)
    on_grid = _on_a_grid(phases, _states_tempo(performance))
    if on_grid and np.mean(_distance(phases) < EXACT) > 0.35 and _states_bars(performance):
        return Timing(performance)
    onsets = find_onsets(performance)
    if on_grid:
        return _from_the_click(performance, onsets, phases)
    salient = onsets.salient()
    tracked = track_beats(salient)
    if len(salient.times) < LEAST_ONSETS or not beyond_chance(salient, tracked.fit):
        return Timing(performance, Beat.NONE)
    _, found = beats_and_phases(TempoMap(performance).ticks(tracked.times), starts, lengths)
    if np.mean(_distance(found) < NEAR_THE_BEAT) > 0.8 and _states_bars(performance):
        return Timing(performance)  # played to the click, though loosely
    return _with_beats(performance, onsets, tracked.times)


def _distance(phases: Array) -> Array:
    """From the nearest beat."""
    return np.abs((phases + 0.5) % 1 - 0.5)


def _on_a_grid(phases: Array, expected: bool) -> bool:
    """Whether onsets keep step with some division of the beat, by Rayleigh's test.

    Less proof is needed where that is `expected`, because someone has set the tempo.
    """
    turns = np.exp(2j * np.pi * phases[:, None] * _DIVISIONS)
    significance, least = (2.5, 0.3) if expected else (6, 0.4)
    return bool(np.abs(turns.mean(0)).max() > max(np.sqrt(significance / len(phases)), least))


def _states_tempo(performance: Performance) -> bool:
    """A recording made without a click is left at the default of 120."""
    return any(bpm != 120 for _, bpm in performance.tempos)


def _states_bars(performance: Performance) -> bool:
    """Some programs write 1/4 where they know the beats and not the bars."""
    return not performance.meters or any(meter != Meter(1, 4) for _, meter in performance.meters)


def _shares(onsets: Onsets, phases: Array) -> Array:
    """For each of `_SHIFTS` of the beat, the share of all accents that then fall on it."""
    nearness = np.exp(-((_distance(phases - _SHIFTS[:, None]) / 0.08) ** 2))
    return nearness @ onsets.accents / onsets.accents.sum()


def _from_the_click(performance: Performance, onsets: Onsets, phases: Array) -> Timing:
    """The notes keep step with the file's tempo, but its beats and bars may fall elsewhere."""
    if len(phases) < LEAST_ACCENTS or any(meter.unit > 4 for _, meter in performance.meters[-1:]):
        return Timing(performance)
    shares = _shares(onsets, phases)
    if shares.max() < 0.5 and not _states_tempo(performance):
        # Played to a metronome at 80 or 90, notes fall on the grid of 120 but not on its beats.
        times = track_beats(onsets.salient()).times
        found = np.interp(onsets.times, times, np.arange(len(times)))
        if _shares(onsets, found).max() > 1.7 * shares.max():
            return _with_beats(performance, onsets, times)
    if _states_bars(performance) and _keeps_to_the_beat(shares):
        return Timing(performance)
    beats = np.arange(-1, performance.end / performance.resolution + 2) + _SHIFTS[shares.argmax()]
    times = TempoMap(performance).seconds(beats * performance.resolution)
    return _with_beats(performance, onsets, times)


def _keeps_to_the_beat(shares: Array) -> bool:
    """Accents right on a division of the file's beat are syncopation, as in reggae, not a shift."""
    own = shares[np.abs(_SHIFTS) < NEAR_THE_BEAT].max()
    shift = _SHIFTS[shares.argmax()]
    if _distance(2 * shift) < 0.1:
        return True
    on_a_division = _distance(shift * np.array([3, 4])).min() < 0.1
    return bool(shares.max() < own * (2.5 if on_a_division else 1.2))


def _with_beats(performance: Performance, onsets: Onsets, times: Array) -> Timing:
    """`times` are the beats, in seconds. Silence before the first note becomes whole bars."""
    first = max(np.searchsorted(times, onsets.times[0] + 0.07) - 1, 0)
    times = times[min(first, len(times) - 2) :]
    stated = next((meter.beats for _, meter in performance.meters[:1] if meter.unit == 4), 4)
    count, downbeats = find_bars(onsets, times, stated)
    opening = downbeats[0] - count * (downbeats[0] > 0)
    period = np.median(np.diff(times[:8]))
    opening -= count * max(round((times[0] / period + opening) / count), 0)
    times = np.concatenate([times[0] + period * np.arange(opening, 0), times])
    ending = np.median(np.diff(times[-8:]))
    times = np.append(times, times[-1] + ending)
    beats = TempoMap(performance).ticks(times)
    return _on_beats(performance, beats, _meters(downbeats - opening, count))


def _on_beats(performance: Performance, beats: Array, meters: list[tuple[int, Meter]]) -> Timing:
    regridded = _regridded(performance, beats)
    tempos = 60 / np.diff(TempoMap(performance).seconds(beats))
    regridded.tempos = [(n * TICKS_PER_QUARTER, bpm) for n, bpm in enumerate(tempos.tolist())]
    regridded.meters = meters
    return Timing(regridded, Beat.FOUND, beats)


def _grid(beats: Array) -> Array:
    return np.arange(len(beats), dtype=float) * TICKS_PER_QUARTER


def _meters(downbeats: Integers, count: int) -> list[tuple[int, Meter]]:
    meters = {0: Meter(count, 4)}
    for start, length in zip(
        downbeats.tolist(), [*np.diff(downbeats).tolist(), count], strict=True
    ):
        if length != next(reversed(meters.values())).beats:
            meters[start * TICKS_PER_QUARTER] = Meter(length, 4)
    return list(meters.items())


def _regridded(performance: Performance, beats: Array) -> Performance:
    """With each of `beats` a quarter after the last."""

    def moved(ticks: list[int]) -> list[int]:
        return np.maximum(extrapolate(ticks, beats, _grid(beats)).round(), 0).astype(int).tolist()

    def timed(events: list[tuple[int, Value]]) -> list[tuple[int, Value]]:
        return list(zip(moved([e[0] for e in events]), [e[1] for e in events], strict=True))

    tracks = []
    for track in performance.tracks:
        starts, ends = (moved([note[side] for note in track.notes]) for side in (0, 1))
        notes = [
            PlayedNote(start, max(end, start + 1), note.pitch, note.velocity)
            for start, end, note in zip(starts, ends, track.notes, strict=True)
        ]
        downs, ups = (moved([pedal[side] for pedal in track.pedals]) for side in (0, 1))
        pedals = list(zip(downs, ups, strict=True))
        lyrics, chords = timed(track.lyrics), timed(track.chords)
        tracks.append(replace(track, notes=notes, pedals=pedals, lyrics=lyrics, chords=chords))
    return replace(
        performance,
        tracks=tracks,
        keys=timed(performance.keys),
        markers=timed(performance.markers),
        end=moved([performance.end])[0],
        resolution=TICKS_PER_QUARTER,
    )
