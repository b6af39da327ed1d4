"""The parts that join a piece: the model's plan for a prompt, less what the piece has already."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache

from ..captions.table import entries
from ..core.instruments import DRUMS, INSTRUMENTS, POLYPHONIC_FAMILIES, UNPITCHED, family
from ..core.midi_song import Song
from ..core.plan_grammar import PlanGrammar
from ..core.plan_model import Part
from ..core.request import Request
from ..engine.model import Decoding

_BASSES = (*family("bass"), "tuba", "contrabass", "cello")
_CHORD_PLAYERS = tuple(
    row.name for row in INSTRUMENTS.values() if row.family in POLYPHONIC_FAMILIES
)
_HARMONY_ROLES = {"chords", "pad", "arpeggio"}
_PLANNED_BARS = 8  # too few for a form, which is the piece's own


@cache
def _seats() -> Counter[tuple[str, str]]:
    """How often the table of styles has each instrument in each role."""
    seats = (seat for entry in entries() for seat in entry.seats)
    return Counter((name, seat.role) for seat in seats for name in seat.instruments)


def usual_role(instrument: str) -> str:
    """The one that it most often has, beside somebody else's melody."""
    if instrument in UNPITCHED:
        return "drums"
    roles = ("counter-line", "chords", "pad", "arpeggio", "bass")
    role = max(roles, key=lambda role: _seats()[instrument, role])
    is_chordal = INSTRUMENTS[instrument].family in POLYPHONIC_FAMILIES
    is_bass = instrument in _BASSES[:-1]
    return "bass" if is_bass else role if is_chordal and role != "bass" else "counter-line"


def usual_instrument(options: Sequence[str], taken: Collection[str] = ()) -> str:
    """The commonest of `options`, and if possible one that is not `taken`."""

    def rank(name: str) -> tuple[bool, int]:
        return name not in taken, sum(n for (own, _), n in _seats().items() if own == name)

    return max(options, key=rank)


def planned_parts(decoding: Decoding, song: Song, request: Request) -> list[Part]:
    """The model's band for the prompt, in the meter of `song`.

    Its mode and tempo count only with no prompt, since a slow one would overrule "as swing".
    """
    model, first, tempo = decoding.model, song.bars[0], min(max(round(song.tempo), 20), 399)
    request = Request(
        meters=(first.meter,),
        bars=_PLANNED_BARS,
        instruments=request.instruments,
        more_instruments=request.more_instruments,
        refused=request.refused,
        melody=request.melody,
    )
    if not decoding.prompt.strip():
        request = replace(request, modes=(first.key.mode,), tempo=(tempo, tempo))
    return list(decoding.run(PlanGrammar(model.vocabulary, request, model.context_size)).parts)


def joining_parts(decoding: Decoding, song: Song, present: Sequence[Part]) -> list[Part]:
    """Those that the prompt names. If it allows more, there is a bass and a player of chords."""
    request, roles = decoding.request, {part.role for part in present}
    named, whole_band = list(request.instruments), request.more_instruments
    needs, refused = named[:], {*request.refused}
    if whole_band:
        refused |= {part.instrument for part in present if part.role != "melody"}
        refused |= set(family("bass") if "bass" in roles else ())
        refused -= {name for options in named for name in options}
        lacking = [_BASSES] * ("bass" not in roles) + [_CHORD_PLAYERS] * (
            not roles & _HARMONY_ROLES
        )
        lacking += [(DRUMS,)] * ("band" in decoding.prompt.lower().split() or not decoding.prompt)
        for options in lacking:
            allowed = tuple(name for name in options if name not in refused)
            if options[0] not in refused and not any(set(own) <= set(options) for own in named):
                needs.append(allowed)
    wants_melody = bool(request.melody) and "melody" not in roles
    request = replace(
        request, instruments=tuple(needs), refused=tuple(refused), melody=wants_melody
    )
    parts = planned_parts(decoding, song, request)
    parts = _one_each(_beside_the_melody(parts, named, bool(wants_melody)), named)
    return _with_bass_and_chords(parts, roles) if whole_band else parts


def _beside_the_melody(
    parts: list[Part], named: Sequence[Sequence[str]], wants_melody: bool
) -> list[Part]:
    """The plan's melody goes, unless it was asked for, or its player is needed for more."""
    lead = next((part for part in parts if part.role == "melody"), None)
    if lead is None or wants_melody:
        return parts
    others = [part for part in parts if part is not lead]
    is_named = sum(lead.instrument in own for own in named) > sum(
        part.instrument == lead.instrument for part in others
    )
    is_only_harmony = lead.instrument in _CHORD_PLAYERS and not any(
        part.instrument in _CHORD_PLAYERS for part in others
    )
    is_needed = is_named or not others or is_only_harmony or lead.instrument in _BASSES
    return others + [_as(lead, usual_role(lead.instrument))] * is_needed


def _one_each(parts: list[Part], named: Sequence[Sequence[str]]) -> list[Part]:
    """An instrument has a second part only on request, or beside its melody."""
    kept: list[Part] = []
    for part in parts:
        earlier = [
            own for own in kept if own.instrument == part.instrument and own.role != "melody"
        ]
        if len(earlier) < max(sum(part.instrument in options for options in named), 1):
            kept.append(part)
    return kept


def _with_bass_and_chords(parts: list[Part], present: Collection[str | None]) -> list[Part]:
    for roles, able, role in (
        ({"bass"}, _BASSES, "bass"),
        (_HARMONY_ROLES, _CHORD_PLAYERS, "chords"),
    ):
        if roles.isdisjoint([*present, *(part.role for part in parts)]):
            spare = (
                part
                for part in parts
                if part.instrument in able and part.role not in ("melody", "bass")
            )
            chosen = next(spare, None)
            parts = [_as(part, role) if part is chosen else part for part in parts]
    return parts


def _as(part: Part, role: str) -> Part:
    """In another role, where only its loudness still holds."""
    kept = {n: way for n, way in part.manner.items() if n == "loudness"}
    return Part(part.instrument, role, kept)
