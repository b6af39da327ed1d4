"""Runs of an identical bar or beat in the pitched parts: the loops that small models fall into."""

from collections.abc import Sequence
from itertools import accumulate, groupby

from .instruments import UNPITCHED
from .midi_song import GRID, Song, SongBar, bar_steps, notes_of

# The longest runs that generation accepts. Drums, and a part beside one that moves, repeat freely.
LONGEST_BAR_RUN, LONGEST_BEAT_RUN = 1, 2
MEMORY_BARS = 4  # in which one run is allowed
RIFF = 2  # a band with one pitched part may have this many times as much

Content = tuple[tuple[int, int, int], ...]  # part, position and pitch


def _bar_content(parts: Sequence[str], bar: SongBar) -> Content:
    pitched = (
        (part, phrase) for part, phrase in enumerate(bar.phrases) if parts[part] not in UNPITCHED
    )
    return tuple((part, note[0], note[1]) for part, phrase in pitched for note in notes_of(phrase))


def _beat_contents(parts: Sequence[str], bar: SongBar) -> list[Content]:
    beat = int(bar.meter.pulse * GRID)
    beats: list[list[tuple[int, int, int]]] = [[] for _ in range(-(-bar_steps(bar.meter) // beat))]
    for part, position, pitch in _bar_content(parts, bar):
        beats[position // beat].append((part, position % beat, pitch))
    return [tuple(notes) for notes in beats]


def _runs(contents: Sequence[Content]) -> list[int]:
    """Silence is no loop: each silent bar or beat is a run of one."""
    runs: list[int] = []
    for content, group in groupby(contents):
        length = len(list(group))
        runs += [length] if content else [1] * length
    return runs


def bar_runs(song: Song, start: int = 0, stop: int | None = None) -> list[int]:
    return _runs([_bar_content(song.parts, bar) for bar in song.bars[start:stop]])


def beat_runs(song: Song, start: int = 0, stop: int | None = None) -> list[int]:
    return _runs(
        [beat for bar in song.bars[start:stop] for beat in _beat_contents(song.parts, bar)]
    )


def makes_loop(song: Song, index: int) -> bool:
    """Whether bar `index` ends a run that is too long, or that follows another too soon."""
    times = RIFF if sum(name not in UNPITCHED for name in song.parts) == 1 else 1
    start, beats = max(index - MEMORY_BARS, 0), len(_beat_contents(song.parts, song.bars[index]))
    for runs, own, longest in (
        (bar_runs(song, start, index + 1), 1, times * LONGEST_BAR_RUN),
        (beat_runs(song, start, index + 1), beats, times * LONGEST_BEAT_RUN),
    ):
        ends = zip(runs, accumulate(runs), strict=True)
        latest = max(run for run, end in ends if end > sum(runs) - own)
        if latest > longest or (latest > 1 and sum(run > 1 for run in runs) > times):
            return True
    return False
