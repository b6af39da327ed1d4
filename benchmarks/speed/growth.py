"""Each feature's processor time and peak memory in Python, at a usual length and ten times that."""

import resource
from pathlib import Path

from textmusic import MusicError

from . import jobs
from .features import in_a_new_process, peak_megabytes

USUAL_BARS = 64


def _processor_seconds() -> float:
    """With those of an engraver's process."""
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def _cost(run: jobs.Run, name: str, bars: int) -> tuple[float, float]:
    jobs.write_sources(Path(), bars)
    started = _processor_seconds()
    run(jobs.jobs(bars)[name])
    return _processor_seconds() - started, peak_megabytes()


def _row(name: str) -> list[str]:
    _cost(run := jobs.python(), name, 8)  # which pays for the imports and the model
    seconds, peak = _cost(run, name, USUAL_BARS)
    try:
        more_seconds, more_peak = _cost(run, name, 10 * USUAL_BARS)
    except MusicError as error:
        return [name, f"{seconds:.2f}", f"refused: {error}", f"{peak:.0f}", ""]
    times = [f"{seconds:.2f} / {more_seconds:.2f}", f"{more_seconds / seconds:.1f}"]
    return [name, *times, f"{peak:.0f} / {more_peak:.0f}", f"{more_peak / peak:.1f}"]


def growth() -> list[list[str]]:
    heads = [f"{USUAL_BARS} / {10 * USUAL_BARS} bars", "Seconds", "Ratio", "Peak MB", "Ratio"]
    return [heads, *(in_a_new_process(_row, name) for name in jobs.jobs(1))]
