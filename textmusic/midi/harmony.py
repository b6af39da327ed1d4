"""Keys and chords, estimated from the notes."""

from collections.abc import Sequence

import numpy as np

from ..core.midi_performance import Performance
from ..core.midi_song import SONG_QUALITIES
from ..core.theory import QUALITIES, Chord, Key, nearest_spelling, pitch_class
from .quantize import Array, Integers, Line

# How much of the sound, and of the bass line, each degree above the tonic has in popular music.
_MAJOR = (20, 1, 12, 1.5, 15, 10, 1.5, 19, 1.5, 10, 2.5, 7)
_MINOR = (21, 1.2, 9, 14, 1.5, 11, 1.3, 19, 7, 2, 11, 2.2)
_MAJOR_BASS = (28, 1, 9, 1.5, 8, 17, 1, 19, 1.5, 10, 2.5, 2.5)
_MINOR_BASS = (32, 1.2, 3, 8, 1, 12, 1, 15, 12, 1.5, 11, 1.2)
_KEY_CHANGE = 5.0  # in half bars' worth of log likelihood
_STATED_KEY = 0.2
_CHORD_CHANGE = 0.06
_RARITY = {"": 0.0, "m": 0.0, "7": 0.035, "m7": 0.035, "maj7": 0.05, "dim": 0.05, "sus4": 0.055}


def _rotations(profiles: Sequence[Sequence[float]]) -> Array:
    """[profile * 12 + root, pitch class]"""
    return np.array(
        [np.roll(profile, root) for profile in profiles for root in range(12)], dtype=float
    )


_KEY_PROFILES = np.log(_rotations([_MAJOR, _MINOR]) / 100)
_BASS_PROFILES = np.log(_rotations([_MAJOR_BASS, _MINOR_BASS]) / 100)
_TEMPLATES = _rotations([[step in QUALITIES[q] for step in range(12)] for q in SONG_QUALITIES])
_TEMPLATES /= np.linalg.norm(_TEMPLATES, axis=1, keepdims=True)


def _sounding(line: Line, edges: Array, weights: Array) -> Array:
    """[span, pitch class]: the weighted time that each pitch class sounds between `edges`."""
    size = int(edges[-1]) + 1
    changes = np.zeros((size + 1) * 12)
    for times, sign in ((line.starts, 1), (np.maximum(line.ends, line.starts + 3), -1)):
        cells = np.clip(np.round(times), 0, size).astype(int) * 12 + line.pitches % 12
        changes += sign * np.bincount(cells, weights, len(changes))
    totals = np.vstack([np.zeros(12), changes.reshape(-1, 12).cumsum(0).cumsum(0)])
    return np.maximum(np.diff(totals[edges.astype(int)], axis=0), 0)


def chroma(line: Line, edges: Array) -> tuple[Array, Array]:
    """What sounds in each span, and what sounds low in it. Each row sums to 1, or to 0."""
    floor = np.percentile(line.pitches, 5)
    lowness = np.exp(-np.maximum(line.pitches - floor, 0) / 5)
    rows = (_sounding(line, edges, weights) for weights in (1 + lowness, lowness))
    everything, bass = (np.round(r, 6) / np.maximum(r.sum(1, keepdims=True), 1e-3) for r in rows)
    return everything, bass


def best_path(scores: Array, change_cost: float) -> Integers:
    """The states, [step, state] to [step], with the highest total when each change costs."""
    totals = np.empty_like(scores)
    totals[0] = scores[0]
    for step in range(1, len(scores)):
        totals[step] = scores[step] + np.maximum(
            totals[step - 1], totals[step - 1].max() - change_cost
        )
    best, path = totals.argmax(1), np.empty(len(scores), dtype=np.int64)
    state = best[-1]
    for step in reversed(range(len(scores))):
        if totals[step, state] < totals[step, best[step]] - change_cost:
            state = best[step]
        path[step] = state
    return path


def estimate_keys(sound: Array, bass: Array, stated: Key | None = None) -> list[Key]:
    """A key for each span. The file's `stated` key decides where the notes leave it open."""
    scores = sound @ _KEY_PROFILES.T + 0.5 * bass @ _BASS_PROFILES.T
    if stated:
        scores[:, 12 * stated.is_minor + pitch_class(stated.tonic)] += _STATED_KEY
    path = best_path(scores, _KEY_CHANGE)
    keys = {}
    for state in set(path.tolist()):
        minor, tonic = divmod(state, 12)
        degrees = np.roll(sound[path == state].sum(0), -tonic)
        if minor:
            mode = "dorian" if degrees[9] > 2.5 * degrees[8] + 0.01 * degrees.sum() else "minor"
        else:
            mode = (
                "mixolydian" if degrees[10] > 2.5 * degrees[11] + 0.01 * degrees.sum() else "major"
            )
        keys[state] = Key(nearest_spelling(7 * tonic, 3 if minor else 0), mode)
    return [keys[state] for state in path.tolist()]


def pitch_class_times(performance: Performance) -> list[float]:
    """How many quarters each pitch class sounds for."""
    times = [0.0] * 12
    for track in performance.tracks:
        for note in () if track.is_drums else track.notes:
            times[note.pitch % 12] += (note.end - note.start) / performance.resolution
    return times


def key_fits(times: Array) -> Array:
    """The correlation of pitch classes' times with each major key, then each minor one."""
    profiles = np.exp(_KEY_PROFILES)
    return np.corrcoef(times + 1e-9 * profiles[0], profiles)[0, 1:]  # never a constant row


def overall_key(performance: Performance) -> tuple[Key, float]:
    """The major or minor key that the whole performance correlates with best, and by how much."""
    times = np.array(pitch_class_times(performance))
    fits = key_fits(times)
    second, best = np.argsort(fits)[-2:]
    minor, tonic = divmod(int(best), 12)
    margin = float(fits[best] - fits[second])
    if times[(tonic + 5) % 12] > times[(tonic + 7) % 12]:
        # With more of its fourth than of its fifth, a tonic sounds like a dominant.
        tonic, margin = tonic + 5, 0.0
    return Key(nearest_spelling(7 * tonic, 3 * minor), "minor" if minor else "major"), margin


def estimate_chords(sound: Array, bass: Array, keys: Sequence[Key]) -> list[Chord | None]:
    """A chord for each span, or None where nothing sounds."""
    shape = np.sqrt(sound)  # so that a doubled or loud note does not drown the others
    scores = shape @ _TEMPLATES.T + 0.3 * np.tile(bass, len(SONG_QUALITIES))
    scores -= np.repeat([_RARITY[quality] for quality in SONG_QUALITIES], 12)
    path = best_path(scores, _CHORD_CHANGE).tolist()
    return [
        Chord(nearest_spelling(7 * state, key.signature + 1), SONG_QUALITIES[state // 12])
        if heard
        else None
        for state, key, heard in zip(path, keys, sound.sum(1).tolist(), strict=True)
    ]
