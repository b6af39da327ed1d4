"""Agreement of `harmonize` with transcribers' chords, beside two plain methods."""

import re
from collections.abc import Sequence
from fractions import Fraction

from ..core.abc_score import Bar
from ..core.theory import Chord, Key, Meter, pitch_class
from ..pieces.piece import Piece
from ..publishing.results import Result, mean
from .subject import Subject

Triad = tuple[int, bool]  # the root's pitch class, and whether the third is minor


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
                pair = [
                    pair[0] if time else current,
                    current if time <= (bar.meter or Meter()).midpoint else pair[1],
                ]
            time += note.length
        halves.append(pair)
    return halves


def _best_fit(bar: Bar, key: Key) -> Triad:
    """The key's triad that holds most of the bar's time; on a tie, the nearest to the tonic."""
    chords = [Chord(key.signature + step, "m" if step > 1 else "") for step in range(-1, 5)]
    chords += [Chord(key.tonic + 1)] if key.mode == "minor" else []

    def fit(chord: Chord) -> tuple[Fraction, float]:
        time = sum(
            (
                n.length
                for n in bar.notes
                if n.pitches and n.pitches[0].midi % 12 in chord.pitch_classes
            ),
            Fraction(),
        )
        return time, -abs(chord.root - key.tonic - 0.1)

    return _triad(max(chords, key=fit))


def harmonizing(subject: Subject) -> list[Result]:
    """The share of half bars with the transcriber's root and third, averaged over tunes."""
    if subject.composer.model.music_format != "abc":
        return []
    scores: dict[str, list[float]] = {
        "harmonize": [],
        "best-fitting triad for each bar": [],
        "always the tonic": [],
    }
    for seed, row in enumerate(
        subject.some(
            [
                row
                for row in subject.held_out
                if re.search(r'"[A-G]', str(row.music).split("\nK:")[1])
            ]
        )
    ):
        bars = Piece(row.music).tune.bars
        key, truth = bars[0].key, _sounding(bars)
        ours = subject.composer.harmonize(
            Piece(re.sub(r'"[^"\n]*"', "", str(row.music))), seed=seed
        )
        tonic = (pitch_class(key.tonic), key.is_minor)
        guesses: list[Sequence[Sequence[Triad | None]]] = [
            _sounding(ours.tune.bars),
            [[_best_fit(bar, key)] * 2 for bar in bars],
            [[tonic] * 2] * len(bars),
        ]
        for name, guess in zip(scores, guesses, strict=True):
            pairs = [
                (a, b)
                for right, given in zip(truth, guess, strict=True)
                for a, b in zip(right, given, strict=True)
                if a
            ]
            scores[name] += [sum(a == b for a, b in pairs) / len(pairs)] if pairs else []
    return [
        row
        for name, values in scores.items()
        for row in mean(f"chords as transcribed: {name}", values, "share")
    ]
