"""Edits of a written tune. They splice its text, so all else stays as it was typed."""

import re
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from ..core.abc_normalize import loose_sheet
from ..core.abc_notation import BarText, voice_lines
from ..core.abc_reader import read_tune
from ..core.abc_score import Bar, Note, Tune, Voice, bar_numbers, split_strains
from ..core.abc_sheet import LABELS
from ..core.theory import Chord, Meter, MusicError
from ..engine.model import Decoding
from .chord_grammar import ChordGrammar, second_half
from .tune_grammars import Gap, GapGrammar

STRAIN_BARS = 8
Splice = tuple[int, int, str]  # the text from the first index to the second becomes this


def _spliced(text: str, splices: Sequence[Splice]) -> str:
    pieces, at = [], 0
    for start, stop, new in sorted(splices, key=lambda splice: splice[:2]):
        pieces += [text[at:start], new]
        at = max(at, stop)
    return "".join([*pieces, text[at:]])


def harmonize(decoding: Decoding, text: str) -> str:
    """New chord symbols take the place of any that the melody had."""
    tune = read_tune(text)
    chords = decoding.run(
        ChordGrammar(decoding.model.vocabulary, loose_sheet(tune), decoding.request)
    )
    splices: list[Splice] = []
    for note in (note for bar in tune.bars for note in bar.notes if note.chord):
        quoted = re.compile(r'"([^"]*)"').finditer(text, *note.span)
        splices += [
            (*m.span(), "") for m in quoted if Chord.parse(re.split(r";|\s*\([A-G]", m[1])[0])
        ]
    sounding, placed = None, set()
    for index, (bar, (first, second)) in enumerate(zip(tune.bars, chords, strict=True)):
        if bar.opens or bar.ending or tune.bars[index - 1].repeats:
            sounding = None  # the player may come here from another chord
        for place, chord in ((0, first), (second_half(bar), second)):
            if (
                chord
                and chord != sounding
                and place is not None
                and (at := bar.notes[place].span[0]) not in placed
            ):
                splices.append((at, at, f'"{chord}"'))
                sounding = chord
                placed.add(at)
    return _spliced(text, splices)


def infill(decoding: Decoding, text: str, first: int, last: int) -> str:
    """Rewrite the melody's written bars `first` to `last`. Sung bars keep their rhythm."""
    tune = read_tune(text)
    bars, numbers = tune.bars, bar_numbers(tune.bars)
    if not 1 <= first <= last <= numbers[-1]:
        raise MusicError(
            f"cannot rewrite bars {first} to {last}: the tune has {numbers[-1]} written bars"
        )
    start, stop = numbers.index(first), numbers.index(last) + 1
    sung = any(note.lyrics for bar in bars for note in bar.notes)
    gaps = []
    for index in range(start, stop):
        notes = bars[index].notes
        if (
            sum(bar.notes[0].span == notes[0].span for bar in bars[max(index - 1, 0) : index + 2])
            > 1
        ):
            raise MusicError(
                f"bar {numbers[index]} is part of a rest of several bars: write them out first"
            )
        # A note that is tied over the edge of the gap belongs to the bars outside it too.
        head = _whole_tuplets(notes, index == start > 0 and bool(bars[index - 1].notes[-1].tied))
        tail = _whole_tuplets(notes[head:][::-1], index == stop - 1 and bool(notes[-1].tied))
        gaps.append(Gap(index, head, tail, sung))
    old = [
        note
        for gap in gaps
        for note in bars[gap.bar].notes[gap.head : len(bars[gap.bar].notes) - gap.tail]
    ]
    if not old:
        raise MusicError(
            f"bar {first} has only notes tied to the bars beside it: decoding those in too"
        )
    written = decoding.run(
        GapGrammar(
            decoding.model.vocabulary, loose_sheet(tune), decoding.request, gaps, infill=True
        )
    )
    _keep_crossing_slurs(old, [note for notes in written.values() for note in notes])
    splices: list[Splice] = []
    for gap in gaps:
        bar, notes = bars[gap.bar], bars[gap.bar].notes
        new = [*notes[: gap.head], *written[gap.bar], *notes[len(notes) - gap.tail :]]
        splices.append((*notes[0].span, BarText(bar).line(new)))
        for before, note in zip(notes, notes[1:], strict=False):
            between = text[before.span[1] : note.span[0]]
            splices.append((before.span[1], note.span[1], between.lstrip(" <>`)-").rstrip(" <>`")))
    return _spliced(text, splices)


