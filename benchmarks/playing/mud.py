"""How much of the time a piano has close intervals very low, as held by keys and by the pedal."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from textmusic.core.midi_performance import Performance

LOW, CLOSE = 48, 4  # the lower note is under C3, and the other is a major third above at most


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


def report(real: Sequence[Performance], composed: Sequence[Performance]) -> None:
    print("| Solo piano, time with mud | Keys alone | With the pedal |")
    for name, own in (("Real", real), ("Composed", composed)):
        dry = [replace(p, tracks=[replace(t, pedals=[]) for t in p.tracks]) for p in own]
        cells = (f"{np.mean(list(map(muddy_share, each))):.1%}" for each in (dry, own))
        print(f"| {name} ({len(own)}) |", " | ".join(cells), "|")
