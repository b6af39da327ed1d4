"""Edits of an ABC tune. They splice its text, so all else stays as it was typed."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from string import ascii_uppercase

from ..core.abc_book import Splice, only_tune, spliced
from ..core.abc_notation import BarText, length_text, voice_lines
from ..core.abc_reader import read_tune
from ..core.abc_score import Bar, Note, Tune, Voice, bar_numbers, ordered_strains
from ..core.abc_voice import HEAD, SYMBOL, chord_quoted, mark_named
from ..core.theory import Meter, MusicError
from ..engine.model import Decoding
from .tune_changes import (
    NOTE_MARKS,
    Continuation,
    Rewrite,
    bar_range,
    new_chords,
    onsets,
    rewrites,
)

_TEMPO_OR_CLEF = re.compile(r"\[(?:Q:|K:\s*clef=)[^\]]*\]")


def harmonize(decoding: Decoding, text: str) -> str:
    """New chord symbols take the place of any that the melody had."""
    tune = read_tune(text)
    splices = [(*note.chord_span, "") for bar in tune.bars for note in bar.notes if note.chord]
    # The bars of one long rest share their place in the text, and it takes the first chord.
    chords = reversed(new_chords(decoding, tune))
    places = {tune.bars[bar].notes[place].span[0]: chord for bar, place, chord in chords}
    return spliced(text, splices + [(at, at, f'"{chord}"') for at, chord in places.items()])


def infill(decoding: Decoding, text: str, first: int, last: int, voice: int = 0) -> str:
    """Rewrite a voice's written bars `first` to `last`. Their signs, words and chords stay."""
    tune = read_tune(text)
    tune.voices.insert(0, tune.voices.pop(voice))
    bars, chosen = tune.bars, bar_range(tune, first, last)
    for index in range(max(chosen.start, 1), min(chosen.stop + 1, len(bars))):
        if bars[index].notes[0].span == bars[index - 1].notes[0].span:
            number = bar_numbers(bars)[min(index, chosen[-1])]
            raise MusicError(
                f"bar {number} is part of a rest of several bars: write them out first"
            )
    # Words are matched to notes by counting, so no bar of a song may gain or lose a note.
    sung = any(note.lyrics for bar in bars for note in bar.notes)
    changes = [_whole_pairs(text, bars, each) for each in rewrites(decoding, tune, chosen, sung)]
    free = [change for change in changes if not change.same_rhythm]
    _keep_crossing_slurs(
        [note for change in free for note in bars[change.bar].notes[change.start : change.stop]],
        [note for change in free for note in change.notes],
    )
    return spliced(
        text, [s for change in changes for s in _rewritten(text, bars[change.bar], change)]
    )


def _whole_pairs(text: str, bars: list[Bar], change: Rewrite) -> Rewrite:
    """Take in a kept note that shares a sign for broken rhythm with one that goes."""
    old, (_, start, stop, notes, same_rhythm, _) = bars[change.bar].notes, change

    def paired(place: int) -> bool:
        inside = 0 < place < len(old) and not same_rhythm
        return inside and bool(re.search("[<>]", text[old[place - 1].span[1] : old[place].span[0]]))

    before = [replace(old[start - 1], chord=None)] if paired(start) else []
    after = [replace(old[stop], chord=None)] if paired(stop) else []
    notes = [*before, *notes, *after]
    return change._replace(start=start - len(before), stop=stop + len(after), notes=notes)


def _keep_crossing_slurs(old: list[Note], new: list[Note]) -> None:
    depth = lowest = 0
    for note in old:
        depth += note.slurs_opened - note.slurs_closed
        lowest = min(lowest, depth)
    for note in new:
        note.slurs_opened = note.slurs_closed = 0
    if new:
        new[0].slurs_closed, new[-1].slurs_opened = -lowest, depth - lowest


class _MarkedBarText(BarText):
    """Writes new notes under the signs and words of the old ones, as those were typed."""

    def __init__(self, bar: Bar) -> None:
        super().__init__(bar)
        self.typed: dict[tuple[int, str], str] = {}  # by a note's id, and the kind of symbol

    def fields(self, note: Note) -> str:
        return self.typed.get((id(note), "field"), "")

    def above(self, note: Note) -> str:
        return (f'"{note.chord}"' if note.chord else "") + self.typed.get((id(note), "quoted"), "")

    def decorations(self, note: Note) -> str:
        return self.typed.get((id(note), "mark"), "")

    def carry(self, note: Note, kind: str, symbol: str) -> None:
        self.typed[id(note), kind] = self.typed.get((id(note), kind), "") + symbol


