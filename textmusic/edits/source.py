"""What an edit of a MIDI file starts from, and what it gives back."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..core.instruments import UNPITCHED
from ..core.midi_song import Song, Span
from ..core.theory import Chord, Key
from ..midi.form import marked_sections
from ..midi.listen import Heard, listen, listen_for_plan
from ..midi.quantize import Integers
from ..midi.reader import MidiDocument
from ..midi.timing import Timing
from ..pieces.report import Item
from ..rendering.playing import CHORD_TRACK

EARLY = 0.11  # quarters by which a note may lead its bar line: less than a thirty-second

Harmony = Sequence[tuple[Key, tuple[Chord | None, Chord | None]]]  # for each bar


class Edited(NamedTuple):
    data: bytes
    new_tracks: int = 0  # how many of its last tracks are parts that were added
    remarks: tuple[str, ...] = ()  # for the report
    items: tuple[Item, ...] = ()


@dataclass
class Source:
    """A file, its true beat, and whatever is known of it and need not be estimated.

    Attributes:
        composed: The song that the file plays, if a composer has just written it.
        unlike: Other takes, which new notes have to differ from.
    """

    document: MidiDocument
    timing: Timing
    harmony: Harmony = ()
    composed: Song | None = None
    unlike: Sequence[Song] = ()

    @cached_property
    def heard(self) -> Heard:
        """Its bar lines are in the ticks of `timing.performance`."""
        heard = listen(self.timing.performance)
        known = self.harmony or (harmony_of(self.composed) if self.composed else self._named(heard))
        for bar, (key, chords) in zip(heard.song.bars, known, strict=False):
            bar.key, bar.chords = key, chords
        return heard

    @cached_property
    def _symbols(self) -> list[tuple[int, Chord]]:
        return next((track.chords for track in self.timing.performance.tracks if track.chords), [])

    def _named(self, heard: Heard) -> Harmony:
        """From the file's chord symbols, if it has any."""
        resolution, harmony = self.timing.performance.resolution, []
        for bar, start in zip(
            heard.song.bars if self._symbols else (), heard.bar_lines, strict=False
        ):
            ticks = (start + (beat + EARLY) * resolution for beat in (0, bar.meter.midpoint))
            places = [bisect_right(self._symbols, tick, key=lambda s: s[0]) for tick in ticks]
            first, second = (self._symbols[place - 1][1] if place else None for place in places)
            key = (
                self.timing.performance.keys[0][1]
                if self.is_chart and self.timing.performance.keys
                else bar.key
            )
            harmony.append((key, (first, second)))
        return harmony

    @cached_property
    def form(self) -> list[Span]:
        """The sections of its plan."""
        if self.composed:
            return self.composed.sections
        performance = self.timing.performance
        marked = marked_sections(performance.markers, self.heard.bar_lines)
        return marked or listen_for_plan(performance).sections

    @property
    def known_harmony(self) -> Harmony:
        """Nothing, if it is only estimated."""
        return harmony_of(self.heard.song) if self.harmony or self.composed or self._symbols else ()

    @property
    def is_chart(self) -> bool:
        """Whether its notes only stand for chord symbols."""
        tracks = self.document.performance.tracks
        return all(track.chords and track.name == CHORD_TRACK for track in tracks)

    def has_own_chords(self, song: Song) -> bool:
        """Whether the chords of `song`, a part of `heard`, are the writer's and not a guess."""
        if known := self.known_harmony:
            return any(any(chords) for _, chords in known)
        return has_harmony(song)

    def bars_of(self, track: int) -> Integers:
        """The bar that a listener would place each of a track's notes in, early downbeats too."""
        performance = self.timing.performance
        starts = [note.start for note in performance.tracks[track].notes]
        felt = self.timing.groove.without_lag(starts) + EARLY * performance.resolution
        return np.searchsorted(self.heard.bar_lines[1:-1], felt, "right")

    def tick(self, bar: int, quarters: float = 0) -> int:
        """In the file, so far into a bar that is counted from 0."""
        within = quarters * self.timing.performance.resolution
        return max(round(float(self.timing.file_ticks(self.heard.bar_lines[bar] + within))), 0)


def has_harmony(song: Song) -> bool:
    """Whether enough notes sound together for chords to be estimated."""
    pitched = [part for part, name in enumerate(song.parts) if name not in UNPITCHED]
    phrases = [bar.phrases[part] for bar in song.bars for part in pitched]
    notes = sum(len(phrase) // 4 for phrase in phrases)
    onsets = sum(len(set(phrase[::4])) for phrase in phrases)
    return len(pitched) > 1 or notes > 1.3 * onsets


def harmony_of(song: Song) -> Harmony:
    return [(bar.key, bar.chords) for bar in song.bars]
