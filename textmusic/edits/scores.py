"""Edits of a MusicXML score. They change the document itself, so all else in it stays."""

from fractions import Fraction
from xml.etree.ElementTree import Element

from ..core.abc_score import Bar, Note, bar_numbers, clef_octaves
from ..core.theory import Chord
from ..engine.model import Decoding
from ..musicxml.document import add, parse, serialize
from ..musicxml.harmony import harmony_element
from ..musicxml.measures import (
    before_bar_line,
    fit_divisions,
    lay_out,
    refill,
    timed_from,
    timed_measures,
)
from ..musicxml.note_writer import NoteWriter, pitch_element
from ..musicxml.part_reader import Stem, read_pitch
from ..musicxml.reader import Line, read_score
from ..musicxml.timing import Timed
from ..musicxml.writer import close_bar, open_bar
from .tune_changes import Continuation, Rewrite, bar_range, new_chords, onsets, rewrites

# The schema fixes the order of a note's children.
_AFTER_NOTATIONS = ("lyric", "play", "listen")
_AFTER_ACCIDENTAL = (
    *"time-modification stem notehead notehead-text staff beam notations".split(),
    *_AFTER_NOTATIONS,
)


def harmonize(decoding: Decoding, text: str) -> str:
    """New chord symbols take the place of any that the melody's part had."""
    tune, (melody, *_) = read_score(root := parse(text))
    chords = new_chords(decoding, tune)
    times = [onsets(tune.bars[bar].notes)[place] for bar, place, _ in chords]
    divisions = fit_divisions(melody.part, times)
    measures, timed = melody.part.findall("measure"), timed_measures(melody.part)
    for measure in measures:
        measure[:] = [element for element in measure if not _is_chord_symbol(element)]
    for (bar, _, chord), time in zip(chords, times, strict=True):
        if bar < len(measures):
            _insert_chord(measures[bar], timed[bar], chord, time, divisions)
    return serialize(root, text)


def _is_chord_symbol(element: Element) -> bool:
    return element.tag == "harmony" and element.find("root") is not None


def _insert_chord(
    measure: Element, items: list[Timed], chord: Chord, time: Fraction, divisions: Fraction
) -> None:
    """Before the first note that starts at `time`, or else at an offset from an earlier one."""
    earlier = [i for i in items if i.element.tag in ("note", "forward") and i.time <= time]
    anchor = max(earlier, key=lambda item: item.time, default=None)
    harmony = harmony_element(chord)
    if offset := time - (anchor.time if anchor else 0):
        add(harmony, "offset", round(offset * divisions))
    measure.insert(list(measure).index(anchor.element) if anchor else 0, harmony)
    lay_out(measure)


def infill(decoding: Decoding, text: str, first: int, last: int, voice: int = 0) -> str:
    """Rewrite a voice's written bars `first` to `last`. Sung bars keep their rhythm."""
    tune, lines = read_score(root := parse(text))
    tune.voices.insert(0, tune.voices.pop(voice))
    melody, chosen = lines[voice], bar_range(tune, first, last)
    sung = any(note.lyrics for index in chosen for note in tune.bars[index].notes)
    changes = rewrites(decoding, tune, chosen, sung)
    _complete_parts(lines)
    old_items = [
        item for items in timed_measures(melody.part)[chosen.start : chosen.stop] for item in items
    ]
    lengths = [note.length for change in changes for note in change.notes]
    divisions = fit_divisions(melody.part, [*lengths, *(item.length for item in old_items)])
    writer, timed = line_writer(melody, divisions), timed_measures(melody.part)
    measures = melody.part.findall("measure")
    removed: list[Element] = []
    added: list[Element] = []
    for change in changes:
        times = onsets(tune.bars[change.bar].notes)
        span = times[change.start], times[change.stop]
        stems = [s for s in melody.stems.get(change.bar, []) if span[0] <= s.start < span[1]]
        if change.same_rhythm:
            items = _repitched(timed[change.bar], stems, change.notes, span[0], writer.octaves)
        else:
            new = _written(writer, tune.bars[change.bar], change.notes, span[0])
            _keep_fermatas(stems, new)
            items = _replaced(timed[change.bar], stems, new, span, change)
            removed += [element for stem in stems for element in stem.elements]
            added += [item.element for item in new if item.element.find("pitch") is not None]
        _mend_accidentals(items, tune.bars[change.bar], melody.staff)
        refill(measures[change.bar], items, divisions)
    _keep_crossing_slurs(removed, added)
    _open_long_rests(root, chosen)
    return serialize(root, text)


