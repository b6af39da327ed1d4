"""The papers' scores as `evaluate` metrics, which need no network.

Each gives a score's mean under its name, and its deviation under the name with " std" added.
"""

from statistics import fmean, stdev
from typing import Any

import datasets
import evaluate

from ..core.theory import MusicError
from ..pieces.piece import Piece
from .referees import is_valid
from .song_scores import agreements, loop_shares
from .tune_scores import is_degenerate, similarities


class _PerPiece(evaluate.Metric):
    columns: tuple[str, ...]
    value_type: str

    def __init__(self, **options: Any) -> None:
        super().__init__(**{"keep_in_memory": True} | options)

    def score(self, *pieces: Any) -> dict[str, float]:
        raise NotImplementedError

    def _info(self) -> evaluate.MetricInfo:
        features = dict.fromkeys(self.columns, datasets.Value(self.value_type))
        return evaluate.MetricInfo(self.__doc__ or "", "", datasets.Features(features))

    def _compute(self, **given: Any) -> dict[str, float]:
        rows = list(map(self.score, *(given[column] for column in self.columns)))
        summary: dict[str, float] = {}
        for name in rows[0]:
            values = [row[name] for row in rows]
            summary |= {name: fmean(values), f"{name} std": stdev(values) if rows[1:] else 0.0}
        return summary


class TuneSimilarity(_PerPiece):
    """BLEU-2 to 4, DIST-1 to 3 and EDS, of ABC texts."""

    columns, value_type = ("predictions", "references"), "string"

    def score(self, *pieces: str) -> dict[str, float]:
        return similarities(*pieces)


class TuneValidity(_PerPiece):
    """The shares of ABC texts that are valid, and that are degenerate."""

    columns, value_type = ("predictions",), "string"

    def score(self, *pieces: str) -> dict[str, float]:
        return {"valid": float(is_valid(*pieces)), "degenerate": float(is_degenerate(*pieces))}


class SongAgreement(_PerPiece):
    """TB, TBT, CK, CKD, meter and instruments, of MIDI files' bytes. A bad prediction misses."""

    columns, value_type = ("predictions", "references"), "binary"

    def score(self, *pieces: bytes) -> dict[str, float]:
        reference = Piece.from_midi(pieces[1])
        try:
            return agreements(Piece.from_midi(pieces[0]), reference)
        except MusicError:
            return agreements(None, reference)


class SongLoops(_PerPiece):
    """The shares of bars and beats in loops, of MIDI files' bytes."""

    columns, value_type = ("predictions",), "binary"

    def score(self, *pieces: bytes) -> dict[str, float]:
        return loop_shares(Piece.from_midi(*pieces).heard.song)
