"""The audio of a loop: exactly its bars, with no click where it is entered or goes round."""

import struct
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..core.midi_performance import Performance

_CROSSFADE = 0.03  # seconds
_EARLY = 1 / 8  # of a quarter: a note that is this little ahead of the loop is its first


def looped(
    performance: Performance, start: int, rate: int, play: Callable[[Performance], np.ndarray]
) -> np.ndarray:
    """What rings on past the end is mixed in at the tick `start`, to which the loop goes back.

    An introduction fades into the loop's last moments, so that it leads on just as they do.
    """
    first, frames = (round(performance.seconds(tick) * rate) for tick in (start, performance.end))
    intro, body = _parted(performance, start)
    loop = _wrapped(play(body)[first:], frames - first)
    if not first:
        return loop
    opening = play(intro)[:first].astype(np.float32)
    if size := min(round(_CROSSFADE * rate), first, len(loop)):
        opening[-size:] += np.linspace(0, 1, size)[:, None] * (loop[-size:] - opening[-size:])
    return np.concatenate([opening, loop])


def _parted(performance: Performance, start: int) -> tuple[Performance, Performance]:
    """The notes that are played once, and those that go round."""
    border = start - _EARLY * performance.resolution
    intro, body = [], []
    for track in performance.tracks:
        once = [n for n in track.notes if n.start < border or n.end <= start]
        again = [n for n in track.notes if n.start >= border and n.end > start]
        intro.append(replace(track, notes=[n._replace(end=min(n.end, start)) for n in once]))
        body.append(replace(track, notes=[n._replace(start=max(n.start, start)) for n in again]))
    return replace(performance, tracks=intro, end=start), replace(performance, tracks=body)


def _wrapped(samples: np.ndarray, frames: int) -> np.ndarray:
    """One turn of a loop, with all that rings on past its end mixed into its start."""
    tail = samples[frames:] * np.linspace(1, 0, len(samples) - frames)[:, None] ** 0.25
    loop = samples[:frames].astype(np.float32)
    for start in range(0, len(tail), frames) if frames else ():
        turn = tail[start : start + frames]
        loop[: len(turn)] += turn
    return loop


def sampler_chunk(frames: range, rate: int) -> bytes:
    """A WAV file's `smpl` chunk, with one endless forward loop. Its end is inclusive."""
    sampler = struct.pack("<9I", 0, 0, round(1e9 / rate), 60, 0, 0, 0, 1, 0)
    loop = struct.pack("<6I", 0, 0, frames.start, max(frames.stop - 1, 0), 0, 0)
    return b"smpl" + struct.pack("<I", len(sampler + loop)) + sampler + loop
