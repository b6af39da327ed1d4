"""A plan: what stands between the words and the notes of an arrangement."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar

from .instruments import KEYBOARDS, RANKS
from .theory import Chord, Key, Meter

Manner = Mapping[str, str]  # from the names in `MANNERS`. What it leaves out is up to the model.
Progression = tuple[tuple[Chord, ...], ...]  # the chords of each bar, one or two


def part_labels(instruments: Sequence[str]) -> list[str]:
    """What each part is called: "violin", and then "violin 2"."""
    return [name + " 2" * (name in instruments[:place]) for place, name in enumerate(instruments)]


@dataclass(frozen=True)
class Part:
    instrument: str
    role: str | None = None
    manner: Manner = field(default_factory=dict)


@dataclass(frozen=True)
class Section:
    """
    Attributes:
        letter: Sections with one letter have the same chords and melody.
        chords: Of each bar, repeated to the section's end. Without any, the model chooses.
        efforts: For each of the plan's parts, one of `EFFORTS`. Without any, all play as usual.
        manners: By a part's number, where it differs here from the rest of the piece.
    """

    name: str
    letter: str
    bars: int
    energy: str | None = None
    chords: Progression = ()
    efforts: tuple[str, ...] = ()
    manners: Mapping[int, Manner] = field(default_factory=dict)

    def transposed(self, fifths: int) -> "Section":
        if not fifths:
            return self
        chords = tuple(tuple(chord.moved(fifths) for chord in bar) for bar in self.chords)
        return replace(self, chords=chords)


@dataclass(frozen=True)
class Plan:
    """
    Attributes:
        key: None for unpitched parts alone.
        tempo: Quarters a minute.
        traits: From the names in `TRAITS`. What it leaves out is up to the model.
        duet: Whether two parts of one keyboard instrument have a player each. Otherwise they are
            one player's hands, and share a track.
        prompt: The words that it was made from, which the model reads again beside it.
    """

    kind: ClassVar[str] = "midi"  # of the model that follows it

    key: Key | None
    meter: Meter
    tempo: int
    parts: tuple[Part, ...]
    sections: tuple[Section, ...] = ()
    traits: Mapping[str, str] = field(default_factory=dict)
    loop: bool = False
    prompt: str = ""
    duet: bool = False

    @property
    def bars(self) -> int:
        return sum(section.bars for section in self.sections)

    @property
    def held_traits(self) -> dict[str, str]:
        """The traits that notes can be held to. A compound meter has a feel of its own."""
        is_compound = self.meter.unit > 4 and self.meter.is_compound
        return {
            name: way for name, way in self.traits.items() if not (is_compound and name == "feel")
        }

    @property
    def labels(self) -> list[str]:
        return part_labels([part.instrument for part in self.parts])

    @property
    def players(self) -> list[str]:
        """The instrument of each player, and so of each track."""
        names = [part.instrument for part in self.parts]
        hands = [] if self.duet else [n for n in KEYBOARDS if names.count(n) > 1]
        for name in hands:
            names.remove(name)
        return names

    def parts_in(self, section: Section) -> list[Part]:
        """The parts as they play in one section."""
        return [
            replace(part, manner={**part.manner, **section.manners.get(number, {})})
            for number, part in enumerate(self.parts)
        ]

    def in_composing_order(self) -> "Plan":
        """By instrument, and of two parts of one instrument, the melody first."""
        ranks = [(RANKS[part.instrument], part.role != "melody") for part in self.parts]
        return self.with_parts(sorted(range(len(ranks)), key=ranks.__getitem__))

    def with_parts(self, numbers: Sequence[int]) -> "Plan":
        """Only these parts, in this order."""
        sections = tuple(
            replace(
                section,
                efforts=tuple(section.efforts[old] for old in numbers if section.efforts),
                manners={
                    n: section.manners[old]
                    for n, old in enumerate(numbers)
                    if old in section.manners
                },
            )
            for section in self.sections
        )
        return replace(self, parts=tuple(self.parts[old] for old in numbers), sections=sections)
