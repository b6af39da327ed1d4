"""Cleaning a MIDI file into a song to train on, or saying why it cannot be one."""

from collections import Counter
from pathlib import Path

import numpy as np

from ..core.instruments import INSTRUMENTS, UNPITCHED
from ..core.midi_performance import Performance
from ..core.midi_song import GRID, Song
from ..core.theory import Meter, MusicError
from ..midi.arrange import arrange, step_lines
from ..midi.band import band_of
from ..midi.form import find_sections
from ..midi.harmony import chroma
from ..midi.listen import Clock, lines_of, usual_tempo
from ..midi.quantize import Line, merged, snap

MIN_BARS = 4
ON_GRID = 0.78  # the share of onsets near the grid; chance gives 0.57
# Beside a file, as in POP909: a line for each beat, with its time first and its downbeat mark last.
BEAT_FILE = "beat_midi.txt"


def bar_lines_of(performance: Performance, path: Path) -> tuple[list[int], list[Meter]]:
    """Those of the beat file beside `path`, if there is one, and otherwise the file's own."""
    beats = path.with_name(BEAT_FILE)
    return _annotated_bars(beats, performance) if beats.exists() else performance.bar_lines()


def _annotated_bars(path: Path, timing: Performance) -> tuple[list[int], list[Meter]]:
    try:
        table = np.loadtxt(path, ndmin=2)
    except ValueError as error:
        raise MusicError(f"unreadable {BEAT_FILE}: {error}") from None
    known = sorted({0, *(tick for tick, _ in timing.tempos), 2 * timing.end})
    ticks = np.interp(table[:, 0], [timing.seconds(tick) for tick in known], known)
    downbeats = np.flatnonzero(table[:, -1] == 1)
    if len(downbeats) < MIN_BARS:
        raise MusicError(f"fewer than {MIN_BARS} bars")
    return np.round(ticks[downbeats]).astype(int).tolist(), [
        Meter(int(n), 4) for n in np.diff(downbeats)
    ]


def clean_song(performance: Performance, path: Path, repairs: Counter[str]) -> Song:
    """A part for each player, on the grid, from the first bar of music to the last."""
    ticks, meters = bar_lines_of(performance, path)
    clock = Clock(ticks, meters, performance.resolution)
    bar_lines = step_lines(clock.meters)
    lines = [
        line.take((line.starts > -1) & (line.starts < bar_lines[-1] - 1))
        for line in lines_of(performance, clock).values()
    ]
    lines = [line for line in lines if len(line.starts) >= 4]
    if not lines:
        raise MusicError("no notes")
    fits = [snap(line) for line in lines]
    if np.average(fits, weights=[len(line.starts) for line in lines]) < ON_GRID:
        raise MusicError("off the grid")
    lines = _without_doubles(lines, repairs)
    if _out_of_step(lines, clock.meters):
        raise MusicError("the bar lines are out of step with the harmony")
    parts, lead = band_of(lines, bar_lines)
    song = _trimmed(arrange(parts, clock.meters, usual_tempo(performance, ticks), lead))
    song.sections = find_sections(song)
    return song


def _without_doubles(lines: list[Line], repairs: Counter[str]) -> list[Line]:
    """Drop a track that only doubles another, in any octave, or echoes it."""
    kept: list[tuple[Line, set[int]]] = []
    for line in sorted(
        lines, key=lambda line: (INSTRUMENTS[line.instrument].family != "bass", -len(line.starts))
    ):
        notes = (line.starts.astype(int) * 12 + line.pitches % 12).tolist()
        sample = notes[:: len(notes) // 48 + 1]
        doubles = line.instrument not in UNPITCHED and any(
            sum(note - 12 * delay in others for note in sample) > 0.9 * len(sample)
            for other, others in kept
            if other.instrument not in UNPITCHED and len(others) < 2 * len(notes)
            for delay in ((0, 3, 6, 9) if other.instrument == line.instrument else (0,))
        )
        if doubles:
            repairs["doubled track removed"] = 1
        else:
            kept.append((line, set(notes)))
    return [line for line, _ in kept]


def _out_of_step(lines: list[Line], meters: list[Meter]) -> bool:
    """Whether the harmony of a piece in 4/4 changes on beat 2 or 4 far more than on beat 1."""
    pitched = [line for line in lines if line.instrument not in UNPITCHED]
    if not pitched or set(meters) != {Meter()} or len(meters) < 16:
        return False
    sound, _ = chroma(merged(pitched), np.arange(4 * len(meters) + 1.0) * GRID)
    change = np.abs(np.diff(sound, axis=0, prepend=sound[:1])).sum(1).reshape(-1, 4).mean(0)
    return bool(max(change[1], change[3]) > 1.25 * max(change[0], change[2]))


def _trimmed(song: Song) -> Song:
    """Without silence at either end, or a drummer's count-in."""
    pitched = [part for part, name in enumerate(song.parts) if name not in UNPITCHED]

    def has_music(phrases: list[bytes]) -> bool:
        return any(phrases[part] for part in pitched) or sum(map(len, phrases)) > 4 * 6

    music = [index for index, bar in enumerate(song.bars) if has_music(bar.phrases)]
    if len(music) < MIN_BARS:
        raise MusicError(f"fewer than {MIN_BARS} bars")
    song.bars = song.bars[music[0] : music[-1] + 1]
    return song.select(
        [part for part in range(len(song.parts)) if any(bar.phrases[part] for bar in song.bars)]
    )