def _whole_tuplets(notes: list[Note], keep: bool) -> int:
    """How many of the first notes to keep: none, or one and the rest of its tuplet."""
    if not keep or not notes:
        return 0
    return next((count for count, note in enumerate(notes) if note.ratio == 1), len(notes)) or 1


def _keep_crossing_slurs(old: list[Note], new: list[Note]) -> None:
    depth = lowest = 0
    for note in old:
        depth += note.slurs_opened - note.slurs_closed
        lowest = min(lowest, depth)
    if new:
        new[0].slurs_closed, new[-1].slurs_opened = -lowest, depth - lowest


def extend(decoding: Decoding, text: str, count: int) -> str:
    """Finish the last bar if it is incomplete, then add `count` written bars."""
    tune = read_tune(text)
    own, last = len(tune.bars), tune.bars[-1]
    meter = last.meter or Meter()
    closed = bool(last.repeats or last.double)
    missing = max(meter.quarters - last.length, Fraction())

    def blank(length: Fraction) -> Bar:
        return Bar(
            [Note((), length)],
            last.key,
            last.meter,
            unit=last.unit,
            alters=last.alters,
            octave=last.octave,
        )

    # The new bars stand in the sheet as rests, so that the model can count down to their end.
    begun = (
        replace(last, notes=[*last.notes, Note((), missing)]) if missing and not closed else last
    )
    pickup = [blank(missing)] if missing and closed else []
    added = [blank(meter.quarters) for _ in range(count)]
    strain = split_strains(tune.bars)[-1]
    open_repeat = not closed and not strain.endings and strain.body[0].opens
    first_bar = tune.bars[0] if closed else strain.body[0]
    upbeat = (
        missing
        if closed
        else first_bar.length
        if first_bar is not last and first_bar.length < meter.quarters
        else 0
    )
    added[-1].notes[0].length -= upbeat
    done = 0 if closed else bar_numbers(strain.body)[-1]
    for number, bar in enumerate(added[:-4], done + 1):
        bar.double = number % STRAIN_BARS == 0 and not open_repeat
    added[-1].repeats = int(open_repeat)
    sheet = loose_sheet(Tune([Voice([*tune.bars[:-1], begun, *pickup, *added])]))
    old_bars, used = {id(bar) for bar in sheet.bars[:own]}, set[str]()
    for section in sheet.sections:
        if id(section.body[0]) not in old_bars:
            section.label = LABELS[min(len(used), len(LABELS) - 1)]
        used.add(section.label)
    gaps = [Gap(own - 1, head=len(last.notes))] * (begun is not last)
    gaps += [Gap(index) for index in range(own, len(sheet.bars))]
    written = decoding.run(
        GapGrammar(decoding.model.vocabulary, sheet, decoding.request, gaps, infill=False)
    )
    for index, bar in enumerate([*pickup, *added], own):
        bar.notes = written[index]

    splices = _appending(
        text, tune.voices[0], written.get(own - 1, []), voice_lines([*pickup, *added], None)
    )
    for voice in tune.voices[1:]:
        short = max(meter.quarters - voice.bars[-1].length, Fraction()) * (begun is not last)
        rests = [
            replace(bar, notes=[Note((), bar.length)], unit=voice.bars[-1].unit)
            for bar in [*pickup, *added]
        ]
        splices += _appending(
            text, voice, [Note((), short)] if short else [], voice_lines(rests, None)
        )
    return _spliced(text, splices)


def _appending(text: str, voice: Voice, completion: list[Note], lines: list[str]) -> list[Splice]:
    """Put `completion` after a voice's last note, and `lines` under its last line and words."""
    last = voice.bars[-1]
    end = last.notes[-1].span[1]
    speller = BarText(last)
    speller.line(last.notes)  # so that it knows the accidentals in force
    rest = re.compile(r"([^\n%]*)[^\n]*(?:\n(?:w:|\+:)[^\n]*)*").match(text, end)
    assert rest
    insertion = f" {speller.line(completion, last.length)}" if completion else ""
    splices = [(end, end, insertion)]
    if not re.search(r"\||::", rest[1]) and not re.match(r"\s*[|:\]]", text[rest.end() :]):
        stop = end + len(rest[1].rstrip(" \\\t"))
        splices.append((stop, stop, " |"))
    elif own_line := re.compile(r"\s*[|:\]]+").match(text, rest.end()):
        return [*splices, (own_line.end(), own_line.end(), "\n" + "\n".join(lines))]
    return [*splices, (rest.end(), rest.end(), "\n" + "\n".join(lines))]
