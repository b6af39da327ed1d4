"""The PyTorch decoder as a scorer: several pieces in a batch, on a cache that never moves."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from importlib.util import find_spec
from typing import Any

import torch
from torch import Tensor

from .net_attention import CachedAttention, Memory
from .scoring import CachedScorer, Feed, Logits

STEP_TOKENS = 8  # a piece with more than this to read, as when its context slides, reads alone


def step(
    decoder: Any,
    ids: Tensor,
    starts: Tensor,
    memory: Memory,
    buffers: Tensor,
    span: int,
) -> Tensor:
    """Read `ids` from each row's own start. Nothing from `span` on is looked at."""
    positions = starts[:, None] + torch.arange(ids.shape[1], device=ids.device)
    visible = torch.arange(span, device=ids.device) <= positions[:, None, :, None]
    layers = [CachedAttention(buffers[index], positions, visible) for index in range(len(buffers))]
    return decoder(ids, memory, positions, layers)


@cache
def _compiled_step() -> Callable[..., Tensor]:
    return torch.compile(step)


class TorchScorer(CachedScorer):
    """`memory` has the same number of rows for each of the `pieces`, one piece after another.

    With `static_step`, every step has one shape, whatever has been read and whoever has finished.
    That is the default on CUDA, where the step is compiled.
    """

    def __init__(
        self,
        decoder: Any,
        config: Any,
        memory: Memory,
        pieces: int,
        static_step: Callable[..., Tensor] | None = None,
    ) -> None:
        super().__init__(pieces, config.context_size, STEP_TOKENS // 2)
        self.decoder, self.memory, self.static_step = decoder, memory, static_step
        if memory.mask.is_cuda and find_spec("triton"):
            self.static_step = static_step or _compiled_step()
        self.rows, self.pieces = len(memory.mask) // pieces, list(range(pieces))
        self.guided = set(self.pieces)
        heads = config.num_attention_heads
        capacity = config.context_size + 128 if self.static_step else 256
        self.buffers = decoder.embed.weight.new_zeros(
            (len(decoder.layers), 2, len(memory.mask), heads, capacity, config.hidden_size // heads)
        )

    @torch.inference_mode()
    def end_guidance(self, piece: int) -> None:
        self.guided.discard(piece)
        if self.rows > 1 and not self.guided and not self.static_step:
            first = slice(None, None, self.rows)
            self.memory, self.rows = self.memory.rows(first), 1
            self.buffers = self.buffers[:, :, first].contiguous()

    @torch.inference_mode()
    def advance(self, feeds: Mapping[int, Feed]) -> Sequence[Logits]:
        end = max(feed.kept + len(feed.ids) for feed in feeds.values()) + STEP_TOKENS
        if end > self.buffers.shape[4]:
            self.buffers = torch.nn.functional.pad(self.buffers, (0, 0, 0, end))
        if len(feeds) < len(self.pieces) and not self.static_step:
            staying = torch.tensor([piece in feeds for piece in self.pieces])
            rows = staying.repeat_interleave(self.rows).to(self.buffers.device)
            self.memory, self.buffers = self.memory.rows(rows), self.buffers[:, :, rows]
            self.pieces = [piece for piece in self.pieces if piece in feeds]
        batch = [
            self._shortened(slot, feeds.get(piece, Feed(0, [0], 0)))
            for slot, piece in enumerate(self.pieces)
        ]
        logits = self._read(slice(None), batch, self.static_step).float().cpu().numpy()
        slots = zip(self.pieces, batch, logits.reshape(len(batch), self.rows, *logits.shape[1:]))  # noqa: B905
        return [own[:, p.skipped : len(p.ids)] for piece, p, own in slots if piece in feeds]

    def _shortened(self, slot: int, feed: Feed) -> Feed:
        if len(feed.ids) <= STEP_TOKENS:
            return feed
        rows = slice(slot * self.rows, (slot + 1) * self.rows)
        self._read(rows, [Feed(feed.kept, feed.ids[: feed.skipped], 0)])
        return Feed(feed.kept + feed.skipped, feed.ids[feed.skipped :], 0)

    def _read(
        self,
        rows: slice,
        feeds: Sequence[Feed],
        static_step: Callable[..., Tensor] | None = None,
    ) -> Tensor:
        length = STEP_TOKENS if static_step else max(len(feed.ids) for feed in feeds)
        padded = [[feed.kept, *feed.ids, *[0] * (length - len(feed.ids))] for feed in feeds]
        table = torch.tensor(
            [row for row in padded for _ in range(self.rows)], device=self.buffers.device
        )
        span = self.buffers.shape[4] if static_step else max(p.kept for p in feeds) + length
        memory, buffers = self.memory, self.buffers
        if rows != slice(None):
            memory, buffers = memory.rows(rows), buffers[:, :, rows]
        return (static_step or step)(self.decoder, table[:, 1:], table[:, 0], memory, buffers, span)
