"""The fast CPU path: ONNX Runtime, int8 weights, and a cache that is written in place."""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .cores import SecondCore, usable_cores
from .limits import prompt_windows
from .net_constants import PROBE_WIDTH, ROTARY_BASE
from .scoring import LONGEST_DRAFT, CachedScorer, Feed, Logits

# ONNX Runtime reads this as it is imported. Otherwise it records its use, to send to its makers.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
try:  # transformers requires of its users every package that remote code imports outside a `try`
    import onnxruntime as ort
except ImportError:
    RUNTIME_VERSION = "0"
else:
    RUNTIME_VERSION = ort.__version__

Array = NDArray[Any]
Source = Path | bytes  # of a graph

SMALL_MODEL = 20 * 2**20  # bytes of weights, below which a step is not worth every core
EVERY_CORE = 0  # as a number of threads
MOST_WORKERS = 4  # past which they only wait for each other's Python


def _session(graph: Source, threads: int = 1, unsigned: bool = False) -> "ort.InferenceSession":
    """`unsigned` converts int8 weights. Our graphs leave the optimiser nothing to do."""
    options = ort.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 3
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    if unsigned:
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_ALL
        options.add_session_config_entry("session.x64quantprecision", "1")
    options.add_session_config_entry("session.intra_op.spin_duration_us", "1000")
    return ort.InferenceSession(graph, options, ["CPUExecutionProvider"])


def saturates(probe: Source, unsigned: bool = False) -> bool:
    """Whether this processor gets large int8 sums wrong, as x86 without VNNI does.

    Unsigned weights cure that. ONNX Runtime would use them on some that do not need it, where they
    are slower, so we ask only after a product has come out wrong.
    """
    ones = np.ones((2, PROBE_WIDTH), np.float32)
    [sums] = _session(probe, unsigned=unsigned).run(None, {"ones": ones})
    return not np.allclose(sums, PROBE_WIDTH, rtol=0.01)


class OnnxNetwork:
    """A step is bound by reading its own piece's cache, so pieces get threads, not a batch.

    Args:
        graphs: Those of `decoder_graphs`, and perhaps an "encoder".
        encode: Without that, from a caption's ids to the encoder's last states, [words, width].
    """

    def __init__(
        self,
        config: Mapping[str, Any],
        graphs: Mapping[str, Source],
        encode: Callable[[Sequence[int]], Array],
    ) -> None:
        self.config, step = config, graphs["step"]
        self.small = (step.stat().st_size if isinstance(step, Path) else len(step)) < SMALL_MODEL
        self.workers = min(usable_cores(), MOST_WORKERS) if self.small else 1
        self.second_core = SecondCore()
        self.unsigned = unsigned = saturates(graphs["probe"])
        self.step = cache(lambda threads: _session(step, threads, unsigned))
        self.reader = _session(graphs["reader"])
        # Takes and redraws share their caption.
        self.encode = lru_cache(maxsize=4)(
            _graph_encoder(graphs["encoder"]) if "encoder" in graphs else encode
        )

    def scorer(self, caption: Sequence[int], guided: bool) -> CachedScorer:
        """A fresh cache for one piece. Guidance gives it a second row, which reads no caption."""
        rows = 2 if guided else 1
        captioned = np.zeros((rows, 1, 1), np.float32)
        states = np.zeros((1, self.config["text_size"]), np.float32)
        if caption:
            captioned[0], states = 1, self.encode(tuple(caption))
        inputs = {"states": np.stack([states] * rows), "captioned": captioned}
        names = [output.name for output in self.reader.get_outputs()]
        return OnnxScorer(self, dict(zip(names, self.reader.run(names, inputs), strict=True)), rows)


def _graph_encoder(graph: Source) -> Callable[[Sequence[int]], Array]:
    session = _session(graph)

    def encode(caption: Sequence[int]) -> Array:
        ids = np.array([caption], np.int64)
        windows = prompt_windows(len(caption))
        return np.concatenate([session.run(None, {"ids": ids[:, own]})[0][0] for own in windows])

    return encode


@lru_cache(maxsize=8)
def _rotation(positions: int, head_size: int) -> dict[str, Array]:
    frequencies = ROTARY_BASE ** -(np.arange(0, head_size, 2) / head_size)
    angles = np.outer(np.arange(positions), frequencies)
    return {"cos": np.cos(angles).astype(np.float32), "sin": np.sin(angles).astype(np.float32)}


