"""Played notes onto the token grid, as each part's phrase in each bar."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ..core.instruments import DRUMS, INSTRUMENTS, UNPITCHED
from ..core.midi_song import (
    DRUM_DURATION,
    DURATIONS,
    GRID,
    HIGHEST,
    LOWEST,
    VELOCITY_LEVELS,
    Phrase,
)

Array = NDArray[np.float64]
Integers = NDArray[np.int64]

_PEDAL_REACH = 2 * GRID  # the most that the sustain pedal lengthens a note to
SAME_DRUM = {35: 36, 40: 38, 57: 49, 59: 51}
_STRAIGHT = np.array([steps for steps in DURATIONS if steps % 3 == 0])
_ALL = np.array(DURATIONS)


@dataclass
class Line:
    """One instrument's notes, with times in grid steps, which need not be whole."""

    instrument: str
    starts: Array
    ends: Array
    pitches: Integers
    velocities: Array
    name: str = ""

    def take(self, chosen: NDArray[np.generic]) -> "Line":
        columns = (self.starts, self.ends, self.pitches, self.velocities)
        return Line(self.instrument, *(column[chosen] for column in columns), self.name)  # type: ignore[index,arg-type,call-arg]

    def sustain(self, downs: Array, ups: Array) -> None:
        if len(downs):
            pedal = np.searchsorted(downs, self.ends, "right") - 1
            held = np.minimum(ups[pedal], self.starts + _PEDAL_REACH)
            self.ends = np.where(pedal >= 0, np.maximum(self.ends, held), self.ends)


def merged(lines: list[Line]) -> Line:
    names = ("starts", "ends", "pitches", "velocities")
    columns = [np.concatenate([getattr(line, name) for line in lines]) for name in names]
    return Line(lines[0].instrument, columns[0], columns[1], columns[2], columns[3], lines[0].name)


def _distance(times: Array, step: int) -> Array:
    return np.abs((times + step / 2) % step - step / 2)


def snap(line: Line) -> float:
    """Move onsets to sixteenths or triplets, beat by beat. Returns the share that was near."""
    near = line.starts[_distance(line.starts, 6) < 1]
    lag = (
        float(np.median((near + 3) % 6 - 3)) if len(near) else 0.0
    )  # a player's steady lead or lag
    times = line.starts - lag
    errors = [_distance(times, step) for step in (3, 4, 2)]
    swung = errors[1].mean() < errors[0].mean()
    beats = np.maximum((times + 1) // GRID, 0).astype(int)
    handicaps = np.array([0.9, 0.0, 1.3] if swung else [0.0, 0.75, 1.1])
    costs = np.stack([np.bincount(beats, error) for error in errors]) + handicaps[:, None]
    step = np.array([3, 4, 2])[costs.argmin(0)][beats]
    line.starts, line.ends = np.maximum(np.round(times / step) * step, 0), line.ends - lag
    return float((np.minimum(errors[0], errors[1]) < 0.6).mean())


def _nearest(values: Array, choices: Integers) -> Integers:
    return choices[np.searchsorted(np.sqrt(choices[:-1] * choices[1:]), values)]


def _durations(line: Line, onset_of: Integers, onsets: Array) -> Integers:
    """Lengths with a player's articulation evened out, so that like bars come out alike."""
    lengths = np.maximum(line.ends - line.starts, 0.5)
    longest = np.zeros(len(onsets))
    np.maximum.at(longest, onset_of, lengths)
    lengths = np.where(lengths > 0.65 * longest[onset_of], longest[onset_of], lengths)
    gaps = np.append(np.diff(onsets), np.inf)[onset_of]
    legato = (lengths > 0.62 * gaps) & (lengths < 1.3 * gaps + 1)
    return np.where(legato, _nearest(gaps, _ALL), _nearest(lengths * 1.08, _STRAIGHT))


def _levels(line: Line, onset_of: Integers, bar_of_onset: Integers) -> Integers:
    """A level for each onset, which leaves the bar's or the part's own only for a real accent."""
    loudest = np.zeros(len(bar_of_onset))
    np.maximum.at(loudest, onset_of, line.velocities)
    means = np.bincount(bar_of_onset, loudest) / np.maximum(np.bincount(bar_of_onset), 1)
    usual = np.median(loudest)
    of_bar = np.where(np.abs(means - usual) > 14, means, usual)[bar_of_onset]
    velocities = np.where(np.abs(loudest - of_bar) > 18, loudest, of_bar)
    return np.clip(velocities // 16, 1, VELOCITY_LEVELS - 1).astype(int)[onset_of]


def phrases(line: Line, bar_lines: Integers) -> list[Phrase]:
    """A snapped line's phrase in each bar."""
    drums = line.instrument in UNPITCHED
    low, high = (INSTRUMENTS[DRUMS].low, INSTRUMENTS[DRUMS].high) if drums else (LOWEST, HIGHEST)
    line = line.take((line.pitches >= low) & (line.pitches <= high) & (line.starts < bar_lines[-1]))
    if not len(line.starts):
        return [b""] * (len(bar_lines) - 1)
    for twin, drum in SAME_DRUM.items() if drums else ():
        line.pitches[line.pitches == twin] = drum
    line = line.take(np.unique(line.starts * 128 + line.pitches, return_index=True)[1])
    onsets, onset_of = np.unique(line.starts, return_inverse=True)
    bar_of_onset = np.searchsorted(bar_lines, onsets, "right") - 1
    notes = np.empty((len(onset_of), 4), np.uint8)
    notes[:, 0], notes[:, 1] = (onsets - bar_lines[bar_of_onset])[onset_of], line.pitches
    notes[:, 2] = DRUM_DURATION if drums else _durations(line, onset_of, onsets)
    notes[:, 3] = _levels(line, onset_of, bar_of_onset)
    data, edges = notes.tobytes(), (4 * np.searchsorted(line.starts, bar_lines)).tolist()
    return _unify([data[start:stop] for start, stop in pairwise(edges)])


def _unify(played: list[Phrase]) -> list[Phrase]:
    """Bars with the same notes, about as long and loud, take the first one's lengths and levels."""
    known: dict[bytes, Phrase] = {}
    unified = []
    for phrase in played:
        outline = phrase[0::4] + phrase[1::4]
        first = known.setdefault(outline, phrase)
        if first is not phrase and phrase:
            longer = sum(phrase[2::4]) / sum(first[2::4])
            louder = (sum(phrase[3::4]) - sum(first[3::4])) / (len(phrase) / 4)
            if not (0.66 < longer < 1.5 and abs(louder) < 1.5):
                first = known[outline] = phrase
        unified.append(first)
    return unified
