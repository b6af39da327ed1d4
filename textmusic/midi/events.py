"""A Standard MIDI File as its events, byte for byte.

mido would refuse a whole file for one odd meta event, loses the time of an unknown one, and takes
ten seconds to find that a large file is too long.
"""

import struct
from typing import NamedTuple

from ..core.midi_performance import tempo_message
from ..core.theory import MusicError

Event = tuple[int, bytes]  # its tick, and its message with the status byte spelled out

NOTE_OFF, NOTE_ON, CONTROL, PROGRAM, SYSTEM, META = 0x80, 0x90, 0xB0, 0xC0, 0xF0, 0xFF
NAME, END, TEMPO, METER, KEY = (bytes([META, kind]) for kind in (0x03, 0x2F, 0x51, 0x58, 0x59))
TEXT, NOTICE, LYRIC, MARKER = (bytes([META, kind]) for kind in (0x01, 0x02, 0x05, 0x06))
_DATA_BYTES = {0xC0: 1, 0xD0: 1, 0xF1: 1, 0xF2: 2, 0xF3: 1}
_LENGTHS = [
    _DATA_BYTES.get(s, 0) if s >= SYSTEM else _DATA_BYTES.get(s & 0xF0, 2) for s in range(256)
]
_STATUSES = [bytes([status]) for status in range(256)]
_CLIPPED = bytes(min(value, 127) for value in range(256))


class Chunks(NamedTuple):
    kind: int
    resolution: int  # ticks a quarter
    tracks: list[bytes]


def read_chunks(data: bytes) -> Chunks:
    """Without a RIFF wrapper, foreign chunks or trailing bytes."""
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
            tracks.append(data[at + 8 : at + 8 + size])
        at += 8 + size
    if at > len(data) or len(tracks) < count:
        raise MusicError("the MIDI file is cut short")
    if kind == 2 and count > 1:
        raise MusicError("a type 2 MIDI file holds separate sequences: save it as type 0 or 1")
    return Chunks(kind, division, tracks)


def _variable(data: bytes, at: int) -> tuple[int, int]:
    """A number of up to four bytes, and the place after it."""
    number = 0
    for place in range(at, at + 4):
        number = number << 7 | data[place] & 0x7F
        if data[place] < 0x80:
            return number, place + 1
    raise MusicError("the MIDI file is damaged: a time or a length has more than four bytes")


def read_events(track: bytes) -> list[Event]:
    """The inner loop of reading a corpus, so the commonest cases come first."""
    events: list[Event] = []
    clipped, size = track.translate(_CLIPPED), len(track)
    at = tick = length = 0
    running = b""
    try:
        while at < size:
            if (delta := track[at]) < 0x80:
                at += 1
            elif (low := track[at + 1]) < 0x80:
                delta, at = (delta - 0x80) * 0x80 + low, at + 2
            else:
                delta, at = _variable(track, at)
            tick += delta
            if (status := track[at]) < 0x80:
                if not running:
                    raise MusicError("the MIDI file is damaged: an event has no status")
            elif status < SYSTEM:
                running, length, at = _STATUSES[status], _LENGTHS[status], at + 1
            else:
                message, at = _system_message(track, at)
                events.append((tick, message))
                if message.startswith(END):
                    break
                continue
            events.append((tick, running + clipped[at : (at := at + length)]))
    except IndexError:
        at = size + 1
    if at > size:
        raise MusicError("the MIDI file is damaged: a track is cut short")
    return events


def _system_message(track: bytes, start: int) -> tuple[bytes, int]:
    """The message at `start`, and the place after it."""
    status = track[start]
    if status in (META, 0xF0, 0xF7):
        size, at = _variable(track, start + 1 + (status == META))
        return track[start : at + size], at + size
    stop = start + 1 + _LENGTHS[status]
    return _STATUSES[status] + track[start + 1 : stop].translate(_CLIPPED), stop


def meta_data(message: bytes) -> bytes:
    return message[_variable(message, 2)[1] :]


def scaled_tempo(message: bytes, factor: float) -> bytes:
    """A tempo event made `factor` times as fast. Any other message stays as it is."""
    if message.startswith(TEMPO) and len(data := meta_data(message)) == 3 and any(data):
        return tempo_message(factor * 60e6 / int.from_bytes(data))
    return message


def exclusive_data(message: bytes) -> bytes:
    return message[_variable(message, 1)[1] :]


def channel_of(message: bytes) -> int | None:
    return message[0] & 0x0F if message[0] < SYSTEM else None
