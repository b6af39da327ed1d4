"""Writing a run's best model, and the record of its training."""

import os
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ..engine.copying import MelodyIndex, save_indices
from ..files import write_atomically
from ..publishing.card import EVALUATION, write_card
from ..publishing.export import save_model
from ..publishing.record import Run, write_runs
from .setup import Built


def save_best(
    output: Path,
    built: Built,
    weights: dict[str, Any],
    indices: Sequence[MelodyIndex],
    shard_size: str,
) -> None:
    """Each file moves into place whole, and the config last, so a folder with one is complete."""
    with TemporaryDirectory(dir=output, prefix=".") as scratch:
        save_model(Path(scratch), *built, weights, shard_size)
        save_indices(Path(scratch), indices)
        files = [path for path in Path(scratch).rglob("*") if path.is_file()]
        for path in sorted(files, key=lambda path: path.name == "config.json"):
            target = output / path.relative_to(scratch)
            target.parent.mkdir(exist_ok=True)
            os.replace(path, target)
        for stale in {*output.glob("model*.safetensors*")} - {output / path.name for path in files}:
            stale.unlink()
    (output / EVALUATION).unlink(missing_ok=True)  # it was of other weights


def save_record(output: Path, runs: list[Run]) -> None:
    write_runs(output, runs)
    write_card(output)
    if find_spec("matplotlib"):
        from ..publishing.curves import curves

        write_atomically(output / "curves.svg", curves({output.resolve().name: runs}))
