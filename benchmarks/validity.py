"""Whether every piece is usable: python benchmarks/validity.py abc|midi COUNT [--untrained]

Prompts come from `prompts/` in turn, with seeds from 0. A tune must pass abc2midi. An arrangement
must have the requested length, notes in every track, and audio above a hundredth of full scale.
"""

import argparse
import json
import shutil
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from textmusic import Composer, MusicError, Piece
from textmusic.engine.checkpoints import locate
from textmusic.evaluation.referees import abc_faults
from textmusic.publishing.results import share, table


def untrained_copy(kind: str, folder: Path) -> Path:
    """The bundled model's tokens under a small decoder with random weights."""
    import torch

    from textmusic.core.modeling_textmusic import TextMusicConfig, TextMusicForConditionalGeneration
    from textmusic.training.presets import PRESETS

    torch.manual_seed(0)
    shutil.copytree(locate(kind), folder, dirs_exist_ok=True)
    TextMusicForConditionalGeneration(
        TextMusicConfig.from_pretrained(folder, **PRESETS["tiny"].model)
    ).save_pretrained(folder)
    return folder


def usable(piece: Piece) -> bool:
    if piece.kind == "abc":
        return not abc_faults(piece.abc)
    lengths = [item.met for item in piece.report if item.name == "length"]
    audible = np.frombuffer(piece.wav(), "<i2", offset=44).std() > 327
    parts = piece.document.tracks[1:]
    return bool(all(lengths) and audible and len(parts) == len(piece.performance.tracks))


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("kind", choices=["abc", "midi"])
    parser.add_argument("count", type=int)
    parser.add_argument("--untrained", action="store_true", help="random weights, at temperature 2")
    arguments = parser.parse_args()
    files = [Path(__file__).parent / f"prompts/{name}.jsonl" for name in ("development", "test")]
    cases = [json.loads(line) for file in files for line in file.read_text("utf-8").splitlines()]
    prompts = cycle(case["prompt"] for case in cases if case["format"] == arguments.kind)
    with TemporaryDirectory() as scratch:
        composer = Composer.load(
            untrained_copy(arguments.kind, Path(scratch)) if arguments.untrained else arguments.kind
        )
        outcomes = []
        for seed, prompt in zip(range(arguments.count), prompts, strict=False):
            try:
                outcomes.append(
                    usable(
                        composer.compose(
                            prompt, seed=seed, temperature=2 if arguments.untrained else None
                        )
                    )
                )
            except MusicError as error:
                outcomes.append(False)
                print(error)
            if not outcomes[-1]:
                print(f"seed {seed} failed: {prompt}")
    print(table(share("usable pieces", outcomes)))


if __name__ == "__main__":
    main()
