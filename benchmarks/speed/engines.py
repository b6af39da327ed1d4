"""Our tokens a second, from the prompt to the finished file, beside the baselines'."""

import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

from textmusic import Composer
from textmusic.composing.jobs import read_job
from textmusic.engine.model import Model

from . import baselines
from .prompts import PROMPTS

ROUNDS = 3  # in which the engines take turns, since a shared machine's speed drifts
AT_ONCE = 8


def our_rate(composer: Composer, prompts: list[Any], **options: Any) -> tuple[float, int]:
    """Tokens a second, and a piece's mean length. Bars that were drawn again count only once.

    A prompt may be a list of them, to be written at once.
    """
    lengths, run = list[int](), Model.run

    def counted(model: Model, decodings: Any, grammars: Any) -> Any:
        made = run(model, decodings, grammars)
        lengths.extend(len(grammar.output) for grammar in grammars)
        return made

    def compose(prompt: Any, seed: int) -> None:
        if composer.model.music_format == "subwords":  # random text is no tune to measure
            decoding = read_job(composer.model, prompt, {"seed": seed, **options}).decoding
            decoding.run(composer.model.grammar(decoding.request))
        else:
            composer.compose(prompt, seed=seed, **options)

    compose(prompts[-1], 99)
    with patch.object(Model, "run", counted):
        started = time.perf_counter()
        for seed, prompt in enumerate(prompts):
            compose(prompt, seed * (len(prompt) if isinstance(prompt, list) else 1))
        return sum(lengths) / (time.perf_counter() - started), sum(lengths) // len(lengths)


def _row(composer: Composer, peer: baselines.CTranslate2, pieces: int) -> list[str]:
    """The medians of the rounds' rates, and of their ratios."""
    prompts: list[Any] = PROMPTS[composer.model.kind] * 2
    if pieces > 1:
        prompts = [prompts[:pieces], prompts[-pieces:]]
    rounds = []
    for _ in range(ROUNDS):
        ours, length = our_rate(composer, prompts)
        two, one = (peer.rate(pieces, rows, length) for rows in (2, 1))
        rounds.append([ours, two, ours / two, one, ours / one])
    formats = [",.0f", ",.0f", ".2f", ",.0f", ".2f"]
    medians = map(median, zip(*rounds, strict=True))
    cells = [format(*pair) for pair in zip(medians, formats, strict=True)]
    return [composer.model.kind, str(pieces), str(length), *cells]


def engines() -> list[list[str]]:
    rows = [["Model", "At once", "Mean tokens", "Ours, tokens a second"]]
    rows[0] += ["CTranslate2, two rows", "Ratio", "CTranslate2, one row", "Ratio"]
    for kind in PROMPTS:
        composer = Composer.load(kind)
        with TemporaryDirectory() as scratch:
            network = baselines.network(composer.model.folder)
            peer = baselines.CTranslate2(network, Path(scratch, "peer"))
            rows += [_row(composer, peer, pieces) for pieces in (1, AT_ONCE)]
    return rows
