"""From a tune as someone wrote it to a sheet in normal form, repairing what is unambiguous.

Repairs are counted by name. What cannot be repaired raises `MusicError`, whose message is the
cause that `prepare` lists.
"""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from difflib import SequenceMatcher
from fractions import Fraction
from typing import Any

from .abc_ornaments import SIGNS, tidy_slurs
from .abc_score import Bar, Note, Strain, Tune, bar_numbers, played_bars, split_strains
from .abc_sheet import LABELS, MAX_ENDING_BARS, MAX_SECTION_BARS, Section, Sheet
from .theory import METERS, MODES, Key, Meter, MusicError, pitch_class

MIN_BARS = 8
SAME_STRAIN = 0.72  # the likeness of two sections' pitches at which they share a letter


def normalize(tune: Tune, repairs: Counter[str] | None = None, shortest: int = MIN_BARS) -> Sheet:
    """The melody, chords and ornaments of `tune`, which is left as it is."""
    repairs = Counter() if repairs is None else repairs
    bars = _without_outer_silence(_top_line(tune, ornaments=True))
    if len(tune.voices) > 1:
        repairs["melody taken from several voices"] += 1
    _settle_meter(bars, repairs)
    sheet = Sheet(bars[0].key, _meter(bars[0]))
    try:
        for strain in _strains(bars, repairs):
            _append(sheet, strain, repairs)
    except MusicError:
        if sheet.played < 2 * MIN_BARS:
            raise
        repairs["cut before a faulty strain"] += 1
    if sheet.played < shortest:
        raise MusicError(f"fewer than {shortest} bars")
    _finish(sheet)
    sheet.key = heard_key(sheet.bars)
    if sheet.key != bars[0].key:
        repairs["mode taken from the final note"] += 1
    for bar in sheet.bars:
        bar.key = sheet.key
    if tempo := tune.bars[0].tempo:
        sheet.tempo = round(tempo / sheet.meter.pulse)
    return sheet


def loose_sheet(tune: Tune, ornaments: bool = False) -> Sheet:
    """The melody with nothing repaired: its bars are copies of the tune's, one for one."""
    bars = _top_line(tune, ornaments)
    sheet = Sheet(heard_key(bars), _meter(bars[0]))
    if bars[0].tempo:
        sheet.tempo = round(bars[0].tempo / sheet.meter.pulse)
    for strain in split_strains(bars):
        body, endings = strain.body, strain.endings
        if len(endings) != 2 or len(endings[0]) != len(endings[1]):
            body, endings = body + [bar for ending in endings for bar in ending], []
        if (
            len(body) == 1 < len(bars)
            and not endings
            and body[0] is bars[0]
            and _missing(body[0]) > 0
        ):
            sheet.lead_in = body[0]
            continue
        section = Section("A", strain.passes > 1, None, body, endings)
        if len(body) > 1 and _missing(body[0]) > 0:
            section.pickup, section.body = body[0], body[1:]
        sheet.sections.append(section)
    label_sections(sheet.sections)
    return sheet


def whole_sheet(tune: Tune) -> Sheet:
    """The normal form, unless it would lose bars or there is none."""
    played = bar_numbers(played_bars(tune.bars, tune.order))[-1]
    with suppress(MusicError):
        if (sheet := normalize(tune, shortest=1)).played == played:
            return sheet
    return loose_sheet(tune, ornaments=True)


def _top_line(tune: Tune, ornaments: bool) -> list[Bar]:
    """A copy of the first voice: its top notes, under plain chords.

    Each note's `span` is the index of its bar in the tune, and its own there.
    """

    def copy(note: Note, span: tuple[int, int]) -> Note:
        top = (max(note.pitches),) if note.pitches else ()
        tied = top if top and top[0] in note.tied else ()
        chord = note.chord and note.chord.simplified()
        new = Note(top, note.length, note.ratio, note.tuplet, tied, chord, span=span)
        if ornaments:
            new.slurs_opened, new.slurs_closed = note.slurs_opened, note.slurs_closed
        if ornaments and top:
            new.graces = note.graces
            new.marks = tuple(mark for mark in note.marks if mark in (*SIGNS, "staccato"))
        return new

    def line(index: int, bar: Bar) -> list[Note]:
        return [copy(note, (index, place)) for place, note in enumerate(bar.notes)]

    bare: dict[str, Any] = {"marks": (), "words": (), "jumps": frozenset(), "transpose": None}
    bare["meter_as_c"] = False
    return [replace(b, notes=line(n, b), overlays=[], **bare) for n, b in enumerate(tune.bars)]


