"""A user's MIDI file, read event by event so that edits can leave the rest of it untouched."""

from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import chain
from operator import itemgetter
from typing import Any

from ..core.instruments import BY_PROGRAM, DRUMS
from ..core.limits import MAX_MIDI_BYTES, MAX_SECONDS
from ..core.midi_performance import ORIGIN_TAG, Origin, Performance, PlayedNote, Track
from ..core.theory import Key, Meter, MusicError
from .drums import mark_drums
from .events import (
    CONTROL,
    KEY,
    META,
    METER,
    NAME,
    NOTE_ON,
    PROGRAM,
    TEMPO,
    Event,
    meta_data,
    read_chunks,
    read_events,
)
from .words import read_words, text_of

_SUSTAIN, _VOLUME = 64, 7
_SPLIT_TRACKS = 5  # fewer tracks of one pitch each could be drones, or the notes of one chord
_END_OF = itemgetter(1)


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


def whole_parts(tracks: list[Track]) -> list[list[int]]:
    """Each track's index alone, but together where a player has a track for each pitch."""
    keys: dict[int, list[int]] = defaultdict(list)
    for index, track in enumerate(tracks):
        if not track.is_drums and len({note.pitch for note in track.notes}) == 1:
            keys[track.program].append(index)
    split = [group for group in keys.values() if len(group) >= _SPLIT_TRACKS]
    joined = set(chain.from_iterable(split))
    return sorted(split + [[index] for index in range(len(tracks)) if index not in joined])


def read_midi(data: bytes) -> MidiDocument:
    if len(data) > MAX_MIDI_BYTES:
        raise MusicError(f"too long: a MIDI file may have {MAX_MIDI_BYTES >> 20} MB")
    kind, resolution, chunks = read_chunks(data)
    document = MidiDocument(kind, list(map(read_events, chunks)), Performance(), [])
    performance = document.performance
    performance.resolution = resolution
    settings = [[event for event in track if event[1][0] >= CONTROL] for track in document.tracks]
    metas = [[event for event in track if event[1][0] == META] for track in settings]
    _read_timing(document, chain.from_iterable(metas))
    shared = _first_programs(chain.from_iterable(settings))
    for index, own in enumerate(settings):
        _read_track(document, index, own, shared)
    if not performance.tracks:
        raise MusicError("no notes")
    mark_drums(performance.tracks, settings)
    read_words(performance, metas)
    last = max(max(map(_END_OF, track.notes)) for track in performance.tracks)
    closing = max(track[-1][0] for track in document.tracks if track)
    # A closing rest counts, but not the minutes of nothing that some programs leave.
    performance.end = max(last, closing if closing - last < 16 * resolution else 0)
    _check_length(performance)
    return document


def _check_length(performance: Performance) -> None:
    if performance.seconds() > MAX_SECONDS:
        raise MusicError(f"too long: over {MAX_SECONDS // 3600} hours")
    performance.bar_lines()


def _read_timing(document: MidiDocument, metas: Iterable[Event]) -> None:
    """Tempos, meters and keys, of which nonsense is passed over. The last on a tick holds."""
    tempos, meters, keys = {}, {}, {}
    for tick, message in metas:
        kind, data = message[:2], meta_data(message)
        if kind == TEMPO and len(data) == 3 and any(data):
            tempos[tick] = 60e6 / int.from_bytes(data)
        elif kind == METER and len(data) > 1 and data[0] and data[1] <= 6:
            meters[tick] = Meter(data[0], 2 ** data[1])
        elif kind == KEY and (key := key_of(message)):
            keys[tick] = key
    performance = document.performance
    performance.tempos, performance.meters = sorted(tempos.items()), sorted(meters.items())
    performance.keys = sorted(keys.items())
    # Up to the last onset, so that a file past the limits is refused before its notes are paired.
    onsets = (next((t for t, m in reversed(track) if _strikes(m)), 0) for track in document.tracks)
    _check_length(replace(performance, end=max(onsets, default=0)))


