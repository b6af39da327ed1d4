"""The grammar that rewrites some bars of a tune, with the rest as context."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple, TypeVar

from ..core.abc_encoding import AbcVocabulary, SheetTokens, bar_tokens, note_tokens
from ..core.abc_marks import PLAIN, Marks, measure_marks
from ..core.abc_melody import PLAYABLE, MelodyGrammar, Span
from ..core.abc_score import Bar, Note
from ..core.abc_sheet import TICKS, Sheet, ticks
from ..core.abc_traits import nearest_marks
from ..core.grammar import Steps
from ..core.request import Request
from ..core.theory import Chord, Meter, Pitch
from ..core.vocabulary import Token

T = TypeVar("T")

BODY: Token = ("body", None)
KEPT_TOKENS, MOST_TOKENS = 500, 850  # of context: after it slides, and before
REACH = 5  # semitones that new notes may go beyond the tune's own range, where that is unusual


class Gap(NamedTuple):
    """A bar to write, by its index in the sheet. Its first `head` and last `tail` notes stay."""

    bar: int
    head: int = 0
    tail: int = 0
    same_rhythm: bool = False
    keeps_chords: bool = False
    marked: tuple[
        int, ...
    ] = ()  # the notes with signs or words over them: new ones start there too


class SheetGrammar(MelodyGrammar[T]):
    """Writes into a tune that exists, in its own manner unless the request's traits differ."""

    vocabulary: AbcVocabulary

    def __init__(self, vocabulary: AbcVocabulary, sheet: Sheet, request: Request) -> None:
        super().__init__(vocabulary)
        self.sheet, self.request, self.tokens = sheet, request, SheetTokens(sheet)
        self.bars, self.sounded = sheet.bars, True
        pitches = [
            note.pitches[0].midi for bar in self.bars for note in bar.notes if note.pitches
        ] or PLAYABLE
        usual = min(PLAYABLE[0], min(pitches) - REACH), max(PLAYABLE[1], max(pitches) + REACH)
        self.place(self.tokens.frame, request.pitch_range or usual)
        own = measure_marks(sheet, request.traits.get("type"))
        del own["sevenths"]  # which follow from the style, where chords are to be written
        self.marks: Marks = {**nearest_marks(own, request.traits), **PLAIN}
        self.follow(self.marks, PLAIN)

    def opening(self, task: str, chords: bool) -> list[Token]:
        """An edit may change the tune's length, so that is left unknown."""
        return self.tokens.opening(task, chords, self.marks, frozenset({"form", "bars"}))

    def follows_a_jump(self, index: int) -> bool:
        """Whether the player may come to a bar from another than the one before it."""
        return any(kind in ("section", "ending") for kind, _ in self.tokens.places[index])

    def bar_by_bar(self, header: list[Token]) -> Iterator[int]:
        """The index of each bar, after the tokens of its place. The caller writes its notes."""
        written: list[list[Token]] = []
        for index, bar in enumerate(self.bars):
            if not self.context or len(self.context) > MOST_TOKENS:
                self.recall(header, [BODY], index, written.__getitem__)
            start, self.key, self.meter = len(self.output), bar.key, bar.meter or Meter()
            self.put(*self.tokens.places[index])
            yield index
            written.append([self.vocabulary.tokens[each] for each in self.output[start:]])
            self.finished[index:] = [bar]

    def recall(
        self, header: list[Token], lead: list[Token], index: int, bar: Callable[[int], list[Token]]
    ) -> None:
        """Start the context anew: `header`, `lead`, then as many bars before `index` as fit."""
        body: list[Token] = []
        for earlier in reversed(range(index)):
            if len(body) > KEPT_TOKENS:
                break
            body[:0] = bar(earlier)
        music = [*lead, *body[-MOST_TOKENS:]]
        self.context = self.vocabulary.conditioned(header, music, self.marks)


