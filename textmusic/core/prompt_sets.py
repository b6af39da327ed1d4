"""The tunes of a set, as in "three reels in D, G and A" or "a strathspey into two reels"."""

import re
from typing import NamedTuple

from .prompt_time import type_mentions
from .prompt_words import CALLED, NUMBER_IN_WORDS, Words
from .theory import MusicError

USUAL_TUNES, MOST_TUNES = 3, 8
_MOST_WORDS_BEFORE = 5  # as in "could you please write me"
_TITLES = rf'"[^"]*"|{CALLED}|\b(?:title|source|from|about)\b[^,;]*'
_NUMBER = rf"\d{{1,3}}|{NUMBER_IN_WORDS}|pair of|couple of"
_UNITS = r"bars?|measures?|parts?|strains?|bpm|beats?|sec\w*|min\w*|time|of|in|for|with|and"
_ADJECTIVES = rf"(?:(?!(?:{_UNITS})\b)[a-z'-]+,? ){{0,3}}"
_COUNT = rf"(?<![\w/.#-])({_NUMBER}) (?={_ADJECTIVES}$)"
_NEXT = (
    r"(?P<link>,|,? (?:and(?: then)?|then|(?:going )?into|followed by|&)) "
    rf"(?:(?P<article>an?) |(?:a )?(?P<count>{_NUMBER}) )?(?P<adjectives>{_ADJECTIVES})"
)
_SET = r"(?<!drum )\b(?:set|medley)\b(?![ -]dance| (?:to|in|at) (?!(?-i:[A-G])\b|\d))"
_KEY = r"(?-i:[A-G])[#b♯♭]?(?:m\b| (?:major|minor|dorian|mixolydian))?(?![\w#])"
_KEYS = rf"\bin {_KEY}(?:(?:,? and |,? then | into |, ?|/){_KEY})+"
_NO_DANCES = ("song", "blues", "jazz standard")


class SetTune(NamedTuple):
    prompt: str
    key: str | None = None


def read_set(prompt: str) -> list[SetTune]:
    """A prompt for each tune, or none if this asks for no set."""
    text = re.sub(_TITLES, lambda match: " " * len(match[0]), prompt, flags=re.I)
    mentions = [(match, kind.name) for match, kind in type_mentions(text)]
    mentions = mentions or [(match, "tune") for match in re.finditer(r"(?i)\btunes\b", text)]
    if not mentions:
        return []
    (first, name), *later = mentions
    before, end = prompt[: first.start()], first.end()
    counted = re.search(_COUNT, before, re.I) if first[0].lower().endswith("s") else None
    # "Three reels" must open the prompt: later, a count may be that of a book, or of anything.
    is_set = bool(counted and len(before[: counted.start()].split()) <= _MOST_WORDS_BEFORE)
    names = [name] * (_count(counted[1]) if counted else 1)
    for match, other in later:
        if not (link := re.fullmatch(_NEXT, text[end : match.start()], re.I)):
            break
        names += [link["adjectives"] + other] * _count(link["count"] or "1")
        is_set |= link["link"] != "," and bool(link["article"] or link["count"])
        end = match.end()
    named = re.search(f"{_SET}(?: of|:)", before, re.I) or re.match(f" {_SET}", text[end:], re.I)
    if not named and (not is_set or name in _NO_DANCES):
        return []
    before = before[: counted.start()] + before[counted.end() :] if counted else before
    keys, rest = _take_keys(prompt[end:])
    if len(names) == 1 and not counted:
        names *= len(keys) or USUAL_TUNES
    if not 1 <= len(names) <= MOST_TUNES:
        raise MusicError(f"a set has up to {MOST_TUNES} tunes, not {len(names)}")
    if keys and len(keys) != len(names):
        raise MusicError(f"the prompt asks for {len(names)} tunes, but gives {len(keys)} keys")
    singles = (re.sub(rf"{_SET}(?: of|:)?", "", before + n + rest, flags=re.I) for n in names)
    return [
        SetTune(" ".join(single.split()), keys[index] if keys else None)
        for index, single in enumerate(singles)
    ]


def _count(text: str) -> int:
    return 2 if text.lower().endswith(" of") else int(Words(text).text)


def _take_keys(text: str) -> tuple[list[str], str]:
    """The keys of a list of them, and the text without it."""
    listed = re.search(_KEYS, text)
    return (re.findall(_KEY, listed[0]), text.replace(listed[0], "")) if listed else ([], text)


def asks_for_set(prompt: str) -> bool:
    try:
        return bool(read_set(prompt))
    except MusicError:
        return True
