"""A MusicXML document in another key or at another tempo, changed in place."""

import re
from collections import defaultdict
from fractions import Fraction
from xml.etree.ElementTree import Element

from ..core.abc_score import Tune
from ..core.theory import LETTERS, Chord, Key, Pitch, fifths_of, spell
from ..musicxml.document import add, number, parse, reading_values, serialize
from ..musicxml.markings import metronome_tempo
from ..musicxml.measures import lay_out
from ..musicxml.names import ACCIDENTALS
from ..musicxml.note_writer import add_tempo
from ..musicxml.part_reader import is_drum_part
from ..musicxml.writer import add_transposition
from ..rendering.pacing import unmarked_tempos
from .interval import Interval

_ALTERS = {name: Fraction(alter) for alter, name in ACCIDENTALS.items()}
_QUARTER_TONES = ("three-quarters-flat", "quarter-flat", "quarter-sharp", "three-quarters-sharp")
_ALTERS |= {name: Fraction(2 * index - 3, 2) for index, name in enumerate(_QUARTER_TONES)}
_NAMES = {alter: name for name, alter in _ALTERS.items()}
_ALTERS |= {"sharp-sharp": Fraction(2), "natural-sharp": Fraction(1), "natural-flat": Fraction(-1)}
_BEFORE_KEY = ("footnote", "level", "divisions")  # in <attributes>
_AFTER_TRANSPOSE = ("for-part", "directive", "measure-style")
_COUNT = re.compile(r"\d{1,4}(?:\.\d{1,9})?")
_COUNT_IN_WORDS = re.compile(r"(?<==)[\s.ac]{0,5}\d{2,3}(?:\s?[-–]\s?\d{2,3})?")


@reading_values()
def transposed(text: str, semitones: int) -> str:
    root = parse(text)
    for part in _pitched_parts(root):
        _PartTransposer(part).move(semitones)
    return serialize(root, text)


@reading_values()
def for_instrument(text: str, sounding: int) -> str:
    """Each part as it is written for a player who sounds that many semitones from the page."""
    root = parse(text)
    for part in _pitched_parts(root):
        _PartTransposer(part).rewrite_for(sounding)
    return serialize(root, text)


def _pitched_parts(root: Element) -> list[Element]:
    listed = {entry.get("id"): entry for entry in root.iterfind("part-list/score-part")}
    return [
        part
        for part in root.iterfind("part[measure]")
        if not is_drum_part(part, listed.get(part.get("id"), Element("")))
    ]


