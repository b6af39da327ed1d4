"""Batches that depend only on the seed and the step, so that every process draws the same."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice
from random import Random
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ..core.vocabulary import IGNORED, PAD_ID, TOKEN_IDS
from .examples import Example, Examples
from .sharing import shared_map

Batch = list[Example]


def _length_class(example: Example) -> int:
    """Finer for short examples, of which the same padding would be a larger share."""
    length = len(example.ids) - 1
    step = 8 if length <= 64 else 32
    return -(-length // step) * step


def pack(examples: Sequence[Example], batch_tokens: int) -> list[Batch]:
    """Batches whose music and captions are of like lengths, so that little is padding."""
    batches: list[Batch] = [[]]
    longest = 0
    for example in sorted(examples, key=lambda e: (_length_class(e), len(e.caption))):
        longest = max(longest, len(example.ids) - 1)
        if longest * (len(batches[-1]) + 1) > batch_tokens and batches[-1]:
            batches.append([])
            longest = len(example.ids) - 1
        batches[-1].append(example)
    return batches


def collate(examples: Sequence[Example], text_tokenizer: Any) -> dict[str, Tensor]:
    captions = [example.caption for example in examples]
    texts = [caption or " " for caption in captions]  # some tokenizers give nothing for nothing
    text = text_tokenizer(
        texts, padding=True, pad_to_multiple_of=8, truncation=True, return_tensors="pt"
    )
    length = -(-(max(len(example.ids) for example in examples) - 1) // 8) * 8
    ids = torch.full((len(examples), length + 1), PAD_ID)
    labels, time_left = torch.full((2, *ids.shape), IGNORED)
    for row, example in enumerate(examples):
        end = len(example.ids)
        ids[row, :end] = torch.tensor(example.ids)
        labels[row, :end] = ids[row, :end] % TOKEN_IDS
        labels[row, [place for place in example.given if place < end]] = IGNORED
        if example.time_left:
            time_left[row, :end] = torch.tensor(example.time_left[:end])
    mask = text["attention_mask"] * torch.tensor([[bool(caption)] for caption in captions])
    return {
        "input_ids": text["input_ids"],
        "attention_mask": mask,
        "decoder_input_ids": ids[:, :-1].contiguous(),
        "labels": labels[:, 1:].contiguous(),
        "time_left": time_left[:, :-1].contiguous(),
    }


@lru_cache(maxsize=2)
def _shuffled(count: int, seed: int, epoch: int) -> NDArray[np.int64]:
    return np.random.default_rng([seed, epoch]).permutation(count)


@dataclass
class BatchStream:
    """The batches of each update. `pool` and `offset` are all that a resumed run needs.

    With a `batch_size`, an epoch has each piece once, as in the papers. Otherwise pieces are drawn
    by their weights, and a batch is filled with `batch_tokens` of like length.
    """

    examples: Examples
    batches_a_step: int
    batch_tokens: int
    batch_size: int
    caption_dropout: float
    seed: int
    pool: int = 0
    offset: int = 0

    def __iter__(self) -> Iterator[list[Batch]]:
        batches = self._each_batch()
        while True:
            yield list(islice(batches, self.batches_a_step))

    def _each_batch(self) -> Iterator[Batch]:
        while True:
            rng = Random(f"{self.seed}/{self.pool}")
            batches = self._next_in_epoch(rng) if self.batch_size else self._weighted(rng)
            while self.offset < len(batches):
                self.offset += 1
                yield batches[self.offset - 1]
            self.pool, self.offset = self.pool + 1, 0

    def _draw(self, indices: Sequence[int], rng: Random) -> list[Example]:
        seeded = [(index, rng.getrandbits(64)) for index in indices]
        drawn = shared_map(lambda own: self.examples.draw(own[0], Random(own[1])), seeded)
        return [e.with_caption("") if rng.random() < self.caption_dropout else e for e in drawn]

    def _next_in_epoch(self, rng: Random) -> list[Batch]:
        count, first = len(self.examples.rows), self.pool * self.batch_size
        places = (divmod(number, count) for number in range(first, first + self.batch_size))
        drawn = self._draw([int(_shuffled(count, self.seed, e)[at]) for e, at in places], rng)
        return [drawn[start :: self.batches_a_step] for start in range(self.batches_a_step)]

    @cached_property
    def _totals(self) -> NDArray[np.float64]:
        return np.cumsum(self.examples.rows.column("weight"))

    def _weighted(self, rng: Random) -> list[Batch]:
        # Draws at even spacing: each pool covers the data as evenly as it can.
        count = min(2048, 16 * len(self._totals))
        phase = (self.seed + self.pool) * 0.6180339887 % 1
        indices = self._totals.searchsorted((np.arange(count) + phase) * self._totals[-1] / count)
        batches = pack(self._draw(indices.tolist(), rng), self.batch_tokens)
        rng.shuffle(batches)
        return batches
