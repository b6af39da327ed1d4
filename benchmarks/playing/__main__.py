"""How composed pieces are played, beside held-out real files, and how they read back.

python -m benchmarks.playing DATA/midi [--pieces 16] [--only spread dynamics mud reading audio]
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

from benchmarks.playing import dynamics, listening, mud, reading, spread
from benchmarks.playing.corpus import GENRES, files
from textmusic import Composer, Piece

PROMPTS = {style: names.split(",") for style, names in GENRES.items()} | {
    "pop": [
        "pop",
        "pop ballad",
        "soft rock",
        "country",
        "folk",
        "dance pop",
        "chanson",
        "schlager",
    ],
    "piano": ["pop ballad for solo piano", "mandopop for solo piano"],
    "drums": [f"a {name} beat, drums only" for name in ("rock", "funk", "jazz", "latin", "soul")],
}
BARS = 32
MEASURES = ("spread", "dynamics", "mud", "reading", "audio")


def composed(composer: Composer, count: int, first_seed: int) -> Iterator[tuple[str, list[Piece]]]:
    """By style: its genres in turn. A band is told to have a piano, or too few would."""
    for place, (style, prompts) in enumerate(sorted(PROMPTS.items())):
        own = [prompts[number % len(prompts)] for number in range(count)]
        if style not in ("piano", "drums", "classical"):
            own = [f"{prompt}, featuring piano" for prompt in own]
        yield style, composer.compose(own, bars=BARS, seed=first_seed + place * count)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="with lakh, pop909 and groove in it")
    parser.add_argument("--pieces", type=int, default=16, help="of each style")
    parser.add_argument("--seed", type=int, default=3000)
    parser.add_argument("--only", nargs="+", default=MEASURES, choices=MEASURES)
    arguments = parser.parse_args()
    composer = Composer.load("midi")
    pieces = dict(composed(composer, arguments.pieces, arguments.seed))
    if "spread" in arguments.only:
        spread.report(arguments.folder, pieces)
    if "dynamics" in arguments.only:
        songs = [piece for own in pieces.values() for piece in own]
        dynamics.report(songs, dynamics.composed(composer, arguments.seed))
    if "mud" in arguments.only:
        mud.report(files(arguments.folder, held_out=True)["piano"], pieces["piano"])
    if "reading" in arguments.only:
        reading.report([piece for own in pieces.values() for piece in own[:2]])
    if "audio" in arguments.only:
        listening.report([piece for own in pieces.values() for piece in own[:1]])


if __name__ == "__main__":
    main()
