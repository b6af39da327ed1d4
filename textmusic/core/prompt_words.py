"""A prompt being read: each reader takes out the words that it has understood."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from typing import TypeVar

from .theory import MusicError

T = TypeVar("T")

_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
_SMALL += " fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMBERS = {word: n for n, word in enumerate(_SMALL.split())}
_NUMBERS |= {word: 20 + 10 * n for n, word in enumerate(_TENS.split())}
_DIGIT = "|".join(_SMALL.split()[1:10])
_UNDER_100 = rf"(?:{_TENS.replace(' ', '|')})(?:[ -](?:{_DIGIT}))?|{_SMALL.replace(' ', '|')}"
NUMBER_IN_WORDS = rf"(?:(?:an?|{_DIGIT}) )?hundred(?:(?: and)? (?:{_UNDER_100}))?|{_UNDER_100}"
_NUMBER_WORDS = re.compile(
    rf"\b(?:(?:(an?|{_DIGIT}) )?(hundred)(?:(?: and)? ({_UNDER_100}))?"
    rf"|(one)[ -]((?=\w+ty\b|ten\b|fifteen\b)(?:{_UNDER_100}))|({_UNDER_100}))\b",
    re.IGNORECASE,
)
# Readers leave § and braces as marks of their own, so a prompt's are replaced.
_SIGNS = str.maketrans("♭♯–—‑−’‘“”⁄→§{}", "b#----''\"\"/> ()")

# What may follow a key or a bare number, so that "in A minor way" and "at 80 miles" are left alone.
ENDS_PHRASE = (
    r"(?=\s*(?:$|[^\w\s'#/]|/(?!\d)|\d)|\s+(?i:and|at|but|for|from|in|is|it|of|on|or|over|please|pls|played"
    r"|so|that|thanks|then|throughout|to|using|which|with|without|about|around|featuring|no|not|as|if|"
    r"this|where|w|roughly|just|only|time|i|my|the|slow|fast|tempo|lasting|like|by|all|when)\b)"
)

# A title with no quotes round it, which runs to a stop or to what is said of the music.
CALLED = (
    r"(?<!-)\b(?:(?:en)?titled|called|named(?! (?:after|for))|(?:call|name|title) it) "
    r"(?P<title>(?:(?! (?:(?-i:with|as|using|featuring|played|that|which|please)\b|at \d"
    r"|(?-i:for (?![A-Z][a-z]{2})|for Highland)|\d+(?:/|[ -]?(?:bar|bpm))"
    r"|in (?:[a-g][#b♯♭]?m?\b(?-i:(?! (?!M[ai])[A-Z]))|\d|the (?:key|style)|\w+ time)))"
    r"(?:\b(?:mrs?|dr|st|capt|col|rev|no|[a-z])\.|[^,;:.!?()\"“])){1,200})"
)


def any_of(*patterns: str) -> str:
    """A pattern for whole words that match one of `patterns`."""
    return rf"\b(?:{'|'.join(patterns)})(?!\w)"


REFUSAL = any_of(
    r"no|without|w/o|sans|minus|0|not|never|neither|\w+n't",
    r"(?:everything|anything|all|band|(?:any|all|every) instruments?) except(?: for)?",
    r"instead of|rather than|anything but|free of|lacks?|lacking|absence of",
    r"skip|drop|lose|omit|avoid|exclude|remove|ditch|ban|mute|hold",
    r"leave (?:out|off)|(?:take|cut) out|forget",
    r"hates?|dislikes?|sick of|tired of|allergic to|can'?t (?:stand|bear|have)|stay away from",
    r"(?:do(?:es)? not|don'?t|doesn'?t|won'?t) (?:use|want|add|include|need|put|like|have)",
)
_REACH = 80  # characters of context that a rule may look at, which keeps reading linear


def before(match: re.Match[str]) -> str:
    """The words that lead up to a match, within its sentence."""
    return re.split(r"[.!?] ", match.string[max(match.start() - _REACH, 0) : match.start()])[-1]


def after(match: re.Match[str]) -> str:
    return match.string[match.end() : match.end() + _REACH]


def follows(pattern: str, match: re.Match[str]) -> bool:
    """Whether a match comes straight after `pattern`."""
    return bool(re.search(rf"(?:{pattern})$", before(match), re.IGNORECASE))


def precedes(pattern: str, match: re.Match[str]) -> bool:
    """Whether a match comes straight before `pattern`."""
    return bool(re.match(pattern, after(match), re.IGNORECASE))


def is_refused(match: re.Match[str]) -> bool:
    """As in "no reverb", "hates waltzes" and "not a jig or a reel"."""
    article = r"(?:(?:an?|any|the|in|too|very|so) )?"
    others = rf"[\w;-]+(?:, +[\w;-]+)* +(?:n?or {article}|and )"
    return follows(rf"{REFUSAL} +{article}(?:{others})?", match)


def _under_100(words: str | None) -> int:
    return sum(_NUMBERS[word] for word in re.split("[ -]", words.lower())) if words else 0


def _digits(match: re.Match[str]) -> str:
    hundreds, hundred, rest, one, short_rest, plain = match.groups()
    if hundred or one:
        return str(100 * _NUMBERS.get((hundreds or "").lower(), 1) + _under_100(rest or short_rest))
    return str(_under_100(plain))


class Words:
    """`text` has its numbers as digits, and lacks titles and what the piece is about."""

    def __init__(self, prompt: str) -> None:
        text = unicodedata.normalize("NFKC", prompt).translate(_SIGNS)
        text = re.sub(r"[^\S\n]+", " ", text.replace("\r", "\n")).replace("\n", " ; ")
        self.text = _NUMBER_WORDS.sub(_digits, re.sub(CALLED, " ; ", text, flags=re.IGNORECASE))
        # What an option has decided, so that the prompt cannot clash.
        self.settled: set[str] = set()
        self.unmet: list[tuple[str, str]] = []
        self.unheeded: list[str] = []
        self.has_sections = False  # whose names have been taken out
        if not re.fullmatch(r'\s*"[^"]*"\s*', self.text):
            self.take(r'"[^"]{1,200}"')
        self.take(r"\b(?:Title|Source)\s?[-:][^;]*")
        self.take(
            r"\babout (?!\d|half|a min)"
            r"(?:(?! (?:in|with|at|for|on|using|featuring|played|no) )[^,.;:()])*"
        )

    def take(self, pattern: str, flags: re.RegexFlag = re.IGNORECASE) -> list[re.Match[str]]:
        """Every match, which later readers will not see."""
        return self.read(pattern, lambda match: match, flags)

    def read(
        self,
        pattern: str,
        meaning: Callable[[re.Match[str]], T | None],
        flags: re.RegexFlag = re.IGNORECASE,
        mark: str = ";",
    ) -> list[T]:
        """The meaning of every match, which `mark` replaces. One that has none stays."""
        found: list[T] = []

        def replace(match: re.Match[str]) -> str:
            if (value := meaning(match)) is None:
                return match[0]
            found.append(value)
            return f" {mark} "

        self.text = re.sub(pattern, replace, self.text, flags=flags)
        return found

    def has(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.text, re.IGNORECASE))

    def single(self, what: str, values: Iterable[T], show: Callable[[T], str] = str) -> T | None:
        """The one value that the prompt gives. Two are a contradiction, or a change we lack."""
        distinct = list(dict.fromkeys(values))
        if len(distinct) > 1 and what not in self.settled:
            names = [show(value) for value in distinct[:2]]
            if self.has_sections or self.has(
                r"\b(then|modulat\w+|switch\w*|chang\w+|mov\w+|shift\w*|alternat\w+|section|part|bridge|starts?)\b"
            ):
                self.unmet.append(
                    (f"a change of {what} to {names[1]}", f"a piece keeps one {what}")
                )
            elif not self.has(r";\s*or\b"):
                raise MusicError(
                    f"the prompt asks for more than one {what}: {names[0]} and {names[1]}"
                )
        return distinct[0] if distinct else None
