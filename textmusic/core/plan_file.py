"""A plan as a TOML file that people can edit. `docs/plans.md` shows one."""

import json
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from string import ascii_uppercase
from typing import Any

from .grammar import MAX_TEMPO, MIN_TEMPO
from .instruments import INSTRUMENTS, UNPITCHED
from .limits import MAX_PROMPT_CHARACTERS, MAX_REQUEST_BARS
from .plan_model import Manner, Part, Plan, Progression, Section
from .plan_terms import EFFORTS, ENERGIES, ROLES, SECTION_NAMES, TRAITS, manners_of
from .prompt_names import look_up
from .prompt_pitch import parse_key
from .prompt_sections import section_named
from .prompt_time import checked_meter
from .theory import Chord, MusicError

PLAN_VERSION = 1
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


def toml_text(head: Mapping[str, Any], **lists: Sequence[dict[str, Any]]) -> str:
    """The values of `head` that are not empty, and then each list, with a table on each line."""
    lines = [f"{name} = {_toml(value)}" for name, value in head.items() if value]
    for name, tables in lists.items():
        lines += ["", f"{name} = [", *(f"  {_toml(table)}," for table in tables), "]"]
    return "\n".join(lines) + "\n"


def _section_table(section: Section, labels: Sequence[str]) -> dict[str, Any]:
    table: dict[str, Any] = {"name": section.name, "letter": section.letter, "bars": section.bars}
    table["energy"] = section.energy
    table["chords"] = progression_text(section.chords)
    for effort in EFFORTS if set(section.efforts) == {"usual"} else _MARKED_EFFORTS:
        table[effort] = [labels[n] for n, own in enumerate(section.efforts) if own == effort]
    return table | {"manner": {labels[n]: dict(own) for n, own in section.manners.items()}}


def progression_text(chords: Progression) -> str:
    """Without a bar line, each chord would be read as a bar."""
    text = " | ".join(" ".join(map(str, bar)) for bar in chords)
    return f"{text} |" if len(chords) == 1 < len(chords[0]) else text


def _toml(value: Any) -> str:
    """JSON's strings, numbers and lists are TOML's too. A table's empty values are left out."""
    if not isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
    keys = {key: key if key.isalpha() else _toml(key) for key in value}
    return (
        "{ " + ", ".join(f"{keys[key]} = {_toml(own)}" for key, own in value.items() if own) + " }"
    )


class _Mistake(MusicError):
    """What is wrong, and the key to look for in the file."""

    def __init__(self, key: str, message: str) -> None:
        super().__init__(message)
        self.key = key


def read_plan(text: str) -> Plan:
    """A mistake is a `MusicError` that gives its line."""
    try:
        document = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise MusicError(f"not a plan in TOML: {error}") from None
    with _locating(text):
        head = _head(document)
        part_tables, section_tables = _tables(document, "parts"), _tables(document, "sections")
    parts: list[Part] = []
    for number, table in enumerate(part_tables):
        with _locating(text, "instrument", number):
            parts.append(_part(table, parts))
    plan = Plan(parts=tuple(parts), **head)
    sections: list[Section] = []
    for number, table in enumerate(section_tables):
        with _locating(text, "name", number):
            sections.append(_section(table, plan, sections))
    with _locating(text):
        if plan.key is None and any(part.instrument not in UNPITCHED for part in parts):
            raise _Mistake("key", 'the plan needs a key, such as key = "A minor"')
    return Plan(parts=plan.parts, sections=tuple(sections), **head)


@contextmanager
def _locating(text: str, opening_key: str = "", number: int = 0) -> Iterator[None]:
    """Gives a mistake its line: its key's, in the `number`th table that has `opening_key`."""
    try:
        yield
    except _Mistake as mistake:
        # Blank out comments and values, so that only keys can match.
        bare = re.sub(r'=\s*"(?:\\.|[^"\\\n])*"|#.*', lambda found: found[0][0], text)
        tables = [found.start() for found in re.finditer(rf"\b{opening_key}\s*=", bare)]
        start = bare.rfind("\n", 0, tables[number]) + 1 if opening_key and tables[number:] else 0
        found = re.compile(rf"(?<![\w-]){re.escape(mistake.key)}\"?\s*=").search(bare, start)
        line = bare.count("\n", 0, found.start() if found else start) + 1
        raise MusicError(mistake.problem, place=f"line {line}") from None


