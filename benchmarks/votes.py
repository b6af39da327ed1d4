"""Does tuning on votes move a model towards what the voters like? A rule casts them here.

    python -m benchmarks.votes cast votes.jsonl
    python train.py --from abc --votes votes.jsonl --output tuned
    python -m benchmarks.votes compare tuned

The rule prefers the tune in which more of the melody's intervals are steps.
"""

import argparse
from itertools import pairwise, product
from pathlib import Path
from random import Random

from textmusic import Composer, Piece
from textmusic.data.votes import append_vote
from textmusic.listening.pairs import settings_pair
from textmusic.publishing.results import mean, share, table

BARS = 8
TYPES = ("jig", "reel", "waltz", "polka", "march", "hornpipe", "slow air")
VOTED = [f"a {kind} in {key}" for kind, key in product(TYPES, ("G", "D", "A minor", "E minor"))]
UNSEEN = [f"a {kind} in {key}" for kind, key in product(TYPES, ("C", "F", "D minor"))]


def steps(piece: Piece) -> float:
    """The share of the melody's intervals that are one or two semitones."""
    pitches = [note.pitch for note in piece.performance.tracks[0].notes]
    return sum(1 <= abs(b - a) <= 2 for a, b in pairwise(pitches)) / max(len(pitches) - 1, 1)


def cast(path: Path, count: int) -> None:
    composer, rng = Composer.load("abc"), Random(0)
    for _ in range(count):
        pair = settings_pair(composer, rng.choice(VOTED), rng, BARS)
        first, second = map(steps, pair.pieces)
        winner = None if first == second else int(second > first)
        append_vote(path, pair.secret | {"adherence": None, "preference": winner})


def compare(model: Path, count: int) -> None:
    """At the default settings, with other seeds for each model. A tie is no win."""
    prompts = [UNSEEN[number % len(UNSEEN)] for number in range(count)]
    old = Composer.load("abc").compose(prompts, bars=BARS, seed=10**6)
    new = Composer.load(model).compose(prompts, bars=BARS, seed=2 * 10**6)
    wins = [steps(ours) > steps(theirs) for ours, theirs in zip(new, old, strict=True)]
    results = share("pairs that the tuned model wins", wins)
    for name, pieces in (("old", old), ("tuned", new)):
        read_back = [Piece.from_abc(piece.abc) for piece in pieces]
        results += mean(f"{name}: share of steps", list(map(steps, pieces)))
        results += share(f"{name}: read back whole", [piece.bars == BARS for piece in read_back])
        met = [all(item.met for item in piece.report) for piece in pieces]
        results += share(f"{name}: met all that was asked", met)
    print(table(results))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["cast", "compare"])
    parser.add_argument("path", type=Path)
    parser.add_argument("--count", type=int, help="default: 500 votes, or 100 pairs")
    arguments = parser.parse_args()
    if arguments.action == "cast":
        cast(arguments.path, arguments.count or 500)
    else:
        compare(arguments.path, arguments.count or 100)
