"""A band that played along with written music, put on staves below it."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from fractions import Fraction
from itertools import count
from xml.etree.ElementTree import Element, indent

from ..core.abc_book import only_tune, spliced
from ..core.abc_fields import parse_tempo
from ..core.abc_form import lined_up, number_staves, parts_of
from ..core.abc_notation import layout_text, tempo_text, voice_field, voice_text
from ..core.abc_reader import read_tune
from ..core.abc_score import Bar, Note, Tune, Voice, group_tuplets
from ..core.midi_performance import TICKS_PER_QUARTER
from ..musicxml.document import parse, serialize
from ..musicxml.measures import fit_divisions, refill, timed_measures
from ..musicxml.note_writer import add_tempo
from ..musicxml.reader import Line, read_score
from ..musicxml.writer import PartWriter
from ..rendering.playing import sounding_key
from ..rendering.timeline import visits
from .arranging import lead_in
from .tune_changes import onsets

Timed = list[tuple[Fraction, Note]]


def fold(band: Tune, tune: Tune) -> list[Voice]:
    """The `band`'s voices in the written bars of `tune`, each as it was played the first time."""
    melody, delay = lined_up(tune).voices[0], Fraction(lead_in(tune), TICKS_PER_QUARTER)
    starts = {id(visit.bar): visit.start + delay for visit in reversed(visits(melody, tune.order))}
    voices = []
    for voice in band.voices:
        layers, bars = _layers(voice), list[Bar]()
        stop = None
        for model in melody.bars:
            start = starts.get(id(model), -model.length)
            for line in bars[-1].lines if bars and start != stop else ():
                line[-1].tied = ()  # it went on into a bar that is written elsewhere
            stop = start + model.length
            notes, *others = (_between(layer, start, stop) for layer in layers)
            bar = Bar(notes, sounding_key(melody, model), model.meter, jumps=model.jumps)
            bar.meter_as_c = model.meter_as_c
            bar.opens, bar.repeats, bar.ending = model.opens, model.repeats, model.ending
            bar.double, bar.overlays = (
                model.double,
                [o for o in others if any(n.pitches for n in o)],
            )
            bars.append(bar)
        for line in bars[-1].lines:
            line[-1].tied = ()
        voices.append(replace(voice, bars=bars))
    return voices


def _layers(voice: Voice) -> list[Timed]:
    """The notes of its main line and of each overlay, with their times from its start."""
    layers: list[Timed] = [[] for _ in range(max(len(bar.lines) for bar in voice.bars))]
    start = Fraction()
    for bar in voice.bars:
        for layer, line in zip(layers, bar.lines, strict=False):
            layer += zip((start + time for time in onsets(line)), line, strict=False)
        start += bar.length
    return layers


def _between(layer: Timed, start: Fraction, stop: Fraction) -> list[Note]:
    first = max(bisect_right(layer, start, key=lambda each: each[0]) - 1, 0)
    notes, time = [], start
    for onset, note in layer[first : bisect_left(layer, stop, key=lambda each: each[0])]:
        begin, end = max(onset, start), min(onset + note.length, stop)
        if begin < end:
            notes += [Note((), begin - time, hidden=True)] * (begin > time)
            tied = note.pitches if end < onset + note.length else note.tied
            notes.append(replace(note, length=end - begin, tied=tied, tuplet=None, tempo=None))
            time = end
    notes += [Note((), stop - time)] * (time < stop)
    group_tuplets(notes)
    return notes


def joined(tune: Tune, kept: list[Voice], band: list[Voice], pace: float) -> Tune:
    """The `kept` voices of `tune`, with the `band` below, at `pace` times the written tempos."""
    own = Tune(deepcopy(kept), tune.fields, tune.order, tune.rights)
    for index, bar in enumerate(own.bars):
        tempos = (voice.bars[index].tempo for voice in tune.voices if index < len(voice.bars))
        bar.tempo = next(filter(None, tempos), None)
    for voice in own.voices:
        holders: list[Bar | Note] = [*voice.bars, *voice.notes()]
        for holder in holders:
            holder.tempo = holder.tempo and holder.tempo * pace
    added = Tune([replace(voice) for voice in band])
    number_staves(added, first=number_staves(own))
    return replace(own, voices=own.voices + added.voices)


