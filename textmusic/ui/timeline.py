"""A piece as the page draws it: bars, sections and each part's notes, timed in milliseconds."""

from collections.abc import Sequence
from itertools import groupby
from string import ascii_uppercase
from typing import Any

import numpy as np

from ..core.abc_form import lined_up
from ..core.abc_score import bar_numbers, split_strains
from ..core.midi_song import LOOP_END, LOOP_START, loop_start
from ..midi.tempo_map import TempoMap
from ..pieces.arrangement import Arrangement
from ..pieces.piece import Piece
from ..rendering.timeline import visits
from .shelf import Shelved

Mark = tuple[int, str]  # a section's start, and its name
_SAME_TIME = 30  # a marker this near a bar line is on it


def milliseconds(piece: Piece, quarters: Sequence[float]) -> list[int]:
    """The times of positions that are counted from the piece's first bar line."""
    if isinstance(piece, Arrangement):
        timing = piece.timing
        ticks = timing.file_ticks(np.multiply(quarters, timing.performance.resolution))
    else:
        ticks = np.multiply(quarters, piece.performance.resolution)
    return _times(piece, ticks)


def _times(piece: Piece, ticks: Any) -> list[int]:
    seconds = TempoMap(piece.performance).seconds(ticks)
    return np.rint(1000 * seconds).clip(0).astype(int).tolist()


def timeline(shelved: Shelved) -> dict[str, Any]:
    piece, passages = shelved.piece, shelved.passages
    lines, numbers = _played_bars(piece) if isinstance(piece, Arrangement) else _written_bars(piece)
    times, turn = milliseconds(piece, lines), loop_start(piece.performance)
    parts = [
        {
            "name": stem.name,
            "tracks": stem.tracks,
            "drums": passages.tracks[stem.tracks[0]].is_drums,
            "notes": sorted(note for index in stem.tracks for note in passages.tracks[index].notes),
        }
        for stem in piece.stems()
    ]
    return {
        "end": max(passages.end, times[-1]),
        "bars": [
            {"start": start, "end": end, "number": number}
            for start, end, number in zip(times, times[1:], numbers, strict=False)
        ],
        "sections": _sections(_markers(piece) or _found_sections(piece, times), times[:-1]),
        "parts": parts,
        "loopStart": None if turn is None else _times(piece, [turn])[0],
    }


def _played_bars(piece: Arrangement) -> tuple[list[float], list[int]]:
    """The bar lines in quarters, and the number by which an edit knows each bar."""
    performance = piece.timing.performance
    ticks, _ = performance.bar_lines()
    return [tick / performance.resolution for tick in ticks], list(range(1, len(ticks)))


def _written_bars(piece: Piece) -> tuple[list[float], list[int]]:
    """The same for written music, where a repeated bar comes again under its number."""
    tune = lined_up(piece.tune)
    numbers = dict(zip(map(id, tune.bars), bar_numbers(tune.bars), strict=True))
    played = visits(tune.voices[0], tune.order)
    lines = [*(visit.start for visit in played), played[-1].start + played[-1].length]
    return list(map(float, lines)), [numbers[id(visit.bar)] for visit in played]


def _markers(piece: Piece) -> list[Mark]:
    markers = [mark for mark in piece.performance.markers if mark[1] not in (LOOP_START, LOOP_END)]
    times = _times(piece, [tick for tick, _ in markers])
    return sorted(zip(times, (name for _, name in markers), strict=True))


def _found_sections(piece: Piece, times: list[int]) -> list[Mark]:
    """A tune's strains by letter, or the sections that are measured in an arrangement."""
    if isinstance(piece, Arrangement):
        names, starts = [], [0]
        for section in piece.plan.sections:
            names.append(section.letter if section.name == "theme" else section.name.capitalize())
            starts.append(starts[-1] + section.bars)
        return [(times[bar], name) for bar, name in zip(starts, names, strict=False) if times[bar:]]
    tune = piece.tune
    pickup = tune.bars[:1] if bar_numbers(tune.bars)[0] == 0 else None  # which is no strain
    openings = [id(strain.body[0]) for strain in split_strains(tune.bars) if strain.body != pickup]
    letters = dict(zip(openings, ascii_uppercase, strict=False))
    played = zip(times, visits(tune.voices[0], tune.order), strict=False)
    return [(time, letters[id(visit.bar)]) for time, visit in played if id(visit.bar) in letters]


def _sections(marks: list[Mark], starts: list[int]) -> list[dict[str, Any]]:
    """Each with its first and last bar, as places in the list of bars. A lone one says nothing."""
    times = [time - _SAME_TIME for time, _ in marks]
    owners = np.searchsorted(times, starts, side="right") - 1
    runs = [(own, list(bars)) for own, bars in groupby(range(len(starts)), owners.__getitem__)]
    return [
        {"name": marks[own][1], "first": bars[0], "last": bars[-1]}
        for own, bars in runs
        if own >= 0 and len(runs) > 1
    ]
