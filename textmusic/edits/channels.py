"""Finding a MIDI channel for a new part."""

from collections import defaultdict
from itertools import combinations

from ..core.midi_performance import MELODIC_CHANNELS
from ..midi.drums import drum_channels
from ..midi.events import NOTE_OFF, NOTE_ON, Event, channel_of


def _pitched_channels(events: list[Event]) -> list[int]:
    drums = drum_channels([events])
    return [channel for channel in MELODIC_CHANNELS if channel not in drums]


def free_channel(events: list[Event]) -> int | None:
    """One with no notes, and if possible with no controllers either."""
    playing = {channel_of(message) for _, message in events if message[0] & 0xF0 == NOTE_ON}
    touched = {channel_of(message) for _, message in events}
    silent = [channel for channel in _pitched_channels(events) if channel not in playing]
    return min(silent, key=touched.__contains__, default=None)


def twin_channels(events: list[Event]) -> tuple[int, int] | None:
    """Two that one can stand for: their programs and controllers agree, and no pitch is in both."""
    settings: dict[int | None, set[Event]] = defaultdict(set)
    pitches: dict[int | None, set[int]] = defaultdict(set)
    for tick, message in events:
        if message[0] & 0xF0 in (NOTE_ON, NOTE_OFF):
            pitches[channel_of(message)].add(message[1])
        else:
            settings[channel_of(message)].add((tick, bytes([message[0] & 0xF0]) + message[1:]))
    pairs = combinations(_pitched_channels(events), 2)
    alike = ((a, b) for a, b in pairs if settings[a] == settings[b] and not pitches[a] & pitches[b])
    return next(alike, None)


def moved_to(event: Event, old: int, new: int) -> Event:
    tick, message = event
    if channel_of(message) != old:
        return event
    return tick, bytes([message[0] & 0xF0 | new]) + message[1:]
