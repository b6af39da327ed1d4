"""A user's MIDI file, read event by event so that edits can leave the rest of it untouched."""

import io
import struct
from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass

import mido

from ..files import decode_text
from ..hub.instruments_textmusic import BY_PROGRAM, DRUMS
from ..hub.limits_textmusic import MAX_MIDI_BYTES, MAX_SECONDS
from ..hub.performance_midi import DRUM_CHANNEL, Performance, PlayedNote, Track
from ..hub.theory_textmusic import Key, Meter, MusicError, fifths_of

_SUSTAIN, _VOLUME = 64, 7


@dataclass
class MidiDocument:
    """The file's own events, and the music in them.

    Attributes:
        events: For each track of `performance` and each of its notes, the indices in the file's
            track of the events that start and end it. The second is None if the file lacks it.
    """

    file: mido.MidiFile
    performance: Performance
    events: list[list[tuple[int, int | None]]]


def instrument_of(track: Track) -> str | None:
    return DRUMS if track.is_drums else BY_PROGRAM.get(track.program)


def standard_bytes(data: bytes) -> bytes:
    """The header and the tracks, without a RIFF wrapper, foreign chunks or trailing bytes."""
    start = data.find(b"MThd", 0, 256)
    if start < 0 or len(data) < start + 14:
        raise MusicError("not a MIDI file: it has no MThd header" if data else "the file is empty")
    size, kind, count, division = struct.unpack_from(">IHHH", data, start + 4)
    if not 0 < division < 0x8000:
        raise MusicError("the file is timed in SMPTE frames, not beats, so it has no bars")
    tracks, at = list[bytes](), start + 8 + size
    while len(tracks) < count and at + 8 <= len(data):
        name, size = struct.unpack_from(">4sI", data, at)
        if name == b"MTrk":
            tracks.append(data[at : at + 8 + size])
        at += 8 + size
    if at > len(data) or len(tracks) < count:
        raise MusicError("the MIDI file is cut short")
    if kind == 2 and count > 1:
        raise MusicError("a type 2 MIDI file holds separate sequences: save it as type 0 or 1")
    return (
        b"MThd"
        + struct.pack(">IHHH", 6, int(kind == 1 or count > 1), count, division)
        + b"".join(tracks)
    )


def read_midi(data: bytes) -> MidiDocument:
    if len(data) > MAX_MIDI_BYTES:
        raise MusicError(f"too long: a MIDI file may have {MAX_MIDI_BYTES >> 20} MB")
    data = standard_bytes(data)
    try:
        file = mido.MidiFile(file=io.BytesIO(data), clip=True)
    except (EOFError, OSError, ValueError, LookupError, mido.KeySignatureError) as error:
        raise MusicError(
            f"the MIDI file is damaged: {str(error) or 'a track is cut short':.100}"
        ) from None
    document = MidiDocument(file, Performance(resolution=file.ticks_per_beat), [])
    performance, shared = document.performance, _first_programs(file.tracks)
    for index in range(len(file.tracks)):
        _TrackReader(document, index, shared).read()
    if not performance.tracks:
        raise MusicError("no notes")
    for name in ("tempos", "meters", "keys"):
        setattr(performance, name, sorted(dict(getattr(performance, name)).items()))
    last = max(note.end for track in performance.tracks for note in track.notes)
    # A closing rest counts, but not the minutes of nothing that some programs leave.
    performance.end = max(
        last, performance.end if performance.end - last < 16 * file.ticks_per_beat else 0
    )
    if performance.seconds() > MAX_SECONDS:
        raise MusicError(f"too long: over {MAX_SECONDS // 3600} hours")
    performance.bar_lines()
    return document


def _text(latin: str) -> str:
    return " ".join(decode_text(latin.encode("latin-1")).replace("\0", " ").split())


def _first_programs(tracks: Iterable[mido.MidiTrack]) -> dict[int, int]:
    changes = [message for track in tracks for message in track if message.type == "program_change"]
    return {message.channel: message.program for message in reversed(changes)}


