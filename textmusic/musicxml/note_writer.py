"""A line of a tune's notes as <note> elements, with the directions that stand among them."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import pairwise
from xml.etree.ElementTree import Element

from ..core.abc_drums import drum_place
from ..core.abc_jumps import Jump, jump_named
from ..core.abc_notation import beam_starts
from ..core.abc_score import TWO_NOTE_TREMOLOS, Bar, Note, clef_octaves, tremolo_strokes
from ..core.chord_symbols import NO_CHORD
from ..core.theory import LETTERS, Meter, Pitch
from .document import add
from .harmony import harmony_element
from .names import (
    ACCIDENTALS,
    CLEFS,
    DYNAMICS,
    FINGERINGS,
    HAIRPINS,
    JUMP_WORDS,
    MARKS,
    PEDALS,
    TREMOLOS,
    TYPES,
)

# Each length that one note head can show: its type, and its dots.
HEADS = {
    base * (2 - Fraction(1, 2**dots)): (name, dots)
    for name, base in TYPES.items()
    for dots in range(3)
    if base <= 8
}
_GRACE_VALUES = ("eighth", 0), ("16th", 2), ("32nd", 3)  # with beams: of one, two, and more
_PAIRED = {
    f"{kind} {n}": (kind, n) for kind in ("start", "stop") for n in TWO_NOTE_TREMOLOS.values()
}
_MOST_SLURS = 16  # open at once in a part: MusicXML has no more numbers for them


def showable(notes: list[Note]) -> list[Note]:
    """Notes split, with ties, into lengths that have a note head."""
    shown = []
    for note in notes:
        written = note.length / note.ratio
        while written not in HEADS and written.denominator in (1, 2, 4, 8, 16, 32, 64):
            first = max(
                length for length, (_, dots) in HEADS.items() if length < written and dots < 2
            )
            shown.append(
                replace(note, length=first * note.ratio, tied=note.pitches, slurs_closed=0)
            )
            written -= first
            note = Note(
                note.pitches,
                written * note.ratio,
                note.ratio,
                tied=note.tied,
                slurs_closed=note.slurs_closed,
                hidden=note.hidden,
            )
        shown.append(note)
    return shown


def _in_tremolo(note: Note, kind: str, strokes: int) -> Note:
    """Each note of the pair is shown with the length of both."""
    marks = (*(mark for mark in note.marks if mark not in TWO_NOTE_TREMOLOS), f"{kind} {strokes}")
    return replace(note, ratio=Fraction(1, 2), marks=marks)


def _beams(notes: list[Note], meter: Meter, time: Fraction) -> list[str]:
    starts, joined = beam_starts(meter, notes), []
    flagged = [bool(note.pitches) and note.length < note.ratio for note in notes]
    for index, note in enumerate(notes):
        alike = index > 0 and flagged[index - 1] and notes[index - 1].ratio == note.ratio
        joined.append(alike and flagged[index] and time not in starts and not note.tuplet)
        time += note.length
    names = {(False, True): "begin", (True, True): "continue", (True, False): "end"}
    return [names.get(pair, "") for pair in zip(joined, [*joined[1:], False], strict=False)]


def add_clef(attributes: Element, clef: str, staff: str) -> None:
    element = add(attributes, "clef", **({"number": staff} if staff else {}))
    sign, line = CLEFS.get(clef.rstrip("+-8"), ("percussion", ""))
    add(element, "sign", sign)
    if line:
        add(element, "line", line)
    if clef_octaves(clef):
        add(element, "clef-octave-change", clef_octaves(clef))


def add_tempo(measure: Element, tempo: float, meter: Meter | None) -> None:
    pulse = (meter or Meter()).pulse
    name, dots = HEADS[pulse]
    direction = add(measure, "direction", placement="above")
    add(mark := add(direction, "direction-type/metronome"), "beat-unit", name)
    mark.extend(Element("beat-unit-dot") for _ in range(dots))
    add(mark, "per-minute", round(tempo / pulse))
    add(direction, "sound", tempo=f"{tempo:g}")


def add_jump(parent: Element, jump: Jump) -> None:
    target = {Jump.TO_CODA: "coda", Jump.DAL_SEGNO: "segno", Jump.FINE: "yes", Jump.DA_CAPO: "yes"}
    add(parent, "sound", **{jump.value: target.get(jump, jump.value)})


@dataclass
class NoteWriter:
    """Writes one voice of a part. It remembers the ties, slurs and words that are under way."""

    divisions: Fraction
    voice: str = "1"
    staff: str = ""  # none, in a part of one stave
    octaves: int = 0  # what the clef adds to a written pitch
    kit: str = ""  # on a percussion stave, what the ids of its instruments start with
    leads_stave: bool = True  # whether it writes changes of clef
    stem: str = ""  # which way stems point, in a bar where voices share the stave
    accidentals: dict[int, int] = field(default_factory=dict)  # in force on the stave, by step
    taken_slurs: set[int] = field(default_factory=set)  # the numbers in use in the part
    unplayed_jumps: set[Jump] = field(default_factory=set)  # of the bar: no <sound> has them yet
    tied: tuple[Pitch, ...] = ()
    slurs: list[int] = field(default_factory=list)
    in_word: set[int] = field(default_factory=set)  # the verses whose last syllable goes on

    def line(self, measure: Element, bar: Bar, notes: list[Note], time: Fraction) -> None:
        """`time` is where the first note falls in the bar, for beaming."""
        if (
            len(notes) == 1
            and not notes[0].pitches
            and bar.meter
            and notes[0].length == bar.meter.quarters
        ):
            self._before(measure, notes[0], bar)
            self._stem(measure, notes[0], bar, whole_bar=True)
            return
        notes = showable(notes)
        for index, (before, note) in enumerate(pairwise(list(notes))):
            if (strokes := tremolo_strokes(before, note)) and before.ratio == note.ratio == 1:
                notes[index] = _in_tremolo(before, "start", strokes)
                notes[index + 1] = _in_tremolo(note, "stop", strokes)
        beams = _beams(notes, bar.meter or Meter(), time)
        for note, following, beam in zip(notes, [*notes[1:], None], beams, strict=False):
            self._before(measure, note, bar)
            runs_on = following and following.ratio == note.ratio and not following.tuplet
            closes = note.ratio != 1 and not runs_on and _PAIRED.keys().isdisjoint(note.marks)
            self._stem(measure, note, bar, beam, closes)

    def _before(self, measure: Element, note: Note, bar: Bar) -> None:
        if note.clef:
            self.octaves = clef_octaves(note.clef)
            if self.leads_stave and not self.kit:
                add_clef(add(measure, "attributes"), note.clef, self.staff)
        if note.tempo:
            add_tempo(measure, note.tempo, bar.meter)
        self.directions(measure, note.marks, note.words)
        if note.chord:
            measure.append(harmony_element(note.chord))
        for index, grace in enumerate(note.graces):
            add(element := add(measure, "note"), "grace")
            self._pitch(element, grace)
            value, beams = _GRACE_VALUES[min(len(note.graces), len(_GRACE_VALUES)) - 1]
            self._details(element, grace, (value, 0), bar)
            self._place(element, grace)
            part = "begin" if not index else "end" if index == len(note.graces) - 1 else "continue"
            for number in range(1, beams + 1):
                add(element, "beam", part, number=str(number))
            if not index and _slurs_from_grace(note):
                self._open_slurs(add(element, "notations"), 1)

    def directions(self, measure: Element, marks: tuple[str, ...], words: tuple[str, ...]) -> None:
        """The annotations, and those of the marks that MusicXML does not attach to a note."""
        for text, tag, content, attributes in self._directions(marks, words):
            if NO_CHORD.fullmatch(text):
                measure.append(harmony_element(None))
                continue
            side = "below" if tag.startswith(("dynamics", "wedge", "pedal")) else "above"
            direction = add(measure, "direction", placement=side)
            add(direction, f"direction-type/{tag}", content, **attributes)
            if self.staff:
                add(direction, "staff", self.staff)
            if (jump := jump_named(text)) and jump in self.unplayed_jumps:
                self.unplayed_jumps.remove(jump)
                add_jump(direction, jump)

    def _directions(
        self, marks: tuple[str, ...], words: tuple[str, ...]
    ) -> Iterator[tuple[str, str, str | None, dict[str, str]]]:
        for text in words:
            yield (
                (text, f"dynamics/{text}", None, {})
                if text in DYNAMICS
                else (text, "words", text, {})
            )
        for mark in marks:
            if mark in DYNAMICS:
                yield mark, f"dynamics/{mark}", None, {}
            elif mark in HAIRPINS:
                yield (
                    mark,
                    "wedge",
                    None,
                    {"type": HAIRPINS[mark], "number": str((int(self.voice) - 1) % 6 + 1)},
                )
            elif mark in PEDALS:
                yield mark, "pedal", None, {"type": PEDALS[mark]}
            elif mark in ("segno", "coda"):
                yield mark, mark, None, {}
            elif mark in JUMP_WORDS:
                yield mark, "words", JUMP_WORDS[mark], {}

    def _stem(
        self,
        measure: Element,
        note: Note,
        bar: Bar,
        beam: str = "",
        closes_tuplet: bool = False,
        whole_bar: bool = False,
    ) -> None:
        head = None if whole_bar else HEADS.get(note.length / note.ratio)
        for index, pitch in enumerate(note.pitches or (None,)):
            element = add(measure, "note", **({"print_object": "no"} if note.hidden else {}))
            if index:
                add(element, "chord")
            if pitch:
                self._pitch(element, pitch)
            else:
                add(element, "rest", **({"measure": "yes"} if whole_bar else {}))
            add(element, "duration", note.length * self.divisions)
            ties = ["stop"] * (pitch in self.tied) + ["start"] * (pitch in note.tied)
            element.extend(Element("tie", type=kind) for kind in ties)
            self._details(element, pitch, head, None if "stop" in ties else bar)
            if note.ratio != 1:
                add(
                    change := add(element, "time-modification"),
                    "actual-notes",
                    note.ratio.denominator,
                )
                add(change, "normal-notes", note.ratio.numerator)
            self._place(element, pitch)
            if beam and not index:
                add(element, "beam", beam, number="1")
            notations = Element("notations")
            notations.extend(Element("tied", type=kind) for kind in ties)
            if not index:
                self._notations(notations, note, closes_tuplet)
            elif "arpeggio" in note.marks:
                add(notations, MARKS["arpeggio"])
            element.extend([notations] if len(notations) else [])
            if not index:
                self._lyrics(element, note)
        self.tied = note.tied

    def _pitch(self, element: Element, pitch: Pitch) -> None:
        if self.kit:
            step, _ = drum_place(pitch.midi)
            add(place := add(element, "unpitched"), "display-step", LETTERS[step % 7])
            add(place, "display-octave", step // 7)
        else:
            element.append(pitch_element(pitch, self.octaves))

    def _details(
        self, element: Element, pitch: Pitch | None, head: tuple[str, int] | None, bar: Bar | None
    ) -> None:
        """With no `bar`, the note needs no accidental."""
        if pitch and self.kit:
            add(element, "instrument", id=f"{self.kit}{pitch.midi}")
        add(element, "voice", self.voice)
        if head:
            add(element, "type", head[0])
            element.extend(Element("dot") for _ in range(head[1]))
        if pitch and bar and not self.kit and (sign := self.accidental(pitch, bar)):
            add(element, "accidental", sign)

    def accidental(self, pitch: Pitch, bar: Bar) -> str | None:
        if pitch.alter == self.accidentals.get(pitch.step, bar.key.alters[pitch.step % 7]):
            return None
        self.accidentals[pitch.step] = pitch.alter
        return ACCIDENTALS[pitch.alter]

    def _place(self, element: Element, pitch: Pitch | None) -> None:
        if pitch and self.stem:
            add(element, "stem", self.stem)
        if pitch and self.kit and (shape := drum_place(pitch.midi)[1]):
            add(element, "notehead", shape)
        if self.staff:
            add(element, "staff", self.staff)

    def _notations(self, notations: Element, note: Note, closes_tuplet: bool) -> None:
        for kind in ["start"] * bool(note.tuplet) + ["stop"] * closes_tuplet:
            add(notations, "tuplet", type=kind)
        for _ in range(min(note.slurs_closed, len(self.slurs))):
            self.taken_slurs.discard(number := self.slurs.pop())
            add(notations, "slur", type="stop", number=str(number))
        self._open_slurs(notations, note.slurs_opened - _slurs_from_grace(note))
        for mark in note.marks:
            if mark in MARKS:
                add(notations, MARKS[mark])
            elif mark in FINGERINGS:
                add(notations, "technical/fingering", mark)
            elif mark in TREMOLOS:
                add(notations, "ornaments/tremolo", len(mark), type="single")
            elif mark in _PAIRED:
                kind, strokes = _PAIRED[mark]
                add(notations, "ornaments/tremolo", strokes, type=kind)
            elif not any(self._directions((mark,), ())):
                add(notations, "articulations/other-articulation", mark)

    def _open_slurs(self, notations: Element, count: int) -> None:
        free = (n for n in range(1, _MOST_SLURS + 1) if n not in self.taken_slurs)
        for _, number in zip(range(count), free, strict=False):
            self.slurs.append(number)
            self.taken_slurs.add(number)
            add(notations, "slur", type="start", number=str(number))

    def _lyrics(self, element: Element, note: Note) -> None:
        kinds = {(False, False): "single", (False, True): "begin", (True, True): "middle"}
        for verse, syllable in enumerate(note.lyrics):
            if syllable:
                goes_on = syllable.endswith("-")
                lyric = add(element, "lyric", number=str(verse + 1))
                add(lyric, "syllabic", kinds.get((verse in self.in_word, goes_on), "end"))
                add(lyric, "text", syllable.removesuffix("-"))
                if verse in note.melismas:
                    add(lyric, "extend")
                self.in_word = self.in_word | {verse} if goes_on else self.in_word - {verse}


def _slurs_from_grace(note: Note) -> bool:
    return bool(note.graces and note.slurs_opened and note.slurs_closed)


def pitch_element(pitch: Pitch, octaves: int) -> Element:
    element = Element("pitch")
    add(element, "step", LETTERS[pitch.step % 7])
    if pitch.alter:
        add(element, "alter", pitch.alter)
    add(element, "octave", min(max(pitch.step // 7 + octaves, 0), 9))
    return element
