"""The networks of `net_decoder`, `net_classic` and BERT, as graphs of few and fused operators.

At the bundled size, an operator's overhead counts beside its arithmetic, so a traced graph is slow.
`tests/engine` holds these to the PyTorch modules' results.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from itertools import accumulate
from operator import mul
from typing import Any

import numpy as np

from .net_constants import NORM_EPSILON, PROBE_WIDTH
from .onnx_graph import Graph, Value, Weights, integers
from .vocabulary import TOKEN_IDS

Config = Mapping[str, Any]


class _DecoderGraphs(ABC):
    """A decoder as two graphs: one reads a caption's states, and one takes a step."""

    precision: str

    def __init__(self, config: Config, weights: Weights) -> None:
        self.config, self.weights = config, weights
        self.width, self.heads = config["hidden_size"], config["num_attention_heads"]
        self.layers = [f"layers.{index}" for index in range(config["num_hidden_layers"])]
        self.readers = [n for n in self.layers if f"decoder.{n}.text_kv.weight" in weights]

    @abstractmethod
    def read(self, states: str, captioned: str) -> tuple[str, str, str]:
        """The summary, the text, and which of that a row without a caption attends to."""

    @abstractmethod
    def decode(self, ids: str, summary: str) -> str:
        """The logits."""

    def reader(self) -> Any:
        """From `states`, [rows, words, width], and `captioned`, [rows, 1, 1], to the memory."""
        self.graph = graph = Graph(self.weights, "decoder.", "fp32")
        summary, text, mask = self.read(graph.input("states"), graph.input("captioned"))
        graph.output(summary, "summary")
        graph.output(graph.op("CastLike", mask, np.zeros(0, np.int32)), "text_mask")
        for layer in self.readers:
            both = graph.linear(text, f"{layer}.text_kv")
            both = graph.reshape(both, 0, 0, 2 * self.heads, -1)
            both = graph.op("Transpose", both, perm=[0, 2, 1, 3])
            key, value = graph.split(both, self.heads, self.heads, axis=1)
            graph.output(key, f"{layer}.text_key")
            graph.output(value, f"{layer}.text_value")
        return graph.model()

    def step(self) -> Any:
        """`OnnxScorer` says what its inputs are."""
        self.graph = graph = Graph(self.weights, "decoder.", self.precision)
        for name in ("start", "skipped"):
            graph.input(name, np.int64)
        for name in ("last", "total", "lengths", "text_mask"):
            graph.input(name, np.int32)
        graph.output(self.decode(graph.input("ids", np.int64), graph.input("summary")), "logits")
        return graph.model()

    def attend_to_past(self, layer: str, *query_key_value: str) -> str:
        """ONNX Runtime appends to the cache in place, where `past` and `present` are one array."""
        graph, number = self.graph, 2 * self.layers.index(layer)
        past = [graph.input(f"past{number}"), graph.input(f"past{number + 1}")]
        inputs = [*query_key_value, *past, "last", "total", *[""] * 9, "lengths"]
        mixed, key, value = graph.node(
            "ort.GroupQueryAttention", inputs, 3, num_heads=self.heads, kv_num_heads=self.heads
        )
        graph.output(key, f"present{number}")
        graph.output(value, f"present{number + 1}")
        return graph.linear(mixed, f"{layer}.attention_out")

    def attend_to_text(self, layer: str, states: str) -> str:
        graph = self.graph
        query = graph.linear(states, f"{layer}.text_query")
        text = [graph.input(f"{layer}.text_key"), graph.input(f"{layer}.text_value")]
        mixed = graph.op(
            "ort.MultiHeadAttention", query, *text, "", "text_mask", num_heads=self.heads
        )
        return graph.linear(mixed, f"{layer}.text_out")

    def wanted(self, states: str) -> str:
        """The positions whose logits are asked for."""
        return self.graph.op("Slice", states, "skipped", integers(2**31), integers(1))

    def spread(self, captioned: str, states: str) -> str:
        """`captioned` for each word, as [rows, words]."""
        graph = self.graph
        shape = graph.op("Shape", states, end=2)
        return graph.op("Expand", graph.reshape(captioned, -1, 1), shape)


