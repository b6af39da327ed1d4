"""How often the pitched parts stand still, beside real songs."""

from statistics import fmean
from typing import Any

from ..core.request import Request
from ..engine.model import Decoding
from ..publishing.results import Result, mean
from .experiment import Experiment
from .song_scores import loop_shares


def loops(experiment: Experiment) -> list[Result]:
    """Pieces are prompted with the real songs' captions, so that their genres match."""
    model = experiment.composer.model
    real = [
        loop_shares(song) for r in experiment.references for song in experiment.excerpts(r.row, 4)
    ]
    modes = {"": [piece.heard.song for piece in experiment.pieces if piece]}
    if model.format.edits:
        decodings = [
            Decoding(model, reference.caption, Request(), model.sampling, seed)
            for seed, reference in enumerate(experiment.references)
        ]
        grammars: list[Any] = [model.grammar(decoding.request) for decoding in decodings]
        for grammar in grammars:
            grammar.guard = False
        modes[", guard off"] = model.run(decodings, grammars)
    results = []
    for mode, songs in modes.items():
        ours = list(map(loop_shares, songs))
        for name in real[0]:
            usual = fmean(row[name] for row in real)
            results += mean(name + mode, [row[name] for row in ours], "share", usual)
    return results
