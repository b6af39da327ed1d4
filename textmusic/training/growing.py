"""Giving a model the tokens and conditions that its format has gained since it was trained."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import nn

from ..core.limits import CHECKPOINT_VERSION
from ..core.plan_tokens import condition_sizes
from ..core.vocabulary import Token, Vocabulary


@torch.no_grad()
def append_tokens(model: Any, vocabulary: Vocabulary, tokens: Sequence[Token]) -> Vocabulary:
    """The new tokens start unlikely and the conditions at zero, so the model plays as before."""
    grown = type(vocabulary)([*vocabulary.tokens, *tokens])
    config, decoder, count = model.config, model.decoder, len(tokens)
    width, head = config.hidden_size, decoder.head
    embeddings = torch.randn(count, width) * decoder.embed.weight.std()
    decoder.embed = nn.Embedding.from_pretrained(torch.cat([decoder.embed.weight, embeddings]))
    decoder.head = nn.Linear(width, len(grown))
    decoder.head.weight.copy_(torch.cat([head.weight, head.weight.mean(0).expand(count, -1)]))
    decoder.head.bias.copy_(torch.cat([head.bias, head.bias.min().expand(count)]))
    config.vocab_size, config.format_version = len(grown), CHECKPOINT_VERSION
    if (sizes := condition_sizes(grown)) and not config.condition_sizes:
        config.condition_sizes = decoder.condition_sizes = sizes
        decoder.conditions = nn.Embedding.from_pretrained(torch.zeros(sum(sizes), width))
    return grown
