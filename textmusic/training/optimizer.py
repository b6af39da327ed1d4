"""Muon for the decoder's matrices and AdamW for the rest, as one optimiser."""

from typing import Any

import torch
from torch import Tensor, nn

# Learning rates for each kind of parameter, as multiples of the matrices' rate.
_RATES = {"matrix": 1.0, "embedding": 2.0, "head": 0.15, "other": 0.5, "encoder": 0.002}


def orthogonalize(matrix: Tensor, dtype: torch.dtype) -> Tensor:
    """The nearest matrix whose singular values are all about 1, by five Newton-Schulz steps."""
    tall = matrix.shape[0] > matrix.shape[1]
    wide = matrix.T if tall else matrix
    wide = (wide / (wide.norm() + 1e-7)).to(dtype)
    for _ in range(5):
        gram = wide @ wide.T
        wide = torch.addmm(
            wide, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), wide, beta=3.4445
        )
    return wide.T if tall else wide


def _kind(name: str, parameter: Tensor) -> str:
    if name.startswith("encoder."):
        return "encoder"
    named = {"decoder.embed.weight": "embedding", "decoder.head.weight": "head"}
    return named.get(name, "matrix" if parameter.ndim == 2 else "other")


class MuonAdamW(torch.optim.Optimizer):
    """Unlike `torch.optim.Muon`, it can avoid bfloat16, which most CPUs only emulate."""

    def __init__(
        self, model: nn.Module, rate: float, weight_decay: float, dtype: torch.dtype
    ) -> None:
        kinds: dict[str, list[Tensor]] = {}
        for name, parameter in model.named_parameters():
            if parameter.requires_grad:
                kinds.setdefault(_kind(name, parameter), []).append(parameter)
        groups = [
            {"params": params, "kind": kind, "decay": weight_decay * (kind in ("matrix", "head"))}
            for kind, params in kinds.items()
        ]
        super().__init__(groups, {"lr": rate})
        self.dtype = dtype

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            rate = group["lr"] * _RATES[group["kind"]]
            direction = self._muon if group["kind"] == "matrix" else self._adam
            for parameter in group["params"]:
                if parameter.grad is not None:
                    parameter.mul_(1 - rate * group["decay"])
                    parameter.sub_(direction(parameter.grad, self.state[parameter]), alpha=rate)

    def _muon(self, gradient: Tensor, state: dict[str, Any]) -> Tensor:
        if not state:
            state["momentum"] = torch.zeros_like(gradient)
        ahead = gradient.lerp(state["momentum"].lerp_(gradient, 0.05), 0.95)
        return orthogonalize(ahead, self.dtype) * max(1, ahead.shape[0] / ahead.shape[1]) ** 0.5

    def _adam(self, gradient: Tensor, state: dict[str, Any]) -> Tensor:
        if not state:
            state.update(step=0, mean=torch.zeros_like(gradient), square=torch.zeros_like(gradient))
        state["step"] += 1
        mean = state["mean"].lerp_(gradient, 0.1) / (1 - 0.9 ** state["step"])
        square = state["square"].lerp_(gradient * gradient, 0.01) / (1 - 0.99 ** state["step"])
        return mean / (square.sqrt_() + 1e-9)
