"""A plan as a TOML file that people can edit. `docs/plans.md` shows one."""

from collections.abc import Mapping, Sequence
from string import ascii_uppercase
from typing import Any

from .instruments import INSTRUMENTS, UNPITCHED
from .limits import MAX_REQUEST_BARS
from .plan_model import Manner, Part, Plan, Section
from .plan_terms import EFFORTS, ENERGIES, ROLES, SECTION_NAMES, TRAITS, manners_of
from .plan_toml import (
    PLAN_VERSION,
    Mistake,
    allow_only,
    locating,
    progression_text,
    read_chords,
    read_document,
    read_head,
    read_marks,
    read_tables,
    read_typed,
    read_whole,
    read_word,
    toml_text,
)
from .prompt_names import look_up
from .prompt_sections import section_named

MOST_PARTS = 32
_MARKED_EFFORTS = tuple(effort for effort in EFFORTS if effort != "usual")


def plan_text(plan: Plan) -> str:
    head: dict[str, Any] = {"version": PLAN_VERSION, "prompt": plan.prompt}
    head |= {"key": plan.key and str(plan.key), "meter": str(plan.meter), "tempo": plan.tempo}
    head |= {**plan.traits, "loop": plan.loop, "duet": plan.duet}
    parts = [
        {"instrument": part.instrument, "role": part.role, **part.manner} for part in plan.parts
    ]
    sections = [_section_table(section, plan.labels) for section in plan.sections]
    return toml_text(head, parts=parts, sections=sections)


def _section_table(section: Section, labels: Sequence[str]) -> dict[str, Any]:
    table: dict[str, Any] = {"name": section.name, "letter": section.letter, "bars": section.bars}
    table["energy"] = section.energy
    table["chords"] = progression_text(section.chords)
    for effort in EFFORTS if set(section.efforts) == {"usual"} else _MARKED_EFFORTS:
        table[effort] = [labels[n] for n, own in enumerate(section.efforts) if own == effort]
    return table | {"manner": {labels[n]: dict(own) for n, own in section.manners.items()}}


def read_plan(text: str) -> Plan:
    """A mistake is a `MusicError` that gives its line."""
    document = read_document(text)
    with locating(text):
        head = read_head(document, (*TRAITS, "loop", "duet", "parts", "sections"))
        head |= {key: read_typed(document, key, False, "true or false") for key in ("loop", "duet")}
        head["traits"] = read_marks(document, TRAITS)
        part_tables, section_tables = (
            read_tables(document, "parts"),
            read_tables(document, "sections"),
        )
    parts: list[Part] = []
    for number, table in enumerate(part_tables):
        with locating(text, "instrument", number):
            parts.append(_part(table, parts))
    plan = Plan(parts=tuple(parts), **head)
    sections: list[Section] = []
    for number, table in enumerate(section_tables):
        with locating(text, "name", number):
            sections.append(_section(table, plan, sections))
    with locating(text):
        if plan.key is None and any(part.instrument not in UNPITCHED for part in parts):
            raise Mistake("key", 'the plan needs a key, such as key = "A minor"')
    return Plan(parts=plan.parts, sections=tuple(sections), **head)


def _instruments_called(name: str) -> Sequence[str]:
    return mention.options if (mention := look_up(name)) else ()


def _part(table: Mapping[str, Any], earlier: Sequence[Part]) -> Part:
    instrument = read_word(table, "instrument", INSTRUMENTS, True, _instruments_called)
    unpitched = instrument in UNPITCHED
    role = read_word(table, "role", [role for role in ROLES if (role == "drums") == unpitched])
    role = role or ("drums" if unpitched else None)
    most = 1 if unpitched else 2
    if sum(part.instrument == instrument for part in earlier) == most:
        raise Mistake("instrument", f"a plan can have no more than {most} of {instrument}")
    if len(earlier) == MOST_PARTS:
        raise Mistake("instrument", f"a plan can have no more than {MOST_PARTS} parts")
    if role == "melody" and any(part.role == role for part in earlier):
        raise Mistake("role", 'only one part can have the melody: make this a "counter-line"')
    manners = manners_of(instrument, role)
    allow_only(table, ("instrument", "role", *manners), f"this {instrument} part")
    return Part(instrument, role, read_marks(table, manners))


def _section(table: Mapping[str, Any], plan: Plan, earlier: Sequence[Section]) -> Section:
    allow_only(
        table, ("name", "letter", "bars", "energy", "chords", *EFFORTS, "manner"), "a section"
    )
    name = read_word(table, "name", SECTION_NAMES, True, lambda word: [section_named(word)])
    letter = read_word(table, "letter", ascii_uppercase) or _usual_letter(name, earlier)
    bars = read_whole(table, "bars", 1, MAX_REQUEST_BARS)
    if bars + sum(section.bars for section in earlier) > MAX_REQUEST_BARS:
        raise Mistake("bars", f"the sections come to over {MAX_REQUEST_BARS:,} bars")
    energy, efforts = read_word(table, "energy", ENERGIES), _efforts(table, plan.labels)
    return Section(name, letter, bars, energy, read_chords(table), efforts, _manners(table, plan))


def _usual_letter(name: str, earlier: Sequence[Section]) -> str:
    """That of an earlier section of this name, or else a new one."""
    taken = {section.letter for section in earlier}
    unused = next((letter for letter in ascii_uppercase if letter not in taken), "Z")
    return next((section.letter for section in earlier if section.name == name), unused)


def _efforts(table: Mapping[str, Any], labels: Sequence[str]) -> tuple[str, ...]:
    efforts: dict[str, str] = {}
    for effort in EFFORTS:
        for label in read_typed(table, effort, [], "a list of parts"):
            label = read_word({effort: label}, effort, labels, meanings=_instruments_called)
            if efforts.setdefault(label, effort) != effort:
                raise Mistake(effort, f"{label} is under both {efforts[label]} and {effort}")
    if [*efforts.values()].count("rest") == len(labels):
        raise Mistake("rest", "every part rests: one has to play")
    return tuple(efforts.get(label, "usual") for label in labels) if efforts else ()


def _manners(table: Mapping[str, Any], plan: Plan) -> dict[int, Manner]:
    by_label = read_typed(table, "manner", {}, "a table of parts")
    allow_only(by_label, plan.labels, "the band")
    manners: dict[int, Manner] = {}
    for label in by_label:
        number = plan.labels.index(label)
        choices = manners_of(plan.parts[number].instrument, plan.parts[number].role)
        own = read_typed(by_label, label, {}, 'a table such as { density = "busy" }')
        allow_only(own, choices, f"this {label} part")
        manners[number] = read_marks(own, choices)
    return manners
