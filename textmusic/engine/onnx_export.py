"""Writing a checkpoint's ONNX graphs, straight from its files."""

import json
import shutil
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import onnx
from safetensors import SafetensorError
from safetensors.numpy import load_file

from ..core.net_constants import ENCODER_MISSING, REVISIONS
from ..core.onnx_graph import Weights
from ..core.onnx_networks import bert_graph, decoder_graphs, is_plain_bert
from ..core.theory import MusicError
from .cache import TOKENIZER, is_whole, seal, weight_files

_ENCODER_FILES = ("config.json", "model.safetensors", TOKENIZER)
# With these too, transformers finds the encoder whole when there is no network.
_OTHER_FILES = ("special_tokens_map.json", "tokenizer_config.json", "vocab.txt")


def _config(folder: Path) -> dict[str, Any]:
    return json.loads((folder / "config.json").read_text("utf-8"))


def _weights(folder: Path) -> Weights:
    try:
        files = [load_file(path) for path in weight_files(folder)]
    except SafetensorError as error:
        raise MusicError(f"the weights in {folder} cannot be read: {error}") from None
    if not files:
        raise MusicError(f"{folder} is not a whole model: it has no model.safetensors")
    return {name: array for file in files for name, array in file.items()}


def _fetch_encoder(name: str) -> Path:
    """From the disk if it is there, so that only a first run waits for the network."""
    from huggingface_hub import snapshot_download

    cause = None
    for on_disk in (True, False):
        try:
            snapshot = snapshot_download(
                name,
                revision=REVISIONS[name],
                allow_patterns=[*_ENCODER_FILES, *_OTHER_FILES],
                local_files_only=on_disk,
            )
        except Exception as error:  # the Hub client has many error types, of several base classes
            cause = error
            continue
        if all(Path(snapshot, file).exists() for file in _ENCODER_FILES):
            return Path(snapshot)
    raise MusicError(ENCODER_MISSING.format(name)) from cause


def _encoder(source: Path, weights: Weights) -> tuple[Any, Path] | None:
    """The encoder's graph and its tokenizer's file. None, if only PyTorch can run it."""
    config, tokenizer = _config(source), source / "text_tokenizer" / TOKENIZER
    if embedded := config.get("text_encoder_config"):
        if is_plain_bert(embedded) and tokenizer.exists():
            return bert_graph(embedded, weights, "encoder."), tokenizer
    elif config["text_encoder"] in REVISIONS:
        folder = _fetch_encoder(config["text_encoder"])
        graph = bert_graph(_config(folder), _weights(folder), "")
        return graph, tokenizer if tokenizer.exists() else folder / TOKENIZER
    return None


def export_onnx(source: Path, folder: Path) -> None:
    weights = _weights(source)
    graphs, encoder = decoder_graphs(_config(source), weights), _encoder(source, weights)
    folder.parent.mkdir(parents=True, exist_ok=True)
    staging = Path(mkdtemp(dir=folder.parent, prefix="."))
    try:
        for name, graph in graphs.items():
            onnx.save(graph, staging / f"{name}.onnx")
        if encoder:
            graph, tokenizer = encoder
            # Weights in a file of their own are mapped, not read, when the engine starts.
            path = staging / "encoder.onnx"
            onnx.save(graph, path, save_as_external_data=True, location="encoder.data")
            shutil.copyfile(tokenizer, staging / TOKENIZER)
        seal(staging)
        staging.rename(folder)
    except OSError:
        if not is_whole(folder):  # otherwise another process has just exported the same model
            raise
    finally:
        shutil.rmtree(staging, ignore_errors=True)
