"""A voice's notes in the order and at the ticks that they are played."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from ..core.abc_score import Bar, Note, Voice, played_bars, tremolo_strokes
from ..core.midi_performance import TICKS_PER_QUARTER
from ..core.theory import Meter

_BAR_STRESS, _BEAT_STRESS, _OFFBEAT_STRESS = 12, 4, -6  # added to a velocity
_MOST_TURNS = 32  # of one tremolo, so that a short file cannot unfold into millions of notes


def tick(quarters: Fraction) -> int:
    top, bottom = quarters.as_integer_ratio()
    return (2 * top * TICKS_PER_QUARTER + bottom) // (2 * bottom)


class Visit(NamedTuple):
    """One playing of a bar. `number` counts the times that it was played before."""

    bar: Bar
    start: Fraction
    length: Fraction
    number: int


class Event(NamedTuple):
    """A note or rest, or with no length, what is written on a bar line."""

    start: int
    end: int
    note: Note
    visit: Visit
    transpose: int
    stress: int = 0

    @property
    def signs(self) -> tuple[str, ...]:
        return self.note.marks + self.note.words


def visits(voice: Voice, order: str) -> list[Visit]:
    found, time, counts = [], Fraction(), Counter[int]()
    for bar in played_bars(voice.bars, order):
        found.append(Visit(bar, time, bar.length, counts[id(bar)]))
        time += found[-1].length
        counts[id(bar)] += 1
    return found


def _alternated(line: list[Note]) -> list[Note]:
    """With each tremolo between two notes written out."""
    notes: list[Note] = []
    for note in line:
        if not (note.marks and notes and (strokes := tremolo_strokes(notes[-1], note))):
            notes.append(note)
            continue
        first, flags = notes.pop(), max(int(1 / (2 * note.length)).bit_length() - 1, 0)
        turns = min(max(int(note.length * 2 ** min(strokes + flags, 4)), 1), _MOST_TURNS)
        pair = [replace(each, length=note.length / turns, tied=()) for each in (first, note)]
        notes += pair + [Note(each.pitches, each.length) for each in pair] * (turns - 1)
    return notes


def events(voice: Voice, played: list[Visit]) -> Iterator[Event]:
    after_short_bar = True
    for visit in played:
        bar, meter = visit.bar, visit.bar.meter or Meter()
        missing = meter.quarters - visit.length
        leads_in, after_short_bar = missing > 0 and after_short_bar, missing > 0
        downbeat, pulse = tick(visit.start - missing * leads_in), tick(meter.pulse)
        transpose = 0 if voice.is_drums else voice.transpose_in(bar)
        for line in bar.lines:
            time, end = visit.start, tick(visit.start)
            for note in _alternated(line):
                time += note.length
                start, end = end, tick(time)
                stress = _OFFBEAT_STRESS if (start - downbeat) % pulse else _BEAT_STRESS
                stress = _BAR_STRESS if start == downbeat else stress
                yield Event(start, end, note, visit, transpose, stress)
        if bar.marks or bar.words:
            end = tick(visit.start + visit.length)
            yield Event(end, end, Note((), Fraction(), marks=bar.marks, words=bar.words), visit, 0)
