"""Writing a run's best model."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ..export import save_model


def save_best(
    output: Path, model: Any, vocabulary: Any, text_tokenizer: Any, shard_size: str
) -> None:
    """Each file moves into place whole, and the config last, so a folder with one is complete."""
    output.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=output, prefix=".") as scratch:
        save_model(Path(scratch), model, vocabulary, text_tokenizer, shard_size)
        files = [path for path in Path(scratch).rglob("*") if path.is_file()]
        for path in sorted(files, key=lambda path: path.name == "config.json"):
            target = output / path.relative_to(scratch)
            target.parent.mkdir(exist_ok=True)
            os.replace(path, target)
        for stale in {*output.glob("model*.safetensors*")} - {output / path.name for path in files}:
            stale.unlink()
