"""The fast CPU path: ONNX Runtime, int8 weights, and a cache that is written in place.

A model is exported on first use and kept under its weights' hash. After that, composing imports
neither PyTorch nor transformers.
"""

import hashlib
import json
import logging
import os
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

import numpy as np
import onnxruntime as ort
from platformdirs import user_cache_path
from tokenizers import Tokenizer

from ..hub import CODE_FOLDER
from ..hub.limits_textmusic import check_prompt_tokens
from ..hub.scoring_textmusic import LONGEST_DRAFT, CachedScorer, Logits, Plan

log = logging.getLogger(__name__)

SMALL_MODEL = 20 * 2**20  # bytes of weights, below which a second thread costs more than it gains
MOST_WORKERS = 4  # past which they only wait for each other's Python


def export_folder(model: Path) -> Path:
    digest = hashlib.sha256(ort.__version__.encode())
    code = [
        CODE_FOLDER / f"{name}_textmusic.py"
        for name in ("attention", "classic", "decoder", "encoder")
    ]
    code.append(Path(__file__).with_name("onnx_export.py"))
    for path in [model / "config.json", *sorted(model.glob("model*.safetensors")), *code]:
        with open(path, "rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return Path(
        os.environ.get("TEXTMUSIC_CACHE") or user_cache_path("textmusic"), digest.hexdigest()[:24]
    )


def _session(path: Path, threads: int, once: bool = False) -> ort.InferenceSession:
    """0 threads is one for each core. A graph that runs `once` a piece is not worth tuning."""
    options = ort.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 3
    options.enable_mem_pattern = False
    if once:
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.add_session_config_entry("session.disable_prepacking", "1")
    return ort.InferenceSession(path, options, ["CPUExecutionProvider"])


class OnnxEngine:
    """A step is bound by reading its own piece's cache, so pieces get threads, not a batch."""

    batch_size = 1

    def __init__(self, model: Path) -> None:
        folder = export_folder(model)
        if not folder.exists():
            from .onnx_export import export_onnx

            log.info("Tuning the model for this machine. This happens once.")
            export_onnx(model, folder)
        self.config = json.loads((model / "config.json").read_text("utf-8"))
        self.text_tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.text_tokenizer.no_truncation()
        self.text_tokenizer.no_padding()
        self.reader = _session(folder / "reader.onnx", threads=1, once=True)
        small = (folder / "step1.onnx").stat().st_size < SMALL_MODEL
        self.workers = min(os.cpu_count() or 1, MOST_WORKERS) if small else 1
        self.step = cache(lambda rows: _session(folder / f"step{rows}.onnx", 1 if small else 0))

    def scorer(self, prompts: Sequence[str], guided: bool) -> CachedScorer:
        [prompt] = prompts
        ids = self.text_tokenizer.encode(prompt).ids or [0]
        check_prompt_tokens(len(ids))
        mask = np.zeros((1 + guided, len(ids)), np.int64)
        mask[0] = bool(prompt.strip())
        arrays = self.reader.run(None, {"ids": np.array([ids]), "mask": mask})
        memory = dict(
            zip((output.name for output in self.reader.get_outputs()), arrays, strict=True)
        )
        return OnnxScorer(self, memory, len(mask))


class OnnxScorer(CachedScorer):
    """Inputs and outputs are bound once, to arrays that each step changes in place."""

    def __init__(self, engine: OnnxEngine, memory: dict[str, np.ndarray], rows: int) -> None:
        config = engine.config
        super().__init__(1, config["max_position_embeddings"], LONGEST_DRAFT)
        self.session, self.rows = engine.step(rows), rows
        self.binding = self.session.io_binding()
        self.start = np.zeros(1, np.int64)
        self.last, self.total = np.zeros(1, np.int32), np.zeros((), np.int32)
        self.scores = np.zeros((0, rows, config["vocab_size"]), np.float32)
        self.memory = memory
        sizes = {name: getattr(self, name) for name in ("start", "last", "total")}
        for name, array in (memory | sizes).items():
            self._bind(name, array)
        heads = config["num_attention_heads"]
        self.cache = np.zeros(
            (2 * config["num_hidden_layers"], 1, rows * heads, 0, config["hidden_size"] // heads),
            np.float32,
        )
        self._grow(config["max_position_embeddings"] + 64)
        self.ids = np.zeros((0, rows), np.int64)

    def _bind(self, name: str, array: np.ndarray) -> None:
        self.binding.bind_input(name, "cpu", 0, array.dtype, array.shape, array.ctypes.data)

    def _grow(self, capacity: int) -> None:
        old = self.cache
        self.cache = np.zeros((*old.shape[:3], capacity, old.shape[4]), np.float32)
        self.cache[:, :, :, : old.shape[3]] = old
        for index, array in enumerate(self.cache):
            self._bind(f"past{index}", array)
            self.binding.bind_output(
                f"present{index}", "cpu", 0, np.float32, array.shape, array.ctypes.data
            )

    def advance(self, plans: Mapping[int, Plan]) -> Sequence[Logits]:
        kept, ids, skipped = plans[0]
        end = kept + len(ids)
        if end > self.cache.shape[3]:
            self._grow(2 * end)
        if len(ids) != len(self.ids):
            self.ids = np.empty((len(ids), self.rows), np.int64)
            self.scores = np.empty((len(ids), *self.scores.shape[1:]), np.float32)
            self._bind("ids", self.ids)
            self.binding.bind_output(
                "logits", "cpu", 0, np.float32, self.scores.shape, self.scores.ctypes.data
            )
        self.ids.T[:], self.start[0], self.last[0], self.total[()] = ids, kept, end - 1, end
        self.session.run_with_iobinding(self.binding)
        return [self.scores[skipped:].swapaxes(0, 1)]
