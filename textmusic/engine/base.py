"""What the composer needs of a network, whatever runs it."""

from pathlib import Path
from typing import Protocol

from ..hub.sampling_textmusic import Scorer
from ..hub.theory_textmusic import MusicError

ENGINES = ("onnx", "torch")


class Engine(Protocol):
    def scorer(self, prompt: str, guided: bool) -> Scorer:
        """A fresh cache for one piece. A blank prompt is no caption at all."""


def load_engine(folder: Path, name: str, device: str) -> Engine:
    if name == "onnx":
        from .onnx import OnnxEngine

        return OnnxEngine(folder)
    if name == "torch":
        from .pytorch import TorchEngine

        return TorchEngine(folder, device)
    raise MusicError(f"no engine {name!r}: choose from {', '.join(ENGINES)}")
