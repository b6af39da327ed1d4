"""The prompt as the text encoder should see it.

The models have learned that a number in a caption is a tempo or a meter, so "3 minutes" would give
3/4 and "30 seconds" 30 BPM. Decoding enforces lengths, and the encoder need not see them.
"""

import re
from contextlib import suppress

from .prompt_time import read_bare_tempo, read_meter, read_tempo
from .prompt_words import NUMBER_IN_WORDS, Words
from .theory import MusicError

_MAY_HAVE_NUMBERS = r"(?i)\d|\b(?:bars?|measures?|min(?:ute)?s?|sec(?:ond)?s?)\b"
_COUNT = rf"(?:\d+(?:\.\d+)?|{NUMBER_IN_WORDS})"
_UNIT = r"(?:bars?|measures?|min(?:ute)?s?|sec(?:ond)?s?|hours?)\b"
_LENGTHS = "|".join(
    (
        # "12-bar blues" names a style.
        r"(?!(?:12|twelve)[ -]?bar (?:\w+ )?(?:blues|boogie|shuffle|form|progression|changes))"
        rf"(?:\d+ ?(?:[-–x×]|to|or) ?)?{_COUNT}(?: and a half)?[ -]?{_UNIT}"
        r"(?: and a half|(?: and)? \d\d?(?: ?s(?:ec(?:ond)?s?)?\b|(?=\s*(?:$|[,.;]))))?",
        r"(?:half|(?:a )?quarter(?: of)?)(?: an?|-)? ?min(?:ute)?\b",
        r"(?<!beats )(?<!quarters )(?<!notes )a minute(?: and a half)?\b",
        r"a dozen (?:bars|measures)\b|(?:bars|measures) ?[:=] ?\d+|\d\d?[:m]\d\ds?\b",
        r"\d+s(?= long| clip| cue)|\d?[1-9]s\b|(?<!the )[1-4]0s(?= loop)",
        r"(?:^|(?<=[,;] )|(?<=bpm ))[1-4]0s(?=\s*(?:$|[,;.]))",
    )
)
_LENGTH = (
    r"(?i)(?<![\w/.#'])(?:(?:for|of|lasting|lasts|length:?|duration:?) )?"
    rf"(?:(?:about|around|roughly|exactly) |~)?(?:{_LENGTHS})(?:[ -]long\b| in length| of\b)?"
)
# Numbers that are part of a name, a year or a tempo mark.
_MEANINGFUL = (
    r"[389]0[389]\b|(?:1[5-9]|20)\d\d\b"
    r"|\d+ (?:bpm|beats|bar|bit|step|string|tone|part|piece|chord|note|on the floor)"
)
_BARE_NUMBER = rf"(?i)(?<![\w/.#=(-])(?!{_MEANINGFUL})\d+(?:\.\d+)?(?![\w/'’%-]|\.\d)"
_NO_METER = r"(?<![\w/])(?:24/7|\d+/\d+/\d+)(?![\w/])"


def encoder_text(prompt: str) -> str:
    """`prompt` without its lengths, or any number that is no tempo, meter, chord or period."""
    if not re.search(_MAY_HAVE_NUMBERS, prompt):
        return prompt
    text = re.sub(_NO_METER, "", re.sub(_LENGTH, "", prompt))
    if re.search(_BARE_NUMBER, text):
        stated = _stated_numbers(text)
        text = re.sub(
            _BARE_NUMBER, lambda m: m[0] if round(float(m[0][:9])) in stated else "", text
        )
    return prompt if text == prompt else _tidied(text)


def _stated_numbers(text: str) -> set[int]:
    words = Words(text)
    words.settled = {"tempo", "meter"}
    tempo, _ = read_tempo(words)
    meter = None
    with suppress(MusicError):  # `read_request` is the one to refuse a meter
        meter = read_meter(words)
    return {*(meter or ()), *(tempo or read_bare_tempo(words) or ())}


def _article(match: re.Match[str]) -> str:
    letter, initial = match.groups()
    return f"{letter}n " if initial in "aeiou" else f"{letter} "


def _tidied(text: str) -> str:
    """Without the brackets, commas and spaces that stood around what was taken out."""
    text = re.sub(r"(\ba|^A)n?  +(?=(\w))", _article, text)
    text = re.sub(r"[^\S\n]+", " ", text)
    text = re.sub(r"\( ?\)|\[ ?\]", "", text)
    text = re.sub(r"[,;:|/] ?(?=[,;.|!?]|/ )|(?<=\.) \.", "", text)
    text = re.sub(r" +(?=[ ,;:.!?])", "", text)
    return text.lstrip(" ,;:.|/-").rstrip(" ,;:|/-")
