"""Tunes to MusicXML 4.0, with a part for each voice."""

import math
from dataclasses import replace
from fractions import Fraction
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ..core.abc_notation import beam_starts
from ..core.abc_score import Bar, Note, Tune, Voice, split_strains
from ..core.theory import LETTERS, Chord, Meter, Pitch, spell
from .names import CHORD_KINDS, CLEFS, MARKS

_TYPES = dict(
    zip(
        (Fraction(8, 2**n) for n in range(9)),
        "breve whole half quarter eighth 16th 32nd 64th 128th".split(),
        strict=True,
    )
)
# Each length that one note head can show: its type, and its dots.
_HEADS = {
    base * (2 - Fraction(1, 2**dots)): (name, dots)
    for base, name in _TYPES.items()
    for dots in range(3)
}
_ACCIDENTALS = {-2: "flat-flat", -1: "flat", 0: "natural", 1: "sharp", 2: "double-sharp"}
_KINDS = {quality: kind for kind, quality in reversed(CHORD_KINDS.items())} | {
    "7sus4": "suspended-fourth"
}


def _add(parent: Element, path: str, text: object = None, /, **attributes: str) -> Element:
    for tag in path.split("/"):
        parent = SubElement(parent, tag)
    parent.attrib.update({name.replace("_", "-"): value for name, value in attributes.items()})
    parent.text = None if text is None else "".join(c for c in str(text) if c.isprintable())
    return parent


def write_musicxml(tune: Tune) -> str:
    root = Element("score-partwise", version="4.0")
    if tune.title:
        _add(root, "work/work-title", tune.title)
    if composers := tune.fields.get("C"):
        _add(root, "identification/creator", composers[0], type="composer")
    listing = _add(root, "part-list")
    for number, voice in enumerate(tune.voices, 1):
        entry = _add(listing, "score-part", id=f"P{number}")
        _add(entry, "part-name", voice.name)
        if voice.program is not None or voice.is_drums:
            _add(_add(entry, "score-instrument", id=f"I{number}"), "instrument-name", voice.name)
            sound = _add(entry, "midi-instrument", id=f"I{number}")
            if voice.is_drums:
                _add(sound, "midi-channel", 10)
            _add(sound, "midi-program", (voice.program or 0) + 1)
        _PartWriter(voice, first=number == 1).write(_add(root, "part", id=f"P{number}"))
    indent(root, " ")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}\n'


def _showable(notes: list[Note]) -> list[Note]:
    """Notes split, with ties, into lengths that have a note head."""
    shown = []
    for note in notes:
        written = note.length / note.ratio
        while written not in _HEADS and (
            fits := [n for n in _HEADS if n < written and _HEADS[n][1] < 2]
        ):
            if written.denominator & (written.denominator - 1):
                break
            shown.append(
                replace(note, length=max(fits) * note.ratio, tied=note.pitches, slurs_closed=0)
            )
            written -= max(fits)
            note = Note(
                note.pitches,
                written * note.ratio,
                note.ratio,
                tied=note.tied,
                slurs_closed=note.slurs_closed,
            )
        shown.append(note)
    return shown


def _beams(notes: list[Note], meter: Meter, time: Fraction) -> list[str]:
    starts, joined = beam_starts(meter, notes), []
    for index, note in enumerate(notes):
        pair = notes[index - 1], note
        flagged = (
            all(n.pitches and n.length / n.ratio < 1 for n in pair) and pair[0].ratio == note.ratio
        )
        joined.append(bool(index) and flagged and time not in starts and not note.tuplet)
        time += note.length
    names = {(False, True): "begin", (True, True): "continue", (True, False): "end"}
    return [names.get(pair, "") for pair in zip(joined, [*joined[1:], False], strict=True)]


