"""What the composer needs of a network, whatever runs it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from ..core.sampling import Sampling
from ..core.scoring import CachedScorer
from ..core.theory import MusicError

ENGINES = ("onnx", "torch")
# A decoder's weights. Below this, a step is over on the CPU before a GPU has been sent its kernels.
WORTH_A_DEVICE = 16 * 2**20


class Engine(Protocol):
    batch_size: int  # pieces that one scorer writes side by side
    workers: int  # scorers that are worth running at once

    def scorer(self, prompts: Sequence[str], guided: bool) -> CachedScorer:
        """A fresh cache, with a piece for each prompt. A blank prompt is no caption at all."""

    def encode(self, text: str) -> NDArray[np.float32]:
        """The text encoder's last states, [token, width]."""

    def sampling(self, settings: Sampling) -> Sampling:
        """The same settings, with guidance worked out in this engine's way."""


def usual_device(config: Mapping[str, Any]) -> str:
    """A GPU or Apple silicon for a model that gains by one. A small one never loads PyTorch."""
    width = config["hidden_size"]  # the encoder runs once a piece, so its size does not count
    layer_weights = width * (4 * width + 2 * config["intermediate_size"])
    if config["num_hidden_layers"] * layer_weights < WORTH_A_DEVICE:
        return "cpu"
    import torch

    device = torch.accelerator.current_accelerator(check_available=True)
    return device.type if device else "cpu"


def load_engine(folder: Path, name: str, device: str) -> Engine:
    if name == "onnx":
        from .onnx import OnnxEngine

        return OnnxEngine(folder)
    if name == "torch":
        from .pytorch import TorchEngine

        return TorchEngine(folder, device)
    raise MusicError(f"no engine {name!r}: choose from {', '.join(ENGINES)}")
