"""Titles, names and notices, between a score's heading and a tune's fields."""

import re
from xml.etree.ElementTree import Element

from ..core.abc_score import Tune
from .document import add, text_of
from .names import OTHER_FIELDS

_ROLE = re.compile(r"(?i)(lyricist|poet|arranger|translator): (.+)")
_VERSES = "verses"  # the type of a credit that holds words printed after the music


def read_credits(root: Element, tune: Tune) -> None:
    def texts(path: str) -> list[str]:
        return [text for element in root.iterfind(path) if (text := text_of(element))]

    # A song's own title is the movement's, under that of its collection, unless the page differs.
    printed = texts("credit[credit-type='title']/credit-words")
    titles = texts("movement-title") + texts("work/work-title")
    fields = {
        "T": sorted(titles, key=lambda title: title not in printed),
        "C": [],
        "S": texts("identification/source"),
        "Z": texts("identification/encoding/encoder"),
        "W": [],
    }
    creators = root.findall("identification/creator")
    for creator in sorted(creators, key=lambda each: each.get("type", "composer") != "composer"):
        role, name = creator.get("type", "composer"), text_of(creator)
        fields["C"] += [name if role == "composer" else f"{role}: {name}"] * bool(name)
    for letter, name in OTHER_FIELDS.items():
        fields[letter] = texts(f"identification/miscellaneous/miscellaneous-field[@name='{name}']")
    tune.rights = " ".join(texts("identification/rights"))
    known = " ".join([tune.rights, *(text for values in fields.values() for text in values)])
    for credit in root.findall("credit")[:200]:
        kind = credit.findtext("credit-type", "")
        words = "".join(element.text or "" for element in credit.iterfind("credit-words"))
        text = " ".join(words.split())
        if kind == _VERSES:
            fields["W"] += words.splitlines()
        elif (
            text.casefold() not in known.casefold() and not text.isdigit()
        ):  # a number is that of a page
            fields["T" if "title" in kind else "C" if kind == "composer" else "N"].append(text)
    for letter, values in fields.items():
        if values:
            tune.fields[letter] = values if letter == "W" else list(dict.fromkeys(values))


def write_credits(root: Element, tune: Tune) -> None:
    fields = tune.fields
    for path, title in zip(
        ("work/work-title", "movement-title"), fields.get("T", []), strict=False
    ):
        add(root, path, title)
    identification = Element("identification")
    for text in fields.get("C", []):
        role = _ROLE.fullmatch(text)
        kind, name = (role[1].lower(), role[2]) if role else ("composer", text)
        add(identification, "creator", name, type=kind)
    if tune.rights:
        add(identification, "rights", tune.rights)
    if "Z" in fields:
        add(identification, "encoding/encoder", " ".join(fields["Z"]))
    if "S" in fields:
        add(identification, "source", " ".join(fields["S"]))
    if others := [letter for letter in OTHER_FIELDS if letter in fields]:
        miscellaneous = add(identification, "miscellaneous")
        for letter in others:
            text = " ".join(fields[letter])
            add(miscellaneous, "miscellaneous-field", text, name=OTHER_FIELDS[letter])
    root.extend([identification] if len(identification) else [])
    if len(fields.get("T", [])) > 1 or "W" in fields or tune.rights:
        _write_page(root, tune)


def _write_page(root: Element, tune: Tune) -> None:
    """A score that prints any credit must print them all. Places are in tenths, on an A4 page."""

    def credit(kind: str, text: str, x: int, y: int, justify: str, size: int = 10) -> None:
        add(element := add(root, "credit", page="1"), "credit-type", kind)
        place = {"default_x": str(x), "default_y": str(y), "valign": "top" if y > 800 else "bottom"}
        add(element, "credit-words", text, font_size=str(size), justify=justify, **place)

    defaults = add(root, "defaults")
    add(scaling := add(defaults, "scaling"), "millimeters", 7)
    add(scaling, "tenths", 40)
    add(page := add(defaults, "page-layout"), "page-height", 1697)
    add(page, "page-width", 1200)
    margins = add(page, "page-margins", type="both")
    for side in ("left", "right", "top", "bottom"):
        add(margins, f"{side}-margin", 70)
    titles = tune.fields.get("T", [])
    for index, title in enumerate(titles):
        kind, size = ("subtitle", 12) if index else ("title", 20)
        credit(kind, title, 600, 1620 - 45 * min(index, 9), "center", size)
    for index, name in enumerate(tune.fields.get("C", [])):
        credit("composer", name, 1130, 1520 - 25 * min(index, 9), "right")
    if "W" in tune.fields:
        credit(_VERSES, "\n".join(tune.fields["W"]), 70, 110, "left")
    if tune.rights:
        credit("rights", tune.rights, 600, 70, "center", 8)
