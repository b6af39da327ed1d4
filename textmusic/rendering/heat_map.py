"""Grids of signed numbers as an SVG picture."""

from collections.abc import Mapping
from html import escape

Grid = Mapping[tuple[float, float], float]  # by column and row
CELL, LEFT, TOP = 52, 80, 40


def heat_map(grids: Mapping[str, Grid], across: str, down: str) -> str:
    """The grids side by side: blue above zero, and orange below."""
    largest = (
        max((abs(value) for grid in grids.values() for value in grid.values()), default=0) or 1
    )
    size = max(
        (len(set(axis)) for grid in grids.values() for axis in zip(*grid, strict=True)), default=0
    )
    panel, bottom = LEFT + CELL * max(size, 3) + 20, TOP + CELL * max(size, 3)
    shapes = []

    def label(x: float, y: float, text: object, extra: str = "") -> None:
        shapes.append(f'<text x="{x}" y="{y}"{extra}>{escape(str(text))}</text>')

    for index, (title, grid) in enumerate(grids.items()):
        left = index * panel + LEFT
        columns, rows = (sorted({cell[axis] for cell in grid}) for axis in (0, 1))
        label(left + CELL * len(columns) / 2, 24, title, ' font-weight="bold"')
        label(left + CELL * len(columns) / 2, bottom + 40, across)
        label(-(TOP + bottom) / 2, left - 50, down, ' transform="rotate(-90)"')
        for place, column in enumerate(columns):
            label(left + CELL * (place + 0.5), bottom + 18, column)
        for place, row in enumerate(rows):
            label(left - 20, TOP + CELL * (place + 0.6), row)
        for (column, row), value in grid.items():
            x, y = left + CELL * columns.index(column), TOP + CELL * rows.index(row)
            paint = (
                f'fill="{"#0072b2" if value > 0 else "#d55e00"}"'
                f' fill-opacity="{0.7 * abs(value) / largest:.2f}"'
            )
            shapes.append(
                f'<rect x="{x}" y="{y}" width="{CELL}" height="{CELL}" stroke="#ddd" {paint}/>'
            )
            label(x + CELL / 2, y + CELL * 0.6, f"{value:g}")
    frame = f'width="{panel * len(grids)}" height="{bottom + 52}"'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" {frame} font-family="sans-serif" font-size="13"'
        ' text-anchor="middle"><rect width="100%" height="100%"'
        f' fill="#fff"/>{"".join(shapes)}</svg>\n'
    )
