"""The controllers and pitch bends that act on each part of a MIDI file."""

from collections import defaultdict
from dataclasses import replace

from ..core.midi_performance import BANK_SELECT, DEFAULT_VOLUME, Performance, Track
from .events import CONTROL, Event, meta_data
from .reader import MidiDocument

_PRESSURE, _BEND = 0xD0, 0xE0
_PORT = b"\xff\x21"


def with_controllers(document: MidiDocument) -> Performance:
    """Each part gets all that its channel is sent, by any of the file's tracks."""
    ports = [_port(events) for events in document.tracks]
    sent: dict[tuple[bytes, int], list[Event]] = defaultdict(list)
    for port, events in zip(ports, document.tracks, strict=True):
        for tick, message in events:
            if (kind := message[0] & 0xF0) in (CONTROL, _PRESSURE, _BEND):
                sent[port, message[0] & 0x0F].append((tick, bytes([kind]) + message[1:]))
    tracks = []
    for track in document.performance.tracks:
        assert track.source
        home, channel = track.source
        events = sorted(sent[ports[home], channel], key=lambda event: event[0])
        controls = _with_first_bank(events, track)
        # The volume and the pedal are among the controllers now.
        tracks.append(replace(track, controls=controls, pedals=[], volume=DEFAULT_VOLUME))
    return replace(document.performance, tracks=tracks)


def _port(events: list[Event]) -> bytes:
    return next((meta_data(message) for _, message in events if message.startswith(_PORT)), b"\0")


def _with_first_bank(events: list[Event], track: Track) -> list[Event]:
    """A part has one program, so it keeps only the bank that its first note is played in."""
    banks, others = {}, []
    for tick, message in events:
        if message[:2] not in BANK_SELECT:
            others.append((tick, message))
        elif tick <= track.notes[0].start and not track.is_drums:
            banks[message[:2]] = message
    return [(0, message) for message in banks.values()] + others
