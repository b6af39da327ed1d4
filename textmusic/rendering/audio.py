"""MIDI to WAV, on the user's sound font or the General MIDI one that pretty_midi installs."""

import io
import os
import wave
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial, reduce
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from midirenderer import render_wave_from

from ..core.limits import MAX_AUDIO_SECONDS
from ..core.midi_performance import MELODIC_CHANNELS, VOLUME, Performance, Track
from ..core.midi_song import loop_start
from ..core.theory import MusicError
from ..files import PathLike
from .looping import looped, sampler_chunk

RATE = 48000  # the synthesiser's only one
RELEASE_SECONDS = 2.0
PEAK = 0.89  # of full scale
_FULL_SCALE = 32767
_MOST_GAIN = 30
_HEADROOM = 0.7  # on each channel's volume, since the synthesiser would clip a loud band
_BLOCK = 2**15  # frames that are scaled at a time, so that no float copy of the whole is made


def find_sound_font(given: PathLike | None = None) -> Path:
    """The one given, or else the one that TEXTMUSIC_SOUND_FONT names, or else the default."""
    if not (name := given or os.environ.get("TEXTMUSIC_SOUND_FONT")):
        package = find_spec("pretty_midi")
        assert package and package.origin, "pretty_midi is a requirement"
        return Path(package.origin).with_name("TimGM6mb.sf2")
    if not (path := Path(name).expanduser()).is_file():
        raise MusicError(f"no sound font at {path}")
    with open(path, "rb") as file:
        header = file.read(12)
    if (header[:4], header[8:]) != (b"RIFF", b"sfbk"):
        raise MusicError(f"{path} is not a sound font: give a SoundFont 2 file (.sf2)")
    return path


class Mixer:
    """Renders a performance, or some of its tracks as they sound in the whole."""

    def __init__(self, performance: Performance, sound_font: Path) -> None:
        if performance.seconds() > MAX_AUDIO_SECONDS:
            raise MusicError(f"too long: audio is limited to {MAX_AUDIO_SECONDS // 60} minutes")
        self.performance, self.sound_font = performance, sound_font
        self._loop_start = loop_start(performance)
        self._gain: float | None = None

    def wav(self, tracks: Collection[int] | None = None) -> bytes:
        """48 kHz stereo, long enough for the last note to die away, or exactly a loop's bars.

        The whole peaks at a steady level. Some of its `tracks` get the same gain, so they add up.
        """
        if tracks is None or self._gain is None:
            samples = self._samples(self.performance.tracks)
            self._gain = level_gain(samples)
        if tracks is not None:
            samples = self._samples([self.performance.tracks[index] for index in tracks])
        if self._loop_start is None:
            return wav_file(samples, self._gain)
        loop = range(round(self.performance.seconds(self._loop_start) * RATE), len(samples))
        return wav_file(samples, self._gain, sampler_chunk(loop, RATE))

    def _samples(self, tracks: list[Track]) -> np.ndarray:
        own = replace(self.performance, tracks=tracks)
        play = partial(synthesise, sound_font=self.sound_font)
        return play(own) if self._loop_start is None else looped(own, self._loop_start, RATE, play)


def synthesise(performance: Performance, sound_font: Path) -> np.ndarray:
    """[frame, channel] on a 16-bit scale, not normalised, and `RELEASE_SECONDS` past the end.

    The synthesiser is native code, so it only ever gets MIDI that we have written.
    """
    end, resolution = performance.end, performance.resolution
    tempos = [change for change in performance.tempos if change[0] < end]
    tempos.append((end, 120.0))  # two quarters a second, for the tail
    tail = round(RELEASE_SECONDS * 2 * resolution)
    padded = Performance([], tempos, end=end + tail, resolution=resolution)
    groups = _passes([_turned_down(track, end) for track in performance.tracks])
    sounds = (_rendered(replace(padded, tracks=group).to_midi(), sound_font) for group in groups)
    frames = round(padded.seconds() * RATE)
    return reduce(partial(np.add, dtype=np.int32), (_sized(sound, frames) for sound in sounds))


def _sized(sound: np.ndarray, frames: int) -> np.ndarray:
    """The synthesiser sums the times between events, so its length can be a frame or so out."""
    lacking = frames - len(sound)
    return np.pad(sound, ((0, lacking), (0, 0))) if lacking > 0 else sound[:frames]


def _rendered(midi: bytes, sound_font: Path) -> np.ndarray:
    font = sound_font.read_bytes()
    try:
        rendered = render_wave_from(font, midi)
    except (KeyboardInterrupt, MemoryError):
        raise
    except BaseException as error:  # a panic in Rust is no Exception
        raise MusicError(f"cannot play the sound font {sound_font}: {error}") from None
    with wave.open(io.BytesIO(rendered)) as file:
        return np.frombuffer(file.readframes(file.getnframes()), "<i2").reshape(-1, 2)


def _passes(tracks: Sequence[Track]) -> Iterator[list[Track]]:
    """Groups that the synthesiser's 16 channels can each play at once. There is at least one."""
    melodic = [track for track in tracks if not track.is_drums]
    kits: dict[object, list[Track]] = {}
    for track in tracks:
        if track.is_drums:
            kits.setdefault((track.program, track.volume, *track.controls), []).append(track)
    drums, size = list(kits.values()), len(MELODIC_CHANNELS)
    for index in range(max(len(drums), -(-len(melodic) // size), 1)):
        kit = drums[index] if index < len(drums) else []
        yield melodic[index * size : (index + 1) * size] + kit


def _turned_down(track: Track, end: int) -> Track:
    """With headroom, and with nothing after `end` that would make the audio longer."""
    controls = [
        (
            tick,
            VOLUME + bytes([round(message[2] * _HEADROOM)]) if message[:2] == VOLUME else message,
        )
        for tick, message in track.controls
        if tick <= end
    ]
    pedals = [(down, min(up, end)) for down, up in track.pedals if down < end]
    volume = round(track.volume * _HEADROOM)
    return replace(track, volume=volume, controls=controls, pedals=pedals, lyrics=[], chords=[])


def level_gain(samples: np.ndarray) -> float:
    """What brings them to the usual peak."""
    loudest = max(int(samples.max(initial=1)), -int(samples.min(initial=0)))
    return min(PEAK * _FULL_SCALE / loudest, _MOST_GAIN)


def wav_file(samples: np.ndarray, gain: float, last_chunk: bytes = b"") -> bytes:
    output = io.BytesIO()
    with wave.open(output, "wb") as file:
        file.setparams((2, 2, RATE, len(samples), "NONE", ""))
        for start in range(0, len(samples), _BLOCK):
            block = samples[start : start + _BLOCK].astype(np.float32) * np.float32(gain)
            file.writeframesraw(np.rint(block).clip(-_FULL_SCALE, _FULL_SCALE).astype("<i2").data)
    output.write(last_chunk)
    size = output.tell() - 8
    output.seek(4)
    output.write(size.to_bytes(4, "little"))
    return output.getvalue()
