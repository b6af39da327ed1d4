"""Pitches, keys, meters and chords, shared by every format.

A pitch class is spelled by its place on the line of fifths: C is 0, G is 1, F is -1 and F sharp
is 6. Transposing is then an addition that keeps the spelling right.
"""

import re
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from .chord_symbols import Degree, degrees_of


class MusicError(ValueError):
    """A file, prompt or option that textmusic cannot use. The message names the cause.

    Attributes:
        problem: In a musician's words, which suit every front end. The app shows only this.
        remedy: What to type instead, at the command line or in Python.
        place: Where the problem is in a file that the app's visitors never see.
    """

    def __init__(self, problem: str, remedy: str = "", place: str = "") -> None:
        super().__init__(": ".join(filter(None, (place, problem, remedy))))
        self.problem, self.remedy, self.place = problem, remedy, place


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

    # Grammars ask for these at every bar, and fractions are slow to work out.
    @property
    @lru_cache(maxsize=256)  # noqa: B019
    def quarters(self) -> Fraction:
        return Fraction(4 * self.beats, self.unit)

    @property
    def is_compound(self) -> bool:
        return self.beats % 3 == 0 and (self.beats > 3 or self.unit >= 8)

    @property
    @lru_cache(maxsize=256)  # noqa: B019
    def pulse(self) -> Fraction:
        """The note, in quarters, that a player counts: a dotted quarter in 6/8."""
        if self.is_compound:
            return Fraction(12, self.unit)
        return max(Fraction(4, self.unit), Fraction(1))

    @property
    @lru_cache(maxsize=256)  # noqa: B019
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

# The qualities that the models know, as semitones above the root. abc2midi knows every one of them.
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

_CHORD = re.compile(r"([A-G][#b]?)(.{0,32}?)(?:/([A-Ga-g][#b+-]?))?")


class Chord(NamedTuple):
    """A chord symbol. `quality` is all that stands between its root and its bass, as written."""

    root: int
    quality: str = ""
    bass: int | None = None

    @classmethod
    def parse(cls, text: str) -> "Chord | None":
        """The chord that `text` names, or None for other text, such as 'D.C.' or 'Chorus'."""
        match = _CHORD.fullmatch(text.strip().replace("♭", "b").replace("♯", "#"))
        if not match or degrees_of(match[2]) is None:
            return None
        root, suffix, bass = match.groups()
        bass = bass and bass.replace("+", "#").replace("-", "b")
        return cls(fifths_of(root), suffix, fifths_of(bass) if bass else None)

    @property
    def degrees(self) -> tuple[Degree, ...]:
        """The root, the third or suspension, the fifth, then the rest."""
        return degrees_of(self.quality) or ()

    @property
    def pitch_classes(self) -> tuple[int, ...]:
        root = pitch_class(self.root)
        return tuple(dict.fromkeys((root + degree.semitones) % 12 for degree in self.degrees))

    def simplified(self) -> "Chord":
        """With the nearest of `QUALITIES`, which are all that the models have tokens for."""
        return self if self.quality in QUALITIES else self._replace(quality=_nearest(self.degrees))

    def moved(self, fifths: int) -> "Chord":
        """Transposed, and respelled where the name would be as odd as 'E#' or 'Bbb'."""

        def move(place: int) -> int:
            place += fifths
            return place if -7 <= place <= 10 else nearest_spelling(place, 2)

        return Chord(move(self.root), self.quality, None if self.bass is None else move(self.bass))

    def __str__(self) -> str:
        bass = "" if self.bass is None else f"/{spell(self.bass)}"
        return f"{spell(self.root)}{self.quality}{bass}"


def _nearest(degrees: tuple[Degree, ...]) -> str:
    """The quality with these very tones, or else the one most like those below the ninth."""
    tones = {degree.semitones for degree in degrees}
    if not any(tones == set(steps) for steps in QUALITIES.values()):
        tones = {tone for tone in tones if tone < 12}
    return min(QUALITIES, key=lambda quality: len(tones ^ set(QUALITIES[quality])))
