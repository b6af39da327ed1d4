"""Grids of signed numbers as an SVG picture."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes

from .plots import new_figure, svg_of

Grid = Mapping[tuple[float, float], float]  # by column and row
PANEL_INCHES = 3.6
PALE = 1.6  # the colour scale runs this far past the largest value, so that black text reads


def heat_map(grids: Mapping[str, Grid], across: str, down: str) -> str:
    """The grids side by side: blue above zero, and red below."""
    sizes = [abs(value) for grid in grids.values() for value in grid.values()]
    limit = PALE * (max(sizes, default=0) or 1)
    with new_figure(PANEL_INCHES * len(grids), PANEL_INCHES, layout="constrained") as figure:
        [panels] = figure.subplots(1, len(grids), squeeze=False)
        for panel, (title, grid) in zip(panels, grids.items(), strict=True):
            panel.set(title=title, xlabel=across, ylabel=down, xticks=[], yticks=[])
            if grid:
                _draw_grid(panel, grid, limit)
        return svg_of(figure)


def _draw_grid(panel: Axes, grid: Grid, limit: float) -> None:
    columns = sorted({column for column, _ in grid})
    rows = sorted({row for _, row in grid})
    values = np.full((len(rows), len(columns)), np.nan)
    for (column, row), value in grid.items():
        x, y = columns.index(column), rows.index(row)
        values[y, x] = value
        panel.text(x + 0.5, y + 0.5, f"{value:g}", ha="center", va="center")
    panel.pcolormesh(values, cmap="RdBu", vmin=-limit, vmax=limit, edgecolors="#ddd", linewidth=0.5)
    panel.set_xticks(np.arange(len(columns)) + 0.5, [f"{column:g}" for column in columns])
    panel.set_yticks(np.arange(len(rows)) + 0.5, [f"{row:g}" for row in rows])
    panel.invert_yaxis()
