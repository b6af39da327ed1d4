"""A plan: what stands between the words and the notes of an arrangement."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from .theory import Chord, Key, Meter

Manner = Mapping[str, str]  # from the names in `MANNERS`. What it leaves out is up to the model.
Progression = tuple[tuple[Chord, ...], ...]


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


@dataclass(frozen=True)
class Plan:
    """
    Attributes:
        key: None for unpitched parts alone.
        tempo: Quarters a minute.
        traits: From the names in `TRAITS`. What it leaves out is up to the model.
        prompt: The words that it was made from, which the model reads again beside it.
    """

    key: Key | None
    meter: Meter
    tempo: int
    parts: tuple[Part, ...]
    sections: tuple[Section, ...] = ()
    traits: Mapping[str, str] = field(default_factory=dict)
    loop: bool = False
    prompt: str = ""
