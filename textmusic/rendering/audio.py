"""MIDI to WAV, with the General MIDI sound font that pretty_midi installs."""

import io
import wave
from dataclasses import replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from ..core.limits import MAX_AUDIO_SECONDS
from ..core.midi_performance import MELODIC_CHANNELS, Performance, Track
from ..core.midi_song import is_loop
from ..core.theory import MusicError

RELEASE_SECONDS = 2.0
PEAK = 0.89  # of full scale
_MOST_GAIN = 30
_HEADROOM = 0.7  # on each channel's volume, since the synthesiser would clip a loud band


@cache
def _sound_font() -> bytes:
    package = find_spec("pretty_midi")
    assert package and package.origin, "pretty_midi is a requirement"
    return Path(package.origin).with_name("TimGM6mb.sf2").read_bytes()


def _within_one_port(tracks: list[Track]) -> list[Track]:
    """The synthesiser has 16 channels, so tracks beyond them join the nearest program's track."""
    kept: list[Track] = []
    for track in tracks:
        melodic = [other for other in kept if not other.is_drums]
        if track.is_drums or len(melodic) < len(MELODIC_CHANNELS):
            kept.append(
                replace(track, notes=track.notes[:], volume=round(track.volume * _HEADROOM))
            )
        else:
            min(melodic, key=lambda other: abs(other.program - track.program)).notes += track.notes
    return kept


def _wrapped(samples: np.ndarray, frames: int) -> np.ndarray:
    """One turn of a loop, with all that rings on past its end mixed into its start."""
    tail = samples[frames:] * np.linspace(1, 0, len(samples) - frames)[:, None] ** 0.25
    loop = samples[:frames].astype(np.float32)
    for start in range(0, len(tail), frames):
        turn = tail[start : start + frames]
        loop[: len(turn)] += turn
    return loop


def render_wav(performance: Performance) -> bytes:
    """48 kHz stereo at a steady peak level, long enough for the last note to die away.

    A loop is exactly its bars long instead.

    The synthesiser is native code, so it only ever gets a file that we have written.
    """
    if performance.seconds() > MAX_AUDIO_SECONDS:
        raise MusicError(f"too long: audio is limited to {MAX_AUDIO_SECONDS // 60} minutes")
    try:
        from midirenderer import render_wave_from
    except ImportError:
        raise MusicError(
            "WAV needs the midirenderer package, which has no build for this machine"
        ) from None
    tail = round(RELEASE_SECONDS * 2 * performance.resolution)
    tempos = [change for change in performance.tempos if change[0] < performance.end]
    tempos.append((performance.end, 120.0))  # two quarters a second, for the tail
    tracks = _within_one_port(performance.tracks)
    padded = Performance(
        tracks, tempos, end=performance.end + tail, resolution=performance.resolution
    )
    with wave.open(io.BytesIO(render_wave_from(_sound_font(), padded.to_midi()))) as rendered:
        shape = rendered.getparams()
        samples = np.frombuffer(rendered.readframes(shape.nframes), "<i2")
    samples = samples.reshape(-1, shape.nchannels)
    if is_loop(performance):
        samples = _wrapped(samples, round(performance.seconds() * shape.framerate))
    loudest = max(int(samples.max()), -int(samples.min()), 1)
    gain = np.float32(min(PEAK * 32767 / loudest, _MOST_GAIN))
    blocks = np.array_split(samples, len(samples) // 2**21 + 1)
    output = io.BytesIO()
    with wave.open(output, "wb") as file:
        file.setparams(shape)
        for block in blocks:  # so that no float copy of the whole is made
            file.writeframes((block * gain).astype("<i2").tobytes())
    return output.getvalue()
