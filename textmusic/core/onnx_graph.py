"""Building an ONNX graph node by node from named weights, with its products in int8."""

from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

try:  # transformers requires of its users every package that remote code imports outside a `try`
    import onnx
    from onnx import helper, numpy_helper
except ImportError:
    ONNX_VERSION = "0"
else:
    ONNX_VERSION = onnx.__version__

Weights = Mapping[str, NDArray[Any]]
Value = str | NDArray[Any]  # a node's output, or a constant. "" leaves an optional input out.

OPSET, IR_VERSION = 23, 11
BLOCK = 128  # weights that share a scale
_RUNTIME_DOMAIN = "com.microsoft"  # of ONNX Runtime's own operators, whose names here begin "ort."


def integers(*values: int) -> NDArray[np.int64]:
    return np.array(values, np.int64)


class Graph:
    """
    Args:
        precision: Of products with a weight matrix: "fp32", "int8" or "int8 blocks". One scale for
            all activations is quickest for several tokens. Pretrained language models have a few
            huge ones, which would drown the rest, so they are scaled in blocks.
    """

    def __init__(self, weights: Weights, prefix: str, precision: str) -> None:
        self.weights, self.prefix, self.precision = weights, prefix, precision
        self._graph, self._numbers = onnx.GraphProto(name="textmusic"), count()

    def weight(self, name: str) -> NDArray[np.float32]:
        return np.asarray(self.weights[self.prefix + name], np.float32)

    def input(self, name: str, dtype: DTypeLike = np.float32) -> str:
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self._graph.input.append(helper.make_tensor_value_info(name, kind, None))
        return name

    def output(self, value: str, name: str) -> None:
        """Name what a node gives. No other node may read it."""
        for node in self._graph.node:
            node.output[:] = [name if own == value else own for own in node.output]
        self._graph.output.add(name=name)

    def constant(self, value: Value) -> str:
        if isinstance(value, str):
            return value
        name = f"constant{next(self._numbers)}"
        self._graph.initializer.append(numpy_helper.from_array(value, name))
        return name

    def node(self, kind: str, inputs: Sequence[Value], outputs: int, **settings: Any) -> list[str]:
        names = [f"value{next(self._numbers)}" for _ in range(outputs)]
        operator = kind.removeprefix("ort.")
        domain = "" if operator == kind else _RUNTIME_DOMAIN
        constants = [self.constant(value) for value in inputs]
        self._graph.node.append(
            helper.make_node(operator, constants, names, domain=domain, **settings)
        )
        return names

    def op(self, kind: str, *inputs: Value, **settings: Any) -> str:
        return self.node(kind, inputs, 1, **settings)[0]

    def split(self, states: str, *sizes: int, axis: int = -1) -> list[str]:
        return self.node("Split", [states, integers(*sizes)], len(sizes), axis=axis)

    def reshape(self, states: str, *shape: int) -> str:
        """In a shape, 0 keeps a size as it is."""
        return self.op("Reshape", states, integers(*shape))

    def layer_norm(self, states: str, name: str, epsilon: float = 1e-5) -> str:
        scale, bias = self.weight(f"{name}.weight"), self.weight(f"{name}.bias")
        return self.op("LayerNormalization", states, scale, bias, epsilon=epsilon)

    def linear(self, states: str, name: str) -> str:
        """PyTorch's `Linear` of that name."""
        has_bias = f"{self.prefix}{name}.bias" in self.weights
        bias = self.weight(f"{name}.bias") if has_bias else None
        return self.product(states, self.weight(f"{name}.weight"), bias)

    def product(self, states: str, matrix: NDArray[Any], bias: NDArray[Any] | None = None) -> str:
        """`matrix` is [outputs, inputs]."""
        outputs, inputs = matrix.shape
        if self.precision == "fp32" or inputs % BLOCK:
            product = self.op("MatMul", states, matrix.T)
            return product if bias is None else self.op("Add", product, bias)
        offset = "" if bias is None else bias
        if self.precision == "int8":
            levels, scales = _quantized(matrix)
            signed = levels.astype(np.int8).T
            return self.op("ort.DynamicQuantizeMatMul", states, signed, scales, "", offset)
        levels, scales = _quantized(matrix.reshape(outputs, -1, BLOCK))
        unsigned = (levels + 128).astype(np.uint8)
        shape = {"N": outputs, "K": inputs, "bits": 8, "block_size": BLOCK, "accuracy_level": 4}
        return self.op("ort.MatMulNBits", states, unsigned, scales, "", "", offset, **shape)

    def model(self) -> "onnx.ModelProto":
        opsets = [helper.make_opsetid("", OPSET), helper.make_opsetid(_RUNTIME_DOMAIN, 1)]
        needed = {name for node in self._graph.node for name in node.input}
        needed |= {output.name for output in self._graph.output}
        for node in self._graph.node:  # an optional output without a name is not worked out
            node.output[:] = [name if name in needed else "" for name in node.output]
        return helper.make_model(self._graph, opset_imports=opsets, ir_version=IR_VERSION)


def _quantized(blocks: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Levels from -127 to 127, and a scale for each run along the last axis."""
    scales = np.abs(blocks).max(-1, keepdims=True).clip(min=1e-12) / 127
    return np.rint(blocks / scales), scales.ravel()
