"""Whether a judge, trained on real music alone, names the genre or tune type that was asked for."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import cycle, islice
from math import ceil
from random import Random
from statistics import fmean
from typing import Any

from sklearn.ensemble import ExtraTreesClassifier

from ..data.store import Row, Rows
from ..pieces.piece import Piece
from ..publishing.results import Result, average, share
from .experiment import Experiment
from .features import Features, song_features, tune_features

# What is asked for, and the labels of the real songs that stand for it.
GENRES = {
    "metal": {"metal", "heavy metal", "thrash metal"},
    "dance": {"dance", "dance pop", "eurodance", "house", "techno", "trance"},
    "jazz": {"jazz", "swing"},
    "country": {"country"},
    "ballad": {"ballad", "pop ballad"},
    "reggae": {"reggae"},
}
WORDINGS = ("{}", "a {} song", "{} music", "a {} track")
TRAINING_EXAMPLES = 400  # of each style, for a judge
FEWEST_DRAWS = 40  # of a tune type that has ten held-out tunes or more
FEWEST_SONGS, FEWEST_TUNES = 20, 50  # in training, for a style to be judged
HARD_TYPES = ("march", "polska", "jazz standard")  # which are also asked for unconstrained

Case = tuple[Row, str, str]  # a held-out tune, its meter and its type


def _judge(examples: dict[str, list[Features]]) -> Any:
    """Each style has the same weight, however few its examples."""
    styles = [style for style, own in examples.items() for _ in own]
    judge = ExtraTreesClassifier(300, min_samples_leaf=3, class_weight="balanced", random_state=0)
    return judge.fit([features for own in examples.values() for features in own], styles)


def _named(judge: Any, pieces: Sequence[Features | None], style: str) -> list[bool]:
    heard = [features for features in pieces if features is not None]
    right = (judge.predict(heard) == style).tolist() if heard else []
    return right + [False] * (len(pieces) - len(heard))


def _songs_by_genre(rows: Rows) -> dict[str, list[int]]:
    found = defaultdict(list)
    for index, context in enumerate(rows.column("context")):
        tags = set(json.loads(context)["genres"])
        if len(own := [genre for genre, labels in GENRES.items() if tags & labels]) == 1:
            found[own[0]].append(index)
    return found


def genres(experiment: Experiment) -> list[Result]:
    rows, held_out = experiment.data.rows("train"), _songs_by_genre(experiment.held_out)
    known = {g: own for g, own in _songs_by_genre(rows).items() if len(own) >= FEWEST_SONGS}
    if len(known) < 2:
        return []

    def excerpts(row: Any, count: int) -> list[Features]:
        return [song_features(song, for_judges=True) for song in experiment.excerpts(row, count)]

    examples = {}
    for genre, indices in known.items():
        songs = rows.take(Random(0).sample(indices, min(TRAINING_EXAMPLES, len(indices))))
        each = ceil(TRAINING_EXAMPLES / len(songs))
        examples[genre] = [features for row in songs for features in excerpts(row, each)]
    judge, results, ours, real = _judge(examples), [], [], []
    for number, genre in enumerate(genre for genre in GENRES if genre in known and held_out[genre]):
        count = max(experiment.limit // len(known), 1)
        prompts = [wording.format(genre) for wording in islice(cycle(WORDINGS), count)]
        pieces = experiment.compose(prompts, seed=number * count)
        heard = [song_features(p.heard.song, for_judges=True) if p else None for p in pieces]
        right = _named(judge, heard, genre)
        ours += right
        songs = experiment.held_out.take(held_out[genre])
        real.append(fmean(fmean(_named(judge, excerpts(row, 8), genre)) for row in songs))
        results += share(f"a judge names {genre}", right, real[-1])
    if not results:
        return []
    return share("a judge names the genre", ours, fmean(real)) + results


def _meters_and_types(rows: Rows) -> list[tuple[str, str]]:
    return [(re.findall(r"\nM:(.*)", str(row.music))[0], row.style) for row in rows]


def _named_types(
    judges: Mapping[str, Any], cases: Sequence[Case], pieces: Sequence[Piece | None]
) -> list[bool]:
    """Whether the judge of each case's meter names its type in its piece."""
    right = [False] * len(cases)
    for meter, judge in judges.items():
        own = {n: piece for n, piece in enumerate(pieces) if piece and cases[n][1] == meter}
        heard = judge.predict([tune_features(piece.tune) for piece in own.values()]) if own else []
        for number, name in zip(own, heard, strict=True):
            right[number] = bool(name == cases[number][2])
    return right


def tune_types(experiment: Experiment) -> list[Result]:
    """A tune is asked for in the type and the meter of each held-out tune that can be judged."""
    rows = experiment.data.rows("train")
    kinds = _meters_and_types(rows)
    examples: dict[str, dict[str, list[Features]]] = defaultdict(dict)
    for (meter, name), count in Counter(kinds).items():
        if name and count >= FEWEST_TUNES:
            indices = [index for index, kind in enumerate(kinds) if kind == (meter, name)]
            tunes = rows.take(Random(0).sample(indices, min(TRAINING_EXAMPLES, count)))
            examples[meter][name] = [tune_features(Piece(row.music).tune) for row in tunes]
    judges = {meter: _judge(own) for meter, own in examples.items() if len(own) > 1}
    cases = zip(experiment.held_out, _meters_and_types(experiment.held_out), strict=True)
    judged = experiment.sample(
        [(row, m, n) for row, (m, n) in cases if m in judges and n in examples[m]]
    )
    # A rare type's prompts are used again, with other seeds, so that its row says something.
    counts = Counter(name for _, _, name in judged)
    least = min(FEWEST_DRAWS, experiment.limit)
    again = [c for c in judged if counts[c[2]] >= 10 for _ in range(ceil(least / counts[c[2]]) - 1)]
    asked = judged + again
    real = _named_types(judges, judged, [Piece(row.music) for row, _, _ in judged])

    def rows_for(chosen: Sequence[Case], constrain: bool) -> list[Result]:
        pieces = experiment.compose([f"a {n} in {m}" for _, m, n in chosen], constrain=constrain)
        right = _named_types(judges, chosen, pieces)
        results, suffix = [], "" if constrain else ", unconstrained"
        if constrain:
            results += share("a judge names the tune type", right[: len(judged)], average(real))
        for name in dict.fromkeys(name for _, _, name in chosen):
            ours = [each for each, case in zip(right, chosen, strict=True) if case[2] == name]
            usual = fmean(each for each, case in zip(real, judged, strict=True) if case[2] == name)
            results += share(f"a judge names {name}{suffix}", ours, usual)
        return results

    return rows_for(asked, True) + rows_for([c for c in asked if c[2] in HARD_TYPES], False)
