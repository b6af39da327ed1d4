"""Where the player's notes come from: a MIDI input port, or a piece played against the clock."""

from collections import deque
from collections.abc import Iterable
from typing import Any, Protocol

import mido

from ..core.grammar import MAX_TEMPO, MIN_TEMPO
from ..core.midi_performance import TICKS_PER_QUARTER, Performance, without_overlaps
from ..core.request import Request
from ..core.theory import METERS, MusicError


class Player(Protocol):
    end: float  # the tick at which they stop
    audible: bool  # whether they make their own sound

    def messages(self, tick: int) -> Iterable[mido.Message]:
        """What has been played since the last call. It is now `tick`."""


class PortPlayer:
    end, audible = float("inf"), True

    def __init__(self, port: Any = None) -> None:
        self.port = port

    def messages(self, tick: int) -> Iterable[mido.Message]:
        return self.port.iter_pending() if self.port else ()


class FilePlayer:
    """Plays a piece's pitched notes in the band's time. A pickup leads into the second bar."""

    audible = False

    def __init__(self, performance: Performance) -> None:
        lines, meters = performance.bar_lines()
        meter = max(meters, key=meters.count) if len(set(meters)) > 1 else meters[0]
        if meter not in METERS or set(meters[1:-1]) - {meter}:
            raise MusicError("the band needs a piece that stays in one of the usual meters")
        scale = TICKS_PER_QUARTER / performance.resolution
        late = max(int(meter.quarters * TICKS_PER_QUARTER) - lines[1] * scale, 0)
        tempo = min(max(round(performance.tempo_at(0)), MIN_TEMPO), MAX_TEMPO)
        self.usual = Request(meters=(meter,), tempo=(tempo, tempo))
        self.end = late + performance.end * scale
        notes = [note for track in performance.tracks if not track.is_drums for note in track.notes]
        self.events = deque(
            sorted(
                (late + tick * scale, velocity, note.pitch)
                for note in without_overlaps(notes)
                for tick, velocity in ((note.start, note.velocity), (note.end, 0))
            )
        )

    def messages(self, tick: int) -> Iterable[mido.Message]:
        while self.events and self.events[0][0] <= tick:
            _, velocity, pitch = self.events.popleft()
            yield mido.Message("note_on", note=pitch, velocity=velocity)
