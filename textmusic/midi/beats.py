"""The beats and bars of music that was played without a click.

A hidden Markov model, decoded by Viterbi. A state is a beat's time and its length. It scores by how
well the onsets within it fit a division of the beat, and lengths may drift but seldom jump.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .accents import BEAT, DOWNBEAT, HALF, TOGETHER, WEAK, Onsets
from .quantize import Array, Integers

FRAME = 0.01  # seconds
_PERIODS = np.unique(np.round(np.geomspace(28, 130, 64)).astype(int))  # of a beat, in frames
_USUAL_PERIOD = 0.6  # seconds
_SPREAD, _NARROW_SPREAD = 0.5, 0.25  # of the log of the period, before and after the first pass
_DRIFT = 0.03  # the usual change in the log of the period, from one beat to the next
_JUMP, _SHORT_BAR, _OTHER_METER = 9.0, 7.0, 0.1  # costs in nats; the last is for each beat
_OPENS_A_BAR, _CLOSES_A_BAR = 4.0, 1.5  # nats: most pieces start and end at a bar line
_SLACK = 0.02  # seconds: the standard deviation of an onset from its place
_STRAY = 0.12  # the share of onsets that are on no division of the beat
_ON_THE_BEAT = 0.85  # the chance that a beat has a note
_STRUCK = 0.06  # seconds within which an onset is a beat's own
_LONGEST_GAP = 6.0  # seconds: no more of a silence is searched
_SCRAMBLED = 240  # onsets
_REACH = 6  # the most places in `_PERIODS` by which a beat differs from the last, short of a jump

# A way to divide a beat. Each point has its phase, its kind, and the chance that a note is there.
Division = tuple[tuple[float, int, float], ...]
_DIVISIONS: tuple[Division, ...] = (
    ((1 / 2, HALF, 0.7), (1 / 4, WEAK, 0.25), (3 / 4, WEAK, 0.35)),
    ((1 / 2, HALF, 0.5), (1 / 4, WEAK, 0.02), (3 / 4, WEAK, 0.06)),
    ((1 / 3, WEAK, 0.3), (2 / 3, HALF, 0.6)),
)


class Beats(NamedTuple):
    times: Array  # in seconds
    fit: float  # the log likelihood ratio, for each onset


class _Scorer:
    """Log likelihood ratios against onsets that come at random, at their local rate."""

    def __init__(self, onsets: Onsets) -> None:
        self.origin = onsets.times[0] - FRAME * _PERIODS[-1]
        places = (onsets.times - self.origin) / FRAME
        self.size = int(places[-1]) + 2 * _PERIODS[-1]
        evidence = onsets.evidence.copy()
        evidence[:, BEAT] = np.log(np.exp(evidence[:, [DOWNBEAT, BEAT]]) @ [1 / 4, 3 / 4])
        near = np.searchsorted(onsets.times, onsets.times[:, None] + [-3, 3])
        rates = np.maximum(np.diff(near)[:, 0] / 6, 1)
        frames = np.round(places).astype(int)[:, None] + np.arange(-8, 9)
        errors = (frames - places[:, None]) * FRAME / _SLACK
        density = np.exp(-(errors**2) / 2) / (np.sqrt(2 * np.pi) * _SLACK * rates[:, None])
        self.ratios = np.zeros((4, self.size + _PERIODS[-1]))
        for kind in (BEAT, HALF, WEAK):
            ratio = density * np.exp(evidence[:, kind, None]) / _STRAY
            np.maximum.at(self.ratios[kind], frames, ratio)

    def points(self, division: Division) -> list[tuple[float, Array]]:
        """Each point's phase, and its score at every frame."""
        return [
            (phase, np.log(1 - chance + chance * self.ratios[kind]).astype(np.float32))
            for phase, kind, chance in ((0, BEAT, _ON_THE_BEAT), *division)
        ]


def _decode(
    points: list[tuple[float, Array]], size: int, periods: Integers, prior: Array
) -> tuple[float, Integers]:
    """The best score, and the frames of its beats. A state is a beat's first frame and period."""
    count, step = len(periods), int(periods[0])
    sources = np.clip(np.arange(count)[:, None] + np.arange(-_REACH, _REACH + 1), 0, count - 1)
    changes = np.log(periods[sources] / periods[:, None]) / _DRIFT
    costs = (2.5 * np.log1p(changes**2 / 4)).astype(np.float32)  # Student's t, for heavy tails
    offsets = [np.round(phase * periods).astype(int) for phase, _ in points]
    # [frame, period]: the best score of a beat that ends there, and the period of the one before.
    ending = np.full((size + step + periods[-1], count), -np.inf, np.float32)
    earlier = np.zeros((size + step, count), np.int8)
    ending[: _PERIODS[-1] + 3] = 0
    columns = np.arange(count)
    for start in range(0, size, step):
        frames = np.arange(start, min(start + step, size))[:, None]
        arrived = ending[start : start + len(frames)]
        options = arrived[:, sources] - costs
        drifted, jumped = options.max(2), arrived.max(1, keepdims=True) - _JUMP
        earlier[frames[:, 0]] = np.where(
            drifted >= jumped, sources[columns, options.argmax(2)], arrived.argmax(1)[:, None]
        )
        fits = sum(score[frames + at] for (_, score), at in zip(points, offsets, strict=True))
        ending[frames + periods, columns] = np.maximum(drifted, jumped) + fits + prior
    last = size - 2 * _PERIODS[-1] + 3
    closing = ending[last : last + periods[-1]]
    frame, period = np.unravel_index(closing.argmax(), closing.shape)
    path = [last + int(frame)]
    while path[-1] >= _PERIODS[-1] + 3:
        path.append(path[-1] - int(periods[period]))
        period = earlier[path[-1], period]
    return float(closing.max()), np.array(path[::-1])