def _without_outer_silence(bars: list[Bar]) -> list[Bar]:
    sounding = [index for index, bar in enumerate(bars) if any(n.pitches for n in bar.notes)]
    if not sounding:
        raise MusicError("the first voice has no notes")
    last = len(bars) - 1 if any(bar.repeats for bar in bars[sounding[-1] :]) else sounding[-1]
    return bars[sounding[0] : last + 1]


def _meter(bar: Bar) -> Meter:
    return bar.meter or Meter()


def _missing(bar: Bar) -> Fraction:
    return _meter(bar).quarters - bar.length


def _settle_meter(bars: list[Bar], repairs: Counter[str]) -> None:
    """Give a tune with no meter, or the wrong one, the meter that nearly all its bars have."""
    if len({bar.meter for bar in bars}) == 1:
        length, count = Counter(bar.length for bar in bars).most_common(1)[0]
        stated = bars[0].meter
        if count > 0.6 * len(bars) and (stated is None or stated.quarters != length):
            units = (stated.unit, 4, 8, 16) if stated else (4, 8, 16)
            fitting = [
                m for unit in units for m in METERS if m.quarters == length and m.unit == unit
            ]
            for bar in bars:
                bar.meter = fitting[0] if fitting else None
            repairs["meter taken from the bars"] += 1
    if any(bar.meter is None for bar in bars):
        raise MusicError("free meter")
    if any(bar.meter not in METERS for bar in bars):
        raise MusicError("a meter that the tokens lack")


def _join_halves(bars: list[Bar], repairs: Counter[str]) -> list[Bar]:
    """Join bars that were split in two, as at the end of a hymn's line."""
    joined: list[Bar] = []
    for bar in bars:
        if joined and _missing(joined[-1]) == bar.length and _missing(bar) > 0:
            joined[-1].notes += bar.notes
            repairs["split bar joined"] += 1
        else:
            joined.append(bar)
    return joined


def _strains(bars: list[Bar], repairs: Counter[str]) -> list[Strain]:
    """Strains that have no endings or two of equal length, and that fit a section."""
    strains: list[Strain] = []
    for strain in split_strains(bars):
        if strain.passes > 1 and not strain.body[0].opens:
            repairs["opening repeat added"] += 1
        strain.body = _join_halves(strain.body, repairs)
        endings = strain.endings = [_join_halves(ending, repairs) for ending in strain.endings]
        tail: list[Bar] = []
        if len(endings) == 1 and strain.passes == 1 or len(endings) > 2:
            strain = Strain(_copies(strain.played()))
        elif endings:
            first, second = (*endings, [])[:2]
            if len(first) <= min(len(second), MAX_ENDING_BARS):
                strain.endings, tail = [first, second[: len(first)]], second[len(first) :]
            else:
                strain = Strain(_copies(strain.body + first + strain.body + second))
        if len(strain.body) + len((*strain.endings, [])[0]) > MAX_SECTION_BARS + 1:
            strain = Strain(strain.body + (strain.endings[-1] if strain.endings else []))
        for piece in (strain, Strain(tail)):
            if strains and strains[-1].passes == 1 == piece.passes and len(strains[-1].body) < 3:
                piece.body = _join_halves(strains.pop().body + piece.body, repairs)
            while len(piece.body) > MAX_SECTION_BARS + 1:
                cut = 16 + (_missing(piece.body[0]) > 0)
                strains.append(Strain(piece.body[:cut]))
                piece.body = piece.body[cut:]
            strains += [piece] if piece.body else []
    return strains


def _copies(bars: list[Bar]) -> list[Bar]:
    return [replace(bar, notes=[replace(note) for note in bar.notes]) for bar in bars]


