"""The papers' decoder: GPT-2's pre-norm blocks or BART's post-norm ones, with learned positions.

It has the parameters of transformers' own modules and gives their logits. Its interface is that of
`MusicDecoder`, so one cache, one sampler and one ONNX export serve both.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers.modeling_layers import GradientCheckpointingLayer

from .configuration_textmusic import TextMusicConfig
from .net_attention import WHOLE, Attention, Memory

_BART_NAMES = {
    "attention_out": ["self_attn.out_proj"],
    "qkv": ["self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"],
    "text_query": ["encoder_attn.q_proj"],
    "text_kv": ["encoder_attn.k_proj", "encoder_attn.v_proj"],
    "text_out": ["encoder_attn.out_proj"],
    "mlp_in": ["fc1"],
    "mlp_out": ["fc2"],
    "norms.0": ["self_attn_layer_norm"],
    "norms.1": ["encoder_attn_layer_norm"],
    "norms.2": ["final_layer_norm"],
}


class ClassicLayer(GradientCheckpointingLayer):
    reads_text = True

    def __init__(self, config: TextMusicConfig) -> None:
        super().__init__()
        width = config.hidden_size
        self.heads, self.pre_norm = config.num_attention_heads, config.architecture == "pre-norm"
        self.head_size = width // self.heads
        self.qkv, self.attention_out = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.text_query, self.text_out = nn.Linear(width, width), nn.Linear(width, width)
        self.text_kv = nn.Linear(config.text_size, 2 * width)
        self.mlp_in = nn.Linear(width, config.intermediate_size)
        self.mlp_out = nn.Linear(config.intermediate_size, width)
        self.activation = nn.GELU("tanh" if self.pre_norm else "none")
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(3))
        self.drop = nn.Dropout(config.dropout)

    def split_heads(self, states: Tensor) -> Tensor:
        return states.unflatten(-1, (-1, self.head_size))

    def read(self, text: Tensor) -> tuple[Tensor, Tensor]:
        key, value = self.split_heads(self.text_kv(text)).split(self.heads, 2)
        return key, value

    def forward(
        self,
        states: Tensor,
        text: tuple[Tensor, Tensor],
        text_mask: Tensor,
        captioned: Tensor,
        attention: Attention,
    ) -> Tensor:
        def past(states: Tensor) -> Tensor:
            qkv = self.split_heads(self.qkv(states)).split(self.heads, 2)
            return self.attention_out(attention.past(*qkv))

        def caption(states: Tensor) -> Tensor:
            mixed = attention.text(self.split_heads(self.text_query(states)), *text, text_mask)
            return self.text_out(mixed) * captioned

        def mlp(states: Tensor) -> Tensor:
            return self.mlp_out(self.activation(self.mlp_in(states)))

        blocks: list[Callable[[Tensor], Tensor]] = [past, caption, mlp]
        for norm, block in zip(self.norms, blocks, strict=True):
            if self.pre_norm:
                states = states + self.drop(block(norm(states)))
            else:
                states = norm(states + self.drop(block(states)))
        return states


class ClassicDecoder(nn.Module):
    """Without a caption, cross-attention adds nothing, which leaves a plain language model."""

    def __init__(self, config: TextMusicConfig) -> None:
        super().__init__()
        self.pre_norm = config.architecture == "pre-norm"
        self.embed = nn.Embedding(config.vocab_size, config.hidden_size)  # also the head
        self.places = nn.Embedding(config.max_position_embeddings, config.hidden_size)
        self.layers = nn.ModuleList(ClassicLayer(config) for _ in range(config.num_hidden_layers))
        self.norm = nn.LayerNorm(config.hidden_size)  # last in GPT-2, and first in BART
        self.drop = nn.Dropout(config.dropout)

    def read(self, text_states: Tensor, text_mask: Tensor) -> Memory:
        captioned = text_mask.bool().any(1)[:, None]
        mask = (text_mask.bool() | ~captioned)[:, None, None]
        layers: list[Any] = [layer.read(text_states) for layer in self.layers]  # type: ignore[operator]
        return Memory(captioned[:, None].to(text_states.dtype), mask, layers)

    def forward(
        self,
        ids: Tensor,
        memory: Memory,
        positions: Tensor,
        cache: Sequence[Attention] | None = None,
    ) -> Tensor:
        # A cache may be given padding past the last position. Its logits are never read.
        states = self.embed(ids) + self.places(positions.clamp(max=self.places.num_embeddings - 1))
        states = self.drop(states if self.pre_norm else self.norm(states))
        for index, layer in enumerate(self.layers):
            past = cache[index] if cache else WHOLE
            states = layer(states, memory.layers[index], memory.mask, memory.summary, past)
        return F.linear(self.norm(states) if self.pre_norm else states, self.embed.weight)

    def load_bart(self, decoder: nn.Module) -> None:
        """Take the weights of a `BartDecoder`, whose first two positions are unused."""
        theirs = decoder.state_dict()
        ours = {
            "embed.weight": theirs["embed_tokens.weight"],
            "places.weight": theirs["embed_positions.weight"][2:],
        }
        for kind in ("weight", "bias"):
            ours[f"norm.{kind}"] = theirs[f"layernorm_embedding.{kind}"]
            for index in range(len(self.layers)):
                for name, parts in _BART_NAMES.items():
                    ours[f"layers.{index}.{name}.{kind}"] = torch.cat(
                        [theirs[f"layers.{index}.{part}.{kind}"] for part in parts]
                    )
        self.load_state_dict(ours)
