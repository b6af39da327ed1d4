"""Wu & Sun's scores of one tune, as text. Each runs from 0 to 100."""

import math
import re
from collections import Counter
from itertools import groupby

from rapidfuzz.distance import Levenshtein

from ..core.abc_text import bare_tune

STUCK_BARS = 4


def _grams(text: str, size: int) -> Counter[str]:
    """Of characters, without white space, as sacrebleu's `char` tokenizer has them."""
    packed = "".join(text.split())
    return Counter(packed[start : start + size] for start in range(len(packed) - size + 1))


def bleu(prediction: str, reference: str, order: int) -> float:
    """With the brevity penalty, and no smoothing."""
    precisions = []
    for size in range(1, order + 1):
        ours = _grams(prediction, size)
        precisions.append((ours & _grams(reference, size)).total() / max(ours.total(), 1))
    if not all(precisions):
        return 0.0
    shortfall = _grams(reference, 1).total() / _grams(prediction, 1).total()
    return 100 * min(math.exp(1 - shortfall), 1) * math.prod(precisions) ** (1 / order)


def distinct(text: str, size: int) -> float:
    grams = _grams(text, size)
    return 100 * len(grams) / max(grams.total(), 1)


def edit_similarity(first: str, second: str) -> float:
    """Equation 1 of the paper."""
    return 100 * Levenshtein.normalized_similarity(first, second)


def body(text: str) -> str:
    return re.sub(r"(?m)^[A-Za-z]:.*\n?", "", text).strip()


def is_degenerate(text: str) -> bool:
    """Whether it has under two bars, one bar four times on end, or hardly any different bars."""
    bars = [bar for piece in re.split(r"[|:\]]+", body(text)) if (bar := "".join(piece.split()))]
    longest = max((len(list(run)) for _, run in groupby(bars)), default=0)
    return len(bars) < 2 or longest >= STUCK_BARS or 4 * len(set(bars)) < len(bars)


def similarities(prediction: str, reference: str) -> dict[str, float]:
    """The columns of the paper's Table 2, without the tunes' numbers and titles."""
    prediction, reference = bare_tune(prediction), bare_tune(reference)
    scores = {f"BLEU-{order}": bleu(prediction, reference, order) for order in (2, 3, 4)}
    scores |= {f"DIST-{size}": distinct(prediction, size) for size in (1, 2, 3)}
    return scores | {"EDS": edit_similarity(prediction, reference)}