def _only(table: Mapping[str, Any], known: Iterable[str], what: str) -> None:
    known = list(known)
    for key in table:
        if key not in known:
            raise _Mistake(key, f"{what} has no {key!r}: choose from {', '.join(known)}")


def _instruments_called(name: str) -> Sequence[str]:
    return mention.options if (mention := look_up(name)) else ()


def _word(
    table: Mapping[str, Any],
    key: str,
    words: Iterable[str],
    needed: bool = False,
    meanings: Callable[[str], Sequence[str | None]] = lambda word: (),
) -> Any:
    """The table's word for `key`, in any case. None, if it has none and none is needed.

    Another word will do if just one of its `meanings` is among `words`.
    """
    known, value = {word.lower(): word for word in words}, table.get(key)
    if value is None and not needed:
        return None
    if isinstance(value, str) and value.strip().lower() not in known:
        meant = [word for word in known.values() if word in meanings(value.strip())]
        if len(meant) > 1:
            raise _Mistake(key, f"say which {value}: {', '.join(meant)}")
        value = next(iter(meant), value)
    if not isinstance(value, str) or value.strip().lower() not in known:
        problem = f"{key} is missing" if value is None else f"{key} cannot be {value!r}"
        raise _Mistake(key, f"{problem}: choose from {', '.join(known.values())}")
    return known[value.strip().lower()]


def _whole(table: Mapping[str, Any], key: str, low: int, high: int) -> int:
    value: Any = table.get(key)
    if type(value) not in (int, float) or value not in range(low, high + 1):
        raise _Mistake(key, f"{key} must be a whole number from {low} to {high:,}")
    return int(value)


def _typed(table: Mapping[str, Any], key: str, default: Any, what: str) -> Any:
    value = table.get(key, default)
    if not isinstance(value, type(default)):
        raise _Mistake(key, f"{key} must be {what}")
    return value


def _tables(document: Mapping[str, Any], key: str) -> list[dict[str, Any]]:
    tables = _typed(document, key, [], "a list")
    if not tables or not all(isinstance(table, dict) for table in tables):
        raise _Mistake(key, f"{key} must list one or more tables in braces")
    return tables


def _head(document: Mapping[str, Any]) -> dict[str, Any]:
    if _whole({"version": PLAN_VERSION, **document}, "version", 1, 10**6) > PLAN_VERSION:
        raise _Mistake("version", "a newer textmusic wrote this plan: upgrade to read it")
    names = ("version", "prompt", "key", "meter", "tempo", *TRAITS, "loop", "duet")
    _only(document, (*names, "parts", "sections"), "a plan")
    head: dict[str, Any] = {"tempo": _whole(document, "tempo", MIN_TEMPO, MAX_TEMPO)}
    for key, parse, default in (("key", parse_key, ""), ("meter", checked_meter, "4/4")):
        text = _typed(document, key, default, "text in quotes")
        try:
            head[key] = parse(text) if text or default else None
        except MusicError as error:
            raise _Mistake(key, str(error)) from None
    head["prompt"] = _typed(document, "prompt", "", "text in quotes")
    if len(head["prompt"]) > MAX_PROMPT_CHARACTERS:
        raise _Mistake("prompt", f"the prompt is over {MAX_PROMPT_CHARACTERS:,} characters")
    head |= {key: _typed(document, key, False, "true or false") for key in ("loop", "duet")}
    return head | {"traits": _marks(document, TRAITS)}


def _marks(table: Mapping[str, Any], choices: Mapping[str, Sequence[str]]) -> dict[str, str]:
    return {name: _word(table, name, choices[name]) for name in choices if name in table}


