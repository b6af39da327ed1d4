"""Lead sheets as tokens. `docs/tokens.md` shows the layout; `abc_grammar.py` reads it back."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from fractions import Fraction

from .abc_marks import (
    MARK_TOKENS,
    MARKS,
    MEASURED,
    STYLE,
    Marks,
    mark_tokens,
    measure_marks,
    style_marks,
)
from .abc_ornaments import ORNAMENT_TOKENS, ornament_tokens, slurred_notes
from .abc_score import Bar
from .abc_seconds import SECOND_TOKENS
from .abc_sheet import (
    LABELS,
    MAX_ENDING_BARS,
    MAX_SECTION_BARS,
    Frame,
    Sheet,
    ticks,
)
from .grammar import COMMON_TOKENS, MAX_GAP, Header
from .plan_tokens import condition_code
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
    *MARK_TOKENS,
    *ORNAMENT_TOKENS,
    *SECOND_TOKENS,
]
CHORD_KINDS = ("chord", "bass")
SOUNDING = ("note", "hold")


class AbcVocabulary(Vocabulary):
    conditions = tuple(MARKS)

    @property
    def has_plans(self) -> bool:
        """False for a checkpoint of version 1, which has no marks, ornaments or second voices."""
        return "type" in self.values

    def known(self, tokens: Iterable[Token]) -> list[Token]:
        """Without those that an older checkpoint lacks."""
        return [token for token in tokens if token in self.ids]

    def conditioned(self, opening: list[Token], body: list[Token], marks: Marks) -> list[int]:
        """The ids of a sequence whose body carries `marks`."""
        code = condition_code(self, marks)
        return self.encode(self.known(opening)) + [i + code for i in self.encode(body)]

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


def bar_tokens(bar: Bar, frame: Frame, held: bool = False) -> list[Token]:
    """A bar's plain notes. `held` ties in the first."""
    return [token for tokens in note_tokens(bar, frame, held) for token in tokens]


def note_tokens(bar: Bar, frame: Frame, held: bool = False) -> Iterator[list[Token]]:
    """Those of each note in a bar. A length is written when it changes."""
    current, unit = None, None  # `unit` is the one length that a tuplet's notes have
    for index, note in enumerate(bar.notes):
        tokens = chord_tokens(note.chord, frame) if note.chord else []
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
        yield tokens


def split_after(tokens: list[Token], kinds: Sequence[str]) -> tuple[list[Token], list[Token]]:
    """A note's tokens, up to the first of these `kinds` and after it. With none, all are after."""
    cut = next((place for place, (kind, _) in enumerate(tokens, 1) if kind in kinds), 0)
    return tokens[:cut], tokens[cut:]


def without_chords(tokens: list[Token]) -> list[Token]:
    return [token for token in tokens if token[0] not in CHORD_KINDS]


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
    place: list[Token] = [("lead_in", _pickup(sheet.lead_in.length) if sheet.lead_in else 0)]
    if sheet.lead_in:
        yield place, sheet.lead_in
        place = []
    for section in sheet.sections:
        ending = len(section.endings[0]) if section.endings else 0
        place.append(("last", section is sheet.sections[-1]))
        place.append(("section", (section.label, 1 + section.repeated)))
        place += [("endings", min(ending, MAX_ENDING_BARS))] if section.repeated else []
        place.append(("pickup", _pickup(section.pickup.length) if section.pickup else 0))
        if section.pickup:
            yield place, section.pickup
            place = []
        for number, run in enumerate([section.body, *section.endings]):
            place += [("ending", number)] if number else []
            closing = section is sheet.sections[-1] and number == len(section.endings)
            for index, bar in enumerate(run):
                left = len(run) - index + (0 if number else ending)
                place.append(("bar", left if left <= MAX_SECTION_BARS else None))
                place += [("last", True)] if closing and left <= CADENCE_BARS else []
                place += [("meter", bar.meter if bar.meter in METERS else None)] if mixed else []
                if left == 1:
                    place.append(("short", _pickup((bar.meter or Meter()).quarters - bar.length)))
                yield place, bar
                place = []