def line_writer(line: Line, divisions: Fraction) -> NoteWriter:
    staff = line.staff if line.part.find("measure/note/staff") is not None else ""
    return NoteWriter(divisions, line.label, staff, clef_octaves(line.voice.clef))


def _written(writer: NoteWriter, bar: Bar, notes: list[Note], start: Fraction) -> list[Timed]:
    writer.accidentals = {}
    writer.line(holder := Element("measure"), bar, notes, start)
    return timed_from(holder, start, writer.divisions)


def _replaced(
    items: list[Timed],
    stems: list[Stem],
    new: list[Timed],
    span: tuple[Fraction, Fraction],
    change: Rewrite,
) -> list[Timed]:
    """`new` in the place of the `stems`, among the directions that stood between those."""
    old = {element for stem in stems for element in stem.elements}
    places = [index for index, item in enumerate(items) if item.element in old]
    start, stop = (places[0], places[-1] + 1) if places else (before_bar_line(items),) * 2
    voice = next(item.element.findtext("voice") for item in new if item.element.tag == "note")

    def stays(item: Timed) -> bool:
        element, inside = item.element, span[0] <= item.time + item.offset < span[1]
        if element.tag == "forward":
            return not inside or element.findtext("voice", voice) != voice
        return element not in old and (
            change.keeps_chords or not (inside and _is_chord_symbol(element))
        )

    before, among, after = (
        list(filter(stays, run)) for run in (items[:start], items[start:stop], items[stop:])
    )
    other_notes = [item for item in among if item.element.tag == "note"]
    merged = [*(item for item in among if item.element.tag != "note"), *new]
    return [*before, *sorted(merged, key=lambda item: item.time), *other_notes, *after]


def _repitched(
    items: list[Timed], stems: list[Stem], notes: list[Note], start: Fraction, octaves: int
) -> list[Timed]:
    """Only pitches change. A note loses its grace notes, and any other heads on its stem."""
    new = {start + time: note for time, note in zip(onsets(notes), notes, strict=False)}
    dropped: set[Element] = set()
    for stem in stems:
        heads = [element for element in stem.elements if element.find("grace") is None]
        note, pitch = new.get(stem.start), heads[0].find("pitch")
        if note and note.pitches and pitch is not None:
            dropped |= set(stem.elements) - {heads[0]}
            heads[0][list(heads[0]).index(pitch)] = pitch_element(note.pitches[0], octaves)
            heads[0].attrib.pop("default-y", None)
            heads[0][:] = [child for child in heads[0] if child.tag not in ("stem", "accidental")]
            heads[0].extend(lyric for head in heads[1:] for lyric in head.findall("lyric"))
    return [item for item in items if item.element not in dropped]


def _insert_before(element: Element, child: Element, later_tags: tuple[str, ...]) -> None:
    places = (index for index, other in enumerate(element) if other.tag in later_tags)
    element.insert(next(places, len(element)), child)


def _mend_accidentals(items: list[Timed], bar: Bar, staff: str) -> None:
    """Print those that the stave needs, now that some of its notes have changed."""
    speller = NoteWriter(Fraction(1))
    for item in sorted(items, key=lambda item: item.time):
        note, pitch = item.element, item.element.find("pitch")
        elsewhere = note.findtext("staff", "1").strip() != staff
        if pitch is None or elsewhere or note.find("tie[@type='stop']") is not None:
            continue
        if (sign := speller.accidental(read_pitch(pitch), bar)) and note.find("accidental") is None:
            _insert_before(note, add(Element(""), "accidental", sign), _AFTER_ACCIDENTAL)


def attach(note: Element, notation: Element) -> None:
    _insert_before(note, notations := Element("notations"), _AFTER_NOTATIONS)
    notations.append(notation)


def _keep_fermatas(stems: list[Stem], new: list[Timed]) -> None:
    """They, and dynamics that hang on a note, go to the new note that starts nearest."""
    notes = [item for item in new if item.element.tag == "note"]
    for stem in stems:
        nearest = min(notes, key=lambda item: abs(item.time - stem.start))
        for notation in (
            each for element in stem.elements for each in element.iterfind("notations/*")
        ):
            if notation.tag in ("fermata", "dynamics"):
                attach(nearest.element, notation)


