"""The thesis's care: no artists or titles in captions, and no bigotry in the data."""

import hashlib
import re
from typing import Any

NAME_COLUMNS = ("artist", "artists", "artist_name", "composer", "band", "title", "song", "album")

_PHRASES = re.compile(
    r"\b(white (power|supremac\w+|pride)|sieg heil|heil hitler"
    r"|neo[ -]?nazi\w*|nazi (rock|metal)|nsbm"
    r"|hatecore|racist|racial slurs?|anti[ -]?semit\w+|homophobic|transphobic|ku klux|coon song)\b"
)
# Slurs, as the first ten hex digits of their SHA-256, so that this file does not print them.
_SLURS = frozenset(
    [
        "08a841e996",
        "120f6e5b4e",
        "12e6274e43",
        "16ea09fc78",
        "22fc75e65a",
        "333f761809",
        "3b1e0d7c5d",
        "6122fdf4ae",
        "6437ea7144",
        "66415f8ce3",
        "8f5083e3e5",
        "9d57436661",
        "be00f1af52",
        "c3de533e9b",
        "cc02032349",
        "eef3bd0916",
        "f6805441bc",
    ]
)


def is_bigoted(text: str) -> bool:
    text = text.lower()
    words = {word.removesuffix("s") for word in re.findall(r"[a-z]{4,}", text)}
    digests = {hashlib.sha256(word.encode()).hexdigest()[:10] for word in words}
    return bool(_PHRASES.search(text) or digests & _SLURS)


def names_in(label: dict[str, Any]) -> list[str]:
    """The artists and titles that a label gives, and each member of 'A & B', longest first."""
    names = {label[column] for column in NAME_COLUMNS if label.get(column)}
    credits = [label[column] for column in NAME_COLUMNS[:5] if label.get(column)]
    names |= {
        part
        for name in credits
        for part in re.split(r"\s*(?:[,;&/]|\b(?:and|feat|ft)\b\.?)\s*", name)
    }
    names |= {re.sub(r"(?i)^the\s+|,\s*the$|\s*\(.*", "", name) for name in names}
    return sorted((name for name in names if re.search(r"\w", name)), key=len, reverse=True)


def without_names(text: str, names: list[str]) -> str:
    for name in names:
        words = r"\W*".join(map(re.escape, re.findall(r"[^\W_]+", name)))
        lead = r"(?:\b(?:by|from|like|called|titled|in the style of)\s+)?(?:the\s+)?"
        text = re.sub(rf"""(?i){lead}["“‘']?(?<!\w){words}(?:['’]s)?(?!\w)["”’']?""", "", text)
    return re.sub(r"[\s,]+(?=[,.;])", "", " ".join(text.split())).strip(" ,;:-")
