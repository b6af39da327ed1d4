"""Jazz lead sheets and second voices, beside real ones."""

import json
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import accumulate, cycle, islice

from ..core.abc_changes import chord_fit
from ..core.abc_marks import has_seventh
from ..core.abc_normalize import normalize
from ..core.abc_score import Tune, Voice
from ..core.abc_seconds import second_bars, spacing, stored_lines
from ..pieces.piece import Piece
from ..publishing.results import Result, average, mean, share
from .experiment import Experiment
from .features import CLASHES
from .referees import is_valid

JAZZ = "jazz standard"
JAZZ_PROMPTS = ("a jazz standard", "a jazz ballad", "a swing tune", "a jazz lead sheet")
FEWEST_SHEETS = 60
_SECOND_PROMPTS = {"close": "a second fiddle", "open": "a tenor line", "bass": "a bass line"}


def _sevenths(piece: Piece | None) -> float:
    chords = [note.chord for note in piece.tune.voices[0].notes() if note.chord] if piece else []
    return sum(map(has_seventh, chords)) / max(len(chords), 1)


def _fit(piece: Piece | None) -> float:
    return (chord_fit(piece.tune.bars) if piece else None) or 0.0


def lead_sheets(experiment: Experiment) -> list[Result]:
    """A failure, or a tune with no chords, scores 0."""
    real = [Piece(row.music) for row in experiment.held_out if row.style == JAZZ]
    if not real or not experiment.composer.model.format.edits:
        return []
    prompts = list(islice(cycle(JAZZ_PROMPTS), min(FEWEST_SHEETS, experiment.limit)))
    measures = {"jazz chords with a seventh": _sevenths, "jazz melody on chord tones": _fit}
    results = []
    for constrain, suffix in ((True, ""), (False, ", unconstrained")):
        ours = experiment.compose(prompts, constrain=constrain)
        for name, measure in measures.items():
            usual = average(list(map(measure, real)))
            results += mean(name + suffix, list(map(measure, ours)), "share", usual)
    return results


def _pitches(tune: Tune, voice: int) -> Iterator[tuple[Fraction, Fraction, int]]:
    """The start, end and pitch of each note of a voice, as written."""
    notes = [note for bar in tune.voices[voice].bars for note in bar.notes]
    for note, end in zip(notes, accumulate(note.length for note in notes), strict=True):
        if note.pitches:
            yield end - note.length, end, max(note.pitches).midi


def clashes(tune: Tune) -> float:
    """The share of the time that two voices sound together, in which they clash."""
    clashing = together = Fraction()
    second = list(_pitches(tune, 1))
    for start, end, pitch in _pitches(tune, 0):
        for other_start, other_end, other in second:
            if other_start < end and start < other_end:
                together += (overlap := min(end, other_end) - max(start, other_start))
                clashing += overlap * (abs(pitch - other) % 12 in CLASHES)
    return float(clashing / together) if together else 1.0


def _duets(experiment: Experiment) -> Sequence[tuple[Piece, Tune, str]]:
    """Each held-out melody with each of its other voices, and how far below that one lies."""
    duets = []
    for row in experiment.held_out:
        for line in stored_lines(json.loads(row.context)):
            melody = Piece(row.music)
            sheet = normalize(melody.tune)
            real = Tune([Voice(sheet.bars), Voice(second_bars(sheet, line))])
            duets.append((melody, real, spacing(line)))
    return experiment.sample(duets)


def second_voices(experiment: Experiment) -> list[Result]:
    model, duets = experiment.composer.model, _duets(experiment)
    if not (duets and model.format.edits and model.vocabulary.has_plans):
        return []
    usual, results = average([clashes(real) for _, real, _ in duets]), []
    for constrain, suffix in ((True, ""), (False, ", unconstrained")):
        ours = [
            experiment.composer.second_voice(
                melody, _SECOND_PROMPTS[kind], seed=seed, constrain=constrain
            )
            for seed, (melody, _, kind) in enumerate(duets)
        ]
        name = f"semitones and tritones against a second voice{suffix}"
        results += mean(name, [clashes(piece.tune) for piece in ours], "share", usual)
        if constrain:
            results += share("duets that pass abc2midi", [is_valid(piece.abc) for piece in ours])
    return results
