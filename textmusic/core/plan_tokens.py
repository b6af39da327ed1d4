"""A plan as the model meets it: as tokens to write, and as conditions on the notes under it.

A condition is not a token of its own. It is packed into the id of each token that it governs,
and the decoder adds an embedding for it. So a plan costs the notes no context.
"""

from collections.abc import Mapping
from string import ascii_uppercase
from typing import NamedTuple

from .plan_model import Part, Plan, Section
from .plan_terms import EFFORTS, ENERGIES, MANNERS, ROLES, SECTION_NAMES, TRAITS
from .vocabulary import TOKEN_IDS, Token, Vocabulary

MOST_SECTION_BARS = 16  # that a token can count
PHRASE_BARS = 8  # in which a section of that many or more is counted down
_TERMS = {"role": ROLES, **MANNERS, **TRAITS, "section": SECTION_NAMES, "energy": ENERGIES}
_TERMS |= {"effort": EFFORTS, "edge": ("first", "within", "last")}
CONDITIONS = ("role", *MANNERS, "effort", "feel", "harmony", "section", "energy", "edge")

PLAN_TOKENS: list[Token] = [
    ("task", "plan"),
    *((kind, value) for kind, values in _TERMS.items() for value in values),
    *((kind, bars) for kind in ("bars", "until") for bars in range(1, MOST_SECTION_BARS + 1)),
    # The model never meets these. They tell whoever decodes a piece what its file should say.
    *(("letter", letter) for letter in ascii_uppercase),
    ("loop", None),
    ("duet", None),
]


def trait_tokens(traits: Mapping[str, str]) -> list[Token]:
    return [(name, traits[name]) for name in TRAITS if name in traits]


def part_tokens(part: Part) -> list[Token]:
    marks = [(name, part.manner[name]) for name in MANNERS if name in part.manner]
    return [("with", part.instrument), ("role", part.role), *marks]


def section_opening(section: Section) -> list[Token]:
    bars = min(section.bars, MOST_SECTION_BARS)
    return [("section", section.name), ("bars", bars), ("energy", section.energy)]


def plan_tokens(plan: Plan) -> list[Token]:
    """All that follows the header."""
    tokens = trait_tokens(plan.traits)
    for part in plan.parts:
        tokens += part_tokens(part)
    tokens.append(("lead", next((p.instrument for p in plan.parts if p.role == "melody"), None)))
    for section in plan.sections:
        tokens += section_opening(section)
        for part, effort in zip(plan.parts, section.efforts, strict=True):
            tokens += [("part", part.instrument), ("effort", effort)]
    return tokens


def condition_sizes(vocabulary: Vocabulary) -> list[int]:
    """How many values each condition has, with "unknown". None, for tokens from before plans."""
    values = vocabulary.values
    return [len(values[kind]) + 1 for kind in vocabulary.conditions if kind in values]


def condition_code(vocabulary: Vocabulary, conditions: Mapping[str, str | None]) -> int:
    """What to add to a token's id: a digit for each condition, in which 0 is unknown."""
    code, place = 0, TOKEN_IDS
    for kind in vocabulary.conditions:
        values = vocabulary.values.get(kind, [])
        if conditions.get(kind) in values:
            code += place * (values.index(conditions[kind]) + 1)
        place *= len(values) + 1
    return code


class Cue(NamedTuple):
    """What the plan says of one bar, as codes of conditions."""

    until: int | None = None  # the bars left in its section or phrase, counting this one
    shared: int = 0  # for the tokens that belong to no part
    parts: tuple[int, ...] = ()

    def of(self, part: int) -> int:
        return self.parts[part] if self.parts else 0


def part_conditions(plan: Plan, section: Section, number: int) -> dict[str, str | None]:
    part = plan.parts[number]
    effort = section.efforts[number] if section.efforts else None
    return {"role": part.role, "effort": effort, **part.manner, **section.manners.get(number, {})}


def section_cues(vocabulary: Vocabulary, plan: Plan, section: Section) -> list[Cue]:
    """A cue for each bar of a section."""
    if "until" not in vocabulary.values:
        return [Cue()] * section.bars
    setting = {**plan.traits, "section": section.name, "energy": section.energy}
    parts = [
        condition_code(vocabulary, part_conditions(plan, section, number))
        for number in range(len(plan.parts))
    ]
    cues = []
    for until in range(section.bars, 0, -1):
        edge = "first" if until == section.bars else "last" if until == 1 else "within"
        shared = condition_code(vocabulary, setting | {"edge": edge})
        in_phrase = until if section.bars < MOST_SECTION_BARS else (until - 1) % PHRASE_BARS + 1
        cues.append(Cue(in_phrase, shared, tuple(shared + p for p in parts)))
    return cues
