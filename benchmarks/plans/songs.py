"""Whole songs beside held-out real ones of the same genres and lengths; stated sections; loops."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest
from random import Random
from typing import NamedTuple

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from textmusic.data.store import Rows
from textmusic.evaluation.experiment import Experiment, piece_of
from textmusic.evaluation.realism import FEWEST_PAIRS, forest_auc
from textmusic.publishing.results import Result, markdown, mean, share
from textmusic.training.bands import BAND_SIZES, choose_band

from . import song_judges as judge
from .parts import Band, fraction
from .song_features import Features, form_features, melody_features
from .trial import BARS, Options, Trial, read_cases, side_by_side

SONGS, LENGTHS = 102, range(64, 129)
# What is asked for, and the styles of the real songs that stand for it.
GENRES = {
    "a pop song": {"pop", "italian pop"},
    "a rock song": {"rock", "classic rock", "alternative rock", "hard rock"},
    "a pop ballad": {"pop ballad", "soft rock"},
    "a dance pop song": {"dance pop", "eurodance", "disco", "synthpop"},
    "a soul song": {"soul", "r&b", "funk", "motown"},
    "a country song": {"country", "folk", "rock and roll"},
}
FORESTS = {"whole songs": form_features, "16 bars of melody": melody_features}
TELLING = 8  # features that are listed for each forest


class Real(NamedTuple):
    prompt: str
    group: str
    band: Band


def _of_genre(experiment: Experiment, rows: Rows, prompt: str) -> Iterator[Real]:
    indices = [index for index, style in enumerate(rows.column("style")) if style in GENRES[prompt]]
    Random(0).shuffle(indices)
    for row in map(rows.__getitem__, indices):
        song = experiment.song(row)
        if len(song.bars) in LENGTHS and len(song.parts) >= min(BAND_SIZES):  # not a drum solo
            song = choose_band(song, Random(row.id), derive=False, heard=slice(None))
            yield Real(prompt, row.group, Band(piece_of(song)))


def real_songs(experiment: Experiment, count: int) -> list[Real]:
    """From each genre in turn, while it has any."""
    genres = (_of_genre(experiment, experiment.held_out, prompt) for prompt in GENRES)
    return list(islice(filter(None, chain.from_iterable(zip_longest(*genres))), count))


def control_songs(experiment: Experiment, real: Sequence[Real]) -> list[Band | None]:
    """A training song of the same genre for each, to show what a forest scores on real music."""
    rows = experiment.data.rows("train")
    genres = {prompt: _of_genre(experiment, rows, prompt) for prompt in GENRES}
    others = (next(genres[song.prompt], None) for song in real)
    return [other and other.band for other in others]


def _measured(bands: Iterable[Band | None], measure: Callable[[Band], float | None]) -> list[float]:
    return [value for band in bands if band and (value := measure(band)) is not None]


def _form(bands: Sequence[Band | None]) -> list[Result]:
    """A failure has no section that returns and no ending, and counts as stuck."""
    likenesses = [judge.harmony_likeness(band) if band else None for band in bands]
    returns = [own is not None and judge.section_returns(own) for own in likenesses]
    stuck = [own is None or judge.is_stuck(own) for own in likenesses]
    endings = _measured(bands, judge.ends_with_rhythm_section) + [0] * bands.count(None)
    return [
        *share("64 to 128 bars long", [bool(band and band.bars in LENGTHS) for band in bands]),
        *share("a section returns", returns),
        *share("stuck in a loop", stuck),
        *mean("semitones after bar 8", _measured(bands, judge.semitone_share), "share"),
        *mean("drum bars four apart are alike", _measured(bands, judge.drum_likeness)),
        *share("the last bar has the bass and drums", endings),
    ]


def _choruses(bands: Sequence[Band | None]) -> list[Result]:
    both = [bool(b and judge.bars_of(b, "verse") and judge.bars_of(b, "chorus")) for b in bands]
    fuller = [bool(band and judge.chorus_is_fuller(band)) for band in bands]
    return share("has a verse and a chorus", both) + share("and the chorus is fuller", fuller)


def _stated_sections(trial: Trial, options: Options) -> list[Result]:
    cases = read_cases("sections")[: trial.limit]
    bands = trial.bands([case["prompt"] for case in cases], **options)
    forms = (band and [[name, len(bars)] for name, bars in judge.sections(band)] for band in bands)
    right = [form == case["sections"] for form, case in zip(forms, cases, strict=True)]
    return share("stated sections are at their bars", right)


def _loop_endings(bands: Iterable[Band | None]) -> list[Result]:
    full = [bool(band and judge.keeps_going(band)) for band in bands]
    return share("a loop's last bar does not thin out", full)


def _loops(trial: Trial, options: Options) -> list[Result]:
    prompts = [case["prompt"] for case in read_cases("loops")[: trial.limit]]
    return _loop_endings(trial.bands(prompts, bars=BARS, loop=True, **options))


def _forests(name: str, bands: Sequence[Band | None], real: Sequence[Real]) -> list[list[str]]:
    """For each forest, its AUC and the features that give most away. Failures are left out."""
    pairs = [(band, song) for band, song in zip(bands, real, strict=True) if band]
    groups, rows = [song.group for _, song in pairs], []
    if len(set(groups)) < FEWEST_PAIRS:
        return []
    for forest, features in FORESTS.items():
        ours = [features(band) for band, _ in pairs]
        theirs = [features(song.band) for _, song in pairs]
        auc = forest_auc(_vectors(ours), _vectors(theirs), groups)
        rows.append([f"{forest}: {name}", f"{auc:.2f}", str(len(pairs)), "", "", ""])
        for feature in _telling(ours, theirs) if name != "Control" else []:
            means = (f"{fraction(own[feature] for own in side):.3f}" for side in (ours, theirs))
            rows.append(["", "", "", feature, *means])
    return rows


def _vectors(songs: Sequence[Features]) -> list[judge.Array]:
    return [np.array(list(features.values()), float) for features in songs]


def _telling(ours: Sequence[Features], theirs: Sequence[Features]) -> list[str]:
    labels = [1] * len(ours) + [0] * len(theirs)
    forest = RandomForestClassifier(min_samples_leaf=2, random_state=0)
    weights = forest.fit(_vectors([*ours, *theirs]), labels).feature_importances_
    return [list(ours[0])[index] for index in np.argsort(-weights)[:TELLING]]


def songs(trial: Trial) -> str:
    real = real_songs(trial.experiment, SONGS if trial.limit is None else trial.limit)
    # People ask for whole phrases, so a real song's length is rounded to them.
    prompts = [f"{song.prompt}, {4 * round(song.band.bars / 4)} bars" for song in real]
    columns, forests = {}, [["Forest", "AUC", "Pairs", "Told by", "Ours", "Real"]]
    for mode, options in trial.modes.items():
        bands = trial.bands(prompts, **options)
        columns[mode] = _form(bands) + _choruses(bands)
        columns[mode] += _stated_sections(trial, options) + _loops(trial, options)
        forests += _forests(mode, bands, real)
    columns["Real"] = _form([song.band for song in real])
    columns["Real"] += _loop_endings(band for _, band in trial.real)
    forests += _forests("Control", control_songs(trial.experiment, real), real)
    return f"{side_by_side(columns)}\n\n{markdown(forests)}"