class _RotaryGraphs(_DecoderGraphs):
    precision = "int8"

    def normalize(self, states: str, scale: Value) -> str:
        return self.graph.op("RMSNormalization", states, scale, epsilon=NORM_EPSILON)

    def add_and_normalize(self, states: str, update: str) -> tuple[str, str]:
        inputs: list[Value] = [states, update, np.ones(self.width, np.float32)]
        normed, _, _, states = self.graph.node(
            "ort.SkipSimplifiedLayerNormalization", inputs, 4, epsilon=NORM_EPSILON
        )
        return states, normed

    def read(self, states: str, captioned: str) -> tuple[str, str, str]:
        graph, ones = self.graph, np.ones(self.config["text_size"], np.float32)
        total = graph.op("Mul", graph.op("ReduceSum", states, integers(1)), captioned)
        summary = graph.linear(self.normalize(total, ones), "text_summary")
        no_text = graph.op("Expand", graph.weight("no_text"), graph.op("Shape", captioned))
        text = graph.linear(self.normalize(states, ones), "text_in")
        text = graph.op("Concat", no_text, text, axis=1)
        mask = graph.op("Pad", self.spread(captioned, states), integers(0, 1, 0, 0), ones[:1])
        return summary, self.normalize(text, np.ones(self.width, np.float32)), mask

    def embeddings(self, ids: str) -> str:
        """An id's digits are its token and its conditions, which share one table here."""
        graph, sizes = self.graph, self.config.get("condition_sizes")
        tokens = graph.weight("embed.weight")
        if not sizes:
            return graph.op("Gather", tokens, ids)
        table = np.concatenate([tokens, graph.weight("conditions.weight")])
        places = accumulate([TOKEN_IDS, *sizes[:-1]], mul, initial=1)
        first_rows = accumulate([len(tokens), *sizes[:-1]], initial=0)
        digits = graph.op("Div", graph.reshape(ids, 0, 0, 1), integers(*places))
        digits = graph.op("Mod", digits, integers(TOKEN_IDS, *sizes))
        rows = graph.op("Gather", table, graph.op("Add", digits, integers(*first_rows)))
        return graph.op("ReduceSum", rows, integers(2), keepdims=0)

    def query_key_value(self, layer: str, normed: str) -> list[str]:
        graph, width, heads = self.graph, self.width, self.heads
        query_key, value = graph.split(graph.linear(normed, f"{layer}.qkv"), 2 * width, width)
        by_head = graph.reshape(query_key, 0, 0, 2 * heads, -1)
        by_head = self.normalize(by_head, np.ones(width // heads, np.float32))
        sharpness = graph.weight(f"{layer}.sharpness").repeat(width // heads)
        scale = np.concatenate([sharpness, np.ones_like(sharpness)])
        query_key = graph.op("Mul", graph.reshape(by_head, 0, 0, 2 * width), scale)
        query_key = graph.op("ort.RotaryEmbedding", query_key, "start", "cos", "sin")
        return [*graph.split(query_key, width, width), value]

    def decode(self, ids: str, summary: str) -> str:
        graph = self.graph
        graph.input("cos")
        graph.input("sin")
        states = embeddings = self.embeddings(ids)
        update = summary
        for layer in self.layers:
            mixed_in = graph.op("Mul", embeddings, graph.weight(f"{layer}.embedding_mix"))
            states, normed = self.add_and_normalize(states, graph.op("Add", update, mixed_in))
            update = self.attend_to_past(layer, *self.query_key_value(layer, normed))
            states, normed = self.add_and_normalize(states, update)
            if layer in self.readers:
                states, normed = self.add_and_normalize(states, self.attend_to_text(layer, normed))
            hidden = graph.op("Relu", graph.linear(normed, f"{layer}.mlp_in"))
            update = graph.linear(graph.op("Mul", hidden, hidden), f"{layer}.mlp_out")
        states = self.wanted(graph.op("Add", states, update))
        return graph.linear(self.normalize(states, graph.weight("head_gain")), "head")


class _ClassicGraphs(_DecoderGraphs):
    precision = "int8 blocks"

    def read(self, states: str, captioned: str) -> tuple[str, str, str]:
        return self.graph.op("Identity", captioned), states, self.spread(captioned, states)

    def decode(self, ids: str, summary: str) -> str:
        graph, pre_norm = self.graph, self.config["architecture"] == "pre-norm"
        tokens, places = graph.weight("embed.weight"), graph.weight("places.weight")
        end = graph.op("Add", "start", graph.op("Shape", ids, start=1))
        positions = graph.op("Range", "start", end, integers(1))
        positions = graph.op("Min", positions, integers(len(places) - 1))
        states = graph.op(
            "Add", graph.op("Gather", tokens, ids), graph.op("Gather", places, positions)
        )

        def past(layer: str, states: str) -> str:
            packed = graph.linear(states, f"{layer}.qkv")
            return self.attend_to_past(layer, packed, "", "")

        def caption(layer: str, states: str) -> str:
            return graph.op("Mul", self.attend_to_text(layer, states), summary)

        def mlp(layer: str, states: str) -> str:
            hidden = graph.linear(states, f"{layer}.mlp_in")
            hidden = graph.op("Gelu", hidden, approximate="tanh" if pre_norm else "none")
            return graph.linear(hidden, f"{layer}.mlp_out")

        states = states if pre_norm else graph.layer_norm(states, "norm")
        for layer in self.layers:
            for number, block in enumerate([past, caption, mlp]):
                norm = f"{layer}.norms.{number}"
                update = block(layer, graph.layer_norm(states, norm) if pre_norm else states)
                states = graph.op("Add", states, update)
                states = states if pre_norm else graph.layer_norm(states, norm)
        states = self.wanted(states)
        return graph.product(graph.layer_norm(states, "norm") if pre_norm else states, tokens)


def is_plain_bert(encoder: Config) -> bool:
    """Whether `bert_graph` can stand for an encoder of this configuration."""
    usual = {"hidden_act": "gelu", "position_embedding_type": "absolute", "is_decoder": False}
    is_usual = all(encoder.get(name, value) == value for name, value in usual.items())
    return encoder["model_type"] == "bert" and is_usual


def bert_graph(config: Config, weights: Weights, prefix: str) -> Any:
    """From `ids`, [1, words], to the last states."""
    graph, epsilon = Graph(weights, prefix, "int8 blocks"), config["layer_norm_eps"]
    ids = graph.input("ids", np.int64)
    words = graph.op("Gather", graph.weight("embeddings.word_embeddings.weight"), ids)
    places = graph.weight("embeddings.position_embeddings.weight")
    places = places + graph.weight("embeddings.token_type_embeddings.weight")[0]
    placed = graph.op("Slice", places, integers(0), graph.op("Shape", ids, start=1))
    states = graph.layer_norm(graph.op("Add", words, placed), "embeddings.LayerNorm", epsilon)

    def add(states: str, hidden: str, name: str) -> str:
        total = graph.op("Add", states, graph.linear(hidden, f"{name}.dense"))
        return graph.layer_norm(total, f"{name}.LayerNorm", epsilon)

    for index in range(config["num_hidden_layers"]):
        layer, parts = f"encoder.layer.{index}", ("query", "key", "value")
        projected = [graph.linear(states, f"{layer}.attention.self.{part}") for part in parts]
        mixed = graph.op(
            "ort.MultiHeadAttention", *projected, num_heads=config["num_attention_heads"]
        )
        states = add(states, mixed, f"{layer}.attention.output")
        hidden = graph.op("Gelu", graph.linear(states, f"{layer}.intermediate.dense"))
        states = add(states, hidden, f"{layer}.output")
    graph.output(states, "states")
    return graph.model()


def _probe_graph() -> Any:
    """Ones times ones, quantised as a step is: the largest sums that int8 can be asked for."""
    graph = Graph({}, "", _RotaryGraphs.precision)
    matrix = np.ones((PROBE_WIDTH, PROBE_WIDTH), np.float32)
    graph.output(graph.product(graph.input("ones"), matrix), "sums")
    return graph.model()


def decoder_graphs(config: Config, weights: Weights) -> dict[str, Any]:
    """The reader, the step, and the probe for int8 saturation."""
    is_rotary = config.get("architecture", "rotary") == "rotary"
    decoder = (_RotaryGraphs if is_rotary else _ClassicGraphs)(config, weights)
    return {"reader": decoder.reader(), "step": decoder.step(), "probe": _probe_graph()}
