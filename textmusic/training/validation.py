"""Held-out loss."""

from collections.abc import Sequence
from typing import Any

import torch
from torch.nn import functional as F

from ..core.vocabulary import IGNORED
from .batches import collate, pack
from .examples import Example


@torch.no_grad()
def token_losses(
    model: Any, text_tokenizer: Any, examples: Sequence[Example]
) -> list[torch.Tensor]:
    """For each example, in order, the nats spent on each token after the first."""
    losses, device = {}, next(model.parameters()).device
    for batch in pack(examples, 2048):
        inputs = {name: value.to(device) for name, value in collate(batch, text_tokenizer).items()}
        logits = model(**inputs).logits.float().flatten(0, 1)
        nats = F.cross_entropy(
            logits, inputs["labels"].flatten(), ignore_index=IGNORED, reduction="none"
        )
        for example, row in zip(batch, nats.view(len(batch), -1).cpu(), strict=True):
            losses[id(example)] = row[: len(example.ids) - 1]
    return [losses[id(example)] for example in examples]


def mean_loss(model: Any, text_tokenizer: Any, examples: Sequence[Example]) -> float:
    return float(torch.cat(token_losses(model, text_tokenizer, examples)).mean())
