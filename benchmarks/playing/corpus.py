"""Real files by style, each as the song that the tokens keep, beside what was really played."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random

import numpy as np

from textmusic import MusicError
from textmusic.core.instruments import DRUMS, UNPITCHED
from textmusic.core.midi_cues import Array, Notes
from textmusic.core.midi_performance import Performance
from textmusic.core.midi_song import GRID, Song
from textmusic.data.cleaning import ON_GRID, bar_lines_of
from textmusic.midi.arrange import arrange, step_lines
from textmusic.midi.band import band_of
from textmusic.midi.controllers import with_controllers
from textmusic.midi.form import find_sections
from textmusic.midi.listen import Clock, lines_of, loudness, usual_tempo
from textmusic.midi.quantize import SAME_DRUM, snap
from textmusic.midi.reader import read_midi

CONFIGS = Path(__file__).parents[2] / "configs"
# By a Lakh file's first genre. Any other is pop.
GENRES = {
    "electronic": "electronic,eurodance,house,techno,trance,drum and bass,synthpop,hip hop,ambient",
    "rock": "rock,classic rock,alternative rock,hard rock,progressive rock,grunge,heavy metal,punk,"
    "thrash metal,blues rock,surf rock,rock and roll,new wave",
    "soul": "soul,r&b,funk,disco,motown,gospel,reggae,ska,latin,salsa",
    "jazz": "jazz,swing,jazz fusion,blues,bossa nova,easy listening,ragtime",
    "classical": "classical,baroque,opera,film score,new age,march",
}
STYLE_OF_GENRE = {genre: style for style, names in GENRES.items() for genre in names.split(",")}
_LEAST_BARS = 8

# Of each note as it was played. Times are in grid steps, and `late` is from the grid.
PLAYED = np.dtype([(name, "f4") for name in ("velocity", "loudness", "late", "end", "track")])


@dataclass
class Take:
    """
    Attributes:
        played: For each part, a row of `PLAYED` for each of its `Notes`.
        pedals: For each track, the steps at which its pedal goes down and up.
        settings: For each track, its controllers' values at its first note, by their messages.
    """

    style: str
    song: Song
    played: list[Array]
    pedals: list[Array]
    settings: list[dict[bytes, int]]


def milliseconds(song: Song) -> float:
    """Of a grid step."""
    return 60_000 / song.tempo / GRID


def files(folder: Path, held_out: bool) -> dict[str, list[Path]]:
    """By style, in a fixed random order. Held out are the validation and the test split."""
    splits = json.loads((CONFIGS / "midi-splits.json").read_text())
    apart = {*splits["validation"], *splits["test"]}
    rows = map(json.loads, (CONFIGS / "midi-lakh-labels.jsonl").read_text().splitlines())
    genres = {f"lakh/{row['file_name']}": row["genres"][0] for row in rows if row["genres"]}
    styles = {name: STYLE_OF_GENRE.get(genre, "pop") for name, genre in genres.items()}
    for style, pattern in (("piano", "pop909/*/*/*.mid"), ("drums", "groove/*/*/*_beat_*.mid")):
        styles |= {path.relative_to(folder).as_posix(): style for path in folder.glob(pattern)}
    names = sorted(name for name in styles if (name in apart) == held_out)
    Random(0).shuffle(names)
    found: dict[str, list[Path]] = {}
    for name in names:
        found.setdefault(styles[name], []).append(folder / name)
    return dict(sorted(found.items()))


def takes(style: str, paths: list[Path]) -> Iterator[Take]:
    """Less the files that training refuses as unreadable or off the grid."""
    for path in paths:
        try:
            yield take_of(style, path.read_bytes(), path)
        except MusicError:
            continue


def take_of(style: str, midi: bytes, path: Path = Path("none")) -> Take:
    document = read_midi(midi)
    performance = document.performance
    ticks, meters = bar_lines_of(performance, path)
    clock = Clock(ticks, meters, performance.resolution)
    bar_lines, lines, fits = step_lines(clock.meters), lines_of(performance, clock), []
    played: dict[tuple[str, int, int], tuple[float, ...]] = {}
    for index, line in lines.items():
        track, starts = performance.tracks[index], line.starts
        fits.append(snap(line))
        ends = clock.steps([note.end for note in track.notes])
        rows = zip(track.notes, line.starts.tolist(), starts.tolist(), ends.tolist(), strict=True)
        for note, step, start, end in rows:
            pitch = SAME_DRUM.get(note.pitch, note.pitch) if track.is_drums else note.pitch
            row = note.velocity, loudness(track.volume), start - step, end, index
            played.setdefault((line.instrument, int(step), pitch), row)
    sizes = [len(line.starts) for line in lines.values()]
    if np.average(fits, weights=sizes) < ON_GRID and style != "drums" or len(meters) < _LEAST_BARS:
        raise MusicError("off the grid, or too short")
    parts, lead = band_of(list(lines.values()), bar_lines)
    song = arrange(parts, clock.meters, usual_tempo(performance, ticks), lead)
    song.sections = find_sections(song)
    pedals = [clock.steps(np.array(track.pedals).reshape(-1, 2)) for track in performance.tracks]
    rows_of_parts = [_matched(Notes.of(song, part), played) for part in range(len(song.parts))]
    return Take(style, song, rows_of_parts, pedals, _settings(with_controllers(document)))


def _matched(notes: Notes, played: dict[tuple[str, int, int], tuple[float, ...]]) -> Array:
    name = notes.song.parts[notes.part]
    name = DRUMS if name in UNPITCHED else name
    keys = zip(notes.times.tolist(), notes.pitches.tolist(), strict=True)
    return np.array([played[name, time, pitch] for time, pitch in keys], PLAYED)


def _settings(performance: Performance) -> list[dict[bytes, int]]:
    return [
        {
            message[:2]: message[-1]
            for tick, message in track.controls
            if tick <= track.notes[0].start
        }
        for track in performance.tracks
    ]