def abc_with_band(text: str, band: list[Voice], tempo: float | None, pace: float) -> str:
    """The tune as typed, and the band's voices after it. `tempo` is its new opening one, if any."""
    tune, source = read_tune(text), only_tune(text)
    end = source.start + len(source.text)
    key = re.compile(r"(?m)^[ \t]*K:(.*)\n").search(text, source.start)
    assert key
    taken = {voice.identifier for voice in tune.voices}
    names = dict(zip(map(id, band), (n for n in count(2) if str(n) not in taken), strict=False))
    parts, first = parts_of(Tune(band)), tune.bars[0]
    lines = []
    for voice in band:
        named = any(voice is part[0] for part in parts)
        field = voice_field(names[id(voice)], voice, named)
        lines.append(field + "".join(f" {n}=0" for n in ("transpose", "octave") if n in key[1]))
        lines += [f"L:{first.unit / 4}", *voice_text(voice, first.unit, first)]
    splices = [(end, end, "".join(f"{line}\n" for line in lines))]
    if not re.search(r"(?m)^[ \t]*V:|\[V:", source.text):
        splices.append((key.end(), key.end(), "V:1\n"))
    staves = layout_text(parts, names)
    if layout := re.search(r"(?m)^%%(?:score|staves)\s[^%\n]*", text):
        splices.append((layout.end(), layout.end(), f" {staves}"))
    elif len(parts) < len(band):
        above = " ".join(voice.identifier for part in parts_of(tune) for voice in part)
        splices.append((key.start(), key.start(), f"%%score {above} {staves}\n"))
    if tempo:
        splices += _abc_tempos(text, first, pace)
        splices += [(key.start(), key.start(), f"Q:{tempo_text(tempo, first.meter)}\n")] * (
            not first.tempo
        )
    return spliced(text, splices)


def _abc_tempos(text: str, first: Bar, pace: float) -> Iterator[tuple[int, int, str]]:
    for field in re.finditer(r'(?m)(?:^|\[)Q:\s*(?:"[^"\n]*"\s*)?([^"\]%\n]+)', text):
        if tempo := parse_tempo(field[1], first.unit):
            yield (*field.span(1), tempo_text(tempo * pace, first.meter))


def score_with_band(
    text: str, band: list[Voice], tempo: float | None, pace: float, melody_only: bool
) -> str:
    """The same for a MusicXML score, in which `melody_only` takes the other voices out."""
    tune, lines = read_score(root := parse(text))
    listing = root.find("part-list")
    if listing is None:
        root.insert(list(root).index(root.findall("part")[0]), listing := Element("part-list"))
    if melody_only:
        _keep_only(lines, root, listing)
    models = lines[0].part.findall("measure")
    if tempo:
        _scale_tempos(root, pace)
        if not tune.bars[0].tempo:
            add_tempo(holder := Element(""), tempo, tune.bars[0].meter)
            notes = (place for place, element in enumerate(models[0]) if element.tag == "note")
            models[0].insert(next(notes, 0), holder[0])
    taken = {element.get("id") for element in listing}
    names = (name for number in count(1) if (name := f"Band{number}") not in taken)
    for voices, name in zip(parts_of(Tune(band)), names, strict=False):
        writer = PartWriter(voices, name, first=False)
        entry, part = writer.listing(), writer.part()
        for measure, model in zip(part, models, strict=False):
            _copy_bar_lines(model, measure)
        indent(entry, level=2)
        indent(part, level=1)
        listing.append(entry)
        root.append(part)
    return serialize(root, text)


def _keep_only(lines: list[Line], root: Element, listing: Element) -> None:
    melody, *others = lines
    root[:] = [child for child in root if child.tag != "part" or child is melody.part]
    listing[:] = [entry for entry in listing if entry.get("id") == melody.part.get("id")]
    stems = (
        s for line in others if line.part is melody.part for bar in line.stems.values() for s in bar
    )
    if gone := {element for stem in stems for element in stem.elements}:
        lengths = (item.length for items in timed_measures(melody.part) for item in items)
        divisions = fit_divisions(melody.part, lengths)
        for measure, items in zip(
            melody.part.findall("measure"), timed_measures(melody.part), strict=True
        ):
            refill(measure, [item for item in items if item.element not in gone], divisions)


def _scale_tempos(root: Element, pace: float) -> None:
    def scaled(text: str | None, places: int) -> str:
        return re.sub(
            r"\d{1,4}(?:\.\d+)?", lambda n: f"{round(float(n[0]) * pace, places):g}", text or ""
        )

    for sound in root.iterfind(".//sound[@tempo]"):
        sound.set("tempo", scaled(sound.get("tempo"), 2))
    for count_shown in root.iter("per-minute"):
        count_shown.text = scaled(count_shown.text, 0)


def _copy_bar_lines(model: Element, measure: Element) -> None:
    measure.attrib = {
        name: model.get(name, "") for name in ("number", "implicit") if name in model.attrib
    }
    lines = deepcopy(model.findall("barline"))
    left = [line for line in lines if line.get("location") == "left"]
    right = [line for line in lines if line.get("location", "right") == "right"]
    measure[:] = [*left, *(child for child in measure if child.tag != "barline"), *right]
