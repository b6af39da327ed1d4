"""What every section shares: its prompts, the pieces composed from them, and its table."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from textmusic.data.labels import json_rows
from textmusic.evaluation.experiment import Experiment, piece_of
from textmusic.publishing.results import Result, markdown

from .parts import Band

PROMPTS = Path(__file__).parents[1] / "prompts"
BARS = 8  # of a piece whose length does not matter
Case = dict[str, Any]
Options = dict[str, Any]

DEFAULT: dict[str, Options] = {"Default": {}}
UNCONSTRAINED: dict[str, Options] = {"Unconstrained": {"constrain": False, "check_copying": False}}


def read_cases(name: str) -> list[Case]:
    return json_rows((PROMPTS / f"{name}.jsonl").read_text("utf-8"))


@dataclass
class Trial:
    """
    Attributes:
        modes: The options of each column of results, by its heading.
        limit: The most prompts for one row of a table.
        folder: Where pictures go.
    """

    experiment: Experiment
    modes: dict[str, Options]
    limit: int | None
    folder: Path

    def cases(self, name: str) -> dict[str, list[Case]]:
        """By way of playing. The development wordings go with the validation split."""
        wordings = "test" if self.experiment.split == "test" else "development"
        ways: dict[str, list[Case]] = {}
        for case in read_cases(f"{name}-{wordings}"):
            ways.setdefault(case["way"], []).append(case)
        return {way: cases[: self.limit] for way, cases in ways.items()}

    def bands(self, prompts: Sequence[str], **options: Any) -> list[Band | None]:
        """Seeds count from 0. A failure is None, and every judge counts it as a miss."""
        pieces = self.experiment.compose(prompts, **options)
        return [Band(piece) if piece else None for piece in pieces]

    @cached_property
    def real(self) -> list[tuple[list[str], Band]]:
        """Eight bars of each held-out song, with its genres."""
        found = []
        for row in self.experiment.held_out:
            [song] = self.experiment.excerpts(row)
            song = song.select(range(len(song.parts)), 0, BARS)
            if len(song.bars) == BARS and any(any(bar.phrases) for bar in song.bars):
                found.append((json.loads(row.context)["genres"], Band(piece_of(song))))
        return found


def side_by_side(columns: dict[str, list[Result]]) -> str:
    """Each figure with its 95% interval and its n. A row that a column lacks is left empty."""
    names = dict.fromkeys(result.name for results in columns.values() for result in results)
    cells = [{result.name: _cell(result) for result in results} for results in columns.values()]
    rows = [[name, *(column.get(name, "") for column in cells)] for name in names]
    return markdown([["Measure", *columns], *rows])


def _cell(result: Result) -> str:
    _, value, interval, n, *_ = result.cells()
    return f"{value} ({interval}, n = {n})"
