"""The music decoder: a pre-norm transformer with rotary positions that attends to a caption."""

from collections.abc import Sequence
from itertools import accumulate
from operator import mul

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers.modeling_layers import GradientCheckpointingLayer

from .configuration_textmusic import TextMusicConfig
from .net_attention import WHOLE, Attention, Memory
from .net_constants import NORM_EPSILON, ROTARY_BASE
from .vocabulary import TOKEN_IDS


def normalize(states: Tensor) -> Tensor:
    return F.rms_norm(states, (int(states.shape[-1]),), eps=NORM_EPSILON)


class DecoderLayer(GradientCheckpointingLayer):
    def __init__(self, config: TextMusicConfig, reads_text: bool) -> None:
        super().__init__()
        width = config.hidden_size
        self.heads = config.num_attention_heads
        self.head_size = width // self.heads
        self.qkv = nn.Linear(width, 3 * width, bias=False)
        self.attention_out = nn.Linear(width, width, bias=False)
        self.dropped = round(256 * config.dropout)
        self.reads_text = reads_text
        if reads_text:
            self.text_query = nn.Linear(width, width, bias=False)
            self.text_kv = nn.Linear(width, 2 * width, bias=False)
            self.text_out = nn.Linear(width, width, bias=False)
        self.mlp_in = nn.Linear(width, config.intermediate_size, bias=False)
        self.mlp_out = nn.Linear(config.intermediate_size, width, bias=False)
        # Queries and keys are normalised, so each head learns how sharply to attend.
        self.sharpness = nn.Parameter(torch.empty(self.heads, 1, 1))
        # Each layer also sees the tokens' own embeddings, which makes copying easy to learn.
        self.embedding_mix = nn.Parameter(torch.empty(1))

    def split_heads(self, states: Tensor) -> Tensor:
        return states.unflatten(-1, (-1, self.head_size))

    def drop(self, states: Tensor, noise: Tensor | None, site: int) -> Tensor:
        """Dropout from random bytes, which cost a CPU far less to draw than random floats."""
        if noise is None:
            return states
        return states * (noise[site] >= self.dropped) / (1 - self.dropped / 256)

    def read(self, text: Tensor) -> tuple[Tensor, Tensor] | None:
        if not self.reads_text:
            return None
        key, value = self.split_heads(self.text_kv(text)).split(self.heads, 2)
        return key, value

    def forward(
        self,
        states: Tensor,
        embeddings: Tensor,
        rotation: tuple[Tensor, Tensor],
        text: tuple[Tensor, Tensor] | None,
        text_mask: Tensor,
        attention: Attention,
        noise: Tensor | None,
    ) -> Tensor:
        states = states + self.embedding_mix * embeddings
        qkv = self.split_heads(self.qkv(normalize(states)))
        query_key, value = qkv.split([2 * self.heads, self.heads], 2)
        query, key = attention.rotate(normalize(query_key), *rotation).split(self.heads, 2)
        query = query * self.sharpness[:, 0].to(query.dtype)
        states = states + self.drop(self.attention_out(attention.past(query, key, value)), noise, 0)
        if text is not None:
            query = self.split_heads(self.text_query(normalize(states)))
            states = states + self.text_out(attention.text(query, *text, text_mask))
        hidden = F.relu(self.mlp_in(normalize(states)))
        return states + self.drop(self.mlp_out(hidden * hidden), noise, 1)


def _random_bytes(states: Tensor) -> Tensor:
    """Two random bytes for each element of `states`, as [2, *shape]."""
    words = states.new_empty(2, *states.shape[:-1], states.shape[-1] // 8, dtype=torch.int64)
    return words.random_(-(2**63), None).view(torch.uint8)


class MusicDecoder(nn.Module):
    def __init__(self, config: TextMusicConfig) -> None:
        super().__init__()
        width = config.hidden_size
        self.head_size = width // config.num_attention_heads
        self.dropout = config.dropout
        self.embed = nn.Embedding(config.vocab_size, width)
        self.condition_sizes = sizes = config.condition_sizes
        self.conditions = nn.Embedding(sum(sizes), width) if sizes else None
        self.text_in = nn.Linear(config.text_size, width, bias=False)
        self.text_summary = nn.Linear(config.text_size, width, bias=False)
        # Always there to attend to. Alone, it is the empty caption that guidance steers away from.
        self.no_text = nn.Parameter(torch.empty(1, 1, width))
        self.layers = nn.ModuleList(
            DecoderLayer(config, index % config.cross_attention_every == 0)
            for index in range(config.num_hidden_layers)
        )
        self.head_gain = nn.Parameter(torch.empty(width))
        self.head = nn.Linear(width, config.vocab_size)

    def read(self, text_states: Tensor, text_mask: Tensor) -> Memory:
        """Prepare encoder states, [batch, caption, text]. A row masked out whole has no caption."""
        weights = text_mask[..., None].to(text_states.dtype)
        summary = self.text_summary(normalize((text_states * weights).sum(1, keepdim=True)))
        text = self.text_in(normalize(text_states))
        text = normalize(torch.cat([self.no_text.expand(text.shape[0], -1, -1), text], 1))
        mask = F.pad(text_mask.bool(), (1, 0), value=True)[:, None, None]
        return Memory(summary, mask, [layer.read(text) for layer in self.layers])  # type: ignore[operator]

    def embeddings(self, ids: Tensor) -> Tensor:
        """Each token's own, plus one for each of the conditions that its id carries."""
        if self.conditions is None:
            return self.embed(ids)
        sizes = self.condition_sizes
        places = ids.new_tensor([*accumulate(sizes[:-1], mul, initial=TOKEN_IDS)])
        first_rows = ids.new_tensor([*accumulate(sizes[:-1], initial=0)])
        digits = ids[..., None] // places % ids.new_tensor(sizes)
        return self.embed(ids % TOKEN_IDS) + self.conditions(first_rows + digits).sum(-2)

    def rotation(self, positions: Tensor) -> tuple[Tensor, Tensor]:
        exponents = torch.arange(0, self.head_size, 2, device=positions.device) / self.head_size
        angles = positions[:, :, None, None] * ROTARY_BASE**-exponents
        cos, sin = angles.cos(), angles.sin()
        return torch.cat([cos, cos], -1), torch.cat([-sin, sin], -1)

    def forward(
        self,
        ids: Tensor,
        memory: Memory,
        positions: Tensor,
        cache: Sequence[Attention] | None = None,
    ) -> Tensor:
        """Logits for the token after each of `ids`, [batch, length]."""
        rotation = self.rotation(positions)
        embeddings = self.embeddings(ids)
        states = embeddings + memory.summary
        for index, layer in enumerate(self.layers):
            past = cache[index] if cache else WHOLE
            noise = _random_bytes(states) if self.training and self.dropout else None
            text = memory.layers[index]
            states = layer(states, embeddings, rotation, text, memory.mask, past, noise)
        return self.head(normalize(states) * self.head_gain)
