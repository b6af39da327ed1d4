"""The transformers model itself, in full precision, on any device."""

from pathlib import Path

from ..hub.limits_textmusic import check_prompt_tokens
from ..hub.modeling_textmusic import TextMusicForConditionalGeneration
from ..hub.processing_textmusic import TextMusicProcessor
from ..hub.sampling_textmusic import Scorer


class TorchEngine:
    def __init__(self, folder: Path, device: str = "cpu") -> None:
        self.model = TextMusicForConditionalGeneration.from_pretrained(folder).to(device)
        self.text_tokenizer = TextMusicProcessor.from_pretrained(folder).text_tokenizer

    def scorer(self, prompt: str, guided: bool) -> Scorer:
        ids = self.text_tokenizer(prompt, return_tensors="pt", verbose=False)["input_ids"][0]
        check_prompt_tokens(len(ids))
        return self.model.scorer(ids if prompt.strip() else ids[:0], guided)
