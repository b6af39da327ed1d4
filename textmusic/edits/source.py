"""What an edit of a MIDI file starts from, and what it gives back."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..core.instruments import INSTRUMENTS, UNPITCHED
from ..core.midi_performance import PlayedNote
from ..core.midi_song import Song
from ..core.theory import Chord, Key
from ..midi.listen import Heard, listen
from ..midi.reader import MidiDocument, instrument_of
from ..midi.timing import Timing

EARLY = 0.11  # quarters by which a note may lead its bar line: less than a thirty-second
_STAND_INS = ("flute", "clarinet", "alto sax", "vibraphone", "synth lead", "electric piano", "harp")

Harmony = Sequence[tuple[Key, tuple[Chord | None, Chord | None]]]  # for each bar


class Edited(NamedTuple):
    data: bytes
    new_tracks: int = 0  # how many of its last tracks are parts that were added
    remarks: tuple[str, ...] = ()  # for the report


class Source:
    """A file, its true beat, and any harmony that is known and need not be estimated."""

    def __init__(
        self, document: MidiDocument, timing: Timing | None = None, harmony: Harmony = ()
    ) -> None:
        """Without a `timing`, the file's own beat is taken to be right."""
        self.document, self.harmony = document, harmony
        self.timing = timing or Timing(document.performance)

    @cached_property
    def heard(self) -> Heard:
        """Its bar lines are in the ticks of `timing.performance`."""
        heard = listen(self.timing.performance)
        for bar, (key, chords) in zip(heard.song.bars, self.harmony, strict=False):
            bar.key, bar.chords = key, chords
        return heard

    def setting_apart(self, chosen: Collection[int]) -> "Source":
        """Heard so that no other track shares a part with the `chosen`, as a first violin would."""
        performance = self.timing.performance
        names = [instrument_of(track) for track in performance.tracks]
        shared = {names[index] for index in chosen} - {None, *UNPITCHED}
        taken, tracks = list(filter(None, names)), performance.tracks[:]
        for name in sorted(filter(None, shared)):
            others = [i for i, other in enumerate(names) if other == name and i not in chosen]
            if others:
                taken.append(stand_in(taken))
            for index in others:
                tracks[index] = replace(tracks[index], program=INSTRUMENTS[taken[-1]].program)
        timing = replace(self.timing, performance=replace(performance, tracks=tracks))
        return Source(self.document, timing, self.harmony)

    def has_own_chords(self, song: Song) -> bool:
        """Whether the chords of `song`, a part of `heard`, are the writer's and not a guess."""
        if self.harmony:
            return any(any(chords) for _, chords in self.harmony)
        return has_harmony(song)

    def notes_in(self, track: int, bars: range) -> set[PlayedNote]:
        """The file's notes that a listener would place in `bars`, early downbeats included."""
        performance, lines = self.timing.performance, self.heard.bar_lines
        starts = [note.start for note in performance.tracks[track].notes]
        felt = self.timing.groove.without_lag(starts) + EARLY * performance.resolution
        homes = np.searchsorted(lines[1:-1], felt, "right").tolist()
        notes = self.document.performance.tracks[track].notes
        return {note for note, bar in zip(notes, homes, strict=True) if bar in bars}


def stand_in(taken: Collection[str]) -> str:
    """An instrument that a part can be heard as, when its own name is needed for another."""
    free = (n for n in (*_STAND_INS, *INSTRUMENTS) if n not in taken and n not in UNPITCHED)
    return next(free, _STAND_INS[0])


def has_harmony(song: Song) -> bool:
    """Whether enough notes sound together for chords to be estimated."""
    pitched = [part for part, name in enumerate(song.parts) if name not in UNPITCHED]
    phrases = [bar.phrases[part] for bar in song.bars for part in pitched]
    notes = sum(len(phrase) // 4 for phrase in phrases)
    onsets = sum(len(set(phrase[::4])) for phrase in phrases)
    return len(pitched) > 1 or notes > 1.3 * onsets


def harmony_of(song: Song) -> Harmony:
    return [(bar.key, bar.chords) for bar in song.bars]
