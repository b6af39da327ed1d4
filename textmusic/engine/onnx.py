"""The fast engine for a checkpoint's folder.

Its graphs are built on first use, and kept under the weights' hash. With a BERT encoder, as the
bundled models have, neither that nor composing imports PyTorch or transformers.
"""

import json
import logging
import shutil
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from ..core.onnx_scorer import OnnxNetwork
from ..core.sampling import Sampling
from ..core.scoring import CachedScorer
from .cache import TOKENIZER, export_folder, is_whole

log = logging.getLogger(__name__)


class OnnxEngine:
    batch_size = 1

    def __init__(self, model: Path) -> None:
        folder = export_folder(model)
        if not is_whole(folder):
            if folder.exists():
                log.info(f"The engine's cache in {folder} is damaged, and is being rebuilt.")
                shutil.rmtree(folder, ignore_errors=True)
            from .onnx_export import export_onnx

            export_onnx(model, folder)
        config = json.loads((model / "config.json").read_text("utf-8"))
        graphs = {path.stem: path for path in folder.glob("*.onnx")}
        if "encoder" in graphs:
            self.text_tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        else:
            from .pytorch import TorchEngine

            self.plain = TorchEngine(model)
            self.text_tokenizer = self.plain.text_tokenizer.backend_tokenizer
        self.text_tokenizer.no_truncation()
        self.text_tokenizer.no_padding()
        self.network = OnnxNetwork(config, graphs, lambda ids: self.plain.model.encode(ids))
        self.workers = self.network.workers

    def sampling(self, settings: Sampling) -> Sampling:
        return settings

    def _ids(self, text: str) -> tuple[int, ...]:
        return tuple(self.text_tokenizer.encode(text).ids)

    def encode(self, text: str) -> NDArray[np.float32]:
        return self.network.encode(self._ids(text)).copy()

    def scorer(self, prompts: Sequence[str], guided: bool) -> CachedScorer:
        [prompt] = prompts
        return self.network.scorer(self._ids(prompt) if prompt.strip() else (), guided)
