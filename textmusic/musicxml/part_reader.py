"""One <part>, measure by measure: its notes, with their times, and what is written around them."""

import re
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache
from xml.etree.ElementTree import Element

from ..core.abc_drums import drum_at
from ..core.abc_score import Bar, Note, check_crowding
from ..core.limits import MAX_REPEATS
from ..core.theory import LETTERS, MODES, Chord, Key, Meter, MusicError, Pitch, nearest_spelling
from .document import number, text_of
from .harmony import read_harmony
from .markings import DirectionReader, Marking, add_notations
from .names import CLEFS
from .timing import ZERO, Cursor, Timed, tuplet_ratio

_LATE = Fraction(10**9)  # after the end of any bar


@dataclass(slots=True)
class Stem:
    """A note, a chord or a rest, and the elements that write it, with those of its grace notes."""

    start: Fraction
    end: Fraction
    note: Note
    elements: list[Element]
    voice: str
    staff: str
    run: str  # the stave that its voice was on, when it last came in after a backup


@dataclass
class Measure:
    bar: Bar  # its key, meter and repeat signs, with no notes
    stems: list[Stem] = field(default_factory=list)
    markings: list[Marking] = field(default_factory=list)
    chords: list[tuple[Fraction, Chord]] = field(default_factory=list)
    skipped_to: Fraction = ZERO  # the furthest that a <forward> goes


