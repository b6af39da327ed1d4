"""What a tune's plan holds besides its header and form: its type, and levels measured in its notes.

The model writes each as a token before the music, and is told them all again as conditions on
every token after that.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping
from itertools import pairwise
from math import inf
from typing import Any

from .abc_ornaments import is_ornamented, slurred_notes
from .abc_seconds import SPACINGS
from .abc_sheet import Sheet
from .dances import TUNE_TYPES, USUAL_NOTES_A_BAR, type_named
from .theory import Chord, pitch_class
from .vocabulary import Token

Marks = Mapping[str, Any]  # one that is missing is unknown

OTHER = "other"
TRADITIONS = ("Irish", "Scottish", "English", "American", "Swedish", "klezmer", "Balkan", "French")
BALKANS = ("Bulgarian", "Serbian", "Macedonian", "Romanian", "Greek", "Croatian", "Albanian")
# The most that each level but the last can measure. `amounts` says of what.
LEVELS: dict[str, tuple[float, ...]] = {
    "density": (0.8, 0.94, 1.04, 1.2),
    "leaps": (0.25, 0.34, 0.43, 0.54),
    "range": (12, 15, 17, 20),
    "dotted": (0, 0.04, 0.12, 0.28),
    "tuplets": (0, 0.05, 0.15),
    "accidentals": (0, 0.02, 0.07),
    "repetition": (0.05, 0.15, 0.26, 0.38),
    "steadiness": (0.3, 0.42, 0.56, 0.72),
    "ornaments": (0, 0.15, 0.4),
    "slurs": (0, 0.08, 0.22),
    "staccatos": (0, 0.1),
    "sevenths": (0, 0.25, 0.45, 0.6),
}
JUST_OVER = 0.02
STYLE: dict[str, tuple[Any, ...]] = {
    "type": (OTHER, *(kind.name for kind in TUNE_TYPES)),
    "tradition": (OTHER, *TRADITIONS),
}
MEASURED: dict[str, tuple[Any, ...]] = {
    **{name: tuple(range(len(limits) + 1)) for name, limits in LEVELS.items()},
    "final": ("tonic", "open"),
}
MARKS = STYLE | MEASURED | {"spacing": tuple(SPACINGS)}  # the last is a second voice's
MARK_TOKENS: list[Token] = [
    (kind, value) for kind, values in MARKS.items() for value in (None, *values)
]
PLAIN: Marks = {"ornaments": 0, "slurs": 0, "staccatos": 0}


def least(kind: str, marks: Marks) -> float:
    """The smallest amount that is safely of its level in `marks`."""
    return LEVELS[kind][level - 1] + JUST_OVER if (level := marks.get(kind)) else 0


def most(kind: str, marks: Marks) -> float:
    limits = (*LEVELS[kind], inf)
    return limits[marks.get(kind, -1)]


def has_seventh(chord: Chord) -> bool:
    return any(sign in chord.simplified().quality for sign in "79")


def amounts(sheet: Sheet, kind: str | None) -> dict[str, float]:
    """Density is in the notes a bar of its type, range in semitones, and ornaments are counted by
    the bar. The rest are shares: of moves, notes, bars or chords.
    """
    everything = [note for bar in sheet.bars for note in bar.notes]
    notes = [note for note in everything if note.pitches]
    numbers = [note.pitches[0].midi for note in notes] or [0]
    chords = [note.chord for note in everything if note.chord]
    full = [bar for section in sheet.sections for bar in section.bars]
    bars = [bar for bar in full if any(note.pitches for note in bar.notes)] or sheet.bars
    rhythms = Counter(tuple(note.length for note in bar.notes) for bar in bars)
    different = {tuple((note.pitches, note.length) for note in bar.notes) for bar in bars}
    named, signature, count = type_named(kind), sheet.key.signature, len(numbers)
    struck = sum(not note.tied for note in notes) / len(bars)
    return {
        "density": struck / (named.notes if named else USUAL_NOTES_A_BAR),
        "leaps": sum(abs(b - a) > 2 for a, b in pairwise(numbers)) / count,
        "range": max(numbers) - min(numbers),
        "dotted": sum(a.length == 3 * b.length for a, b in pairwise(notes)) / count,
        "tuplets": sum(note.ratio != 1 for note in notes) / count,
        "accidentals": sum(not -1 <= n.pitches[0].fifths - signature <= 5 for n in notes) / count,
        "repetition": 1 - len(different) / len(bars),
        "steadiness": max(rhythms.values()) / len(bars),
        "ornaments": sum(map(is_ornamented, notes)) / len(bars),
        "slurs": len(slurred_notes(sheet.bars)) / count,
        "staccatos": sum("staccato" in note.marks for note in notes) / count,
        "sevenths": sum(map(has_seventh, chords)) / max(len(chords), 1),
    }


def ends_on_tonic(sheet: Sheet) -> bool:
    last = [note.pitches[0] for bar in sheet.bars for note in bar.notes if note.pitches][-1:]
    return any(pitch.midi % 12 == pitch_class(sheet.key.tonic) for pitch in last)


def measure_marks(sheet: Sheet, kind: str | None = None) -> dict[str, Any]:
    """The levels of a sheet, which is a tune of the type `kind`."""
    levels = {name: bisect_left(LEVELS[name], size) for name, size in amounts(sheet, kind).items()}
    return levels | {"final": "tonic" if ends_on_tonic(sheet) else "open"}


def style_marks(kind: str | None, origin: str | None) -> dict[str, str]:
    origin = "Balkan" if origin in BALKANS else origin
    return {
        "type": kind if kind and kind in STYLE["type"] else OTHER,
        "tradition": origin if origin and origin in TRADITIONS else OTHER,
    }


def mark_tokens(kinds: Mapping[str, Any], marks: Marks) -> list[Token]:
    return [(kind, marks.get(kind)) for kind in kinds]
