"""Whether opposite moods, with nothing else stated, differ in the way that real songs do."""

import json
from dataclasses import replace
from itertools import cycle, islice
from statistics import fmean

from ..core.midi_song import Song
from ..core.plan_measure import main_key
from ..publishing.results import Result, difference
from .experiment import Experiment, piece_of
from .styles import FEWEST_SONGS, WORDINGS

OPPOSITES = (("sad", "happy"), ("calm", "energetic"))
TRAITS = ("in a minor key", "BPM", "notes a second")


def _traits(song: Song) -> tuple[float, ...]:
    key, notes = main_key(song), sum(len(p) // 4 for bar in song.bars for p in bar.phrases)
    seconds = sum(bar.meter.quarters for bar in song.bars) * 60 / song.tempo
    return float(bool(key and key.is_minor)), song.tempo, notes / seconds


def moods(experiment: Experiment) -> list[Result]:
    """Real songs come from the training split, since the others have only a few of each mood."""
    rows, results, count = experiment.data.rows("train"), [], max(experiment.limit // 4, 2)
    tags = [json.loads(context)["moods"] for context in rows.column("context")]
    for pair in OPPOSITES:
        labelled = [[index for index, own in enumerate(tags) if mood in own] for mood in pair]
        if min(map(len, labelled)) < FEWEST_SONGS:
            continue
        real, ours = [], []
        for side, (mood, indices) in enumerate(zip(pair, labelled, strict=True)):
            songs = [experiment.excerpts(row)[0] for row in rows.take(experiment.sample(indices))]
            real.append([_traits(piece_of(song).heard.song) for song in songs])
            prompts = [wording.format(mood) for wording in islice(cycle(WORDINGS), count)]
            pieces = experiment.compose(prompts, seed=side * count)
            ours.append([_traits(piece.heard.song) for piece in pieces if piece])
        for column, trait in enumerate(TRAITS):
            first, second = (fmean(row[column] for row in own) for own in real)
            one, other = ([row[column] for row in own] for own in ours)
            name, unit = f"{pair[0]} less {pair[1]}: {trait}", "points" if column else "share"
            results += [replace(r, real=first - second) for r in difference(name, one, other, unit)]
    return results