def key_of(message: bytes) -> Key | None:
    """Of a key signature event. None if that is nonsense."""
    data = meta_data(message)
    if len(data) == 2 and (fifths := (data[0] + 7) % 256 - 7) <= 7:
        return Key.from_signature(fifths, "minor" if data[1] == 1 else "major")
    return None


def _strikes(message: bytes) -> bool:
    return message[0] & 0xF0 == NOTE_ON and message[2] > 0


def _first_programs(events: Iterable[Event]) -> dict[int, int]:
    changes = [message for _, message in events if message[0] & 0xF0 == PROGRAM]
    return {status & 0x0F: program for status, program in reversed(changes)}


def _read_track(
    document: MidiDocument, index: int, settings: list[Event], shared: dict[int, int]
) -> None:
    """Make a part of each channel and program in one of the file's tracks."""
    events, performance = document.tracks[index], document.performance
    if not events:
        return
    # A track may rely on another one to set its channel's program.
    own = _first_programs(settings)
    programs = [0 if channel in own else shared.get(channel, 0) for channel in range(16)]
    parts = _pair_notes(events, programs, performance.resolution)
    names = (text_of(message) for _, message in settings if message.startswith(NAME))
    name = next(filter(None, names), "")
    pedals, volumes = _read_controls(settings, events[-1][0])
    messages = {message for _, message in settings}
    origin = next((own for own in Origin if ORIGIN_TAG + bytes([own]) in messages), Origin.FOREIGN)
    for (channel, program), rows in sorted(parts.items()):
        rows.sort()
        starts, ends, pitches, velocities, opened, closed = zip(*rows, strict=True)
        notes = list(map(PlayedNote, starts, ends, pitches, velocities))
        volume, source = volumes.get(channel, 100), (index, channel)
        performance.tracks.append(
            Track(name, program, False, notes, pedals[channel], volume, source, origin=origin)
        )
        document.events.append(list(zip(opened, closed, strict=True)))
    if not index and not parts:
        performance.title = name


def _pair_notes(
    events: list[Event], programs: list[int], beat: int
) -> dict[tuple[int, int], list[list[Any]]]:
    """For each channel and program, a row for each note: the note, then its events' indices."""
    parts: dict[tuple[int, int], list[list[Any]]] = defaultdict(list)
    held: dict[int, deque[list[Any]]] = defaultdict(deque)  # by channel and pitch
    for place, (tick, message) in enumerate(events):
        if message[0] < 0xA0:
            status, pitch, velocity = message
            channel = status & 0x0F
            rows = held[channel * 128 + pitch]
            if velocity and status >= NOTE_ON:
                row: list[Any] = [tick, tick + 1, pitch, velocity, place, None]
                rows.append(row)
                parts[channel, programs[channel]].append(row)
            elif rows:
                row = rows.popleft()
                row[5] = place
                if tick > row[0]:
                    row[1] = tick
        elif message[0] & 0xF0 == PROGRAM:
            programs[message[0] & 0x0F] = message[1]
    for rows in filter(None, held.values()):
        # Never released: a note lasts until it is struck again, and a bar at most.
        starts = [row[0] for row in rows]
        stops = [*starts[1:], max(events[-1][0], starts[-1] + beat // 4)]
        for row, stop in zip(rows, stops, strict=True):
            row[1] = max(min(stop, row[0] + 4 * beat), row[1])
    return parts


def _read_controls(
    settings: list[Event], end: int
) -> tuple[dict[int, list[tuple[int, int]]], dict[int, int]]:
    """For each channel, when its sustain pedal is down, and its highest volume."""
    pedals: dict[int, list[tuple[int, int]]] = defaultdict(list)
    pressed: dict[int, int] = {}
    volumes: dict[int, int] = {}
    for tick, message in settings:
        if message[0] & 0xF0 == CONTROL and message[1] in (_VOLUME, _SUSTAIN):
            channel, value = message[0] & 0x0F, message[2]
            if message[1] == _VOLUME:
                volumes[channel] = max(value, volumes.get(channel, 0))
            elif value >= 64:
                pressed.setdefault(channel, tick)
            elif channel in pressed:
                pedals[channel].append((pressed.pop(channel), tick))
    for channel, start in pressed.items():
        pedals[channel].append((start, end))
    return pedals, volumes
