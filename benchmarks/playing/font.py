"""How loud things sound on the default sound font, with the ear's A-weighting."""

import numpy as np

from textmusic.core.instruments import DRUMS, INSTRUMENTS, UNPITCHED
from textmusic.core.midi_cues import Array
from textmusic.core.midi_mix import LONG, SHORT
from textmusic.core.midi_performance import TICKS_PER_QUARTER, Performance, PlayedNote, Track
from textmusic.rendering.audio import RATE, find_sound_font, synthesise

PROBES = 5  # pitches, evenly over an instrument's range
_GAP = 1.5  # seconds, for a note to die away in
_SECOND = 2 * TICKS_PER_QUARTER  # at the default tempo


def energies(samples: Array, frames: int) -> Array:
    """Of each window of that many frames, A-weighted as in IEC 61672."""
    windows = samples[: len(samples) // frames * frames].reshape(-1, frames, 2).astype(np.float32)
    squares = np.fft.rfftfreq(frames, 1 / RATE) ** 2
    response = 12194**2 * squares**2 / ((squares + 20.6**2) * (squares + 12194**2))
    weights = response**2 / ((squares + 107.7**2) * (squares + 737.9**2))
    return (np.abs(np.fft.rfft(windows, axis=1)) ** 2).sum(2) @ weights / frames


def _decibels(name: str, pitches: list[int], seconds: float) -> Array:
    period, length = round((seconds + _GAP) * _SECOND), round(seconds * _SECOND)
    notes = [PlayedNote(n * period, n * period + length, p, 100) for n, p in enumerate(pitches)]
    track = Track(name, INSTRUMENTS[name].program, name in UNPITCHED, notes)
    samples = synthesise(Performance([track], end=period * len(notes)), find_sound_font())
    return 10 * np.log10(energies(samples, period * RATE // _SECOND)[: len(notes)] + 1)


def instrument_levels() -> dict[str, list[int]]:
    """Decibels at velocity 100: of short notes and then of long ones, or of each drum."""
    levels = {}
    for name, row in INSTRUMENTS.items():
        if name == DRUMS:
            levels[name] = _decibels(name, list(range(row.low, row.high + 1)), SHORT)
        elif name not in UNPITCHED:
            pitches = np.linspace(row.low, row.high, PROBES).round().astype(int).tolist()
            levels[name] = np.append(
                _decibels(name, pitches, SHORT), _decibels(name, pitches, LONG)
            )
    return {name: own.round().astype(int).tolist() for name, own in levels.items()}
