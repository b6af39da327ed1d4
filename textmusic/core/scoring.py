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

from .vocabulary import TOKEN_IDS

Logits = NDArray[np.float32]

LONGEST_DRAFT = 7
# How many tokens to draft after the context's last n have been seen before.
DRAFTS = ((2, 2), (3, 3), (5, 4), (10, LONGEST_DRAFT))


class Scorer(Protocol):
    def logits(self, contexts: Mapping[int, list[int]]) -> Mapping[int, Logits]:
        """For each piece that is still being written, [rows, vocabulary] for its next token."""


class Feed(NamedTuple):
    """Forget all but `kept` tokens, read `ids`, and give logits after all but `skipped` of them."""

    kept: int
    ids: list[int]
    skipped: int


class Reading:
    """What a network has read of one piece: a context, then a draft, with logits after each."""

    def __init__(self, limit: int) -> None:
        self.limit = limit  # positions that a draft has to stay within
        self.context: list[int] = []
        self.draft: list[int] = []
        self.text = ""  # `context` as characters, which Python searches quickly
        self.ahead: Logits = np.zeros((0, 0, 0), np.float32)  # [rows, 1 + draft, vocabulary]

    def known(self, context: list[int]) -> Logits | None:
        length = len(self.context)
        added = context[length:]
        if added != self.draft[: len(added)] or not self.context:
            return None
        self.context += added  # in place, since a slice of the whole context is slow to make
        if self.context != context:
            del self.context[length:]
            return None
        self.text += _letters(added)
        self.draft, self.ahead = self.draft[len(added) :], self.ahead[:, len(added) :]
        return self.ahead[:, 0]

    def feed(self, context: list[int], longest_draft: int) -> Feed:
        same = min(len(self.context), len(context) - 1)  # unless the context has been rewritten
        read, added = self.context[same:] + self.draft, context[same:]
        self.context[same:] = added
        if self.context == context:
            kept = same + _shared_length(read, added[:-1])
        else:
            kept = same = _shared_length(self.context, context)
            self.context[same:] = added = context[same:]
        if kept == 1:  # only the start token is shared: round as if nothing had been read before
            kept = 0
        self.text = self.text[:same] + _letters(added)
        room = max(min(longest_draft, self.limit - len(context)), 0)
        self.draft = self._drafted()[:room]
        return Feed(kept, context[kept:] + self.draft, len(context) - kept - 1)

    def _drafted(self) -> list[int]:
        """The tokens that last followed the context's end, with its conditions for theirs."""
        start = length = 0
        for matched, longer in DRAFTS:
            if (found := self.text.rfind(self.text[-matched:], 0, -1)) < 0:
                break
            start, length = found + matched, longer
        change = self.context[-1] - self.context[start - 1]
        return [index + change for index in self.context[start : start + length]]


def _letters(ids: list[int]) -> str:
    """A character for each id's token, whatever its conditions."""
    return "".join([chr(index % TOKEN_IDS) for index in ids])


def _shared_length(first: list[int], second: list[int]) -> int:
    """Of the run of ids that both begin with."""
    for place, (ours, theirs) in enumerate(zip(first, second, strict=False)):
        if ours != theirs:
            return place
    return min(len(first), len(second))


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
