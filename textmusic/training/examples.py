"""Training examples, and batches that depend only on the seed and the step."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from random import Random
from typing import Any, NamedTuple

import torch
from torch import Tensor

from ..data.store import Row
from ..hub.modeling_textmusic import IGNORED
from ..hub.vocabulary_textmusic import Vocabulary

MAX_CAPTION_TOKENS = 128
USER_CAPTION_SHARE = 0.8
UNKNOWN_SHARE = 0.06  # of examples, for each header field


class Example(NamedTuple):
    ids: list[int]  # from the start token on
    caption: str  # empty for none


class Examples:
    """A format's way from rows to token sequences. It draws a new task and caption each time."""

    def __init__(self, rows: Sequence[Row], vocabulary: Any, context: int) -> None:
        self.rows, self.vocabulary, self.context = rows, vocabulary, context

    @staticmethod
    def new_vocabulary(rows: Sequence[Row], size: int) -> Vocabulary:
        raise NotImplementedError

    def _draw(self, index: int, rng: Random, plain: bool) -> Example:
        raise NotImplementedError

    def draw(self, index: int, rng: Random, plain: bool = False) -> Example:
        """`plain` examples are for validation: composing, with a full header."""
        ids, caption = self._draw(index, rng, plain)
        if (own := self.rows[index].captions) and (plain or rng.random() < USER_CAPTION_SHARE):
            caption = rng.choice(own)
        return Example(ids[: self.context + 1], caption)

    def held_out(self, limit: int) -> list[Example]:
        indices = sorted(Random(0).sample(range(len(self.rows)), min(limit, len(self.rows))))
        return [self.draw(index, Random(self.rows[index].id), plain=True) for index in indices]


def unknown_fields(fields: Sequence[str], rng: Random) -> frozenset[str]:
    return frozenset(field for field in fields if rng.random() < UNKNOWN_SHARE)


def pack(examples: Sequence[Example], batch_tokens: int) -> list[list[Example]]:
    """Batches whose music and captions are of like lengths, so that little is padding."""
    batches: list[list[Example]] = [[]]
    longest = 0
    for example in sorted(examples, key=lambda e: ((len(e.ids) + 30) // 32, len(e.caption))):
        longest = max(longest, len(example.ids) - 1)
        if longest * (len(batches[-1]) + 1) > batch_tokens and batches[-1]:
            batches.append([])
            longest = len(example.ids) - 1
        batches[-1].append(example)
    return batches


def collate(examples: Sequence[Example], text_tokenizer: Any) -> dict[str, Tensor]:
    captions = [example.caption for example in examples]
    text = text_tokenizer(
        captions,
        padding=True,
        pad_to_multiple_of=8,
        truncation=True,
        max_length=MAX_CAPTION_TOKENS,
        return_tensors="pt",
    )
    length = -(-(max(len(example.ids) for example in examples) - 1) // 16) * 16
    labels = [e.ids[1:] + [IGNORED] * (length + 1 - len(e.ids)) for e in examples]
    mask = text["attention_mask"] * torch.tensor([[bool(caption)] for caption in captions])
    return {"input_ids": text["input_ids"], "attention_mask": mask, "labels": torch.tensor(labels)}


@dataclass
class BatchStream:
    """An endless order of batches. `pool` and `offset` are all that a resumed run needs."""

    examples: Examples
    batch_tokens: int
    caption_dropout: float
    seed: int
    pool: int = 0
    offset: int = 0

    def __iter__(self) -> Iterator[list[Example]]:
        while True:
            batches = self._batches()
            while self.offset < len(batches):
                self.offset += 1
                yield batches[self.offset - 1]
            self.pool, self.offset = self.pool + 1, 0

    def _batches(self) -> list[list[Example]]:
        rows, rng = self.examples.rows, Random(f"{self.seed}/{self.pool}")
        # Weighted draws at even spacing: each pool covers the data as evenly as it can.
        totals = list(accumulate(row.weight for row in rows))
        count = min(1024, 16 * len(rows))
        phase = (self.seed + self.pool) * 0.6180339887 % 1
        points = torch.tensor(
            [(n + phase) * totals[-1] / count for n in range(count)], dtype=torch.float64
        )
        indices = torch.searchsorted(torch.tensor(totals, dtype=torch.float64), points).tolist()
        drawn = [self.examples.draw(index, rng) for index in indices]
        drawn = [
            e._replace(caption="") if rng.random() < self.caption_dropout else e for e in drawn
        ]
        batches = pack(drawn, self.batch_tokens)
        rng.shuffle(batches)
        return batches