class SheetTokens:
    """A sheet's tokens, kept bar by bar so that each task can lay them out in its own way."""

    def __init__(self, sheet: Sheet) -> None:
        self.header = Header(sheet.key, sheet.meter, sheet.tempo)
        self.form, self.played = sheet.form, sheet.played
        self.frame = Frame.around(sheet.key, sheet.bars)
        self.mixed = any(bar.meter != sheet.meter for bar in sheet.bars)
        self.places: list[list[Token]] = []
        self.notes: list[list[list[Token]]] = []  # each note's, in each bar
        self.ornaments: list[list[list[Token]]] = []
        self.slots: list[list[Token]] = []
        held, slurred = False, set(map(id, slurred_notes(sheet.bars)))
        for place, bar in layout(sheet, self.mixed):
            self.places.append(place)
            self.notes.append(list(note_tokens(bar, self.frame, held)))
            self.ornaments.append([ornament_tokens(n, id(n) in slurred) for n in bar.notes])
            self.slots.append(chord_slots(bar, self.frame))
            held = bool(bar.notes[-1].tied)
        self.has_chords = any(note.chord for bar in sheet.bars for note in bar.notes)

    def opening(
        self, task: str, chords: bool, marks: Marks, unknown: frozenset[str] = frozenset()
    ) -> list[Token]:
        """The header, with the `unknown` fields blanked."""
        header = self.header._replace(**dict.fromkeys(unknown & set(Header._fields)))
        counted = self.played <= MAX_COUNTED_BARS and "bars" not in unknown
        return [
            *header.tokens(task),
            *mark_tokens(STYLE, marks),
            ("mixed", self.mixed),
            ("chords", chords),
            ("centre", self.frame.centre),
            ("octave", self.frame.octave),
            ("form", self.form if self.form in FORMS and "form" not in unknown else None),
            ("bars", self.played if counted else None),
            *mark_tokens(MEASURED, marks),
        ]

    def bar(self, index: int, chords: bool = True) -> list[Token]:
        tokens = self.places[index] + [token for note in self.notes[index] for token in note]
        return tokens if chords else without_chords(tokens)

    def run(self, start: int, stop: int, chords: bool = True) -> list[Token]:
        indices = range(start, min(stop, len(self.notes)))
        return [token for index in indices for token in self.bar(index, chords)]

    def composed(self, chords: bool = True, ornaments: bool = True) -> list[Token]:
        tokens: list[Token] = [("body", None)]
        for place, notes, own in zip(self.places, self.notes, self.ornaments, strict=True):
            tokens += place
            for note, added in zip(notes, own, strict=True):
                lead, rest = split_after(note, ["note"]) if added and ornaments else ([], note)
                tokens += [*lead, *added, *rest] if lead else note
        return [*(tokens if chords else without_chords(tokens)), END]

    def seconded(self, line: Sequence[Token]) -> list[Token]:
        """The plain tune, with a token of `line` after each note that is no rest."""
        tokens, coming = [("body", None)], iter(line)
        for place, notes in zip(self.places, self.notes, strict=True):
            tokens += place
            for note in notes:
                lead, rest = split_after(note, SOUNDING)
                tokens += [*lead, next(coming), *rest] if lead else note
        return [*tokens, END]

    def harmonized(self) -> list[Token]:
        """The melody, with each bar's chords one bar late, so that they know what comes next."""
        tokens: list[Token] = [("body", None), *self.bar(0, chords=False)]
        for index, slots in enumerate(self.slots):
            tokens += [*self.run(index + 1, index + 2, chords=False), ("harmony", None), *slots]
        return [*tokens, END]

    def preview(self, stop: int, chords: bool = True) -> list[Token]:
        """The bars that follow a gap, shown ahead of the tune."""
        return [("after", None), *self.run(stop, stop + PREVIEW_BARS, chords), ("body", None)]

    def gap_place(self, index: int, stop: int) -> list[Token]:
        return [*self.places[index], ("gap", min(stop - index, MAX_GAP))]

    def infilled(self, start: int, stop: int, chords: bool = True) -> list[Token]:
        tokens = [*self.preview(stop, chords), *self.run(0, start, chords)]
        for index in range(start, stop):
            tokens += (
                self.gap_place(index, stop) + self.bar(index, chords)[len(self.places[index]) :]
            )
        return tokens


def sheet_tokens(sheet: Sheet) -> list[Token]:
    """The whole sequence that composes a sheet, as a tune of no particular style."""
    tokens, marks = SheetTokens(sheet), measure_marks(sheet) | style_marks(None, None)
    return tokens.opening("compose", tokens.has_chords, marks) + tokens.composed()
