"""Written music: notes, bars, voices and tunes, and the strains that repeats divide them into."""

from collections import Counter
from dataclasses import dataclass, field
from fractions import Fraction

from .limits import MAX_BARS, MAX_BARS_IN_ALL, MAX_NOTES
from .theory import Chord, Key, Meter, MusicError, Pitch

ONE = Fraction(1)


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
    slurs_opened: int = 0
    slurs_closed: int = 0
    span: tuple[int, int] = (0, 0)  # where it stands in the source, with what decorates it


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
    # How the source spells notes here, for text that is put into it.
    unit: Fraction = Fraction(1, 2)
    alters: tuple[int, ...] | None = None
    octave: int = 0

    @property
    def length(self) -> Fraction:
        return sum((note.length for note in self.notes), Fraction())


@dataclass
class Voice:
    bars: list[Bar] = field(default_factory=list)
    name: str = ""
    clef: str = "treble"
    transpose: int = 0  # sounding less written pitch, in semitones
    program: int | None = None
    is_drums: bool = False


@dataclass
class Tune:
    voices: list[Voice]
    fields: dict[str, list[str]] = field(default_factory=dict)  # text fields, by their letter
    order: str = ""  # the parts in playing order, spelled out: "AABB"

    @property
    def bars(self) -> list[Bar]:
        """The melody: the first voice."""
        return self.voices[0].bars

    @property
    def title(self) -> str:
        return next(iter(self.fields.get("T", [])), "")

    def share_parts(self) -> None:
        """Part labels are often written in the first voice only, and hold for all."""
        for voice in self.voices[1:]:
            if len(voice.bars) == len(self.bars):
                for bar, top in zip(voice.bars, self.bars, strict=True):
                    bar.part = top.part

    def check_length(self) -> None:
        """Refuse a tune whose repeats and parts would unfold past the limits."""
        times, all_bars, notes = Counter(self.order), 0, 0
        for voice in self.voices:
            label, bars = "", 0
            for strain in split_strains(voice.bars):
                label = strain.body[0].part[:1] or label
                often, played = times[label] or 1, strain.played()
                bars += often * len(played)
                notes += often * sum(
                    len(line) for bar in played for line in (bar.notes, *bar.overlays)
                )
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

    def played(self) -> list[Bar]:
        bars = []
        for number in range(1, self.passes + 1):
            bars += self.body
            bars += next((ending for ending in self.endings if number in ending[0].ending), [])
        return bars


def split_strains(bars: list[Bar]) -> list[Strain]:
    """Group bars by their repeats.

    A repeat that was never opened goes back to the last double bar. If it is the tune's first, it
    goes back to the start, or to the start of its part.
    """
    closed_later = _closed_later(bars)
    strains = [Strain()]
    for index, bar in enumerate(bars):
        strain = strains[-1]
        if strain.body and _starts_strain(
            strain, bars[index - 1], bar, closed_later[index], len(strains) == 1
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


def played_bars(bars: list[Bar], order: str = "") -> list[Bar]:
    """The bars as a player meets them, with repeats and the order of parts unfolded."""
    parts: dict[str, list[Bar]] = {}
    label, everything = "", []
    for strain in split_strains(bars):
        label = strain.body[0].part[:1] or label
        played = strain.played()
        parts.setdefault(label, []).extend(played)
        everything += played
    if not order or not set(order) <= set(parts):
        return everything
    return parts.get("", []) + [bar for label in order for bar in parts[label]]


def bar_numbers(bars: list[Bar]) -> list[int]:
    """Each bar's number. An opening pickup is 0; a later one belongs to the bar it completes."""
    numbers, room = list[int](), Fraction()
    for index, bar in enumerate(bars):
        missing = (bar.meter.quarters - bar.length) if bar.meter else Fraction()
        pickup = missing > 0 and (bar.length <= room or (not index and len(bars) > 1))
        numbers.append((numbers[-1] if index else 0) + (not pickup))
        room = Fraction() if pickup else missing
    return numbers
