"""The table of styles, scenes and moods, and the band, tempo and marks that each stands for."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from ..core.instruments import INSTRUMENTS
from ..core.theory import Meter

Choices = Mapping[str, tuple[str, ...]]  # for each manner or trait, the values to draw one from


@dataclass(frozen=True)
class Seat:
    """A place in a band, which one of several instruments takes."""

    instruments: tuple[str, ...]
    role: str
    chance: float
    marks: Choices

    @cached_property
    def families(self) -> frozenset[str]:
        return frozenset(INSTRUMENTS[name].family for name in self.instruments)


@dataclass(frozen=True)
class Entry:
    """
    Attributes:
        genres: The corpus's genre labels whose songs could pass for it.
        labels: The corpus's labels that mean it.
        colour: The marks that a mood gives to the main parts of another entry.
    """

    kind: str
    names: tuple[str, ...]
    genres: tuple[str, ...]
    labels: tuple[str, ...]
    weight: float
    tempo: tuple[int, int]
    meters: tuple[Meter, ...]
    modes: tuple[str, ...]
    traits: Choices
    seats: tuple[Seat, ...]
    colour: Choices

    @cached_property
    def families(self) -> frozenset[str]:
        return frozenset(family for seat in self.seats for family in seat.families)


@cache
def entries(kind: str | None = None) -> tuple[Entry, ...]:
    if kind:
        return tuple(entry for entry in entries() if entry.kind == kind)
    paths = sorted((Path(__file__).parent / "styles").glob("*.toml"))
    files = [tomllib.loads(path.read_text(encoding="utf-8")) for path in paths]
    return tuple(_entry(row) for file in files for row in file["entry"])


@cache
def meant_by(label: str) -> tuple[Entry, ...]:
    """The entries that one of the corpus's genre or mood labels means."""
    labelled = tuple(entry for entry in entries() if label in entry.labels)
    return labelled or tuple(entry for entry in entries() if label in entry.names)


def _entry(row: dict[str, Any]) -> Entry:
    slowest, fastest = row["tempo"]
    return Entry(
        kind=row["kind"],
        names=tuple(row["names"]),
        genres=tuple(row.get("genres", ())),
        labels=tuple(row.get("labels", ())),
        weight=row.get("weight", 1),
        tempo=(slowest, fastest),
        meters=tuple(Meter(*map(int, text.split("/"))) for text in row.get("meters", ["4/4"])),
        modes=tuple(row.get("modes", ("major", "minor"))),
        traits=_choices(row.get("traits", {})),
        seats=tuple(_seat(**part) for part in row["parts"]),
        colour=_choices(row.get("all", {})),
    )


def _seat(instruments: list[str], role: str, chance: float = 1, **marks: Any) -> Seat:
    return Seat(tuple(instruments), role, chance, _choices(marks))


def _choices(marks: Mapping[str, str | list[str]]) -> Choices:
    return {name: (one,) if isinstance(one, str) else tuple(one) for name, one in marks.items()}
