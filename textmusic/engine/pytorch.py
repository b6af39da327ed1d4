"""The transformers model itself, in full precision, on any device."""

from collections.abc import Sequence
from pathlib import Path

from ..core.generation_hooks import ProcessedSampling
from ..core.limits import check_prompt_tokens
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

    def scorer(self, prompts: Sequence[str], guided: bool) -> CachedScorer:
        captions = []
        for prompt in prompts:
            ids = self.text_tokenizer(prompt, return_tensors="pt", verbose=False)["input_ids"][0]
            check_prompt_tokens(len(ids))
            captions.append((ids if prompt.strip() else ids[:0]).long())
        return self.model.scorer(captions, guided)
