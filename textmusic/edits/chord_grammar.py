"""The grammar that puts chords on a melody: the model chooses among those that fit its notes."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from ..core.abc_encoding import AbcVocabulary, chord_token
from ..core.abc_marks import least
from ..core.abc_score import Bar
from ..core.abc_sheet import Sheet
from ..core.grammar import Steps
from ..core.request import Request
from ..core.theory import Chord, Meter
from ..core.vocabulary import Mask, Token
from .accompaniment import Accompaniment, Weights, second_half
from .tune_grammars import BODY, MOST_TOKENS, SheetGrammar

LEAST_FIT = 0.5  # the share of a half bar's melody that a chord's triad must hold
LEAST_FIT_TO_STAY = 0.3  # the same, for a chord that goes on into the second half
NEAR_THE_BEST = 0.9  # where other voices spell the harmony, a chord must fit this nearly as well
SUSPENSION_DOUBT = 0.8  # two chords in turn often add up to a suspended one
STRESS = 2  # how much more a note on the beat counts

SAME: Token = ("same", None)


def _weights(bar: Bar, start: int, stop: int | None) -> Weights:
    """Each pitch class's share of some of a bar's notes."""
    weights, time = np.zeros(12), Fraction()
    for note in bar.notes[start:stop]:
        for pitch in note.pitches:
            on_beat = time % (bar.meter or Meter()).pulse == 0
            weights[pitch.midi % 12] += float(note.length) * (STRESS if on_beat else 1)
        time += note.length
    return weights / max(weights.sum(), 1e-9)


class ChordGrammar(SheetGrammar[list[list[Chord | None]]]):
    """Gives, for each bar, the chord of each half; None where it does not change."""

    def __init__(
        self,
        vocabulary: AbcVocabulary,
        sheet: Sheet,
        request: Request,
        accompaniment: Accompaniment,
    ) -> None:
        super().__init__(vocabulary, sheet, request)
        self.accompaniment, self.key = accompaniment, sheet.key
        if request.traits.get("harmony") == "sevenths":
            self.least_sevenths = least("sevenths", self.marks)
        self.triads = np.zeros((len(vocabulary), 12))
        self.added_tones = np.zeros_like(self.triads)
        self.has_third = np.zeros(len(vocabulary), bool)
        for index in vocabulary.mask("chord").nonzero()[0]:
            tones = list(self._chord(vocabulary.tokens[index]).pitch_classes)
            self.triads[index, tones[:3]] = self.added_tones[index, tones[3:]] = 1
            self.has_third[index] = (tones[1] - tones[0]) % 12 in (3, 4)
        self.sounding: int | None = None  # the id of the chord in force

    def _chord(self, token: Token) -> Chord:
        return Chord(*token[1]).moved(self.frame.fifths)

    def _step(self, index: int) -> list[Token]:
        """A bar as it stands in the context: its notes, then the chords of the bar before it."""
        chords = [("harmony", None), *self.tokens.slots[index - 1]] if index else []
        return [*self.tokens.bar(index, chords=False), *chords]

    def write(self) -> Steps[list[list[Chord | None]]]:
        tokens = self.tokens
        header = tokens.opening("harmonize", True, self.marks)
        written, full_bars = [], 0
        for index, bar in enumerate(self.bars):
            if not self.context or len(self.context) > MOST_TOKENS:
                self.recall(header, [BODY], index + 1, self._step)
            self.put(*tokens.run(index + 1, index + 2, chords=False), ("harmony", None))
            kinds = [kind for kind, _ in tokens.places[index]]
            if self.follows_a_jump(index):
                self.sounding = None
            given = self.request.chords_in(full_bars, self.sheet.key.tonic)
            if "bar" not in kinds:  # a pickup
                self.put(*(slots := [SAME, SAME]))
            elif given:
                slots = self._put_given(bar, given)
            else:
                slots = yield from self._choose(index)
            chords = [None if token == SAME else self._chord(token) for token in slots]
            written.append(
                [c and given[half] for half, c in enumerate(chords)] if given else chords
            )
            tokens.slots[index], full_bars = slots, full_bars + ("bar" in kinds)
            self.finished.append(bar)
        return written

    def _put_given(self, bar: Bar, chords: Sequence[Chord]) -> list[Token]:
        count = 1 if second_half(bar) is None else 2
        slots = [*(chord_token(chord, self.frame) for chord in chords[:count]), SAME][:2]
        self.put(*slots)
        return slots

    def _choose(self, index: int) -> Steps[list[Token]]:
        bar, slots = self.bars[index], []
        middle = second_half(bar)
        for half, others in enumerate(self.accompaniment.halves(index)):
            weights = _weights(bar, middle or 0, None) if half else _weights(bar, 0, middle)
            if half and middle is None:
                mask = self.vocabulary.mask("same")
            elif others.any():
                mask = self._spelled(2 * others + weights)
            else:
                mask = self._fitting(weights, half)
            token = yield from self.pick(mask)
            if token != SAME and not others.any():
                token = chord_token(self.coloured(self._chord(token)), self.frame)
            slots.append(token)
            self.sounding = self.sounding if token == SAME else self.output[-1]
        return slots

    def _fitting(self, weights: Weights, half: int) -> Mask:
        fits = self.triads @ weights
        mask = self.vocabulary.mask("chord") & (fits >= min(LEAST_FIT, fits.max()))
        if self.sounding is not None:
            least = LEAST_FIT_TO_STAY if half else LEAST_FIT
            mask[self.vocabulary.ids[SAME]] = fits[self.sounding] >= min(least, fits.max())
        return mask

    def _spelled(self, weights: Weights) -> Mask:
        """The chords that the voices play, with no added note that none of them has."""
        fits = self.triads @ weights * np.where(self.has_third, 1, SUSPENSION_DOUBT)
        heard = (self.added_tones @ (weights == 0)) == 0
        mask = self.vocabulary.mask("chord") & heard & (fits >= NEAR_THE_BEST * fits[heard].max())
        mask[self.vocabulary.ids[SAME]] = self.sounding is not None and mask[self.sounding]
        return mask
