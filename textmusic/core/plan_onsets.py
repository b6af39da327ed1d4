"""A part's notes as the measurer reads them: onset by onset, with their place in the bar."""

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from .midi_song import GRID, SongBar, bar_steps, notes_of
from .theory import Chord, Meter


class Onset(NamedTuple):
    """Notes that are struck together. Times are in grid steps."""

    time: int  # from the first bar
    beat: int  # in the bar, from 0
    offset: int  # within the beat
    pitches: tuple[int, ...]
    duration: int  # of the longest
    level: int
    chord: Chord | None


class Playing(NamedTuple):
    """What one part does in some bars. Bars in which it rests do not count."""

    onsets: list[Onset]
    bars: int
    beats: float

    def share(self, holds: Callable[[Onset], object]) -> float:
        return sum(bool(holds(onset)) for onset in self.onsets) / max(len(self.onsets), 1)

    def only(self, pitches: Iterable[int]) -> "Playing":
        """The onsets that have one of `pitches`, over the same bars."""
        wanted = set(pitches)
        return self._replace(onsets=[o for o in self.onsets if not wanted.isdisjoint(o.pitches)])

    @property
    def rate(self) -> float:
        """Onsets a beat."""
        return len(self.onsets) / self.beats

    @property
    def notes(self) -> int:
        return sum(len(onset.pitches) for onset in self.onsets)

    @property
    def thickness(self) -> float:
        """Notes an onset."""
        return self.notes / len(self.onsets)


def beat_steps(meter: Meter) -> int:
    """A quarter, or a dotted quarter in 6/8 and its like."""
    return 3 * GRID // 2 if meter.unit == 8 and meter.is_compound else GRID


def playing_of(bars: Sequence[SongBar], part: int) -> Playing:
    onsets: list[Onset] = []
    start, sounding, beats = 0, 0, 0.0
    for bar in bars:
        steps, beat = bar_steps(bar.meter), beat_steps(bar.meter)
        if phrase := bar.phrases[part]:
            sounding, beats = sounding + 1, beats + steps / beat
            for position, notes in groupby(notes_of(phrase), key=lambda note: note[0]):
                _, pitches, durations, levels = zip(*notes, strict=True)
                chord = bar.chords[2 * position >= steps]
                count, offset = divmod(position, beat)
                onsets.append(
                    Onset(
                        start + position, count, offset, pitches, max(durations), levels[0], chord
                    )
                )
        start += steps
    return Playing(onsets, sounding, beats)