def _keep_crossing_slurs(old: list[Element], new: list[Element]) -> None:
    opened: dict[str, Element] = {}
    for slur in (slur for element in old for slur in element.iter("slur")) if new else ():
        if slur.get("type") == "start":
            opened[slur.get("number", "1")] = slur
        elif slur.get("type") == "stop" and opened.pop(slur.get("number", "1"), None) is None:
            attach(new[0], slur)
    for slur in opened.values():
        attach(new[-1], slur)


def _open_long_rests(root: Element, chosen: range) -> None:
    """A rest of several bars that is drawn as one would hide the new notes."""
    for part in root.iterfind("part"):
        for index, measure in enumerate(part.findall("measure")[: chosen.stop]):
            for attributes in measure.findall("attributes"):
                for style in attributes.findall("measure-style"):
                    count = style.findtext("multiple-rest", "").strip()
                    if count.isdecimal() and index + int(count[:9]) > chosen.start:
                        attributes.remove(style)


def _parts(lines: list[Line]) -> dict[Element, list[Line]]:
    """The first line on each stave of each part."""
    parts: dict[Element, dict[str, Line]] = {}
    for line in lines:
        parts.setdefault(line.part, {}).setdefault(line.staff, line)
    return {part: list(staves.values()) for part, staves in parts.items()}


def _complete_parts(lines: list[Line]) -> None:
    """A part that stops early gets its missing measures."""
    for part, staves in _parts(lines).items():
        if missing := staves[0].voice.bars[len(part.findall("measure")) :]:
            _append(part, staves, missing, melody=None)


def extended(text: str, more: Continuation) -> str:
    """Other staves rest in the new bars."""
    _, lines = read_score(root := parse(text))
    completion, added = more
    _complete_parts(lines)
    for part, staves in _parts(lines).items():
        last = part.findall("measure")[-1]
        if completion:
            _complete(part, staves, completion, lines[0])
        for bar_line in last.iterfind("barline"):
            style = bar_line.find("bar-style")
            if (
                style is not None
                and style.text == "light-heavy"
                and bar_line.find("repeat") is None
            ):
                style.text = "light-light"  # the piece no longer ends here
        _append(part, staves, added, lines[0])
    return serialize(root, text)


def _notes_on(line: Line, notes: list[Note], melody: Line | None) -> list[Note]:
    return notes if line is melody else [Note((), onsets(notes)[-1])]


def _complete(part: Element, staves: list[Line], notes: list[Note], melody: Line) -> None:
    bar, lengths = melody.voice.bars[-1], [item.length for item in timed_measures(part)[-1]]
    divisions = fit_divisions(part, [*lengths, bar.length, *(note.length for note in notes)])
    items = timed_measures(part)[-1]
    for line in staves:
        place = before_bar_line(items)
        new = _written(
            line_writer(line, divisions), bar, _notes_on(line, notes, melody), bar.length
        )
        items[place:place] = new
    if staves[0] is melody:
        _mend_accidentals(items, bar, melody.staff)
    refill(part.findall("measure")[-1], items, divisions)


def _append(part: Element, staves: list[Line], bars: list[Bar], melody: Line | None) -> None:
    notes = (note for bar in bars for line in staves for note in _notes_on(line, bar.notes, melody))
    divisions = fit_divisions(part, (note.length for note in notes))
    measures = part.findall("measure")
    writers = [line_writer(line, divisions) for line in staves]
    label = measures[-1].get("number", "")
    own = staves[0].voice.bars[: len(measures)]
    numbers = bar_numbers([*own, *bars])[len(own) - 1 :]
    shift = int(label[:9]) - numbers[0] if label.isdecimal() else 0
    for bar, before, number in zip(bars, numbers, numbers[1:], strict=False):
        measure = add(part, "measure", number=str(number + shift))
        measure.attrib |= {"implicit": "yes"} if number == before else {}
        items = [
            item
            for line, writer in zip(staves, writers, strict=True)
            for item in _written(writer, bar, _notes_on(line, bar.notes, melody), Fraction())
        ]
        measure.text, measure.tail = measures[-1].text, measures[-1].tail
        refill(measure, items, divisions)
        open_bar(opening := Element("measure"), bar)
        measure[:0] = list(opening)
        close_bar(measure, bar, (), last=melody is not None and bar is bars[-1])
        lay_out(measure)
