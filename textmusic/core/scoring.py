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
REMEMBERED = 64  # tokens whose logits are kept


class Scorer(Protocol):
    def logits(self, contexts: Mapping[int, list[int]]) -> Mapping[int, Logits]:
        """For each piece that is still being written, [rows, vocabulary] for its next token."""

    def end_guidance(self, piece: int) -> None:
        """From now on, a piece's second row may be left out."""


class Feed(NamedTuple):
    """Forget all but `kept` tokens, read `ids`, and give logits after all but `skipped` of them."""

    kept: int
    ids: list[int]
    skipped: int


class Reading:
    """What a network has read of one piece, a draft included, with the logits after the latest.

    A bar that is drawn again therefore costs no step for as long as it goes as it went before.
    """

    def __init__(self, limit: int) -> None:
        self.limit = limit  # positions that a draft has to stay within
        self.ids: list[int] = []
        self.text = ""  # `ids` as characters, which Python searches quickly
        self.logits: list[Logits | None] = []  # after each of the last ids, unless it was skipped

    def known(self, context: list[int]) -> Logits | None:
        length = len(context)
        back = len(self.ids) - length
        if not 0 <= back < len(self.logits) or self.ids[length - 1] != context[-1]:
            return None
        return self.logits[-1 - back] if self.ids[:length] == context else None

    def feed(self, context: list[int], longest_draft: int) -> Feed:
        kept = min(_shared_length(self.ids, context), len(context) - 1)
        if kept == 1:  # only the start token is shared: round as if nothing had been read before
            kept = 0
        del self.logits[max(len(self.logits) - len(self.ids) + kept, 0) :]
        self.ids[kept:] = added = context[kept:]
        self.text = self.text[:kept] + _letters(added)
        draft = self._drafted()[: max(min(longest_draft, self.limit - len(context)), 0)]
        self.ids += draft
        self.text += _letters(draft)
        return Feed(kept, added + draft, len(added) - 1)

    def keep(self, feed: Feed, logits: Logits) -> None:
        self.logits += [None] * feed.skipped
        self.logits += [logits[:, place] for place in range(logits.shape[1])]
        del self.logits[:-REMEMBERED]

    def _drafted(self) -> list[int]:
        """The tokens that last followed the context's end, with its conditions for theirs."""
        start = length = 0
        for matched, longer in DRAFTS:
            if (found := self.text.rfind(self.text[-matched:], 0, -1)) < 0:
                break
            start, length = found + matched, longer
        change = self.ids[-1] - self.ids[start - 1]
        return [index + change for index in self.ids[start : start + length]]


def _letters(ids: list[int]) -> str:
    """A character for each id's token, whatever its conditions."""
    return "".join([chr(index % TOKEN_IDS) for index in ids])


def _shared_length(first: list[int], second: list[int]) -> int:
    """Of the run of ids that both begin with."""
    end = min(len(first), len(second))
    start = max(end - 1 - LONGEST_DRAFT, 0)  # most often, they part within a draft
    for place in range(start if first[:start] == second[:start] else 0, end):
        if first[place] != second[place]:
            return place
    return end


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
            self.readings[piece].keep(feeds[piece], logits)
            known[piece] = logits[:, 0]
        return known

    def advance(self, feeds: Mapping[int, Feed]) -> Sequence[Logits]:
        """A new array of [rows, tokens, vocabulary] for each feed. A piece with none is done."""
        raise NotImplementedError

    def end_guidance(self, piece: int) -> None:
        pass


class StackedScorer(CachedScorer):
    """Takes the conditioned row from one network, and the unconditioned row from another."""

    def __init__(self, first: CachedScorer, second: CachedScorer) -> None:
        limit = min(scorer.readings[0].limit for scorer in (first, second))
        super().__init__(len(first.readings), limit, first.longest_draft)
        self.scorers = first, second

    def advance(self, feeds: Mapping[int, Feed]) -> Sequence[Logits]:
        pairs = zip(*(scorer.advance(feeds) for scorer in self.scorers), strict=True)
        return [np.concatenate(pair) for pair in pairs]
