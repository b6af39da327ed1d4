"""The sampling rules that every engine and front end shares.

The order is guidance, the grammar's mask, temperature, top-p, then the draw. Masking before
guidance would subtract infinities.
"""

import math
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from .grammar import Grammar, Steps
from .scoring import Logits, Scorer
from .theory import MusicError
from .vocabulary import START, Mask

T = TypeVar("T")

PLAN_GUIDANCE, PLAN_TEMPERATURE, PLAN_TOP_P = 1.5, 0.8, 0.9


@dataclass(frozen=True)
class Sampling:
    """
    Attributes:
        guidance: How far to push towards the caption. 1 turns guidance off. Up to `PLAN_GUIDANCE`,
            it ends with a tune's header, after which the caption tells the model nothing more.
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

    def for_piece(self, grammar: Grammar[Any]) -> "Sampling":
        """For a subclass whose scores depend on what a piece holds so far."""
        return self

    def scores(self, logits: Logits, allowed: NDArray[Any]) -> Logits:
        """The guided logits of the `allowed` ids."""
        conditioned = logits[0].take(allowed)
        if len(logits) == 1:
            return conditioned
        return guide(conditioned, logits[1].take(allowed), self.guidance, self.guidance_mix)


def guide(conditioned: Any, unconditioned: Any, scale: float, mix: float) -> Any:
    """Equation 2.1 of Miles (2023) with its terms collected, on arrays or tensors of logits."""
    return conditioned + mix * (scale - 1) * (conditioned - unconditioned)


def probabilities(
    logits: Logits, mask: Mask, sampling: Sampling
) -> tuple[NDArray[Any], NDArray[Any]]:
    """The ids that may be drawn, likeliest first, and their cumulative, unscaled weights.

    `logits` has the conditioned row, and under it the unconditioned one if guidance is on.
    """
    ids = mask.nonzero()[0]
    scores = sampling.scores(logits, ids)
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


def draw_for_plan(
    logits: Logits, mask: Mask, optional: Mask | None, sampling: Sampling, rng: np.random.Generator
) -> int:
    """A plan holds few tokens, and one odd choice spoils it, so the unlikely ones are left out.

    Of the `optional` tokens, the likeliest is taken if they are together likelier than not.
    """
    if optional is not None:
        ids, totals = probabilities(logits[:1], mask, replace(sampling, temperature=1, top_p=1))
        is_optional = optional[ids]
        if np.diff(totals, prepend=0)[is_optional].sum() > totals[-1] / 2:
            return int(ids[is_optional.argmax()])
        mask = mask & ~optional
    cautious = replace(
        sampling,
        guidance=min(sampling.guidance, PLAN_GUIDANCE),
        temperature=sampling.temperature * PLAN_TEMPERATURE,
        top_p=min(sampling.top_p, PLAN_TOP_P),
    )
    return draw(logits, mask, cautious, rng)


def make_rng(seed: int | None) -> np.random.Generator:
    if seed is not None and not (isinstance(seed, int | np.integer) and seed >= 0):
        raise MusicError(f"the seed must be a whole number from 0 up, not {seed!r}")
    return np.random.default_rng(seed)


def write_bars(
    grammars: Sequence[Grammar[T]],
    scorer: Scorer,
    sampling: Sampling,
    rngs: Sequence[np.random.Generator],
) -> Generator[tuple[int, Any], None, list[T]]:
    """Drive grammars side by side, and return what they made.

    Each bar is yielded as soon as it is complete, with the number of its grammar.
    """
    steps, told = [grammar.write() for grammar in grammars], [0] * len(grammars)
    masks: dict[int, Mask] = {}
    made: dict[int, T] = {}
    drawn: dict[int, Any] = dict.fromkeys(range(len(grammars)))  # None starts a generator
    # Plans have a stream of their own, so a seed gives the same notes under a plan that is given.
    plan_rngs = [rng.spawn(1)[0] for rng in rngs]
    samplings = [sampling.for_piece(grammar) for grammar in grammars]

    def next_token(piece: int, logits: Logits) -> int:
        grammar, sampling = grammars[piece], samplings[piece]
        if len(logits) > 1 and grammar.settled and sampling.guidance <= PLAN_GUIDANCE:
            scorer.end_guidance(piece)
            logits = logits[:1]
        rng = plan_rngs[piece] if grammar.planning else rngs[piece]
        if grammar.planning and grammar.cautious:
            return draw_for_plan(logits, masks[piece], grammar.optional, sampling, rng)
        return draw(logits, masks[piece], sampling, rng)

    while True:
        for piece, token in drawn.items():
            try:
                masks[piece] = steps[piece].send(token)
            except StopIteration as stop:
                made[piece] = stop.value
                masks.pop(piece, None)
            while told[piece] < len(grammars[piece].finished):
                told[piece] += 1
                yield piece, grammars[piece].finished[told[piece] - 1]
        if not masks:
            return [made[piece] for piece in range(len(grammars))]
        scored = scorer.logits({piece: grammars[piece].context for piece in masks})
        drawn = {piece: next_token(piece, logits) for piece, logits in scored.items()}


def sample(
    grammars: Sequence[Grammar[T]],
    scorer: Scorer,
    sampling: Sampling,
    rngs: Sequence[np.random.Generator],
    on_bar: Callable[[int], object] | None = None,
) -> list[T]:
    """Drive grammars to their ends. `on_bar` is told how many bars a piece has."""
    bars, done = write_bars(grammars, scorer, sampling, rngs), [0] * len(grammars)
    while True:
        try:
            piece, _ = next(bars)
        except StopIteration as stop:
            return stop.value
        done[piece] += 1
        if on_bar:
            on_bar(done[piece])


class FreeGrammar(Grammar[list[int]]):
    """No grammar at all, for measuring what a model has learned by itself."""

    def write(self) -> Steps[list[int]]:
        self.put(START, ("task", "compose"))
        yield from self.write_freely(self.budget, np.ones(len(self.vocabulary), dtype=bool))
        return self.output
