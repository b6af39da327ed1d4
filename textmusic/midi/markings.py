"""What a transcription has besides its notes, each by its written time."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from statistics import median

import numpy as np
from numpy.typing import NDArray

from ..core.abc_score import DYNAMIC_LEVELS
from ..core.midi_performance import Performance, PlayedNote, Track
from .quantize import Array
from .rhythm import QUARTER, SHORTEST, Grid
from .timing import Beat, Timing

_TEMPO_SLACK = 0.06  # seconds by which a beat may stray from the tempo marks
_HELD_TEMPO = 4 * QUARTER  # a tempo that lasts this long is a mark, and not a step of a ritardando
_FEW_TEMPOS = 8  # all of which are marks
_DYNAMIC_CHANGE = 14  # in velocity
_FAR_FROM_A_NOTE = 2 * QUARTER


def tempo_marks(timing: Timing, grid: Grid) -> dict[int, float]:
    """The file's own steady tempos. Between them, the fewest marks that keep its time."""
    stated = {} if timing.beat is Beat.FOUND else _stated_tempos(timing.performance, grid)
    edges, seconds = grid.edges, grid.seconds(grid.edges)
    bar_lines = np.isin(edges, [measure.start for measure in grid.measures])
    limits = [*stated, len(edges) - 1]
    marks: dict[int, float] = {}
    index, clock, current = 0, 0.0, None
    while index < len(edges) - 1:
        if index in stated:
            reached, bpm = stated[index]
        else:
            ahead = slice(index + 1, min(limits[bisect_right(limits, index)], index + 128) + 1)
            quarters = (edges[ahead] - edges[index]) / QUARTER
            count, bpm = _steady(quarters, seconds[ahead] - clock, bar_lines[ahead])
            reached = index + count
        if bpm != current:
            marks[int(edges[index])] = current = bpm
        clock += (edges[reached] - edges[index]) / QUARTER * 60 / bpm
        index = reached
    return marks


def _stated_tempos(performance: Performance, grid: Grid) -> dict[int, tuple[int, float]]:
    """For each, by the index of its first whole cell: the index after its last, and the tempo."""
    tempos = {0: 120.0, **dict(performance.tempos)}.items()
    changes = [new for old, new in pairwise([(0, 0.0), *tempos]) if new[1] != old[1]]
    times = np.minimum(np.append(grid.written([tick for tick, _ in changes]), grid.end), grid.end)
    firsts = np.searchsorted(grid.edges, times[:-1] - SHORTEST).tolist()
    stops = (np.searchsorted(grid.edges, times[1:] + SHORTEST) - 1).tolist()
    least = _HELD_TEMPO if len(changes) > _FEW_TEMPOS else 1
    return {
        first: (stop, bpm)
        for first, stop, (_, bpm) in zip(firsts, stops, changes, strict=True)
        if grid.edges[stop] - grid.edges[first] >= least
    }


def _steady(quarters: Array, seconds: Array, bar_lines: NDArray[np.bool_]) -> tuple[int, float]:
    """How many of the coming beats one whole tempo can hold, to a bar line if it can, and which."""
    seconds = np.maximum(seconds, 1e-3)
    tempos = np.clip(np.round(60 * quarters / seconds), 4, 9999)
    errors = np.abs(60 * quarters / tempos[:, None] - seconds)  # [last beat, beat]
    holds = np.tril(errors).max(1) <= _TEMPO_SLACK
    holds[0] = True
    at_lines = np.flatnonzero(holds & bar_lines)
    last = int(at_lines[-1] if len(at_lines) else np.flatnonzero(holds)[-1])
    return last + 1, float(tempos[last])


def dynamics(notes: Sequence[PlayedNote], grid: Grid) -> dict[int, str]:
    """A mark at the start, unless that is mf, and where a new level is kept for a second bar."""
    lines = [measure.start for measure in grid.measures]
    bars: dict[int, list[PlayedNote]] = defaultdict(list)
    for note in notes:
        bars[bisect_right(lines, note.start)].append(note)
    levels = [median(note.velocity for note in bar) for bar in bars.values()]
    marks, current = {}, DYNAMIC_LEVELS["mf"]
    for index, bar in enumerate(bars.values()):
        coming = levels[index : index + 2] if index else levels[:1]
        if min(abs(each - current) for each in coming) >= _DYNAMIC_CHANGE:
            mark = min(DYNAMIC_LEVELS, key=lambda name: abs(DYNAMIC_LEVELS[name] - levels[index]))
            if DYNAMIC_LEVELS[mark] != current:
                marks[bar[0].start], current = mark, DYNAMIC_LEVELS[mark]
    return marks


def pedal_marks(track: Track, notes: Sequence[PlayedNote], grid: Grid) -> dict[int, str]:
    """Pressed at the note that it catches, and lifted at the nearest start or end of one."""
    if track.is_drums or not track.pedals:
        return {}
    onsets = np.unique([note.start for note in notes])
    downs, ups = grid.felt(track.pedals).T
    presses = onsets[np.maximum(np.searchsorted(onsets, downs + QUARTER / 8, "right") - 1, 0)]
    points = np.union1d(onsets, [note.end for note in notes])
    lifts = points[np.searchsorted((points[:-1] + points[1:]) / 2, ups)]
    marks: dict[int, str] = {}
    lifted = -QUARTER
    for press, lift in zip(presses.tolist(), lifts.tolist(), strict=True):
        # A pedal that is changed has one sign, where the foot came up.
        if (press := lifted if press < lifted + QUARTER else press) < lift:
            marks[press], marks[lift], lifted = "ped", "ped-up", lift
    return marks


def syllables(track: Track, onsets: Sequence[int], grid: Grid) -> tuple[dict[int, str], list[str]]:
    """The text under each of `onsets`, and the words that are too far from any to be sung."""
    texts = [text for _, text in track.lyrics]
    times = grid.felt([tick for tick, _ in track.lyrics]).tolist()
    # Some files show no word breaks at all: each of their events is then a word.
    spaced = sum(text != text.strip(" ") for text in texts) > len(texts) / 5
    middles = [(before + after) / 2 for before, after in pairwise(onsets)]
    sung: dict[int, str] = {}
    unsung = []
    for time, text, following in zip(times, texts, [*texts[1:], " "], strict=False):
        if not (word := " ".join(text.split())):
            continue
        goes_on = spaced and text[-1].isalpha() and following[0].isalpha()
        word = re.sub("-+$", "-", word + "-" * goes_on)
        onset = onsets[bisect_right(middles, time)] if onsets else None
        if onset is None or abs(onset - time) > _FAR_FROM_A_NOTE:
            unsung.append(word)
        else:
            sung[onset] = _joined([sung[onset], word]) if onset in sung else word
    return sung, [_joined(unsung)] if unsung else []


def _joined(words: list[str]) -> str:
    leading = (word[:-1] if word.endswith("-") else f"{word} " for word in words[:-1])
    return "".join(leading) + words[-1]
