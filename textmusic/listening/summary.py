"""Votes as the thesis reports them: excess wins over the grid, and the fooling rate."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product

from ..data.votes import Vote
from ..publishing.results import Result, mean, share
from ..rendering.heat_map import Grid, heat_map

QUESTIONS = ("adherence", "preference")
SETTINGS = ("guidance", "temperature")


def _duels(
    votes: Sequence[Vote], question: str, setting: str
) -> Iterator[tuple[float, float, int]]:
    """From each side of each vote: its value, the other's, and 1 for a win, -1 for a loss or 0."""
    for vote in (vote for vote in votes if vote["test"] == "settings"):
        values = [side[setting] for side in vote["sides"]]
        if values[0] == values[1]:
            continue
        winner = vote[question]
        for side in (0, 1):
            outcome = {None: 0, side: 1, 1 - side: -1}[winner]
            yield values[side], values[1 - side], outcome


def excess_wins(votes: Sequence[Vote], question: str, setting: str) -> Grid:
    """The thesis's Figure 7: the wins less the losses of each row's value against each column's."""
    grid: dict[tuple[float, float], float] = defaultdict(float)
    for own, other, outcome in _duels(votes, question, setting):
        grid[other, own] += outcome
    return dict(grid)


def summarize(votes: Sequence[Vote]) -> list[Result]:
    results = []
    for question, setting in product(QUESTIONS, SETTINGS):
        outcomes = defaultdict(list)
        for value, _, outcome in _duels(votes, question, setting):
            outcomes[value].append(outcome)
        for value in sorted(outcomes):
            name = f"{question}: excess wins a vote at {setting} {value}"
            results += mean(name, outcomes[value])
    guesses = [vote for vote in votes if vote["test"] == "machine" and vote["guess"] is not None]
    return results + share("fooling rate", [vote["guess"] != vote["machine"] for vote in guesses])


def heat_maps(votes: Sequence[Vote]) -> str:
    grids = {
        f"{question}, by {setting}": excess_wins(votes, question, setting)
        for question, setting in product(QUESTIONS, SETTINGS)
    }
    return heat_map(grids, "over this value", "excess wins of this value")
