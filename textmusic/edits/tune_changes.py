"""What each edit does to a tune's melody. `tunes` and `scores` splice that into the user's file."""

from dataclasses import replace
from fractions import Fraction
from itertools import accumulate, pairwise
from typing import NamedTuple

from ..core.abc_normalize import loose_sheet
from ..core.abc_score import TWO_NOTE_TREMOLOS, Bar, Note, Tune, Voice, bar_numbers, split_strains
from ..core.abc_sheet import LABELS
from ..core.request import Request
from ..core.theory import Chord, Meter, MusicError
from ..engine.model import Decoding
from ..pieces.tune_checks import style_of
from .accompaniment import Accompaniment, second_half
from .chord_grammar import ChordGrammar
from .tune_grammars import Gap, GapGrammar

STRAIN_BARS = 8
GUIDED_BARS = 32  # on each side of a gap: more than the model can see
# How one note is played. Other marks are about a place in the music, and outlast its notes.
NOTE_MARKS = {
    *TWO_NOTE_TREMOLOS,
    *"staccato wedge accent marcato tenuto slide upbow downbow open plus snap thumb".split(),
    *"trill roll turn invertedturn mordent pralltriller arpeggio / // /// //// 0 1 2 3 4 5".split(),
}


class Rewrite(NamedTuple):
    """New `notes` for those of a bar from index `start` to `stop`."""

    bar: int
    start: int
    stop: int
    notes: list[Note]
    same_rhythm: bool  # only pitches have changed, note for note
    keeps_chords: bool  # the old symbols stay, and the new notes have none


class Continuation(NamedTuple):
    completion: list[Note]  # of an unfinished last bar
    bars: list[Bar]


def onsets(notes: list[Note]) -> list[Fraction]:
    """When each starts, and then when the last one ends."""
    return [Fraction(), *accumulate(note.length for note in notes)]


def in_its_style(request: Request, tune: Tune) -> Request:
    """With the type and the tradition that a tune's headers name, unless others are asked for."""
    return replace(request, traits={**style_of(tune), **request.traits})


def new_chords(decoding: Decoding, tune: Tune) -> list[tuple[int, int, Chord]]:
    """Each chord symbol, after the index of its bar and of its note there."""
    grammar = ChordGrammar(
        decoding.model.vocabulary,
        loose_sheet(tune),
        in_its_style(decoding.request, tune),
        Accompaniment(tune),
    )
    placed: dict[tuple[int, int], Chord] = {}
    sounding = None
    for index, (bar, halves) in enumerate(zip(tune.bars, decoding.run(grammar), strict=True)):
        if bar.opens or bar.ending or bar.jumps or tune.bars[index - 1].repeats:
            sounding = None  # the player may come here from another chord
        for place, chord in zip((0, second_half(bar)), halves, strict=True):
            if chord and chord != sounding and place is not None:
                placed[index, place] = sounding = chord
    return [(bar, place, chord) for (bar, place), chord in placed.items()]


def bar_range(tune: Tune, first: int, last: int) -> range:
    """The indices of the written bars with these numbers."""
    numbers = bar_numbers(tune.bars)
    if not 1 <= first <= last <= numbers[-1]:
        raise MusicError(
            f"cannot rewrite bars {first} to {last}: the tune has {numbers[-1]} written bars"
        )
    return range(numbers.index(first), numbers.index(last) + 1)


def rewrites(decoding: Decoding, tune: Tune, chosen: range, sung: bool) -> list[Rewrite]:
    """A new melody for the `chosen` bars: in the old rhythm, if it is `sung`."""
    request = in_its_style(decoding.request, tune)
    has_chords = any(note.chord for bar in tune.bars for note in bar.notes)
    if not has_chords and (accompaniment := Accompaniment(tune)).voices:
        # The model reads one line, so it is told of the others as chords, which are not printed.
        bars = list(tune.bars)
        for index in range(
            max(chosen.start - GUIDED_BARS, 0), min(chosen.stop + GUIDED_BARS, len(bars))
        ):
            bars[index] = accompaniment.with_triads(index)
        tune, has_chords = Tune([Voice(bars)]), not request.lead_sheet
    keeps_chords = has_chords and request.lead_sheet is not False and not request.chords
    start, stop = _untied(tune.bars, chosen)
    if start >= stop:
        raise MusicError(
            f"bar {bar_numbers(tune.bars)[chosen.start]} has only notes tied to the bars beside it:"
            " take those in too"
        )
    gaps = []
    for index in chosen:
        notes = tune.bars[index].notes
        head = min(max(start, 0), len(notes))
        tail = min(max(len(notes) - stop, 0), len(notes) - head)
        marked = tuple(place for place, note in enumerate(notes) if _is_marked(note))
        # The model counts in sixty-fourths, and cannot fill any other length by itself.
        uneven = (sum(note.length for note in notes[head : len(notes) - tail]) * 16).denominator > 1
        gaps.append(Gap(index, head, tail, sung or uneven, keeps_chords, marked))
        start, stop = start - len(notes), stop - len(notes)
    grammar = GapGrammar(decoding.model.vocabulary, loose_sheet(tune), request, gaps, infill=True)
    written = decoding.run(grammar)
    new = [note for gap in gaps for note in written[gap.bar]]
    for note, following in pairwise([*new, Note((), Fraction())]):
        note.chord = None if keeps_chords else note.chord
        note.tied = note.tied if following.pitches == note.pitches else ()
    return [
        Rewrite(
            bar, head, len(tune.bars[bar].notes) - tail, written[bar], same, keeps_chords or same
        )
        for bar, head, tail, same, _, _ in gaps
        if written[bar]
    ]


