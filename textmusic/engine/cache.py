"""The folder that keeps a model's ONNX export, and whether it is still whole."""

import hashlib
import json
import os
from pathlib import Path

from platformdirs import user_cache_path

CONTENTS, TOKENIZER = "contents.json", "tokenizer.json"
_EXPORTING_CODE = (
    "core/net_constants.py",
    "core/onnx_graph.py",
    "core/onnx_networks.py",
    "engine/onnx_export.py",
)


def _digest(path: Path) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def weight_files(model: Path) -> list[Path]:
    return sorted(model.glob("model*.safetensors"))


def export_folder(model: Path) -> Path:
    """Named by all that an export depends on."""
    package = Path(__file__).parents[1]
    code = [package / name for name in _EXPORTING_CODE]
    tokenizer = model.glob(f"text_tokenizer/{TOKENIZER}")
    digests = map(_digest, [model / "config.json", *weight_files(model), *tokenizer, *code])
    name = hashlib.sha256(" ".join(digests).encode()).hexdigest()[:24]
    return Path(os.environ.get("TEXTMUSIC_CACHE") or user_cache_path("textmusic"), name)


def _stamp(path: Path) -> list[int]:
    status = path.stat()
    return [status.st_size, status.st_mtime_ns]


def seal(folder: Path) -> None:
    """Put the folder's files on the disk, and record them for `is_whole`."""
    contents = {}
    for path in folder.iterdir():
        with open(path, "rb+") as file:
            os.fsync(file.fileno())
        contents[path.name] = {"stamp": _stamp(path), "sha256": _digest(path)}
    (folder / CONTENTS).write_text(json.dumps(contents), "utf-8")


def is_whole(folder: Path) -> bool:
    """As in git's index, a file is hashed only if its size or time has changed."""
    try:
        contents = json.loads((folder / CONTENTS).read_text("utf-8"))
        return bool(contents) and all(
            _stamp(folder / name) == entry["stamp"] or _digest(folder / name) == entry["sha256"]
            for name, entry in contents.items()
        )
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return False
