"""What follows the root in a chord symbol, such as 'm7b5' or '13sus4', as the degrees it holds."""

import re
from functools import lru_cache
from typing import NamedTuple

NO_CHORD = re.compile(r"(?i)\(?n\.? ?c\.?\)?")

_MAJOR_SCALE = (0, 2, 4, 5, 7, 9, 11)
_MAJOR = r"maj|Maj|MAJ|ma|M|Δ|△|\^(?=\d)"
_HEAD = re.compile(
    rf"""(?:(?P<minor>min|mi|m(?!aj|a(?!dd))|-)|(?P<diminished>dim|o(?!mit)|°|º|d$)
    |(?P<half>ø|Ø)|(?P<augmented>aug|\+))?
    (?P<major>(?:{_MAJOR})(?!dd)|\((?:{_MAJOR})(?=\d))?
    (?P<number>6/?9|11|13|[25679])?""",
    re.VERBOSE,
)
_DEGREE = r"(?:11|13|[2-79])"
_CHANGE = re.compile(
    rf"""sus(?P<suspended>[249]?)
    |(?:add|(?<=[(,])(?=\d))(?P<added>[#b]?{_DEGREE})
    |(?:no|omit)(?P<omitted>{_DEGREE})
    |(?P<altered>[#b+-](?:11|13|[24569]))
    |(?P<word>alt|aug|\+)
    |[(),]""",
    re.VERBOSE,
)
_BRACKETS = re.compile(r"(?:[^(),]|\([^()]+\))*")
_SIGNS = {"#": 1, "+": 1, "b": -1, "-": -1}


class Degree(NamedTuple):
    """A chord tone, against the major scale on the root: a minor seventh is (7, -1)."""

    number: int
    alter: int = 0

    @property
    def semitones(self) -> int:
        octave, step = divmod(self.number - 1, 7)
        return 12 * octave + _MAJOR_SCALE[step] + self.alter


@lru_cache(maxsize=1024)
def degrees_of(suffix: str) -> tuple[Degree, ...] | None:
    """The root, the third or suspension, the fifth, then the rest; None if this is no chord."""
    head = _HEAD.match(suffix)
    assert head
    degrees, at = _stacked(head), head.end()
    while at < len(suffix):
        if not (change := _CHANGE.match(suffix, at)):
            return None
        degrees, at = _changed(degrees, change), change.end()
    if not _BRACKETS.fullmatch(suffix) or len(degrees) < 2:
        return None
    middle = min((d for d in degrees if d.number in (2, 3, 4)), key=_third_first, default=None)
    return tuple(sorted(degrees, key=lambda d: (d.number != 1, d != middle, d.number != 5, d)))


def _third_first(degree: Degree) -> int:
    return (3, 4, 2).index(degree.number)


def _stacked(head: re.Match[str]) -> set[Degree]:
    """The thirds that a symbol's opening piles up: 'm11' holds a seventh and a ninth too."""
    flat_fifth = bool(head["diminished"] or head["half"])
    third = Degree(3, -(flat_fifth or bool(head["minor"])))
    degrees = {Degree(1), third, Degree(5, bool(head["augmented"]) - flat_fifth)}
    implies_seventh = head["half"] or head["major"] in ("Δ", "△")
    number = head["number"] or ("7" if implies_seventh else "")
    if number == "5":
        return degrees - {third} if head[0] == "5" else degrees
    if number in ("", "2", "6", "69", "6/9"):
        return degrees | {
            Degree(9 if digit == "2" else int(digit)) for digit in number if digit != "/"
        }
    degrees.add(Degree(7, 0 if head["major"] else -2 if head["diminished"] else -1))
    degrees |= {Degree(upper) for upper in range(9, int(number) + 1, 2)}
    # Players leave the eleventh out of a major thirteenth chord: it clashes with the third.
    return degrees - {Degree(11)} if number == "13" and not third.alter else degrees


def _changed(degrees: set[Degree], change: re.Match[str]) -> set[Degree]:
    def without(number: int) -> set[Degree]:
        return {degree for degree in degrees if degree.number != number}

    if change["suspended"] is not None:
        return without(3) | {Degree(2 if change["suspended"] in ("2", "9") else 4)}
    if added := change["added"]:
        return degrees | {Degree(int(added.lstrip("#b")), _SIGNS.get(added[0], 0))}
    if change["omitted"]:
        return without(int(change["omitted"]))
    if change["word"] == "alt":
        tensions = {Degree(5, -1), Degree(7, -1), Degree(9, -1), Degree(9, 1), Degree(13, -1)}
        return {degree for degree in degrees if degree.number < 5} | tensions
    if altered := change["altered"] or (change["word"] and "#5"):
        number = int(altered[1:])
        return degrees - {Degree(number)} | {Degree(number, _SIGNS[altered[0]])}
    return degrees
