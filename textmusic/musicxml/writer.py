"""Tunes to MusicXML 4.0."""

import math
from dataclasses import replace
from fractions import Fraction
from xml.etree.ElementTree import Element, indent

from ..core.abc_form import lined_up, parts_of
from ..core.abc_jumps import Jump, jump_named
from ..core.abc_notation import meter_text
from ..core.abc_score import (
    Bar,
    Note,
    Tune,
    Voice,
    bar_numbers,
    clef_octaves,
    ordered_strains,
    split_strains,
)
from ..core.theory import Pitch
from .credits import write_credits
from .document import add, serialize
from .note_writer import NoteWriter, add_clef, add_jump, add_tempo


def write_musicxml(tune: Tune) -> str:
    tune = lined_up(tune)
    tune = replace(tune, voices=[_spelled_out(voice, tune.order) for voice in tune.voices])
    longest = max((voice.bars for voice in tune.voices), key=len)
    for voice in tune.voices:
        for bar in longest[len(voice.bars) :]:
            voice.bars.append(Bar([Note((), bar.length)], voice.bars[-1].key, bar.meter))
    parts = parts_of(tune)
    for index, bar in enumerate(parts[0][0].bars):
        bar.tempo = next(filter(None, (voice.bars[index].tempo for voice in tune.voices)), None)
    root = Element("score-partwise", version="4.0")
    write_credits(root, tune)
    listing = add(root, "part-list")
    for number, voices in enumerate(parts, 1):
        writer = PartWriter(voices, f"P{number}", first=number == 1)
        listing.append(writer.listing())
        root.append(writer.part())
    indent(root, " ")
    return serialize(root)


def _spelled_out(voice: Voice, order: str) -> Voice:
    """MusicXML has no order of parts, and its readers differ on a repeat that is never opened."""
    ordered, bars = ordered_strains(voice.bars, order), list[Bar]()
    for strain in ordered or split_strains(voice.bars):
        written = [_without_jumps(bar) if ordered else replace(bar) for bar in strain.written]
        written[0].opens |= strain.passes > 1 and bool(bars)
        if len(strain.endings) > 1 and strain.endings[-1][0].ending == (strain.passes,):
            written[-1].double |= bool(written[-1].repeats)
            written[-1].repeats = 0  # the sign only closes the last ending
        bars += written
    return replace(voice, bars=bars)


