"""A title for a piece, in the words of its prompt, and the type of tune that the prompt names."""

import re

from .abc_notation import field_text
from .dances import find_type
from .prompt_names import mark_instruments
from .prompt_time import named_types
from .prompt_words import CALLED, NUMBER_IN_WORDS, Words, any_of

MOST_WORDS = 8
_NAMED = (  # in order of certainty
    r'(?<![\w"])["“](?P<title>[^"”]{1,200})["”](?!\w)',
    r"(?<!\w)['‘](?P<title>\w[^,;]{0,200}?)['’](?!\w)",
    CALLED,
    r"\btitle\s?[-:] (?P<title>[^,;]+)",
)
_THEME = (
    r"\b(?:about(?! \d|half|a min| the (?:speed|tempo|length))|named (?:after|for)|inspired by"
    r"|evoking|that evokes|on the theme of|theme\s?:) ([^,;.:()]+)"
)
_REQUEST = (
    r"^(?:\W*(?:hi|hello|hey|please|just|(?:can|could|would) you|i(?:'d| would)? (?:like|want|need)"
    r"|(?:write|compose|make|create|generate|give|play)(?: (?:me|us))?|i'm (?:after|looking for)"
    r"|(?:this|the|it)(?: [\w-]+){0,3}? (?:is|features|contains))\b)+\W*"
)
_CLAUSES = r"[,;:!?()\n]|(?<!\b[MDS][rt])(?<!\bMrs)\.(?:\s|$)|\s[-–—]+\s"
_MUSIC = any_of(
    r"tunes?|melody|melodies|piece|music|track|dance|beat|groove|loop|theme|lead ?sheet|band"
)
# What a title has no use for, since the score itself says it, or it is no name.
_TECHNICAL = any_of(
    r"(?-i:(?:in|of|key) [A-G][#b♯♭]?m?)|[a-g][#b♯♭]?[ -](?:flat|sharp|major|minor)",
    r"\w*\d\w*|(?-i:[A-Ga-g][#♯♭]m?)",
    r"major|minor|dorian|mixolydian|lydian|phrygian|aeolian|mod(?:e|al)|key|(?-i:[ABCD]{3,})",
    r"bpm|tempo|meter|time signature|bars?|measures?|seconds|minutes?|chords?|range|octaves?",
    r"is|are|strains?|parts?|repeats?|ornament\w*|notes?|beginners?|players?|students?|dancing",
)
_FORM = any_of(r"intros?|outros?|verses?|chorus(?:es)?|sections?")
_LINK = any_of(
    r"in|at|on|with|without|for|as|that|which|to|from|using|featuring|over|but|where|no|not|like"
)
_SMALL = frozenset("a an and as at but by for from in of on or the to with".split())
_COUNTED = rf"(?:{NUMBER_IN_WORDS}|[\d/.]+)[ -]?(?:bars?|measures?|seconds?|minutes?|bpm)\b"


def title_for(prompt: str) -> str:
    """The title that the prompt gives, or else its theme, or else what it calls the piece."""
    prompt = prompt.strip()
    if re.fullmatch(r'"[^"]*"', prompt):
        prompt = prompt[1:-1]
    for pattern in _NAMED:
        if (named := re.search(pattern, prompt, re.I)) and (title := _titled(named["title"])):
            return title
    text = re.sub(_REQUEST, "", re.sub(_COUNTED, "", prompt, flags=re.I), flags=re.IGNORECASE)
    first, *others = (clause.strip() for clause in re.split(_CLAUSES, text))
    themes = re.findall(_THEME, text, re.IGNORECASE)
    themes += [c for c in others if re.match("(?i)the ", c) and not _is_musical(c)]
    themes = [theme for theme in map(_before_music, themes) if len(theme.split()) <= MOST_WORDS]
    return next(filter(None, map(_titled, [*themes, _name(first), *map(_name, others[:3])])), "")


def _phrases(text: str) -> list[str]:
    """Split before each word that links one phrase to the next."""
    return re.split(rf"\s+(?={_LINK})", text, flags=re.IGNORECASE)


def _is_musical(phrase: str) -> bool:
    technical = re.search(f"{_TECHNICAL}|{_MUSIC}", phrase, re.IGNORECASE)
    return bool(technical or find_type(phrase) or mark_instruments(phrase)[1])


def _before_music(text: str) -> str:
    """Such as "the ferry at dawn", of "the ferry at dawn as a jig in D"."""
    head, *rest = _phrases(text)
    kept = next((index for index, phrase in enumerate(rest) if _is_musical(phrase)), len(rest))
    return "" if re.search(_TECHNICAL, head, re.I) else " ".join([head, *rest[:kept]])


def _name(clause: str) -> str:
    """Such as "lively jig", of "a lively D major jig with chords", and whom it is for."""
    head, *rest = _phrases(clause)
    if re.search(_FORM, head, re.IGNORECASE):  # it lays the piece out, and does not name it
        return ""
    if not _is_musical(head):
        return "" if re.match(_LINK, head, re.IGNORECASE) else _before_music(clause)
    name = re.sub(rf"(?i)^(?:an?|some)\b(?! cappella)|\S*{_TECHNICAL}\S*", "", head)
    dedication = next((phrase for phrase in rest[:1] if phrase.lower().startswith("for ")), "")
    if not _is_musical(name) or re.match(_LINK, name.strip(), re.IGNORECASE):
        return ""
    return name if _is_musical(dedication) else f"{name} {dedication}"


def _titled(text: str) -> str:
    words = "".join(c if c.isprintable() else " " for c in text).split()[:MOST_WORDS]
    while words and (words[-1].lower() in _SMALL or not any(map(str.isalnum, words[-1]))):
        words.pop()
    return " ".join(
        word if index and word in _SMALL else word[0].upper() + word[1:40]
        for index, word in enumerate(words)
    )


def with_heading(abc: str, prompt: str) -> str:
    """A composed tune under its title, and with its type in an R: field if its meter fits."""
    fields = f"T:{field_text(title_for(prompt) or 'Tune')}\n"
    meter = next(iter(re.findall(r"(?m)^M:(.*)", abc)), "")
    kind = next(iter(named_types(Words(prompt))), None)
    if kind and (not kind.meters or meter in map(str, kind.meters)) and "\nR:" not in abc:
        fields += f"R:{kind.field(meter)}\n"
    return re.sub(r"\A(X:.*\n)(?:T:.*\n)?", lambda header: header[1] + fields, abc)
