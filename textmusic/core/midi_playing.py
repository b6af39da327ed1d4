"""Playing a song: each note's velocity, timing and length, and the pedal, as real files have them.

`benchmarks/playing/fit.py` fits the tables. What they leave to chance is drawn from the song's band
and tempo and the note's place, so a bar is played the same way whenever it is asked for.
"""

import zlib
from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from .instruments import UNPITCHED
from .midi_cues import (
    NOTE_CUES,
    VOICES,
    Array,
    Notes,
    band_cues,
    means_by,
    pedal_cues,
    player_of,
)
from .midi_damping import damped, pedal_changes, ringing_bars
from .midi_grid import HEADROOM, strayed
from .midi_performance import TICKS_PER_QUARTER, PlayedNote
from .midi_song import GRID, Song, bar_steps
from .midi_tables import LEGATO, PEDAL, PEDAL_CHANGE, STYLE, TIMING, TOUCH

ELECTRONIC = "electronic"
PEDALLED = ("piano", "electric piano")
SOFTEST = 8  # velocity
_BASS_SWELL = 0.5  # of the band's, since real basses' velocities vary half as much as others'
_DRIFT_BARS = 2  # in which a player's drift takes a new turn


class Model(NamedTuple):
    """A row of `TOUCH`, in velocity, or of `TIMING`, in milliseconds."""

    notes: Array  # a weight for each of `Notes.cues`
    bars: Array  # and for each of `Notes.bar_cues`
    # The standard deviations of a player's habit at a place in the bar, of a slow drift, and of
    # what is left to a chord and to a note.
    scatter: Array

    @classmethod
    def of(cls, row: Sequence[int]) -> "Model":
        """A row is in tenths."""
        return cls(*np.split(np.array(row) / 10, [NOTE_CUES, -4]))


def style_of(parts: Sequence[str], tempo: float) -> str:
    """The style whose real files have the most like band."""
    if set(parts) <= set(UNPITCHED):
        return "drums"
    if set(parts) == {"piano"}:
        return "piano"
    cues = band_cues(parts, tempo)
    return max(STYLE, key=lambda style: cues @ STYLE[style])


def _normal(seed: int, keys: Array) -> Array:
    """A standard normal number for each key, by SplitMix64 and the sum of four uniform ones."""
    mixed = (keys.astype(np.uint64) + np.uint64(seed << 32)) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ mixed >> np.uint64(shift)) * np.uint64(factor)
    uniform = (mixed ^ mixed >> np.uint64(31)).view(np.uint16).reshape(-1, 4) / 65535
    return (uniform.sum(1) - 2) * 3**0.5


