"""A performance as the model hears it: a song on the grid, with a way back to the ticks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..core.instruments import RANKS
from ..core.midi_grid import HEADROOM
from ..core.midi_performance import Performance, Track
from ..core.midi_song import GRID, Song, is_loop
from ..core.theory import METERS, Key, Meter, MusicError
from .arrange import arrange, find_melody, step_lines
from .band import band_of
from .form import find_sections, marked_sections
from .quantize import Array, Line, merged, snap
from .reader import instrument_of


class Clock:
    """Turns ticks into grid steps. A bar that is cut short, or is odd, gets the nearest meter."""

    def __init__(self, ticks: list[int], meters: Sequence[Meter], resolution: int) -> None:
        self.meters: list[Meter] = []
        for meter, length in zip(meters, np.diff(ticks).tolist(), strict=True):
            if meter not in METERS or length < 0.8 * 4 * resolution * meter.beats / meter.unit:
                meter = min(
                    METERS,
                    key=lambda m: abs(4 * resolution * m.beats / m.unit - length) + abs(m.unit - 4),
                )
            self.meters.append(meter)
        self._ticks = np.array([ticks[0] - resolution, *ticks])
        self._steps = np.array([-GRID, *step_lines(self.meters)])

    def steps(self, ticks: object) -> Array:
        return np.interp(np.asarray(ticks), self._ticks, self._steps)

    def ticks(self, steps: object) -> Array:
        return np.interp(np.asarray(steps), self._steps, self._ticks)


def loudness(volume: float) -> float:
    """What a channel's volume does to its velocities."""
    return min(max(volume / 105, 0.5), HEADROOM)


def line_of(track: Track, instrument: str, clock: Clock) -> Line:
    starts, ends, pitches, velocities = np.array(track.notes, dtype=np.int64).reshape(-1, 4).T
    line = Line(
        instrument,
        clock.steps(starts),
        clock.steps(ends),
        pitches,
        velocities.astype(float) * loudness(track.volume),
        track.name,
    )
    line.sustain(*clock.steps(np.array(track.pedals).reshape(-1, 2).T))
    return line


@dataclass
class Heard:
    """
    Attributes:
        tracks: For each part of the song, the indices of the performance's tracks that play it.
        bar_lines: In ticks, the closing one included.
        melody: The index of the track that has the melody, or is the nearest to it.
    """

    song: Song
    tracks: list[list[int]]
    bar_lines: list[int]
    clock: Clock
    melody: int | None


def lines_of(performance: Performance, clock: Clock) -> dict[int, Line]:
    """By their tracks' numbers, without sound effects."""
    lines = {
        index: line_of(track, instrument, clock)
        for index, track in enumerate(performance.tracks)
        if (instrument := instrument_of(track)) and track.notes
    }
    if not lines:
        raise MusicError("the piece has only sound effects, and no instrument")
    return lines


def usual_tempo(performance: Performance, bar_lines: Sequence[int]) -> float:
    return float(np.median([performance.tempo_at(tick) for tick in bar_lines[:-1]]))


def _stated_key(performance: Performance) -> Key | None:
    """Programs write C major when they know nothing, so that is no evidence."""
    return next((key for _, key in performance.keys[:1] if key != Key()), None)


def _snapped(performance: Performance) -> tuple[dict[int, Line], list[int], Clock]:
    ticks, meters = performance.bar_lines()
    clock = Clock(ticks, meters, performance.resolution)
    lines = lines_of(performance, clock)
    for line in lines.values():
        snap(line)
    return lines, ticks, clock


def listen(performance: Performance) -> Heard:
    """For editing: tracks of one instrument become one part."""
    lines, ticks, clock = _snapped(performance)
    found = find_melody(list(lines.values()), step_lines(clock.meters), least=0)
    melody = None if found is None else list(lines)[found]
    names = sorted({line.instrument for line in lines.values()}, key=RANKS.__getitem__)
    tracks = [[index for index, line in lines.items() if line.instrument == name] for name in names]
    parts = [merged([lines[index] for index in members]) for members in tracks]
    tuneful = (
        melody is not None and find_melody([lines[melody]], step_lines(clock.meters)) is not None
    )
    lead = names.index(lines[melody].instrument) if tuneful and melody is not None else None
    tempo = usual_tempo(performance, ticks)
    song = arrange(parts, clock.meters, tempo, lead, _stated_key(performance))
    return Heard(song, tracks, ticks, clock, melody)


def listen_for_plan(performance: Performance) -> Song:
    """As training hears a file: with a part for each player, and with its form."""
    lines, ticks, clock = _snapped(performance)
    parts, lead = band_of(list(lines.values()), step_lines(clock.meters))
    tempo = usual_tempo(performance, ticks)
    song = arrange(parts, clock.meters, tempo, lead, _stated_key(performance))
    song.sections = marked_sections(performance.markers, ticks) or find_sections(song)
    song.loop = is_loop(performance)
    return song
