"""Tracing the PyTorch model into two ONNX graphs: the caption's reader, and the decoding step.

The step is traced on [length, rows], the other way round from training. The rows of guidance then
lie side by side in memory, and attention can take them for more heads without moving anything.
"""

import io
import shutil
import warnings
from collections.abc import Sequence
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn
from torch.onnx import symbolic_helper

from ..core.net_attention import Attention, Memory
from ..core.net_decoder import NORM_EPSILON
from .cache import is_whole, seal
from .pytorch import TorchEngine

OPSET = 20
BLOCK = 128  # weights that share a scale


class _Fused(torch.autograd.Function):
    """Stands for one of ONNX Runtime's own operators. Each output is shaped like one input."""

    @staticmethod
    def forward(ctx: Any, name: str, likes: tuple[int, ...], heads: int, *inputs: Tensor) -> Any:
        return tuple(inputs[like].clone() for like in likes)

    @staticmethod
    def symbolic(graph: Any, name: str, likes: tuple[int, ...], heads: int, *inputs: Any) -> Any:
        sizes = {"num_heads_i": heads} if heads else {}
        if name == "GroupQueryAttention":
            sizes["kv_num_heads_i"] = heads
        elif name == "MultiHeadAttention":  # it has two optional inputs before the bias
            absent = graph.op("prim::Constant").setType(torch.OptionalType.ofTensor())
            inputs = (*inputs[:3], absent, absent, inputs[3])
        outputs = graph.op(f"com.microsoft::{name}", *inputs, **sizes, outputs=len(likes))
        for output, like in zip(outputs if likes[1:] else [outputs], likes, strict=True):
            output.setType(inputs[like].type())
        return outputs