class PartReader:
    def __init__(self, part: Element, listing: Element) -> None:
        """`listing` is the part's <score-part>."""
        self.part, self.listing = part, listing
        self.drums = {
            instrument.get("id"): min(max(int(number(text)) - 1, 12), 119)
            for instrument in listing.iterfind("midi-instrument")
            if (text := instrument.findtext("midi-unpitched"))
        }
        self.program = _program(listing)
        self.name = text_of(listing.find("part-name"))
        self.on_drum_stave, self.is_drums = _on_drum_stave(part), is_drum_part(part, listing)
        self.verses = _verses(part)
        self.key, self.transpose = Key(), 0
        self.meter: Meter | None = Meter()
        self.graces: dict[str, list[tuple[Pitch, Element]]] = {}  # waiting for a note, by voice
        self.opens_next = self.meter_as_c = False
        self.directions, self.cursor = DirectionReader(), Cursor()
        self.measures: list[Measure] = []
        for element in part.iterfind("measure"):
            self._read(element)

    def _read(self, element: Element) -> None:
        measure = Measure(
            Bar([], self.key, self.meter, opens=self.opens_next, meter_as_c=self.meter_as_c)
        )
        self.measures.append(measure)
        self.opens_next = False
        for timed in self.cursor.walk(element):
            item = timed.element
            if item.tag == "note":
                self._note(timed, measure)
            elif item.tag == "attributes":
                self._attributes(item, timed.time, measure)
            elif item.tag in ("direction", "sound"):
                measure.markings.append(marking := self.directions.read(item, timed.time))
                if timed.offset and not marking.tempo:
                    marking.time = max(timed.time + timed.offset, ZERO)
            elif item.tag == "harmony":
                self._harmony(item, max(timed.time + timed.offset, ZERO), measure)
            elif item.tag == "barline":
                self._bar_line(item, measure)
            elif item.tag == "forward":
                measure.skipped_to = max(measure.skipped_to, timed.time + timed.length)
        if measure.bar.transpose is None:
            measure.bar.transpose = self.transpose

    def _note(self, timed: Timed, measure: Measure) -> None:
        element, stems = timed.element, measure.stems
        voice, staff = (element.findtext(tag, "1").strip() for tag in ("voice", "staff"))
        pitches = self._pitches(element)
        if not timed.length:
            if element.find("grace") is not None:
                self.graces.setdefault(voice, []).extend((pitch, element) for pitch in pitches)
            return
        last, end = stems[-1] if stems else None, timed.time + timed.length
        in_chord = element.find("chord") is not None
        if last and in_chord and last.end == end:
            stem = last
        else:
            voice = last.voice if last and in_chord else voice
            goes_on = last and last.voice == voice and (in_chord or last.end <= timed.time)
            run = last.run if last and goes_on else staff
            stems.append(
                stem := Stem(timed.time, end, Note((), timed.length), [], voice, staff, run)
            )
            if (change := element.find("time-modification")) is not None:
                ratio = tuplet_ratio(change)
                stem.note.ratio = (
                    ratio if 1 < ratio.denominator < 100 > ratio.numerator else stem.note.ratio
                )
            check_crowding(self.graces.get(voice, ()))
            for pitch, grace in self.graces.pop(voice, ()):
                stem.note.graces += (pitch,)
                stem.elements.append(grace)
                kinds = [slur.get("type") for slur in grace.iter("slur")]
                stem.note.slurs_opened += kinds.count("start")
                stem.note.slurs_closed += kinds.count("stop")
        note = stem.note
        stem.elements.append(element)
        if pitches and pitches[0] not in note.pitches:
            note.pitches += pitches
        note.hidden = not note.pitches and (
            element.get("print-object") == "no" or element.find("cue") is not None
        )
        if pitches and measure.bar.transpose is None:
            measure.bar.transpose = self.transpose
        for child in element:
            if child.tag == "tie" and child.get("type") == "start":
                note.tied += pitches
            elif child.tag == "notations":
                add_notations(child, note)
                drawn = any(tie.get("type") == "start" for tie in child.findall("tied"))
                note.tied += pitches if drawn and element.find("tie") is None else ()
            elif child.tag == "lyric":
                self._lyric(child, note)
            else:
                continue
            check_crowding(note.tied, note.words, note.melismas)

    def _pitches(self, note: Element) -> tuple[Pitch, ...]:
        pitch = note.find("pitch")
        pitch = note.find("unpitched") if pitch is None else pitch
        if pitch is None or note.find("cue") is not None:
            return ()
        written = read_pitch(pitch)
        if not (self.is_drums and (pitch.tag == "unpitched" or self.on_drum_stave)):
            return (written,)
        played = next((each.get("id") for each in note.iter("instrument")), None)
        only = next(iter(self.drums.values())) if len(self.drums) == 1 else None
        drum = (
            self.drums.get(played) or only or drum_at(written.step, text_of(note.find("notehead")))
        )
        return (Pitch.from_midi(drum),)

    def _lyric(self, lyric: Element, note: Note) -> None:
        text = " ".join(filter(None, map(text_of, lyric.iterfind("text"))))
        verse = self.verses[_verse_name(lyric)]
        while verse < len(note.lyrics) and note.lyrics[verse]:  # its verses are not numbered
            verse += 1
        if not text or verse >= MAX_REPEATS:
            return
        kinds = [text_of(each) for each in lyric.iterfind("syllabic")]
        goes_on = kinds[-1:] in (["begin"], ["middle"]) and not text.endswith("-")
        lyrics = [*note.lyrics, *[""] * (verse + 1 - len(note.lyrics))]
        lyrics[verse] = text + "-" * goes_on
        note.lyrics = tuple(lyrics)
        note.melismas += (verse,) * (lyric.find("extend") is not None)

    def _harmony(self, element: Element, time: Fraction, measure: Measure) -> None:
        if isinstance(chord := read_harmony(element), Chord):
            measure.chords.append((time, chord))
        elif chord:
            measure.markings.append(Marking(time, "1", words=(chord,)))

    def _attributes(self, element: Element, time: Fraction, measure: Measure) -> None:
        if fifths := element.findtext("key/fifths"):
            mode = element.findtext("key/mode", "").replace("aeolian", "minor")
            signature = int(fifths) if abs(int(fifths)) <= 7 else nearest_spelling(int(fifths), 0)
            self.key = Key.from_signature(signature, mode if mode in MODES else "major")
        if (signature_element := element.find("time")) is not None:
            self.meter = _meter(signature_element)
            self.meter_as_c = signature_element.get("symbol") in ("common", "cut")
        if not time:
            measure.bar.key, measure.bar.meter = self.key, self.meter
            measure.bar.meter_as_c = self.meter_as_c
        for clef in element.iterfind("clef"):
            measure.markings.append(Marking(time, clef.get("number", "1"), clef=_clef(clef)))
        if (shift := element.find("transpose")) is not None:
            octaves = number(shift.findtext("octave-change"))
            self.transpose = round(number(shift.findtext("chromatic")) + 12 * octaves)
            if abs(self.transpose) > 60:
                raise MusicError("note out of range")

    def _bar_line(self, element: Element, measure: Measure) -> None:
        bar, side = measure.bar, element.get("location", "right")
        closed = self.measures[-2].bar if side == "left" and len(self.measures) > 1 else bar
        if (repeat := element.find("repeat")) is None:
            style = element.findtext("bar-style")
            closed.double |= side == "right" and style in ("light-light", "light-heavy")
        elif repeat.get("direction") != "forward":
            closed.repeats = max(int(repeat.get("times", "2")) - 1, 1)
        elif side == "right" and measure.stems:
            self.opens_next = True
        else:
            bar.opens = True
        if (ending := element.find("ending[@type='start']")) is not None:
            passes = re.findall(r"[1-9]\d{0,8}", ending.get("number") or text_of(ending))
            bar.ending = tuple(sorted(set(map(int, passes))))
        if max((closed.repeats, *bar.ending)) > MAX_REPEATS:
            raise MusicError(f"too many repeats: the limit is {MAX_REPEATS}")
        measure.markings.append(self.directions.read(element, ZERO if side == "left" else _LATE))


