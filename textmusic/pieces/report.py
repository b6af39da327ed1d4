"""What was asked for, and what was measured in the result."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import Any


@dataclass(frozen=True)
class Item:
    name: str
    asked: str
    measured: str
    met: bool

    def __str__(self) -> str:
        if self.met:
            return f"met      {self.name}: {self.measured}"
        return f"NOT MET  {self.name}: asked for {self.asked}; {self.measured}"


@dataclass
class Report:
    """Iterating gives the items, and `report["key"]` gives one by its name.

    Attributes:
        seed: Gives the same piece again.
        notes: What else the user should know, such as a passage found in the training data.
        unheeded: The prompt's musical words that nothing could act on.
    """

    prompt: str = ""
    seed: int | None = None
    items: list[Item] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    unheeded: list[str] = field(default_factory=list)

    @property
    def met(self) -> bool:
        return all(item.met for item in self.items)

    def __iter__(self) -> Iterator[Item]:
        return iter(self.items)

    def __getitem__(self, name: str) -> Item:
        return {item.name: item for item in self.items}[name]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"met": self.met}

    def __str__(self) -> str:
        notes = [f"not acted on: {', '.join(self.unheeded)}"] * bool(self.unheeded) + self.notes
        return "\n".join([*map(str, self.items), *(f"note     {note}" for note in notes)])
