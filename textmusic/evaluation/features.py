"""What the judges and the forest are shown of a piece. No instrument, tempo or key is among it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..core.abc_score import Bar, Tune
from ..core.instruments import UNPITCHED
from ..core.midi_song import GRID, Song, bar_steps, notes_of
from ..core.theory import Meter, pitch_class
from ..midi.harmony import key_fits

Features = NDArray[np.float64]
Notes = NDArray[np.int64]  # a row for each: bar, position, pitch, start, end and part

BAR, POSITION, PITCH, START, END, PART = range(6)
CLASHES = [1, 6, 11]
_DRUM_GROUPS = ((35, 36), (37, 38, 39, 40), (42, 44, 46))  # kick, snare and hi-hat; then the rest
_PLACES = [step for step in range(4 * GRID) if step % 2 == 0 or step % 3 == 0]


def _shares(values: Iterable[int], size: int) -> Features:
    counts = np.bincount(np.fromiter(values, int).clip(0, size - 1), minlength=size)
    return counts / max(counts.sum(), 1)


def _likeness(bars: Sequence[set[tuple[int, ...]]], lags: Sequence[int]) -> list[float]:
    """The mean Jaccard overlap of bars that are so far apart."""
    overlaps = (
        [len(a & b) / len(a | b) for a, b in zip(bars, bars[lag:], strict=False) if a or b]
        for lag in lags
    )
    return [sum(own) / max(len(own), 1) for own in overlaps]


def _notes(song: Song, drums: bool) -> Notes:
    lines = accumulate((bar_steps(bar.meter) for bar in song.bars), initial=0)
    rows = [
        (index, at, pitch, line + at, line + at + steps, part)
        for index, (bar, line) in enumerate(zip(song.bars, lines, strict=False))
        for part, phrase in enumerate(bar.phrases)
        if (song.parts[part] in UNPITCHED) == drums
        for at, pitch, steps, _ in notes_of(phrase)
    ]
    return np.array(rows, np.int64).reshape(-1, 6)


def _together(notes: Notes) -> Features:
    """The intervals, within an octave, between each two notes that sound at once."""
    overlap = (notes[:, None, START] < notes[:, END]) & (notes[:, START] < notes[:, None, END])
    first, second = np.triu(overlap, 1).nonzero()
    return _shares(abs(notes[first, PITCH] - notes[second, PITCH]) % 12, 12)


def clashing(song: Song) -> float:
    """The share of semitones and tritones, in any octave, among notes that sound together."""
    return float(_together(_notes(song, drums=False))[CLASHES].sum())


def _leaps(notes: Notes) -> Features:
    tops: dict[int, dict[int, int]] = defaultdict(dict)
    for start, pitch, part in notes[:, [START, PITCH, PART]].tolist():
        tops[part][start] = pitch
    return _shares((abs(b - a) for line in tops.values() for a, b in pairwise(line.values())), 14)


def _rhythm(notes: Notes) -> Features:
    return _shares(notes[:, POSITION] % (4 * GRID), 4 * GRID)[_PLACES]


def _returns(notes: Notes, bars: int, columns: list[int]) -> list[float]:
    contents = [
        {*map(tuple, notes[notes[:, BAR] == bar][:, columns].tolist())} for bar in range(bars)
    ]
    return _likeness(contents, (1, 2, 4))


def song_features(song: Song, for_judges: bool = False) -> Features:
    """Judges also see the lowest part by itself, the notes' lengths, and how chords are struck."""
    pitched, drums, bars = _notes(song, False), _notes(song, True), len(song.bars)
    times = np.bincount(pitched[:, PITCH] % 12, pitched[:, END] - pitched[:, START], 12)
    tonic = int(key_fits(times.astype(float)).argmax()) % 12
    groups = [np.isin(drums[:, PITCH], group) for group in _DRUM_GROUPS]
    blocks: list[ArrayLike] = [
        _shares((pitched[:, PITCH] - tonic) % 12, 12),
        _together(pitched),
        _leaps(pitched),
        _rhythm(pitched),
        *(_rhythm(drums[group]) for group in (*groups, ~np.any(groups, axis=0))),
        *(_returns(notes, bars, [POSITION, PITCH]) for notes in (pitched, drums)),
        [len(pitched) / bars, len(drums) / bars],
    ]
    if for_judges:
        parts = np.unique(pitched[:, PART])
        lowest = min(parts, key=lambda p: pitched[pitched[:, PART] == p, PITCH].mean(), default=0)
        bass = pitched[pitched[:, PART] == lowest]
        _, onsets, sizes = np.unique(
            pitched[:, [START, PART]], axis=0, return_index=True, return_counts=True
        )
        blocks += [_shares((bass[:, PITCH] - tonic) % 12, 12), _leaps(bass), _rhythm(bass)]
        blocks += [_shares((own[:, END] - own[:, START]) // 3, 17) for own in (pitched, bass)]
        blocks += [_shares(sizes, 6), _rhythm(pitched[onsets[sizes > 1]])]
        blocks += [_returns(pitched, bars, [POSITION, PART]), [g.sum() / bars for g in groups]]
    return np.concatenate(blocks)


def full_bars(tune: Tune) -> list[tuple[tuple[Fraction, int], ...]]:
    """Each written bar but the pickups, as its onsets: where in the bar, and which pitch."""

    def onsets(bar: Bar) -> tuple[tuple[Fraction, int], ...]:
        times = accumulate((note.length for note in bar.notes), initial=Fraction())
        whole = (bar.meter or Meter()).quarters
        pairs = zip(times, bar.notes, strict=False)
        return tuple((time / whole, max(n.pitches).midi) for time, n in pairs if n.pitches)

    return [onsets(bar) for bar in tune.bars if 2 * bar.length > (bar.meter or Meter()).quarters]


def tune_features(tune: Tune) -> Features:
    bars, tonic = full_bars(tune), pitch_class(tune.bars[0].key.tonic)
    pitches = [pitch for bar in bars for _, pitch in bar] or [tonic]
    moves = [second - first for first, second in pairwise(pitches)]
    lengths = [note.length for bar in tune.bars for note in bar.notes]
    lags = (1, 2, 4, 8)
    blocks: list[ArrayLike] = [
        _shares(((pitch - tonic) % 12 for pitch in pitches), 12),
        _shares(((bar[0][1] - tonic) % 12 for bar in bars if bar), 12),
        _shares((move + 13 for move in moves), 27),
        _shares((int(48 * at) for bar in bars for at, _ in bar), 48),
        _shares((int(GRID * length) for length in lengths), 2 * GRID + 2),
        _shares((round(2 * np.log2(float(b / a))) + 5 for a, b in pairwise(lengths)), 11),
        _shares(map(len, bars), 14),
        _shares((len(bar) for bar in bars[3::4]), 14),  # where phrases end
        _likeness([{(int(48 * at), pitch) for at, pitch in bar} for bar in bars], lags),
        _likeness([{(int(48 * at),) for at, _ in bar} for bar in bars], lags),
        [max(pitches) - min(pitches), len(set(bars)) / max(len(bars), 1)],
    ]
    return np.concatenate(blocks)