class _PartTransposer:
    def __init__(self, part: Element) -> None:
        self.part = part
        self.opening = _opening_attributes(part)
        if self.opening.find("key") is None:
            add(key := Element("key"), "fifths", 0)
            self.opening.insert(sum(child.tag in _BEFORE_KEY for child in self.opening), key)
        self.signature = int(self.opening.findtext("key/fifths") or 0)
        self.usual = self.interval = Interval(0, 0)  # of the opening key, and of the present one
        self.printed = 0  # the last signature that was written
        self.figures: list[Element] = []  # waiting for their bass note

    def move(self, semitones: int) -> None:
        self.usual = self.interval = Interval.from_signature(self.signature, semitones)
        for measure in self.part.iterfind("measure"):
            self._measure(measure)

    def rewrite_for(self, sounding: int) -> None:
        """A part keeps its own octave, and a change of instrument becomes one of key."""
        if self.opening.find("transpose") is None:
            add_transposition(holder := Element(""), 0)
            place = sum(child.tag not in _AFTER_TRANSPOSE for child in self.opening)
            self.opening.insert(place, holder[0])
        for measure in self.part.iterfind("measure"):
            for attributes in measure.iterfind("attributes[transpose]"):
                self.signature = int(attributes.findtext("key/fifths") or self.signature)
                for old in attributes.findall("transpose"):
                    shift = round(number(old.findtext("chromatic")))
                    self.usual = Interval.from_signature(self.signature, shift - sounding)
                    octaves = round(number(old.findtext("octave-change")))
                    add_transposition(holder := Element(""), sounding + 12 * octaves)
                    old[:] = holder[0]
                self.interval = self.usual
            self._measure(measure)

    def _measure(self, measure: Element) -> None:
        for element in measure:
            if element.tag == "attributes":
                for key in element.iterfind("key"):
                    self._key(key)
            elif element.tag == "harmony":
                self._harmony(element)
            elif element.tag == "figured-bass":
                self.figures += element.iterfind("figure")
            elif element.tag == "note" and (pitch := element.find("pitch")) is not None:
                self._note(element, pitch)
        if self.interval.semitones:
            _free_stems(measure)

    def _key(self, key: Element) -> None:
        if (fifths := key.find("fifths")) is None:
            self.interval = self.usual
            return self._irregular_key(key)
        self.signature = int(fifths.text or 0)
        self.interval = self.usual.in_signature(self.signature)
        if (cancel := key.find("cancel")) is not None:
            cancel.text = str(self.printed)
        self.printed = self.signature + self.interval.fifths
        fifths.text = str(self.printed)

    def _irregular_key(self, key: Element) -> None:
        steps, alters = key.iterfind("key-step"), key.iterfind("key-alter")
        own = {(s.text or "").strip(): number(a.text) for s, a in zip(steps, alters, strict=False)}
        moved = self.interval.alters(tuple(round(own.get(letter, 0)) for letter in LETTERS))
        key[:] = []
        for letter in "FCGDAEB" if sum(moved) > 0 else "BEADGCF":
            if alter := moved[LETTERS.index(letter)]:
                add(key, "key-step", letter)
                add(key, "key-alter", alter)

    def _note(self, note: Element, pitch: Element) -> None:
        step, octave = pitch.findtext("step", "C").strip(), int(pitch.findtext("octave", "4"))
        exact = number(pitch.findtext("alter"))
        old = Pitch(LETTERS.index(step) + 7 * octave, round(exact))
        new = self.interval.pitch(old)
        alter = new.alter + exact - old.alter
        pitch[:] = []
        add(pitch, "step", LETTERS[new.step % 7])
        if alter:
            add(pitch, "alter", f"{float(alter):g}")
        add(pitch, "octave", new.step // 7)
        for accidental in note.iterfind("accidental"):
            accidental.text = _NAMES.get(alter, accidental.text)
        for ornaments in note.iterfind("notations/ornaments"):
            lower = ornaments.find("mordent") is not None
            for mark in ornaments.iterfind("accidental-mark"):
                below = lower or mark.get("placement") == "below"
                self._sign(mark, old.step + (-1 if below else 1))
        for figure in self.figures:
            above = max(int(number(figure.findtext("figure-number", "3").strip() or "3")), 1) - 1
            for sign in (*figure.iterfind("prefix"), *figure.iterfind("suffix")):
                self._sign(sign, old.step + above)
        self.figures = []
        for technical in note.iterfind("notations/technical[fret]"):
            _move_frets([technical], self.interval.semitones)

    def _sign(self, sign: Element, step: int) -> None:
        """An accidental that stands for the note at `step`, which is not written out."""
        if (alter := _ALTERS.get((sign.text or "").strip())) is not None:
            sign.text = _NAMES.get(alter + self.interval.exactly(Pitch(step)).alter, sign.text)

    def _harmony(self, harmony: Element) -> None:
        for name in ("root", "bass") if self.interval.fifths else ():
            for holder in harmony.iterfind(f"{name}[{name}-step]"):
                _move_chord_tone(holder, self.interval.fifths)
        for fifths in harmony.iterfind("numeral/numeral-key/numeral-fifths"):
            fifths.text = str(self.interval.key(Key(int(fifths.text or 0))).signature)
        for frame in harmony.iterfind("frame") if self.interval.semitones % 12 else ():
            _move_diagram(frame, self.interval.semitones % 12)


def _opening_attributes(part: Element) -> Element:
    measure = part.findall("measure")[0]
    found = [*measure.findall("attributes[key]"), *measure.findall("attributes")]
    if not found:
        measure.insert(0, Element("attributes"))
    return found[0] if found else measure[0]


def _move_chord_tone(holder: Element, fifths: int) -> None:
    """A <root> or a <bass>."""
    step, alter = (holder.find(f"{holder.tag}-{name}") for name in ("step", "alter"))
    assert step is not None
    if not (letter := (step.text or "").strip()):
        return
    old = fifths_of(letter) + 7 * round(number(None if alter is None else alter.text))
    new = Chord(old).moved(fifths).root
    step.text = spell(new)[0]
    if step.get("text"):  # another name for the old letter, such as H
        del step.attrib["text"]
    if alter is not None:
        holder.remove(alter)  # at 0, it would print as a natural
    if sharps := (new + 1) // 7:
        add(holder, f"{holder.tag}-alter", sharps)


def _move_frets(holders: list[Element], semitones: int) -> None:
    """Along the string. A note that falls off its end is left for the reader's program to place."""
    for holder in holders:
        for fret in holder.findall("fret"):
            fret.text = str(moved := round(number(fret.text)) + semitones)
            if moved < 0:
                holder[:] = [child for child in holder if child.tag not in ("fret", "string")]


def _move_diagram(frame: Element, semitones: int) -> None:
    """The same shape, further along the neck."""
    lowest = min((round(number(fret.text)) for fret in frame.iter("fret")), default=0)
    semitones -= 12 * (lowest + semitones >= 12)
    _move_frets(frame.findall("frame-note"), semitones)
    if (first := frame.find("first-fret")) is None:
        frame.insert(2, first := Element("first-fret"))
    first.attrib.pop("text", None)
    first.text = str(max(lowest + semitones, 1))


def _free_stems(measure: Element) -> None:
    """Where a voice has a stave to itself, its stems follow the pitch, so they are drawn anew."""
    notes = measure.findall("note")
    voices, staves = defaultdict(set), defaultdict(set)
    for note in notes:
        voices[note.findtext("staff")].add(note.findtext("voice"))
        staves[note.findtext("voice")].add(note.findtext("staff"))
    for note in (note for note in notes if note.find("pitch") is not None):
        note.attrib.pop("default-y", None)
        alone = len(voices[note.findtext("staff")]) == len(staves[note.findtext("voice")]) == 1
        for stem in note.findall("stem"):
            stem.attrib.pop("default-y", None)
            if alone and stem.text in ("up", "down") and note.find("grace") is None:
                note.remove(stem)


def with_tempo_scaled(text: str, tune: Tune, factor: float) -> str:
    """A tempo that only a word or the default gave gets a metronome mark."""
    root = parse(text)

    def scaled(counts: str) -> str:
        return _COUNT.sub(lambda count: str(max(round(float(count[0]) * factor), 1)), counts)

    for direction in root.iter("direction"):
        for mark in direction.iterfind("direction-type/metronome"):
            # The printed number is rounded, so the exact one goes beside it.
            if (tempo := metronome_tempo(mark)) and direction.find("sound[@tempo]") is None:
                sound = direction.find("sound")
                (add(direction, "sound") if sound is None else sound).set("tempo", str(tempo))
            for count in mark.iterfind("per-minute"):
                count.text = scaled(count.text or "")
        for words in direction.iterfind("direction-type/words"):
            words.text = _COUNT_IN_WORDS.sub(lambda found: scaled(found[0]), words.text or "")
    for sound in root.iterfind(".//sound[@tempo]"):
        exact = _COUNT.sub(lambda count: f"{float(count[0]) * factor:g}", sound.attrib["tempo"])
        sound.set("tempo", exact)
    measures = max((part.findall("measure") for part in root.iterfind("part")), key=len)
    for index, tempo in unmarked_tempos(tune).items():
        add_tempo(holder := Element(""), tempo * factor, tune.bars[index].meter)
        measure = measures[index]
        timed = (
            n for n, child in enumerate(measure) if child.tag in ("note", "forward", "harmony")
        )
        measure.insert(next(timed, len(measure)), holder[0])
        lay_out(measure)
    return serialize(root, text)
