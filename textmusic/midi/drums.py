"""Which of a file's parts are drums: channel 10, and any other that is set up or named as a kit."""

import re
from collections import Counter
from itertools import chain

from ..core.midi_performance import DRUM_CHANNEL, Track
from .events import CONTROL, SYSTEM, Event, exclusive_data

_GS_RHYTHM_PART = re.compile(rb"\x41.\x42\x12\x40([\x10-\x1f])\x15(.)", re.DOTALL)
_GS_CHANNELS = (9, *range(9), *range(10, 16))  # Roland counts the usual drum part first
_XG_PART_MODE = re.compile(rb"\x43[\x10-\x1f]\x4c\x08([\x00-\x0f])\x07[^\x00]")
_XG_ON = re.compile(rb"\x43[\x10-\x1f]\x4c\x00\x00\x7e")
_GM2_DRUM_BANK, _XG_DRUM_BANK = 120, 127  # outside XG, bank 127 holds pitched MT-32 sounds
_KIT_PROGRAMS = (0, 8, 16, 24, 25, 32, 40, 48)
_KIT_PITCHES = range(35, 82)
_KIT_NAME = re.compile(
    r"\b(drum(s|set|kit)?|kit|perc(ussions?)?|kick|snare|hi.?hats?|schlagzeug|batt?er[ií][ae])\b",
    re.IGNORECASE,
)
_PITCHED_NAME = re.compile(r"steel|organ|piano|tuned|pitched|(&|and|n'?) ?bass", re.IGNORECASE)


def mark_drums(tracks: list[Track], settings: list[list[Event]]) -> None:
    """Set `is_drums`. `settings` has the events of each of the file's tracks, less its notes."""
    channels = drum_channels(settings)
    sources = [track.source for track in tracks if track.source]
    sharing = Counter(index for index, _ in set(sources))
    for track, (index, channel) in zip(tracks, sources, strict=True):
        # The name of a track of several channels is the song's, not an instrument's.
        track.is_drums = channel in channels or (sharing[index] == 1 and _named_as_kit(track))


def drum_channels(tracks: list[list[Event]]) -> set[int]:
    drums, banks, is_xg = {DRUM_CHANNEL: True}, {}, False
    for _, message in chain.from_iterable(tracks):
        if message[0] == SYSTEM:
            data = exclusive_data(message)
            if found := _GS_RHYTHM_PART.match(data):
                drums[_GS_CHANNELS[found[1][0] & 0x0F]] = found[2] != b"\0"
            elif found := _XG_PART_MODE.match(data):
                drums[found[1][0]] = True
            is_xg = is_xg or bool(_XG_ON.match(data))
        elif message[0] & 0xF0 == CONTROL and message[1] == 0:
            banks[message[0] & 0x0F] = message[2]
    kit_banks = (_GM2_DRUM_BANK, _XG_DRUM_BANK) if is_xg else (_GM2_DRUM_BANK,)
    by_bank = {channel for channel, bank in banks.items() if bank in kit_banks}
    return by_bank | {channel for channel, is_kit in drums.items() if is_kit}


def _named_as_kit(track: Track) -> bool:
    named = _KIT_NAME.search(track.name) and not _PITCHED_NAME.search(track.name)
    if not named or track.program not in _KIT_PROGRAMS:
        return False
    return sum(note.pitch in _KIT_PITCHES for note in track.notes) >= 0.9 * len(track.notes)
