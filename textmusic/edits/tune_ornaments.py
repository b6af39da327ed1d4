"""Ornaments for a melody that exists: the model's, or the gracing of the Highland pipes."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from ..core.abc_encoding import AbcVocabulary, split_after
from ..core.abc_marks import PLAIN
from ..core.abc_normalize import loose_sheet
from ..core.abc_ornaments import add_slur, is_ornamented, ornament_tokens
from ..core.abc_score import Bar, Note, Tune
from ..core.abc_sheet import Sheet
from ..core.abc_traits import PIPING, SIGN_CHOICES, choices_for
from ..core.grammar import Steps
from ..core.request import Request
from ..core.theory import Meter, MusicError, Pitch
from ..engine.model import Decoding
from .tune_changes import in_its_style, onsets
from .tune_grammars import SheetGrammar

LOW_G, LOW_A, B, C, D, E, F, HIGH_G, HIGH_A = CHANTER = tuple(
    Pitch(step, int(step % 7 in (0, 3))) for step in range(32, 41)
)
# A doubling sounds its note twice, between grace notes. D takes a throw in its place.
_DOUBLINGS = {
    B: (HIGH_G, B, D),
    C: (HIGH_G, C, D),
    D: (LOW_G, D, C),
    E: (HIGH_G, E, F),
    F: (HIGH_G, F, HIGH_G),
}


class Added(NamedTuple):
    """A plain copy of a note of the melody, with what it gains."""

    bar: int
    place: int
    note: Note


class OrnamentGrammar(SheetGrammar[None]):
    """Ornaments the sheet's notes in place, but for those that the user has ornamented."""

    def __init__(
        self, vocabulary: AbcVocabulary, sheet: Sheet, request: Request, tune: Tune
    ) -> None:
        super().__init__(vocabulary, sheet, request)
        self.own = tune.bars
        self.signs = SIGN_CHOICES.get(request.traits.get("signs", ""), self.signs)
        levels = choices_for(request.traits)
        self.marks = {**self.marks, **{kind: levels.get(kind, (0,))[-1] for kind in PLAIN}}
        self.follow(self.marks, {kind: self.marks[kind] for kind in PLAIN})

    def write(self) -> Steps[None]:
        before = None
        for index in self.bar_by_bar(self.opening("compose", self.tokens.has_chords)):
            notes, before = self.bars[index].notes, None if self.follows_a_jump(index) else before
            for place, (note, own) in enumerate(zip(notes, self.own[index].notes, strict=True)):
                struck, rest = split_after(self.tokens.notes[index][place], ["note"])
                self.put(*struck)
                if struck and is_ornamented(own):
                    self.put(*ornament_tokens(own, slurred=False))
                elif struck:
                    yield from self.write_ornaments(notes[: place + 1], before)
                elif before and before.tied and before.slurs_closed:
                    add_slur(before, note)
                self.put(*rest)
                before = note


def new_ornaments(decoding: Decoding, tune: Tune) -> list[Added]:
    sheet = loose_sheet(tune)
    if decoding.request.traits.get("ornaments") == PIPING:
        if not fits_the_chanter(tune):
            raise MusicError("the pipes have nine notes, from G4 to A5 with C and F sharp")
        _grace_for_pipes(sheet)
    else:
        decoding.run(
            OrnamentGrammar(
                decoding.model.vocabulary, sheet, in_its_style(decoding.request, tune), tune
            )
        )
    return list(_gains(tune, sheet))


def fits_the_chanter(tune: Tune) -> bool:
    return all(pitch in CHANTER for note in tune.voices[0].notes() for pitch in note.pitches)


def _gains(tune: Tune, sheet: Sheet) -> Iterator[Added]:
    for index, (bar, own) in enumerate(zip(sheet.bars, tune.bars, strict=True)):
        for place, (note, old) in enumerate(zip(bar.notes, own.notes, strict=True)):
            if is_ornamented(old):
                note = replace(note, graces=(), marks=())
            if is_ornamented(note) or note.slurs_opened or note.slurs_closed:
                yield Added(index, place, note)


def _grace_for_pipes(sheet: Sheet) -> None:
    """A chanter never stops, so grace notes mark the beats and part the repeated notes."""
    before = Note((), Fraction())
    for bar in sheet.bars:
        meter = bar.meter or Meter()
        start = meter.quarters - bar.length if _is_pickup(bar, sheet) else 0
        for note, time in zip(bar.notes, onsets(bar.notes), strict=False):
            if note.pitches and not before.tied:
                note.graces = _gracing(note, before, (start + time) % meter.pulse == 0)
            before = note


def _is_pickup(bar: Bar, sheet: Sheet) -> bool:
    return bar is sheet.lead_in or any(bar is section.pickup for section in sheet.sections)


def _gracing(note: Note, before: Note, on_beat: bool) -> tuple[Pitch, ...]:
    pitch, last = note.pitches[0], (*before.pitches, None)[0]
    if pitch == last and pitch >= HIGH_G:
        return (HIGH_G,) if pitch == HIGH_A else (HIGH_A,)
    if pitch >= HIGH_G or (last and last >= HIGH_G):  # there is no higher finger to lift
        return ()
    if on_beat:
        doubled = note.length >= 1 and pitch != last and last != LOW_G
        return _DOUBLINGS.get(pitch, (HIGH_G,)) if doubled else (HIGH_G,)
    if pitch != last:
        return ()
    # Repeated low notes take G, D and E grace notes in turn.
    turn = {(HIGH_G,): D, (D,): E}.get(before.graces, HIGH_G)  # type: ignore[arg-type]
    return (turn if turn > pitch else LOW_A if before.graces == (HIGH_G,) else HIGH_G,)
