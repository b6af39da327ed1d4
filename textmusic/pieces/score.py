"""A written score, kept as the MusicXML document that it came in."""

import re
from functools import cached_property

from ..converting import musicxml
from ..converting.interval import check_tune_range
from ..core.abc_score import Tune
from ..musicxml.document import parse, score_text
from ..musicxml.reader import read_score
from .piece import MUSICXML_SUFFIXES
from .tune import WrittenPiece

# What ABC has no standard way to write, by the elements that show it.
_NOT_IN_ABC = {
    "page layout": ("defaults", "print"),
    "cue notes": ("cue",),
    "figured bass": ("figured-bass",),
    "chord diagrams": ("frame",),
    "tablature": ("fret",),
    "octave lines (their notes are written at pitch)": ("octave-shift",),
    "glissandos and bends": ("glissando", "slide", "bend", "doit", "falloff", "plop"),
    "harmonics": ("harmonic",),
    "caesuras": ("caesura",),
    "dashed lines and brackets": ("dashes", "bracket"),
    "pictures": ("image", "credit-image"),
}


class ScorePiece(WrittenPiece):
    content: str

    @classmethod
    def from_file(cls, data: bytes) -> "ScorePiece":
        piece = cls(score_text(data))
        piece.tune  # noqa: B018 (a bad score fails here, not at first use)
        return piece

    @cached_property
    def tune(self) -> Tune:
        return read_score(parse(self.content))[0]

    def musicxml(self) -> str:
        return self.content

    def with_musicxml(self, text: str) -> "ScorePiece":
        """The piece that results from an edit of this one's document."""
        return ScorePiece(text, self.inputs)

    def _transposed(self, semitones: int) -> "ScorePiece":
        check_tune_range(self.tune, semitones)
        return self.with_musicxml(musicxml.transposed(self.content, semitones))

    def _with_tempo_scaled(self, factor: float) -> "ScorePiece":
        return self.with_musicxml(musicxml.with_tempo_scaled(self.content, self.tune, factor))

    def left_out(self, suffix: str) -> list[str]:
        if suffix.lower() in MUSICXML_SUFFIXES and re.search("<(credit-)?image", self.content):
            return ["the files of its pictures"]
        if suffix.lower() != ".abc":
            return super().left_out(suffix)
        tags = {element.tag for element in parse(self.content).iter()}
        return [name for name, elements in _NOT_IN_ABC.items() if not tags.isdisjoint(elements)]
