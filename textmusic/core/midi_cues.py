"""A part's written notes as arrays, with the cues that a player's touch and timing follow."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .instruments import DRUMS, INSTRUMENTS, UNPITCHED
from .midi_song import GRID, Song, bar_steps
from .plan_energy import fullness

Array = NDArray[Any]

PLAYERS = ("drums", "bass", "keys", "guitar", "melody", "other")
_PLAYER_OF_FAMILY = dict.fromkeys(("bass", "tuba", "contrabass"), "bass")
_PLAYER_OF_FAMILY |= dict.fromkeys(("guitar", "banjo"), "guitar") | {"keys": "keys"}

# The voices of a kit, by their General MIDI keys. All other keys are one more voice.
_KIT = ((35, 36), (37, 38, 39, 40), (42, 44, 46), (51, 53, 59), (41, 43, 45, 47, 48, 50))
_DRUM_VOICE = np.array(
    [next((n for n, keys in enumerate(_KIT) if key in keys), len(_KIT)) for key in range(128)]
)
# Of a pitched part: a note alone, and the top, the bottom and an inner note of a chord.
_ALONE, _TOP, _BOTTOM, _INNER = range(4)
VOICES = len(_KIT) + 1

PLACES = 7  # in a bar
_DOWNBEAT, _ODD_BEAT, _EVEN_BEAT, _HALF, _SWUNG_HALF, _BEFORE_HALF, _AFTER_HALF = range(PLACES)
NOTE_CUES = VOICES * PLACES + 4
PHRASE_BARS = 4
JOINS = SLURRED, DETACHED, REPEATED = range(3)  # of a note to the one that starts as it ends
_LEGATO_SHARE = 0.75


def player_of(song: Song, part: int) -> str:
    """Which of `PLAYERS` a part is played like."""
    if song.parts[part] in UNPITCHED:
        return "drums"
    player = _PLAYER_OF_FAMILY.get(INSTRUMENTS[song.parts[part]].family, "other")
    return "melody" if part == song.lead_part and player != "keys" else player


def means_by(groups: Array, values: Array) -> Array:
    """For each value, the mean of its group's."""
    return (np.bincount(groups, values) / np.maximum(np.bincount(groups), 1))[groups]


