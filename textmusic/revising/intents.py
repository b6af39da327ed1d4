"""What a clause asks for, judged from its words and the text encoder's states.

`python -m textmusic.training.intents` trains it.
"""

import json
import re
from collections.abc import Mapping
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from safetensors.numpy import load_file

WEIGHTS = Path(__file__).with_name("intents.safetensors")
STEM = 7  # letters


def terms_of(gist: str) -> set[str]:
    """Its words, cut to their stems, and each pair of them."""
    words = ["^", *(word[:STEM] for word in re.findall(r"[a-z']+|\d+", gist))]
    return {*words[1:], *map(" ".join, pairwise(words))}


def intent_logits(weights: Mapping[str, Any], states: Any, present: Any, terms: Any) -> Any:
    """On arrays or on tensors.

    Args:
        states: [clause, token, width]. Each is seen beside its clause, since "too" turns it round.
        present: [clause, token], 0 for padding.
        terms: [clause, term], 1 for those that it has. The encoder blurs opposites; they do not.
    """
    share = (present / present.sum(1)[:, None])[..., None]
    words = terms @ weights["terms"]
    clause = (states * share).sum(1) @ weights["clause"] + words @ weights["words"]
    tokens = (states @ weights["token"] + clause[:, None]).clip(min=0)
    pooled = ((tokens**2 * share).sum(1) + 1e-6) ** 0.5
    return pooled @ weights["intent"] + words @ weights["direct"]


@cache
def _network() -> tuple[list[str], list[str], dict[str, NDArray[np.float32]]]:
    with safe_open(WEIGHTS, "np") as file:
        names = json.loads(file.metadata()["names"])
    weights = {name: array.astype(np.float32) for name, array in load_file(WEIGHTS).items()}
    return names["intents"], names["terms"], weights


def intent_chances(gist: str, states: NDArray[np.float32]) -> dict[str, float]:
    """`states` are the text encoder's for `gist`, [token, width]."""
    intents, known, weights = _network()
    own = terms_of(gist)
    terms = np.array([[term in own for term in known]], np.float32)
    [logits] = intent_logits(weights, states[None], np.ones((1, len(states))), terms)
    odds = np.exp(logits - logits.max())
    return dict(zip(intents, (odds / odds.sum()).tolist(), strict=True))