class OnnxScorer(CachedScorer):
    """Inputs and outputs are bound to arrays that each step changes in place.

    A step reads `ids`, [rows, `lengths`], from position `start` to `last`, which makes `total`
    tokens. It gives logits for all but the first `skipped` of them.
    """

    def __init__(self, network: OnnxNetwork, memory: dict[str, Array], rows: int) -> None:
        config = network.config
        super().__init__(1, config["max_position_embeddings"], LONGEST_DRAFT)
        self.network, self.memory, self.step_seconds = network, memory, float("inf")
        heads, capacity = config["num_attention_heads"], config["max_position_embeddings"] + 64
        layer = (rows, heads, capacity, config["hidden_size"] // heads)
        self.cache = np.zeros((2 * config["num_hidden_layers"], *layer), np.float32)
        self._use_rows(rows)

    def _use_rows(self, rows: int) -> None:
        self.cache = self.cache[:, :rows]
        self.start, self.skipped = np.zeros((2, 1), np.int64)
        self.last, self.lengths = np.zeros((2, rows), np.int32)
        self.total = np.zeros((), np.int32)
        counts = ("start", "skipped", "last", "lengths", "total")
        self.inputs = {name: array[:rows] for name, array in self.memory.items()}
        self.inputs |= {name: getattr(self, name) for name in counts}
        self.ids = _Buffers(np.int64, rows)
        self.scores = _Buffers(np.float32, rows, self.network.config["vocab_size"])
        self.threads: int | None = None

    def end_guidance(self, piece: int) -> None:
        if self.cache.shape[1] > 1:
            self._use_rows(1)

    def _attach(self, threads: int) -> None:
        self.threads, self.session = threads, self.network.step(threads)
        self.binding = self.session.io_binding()
        self.arrays = self.inputs | _rotation(*self.cache.shape[3:])
        self.arrays |= {f"past{index}": array for index, array in enumerate(self.cache)}
        for name in self.arrays.keys() & {each.name for each in self.session.get_inputs()}:
            self.binding.bind_ortvalue_input(name, _view(self.arrays[name]))
        for index, array in enumerate(self.cache):
            self.binding.bind_ortvalue_output(f"present{index}", _view(array))
        self.bound = 0, 0

    def advance(self, feeds: Mapping[int, Feed]) -> Sequence[Logits]:
        kept, ids, skipped = feeds[0]
        length, second_core = len(ids), self.network.second_core
        end = kept + length
        if end > self.cache.shape[3]:
            self.cache = np.pad(self.cache, [(0, 0), (0, 0), (0, 0), (0, end), (0, 0)])
            self.threads = None  # so that the new array is bound
        threads = EVERY_CORE
        if self.network.small:
            threads = 2 if second_core.helps(end) else 1
        if threads != self.threads:
            self._attach(threads)
        id_array, id_view = self.ids[length]
        scores, score_view = self.scores[length - skipped]
        if self.bound != (length, skipped):
            self.bound = length, skipped
            self.binding.bind_ortvalue_input("ids", id_view)
            self.binding.bind_ortvalue_output("logits", score_view)
            self.lengths.fill(length)
            self.skipped[0] = skipped
        id_array[:] = ids
        self.start[0] = kept
        self.last.fill(end - 1)
        self.total.fill(end)
        started = time.perf_counter()
        self.session.run_with_iobinding(self.binding)
        if length <= 1 + LONGEST_DRAFT:
            usual, self.step_seconds = self.step_seconds, time.perf_counter() - started
            if threads == 2:
                second_core.took(self.step_seconds, usual)
        return [scores.copy()]


class _Buffers(dict[int, tuple[Array, Any]]):
    """For each length, an array of [rows, length, ...] and ONNX Runtime's view of it."""

    def __init__(self, dtype: type, rows: int, *rest: int) -> None:
        self.dtype, self.rows, self.rest = dtype, rows, rest

    def __missing__(self, length: int) -> tuple[Array, Any]:
        array: Array = np.empty((self.rows, length, *self.rest), self.dtype)
        return self.setdefault(length, (array, _view(array)))


def _view(array: Array) -> "ort.OrtValue":
    return ort.OrtValue.ortvalue_from_numpy(array)
