"""Written music: notes, bars, voices and tunes, and the strains that repeats divide them into."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sized
from dataclasses import dataclass, field
from fractions import Fraction

from .abc_jumps import Jump, follow_jumps
from .limits import MAX_AT_ONCE, MAX_BARS, MAX_BARS_IN_ALL, MAX_DIVISIONS, MAX_NOTES, MAX_REPEATS
from .theory import Chord, Key, Meter, MusicError, Pitch

ONE = Fraction(1)
# The velocity of each dynamic mark.
DYNAMIC_LEVELS = {"ppp": 30, "pp": 42, "p": 56, "mp": 70, "mf": 84, "f": 98, "ff": 110}
# A tremolo between a note and the one before it, by its strokes. Each note has half its length.
TWO_NOTE_TREMOLOS = {f"trem{strokes}": strokes for strokes in range(1, 5)}


@dataclass(slots=True)
class Note:
    """A note, several notes on one stem, or a rest if there are no pitches."""

    pitches: tuple[Pitch, ...]
    length: Fraction  # as it sounds, in quarters
    ratio: Fraction = ONE  # sounding over written length: 2/3 in a triplet
    tuplet: tuple[int, int, int] | None = None  # on a tuplet's first note: p in q, for r notes
    tied: tuple[Pitch, ...] = ()  # the pitches that go on into the next note
    chord: Chord | None = None
    graces: tuple[Pitch, ...] = ()
    marks: tuple[str, ...] = ()  # decorations, by their ABC names
    words: tuple[str, ...] = ()  # annotations
    lyrics: tuple[str, ...] = ()  # a syllable for each verse; one ending in '-' goes on
    melismas: tuple[int, ...] = ()  # the verses, from 0, whose syllable lasts into later notes
    slurs_opened: int = 0
    slurs_closed: int = 0
    tempo: float | None = None  # quarters a minute, where it changes inside a bar
    clef: str = ""  # where it changes
    hidden: bool = False  # a rest that is not printed
    span: tuple[int, int] = (0, 0)  # where it stands in the source, with what decorates it
    chord_span: tuple[int, int] = (0, 0)


def check_crowding(*groups: Sized) -> None:
    if sum(map(len, groups)) > MAX_AT_ONCE:
        raise MusicError(f"too many notes or signs at one place: the limit is {MAX_AT_ONCE}")


def check_divisions(lengths: Iterable[Fraction]) -> None:
    """Sums of lengths that have no common measure grow without bound."""
    divisions = 1
    for denominator in {length.denominator for length in lengths}:
        if (divisions := math.lcm(divisions, denominator)) > MAX_DIVISIONS:
            raise MusicError("impossible note lengths: they have no common measure")


def tremolo_strokes(before: Note, note: Note) -> int:
    """Of the tremolo between two notes, or 0 if there is none."""
    strokes = max((TWO_NOTE_TREMOLOS.get(mark, 0) for mark in note.marks), default=0)
    return strokes if strokes and before.length == note.length and before.pitches else 0


def group_tuplets(line: list[Note]) -> None:
    """Mark each run of tuplet notes, closing it as soon as it adds up to a plain length."""
    start, total = 0, Fraction()
    for index, note in enumerate(line):
        if note.ratio == 1:
            start = index + 1
            continue
        total += note.length
        whole = total.denominator & (total.denominator - 1) == 0 and index > start
        last = index + 1 == len(line) or line[index + 1].ratio != note.ratio
        if whole or last or index - start > 90:
            line[start].tuplet = note.ratio.denominator, note.ratio.numerator, index + 1 - start
            start, total = index + 1, Fraction()


@dataclass(slots=True)
class Bar:
    notes: list[Note]
    key: Key
    meter: Meter | None  # None is free meter
    tempo: float | None = None  # quarters a minute, where it changes
    opens: bool = False  # a repeat starts here
    repeats: int = 0  # how often the bar line after it sends the player back
    ending: tuple[int, ...] = ()  # on the first bar of an ending: the passes that take it
    double: bool = False  # a double bar line follows
    part: str = ""  # the label of a part that starts here
    overlays: list[list[Note]] = field(default_factory=list)  # other lines on the same stave
    marks: tuple[str, ...] = ()  # decorations on the bar line after it
    words: tuple[str, ...] = ()  # annotations there
    jumps: frozenset[Jump] = frozenset()  # what the signs and words of all voices ask for
    transpose: int | None = None  # where it is not the voice's
    meter_as_c: bool = False  # 4/4 or 2/2 is printed as the sign for common or cut time
    stray: str = ""  # the first character that its source has here, and that means nothing
    # How the source spells notes here, for text that is put into it.
    unit: Fraction = Fraction(1, 2)
    alters: tuple[int, ...] | None = None
    octave: int = 0

    @property
    def length(self) -> Fraction:
        return sum((note.length for note in self.notes), Fraction())

    @property
    def lines(self) -> tuple[list[Note], ...]:
        return self.notes, *self.overlays


@dataclass
class Voice:
    bars: list[Bar] = field(default_factory=list)
    name: str = ""
    clef: str = "treble"  # as ABC names it. Under "treble-8", `transpose` holds the octave too.
    transpose: int = 0  # sounding less written pitch, in semitones
    program: int | None = None
    is_drums: bool = False  # its pitches are then General MIDI's numbers for drums
    stave: tuple[int, int] | None = None  # its part and its stave there, if voices share them
    identifier: str = ""  # what an ABC file calls it

    def notes(self) -> Iterator[Note]:
        return (note for bar in self.bars for line in bar.lines for note in line)

    def transpose_in(self, bar: Bar) -> int:
        return self.transpose if bar.transpose is None else bar.transpose


def clef_octaves(clef: str) -> int:
    """How far a clef with an 8 on it moves the notes."""
    return clef.endswith("+8") - clef.endswith("-8")


@dataclass
class Tune:
    voices: list[Voice]
    fields: dict[str, list[str]] = field(default_factory=dict)  # text fields, by their letter
    order: str = ""  # the parts in playing order, spelled out: "AABB"
    rights: str = ""  # a copyright notice

    @property
    def bars(self) -> list[Bar]:
        """The melody: the first voice."""
        return self.voices[0].bars

    @property
    def title(self) -> str:
        return next(iter(self.fields.get("T", [])), "")

    def check_length(self) -> None:
        """Refuse a tune whose repeats and parts would unfold past the limits."""
        times, all_bars, notes = Counter(self.order), 0, 0
        for voice in self.voices:
            label, bars = "", 0
            returns = sum(bool(bar.jumps & {Jump.DA_CAPO, Jump.DAL_SEGNO}) for bar in voice.bars)
            if returns > MAX_REPEATS:
                raise MusicError(f"too many jumps: the limit is {MAX_REPEATS}")
            for strain in split_strains(voice.bars):
                label = strain.body[0].part[:1] or label
                bars += (times[label] or 1) * len(strain.played())
            if bars <= MAX_BARS:  # it is safe to unfold them
                played = played_bars(voice.bars, self.order)
                bars = len(played)
                notes += sum(len(line) for bar in played for line in bar.lines)
            all_bars += bars
            for count, limit, what in (
                (bars, MAX_BARS, "bars"),
                (all_bars, MAX_BARS_IN_ALL, "bars in all voices"),
                (notes, MAX_NOTES, "notes"),
            ):
                if count > limit:
                    raise MusicError(f"too long: the repeats unfold to over {limit:,} {what}")


@dataclass
class Strain:
    """Bars that are played `passes` times, each time followed by that pass's ending."""

    body: list[Bar] = field(default_factory=list)
    endings: list[list[Bar]] = field(default_factory=list)
    passes: int = 1

    @property
    def written(self) -> list[Bar]:
        return self.body + [bar for ending in self.endings for bar in ending]

    def played(self) -> list[Bar]:
        return [bar for number in range(1, self.passes + 1) for bar in self._pass(number)]

    def played_once(self) -> list[Bar]:
        """As after a jump: by the last ending, unless the way out lies in another."""
        exits = {Jump.FINE, Jump.TO_CODA}
        for ending in reversed(self.endings):
            if any(bar.jumps & exits for bar in ending):
                return self.body + ending
        return self._pass(self.passes)

    def _pass(self, number: int) -> list[Bar]:
        return self.body + next((bars for bars in self.endings if number in bars[0].ending), [])