def track_beats(onsets: Onsets) -> Beats:
    """From a beat or more before the first onset to the first beat after the last."""
    skipped = np.append(0, np.cumsum(np.maximum(np.diff(onsets.times) - _LONGEST_GAP, 0)))
    onsets = Onsets(onsets.times - skipped, onsets.cues)
    scorer = _Scorer(onsets)

    def decoded(division: Division, centre: float, spread: float) -> tuple[float, Integers]:
        seconds = _PERIODS * FRAME
        distances = np.log(seconds / centre) / spread
        kept = np.abs(distances) < 2
        prior = -0.75 * distances**2 * seconds
        return _decode(scorer.points(division), scorer.size, _PERIODS[kept], prior[kept])

    # The second pass stays near the first one's tempo, so that no section is counted twice as fast.
    passes = {division: decoded(division, _USUAL_PERIOD, _SPREAD) for division in _DIVISIONS}
    division = max(passes, key=lambda each: passes[each][0])
    usual = float(np.median(np.diff(passes[division][1]))) * FRAME
    score, path = decoded(division, usual, _NARROW_SPREAD)
    beats = _refined(onsets, scorer.origin + path * FRAME)
    nearest, _ = _own_onsets(onsets, beats)
    return Beats(_across_gaps(beats, skipped[nearest]), score / len(onsets.times))


def _across_gaps(beats: Array, skipped: Array) -> Array:
    """With the seconds put back that were `skipped` before each beat, and filled with beats."""
    numbers = np.append(0, np.cumsum(1 + np.round(np.diff(skipped) / np.diff(beats))))
    return np.interp(np.arange(numbers[-1] + 1), numbers, beats + skipped)


def _own_onsets(onsets: Onsets, beats: Array) -> tuple[Integers, NDArray[np.bool_]]:
    """The onset nearest each beat, and whether it is near enough to be the beat's."""
    nearest = np.searchsorted((onsets.times[:-1] + onsets.times[1:]) / 2, beats)
    return nearest, np.abs(onsets.times[nearest] - beats) < _STRUCK


def _refined(onsets: Onsets, beats: Array) -> Array:
    """Periods are whole frames and cost to change, so the beats trail the notes a little."""
    nearest, struck = _own_onsets(onsets, beats)
    if not struck.any():
        return beats
    errors = np.interp(beats, beats[struck], (onsets.times[nearest] - beats)[struck])
    return beats + np.convolve(np.pad(errors, 1, mode="edge"), [0.25, 0.5, 0.25], "valid")


def beyond_chance(onsets: Onsets, fit: float) -> bool:
    """Whether `fit` is well above that of the same notes with their rhythm scrambled.

    A beat that may bend fits anything to a degree, and dense playing better than sparse.
    """
    chosen = np.resize(np.arange(0, len(onsets.times) - 1), _SCRAMBLED)
    factors = np.random.default_rng(0).lognormal(-0.06, 0.35, _SCRAMBLED)
    gaps = np.clip(np.diff(onsets.times)[chosen] * factors, TOGETHER, 4)
    scrambled = track_beats(Onsets(np.cumsum(gaps), onsets.cues[chosen + 1]))
    return bool(fit - scrambled.fit > max(0.2, 3 / np.sqrt(len(onsets.times))))


def find_bars(onsets: Onsets, beats: Array, stated: int) -> tuple[int, Integers]:
    """The beats in a bar, and which of `beats` are downbeats. The `stated` count is preferred."""
    nearest, struck = _own_onsets(onsets, beats)
    evidence = onsets.evidence[nearest]
    scores = np.where(struck, evidence[:, DOWNBEAT] - evidence[:, BEAT], -2.0)
    scores = np.clip(scores - scores.mean(), -2, 3)
    scores[beats > onsets.times[-1] + _STRUCK] = _CLOSES_A_BAR
    scores[0] = _OPENS_A_BAR * struck[0]
    likely = stated if 2 <= stated <= 7 else 4
    found = {count: _downbeats(scores, count) for count in (likely, 4, 3)}
    count = max(found, key=lambda n: found[n][0] - (n != likely) * _OTHER_METER * len(beats))
    return count, found[count][1]


def _downbeats(scores: Array, count: int) -> tuple[float, Integers]:
    """The best total and its downbeats, for bars of `count` beats with a rare shorter one."""
    totals: list[float] = []
    earlier: list[int] = []
    for beat, score in enumerate(scores.tolist()):
        options = [(0.0, -1)] if beat < count else [(totals[beat - count], beat - count)]
        options += [(totals[b] - _SHORT_BAR, b) for b in range(max(beat - count + 1, 0), beat)]
        total, source = max(options)
        totals.append(total + score)
        earlier.append(source)
    path = [max(range(len(scores))[-count:], key=totals.__getitem__)]
    while earlier[path[-1]] >= 0:
        path.append(earlier[path[-1]])
    return totals[path[0]], np.array(path[::-1])
