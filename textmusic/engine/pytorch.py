"""The transformers model itself, in full precision, on any device."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from ..core.generation_hooks import ProcessedSampling
from ..core.modeling_textmusic import TextMusicForConditionalGeneration
from ..core.processing_textmusic import TextMusicProcessor
from ..core.sampling import Sampling
from ..core.scoring import CachedScorer


class TorchEngine:
    workers = 1

    def __init__(self, folder: Path, device: str = "cpu") -> None:
        self.model = TextMusicForConditionalGeneration.from_pretrained(folder).to(device)
        self.text_tokenizer = TextMusicProcessor.from_pretrained(folder).text_tokenizer
        self.batch_size: int = self.model.batch_size

    def sampling(self, settings: Sampling) -> Sampling:
        return ProcessedSampling.of(settings)

    def _ids(self, text: str) -> torch.Tensor:
        ids = self.text_tokenizer(text, return_tensors="pt", verbose=False)["input_ids"][0]
        return ids.long()

    def encode(self, text: str) -> NDArray[np.float32]:
        return self.model.encode(self._ids(text).tolist())

    def scorer(self, prompts: Sequence[str], guided: bool) -> CachedScorer:
        captions = [self._ids(prompt)[: None if prompt.strip() else 0] for prompt in prompts]
        return self.model.scorer(captions, guided)
