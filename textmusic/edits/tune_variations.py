"""A variation on a strain: its chords, its close and its notes on strong beats, with new ways
from each to the next.
"""

from dataclasses import replace
from fractions import Fraction

from ..core.abc_encoding import AbcVocabulary, bar_tokens
from ..core.abc_guards import BAR_DRAWS
from ..core.abc_melody import Span
from ..core.abc_normalize import loose_sheet
from ..core.abc_score import Bar, Note, Tune
from ..core.abc_sheet import MAX_SECTION_BARS, TICKS, Section, Sheet, ticks
from ..core.grammar import Steps
from ..core.request import Request
from ..core.theory import Meter, MusicError
from ..engine.model import Decoding
from .tune_changes import Continuation, in_its_style, onsets
from .tune_grammars import SheetGrammar

WIDEST_APPROACH = 7  # semitones into a kept note, unless the strain itself comes from further


class VariationGrammar(SheetGrammar[None]):
    """Varies a sheet of one strain in place. The model is not shown it, or it would copy it."""

    def __init__(self, vocabulary: AbcVocabulary, sheet: Sheet, request: Request) -> None:
        super().__init__(vocabulary, sheet, request)
        self.strain = sheet.sections[0]

    def write(self) -> Steps[None]:
        for index in self.bar_by_bar(self.opening("compose", self.tokens.has_chords)):
            bar, following = self.bars[index], self.bars[index + 1 : index + 2]
            self.last = None
            if following and bar is not self.strain.pickup and (spans := _spans(bar)):
                bar.notes = (yield from self._vary(bar, spans, following[0])).notes
            else:
                self.put(*bar_tokens(bar, self.frame))

    def _vary(self, old: Bar, spans: list[Span], following: Bar) -> Steps[Bar]:
        def approach(bar: Bar) -> int:
            pitches = [p.midi for note in (bar.notes[-1], following.notes[0]) for p in note.pitches]
            return abs(pitches[0] - pitches[-1]) if pitches else 0

        def worth(bar: Bar) -> int:
            same = bar_tokens(bar, self.frame) == bar_tokens(old, self.frame)
            return BAR_DRAWS * (same or approach(bar) > max(WIDEST_APPROACH, approach(old)))

        return self.best_bar(lambda: self.write_spans(spans), worth)


def _spans(bar: Bar) -> list[Span]:
    """From the bar's start, its middle and each chord. There are none if it cannot be counted."""
    times, middle = onsets(bar.notes), (bar.meter or Meter()).midpoint
    strong = (0, middle) if (bar.meter or Meter()).beats % 2 == 0 else (0,)
    kept = [(t, n) for t, n in zip(times, bar.notes, strict=False) if t in strong or n.chord]
    ends = [*(time for time, _ in kept[1:]), times[-1]]
    if any(end * TICKS % 3 for end in ends) or not any(note.pitches for note in bar.notes):
        return []
    return [
        Span(ticks(end - time), note.chord, (*note.pitches, None)[0])
        for (time, note), end in zip(kept, ends, strict=True)
    ]


def variation(decoding: Decoding, tune: Tune, number: int) -> Continuation:
    """The bars to add after the tune, for its strain of this `number`, counted from 1."""
    sheet, last = loose_sheet(tune), tune.bars[-1]
    if not 1 <= number <= len(sheet.sections):
        raise MusicError(f"cannot vary strain {number}: the tune has {len(sheet.sections)}")
    old = sheet.sections[number - 1]
    body = old.body + (old.endings[-1] if old.endings else [])
    if not 2 <= len(body) <= MAX_SECTION_BARS:
        raise MusicError(
            f"strain {number} has {len(body)} bars, and a variation takes 2 to {MAX_SECTION_BARS}:"
            " mark the strains with double bars or repeat signs"
        )
    pickup = old.pickup or (sheet.lead_in if number == 1 else None)
    missing = max(_missing(last), Fraction())
    if not pickup or pickup.length != missing:
        pickup = replace(body[0], notes=[Note((), missing)]) if missing else None
    strain = Section("A", old.repeated and _missing(body[-1]) == missing, pickup, body)
    varied = replace(sheet, lead_in=None, sections=[strain])
    for note in (note for bar in varied.bars[:-1] for note in bar.notes[-1:]):
        note.tied = ()
    body[-1].notes[-1].tied = ()
    decoding.run(
        VariationGrammar(decoding.model.vocabulary, varied, in_its_style(decoding.request, tune))
    )
    bars = varied.marked_bars()
    body[0].notes[0].words = (f"Variation on strain {number}",)
    for bar in bars:
        bar.unit, bar.alters, bar.octave = last.unit, last.alters, last.octave
        bar.tempo, bar.transpose = None, last.transpose
    if any((bar.key, bar.meter) != (last.key, last.meter) for bar in bars[:1]):
        raise MusicError(f"strain {number} is in another key or meter than the tune ends in")
    return Continuation([], bars)


def _missing(bar: Bar) -> Fraction:
    return (bar.meter or Meter()).quarters - bar.length
