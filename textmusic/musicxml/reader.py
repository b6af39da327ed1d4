"""MusicXML, plain or compressed, to a tune with a voice for each line of each part."""

import io
import re
import zipfile
import zlib
from collections import defaultdict
from dataclasses import replace
from fractions import Fraction
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from ..core.abc_score import Bar, Note, Tune, Voice
from ..core.limits import (
    MAX_BARS,
    MAX_BARS_IN_ALL,
    MAX_FILE_BYTES,
    MAX_NOTE_QUARTERS,
    MAX_REPEATS,
    MAX_VOICES,
    MAX_XML_TAGS,
)
from ..core.theory import LETTERS, MODES, Chord, Key, Meter, MusicError, Pitch, fifths_of
from .names import CHORD_KINDS, CLEFS, MARKS


def read_musicxml(data: bytes) -> Tune:
    try:
        data = _unzip(data) if data[:2] == b"PK" else data
        if data.count(b"<") > MAX_XML_TAGS:
            raise MusicError(f"too long: over {MAX_XML_TAGS:,} tags")
        root = ElementTree.fromstring(data)
        if root.tag != "score-partwise":
            raise MusicError(f"not a partwise MusicXML score: it opens with <{root.tag[:40]}>")
        return _read_score(root)
    except MusicError:
        raise
    except (ParseError, DefusedXmlException) as error:
        raise MusicError(f"not well-formed MusicXML: {error}") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError) as error:
        raise MusicError(f"a damaged .mxl archive: {error}") from None
    except (ValueError, LookupError, ArithmeticError) as error:
        raise MusicError(f"a MusicXML value is unreadable: {error}") from None


def _unzip(data: bytes) -> bytes:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:

        def member(name: str) -> bytes:
            with archive.open(name) as file:
                content = file.read(MAX_FILE_BYTES + 1)
            if len(content) > MAX_FILE_BYTES:
                raise MusicError(f"too long: the score unpacks to over {MAX_FILE_BYTES >> 20} MB")
            return content

        scores = [n for n in archive.namelist() if re.fullmatch(r"(?!META-INF).*\.(music)?xml", n)]
        if len(scores) == 1:  # some programs write a broken container.xml
            return member(scores[0])
        entry = ElementTree.fromstring(member("META-INF/container.xml")).find(".//{*}rootfile")
        return member("" if entry is None else entry.get("full-path", ""))


def _read_score(root: Element) -> Tune:
    tune = Tune([])
    titles = [root.findtext("work/work-title"), root.findtext("movement-title")]
    texts = {"T": titles, "C": [root.findtext("identification/creator[@type='composer']")]}
    for letter, values in texts.items():
        if found := list(dict.fromkeys(" ".join(v.split()) for v in values if v and v.strip())):
            tune.fields[letter] = found
    listed = {part.get("id"): part for part in root.iterfind("part-list/score-part")}
    for part in root.iterfind("part"):
        entry = listed.get(part.get("id"), part)
        program = entry.findtext("midi-instrument/midi-program")
        drums = {
            each.get("id"): Pitch.from_midi(min(max(int(number) - 1, 12), 119))
            for each in entry.iterfind("midi-instrument")
            if (number := each.findtext("midi-unpitched"))
        }
        for voice in _PartReader(drums).read(part):
            voice.is_drums = bool(drums) or entry.findtext("midi-instrument/midi-channel") == "10"
            voice.name = " ".join(entry.findtext("part-name", "").split())
            voice.program = min(max(int(program) - 1, 0), 127) if program else None
            tune.voices.append(voice)
        if len(tune.voices) > MAX_VOICES:
            raise MusicError(f"too many voices: the limit is {MAX_VOICES}")
    if not tune.voices:
        raise MusicError("no notes")
    tune.voices.sort(key=lambda voice: voice.is_drums)  # the first voice is the melody
    tune.check_length()
    return tune


def _number(text: str | None, default: int = 0) -> Fraction:
    if text and not re.fullmatch(r"\s*[+-]?\d{1,9}(\.\d{0,20})?\s*", text):
        raise ValueError(repr(text[:20]))
    return Fraction(text or default)


def _spelled(element: Element, name: str) -> int | None:
    step = element.findtext(f"{name}/{name}-step", "").strip()
    alter = round(_number(element.findtext(f"{name}/{name}-alter")))
    return fifths_of(step) + 7 * max(-1, min(alter, 1)) if step else None


