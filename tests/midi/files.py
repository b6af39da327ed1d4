"""MIDI files for the tests: the saved cases, and ones built event by event."""

from dataclasses import replace
from math import sin
from pathlib import Path
from random import Random

from textmusic.core.midi_performance import (
    Performance,
    PlayedNote,
    file_bytes,
    note_events,
    track_bytes,
)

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


def rubato(seed):
    """From ticks on a grid of about 100 BPM to those of a freely played file stamped 120."""
    phase = Random(seed).uniform(0, 6)
    return lambda tick: round(400 + 1.2 * tick + 170 * (sin(tick / 1300 + phase) - sin(phase)))


def retimed(performance, move):
    """With each tick moved, and no tempo or meter stated."""
    tracks = [
        replace(t, notes=[n._replace(start=move(n.start), end=move(n.end)) for n in t.notes])
        for t in performance.tracks
    ]
    return Performance(tracks, end=move(performance.end))
