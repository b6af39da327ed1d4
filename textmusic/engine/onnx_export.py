"""Tracing the PyTorch model into two ONNX graphs: the caption's reader, and the decoding step."""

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

from ..hub.decoder_textmusic import NORM_EPSILON, Memory
from .pytorch import TorchEngine

OPSET = 20
BLOCK = 128  # weights that share a scale


class _Attention(torch.autograd.Function):
    """Stands for ONNX Runtime's attention, which appends to a cache that it never copies."""

    @staticmethod
    def forward(ctx: Any, query: Tensor, *rest: Any) -> tuple[Tensor, ...]:
        return query.clone(), rest[2].clone(), rest[3].clone()

    @staticmethod
    def symbolic(graph: Any, *arguments: Any) -> Any:
        *inputs, heads = arguments
        outputs = graph.op(
            "com.microsoft::GroupQueryAttention",
            *inputs,
            num_heads_i=heads,
            kv_num_heads_i=heads,
            outputs=3,
        )
        for output, like in zip(outputs, (inputs[0], inputs[3], inputs[4]), strict=True):
            output.setType(like.type())
        return outputs


class _GraphCache:
    def __init__(self, past: Sequence[Tensor], start: Tensor, last: Tensor, total: Tensor) -> None:
        self.past, self.length, self.sizes = past, start, (last, total)
        self.present: Sequence[Tensor] = ()

    def attend(self, *states: Tensor) -> Tensor:
        # The operator takes several tokens at once only in a batch of one, so rows pose as heads.
        heads, rows = int(self.past[0].shape[1]), int(states[0].shape[0])
        width = heads * int(self.past[0].shape[3])
        joined = (part.transpose(0, 1).reshape(1, -1, width) for part in states)
        mixed, *self.present = _Attention.apply(*joined, *self.past, *self.sizes, heads)
        return mixed.reshape(-1, rows, width // rows).transpose(0, 1)


class _Reader(nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, ids: Tensor, mask: Tensor) -> tuple[Tensor, ...]:
        states = self.model.encoder(input_ids=ids).last_hidden_state
        memory = self.model.decoder.read(states.expand(mask.shape[0], -1, -1), mask)
        bias = torch.where(memory.mask, 0.0, -1e9)
        return memory.summary, bias, *(part for layer in memory.layers if layer for part in layer)


class _Step(nn.Module):
    def __init__(self, decoder: Any) -> None:
        super().__init__()
        self.decoder = decoder

    def forward(
        self, ids: Tensor, start: Tensor, last: Tensor, total: Tensor, *rest: Tensor
    ) -> tuple[Tensor, ...]:
        layers, given = self.decoder.layers, iter(rest)
        summary, bias = next(given), next(given)
        text = [(next(given), next(given)) if layer.reads_text else None for layer in layers]
        cache = [_GraphCache((next(given), next(given)), start, last, total) for _ in layers]
        logits = self.decoder(ids, Memory(summary, bias, text), cache, last_only=True)
        return logits, *(part for layer in cache for part in layer.present)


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
    "aten::flatten": symbolic_helper.parse_args("v", "i", "i")(
        lambda graph, states, start, _: _reshape(graph, states, [0] * start + [-1])
    ),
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


def _quantize(model: onnx.ModelProto) -> None:
    """Give every product with a weight matrix int8 weights, with a scale for each block of them."""
    graph = model.graph
    weights = {tensor.name: tensor for tensor in graph.initializer}
    for node in graph.node:
        if node.op_type != "MatMul" or (stored := weights.get(node.input[1])) is None:
            continue
        matrix = torch.tensor(numpy_helper.to_array(stored)).T
        if matrix.shape[1] % BLOCK:
            continue
        blocks = matrix.reshape(len(matrix), -1, BLOCK)
        scales = blocks.abs().amax(-1, keepdim=True).clamp(min=1e-12) / 127
        stored.CopyFrom(
            numpy_helper.from_array((blocks / scales + 128).round().byte().numpy(), stored.name)
        )
        graph.initializer.append(
            numpy_helper.from_array(scales.flatten().numpy(), f"{stored.name}.scales")
        )
        shape: dict[str, Any] = {
            "N": matrix.shape[0],
            "K": matrix.shape[1],
            "bits": 8,
            "block_size": BLOCK,
            "accuracy_level": 4,
        }
        inputs = [*node.input, f"{stored.name}.scales"]
        node.CopyFrom(
            helper.make_node(
                "MatMulNBits", inputs, list(node.output), node.name, None, "com.microsoft", **shape
            )
        )


def _step_graph(model: Any, memory: dict[str, Tensor], rows: int) -> onnx.ModelProto:
    config = model.config
    heads, count = config.num_attention_heads, 2 * config.num_hidden_layers
    inputs = {
        "ids": torch.ones(rows, 3, dtype=torch.int64),
        "start": torch.zeros(1, dtype=torch.int64),
    }
    inputs |= {
        "last": torch.tensor([2], dtype=torch.int32),
        "total": torch.tensor(3, dtype=torch.int32),
    }
    inputs |= {name: array[:rows] for name, array in memory.items()}
    inputs |= {
        f"past{n}": torch.zeros(1, rows * heads, 8, config.hidden_size // heads)
        for n in range(count)
    }
    axes = {name: {1: "memory"} for name in memory if name.startswith("text")}
    axes |= {f"{name}{n}": {2: "capacity"} for name in ("past", "present") for n in range(count)}
    axes |= {"ids": {1: "length"}, "bias": {3: "memory"}}
    graph = _trace(
        _Step(model.decoder), inputs, ["logits", *(f"present{n}" for n in range(count))], axes
    )
    _quantize(graph)
    return graph


def export_onnx(source: Path, folder: Path) -> None:
    """Write `reader.onnx`, and `step1.onnx` and `step2.onnx` for one row and for two."""
    engine = TorchEngine(source)
    text = {"ids": torch.ones(1, 5, dtype=torch.int64), "mask": torch.ones(2, 5, dtype=torch.int64)}
    with torch.no_grad():
        arrays = _Reader(engine.model)(*text.values())
    memory = dict(
        zip(["summary", "bias", *(f"text{n}" for n in range(len(arrays) - 2))], arrays, strict=True)
    )
    axes = {"ids": {1: "words"}, "mask": {0: "rows", 1: "words"}}
    axes |= {
        name: {axis: f"{name}{axis}" for axis in range(array.ndim)}
        for name, array in memory.items()
    }
    folder.parent.mkdir(parents=True, exist_ok=True)
    draft = Path(mkdtemp(dir=folder.parent, prefix="."))
    try:
        onnx.save(_trace(_Reader(engine.model), text, list(memory), axes), draft / "reader.onnx")
        for rows in (1, 2):
            onnx.save(_step_graph(engine.model, memory, rows), draft / f"step{rows}.onnx")
        engine.text_tokenizer.backend_tokenizer.save(str(draft / "tokenizer.json"))
        draft.rename(folder)
    except OSError:
        if not folder.exists():  # otherwise another process has just exported the same model
            raise
    finally:
        shutil.rmtree(draft, ignore_errors=True)
