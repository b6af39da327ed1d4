"""What a tune's headers say about it, with nothing that identifies a transcriber.

The fields that name people and places of work (Z, F, S, B, C, D) are only searched for known words,
such as a country. Titles and notes are copied, and dropped whole if they look personal.
"""

import re
from typing import Any

from ..core.abc_score import Tune
from ..core.dances import find_type

ORIGINS = {
    "Irish": "ireland|irish|o'?carolan",
    "Scottish": "scotland|scottish|scotch|scots",
    "Welsh": "wales|welsh",
    "Northumbrian": "northumbri",
    "English": "england|english",
    "Swedish": "sweden|swedish|sverige",
    "Danish": "denmark|danmark|danish",
    "Norwegian": "norway|norge|norwegian",
    "Finnish": "finland|finnish",
    "French": "france|french",
    "Breton": "brittany|breton",
    "German": "germany?\\b(?! gold)",
    "Italian": "italy|italian",
    "Bulgarian": "bulgaria",
    "Serbian": "serbia",
    "Macedonian": "macedonia",
    "Romanian": "r[ou]+mania",
    "Greek": "greece|greek",
    "Croatian": "croatia",
    "Albanian": "albania",
    "Armenian": "armenia",
    "Hungarian": "hungar",
    "Russian": "russia",
    "Ukrainian": "ukrain",
    "Polish": "poland|polish",
    "Turkish": "turkey|turkish",
    "Israeli": "israel",
    "klezmer": "klezmer|jewish|hass?idic",
    "American": "america|usa\\b|appalachia",
}
MARKINGS = (
    *("slow", "brisk", "lively", "moderate", "spirited", "animated", "cheerful", "plaintive"),
    *("tenderly", "gracefully", "boldly", "gaily", "playfully", "mournful", "with spirit"),
    *("with feeling", "with expression", "allegro", "andante", "adagio", "largo", "moderato"),
)
_ADDRESS = re.compile(
    r"@|://|www\b|\w\.[a-z]{2,4}\b|\d{3}[ -]\d{3}|transcri|typeset|\be-?mail", re.I
)
_MARKING = re.compile(rf"\b(?:{'|'.join(MARKINGS)})\b")
# Remarks with a name or a number in them, or about the transcription rather than the music.
_NOT_PROSE = re.compile(
    r"[^a-zA-Z ,.'-]| [A-Z]|\b(?i:by|from|via|thanks|bars?|repeats?|notes?|rests?|strains?|ms|nb"
    r"|original|book|source|street|road|lane|avenue|prints?|uses|signature|manuscript|page|index"
    r"|changed|added|missing|written|beats?|sharps?|flats?|scan|measures?)\b",
)


def tune_context(tune: Tune, name: str, label: dict[str, Any]) -> dict[str, Any]:
    """Title, type, origin, marking and notes. `name` is the file's; `label` fills the gaps."""
    text = {letter: " ".join(values) for letter, values in tune.fields.items()}
    people = _names(
        f"{text.get('Z', '')} {text.get('C', '') if _ADDRESS.search(text.get('C', '')) else ''}"
    )

    def impersonal(words: str) -> bool:
        return not _ADDRESS.search(words) and not people & set(re.findall(r"\w+", words.lower()))

    title = _title(tune.title)
    spaced_name = re.sub(r"(?<=[a-z])(?=[A-Z])|[_\d]", " ", name)
    places = (text.get("R", ""), label.get("type", ""), title, spaced_name)
    kind = next(filter(None, map(find_type, places)), None)
    where = " ".join(text.get(letter, "") for letter in "OARC").lower()
    origins = [origin for origin, words in ORIGINS.items() if re.search(rf"\b(?:{words})", where)]
    words = [word for bar in tune.bars[:2] for note in bar.notes for word in note.words]
    marking = _MARKING.search(" ".join([text.get("Q", ""), *words, text.get("N", "")[:40]]).lower())
    remarks = [*tune.fields.get("H", []), *tune.fields.get("N", [])]
    notes = [
        r for r in remarks if 20 < len(r) < 160 and r[0].isupper() and not _NOT_PROSE.search(r)
    ]
    context = {
        "title": title if impersonal(tune.title) else "",
        "type": kind.name if kind else label.get("type") or label.get("usual_type", ""),
        "origin": origins[0] if origins else label.get("origin", ""),
        "genres": label.get("genres", []),
        "moods": label.get("moods", []),
        "source": label.get("source", ""),
        "marking": marking[0] if marking else "",
        "notes": next(filter(impersonal, notes), ""),
    }
    return {field: value for field, value in context.items() if value}


def _names(credit: str) -> set[str]:
    common = {"the", "and", "music", "from", "village", "project", "original", "for", "may"}
    return {word.lower() for word in re.findall(r"\b[A-Z]\w{2,}", credit)} - common


def _title(title: str) -> str:
    """A title without catalogue numbers, asides and credits, and with its article in front."""
    trailing_article = re.search(r",\s*(The|A|An)\b", title)
    title = re.sub(r"\([^()]*\)|\[[^\[\]]*\]|\S*\d\S*|,\s*(The|A|An)\b", "", title[:200])
    title = re.split(
        r"(?i)\s(?:--|by|efter|ur|from|arr|version|nr|no\.|aka|or)\s|,aka|[.,]\s*$", f"{title} "
    )[0]
    title = " ".join(title.split()).strip(" .,-*:;\"'")
    title = title.title() if title.isupper() else title
    return f"{trailing_article[1]} {title}" if trailing_article and title else title


def looks_modern(tune: Tune) -> bool:
    """Whether the credits carry a copyright mark or a year after 1930."""
    credits = [*tune.fields.get("C", []), *tune.fields.get("O", [])]
    remarks = [*credits, *tune.fields.get("N", []), *tune.fields.get("S", [])]
    if any("public domain" in text.lower() for text in remarks):
        return False
    dated = any(re.search(r"\b(19[3-9]\d|20\d\d)\b", t) and not _ADDRESS.search(t) for t in credits)
    return dated or any(re.search(r"(?i)©|copyright|\(c\) ?\d", text) for text in remarks)