def _chord(harmony: Element) -> Chord | None:
    root, kind = _spelled(harmony, "root"), harmony.findtext("kind", "").strip()
    if root is None or kind == "none":
        return None
    named = Chord.parse(f"C{kind}")
    return Chord(
        root, CHORD_KINDS.get(kind, named.quality if named else ""), _spelled(harmony, "bass")
    )


def _pitch(note: Element) -> tuple[Pitch, ...]:
    if (pitch := note.find("pitch")) is None or note.find("cue") is not None:
        return ()
    step = LETTERS.index(pitch.findtext("step", "C").strip()) + 7 * int(
        pitch.findtext("octave", "4")
    )
    alter = round(_number(pitch.findtext("alter")))
    if not 0 <= step < 63 or abs(alter) > 2:
        raise MusicError("note out of range")
    return (Pitch(step, alter),)


class _PartReader:
    def __init__(self, drums: dict[str | None, Pitch]) -> None:
        self.drums = drums  # by the id of their instrument
        self.divisions, self.key, self.meter = Fraction(1), Key(), Meter()
        self.transpose = 0
        self.clefs: dict[str, str] = {}
        self.staves: dict[str, str] = {}  # of each voice

    def read(self, part: Element) -> list[Voice]:
        measures = part.findall("measure")
        if len(measures) > MAX_BARS:
            raise MusicError(f"too long: over {MAX_BARS:,} bars")
        read = [self._measure(measure) for measure in measures]
        if len(self.staves) > MAX_VOICES:
            raise MusicError(f"too many voices: the limit is {MAX_VOICES}")
        if len(self.staves) * len(measures) > MAX_BARS_IN_ALL:
            raise MusicError(f"too long: over {MAX_BARS_IN_ALL:,} bars in all voices")
        voices = []
        for name, staff in sorted(self.staves.items(), key=lambda item: (item[1], item[0])):
            bars = [
                replace(bar, notes=_padded(lines.get(name, []), length), overlays=[])
                for bar, lines, length in read
                if length
            ]
            if any(note.pitches for bar in bars for note in bar.notes):
                voices.append(Voice(bars, "", self.clefs.get(staff, "treble"), self.transpose))
        return voices

    def _measure(self, measure: Element) -> tuple[Bar, dict[str, list[Note]], Fraction]:
        bar = Bar([], self.key, self.meter)
        lines: dict[str, list[Note]] = defaultdict(list)
        ends: dict[str, Fraction] = defaultdict(Fraction)
        chords: list[tuple[Fraction, Chord]] = []
        graces: tuple[Pitch, ...] = ()
        time = Fraction()
        for element in measure:
            length = _number(element.findtext("duration")) / self.divisions
            if not 0 <= length <= MAX_NOTE_QUARTERS:
                raise MusicError("impossible note length")
            if element.tag == "attributes":
                self._attributes(element)
            elif element.tag in ("backup", "forward"):
                time = max(time + (length if element.tag == "forward" else -length), Fraction())
            elif element.tag == "harmony" and (chord := _chord(element)):
                chords.append((time + _number(element.findtext("offset")) / self.divisions, chord))
            elif element.tag == "barline":
                _bar_line(element, bar)
            elif element.tag == "note" and element.find("grace") is not None:
                graces += _pitch(element)
            elif element.tag == "note" and length:
                name = element.findtext("voice", "1")
                self.staves.setdefault(name, element.findtext("staff", "1"))
                note, line = _note(element, length), lines[name]
                if self.drums and element.find("unpitched") is not None:
                    played = next((each.get("id") for each in element.iter("instrument")), None)
                    note.pitches = (self.drums.get(played) or next(iter(self.drums.values())),)
                if element.find("chord") is not None and line:
                    line[-1].pitches += note.pitches
                    line[-1].tied += note.tied
                    continue
                line += [Note((), time - ends[name])] if time > ends[name] else []
                note.graces, graces = graces, ()
                line.append(note)
                ends[name] = time = time + length
            for sound in element.iter("sound"):
                if 4 <= (tempo := float(sound.get("tempo", 0))) <= 4000:
                    bar.tempo = bar.tempo or tempo
        bar.key, bar.meter = self.key, self.meter
        for line in lines.values():
            _group_tuplets(line)
        if lines:
            first = min(lines, key=lambda name: (self.staves[name], name))
            for at, chord in chords[:64]:
                _place_chord(lines[first], at, chord)
        return bar, lines, max(ends.values(), default=self.meter.quarters)

    def _attributes(self, element: Element) -> None:
        self.divisions = _number(element.findtext("divisions")) or self.divisions
        if fifths := element.findtext("key/fifths"):
            mode = element.findtext("key/mode", "").replace("aeolian", "minor")
            if abs(int(fifths)) > 7:
                raise MusicError("impossible key")
            self.key = Key.from_signature(int(fifths), mode if mode in MODES else "major")
        if beats := element.findtext("time/beats"):
            self.meter = Meter(
                sum(map(int, beats.split("+"))), int(element.findtext("time/beat-type", "4"))
            )
            if not 0 < self.meter.beats < 100 or self.meter.unit not in (1, 2, 4, 8, 16, 32, 64):
                raise MusicError(f"unreadable meter: {self.meter}")
        for clef in element.iterfind("clef"):
            shape = clef.findtext("sign", ""), clef.findtext("line", "")
            name = next((name for name, known in CLEFS.items() if known == shape), "treble")
            self.clefs.setdefault(clef.get("number", "1"), name)
        if (shift := element.find("transpose")) is not None:
            octaves = int(shift.findtext("octave-change", "0"))
            self.transpose = round(_number(shift.findtext("chromatic"))) + 12 * octaves