def _without_jumps(bar: Bar) -> Bar:
    def plain(texts: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(text for text in texts if not jump_named(text))

    notes = [replace(note, marks=plain(note.marks), words=plain(note.words)) for note in bar.notes]
    return replace(
        bar, notes=notes, marks=plain(bar.marks), words=plain(bar.words), jumps=frozenset()
    )


class PartWriter:
    """Writes the voices that one player reads. The `first` part has what holds for all."""

    def __init__(self, voices: list[Voice], identifier: str, first: bool) -> None:
        self.voices, self.identifier, self.first = voices, identifier, first
        self.lead = voices[0]
        self.staves = list({voice.stave: voice for voice in reversed(voices)}.values())[::-1]
        lengths = {note.length for voice in voices for note in voice.notes()}
        self.divisions = Fraction(math.lcm(*(length.denominator for length in lengths)))
        self.writers: dict[tuple[int, int], NoteWriter] = {}  # by voice and overlay
        self.slurs: set[int] = set()
        self.shift = 0

    def listing(self) -> Element:
        entry = Element("score-part", id=self.identifier)
        add(entry, "part-name", ", ".join(dict.fromkeys(v.name for v in self.voices if v.name)))
        sounds: dict[str, int | None] = {}  # each instrument's id, and its drum
        if self.lead.program is not None:
            sounds = {f"{self.identifier}-I": None}
        if self.lead.is_drums:
            notes = (note for voice in self.voices for note in voice.notes())
            drums = sorted({pitch.midi for note in notes for pitch in note.pitches + note.graces})
            sounds = {f"{self.identifier}-I{drum}": drum for drum in drums}
        for name, drum in sounds.items():
            title = self.lead.name if drum is None else f"Drum {drum}"
            add(add(entry, "score-instrument", id=name), "instrument-name", title)
        for name, drum in sounds.items():
            sound = add(entry, "midi-instrument", id=name)
            if drum is not None:
                add(sound, "midi-channel", 10)
            add(sound, "midi-program", (self.lead.program or 0) + 1)
            if drum is not None:
                add(sound, "midi-unpitched", drum + 1)
        return entry

    def part(self) -> Element:
        part, bars = Element("part", id=self.identifier), self.lead.bars
        numbers, endings = bar_numbers(bars), _ending_ends(bars)
        for index, bar in enumerate(bars):
            pickup = numbers[index] == (numbers[index - 1] if index else 0)
            measure = add(part, "measure", number=str(numbers[index]))
            measure.attrib |= {"implicit": "yes"} if pickup else {}
            open_bar(measure, bar)
            self._attributes(measure, index)
            if bar.part and self.first:
                add(
                    add(measure, "direction", placement="above"),
                    "direction-type/rehearsal",
                    bar.part,
                )
            if bar.tempo and self.first:
                add_tempo(measure, bar.tempo, bar.meter)
            missing = bar.meter.quarters - bar.length if bar.meter and pickup else Fraction()
            self._notes(measure, index, missing)
            close_bar(measure, bar, endings.get(id(bar), ()), last=index + 1 == len(bars))
        return part

    def _attributes(self, measure: Element, index: int) -> None:
        bar, previous = self.lead.bars[index], self.lead.bars[index - 1]
        attributes = Element("attributes")
        if not index:
            add(attributes, "divisions", self.divisions)
        if (not index or bar.key != previous.key) and not self.lead.is_drums:
            add(key := add(attributes, "key"), "fifths", bar.key.signature)
            add(key, "mode", bar.key.mode)
        if bar.meter and (not index or bar.meter != previous.meter):
            add(time := add(attributes, "time"), "beats", bar.meter.beats)
            add(time, "beat-type", bar.meter.unit)
            if symbol := {"C": "common", "C|": "cut"}.get(meter_text(bar)):
                time.set("symbol", symbol)
        if not index and len(self.staves) > 1:
            add(attributes, "staves", len(self.staves))
        for voice in () if index else self.staves:
            add_clef(attributes, "perc" if voice.is_drums else voice.clef, self._staff(voice))
        clef = bar.notes[0].clef
        octaves = clef_octaves(clef) if clef else self._writer(0, 0).octaves
        if self.shift != (shift := self.lead.transpose_in(bar) - 12 * octaves):
            self.shift = shift
            add_transposition(attributes, shift)
        measure.extend([attributes] if len(attributes) else [])

    def _staff(self, voice: Voice) -> str:
        staves = [lead.stave for lead in self.staves]
        return str(staves.index(voice.stave) + 1) if len(staves) > 1 else ""

    def _writer(self, number: int, layer: int) -> NoteWriter:
        if (number, layer) not in self.writers:
            voice = self.voices[number]
            label = 1 + number + layer * len(self.voices)
            writer = NoteWriter(
                self.divisions, str(label), self._staff(voice), taken_slurs=self.slurs
            )
            writer.octaves = 0 if voice.is_drums else clef_octaves(voice.clef)
            writer.kit = f"{self.identifier}-I" * voice.is_drums
            writer.leads_stave = not layer and any(voice is lead for lead in self.staves)
            self.writers[number, layer] = writer
        return self.writers[number, layer]

    def _lines_by_stave(self, index: int) -> list[list[tuple[NoteWriter, Bar, list[Note]]]]:
        """The lines of a bar that have anything to show."""
        staves: dict[str, list[tuple[NoteWriter, Bar, list[Note]]]] = {}
        for number, voice in enumerate(self.voices):
            bar = voice.bars[index]
            for layer, line in enumerate(bar.lines):
                writer = self._writer(number, layer)
                if writer.leads_stave or bar.marks or bar.words or not all(map(_is_blank, line)):
                    staves.setdefault(writer.staff, []).append((writer, bar, line))
                else:
                    writer.tied = ()
        return list(staves.values())

    def _notes(self, measure: Element, index: int, missing: Fraction) -> None:
        jumps = set(self.lead.bars[index].jumps) - {Jump.CAPO}
        behind = Fraction()
        for lines in self._lines_by_stave(index):
            accidentals: dict[int, int] = {}
            for place, (writer, bar, line) in enumerate(lines):
                if behind:
                    add(measure, "backup/duration", behind * self.divisions)
                writer.accidentals, writer.unplayed_jumps = accidentals, jumps
                writer.stem = ("up", "down")[place % 2] if len(lines) > 1 else ""
                writer.line(measure, bar, line, missing)
                if line is bar.notes:
                    writer.directions(measure, bar.marks, bar.words)
                behind = sum((note.length for note in line), Fraction())
        for jump in sorted(jumps if self.first else (), key=lambda jump: jump.value):
            if jump in (Jump.SEGNO, Jump.CODA):
                add_jump(holder := Element(""), jump)
                measure.insert(0, holder[0])
            else:
                add_jump(measure, jump)


def _is_blank(note: Note) -> bool:
    return note.hidden and not (note.marks or note.words or note.chord or note.tempo)


def add_transposition(attributes: Element, semitones: int) -> None:
    octaves = int(semitones / 12)
    within = semitones - 12 * octaves
    transpose = add(attributes, "transpose")
    add(transpose, "diatonic", Pitch.from_midi(60 + within, -3).step - Pitch.from_midi(60).step)
    add(transpose, "chromatic", within)
    if octaves:
        add(transpose, "octave-change", octaves)


def _ending_ends(bars: list[Bar]) -> dict[int, tuple[int, ...]]:
    """The passes of each ending, by the bar that its bracket stops at."""
    ends = {}
    for strain in split_strains(bars):
        for ending in strain.endings:
            bracketed = ending if ending[-1].repeats else ending[: len(strain.endings[0])]
            ends[id(bracketed[-1])] = ending[0].ending
    return ends


def open_bar(measure: Element, bar: Bar) -> None:
    if bar.opens or bar.ending:
        line = add(measure, "barline", location="left")
        if bar.opens:
            add(line, "bar-style", "heavy-light")
        if bar.ending:
            add(line, "ending", number=", ".join(map(str, bar.ending)), type="start")
        if bar.opens:
            add(line, "repeat", direction="forward")


def close_bar(measure: Element, bar: Bar, ending: tuple[int, ...], last: bool) -> None:
    line, final = Element("barline", location="right"), bar.repeats or last
    if final or bar.double:
        add(line, "bar-style", "light-heavy" if final else "light-light")
    if "fermata" in bar.marks:
        add(line, "fermata")
    if ending:
        add(
            line,
            "ending",
            number=", ".join(map(str, ending)),
            type="stop" if final else "discontinue",
        )
    if bar.repeats:
        times = {"times": str(bar.repeats + 1)} if bar.repeats > 1 else {}
        add(line, "repeat", direction="backward", **times)
    measure.extend([line] if len(line) else [])