def split_strains(bars: list[Bar]) -> list[Strain]:
    """Group bars by their repeats.

    A repeat that was never opened goes back to the last double bar. If it is the tune's first, it
    goes back to the start, or to the start of its part.
    """
    closed_later = _closed_later(bars)
    in_middle_ending = _before_later_endings(bars)
    strains = [Strain()]
    for index, bar in enumerate(bars):
        strain = strains[-1]
        goes_on = bool(strain.endings) and in_middle_ending[index]
        if (
            strain.body
            and not goes_on
            and _starts_strain(strain, bars[index - 1], bar, closed_later[index], len(strains) == 1)
        ):
            strains.append(strain := Strain())
        if bar.ending and strain.body:
            strain.endings.append([])
            strain.passes = max(strain.passes, *bar.ending)
        (strain.endings[-1] if strain.endings else strain.body).append(bar)
        if bar.repeats and all(ending[0].ending == (1,) for ending in strain.endings):
            strain.passes = bar.repeats + 1
    return strains


def _closed_later(bars: list[Bar]) -> list[bool]:
    """For each bar, whether a repeat closes from there on before another opens."""
    flags, closed = [], False
    for bar in reversed(bars):
        closed = closed or bool(bar.repeats)
        flags.append(closed)
        closed = closed and not bar.opens
    return flags[::-1]