def _is_marked(note: Note) -> bool:
    return bool(note.chord or note.words or note.tempo or note.clef or set(note.marks) - NOTE_MARKS)


def _untied(bars: list[Bar], chosen: range) -> tuple[int, int]:
    """Which notes of the bars are theirs alone: one tied over their edge lies outside them too."""
    notes = [note for index in chosen for note in bars[index].notes]

    def joined(place: int) -> bool:
        in_tuplet = notes[place].ratio != 1 and not notes[place].tuplet
        return in_tuplet or bool(notes[place - 1].tied)

    start = int(chosen.start > 0 and bool(bars[chosen.start - 1].notes[-1].tied))
    while 0 < start < len(notes) and joined(start):
        start += 1
    stop = len(notes) - bool(notes[-1].tied)
    while start < stop < len(notes) and joined(stop):
        stop -= 1
    return start, stop


def continuation(decoding: Decoding, tune: Tune, count: int) -> Continuation:
    """Finish the last bar if it is incomplete, then add `count` written bars."""
    own, last = len(tune.bars), tune.bars[-1]
    missing = max((last.meter or Meter()).quarters - last.length, Fraction())
    if len(set(bar_numbers(tune.bars)[-2:])) < min(own, 2):  # it completes the bar before it
        missing = Fraction()
    unfinished = missing > 0 and not (last.repeats or last.double or last.jumps)
    # The new bars stand in the sheet as rests, so that the model can count down to their end.
    begun = replace(last, notes=[*last.notes, Note((), missing)]) if unfinished else last
    added = _blank_bars(tune, count, Fraction() if unfinished else missing)
    sheet = loose_sheet(Tune([Voice([*tune.bars[:-1], begun, *added])]))
    old_bars, used = {id(bar) for bar in sheet.bars[:own]}, set[str]()
    for section in sheet.sections:
        if id(section.body[0]) not in old_bars:
            section.label = LABELS[min(len(used), len(LABELS) - 1)]
        used.add(section.label)
    gaps = [Gap(own - 1, head=len(last.notes))] * unfinished
    gaps += [Gap(index) for index in range(own, len(sheet.bars))]
    grammar = GapGrammar(
        decoding.model.vocabulary, sheet, in_its_style(decoding.request, tune), gaps, infill=False
    )
    written = decoding.run(grammar)
    for index, bar in enumerate(added, own):
        bar.notes = written[index]
    return Continuation(written.get(own - 1, []), added)


def _blank_bars(tune: Tune, count: int, pickup: Fraction) -> list[Bar]:
    """Rests in the shape of the new bars: they close an open repeat, and make up for a pickup."""
    last, strain = tune.bars[-1], split_strains(tune.bars)[-1]
    full = (last.meter or Meter()).quarters
    closed = bool(last.repeats or last.double or last.jumps)

    def blank(length: Fraction) -> Bar:
        bar = Bar([Note((), length)], last.key, last.meter, transpose=last.transpose)
        bar.unit, bar.alters, bar.octave = last.unit, last.alters, last.octave
        return bar

    added, opening = [blank(full) for _ in range(count)], strain.body[0]
    open_repeat = not closed and not strain.endings and opening.opens
    if closed:
        added[-1].notes[0].length -= pickup
    elif opening is not last and opening.length < full:
        added[-1].notes[0].length -= opening.length
    done = 0 if closed else bar_numbers(strain.body)[-1]
    for number, bar in enumerate(added[:-4], done + 1):
        bar.double = number % STRAIN_BARS == 0 and not open_repeat
    added[-1].repeats = int(open_repeat)
    return [blank(pickup), *added] if pickup else added
