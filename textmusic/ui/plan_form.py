"""A plan as the values of the page's form, and back. The plan's own reader checks them."""

from dataclasses import replace
from string import ascii_uppercase
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field

from ..core.abc_sheet import LABELS
from ..core.abc_traits import TUNE_TRAITS
from ..core.instruments import INSTRUMENTS, UNPITCHED
from ..core.plan_model import Progression, part_labels
from ..core.plan_terms import EFFORTS, ENERGIES, ROLES, SECTION_NAMES, TRAITS, manners_of
from ..core.plan_toml import progression_text, read_chords, toml_text
from ..core.prompt_pitch import parse_key
from ..core.theory import METERS, Key
from ..pieces.piece import Piece
from ..pieces.plan import AnyPlan, Plan, TunePlan

# A band's other traits only tell how the planner chose the sections, which the form shows.
_TRAITS = {"abc": TUNE_TRAITS, "midi": {name: TRAITS[name] for name in ("feel", "harmony")}}
_MODES = ("major", "minor", "dorian", "mixolydian")


class _Section(BaseModel):
    letter: str | None = None
    bars: float | None = None
    chords: str = ""


class _Strain(_Section):
    repeat: bool = False


class _BandSection(_Section):
    name: str
    energy: str | None = None
    efforts: list[str]  # of each part


class _Part(BaseModel):
    instrument: str
    role: str | None = None
    manner: dict[str, str] = {}


class _Form(BaseModel):
    kind: str
    key: str | None = None
    meter: str
    tempo: float | None = None
    traits: dict[str, str] = {}
    sections: list[Any]

    def plan(self, prompt: str) -> AnyPlan:
        head = self.model_dump(exclude={"kind", "traits", "parts", "sections"})
        traits = {name: self.traits.get(name) for name in _TRAITS[self.kind]}
        return Plan.from_toml(toml_text(head | traits | {"prompt": prompt}, **self._tables()))

    def _tables(self) -> dict[str, list[dict[str, Any]]]:
        raise NotImplementedError

    def in_key(self, name: str) -> Self:
        """Chords move with the tonic. In another mode they would not fit, and are left open."""
        old, new = parse_key(self.key or name), parse_key(name)
        form = self.model_copy(update={"key": name}, deep=True)
        for section in form.sections:
            chords = read_chords(section.model_dump(), gaps=True) if old.mode == new.mode else ()
            section.chords = progression_text(_moved(chords, new.tonic - old.tonic))
        return form


class TuneForm(_Form):
    kind: Literal["abc"] = "abc"
    chords: bool = False
    sections: list[_Strain]

    def _tables(self) -> dict[str, list[dict[str, Any]]]:
        return {"strains": [strain.model_dump() for strain in self.sections]}


class BandForm(_Form):
    kind: Literal["midi"] = "midi"
    loop: bool = False
    duet: bool = False
    parts: list[_Part]
    sections: list[_BandSection]

    def _tables(self) -> dict[str, list[dict[str, Any]]]:
        labels, sections = part_labels([part.instrument for part in self.parts]), []
        for section in self.sections:
            players = list(zip(labels, section.efforts, strict=False))
            efforts = {way: [label for label, own in players if own == way] for way in EFFORTS}
            sections.append(section.model_dump(exclude={"efforts"}) | efforts)
        parts = [part.model_dump(exclude={"manner"}) | part.manner for part in self.parts]
        return {"parts": parts, "sections": sections}


PlanForm = Annotated[TuneForm | BandForm, Field(discriminator="kind")]


def _moved(chords: Progression, fifths: int) -> Progression:
    return tuple(tuple(chord.moved(fifths) for chord in bar) for bar in chords)


def form_of(piece: Piece) -> TuneForm | BandForm:
    """What is measured in the piece, in the key that the page says it is in."""
    plan: AnyPlan = piece.plan
    if plan.key and plan.key.tonic != piece.key.tonic:
        plan = replace(plan, key=piece.key)
    shared: dict[str, Any] = {"key": plan.key and str(plan.key), "meter": str(plan.meter)}
    shared["tempo"] = plan.tempo
    shared["traits"] = {
        name: own for name, own in plan.traits.items() if name in _TRAITS[plan.kind]
    }
    if isinstance(plan, TunePlan):
        strains = [_Strain(**_with_chord_text(strain._asdict())) for strain in plan.strains]
        return TuneForm(**shared, chords=plan.lead_sheet, sections=strains)
    usual = ("usual",) * len(plan.parts)
    sections = [replace(own, efforts=own.efforts or usual) for own in plan.sections]
    # A plan has no silent sections, such as the empty bars that many files start with.
    played = [own for own in sections if set(own.efforts) != {"rest"}]
    sections = played or [replace(own, efforts=usual) for own in sections]
    return BandForm(
        **shared,
        loop=plan.loop,
        duet=plan.duet,
        parts=[_Part(**vars(part)) for part in plan.parts],
        sections=[_BandSection(**_with_chord_text(vars(section))) for section in sections],
    )


def _with_chord_text(fields: dict[str, Any]) -> dict[str, Any]:
    return fields | {"chords": progression_text(fields["chords"])}


def choices() -> dict[str, Any]:
    """What each field of a form can hold. Manners go by an unpitched instrument, or by role."""
    roles = [role for role in ROLES if role != "drums"]
    manners = {role or "": manners_of("piano", role) for role in (None, *roles)}
    return {
        "keys": [str(Key.from_signature(n, mode)) for mode in _MODES for n in range(-6, 7)],
        "meters": list(map(str, METERS)),
        "abc": {
            "traits": _TRAITS["abc"],
            "switches": {"chords": "Chord symbols"},
            "letters": list(LABELS),
        },
        "midi": {
            "traits": _TRAITS["midi"],
            "switches": {"loop": "Loops"},
            "letters": list(ascii_uppercase),
            "names": SECTION_NAMES,
            "energies": ENERGIES,
            "efforts": EFFORTS,
            "instruments": list(INSTRUMENTS),
            "unpitched": list(UNPITCHED),
            "roles": roles,
            "manners": manners | {name: manners_of(name, "drums") for name in UNPITCHED},
        },
    }
