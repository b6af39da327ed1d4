"""A user's MIDI file, read event by event so that edits can leave the rest of it untouched."""

from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass, replace

from ..core.instruments import BY_PROGRAM, DRUMS
from ..core.limits import MAX_MIDI_BYTES, MAX_SECONDS
from ..core.midi_performance import DRUM_CHANNEL, Performance, PlayedNote, Track
from ..core.theory import Key, Meter, MusicError
from ..files import decode_text
from .events import (
    CONTROL,
    KEY,
    META,
    METER,
    NAME,
    NOTE_OFF,
    NOTE_ON,
    PROGRAM,
    TEMPO,
    Event,
    meta_data,
    read_chunks,
    read_events,
)

_SUSTAIN, _VOLUME = 64, 7


@dataclass
class MidiDocument:
    """The file's own events, and the music in them.

    Attributes:
        events: For each track of `performance` and each of its notes, the indices in the file's
            track of the events that start and end it. The second is None if the file lacks it.
    """

    kind: int
    tracks: list[list[Event]]
    performance: Performance
    events: list[list[tuple[int, int | None]]]


def instrument_of(track: Track) -> str | None:
    return DRUMS if track.is_drums else BY_PROGRAM.get(track.program)


def read_midi(data: bytes) -> MidiDocument:
    if len(data) > MAX_MIDI_BYTES:
        raise MusicError(f"too long: a MIDI file may have {MAX_MIDI_BYTES >> 20} MB")
    kind, resolution, chunks = read_chunks(data)
    document = MidiDocument(kind, list(map(read_events, chunks)), Performance(), [])
    performance, shared = document.performance, _first_programs(document.tracks)
    performance.resolution = resolution
    _read_timing(document)
    for index in range(len(chunks)):
        _TrackReader(document, index, shared).read()
    if not performance.tracks:
        raise MusicError("no notes")
    last = max(note.end for track in performance.tracks for note in track.notes)
    # A closing rest counts, but not the minutes of nothing that some programs leave.
    performance.end = max(last, performance.end if performance.end - last < 16 * resolution else 0)
    _check_length(performance)
    return document


def _check_length(performance: Performance) -> None:
    if performance.seconds() > MAX_SECONDS:
        raise MusicError(f"too long: over {MAX_SECONDS // 3600} hours")
    performance.bar_lines()


def _read_timing(document: MidiDocument) -> None:
    """Tempos, meters and keys, of which nonsense is passed over. The last on a tick holds."""
    tempos, meters, keys = {}, {}, {}
    for tick, message in (
        event for track in document.tracks for event in track if event[1][0] == META
    ):
        kind, data = message[:2], meta_data(message)
        if kind == TEMPO and len(data) == 3 and any(data):
            tempos[tick] = 60e6 / int.from_bytes(data)
        elif kind == METER and len(data) > 1 and data[0] and data[1] <= 6:
            meters[tick] = Meter(data[0], 2 ** data[1])
        elif kind == KEY and len(data) == 2 and (fifths := (data[0] + 7) % 256 - 7) <= 7:
            keys[tick] = Key.from_signature(fifths, "minor" if data[1] == 1 else "major")
    performance = document.performance
    performance.tempos, performance.meters = sorted(tempos.items()), sorted(meters.items())
    performance.keys = sorted(keys.items())
    # Up to the last onset, so that a file past the limits is refused before its notes are paired.
    onsets = (next((t for t, m in track[::-1] if _strikes(m)), 0) for track in document.tracks)
    _check_length(replace(performance, end=max(onsets, default=0)))


def _strikes(message: bytes) -> bool:
    return message[0] & 0xF0 == NOTE_ON and message[2] > 0


def _first_programs(tracks: Iterable[list[Event]]) -> dict[int, int]:
    changes = [message for track in tracks for _, message in track if message[0] & 0xF0 == PROGRAM]
    return {status & 0x0F: program for status, program in reversed(changes)}


class _TrackReader:
    """Makes a part of each channel and program in one of the file's tracks."""

    def __init__(self, document: MidiDocument, index: int, shared: dict[int, int]) -> None:
        self.document, self.index = document, index
        # A track may rely on another one to set its channel's program.
        own = _first_programs([document.tracks[index]])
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
        for place, (tick, message) in enumerate(self.document.tracks[self.index]):
            kind, channel = message[0] & 0xF0, message[0] & 0x0F
            if kind == NOTE_ON and message[2]:
                struck = (tick, message[2], self.programs[channel], place)
                self.open[channel, message[1]].append(struck)
            elif kind in (NOTE_ON, NOTE_OFF):
                self._release(channel, message[1], tick, place)
            elif kind == PROGRAM:
                self.programs[channel] = message[1]
            elif kind == CONTROL:
                self._control(channel, message[1], message[2], tick)
            elif message.startswith(NAME) and not self.name:
                self.name = " ".join(decode_text(meta_data(message)).replace("\0", " ").split())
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

    def _control(self, channel: int, control: int, value: int, tick: int) -> None:
        if control == _VOLUME:
            self.volumes[channel] = max(value, self.volumes.get(channel, 0))
        elif control == _SUSTAIN and value >= 64:
            self.pressed.setdefault(channel, tick)
        elif control == _SUSTAIN and channel in self.pressed:
            self.pedals[channel].append((self.pressed.pop(channel), tick))
