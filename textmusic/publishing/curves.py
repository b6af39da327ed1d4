"""Training and validation curves, as in Figure 1 of Wu & Sun (2022)."""

from collections.abc import Mapping, Sequence

from ..rendering.plots import new_figure, printable, svg_of
from .record import Run


def curves(models: Mapping[str, Sequence[Run]]) -> str:
    """An SVG picture. Each model's runs follow one another."""
    with new_figure(9, 3.6, layout="constrained") as figure:
        panels = figure.subplots(1, 2, sharey=True)
        for panel, split in zip(panels, ("training", "validation"), strict=True):
            for name, runs in models.items():
                panel.plot(*_points(runs, split), marker=".", label=printable(name))
            panel.set(title=f"{split.capitalize()} loss", xlabel="Millions of tokens")
            panel.grid(alpha=0.3)
        panels[0].set_ylabel("Nats a token")
        panels[1].legend()
        return svg_of(figure)


def _points(runs: Sequence[Run], split: str) -> tuple[list[float], list[float]]:
    """Millions of tokens since the first run began, and the loss at each."""
    millions, losses, before = [], [], 0
    for run in runs:
        for point in run.curve:
            millions.append((before + point["tokens"]) / 1e6)
            losses.append(point[split])
        before += run.tokens
    return millions, losses
