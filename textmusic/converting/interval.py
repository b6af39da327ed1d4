"""A transposition in semitones, and how it is spelled in each key of a piece."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from ..core.abc_score import Tune
from ..core.theory import Chord, Key, MusicError, Pitch, fifths_of, nearest_spelling, spell

MOST_SHARPS = 6  # or flats, in a signature that a transposition leads to
_ROOT = re.compile(r"[A-G][#b♯♭]?")
_BASS = re.compile(r"(?<=/)[A-Ga-g][#b♯♭+-]?(?=\s*$)")


@dataclass(frozen=True)
class Interval:
    """`fifths` tells an augmented unison (7) from a minor second (-5)."""

    semitones: int
    fifths: int

    @classmethod
    def from_signature(cls, signature: int, semitones: int) -> "Interval":
        """To the key with the fewest sharps or flats."""
        if not semitones % 12:
            return cls(semitones, 0)
        return cls(semitones, nearest_spelling(signature + 7 * semitones, 0) - signature)

    def in_signature(self, signature: int) -> "Interval":
        """For a later key, which stays as closely related unless that takes too many sharps."""
        if abs(signature + self.fifths) <= MOST_SHARPS:
            return self
        return self.from_signature(signature, self.semitones)

    def key(self, key: Key) -> Key:
        return key._replace(tonic=key.tonic + self.in_signature(key.signature).fifths)

    def exactly(self, pitch: Pitch) -> Pitch:
        """By this very interval, even to a triple sharp."""
        octaves = (self.semitones - 7 * self.fifths) // 12
        return pitch.moved(self.fifths, 4 * self.fifths + 7 * octaves)

    def pitch(self, pitch: Pitch) -> Pitch:
        moved = self.exactly(pitch)
        return moved if abs(moved.alter) <= 2 else Pitch.from_midi(moved.midi, 3 * moved.alter)

    def alters(self, alters: tuple[int, ...]) -> tuple[int, ...]:
        """A signature of any shape, as what it does to each letter from C to B."""
        moved = (self.exactly(Pitch(degree, alter)) for degree, alter in enumerate(alters))
        return tuple(alter for _, alter in sorted((p.step % 7, p.alter) for p in moved))

    def chord_text(self, text: str, chord: Chord) -> str:
        """`text`, which names `chord`, with a new root and bass in the writer's own manner."""
        moved = chord.moved(self.fifths)
        text = _ROOT.sub(lambda old: spelled_like(old[0], moved.root), text, count=1)
        if (bass := moved.bass) is None:
            return text
        return _BASS.sub(lambda old: spelled_like(old[0], bass), text)


def semitones_to(tonic: str, key: Key) -> int:
    """The shorter way from `key` to a tonic such as "Bb"."""
    if not _ROOT.fullmatch(tonic):
        raise MusicError(f"transpose by a whole number of semitones, or to a tonic, not {tonic!r}")
    return (7 * (fifths_of(tonic) - key.tonic) + 5) % 12 - 5


def spelled_like(old: str, fifths: int) -> str:
    """The name of a pitch class, in the case and with the kind of signs that `old` has."""
    letter, signs = spell(fifths)[0], spell(fifths)[1:]
    if not old.isascii():
        signs = signs.replace("#", "♯").replace("b", "♭")
    return (letter.lower() if old[0].islower() else letter) + signs


def check_range(numbers: Iterable[int], semitones: int, lowest: int = 0) -> None:
    for number in numbers:
        if not lowest <= number + semitones < 128:
            limits = f"{Pitch.from_midi(lowest).name} to {Pitch.from_midi(127).name}"
            raise MusicError(
                f"cannot transpose by {semitones:+} semitones: {Pitch.from_midi(number).name} would"
                f" leave the range of notes, {limits}"
            )


def check_tune_range(tune: Tune, semitones: int) -> None:
    """As written, where there is no octave below C0, and as it sounds."""
    for voice in tune.voices:
        for bar in () if voice.is_drums else voice.bars:
            notes = (note for line in bar.lines for note in line)
            written = {pitch.midi for note in notes for pitch in note.pitches + note.graces}
            check_range(written, semitones, lowest=12)
            check_range({number + voice.transpose_in(bar) for number in written}, semitones)
