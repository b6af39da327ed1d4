"""Measuring a written tune's traits, for its plan and for its report."""

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ..captions.tune_context import tune_context
from ..core.abc_marks import OTHER, amounts, measure_marks, style_marks
from ..core.abc_normalize import whole_sheet
from ..core.abc_ornaments import SIGNS
from ..core.abc_plan import strains_of
from ..core.abc_score import Tune
from ..core.abc_seconds import second_lines, spacing
from ..core.abc_sheet import Sheet
from ..core.abc_traits import MEASURED_TRAITS, PIPING, SIGN_CHOICES, Traits, traits_of
from ..core.grammar import MAX_TEMPO, MIN_TEMPO
from ..core.request import Request
from .plan import TunePlan
from .report import Item

if TYPE_CHECKING:
    from .piece import Piece

# The amount that a report gives for each trait.
_SHOWN = {
    "density": "{density:.0%} of the usual notes",
    "motion": "{leaps:.0%} of its moves are leaps",
    "compass": "{range:.0f} semitones",
    "scale": "{accidentals:.0%} of its notes are outside the key",
    "ornaments": "{ornaments:.2f} a bar",
    "slurs": "{slurs:.0%} of its notes are slurred to",
    "harmony": "{sevenths:.0%} of its chords have a seventh",
    "difficulty": "{range:.0f} semitones, {density:.0%} of the usual notes",
}


def style_of(tune: Tune) -> dict[str, str]:
    """The type and the tradition that a tune's headers name."""
    context = tune_context(tune, "", {})
    marks = style_marks(context.get("type"), context.get("origin"))
    return {name: value for name, value in marks.items() if value != OTHER}


def measure_traits(tune: Tune, sheet: Sheet, kind: str | None) -> dict[str, str]:
    traits = traits_of(measure_marks(sheet, kind))
    if not any(note.chord for bar in sheet.bars for note in bar.notes):
        traits.pop("harmony", None)
    if line := next(second_lines(tune, sheet), None):
        traits["second"] = spacing(line)
    return traits


def measure_tune_plan(piece: "Piece", request: Request | None = None) -> TunePlan:
    """For a piece that was composed to a `request`, the plan holds only the traits asked for."""
    tune, asked = piece.tune, request or Request()
    sheet, traits = whole_sheet(tune), style_of(tune)
    traits |= asked.traits if request else measure_traits(tune, sheet, traits.get("type"))
    chords = any(note.chord for note in tune.voices[0].notes())
    tempo = min(max(round(piece.tempo), MIN_TEMPO), MAX_TEMPO)
    strains = strains_of(sheet, asked)
    return TunePlan(sheet.key, sheet.meter, tempo, strains, traits, chords, asked.pitch_range)


def _signs_item(tune: Tune, word: str) -> Item:
    signs = Counter(m for note in tune.voices[0].notes() for m in note.marks if m in SIGNS)
    found = ", ".join(f"{sign} on {count} notes" for sign, count in signs.items()) or "none"
    if word.startswith("no "):
        return Item("signs", word, found, word.removeprefix("no ")[:-1] not in signs)
    return Item("signs", word, found, any(sign in signs for sign in SIGN_CHOICES[word]))


def trait_items(piece: "Piece", asked: Traits) -> Iterator[Item]:
    if "signs" in asked:
        yield _signs_item(piece.tune, asked["signs"])
    names = [name for name in (*MEASURED_TRAITS, "second") if name in asked]
    if not names:
        return
    tune = piece.tune
    sheet, kind = whole_sheet(tune), asked.get("type") or style_of(tune).get("type")
    found, sizes = measure_traits(tune, sheet, kind), amounts(sheet, kind)
    for name in names:
        word = found.get(name, "none" if name == "second" else "medium")
        if asked[name] == PIPING and any(note.graces for note in tune.voices[0].notes()):
            word = PIPING
        shown = f"{word} ({_SHOWN[name].format(**sizes)})" if name in _SHOWN else word
        yield Item(name, asked[name], shown, word == asked[name])
