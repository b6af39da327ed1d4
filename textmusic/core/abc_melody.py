"""The grammar inside a bar: notes, rests, ties, tuplets and chord symbols that fill it exactly."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cached_property
from math import ceil, inf
from typing import Any, NamedTuple, TypeVar

import numpy as np

from .abc_changes import with_seventh
from .abc_encoding import LENGTHS, PITCHES, TUPLETS, chord_token, chord_tokens
from .abc_marks import PLAIN, Marks, has_seventh, least, most
from .abc_ornaments import (
    GRACES,
    ORNAMENT_KINDS,
    SIGNS,
    add_slur,
    is_ornamented,
    scale_pitch,
)
from .abc_score import ONE, Bar, Note
from .abc_sheet import TICKS, Frame, ticks
from .grammar import Grammar, Steps
from .plan_tokens import condition_code
from .theory import Chord, Key, Meter, Pitch
from .vocabulary import Mask, Vocabulary

T = TypeVar("T")

# The most tokens that a bar takes, with its share of a section's marks, when the budget is tight.
HURRIED_BAR_TOKENS = 32
PLAYABLE = (48, 96)  # the MIDI pitches of a melody, unless a range is asked for
_NATURALS = tuple(pitch for pitch in PITCHES if not pitch.alter)
MOST_ASKS = 12  # for an ornament on one note, when the tune has fallen behind its plan
_ORNAMENT_STEPS = frozenset(range(-3, 4))
ORNAMENT_REACH = 9  # the most semitones that those steps can span, however both ends are altered

# What may stand before a note, in order. Each is optional.
START, CHORD, BASS, TUPLET, LENGTH = range(5)


class Span(NamedTuple):
    """A stretch of a bar. It starts a note, which is under `chord` and on `pitch`, if given."""

    ticks: int
    chord: Chord | None = None
    pitch: Pitch | None = None


class Tally(NamedTuple):
    """Of all that has been written."""

    lowest: int = 127
    highest: int = 0
    notes: int = 0
    ornaments: int = 0
    slurs: int = 0
    chords: int = 0
    sevenths: int = 0
    chord: Chord | None = None  # the one in force


class MelodyGrammar(Grammar[T]):
    """Writes bars of melody; subclasses say which bars."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        super().__init__(vocabulary)
        self.key, self.meter = Key(), Meter()
        self.frame = Frame(self.key, Frame.CENTRES[0])
        self.pitch_range = 0, 127
        self.pitches = vocabulary.mask("note")
        self.numbers = np.zeros(len(vocabulary), int)  # the MIDI pitch of each note token
        self.held: Marks = PLAIN  # the levels that masks hold the notes to
        self.least_sevenths = 0.0  # the share of chords that are given one, if they lack it
        self.most_sevenths = inf  # the share past which they are not offered
        self.signs: Sequence[str] = SIGNS  # those that may be written
        self.tally = Tally()
        self.free_chords = False  # whether the model may add chord symbols
        self.owes_chord = False  # whether it has to, before the next note
        self.last: Note | None = None  # the note that a tie or a slur could come from
        self.silent_bars = 0
        self.sounded = False
        self.bars_owed = 0

    def beat(self, meter: Meter) -> float:
        return float(meter.pulse)

    def place(self, frame: Frame, pitch_range: tuple[int, int] | None = None) -> None:
        """Set where notes are written, and keep to pitches that are in range and easy to read."""
        low, high = self.pitch_range = pitch_range or PLAYABLE
        self.frame = frame
        numbers = {pitch: frame.outward(pitch).midi for pitch in PITCHES}
        self.numbers[self.vocabulary.encode(("note", p) for p in PITCHES)] = [*numbers.values()]
        allowed = [pitch for pitch in PITCHES if low <= numbers[pitch] <= high]
        self.pitches = self.vocabulary.mask("note", allowed or PITCHES)

    def follow(self, marks: Marks, held: Marks) -> None:
        """Tell the model of `marks` from here on, and hold its notes to the levels in `held`."""
        self.condition, self.held = condition_code(self.vocabulary, marks), held
        if held.get("accidentals") == 0:
            self.pitches = self.pitches & self.vocabulary.mask("note", _NATURALS)

    @property
    def hurried(self) -> bool:
        """Whether only the shortest way to the end still fits the token budget."""
        return self.budget - len(self.output) <= HURRIED_BAR_TOKENS * (self.bars_owed + 1)

    def best_bar(self, write: Callable[[], Steps[Bar]], worth: Callable[[Bar], int]) -> Steps[Bar]:
        """Draw a bar again until it has had as many draws as its worst fault is `worth`."""
        bookmark, before = self.bookmark(), self.last
        state = self.tally, self.silent_bars, self.sounded, self.owes_chord
        joins = before and (before.tied, before.slurs_opened, before.slurs_closed)
        bar, draws = (yield from write()), 1
        while draws < worth(bar):
            self.go_back(bookmark)
            self.finished.pop()
            self.tally, self.silent_bars, self.sounded, self.owes_chord = state
            self.last = before
            if before and joins:
                before.tied, before.slurs_opened, before.slurs_closed = joins
            bar, draws = (yield from write()), draws + 1
        return bar

    def write_bar(self, length: int, chords: Sequence[Chord] = ()) -> Steps[Bar]:
        """A bar of `length` ticks. Given `chords` fall on its start and its second half."""
        middle = ticks(self.meter.midpoint) // 3 * 3
        lengths = [middle, length - middle] if len(chords) > 1 and middle < length else [length]
        given: list[Chord | None] = [*chords, None]
        return self.write_spans([Span(*each) for each in zip(lengths, given, strict=False)])

    def write_spans(self, spans: Sequence[Span]) -> Steps[Bar]:
        notes: list[Note] = []
        current = 0
        for span in spans:
            current = yield from self._write_span(notes, span, current)
        self.silent_bars = 0 if any(note.pitches for note in notes) else self.silent_bars + 1
        self.finished.append(bar := Bar(notes, self.key, self.meter))
        return bar

    def _write_span(self, notes: list[Note], span: Span, current: int) -> Steps[int]:
        """`current` is the length in force, here and in the return value."""
        left, chord, pitch = span
        stage, ratio, tuplet, inner = START, ONE, None, 0  # `inner` notes are left in the tuplet
        if chord:
            self.put(*chord_tokens(chord, self.frame))
            stage = BASS
        while left or inner:
            # No piece opens with silence, or rests for three bars on end.
            closing = inner == 1 and not left if inner else current == left
            may_rest = not closing or (self.sounded and self.silent_bars < 2)
            may_rest = may_rest or any(note.pitches for note in notes)
            sounds = self._sounds(may_rest, pitch)
            kind, value = yield from self.pick(self._options(stage, current, left, inner, sounds))
            if kind == "chord":
                chord, stage = self.coloured(Chord(*value).moved(self.frame.fifths)), CHORD
                self.owes_chord = False
            elif kind == "bass" and chord:
                bass = Chord(value).moved(self.frame.fifths).root
                chord, stage = chord._replace(bass=None if bass == chord.root else bass), BASS
            elif kind == "tuplet":
                (inner, q, current), stage = value, TUPLET
                left, ratio, tuplet = left - q * current, Fraction(q, inner), (inner, q, inner)
            elif kind == "length":
                current, stage = value, LENGTH
            else:
                before = self.last
                notes.append(self._note(kind, value, Fraction(current, TICKS) * ratio, chord))
                notes[-1].ratio, notes[-1].tuplet = ratio, tuplet
                if kind == "note":
                    yield from self.write_ornaments(notes, before)
                left, inner = (left, inner - 1) if inner else (left - current, 0)
                stage, ratio, tuplet, chord = START, ratio if inner else ONE, None, None
                pitch = None
        return current

    def _sounds(self, may_rest: bool, pitch: Pitch | None) -> Mask:
        """The notes, rests and ties that may come next."""
        vocabulary, tally = self.vocabulary, self.tally
        if pitch and (token := ("note", self.frame.inward(pitch))) in vocabulary.ids:
            return vocabulary.only(token)
        widest = most("range", self.held)
        near = (self.numbers >= tally.highest - widest) & (self.numbers <= tally.lowest + widest)
        mask = self.pitches & near
        if may_rest:
            mask |= vocabulary.mask("rest")
        if self.last and self.last.pitches:
            mask |= vocabulary.mask("hold")
        return mask

    def _options(self, stage: int, current: int, left: int, inner: int, sounds: Mask) -> Mask:
        vocabulary, hurried = self.vocabulary, self.hurried
        if self.owes_chord and stage == START:
            return self._chords()
        lengths = [] if inner or stage == LENGTH else [n for n in LENGTHS if n <= left]
        lengths = lengths[-1:] if hurried else lengths
        mask = vocabulary.mask("length", [length for length in lengths if length != current]).copy()
        if not lengths or current in lengths:
            mask |= sounds
        if hurried:
            return mask
        if stage == START and self.free_chords:
            mask |= self._chords()
        if stage == CHORD:
            mask |= vocabulary.mask("bass")
        if stage < TUPLET and not inner and self.held.get("tuplets") != 0:
            mask |= vocabulary.mask("tuplet", [t for t in TUPLETS if t[1] * t[2] <= left])
        return mask

    def _chords(self) -> Mask:
        if self.tally.sevenths > self.most_sevenths * self.tally.chords:
            return self._without_sevenths
        return self.vocabulary.mask("chord")

    @cached_property
    def _without_sevenths(self) -> Mask:
        chords = self.vocabulary.values["chord"]
        return self.vocabulary.mask("chord", [c for c in chords if not has_seventh(Chord(*c))])

    def coloured(self, chord: Chord) -> Chord:
        """The chord just drawn, with a seventh if the tune would otherwise fall short of them."""
        tally = self.tally
        if tally.sevenths < self.least_sevenths * (tally.chords + 1):
            chord = with_seventh(chord, self.key)
            self.go_back((len(self.context) - 1, len(self.output) - 1))
            self.put(chord_token(chord, self.frame))
        sevenths = tally.sevenths + has_seventh(chord)
        self.tally = tally._replace(chords=tally.chords + 1, sevenths=sevenths)
        return chord

    def outward(self, value: tuple[int, int]) -> Pitch:
        """A note token's pitch in the tune's own key, respelled if it would be doubly altered."""
        pitch = self.frame.outward(Pitch(*value))
        return pitch if abs(pitch.alter) < 2 else Pitch.from_midi(pitch.midi)

    def _note(
        self, kind: str, value: tuple[int, int], length: Fraction, chord: Chord | None
    ) -> Note:
        note, tally = Note((), length, chord=chord), self.tally
        if kind == "hold" and self.last:
            note.pitches = self.last.tied = self.last.pitches
            self.last.marks = ()  # abc2midi cannot tie a staccato, or a trill over a bar line
            if self.last.slurs_closed:
                add_slur(self.last, note)
        elif kind == "note":
            note.pitches, self.sounded = (self.outward(value),), True
            number = note.pitches[0].midi
            tally = tally._replace(
                lowest=min(tally.lowest, number), highest=max(tally.highest, number)
            )
        self.last, self.tally = note, tally._replace(chord=chord or tally.chord)
        return note

    def write_ornaments(self, notes: Sequence[Note], before: Note | None) -> Steps[None]:
        """Of the last of a bar's `notes`, whose token has just been written.

        The model is offered every other token too. Drawing one declines, and writes nothing.
        """
        note, kinds, asks = notes[-1], ORNAMENT_KINDS, self._asks()
        while not self.hurried and (offered := self._ornaments(kinds, notes, before)).any():
            index = yield offered | self._no_ornament
            kind, value = self.vocabulary.tokens[index]
            if kind in kinds:
                if kind == "sign" and value not in (signs := self._signs_for(note)):
                    value = signs[0]  # the model says where, and the user which
                self.put((kind, value))
                self._decorate(notes, before, kind, value)
                kinds = kinds[kinds.index(kind) + 1 :]
            else:
                asks = {name: count - 1 for name, count in asks.items()}
                kinds = tuple(each for each in kinds if asks.get(each, 0) > 0)
                kinds = () if is_ornamented(note) else kinds
        self.tally = self.tally._replace(
            notes=self.tally.notes + 1,
            ornaments=self.tally.ornaments + is_ornamented(note),
            slurs=self.tally.slurs + note.slurs_closed,
        )

    def _asks(self) -> dict[str, int]:
        """How often to ask for each kind. Asking again raises its odds wherever it suits."""
        owed_ornaments = least("ornaments", self.held) * (len(self.finished) + 4)
        owed_slurs = least("slurs", self.held) * (self.tally.notes + 16)
        ornaments, slurs = (
            min(1 + 2 * ceil(max(behind, 0)), MOST_ASKS)
            for behind in (owed_ornaments - self.tally.ornaments, owed_slurs - self.tally.slurs)
        )
        return {"slur": slurs, "grace": ornaments, "sign": ornaments}

    @cached_property
    def _no_ornament(self) -> Mask:
        return np.array([kind not in ORNAMENT_KINDS for kind, _ in self.vocabulary.tokens])

    def _ornaments(self, kinds: Sequence[str], notes: Sequence[Note], before: Note | None) -> Mask:
        """Those of `kinds` that the plan allows, and that keep within the range."""
        mask, held = np.zeros(len(self.vocabulary), bool), self.held
        if "slur" in kinds and held.get("slurs") != 0 and before and before.pitches:
            mask |= self.vocabulary.mask("slur")
        if "staccato" in kinds and held.get("staccatos") != 0:
            mask |= self.vocabulary.mask("staccato")
        if held.get("ornaments") == 0:
            return mask
        near = self._steps_in_range(notes)
        if "grace" in kinds:
            mask |= self.vocabulary.mask("grace", [g for g in GRACES if near.issuperset(g)])
        if "sign" in kinds and near >= {-1, 1} and self._signs_for(notes[-1]):
            mask |= self.vocabulary.mask("sign")
        return mask

    def _signs_for(self, note: Note) -> list[str]:
        """A roll takes a quarter note's time."""
        rolls = note.length >= 1 or "ornaments" not in self.held
        return [] if note.tied else [sign for sign in self.signs if rolls or sign != "roll"]

    def _steps_in_range(self, notes: Sequence[Note]) -> frozenset[int]:
        """Those from the last of `notes` that an ornament may take."""
        low, high = self.pitch_range
        if low + ORNAMENT_REACH <= notes[-1].pitches[0].midi <= high - ORNAMENT_REACH:
            return _ORNAMENT_STEPS
        steps = (n for n in _ORNAMENT_STEPS if low <= self._neighbour(notes, n).midi <= high)
        return frozenset(steps)

    def _neighbour(self, notes: Sequence[Note], steps: int) -> Pitch:
        return scale_pitch(notes[-1].pitches[0].step + steps, self.key, notes)

    def _decorate(self, notes: Sequence[Note], before: Note | None, kind: str, value: Any) -> None:
        note = notes[-1]
        if kind == "slur" and before:
            add_slur(before, note)
        elif kind == "grace":
            note.graces = tuple(self._neighbour(notes, steps) for steps in value)
        else:
            note.marks += (value or kind,)
