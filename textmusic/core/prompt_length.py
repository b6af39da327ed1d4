"""How long a piece is, in bars or in seconds."""

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import filterfalse

from .grammar import MAX_TEMPO, MIN_TEMPO
from .prompt_words import Words, any_of, follows, is_refused, precedes
from .request import Request
from .theory import Meter, MusicError

BARS = r"[ -]?(?:bars?|measures?)\b"
# A length or a section that comes after one of these is something that the piece has.
WITHIN_THE_PIECE = (
    r"\b(?:with|has|have|having|includ\w+|featur\w+|contains?|consists|there|then|into|song)\b.*"
)

_WHOLE = r"(?:\d{1,3}(?:,\d{3}){1,2}|\d{1,9})"
_NUMBER = rf"(?<![\d.])({_WHOLE}(?:\.\d+)?)"
_SECONDS = r"[ -]?sec(?:ond)?s?\b"
_PART = (
    r"[ -](?:long )?(?:(?!(?:of|in|with|and|for|no)\b)\w+ )?"
    r"(?:phrase|intro|outro|verse|chorus|section|part|strain|break|bridge|solo|rest|fill|pause"
    r"|silence|gap|pattern|cycle|riff|motif|progression|fade|build|delay|reverb|tail)"
)
_NO_LENGTHS = any_of(
    r"(?:every|each|first|last|after|final|until) (?:about )?\d+"
    rf"(?:{BARS}|{_SECONDS}| minutes?)",
    rf"\d+{BARS} (?:each|apiece|later|of (?:chocolate|soap|gold|signal|candy|rest|silence))",
    r"\d+ bars in (?:town|our|my|1 night)",
    r"(?:crawl\w*(?: through| of| round| around)?|visit\w*|played|hit) \d+ bars",
    r"\d+[ -](?:minute|second)s? (?:to|past|before|after|later?|ago|into|mark|walk|drive|of fame)",
    r"(?:stage|leav\w+|due|starts?|arrives?|enters?|in) (?:in|at) \d+ (?:seconds|minutes)",
    rf"(?:start|begin|open|end)s?(?: off)? with \d+(?:{BARS}|{_SECONDS})",
    rf"(?:rings|held|holds|pauses|rests) for \d+(?:{BARS}|{_SECONDS})",
    r"\d+:\d\d ?[ap]\.?m|(?:at|the|from|until) \d+:\d\d",
)
_Meaning = Callable[[re.Match[str]], float]
_IN_BARS: dict[str, _Meaning] = {
    r"\b(\d\d?) ?[x×] ?(\d\d?) bars\b": lambda m: int(m[1]) * int(m[2]),
    r"\ba dozen (?:bars|measures)\b": lambda m: 12,
    rf"\b({_WHOLE}){BARS}": lambda m: _value(m[1]),
    r"\b(?:bars|measures)\s?[:=]\s?(\d{1,9})": lambda m: int(m[1]),
}
_IN_SECONDS: dict[str, _Meaning] = {
    r"\bhalf(?: an|-| )? ?hour(?= of |[ -]long|\s*(?:$|[,.;]))": lambda m: 1800,
    # "24 hour diner" and "rush hour" are no lengths.
    rf"\b(?:{_NUMBER}[ -]?(?:hours?|hrs?)|an hour)(?= of |[ -]long|\s*(?:$|[,.;]))": (
        lambda m: 3600 * _value(m[1] or "1")
    ),
    r"\b(?:(\d+)|a) (?:minutes? and a half|and a half minutes?)\b": (
        lambda m: 60 * int(m[1] or 1) + 30
    ),
    r"\bhalf(?: an?|-)? ?min(?:ute)?\b": lambda m: 30,
    r"\bquarter (?:of )?a minute\b": lambda m: 15,
    rf"\b(?:{_NUMBER}[ -]?min(?:ute)?s?|(?<!in )(?<!wait )a minute)\b"
    r"(?:(?: and)? (\d\d?)(?: ?s(?:ec(?:ond)?s?)?\b|(?=\s*(?:$|[,.;]))))?": (
        lambda m: 60 * _value(m[1] or "1") + int(m[2] or 0)
    ),
    r"\b(\d{1,2})[:m]([0-5]\d)s?\b": lambda m: 60 * int(m[1]) + int(m[2]),
    # "80s" is a decade and "808s" are drums, unless they are called a length.
    rf"\b{_NUMBER}(?:{_SECONDS}|s(?= long| clip| cue)|(?<!\d0)(?<!\d\d\d)s\b)": (
        lambda m: _value(m[1])
    ),
    r"(?<!the )\b([1-4]0)s(?= loop)|(?:^|(?<=[,;])) *([1-4]0)s(?=\s*(?:$|[,;.]))": (
        lambda m: int(m[1] or m[2])
    ),
}
_USUAL_METERS = (Meter(4, 4), Meter(3, 4), Meter(2, 4), Meter(6, 8))
_LEEWAY = 0.1  # people round the seconds that they give beside a number of bars


def _value(number: str) -> float:
    return float(number.replace(",", ""))


def read_length(words: Words) -> tuple[int | None, float | None]:
    """The bars and the seconds, each if it is stated.

    "A 20 second intro" is the whole piece, unless the prompt says that the piece has one, or gives
    another length.
    """
    words.take(_NO_LENGTHS)
    whole: dict[str, list[float]] = {"bars": [], "seconds": []}
    perhaps_whole: dict[str, list[float]] = {"bars": [], "seconds": []}
    for unit, patterns in (("bars", _IN_BARS), ("seconds", _IN_SECONDS)):
        for pattern, meaning in patterns.items():
            for match in filterfalse(is_refused, words.take(pattern)):
                if not precedes(rf"{_PART}(?:e?s)?\b", match):
                    whole[unit].append(meaning(match))
                elif precedes(rf"{_PART}\b", match) and not follows(WITHIN_THE_PIECE, match):
                    perhaps_whole[unit].append(meaning(match))
                elif unit == "seconds":  # sections are counted in bars
                    words.unheeded.append(match[0].strip())
    if not any(whole.values()) and sum(map(len, perhaps_whole.values())) == 1:
        whole = perhaps_whole
    bars = words.single("length", map(int, whole["bars"]), "{} bars".format)
    return bars, words.single("length", map(float, whole["seconds"]), "{:g} seconds".format)


def with_both_lengths(request: Request, tune: bool) -> Request:
    """Bars and seconds together settle the tempo, or must agree with the stated one."""
    bars, seconds = request.bars, request.seconds
    if not bars or not seconds:
        return request
    low, high = request.tempo or (MIN_TEMPO, MAX_TEMPO)
    for meter in request.meters or _USUAL_METERS:
        beat = request.beat or (float(meter.pulse) if tune else 1.0)
        needed = 60 * bars * float(meter.quarters) / beat / seconds
        tempo = min(max(round(needed), low), high)
        if abs(needed / tempo - 1) <= _LEEWAY:
            return replace(request, meters=(meter,), tempo=(tempo, tempo), seconds=None)
    pace = f"{low} BPM" if low == high else f"any tempo from {low} to {high} BPM"
    raise MusicError(
        f"the prompt asks for more than one length: {bars} bars do not last {seconds:g} seconds"
        f" at {pace}"
    )
