"""An arrangement on a grid, bar by bar and part by part: what the MIDI tokens can say."""

import json
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

from .instruments import INSTRUMENTS, KEYBOARDS, UNPITCHED
from .midi_performance import TICKS_PER_QUARTER, Performance, PlayedNote, Track
from .theory import Chord, Key, Meter

GRID = 12  # steps in a quarter note: sixteenths and both sizes of triplet
DURATIONS = (2, 3, 4, 6, 8, 9, 12, 18, 24, 36, 48, 72, 96)
VELOCITY_LEVELS = 8
DRUM_DURATION = 2
LOWEST, HIGHEST = 21, 108
LOOP_START, LOOP_END = "loopStart", "loopEnd"  # markers, as game engines know them
SONG_QUALITIES = ("", "m", "7", "m7", "maj7", "dim", "sus4")

# One part's notes in one bar, four bytes each: position, pitch, duration and velocity level,
# in order. Bytes, because phrases are compared and cached far more often than they are read.
Phrase = bytes


def notes_of(phrase: Phrase) -> Iterator[tuple[int, int, int, int]]:
    return struct.iter_unpack("4B", phrase)


def phrase_of(notes: Sequence[tuple[int, int, int, int]]) -> Phrase:
    """Notes in any order. One onset has one velocity, and each pitch once."""
    levels: dict[int, int] = {}
    for position, _, _, level in notes:
        levels[position] = max(level, levels.get(position, 0))
    longest = {(position, pitch): duration for position, pitch, duration, _ in sorted(notes)}
    return bytes(
        chain.from_iterable((*at, duration, levels[at[0]]) for at, duration in longest.items())
    )


def bar_steps(meter: Meter) -> int:
    return 4 * GRID * meter.beats // meter.unit


@dataclass(slots=True)
class SongBar:
    meter: Meter
    key: Key
    chords: tuple[Chord | None, Chord | None]  # of each half
    phrases: list[Phrase]
    swell: float = 0  # the share by which it is played harder than its notes' levels say


class Span(NamedTuple):
    """A section's place in a form. Sections with one letter are the same music."""

    name: str
    letter: str
    bars: int


