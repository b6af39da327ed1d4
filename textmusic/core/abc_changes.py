"""The chords of a lead sheet: their sevenths, their place in a strain, and the melody's fit."""

from collections.abc import Iterable, Iterator
from fractions import Fraction

from .abc_score import Bar, Note
from .plan_model import Progression
from .theory import Chord, Key

# By a triad's root, in fifths from the major tonic of the signature, and by its quality.
_SEVENTHS = {(-1, ""): "maj7", (0, ""): "maj7", (5, "dim"): "m7b5"}
_OTHER_SEVENTHS = {"": "7", "m": "m7", "dim": "dim7", "aug": "aug7", "sus4": "7sus4"}
PHRASE_BARS, STRAIN_BARS = 4, 8


def with_seventh(chord: Chord, key: Key) -> Chord:
    """A triad with the seventh that the key gives it. Any other chord stays as it is."""
    in_key = _SEVENTHS.get((chord.root - key.signature, chord.quality))
    return chord._replace(quality=in_key or _OTHER_SEVENTHS.get(chord.quality, chord.quality))


def fitted_to_strains(chords: Progression, tonic: int, bars: int | None) -> Progression:
    """A progression that would run across the phrases, laid out so that it keeps step with them.

    Its last chord is held to the end of a phrase. If that makes a cadence of four bars, it closes
    each eight, and the bars before it have no chords given.
    """
    if len(chords) < 3 or not len(chords) % PHRASE_BARS or (bars and bars % PHRASE_BARS):
        return chords
    if bars and bars % len(chords) == 0 and len(chords) > PHRASE_BARS:
        return chords
    phrase = (*chords, *[chords[-1][-1:]] * (-len(chords) % PHRASE_BARS))
    is_cadence = chords[0][0].root != tonic == chords[-1][-1].root and len(phrase) == PHRASE_BARS
    if is_cadence and (bars or STRAIN_BARS) % STRAIN_BARS == 0:
        return ((),) * (STRAIN_BARS - PHRASE_BARS) + phrase
    return phrase


def under_chords(bars: Iterable[Bar], chord: Chord | None = None) -> Iterator[tuple[Note, Chord]]:
    """Each note that is no rest, with the chord in force. `chord` is the one before the bars."""
    for bar in bars:
        for note in bar.notes:
            chord = note.chord or chord
            if chord and note.pitches:
                yield note, chord


def chord_fit(bars: Iterable[Bar], chord: Chord | None = None) -> float | None:
    """The share of the melody's time that is on a tone of its chord, if it has any chords."""
    fitting = total = Fraction()
    for note, sounding in under_chords(bars, chord):
        total += note.length
        fitting += note.length * (max(note.pitches).midi % 12 in sounding.pitch_classes)
    return float(fitting / total) if total else None
