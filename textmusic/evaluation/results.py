"""Rows of results, each with its size and its 95% confidence interval."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, stdev

Z = 1.96


@dataclass
class Result:
    name: str
    value: float
    n: int
    low: float
    high: float
    unit: str = ""
    real: float | None = None  # what real music scores on the same measure

    def cells(self) -> list[str]:
        def show(number: float) -> str:
            return f"{number:.1%}" if self.unit == "share" else f"{number:.3f}"

        real = "" if self.real is None else show(self.real)
        return [
            self.name,
            show(self.value),
            f"{show(self.low)} to {show(self.high)}",
            str(self.n),
            real,
        ]


def share(name: str, outcomes: Sequence[bool], real: float | None = None) -> list[Result]:
    """With Wilson's interval. No outcomes give no row."""
    if not (n := len(outcomes)):
        return []
    rate, weight = sum(outcomes) / n, Z * Z / n
    centre, spread = rate + weight / 2, math.sqrt(weight * (rate * (1 - rate) + weight / 4))
    return [
        Result(
            name,
            rate,
            n,
            max(centre - spread, 0) / (1 + weight),
            (centre + spread) / (1 + weight),
            "share",
            real,
        )
    ]


def mean(
    name: str, values: Sequence[float], unit: str = "", real: float | None = None
) -> list[Result]:
    if not values:
        return []
    centre = fmean(values)
    spread = Z * stdev(values) / math.sqrt(len(values)) if len(values) > 1 else 0.0
    low = max(centre - spread, 0) if unit == "share" else centre - spread
    return [Result(name, centre, len(values), low, centre + spread, unit, real)]


def table(results: Sequence[Result]) -> str:
    rows = [
        ["Measure", "Value", "95% interval", "n", "Real music"],
        *(result.cells() for result in results),
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join("| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in rows)
