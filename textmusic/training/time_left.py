"""An auxiliary loss for tunes: after each token, the model predicts how much of its bar is left.

The next token alone teaches a small model to count slowly, since the count matters only at a bar's
end. The answer is read from the logits of the `lead_in` tokens, which name lengths and are never
due inside a bar, so the network needs no other head and is sampled as ever.
"""

from collections.abc import Sequence

from torch import Tensor
from torch.nn import functional as F

from ..core.abc_encoding import ABC_TOKENS, PICKUPS
from ..core.vocabulary import IGNORED, Token
from .corruption import IN_A_BAR, TIMED

WEIGHT = 0.5
_FIRST = ABC_TOKENS.index(("lead_in", 0))


def time_left(tokens: Sequence[Token]) -> list[int]:
    """For each token in or just before a bar's notes, the ticks to come, as a `PICKUPS` index."""
    spent: list[float] = []
    length, ratio, inner = 0, 1.0, 0
    for kind, value in tokens:
        if kind == "length":
            length = value
        elif kind == "tuplet":
            inner, span, length = value
            ratio = span / inner
        spent.append(length * (ratio if inner else 1) * (kind in TIMED))
        inner -= bool(inner and kind in TIMED)
    targets, left = [], 0.0
    for (kind, _), ticks in zip(reversed(tokens), reversed(spent), strict=True):
        step = min(round(left / PICKUPS[1]), len(PICKUPS) - 1)
        targets.append(step if left or kind in TIMED else IGNORED)
        left = left + ticks if kind in IN_A_BAR else 0
    return targets[::-1]


def time_left_loss(logits: Tensor, targets: Tensor) -> Tensor:
    """It reads `logits` even with no target: under ZeRO 3, all processes need the same graph."""
    lengths = logits[..., _FIRST : _FIRST + len(PICKUPS)].flatten(0, 1).float()
    nats = F.cross_entropy(lengths, targets.flatten(), ignore_index=IGNORED, reduction="sum")
    return WEIGHT * nats / (targets != IGNORED).sum().clamp(min=1)
