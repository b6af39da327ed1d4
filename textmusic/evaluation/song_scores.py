"""The field's scores of one arrangement against its reference. A failure, None, misses them all."""

from bisect import bisect_left
from collections import Counter

from ..core.midi_loops import bar_runs, beat_runs
from ..core.midi_song import Song
from ..core.midi_thesis import program_class
from ..pieces.measure import instruments_of
from ..pieces.piece import Piece
from .referees import heard_key

TEMPO_EDGES = (40, 60, 70, 90, 110, 140, 160, 210)  # an edge belongs to the bin below it
AGREEMENTS = ("TB", "TBT", "CK", "CKD", "meter", "instruments, exact", "instruments, F1")


def tempo_bin(tempo: float) -> int:
    # A file stores microseconds a beat, so 140 BPM reads back as 140.0001.
    return bisect_left(TEMPO_EDGES, round(tempo, 2))


def _signature(key: tuple[int, bool]) -> int:
    """The same for a major key and its relative minor."""
    return (key[0] + 3 * key[1]) % 12


def agreements(piece: Piece | None, reference: Piece) -> dict[str, float]:
    """Keys are detected from the notes. Instruments count by their General MIDI class."""
    if piece is None:
        return dict.fromkeys(AGREEMENTS, 0.0)
    played = piece.performance, reference.performance
    bins = [tempo_bin(each.tempo_at(0)) for each in played]
    key, other = map(heard_key, played)
    meters = [Counter(each.bar_lines()[1]).most_common(1)[0][0] for each in played]
    ours, theirs = ({*map(program_class, instruments_of(each))} for each in (piece, reference))
    scores = (
        bins[0] == bins[1],
        abs(bins[0] - bins[1]) <= 1,
        key == other,
        _signature(key) == _signature(other) if key and other else key == other,
        meters[0] == meters[1],
        ours == theirs,
        2 * len(ours & theirs) / max(len(ours) + len(theirs), 1),
    )
    return dict(zip(AGREEMENTS, map(float, scores), strict=True))


def loop_shares(song: Song) -> dict[str, float]:
    """The share of bars, and of beats, in a run that is identical in all pitched parts."""
    units = {"bars": (bar_runs(song), (2, 4, 8)), "beats": (beat_runs(song), (2, 4, 8))}
    return {
        f"{unit} in runs of {least} or more": sum(run for run in runs if run >= least) / sum(runs)
        for unit, (runs, lengths) in units.items()
        for least in lengths
    }
