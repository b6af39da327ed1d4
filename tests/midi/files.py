"""MIDI files for the tests: the saved cases, and ones built event by event."""

from pathlib import Path

from textmusic.core.midi_performance import PlayedNote, file_bytes, note_events, track_bytes

CASES = Path(__file__).parents[1] / "cases"


def case(name):
    return (CASES / name).read_bytes()


def meta(kind, text, tick=0, encoding="utf-8"):
    data = text.encode(encoding)
    return tick, bytes([0xFF, kind, len(data)]) + data


def raw(message, tick=0):
    return tick, bytes.fromhex(message)


def quarters(pitches, channel=0, start=0):
    notes = [
        PlayedNote(start + 480 * n, start + 480 * n + 400, p, 80) for n, p in enumerate(pitches)
    ]
    return note_events(notes, channel)


def file_of(*tracks):
    return file_bytes(1, 480, [track_bytes(events, 0) for events in tracks])
