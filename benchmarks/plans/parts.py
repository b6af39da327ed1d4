"""A MIDI file's tracks in bars and beats, which is all that the judges are shown.

They read the file itself, and share no code with the measurer that the model is trained with.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from statistics import fmean
from typing import NamedTuple

from textmusic import Piece
from textmusic.core.instruments import (
    BY_PROGRAM,
    DRUMS,
    HAND_PERCUSSION,
    INSTRUMENTS,
    PERCUSSION,
    UNPITCHED,
)
from textmusic.core.midi_performance import Track
from textmusic.midi.listen import Heard, listen

BEAT = 12  # steps in a quarter note
MOST = 0.6  # five bars of eight, which leaves room for fills


class Note(NamedTuple):
    """Times are in steps. `at` counts from the bar line."""

    start: int
    pitch: int
    length: int
    velocity: int
    bar: int
    at: int


Notes = Sequence[Note]


def fraction(outcomes: Iterable[float]) -> float:
    """The mean, or nothing of nothing."""
    return fmean(list(outcomes) or [0])


def instrument_of(track: Track) -> str:
    if not track.is_drums:
        return BY_PROGRAM.get(track.program, "")
    return PERCUSSION if {note.pitch for note in track.notes} <= HAND_PERCUSSION else DRUMS


class Band:
    def __init__(self, piece: Piece) -> None:
        self.piece, performance = piece, piece.performance
        ticks, self.meters = performance.bar_lines()
        self._scale = BEAT / performance.resolution
        self.lines = [round(tick * self._scale) for tick in ticks]
        self.bars = len(self.meters)
        self.tempo = round(performance.tempo_at(0), 2)
        self.markers = [(self.bar_at(self._step(tick)), text) for tick, text in performance.markers]
        self.tracks = [
            Part(self, instrument_of(track), self._notes(track)) for track in performance.tracks
        ]
        self.parts = [part for part in self.tracks if part.notes and part.instrument]
        self.pitched = [part for part in self.parts if part.instrument not in UNPITCHED]

    @cached_property
    def heard(self) -> Heard:
        """Its chords, keys and melody, as estimated in the file's own bars."""
        return listen(self.piece.performance)

    def _step(self, tick: int) -> int:
        return round(tick * self._scale)

    def _notes(self, track: Track) -> list[Note]:
        notes = []
        for played in track.notes:
            start, length = self._step(played.start), self._step(played.end - played.start)
            if (bar := self.bar_at(start)) < self.bars:
                at = start - self.lines[bar]
                notes.append(Note(start, played.pitch, max(length, 1), played.velocity, bar, at))
        return sorted(notes)

    def bar_at(self, step: int) -> int:
        return bisect_right(self.lines, step) - 1

    def steps_in(self, bar: int) -> int:
        return self.lines[bar + 1] - self.lines[bar]

    def named(self, names: Sequence[str]) -> list["Part"]:
        """The parts on any of these instruments, or of these families."""
        return [
            part
            for part in self.parts
            if part.instrument in names or INSTRUMENTS[part.instrument].family in names
        ]

    def notes_by_bar(self) -> list[int]:
        return [sum(len(part.by_bar[bar]) for part in self.parts) for bar in range(self.bars)]

    def parts_by_bar(self) -> list[int]:
        return [sum(bar in part.heard_in for part in self.parts) for bar in range(self.bars)]


@dataclass
class Part:
    band: Band
    instrument: str
    notes: list[Note]

    @cached_property
    def onsets(self) -> list[list[Note]]:
        """The notes that are struck together, from low to high."""
        return [list(notes) for _, notes in groupby(self.notes, lambda note: note.start)]

    @cached_property
    def by_bar(self) -> list[list[Note]]:
        bars: list[list[Note]] = [[] for _ in range(self.band.bars)]
        for note in self.notes:
            bars[note.bar].append(note)
        return bars

    @cached_property
    def heard_in(self) -> set[int]:
        """The bars in which it strikes a note, or holds one for over a beat."""
        bars: set[int] = set()
        for note in self.notes:
            last = min(self.band.bar_at(note.start + note.length - BEAT - 1), self.band.bars - 1)
            bars.update(range(note.bar, max(last, note.bar) + 1))
        return bars

    @property
    def beats(self) -> float:
        """The quarter notes in the bars in which it is heard."""
        return sum(map(self.band.steps_in, self.heard_in)) / BEAT

    @property
    def is_musical(self) -> bool:
        """It plays in most bars, and is not nearly all one note or one drum."""
        pitches = [note.pitch for note in self.notes]
        varied = max(map(pitches.count, set(pitches))) <= 0.9 * len(pitches)
        return varied and len(self.heard_in) >= MOST * self.band.bars

    def sounding(self, step: int) -> list[Note]:
        return [note for note in self.notes if note.start <= step < note.start + note.length]

    def in_most_bars(self, test: Callable[[Notes, int], object]) -> bool:
        """Of those in which it strikes a note. `test` is given a bar's notes, and its steps."""
        bars = [(notes, self.band.steps_in(bar)) for bar, notes in enumerate(self.by_bar) if notes]
        return fraction(bool(test(notes, steps)) for notes, steps in bars) >= MOST
