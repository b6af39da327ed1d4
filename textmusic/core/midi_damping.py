"""Where a piano's notes ring on, and where low ones that lie close must stop, or make mud.

The tokens write a pedalled note as a long one, so a broken chord would pile up whatever its shape.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .midi_cues import Array, Notes, means_by

LOW, CLOSE = 48, 4  # the lower note is under C3, and the other is a major third above at most
_NEVER = 2**31


def ringing_bars(notes: Notes) -> Array:
    """Those in which half of a hand's onsets or more come while an earlier note of it is held."""
    held_until = np.maximum.accumulate(np.append(0, notes.times + notes.durations))
    rings, bars = (held_until[:-1] > notes.times)[notes.firsts], notes.bars[notes.firsts]
    return np.unique(bars[means_by(bars, rings) >= 0.5])


def _clashes(notes: Notes) -> Array:
    """For each note, the step at which a later one first makes mud with it."""
    clashes = np.full(len(notes.times), _NEVER)
    for pitch in np.unique(notes.pitches[notes.pitches < LOW + CLOSE]):
        own, gaps = notes.pitches == pitch, np.abs(notes.pitches - pitch)
        is_close = (gaps > 0) & (gaps <= CLOSE) & (np.minimum(notes.pitches, pitch) < LOW)
        times = np.append(notes.times[is_close], _NEVER)
        clashes[own] = times[np.searchsorted(times, notes.times[own], "right")]
    return clashes


def damped(notes: Notes) -> Notes:
    """Each is let go when it would make mud. Notes that are struck together are meant so."""
    return replace(notes, durations=np.minimum(notes.durations, _clashes(notes) - notes.times))


def pedal_changes(hands: Sequence[Notes], usual: Sequence[int]) -> list[int]:
    """The `usual` steps, and those at which the pedal would otherwise hold a note into mud."""
    ends = np.concatenate([notes.times + notes.durations for notes in hands])
    clashes = np.concatenate([_clashes(notes) for notes in hands])
    near = clashes < usual[-1]
    moments = [*zip(clashes[near].tolist(), ends[near].tolist(), strict=True)]
    changes = [usual[0]]
    for step, end in sorted(moments + [(step, _NEVER) for step in usual]):
        if min(step, end) > changes[-1]:
            changes.append(step)
    return changes