def _rewritten(text: str, bar: Bar, change: Rewrite) -> Iterator[Splice]:
    speller, old = _MarkedBarText(bar), bar.notes[change.start : change.stop]
    for note in bar.notes[: change.start]:
        yield from _respelled(text, note, speller)
    if change.same_rhythm:
        for note, new in zip(old, change.notes, strict=True):
            yield from _repitched(text, note, new, speller)
    else:
        betweens = [text[a.span[1] : b.span[0]] for a, b in pairwise(old)]
        starts = onsets(change.notes)[:-1]
        for note, time, between in zip(old, onsets(old), ["", *betweens], strict=False):
            nearest = change.notes[min(range(len(starts)), key=lambda n: abs(starts[n] - time))]
            speller.carry(nearest, "field", "".join(_TEMPO_OR_CLEF.findall(between)))
            for kind, symbol in _lasting(text[slice(*note.span)], change.keeps_chords):
                speller.carry(nearest, kind, symbol)
        yield (*old[0].span, speller.line(change.notes, onsets(bar.notes)[change.start]))
        for (before, note), between in zip(pairwise(old), betweens, strict=True):
            left = _TEMPO_OR_CLEF.sub("", between).lstrip(" <>`)-").rstrip(" <>`")
            yield before.span[1], note.span[1], left
    for note in [*bar.notes[change.stop :], *(note for line in bar.overlays for note in line)]:
        yield from _respelled(text, note, speller)


def _lasting(typed: str, keeps_chords: bool) -> Iterator[tuple[str, str]]:
    """The symbols before a note that stay when it goes, each after its kind."""
    for match in SYMBOL.finditer(typed):
        kind, symbol = match.lastgroup, match[0]
        if (
            kind == "field"
            or (kind == "quoted" and (keeps_chords or not chord_quoted(symbol[1:-1])))
            or (kind == "mark" and mark_named(symbol) not in NOTE_MARKS)
        ):
            yield kind, symbol


def _respelled(text: str, note: Note, speller: BarText) -> Iterator[Splice]:
    """The accidentals that a kept note needs, now that those before it have changed."""
    sounding = (
        m for m in SYMBOL.finditer(text, *note.span) if m.lastgroup in ("graces", "note", "stack")
    )
    heads = (head for match in sounding for head in HEAD.finditer(text, *match.span()))
    for head, pitch in zip(heads, note.graces + note.pitches, strict=False):
        if (spelled := speller.pitch(pitch))[0] in "^_=" and not head[1]:
            yield (*head.span(), spelled)


def _repitched(text: str, old: Note, new: Note, speller: BarText) -> Iterator[Splice]:
    """Only its pitch changes. It loses its grace notes, and any other heads on its stem."""
    for match in SYMBOL.finditer(text, *old.span):
        if match.lastgroup == "graces":
            yield (*match.span(), "")
        elif match.lastgroup == "note" and (head := HEAD.search(text, *match.span())):
            yield match.start(), head.end(), speller.pitch(new.pitches[0])
        elif match.lastgroup == "stack" and new.pitches:
            length = length_text(old.length / old.ratio / speller.unit)
            tie = "-" * (bool(new.tied) and "-" in match[0])
            yield (*match.span(), speller.pitch(new.pitches[0]) + length + tie)


def extended(text: str, more: Continuation) -> str:
    """The new bars are played last, and other voices rest in them."""
    tune = read_tune(text)
    completion, added = more
    splices = _as_last_part(text, tune, added)
    splices += _appending(text, tune.voices[0], completion, added)
    for voice in tune.voices[1:]:
        last = voice.bars[-1]
        short = (last.meter or Meter()).quarters - last.length
        rests = [
            replace(bar, notes=[Note((), bar.length)], unit=last.unit, part="") for bar in added
        ]
        splices += _appending(
            text, voice, [Note((), short)] if completion and short > 0 else [], rests
        )
    return spliced(text, splices)


def _as_last_part(text: str, tune: Tune, added: list[Bar]) -> list[Splice]:
    """Under an order of parts, the new bars become a part of their own, at the end of it."""
    header = re.compile(r"(?m)^[ \t]*P:[^%\n]*?(?=\s*(?:%|$))").search(text, only_tune(text).start)
    if not header or not ordered_strains(tune.bars, tune.order):
        return []
    used = {bar.part[:1] for bar in tune.bars}
    if not (free := [letter for letter in ascii_uppercase if letter not in used]):
        raise MusicError("cannot add a part: the tune has one for every letter")
    added[0].part = free[0]
    return [(header.end(), header.end(), free[0])]


def _appending(text: str, voice: Voice, completion: list[Note], bars: list[Bar]) -> list[Splice]:
    """Put `completion` after a voice's last note, and `bars` under its last line and words."""
    last = voice.bars[-1]
    end = last.notes[-1].span[1]
    speller = BarText(last)
    speller.line(last.notes)  # so that it knows the accidentals in force
    rest = re.compile(r"([^\n%]*)[^\n]*(?:\n(?:w:|\+:)[^\n]*)*").match(text, end)
    assert rest
    transpose = voice.transpose_in(last)
    lines = "\n" + "\n".join(voice_lines(Voice(bars, transpose=transpose), None))
    if "[V:" in rest[1]:  # another voice goes on in this line
        lines = f"\nV:{voice.identifier}{lines}"
    insertion = f" {speller.line(completion, last.length)}" if completion else ""
    splices = [(end, end, insertion)]
    if not re.search(r"\||::", rest[1]) and not re.match(r"\s*[|:\]]", text[rest.end() :]):
        stop = end + len(rest[1].rstrip(" \\\t"))
        splices.append((stop, stop, " |"))
    elif own_line := re.compile(r"\s*[|:\]]+").match(text, rest.end()):
        return [*splices, (own_line.end(), own_line.end(), lines)]
    return [*splices, (rest.end(), rest.end(), lines)]