class _TrackReader:
    """Makes a part of each channel and program in one of the file's tracks."""

    def __init__(self, document: MidiDocument, index: int, shared: dict[int, int]) -> None:
        self.document, self.index = document, index
        # A track may rely on another one to set its channel's program.
        own = _first_programs([document.file.tracks[index]])
        self.programs = defaultdict(int, {c: p for c, p in shared.items() if c not in own})
        self.notes: dict[tuple[int, int], list[tuple[PlayedNote, int, int | None]]] = defaultdict(
            list
        )
        self.open: dict[tuple[int, int], deque[tuple[int, int, int, int]]] = defaultdict(deque)
        self.pedals: dict[int, list[tuple[int, int]]] = defaultdict(list)
        self.pressed: dict[int, int] = {}
        self.volumes: dict[int, int] = {}
        self.name = ""

    def read(self) -> None:
        tick, performance = 0, self.document.performance
        for place, message in enumerate(self.document.file.tracks[self.index]):
            tick += message.time
            if message.type == "note_on" and message.velocity:
                struck = (tick, message.velocity, self.programs[message.channel], place)
                self.open[message.channel, message.note].append(struck)
            elif message.type in ("note_on", "note_off"):
                self._release(message.channel, message.note, tick, place)
            elif message.is_meta:
                self._meta(message, tick)
            elif message.type == "program_change":
                self.programs[message.channel] = message.program
            elif message.type == "control_change":
                self._control(message, tick)
        performance.end = max(performance.end, tick)
        for (channel, pitch), held in self.open.items():
            while held:  # never released: it lasts until it is struck again, and a bar at most
                start, beat = held[0][0], performance.resolution
                stop = held[1][0] if len(held) > 1 else max(tick, start + beat // 4)
                self._release(channel, pitch, min(stop, start + 4 * beat), None)
        for channel, start in self.pressed.items():
            self.pedals[channel].append((start, tick))
        for (channel, program), notes in sorted(self.notes.items()):
            notes.sort(key=lambda entry: entry[:2])
            track = Track(
                self.name, program, channel == DRUM_CHANNEL, [entry[0] for entry in notes]
            )
            track.pedals, track.volume = self.pedals[channel], self.volumes.get(channel, 100)
            track.source = (self.index, channel)
            performance.tracks.append(track)
            self.document.events.append([entry[1:] for entry in notes])
        if not self.index and not self.notes:
            performance.title = self.name

    def _release(self, channel: int, pitch: int, tick: int, place: int | None) -> None:
        if held := self.open.get((channel, pitch)):
            start, velocity, program, opened = held.popleft()
            note = PlayedNote(start, max(tick, start + 1), pitch, velocity)
            self.notes[channel, program].append((note, opened, place))

    def _control(self, message: mido.Message, tick: int) -> None:
        channel = message.channel
        if message.control == _VOLUME:
            self.volumes[channel] = max(message.value, self.volumes.get(channel, 0))
        elif message.control == _SUSTAIN and message.value >= 64:
            self.pressed.setdefault(channel, tick)
        elif message.control == _SUSTAIN and channel in self.pressed:
            self.pedals[channel].append((self.pressed.pop(channel), tick))

    def _meta(self, message: mido.MetaMessage, tick: int) -> None:
        performance = self.document.performance
        if message.type == "track_name":
            self.name = self.name or _text(message.name)
        elif message.type == "set_tempo" and message.tempo:
            performance.tempos.append((tick, 60e6 / message.tempo))
        elif message.type == "time_signature" and message.numerator and message.denominator <= 64:
            performance.meters.append((tick, Meter(message.numerator, message.denominator)))
        elif message.type == "key_signature":
            tonic = message.key.removesuffix("m")
            performance.keys.append(
                (tick, Key(fifths_of(tonic), "major" if tonic == message.key else "minor"))
            )
