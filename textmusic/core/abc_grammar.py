"""The grammar of a whole tune: header, sections, pickups, repeats and endings.

Every path through it gives bars that are full, repeats that close, and the promised length.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from math import lcm
from typing import Any, NamedTuple

from .abc_encoding import CADENCE_BARS, FORMS, MAX_COUNTED_BARS, PICKUPS, AbcVocabulary
from .abc_guards import BAR_DRAWS, MOST_BAR_DRAWS, RHYTHM_DRAWS, SEVENTH_TYPES, BarGuard
from .abc_marks import MEASURED, PLAIN, STYLE, Marks, least, most
from .abc_melody import HURRIED_BAR_TOKENS, MelodyGrammar
from .abc_score import Bar
from .abc_sheet import (
    LABELS,
    MAX_ENDING_BARS,
    MAX_SECTION_BARS,
    TICKS,
    Frame,
    Section,
    Sheet,
    ticks,
)
from .abc_traits import SIGN_CHOICES, choices_for
from .dances import type_named
from .grammar import Steps
from .request import Request, strain_sizes
from .theory import Chord, Meter, MusicError, Pitch
from .vocabulary import END

HEADER_TOKENS = 32
SHORTEST_TUNE = 8  # bars, unless fewer are asked for
SHORTEST_DANCE = 16
JAZZ_SEVENTHS = 2, 3  # the levels from 25% to 60% of chords, as in most real lead sheets
BEGINNERS_TEMPO = 40, 100
SLIDE_AFTER = 700  # tokens of context, past which a new section keeps only the one before it
USUAL_CENTRES = range(29, 40)  # a melody's median note lies from D4 to G5


class Shape(NamedTuple):
    """A section's outline. `size` counts the bars of one pass."""

    last: bool
    label: str
    passes: int
    size: int


