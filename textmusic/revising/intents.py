"""What a clause asks for, as a small network judges it from the text encoder's states.

`python -m textmusic.training.intents` trains it.
"""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

WEIGHTS = Path(__file__).with_name("intents.safetensors")


def intent_logits(weights: Mapping[str, Any], states: Any, present: Any) -> Any:
    """On arrays or on tensors. `states` is [clause, token, width], and `present` is 0 for padding.

    Each token is seen beside the clause's mean, since "too" turns round whatever follows it.
    """
    share = present / present.sum(1)[:, None]
    mean = (states * share[..., None]).sum(1)
    tokens = (states @ weights["token"] + (mean @ weights["clause"])[:, None]).clip(min=0)
    pooled = ((tokens**2 * share[..., None]).sum(1) + 1e-6) ** 0.5
    return pooled @ weights["intent"] + weights["bias"]


@cache
def _network() -> tuple[list[str], dict[str, NDArray[np.float32]]]:
    with safe_open(WEIGHTS, "np") as file:
        weights = {name: file.get_tensor(name).astype(np.float32) for name in file.keys()}  # noqa: SIM118
        return json.loads(file.metadata()["intents"]), weights


def intent_chances(states: NDArray[np.float32]) -> dict[str, float]:
    """`states` are those of one clause's gist, [token, width]."""
    names, weights = _network()
    [logits] = intent_logits(weights, states[None], np.ones((1, len(states))))
    odds = np.exp(logits - logits.max())
    return dict(zip(names, (odds / odds.sum()).tolist(), strict=True))
