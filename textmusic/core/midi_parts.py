"""Writing one part's phrase in one bar, under all that is asked of it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeVar

from .grammar import Grammar, Steps
from .instruments import UNPITCHED
from .midi_encoding import SongVocabulary, Window, read_phrase
from .midi_harmony import bass_tone, chord_tones, colour_tones, halves, sounding, tone_bits
from .midi_phrase import NOTE, NOTHING, Place, Voicing, phrase_grammar
from .midi_song import Phrase, Song, SongBar, bar_steps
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
        chord_role: How it keeps to the bar's chords, if they were asked for.
        completes_chords: Whether it has to play the tones of those chords that others have not.
    """

    closing: Token
    pitch_range: tuple[int, int]
    repeats: Mapping[int, Phrase]
    owed: bool = False
    since: int = 0
    fitting: Mask | None = None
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
        unpitched = self.window.song.parts[part] in UNPITCHED
        low, high = task.pitch_range
        tones = chord_tones(bar, task.chord_role, shift) if task.chord_role else None
        voicing = Voicing(unpitched, low - shift, high - shift, bar_steps(bar.meter), tones)
        begun = vocabulary.phrase_ids(bar.phrases[part], self.window.shifts[part])
        self.put_ids(begun)
        events = [event for token in begun for event in vocabulary.events[token]]
        place = Place(position=task.since - 1)
        if begun:
            place = Place(NOTE, max(task.since - 1, bar.phrases[part][-4]), top=voicing.high)
        lacking = self._lacking_tones(bar, shift, task.chord_role) if task.completes_chords else []
        while True:
            may_close = place.may_close and not (task.owed and place.state == NOTHING)
            if may_close and self.hurried:
                break
            mask = self.phrases.allowed(voicing, place)
            if task.fitting is not None and ((fit := mask & task.fitting).any() or may_close):
                mask = fit
            towards = self.phrases.towards(mask, place, *lacking[0]) if lacking else None
            if towards is not None:
                mask = towards
            elif lacking:  # there is no room left for them
                del lacking[0]
                continue
            else:
                mask[vocabulary.ids[task.closing]] = may_close
            if place.state == NOTHING and task.repeats:
                mask = mask | vocabulary.mask("repeat", task.repeats)
            kind, value = token = yield from self.pick(mask)
            if kind == "repeat":
                return task.repeats[value]
            if token == task.closing:
                del self.context[-1], self.output[-1]
                break
            events += vocabulary.events[self.output[-1]]
            place = self.phrases.advance(voicing, place, self.output[-1])
            lacking = _after(lacking, place.position, self.phrases.classes[self.output[-1]])
        return read_phrase(events, shift)

    def _lacking_tones(self, bar: SongBar, shift: int, role: str | None) -> list[tuple[range, int]]:
        """For each of a bar's chords, its steps, and bits for the tones that nobody plays."""
        if role == "bass":  # which owes only its own note, as the chord changes
            return [
                (steps[:1], tone_bits({bass_tone(chord)}, shift)) for steps, chord in halves(bar)
            ]
        parts = zip(self.window.song.parts, bar.phrases, strict=True)
        pitched = [phrase for name, phrase in parts if name not in UNPITCHED]
        lacking = []
        for steps, chord in halves(bar):
            heard = {pitch % 12 for pitch in sounding(pitched, steps)}
            if tones := colour_tones(chord) - heard:
                lacking.append((steps, tone_bits(tones, shift)))
        return lacking


def _after(
    lacking: Sequence[tuple[range, int]], position: int, played: int
) -> list[tuple[range, int]]:
    """What is still lacking once the pitch classes `played` have been struck at `position`."""
    left = [(steps, bits & ~played if position in steps else bits) for steps, bits in lacking]
    return [(steps, bits) for steps, bits in left if bits]
