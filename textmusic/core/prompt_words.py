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
_NUMBER_WORDS = re.compile(
    rf"\b(?:(?:(an?|{_DIGIT}) )?(hundred)(?:(?: and)? ({_UNDER_100}))?"
    rf"|(one)[ -]((?=\w+ty\b|ten\b|fifteen\b)(?:{_UNDER_100}))|({_UNDER_100}))\b",
    re.IGNORECASE,
)
_SIGNS = str.maketrans(dict(zip("♭♯–—‑−’‘“”⁄→", "b#----''\"\"/>", strict=True)))

# What may follow a key or a bare number, so that "in A minor way" and "at 80 miles" are left alone.
ENDS_PHRASE = (
    r"(?=\s*(?:$|[^\w\s'#/]|/(?!\d)|\d)|\s+(?i:and|at|but|for|from|in|is|it|of|on|or|over|please|pls|played"
    r"|so|that|thanks|then|throughout|to|using|which|with|without|about|around|featuring|no|not|as|if|"
    r"this|where|w|roughly|just|only|time|i|my|the|slow|fast|tempo|lasting|like|by|all|when)\b)"
)


def any_of(*patterns: str) -> str:
    """A pattern for whole words that match one of `patterns`."""
    return rf"\b(?:{'|'.join(patterns)})(?!\w)"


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
        self.text = _NUMBER_WORDS.sub(_digits, text)
        self.settled: set[str] = (
            set()
        )  # what an option has decided, so that the prompt cannot clash
        self.unmet: list[tuple[str, str]] = []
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
    ) -> list[T]:
        """The meaning of every match. One that has none stays in the text."""
        found: list[T] = []

        def replace(match: re.Match[str]) -> str:
            if (value := meaning(match)) is None:
                return match[0]
            found.append(value)
            return " ; "

        self.text = re.sub(pattern, replace, self.text, flags=flags)
        return found

    def has(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.text, re.IGNORECASE))

    def single(self, what: str, values: Iterable[T], show: Callable[[T], str] = str) -> T | None:
        """The one value that the prompt gives. Two are a contradiction, or a change we lack."""
        distinct = list(dict.fromkeys(values))
        if len(distinct) > 1 and what not in self.settled:
            names = [show(value) for value in distinct[:2]]
            if self.has(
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
