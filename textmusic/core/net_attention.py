"""Attention, over a whole sequence or through a cache, and a caption as the decoders read it."""

from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F


class Memory(NamedTuple):
    """A caption as a decoder reads it, computed once for a whole piece."""

    summary: Tensor  # [batch, 1, width or 1], which applies to every token
    mask: Tensor  # [batch, 1, 1, caption], True where there is something to attend to
    layers: list[tuple[Tensor, Tensor] | None]  # keys and values, [batch, caption, heads, head]

    def rows(self, chosen: slice | Tensor) -> "Memory":
        layers = [layer and (layer[0][chosen], layer[1][chosen]) for layer in self.layers]
        return Memory(self.summary[chosen], self.mask[chosen], layers)


class Attention:
    """What a layer does across tokens, here for a whole sequence at once.

    States come as [batch, length, heads, head], and leave with their heads joined.
    """

    def rotate(self, states: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
        first, second = states.chunk(2, -1)
        return (states * cos + torch.cat([second, first], -1) * sin).to(states.dtype)

    def past(self, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        return attend(query, key, value)

    def text(self, query: Tensor, key: Tensor, value: Tensor, mask: Tensor) -> Tensor:
        return attend(query, key, value, mask)


class CachedAttention(Attention):
    """One layer's keys and values, and where in them one step writes and reads."""

    def __init__(self, buffer: Tensor, positions: Tensor, visible: Tensor) -> None:
        self.buffer = buffer  # [2, batch, heads, capacity, head]
        self.positions, self.visible = (
            positions,
            visible,
        )  # [batch, length] and [batch, 1, length, span]

    def past(self, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        places = self.positions[:, None, :, None].expand(-1, key.shape[2], -1, key.shape[3])
        self.buffer[0].scatter_(2, places, key.transpose(1, 2).to(self.buffer.dtype))  # autocast
        self.buffer[1].scatter_(2, places, value.transpose(1, 2).to(self.buffer.dtype))
        keys, values = self.buffer[:, :, :, : self.visible.shape[3]]
        mixed = F.scaled_dot_product_attention(query.transpose(1, 2), keys, values, self.visible)
        return mixed.transpose(1, 2).flatten(2)


WHOLE = Attention()


def attend(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None = None) -> Tensor:
    """Causal attention, or attention under `mask`."""
    mixed = _attend(query.transpose(1, 2), key.transpose(1, 2), value.transpose(1, 2), mask)
    return mixed.transpose(1, 2).flatten(2)


def _attend(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None) -> Tensor:
    length = query.shape[2]
    # On a CPU, the fused kernel takes twice as long in bfloat16 as plain products do. They keep
    # all the scores for the backward pass, which long sequences have no room for.
    if query.device.type != "cpu" or query.dtype != torch.bfloat16 or length > 2048:
        return F.scaled_dot_product_attention(query, key, value, mask, is_causal=mask is None)
    query = query * query.shape[-1] ** -0.5
    if mask is not None:
        return (query @ key.mT).masked_fill(~mask, -torch.inf).softmax(-1) @ value
    edges = [0, length] if length <= 384 else [length * quarter // 4 for quarter in range(5)]
    blocks = []
    for start, end in pairwise(edges):  # in blocks, which skips most of the masked half
        future = torch.arange(end) > torch.arange(start, end)[:, None]
        scores = (query[:, :, start:end] @ key[:, :, :end].mT).masked_fill(future, -torch.inf)
        blocks.append(scores.softmax(-1) @ value[:, :, :end])
    return torch.cat(blocks, 2)
