"""The values of ABC fields: keys, meters, lengths, tempos, part orders and text."""

import html
import re
import unicodedata
from fractions import Fraction

from .limits import MAX_BARS
from .theory import LETTERS, MODES, Key, Meter, MusicError, fifths_of

ACCIDENTALS = {"^^": 2, "^": 1, "=": 0, "_": -1, "__": -2}

_MODE_NAMES = {mode[:3]: mode for mode in MODES} | {"m": "minor", "aeo": "minor", "ion": "major"}
KEY = re.compile(
    r"([A-G][#b♯♭]?|[a-g][#b]?(?=\s|$|m(?!id)|dor))\s*"
    r"(?i:(maj|min|ion|aeo|dor|phr|lyd|mix|loc)[a-z]*|(m)(?![a-z]))?"
)
_PROPERTY = re.compile(r'([a-zA-Z]{2,20}|t|m)\s?=\s?("[^"]*"|\S+)')
_CLEF = re.compile(r"\b(treble|bass|alto|tenor|perc)\d?([+-]8)?")
_ACCENTS = dict(
    zip("`'^~\"cuvH", "\u0300\u0301\u0302\u0303\u0308\u0327\u0306\u030c\u030b", strict=False)
)
_LIGATURES = {"ss": "ß", "ae": "æ", "AE": "Æ", "oe": "œ", "OE": "Œ", "aa": "å", "AA": "Å"}
_LIGATURES |= {"/o": "ø", "/O": "Ø", "o": "ø", "O": "Ø", "%": "%", "&": "&", "\\": "\\"}
_ESCAPE = re.compile(
    r"\{?\\(?:u([0-9a-fA-F]{4})|([`'^~\"cuvH])\{?([A-Za-z])\}?"
    r"|(ss|ae|AE|oe|OE|aa|AA|/?[oO]|[%&\\]))\}?"
)


def plain_text(value: str) -> str:
    """Text with its LaTeX-style accents and HTML entities turned into characters."""

    def character(match: re.Match[str]) -> str:
        code, accent, letter, ligature = match.groups()
        if code:
            return chr(int(code, 16))
        return letter + _ACCENTS[accent] if accent else _LIGATURES[ligature]

    text = re.sub(r"&#?\w{1,10};", lambda m: html.unescape(m[0]), _ESCAPE.sub(character, value))
    text = "".join(c for c in " ".join(text.split()) if unicodedata.category(c)[0] != "C")
    return unicodedata.normalize("NFC", text)


def properties(value: str) -> dict[str, str]:
    """The `name=value` settings of a K: or V: field, with a bare clef under 'clef'."""
    found = {name.lower(): setting.strip('"') for name, setting in _PROPERTY.findall(value)}
    if clef := _CLEF.search(_PROPERTY.sub("", value)):
        found.setdefault("clef", clef[0])
    return found


def parse_key(value: str) -> tuple[Key, tuple[int, ...]] | None:
    """The key, and the alteration of each letter from C to B; None if only a clef is set."""
    if value[:2] in ("HP", "Hp"):
        value = "Amix" + value[2:]
    if match := KEY.match(value):
        mode = (match[2] or match[3] or "maj").lower()
        key, value = Key(fifths_of(match[1]), _MODE_NAMES[mode]), value[match.end() :]
    elif not value or value.lower().startswith("none") or value[0] in "^_=":
        key = Key()
    elif properties(value):
        return None
    else:
        raise MusicError(f"unreadable key: K:{value[:40]}")
    if abs(key.signature) > 7:
        raise MusicError(f"impossible key: {key} needs more than seven sharps or flats")
    explicit = bool(re.search(r"(?i)exp", value))
    alters = [0] * 7 if explicit else list(key.alters)
    value = re.sub(r"(?i)\b(clef|middle|octave|transpose|name|nm)\s?=\s?\S+", "", value)
    for sign, letter in re.findall(r"(\^\^|\^|__|_|=)([A-Ga-g])", value):
        alters[LETTERS.index(letter.upper())] = ACCIDENTALS[sign]
    if explicit:
        keys = [Key(key.tonic, mode) for mode in MODES if abs(key.tonic - MODES[mode]) <= 7]
        key = min(keys, key=lambda k: sum(a != b for a, b in zip(k.alters, alters, strict=True)))
    return key, tuple(alters)


def parse_meter(value: str) -> Meter | None:
    value = value.replace(" ", "")
    if value.upper().startswith("C"):
        return Meter(2, 2) if value[1:2] == "|" else Meter(4, 4)
    if not value or value.lower() in ("none", "free"):
        return None
    match = re.match(r"\(?(\d{1,2}(?:\+\d{1,2}){0,9})\)?/(1|2|4|8|16|32|64)(?!\d)", value)
    if match and 0 < (beats := sum(map(int, match[1].split("+")))) < 256:
        return Meter(beats, int(match[2]))
    raise MusicError(f"unreadable meter: M:{value[:40]}")


def parse_unit(value: str) -> Fraction:
    """The unit note length, in quarters."""
    match = re.match(r"([1-9]\d?)(?:\s*/\s*([1-9]\d{0,2}))?(?![\d/])", value)
    if not match:
        raise MusicError(f"unreadable note length: L:{value[:40]}")
    return Fraction(4 * int(match[1]), int(match[2] or 1))


def parse_tempo(value: str, unit: Fraction) -> float | None:
    """Quarters a minute, or None for a tempo given in words. A bare number counts unit notes."""
    value = re.sub(r'"[^"]*"', "", value)[:100].strip()
    match = re.fullmatch(r"(?:(.*)=)?\s*(\d{1,4}(?:\.\d+)?)\D*", value)
    if not match:
        return None
    beats = re.findall(r"(\d{1,2})/([1-9]\d{0,2})", match[1] or "")
    beat = sum(Fraction(4 * int(top), int(bottom)) for top, bottom in beats)
    if not beats:
        multiple = re.fullmatch(r"[CL](\d)\s*", match[1] or "")
        beat = unit * (int(multiple[1]) if multiple else 1)
    tempo = float(beat) * float(match[2])
    return tempo if 4 <= tempo <= 4000 else None


def parse_order(value: str) -> str:
    """A P: header spelled out, 'A(BC)2' as 'ABCBC'; empty if it is prose."""
    if not re.fullmatch(r"[A-Z\d(). ]+", value):
        return ""
    stack = [""]
    for symbol, count in re.findall(r"([A-Z()])(\d*)", value):
        if symbol == "(":
            stack.append("")
            continue
        group = symbol if symbol != ")" else stack.pop() if len(stack) > 1 else ""
        times = int(count[:9] or 1)
        if len(stack[-1]) + len(group) * times > MAX_BARS:
            raise MusicError(f"too long: the order of parts unfolds to over {MAX_BARS:,} bars")
        stack[-1] += group * times
    return "".join(stack)
