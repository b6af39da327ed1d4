"""Pitches, keys, meters and chords, shared by every format.

A pitch class is spelled by its place on the line of fifths: C is 0, G is 1, F is -1 and F sharp
is 6. Transposing is then an addition that keeps the spelling right.
"""

import re
from fractions import Fraction
from typing import NamedTuple


class MusicError(ValueError):
    """A file, prompt or option that textmusic cannot use. The message names the cause."""


LETTERS = "CDEFGAB"
_FIFTHS = "FCGDAEB"
_NATURAL_SEMITONES = (0, 2, 4, 5, 7, 9, 11)

# Where each mode's tonic lies, in fifths above the major tonic of the same signature.
MODES = {
    "major": 0,
    "minor": 3,
    "dorian": 2,
    "mixolydian": 1,
    "phrygian": 4,
    "lydian": -1,
    "locrian": 5,
}


def spell(fifths: int) -> str:
    """The name of a pitch class: 6 is 'F#'."""
    alter, index = divmod(fifths + 1, 7)
    return _FIFTHS[index] + "#" * alter + "b" * -alter


def fifths_of(name: str) -> int:
    """The inverse of `spell`. The letter may be in either case."""
    alter = sum(sign in "#♯" for sign in name[1:]) - sum(sign in "b♭" for sign in name[1:])
    return _FIFTHS.index(name[0].upper()) - 1 + 7 * alter


def pitch_class(fifths: int) -> int:
    return fifths * 7 % 12


def nearest_spelling(fifths: int, centre: int) -> int:
    """The enharmonic twin of a pitch class that lies closest to `centre`."""
    return (fifths - centre + 6) % 12 - 6 + centre


