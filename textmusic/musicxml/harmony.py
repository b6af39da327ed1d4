"""Chord symbols to and from <harmony>, which spells one as a kind and the degrees that differ."""

from xml.etree.ElementTree import Element

from ..core.chord_symbols import Degree, degrees_of
from ..core.theory import Chord, fifths_of, spell
from .document import add, number, text_of

NO_CHORD = "N.C."
_KINDS = {
    "major": "",
    "minor": "m",
    "dominant": "7",
    "minor-seventh": "m7",
    "major-seventh": "maj7",
    "major-sixth": "6",
    "minor-sixth": "m6",
    "diminished": "dim",
    "diminished-seventh": "dim7",
    "half-diminished": "m7b5",
    "augmented": "aug",
    "augmented-seventh": "aug7",
    "major-minor": "m(maj7)",
    "suspended-fourth": "sus4",
    "suspended-second": "sus2",
    "dominant-ninth": "9",
    "minor-ninth": "m9",
    "major-ninth": "maj9",
    "dominant-11th": "11",
    "minor-11th": "m11",
    "major-11th": "maj11",
    "dominant-13th": "13",
    "minor-13th": "m13",
    "major-13th": "maj13",
    "power": "5",
}
_OTHER_KINDS = {"dominant-seventh": "7", "minor-major": "m(maj7)", "augmented-ninth": "aug9"}
# Symbols that have no kind of their own, and are better known than a kind with its changes.
_USUAL = ("7sus4", "9sus4", "13sus4", "7sus2", "6/9", "m6/9", "maj7sus4", "7alt")


def _tones(suffix: str) -> frozenset[Degree]:
    return frozenset(degrees_of(suffix) or ())


def _spelled(harmony: Element, name: str) -> int | None:
    step = harmony.findtext(f"{name}/{name}-step", "").strip()
    alter = round(number(harmony.findtext(f"{name}/{name}-alter")))
    return fifths_of(step) + 7 * max(-2, min(alter, 2)) if step else None


def read_harmony(harmony: Element) -> Chord | str:
    """A chord, or the text of what is none, such as 'N.C.' or a Roman numeral."""
    root, kind = _spelled(harmony, "root"), harmony.findtext("kind", "").strip()
    shown = next((element.get("text", "") for element in harmony.iterfind("kind")), "")
    if kind == "none":
        return shown or NO_CHORD
    if root is None:
        figure = text_of(harmony.find("function")) or text_of(harmony.find("numeral/numeral-root"))
        return figure + shown
    plain = (_KINDS | _OTHER_KINDS).get(kind)
    if plain is None:
        plain = next((suffix for suffix in (kind, shown) if suffix and degrees_of(suffix)), "")
    suffix = _with_degrees(plain, harmony.findall("degree")[:6])
    if (
        shown
        and (suffix in ("", "m") and not harmony.findall("degree"))
        and _tones(shown) > _tones(suffix)
    ):
        suffix = shown  # some programs give the triad, and leave the rest to the text
    names = (shown, *_KINDS.values(), *_USUAL, suffix)
    suffix = next(name for name in names if _tones(name) == _tones(suffix))
    suffix = f"({suffix})" if suffix[:1] in ("b", "#") else suffix  # C(b5) is not Cb5
    return Chord(root, suffix, _spelled(harmony, "bass"))


def _with_degrees(suffix: str, degrees: list[Element]) -> str:
    changes, omitted = "", ""
    for degree in degrees:
        value = int(number(degree.findtext("degree-value")))
        alter = round(number(degree.findtext("degree-alter")))
        sign, kind = (
            "#" * (alter > 0) + "b" * (alter < 0),
            degree.findtext("degree-type", "").strip(),
        )
        if kind == "subtract":
            change = f"(no{value})"
        elif value == 7 and kind == "add":  # an added seventh counts from the dominant's
            change = "add7" if alter > 0 else "addb7"
        else:
            change = f"{sign}{value}" if sign and value not in (3, 7) else f"add{sign}{value}"
        if degrees_of(suffix + changes + omitted + change):
            changes, omitted = (
                (changes, omitted + change) if kind == "subtract" else (changes + change, omitted)
            )
    whole = suffix + changes + omitted
    suspended = suffix + "sus4" + changes.replace("add4", "")
    whole = suspended if _tones(suspended) == _tones(whole) and changes else whole
    return whole if len(whole) <= 30 else suffix


def harmony_element(chord: Chord | None) -> Element:
    """None is 'no chord'."""
    harmony = Element("harmony")
    if chord is None:
        add(harmony, "root/root-step", "C", text="")
        add(harmony, "kind", "none", text=NO_CHORD)
        return harmony

    def name(tag: str, fifths: int) -> None:
        add(element := add(harmony, tag), f"{tag}-step", spell(fifths)[0])
        if alter := (fifths + 1) // 7:
            add(element, f"{tag}-alter", alter)

    tones = frozenset(chord.degrees)
    kind = min(_KINDS, key=lambda kind: _distance(_tones(_KINDS[kind]), tones))
    name("root", chord.root)
    add(harmony, "kind", kind, text=chord.quality)
    if chord.bass is not None:
        name("bass", chord.bass)
    for value, alter, change in _changes(_tones(_KINDS[kind]), tones):
        degree = add(harmony, "degree", print_object="no")  # the kind's text shows it
        add(degree, "degree-value", value)
        add(degree, "degree-alter", alter)
        add(degree, "degree-type", change)
    return harmony


def _distance(kind: frozenset[Degree], tones: frozenset[Degree]) -> tuple[bool, bool, int]:
    """The right seventh comes first, as programs differ on what an added one is; then the third."""
    differences = [degree.number for degree in kind ^ tones]
    return 7 in differences, 3 in differences, len(differences)


def _changes(kind: frozenset[Degree], tones: frozenset[Degree]) -> list[tuple[int, int, str]]:
    missing = {degree.number: degree.alter for degree in kind - tones}
    changes = []
    for value, alter in sorted(tones - kind):
        if missing.get(value) == 0 and value not in (3, 7):
            changes.append((value, alter - missing.pop(value), "alter"))
        else:
            changes.append((value, alter + (value == 7), "add"))
    return [*((value, 0, "subtract") for value in sorted(missing)), *changes]
