"""How far composed pieces are from real ones with the same captions."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from random import Random
from statistics import fmean

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, cross_val_predict

from ..core.abc_score import played_bars
from ..core.theory import pitch_class
from ..data.store import Row, Rows
from ..pieces.piece import Piece
from ..publishing.results import Result, Z, average, mean, share
from .experiment import Experiment
from .features import Features, clashing, full_bars, song_features, tune_features
from .tune_scores import is_degenerate

COMMON_TYPES = ("reel", "jig", "hornpipe")
TUNES_OF_A_TYPE = 100
FOREST_BARS = 8
FEWEST_PAIRS = 10
# On one choice of folds, two samples of the same music have scored as low as 0.40.
REPEATS = 5


def forest_auc(
    first: Sequence[Features], second: Sequence[Features], groups: Sequence[str], seed: int = 0
) -> float:
    """Out of five folds. Each pair has a group, and the variants in a group stay in one fold."""
    labels, pairs = np.repeat([1, 0], len(first)), [*groups, *groups]
    forest = RandomForestClassifier(300, min_samples_leaf=2, random_state=seed)
    folds = GroupKFold(5, shuffle=True, random_state=seed)
    votes = cross_val_predict(
        forest, [*first, *second], labels, groups=pairs, cv=folds, method="predict_proba"
    )
    return float(roc_auc_score(labels, votes[:, 1]))


def _opening_features(piece: Piece) -> Features:
    song = piece.heard.song
    return song_features(replace(song, bars=song.bars[:FOREST_BARS]))


def _forest(
    experiment: Experiment,
    features: Callable[[Piece], Features],
    pieces: Sequence[Piece | None],
    suffix: str = "",
) -> list[Result]:
    """Repeated cross-validation. Real music's score is that of training pieces against the
    references, with new pieces of the same styles in each repeat. Only the first row has it.
    """
    pairs = zip(pieces, experiment.references, strict=True)
    composed = [(piece, reference) for piece, reference in pairs if piece]
    groups = [reference.row.group for _, reference in composed]
    if len(set(groups)) < FEWEST_PAIRS:
        return []
    ours = [features(piece) for piece, _ in composed]
    real = [features(reference.piece) for _, reference in composed]
    styles = [reference.row.style for _, reference in composed]
    controls = []
    for seed in range(0 if suffix else REPEATS):
        rows = _of_styles(experiment.data.rows("train"), styles, Random(seed))
        others = [features(experiment.reference(row).piece) for row in rows]
        controls.append(forest_auc(others, real, groups, seed))
    name = f"a forest tells ours from real{suffix}, AUC"
    return [_auc_result(name, ours, real, groups, average(controls))]


def _auc_result(
    name: str,
    ours: Sequence[Features],
    real: Sequence[Features],
    groups: Sequence[str],
    control: float | None = None,
) -> Result:
    auc = fmean(forest_auc(ours, real, groups, seed) for seed in range(REPEATS))
    margin = Z * _standard_error(auc, len(ours))
    return Result(name, auc, len(ours), auc - margin, min(auc + margin, 1), real=control)


def _of_styles(rows: Rows, styles: Sequence[str], rng: Random) -> list[Row]:
    """A random row of each style, or of any if there is none."""
    indices = defaultdict(list)
    for index, style in enumerate(rows.column("style")):
        indices[style].append(index)
    return [rows[rng.choice(indices[style] or range(len(rows)))] for style in styles]


def _standard_error(auc: float, n: int) -> float:
    """Hanley and McNeil's, for n pieces on each side."""
    spread = auc / (2 - auc) + 2 * auc**2 / (1 + auc) - 2 * auc**2
    return math.sqrt(auc * (1 - auc) + (n - 1) * spread) / n


def ends_on_tonic(piece: Piece | None) -> bool:
    bars = played_bars(piece.tune.bars, piece.tune.order) if piece else []
    last = [(note, bar.key) for bar in bars for note in bar.notes if note.pitches][-1:]
    return any(max(note.pitches).midi % 12 == pitch_class(key.tonic) for note, key in last)


def returning(piece: Piece | None) -> float:
    """The share of two-bar phrases that are written out again. Repeat signs do not count."""
    phrases = list(pairwise(full_bars(piece.tune)))[::2] if piece else []
    return sum(phrases.count(phrase) > 1 for phrase in phrases) / max(len(phrases), 1)


def song_realism(experiment: Experiment) -> list[Result]:
    ours = [clashing(piece.heard.song) for piece in experiment.pieces if piece]
    real = [clashing(reference.piece.heard.song) for reference in experiment.references]
    name = "semitones and tritones among notes sounding together"
    return _forest(experiment, _opening_features, experiment.pieces) + mean(
        name, ours, "share", average(real)
    )


def tune_realism(experiment: Experiment) -> list[Result]:
    real, results = [reference.piece for reference in experiment.references], []
    captions = [reference.caption for reference in experiment.references]
    loose = experiment.compose(captions, constrain=False, check_copying=False)
    for ours, suffix in ((experiment.pieces, ""), (loose, ", unconstrained")):
        results += _forest(experiment, lambda piece: tune_features(piece.tune), ours, suffix)
        for name, holds in (
            ("end on the tonic", ends_on_tonic),
            ("are degenerate", _is_degenerate),
        ):
            usual = average(list(map(holds, real)))
            results += share(f"tunes that {name}{suffix}", list(map(holds, ours)), usual)
        usual = average(list(map(returning, real)))
        results += mean(f"phrases that return{suffix}", list(map(returning, ours)), "share", usual)
    return results


def _is_degenerate(piece: Piece | None) -> bool:
    return piece is None or is_degenerate(piece.abc)


def realism_within_types(experiment: Experiment) -> list[Result]:
    """Each real tune faces one that was asked for by its type and meter alone.

    A split has few tunes of a type, so a second row adds training tunes to them.
    """
    training, results = experiment.data.rows("train"), []
    styles = training.column("style")
    for kind in COMMON_TYPES:
        rows = experiment.sample([row for row in experiment.held_out if row.style == kind])
        held_out, spare = len(rows), [n for n, style in enumerate(styles) if style == kind]
        wanted = min(max(min(TUNES_OF_A_TYPE, experiment.limit) - held_out, 0), len(spare))
        rows += training.take(Random(0).sample(spare, wanted))
        real = [Piece(row.music) for row in rows]
        prompts = [f"a {kind} in {piece.meters[0]}" for piece in real]
        ours, theirs = experiment.compose(prompts), [tune_features(piece.tune) for piece in real]
        sides = {
            "held-out ones": ours[:held_out],
            "held-out and training ones": ours,
            "held-out and training ones, unconstrained": experiment.compose(
                prompts, constrain=False, check_copying=False
            ),
        }
        for which, pieces in sides.items():
            made = {n: tune_features(piece.tune) for n, piece in enumerate(pieces) if piece}
            groups = [rows[n].group for n in made]
            if len(set(groups)) >= FEWEST_PAIRS:
                name = f"a forest tells our {kind}s from {which}, AUC"
                results.append(
                    _auc_result(name, [*made.values()], [theirs[n] for n in made], groups)
                )
    return results
