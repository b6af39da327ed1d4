"""The training record that travels with a checkpoint, as `training.json`."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from ..files import write_atomically

RECORD = "training.json"
FORMAT_VERSION = 1


@dataclass
class Run:
    """One run, up to the point at which it was saved."""

    data: dict[str, Any]
    settings: dict[str, Any]
    hardware: str
    steps: int = 0
    tokens: int = 0
    minutes: float = 0.0
    validation_loss: float | None = None  # the lowest so far, in nats a token
    curve: list[dict[str, float]] = field(default_factory=list)


def read_runs(folder: Path) -> list[Run]:
    path = folder / RECORD
    return (
        [Run(**run) for run in json.loads(path.read_text("utf-8"))["runs"]] if path.exists() else []
    )


def write_runs(folder: Path, runs: list[Run]) -> None:
    """`runs` are all that the weights have been through, oldest first."""
    record = {
        "format_version": FORMAT_VERSION,
        "tokens_seen": sum(run.tokens for run in runs),
        "runs": [asdict(run) for run in runs],
    }
    write_atomically(folder / RECORD, json.dumps(record, indent=1) + "\n")
