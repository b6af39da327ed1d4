"""More weight for the tokens that a caption settles.

Most of a plan is a free choice, such as its key, and the noise of those choices would drown the
few tokens from which the model learns what words mean.
"""

from torch import Tensor
from torch.nn import functional as F

from ..core.vocabulary import IGNORED
from .batches import Batch

WEIGHT = 4.0  # beside the 1 that every token has


def stress_loss(logits: Tensor, labels: Tensor, batch: Batch) -> Tensor:
    """`labels` begin after the start token. Like `time_left_loss`, it always reads `logits`."""
    places = [
        (row, place - 1)
        for row, example in enumerate(batch)
        for place in example.stressed
        if place < len(example.ids)
    ]
    rows, columns = labels.new_tensor(places).view(-1, 2).T
    nats = F.cross_entropy(logits[rows, columns].float(), labels[rows, columns], reduction="sum")
    return WEIGHT * nats / (labels != IGNORED).sum()
