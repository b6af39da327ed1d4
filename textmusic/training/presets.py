"""Model sizes and the settings that suit them."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Preset:
    """`model` holds arguments of `TextMusicConfig`."""

    model: dict[str, Any] = field(default_factory=dict)
    learning_rate: float = 0.015
    weight_decay: float = 0.04
    batch_tokens: int = 2048
    batches_a_step: int = 3


_LARGE = {
    "hidden_size": 384,
    "intermediate_size": 1536,
    "num_hidden_layers": 10,
    "num_attention_heads": 6,
}
_TINY = {
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
}

PRESETS = {
    # A folk corpus is small enough to learn by heart, so it gets dropout and strong decay.
    "abc": Preset({"dropout": 0.15}, weight_decay=0.12),
    "midi": Preset({"max_position_embeddings": 768}, batch_tokens=2304),
    "large": Preset(
        _LARGE | {"dropout": 0.1}, learning_rate=0.01, batch_tokens=32768, batches_a_step=1
    ),
    "tiny": Preset(_TINY | {"max_position_embeddings": 512}, batch_tokens=1024, batches_a_step=2),
    "remi": Preset({"max_position_embeddings": 2048}, batch_tokens=4096, batches_a_step=2),
}
