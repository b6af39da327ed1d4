"""The settings of one `generate`: its keywords, over a `GenerationConfig`, over the model's own."""

from dataclasses import asdict
from typing import Any

from transformers import GenerationConfig

from .sampling import Sampling
from .vocabulary import END_ID, PAD_ID, START_ID

Settings = dict[str, Any]

_SAMPLING_NAMES = {
    "guidance_scale": "guidance",
    "guidance_mix": "guidance_mix",
    "temperature": "temperature",
    "top_p": "top_p",
}
_HEEDED = {*_SAMPLING_NAMES, "do_sample", "top_k", "max_length", "max_new_tokens", "seed"}
_HEEDED |= {"num_return_sequences", "return_dict_in_generate", "engine"}
# These change no piece. `Seq2SeqTrainer` passes its labels along.
_WITHOUT_EFFECT = {"use_cache", "labels", "decoder_start_token_id", "transformers_version"}
_TOKEN_IDS = {"pad_token_id": PAD_ID, "bos_token_id": START_ID, "eos_token_id": END_ID}


def usual_generation_config(sampling: Sampling) -> GenerationConfig:
    """0 is no limit. `Seq2SeqTrainer` would fill None with 20 tokens and the likeliest 50."""
    values = {theirs: getattr(sampling, ours) for theirs, ours in _SAMPLING_NAMES.items()}
    return GenerationConfig(do_sample=True, top_k=0, max_length=0, **values, **_TOKEN_IDS)


def stated(config: GenerationConfig | None) -> Settings:
    values = vars(config) if config else {}
    return {name: value for name, value in values.items() if value is not None and name[0] != "_"}


def refuse_unsupported(settings: Settings) -> None:
    """A setting that we do not heed may only have the value that turns it off."""
    off = GenerationConfig._get_default_generation_params() | _TOKEN_IDS
    for name, value in settings.items():
        if name in _HEEDED | _WITHOUT_EFFECT or value is False:
            continue
        if isinstance(value, int | float | list) and value in (off.get(name), [off.get(name)]):
            continue
        raise ValueError(
            f"generate does not support `{name}`: each piece is one path through a grammar. It"
            f" takes {', '.join(sorted(_HEEDED))}, logits_processor, stopping_criteria"
            " and streamer."
        )


def sampling_of(settings: Settings, usual: dict[str, float]) -> Sampling:
    given = {ours: settings[name] for name, ours in _SAMPLING_NAMES.items() if name in settings}
    if not settings.get("do_sample", True):
        given["temperature"] = 0
    return Sampling(**usual | given)


def unusual(sampling: Sampling) -> dict[str, float]:
    """As a model's config keeps it."""
    return {name: v for name, v in asdict(sampling).items() if v != getattr(Sampling, name)}
