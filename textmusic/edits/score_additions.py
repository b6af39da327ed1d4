"""Putting ornaments and a second voice into a MusicXML document. All else in it stays."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import count
from xml.etree.ElementTree import Element

from ..core.abc_score import Bar, Note, Voice
from ..musicxml.document import add, parse, serialize
from ..musicxml.markings import MARKS
from ..musicxml.measures import lay_out
from ..musicxml.note_writer import NoteWriter
from ..musicxml.reader import read_score
from ..musicxml.writer import PartWriter
from .scores import attach, line_writer
from .tune_changes import onsets
from .tune_ornaments import Added


def with_ornaments(text: str, added: Sequence[Added]) -> str:
    tune, (melody, *_) = read_score(root := parse(text))
    measures, writer = melody.part.findall("measure"), line_writer(melody, Fraction(1))
    taken = {slur.get("number", "1") for slur in melody.part.iter("slur")}
    slur_number = next(str(number) for number in count(1) if str(number) not in taken)
    for index, place, note in added:
        bar, measure = tune.bars[index], measures[index]
        start = onsets(bar.notes)[place]
        stem = next(stem for stem in melody.stems[index] if stem.start == start)
        head = next(element for element in stem.elements if element.find("grace") is None)
        at = list(measure).index(head)
        measure[at:at] = _grace_notes(writer, bar, note)
        holder = Element("notations")
        for kind in ["stop"] * note.slurs_closed + ["start"] * note.slurs_opened:
            add(holder, "slur", type=kind, number=slur_number)
        for mark in note.marks:
            add(holder, MARKS[mark])
        for notation in holder:
            attach(head, notation)
        lay_out(measure)
    return serialize(root, text)


def _grace_notes(writer: NoteWriter, bar: Bar, note: Note) -> list[Element]:
    writer.accidentals = {}
    graced = Note(note.pitches, Fraction(1), graces=note.graces)
    writer.line(holder := Element("measure"), bar, [graced], Fraction())
    return [element for element in holder if element.find("grace") is not None]


def with_voice(text: str, voice: Voice) -> str:
    """`voice` is a new part, under the others."""
    root = parse(text)
    taken = {element.get("id") for element in root.iter()}
    identifier = next(f"P{number}" for number in count(2) if f"P{number}" not in taken)
    writer, parts = PartWriter([voice], identifier, first=False), root.findall("part")
    part = writer.part()
    for measure, model in zip(part, parts[0].iterfind("measure"), strict=False):
        measure.attrib = {name: own for name, own in model.items() if name != "id"}
    for listing in root.iterfind("part-list"):
        listing.append(writer.listing())
    root.insert(list(root).index(parts[-1]) + 1, part)
    return serialize(root, text)
