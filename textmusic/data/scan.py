"""Reading MIDI files in bulk, with symusic, and cleaning them into songs."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import symusic

from ..core.instruments import BY_PROGRAM, DRUMS, INSTRUMENTS, RANKS
from ..core.limits import MAX_BARS, MAX_NOTES
from ..core.midi_performance import Performance
from ..core.midi_song import GRID, Song
from ..core.theory import Meter, MusicError
from ..files import read_bytes
from ..midi.arrange import arrange, find_melody, step_lines
from ..midi.harmony import chroma
from ..midi.listen import Clock, loudness
from ..midi.quantize import Line, merged, snap

MIN_BARS = 4
ON_GRID = 0.78  # the share of onsets near the grid; chance gives 0.57
BEAT_FILE = (
    "beat_midi.txt"  # beside a file, as in POP909: a line for each beat, time first, downbeat last
)
SPARE_LEADS = (
    "alto sax",
    "flute",
    "clarinet",
    "synth lead",
    "violin",
    "vibraphone",
    "trumpet",
    "tenor sax",
)


@dataclass
class Scan:
    lines: list[Line]
    meters: list[Meter]
    tempo: float
    words: str  # lyrics and other text events


def open_score(path: Path) -> Any:
    data = read_bytes(path)
    try:
        score: Any = symusic.Score.from_midi(
            data[max(data.find(b"MThd", 0, 256), 0) :], sanitize_data=True
        )
    except (RuntimeError, ValueError) as error:
        raise MusicError(f"unreadable MIDI: {str(error).splitlines()[0]:.80}") from None
    if not score.note_num():
        raise MusicError("no notes")
    if (
        score.tpq <= 0
        or score.start() < 0
        or score.end() > 4 * MAX_BARS * score.tpq
        or score.note_num() > MAX_NOTES
    ):
        raise MusicError("too long: or its times are damaged")
    return score


def scan(path: Path) -> Scan:
    score = open_score(path)
    tempos = [(tempo.time, tempo.qpm) for tempo in score.tempos if tempo.mspq > 0]
    meters = [(m.time, Meter(m.numerator, m.denominator)) for m in score.time_signatures]
    if any(not meter.beats or not meter.unit for _, meter in meters):
        raise MusicError("unreadable meter")
    played = [(track, track.notes.numpy()) for track in score.tracks if len(track.notes)]
    end = (
        max(int((notes["time"] + notes["duration"]).max()) for _, notes in played) + score.tpq // 2
    )
    timing = Performance([], tempos, meters, [], end, score.tpq)
    ticks, bar_meters = timing.bar_lines()
    if (beats := path.with_name(BEAT_FILE)).exists():
        ticks, bar_meters = _annotated_bars(beats, timing)
    clock = Clock(ticks, bar_meters, score.tpq)
    to_steps = clock.steps
    lines = []
    for track, notes in played:
        instrument = DRUMS if track.is_drum else BY_PROGRAM.get(track.program)
        if instrument:
            controls, pedals = track.controls.numpy(), track.pedals.numpy()
            volumes = controls["value"][controls["number"] == 7]
            volume = loudness(np.percentile(volumes, 75)) if len(volumes) else 1
            starts, ends = to_steps(notes["time"]), to_steps(notes["time"] + notes["duration"])
            line = Line(
                instrument,
                starts,
                ends,
                notes["pitch"].astype(int),
                notes["velocity"] * float(volume),
                track.name,
            )
            line.sustain(to_steps(pedals["time"]), to_steps(pedals["time"] + pedals["duration"]))
            lines.append(line)
    words = "".join(lyric.text for track in score.tracks for lyric in track.lyrics)
    tempo = float(np.median([timing.tempo_at(tick) for tick in ticks]))
    return Scan(lines, clock.meters, tempo, words)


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


def clean_song(scanned: Scan, repairs: Counter[str]) -> Song:
    """One part for each instrument, on the grid, from the first bar of music to the last."""
    bar_lines = step_lines(scanned.meters)
    lines = [
        line.take((line.starts > -1) & (line.starts < bar_lines[-1] - 1)) for line in scanned.lines
    ]
    lines = [line for line in lines if len(line.starts) >= 4]
    if not lines:
        raise MusicError("no notes")
    fits = [snap(line) for line in lines]
    if np.average(fits, weights=[len(line.starts) for line in lines]) < ON_GRID:
        raise MusicError("off the grid")
    lines = _without_doubles(lines, repairs)
    if _out_of_step(lines, scanned.meters):
        raise MusicError("the bar lines are out of step with the harmony")
    lead = find_melody(lines, bar_lines)
    if lead is not None:
        melody, taken = lines[lead], {line.instrument for line in lines if line is not lines[lead]}
        spare = [name for name in SPARE_LEADS if name not in taken]
        if melody.instrument in taken and spare:  # or it would vanish into another part
            melody.instrument = spare[len(melody.starts) % len(spare)]
    names = sorted({line.instrument for line in lines}, key=RANKS.__getitem__)
    parts = [merged([line for line in lines if line.instrument == name]) for name in names]
    song = arrange(
        parts,
        scanned.meters,
        scanned.tempo,
        None if lead is None else names.index(lines[lead].instrument),
    )
    return _trimmed(song)


def _without_doubles(lines: list[Line], repairs: Counter[str]) -> list[Line]:
    """Drop a track that only doubles another, in any octave, or echoes it."""
    kept: list[tuple[Line, set[int]]] = []
    for line in sorted(
        lines, key=lambda line: (INSTRUMENTS[line.instrument].family != "bass", -len(line.starts))
    ):
        notes = (line.starts.astype(int) * 12 + line.pitches % 12).tolist()
        sample = notes[:: len(notes) // 48 + 1]
        doubles = line.instrument != DRUMS and any(
            sum(note - 12 * delay in others for note in sample) > 0.9 * len(sample)
            for other, others in kept
            if other.instrument != DRUMS and len(others) < 2 * len(notes)
            for delay in ((0, 3, 6, 9) if other.instrument == line.instrument else (0,))
        )
        if doubles:
            repairs["doubled track removed"] = 1
        else:
            kept.append((line, set(notes)))
    return [line for line, _ in kept]


def _out_of_step(lines: list[Line], meters: list[Meter]) -> bool:
    """Whether the harmony of a piece in 4/4 changes on beat 2 or 4 far more than on beat 1."""
    pitched = [line for line in lines if line.instrument != DRUMS]
    if not pitched or set(meters) != {Meter()} or len(meters) < 16:
        return False
    sound, _ = chroma(merged(pitched), np.arange(4 * len(meters) + 1.0) * GRID)
    change = np.abs(np.diff(sound, axis=0, prepend=sound[:1])).sum(1).reshape(-1, 4).mean(0)
    return bool(max(change[1], change[3]) > 1.25 * max(change[0], change[2]))


def _trimmed(song: Song) -> Song:
    """Without silence at either end, or a drummer's count-in."""
    pitched = [part for part, name in enumerate(song.parts) if name != DRUMS]

    def has_music(phrases: list[bytes]) -> bool:
        return any(phrases[part] for part in pitched) or sum(map(len, phrases)) > 4 * 6

    music = [index for index, bar in enumerate(song.bars) if has_music(bar.phrases)]
    if len(music) < MIN_BARS:
        raise MusicError(f"fewer than {MIN_BARS} bars")
    song.bars = song.bars[music[0] : music[-1] + 1]
    return song.select(
        [part for part in range(len(song.parts)) if any(bar.phrases[part] for bar in song.bars)]
    )
