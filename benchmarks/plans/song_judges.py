"""What can be told of a whole song's form from its notes and markers."""

from collections.abc import Sequence, Set
from itertools import groupby, pairwise

import numpy as np
from numpy.typing import NDArray

from textmusic.core.instruments import DRUMS
from textmusic.core.midi_song import LOOP_END, LOOP_START

from .parts import Band, Note, fraction

Array = NDArray[np.float64]

STRETCH, FAR = 8, 16  # bars
SAME, DIFFERENT = 0.9, 0.75  # likenesses of harmony


def chroma(band: Band) -> Array:
    """How long each pitch class sounds in each half of each bar."""
    rows = [(n.start, n.start + n.length, n.pitch % 12) for p in band.pitched for n in p.notes]
    starts, ends, classes = np.array(rows, int).reshape(-1, 3).T
    edges = np.interp(np.arange(0, band.bars + 0.5, 0.5), range(band.bars + 1), band.lines)
    overlaps = np.minimum(ends, edges[1:, None]) - np.maximum(starts, edges[:-1, None])
    return (overlaps.clip(0) @ np.eye(12)[classes]).reshape(band.bars, 2, 12)


def cosines(rows: Array) -> Array:
    """Between each two rows. An empty row is like no other."""
    units = rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-9)
    return units @ units.T


def harmony_likeness(band: Band) -> Array:
    """Of each bar to each other, half by half."""
    halves = chroma(band)
    return (cosines(halves[:, 0]) + cosines(halves[:, 1])) / 2


def returning_share(likeness: Array) -> float:
    """The share of eight-bar stretches that come back far away, with other music between."""
    count = len(likeness) - STRETCH + 1
    if count <= FAR:
        return 0

    def stretches(turn: int) -> Array:
        """Each stretch against each other, with the first turned round by some bars."""
        offsets = (((bar + turn) % STRETCH, bar) for bar in range(STRETCH))
        return np.mean([likeness[a : a + count, b : b + count] for a, b in offsets], axis=0)

    # A loop that is entered a bar later is not other music.
    different = np.max([stretches(turn) for turn in range(STRETCH)], axis=0) < DIFFERENT
    returns = set()
    for first, second in np.argwhere(np.triu(stretches(0) >= SAME, FAR)).tolist():
        if different[first, first + STRETCH : second - STRETCH + 1].any():
            returns |= {first, second}
    return len(returns) / count


def section_returns(likeness: Array) -> bool:
    return returning_share(likeness) > 1 / 5


def looping_share(likeness: Array) -> float:
    """The share of the song in its longest loop of four bars or fewer."""
    longest = 0
    for period in range(1, 5):
        runs = groupby(np.diagonal(likeness, period) >= SAME)
        repeated = max((len(list(run)) for again, run in runs if again), default=0)
        if repeated >= period:
            longest = max(longest, period + repeated)
    return longest / len(likeness)


def is_stuck(likeness: Array) -> bool:
    return looping_share(likeness) > 0.4


def semitone_share(band: Band, after: int = STRETCH) -> float:
    """Minor seconds and major sevenths, in any octave, among pairs of notes that sound at once."""
    notes = sorted(note for part in band.pitched for note in part.notes if note.bar >= after)
    intervals: list[int] = []
    sounding: list[Note] = []
    for note in notes:
        sounding = [other for other in sounding if other.start + other.length > note.start]
        intervals += [(note.pitch - other.pitch) % 12 for other in sounding]
        sounding.append(note)
    return fraction(interval in (1, 11) for interval in intervals)


def overlap(bars: Sequence[Set[object]], lag: int) -> float:
    """The mean Jaccard overlap of bars so far apart, where either has notes."""
    pairs = zip(bars, bars[lag:], strict=False)
    return fraction(len(one & other) / len(one | other) for one, other in pairs if one or other)


def drum_likeness(band: Band, lag: int = 4) -> float | None:
    if not (kits := band.named([DRUMS])):
        return None
    return overlap([{(note.at, note.pitch) for note in notes} for notes in kits[0].by_bar], lag)


def sections(band: Band) -> list[tuple[str, range]]:
    """Each marker's name, in lower case and without a number, and its bars."""
    marks = [mark for mark in band.markers if mark[1] not in (LOOP_START, LOOP_END)]
    spans = pairwise([*marks, (band.bars, "")])
    return [(name.lower().rstrip(" 0123456789"), range(a, b)) for (a, name), (b, _) in spans]


def bars_of(band: Band, section: str) -> list[int]:
    return [bar for name, bars in sections(band) if name == section for bar in bars]


def chorus_is_fuller(band: Band) -> bool:
    """It has half a part more than the verse, or about as many and a tenth more notes."""
    verse, chorus = bars_of(band, "verse"), bars_of(band, "chorus")
    if not (verse and chorus):
        return False
    parts, notes = np.array(band.parts_by_bar()), np.array(band.notes_by_bar())
    joined = parts[chorus].mean() - parts[verse].mean()
    return bool(
        joined >= 0.5 or joined > -0.5 and notes[chorus].mean() >= 1.1 * notes[verse].mean()
    )


def ends_with_rhythm_section(band: Band) -> bool | None:
    """Whether the bass and the drums are heard in the last bar, if the band has either."""
    players = [parts for name in ("bass", DRUMS) if (parts := band.named([name]))]
    if not players:
        return None
    return all(any(band.bars - 1 in part.heard_in for part in parts) for parts in players)


def keeps_going(band: Band) -> bool:
    """Whether the last bar has three quarters as many notes and parts as the usual bar."""
    counts = (band.notes_by_bar(), band.parts_by_bar())
    return band.bars > 1 and all(own[-1] >= 0.75 * np.median(own[:-1]) for own in counts)
