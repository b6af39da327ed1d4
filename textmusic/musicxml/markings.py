"""What a score's directions and notations say, in the terms of a tune's marks and words."""

import re
from dataclasses import dataclass, field
from fractions import Fraction
from xml.etree.ElementTree import Element

from ..core.abc_jumps import Jump, jump_named
from ..core.abc_score import Note, check_crowding
from .document import number, text_of
from .names import DYNAMIC_MARKS, FINGERINGS, JUMP_MARKS, MARKS, TREMOLOS, TYPES

_MARKS_BY_TAG = {path.rpartition("/")[2]: mark for mark, path in reversed(MARKS.items())}
_MARKS_BY_TAG |= {"delayed-turn": "turn", "spiccato": "staccato", "detached-legato": "tenuto"}
_PEDALS = {"start": ("ped",), "stop": ("ped-up",), "change": ("ped-up", "ped")}


@dataclass(slots=True)
class Marking:
    """Something written at a moment of a stave, and on no note."""

    time: Fraction
    staff: str
    marks: tuple[str, ...] = ()
    words: tuple[str, ...] = ()
    tempo: float | None = None
    clef: str = ""
    rehearsal: str = ""


@dataclass
class DirectionReader:
    hairpins: dict[str, str] = field(default_factory=dict)  # '<' or '>', by each one's number

    def read(self, element: Element, time: Fraction) -> Marking:
        """A <direction>, a <sound> or a <barline>."""
        marking = Marking(time, element.findtext("staff", "1").strip())
        for item in element.iterfind("direction-type/*" if element.tag == "direction" else "*"):
            check_crowding(marking.marks)
            if item.tag == "dynamics":
                _add_dynamics(item, marking)
            elif item.tag == "wedge":
                marking.marks += self._hairpin(item)
            elif item.tag == "pedal":
                marking.marks += _PEDALS.get(item.get("type", ""), ())
            elif item.tag in ("segno", "coda", "fermata"):
                marking.marks += (item.tag,)
            elif item.tag == "rehearsal":
                marking.rehearsal = text_of(item)
            elif item.tag == "metronome":
                marking.tempo = metronome_tempo(item)
        shown = element.iterfind("direction-type/words")
        if words := " ".join(filter(None, map(text_of, shown))):
            marking.words += (words,)
        for sound in element.iter("sound"):
            marking.tempo = _tempo(sound.get("tempo", ""), 1) or marking.tempo
            _add_jumps(sound, marking)
        return marking

    def _hairpin(self, wedge: Element) -> tuple[str, ...]:
        name = wedge.get("number", "1")
        if shape := {"crescendo": "<", "diminuendo": ">"}.get(wedge.get("type", "")):
            self.hairpins[name] = shape
            return (f"{shape}(",)
        ends = wedge.get("type") == "stop" and name in self.hairpins
        return (f"{self.hairpins.pop(name)})",) if ends else ()


def _add_dynamics(dynamics: Element, holder: Marking | Note) -> None:
    for item in dynamics.iterfind("*"):
        check_crowding(holder.marks, holder.words)
        name = text_of(item) if item.tag == "other-dynamics" else item.tag
        if name in DYNAMIC_MARKS:
            holder.marks += (name,)
        elif name and isinstance(name, str):
            holder.words += (name,)


def _add_jumps(sound: Element, marking: Marking) -> None:
    """Add a sign for each jump that is played, but that the words and signs do not spell out."""
    shown = set(map(jump_named, marking.marks + marking.words))
    for attribute, mark in JUMP_MARKS.items():
        if sound.get(attribute, "no") != "no" and Jump(attribute) not in shown:
            # The sign that goes with a jump is where it starts from, and no place to jump to.
            own_sign = {"tocoda": "coda", "dalsegno": "segno"}.get(attribute)
            marking.marks = (*(other for other in marking.marks if other != own_sign), mark)


def metronome_tempo(mark: Element) -> float | None:
    beat = TYPES.get(mark.findtext("beat-unit", "").strip(), 0)
    dotted = 2 - 0.5 ** len(mark.findall("beat-unit-dot"))
    return _tempo(mark.findtext("per-minute", ""), beat * dotted)


def _tempo(text: str, beat: float) -> float | None:
    """From a number, or from 'c. 60-66'."""
    count = re.search(r"\d{1,4}(?:\.\d{1,9})?", text)
    return tempo if count and 4 <= (tempo := float(count[0]) * beat) <= 4000 else None


def add_notations(notations: Element, note: Note) -> None:
    for item in notations.iter():
        mark = _MARKS_BY_TAG.get(item.tag)
        if item.tag == "slur":
            note.slurs_opened += item.get("type") == "start"
            note.slurs_closed += item.get("type") == "stop"
        elif item.tag == "dynamics":
            _add_dynamics(item, note)
        elif item.tag == "fingering" and text_of(item) in FINGERINGS:
            mark = text_of(item)
        elif item.tag == "tremolo":
            strokes, kind = min(max(int(number(item.text)), 1), len(TREMOLOS)), item.get("type")
            marks = {"start": None, "stop": f"trem{strokes}", "unmeasured": TREMOLOS[-1]}
            mark = marks.get(kind or "", TREMOLOS[strokes - 1])
            if kind in ("start", "stop") and note.ratio <= Fraction(1, 2):
                note.ratio *= 2  # its note heads show the length of the pair, and make no tuplet
        if mark and mark not in note.marks:
            note.marks += (mark,)
