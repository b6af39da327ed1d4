"""What a comparative is measured by, before a change and in its result."""

from collections.abc import Callable, Sequence
from statistics import fmean
from typing import NamedTuple

from ..core.midi_performance import DEFAULT_VOLUME, VOLUME
from ..edits.players import Note, Player, onsets_of
from ..pieces.arrangement import Arrangement
from ..pieces.report import Item
from .revision import Revision, reporting, who


class Gauge(NamedTuple):
    """`least` is the smallest share by which the reading has to move, for a change to be heard."""

    name: str
    unit: str
    least: float
    read: Callable[[Revision, Sequence[Player]], float]


def _notes(players: Sequence[Player]) -> list[Note]:
    return [note for player in players for note in player.notes]


def _onsets(players: Sequence[Player]) -> list[list[Note]]:
    return [onset for p in players for notes in p.tracks().values() for onset in onsets_of(notes)]


def _density(revision: Revision, players: Sequence[Player]) -> float:
    return len(_notes(players)) / len(revision.bars)


def _level(revision: Revision, players: Sequence[Player]) -> float:
    """Velocity, at the channel's volume."""
    levels, tracks = [], revision.piece.sounded.tracks
    for track, notes in Player("", _notes(players)).tracks().items():
        volumes = [
            (at, message[2]) for at, message in tracks[track].controls if message[:2] == VOLUME
        ]
        volume = DEFAULT_VOLUME
        for note in sorted(note.played for note in notes):
            while volumes and volumes[0][0] <= note.start:
                _, volume = volumes.pop(0)
            levels.append(note.velocity * volume / DEFAULT_VOLUME)
    return fmean(levels)


def _length(revision: Revision, players: Sequence[Player]) -> float:
    ticks = fmean(note.played.end - note.played.start for note in _notes(players))
    return ticks / revision.source.document.performance.resolution


DENSITY = Gauge("density", "notes a bar", 0.15, _density)
LOUDNESS = Gauge("loudness", "(velocity times volume)", 0.06, _level)
LENGTH = Gauge("length", "quarters a note", 0.1, _length)
REGISTER = Gauge(
    "register", "in mean MIDI pitch", 0.005, lambda _, p: fmean(n.pitch for n in _notes(p))
)
THICKNESS = Gauge("polyphony", "notes at once", 0.1, lambda _, p: fmean(map(len, _onsets(p))))
ENERGY = Gauge(
    "energy",
    "notes a bar, at full velocity",
    0.12,
    lambda r, p: _density(r, p) * _level(r, p) / 127,
)


def compared(
    revision: Revision,
    old: Sequence[Player],
    result: Arrangement,
    gauge: Gauge,
    asked: str,
    rises: bool,
) -> Arrangement:
    """The result, with an item that says how far the notes of `old` have moved."""
    after = revision.after(result)
    new = revision.new_notes(after, old)
    before, now = (
        gauge.read(own, players) if _notes(players) else 0
        for own, players in ((revision, old), (after, new))
    )
    met = now > before * (1 + gauge.least) if rises else now < before * (1 - gauge.least)
    is_everybody = revision.targets is None and len(old) > 2
    name = gauge.name if is_everybody else f"{who(old)} {gauge.name}"
    measured = f"from {before:.3g} to {now:.3g} {gauge.unit}{revision.where}"
    return reporting(result, Item(name, asked, measured, met))
