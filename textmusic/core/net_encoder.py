"""Fetching the pretrained text encoder and its tokenizer."""

import os
from typing import Any

from transformers import AutoModel, AutoTokenizer, PreTrainedModel

from .theory import MusicError


def _load(auto_class: Any, name: str, **kwargs: Any) -> Any:
    """From the disk if it is there, so that only a first run waits for the network."""
    cause = None
    for on_disk in (True, False):
        try:
            loaded = auto_class.from_pretrained(name, local_files_only=on_disk, **kwargs)
        except (OSError, ValueError) as error:
            cause = error
            continue
        # Given a config but no vocabulary, transformers makes a tokenizer that knows no word.
        if auto_class is not AutoTokenizer or len(loaded) > len(loaded.all_special_ids):
            return loaded
    raise MusicError(
        f"The text encoder {name} is not on this machine, and could not be fetched from the "
        "Hugging Face Hub. Connect once; later runs need no network."
    ) from cause


def load_language_model(name: str) -> PreTrainedModel:
    return _load(AutoModel, name, dtype="float32")


def text_half(model: Any) -> Any:
    """The part of a language model that reads, without the parts that would get no gradient."""
    model = model.get_encoder() if model.config.is_encoder_decoder else model
    if getattr(model, "pooler", None) is not None:
        model.pooler = None
    model.config.use_cache = False
    return model


def load_text_tokenizer(name: str) -> Any:
    tokenizer = _load(AutoTokenizer, name)
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    return tokenizer


def copy_encoder(name: str, folder: str | os.PathLike[str]) -> None:
    _load(AutoModel, name).save_pretrained(folder)
    load_text_tokenizer(name).save_pretrained(folder)
