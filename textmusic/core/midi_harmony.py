"""What parts may play, and must play, under chords that were asked for."""

import numpy as np
from numpy.typing import NDArray

from .midi_song import GRID, SongBar, bar_steps, notes_of
from .theory import Chord, pitch_class

ANY_TONE = 0xFFF  # a bit for each pitch class


def halves(bar: SongBar) -> list[tuple[range, Chord]]:
    """Each of a bar's chords, with the steps that it lasts for."""
    middle, end = int(bar.meter.midpoint * GRID), bar_steps(bar.meter)
    first, second = bar.chords
    spans = [range(end)] if first == second else [range(middle), range(middle, end)]
    return [(steps, chord) for steps, chord in zip(spans, bar.chords, strict=False) if chord]


def bass_tone(chord: Chord) -> int:
    return pitch_class(chord.root if chord.bass is None else chord.bass)


def colour_tones(chord: Chord) -> set[int]:
    """The pitch classes without which it would be another chord.

    The fifth may go if it is perfect, and so may the extensions below the highest.
    """
    root, *others = chord.pitch_classes
    perfect_fifth = (root + 7) % 12
    kept = others if len(others) <= 4 else [*others[:3], others[-1]]
    return set(kept) - {perfect_fifth} or {perfect_fifth}


def tone_bits(tones: set[int], shift: int) -> int:
    return sum(1 << (tone - shift) % 12 for tone in tones)


def chord_tones(bar: SongBar, role: str, shift: int) -> NDArray[np.int64]:
    """For each step, the pitch classes that a "melody", "bass" or "backing" part may play.

    The backing keeps to the chord. The melody does as each half bar starts, and the bass on each
    beat, with the root where the chord changes. Under a slash chord, the bass keeps to its note.
    """
    tones = np.full(bar_steps(bar.meter), ANY_TONE)
    middle = int(bar.meter.midpoint * GRID)
    for steps, chord in halves(bar):
        bits = tone_bits(set(chord.pitch_classes), shift)
        bass_bit = tone_bits({bass_tone(chord)}, shift)
        if role == "melody":
            tones[[step for step in (0, middle) if step in steps]] = bits
        elif role == "backing":
            tones[steps.start : steps.stop] = bits | bass_bit
        elif chord.bass is not None:
            tones[steps.start : steps.stop] = bass_bit
        else:
            tones[steps.start : steps.stop : GRID] = bits
            tones[steps.start] = bass_bit
    return tones


def sounding(phrases: list[bytes], steps: range) -> list[int]:
    """The pitches that are heard in `steps`."""
    return [
        pitch
        for phrase in phrases
        for position, pitch, duration, _ in notes_of(phrase)
        if position < steps.stop and position + duration > steps.start
    ]
