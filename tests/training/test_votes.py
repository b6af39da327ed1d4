"""Tuning on listening votes."""

from pathlib import Path
from random import Random

import pytest

from textmusic import Composer, MusicError
from textmusic.data.votes import append_vote, read_votes
from textmusic.engine.checkpoints import locate
from textmusic.listening.pairs import settings_pair
from textmusic.publishing.record import read_runs
from textmusic.training.command import parse, train
from textmusic.training.dpo import margins
from textmusic.training.preferences import read_preferences
from textmusic.training.setup import load_built

RELEASED = Path(__file__).parents[1] / "released"


def cast(path, composer, prompt, count):
    """The rule: the shorter file wins."""
    for seed in range(count):
        pair = settings_pair(composer, prompt, Random(seed), bars=8)
        first, second = (len(piece.content) for piece in pair.pieces)
        append_vote(path, pair.secret | {"adherence": None, "preference": int(second < first)})


@pytest.mark.parametrize(("kind", "prompt"), [("abc", "a jig"), ("midi", "solo piano")])
def test_tuning_makes_the_winners_likelier(kind, prompt, tunes, bands, tmp_path):
    votes, output = tmp_path / "votes", tmp_path / "tuned"
    cast(votes / "tunes.jsonl", tunes, prompt, 3)
    cast(votes / "bands.jsonl", bands, prompt, 3)
    (votes / "old.jsonl").write_bytes((RELEASED / "votes.jsonl").read_bytes())
    run = train(**parse(["--from", kind, "--votes", str(votes), "--output", str(output)]))
    assert run.data["pieces"]["train"] == 4 and read_runs(output)[-1] == run
    old, new = load_built(locate(kind)), load_built(output)
    pairs = read_preferences(read_votes(votes), "preference", new)
    assert len(pairs) == 3 and (margins(new, pairs) > margins(old, pairs)).sum() >= 2
    assert Composer.load(output, "torch").compose(prompt, bars=2).bars == 2


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"start": str(RELEASED / "abc-model")}, "cast before votes kept their pieces"),
        ({}, "needs --from"),
        ({"start": "abc", "optimizer": "muon"}, "--optimizer does not go with --votes"),
    ],
)
def test_what_cannot_tune_is_refused(given, message, tmp_path):
    with pytest.raises(MusicError, match=message):
        train(votes=str(RELEASED / "votes.jsonl"), output=str(tmp_path / "tuned"), **given)
    assert not (tmp_path / "tuned").exists()
