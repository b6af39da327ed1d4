"""Training and validation curves, as in Figure 1 of Wu & Sun (2022)."""

import io
from collections.abc import Mapping, Sequence
from itertools import accumulate

from matplotlib import rc_context
from matplotlib.figure import Figure

from .record import Run


def curves(models: Mapping[str, Sequence[Run]]) -> str:
    """An SVG picture. Each model's runs follow one another."""
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    for panel, kind in zip(panels, ("training", "validation"), strict=True):
        for name, runs in models.items():
            before = accumulate((run.tokens for run in runs), initial=0)
            points = [
                ((seen + point["tokens"]) / 1e6, point[kind])
                for run, seen in zip(runs, before, strict=False)
                for point in run.curve
            ]
            panel.plot(*zip(*points, strict=True), marker=".", label=name.replace("$", r"\$"))
        panel.set(title=f"{kind.capitalize()} loss", xlabel="Millions of tokens")
        panel.grid(alpha=0.3)
    panels[0].set_ylabel("Nats a token")
    panels[1].legend()
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "textmusic"}):
        figure.savefig(text := io.StringIO(), format="svg", metadata={"Date": None})
    return text.getvalue()
