"""How much of the time a piano has close intervals very low, as held by keys and by the pedal."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from textmusic import Piece
from textmusic.core.midi_damping import CLOSE, LOW
from textmusic.core.midi_performance import Performance


def muddy_share(performance: Performance) -> float:
    """Of its 32nd notes."""
    step = performance.resolution / 8
    roll = np.zeros((int(performance.end / step) + 1, 128), bool)
    for track in performance.tracks:
        for start, end, pitch, _ in track.notes:
            end = next((up for down, up in track.pedals if down <= end < up), end)
            roll[round(start / step) : round(end / step), pitch] = True
    pairs = [roll[:, :LOW] & roll[:, gap : LOW + gap] for gap in range(1, CLOSE + 1)]
    return float(np.any(pairs, axis=(0, 2)).mean())


def report(real: Sequence[Path], pieces: Sequence[Piece]) -> None:
    for name, performances in (
        ("real", [Piece(path.read_bytes()).performance for path in real]),
        ("as written", [piece.song.perform() for piece in pieces]),
        ("played", [piece.performance for piece in pieces]),
    ):
        share = np.mean(list(map(muddy_share, performances)))
        print(f"solo piano, {name}: mud for {share:.1%} of the time, in {len(performances)}")
