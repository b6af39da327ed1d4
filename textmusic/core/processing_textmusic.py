"""The processor: prompts to model inputs, and generated ids to the contents of files."""

import json
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from transformers import BatchFeature, ProcessorMixin
from transformers.dynamic_module_utils import custom_object_save
from transformers.utils import cached_file

from .limits import check_prompt_tokens
from .net_encoder import load_text_tokenizer
from .plan_file import read_plan
from .plan_request import request_for_plan, unconstrained
from .prompt_reader import read_request
from .request import Request
from .theory import MusicError
from .tokenization_abc import AbcTokenizer, CharacterTokenizer, SubwordTokenizer
from .tokenization_remi import RemiTokenizer, SongTokenizer
from .tokenization_textmusic import MusicTokenizer

TOKENIZERS: dict[str, type[MusicTokenizer]] = {
    "abc": AbcTokenizer,
    "midi": SongTokenizer,
    "remi": RemiTokenizer,
    "characters": CharacterTokenizer,
    "subwords": SubwordTokenizer,
}
TEXT_TOKENIZER = "text_tokenizer"
_HUB_OPTIONS = ("cache_dir", "revision", "token", "local_files_only", "force_download")


class TextMusicProcessor(ProcessorMixin):
    """Holds the music tokenizer and the text encoder's tokenizer."""

    def __init__(
        self, tokenizer: MusicTokenizer, text_tokenizer: Any, embedded: bool = False
    ) -> None:
        """With `embedded`, the text tokenizer is saved too; otherwise it comes from the Hub."""
        self.tokenizer, self.text_tokenizer, self.embedded = tokenizer, text_tokenizer, embedded
        self.chat_template = None

    def __call__(
        self,
        text: str | Sequence[str] = "",
        return_tensors: str = "pt",
        constrain: bool = True,
        padding: Any = True,
        plan: Any = None,
        **options: Any,
    ) -> BatchFeature:
        """Inputs for `generate`: the captions' ids, and for each a grammar that enforces it.

        Args:
            constrain: False leaves what the prompt states to the model. The result is still valid.
            plan: A plan's TOML, to write the notes under. `text` replaces its prompt, if given.
            options: `key`, `meter`, `tempo`, `bars`, `instruments` and `loop`, which win over the
                prompt.
        """
        texts = [text] if isinstance(text, str) else list(text)
        requests = [self._request(own, plan, options) for own in texts]
        prompts = [
            self.tokenizer.format.caption(request.plan.prompt if request.plan else own)
            for own, request in zip(texts, requests, strict=True)
        ]
        encoded = self.text_tokenizer(
            prompts, padding=True, return_token_type_ids=False, verbose=False
        )
        check_prompt_tokens(len(encoded["input_ids"][0]))
        masks = zip(prompts, encoded["attention_mask"], strict=True)
        encoded["attention_mask"] = [
            mask if prompt.strip() else [0] * len(mask) for prompt, mask in masks
        ]
        inputs = BatchFeature(dict(encoded), tensor_type=return_tensors)
        inputs["grammars"] = [
            self.tokenizer.grammar(r if constrain else unconstrained(r)) for r in requests
        ]
        return inputs

    def _request(self, text: str, plan: Any, options: dict[str, Any]) -> Request:
        music_format = self.tokenizer.format
        if plan is None:
            return read_request(text, music_format.kind, **options)
        if not music_format.follows_plans:
            raise MusicError("only an arrangement model follows a plan")
        given = read_plan(str(plan))
        return request_for_plan(replace(given, prompt=text or given.prompt), **options)

    def batch_decode(self, sequences: Any, **_: Any) -> list[str | bytes]:
        """ABC text, or the bytes of a MIDI file, for each row."""
        return [self.decode(row) for row in sequences]

    def decode(self, ids: Any, **_: Any) -> Any:
        return self.tokenizer.decode_music([int(index) for index in ids])

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.tokenizer.music_format!r})"

    def save_pretrained(self, save_directory: str | os.PathLike[str], **_: Any) -> None:  # type: ignore[override]
        folder = Path(save_directory)
        self.tokenizer.save_pretrained(folder)
        if self.embedded:
            self.text_tokenizer.save_pretrained(folder / TEXT_TOKENIZER)
        settings = {"processor_class": type(self).__name__, "embedded": self.embedded}
        custom_object_save(self, folder, config=settings)
        (folder / "processor_config.json").write_text(
            json.dumps(settings, indent=2) + "\n", "utf-8"
        )

    @classmethod
    def from_pretrained(  # type: ignore[override]
        cls, name: str | os.PathLike[str], subfolder: str = "", **kwargs: Any
    ) -> "TextMusicProcessor":
        hub = {option: kwargs[option] for option in _HUB_OPTIONS if option in kwargs}

        def fetch(file: str, within: str = "") -> Path:
            inside = "/".join(filter(None, (subfolder, within)))
            return Path(str(cached_file(name, file, subfolder=inside, **hub)))

        config = json.loads(fetch("config.json").read_text("utf-8"))
        embedded = json.loads(fetch("processor_config.json").read_text("utf-8"))["embedded"]
        source = config["text_encoder"]
        if embedded:
            fetch("tokenizer_config.json", TEXT_TOKENIZER)
            source = str(fetch("tokenizer.json", TEXT_TOKENIZER).parent)
        tokenizer = TOKENIZERS[config["music_format"]](str(fetch("vocab.json")))
        return cls(tokenizer, load_text_tokenizer(source), embedded)


TextMusicProcessor.register_for_auto_class()
