"""What a MIDI file has that another format cannot hold."""

from ..core.midi_song import LOOP_END, LOOP_START
from .events import CONTROL, NOTE_ON, PROGRAM, SYSTEM
from .reader import MidiDocument

_BEND, _KEY_PRESSURE, _PRESSURE = 0xE0, 0xA0, 0xD0
_CENTRED = b"\x00\x40"
# Those that shape the playing. The rest set up a synthesiser.
_CONTROLLERS = {1: "modulation", 10: "panning", 11: "expression", 91: "effects", 93: "effects"}
_VOLUME = 7
_UNPLAYED = ("aftertouch", "system-exclusive messages")


def unplayed(document: MidiDocument) -> list[str]:
    """What the synthesiser ignores."""
    return [name for name in _besides_notes(document) if name in _UNPLAYED]


def _besides_notes(document: MidiDocument) -> list[str]:
    found: dict[str, None] = {}
    volumes: dict[int, int] = {}
    for _, message in (event for track in document.tracks for event in track):
        kind = message[0] & 0xF0
        if kind <= NOTE_ON or kind == PROGRAM:
            continue
        if kind == _BEND and message[1:] != _CENTRED:
            found["pitch bends"] = None
        elif kind in (_KEY_PRESSURE, _PRESSURE) and message[-1]:
            found["aftertouch"] = None
        elif kind == CONTROL and message[1] in _CONTROLLERS:
            found[_CONTROLLERS[message[1]]] = None
        elif kind == CONTROL and message[1] == _VOLUME:
            if volumes.setdefault(message[0], message[2]) != message[2]:
                found["changes of volume"] = None
        elif message[0] == SYSTEM:
            found["system-exclusive messages"] = None
    return list(found)


def unwritten(document: MidiDocument) -> list[str]:
    """What notation leaves out."""
    performance, found = document.performance, _besides_notes(document)
    notes = [note for track in performance.tracks for note in track.notes]
    if any(note.start * 24 % performance.resolution for note in notes):
        found.append("the exact timing of notes")
    if len({note.velocity for note in notes}) > 1:
        found.append("the velocities of single notes")
    if len({track.volume for track in performance.tracks}) > 1:
        found.append("the volumes of tracks")
    if any(text in (LOOP_START, LOOP_END) for _, text in performance.markers):
        found.append("loop points")
    return found