@dataclass
class Notes:
    """In order of time and then of pitch. `times` are in grid steps from the song's first bar."""

    song: Song
    part: int
    bars: Array
    times: Array
    positions: Array
    pitches: Array
    durations: Array
    levels: Array

    @classmethod
    def of(cls, song: Song, part: int) -> "Notes":
        phrases = [bar.phrases[part] for bar in song.bars]
        columns = np.frombuffer(b"".join(phrases), np.uint8).reshape(-1, 4).astype(int).T
        bars = np.repeat(np.arange(len(phrases)), [len(phrase) // 4 for phrase in phrases])
        starts = np.cumsum([0, *(bar_steps(bar.meter) for bar in song.bars)])
        return cls(song, part, bars, starts[bars] + columns[0], *columns)

    @cached_property
    def onsets(self) -> Array:
        """For each note, a number that those struck with it share."""
        return np.cumsum(np.diff(self.times, prepend=-1) > 0) - 1

    @cached_property
    def firsts(self) -> Array:
        """The first note of each onset."""
        return np.flatnonzero(np.diff(self.times, prepend=-1))

    @cached_property
    def voices(self) -> Array:
        if self.song.parts[self.part] in UNPITCHED:
            return _DRUM_VOICE[self.pitches]
        bottom = np.diff(self.times, prepend=-1) > 0
        top = np.append(bottom[1:], True)
        return np.select([top & bottom, top, bottom], [_ALONE, _TOP, _BOTTOM], _INNER)

    @cached_property
    def places(self) -> Array:
        pulses = np.array([int(bar.meter.pulse * GRID) for bar in self.song.bars])[self.bars]
        beats, within = np.divmod(self.positions, pulses)
        on_beat = np.where(beats % 2, _EVEN_BEAT, np.where(beats, _ODD_BEAT, _DOWNBEAT))
        return np.select(
            [within == 0, (pulses == GRID) & (within == 8), 2 * within < pulses, within % 6 == 0],
            [on_beat, _SWUNG_HALF, _BEFORE_HALF, _HALF],
            _AFTER_HALF,
        )

    @cached_property
    def joined(self) -> Array:
        """For each note, the onset that starts as it ends, or -1."""
        times, ends = self.times[self.firsts], self.times + self.durations
        following = np.minimum(np.searchsorted(times, ends), len(times) - 1)
        return np.where(times[following] == ends, following, -1)

    @cached_property
    def joins(self) -> Array:
        """For each note, one of `JOINS`. It is slurred if most of its bar's notes run on."""
        ends = self.times + self.durations
        repeated = np.isin(ends * 128 + self.pitches, self.times * 128 + self.pitches)
        lengths = np.array([bar_steps(bar.meter) for bar in self.song.bars])[self.bars]
        runs_on = (self.joined >= 0) | (self.positions + self.durations >= lengths)
        slurred = means_by(self.bars, runs_on) >= _LEGATO_SHARE
        return np.select([repeated, slurred], [REPEATED, SLURRED], DETACHED)

    @cached_property
    def cues(self) -> Array:
        """[note, cue]: its voice and place, height and length, and a rest before or after it."""
        spots = np.eye(VOICES * PLACES)[self.voices * PLACES + self.places]
        ends = np.maximum.reduceat(self.times + self.durations, self.firsts)
        rests = self.times[self.firsts][1:] - ends[:-1] >= GRID
        breaths = np.append(False, rests)[self.onsets], np.append(rests, False)[self.onsets]
        sizes = (
            size - means_by(self.bars, size) for size in (self._octaves, np.log2(self.durations))
        )
        return np.column_stack([spots, *sizes, *breaths])

    @cached_property
    def bar_cues(self) -> Array:
        """[note, cue]: its bar's place in the form, and how high and busy the part is there.

        All are beside the part's mean, so a bar that is streamed alone has none.
        """
        heights, counts = means_by(self.bars, self._octaves), np.bincount(self.bars)[self.bars]
        cues = np.column_stack([_form_cues(self.song)[self.bars], heights, np.log2(counts)])
        return cues - cues.mean(0)

    @property
    def _octaves(self) -> Array:
        return self.pitches / 12 * (self.song.parts[self.part] not in UNPITCHED)


def _form_cues(song: Song) -> Array:
    """[bar, cue]: its place in a phrase, how it leads to a fuller section, and the fullness."""
    cues = np.zeros((len(song.bars), PHRASE_BARS + 2))
    sections = [bars for _, bars in song.section_bars()]
    heights = [np.log1p(fullness(song.bars[bars.start : bars.stop])) for bars in sections]
    rises = np.diff([*heights, *heights[-1:]])
    for bars, height, rise in zip(sections, heights, rises, strict=True):
        cues[bars, np.arange(len(bars)) % PHRASE_BARS] = 1
        cues[bars, -2] = rise * np.linspace(0, 1, len(bars)) ** 2
        cues[bars, -1] = height
    return cues


def pedal_cues(song: Song, parts: Sequence[int]) -> Array:
    """[bar, cue], of one keyboard: how much of the bar sounds, how thickly and how busily."""
    starts = np.cumsum([0, *(bar_steps(bar.meter) for bar in song.bars)])
    changes, struck = np.zeros(starts[-1] + 1), np.zeros(starts[-1] + 1)
    for notes in (Notes.of(song, part) for part in parts):
        np.add.at(changes, notes.times, 1)
        np.add.at(changes, np.minimum(notes.times + notes.durations, starts[-1]), -1)
        struck[notes.times] = 1
    sounding = np.cumsum(changes)
    steps = np.column_stack([sounding > 0, np.log1p(sounding), struck * GRID])[:-1]
    means = np.add.reduceat(steps, starts[:-1]) / np.diff(starts)[:, None]
    piece = [np.log2(song.tempo / 100), DRUMS in song.parts, 1]
    return np.column_stack([means, np.tile(piece, (len(means), 1))])


def band_cues(parts: Collection[str], tempo: float) -> Array:
    """What is known of a piece's style before its first note: its instruments and its tempo."""
    return np.array([*(name in parts for name in INSTRUMENTS), np.log2(tempo / 110), 1])
