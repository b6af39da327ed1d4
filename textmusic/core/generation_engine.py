"""The fast engine for a PyTorch model in memory, wherever it can stand for that model."""

from threading import Lock
from typing import Any
from weakref import WeakKeyDictionary, proxy

import torch
from packaging.version import Version
from torch import nn

from .onnx_graph import ONNX_VERSION
from .onnx_networks import bert_graph, decoder_graphs, is_plain_bert
from .onnx_scorer import RUNTIME_VERSION, OnnxNetwork

_OLDEST_ONNX, _OLDEST_RUNTIME = "1.24", "1.32"
_KNOWN_CODE = ("torch.nn.modules.", "transformers.", f"{__package__}.net_")

# Beside the models and not in them, which could then be neither copied nor pickled.
_networks: WeakKeyDictionary[nn.Module, tuple[bytes, OnnxNetwork]] = WeakKeyDictionary()
_building = Lock()


def fast_network(model: Any, engine: str | None) -> OnnxNetwork | None:
    """None is PyTorch. The graphs are built again whenever the weights have changed."""
    if engine not in (None, "onnx", "torch"):
        raise ValueError(f"No engine {engine!r}: choose onnx or torch.")
    if engine == "torch":
        return None
    if obstacle := _obstacle(model):
        if engine == "onnx":
            raise ValueError(f"The onnx engine cannot run this model: {obstacle}.")
        return None
    with _building:
        fingerprint = _fingerprint(model)
        if model not in _networks or _networks[model][0] != fingerprint:
            _networks[model] = fingerprint, _build(model)
        return _networks[model][1]


def _obstacle(model: Any) -> str | None:
    if Version(ONNX_VERSION) < Version(_OLDEST_ONNX):
        return f"it needs onnx {_OLDEST_ONNX} or later"
    if Version(RUNTIME_VERSION) < Version(_OLDEST_RUNTIME):
        return f"it needs onnxruntime {_OLDEST_RUNTIME} or later"
    modules = [*model.encoder.modules(), *model.decoder.modules()]
    if any(module.training for module in modules):
        return "it is in training mode"
    if not all(map(_is_plain, modules)):
        return "it has adapters, hooks or modules of its own"
    is_float32 = all(p.is_cpu and p.dtype == torch.float32 for p in model.parameters())
    if not is_float32 or torch.is_autocast_enabled("cpu"):
        return "it does not run in float32 on the CPU"
    return None


def _is_plain(module: nn.Module) -> bool:
    is_altered = module._forward_hooks or module._forward_pre_hooks or "forward" in vars(module)
    return type(module).__module__.startswith(_KNOWN_CODE) and not is_altered


@torch.inference_mode()
def _fingerprint(model: Any) -> bytes:
    """A weighted sum of each row of weights. A tensor's version misses changes through `.data`."""
    weights = list(model.parameters())
    widest = max(each.shape[-1] for each in weights)
    factors = torch.arange(1, widest + 1, device="cpu").sin()
    sums = [(each @ factors[: each.shape[-1]]).flatten() for each in weights]
    return torch.cat(sums).numpy().tobytes()


def _build(model: Any) -> OnnxNetwork:
    config, encoder = model.config.to_dict(), model.encoder.config.to_dict()
    weights = {name: tensor.numpy() for name, tensor in model.state_dict().items()}
    graphs, owner = decoder_graphs(config, weights), proxy(model)
    if is_plain_bert(encoder):
        graphs["encoder"] = bert_graph(encoder, weights, "encoder.")
    sources = {name: graph.SerializeToString() for name, graph in graphs.items()}
    return OnnxNetwork(config, sources, lambda caption: owner.encode(caption))