@dataclass
class Song:
    parts: list[str]  # instrument names
    tempo: float  # quarters a minute
    bars: list[SongBar] = field(default_factory=list)
    lead: str | None = None  # the melody's instrument. Of two such parts, the first has it.
    sections: list[Span] = field(default_factory=list)  # end to end, if the form is known
    loop: bool = False  # whether the last bar leads back into the first after any intro
    duet: bool = False  # whether two parts of a keyboard instrument have a player each
    title: str = ""

    @property
    def lead_part(self) -> int | None:
        return self.parts.index(self.lead) if self.lead in self.parts else None

    def section_bars(self) -> list[tuple[Span, range]]:
        edges = pairwise([0, *accumulate(span.bars for span in self.sections)])
        return [(span, range(*ends)) for span, ends in zip(self.sections, edges, strict=True)]

    def select(self, parts: Sequence[int], start: int = 0, stop: int | None = None) -> "Song":
        """Some bars of some parts, in the order given. Only the whole length keeps the form."""
        bars = [
            replace(b, phrases=[b.phrases[part] for part in parts]) for b in self.bars[start:stop]
        ]
        names = [self.parts[part] for part in parts]
        lead = self.lead if self.lead_part in parts else None
        sections = self.sections if len(bars) == len(self.bars) else []
        return Song(names, self.tempo, bars, lead, sections, duet=self.duet)

    def players(self) -> list[list[int]]:
        """The parts on each track. One player takes both of a keyboard's, unless it is a duet."""
        players: dict[object, list[int]] = {}
        for part, name in enumerate(self.parts):
            shared = name in KEYBOARDS and not self.duet
            players.setdefault(name if shared else part, []).append(part)
        return list(players.values())

    def track_of(self, part: int) -> Track:
        """With no notes yet: "Violin", and then "Violin 2"."""
        name = self.parts[part]
        title = name[0].upper() + name[1:] + " 2" * (self.parts.index(name) < part)
        return Track(title, INSTRUMENTS[name].program, name in UNPITCHED)

    def perform(self) -> Performance:
        """Just as it is written. `midi_recording.record` plays it."""
        performance, lines = self.conducted()
        for parts in self.players():
            performance.tracks.append(track := self.track_of(parts[0]))
            for bar, start in zip(self.bars, lines, strict=False):
                for part in parts:
                    track.notes += play_phrase(bar.phrases[part], start, performance.end)
        return performance

    def conducted(self) -> tuple[Performance, list[int]]:
        """All but the tracks, and the tick of every bar line."""
        performance = Performance([], [(0, self.tempo)], title=self.title)
        starts = [
            0,
            *accumulate(bar_steps(bar.meter) * TICKS_PER_QUARTER // GRID for bar in self.bars),
        ]
        performance.end = starts[-1]
        for index, (bar, start) in enumerate(zip(self.bars, starts, strict=False)):
            if not index or bar.meter != self.bars[index - 1].meter:
                performance.meters.append((start, bar.meter))
            if not index or bar.key != self.bars[index - 1].key:
                performance.keys.append((start, bar.key))
        if len(self.sections) > 1:
            for span, bars in self.section_bars():
                label = span.letter if span.name == "theme" else span.name.capitalize()
                performance.markers.append((starts[bars.start], label))
        if self.loop:
            ends = (starts[played_once(self.sections)], LOOP_START), (starts[-1], LOOP_END)
            performance.markers = sorted([*ends, *performance.markers], key=lambda own: own[0])
        return performance, starts

    def pack(self) -> bytes:
        """A line of JSON, then every phrase end to end."""
        bars = [[*bar.meter, *bar.key, [c and c[:2] for c in bar.chords]] for bar in self.bars]
        phrases = [phrase for bar in self.bars for phrase in bar.phrases]
        sizes = [len(phrase) // 4 for phrase in phrases]
        outline = {
            "parts": self.parts,
            "tempo": self.tempo,
            "lead": self.lead,
            "bars": bars,
            "sizes": sizes,
            "sections": self.sections,
        }
        return json.dumps(outline, separators=(",", ":")).encode() + b"\n" + b"".join(phrases)

    @classmethod
    def unpack(cls, data: bytes) -> "Song":
        line, _, notes = data.partition(b"\n")
        outline = json.loads(line)
        sections = [Span(*span) for span in outline.get("sections", [])]  # not in version 1
        song = cls(outline["parts"], outline["tempo"], [], outline["lead"], sections)
        count = len(song.parts)
        phrases = [notes[4 * a : 4 * b] for a, b in pairwise([0, *accumulate(outline["sizes"])])]
        for index, (beats, unit, tonic, mode, (first, second)) in enumerate(outline["bars"]):
            chords = (first and Chord(*first), second and Chord(*second))
            own = phrases[index * count : (index + 1) * count]
            song.bars.append(SongBar(Meter(beats, unit), Key(tonic, mode), chords, own))
        return song


def played_once(sections: Sequence[Span]) -> int:
    """The bars before a loop's first: those of an intro that has something after it."""
    return sections[0].bars if len(sections) > 1 and sections[0].name == "intro" else 0


def loop_start(performance: Performance) -> int | None:
    """The tick that it goes back to, if its markers say that it does so at its end."""
    markers, end = performance.markers, performance.end
    starts = (tick for tick, text in markers if text == LOOP_START and tick < end)
    return min(starts, default=None) if (end, LOOP_END) in markers else None


def is_loop(performance: Performance) -> bool:
    return loop_start(performance) is not None


def play_phrase(
    phrase: Phrase, start: int, end: int, resolution: int = TICKS_PER_QUARTER
) -> list[PlayedNote]:
    """A phrase in ticks, from `start`, and cut off at `end`.

    A velocity level is 16 wide. Within it, notes on stronger beats are a little louder.
    """
    notes = []
    for position, pitch, duration, level in notes_of(phrase):
        onset = start + round(position * resolution / GRID)
        stop = min(start + round((position + duration) * resolution / GRID), end)
        stress = (
            7 if position == 0 else 4 if position % GRID == 0 else -1 if position % 6 == 0 else -5
        )
        if onset < stop:
            notes.append(PlayedNote(onset, stop, pitch, 16 * level + 8 + stress))
    return notes
