"""A second voice, note against note: after each note of the melody, what sounds with it."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import accumulate
from statistics import median
from typing import Any

from .abc_score import Bar, Note, Tune, Voice
from .abc_sheet import Frame, Sheet
from .theory import Pitch
from .vocabulary import Token

DISTANCES = range(-5, 22)  # stave steps below the melody
SPACINGS = {"close": 4, "open": 8, "bass": DISTANCES[-1]}  # each with its widest median distance
HELD: Token = ("under", "held")
SILENT: Token = ("under", "rest")
SECOND_TOKENS: list[Token] = [
    HELD,
    SILENT,
    *(("under", (steps, alter)) for steps in DISTANCES for alter in (-1, 0, 1)),
]
FEWEST_SOUNDING = 0.7  # the share of the melody's notes that a voice must play with, to be learned
DUET_WEIGHT = 4  # times that training draws a duet: once as a tune, and then for its second voice
_HEADS = {Fraction(dotted * 2**power, 32) for dotted in (2, 3) for power in range(7)}

Sounding = tuple[Pitch, Note] | None  # a pitch, and the note that struck it


def spacing(line: Sequence[Token]) -> str:
    usual = median(token[1][0] for token in line if token not in (HELD, SILENT))
    return next(name for name, widest in SPACINGS.items() if usual <= widest)


def sounding_with(melody: Sequence[Bar], voice: Voice) -> list[list[Sounding]]:
    """For each note of each bar of `melody`, the lowest pitch that `voice` has as it starts."""
    found: list[list[Sounding]] = []
    before: Note | None = None
    struck: Note | None = None
    for bar, other in zip(melody, voice.bars, strict=True):
        heard: list[Sounding] = []
        octaves = voice.transpose_in(other) // 12
        for note in other.notes:
            struck = struck if before and before.tied and struck else note
            lowest = min(note.pitches).moved(0, 7 * octaves) if note.pitches else None
            heard.append(lowest and (lowest, struck))
            before = note
        ends = list(accumulate(note.length for note in other.notes))
        starts = accumulate((note.length for note in bar.notes[:-1]), initial=Fraction())
        found.append([[*heard, None][bisect_right(ends, start)] for start in starts])
    return found


def second_lines(tune: Tune, sheet: Sheet) -> Iterator[list[Token]]:
    """Each other voice of a tune, and its double stops, as a token for each note of its sheet."""
    frame = Frame.around(sheet.key, sheet.bars)
    notes = [note for bar in sheet.bars for note in bar.notes if note.pitches]
    for voice in tune.voices:
        if voice.is_drums or len(voice.bars) != len(tune.bars):
            continue
        if (voice.transpose % 12, tune.voices[0].transpose) != (0, 0):
            continue
        heard, line, last, apart = sounding_with(tune.bars, voice), list[Token](), None, 0
        for note in notes:
            bar, place = note.span
            now = heard[bar][place]
            steps = note.pitches[0].step - now[0].step if now else 0
            if not now or steps not in DISTANCES or abs(frame.inward(now[0]).alter) > 1:
                line.append(SILENT)
                now = None
            elif last and now[0] == last[0] and now[1] is last[1]:
                line.append(HELD)
            else:
                line.append(("under", (steps, frame.inward(now[0]).alter)))
            last, apart = now, apart + (now is not None and steps % 7 != 0)
        together = len(line) - line.count(SILENT)
        if together >= FEWEST_SOUNDING * len(line) and 2 * apart > together:
            yield line


def stored_lines(context: Mapping[str, Any]) -> list[list[Token]]:
    """The second voices in a prepared row's context, where JSON has made lists of their values."""
    return [
        [("under", tuple(value) if isinstance(value, list) else value) for value in line]
        for line in context.get("seconds", [])
    ]


def second_bars(sheet: Sheet, line: Sequence[Token]) -> list[Bar]:
    """The voice that `line` spells, which has a token for each note of the sheet but its rests."""
    frame, tokens = Frame.around(sheet.key, sheet.bars), iter(line)
    bars, last = [], Note((), Fraction())
    for bar in sheet.bars:
        notes: list[Note] = []
        for note in bar.notes:
            token = next(tokens) if note.pitches else SILENT
            if token == HELD and notes and _can_lengthen(last, note):
                last.length += note.length
                continue
            pitches = last.tied = last.pitches if token == HELD else ()
            if token not in (HELD, SILENT):
                steps, alter = token[1]
                pitches = (frame.outward(Pitch(frame.inward(note.pitches[0]).step - steps, alter)),)
            notes.append(last := Note(pitches, note.length, note.ratio, note.tuplet))
        bars.append(replace(bar, notes=notes, tempo=None))
    return bars


def _can_lengthen(note: Note, by: Note) -> bool:
    """Whether one note head, with at most a dot, can show both."""
    return note.ratio == by.ratio == 1 and (note.length + by.length) in _HEADS