def _part(table: Mapping[str, Any], earlier: Sequence[Part]) -> Part:
    instrument = _word(table, "instrument", INSTRUMENTS, True, _instruments_called)
    unpitched = instrument in UNPITCHED
    role = _word(table, "role", [role for role in ROLES if (role == "drums") == unpitched])
    role = role or ("drums" if unpitched else None)
    most = 1 if unpitched else 2
    if sum(part.instrument == instrument for part in earlier) == most:
        raise _Mistake("instrument", f"a plan can have no more than {most} of {instrument}")
    if len(earlier) == MOST_PARTS:
        raise _Mistake("instrument", f"a plan can have no more than {MOST_PARTS} parts")
    if role == "melody" and any(part.role == role for part in earlier):
        raise _Mistake("role", 'only one part can have the melody: make this a "counter-line"')
    manners = manners_of(instrument, role)
    _only(table, ("instrument", "role", *manners), f"this {instrument} part")
    return Part(instrument, role, _marks(table, manners))


def _section(table: Mapping[str, Any], plan: Plan, earlier: Sequence[Section]) -> Section:
    _only(table, ("name", "letter", "bars", "energy", "chords", *EFFORTS, "manner"), "a section")
    name = _word(table, "name", SECTION_NAMES, True, lambda word: [section_named(word)])
    letter = _word(table, "letter", ascii_uppercase) or _usual_letter(name, earlier)
    bars = _whole(table, "bars", 1, MAX_REQUEST_BARS)
    if bars + sum(section.bars for section in earlier) > MAX_REQUEST_BARS:
        raise _Mistake("bars", f"the sections come to over {MAX_REQUEST_BARS:,} bars")
    energy, efforts = _word(table, "energy", ENERGIES), _efforts(table, plan.labels)
    return Section(name, letter, bars, energy, _chords(table), efforts, _manners(table, plan))


def _usual_letter(name: str, earlier: Sequence[Section]) -> str:
    """That of an earlier section of this name, or else a new one."""
    taken = {section.letter for section in earlier}
    unused = next((letter for letter in ascii_uppercase if letter not in taken), "Z")
    return next((section.letter for section in earlier if section.name == name), unused)


def _chords(table: Mapping[str, Any]) -> Progression:
    text = _typed(table, "chords", "", 'text such as "Am | F | C G"')
    text = re.sub(r" [-–] |, ", " ", text)
    bars = [bar.split() for bar in text.split("|")] if "|" in text else [[s] for s in text.split()]
    progression: list[tuple[Chord, ...]] = []
    for symbols in filter(None, bars):
        if symbols == ["%"] and progression:
            progression.append(progression[-1])
            continue
        if unknown := [symbol for symbol in symbols if not Chord.parse(symbol)]:
            raise _Mistake("chords", f"{unknown[0]!r} is not a chord symbol such as Am7 or G/B")
        if len(symbols) > 2:
            raise _Mistake("chords", f"{' '.join(symbols)!r}: a bar takes one or two chords")
        progression.append(tuple(filter(None, map(Chord.parse, symbols))))
    return tuple(progression)


def _efforts(table: Mapping[str, Any], labels: Sequence[str]) -> tuple[str, ...]:
    efforts: dict[str, str] = {}
    for effort in EFFORTS:
        for label in _typed(table, effort, [], "a list of parts"):
            label = _word({effort: label}, effort, labels, meanings=_instruments_called)
            if efforts.setdefault(label, effort) != effort:
                raise _Mistake(effort, f"{label} is under both {efforts[label]} and {effort}")
    if [*efforts.values()].count("rest") == len(labels):
        raise _Mistake("rest", "every part rests: one has to play")
    return tuple(efforts.get(label, "usual") for label in labels) if efforts else ()


def _manners(table: Mapping[str, Any], plan: Plan) -> dict[int, Manner]:
    by_label = _typed(table, "manner", {}, "a table of parts")
    _only(by_label, plan.labels, "the band")
    manners: dict[int, Manner] = {}
    for label in by_label:
        number = plan.labels.index(label)
        choices = manners_of(plan.parts[number].instrument, plan.parts[number].role)
        own = _typed(by_label, label, {}, 'a table such as { density = "busy" }')
        _only(own, choices, f"this {label} part")
        manners[number] = _marks(own, choices)
    return manners
