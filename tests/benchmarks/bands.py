"""Small MIDI files, written as text."""

from benchmarks.plans.parts import BEAT, Band
from textmusic import Piece
from textmusic.core.instruments import INSTRUMENTS, UNPITCHED
from textmusic.core.midi_performance import TICKS_PER_QUARTER, Performance, PlayedNote, Track
from textmusic.core.theory import Meter

STEP, BAR = TICKS_PER_QUARTER // BEAT, 4 * TICKS_PER_QUARTER


def band(parts, velocity=80, tempo=100, markers=()):
    """Each instrument has 4/4 bars such as "0:60+64/12 12:67/6": onset, pitches and length."""
    tracks = []
    for name, bars in parts.items():
        tracks.append(Track(name, INSTRUMENTS[name].program, name in UNPITCHED))
        for number, bar in enumerate(bars):
            for onset in bar.split():
                at, _, rest = onset.partition(":")
                pitches, _, length = rest.partition("/")
                start = number * BAR + int(at) * STEP
                end = start + int(length or 2) * STEP
                tracks[-1].notes += [
                    PlayedNote(start, end, int(pitch), velocity) for pitch in pitches.split("+")
                ]
    end = BAR * max(map(len, parts.values()))
    performance = Performance(tracks, [(0, tempo)], [(0, Meter())], end=end)
    performance.markers = [(bar * BAR, text) for bar, text in markers]
    return Band(Piece(performance.to_midi()))


def every(step, *pitches, length=None, first=0):
    """A bar of onsets so far apart, with the pitches in turn."""
    places = enumerate(range(first, 4 * BEAT, step))
    return " ".join(f"{at}:{pitches[n % len(pitches)]}/{length or step}" for n, at in places)