class Ensemble:
    """The players of one song.

    Args:
        quantize: Whether they keep to the grid. None leaves that to the style.
        first_bar: The number of the song's first bar, if it is a stretch of a longer one.
    """

    def __init__(self, song: Song, quantize: bool | None = None, first_bar: int = 0) -> None:
        self.song, self.first_bar = song, first_bar
        self.style = style_of(song.parts, song.tempo)
        self.quantize = self.style == ELECTRONIC if quantize is None else quantize

    def deviations(self, notes: Notes, model: Model, name: str) -> tuple[Array, Array]:
        """For each note, its own within the bar, and its bar's. `name` is what deviates."""
        song, bars = self.song, notes.bars + self.first_bar

        def chance(kind: str, keys: Array) -> Array:
            seed = zlib.crc32(f"{song.parts} {song.tempo:.0f} {notes.part} {name} {kind}".encode())
            return _normal(seed, keys)

        habit, drift, chord, note = model.scatter
        moments = bars * 256 + notes.positions
        own = notes.cues @ model.notes
        own += habit * chance("habit", notes.positions * VOICES + notes.voices)
        own += chord * chance("chord", moments) + note * chance(
            "note", moments * 128 + notes.pitches
        )
        turns, since = np.divmod(bars, _DRIFT_BARS)
        angle = np.pi / 2 * since / _DRIFT_BARS
        slow = np.cos(angle) * chance("drift", turns) + np.sin(angle) * chance("drift", turns + 1)
        return own, notes.bar_cues @ model.bars + drift * slow

    def velocities(self, notes: Notes, model: Model) -> Array:
        """A level is that of an onset's loudest note, so in each bar those keep their mean."""
        own, of_bar = self.deviations(notes, model, "touch")
        loudest = np.maximum.reduceat(own, notes.firsts)
        own -= means_by(notes.bars[notes.firsts], loudest)[notes.onsets]
        swells = np.array([bar.swell for bar in self.song.bars])[notes.bars]
        if player_of(self.song, notes.part) == "bass":
            swells = swells * _BASS_SWELL
        velocities = ((16 * notes.levels + 8) / HEADROOM + own + of_bar) * (1 + swells)
        return np.clip(np.round(velocities), SOFTEST, 127).astype(int)

    def notes(
        self,
        part: int,
        lines: Sequence[int],
        resolution: int = TICKS_PER_QUARTER,
        swing: Callable[[Array], Array] = np.asarray,
    ) -> list[PlayedNote]:
        """`lines` has the tick at which each bar starts. `swing` moves ticks within the grid."""
        notes = Notes.of(self.song, part)
        if not len(notes.times):
            return []
        notes = damped(notes) if self.song.parts[part] in PEDALLED else notes
        key = self.style, player_of(self.song, part)
        bar_starts = np.array(lines)[notes.bars]
        starts = swing(bar_starts + np.round(notes.positions * resolution / GRID).astype(int))
        stops = notes.positions + notes.durations
        ends = swing(bar_starts + np.round(stops * resolution / GRID).astype(int))
        if not self.quantize:
            struck = self.struck(notes, Model.of(TIMING[key]), starts, resolution)
            starts, ends = struck, self._released(notes, struck, ends, resolution)
        velocities = self.velocities(notes, Model.of(TOUCH[key]))
        columns = starts, ends, notes.pitches, velocities
        return list(map(PlayedNote, *(column.tolist() for column in columns)))

    def struck(self, notes: Notes, model: Model, starts: Array, resolution: int) -> Array:
        """No note is ahead of its bar line, so that bars can be cut, looped and streamed."""
        late = np.add(*self.deviations(notes, model, "timing")) * self._millisecond(resolution)
        late = np.where(notes.positions > 0, late, np.maximum(late, 0))
        return strayed(starts, starts + late, resolution)

    def _released(self, notes: Notes, struck: Array, ends: Array, resolution: int) -> Array:
        """A note that is written up to the next is let go by when that is really struck."""
        overlaps = np.array(LEGATO[player_of(self.song, notes.part)])[notes.joins]
        following = np.minimum.reduceat(struck, notes.firsts)[notes.joined]
        joined = following + overlaps * self._millisecond(resolution)
        alone = struck + notes.durations * resolution / GRID
        released = strayed(ends, np.where(notes.joined < 0, alone, joined), resolution)
        return np.maximum(released, struck + 1)

    def _millisecond(self, resolution: int) -> float:
        """In ticks."""
        return self.song.tempo * resolution / 60_000

    def pedals(
        self, parts: Sequence[int], lines: Sequence[int], resolution: int = TICKS_PER_QUARTER
    ) -> list[tuple[int, int]]:
        """For the `parts` on one keyboard. It comes up ahead of bar lines, new chords and mud."""
        if self.song.parts[parts[0]] not in PEDALLED:
            return []
        lift, press = (round(delay * self._millisecond(resolution)) for delay in PEDAL_CHANGE)
        song, pedalled = self.song, pedal_cues(self.song, parts) @ PEDAL > 0
        hands = [Notes.of(song, part) for part in parts]
        pedalled[np.concatenate(list(map(ringing_bars, hands)))] = True
        starts = [0, *accumulate(bar_steps(bar.meter) for bar in song.bars)]
        new_chords = [
            start + int(bar.meter.midpoint * GRID)
            for start, bar in zip(starts, song.bars, strict=False)
            if bar.chords[0] != bar.chords[1]
        ]
        steps = pedal_changes(hands, sorted(starts + new_chords))
        spans = []
        for first, last in pairwise(steps):
            index = bisect_right(starts, first) - 1
            down, up = (
                min(lines[index] + (step - starts[index]) * resolution // GRID, lines[index + 1])
                for step in (first, last)
            )
            spans += [(down + press, up + min(lift, -1))] if pedalled[index] else []
        return [(down, up) for down, up in spans if down < up]
