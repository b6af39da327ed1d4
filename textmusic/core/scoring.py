"""What the sampler asks of a network: logits for a context, from a cache that reads ahead.

This is prompt-lookup speculative decoding. Music repeats itself, so where the last few tokens have
occurred before, those that followed them are a draft of what comes next. A step reads the draft
along with the new tokens, which costs little more than reading one. The draft never takes part in
a draw: it only decides whether the next logits are already there.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

Logits = NDArray[np.float32]

LONGEST_DRAFT = 7
# How many tokens to draft after the context's last n have been seen before.
DRAFTS = ((10, LONGEST_DRAFT), (5, 4), (3, 3), (2, 2))
_LARGEST_PRIME_CHARACTER = 1_114_111


class Scorer(Protocol):
    def logits(self, contexts: Mapping[int, list[int]]) -> Mapping[int, Logits]:
        """For each piece that is still being written, [rows, vocabulary] for its next token."""


class Feed(NamedTuple):
    """Forget all but `kept` tokens, read `ids`, and give logits after all but `skipped` of them."""

    kept: int
    ids: list[int]
    skipped: int


class Reading:
    """What a network has read of one piece, and its logits for the latest tokens."""

    def __init__(self, limit: int) -> None:
        self.limit = limit  # positions that a draft has to stay within
        self.seen: list[int] = []
        self.text = ""  # `seen` as characters, which Python searches quickly
        self.ahead: Logits = np.zeros((0, 0, 0), np.float32)  # [rows, tokens, vocabulary]

    def known(self, context: list[int]) -> Logits | None:
        place = len(context) - 1 - len(self.seen) + self.ahead.shape[1]
        if 0 <= place < self.ahead.shape[1] and context == self.seen[: len(context)]:
            return self.ahead[:, place]
        return None

    def feed(self, context: list[int], longest_draft: int) -> Feed:
        kept = min(len(self.seen), len(context) - 1)
        if context[:kept] != self.seen[:kept]:
            sure = len(self.seen) - self.ahead.shape[1]  # most often, only the draft was wrong
            kept = sure if sure < kept and context[:sure] == self.seen[:sure] else 0
            while context[kept] == self.seen[kept]:
                kept += 1
        if kept == 1:  # only the start token is shared: round as if nothing had been read before
            kept = 0
        fresh = context[kept:]
        text = self.text[:kept] + _letters(fresh)
        self.seen[kept:] = fresh
        room = max(min(longest_draft, self.limit - len(context)), 0)
        draft = self.seen[_draft(text)][:room]
        self.text = text + _letters(draft)
        self.seen += draft
        ids = fresh + draft
        return Feed(kept, ids, len(fresh) - 1)


def _letters(ids: list[int]) -> str:
    """A character for each id. The rare two that share one can only spoil a draft."""
    return "".join([chr(index % _LARGEST_PRIME_CHARACTER) for index in ids])


def _draft(text: str) -> slice:
    """Where the tokens are that last followed the end of `text`."""
    for matched, length in DRAFTS:
        if (found := text.rfind(text[-matched:], 0, -1)) >= 0:
            return slice(found + matched, found + matched + length)
    return slice(0)


class CachedScorer:
    """A network with a cache for each piece. It reads only what it has not seen."""

    def __init__(self, pieces: int, limit: int, longest_draft: int) -> None:
        self.readings = [Reading(limit) for _ in range(pieces)]
        self.longest_draft = longest_draft

    def logits(self, contexts: Mapping[int, list[int]]) -> Mapping[int, Logits]:
        """Pieces whose logits are known are answered first, so that steps are shared by all."""
        known = {
            piece: logits
            for piece, context in contexts.items()
            if (logits := self.readings[piece].known(context)) is not None
        }
        if known:
            return known
        feeds = {
            piece: self.readings[piece].feed(context, self.longest_draft)
            for piece, context in contexts.items()
        }
        for piece, logits in zip(feeds, self.advance(feeds), strict=True):
            self.readings[piece].ahead = logits
            known[piece] = logits[:, 0]
        return known

    def advance(self, feeds: Mapping[int, Feed]) -> Sequence[Logits]:
        """[rows, tokens, vocabulary] for each feed. A piece with no feed is finished."""
        raise NotImplementedError


class StackedScorer(CachedScorer):
    """Takes the conditioned row from one network, and the unconditioned row from another."""

    def __init__(self, first: CachedScorer, second: CachedScorer) -> None:
        limit = min(scorer.readings[0].limit for scorer in (first, second))
        super().__init__(len(first.readings), limit, first.longest_draft)
        self.scorers = first, second

    def advance(self, feeds: Mapping[int, Feed]) -> Sequence[Logits]:
        pairs = zip(*(scorer.advance(feeds) for scorer in self.scorers), strict=True)
        return [np.concatenate(pair) for pair in pairs]