class _GraphAttention(Attention):
    """`stored` is the layer's cache, which ONNX Runtime appends to in place."""

    def __init__(
        self, stored: Sequence[Tensor], sizes: Sequence[Tensor], shared: dict[str, Any]
    ) -> None:
        self.stored, self.sizes, self.shared = stored, sizes, shared
        _, self.heads, _, self.head_size = map(int, stored[0].shape)  # the heads of all rows

    def rotate(self, states: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
        if "rotation" not in self.shared:
            # The operator takes our heads for its positions, and wants tables at least that long.
            half, heads = self.head_size // 2, int(states.shape[2])
            spare = torch.zeros(heads, half)
            tables = (torch.cat([t.reshape(-1, 2 * half)[:, half:], spare]) for t in (cos, sin))
            self.shared["rotation"] = torch.arange(cos.shape[0])[:, None].repeat(1, heads), *tables
        return _Fused.apply("RotaryEmbedding", (0,), 0, states, *self.shared["rotation"])[0]

    def _as_heads(self, states: Tensor) -> Tensor:
        return states.reshape(1, -1, self.heads * self.head_size)

    def _as_rows(self, mixed: Tensor, like: Tensor) -> Tensor:
        return mixed.reshape(-1, int(like.shape[1]), int(like.shape[2]) * self.head_size)

    def past(self, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        inputs = (*map(self._as_heads, (query, key, value)), *self.stored, *self.sizes)
        mixed, *self.stored = _Fused.apply("GroupQueryAttention", (0, 3, 4), self.heads, *inputs)
        return self._as_rows(mixed, query)

    def text(self, query: Tensor, key: Tensor, value: Tensor, mask: Tensor) -> Tensor:
        inputs = (self._as_heads(query), key, value, mask)
        return self._as_rows(
            _Fused.apply("MultiHeadAttention", (0,), self.heads, *inputs)[0], query
        )


class _Reader(nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, ids: Tensor, mask: Tensor) -> tuple[Tensor, ...]:
        states = self.model.encoder(ids, attention_mask=torch.ones_like(ids)).last_hidden_state
        memory = self.model.decoder.read(states.expand(mask.shape[0], -1, -1), mask)
        heads = self.model.config.num_attention_heads
        parts = [torch.where(memory.mask, 0.0, -1e9).repeat(1, heads, 1, 1)]
        parts += [part.transpose(1, 2) for layer in memory.layers if layer for part in layer]
        parts = [part.reshape(1, -1, *part.shape[2:]) for part in parts]
        return memory.summary.transpose(0, 1), *parts, states[0]


class _Step(nn.Module):
    def __init__(self, decoder: Any) -> None:
        super().__init__()
        self.decoder = decoder

    def forward(
        self, ids: Tensor, start: Tensor, last: Tensor, total: Tensor, *rest: Tensor
    ) -> tuple[Tensor, ...]:
        layers, given, shared = self.decoder.layers, iter(rest), dict[str, Any]()
        summary, bias = next(given), next(given).repeat(1, 1, ids.shape[0], 1)
        text = [(next(given), next(given)) if layer.reads_text else None for layer in layers]
        cache = [_GraphAttention((next(given), next(given)), (last, total), shared) for _ in layers]
        positions = (torch.arange(ids.shape[0]) + start)[:, None]
        logits = self.decoder(ids, Memory(summary, bias, text), positions, cache)
        return logits, *(part for layer in cache for part in layer.stored)


@symbolic_helper.parse_args("v", "is", "v", "v")
def _rms_norm(graph: Any, states: Any, shape: list[int], *_: Any) -> Any:
    scale = graph.op("Constant", value_t=torch.ones(shape))
    normed = graph.op(
        "com.microsoft::SimplifiedLayerNormalization",
        states,
        scale,
        axis_i=-1,
        epsilon_f=NORM_EPSILON,
    )
    return normed.setType(states.type())


def _reshape(graph: Any, states: Any, shape: list[int]) -> Any:
    return graph.op("Reshape", states, graph.op("Constant", value_t=torch.tensor(shape)))


# The exporter's own versions of these freeze the traced sizes. In a shape, 0 keeps a size as it is.
_OPERATORS: dict[str, Any] = {
    "aten::rms_norm": _rms_norm,
    "aten::unflatten": symbolic_helper.parse_args("v", "i", "is")(
        lambda graph, states, _, sizes: _reshape(graph, states, [0, 0, *sizes])
    ),
}


def _trace(
    module: nn.Module,
    inputs: dict[str, Tensor],
    outputs: list[str],
    axes: dict[str, dict[int, str]],
) -> onnx.ModelProto:
    file: Any = io.BytesIO()
    for name, operator in _OPERATORS.items():
        torch.onnx.register_custom_op_symbolic(name, operator, OPSET)
    try:
        with warnings.catch_warnings(action="ignore"), torch.no_grad():
            names: dict[str, Any] = {
                "input_names": list(inputs),
                "output_names": outputs,
                "dynamic_axes": axes,
            }
            torch.onnx.export(
                module.eval(),
                tuple(inputs.values()),
                file,
                opset_version=OPSET,
                dynamo=False,
                **names,
            )
    finally:
        for name in _OPERATORS:
            torch.onnx.unregister_custom_op_symbolic(name, OPSET)
    graph = onnx.load_from_string(file.getvalue())
    for node in graph.graph.node:
        if node.op_type == "SimplifiedLayerNormalization":
            node.domain = ""  # where ONNX Runtime keeps it, though the exporter's checker objects
    return graph


def _quantize(model: onnx.ModelProto, in_blocks: bool) -> None:
    """Give every product with a weight matrix int8 weights and activations.

    One scale for all activations is quickest for several tokens. Pretrained language models have a
    few huge ones, which would drown the rest, so they are scaled `in_blocks`.
    """
    graph = model.graph
    weights = {tensor.name: tensor for tensor in graph.initializer}
    for node in graph.node:
        if node.op_type != "MatMul" or (stored := weights.get(node.input[1])) is None:
            continue
        matrix = torch.tensor(numpy_helper.to_array(stored)).T
        outputs, inputs = matrix.shape
        if inputs % BLOCK:
            continue
        blocks = matrix.reshape(outputs, -1, BLOCK if in_blocks else inputs)
        scales = blocks.abs().amax(-1, keepdim=True).clamp(min=1e-12) / 127
        levels, kind = (blocks / scales).round(), "DynamicQuantizeMatMul"
        shape: dict[str, Any] = {}
        if in_blocks:
            kind = "MatMulNBits"
            shape = {"N": outputs, "K": inputs, "bits": 8, "block_size": BLOCK, "accuracy_level": 4}
        levels = (levels + 128).byte() if in_blocks else levels[:, 0].T.char()
        stored.CopyFrom(numpy_helper.from_array(levels.numpy(), stored.name))
        names = [*node.input, f"{stored.name}.scales"]
        graph.initializer.append(numpy_helper.from_array(scales.flatten().numpy(), names[-1]))
        node.CopyFrom(
            helper.make_node(
                kind, names, list(node.output), node.name, None, "com.microsoft", **shape
            )
        )


def _step_graph(model: Any, rows: int) -> onnx.ModelProto:
    config, memory = model.config, _example_memory(model, rows)
    heads, count = config.num_attention_heads, 2 * config.num_hidden_layers
    inputs = {"ids": torch.ones(3, rows, dtype=torch.int64), "start": torch.tensor([0])}
    inputs |= {"last": torch.tensor([2]).int(), "total": torch.tensor(3).int()} | memory
    inputs |= {
        f"past{n}": torch.zeros(1, rows * heads, 8, config.hidden_size // heads)
        for n in range(count)
    }
    axes = {name: {2: "memory"} for name in memory if name.startswith("text")}
    axes |= {f"{name}{n}": {2: "capacity"} for name in ("past", "present") for n in range(count)}
    axes |= {"ids": {0: "length"}, "logits": {0: "length"}, "bias": {3: "memory"}}
    graph = _trace(
        _Step(model.decoder), inputs, ["logits", *(f"present{n}" for n in range(count))], axes
    )
    _quantize(graph, in_blocks=config.architecture != "rotary")
    return graph


def _probe_graph() -> onnx.ModelProto:
    """Ones times ones, quantised as a step is: the largest sums that int8 can be asked for."""
    layer = nn.Linear(BLOCK, BLOCK, bias=False)
    nn.init.ones_(layer.weight)
    graph = _trace(layer, {"ones": torch.ones(2, BLOCK)}, ["sums"], {})
    _quantize(graph, in_blocks=False)
    return graph


def _example_text(rows: int) -> dict[str, Tensor]:
    return {"ids": torch.ones(1, 5).long(), "mask": torch.ones(rows, 5).long()}


@torch.no_grad()
def _example_memory(model: Any, rows: int) -> dict[str, Tensor]:
    summary, bias, *text, _ = _Reader(model)(*_example_text(rows).values())
    return {"summary": summary, "bias": bias} | {f"text{n}": part for n, part in enumerate(text)}


def export_onnx(source: Path, folder: Path) -> None:
    """Write the reader, a step for one row and for two, and the probe for int8 saturation."""
    engine = TorchEngine(source)
    text, memory = _example_text(2), _example_memory(engine.model, 2)
    axes = {"ids": {1: "words"}, "mask": {0: "rows", 1: "words"}, "states": {0: "words"}}
    axes |= {
        name: {axis: f"{name}{axis}" for axis in range(array.ndim)}
        for name, array in memory.items()
    }
    folder.parent.mkdir(parents=True, exist_ok=True)
    staging = Path(mkdtemp(dir=folder.parent, prefix="."))
    try:
        # Weights in a file of their own are mapped, not read, when the engine starts.
        reader = _trace(_Reader(engine.model), text, [*memory, "states"], axes)
        onnx.save(
            reader, staging / "reader.onnx", save_as_external_data=True, location="reader.data"
        )
        for rows in (1, 2):
            onnx.save(_step_graph(engine.model, rows), staging / f"step{rows}.onnx")
        onnx.save(_probe_graph(), staging / "probe.onnx")
        engine.text_tokenizer.backend_tokenizer.save(str(staging / "tokenizer.json"))
        seal(staging)
        staging.rename(folder)
    except OSError:
        if not is_whole(folder):  # otherwise another process has just exported the same model
            raise
    finally:
        shutil.rmtree(staging, ignore_errors=True)
