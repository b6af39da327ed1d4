"""The wordings of arrangements' captions, which `wordings/*.toml` hold by topic and by form."""

import re
import tomllib
from functools import cache
from pathlib import Path
from random import Random

_ALTERNATIVES = re.compile(r"\[([^][]*)\]")


@cache
def lexicon() -> dict[str, dict[str, tuple[str, ...]]]:
    topics = {}
    for path in sorted((Path(__file__).parent / "wordings").glob("*.toml")):
        for topic, forms in tomllib.loads(path.read_text(encoding="utf-8")).items():
            topics[topic] = {form: tuple(text.split("; ")) for form, text in forms.items()}
    return topics


def has(topic: str, form: str) -> bool:
    return form in lexicon().get(topic, ())


def chosen(wording: str, rng: Random) -> str:
    """With one of each `[this|that]`. They may be nested."""
    while _ALTERNATIVES.search(wording):
        wording = _ALTERNATIVES.sub(lambda found: rng.choice(found[1].split("|")), wording)
    return wording


def say(topic: str, form: str, rng: Random, *fields: str) -> str:
    """One wording, with the fields in its `{}` gaps."""
    wording = chosen(rng.choice(lexicon()[topic][form]), rng)
    return wording.format(*fields) if fields else wording
