"""Lead sheets as tokens. `docs/tokens.md` shows the layout; `abc_grammar.py` reads it back."""

from collections.abc import Hashable, Iterator
from fractions import Fraction

from .abc_score import Bar
from .abc_sheet import (
    LABELS,
    MAX_ENDING_BARS,
    MAX_SECTION_BARS,
    Frame,
    Sheet,
    ticks,
)
from .grammar import COMMON_TOKENS, MAX_GAP, Header
from .theory import METERS, QUALITIES, Chord, Meter, Pitch, nearest_spelling
from .vocabulary import END, Token, Vocabulary

LENGTHS = (3, 6, 9, 12, 18, 24, 36, 48, 72, 96, 144, 192, 288)
# p notes in the time of q, and the written length of each
TUPLETS = (
    *((3, 2, unit) for unit in (6, 12, 24, 48, 96)),
    *((2, 3, unit) for unit in (12, 24, 48)),
    *((4, 3, unit) for unit in (12, 24)),
    *((p, q, unit) for p, q in ((5, 2), (5, 3), (5, 4), (6, 4), (7, 4)) for unit in (6, 12, 24)),
)
PICKUPS = tuple(range(0, 289, 6))
STEPS = range(20, 51)
PITCHES = tuple(
    Pitch(step, alter)
    for step in STEPS
    for alter in (-1, 0, 1)
    if -6 <= Pitch(step, alter).fifths <= 11
)
ROOTS = range(-6, 11)
FORMS = (
    *("A", "AA", "AB", "AAB", "ABB", "ABA", "ABC", "AABB", "AABA", "ABAB", "ABAC", "ABCD"),
    *("AABC", "AABBC", "AABCC", "AABBCC", "AABBAA", "AABBCCDD", "AABBCCDDEE"),
)
MAX_COUNTED_BARS = 128
PREVIEW_BARS = 4
CADENCE_BARS = 2  # that close a tune. Each is marked, since the last section began long before.

ABC_TOKENS: list[Token] = [
    *COMMON_TOKENS,
    *(("chords", shown) for shown in (False, True)),
    *(("centre", step) for step in Frame.CENTRES),
    *(("octave", octave) for octave in Frame.OCTAVES),
    *(("form", form) for form in (None, *FORMS)),
    *(("bars", count) for count in (None, *range(1, MAX_COUNTED_BARS + 1))),
    *(("lead_in", length) for length in PICKUPS),
    *(("last", last) for last in (False, True)),
    *(("section", (label, times)) for label in LABELS for times in (1, 2)),
    *(("endings", bars) for bars in range(MAX_ENDING_BARS + 1)),
    *(("ending", number) for number in (1, 2)),
    *(("bar", left) for left in (None, *range(1, MAX_SECTION_BARS + 1))),
    *(("pickup", length) for length in PICKUPS),
    *(("short", length) for length in PICKUPS),
    *(("length", length) for length in LENGTHS),
    *(("tuplet", tuplet) for tuplet in TUPLETS),
    *(("note", pitch) for pitch in PITCHES),
    ("rest", None),
    ("hold", None),
    *(("chord", (root, quality)) for root in ROOTS for quality in QUALITIES),
    *(("bass", root) for root in ROOTS),
    ("harmony", None),
    ("same", None),
]


class AbcVocabulary(Vocabulary):
    def traits(self, token: Token) -> list[Hashable]:
        if token[0] == "note":
            step, alter = token[1]
            return [token, "note", ("step", step), ("degree", step % 7, alter)]
        return super().traits(token)


def _root(fifths: int) -> int:
    return fifths if fifths in ROOTS else nearest_spelling(fifths, 2)


def chord_token(chord: Chord, frame: Frame) -> Token:
    return "chord", (_root(chord.root - frame.fifths), chord.simplified().quality)


def chord_tokens(chord: Chord, frame: Frame) -> list[Token]:
    bass = [] if chord.bass is None else [("bass", _root(chord.bass - frame.fifths))]
    return [chord_token(chord, frame), *bass]


def _pitch_token(pitch: Pitch, frame: Frame) -> Token:
    step, alter = pitch = frame.inward(pitch)
    if not -6 <= pitch.fifths <= 11:
        step, alter = Pitch.from_midi(pitch.midi)
    while step not in STEPS:
        step += 7 if step < STEPS[0] else -7
    return "note", (step, alter)


def split_length(length: int) -> list[int]:
    """Lengths that one note head can show, longest first, which add up to `length` ticks."""
    parts = []
    while length >= LENGTHS[0]:
        parts.append(max(part for part in LENGTHS if part <= length))
        length -= parts[-1]
    return parts


