"""Writing many pieces: in batches, or on several threads, as suits the engine."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import dataclass
from threading import Event
from typing import TypeVar

import numpy as np

from .grammar import Grammar
from .sampling import Sampling, sample
from .scoring import Logits, Scorer

T = TypeVar("T")


def sample_in_batches(
    grammars: Sequence[Grammar[T]],
    new_scorer: Callable[[slice], Scorer],
    sampling: Sampling,
    rngs: Sequence[np.random.Generator],
    batch_size: int,
    workers: int,
    on_bar: Callable[[int], object] | None = None,
) -> list[T]:
    """`new_scorer` gives one for a slice of the pieces. `workers` of them run at once."""
    batches = [slice(start, start + batch_size) for start in range(0, len(grammars), batch_size)]
    stop = Event()

    def write(batch: slice) -> list[T]:
        scorer = _Stoppable(new_scorer(batch), stop)
        return sample(grammars[batch], scorer, sampling, rngs[batch], on_bar)

    if min(len(batches), workers) <= 1:
        return [made for batch in batches for made in write(batch)]
    with ThreadPoolExecutor(workers) as pool:
        try:
            return [made for own in pool.map(write, batches) for made in own]
        finally:
            stop.set()  # after Ctrl-C or an error, the pool would wait for whole pieces


@dataclass
class _Stoppable:
    """A scorer whose next step fails once `stop` is set."""

    scorer: Scorer
    stop: Event

    def logits(self, contexts: Mapping[int, list[int]]) -> Mapping[int, Logits]:
        if self.stop.is_set():
            raise CancelledError
        return self.scorer.logits(contexts)