class Pitch(NamedTuple):
    """A written pitch: `step` counts staff positions up from C0, so middle C is 28."""

    step: int
    alter: int = 0

    @property
    def midi(self) -> int:
        return 12 * (self.step // 7 + 1) + _NATURAL_SEMITONES[self.step % 7] + self.alter

    @property
    def fifths(self) -> int:
        return (self.step % 7 * 2 + 1) % 7 - 1 + 7 * self.alter

    @property
    def name(self) -> str:
        return f"{spell(self.fifths)}{self.step // 7}"

    def moved(self, fifths: int, steps: int) -> "Pitch":
        """Transposed by `steps` staff positions; `steps` must equal 4 * `fifths` modulo 7."""
        return Pitch(self.step + steps, (self.fifths + fifths + 1) // 7)

    @classmethod
    def from_midi(cls, number: int, signature: int = 0) -> "Pitch":
        fifths = nearest_spelling(number * 7, signature + 3)
        alter = (fifths + 1) // 7
        return cls(((number - alter) // 12 - 1) * 7 + fifths * 4 % 7, alter)


class Key(NamedTuple):
    tonic: int = 0
    mode: str = "major"

    @property
    def signature(self) -> int:
        """The number of sharps, or minus the number of flats."""
        return self.tonic - MODES[self.mode]

    @property
    def is_minor(self) -> bool:
        """Whether the third above the tonic is minor."""
        return MODES[self.mode] >= 2

    @property
    def alters(self) -> tuple[int, ...]:
        """What the signature does to each letter from C to B."""
        return tuple((self.signature + 6 - _FIFTHS.index(letter)) // 7 for letter in LETTERS)

    @classmethod
    def from_signature(cls, signature: int, mode: str = "major") -> "Key":
        return cls(signature + MODES[mode], mode)

    def __str__(self) -> str:
        return f"{spell(self.tonic)} {self.mode}"


class Meter(NamedTuple):
    beats: int = 4
    unit: int = 4

    @property
    def quarters(self) -> Fraction:
        return Fraction(4 * self.beats, self.unit)

    @property
    def is_compound(self) -> bool:
        return self.beats % 3 == 0 and (self.beats > 3 or self.unit >= 8)

    @property
    def pulse(self) -> Fraction:
        """The note, in quarters, that a player counts: a dotted quarter in 6/8."""
        if self.is_compound:
            return Fraction(12, self.unit)
        return max(Fraction(4, self.unit), Fraction(1))

    @property
    def midpoint(self) -> Fraction:
        """Where a bar's second chord falls, in quarters: the first pulse at or past half way."""
        if self.quarters <= self.pulse:
            return self.quarters * 2 / 3
        return min(-(-self.quarters / 2 // self.pulse) * self.pulse, self.quarters - self.pulse)

    def __str__(self) -> str:
        return f"{self.beats}/{self.unit}"


# The meters that the bundled token arrangements can write.
METERS = tuple(
    Meter(beats, unit)
    for unit, counts in {
        2: (2, 3, 4),
        4: (1, 2, 3, 4, 5, 6, 7, 9),
        8: (2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13),
        16: (5, 7, 9, 11, 13, 15),
    }.items()
    for beats in counts
)

# Semitones above the root, by the suffix that we write. abc2midi knows every one of them.
QUALITIES = {
    "": (0, 4, 7),
    "m": (0, 3, 7),
    "7": (0, 4, 7, 10),
    "m7": (0, 3, 7, 10),
    "maj7": (0, 4, 7, 11),
    "6": (0, 4, 7, 9),
    "m6": (0, 3, 7, 9),
    "dim": (0, 3, 6),
    "dim7": (0, 3, 6, 9),
    "m7b5": (0, 3, 6, 10),
    "aug": (0, 4, 8),
    "aug7": (0, 4, 8, 10),
    "sus4": (0, 5, 7),
    "7sus4": (0, 5, 7, 10),
    "9": (0, 4, 7, 10, 14),
    "m9": (0, 3, 7, 10, 14),
    "5": (0, 7),
}

# Other spellings, and extended chords reduced to the nearest quality above. First match wins.
_QUALITY_SPELLINGS = [
    (re.compile(pattern), quality)
    for pattern, quality in (
        (r"(m|min|-)7\(?[b-]5\)?|ø7?", "m7b5"),
        (r"(dim|o|°|º)7", "dim7"),
        (r"dim|o|°|º|d|mb5", "dim"),
        (r"(aug|\+)[79]|[79]\(?(#5|\+5?|aug)\)?", "aug7"),
        (r"aug|\+|#5", "aug"),
        (r"[79]sus4?", "7sus4"),
        (r"sus4?", "sus4"),
        (r"sus[29]", "5"),
        (r"(maj|Maj|ma|M|Δ)(7|9|11|13)(\(?[#b]\d+\)?)*|Δ", "maj7"),
        (r"(m|mi|min|-)(7|11|13)(\(?[#b]\d+\)?)*", "m7"),
        (r"(mi|min|-)9", "m9"),
        (r"(m|mi|min|-)6/?9?", "m6"),
        (r"(m|mi|min|-)\(?(add\d+|maj7|M7)?\)?", "m"),
        (r"(7|9|11|13)(\(?[#b+-]\d+\)?|alt)*", "7"),
        (r"6/?9", "6"),
        (r"maj|Maj|M|2|\(?add\d+\)?", ""),
    )
]
_CHORD = re.compile(r"([A-G][#b]?)(.{0,16}?)(?:/([A-Ga-g][#b+-]?))?")


class Chord(NamedTuple):
    root: int
    quality: str = ""
    bass: int | None = None

    @classmethod
    def parse(cls, text: str) -> "Chord | None":
        """The chord that `text` names, or None for other text, such as 'D.C.' or 'Chorus'."""
        match = _CHORD.fullmatch(text.strip().replace("♭", "b").replace("♯", "#"))
        if not match:
            return None
        root, suffix, bass = match.groups()
        if suffix not in QUALITIES:
            suffix = next((q for form, q in _QUALITY_SPELLINGS if form.fullmatch(suffix)), None)
        if suffix is None:
            return None
        bass = bass and bass.replace("+", "#").replace("-", "b")
        return cls(fifths_of(root), suffix, fifths_of(bass) if bass else None)

    @property
    def pitch_classes(self) -> tuple[int, ...]:
        return tuple((pitch_class(self.root) + step) % 12 for step in QUALITIES[self.quality])

    def moved(self, fifths: int) -> "Chord":
        """Transposed, and respelled where the name would be as odd as 'E#' or 'Bbb'."""

        def move(place: int) -> int:
            place += fifths
            return place if -7 <= place <= 10 else nearest_spelling(place, 2)

        return Chord(move(self.root), self.quality, None if self.bass is None else move(self.bass))

    def __str__(self) -> str:
        bass = "" if self.bass is None else f"/{spell(self.bass)}"
        return f"{spell(self.root)}{self.quality}{bass}"
