"""Each feature's processor time and peak memory in Python, at a usual length and ten times that."""

import resource
from pathlib import Path

from . import jobs
from .features import in_a_new_process, peak_megabytes

USUAL_BARS = 64
REPEATS = 2  # of the usual length, whose first run also pays for imports


def _processor_seconds() -> float:
    """With those of an engraver's process."""
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def _cost(name: str, bars: int, repeats: int) -> tuple[float, float]:
    jobs.warm_up(run := jobs.python())
    jobs.write_sources(Path(), bars)
    for _ in range(repeats):
        started = _processor_seconds()
        run(jobs.jobs(bars)[name])
    return _processor_seconds() - started, peak_megabytes()


def growth() -> list[list[str]]:
    rows = [[f"{USUAL_BARS} / {10 * USUAL_BARS} bars", "Seconds", "Ratio", "Peak MB", "Ratio"]]
    for name in jobs.jobs(1):
        seconds, peak = in_a_new_process(_cost, name, USUAL_BARS, REPEATS)
        more_seconds, more_peak = in_a_new_process(_cost, name, 10 * USUAL_BARS, 1)
        times = [f"{seconds:.2f} / {more_seconds:.2f}", f"{more_seconds / seconds:.1f}"]
        rows.append([name, *times, f"{peak:.0f} / {more_peak:.0f}", f"{more_peak / peak:.1f}"])
    return rows
