"""Music as it is played: notes in ticks on tracks, and the Standard MIDI File that holds them."""

import struct
from bisect import bisect_right
from collections.abc import Collection
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import accumulate
from typing import NamedTuple

from .limits import MAX_BARS
from .theory import Chord, Key, Meter, MusicError

TICKS_PER_QUARTER = 480
DRUM_CHANNEL = 9  # channel 10, counted from 1
CHORD_TAG = "Chord: "  # starts a text event that holds a chord symbol
MELODIC_CHANNELS = tuple(channel for channel in range(16) if channel != DRUM_CHANNEL)
# A sequencer-specific event, under the ID for non-commercial use. An `Origin` follows it.
ORIGIN_TAG = b"\xff\x7f\x0b\x7dtextmusic"
DEFAULT_VOLUME = 100
# How the messages of these controllers begin, on channel 0.
VOLUME, PAN, REVERB, SUSTAIN = (bytes([0xB0, number]) for number in (7, 10, 91, 64))
BANK_SELECT = (b"\xb0\x00", b"\xb0\x20")


class PlayedNote(NamedTuple):
    start: int
    end: int
    pitch: int
    velocity: int


class Origin(IntEnum):
    """Who played a track. Ours say so in their file, so that they read back as written."""

    FOREIGN = 0
    ALONG = 1  # we did, in time with someone else's playing
    GRID = 2  # we did, around the file's own grid


@dataclass
class Track:
    name: str
    program: int = 0
    is_drums: bool = False
    notes: list[PlayedNote] = field(default_factory=list)
    pedals: list[tuple[int, int]] = field(default_factory=list)  # when the sustain pedal is down
    volume: int = DEFAULT_VOLUME
    source: tuple[int, int] | None = None  # the file's track and channel, if it was read from one
    # Syllables. A word ends at a space or a line break, or a hyphen joins it to the next syllable.
    lyrics: list[tuple[int, str]] = field(default_factory=list)
    chords: list[tuple[int, Chord]] = field(default_factory=list)  # the symbols that it plays
    # Other controllers, pitch bends and changes of program, as messages on channel 0.
    controls: list[tuple[int, bytes]] = field(default_factory=list)
    origin: Origin = Origin.FOREIGN