def _before_later_endings(bars: list[Bar]) -> list[bool]:
    """For each bar, whether it runs on, with no repeat sign between, to a third or later ending."""
    flags, runs_on = [], False
    for bar, following in zip(reversed(bars), [None, *reversed(bars)], strict=False):
        if bar.repeats or (following and following.ending):
            runs_on = following is not None and following.ending[:1] > (2,)
        runs_on = runs_on and not (bar.opens or bar.ending)
        flags.append(runs_on)
    return flags[::-1]


def _starts_strain(
    strain: Strain, previous: Bar, bar: Bar, closed_later: bool, first: bool
) -> bool:
    if bar.ending:
        return bar.opens or (bar.ending[0] == 1 and bool(strain.endings))
    if bar.opens or previous.repeats:
        return True
    if len(strain.endings) > 1:
        # An unmarked last ending is as long as the first, if another repeat is still to close.
        complete = len(strain.endings[-1]) >= len(strain.endings[0])
        return previous.double or bool(bar.part) or (complete and closed_later)
    inside_repeat = closed_later and (strain.body[0].opens or bool(strain.endings))
    divided = previous.double and not (first and closed_later)
    return (divided or bool(bar.part)) and not inside_repeat


def ordered_strains(bars: list[Bar], order: str) -> list[Strain] | None:
    """The strains in the order of parts, or None if there is no order that the labels fit."""
    parts: dict[str, list[Strain]] = {}
    label = ""
    for strain in split_strains(bars) if order else ():
        label = strain.body[0].part[:1] or label
        parts.setdefault(label, []).append(strain)
    if not order or not set(order) <= set(parts):
        return None
    return parts.get("", []) + [strain for label in order for strain in parts[label]]


def played_bars(bars: list[Bar], order: str = "") -> list[Bar]:
    """The bars as a player meets them. An order of parts spells the form out, jumps included."""
    ordered = ordered_strains(bars, order)
    strains = ordered or split_strains(bars)
    played = [bar for strain in strains for bar in strain.played()]
    if ordered or not any(bar.jumps for bar in bars):
        return played
    places = {id(bar): index for index, bar in enumerate(bars)}
    repeating = [places[id(bar)] for bar in played]
    straight = [places[id(bar)] for strain in strains for bar in strain.played_once()]
    return [bars[index] for index in follow_jumps([bar.jumps for bar in bars], repeating, straight)]


def bar_numbers(bars: list[Bar]) -> list[int]:
    """Each bar's number. An opening pickup is 0; a later one belongs to the bar it completes."""
    numbers, room = list[int](), Fraction()
    for index, bar in enumerate(bars):
        missing = (bar.meter.quarters - bar.length) if bar.meter else Fraction()
        pickup = missing > 0 and (bar.length <= room or (not index and len(bars) > 1))
        numbers.append((numbers[-1] if index else 0) + (not pickup))
        room = Fraction() if pickup else missing
    return numbers
