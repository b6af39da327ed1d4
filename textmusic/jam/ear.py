"""What the band makes of the player: their notes on the grid, their chords and their key."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..core.midi_performance import TICKS_PER_QUARTER, PlayedNote
from ..core.midi_song import GRID, Phrase, bar_steps
from ..core.theory import Chord, Key, Meter, nearest_spelling, pitch_class
from ..midi.harmony import chroma, estimate_chords, key_fits
from ..midi.quantize import Array, Line, phrases, snap

Chords = tuple[Chord, Chord]

CHORD_SHARE = 0.8  # of what sounds, for the notes to spell a chord and not just a tune
CLEAR_KEY = 0.1  # by which a key has to fit better than the band's
LONGEST_CYCLE = 16  # bars


class HeardBar(NamedTuple):
    phrase: Phrase = b""
    chords: Chords | None = None
    sound: Array = np.zeros(12)  # each pitch class's share


def hear(notes: Sequence[PlayedNote], start: int, meter: Meter, key: Key) -> HeardBar:
    """The bar that opens at the tick `start`. A note that is a little early belongs to it."""
    steps = bar_steps(meter)
    starts, ends, pitches, velocities = np.array(notes, np.float64).reshape(-1, 4).T
    starts, ends = ((times - start) * GRID / TICKS_PER_QUARTER for times in (starts, ends))
    line = Line("piano", starts, ends, pitches.astype(np.int64), velocities)
    line = line.take((ends > 2) & (starts < steps - 1))
    if not len(line.starts):
        return HeardBar()
    halves, bass = chroma(line, np.array([0, int(meter.midpoint * GRID), steps], float))
    found = [
        chord
        for chord, sound in zip(estimate_chords(halves, bass, [key] * 2), halves, strict=True)
        if chord and _spells(sound, chord)
    ]
    struck = line.take(line.starts > -1)
    if len(struck.starts):
        snap(struck)
    [phrase] = phrases(struck, np.array([0, steps]))
    return HeardBar(phrase, (found[0], found[-1]) if found else None, halves.mean(0))


def _spells(sound: Array, chord: Chord) -> bool:
    tones = sound[list(set(chord.pitch_classes))]
    return bool(tones.sum() >= CHORD_SHARE and (np.count_nonzero(tones) > 2 or tones[0] * tones[2]))


def coming_chords(bars: Sequence[HeardBar]) -> Chords | None:
    """What came next when the player was last here, or else the chord that they are on."""
    if not bars or not bars[-1].chords:
        return None
    roots = [bar.chords and [pitch_class(chord.root) for chord in bar.chords] for bar in bars[::-1]]

    def agreement(period: int) -> int:
        pairs = zip(roots, roots[period:], strict=False)
        return next((n for n, (a, b) in enumerate(pairs) if a != b), len(roots) - period)

    period = max(range(1, min(len(bars), LONGEST_CYCLE + 1)), key=agreement, default=0)
    held = bars[-1].chords[1]
    return (period and agreement(period) and bars[-period].chords) or (held, held)


def new_key(bars: Sequence[HeardBar], key: Key) -> Key | None:
    """The key of the last four bars, if they clearly do not fit `key`'s signature."""
    sound = sum((bar.sound for bar in bars[-4:]), np.zeros(12))
    if np.count_nonzero(sound) < 5:
        return None
    fits, major = key_fits(sound), pitch_class(key.signature)
    minor, tonic = divmod(int(fits.argmax()), 12)
    own = (major, 12 + (major + 9) % 12, 12 * key.is_minor + pitch_class(key.tonic))
    if fits.max() - fits[list(own)].max() < CLEAR_KEY:
        return None
    return Key(nearest_spelling(7 * tonic, 3 * minor), "minor" if minor else "major")