@dataclass
class Performance:
    """Tempos are quarters a minute. Each list of changes is in order of its ticks."""

    tracks: list[Track] = field(default_factory=list)
    tempos: list[tuple[int, float]] = field(default_factory=list)
    meters: list[tuple[int, Meter]] = field(default_factory=list)
    keys: list[tuple[int, Key]] = field(default_factory=list)
    end: int = 0
    resolution: int = TICKS_PER_QUARTER
    title: str = ""
    markers: list[tuple[int, str]] = field(default_factory=list)  # where each section starts
    copyright: str = ""
    comments: list[str] = field(default_factory=list)  # other text, such as credits

    def seconds(self, tick: int | None = None) -> float:
        """The time of `tick`, or of the end."""
        tick = self.end if tick is None else tick
        tempos = [(0, 120.0), *(change for change in self.tempos if change[0] <= tick)]
        stops = [start for start, _ in tempos[1:]] + [tick]
        spans = zip(tempos, stops, strict=True)
        return sum((stop - start) * 60 / (bpm * self.resolution) for (start, bpm), stop in spans)

    def tempo_at(self, tick: int) -> float:
        index = bisect_right(self.tempos, tick, key=lambda change: change[0])
        return self.tempos[index - 1][1] if index else 120.0

    def bar_lines(self) -> tuple[list[int], list[Meter]]:
        """The tick of every bar line, the closing one included, and each bar's meter."""
        changes = [(0, Meter()), *self.meters]
        last_onset = max((note.start for track in self.tracks for note in track.notes), default=0)
        # A note that rings a little past the last bar line does not make another bar.
        end = max(last_onset + 1, self.end - self.resolution // 4)
        lengths: list[int] = []
        meters: list[Meter] = []
        for (start, meter), (stop, _) in zip(changes, [*changes[1:], (end, Meter())], strict=True):
            length = max(round(meter.quarters * self.resolution), 1)
            count = max(-(-(min(stop, end) - start) // length), 0)
            if len(meters) + count > MAX_BARS:
                raise MusicError(f"too long: over {MAX_BARS:,} bars")
            lengths += [length] * count
            meters += [meter] * count
            if count and stop < end:
                lengths[-1] -= start + count * length - stop  # a change in mid-bar starts a new bar
        return [0, *accumulate(lengths)], meters

    def to_midi(self, only: Collection[int] | None = None) -> bytes:
        """A type 1 file: a conductor track, then one named track for each part.

        With `only`, just those tracks, on the channels that they have in the whole.
        """
        conductor = [(0, _meta(0x03, self.title.encode()))] if self.title else []
        conductor += [(0, _meta(0x02, self.copyright.encode()))] if self.copyright else []
        conductor += [(0, _meta(0x01, text.encode())) for text in self.comments]
        for tick, meter in self.meters:
            clocks = min(round(24 * meter.pulse), 255)
            conductor.append(
                (tick, _meta(0x58, bytes([meter.beats, meter.unit.bit_length() - 1, clocks, 8])))
            )
        conductor += [(tick, key_message(key)) for tick, key in self.keys]
        for tick, bpm in self.tempos:
            conductor.append((tick, tempo_message(bpm)))
        conductor += [(tick, _meta(0x06, text.encode())) for tick, text in self.markers]
        chunks, melodic = [track_bytes(conductor, self.end)], 0
        for number, track in enumerate(self.tracks):
            port, index = (0, 0) if track.is_drums else divmod(melodic, len(MELODIC_CHANNELS))
            channel = DRUM_CHANNEL if track.is_drums else MELODIC_CHANNELS[index]
            melodic += not track.is_drums
            if only is None or number in only:
                chunks.append(track_bytes(track_events(track, channel, port), self.end))
        return file_bytes(1, self.resolution, chunks)


def file_bytes(kind: int, resolution: int, tracks: list[bytes]) -> bytes:
    kind = int(kind == 1 or len(tracks) > 1)
    header = struct.pack(">4sIHHH", b"MThd", 6, kind, len(tracks), resolution)
    return header + b"".join(struct.pack(">4sI", b"MTrk", len(track)) + track for track in tracks)


def without_overlaps(notes: list[PlayedNote]) -> list[PlayedNote]:
    """In order, each note ending before its pitch is struck again, as a MIDI channel requires."""
    kept: list[PlayedNote] = []
    struck: dict[int, int] = {}
    for note in sorted(notes, reverse=True):
        end = min(note.end, struck.get(note.pitch, note.end))
        struck[note.pitch] = note.start
        if end > note.start:
            kept.append(note if end == note.end else note._replace(end=end))
    return kept[::-1]


def track_events(track: Track, channel: int, port: int = 0) -> list[tuple[int, bytes]]:
    events = [(0, _meta(0x03, track.name.encode()))]
    events += [(0, _meta(0x21, bytes([port])))] if port else []
    events += [(0, ORIGIN_TAG + bytes([track.origin]))] if track.origin else []
    # A bank takes effect with the next program.
    messages = [event for event in track.controls if event[1][:2] in BANK_SELECT]
    messages += [(0, bytes([0xC0, track.program]))]
    if not any(tick == 0 and message[:2] == VOLUME for tick, message in track.controls):
        messages += [(0, VOLUME + bytes([track.volume]))]
    messages += [event for event in track.controls if event[1][:2] not in BANK_SELECT]
    events += [(tick, bytes([message[0] | channel]) + message[1:]) for tick, message in messages]
    events += pedal_events(track.pedals, channel)
    events += [(tick, _meta(0x05, text.encode())) for tick, text in track.lyrics]
    events += [(tick, _meta(0x01, f"{CHORD_TAG}{chord}".encode())) for tick, chord in track.chords]
    return events + note_events(without_overlaps(track.notes), channel)


def pedal_events(pedals: list[tuple[int, int]], channel: int) -> list[tuple[int, bytes]]:
    sustain = bytes([SUSTAIN[0] | channel, SUSTAIN[1]])
    moves = (move for down, up in pedals for move in ((down, b"\x7f"), (up, b"\x00")))
    return [(tick, sustain + value) for tick, value in moves]


def note_events(notes: list[PlayedNote], channel: int) -> list[tuple[int, bytes]]:
    events = [(note.end, bytes([0x80 | channel, note.pitch, 64])) for note in notes]
    return events + [
        (note.start, bytes([0x90 | channel, note.pitch, note.velocity])) for note in notes
    ]


def _variable(number: int) -> bytes:
    if number < 0x80:
        return bytes((number,))
    groups = [number & 0x7F]
    while number := number >> 7:
        groups.append(number & 0x7F | 0x80)
    return bytes(reversed(groups))


def _meta(kind: int, data: bytes) -> bytes:
    return bytes([0xFF, kind]) + _variable(len(data)) + data


def text_message(kind: int, text: str) -> bytes:
    return _meta(kind, text.encode())


def key_message(key: Key) -> bytes:
    # MIDI knows only major and minor, so a mode is given as the one on the same tonic.
    plain = Key(key.tonic, "minor" if key.is_minor else "major")
    signature = plain.signature if abs(plain.signature) <= 7 else key.signature
    return _meta(0x59, struct.pack("bB", signature, key.is_minor))


def tempo_message(bpm: float) -> bytes:
    return _meta(0x51, min(round(60e6 / bpm), 2**24 - 1).to_bytes(3, "big"))


def track_bytes(events: list[tuple[int, bytes]], end: int) -> bytes:
    data, now = bytearray(), 0
    for tick, message in sorted(events, key=lambda event: event[0]):
        data += _variable(tick - now) + message
        now = tick
    data += _variable(max(end - now, 0)) + _meta(0x2F, b"")
    return bytes(data)
