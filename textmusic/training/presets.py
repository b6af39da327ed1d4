"""Model sizes and the settings that suit them, the two papers' among them."""

from typing import Any, NamedTuple


class Preset(NamedTuple):
    model: dict[str, Any]  # arguments of `TextMusicConfig`
    settings: dict[str, Any]  # of `TrainOptions`
    first: str | None = None  # the preset of a run that comes before it


def _size(layers: int, width: int, heads: int, inner: int = 4) -> dict[str, Any]:
    return {
        "num_hidden_layers": layers,
        "hidden_size": width,
        "num_attention_heads": heads,
        "intermediate_size": inner * width,
    }


_PAPER = {
    "optimizer": "adamw",
    "train_encoder": True,
    "encoder_share": 1.0,
    "cooldown": 1.0,
    "caption_dropout": 0.0,
    "held_out": 0.01,
    "validation_examples": 3000,
}
_WU = _PAPER | {"learning_rate": 1e-4, "weight_decay": 0.01, "warmup_steps": 1000}
_WU |= {"batch_size": 8, "batches_a_step": 1, "epochs": 20, "validate_every": 0}
_TEXT = {"music_format": "characters", "sampling": {"guidance": 1.0, "top_p": 0.9}}
_WU_DECODER = _TEXT | _size(12, 768, 12) | {"architecture": "post-norm", "dropout": 0.1}
_BART = _TEXT | {"music_format": "subwords", "architecture": "post-norm"}  # and its own sizes

# The thesis gives no rates, and used transformers' Trainer. These are that trainer's defaults.
_MILES = _PAPER | {"learning_rate": 5e-5, "weight_decay": 0.0, "warmup_steps": 0}
_MILES |= {"encoder": "distilbert/distilbert-base-uncased", "validation_examples": 200}
_GPT2 = _size(12, 768, 12) | {"music_format": "remi", "architecture": "pre-norm", "dropout": 0.1}
_GPT2 |= {"vocab_size": 1948, "max_position_embeddings": 8192}
_GPT2 |= {"sampling": {"guidance": 2.0, "temperature": 0.8, "top_p": 1.0}}

PRESETS = {
    # A folk corpus is small enough to learn by heart, so it gets dropout and strong decay.
    "abc": Preset({"dropout": 0.2}, {"weight_decay": 0.25}),
    "midi": Preset(
        {"max_position_embeddings": 768}, {"batch_tokens": 2304, "validation_examples": 96}
    ),
    "large": Preset(
        _size(10, 384, 6) | {"dropout": 0.1},
        {"learning_rate": 0.01, "batch_tokens": 32768, "batches_a_step": 1},
    ),
    "tiny": Preset(
        _size(2, 32, 2, inner=2) | {"max_position_embeddings": 512},
        {"batch_tokens": 1024, "batches_a_step": 2},
    ),
    "remi": Preset(
        {"music_format": "remi", "max_position_embeddings": 2048},
        {"batch_tokens": 4096, "batches_a_step": 2, "validation_examples": 48},
    ),
    "wu-rnd": Preset(_WU_DECODER, _WU | {"encoder": "random"}),
    "wu-bert": Preset(_WU_DECODER, _WU | {"encoder": "google-bert/bert-base-cased"}),
    "wu-gpt2": Preset(_WU_DECODER, _WU | {"encoder": "openai-community/gpt2"}),
    "wu-bart-base": Preset(_BART, _WU | {"encoder": "facebook/bart-base"}),
    "wu-bart-large": Preset(_BART, _WU | {"encoder": "facebook/bart-large", "learning_rate": 5e-5}),
    "wu-small": Preset(
        _TEXT | _size(4, 128, 4),
        {"caption_dropout": 0.0, "batch_tokens": 3072, "batches_a_step": 2, "cooldown": 0.7},
    ),
    "miles-decoder": Preset(
        _GPT2, _MILES | {"stage": "decoder", "batch_size": 16, "batches_a_step": 16, "epochs": 0.89}
    ),
    "miles": Preset(
        _GPT2,
        _MILES | {"context": 4096, "batch_size": 32, "batches_a_step": 32, "epochs": 5.69},
        first="miles-decoder",
    ),
}
