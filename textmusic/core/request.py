"""What a user has asked for, in the terms that decoding can enforce."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import gcd
from typing import NamedTuple

from .plan_model import Plan, Progression
from .theory import Chord, Meter, MusicError

MOST_OF_ONE_INSTRUMENT = 2


class StatedSection(NamedTuple):
    """A section that a prompt names. Its chords are repeated to its end."""

    name: str  # one of SECTION_NAMES
    bars: int | None = None
    chords: Progression = ()
    letter: str | None = None  # of a theme that the prompt calls by one

    @property
    def label(self) -> str:
        return self.letter or self.name


class StatedStrain(NamedTuple):
    """A strain of a tune's plan. Its chords are repeated to its end, and a bar may have none."""

    letter: str
    bars: int  # of one pass
    repeat: bool = False
    chords: Progression = ()

    @property
    def played(self) -> int:
        return self.bars * (1 + self.repeat)


@dataclass(frozen=True)
class Request:
    """Empty and None fields are left to the model.

    Attributes:
        tonic: On the line of fifths.
        modes: Any of these.
        key_implied: Whether the key only follows from `chords`.
        meters: Any of these.
        tempo: The lowest and highest beats a minute.
        tempo_implied: Whether `tempo` only follows from a word, such as "slow".
        beat: The note that `tempo` counts, in quarters, if it was named.
        bars: As played, with repeats.
        form: A letter for each strain as played: "AABB".
        strains: Of a tune, where a plan gives their lengths.
        traits: Of a tune, from the names in `TUNE_TRAITS`.
        instruments: A part for each entry, on any of the entry's instruments. Entries
            may repeat.
        more_instruments: Whether the model may add parts to `instruments`.
        refused: Instruments that must not play.
        pitch_range: The lowest and highest MIDI pitch of the melody.
        range_of: The instrument that `pitch_range` belongs to.
        lead_sheet: Whether a tune has chord symbols.
        chords: The chords of each bar, one or two, repeated to the end. In a tune, a bar that
            has none is left to the model.
        numerals: Whether `chords`, and those of `sections`, are relative to a tonic of C.
        unmet: Things that were read but cannot be had, each with the reason.
        sections: Sections that the piece must have. Their chords take the place of `chords`.
        sections_exact: Whether `sections` is the whole piece, in order.
        melody: Whether some part has to play a melody, or none may.
        loop: Whether the last bar leads back into the first after any introduction.
        quantize: Whether notes are played right on the grid. None leaves it to the style.
        unheeded: Musical words in the prompt that nothing can act on.
        caption: The prompt as the text encoder should see it.
        plan: One to write the notes under. Otherwise the model writes it first.
        holds_to_plan: Whether masks and redraws hold each part to its manner in the plan.
    """

    tonic: int | None = None
    modes: tuple[str, ...] = ()
    key_implied: bool = False
    meters: tuple[Meter, ...] = ()
    tempo: tuple[int, int] | None = None
    beat: float | None = None
    bars: int | None = None
    seconds: float | None = None
    form: str | None = None
    instruments: tuple[tuple[str, ...], ...] = ()
    more_instruments: bool = True
    refused: tuple[str, ...] = ()
    pitch_range: tuple[int, int] | None = None
    range_of: str | None = None
    lead_sheet: bool | None = None
    chords: Progression = ()
    numerals: bool = False
    unmet: tuple[tuple[str, str], ...] = ()
    sections: tuple[StatedSection, ...] = ()
    sections_exact: bool = False
    loop: bool = False
    melody: bool | None = None
    tempo_implied: bool = False
    unheeded: tuple[str, ...] = ()
    caption: str = field(default="", compare=False)
    plan: Plan | None = None
    holds_to_plan: bool = True
    strains: tuple[StatedStrain, ...] = ()
    traits: Mapping[str, str] = field(default_factory=dict)
    quantize: bool | None = None

    def chords_in(self, bar: int, tonic: int) -> tuple[Chord, ...]:
        """The chords asked for in a bar, counted from 0, of a piece on `tonic`."""
        chords = self.chords[bar % len(self.chords)] if self.chords else ()
        return tuple(chord.moved(tonic) for chord in chords) if self.numerals else chords


def strain_sizes(form: str, bars: int, equal: bool = False) -> dict[str, int]:
    """The bars in each strain of a form: the same in all, if `bars` allows it.

    Otherwise, unless they must be `equal`, one strain is up to twice or half as long as the rest,
    and all are in whole phrases of eight bars, four or two.
    """
    size, spare = divmod(bars, len(form))
    if not spare:
        return dict.fromkeys(form, size)
    plans = [
        dict.fromkeys(form, usual) | {letter: other}
        for letter in dict.fromkeys(reversed(form))
        for usual in range(2, 2 * size + 3, 2)
        for other in range(2, 2 * usual + 1, 2)
        if 2 * other >= usual and (other - usual) * form.count(letter) == bars - usual * len(form)
    ]
    if equal or not plans:
        raise MusicError(f"{bars} bars do not divide into the form {form}")
    return max(plans, key=lambda plan: (gcd(8, *plan.values()), -max(plan.values())))
