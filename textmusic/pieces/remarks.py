"""What to tell the user of written music: what looks mistyped, and what a format leaves out."""

from collections.abc import Iterator
from fractions import Fraction

from ..core.abc_score import Bar, Tune, Voice, bar_numbers
from ..core.theory import Meter
from ..rendering.playing import sung_verse
from ..rendering.timeline import visits

MOST_WARNINGS = 6


def warnings_for(tune: Tune) -> list[str]:
    """Bars of the wrong length, and characters that mean nothing."""
    warnings = []
    for voice in tune.voices:
        where = f" of voice {voice.name or voice.identifier}" if len(tune.voices) > 1 else ""
        warnings += [f"bar {number}{where} {problem}" for number, problem in _problems(voice)]
    more = len(warnings) - MOST_WARNINGS
    return warnings if more < 2 else [*warnings[:MOST_WARNINGS], f"and {more} more like these"]


def _problems(voice: Voice) -> Iterator[tuple[int, str]]:
    bars, numbers = voice.bars, bar_numbers(voice.bars)
    for index, (bar, number) in enumerate(zip(bars, numbers, strict=True)):
        if bar.stray:
            yield number, f"has a stray {bar.stray!r}, which is ignored"
        if bar.meter and bar.length != bar.meter.quarters:
            split = numbers[max(index - 1, 0) : index + 2].count(number) > 1
            if bar.length > bar.meter.quarters or not (split or _is_at_an_edge(bars, index)):
                yield number, f"lasts {_in_units(bar.length, bar.meter)}, in {bar.meter} time"


def _is_at_an_edge(bars: list[Bar], index: int) -> bool:
    """Whether it starts or ends a strain, where a bar may well be short."""
    if index in (0, len(bars) - 1):
        return True
    return any(
        before.repeats or before.double or before.jumps or after.opens or after.ending or after.part
        for before, after in (bars[index - 1 : index + 1], bars[index : index + 2])
    )


def _in_units(length: Fraction, meter: Meter) -> str:
    whole_notes = length / 4
    unit = meter.unit if (whole_notes * meter.unit).denominator == 1 else whole_notes.denominator
    return f"{whole_notes * unit}/{unit}"


def unplayed(tune: Tune) -> list[str]:
    """What a MIDI file has no place for."""
    verses: set[int] = set()
    for voice in tune.voices:
        written = {n for note in voice.notes() for n, text in enumerate(note.lyrics) if text}
        verses |= written and written - set(map(sung_verse, visits(voice, tune.order)))
    lost = []
    if verses:
        numbers = ", ".join(str(verse + 1) for verse in sorted(verses))
        lost.append(
            f"verse{'s' * (len(verses) > 1)} {numbers}, for which the music is not repeated"
        )
    if any(note.words or note.slurs_opened for voice in tune.voices for note in voice.notes()):
        lost.append("slurs and printed directions")
    return lost