class _PartWriter:
    def __init__(self, voice: Voice, first: bool) -> None:
        self.voice, self.first = voice, first
        lines = [line for bar in voice.bars for line in (bar.notes, *bar.overlays)]
        self.divisions = math.lcm(*{note.length.denominator for line in lines for note in line})
        self.tied: dict[int, tuple[Pitch, ...]] = {}  # by line
        self.accidentals: dict[int, int] = {}
        self.slurs = 0
        self.in_word: dict[int, bool] = {}  # by verse

    def write(self, part: Element) -> None:
        bars = self.voice.bars
        endings = {id(e[-1]): e[0].ending for strain in split_strains(bars) for e in strain.endings}
        number, open_bar = 0, False
        for index, bar in enumerate(bars):
            missing = (bar.meter.quarters if bar.meter else 0) - bar.length
            pickup = missing > 0 and (open_bar or not index)
            number, open_bar = number + (not pickup), missing > 0 and not pickup
            measure = _add(
                part, "measure", number=str(number), **({"implicit": "yes"} if pickup else {})
            )
            if bar.opens or bar.ending:
                _bar_line(
                    measure,
                    "left",
                    "heavy-light" * bar.opens,
                    bar.ending,
                    "start",
                    "forward" * bar.opens,
                )
            self._attributes(measure, bar, bars[index - 1] if index else None)
            self.accidentals = {}
            for layer, line in enumerate((bar.notes, *bar.overlays)):
                if layer:
                    behind = sum(note.length for note in (bar.notes, *bar.overlays)[layer - 1])
                    _add(measure, "backup/duration", behind * self.divisions)
                self._line(measure, bar, _showable(line), layer, missing if pickup else Fraction())
            last = index + 1 == len(bars)
            style = "light-heavy" if bar.repeats or last else "light-light" * bar.double
            if style or id(bar) in endings:
                closing = "stop" if bar.repeats or last else "discontinue"
                line_element = _bar_line(
                    measure,
                    "right",
                    style,
                    endings.get(id(bar), ()),
                    closing,
                    "backward" * bool(bar.repeats),
                )
                if bar.repeats > 1:
                    line_element[-1].set("times", str(bar.repeats + 1))

    def _attributes(self, measure: Element, bar: Bar, previous: Bar | None) -> None:
        attributes = Element("attributes")
        if previous is None:
            _add(attributes, "divisions", self.divisions)
        if previous is None or bar.key != previous.key:
            _add(key := _add(attributes, "key"), "fifths", bar.key.signature)
            _add(key, "mode", bar.key.mode)
        if bar.meter and (previous is None or bar.meter != previous.meter):
            _add(time := _add(attributes, "time"), "beats", bar.meter.beats)
            _add(time, "beat-type", bar.meter.unit)
        if previous is None:
            _add(clef := _add(attributes, "clef"), "sign", CLEFS[self.voice.clef][0])
            _add(clef, "line", CLEFS[self.voice.clef][1])
            if self.voice.transpose:
                _add(attributes, "transpose/chromatic", self.voice.transpose)
        measure.extend([attributes] if len(attributes) else [])
        if bar.tempo and self.first:
            pulse = (bar.meter or Meter()).pulse
            name, dots = _HEADS.get(pulse, ("quarter", 0))
            direction = _add(measure, "direction", placement="above")
            _add(mark := _add(direction, "direction-type/metronome"), "beat-unit", name)
            mark.extend([Element("beat-unit-dot")] * dots)
            _add(mark, "per-minute", round(bar.tempo / pulse))
            _add(direction, "sound", tempo=f"{bar.tempo:g}")

    def _line(
        self, measure: Element, bar: Bar, notes: list[Note], layer: int, time: Fraction
    ) -> None:
        beams = _beams(notes, bar.meter or Meter(), time)
        for index, (note, beam) in enumerate(zip(notes, beams, strict=True)):
            for words in note.words:
                _add(_add(measure, "direction", placement="above"), "direction-type/words", words)
            if note.chord:
                _harmony(measure, note.chord)
            for grace in note.graces:
                _add(element := _add(measure, "note"), "grace")
                _pitch(element, grace)
                _add(element, "voice", layer + 1)
                _add(element, "type", "eighth" if len(note.graces) == 1 else "16th")
                self._accidental(element, grace, bar)
            heads = [
                self._head(measure, note, pitch, bar, layer) for pitch in note.pitches or (None,)
            ]
            following = notes[index + 1] if index + 1 < len(notes) else None
            closes = note.ratio != 1 and (
                not following or following.ratio != note.ratio or bool(following.tuplet)
            )
            if beam:
                heads[0].insert(len(heads[0]) - 1, beam_element := Element("beam", number="1"))
                beam_element.text = beam
            self._decorate(heads[0], note, closes)
            for head in heads:
                for empty in [n for n in head.findall("notations") if not len(n)]:
                    head.remove(empty)
            self.tied[layer] = note.tied

    def _head(
        self, measure: Element, note: Note, pitch: Pitch | None, bar: Bar, layer: int
    ) -> Element:
        element = _add(measure, "note")
        if pitch and pitch != note.pitches[0]:
            _add(element, "chord")
        _pitch(element, pitch) if pitch else _add(element, "rest")
        _add(element, "duration", note.length * self.divisions)
        ties = ["stop"] * (pitch in self.tied.get(layer, ())) + ["start"] * (pitch in note.tied)
        element.extend(Element("tie", type=kind) for kind in ties)
        _add(element, "voice", layer + 1)
        if head := _HEADS.get(note.length / note.ratio):
            _add(element, "type", head[0])
            element.extend(Element("dot") for _ in range(head[1]))
        if pitch and "stop" not in ties:
            self._accidental(element, pitch, bar)
        if note.ratio != 1:
            _add(
                change := _add(element, "time-modification"), "actual-notes", note.ratio.denominator
            )
            _add(change, "normal-notes", note.ratio.numerator)
        _add(element, "notations").extend(Element("tied", type=kind) for kind in ties)
        return element

    def _accidental(self, element: Element, pitch: Pitch, bar: Bar) -> None:
        if pitch.alter != self.accidentals.get(pitch.step, bar.key.alters[pitch.step % 7]):
            _add(element, "accidental", _ACCIDENTALS[pitch.alter])
            self.accidentals[pitch.step] = pitch.alter

    def _decorate(self, element: Element, note: Note, closes_tuplet: bool) -> None:
        notations = element[-1]
        for kind in ["start"] * bool(note.tuplet) + ["stop"] * closes_tuplet:
            _add(notations, "tuplet", type=kind)
        for _ in range(min(note.slurs_opened, 6 - self.slurs)):
            self.slurs += 1
            _add(notations, "slur", type="start", number=str(self.slurs))
        for _ in range(min(note.slurs_closed, self.slurs)):
            _add(notations, "slur", type="stop", number=str(self.slurs))
            self.slurs -= 1
        for mark in note.marks:
            if mark in MARKS:
                _add(notations, "/".join(filter(None, MARKS[mark])))
        for verse, syllable in enumerate(note.lyrics):
            if syllable:
                place = (self.in_word.get(verse, False), goes_on := syllable.endswith("-"))
                kinds = {(False, False): "single", (False, True): "begin", (True, True): "middle"}
                _add(
                    lyric := _add(element, "lyric", number=str(verse + 1)),
                    "syllabic",
                    kinds.get(place, "end"),
                )
                _add(lyric, "text", syllable.removesuffix("-"))
                self.in_word[verse] = goes_on


def _pitch(element: Element, pitch: Pitch) -> None:
    _add(written := _add(element, "pitch"), "step", LETTERS[pitch.step % 7])
    if pitch.alter:
        _add(written, "alter", pitch.alter)
    _add(written, "octave", pitch.step // 7)


def _harmony(measure: Element, chord: Chord) -> None:
    harmony = _add(measure, "harmony")

    def name(tag: str, fifths: int) -> None:
        _add(element := _add(harmony, tag), f"{tag}-step", spell(fifths)[0])
        if alter := (fifths + 1) // 7:
            _add(element, f"{tag}-alter", alter)

    name("root", chord.root)
    _add(harmony, "kind", _KINDS[chord.simplified().quality], text=chord.quality)
    if chord.bass is not None:
        name("bass", chord.bass)


def _bar_line(
    measure: Element, side: str, style: str, ending: tuple[int, ...], kind: str, repeat: str
) -> Element:
    element = _add(measure, "barline", location=side)
    if style:
        _add(element, "bar-style", style)
    if ending:
        _add(element, "ending", number=", ".join(map(str, ending)), type=kind)
    if repeat:
        _add(element, "repeat", direction=repeat)
    return element