def is_drum_part(part: Element, listing: Element) -> bool:
    unpitched, pitched = (sum(1 for _ in part.iter(tag)) for tag in ("unpitched", "pitch"))
    on_channel = listing.findtext("midi-instrument/midi-channel") == "10" and not _program(listing)
    return unpitched > pitched or on_channel or (_on_drum_stave(part) and not unpitched)


def _on_drum_stave(part: Element) -> bool:
    return set(map(text_of, part.iter("sign"))) == {"percussion"}


def _program(listing: Element) -> int | None:
    program = listing.findtext("midi-instrument/midi-program")
    return min(max(int(number(program)) - 1, 0), 127) if program else None


def read_pitch(element: Element) -> Pitch:
    """A <pitch>, or the place of an <unpitched> on its stave."""
    if element.tag == "unpitched":
        return _pitch(
            element.findtext("display-step", "C"), element.findtext("display-octave", "5")
        )
    step, octave = element.findtext("step", "C"), element.findtext("octave", "4")
    return _pitch(step, octave, element.findtext("alter"))


@lru_cache(maxsize=1024)
def _pitch(letter: str, octave: str, alter: str | None = None) -> Pitch:
    pitch = Pitch(LETTERS.index(letter.strip()) + 7 * int(octave), round(number(alter)))
    if not 0 <= pitch.step < 70 or abs(pitch.alter) > 3:
        raise MusicError("note out of range")
    return pitch if abs(pitch.alter) < 3 else Pitch.from_midi(pitch.midi)


def _verse_name(lyric: Element) -> str:
    return lyric.get("number") or lyric.get("name") or "1"


def _verses(part: Element) -> dict[str, int]:
    """Each verse's place, from 0, by a name such as '2', 'part1verse2' or 'chorus'."""
    names = dict.fromkeys(map(_verse_name, part.iter("lyric")))
    digits = {name: re.search(r"[1-9]\d?$", name[-9:]) for name in names}
    return {name: int(found[0]) - 1 if found else 0 for name, found in digits.items()}


def _meter(signature: Element) -> Meter | None:
    """None for free meter, and for what no note value can count, such as 4/3."""
    counts = [
        sum(map(int, re.findall(r"\d{1,3}", text_of(e)))) for e in signature.iterfind("beats")
    ]
    units = [text_of(element) for element in signature.iterfind("beat-type")]
    if not units or not set(units) <= {"1", "2", "4", "8", "16", "32", "64"}:
        return None
    unit = max(map(int, units))
    beats = sum(count * unit // int(own) for count, own in zip(counts, units, strict=False))
    return Meter(beats, unit) if 0 < beats < 100 else None


def _clef(clef: Element) -> str:
    """The nearest that ABC has a name for."""
    sign, line = text_of(clef.find("sign")), text_of(clef.find("line"))
    usual = {"F": "bass", "C": "alto"}.get(sign, "treble")
    name = next((name for name, shape in CLEFS.items() if shape == (sign, line)), usual)
    return name + {"-1": "-8", "1": "+8"}.get(text_of(clef.find("clef-octave-change")), "")
