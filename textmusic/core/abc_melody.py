"""The grammar inside a bar: notes, rests, ties, tuplets and chord symbols that fill it exactly."""

from collections.abc import Sequence
from fractions import Fraction
from typing import TypeVar

from .abc_encoding import LENGTHS, PITCHES, TUPLETS, chord_tokens
from .abc_score import ONE, Bar, Note
from .abc_sheet import TICKS, Frame, ticks
from .grammar import Grammar, Steps
from .theory import Chord, Key, Meter, Pitch
from .vocabulary import Mask, Vocabulary

T = TypeVar("T")

# The most tokens that a bar takes, with its share of a section's marks, when the budget is tight.
HURRIED_BAR_TOKENS = 32
PLAYABLE = (48, 96)  # the MIDI pitches of a melody, unless a range is asked for

# What may stand before a note, in order. Each is optional.
START, CHORD, BASS, TUPLET, LENGTH = range(5)


class MelodyGrammar(Grammar[T]):
    """Writes bars of melody; subclasses say which bars."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        super().__init__(vocabulary)
        self.key, self.meter = Key(), Meter()
        self.frame = Frame(self.key, Frame.CENTRES[0])
        self.pitches = vocabulary.mask("note")
        self.free_chords = False  # whether the model may add chord symbols
        self.owes_chord = False  # whether it has to, before the next note
        self.last: Note | None = None  # the note that a tie could come from
        self.silent_bars = 0
        self.sounded = False
        self.bars_owed = 0

    def beat(self, meter: Meter) -> float:
        return float(meter.pulse)

    def place(self, frame: Frame, pitch_range: tuple[int, int] | None = None) -> None:
        """Set where notes are written, and keep to pitches that are in range and easy to read."""
        low, high = pitch_range or PLAYABLE
        self.frame = frame
        allowed = [p for p in PITCHES if low <= frame.outward(p).midi <= high]
        self.pitches = self.vocabulary.mask("note", allowed or PITCHES)

    @property
    def hurried(self) -> bool:
        """Whether only the shortest way to the end still fits the token budget."""
        return self.budget - len(self.output) <= HURRIED_BAR_TOKENS * (self.bars_owed + 1)

    def write_bar(self, length: int, chords: Sequence[Chord] = ()) -> Steps[Bar]:
        """A bar of `length` ticks. Given `chords` fall on its start and its second half."""
        middle = ticks(self.meter.midpoint) // 3 * 3
        lengths = [middle, length - middle] if len(chords) > 1 and middle < length else [length]
        given: list[Chord | None] = [*chords, None]
        return self.write_spans(list(zip(lengths, given, strict=False)))

    def write_spans(self, spans: Sequence[tuple[int, Chord | None]]) -> Steps[Bar]:
        """A bar in which each span, of so many ticks, starts a note, under any chord given."""
        notes: list[Note] = []
        current = 0
        for length, chord in spans:
            current = yield from self._write_span(notes, length, current, chord)
        self.silent_bars = 0 if any(note.pitches for note in notes) else self.silent_bars + 1
        self.finished.append(bar := Bar(notes, self.key, self.meter))
        return bar

    def _write_span(
        self, notes: list[Note], left: int, current: int, chord: Chord | None
    ) -> Steps[int]:
        """Fill `left` ticks. `current` is the length in force, here and in the return value."""
        stage, ratio, tuplet, inner = START, ONE, None, 0  # `inner` notes are left in the tuplet
        if chord:
            self.put(*chord_tokens(chord, self.frame))
            stage = BASS
        while left or inner:
            # No piece opens with silence, or rests for three bars on end.
            closing = inner == 1 and not left if inner else current == left
            may_rest = not closing or (self.sounded and self.silent_bars < 2)
            may_rest = may_rest or any(note.pitches for note in notes)
            kind, value = yield from self.pick(self._options(stage, current, left, inner, may_rest))
            if kind == "chord":
                chord, stage = Chord(*value).moved(self.frame.fifths), CHORD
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
                notes.append(self._note(kind, value, Fraction(current, TICKS) * ratio, chord))
                notes[-1].ratio, notes[-1].tuplet = ratio, tuplet
                left, inner = (left, inner - 1) if inner else (left - current, 0)
                stage, ratio, tuplet, chord = START, ratio if inner else ONE, None, None
        return current

    def _options(self, stage: int, current: int, left: int, inner: int, may_rest: bool) -> Mask:
        vocabulary, hurried = self.vocabulary, self.hurried
        if self.owes_chord and stage == START:
            return vocabulary.mask("chord")
        lengths = [] if inner or stage == LENGTH else [n for n in LENGTHS if n <= left]
        lengths = lengths[-1:] if hurried else lengths
        mask = vocabulary.mask("length", [length for length in lengths if length != current]).copy()
        if not lengths or current in lengths:
            mask |= self.pitches
            if may_rest:
                mask |= vocabulary.mask("rest")
            if self.last and self.last.pitches:
                mask |= vocabulary.mask("hold")
        if hurried:
            return mask
        if stage == START and self.free_chords:
            mask |= vocabulary.mask("chord")
        if stage == CHORD:
            mask |= vocabulary.mask("bass")
        if stage < TUPLET and not inner:
            mask |= vocabulary.mask("tuplet", [t for t in TUPLETS if t[1] * t[2] <= left])
        return mask

    def outward(self, value: tuple[int, int]) -> Pitch:
        """A note token's pitch in the tune's own key, respelled if it would be doubly altered."""
        pitch = self.frame.outward(Pitch(*value))
        return pitch if abs(pitch.alter) < 2 else Pitch.from_midi(pitch.midi)

    def _note(
        self, kind: str, value: tuple[int, int], length: Fraction, chord: Chord | None
    ) -> Note:
        pitches: tuple[Pitch, ...] = ()
        if kind == "hold" and self.last:
            pitches = self.last.tied = self.last.pitches
        elif kind == "note":
            pitches = (self.outward(value),)
            self.sounded = True
        self.last = Note(pitches, length, chord=chord)
        return self.last
