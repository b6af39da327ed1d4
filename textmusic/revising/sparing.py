"""What an instruction says to leave alone. Such words are exact, so rules read them."""

import re
from typing import NamedTuple

from ..core.prompt_names import Mention
from .clauses import read_clause
from .places import PLACE, Place

_END = r"\s*(?:$|[,.;!?]|\b(?:and|but|while|then|just|only|though|please)\b)"
_KEEPING = re.compile(
    r"(?i)\b(?:keep(?:ing)?|leav(?:e|ing)(?=.*\b(?:alone|as|same|un\w+ed|intact|be)\b)|preserve"
    r"|(?:don['’]?t|do not|without) (?:chang|touch|alter|mess)\w*(?: with)?"
    r"|except(?: for)?|apart from|other than|but not|(?P<but>but)) "
)
_AS_IT_IS = (
    r"(?: (?:exactly |just )?(?:alone|be|the same|as (?:it |they )?(?:is|are|was)|un\w+ed|intact))?"
)
_NAMES_ONLY = re.compile(
    rf"(?i)(?:[ ,&]|\{{\d+\}}|{PLACE}|\b(?:the|my|and|or|in|for|during|it|parts?|line)\b)+"
    + _AS_IT_IS
)
_FORBIDDING = re.compile(
    r"(?i)\b(?:don['’]?t|do not|never) (?:make|turn|add|remove|raise|lower|speed|slow|replace"
    r"|delete)\b(?:(?!\b(?:so|too|as|that|such)\b)[^,.;!?])*?(?=$|[,.;!?]|\b(?:and|but|just)\b)"
)
_LOOSE_ENDS = re.compile(
    r"(?i)^(?:[\s,.;]|\b(?:and|but|just)\b)+|(?:[\s,;]|\b(?:and|but|while)\b)+$"
)


class Spared(NamedTuple):
    """`within` has the places of "all but the bass in the verse", which limit the change."""

    mentions: tuple[Mention, ...] = ()
    places: tuple[Place, ...] = ()
    within: tuple[Place, ...] = ()


def take_spared(text: str) -> tuple[str, Spared]:
    """The rest of the text, without "keep the drums", "except in the intro" or "don't slow it"."""
    text, spared, at = _FORBIDDING.sub("", text), Spared(), 0
    while lead := _KEEPING.search(text, at):
        at = lead.end()
        if lead["but"] and not re.search(r"(?i)\b(?:every\w+|all)\b", text[: lead.start()]):
            continue
        stops = [at + end.start() for end in re.finditer(_END, text[at:], re.IGNORECASE)]
        for stop in reversed(stops):
            clause = read_clause(text[at:stop])
            if _NAMES_ONLY.fullmatch(clause.marked) and (clause.mentions or clause.places):
                places, within = ((), clause.places) if clause.mentions else (clause.places, ())
                mentions = (*spared.mentions, *clause.mentions)
                spared = Spared(mentions, (*spared.places, *places), (*spared.within, *within))
                text, at = text[: lead.start()] + text[stop:], lead.start()
                break
    return _LOOSE_ENDS.sub("", text), spared
