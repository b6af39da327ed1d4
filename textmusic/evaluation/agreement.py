"""Whether an arrangement has its reference's tempo, key, meter and instruments."""

from collections.abc import Sequence
from itertools import product

from ..pieces.piece import Piece
from ..publishing.results import Result, average, mean, share
from ..rendering.heat_map import heat_map
from .experiment import Experiment, piece_of
from .features import clashing
from .song_scores import AGREEMENTS, agreements, loop_shares

GUIDANCES, TEMPERATURES = (1.0, 1.2, 1.5, 2.0, 3.0), (0.2, 0.4, 0.6, 0.8, 1.0)
_FOLLOWING = ("TBT", "CKD", "meter", "instruments, F1")


def _scores(experiment: Experiment, pieces: Sequence[Piece | None]) -> list[dict[str, float]]:
    return list(map(agreements, pieces, (reference.piece for reference in experiment.references)))


def agreement(experiment: Experiment) -> list[Result]:
    """A caption states only some of these. Real music is another excerpt of the same song."""
    captions = [reference.caption for reference in experiment.references]
    others = [piece_of(experiment.excerpts(r.row, 6)[-1]) for r in experiment.references]
    real, results = _scores(experiment, others), []
    for mode, pieces in (
        ("constrained", experiment.pieces),
        ("unconstrained", experiment.compose(captions, constrain=False)),
    ):
        ours = _scores(experiment, pieces)
        for name in AGREEMENTS:
            values, usual = [row[name] for row in ours], average([row[name] for row in real])
            label = f"{name}, {mode}"
            results += (
                mean(label, values, "share", usual) if "F1" in name else share(label, values, usual)
            )
    return results


def _cell(name: str, guidance: float, temperature: float) -> str:
    return f"{name}, guidance {guidance:g}, temperature {temperature:g}"


def grid(experiment: Experiment) -> list[Result]:
    """The thesis's settings, and a temperature of 1, with nothing enforced."""
    captions, results = [reference.caption for reference in experiment.references], []
    real = [reference.piece.heard.song for reference in experiment.references]
    measures = {
        "clashing": clashing,
        "beats in loops": lambda song: loop_shares(song)["beats in runs of 2 or more"],
    }
    for cell in product(GUIDANCES, TEMPERATURES):
        pieces = experiment.compose(
            captions, guidance=cell[0], temperature=cell[1], constrain=False
        )
        following = [
            sum(map(row.__getitem__, _FOLLOWING)) / 4 for row in _scores(experiment, pieces)
        ]
        results += mean(_cell("agreement", *cell), following, "share")
        for name, measure in measures.items():
            values = [measure(piece.heard.song) for piece in pieces if piece]
            results += mean(_cell(name, *cell), values, "share", average(list(map(measure, real))))
    return results


def grid_picture(results: Sequence[Result]) -> str:
    values = {result.name: round(100 * result.value, 1) for result in results}
    grids = {
        f"{name}, %": {
            cell: values[_cell(name, *cell)]
            for cell in product(GUIDANCES, TEMPERATURES)
            if _cell(name, *cell) in values
        }
        for name in ("agreement", "clashing", "beats in loops")
    }
    return heat_map(grids, "guidance", "temperature")
