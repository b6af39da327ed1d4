"""Lines of played notes to a `Song`: bars, parts, melody, keys and chords."""

import re
from collections.abc import Sequence

import numpy as np

from ..core.instruments import INSTRUMENTS, UNPITCHED
from ..core.midi_song import GRID, Song, SongBar, bar_steps
from ..core.theory import Chord, Key, Meter
from .harmony import chroma, estimate_chords, estimate_keys
from .quantize import Integers, Line, merged, phrases

_MELODY_NAMES = re.compile(r"melod|vocal|voice|\bvox|canto|\bsing|gesang", re.IGNORECASE)
_BACKING_NAMES = re.compile(r"back|harmon|counter|bkg|cor[io]|choir|ooh|aah", re.IGNORECASE)


def melody_score(line: Line, bar_lines: Integers) -> float:
    """How much a line behaves like the tune: one note at a time, in the middle, varied, present."""
    if line.instrument in UNPITCHED or not len(line.starts):
        return 0.0
    order = np.lexsort((-line.pitches, line.starts))
    onsets, tops = np.unique(line.starts[order], return_index=True)
    pitches = line.pitches[order][tops]
    moves = np.abs(np.diff(pitches, prepend=pitches[0]))
    presence = len(np.unique(np.searchsorted(bar_lines, onsets, "right"))) / (len(bar_lines) - 1)
    busyness = len(onsets) / (presence * bar_lines[-1] / GRID)
    score = (len(onsets) / len(line.starts)) ** 2 * min(presence / 0.6, 1)
    score *= np.exp(-((max(abs(np.median(pitches) - 70) - 10, 0) / 6) ** 2))
    score *= (0.15 + np.mean((moves > 0) & (moves <= 4))) * np.exp(
        -(np.log(busyness / 1.3) ** 2) / 1.5
    )
    named = _MELODY_NAMES.search(line.name) and not _BACKING_NAMES.search(line.name)
    return float(
        score * (3 if named else 0.2 if INSTRUMENTS[line.instrument].family == "bass" else 1)
    )


def find_melody(lines: Sequence[Line], bar_lines: Integers, least: float = 0.15) -> int | None:
    scores = [melody_score(line, bar_lines) for line in lines]
    return int(np.argmax(scores)) if max(scores) > least else None


def step_lines(meters: Sequence[Meter]) -> Integers:
    return np.cumsum([0, *map(bar_steps, meters)])


def arrange(
    lines: Sequence[Line],
    meters: Sequence[Meter],
    tempo: float,
    lead: int | None,
    key: Key | None = None,
) -> Song:
    """A part for each snapped line, whose times count from the first of the bars."""
    bar_lines = step_lines(meters)
    pitched = [line for line in lines if line.instrument not in UNPITCHED and len(line.starts)]
    keys: list[Key] = [Key()] * (2 * len(meters))
    chords: list[Chord | None] = [None] * (2 * len(meters))
    if pitched:
        middles = {meter: int(meter.midpoint * GRID) for meter in set(meters)}
        edges = np.repeat(bar_lines, 2)[:-1].astype(float)
        edges[1::2] += [middles[meter] for meter in meters]
        sound, bass = chroma(merged(pitched), edges)
        keys = estimate_keys(sound, bass, key)
        chords = estimate_chords(sound, bass, keys)
    columns = zip(*(phrases(line, bar_lines) for line in lines), strict=True)
    bars = [
        SongBar(
            meter, keys[2 * index + 1], (chords[2 * index], chords[2 * index + 1]), list(column)
        )
        for index, (meter, column) in enumerate(zip(meters, columns, strict=True))
    ]
    return Song(
        [line.instrument for line in lines],
        tempo,
        bars,
        None if lead is None else lines[lead].instrument,
    )
