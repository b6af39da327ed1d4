"""What the TOML files of all plans share: writing one, and reading one with its mistakes placed."""

import json
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from .grammar import MAX_TEMPO, MIN_TEMPO
from .limits import MAX_PROMPT_CHARACTERS
from .plan_model import Progression
from .prompt_pitch import parse_key
from .prompt_time import checked_meter
from .theory import Chord, MusicError

PLAN_VERSION = 1
ANY_CHORD = "?"


def toml_text(head: Mapping[str, Any], **lists: Sequence[dict[str, Any]]) -> str:
    """The values of `head` that are not empty, and then each list, with a table on each line."""
    lines = [f"{name} = {_toml(value)}" for name, value in head.items() if value]
    for name, tables in lists.items():
        lines += ["", f"{name} = [", *(f"  {_toml(table)}," for table in tables), "]"]
    return "\n".join(lines) + "\n"


def progression_text(chords: Progression) -> str:
    """Without a bar line, each chord would be read as a bar."""
    text = " | ".join(" ".join(map(str, bar)) or ANY_CHORD for bar in chords)
    return f"{text} |" if len(chords) == 1 < len(chords[0]) else text


def _toml(value: Any) -> str:
    """JSON's strings, numbers and lists are TOML's too. A table's empty values are left out."""
    if not isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
    keys = {key: key if key.isalpha() else _toml(key) for key in value}
    return (
        "{ " + ", ".join(f"{keys[key]} = {_toml(own)}" for key, own in value.items() if own) + " }"
    )


class Mistake(MusicError):
    """What is wrong, and the key to look for in the file."""

    def __init__(self, key: str, message: str) -> None:
        super().__init__(message)
        self.key = key


def read_document(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise MusicError(f"not a plan in TOML: {error}") from None


@contextmanager
def locating(text: str, opening_key: str = "", number: int = 0) -> Iterator[None]:
    """Gives a mistake its line: its key's, in the `number`th table that has `opening_key`."""
    try:
        yield
    except Mistake as mistake:
        # Blank out comments and values, so that only keys can match.
        bare = re.sub(r'=\s*"(?:\\.|[^"\\\n])*"|#.*', lambda found: found[0][0], text)
        tables = [found.start() for found in re.finditer(rf"\b{opening_key}\s*=", bare)]
        start = bare.rfind("\n", 0, tables[number]) + 1 if opening_key and tables[number:] else 0
        found = re.compile(rf"(?<![\w-]){re.escape(mistake.key)}\"?\s*=").search(bare, start)
        line = bare.count("\n", 0, found.start() if found else start) + 1
        raise MusicError(mistake.problem, place=f"line {line}") from None


def allow_only(table: Mapping[str, Any], known: Iterable[str], what: str) -> None:
    known = list(known)
    for key in table:
        if key not in known:
            raise Mistake(key, f"{what} has no {key!r}: choose from {', '.join(known)}")


def read_word(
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
            raise Mistake(key, f"say which {value}: {', '.join(meant)}")
        value = next(iter(meant), value)
    if not isinstance(value, str) or value.strip().lower() not in known:
        problem = f"{key} is missing" if value is None else f"{key} cannot be {value!r}"
        raise Mistake(key, f"{problem}: choose from {', '.join(known.values())}")
    return known[value.strip().lower()]


def read_whole(table: Mapping[str, Any], key: str, low: int, high: int) -> int:
    value: Any = table.get(key)
    if type(value) not in (int, float) or value not in range(low, high + 1):
        raise Mistake(key, f"{key} must be a whole number from {low} to {high:,}")
    return int(value)


def read_typed(table: Mapping[str, Any], key: str, default: Any, what: str) -> Any:
    value = table.get(key, default)
    if not isinstance(value, type(default)):
        raise Mistake(key, f"{key} must be {what}")
    return value


def read_tables(document: Mapping[str, Any], key: str) -> list[dict[str, Any]]:
    tables = read_typed(document, key, [], "a list")
    if not tables or not all(isinstance(table, dict) for table in tables):
        raise Mistake(key, f"{key} must list one or more tables in braces")
    return tables


def read_head(document: Mapping[str, Any], others: Iterable[str]) -> dict[str, Any]:
    """What every plan opens with. `others` are the rest of the keys that it may have."""
    if read_whole({"version": PLAN_VERSION, **document}, "version", 1, 10**6) > PLAN_VERSION:
        raise Mistake("version", "a newer textmusic wrote this plan: upgrade to read it")
    allow_only(document, ("version", "prompt", "key", "meter", "tempo", *others), "a plan")
    head: dict[str, Any] = {"tempo": read_whole(document, "tempo", MIN_TEMPO, MAX_TEMPO)}
    for key, parse, default in (("key", parse_key, ""), ("meter", checked_meter, "4/4")):
        text = read_typed(document, key, default, "text in quotes")
        try:
            head[key] = parse(text) if text or default else None
        except MusicError as error:
            raise Mistake(key, str(error)) from None
    head["prompt"] = read_typed(document, "prompt", "", "text in quotes")
    if len(head["prompt"]) > MAX_PROMPT_CHARACTERS:
        raise Mistake("prompt", f"the prompt is over {MAX_PROMPT_CHARACTERS:,} characters")
    return head


def read_marks(table: Mapping[str, Any], choices: Mapping[str, Sequence[str]]) -> dict[str, str]:
    return {name: read_word(table, name, choices[name]) for name in choices if name in table}


def read_chords(table: Mapping[str, Any], gaps: bool = False) -> Progression:
    """With `gaps`, a bar may be left to the model."""
    text = read_typed(table, "chords", "", 'text such as "Am | F | C G"')
    text = re.sub(r" [-–] |, ", " ", text)
    bars = [bar.split() for bar in text.split("|")] if "|" in text else [[s] for s in text.split()]
    progression: list[tuple[Chord, ...]] = []
    for symbols in filter(None, bars):
        if symbols == ["%"] and progression:
            progression.append(progression[-1])
            continue
        symbols = [] if gaps and symbols == [ANY_CHORD] else symbols
        if unknown := [symbol for symbol in symbols if not Chord.parse(symbol)]:
            raise Mistake("chords", f"{unknown[0]!r} is not a chord symbol such as Am7 or G/B")
        if len(symbols) > 2:
            raise Mistake("chords", f"{' '.join(symbols)!r}: a bar takes one or two chords")
        progression.append(tuple(filter(None, map(Chord.parse, symbols))))
    return tuple(progression)
