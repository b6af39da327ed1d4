"""A full band against the time that it plays for, and a five-minute jam against the real clock."""

import time
from concurrent.futures import ThreadPoolExecutor

from tests.samples import band
from textmusic import Composer
from textmusic.jam.band import Band
from textmusic.jam.players import FilePlayer
from textmusic.jam.session import Session
from textmusic.jam.stage import Stage

from .prompts import FULL_BAND

JAM_BARS = 150


def live() -> list[list[str]]:
    composer, rows = Composer.load("midi"), [["Measure", "Result"]]
    composer.compose(FULL_BAND, bars=1, seed=0)
    for bars in (32, 200):
        started = time.perf_counter()
        piece = composer.compose(FULL_BAND, bars=bars, seed=1)
        ratio, parts = (
            piece.seconds / (time.perf_counter() - started),
            len(piece.performance.tracks),
        )
        rows.append(
            [f"{bars} bars for {parts} parts at 120 BPM", f"{ratio:.0f} times as fast as it plays"]
        )
    group, player = Band(composer, FULL_BAND, seed=0), FilePlayer(band(0, JAM_BARS, jitter=12))
    session = Session(group, player, Stage(None, "piano"))
    with ThreadPoolExecutor(1) as composing:
        session.play(composing)
    name = f"A jam of {session.stage.recording().seconds():.0f} s with that band"
    return [*rows, [name, f"{session.late_bars} late bars of {session.bars}"]]
