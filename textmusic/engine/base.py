"""What the composer needs of a network, whatever runs it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from ..core.scoring import CachedScorer
from ..core.theory import MusicError

ENGINES = ("onnx", "torch")
# Bytes of weights. Below this, a step is over on the CPU before a GPU has been sent its kernels.
WORTH_A_DEVICE = 32 * 2**20


class Engine(Protocol):
    batch_size: int  # pieces that one scorer writes side by side
    workers: int  # scorers that are worth running at once

    def scorer(self, prompts: Sequence[str], guided: bool) -> CachedScorer:
        """A fresh cache, with a piece for each prompt. A blank prompt is no caption at all."""


def usual_device(folder: Path) -> str:
    """A GPU or Apple silicon for a model that gains by one. A small one never loads PyTorch."""
    if sum(path.stat().st_size for path in folder.glob("model*.safetensors")) < WORTH_A_DEVICE:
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
