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

from .abc_plan import read_tune_plan, request_for_tune
from .limits import MAX_PROMPT_TOKENS
from .net_encoder import hub_options, load_text_tokenizer
from .plan_file import read_plan
from .plan_request import request_for_plan, unconstrained
from .plan_toml import read_document
from .prompt_reader import read_request
from .request import Request
from .theory import MusicError
from .tokenization_abc import AbcTokenizer, CharacterTokenizer, SubwordTokenizer
from .tokenization_remi import RemiTokenizer, SongTokenizer
from .tokenization_textmusic import MusicTokenizer
from .vocabulary import IGNORED

TOKENIZERS: dict[str, type[MusicTokenizer]] = {
    "abc": AbcTokenizer,
    "midi": SongTokenizer,
    "remi": RemiTokenizer,
    "characters": CharacterTokenizer,
    "subwords": SubwordTokenizer,
}
TEXT_TOKENIZER = "text_tokenizer"


def _listed(texts: str | Sequence[str]) -> list[str]:
    return [texts] if isinstance(texts, str) else list(texts)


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
        return_tensors: str | None = "pt",
        constrain: bool = True,
        padding: Any = True,
        plan: Any = None,
        text_target: str | Sequence[str] | None = None,
        truncation: Any = False,
        max_length: int | None = None,
        **options: Any,
    ) -> BatchFeature:
        """Inputs for `generate`: the captions' ids, and for each a grammar that enforces it.

        Args:
            constrain: False leaves what the prompt states to the model. The result is still valid.
            plan: A plan's TOML, to write the notes under. `text` replaces its prompt, if given.
            text_target: ABC tunes to train on. They give `labels`, in place of the grammars.
            padding, truncation, max_length: As for a tokenizer, of the captions and the tunes.
            options: `key`, `meter`, `tempo`, `bars`, `instruments` and `loop`, which win over the
                prompt.
        """
        texts = _listed(text)
        sizes = {"padding": padding, "truncation": truncation, "max_length": max_length}
        if text_target is not None:
            if plan is not None or options:
                raise ValueError(f"`{min(options, default='plan')}` cannot go with text_target.")
            labels = self._labels(_listed(text_target), sizes)
            captions = self._captions(texts if text else [""] * len(labels), sizes)
            return BatchFeature(captions | {"labels": labels}, tensor_type=return_tensors)
        requests = [self.request(own, plan, **options) for own in texts]
        prompts = texts if plan is None else [request.caption for request in requests]
        inputs = BatchFeature(self._captions(prompts, sizes), tensor_type=return_tensors)
        inputs["grammars"] = [
            self.tokenizer.grammar(r if constrain else unconstrained(r)) for r in requests
        ]
        return inputs

    def _captions(self, texts: list[str], sizes: dict[str, Any]) -> dict[str, Any]:
        prompts = [self.tokenizer.format.caption(text) for text in texts]
        if sizes["truncation"]:
            longest = min(sizes["max_length"] or MAX_PROMPT_TOKENS, MAX_PROMPT_TOKENS)
            sizes = sizes | {"max_length": longest}
        encoded = self.text_tokenizer(prompts, return_token_type_ids=False, verbose=False, **sizes)
        masks = zip(prompts, encoded["attention_mask"], strict=True)
        return {
            "input_ids": encoded["input_ids"],
            "attention_mask": [mask if text.strip() else [0] * len(mask) for text, mask in masks],
        }

    def _labels(self, tunes: list[str], sizes: dict[str, Any]) -> list[list[int]]:
        if not self.tokenizer.format.notated:
            raise MusicError(
                "text_target takes ABC, for a tune model: train an arrangement model with train.py"
            )
        rows = [self.tokenizer.encode(tune)[1:] for tune in tunes]  # the model adds the start token
        if sizes["truncation"]:
            rows = [row[: sizes["max_length"]] for row in rows]
        if sizes["padding"] in (False, "do_not_pad"):
            return rows
        asked = sizes["max_length"] if sizes["padding"] == "max_length" else None
        length = asked or max(map(len, rows))
        return [row + [IGNORED] * (length - len(row)) for row in rows]

    def request(self, text: str, plan: Any = None, **options: Any) -> Request:
        """What a prompt, a plan and the options ask for."""
        music_format = self.tokenizer.format
        if plan is None:
            return read_request(text, music_format.kind, **options)
        document = read_document(str(plan))
        if "strains" in document and music_format.kind == "abc" and music_format.edits:
            tune = read_tune_plan(str(plan), document)
            return replace(request_for_tune(tune, **options), caption=text or tune.caption)
        if "strains" in document or not music_format.follows_plans:
            raise MusicError(
                "only an arrangement model follows an arrangement's plan, and a tune model a tune's"
            )
        given = read_plan(str(plan))
        prompt = text or given.prompt
        return replace(request_for_plan(replace(given, prompt=prompt), **options), caption=prompt)

    def batch_decode(self, sequences: Any, **options: Any) -> list[str | bytes]:
        """ABC text, or the bytes of a MIDI file, for each row."""
        return [self.decode(row, **options) for row in sequences]

    def decode(self, ids: Any, quantize: bool | None = None, **_: Any) -> Any:
        """With `quantize`, a band keeps to the grid. None leaves that to its instruments."""
        kept = [int(index) for index in ids if index != IGNORED]
        return self.tokenizer.decode_music(kept, quantize)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.tokenizer.music_format!r})"

    def save_pretrained(self, save_directory: str | os.PathLike[str], **_: Any) -> None:  # type: ignore[override]
        folder = Path(save_directory)
        self.tokenizer.save_pretrained(folder)
        if self.embedded:
            self.text_tokenizer.save_pretrained(folder / TEXT_TOKENIZER)
        settings = {"processor_class": type(self).__name__, "embedded": self.embedded}
        settings["music_format"] = self.tokenizer.music_format
        custom_object_save(self, folder, config=settings)
        (folder / "processor_config.json").write_text(
            json.dumps(settings, indent=2) + "\n", "utf-8"
        )

    @classmethod
    def from_pretrained(  # type: ignore[override]
        cls, name: str | os.PathLike[str], subfolder: str = "", **kwargs: Any
    ) -> "TextMusicProcessor":
        hub = hub_options(kwargs)

        def fetch(file: str, within: str = "") -> Path:
            inside = "/".join(filter(None, (subfolder, within)))
            return Path(str(cached_file(name, file, subfolder=inside, **hub)))

        def read(file: str) -> dict[str, Any]:
            return json.loads(fetch(file).read_text("utf-8"))

        settings = read("processor_config.json")
        if settings["embedded"]:
            fetch("tokenizer_config.json", TEXT_TOKENIZER)
            source = str(fetch("tokenizer.json", TEXT_TOKENIZER).parent)
        else:
            source = read("config.json")["text_encoder"]
        music_format = settings.get("music_format") or read("config.json")["music_format"]
        tokenizer = TOKENIZERS[music_format](str(fetch("vocab.json")))
        # Embedded from here on, since it may be saved with no model beside it, as with an adapter.
        return cls(tokenizer, load_text_tokenizer(source, **hub), embedded=True)


TextMusicProcessor.register_for_auto_class()
