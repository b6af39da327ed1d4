"""In the rendered audio: how far the melody stands out, and how nearly stems add up to the mix."""

import io
import wave
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from benchmarks.playing.font import energies
from textmusic import Piece
from textmusic.core.midi_cues import Array, Notes
from textmusic.core.midi_grid import nearest_ticks
from textmusic.core.midi_performance import Performance
from textmusic.core.midi_song import GRID, Song
from textmusic.rendering.audio import RATE, find_sound_font, synthesise

WINDOW = 0.1  # seconds
AUDIBLE = -6  # decibels beside all the rest


def melody_margin(song: Song, performance: Performance) -> float:
    """Decibels of the melody over all else, in the windows in which one of its notes is held."""
    assert song.lead_part is not None
    home = next(number for number, parts in enumerate(song.players()) if song.lead_part in parts)
    written, track = Notes.of(song, song.lead_part), performance.tracks[home]
    ticks = written.times * performance.resolution // GRID
    places = set(zip(ticks.tolist(), written.pitches.tolist(), strict=True))
    starts = nearest_ticks(np.array([note.start for note in track.notes]), performance.resolution)
    melody = [n for n, at in zip(track.notes, starts, strict=True) if (at, n.pitch) in places]
    rest = performance.tracks[:]
    rest[home] = replace(track, notes=sorted(set(track.notes) - set(melody)))
    own, others = (
        energies(
            synthesise(replace(performance, tracks=t), find_sound_font()), round(WINDOW * RATE)
        )
        for t in ([replace(track, notes=melody)], rest)
    )
    held = np.zeros(len(own), bool)
    for note in melody:
        first, last = (int(performance.seconds(tick) / WINDOW) for tick in note[:2])
        held[first : last + 1] = True
    return float(10 * np.log10(own[held].sum() / (others[held].sum() + 1)))


def _samples(wav: bytes) -> Array:
    with wave.open(io.BytesIO(wav)) as file:
        return np.frombuffer(file.readframes(-1), "<i2").astype(np.int32)


def stems_error(piece: Piece) -> float:
    """Decibels of the difference between the mix and the sum of its stems, beside the mix."""
    mix = _samples(piece.wav())
    difference = mix - sum(_samples(stem.wav()) for stem in piece.stems())
    return float(20 * np.log10((difference.std() + 1e-3) / mix.std()))


def report(pieces: Sequence[Piece]) -> None:
    tuneful = [p for p in pieces if p.song.lead_part is not None and len(p.song.parts) > 1]
    for name, performances in (
        ("unmixed", [piece.song.perform() for piece in tuneful]),
        ("mixed", [piece.sounded for piece in tuneful]),
    ):
        margins = np.array(list(map(melody_margin, (p.song for p in tuneful), performances)))
        print(f"melody, {name}: median {np.median(margins):.1f} dB, least {margins.min():.1f} dB,")
        print(f"  {sum(margins > AUDIBLE)} of {len(margins)} above {AUDIBLE} dB", flush=True)
    errors = [stems_error(piece) for piece in pieces[::3]]
    print(f"stems of {len(errors)}: median {np.median(errors):.0f} dB, most {max(errors):.0f} dB")
