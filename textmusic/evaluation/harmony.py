"""Agreement of `harmonize` with transcribers' chords, beside two plain methods."""

import re
from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction
from itertools import chain
from statistics import fmean

from ..core.abc_score import Bar
from ..core.theory import Chord, Key, Meter, pitch_class
from ..pieces.piece import Piece
from ..publishing.results import Result, mean
from .experiment import Experiment

Triad = tuple[int, bool]  # the root's pitch class, and whether the third is minor
Halves = Sequence[Sequence[Triad | None]]  # for each bar, the triad of each half


def _triad(chord: Chord) -> Triad:
    tones = chord.pitch_classes
    return tones[0], (tones[1] - tones[0]) % 12 == 3


def _sounding(bars: Sequence[Bar]) -> list[list[Triad | None]]:
    """The triad in force at the start and in the middle of each bar."""
    current: Triad | None = None
    halves = []
    for bar in bars:
        time, pair = Fraction(), [current, current]
        for note in bar.notes:
            if note.chord:
                current = _triad(note.chord)
                if not time:
                    pair[0] = current
                if time <= (bar.meter or Meter()).midpoint:
                    pair[1] = current
            time += note.length
        halves.append(pair)
    return halves


def _best_fit(bar: Bar, key: Key) -> Triad:
    """The key's triad that holds most of the bar's time; on a tie, the nearest to the tonic."""
    chords = [Chord(key.signature + step, "m" if step > 1 else "") for step in range(-1, 5)]
    chords += [Chord(key.tonic + 1)] if key.mode == "minor" else []

    def fit(chord: Chord) -> tuple[Fraction, float]:
        sounded = (note for note in bar.notes if note.pitches)
        fitting = (note for note in sounded if note.pitches[0].midi % 12 in chord.pitch_classes)
        time = sum((note.length for note in fitting), Fraction())
        return time, -abs(chord.root - key.tonic - 0.1)

    return _triad(max(chords, key=fit))


def harmonizing(experiment: Experiment) -> list[Result]:
    """The share of half bars with the transcriber's root and third, averaged over tunes."""
    if not experiment.composer.model.format.edits:
        return []
    with_chords = [row for row in experiment.held_out if _has_chords(str(row.music))]
    scores: dict[str, list[float]] = defaultdict(list)
    for seed, row in enumerate(experiment.sample(with_chords)):
        bars = Piece(row.music).tune.bars
        key, truth = bars[0].key, _sounding(bars)
        melody = Piece(re.sub(r'"[^"\n]*"', "", str(row.music)))
        ours = experiment.composer.harmonize(melody, seed=seed)
        tonic = (pitch_class(key.tonic), key.is_minor)
        guesses: dict[str, Halves] = {
            "harmonize": _sounding(ours.tune.bars),
            "best-fitting triad for each bar": [[_best_fit(bar, key)] * 2 for bar in bars],
            "always the tonic": [[tonic] * 2] * len(bars),
        }
        for name, guess in guesses.items():
            if matches := _matches(truth, guess):
                scores[name].append(fmean(matches))
    results = []
    for name, values in scores.items():
        results += mean(f"chords as transcribed: {name}", values, "share")
    return results


def _has_chords(text: str) -> bool:
    return bool(re.search(r'"[A-G]', text.split("\nK:")[1]))


def _matches(truth: Halves, guess: Halves) -> list[bool]:
    """For each half bar that has a transcribed chord."""
    pairs = zip(chain(*truth), chain(*guess), strict=True)
    return [right == given for right, given in pairs if right]
