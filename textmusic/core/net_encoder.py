"""Fetching the pretrained text encoder and its tokenizer."""

import os
from typing import Any

from transformers import AutoModel, AutoTokenizer, PreTrainedModel

from .net_constants import ENCODER_MISSING, REVISIONS
from .theory import MusicError

_HUB_OPTIONS = ("cache_dir", "force_download", "local_files_only", "proxies", "revision", "token")


def hub_options(kwargs: dict[str, Any]) -> dict[str, Any]:
    return {name: kwargs[name] for name in _HUB_OPTIONS if kwargs.get(name) is not None}


def _load(auto_class: Any, name: str, **kwargs: Any) -> Any:
    """From the disk if it is there, so that only a first run waits for the network."""
    kwargs["revision"] = REVISIONS.get(name, "main")  # a caller's is of the decoder's repository
    places = [] if kwargs.get("force_download") else [True]
    if not kwargs.pop("local_files_only", False):
        places.append(False)
    cause = None
    for on_disk in places:
        try:
            loaded = auto_class.from_pretrained(name, local_files_only=on_disk, **kwargs)
        except (OSError, ValueError) as error:
            cause = error
            continue
        # Given a config but no vocabulary, transformers makes a tokenizer that knows no word.
        if auto_class is not AutoTokenizer or len(loaded) > len(loaded.all_special_ids):
            return loaded
    raise MusicError(ENCODER_MISSING.format(name)) from cause


def load_language_model(name: str, **hub: Any) -> PreTrainedModel:
    return _load(AutoModel, name, dtype="float32", **hub)


def text_half(model: Any) -> Any:
    """The part of a language model that reads, without the parts that would get no gradient."""
    model = model.get_encoder() if model.config.is_encoder_decoder else model
    if getattr(model, "pooler", None) is not None:
        model.pooler = None
    model.config.use_cache = False
    return model


def load_text_tokenizer(name: str, **hub: Any) -> Any:
    tokenizer = _load(AutoTokenizer, name, **hub)
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    return tokenizer


def copy_encoder(name: str, folder: str | os.PathLike[str]) -> None:
    _load(AutoModel, name).save_pretrained(folder)
    load_text_tokenizer(name).save_pretrained(folder)
