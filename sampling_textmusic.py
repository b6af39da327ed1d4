"""The sampling rules that every engine and front end shares.

The order is guidance, the grammar's mask, temperature, top-p, then the draw. Masking before
guidance would subtract infinities.
"""

import math
from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from .theory_textmusic import MusicError
from .vocabulary_textmusic import END_ID, START, Mask
from .writer_textmusic import Steps, Writer

T = TypeVar("T")
Logits = NDArray[np.float32]


@dataclass(frozen=True)
class Sampling:
    """
    Attributes:
        guidance: How far to push towards the caption. 1 turns guidance off.
        guidance_mix: The share of the guided logits; the rest are the plain conditioned ones.
        temperature: 0 always takes the likeliest token.
        top_p: Draw from the likeliest tokens that together hold this much probability.
    """

    guidance: float = 1.5
    guidance_mix: float = 0.7
    temperature: float = 1.0
    top_p: float = 0.95

    def __post_init__(self) -> None:
        limits = {"guidance": 100, "guidance_mix": 1, "temperature": 100, "top_p": 1}
        for name, highest in limits.items():
            value = getattr(self, name)
            if not 0 <= value <= highest or (name == "top_p" and value == 0):
                raise MusicError(f"{name} must be between 0 and {highest}, not {value}")


def guide(conditioned: Any, unconditioned: Any, scale: float, mix: float) -> Any:
    """Equation 2.1 of Miles (2023), on arrays or tensors of logits."""
    guided = scale * (conditioned - unconditioned) + unconditioned
    return mix * guided + (1 - mix) * conditioned


def probabilities(
    logits: Logits, mask: Mask, sampling: Sampling
) -> tuple[NDArray[Any], NDArray[Any]]:
    """The ids that may be drawn, likeliest first, and their cumulative, unscaled weights.

    `logits` has the conditioned row, and under it the unconditioned one if guidance is on.
    """
    ids = mask.nonzero()[0]
    scores = logits[0].take(ids)
    if len(logits) > 1:
        scores = guide(scores, logits[1].take(ids), sampling.guidance, sampling.guidance_mix)
    order = scores.argsort()[::-1]
    scores = scores.take(order)
    totals = np.exp((scores - scores[0]) / max(sampling.temperature, 1e-6)).cumsum()
    if not math.isfinite(totals[-1]):
        raise MusicError("the model gave scores that are not numbers: its weights are damaged")
    kept = totals.searchsorted(sampling.top_p * totals[-1]) + 1
    return ids.take(order[:kept]), totals[:kept]


def draw(logits: Logits, mask: Mask, sampling: Sampling, rng: np.random.Generator) -> int:
    ids, totals = probabilities(logits, mask, sampling)
    return int(ids[min(totals.searchsorted(rng.random() * totals[-1]), len(ids) - 1)])


def make_rng(seed: int | None) -> np.random.Generator:
    if seed is not None and not (isinstance(seed, int | np.integer) and seed >= 0):
        raise MusicError(f"the seed must be a whole number from 0 up, not {seed!r}")
    return np.random.default_rng(seed)


class Scorer(Protocol):
    def logits(self, context: list[int]) -> Logits:
        """[rows, vocabulary], for the token after `context`."""


class CachedScorer:
    """A network with a cache of one sequence. It reads only what follows the part already seen."""

    def __init__(self) -> None:
        self.seen: list[int] = []

    def logits(self, context: list[int]) -> Logits:
        kept = min(len(self.seen), len(context) - 1)
        if context[:kept] != self.seen[:kept]:
            kept = next(
                i for i, (a, b) in enumerate(zip(context, self.seen, strict=False)) if a != b
            )
        self.seen[kept:] = fresh = context[kept:]
        return self.advance(kept, fresh)

    def advance(self, kept: int, ids: list[int]) -> Logits:
        """Forget all but the first `kept` tokens, then read `ids`."""
        raise NotImplementedError


class StackedScorer:
    """Takes the conditioned row from one network, and the unconditioned row from another."""

    def __init__(self, *scorers: Scorer) -> None:
        self.scorers = scorers

    def logits(self, context: list[int]) -> Logits:
        return np.concatenate([scorer.logits(context) for scorer in self.scorers])


def write_bars(
    writer: Writer[T], scorer: Scorer, sampling: Sampling, rng: np.random.Generator
) -> Generator[Any, None, T]:
    """Drive a writer, yielding each bar as soon as it is complete, and return what it made."""
    steps, told = writer.write(), 0
    try:
        mask = next(steps)
        while True:
            mask = steps.send(draw(scorer.logits(writer.context), mask, sampling, rng))
            if told < len(writer.finished):
                yield from writer.finished[told:]
                told = len(writer.finished)
    except StopIteration as stop:
        result: T = stop.value
    yield from writer.finished[told:]
    return result


def sample(
    writer: Writer[T],
    scorer: Scorer,
    sampling: Sampling,
    rng: np.random.Generator,
    on_bar: Callable[[int], object] | None = None,
) -> T:
    """Drive a writer to its end. `on_bar` is told how many bars are complete."""
    bars, done = write_bars(writer, scorer, sampling, rng), 0
    while True:
        try:
            next(bars)
        except StopIteration as stop:
            return stop.value
        if on_bar:
            on_bar(done := done + 1)


class FreeWriter(Writer[list[int]]):
    """No grammar at all, for measuring what a model has learned by itself."""

    def write(self) -> Steps[list[int]]:
        self.put(START, ("task", "compose"))
        anything = np.ones(len(self.vocabulary), dtype=bool)
        while len(self.output) < self.budget and self.output[-1] != END_ID:
            yield from self.pick(anything)
        return self.output
