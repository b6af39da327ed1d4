"""The clock of a jam. It never waits for the band, which composes on another thread."""

import time
from collections import deque
from concurrent.futures import Executor, Future
from itertools import count
from typing import Any

from ..core.midi_performance import TICKS_PER_QUARTER, PlayedNote
from ..core.midi_song import Song, SongBar
from .band import Band
from .ear import LONGEST_CYCLE, HeardBar, hear
from .players import Player
from .stage import Stage

POLL_SECONDS = 0.001
LISTENING_SHARE = 0.75  # of a bar, which the band hears before it writes the next
MARGIN = 3  # it starts sooner if this many times its slowest recent bar would not fit


class Session:
    """
    Attributes:
        bars, late_bars: How many were played, and how many of those were the bar before over again.
    """

    def __init__(self, band: Band, player: Player, stage: Stage, clock: Any = time) -> None:
        self.band, self.player, self.stage, self.clock = band, player, stage, clock
        self.bars = self.late_bars = 0
        self._costs = deque([0.0], maxlen=16)
        self._heard: dict[int, HeardBar] = {}  # by the tick of its bar line

    def play(
        self, composing: Executor, bars: int | None = None, seconds: float | None = None
    ) -> None:
        """Until a limit, the player's end or an exception. No note is left sounding."""
        song, coming = self.band.next_bar([]), None
        recent: deque[tuple[int, SongBar]] = deque(maxlen=2)
        tick, began = 0, self.clock.monotonic()
        line = began  # the time of the bar line
        try:
            for self.bars in count(1):
                length = int(song.bars[0].meter.quarters * TICKS_PER_QUARTER)
                duration = 60 * length / (TICKS_PER_QUARTER * song.tempo)
                self.stage.cue(song, tick, self.band.quantize)
                recent.append((tick, song.bars[0]))
                listening = min(LISTENING_SHARE, 1 - MARGIN * max(self._costs) / duration)
                self._keep_time(line, duration, tick, length, listening)
                last = self.bars == bars or tick + length >= self.player.end
                last = last or line + duration - began >= (seconds or float("inf"))
                if not (coming or last):
                    coming = composing.submit(self._compose, self.stage.played_lately(), [*recent])
                self._keep_time(line, duration, tick, length, 1)
                if last:
                    return
                tick, line = tick + length, line + duration
                song, coming = self._next(song, coming)
        finally:
            self.stage.silence()

    def _next(self, song: Song, coming: Any) -> tuple[Song, Future[Song] | None]:
        if coming.done():
            return coming.result(), None
        self.late_bars += 1
        return song, coming

    def _keep_time(
        self, line: float, duration: float, tick: int, length: int, until: float
    ) -> None:
        """Play and listen until the share `until` of a bar has gone by."""
        while True:
            share = (self.clock.monotonic() - line) / duration
            self.stage.advance(tick + min(int(share * length), length - 1))
            for message in self.player.messages(self.stage.now):
                self.stage.receive(message, echo=not self.player.audible)
            if share >= until:
                return
            self.clock.sleep(POLL_SECONDS)

    def _compose(self, notes: list[PlayedNote], recent: list[tuple[int, SongBar]]) -> Song:
        """The bar before the current one is heard again, now that it is whole."""
        started = self.clock.monotonic()
        for tick, bar in recent:
            self._heard[tick] = hear(notes, tick, bar.meter, bar.key)
        self._heard = dict(list(self._heard.items())[-3 * LONGEST_CYCLE :])
        song = self.band.next_bar(list(self._heard.values()))
        self._costs.append(self.clock.monotonic() - started)
        return song
