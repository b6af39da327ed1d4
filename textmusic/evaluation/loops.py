"""How often the pitched parts stand still, beside real songs."""

from statistics import fmean
from typing import Any

from ..hub.request_textmusic import Request
from ..model import Take
from .results import Result, mean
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
        takes = [
            Take(model, reference.caption, Request(), model.sampling, seed)
            for seed, reference in enumerate(subject.references)
        ]
        writers: list[Any] = [model.writer(take.request) for take in takes]
        for writer in writers:
            writer.guard = False
        modes[", guard off"] = model.run(takes, writers)
    results = []
    for mode, songs in modes.items():
        ours = list(map(loop_shares, songs))
        for name in real[0]:
            usual = fmean(row[name] for row in real)
            results += mean(name + mode, [row[name] for row in ours], "share", usual)
    return results
