"""Rows of results, each with its size and its 95% confidence interval."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean, stdev

Z = 1.96
HEADINGS = ("Measure", "Value", "95% interval", "n", "Real music", "p")
NOTES = {
    ", unconstrained": (
        "Unconstrained: what the prompt states is left to the model. The grammar and its guards"
        " are still on."
    ),
    "heard key, 16 bars, constrained": "The constrained heard key is the best of up to five draws.",
}


@dataclass
class Result:
    """
    Attributes:
        unit: "share" is shown in percent, and "points" with its deviation, as in Wu & Sun.
        real: What real music scores on the same measure.
        deviation: Among the n pieces, if the value is their mean.
        p: Of a two-sided t-test, if the value is a difference.
    """

    name: str
    value: float
    n: int
    low: float
    high: float
    unit: str = ""
    real: float | None = None
    deviation: float | None = None
    p: float | None = None

    def _show(self, number: float) -> str:
        return format(number, {"share": ".1%", "points": ".2f"}.get(self.unit, ".3f"))

    def __str__(self) -> str:
        spread = self.unit == "points" and self.deviation is not None
        return self._show(self.value) + (f" ± {self.deviation:.2f}" if spread else "")

    def cells(self) -> list[str]:
        interval = f"{self._show(self.low)} to {self._show(self.high)}"
        real = "" if self.real is None else self._show(self.real)
        p = "" if self.p is None else f"{self.p:.2g}"
        return [self.name, str(self), interval, str(self.n), real, p]


def share(name: str, outcomes: Sequence[float], real: float | None = None) -> list[Result]:
    """With Wilson's interval. No outcomes give no row."""
    if not (n := len(outcomes)):
        return []
    rate, weight = fmean(outcomes), Z * Z / n
    centre, spread = rate + weight / 2, math.sqrt(weight * (rate * (1 - rate) + weight / 4))
    low, high = max(centre - spread, 0) / (1 + weight), (centre + spread) / (1 + weight)
    [row] = mean(name, outcomes, "share", real)
    return [replace(row, low=low, high=high)]


def mean(
    name: str, values: Sequence[float], unit: str = "", real: float | None = None
) -> list[Result]:
    if not len(values):
        return []
    centre, deviation = fmean(values), stdev(map(float, values)) if len(values) > 1 else 0.0
    spread = Z * deviation / math.sqrt(len(values))
    low, high = centre - spread, centre + spread
    if unit == "share":
        low, high = max(low, 0), min(high, 1)
    return [Result(name, centre, len(values), low, high, unit, real, deviation)]


def average(values: Sequence[float]) -> float | None:
    return fmean(values) if len(values) else None


def t_test(first: Result, second: Result) -> float | None:
    """The p of Welch's test that two means are equal."""
    from scipy.stats import ttest_ind_from_stats

    if first.deviation is None or second.deviation is None or min(first.n, second.n) < 2:
        return None
    if not (first.deviation or second.deviation):
        return float(first.value == second.value)
    sides = (number for row in (first, second) for number in (row.value, row.deviation, row.n))
    return float(ttest_ind_from_stats(*sides, equal_var=False).pvalue)


def difference(
    name: str, first: Sequence[float], second: Sequence[float], unit: str = ""
) -> list[Result]:
    """The mean of `first` less that of `second`, as independent samples."""
    if min(len(first), len(second)) < 2:
        return []
    [a], [b] = mean(name, first), mean(name, second)
    gap, spread = a.value - b.value, math.hypot(a.high - a.value, b.high - b.value)
    return [Result(name, gap, a.n + b.n, gap - spread, gap + spread, unit, p=t_test(a, b))]


def markdown(rows: Sequence[Sequence[str]]) -> str:
    """The first row is the heading. A column with nothing under its heading is left out."""
    columns = [column for column in zip(*rows, strict=True) if any(column[1:]) or len(rows) < 2]
    widths = [max(map(len, column)) for column in columns]
    lines = [map(str.ljust, row, widths) for row in zip(*columns, strict=True)]
    lines.insert(1, map(str.ljust, ["-" * width for width in widths], widths))
    return "\n".join("| " + " | ".join(line) + " |" for line in lines)


def table(results: Sequence[Result]) -> str:
    """With a line under it for each term in its rows that would otherwise mislead."""
    names = [result.name for result in results]
    notes = [note for term, note in NOTES.items() if any(term in name for name in names)]
    return "\n\n".join([markdown([HEADINGS, *(result.cells() for result in results)]), *notes])


def comparison(models: dict[str, list[Result]]) -> str:
    """A column for each model, with the p of a t-test against the first."""
    first, *others = ({result.name: result for result in own} for own in models.values())
    rows = [["Measure", *models]]
    for name, baseline in first.items():
        rows.append([name, str(baseline)])
        for own in others:
            p = t_test(own[name], baseline) if name in own else None
            rows[-1].append(str(own.get(name, "")) + ("" if p is None else f" (p = {p:.2g})"))
    return markdown(rows)
