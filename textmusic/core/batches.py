"""Writing many pieces: in batches, or on several threads, as suits the engine."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import dataclass
from threading import Event, local
from typing import TypeVar

import numpy as np

from .grammar import Grammar
from .sampling import Sampling, sample
from .scoring import Logits, Scorer

T = TypeVar("T")
Item = TypeVar("Item")

_worker = local()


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

    def write(batch: slice) -> list[T]:
        scorer = new_scorer(batch)
        if stop := getattr(_worker, "stop", None):
            scorer = _Stoppable(scorer, stop)
        return sample(grammars[batch], scorer, sampling, rngs[batch], on_bar)

    return [made for own in side_by_side(write, batches, workers) for made in own]


def side_by_side(work: Callable[[Item], T], items: Sequence[Item], workers: int) -> list[T]:
    """`work` on each item, in threads. After Ctrl-C or an error, their sampling stops at once."""
    if min(len(items), workers) <= 1:
        return [work(item) for item in items]
    stop = Event()
    with ThreadPoolExecutor(workers, initializer=lambda: setattr(_worker, "stop", stop)) as pool:
        try:
            return list(pool.map(work, items))
        finally:
            stop.set()


@dataclass
class _Stoppable:
    """A scorer whose next step fails once `stop` is set."""

    scorer: Scorer
    stop: Event

    def logits(self, contexts: Mapping[int, list[int]]) -> Mapping[int, Logits]:
        if self.stop.is_set():
            raise CancelledError
        return self.scorer.logits(contexts)

    def end_guidance(self, piece: int) -> None:
        self.scorer.end_guidance(piece)