def _append(sheet: Sheet, strain: Strain, repairs: Counter[str]) -> None:
    """Add a strain. If this raises, the sheet is still sound."""
    section = Section("A", strain.passes > 1, None, strain.body, strain.endings)
    if _missing(section.body[0]) > 0:
        section.pickup, section.body = section.body[0], section.body[1:]
    if not section.body:
        # A pickup that stands before the next repeat sign.
        if section.endings or section.pickup is None or sheet.lead_in and not sheet.sections:
            raise MusicError("a bar has the wrong length")
        if sheet.sections:
            _lead_into(sheet.sections[-1], section.pickup.length, repairs)
            _leave_by_ending(sheet.sections[-1]).notes += section.pickup.notes
        else:
            sheet.lead_in = section.pickup
        return
    if len(section.body) + len((*section.endings, [])[0]) > MAX_SECTION_BARS:
        section.body, section.endings, section.repeated = section.body[:MAX_SECTION_BARS], [], False
    inner = [*section.body, *(bar for ending in section.endings for bar in ending[:-1])]
    if any(_missing(bar) for bar in (inner if section.endings else inner[:-1])):
        raise MusicError("a bar has the wrong length")
    pickup = section.pickup.length if section.pickup else Fraction()
    if section.repeated:
        if pickup and len({bar.meter for bar in [section.pickup, *section.bars] if bar}) > 1:
            raise MusicError("a repeated pickup crosses a change of meter")
        _fit((section.endings[0] if section.endings else section.body)[-1], pickup, repairs)
    if _missing(section.bars[-1]) < 0:
        raise MusicError("a bar has the wrong length")
    if sheet.sections:
        before = sheet.sections[-1]
        if section.pickup and section.pickup.meter != before.bars[-1].meter:
            raise MusicError("a pickup crosses a change of meter")
        _lead_into(before, pickup, repairs)
    elif sheet.lead_in and pickup:
        raise MusicError("a bar has the wrong length")
    sheet.sections.append(section)


def _leave_by_ending(section: Section) -> Bar:
    """The bar that the section is left by, made a second ending if it was played twice."""
    if section.repeated and not section.endings:
        if len(section.body) == 1:
            raise MusicError("a pickup does not fit the bar before it")
        section.endings = [section.body[-1:], _copies(section.body[-1:])]
        section.body = section.body[:-1]
    return section.bars[-1]


def _lead_into(section: Section, pickup: Fraction, repairs: Counter[str]) -> None:
    if _missing(section.bars[-1]) != pickup:
        [fitted] = _copies(section.bars[-1:])
        _fit(fitted, pickup, repairs)
        _leave_by_ending(section).notes = fitted.notes


def _fit(bar: Bar, pickup: Fraction, repairs: Counter[str]) -> None:
    """Lengthen or shorten a strain's last note or rest, so that `pickup` completes the bar."""
    change = _missing(bar) - pickup
    if not change:
        return
    notes = bar.notes
    while len(notes) > 1 and not notes[-1].pitches and notes[-1].length <= -change:
        change += notes.pop().length
    if change > 0 and (notes[-1].ratio != 1 or notes[-1].length < Fraction(1, 2)):
        notes.append(Note((), change))
    elif notes[-1].length + change <= 0 or (change and notes[-1].ratio != 1):
        raise MusicError("a pickup does not fit the bar before it")
    else:
        notes[-1].length += change
    repairs["last note of a strain fitted to the next pickup"] += 1


def _finish(sheet: Sheet) -> None:
    """Drop ties and slurs that lead nowhere or across a jump, and letter the sections."""
    runs = [[sheet.lead_in]] if sheet.lead_in else []
    for section in sheet.sections:
        runs += [[section.pickup, *section.body] if section.pickup else section.body]
        runs += section.endings
    for run in runs:
        tidy_slurs(run)
        notes = [note for bar in run for note in bar.notes]
        for note, following in zip(notes, [*notes[1:], None], strict=True):
            if following is None or following.pitches != note.pitches:
                note.tied = ()
    sheet.meter = _meter(sheet.bars[0])
    label_sections(sheet.sections)


def label_sections(sections: list[Section]) -> None:
    seen: dict[str, list[int]] = {}
    for section in sections:
        steps = [max(n.pitches).step for bar in section.bars for n in bar.notes if n.pitches][:400]
        alike = (
            label
            for label, known in seen.items()
            if SequenceMatcher(None, known, steps, autojunk=False).ratio() > SAME_STRAIN
        )
        section.label = next(alike, LABELS[min(len(seen), len(LABELS) - 1)])
        seen.setdefault(section.label, steps)


def heard_key(bars: list[Bar]) -> Key:
    """The stated key, unless a plain major signature hides a mode on the final note.

    Transcribers often write K:G for any tune with one sharp.
    """
    stated = bars[0].key
    time: Counter[int] = Counter()
    final = None
    for note in (note for bar in bars for note in bar.notes if note.pitches):
        final = max(note.pitches).fifths
        time[pitch_class(final)] += int(note.length * 12)

    def triad(key: Key) -> int:
        root = pitch_class(key.tonic)
        return 2 * time[root] + time[(root + 4 - key.is_minor) % 12] + time[(root + 7) % 12]

    if stated.mode == "major":
        for mode in ("minor", "dorian", "mixolydian"):
            other = Key(stated.tonic + MODES[mode], mode)
            if other.tonic == final and triad(other) > 1.15 * triad(stated):
                return other
    return stated
