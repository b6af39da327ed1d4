"""The harmony that a tune's other voices give its melody."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from ..core.abc_score import Bar, Tune
from ..core.theory import Chord, Meter

Weights = NDArray[np.float64]  # a share for each pitch class


def second_half(bar: Bar) -> int | None:
    """The index of the note that a bar's second chord would stand on."""
    time, meter = Fraction(), bar.meter or Meter()
    for index, note in enumerate(bar.notes):
        if meter.midpoint <= time < meter.midpoint + meter.pulse:
            return index
        time += note.length
    return None


class Accompaniment:
    def __init__(self, tune: Tune) -> None:
        self.melody, *others = tune.voices
        self.voices = [v for v in others if len(v.bars) == len(tune.bars) and not v.is_drums]

    def halves(self, index: int) -> tuple[Weights, Weights]:
        """What sounds under each half of a bar, as the melody's player would write it."""
        bar = self.melody.bars[index]
        middle = sum((note.length for note in bar.notes[: second_half(bar)]), Fraction())
        return self._sounding(index, Fraction(), middle), self._sounding(index, middle, bar.length)

    def _sounding(self, index: int, start: Fraction, stop: Fraction) -> Weights:
        weights = np.zeros(12)
        for voice in self.voices:
            bar = voice.bars[index]
            shift = voice.transpose_in(bar) - self.melody.transpose_in(self.melody.bars[index])
            for line in bar.lines:
                time = Fraction()
                for note in line:
                    held = min(time + note.length, stop) - max(time, start)
                    for pitch in note.pitches if held > 0 else ():
                        weights[(pitch.midi + shift) % 12] += float(held)
                    time += note.length
        return weights / max(weights.sum(), 1e-9)

    def with_triads(self, index: int) -> Bar:
        """The melody's bar, under the triads that come nearest to what the others play."""
        bar = self.melody.bars[index]
        notes, roots = list(bar.notes), sorted(range(-5, 7), key=lambda fifths: abs(fifths - 1))
        triads = [Chord(root, q).moved(bar.key.signature) for root in roots for q in ("", "m")]
        for place, weights in zip((0, second_half(bar)), self.halves(index), strict=True):
            if place is not None and weights.any():
                fits = [weights[list(triad.pitch_classes)].sum() for triad in triads]
                notes[place] = replace(notes[place], chord=triads[int(np.argmax(fits))])
        return replace(bar, notes=notes)