class TuneGrammar(MelodyGrammar[Sheet]):
    """Writes a sheet that meets `request`. With `replaying`, it accepts what any request allows."""

    def __init__(
        self, vocabulary: AbcVocabulary, request: Request | None = None, replaying: bool = False
    ) -> None:
        super().__init__(vocabulary)
        self.request = _with_customs(request or Request())
        self.replaying = replaying
        self.sheet = Sheet(self.key, self.meter)
        self.mixed = self.has_chords = False
        self.counted = True  # False when replaying a tune whose header gives no length
        self.has_plans = vocabulary.has_plans
        self.marks: dict[str, Any] = {}
        self.guard = BarGuard(self.sheet, {}, {})
        self.phrase = 1  # in a dance, each strain is played for a multiple of twice this many bars
        self.planned: list[Shape] = []
        self.owed_pickup: int | None = None  # what the last bar left for the next section

    def write(self) -> Steps[Sheet]:
        yield from self._write_opening()
        self.put(("body", None))
        self.settled = self.has_plans
        self.free_chords = self.has_chords and not self.request.chords
        if length := (yield from self.choose("lead_in", self._pickups())):
            self.sheet.lead_in = yield from self.write_bar(length)
            self.owed_pickup = 0
        header = previous = len(self.context)
        while self.bars_owed:
            if len(self.context) > SLIDE_AFTER:
                del self.context[header:previous]
            previous = len(self.context)
            yield from self._write_section()
        self.put(END)
        return self.sheet

    def _write_opening(self) -> Steps[None]:
        request = self.request
        self.key, self.meter, tempo = yield from self.write_header(request)
        self.sheet = Sheet(self.key, self.meter, tempo)
        yield from self._write_marks(STYLE)
        dance = type_named(self.marks.get("type") or request.traits.get("type"))
        if dance and self.has_plans and self.meter in (dance.meters or [self.meter]):
            self.sheet.kind = dance.field(str(self.meter))
        if dance and dance.phrase and request.holds_to_plan and not self.replaying:
            self.phrase = dance.phrase
        steady = request.meters or request.seconds or request.chords or request.lead_sheet
        steady = steady or self.phrase > 2
        self.mixed = yield from self.choose("mixed", [False] if steady else None)
        wanted = True if request.chords else request.lead_sheet
        if self.mixed and not self.replaying:  # abc2midi cannot strum across changes of meter
            wanted = False
        self.has_chords = yield from self.choose("chords", None if wanted is None else [wanted])

        frames = self._frames()
        centre = yield from self.choose("centre", [frame.centre for frame in frames])
        octave = yield from self.choose("octave", [f.octave for f in frames if f.centre == centre])
        pitch_range = (0, 127) if self.replaying else request.pitch_range
        self.place(Frame(self.key, centre, octave), pitch_range)

        form = request.form
        yield from self.choose(
            "form", [form if form in FORMS else None] if form else [None, *FORMS]
        )
        bars = self.requested_bars(request, self.meter, tempo)
        if form and bars and request.bars is None:
            bars = len(form) * max(1, round(bars / len(form)))
        yield from self._write_length(bars)
        if self.bars_owed % (2 * self.phrase):  # a length was asked for that cannot be danced
            self.phrase = 1
        self.planned = _planned_shapes(request, self.bars_owed)
        yield from self._write_marks(MEASURED)
        self.follow(self.marks, self._held_marks())
        self.guard = BarGuard(self.sheet, self.held, choices_for(request.traits))
        if self.marks.get("type") in SEVENTH_TYPES or "harmony" in request.traits:
            self.least_sevenths = least("sevenths", self.held) * (self.held.get("sevenths", 0) > 1)
            self.most_sevenths = most("sevenths", self.held)
        self.signs = SIGN_CHOICES.get(request.traits.get("signs", ""), self.signs)

    def _write_marks(self, kinds: Mapping[str, Sequence[Any]]) -> Steps[None]:
        choices = dict(choices_for(self.request.traits))
        if not self.has_chords:
            choices["sevenths"] = (0,)
        elif self.marks.get("type") in SEVENTH_TYPES and self.request.holds_to_plan:
            choices.setdefault("sevenths", JAZZ_SEVENTHS)
        if (dance := type_named(self.marks.get("type"))) and dance.is_swung:
            choices["staccatos"] = (0,)
        for kind, values in kinds.items() if self.has_plans else ():
            allowed = (None, *values) if self.replaying else choices.get(kind, values)
            self.marks[kind] = yield from self.choose(kind, allowed)

    def _held_marks(self) -> Marks:
        """Replaying holds to nothing, since a tune may have been written off its levels."""
        if not self.has_plans:
            return PLAIN
        if self.replaying or not self.request.holds_to_plan:
            return {}
        # Unless they were asked for, these are left free. A mask can only narrow a tune's range,
        # and chords may call for accidentals that a melody alone would lack.
        free = {"range", "accidentals"} if self.has_chords else {"range"}
        free -= choices_for(self.request.traits).keys()
        return {kind: level for kind, level in self.marks.items() if kind not in free}

    def _frames(self) -> list[Frame]:
        """Registers that leave the melody room above and below."""
        frames = [Frame(self.key, c, octave) for c in Frame.CENTRES for octave in Frame.OCTAVES]
        if self.replaying:
            return frames
        usual = [frame for frame in frames if frame.written_centre in USUAL_CENTRES]
        if self.request.pitch_range is None:
            return usual
        low, high = self.request.pitch_range

        def room(frame: Frame) -> int:
            median = frame.outward(Pitch(frame.centre)).midi
            return min(median - low, high - median, 9)

        roomiest = max(map(room, frames))
        roomy = [frame for frame in frames if room(frame) >= roomiest - 1]
        return [frame for frame in roomy if frame in usual] or roomy

    def _write_length(self, bars: int | None) -> Steps[None]:
        form = self.request.form
        longest = (self.budget - HEADER_TOKENS) / HURRIED_BAR_TOKENS - 1
        cycle, shortest = len(self.request.chords) or 1, SHORTEST_TUNE
        step = lcm(4, cycle) * len(form) if form else cycle
        if self.phrase > 1 and longest >= 2 * SHORTEST_DANCE:
            step, shortest = lcm(step, 2 * self.phrase), SHORTEST_DANCE
        fewest = bars or (1 if self.replaying else -(-shortest // step) * step)
        if fewest > longest:
            needed = HEADER_TOKENS + (fewest + 1) * HURRIED_BAR_TOKENS
            raise MusicError(f"{fewest} bars need a budget of at least {needed} tokens")
        counts = range(
            fewest, int(min(bars or MAX_COUNTED_BARS, MAX_COUNTED_BARS, longest)) + 1, step
        )
        may_be_unknown = self.replaying or not counts  # as it is in a tune too long to count
        count = yield from self.choose("bars", [*counts, None] if may_be_unknown else counts)
        self.counted = bool(count) or not self.replaying
        self.bars_owed = count or (fewest if self.counted else 10**6)

    def _pickups(self) -> list[int]:
        if (
            self.hurried or self.request.seconds
        ):  # a set duration leaves no time for an extra upbeat
            return [0]
        # abc2midi strums chords in eighths or quarters, and a tune must not stop within one.
        strum = TICKS // (1 if self.meter.unit <= 4 and self.meter.quarters > 4 else 2)
        step = strum if self.has_chords and not self.replaying else 1
        return [n for n in PICKUPS if n < ticks(self.meter.quarters) and n % step == 0]

    def _shapes(self) -> list[Shape]:
        """The sections that leave a possible number of bars to come, under any label."""
        room, cycle = self.bars_owed, len(self.request.chords) or 1
        return [
            Shape(last, "", passes, size)
            for last in (False, True)
            for passes in (1, 2)
            for size in range(1, MAX_SECTION_BARS + 1)
            if not self.counted or (size * passes == room if last else size * passes < room)
            if self.phrase == 1 or size * passes % (2 * self.phrase) == 0
            if passes == 1 or size % cycle == 0  # a repeat must meet the same chords again
        ]

    def _write_section(self) -> Steps[None]:
        shapes = [self.planned.pop(0)] if self.planned else self._shapes()
        known = LABELS[: len({section.label for section in self.sheet.sections}) + 1]
        last = yield from self.choose("last", sorted({shape.last for shape in shapes}))
        shapes = [shape for shape in shapes if shape.last == last]
        options = {(label, shape.passes) for shape in shapes for label in shape.label or known}
        label, passes = yield from self.choose("section", sorted(options))
        sizes = [shape.size for shape in shapes if shape.passes == passes]

        section, ending = Section(label, passes == 2), 0
        if section.repeated:
            longest = 0 if self.hurried else min(max(sizes) - 1, MAX_ENDING_BARS)
            ending = yield from self.choose("endings", range(longest + 1))
        self.last, self.free_chords = None, self.has_chords and not self.request.chords
        pickups = self._pickups() if self.owed_pickup is None else [self.owed_pickup]
        if pickup := (yield from self.choose("pickup", pickups)):
            section.pickup = yield from self.write_bar(pickup)
        size = yield from self.choose("bar", [size for size in sizes if size > ending])
        self.owes_chord = self.has_chords and not self.replaying and not self.sheet.sections
        yield from self._write_runs(section, size, ending, pickup, last)
        self.sheet.sections.append(section)
        self.bars_owed = 0 if last else self.bars_owed

    def _write_runs(
        self, section: Section, size: int, ending: int, pickup: int, last: bool
    ) -> Steps[None]:
        """Write the body and the endings. The first bar's token has been drawn."""
        # A repeated pickup completes two different bars, so they must share a meter.
        steady = section.repeated and pickup
        start = self.sheet.played
        section.endings = [[], []] if ending else []
        for number, run in enumerate([section.body, *section.endings]):
            if number:
                self.put(("ending", number))
                self.last = None
            returns = section.repeated and number == bool(ending)
            for left in range(ending if number else size, 0 if number else ending, -1):
                if run or number:
                    self.put(("bar", left))
                if last and number == len(section.endings) and left <= CADENCE_BARS:
                    self.put(("last", True))
                if self.mixed:
                    meter = yield from self.choose("meter", [self.meter] if steady else None)
                    self.meter = Meter(*meter)
                self.owed_pickup = 0
                if left == 1:
                    # A short first bar would be read as a pickup.
                    shorts = [pickup] if returns else self._pickups() if self.finished else [0]
                    self.owed_pickup = yield from self.choose("short", shorts)
                chords = self.request.chords_in(start + size - left, self.key.tonic)
                length = ticks(self.meter.quarters) - self.owed_pickup
                final = last and number == len(section.endings) and left == 1
                to_come = self.bars_owed // (1 + section.repeated)
                bar = yield from self._write_sound_bar(length, chords, to_come, left == 1, final)
                run.append(bar)
                self.bars_owed -= 2 if section.repeated and not number else 1

    def _write_sound_bar(
        self, length: int, chords: Sequence[Chord], to_come: int, closes: bool, final: bool
    ) -> Steps[Bar]:
        """`closes` is for a strain's last bar, and `final` for the tune's."""
        self.free_chords = self.has_chords and not chords
        self.owes_chord = self.owes_chord and not chords
        guard, before = self.guard, self.tally.chord
        if final and guard.written and guard.misses_its_final(guard.written[-1]):
            self.last = None  # or the model would tie the wrong note over in every draw

        def worth(bar: Bar) -> int:
            if self.replaying:
                return 0
            if guard.is_stuck(bar) or (final and guard.misses_its_final(bar)):
                return MOST_BAR_DRAWS
            stale = not final and guard.repeats_too_much(bar, to_come)
            strays = not closes and guard.strays(bar)
            if stale or strays or guard.misses_its_chords(bar, before):
                return BAR_DRAWS
            return RHYTHM_DRAWS * guard.is_monotonous(bar)

        bar = yield from self.best_bar(lambda: self.write_bar(length, chords), worth)
        guard.keep(bar)
        return bar


def _with_customs(request: Request) -> Request:
    """What a new tune has where the request is silent. The report does not measure it."""
    if request.traits.get("difficulty") == "easy" and not request.tempo:
        request = replace(request, tempo=BEGINNERS_TEMPO)
    if request.traits.get("type") == "jazz standard":
        chords = request.lead_sheet is not False
        request = replace(request, meters=request.meters or (Meter(),), lead_sheet=chords)
    return request


def _planned_shapes(request: Request, bars: int) -> list[Shape]:
    """There are none if the form is left to the model."""
    shapes = [Shape(False, s.letter, 1 + s.repeat, s.bars) for s in request.strains]
    shapes = shapes or (_form_shapes(request.form, bars) if request.form else [])
    return [shape._replace(last=number == len(shapes)) for number, shape in enumerate(shapes, 1)]


def _form_shapes(form: str, bars: int) -> list[Shape]:
    """The sections of a form. A letter twice running is one repeated section."""
    sizes = strain_sizes(form, bars)
    if max(sizes.values()) > MAX_SECTION_BARS:
        raise MusicError(
            f"{bars} bars do not divide into the form {form}, in strains of up to"
            f" {MAX_SECTION_BARS}"
        )
    plan = []
    for label, group in groupby(form):
        (pairs, odd), size = divmod(len(list(group)), 2), sizes[label]
        plan += [Shape(False, label, 2, size)] * pairs + [Shape(False, label, 1, size)] * odd
    return plan
