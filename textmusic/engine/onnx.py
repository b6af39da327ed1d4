"""The fast CPU path: ONNX Runtime, int8 weights, and a cache that is written in place.

A model is exported on first use and kept under its weights' hash. After that, composing imports
neither PyTorch nor transformers.
"""

import json
import logging
import shutil
import time
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

import numpy as np
import onnxruntime as ort
from tokenizers import Tokenizer

from ..core.limits import check_prompt_tokens
from ..core.sampling import Sampling
from ..core.scoring import LONGEST_DRAFT, CachedScorer, Feed, Logits
from .cache import export_folder, is_whole
from .cores import SecondCore, usable_cores

log = logging.getLogger(__name__)

SMALL_MODEL = 20 * 2**20  # bytes of weights, below which a step is not worth every core
EVERY_CORE = 0  # as a number of threads
MOST_WORKERS = 4  # past which they only wait for each other's Python


def _session(
    path: Path, threads: int, once: bool = False, unsigned: bool = False
) -> ort.InferenceSession:
    """A graph that runs `once` a piece is not worth tuning. `unsigned` converts int8 weights."""
    options = ort.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 3
    options.enable_mem_pattern = False
    options.add_session_config_entry("session.intra_op.spin_duration_us", "1000")
    options.add_session_config_entry("session.x64quantprecision", "1" if unsigned else "0")
    if once:
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.add_session_config_entry("session.disable_prepacking", "1")
    return ort.InferenceSession(path, options, ["CPUExecutionProvider"])


def saturates(probe: Path) -> bool:
    """Whether this processor gets large int8 sums wrong, as x86 without VNNI does.

    Unsigned weights cure that. ONNX Runtime would use them on some that do not need it, where they
    are slower, so we ask only after a product has come out wrong.
    """
    session = _session(probe, threads=1)
    ones = np.ones(session.get_inputs()[0].shape, np.float32)
    [sums] = session.run(None, {"ones": ones})
    return not np.allclose(sums, ones.shape[1], rtol=0.01)


class OnnxEngine:
    """A step is bound by reading its own piece's cache, so pieces get threads, not a batch."""

    batch_size = 1

    def __init__(self, model: Path) -> None:
        folder = export_folder(model)
        if not is_whole(folder):
            if folder.exists():
                log.info(f"The engine's cache in {folder} is damaged, and is being rebuilt.")
                shutil.rmtree(folder, ignore_errors=True)
            else:
                log.info("Tuning the model for this machine. This happens once.")
            from .onnx_export import export_onnx

            export_onnx(model, folder)
        self.config = json.loads((model / "config.json").read_text("utf-8"))
        self.text_tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.text_tokenizer.no_truncation()
        self.text_tokenizer.no_padding()
        self.reader = _session(folder / "reader.onnx", threads=1, once=True)
        self.small = (folder / "step1.onnx").stat().st_size < SMALL_MODEL
        self.workers = min(usable_cores(), MOST_WORKERS) if self.small else 1
        self.folder, self.unsigned = folder, saturates(folder / "probe.onnx")
        self.step = cache(self._step)
        self.second_core = SecondCore()

    def _step(self, rows: int, threads: int) -> ort.InferenceSession:
        return _session(self.folder / f"step{rows}.onnx", threads, unsigned=self.unsigned)

    def sampling(self, settings: Sampling) -> Sampling:
        return settings

    def _read(self, prompt: str, rows: int) -> dict[str, np.ndarray]:
        ids = self.text_tokenizer.encode(prompt).ids or [0]
        check_prompt_tokens(len(ids))
        mask = np.zeros((rows, len(ids)), np.int64)
        mask[0] = bool(prompt.strip())
        arrays = self.reader.run(None, {"ids": np.array([ids]), "mask": mask})
        names = [output.name for output in self.reader.get_outputs()]
        return dict(zip(names, arrays, strict=True))

    def encode(self, text: str) -> np.ndarray:
        return self._read(text, rows=1)["states"]

    def scorer(self, prompts: Sequence[str], guided: bool) -> CachedScorer:
        [prompt] = prompts
        rows = 2 if guided else 1  # the second reads no caption
        memory = self._read(prompt, rows)
        del memory["states"]
        return OnnxScorer(self, memory, rows)


class OnnxScorer(CachedScorer):
    """Inputs and outputs are bound to arrays that each step changes in place."""

    def __init__(self, engine: OnnxEngine, memory: dict[str, np.ndarray], rows: int) -> None:
        config = engine.config
        super().__init__(1, config["max_position_embeddings"], LONGEST_DRAFT)
        self.engine, self.rows, self.step_seconds = engine, rows, float("inf")
        self.start = np.zeros(1, np.int64)
        self.last, self.total = np.zeros(1, np.int32), np.zeros((), np.int32)
        self.inputs = memory | {name: getattr(self, name) for name in ("start", "last", "total")}
        heads, capacity = config["num_attention_heads"], config["max_position_embeddings"] + 64
        layer = (1, rows * heads, capacity, config["hidden_size"] // heads)
        self.cache = np.zeros((2 * config["num_hidden_layers"], *layer), np.float32)
        self.ids = np.zeros((0, rows), np.int64)
        self.scores = np.zeros((0, rows, config["vocab_size"]), np.float32)
        self.threads: int | None = None

    def _attach(self, threads: int) -> None:
        self.threads, self.session = threads, self.engine.step(self.rows, threads)
        self.binding = self.session.io_binding()
        for name, array in self.inputs.items():
            self.binding.bind_input(name, *_place(array))
        for index, array in enumerate(self.cache):
            self.binding.bind_input(f"past{index}", *_place(array))
            self.binding.bind_output(f"present{index}", *_place(array))
        self.ids = self.ids[:0]

    def _resize(self, length: int) -> None:
        self.ids = np.empty((length, self.rows), np.int64)
        self.scores = np.empty((length, *self.scores.shape[1:]), np.float32)
        self.binding.bind_input("ids", *_place(self.ids))
        self.binding.bind_output("logits", *_place(self.scores))

    def advance(self, feeds: Mapping[int, Feed]) -> Sequence[Logits]:
        kept, ids, skipped = feeds[0]
        end, second_core = kept + len(ids), self.engine.second_core
        if end > self.cache.shape[3]:
            self.cache = np.pad(self.cache, [(0, 0), (0, 0), (0, 0), (0, end), (0, 0)])
            self.threads = None  # so that the new array is bound
        threads = EVERY_CORE
        if self.engine.small:
            threads = 2 if second_core.helps(end) else 1
        if threads != self.threads:
            self._attach(threads)
        if len(ids) != len(self.ids):
            self._resize(len(ids))
        self.ids.T[:] = ids
        self.start[0] = kept
        self.last[0] = end - 1
        self.total[()] = end
        started = time.perf_counter()
        self.session.run_with_iobinding(self.binding)
        if len(ids) <= 1 + LONGEST_DRAFT:
            usual, self.step_seconds = self.step_seconds, time.perf_counter() - started
            if threads == 2:
                second_core.took(self.step_seconds, usual)
        return [self.scores[skipped:].swapaxes(0, 1)]


def _place(array: np.ndarray) -> tuple[str, int, np.dtype, tuple[int, ...], int]:
    return "cpu", 0, array.dtype, array.shape, array.ctypes.data