def _note(element: Element, length: Fraction) -> Note:
    note = Note(_pitch(element), length)
    if element.find("tie[@type='start']") is not None:
        note.tied = note.pitches
    if (change := element.find("time-modification")) is not None:
        p, q = (int(change.findtext(f"{kind}-notes", "1")) for kind in ("actual", "normal"))
        if 2 <= p <= 9 and 1 <= q <= 99:
            note.ratio = Fraction(q, p)
    for notations in element.iterfind("notations"):
        note.slurs_opened += len(notations.findall("slur[@type='start']"))
        note.slurs_closed += len(notations.findall("slur[@type='stop']"))
        tags = {item.tag for item in notations.iter()}
        note.marks += tuple(name for name, (_, tag) in MARKS.items() if tag in tags)
    note.lyrics = tuple(
        " ".join(lyric.findtext("text", "").split())
        + "-" * (lyric.findtext("syllabic") in ("begin", "middle"))
        for lyric in element.findall("lyric")[:MAX_REPEATS]
    )
    return note


def _bar_line(element: Element, bar: Bar) -> None:
    if (repeat := element.find("repeat")) is not None:
        if repeat.get("direction") == "forward":
            bar.opens = True
        else:
            bar.repeats = max(int(repeat.get("times", "2")) - 1, 1)
    elif element.get("location", "right") == "right":
        bar.double = element.findtext("bar-style") in ("light-light", "light-heavy")
    if (ending := element.find("ending[@type='start']")) is not None:
        bar.ending = tuple(
            sorted({int(n) for n in re.findall(r"[1-9]\d*", ending.get("number", "1"))})
        )
    if max((bar.repeats, *bar.ending)) > MAX_REPEATS:
        raise MusicError(f"too many repeats: the limit is {MAX_REPEATS}")


def _group_tuplets(line: list[Note]) -> None:
    """Mark each run of tuplet notes, closing it as soon as it adds up to a plain length."""
    start, total = 0, Fraction()
    for index, note in enumerate(line):
        total += note.length
        whole = total.denominator & (total.denominator - 1) == 0 and index > start
        last = index + 1 == len(line) or line[index + 1].ratio != note.ratio
        if note.ratio == 1 or whole or last or index - start > 90:
            if note.ratio != 1:
                line[start].tuplet = (
                    note.ratio.denominator,
                    note.ratio.numerator,
                    index + 1 - start,
                )
            start, total = index + 1, Fraction()


def _place_chord(line: list[Note], at: Fraction, chord: Chord) -> None:
    """Put a chord symbol on the note at `at`, splitting a note that is held through it."""
    time = Fraction()
    for index, note in enumerate(line):
        head, tail = at - time, time + note.length - at
        if head <= 0:
            note.chord = note.chord or chord
            return
        if tail > 0 and note.ratio == 1 and head.denominator in (1, 2):
            line.insert(index + 1, Note(note.pitches, tail, tied=note.tied, chord=chord))
            note.length, note.tied = head, note.pitches
            return
        time += note.length


def _padded(line: list[Note], length: Fraction) -> list[Note]:
    missing = length - sum(note.length for note in line)
    return [*line, Note((), missing)] if missing > 0 else line
