"""Each feature through each interface, on a small and a large input.

Each interface has a process of its own, and is timed once its models are loaded. A command is timed
whole.
"""

import os
import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from . import jobs

SIZES = (8, 64)  # bars
INTERFACES = (jobs.python, jobs.command, jobs.generate, jobs.pipeline, jobs.pipeline_on_pytorch)


def in_a_new_process(function: Callable[..., Any], *arguments: Any) -> Any:
    """It runs in an empty folder."""
    with (
        TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, get_context("spawn"), os.chdir, [folder]) as pool,
    ):
        return pool.submit(function, *arguments).result()


def peak_megabytes() -> float:
    peaks = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return max(usage.ru_maxrss for usage in peaks) / 1024


def _column(interface: Callable[[], jobs.Run]) -> list[str]:
    jobs.warm_up(run := interface())
    times: dict[str, list[str]] = {name: [] for name in jobs.jobs(1)}
    for bars in SIZES:
        jobs.write_sources(Path(), bars)
        for name, job in jobs.jobs(bars).items():
            started = time.perf_counter()
            if run(job):
                times[name].append(f"{time.perf_counter() - started:.2f}")
    cells = [" / ".join(own) for own in times.values()]
    return [interface.__name__.replace("_", " "), *cells, f"{peak_megabytes():.0f}"]


def features() -> list[list[str]]:
    columns = [["Seconds, for 8 / 64 bars", *jobs.jobs(1), "Peak memory, MB"]]
    columns += [in_a_new_process(_column, interface) for interface in INTERFACES]
    return [list(row) for row in zip(*columns, strict=True)]
