"""Tokens as (kind, value) pairs, and the masks over them that grammars hand to the sampler."""

import json
from collections.abc import Hashable, Iterable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

Token = tuple[str, Any]
Mask = NDArray[np.bool_]

PAD: Token = ("pad", None)
START: Token = ("start", None)
END: Token = ("end", None)
PAD_ID, START_ID, END_ID = 0, 1, 2
IGNORED = -100  # a label that the loss leaves out, as in PyTorch
TOKEN_IDS = 2**16  # an id is a token's number, plus this many times a code for its conditions


def token_name(token: Token) -> str:
    """How a token reads in `vocab.json`: 'meter:6,8'."""
    kind, value = token
    if value is None:
        return kind
    return f"{kind}:{json.dumps(value, separators=(',', ':'))}"


def parse_token(name: str) -> Token:
    def frozen(value: Any) -> Hashable:
        return tuple(map(frozen, value)) if isinstance(value, list) else value

    kind, _, value = name.partition(":")
    return kind, frozen(json.loads(value)) if value else None


class Vocabulary:
    """Numbers a list of tokens. The value None means 'unknown' for kinds that take a value."""

    conditions: tuple[str, ...] = ()  # the kinds whose values an id can carry

    def __init__(self, tokens: Sequence[Token]) -> None:
        self.tokens = list(tokens)
        self.ids = {token: index for index, token in enumerate(self.tokens)}
        self.values: dict[str, list[Any]] = {}
        for kind, value in self.tokens:
            if value is not None:
                self.values.setdefault(kind, []).append(value)
        self._mask = lru_cache(maxsize=4096)(self._build_mask)

    def __len__(self) -> int:
        return len(self.tokens)

    def encode(self, tokens: Iterable[Token]) -> list[int]:
        return [self.ids[token] for token in tokens]

    def mask(self, kind: str, values: Iterable[Any] | None = None) -> Mask:
        """Allows the given values of `kind`, or all of its known values. Do not change it."""
        return self._mask(kind, None if values is None else tuple(values))

    def only(self, *tokens: Token) -> Mask:
        mask = np.zeros(len(self), dtype=bool)
        mask[self.encode(tokens)] = True
        return mask

    def _build_mask(self, kind: str, values: tuple[Any, ...] | None) -> Mask:
        chosen = self.values.get(kind, [None]) if values is None else values
        mask = self.only(*((kind, value) for value in chosen if (kind, value) in self.ids))
        mask.flags.writeable = False
        return mask

    def traits(self, token: Token) -> list[Hashable]:
        """What a token has in common with others. Tokens that share traits start training alike."""
        kind, value = token
        parts = enumerate(value) if isinstance(value, tuple) else ()
        return [token, kind, *((kind, place, part) for place, part in parts)]
