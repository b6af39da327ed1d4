"""How often the pitched parts stand still, beside real songs."""

from collections.abc import Callable
from statistics import fmean
from typing import Any

from ..hub.loops_remi import bar_runs, beat_runs
from ..hub.prompt_textmusic import read_request
from ..hub.song_remi import Song
from ..model import Take
from .results import Result, mean
from .subject import Subject

_RUNS: dict[str, tuple[Callable[[Song], list[int]], tuple[int, ...]]] = {
    "bars": (bar_runs, (2, 3, 4, 8)),
    "beats": (beat_runs, (2, 3, 4, 5, 8, 16)),
}


def _within(runs: list[int], length: int) -> float:
    """The share of bars or beats that lie in a run of at least `length`."""
    return sum(run for run in runs if run >= length) / sum(runs)


def loops(subject: Subject) -> list[Result]:
    """Pieces are prompted with the real songs' captions, so that their genres match."""
    model = subject.composer.model
    if model.music_format != "midi":
        return []
    rows = subject.some(subject.held_out)
    real = [song for row in subject.held_out for song in subject.excerpts(row, 4)]
    results = []
    for guard in (True, False):
        songs = []
        for seed, row in enumerate(rows):
            take = Take(model, row.caption, read_request("", "midi"), model.sampling, seed)
            writer: Any = model.writer(take.request)
            writer.guard = guard
            songs.append(take.run(writer))
        for unit, (runs_of, lengths) in _RUNS.items():
            ours, theirs = [runs_of(song) for song in songs], [runs_of(song) for song in real]
            for length in lengths:
                name = f"{unit} in runs of {length} or more, guard {'on' if guard else 'off'}"
                results += mean(
                    name,
                    [_within(r, length) for r in ours],
                    "share",
                    fmean(_within(r, length) for r in theirs),
                )
    return results
