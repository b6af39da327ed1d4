"""transformers' interfaces beside `Composer`, on the same prompts and seeds."""

import time
from collections.abc import Callable
from functools import partial
from statistics import median
from typing import Any

from textmusic import Composer

from .jobs import pipelines
from .prompts import PROMPTS

ROUNDS = 3


def _seconds(write: Callable[..., object], prompts: list[str]) -> float:
    started = time.perf_counter()
    for seed, prompt in enumerate(prompts):
        write(prompt, seed=seed)
    return (time.perf_counter() - started) / len(prompts)


def _generate(pipeline: Any, prompt: str, seed: int) -> object:
    processor = pipeline.processor
    return processor.batch_decode(pipeline.model.generate(**processor(text=prompt), seed=seed))


def interfaces() -> list[list[str]]:
    rows = [["Model", "`Composer`, seconds", "`generate`, times as long", "Pipeline"]]
    rows[0] += ["Pipeline without ONNX Runtime"]
    for kind, pipeline in pipelines().items():
        ways = [Composer.load(kind).compose, partial(_generate, pipeline), pipeline]
        for write in ways:
            write("a warm-up", seed=0)
        rounds = [[_seconds(write, PROMPTS[kind]) for write in ways] for _ in range(ROUNDS)]
        ours, *others = map(median, zip(*rounds, strict=True))
        others.append(_seconds(partial(pipeline, engine="torch"), PROMPTS[kind]))
        rows.append([kind, f"{ours:.3f}", *(f"{seconds / ours:.2f}" for seconds in others)])
    return rows
