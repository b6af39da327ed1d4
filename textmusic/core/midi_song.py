"""An arrangement on a grid, bar by bar and part by part: what the MIDI tokens can say."""

import json
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, chain, pairwise

from .instruments import DRUMS, INSTRUMENTS
from .midi_performance import TICKS_PER_QUARTER, Performance, PlayedNote, Track
from .theory import Chord, Key, Meter

GRID = 12  # steps in a quarter note: sixteenths and both sizes of triplet
DURATIONS = (2, 3, 4, 6, 8, 9, 12, 18, 24, 36, 48, 72, 96)
VELOCITY_LEVELS = 8
DRUM_DURATION = 2
LOWEST, HIGHEST = 21, 108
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


@dataclass
class Song:
    parts: list[str]  # instrument names
    tempo: float  # quarters a minute
    bars: list[SongBar] = field(default_factory=list)
    lead: str | None = None  # the part that has the melody

    def select(self, parts: Sequence[int], start: int = 0, stop: int | None = None) -> "Song":
        """Some bars of some parts, in the order given."""
        bars = [
            replace(b, phrases=[b.phrases[part] for part in parts]) for b in self.bars[start:stop]
        ]
        names = [self.parts[part] for part in parts]
        return Song(names, self.tempo, bars, self.lead if self.lead in names else None)

    def perform(self) -> Performance:
        tracks = [
            Track(name[0].upper() + name[1:], INSTRUMENTS[name].program, name == DRUMS)
            for name in self.parts
        ]
        performance = Performance(tracks, [(0, self.tempo)])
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
            for track, phrase in zip(tracks, bar.phrases, strict=True):
                track.notes += play_phrase(phrase, start, performance.end)
        return performance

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
        }
        return json.dumps(outline, separators=(",", ":")).encode() + b"\n" + b"".join(phrases)

    @classmethod
    def unpack(cls, data: bytes) -> "Song":
        line, _, notes = data.partition(b"\n")
        outline = json.loads(line)
        song, count = (
            cls(outline["parts"], outline["tempo"], [], outline["lead"]),
            len(outline["parts"]),
        )
        phrases = [notes[4 * a : 4 * b] for a, b in pairwise([0, *accumulate(outline["sizes"])])]
        for index, (beats, unit, tonic, mode, (first, second)) in enumerate(outline["bars"]):
            chords = (first and Chord(*first), second and Chord(*second))
            own = phrases[index * count : (index + 1) * count]
            song.bars.append(SongBar(Meter(beats, unit), Key(tonic, mode), chords, own))
        return song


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
