"""A lead sheet in normal form: one melody, in sections whose bars and repeats all add up."""

from dataclasses import dataclass, field
from fractions import Fraction
from statistics import median_low

from .abc_score import Bar
from .theory import Key, Meter, Pitch

TICKS = 48  # in a quarter note
MAX_SECTION_BARS = 32
MAX_ENDING_BARS = 8
LABELS = "ABCDEFGH"


def ticks(quarters: Fraction) -> int:
    return quarters.numerator * TICKS // quarters.denominator


@dataclass
class Section:
    """A strain. Whatever bar leads to its pickup is shorter by that much, so no beat is lost."""

    label: str = "A"
    repeated: bool = False
    pickup: Bar | None = None
    body: list[Bar] = field(default_factory=list)
    endings: list[list[Bar]] = field(default_factory=list)  # none, or the first and the second

    @property
    def bars(self) -> list[Bar]:
        """As written, without the pickup."""
        return self.body + [bar for ending in self.endings for bar in ending]

    @property
    def played(self) -> int:
        return len(self.bars) + self.repeated * len(self.body)


@dataclass
class Sheet:
    key: Key
    meter: Meter
    tempo: int | None = None  # in the meter's pulse
    lead_in: Bar | None = None  # a pickup that stands before the first repeat
    sections: list[Section] = field(default_factory=list)
    kind: str = ""  # the type of tune that it was composed as

    @property
    def played(self) -> int:
        return sum(section.played for section in self.sections)

    @property
    def form(self) -> str:
        return "".join(section.label * (1 + section.repeated) for section in self.sections)

    @property
    def bars(self) -> list[Bar]:
        """Every written bar, pickups included."""
        bars = [self.lead_in] if self.lead_in else []
        for section in self.sections:
            bars += [section.pickup, *section.bars] if section.pickup else section.bars
        return bars

    def marked_bars(self) -> list[Bar]:
        """`bars`, with the repeat signs, endings and double bars that the sections call for."""
        for bar in self.bars:
            bar.opens, bar.repeats, bar.ending, bar.double = False, 0, (), False
            bar.tempo, bar.part = None, ""
        for section in self.sections:
            (section.pickup or section.body[0]).opens = section.repeated
            (section.endings[0] if section.endings else section.body)[-1].repeats = section.repeated
            for number, ending in enumerate(section.endings, 1):
                ending[0].ending = (number,)
            section.bars[-1].double = not section.bars[-1].repeats
        self.bars[0].tempo = self.tempo and float(self.tempo * self.meter.pulse)
        return self.bars


class Frame:
    """Moves a tune to the empty key signature and a standard octave, and back.

    The model sees every tune there, so each key is learned from the tunes of all keys. `centre`
    is the staff position of the median note, from G4 to F5.
    """

    CENTRES = range(32, 39)
    OCTAVES = range(-5, 5)

    def __init__(self, key: Key, centre: int, octave: int = 0) -> None:
        """With `octave` 0, the median note is written between G4 and F5 too."""
        self.fifths, self.centre, self.octave = key.signature, centre, octave
        self.written_centre = self._standard(centre + 4 * self.fifths) + 7 * octave
        self.steps = self.written_centre - centre

    @classmethod
    def around(cls, key: Key, bars: list[Bar]) -> "Frame":
        steps = [max(note.pitches).step for bar in bars for note in bar.notes if note.pitches]
        written = median_low(steps) if steps else cls.CENTRES[2]
        octave = (written - cls.CENTRES[0]) // 7
        return cls(key, cls._standard(written - 4 * key.signature), octave)

    @classmethod
    def _standard(cls, step: int) -> int:
        return cls.CENTRES[(step - cls.CENTRES[0]) % 7]

    def inward(self, pitch: Pitch) -> Pitch:
        return pitch.moved(-self.fifths, -self.steps)

    def outward(self, pitch: Pitch) -> Pitch:
        return pitch.moved(self.fifths, self.steps)
