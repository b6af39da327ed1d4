"""How often the pitched parts stand still, beside real songs."""

from statistics import fmean
from typing import Any

from ..core.request import Request
from ..engine.model import Decoding
from ..publishing.results import Result, mean
from .song_scores import loop_shares
from .subject import Subject


def loops(subject: Subject) -> list[Result]:
    """Pieces are prompted with the real songs' captions, so that their genres match."""
    model = subject.composer.model
    if model.kind != "midi":
        return []
    real = [loop_shares(song) for r in subject.references for song in subject.excerpts(r.row, 4)]
    modes = {"": [piece.heard.song for piece in subject.pieces if piece]}
    if model.music_format == "midi":
        decodings = [
            Decoding(model, reference.caption, Request(), model.sampling, seed)
            for seed, reference in enumerate(subject.references)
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
