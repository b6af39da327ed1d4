"""The grammar of a plan: the header, the traits, each part and how it plays, and the sections."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from random import Random
from typing import Any, TypeVar

from .grammar import Steps
from .instruments import INSTRUMENTS, KEYBOARDS, UNPITCHED
from .midi_band import BandGrammar, Needs, unmet
from .midi_bars import least_tokens
from .midi_encoding import CHORDS
from .midi_song import Span
from .plan_dynamics import allowed_efforts, allowed_energies, energies
from .plan_forms import FORMED_BARS, Form, exact_form, shortlist, steps_form, usual_forms
from .plan_model import Part, Plan, Progression, Section
from .plan_terms import ENERGIES, LAYOUTS, MANNERS, ROLES, TRAITS, manners_of
from .plan_tokens import MOST_SECTION_BARS
from .vocabulary import Mask, Token

T = TypeVar("T")

USUAL_BARS = 16
ENDLESS_BARS = 64  # after which an endless piece goes round its form again
PLANNED_SECTIONS = 12  # that the model reads at once. It has seen no longer form.


class Planning(BandGrammar[T]):
    """A model from before plans writes only the header and the band. Rules give the rest."""

    endless = False

    def write_plan(self) -> Steps[Plan]:
        request, self.planning, self.cautious = self.request, True, True
        task = "plan" if self.vocabulary.has_plans else "compose"
        key, meter, tempo = yield from self.write_header(request, task)
        bars = self.requested_bars(request, meter, tempo)
        while (
            self.most_parts > 1 and least_tokens(bars or USUAL_BARS, self.most_parts) > self.budget
        ):
            self.most_parts -= 1
        if self.vocabulary.has_plans:
            traits, parts = yield from self._write_traits_and_parts()
        else:
            traits, parts = {}, (yield from self._write_plain_parts())
        pitched = any(part.instrument not in UNPITCHED for part in parts)
        plan = Plan(key if pitched else None, meter, tempo, parts, (), traits, request.loop)
        self.cautious = False  # every form is a good one, and caution would make them all alike
        sections = yield from self._write_sections(plan, self._forms(plan, bars))
        self.context, self.output, self.planning = [], [], False
        duet = any(request.instruments.count((name,)) > 1 for name in KEYBOARDS)
        return replace(plan, sections=sections, prompt=request.caption, duet=duet)

    def _write_plain_parts(self) -> Steps[tuple[Part, ...]]:
        self.put(("mixed", False), ("place", "section"), ("with", CHORDS))
        band = yield from self.write_band()
        lead = band.index(self.window.song.lead) if self.window.song.lead else None
        return tuple(
            Part(name, "melody" if number == lead else _plain_role(name))
            for number, name in enumerate(band)
        )

    def _write_traits_and_parts(self) -> Steps[tuple[dict[str, str], tuple[Part, ...]]]:
        needs, parts = self.needs(), list[Part]()
        layouts = self.vocabulary.mask("layout")
        before_layout = {name: TRAITS[name] for name in ("feel", "harmony")}
        traits, (_, layout) = yield from self._write_marks(before_layout, layouts)
        arc, token = yield from self._write_marks({"arc": TRAITS["arc"]}, self._after(parts, needs))
        while token[0] == "with":
            name, needs = token[1], unmet(needs, token[1])
            role = yield from self.choose("role", self._roles(name, parts, needs))
            parts.append(Part(name, role))
            after = self._after(parts, needs)
            manner, token = yield from self._write_marks(manners_of(name, role), after)
            parts[-1] = Part(name, role, manner)
        return traits | {"layout": layout} | arc, tuple(parts)

    def _roles(self, instrument: str, earlier: Sequence[Part], needs: Needs) -> list[str]:
        """A band has one melody, and of two parts of one instrument only the first can have it."""
        if instrument in UNPITCHED:
            return ["drums"]
        roles = ["bass", "melody"] if _is_bass(instrument) else [r for r in ROLES if r != "drums"]
        is_taken = any(part.role == "melody" or part.instrument == instrument for part in earlier)
        if is_taken or self.request.melody is False:
            return [role for role in roles if role != "melody"]
        others_needed = any(need != (instrument,) for need in needs)
        is_last_chance = not others_needed and not self.request.more_instruments
        return ["melody"] if self.request.melody and is_last_chance else roles

    def _after(self, parts: Sequence[Part], needs: Needs) -> Mask:
        """Another player, or the melody's token, which closes the band."""
        mask = self.next_players([part.instrument for part in parts], needs)
        lead = next((part.instrument for part in parts if part.role == "melody"), None)
        lacks_melody = self.request.melody and not lead and self.request.more_instruments
        if parts and not needs and not (lacks_melody and mask.any()):
            mask = mask | self.vocabulary.mask("lead", [lead])
        return mask

    def _write_marks(
        self, choices: Mapping[str, Sequence[str]], after: Mask
    ) -> Steps[tuple[dict[str, str], Token]]:
        """Those of `choices` that the model is sure of, in order, and then a token of `after`."""
        marks: dict[str, str] = {}
        names = [name for name in (*TRAITS, *MANNERS) if name in choices]
        while True:
            optional = self.vocabulary.only(*((n, value) for n in names for value in choices[n]))
            self.optional = optional if after.any() else None
            kind, value = yield from self.pick_player(after | optional if after.any() else after)
            self.optional = None
            if kind not in names:
                return marks, (kind, value)
            marks[kind], names = value, names[names.index(kind) + 1 :]

    def _forms(self, plan: Plan, bars: int | None) -> list[Form]:
        request, cycle = self.request, len(self.request.chords) or 1
        if request.sections_exact:
            return [exact_form(request.sections, bars, cycle)]
        if request.form:
            size = max(1, round(bars / len(request.form))) if bars else 8
            return [tuple(Span("theme", letter, size) for letter in request.form)]
        if not bars and not request.sections:
            bars = -(-(ENDLESS_BARS if self.endless else USUAL_BARS) // cycle) * cycle
        if bars and bars < FORMED_BARS and not request.sections:
            moves = plan.traits.get("arc") in ("builds", "fades") and not request.loop
            return [steps_form(bars, cycle) if moves else (Span("theme", "A", bars),)]
        layout = plan.traits.get("layout", LAYOUTS[0])
        forms = usual_forms(layout, bars, request.sections, cycle, request.loop or self.endless)
        return shortlist(forms, Random(hash(tuple(self.context))))  # so the seed still decides

    def _write_sections(self, plan: Plan, forms: list[Form]) -> Steps[tuple[Section, ...]]:
        """Each section is chosen from the forms that have agreed with the choices so far."""
        sections: list[Section] = []
        opening = len(self.context)
        while (place := len(sections)) < len(forms[0]):
            if place % PLANNED_SECTIONS == 0:
                del self.context[opening:]
            name = yield from self._decide("section", (form[place].name for form in forms))
            forms = [form for form in forms if form[place].name == name]
            bars = yield from self._decide("bars", (_counted(form[place]) for form in forms))
            span = next(form[place] for form in forms if _counted(form[place]) == bars)
            forms = [form for form in forms if form[place] == span]
            section = Section(*span, chords=self._chords(span, sections))
            if self.request.numerals and plan.key:
                section = section.transposed(plan.key.tonic)
            if len(forms[0]) > 1 and not self.request.form:
                section = yield from self._write_dynamics(plan, section, forms[0], place)
            sections.append(section)
        return tuple(sections)

    def _write_dynamics(
        self, plan: Plan, section: Section, form: Form, place: int
    ) -> Steps[Section]:
        arc, efforts = plan.traits.get("arc"), list[str]()
        energy = yield from self._decide("energy", allowed_energies(form, plan.traits, place))
        fullest = energy == max(energies(form, arc), key=ENERGIES.index)
        for part in plan.parts:
            self.put(("part", part.instrument))
            allowed = allowed_efforts(plan.parts, efforts, section.name, energy, fullest)
            efforts.append((yield from self._decide("effort", allowed)))
        return replace(section, energy=energy, efforts=tuple(efforts))

    def _decide(self, kind: str, values: Iterable[Any]) -> Steps[Any]:
        """The model's choice. One that lacks such tokens takes the first."""
        choices = list(dict.fromkeys(values))
        return (yield from self.choose(kind, choices)) if self.vocabulary.has_plans else choices[0]

    def _chords(self, span: Span, earlier: Sequence[Section]) -> Progression:
        """A section's own stated chords, or else the piece's, from where they have got to.

        A strain of a lettered form returns with the chords that it had.
        """
        request = self.request
        stated = [own for own in request.sections if own.label in (span.name, span.letter)]
        if request.sections_exact:
            stated.insert(0, request.sections[len(earlier)])
        chords = next((section.chords for section in stated if section.chords), ())
        if not chords and request.chords:
            before = takewhile(lambda section: section.letter != span.letter, earlier)
            reached = sum(s.bars for s in (before if request.form else earlier))
            reached %= len(request.chords)
            chords = request.chords[reached:] + request.chords[:reached]
        return chords


class PlanGrammar(Planning[Plan]):
    def write(self) -> Steps[Plan]:
        return self.write_plan()


def _counted(span: Span) -> int:
    return min(span.bars, MOST_SECTION_BARS)


def _plain_role(instrument: str) -> str | None:
    return "drums" if instrument in UNPITCHED else "bass" if _is_bass(instrument) else None


def _is_bass(instrument: str) -> bool:
    return INSTRUMENTS[instrument].family == "bass"