class GapGrammar(SheetGrammar[dict[int, list[Note]]]):
    """Gives the new notes of each gap. With `infill`, the model sees the bars that follow."""

    def __init__(
        self,
        vocabulary: AbcVocabulary,
        sheet: Sheet,
        request: Request,
        gaps: Sequence[Gap],
        infill: bool,
    ) -> None:
        super().__init__(vocabulary, sheet, request)
        self.gaps = gaps
        self.infill = infill and gaps[-1].bar + 1 < len(self.bars)
        self.tie: tuple[tuple[Pitch, ...], ...] = (), ()  # into the next note: old and new pitches

    def write(self) -> Steps[dict[int, list[Note]]]:
        tokens, request, stop = self.tokens, self.request, self.gaps[-1].bar + 1
        chords = bool(request.chords) or (
            tokens.has_chords if request.lead_sheet is None else request.lead_sheet
        )
        self.free_chords = chords and not request.chords and not self.gaps[0].keeps_chords
        header = self.opening("infill" if self.infill else "compose", chords)
        lead = tokens.preview(stop, chords) if self.infill else [BODY]
        written, full_bars = {}, 0
        for gap in self.gaps:
            if not self.context or len(self.context) > MOST_TOKENS:
                self.recall(header, lead, gap.bar, lambda index: tokens.bar(index, chords))
            self.put(*(tokens.gap_place(gap.bar, stop) if self.infill else tokens.places[gap.bar]))
            bar = self.bars[gap.bar]
            self.key, self.meter = bar.key, bar.meter or Meter()
            counts = any(kind == "bar" for kind, _ in tokens.places[gap.bar]) and not gap.head
            given = request.chords_in(full_bars, self.sheet.key.tonic) if counts else ()
            full_bars += counts
            held = bool(gap.bar and gap.head and self.bars[gap.bar - 1].notes[-1].tied)
            notes = yield from self._write_gap(gap, held, given)
            written[gap.bar] = notes
            bar.notes[gap.head : len(bar.notes) - gap.tail] = notes
            tokens.notes[gap.bar] = list(note_tokens(bar, self.frame, held))
        return written

    def _write_gap(self, gap: Gap, held: bool, chords: Sequence[Chord]) -> Steps[list[Note]]:
        bar = self.bars[gap.bar]
        old = bar.notes[gap.head : len(bar.notes) - gap.tail]
        self.put(*bar_tokens(replace(bar, notes=bar.notes[: gap.head]), self.frame, held))
        self.last = None  # a tie from the bar before would change a note that is not ours
        length = sum((note.length for note in old), Fraction())
        if gap.same_rhythm or (length * TICKS) % 3:
            notes = yield from self._write_pitches(replace(bar, notes=old))
        elif not length:
            notes = []
        elif chords:
            notes = (yield from self.write_bar(ticks(length), chords)).notes
        else:
            notes = (yield from self.write_spans(_spans(old, gap))).notes
        self.put(
            *bar_tokens(replace(bar, notes=bar.notes[len(bar.notes) - gap.tail :]), self.frame)
        )
        return notes

    def _write_pitches(self, bar: Bar) -> Steps[list[Note]]:
        """New pitches for a rhythm that has to stay, ties and all, because words are sung to it."""
        notes = [replace(note) for note in bar.notes]
        for note, following in pairwise(notes):
            note.tied = note.tied if following.pitches == note.pitches else ()
        held = bool(notes and self.tie[0]) and self.tie[0] == notes[0].pitches
        drawn: list[Pitch] = []
        for token in bar_tokens(replace(bar, notes=notes), self.frame, held):
            if token[0] == "note":
                drawn.append(self.outward((yield from self.pick(self.pitches))[1]))
            else:
                self.put(token)
        for note in notes:
            old = note.pitches
            if old and old == self.tie[0]:
                note.pitches = self.tie[1]
            elif old and drawn:
                note.pitches = (drawn.pop(0),)
            self.tie = note.tied and old, note.pitches
            note.tied = note.tied and note.pitches
        self.finished.append(bar)
        return notes


def _spans(old: list[Note], gap: Gap) -> list[Span]:
    """The ticks from each marked note to the next, where the model can start one, and its chord."""
    starts: dict[int, Chord | None] = {}
    time = Fraction()
    for place, note in enumerate(old, gap.head):
        if not time or (place in gap.marked and not time * TICKS % 3):
            starts[ticks(time)] = note.chord if gap.keeps_chords else None
        time += note.length
    return [Span(stop - start, starts[start]) for start, stop in pairwise([*starts, ticks(time)])]
