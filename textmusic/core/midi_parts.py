"""Writing one part's phrase in one bar, under all that is asked of it."""

from collections.abc import Mapping
from typing import NamedTuple, TypeVar

import numpy as np

from .grammar import Grammar, Steps
from .instruments import UNPITCHED
from .midi_encoding import SongVocabulary, Window, read_phrase
from .midi_harmony import chord_tones, colour_tones, halves, sounding, tone_bits
from .midi_phrase import ANY_NOTE, NOTE, NOTHING, Need, Place, Voicing, phrase_grammar
from .midi_song import Phrase, Song, SongBar, bar_steps
from .plan_patterns import Figure
from .theory import Key
from .vocabulary import Mask, Token

T = TypeVar("T")


class PhraseTask(NamedTuple):
    """
    Attributes:
        closing: The token that ends the phrase, which the caller then writes.
        repeats: The earlier phrases that it may be, by how many bars ago.
        owed: Whether it must have a note.
        since: The step from which it is written. Earlier notes are already in the bar.
        fitting: The tokens that its manner allows.
        figure: What its pattern requires and rules out.
        chord_role: How it keeps to the bar's chords, if they were asked for.
        completes_chords: Whether it has to play the tones of those chords that others have not.
    """

    closing: Token
    pitch_range: tuple[int, int]
    repeats: Mapping[int, Phrase]
    owed: bool = False
    since: int = 0
    fitting: Mask | None = None
    figure: Figure | None = None
    chord_role: str | None = None
    completes_chords: bool = False


class PartGrammar(Grammar[T]):
    vocabulary: SongVocabulary

    def __init__(self, vocabulary: SongVocabulary) -> None:
        super().__init__(vocabulary)
        self.phrases = phrase_grammar(vocabulary)
        self.window = Window(vocabulary, Song([], 120), Key())
        self.reserve = 0  # the part of the budget that later bars need

    @property
    def hurried(self) -> bool:
        return self.budget - len(self.output) <= self.reserve

    def write_phrase(self, bar: SongBar, part: int, task: PhraseTask) -> Steps[Phrase]:
        vocabulary, shift = self.vocabulary, self.window.shifts[part] or 0
        voicing, needs = self._voicing(bar, part, task), self._needs(bar, shift, task)
        begun = vocabulary.phrase_ids(bar.phrases[part], self.window.shifts[part])
        self.put_ids(begun)
        events = [event for token in begun for event in vocabulary.events[token]]
        place = Place(position=task.since - 1)
        if begun:
            place = Place(NOTE, max(task.since - 1, bar.phrases[part][-4]), top=voicing.high)
        while True:
            may_close = place.may_close and not (task.owed and place.state == NOTHING)
            if may_close and self.hurried:
                break
            mask, unfinished = self._next_notes(voicing, place, needs, task)
            mask[vocabulary.ids[task.closing]] = (may_close and not unfinished) or not mask.any()
            if place.state == NOTHING and task.repeats:
                mask |= vocabulary.mask("repeat", task.repeats)
            kind, value = token = yield from self.pick(mask)
            if kind == "repeat":
                return task.repeats[value]
            if token == task.closing:
                del self.context[-1], self.output[-1]
                break
            drawn = self.output[-1]
            events += vocabulary.events[drawn]
            place = self.phrases.advance(voicing, place, drawn)
            left = (need.after(place.position, self.phrases.bits[drawn]) for need in needs)
            needs = [need for need in left if need]
        return read_phrase(events, shift)

    def _next_notes(
        self, voicing: Voicing, place: Place, needs: list[Need], task: PhraseTask
    ) -> tuple[Mask, bool]:
        """The tokens that may come next, and whether the phrase still owes something."""
        mask, owes = self.phrases.allowed(voicing, place, task.fitting), False
        due = None
        for need in needs:  # the first that can be met, and those that fall with it
            if due is not None and need.steps.start >= due:
                break
            if (towards := self.phrases.towards(mask, place, need, voicing.drums)) is not None:
                mask, owes, due = towards, True, min(due or voicing.steps, need.steps.stop)
        if (thicker := self.phrases.thickening(mask, place, voicing)) is not None:
            return thicker, True
        return mask, owes

    def _voicing(self, bar: SongBar, part: int, task: PhraseTask) -> Voicing:
        shift, figure = self.window.shifts[part] or 0, task.figure
        low, high = task.pitch_range
        unpitched = self.window.song.parts[part] in UNPITCHED
        tones = chord_tones(bar, task.chord_role, shift) if task.chord_role else None
        voicing = Voicing(unpitched, low - shift, high - shift, bar_steps(bar.meter), tones)
        if figure is None:
            return voicing
        if tones is not None:  # where they disagree on a note, the stated chord wins
            agreed = np.where(figure.tones & tones, figure.tones & tones, tones)
            tones = np.where(figure.tones, agreed, 0)
        elif (figure.tones != ANY_NOTE).any():
            tones = figure.tones
        return Voicing(
            *voicing[:4], tones, figure.fewest, figure.most, figure.most_onsets, figure.motion
        )

    def _needs(self, bar: SongBar, shift: int, task: PhraseTask) -> list[Need]:
        """Its pattern's, and those of the bar's chords, in order."""
        needs = list(task.figure.needs) if task.figure else []
        parts = zip(self.window.song.parts, bar.phrases, strict=True)
        pitched = [phrase for name, phrase in parts if name not in UNPITCHED]
        for steps, chord in halves(bar) if task.completes_chords else ():
            if task.chord_role == "bass":  # which owes only its own note, as the chord changes
                needs.append(Need(steps[:1], ANY_NOTE))
            elif tones := colour_tones(chord) - {pitch % 12 for pitch in sounding(pitched, steps)}:
                needs.append(Need(steps, tone_bits(tones, shift), every=True))
        return sorted(needs, key=lambda need: need.steps.start)
