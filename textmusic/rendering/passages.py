"""A performance as audio a few seconds at a time, so that it is heard before it is all rendered.

A passage has the notes that start in it, each to the end of its release. Passages overlap and add
up to the whole, so there is no seam between them. Times are in milliseconds.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..core.midi_performance import SUSTAIN, Performance, PlayedNote, Track
from ..midi.tempo_map import TempoMap
from .audio import find_sound_font, level_gain, synthesise, wav_file

LONGEST_RING = 60_000  # a note is cut off this long after its passage ends
_RESOLUTION = 500  # at the default tempo, a tick is then a millisecond
_PROBE = 1000  # the length of the passage that the level is set by
_HEADROOM = 0.6  # for moments that turn out louder than that passage
_DOWN, _UP = SUSTAIN + b"\x7f", SUSTAIN + b"\x00"


class Passages:
    """`tracks` are the performance's, timed in milliseconds."""

    def __init__(self, performance: Performance) -> None:
        tempo_map = TempoMap(performance)
        self.tracks = [_in_milliseconds(track, tempo_map) for track in performance.tracks]
        self.end = round(1000 * performance.seconds())

    def wav(self, tracks: Iterable[int], start: int, stop: int, until: int, chase: bool) -> bytes:
        """
        Args:
            until: Where all notes are released, such as the end of a loop.
            chase: Whether notes that are being held at `start` are struck again there.
        """
        chosen = [self.tracks[index] for index in tracks]
        return wav_file(_samples(chosen, start, stop, until, chase), self._gain)

    @cached_property
    def _gain(self) -> float:
        """From the moment whose notes promise to be the loudest."""
        energy = Counter[int]()
        for track in self.tracks:
            for note in track.notes:
                energy[note.start // _PROBE] += (note.velocity * track.volume) ** 4
        start = _PROBE * max(energy, key=energy.__getitem__, default=0)
        stop = start + _PROBE
        return _HEADROOM * level_gain(_samples(self.tracks, start, stop, stop, chase=True))


def _in_milliseconds(track: Track, tempo_map: TempoMap) -> Track:
    """With its pedal among its controls, in order."""

    def times(ticks: ArrayLike) -> Any:
        return np.rint(1000 * tempo_map.seconds(ticks)).astype(int).tolist()

    spans = times([(note.start, note.end) for note in track.notes])
    notes = [
        PlayedNote(start, max(end, start + 1), note.pitch, note.velocity)
        for (start, end), note in zip(spans, track.notes, strict=True)
    ]
    pedalling = [each for down, up in track.pedals for each in ((down, _DOWN), (up, _UP))]
    changes = sorted([*track.controls, *pedalling], key=lambda change: change[0])
    moments = times([tick for tick, _ in changes])
    controls = [(moment, message) for moment, (_, message) in zip(moments, changes, strict=True)]
    return replace(track, notes=notes, pedals=[], controls=controls)


def _samples(tracks: list[Track], start: int, stop: int, until: int, chase: bool) -> np.ndarray:
    until = min(until, stop + LONGEST_RING)
    excerpts, end = [], start
    for track in tracks:
        held = chase and not track.is_drums
        notes = [
            n for n in track.notes if n.start < stop and (n.end - 1 if held else n.start) >= start
        ]
        if notes:
            release = min(_release(track, max(note.end for note in notes)), until)
            excerpts.append(_excerpt(replace(track, notes=notes), start, release))
            end = max(end, release)
    performance = Performance(excerpts, end=end - start, resolution=_RESOLUTION)
    return synthesise(performance, find_sound_font())


def _release(track: Track, time: int) -> int:
    """When a note that ends at `time` is let go by the pedal too."""
    is_down = False
    for moment, message in track.controls:
        if moment > time and not is_down:
            break
        if message[:2] == SUSTAIN:
            is_down = message[2] >= 64
            time = max(time, moment)
    return time + LONGEST_RING * is_down


def _excerpt(track: Track, start: int, release: int) -> Track:
    """Earlier controls all come at its start, so that it sounds as it does in the whole."""

    def moved(time: int) -> int:
        return min(max(time, start), release) - start

    notes = [note._replace(start=moved(note.start), end=moved(note.end)) for note in track.notes]
    controls = [(moved(time), message) for time, message in track.controls if time < release]
    return replace(track, notes=notes, controls=[*controls, (moved(release), _UP)])
