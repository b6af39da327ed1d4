"""The music decoder: a pre-norm transformer with rotary positions that attends to a caption."""

from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .configuration_textmusic import TextMusicConfig

ROTARY_BASE = 10_000.0
NORM_EPSILON = 1e-6


class Memory(NamedTuple):
    """A caption as the decoder reads it, computed once for a whole piece."""

    summary: Tensor  # [batch, 1, width], added to every token
    mask: Tensor  # [batch, 1, 1, caption], True where there is something to attend to
    layers: list[tuple[Tensor, Tensor] | None]  # keys and values, [batch, caption, heads, head]


class LayerCache:
    """One layer's past keys and values, in buffers that grow by doubling."""

    def __init__(self) -> None:
        self.buffer: Tensor | None = None  # [2, batch, heads, capacity, head]
        self.length = 0

    def attend(self, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        query, key, value = (states.transpose(1, 2) for states in (query, key, value))
        start, end = self.length, self.length + key.shape[2]
        if self.buffer is None or end > self.buffer.shape[3]:
            grown = key.new_empty(2, *key.shape[:2], max(256, 2 * end), key.shape[3])
            if self.buffer is not None:
                grown[:, :, :, :start] = self.buffer[:, :, :, :start]
            self.buffer = grown
        keys, values = self.buffer[:, :, :, :end]
        keys[:, :, start:], values[:, :, start:] = key, value
        self.length = end
        mask = None
        if end - start > 1:
            mask = torch.ones(end - start, end, dtype=torch.bool, device=key.device).tril(start)
        return F.scaled_dot_product_attention(query, keys, values, mask).transpose(1, 2)


def normalize(states: Tensor) -> Tensor:
    return F.rms_norm(states, (int(states.shape[-1]),), eps=NORM_EPSILON)


def rotate(states: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    first, second = states.split(int(states.shape[-1]) // 2, -1)
    return (states * cos + torch.cat([second, first], -1) * sin).to(states.dtype)


def attend(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None = None) -> Tensor:
    """Causal attention, or attention under `mask`, on [batch, length, heads, head]."""
    return _attend(
        query.transpose(1, 2), key.transpose(1, 2), value.transpose(1, 2), mask
    ).transpose(1, 2)


def _attend(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None) -> Tensor:
    if query.device.type != "cpu" or query.dtype != torch.bfloat16:
        return F.scaled_dot_product_attention(query, key, value, mask, is_causal=mask is None)
    # On a CPU, the fused kernel takes twice as long in bfloat16 as plain products do.
    query = query * query.shape[-1] ** -0.5
    if mask is not None:
        return (query @ key.mT).masked_fill(~mask, -torch.inf).softmax(-1) @ value
    length = query.shape[2]
    edges = [0, length] if length <= 384 else [length * quarter // 4 for quarter in range(5)]
    blocks = []
    for start, end in pairwise(edges):  # in blocks, which skips most of the masked half
        future = torch.arange(end) > torch.arange(start, end)[:, None]
        scores = (query[:, :, start:end] @ key[:, :, :end].mT).masked_fill(future, -torch.inf)
        blocks.append(scores.softmax(-1) @ value[:, :, :end])
    return torch.cat(blocks, 2)


class DecoderLayer(nn.Module):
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
        cache: LayerCache | None,
        noise: Tensor | None,
    ) -> Tensor:
        states = states + self.embedding_mix * embeddings
        qkv = self.split_heads(self.qkv(normalize(states)))
        query_key, value = qkv.split([2 * self.heads, self.heads], 2)
        query, key = rotate(normalize(query_key), *rotation).split(self.heads, 2)
        query = query * self.sharpness[:, 0].to(query.dtype)
        mixed = attend(query, key, value) if cache is None else cache.attend(query, key, value)
        states = states + self.drop(self.attention_out(mixed.flatten(2)), noise, 0)
        if text is not None:
            query = self.split_heads(self.text_query(normalize(states)))
            mixed = attend(query, *text, text_mask)
            states = states + self.text_out(mixed.flatten(2))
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

    def rotation(self, positions: Tensor) -> tuple[Tensor, Tensor]:
        exponents = torch.arange(0, self.head_size, 2, device=positions.device) / self.head_size
        angles = positions[:, None, None] * ROTARY_BASE**-exponents
        cos, sin = angles.cos(), angles.sin()
        return torch.cat([cos, cos], -1), torch.cat([-sin, sin], -1)

    def forward(
        self,
        ids: Tensor,
        memory: Memory,
        cache: list[LayerCache] | None = None,
        last_only: bool = False,
    ) -> Tensor:
        """Logits for the token after each of `ids`, [batch, length], which follow the cache's."""
        start = cache[0].length if cache else 0
        rotation = self.rotation(torch.arange(ids.shape[1], device=ids.device) + start)
        embeddings = self.embed(ids)
        states = embeddings + memory.summary
        for index, layer in enumerate(self.layers):
            past = cache[index] if cache else None
            noise = _random_bytes(states) if self.training and self.dropout else None
            text = memory.layers[index]
            states = layer(states, embeddings, rotation, text, memory.mask, past, noise)
        if last_only:
            states = states[:, -1:]
        return self.head(normalize(states) * self.head_gain)