def bar_tokens(bar: Bar, frame: Frame, held: bool = False, chords: bool = True) -> list[Token]:
    """A bar's notes. A length is written when it changes; `held` ties in the first note."""
    tokens: list[Token] = []
    current, unit = None, None  # `unit` is the one length that a tuplet's notes have
    for index, note in enumerate(bar.notes):
        if chords and note.chord:
            tokens += chord_tokens(note.chord, frame)
        if note.tuplet:
            p, q, count = note.tuplet
            sounding = sum((n.length for n in bar.notes[index : index + count]), Fraction())
            unit = ticks(sounding / q)
            if (p, q, unit) in TUPLETS:
                tokens.append(("tuplet", (p, q, current := unit)))
        if note.ratio == 1:
            lengths = split_length(ticks(note.length))
        else:
            written = ticks(note.length / note.ratio)
            lengths = [unit] * (written // unit) if unit in LENGTHS else split_length(written)
        for length in lengths:
            if length != current:
                tokens.append(("length", current := length))
            if not note.pitches:
                tokens.append(("rest", None))
            else:
                tokens.append(("hold", None) if held else _pitch_token(max(note.pitches), frame))
            held = True
        held = bool(note.tied)
    return tokens


def chord_slots(bar: Bar, frame: Frame) -> list[Token]:
    """The chord that starts the bar and the one that starts its second half, where they change."""
    slots: list[Token] = [("same", None), ("same", None)]
    time, middle = Fraction(), (bar.meter or Meter()).midpoint
    for note in bar.notes:
        half = int(2 * time > middle)
        if note.chord and (slots[half][0] == "same" or time == middle):
            slots[half] = chord_token(note.chord, frame)
        time += note.length
    return slots


def _pickup(length: Fraction) -> int:
    return min(max(ticks(length) // 6 * 6, 0), PICKUPS[-1])


def layout(sheet: Sheet, mixed: bool) -> Iterator[tuple[list[Token], Bar]]:
    """Each written bar, after the tokens that say where it stands."""
    marks: list[Token] = [("lead_in", _pickup(sheet.lead_in.length) if sheet.lead_in else 0)]
    if sheet.lead_in:
        yield marks, sheet.lead_in
        marks = []
    for section in sheet.sections:
        ending = len(section.endings[0]) if section.endings else 0
        marks.append(("last", section is sheet.sections[-1]))
        marks.append(("section", (section.label, 1 + section.repeated)))
        marks += [("endings", min(ending, MAX_ENDING_BARS))] if section.repeated else []
        marks.append(("pickup", _pickup(section.pickup.length) if section.pickup else 0))
        if section.pickup:
            yield marks, section.pickup
            marks = []
        for number, run in enumerate([section.body, *section.endings]):
            marks += [("ending", number)] if number else []
            closing = section is sheet.sections[-1] and number == len(section.endings)
            for index, bar in enumerate(run):
                left = len(run) - index + (0 if number else ending)
                marks.append(("bar", left if left <= MAX_SECTION_BARS else None))
                marks += [("last", True)] if closing and left <= CADENCE_BARS else []
                marks += [("meter", bar.meter if bar.meter in METERS else None)] if mixed else []
                if left == 1:
                    marks.append(("short", _pickup((bar.meter or Meter()).quarters - bar.length)))
                yield marks, bar
                marks = []


class SheetTokens:
    """A sheet's tokens, kept bar by bar so that each task can lay them out in its own way."""

    def __init__(self, sheet: Sheet) -> None:
        self.header = Header(sheet.key, sheet.meter, sheet.tempo)
        self.form, self.played = sheet.form, sheet.played
        self.frame = Frame.around(sheet.key, sheet.bars)
        self.mixed = any(bar.meter != sheet.meter for bar in sheet.bars)
        self.marks: list[list[Token]] = []
        self.notes: list[list[Token]] = []
        self.slots: list[list[Token]] = []
        held = False
        for marks, bar in layout(sheet, self.mixed):
            self.marks.append(marks)
            self.notes.append(bar_tokens(bar, self.frame, held))
            self.slots.append(chord_slots(bar, self.frame))
            held = bool(bar.notes[-1].tied)
        self.has_chords = any(token[0] == "chord" for notes in self.notes for token in notes)

    def opening(
        self, task: str, chords: bool, unknown: frozenset[str] = frozenset()
    ) -> list[Token]:
        """The header, with the `unknown` fields blanked."""
        header = self.header._replace(**dict.fromkeys(unknown & set(Header._fields)))
        counted = self.played <= MAX_COUNTED_BARS and "bars" not in unknown
        return [
            *header.tokens(task),
            ("mixed", self.mixed),
            ("chords", chords),
            ("centre", self.frame.centre),
            ("octave", self.frame.octave),
            ("form", self.form if self.form in FORMS and "form" not in unknown else None),
            ("bars", self.played if counted else None),
        ]

    def bar(self, index: int, chords: bool = True) -> list[Token]:
        notes = self.notes[index]
        return self.marks[index] + [t for t in notes if chords or t[0] not in ("chord", "bass")]

    def run(self, start: int, stop: int, chords: bool = True) -> list[Token]:
        indices = range(start, min(stop, len(self.notes)))
        return [token for index in indices for token in self.bar(index, chords)]

    def composed(self, chords: bool = True) -> list[Token]:
        return [("body", None), *self.run(0, len(self.notes), chords), END]

    def harmonized(self) -> list[Token]:
        """The melody, with each bar's chords one bar late, so that they know what comes next."""
        tokens: list[Token] = [("body", None), *self.bar(0, chords=False)]
        for index, slots in enumerate(self.slots):
            tokens += [*self.run(index + 1, index + 2, chords=False), ("harmony", None), *slots]
        return [*tokens, END]

    def preview(self, stop: int, chords: bool = True) -> list[Token]:
        """The bars that follow a gap, shown ahead of the tune."""
        return [("after", None), *self.run(stop, stop + PREVIEW_BARS, chords), ("body", None)]

    def gap_marks(self, index: int, stop: int) -> list[Token]:
        return [*self.marks[index], ("gap", min(stop - index, MAX_GAP))]

    def infilled(self, start: int, stop: int, chords: bool = True) -> list[Token]:
        tokens = [*self.preview(stop, chords), *self.run(0, start, chords)]
        for index in range(start, stop):
            tokens += (
                self.gap_marks(index, stop) + self.bar(index, chords)[len(self.marks[index]) :]
            )
        return tokens
