"""The optimisers: AdamW, or Muon for the decoder's matrices with AdamW for the rest."""

from typing import Any

import torch
from torch import Tensor, nn

from .options import TrainOptions
from .sharing import shared_in_place

# Learning rates for each kind of parameter, as multiples of the matrices' rate.
# The matrices that read the caption learn from few tokens, mostly a plan's, so they move faster.
_RATES = {"matrix": 1.0, "reading": 2.0, "embedding": 2.0, "head": 0.15, "other": 0.5}
_MUON = ("matrix", "reading")


def rate_factor(step: int, progress: float, warmup_steps: int, cooldown: float) -> float:
    """A straight rise, a constant rate, and a straight fall over the closing share of the run."""
    falling = (1 - progress) / cooldown if cooldown else 1
    return min((step + 1) / max(warmup_steps, 1), 1) * min(max(falling, 0.01), 1)


def make_optimizer(
    model: nn.Module, options: TrainOptions, bfloat16: bool
) -> torch.optim.Optimizer:
    """Each group has its `share` of the learning rate."""
    kinds: dict[str, list[Tensor]] = {}
    planning = any(name == "decoder.conditions.weight" for name, _ in model.named_parameters())
    for name, parameter in model.named_parameters():
        if parameter.requires_grad:
            kinds.setdefault(_kind(name, parameter, planning), []).append(parameter)
    muon = options.optimizer == "muon"
    shares = (_RATES if muon else dict.fromkeys(_RATES, 1.0)) | {"encoder": options.encoder_share}
    groups = [{"params": own, "kind": kind, "share": shares[kind]} for kind, own in kinds.items()]
    settings: dict[str, Any] = {"lr": options.learning_rate, "weight_decay": options.weight_decay}
    if muon:
        return MuonAdamW(groups, settings, torch.bfloat16 if bfloat16 else torch.float32)
    return torch.optim.AdamW(groups, betas=(0.9, 0.999), eps=1e-8, fused=True, **settings)


def orthogonalize(matrix: Tensor) -> Tensor:
    """The nearest matrix whose singular values are all about 1, by five Newton-Schulz steps.

    Its own must be at most 1.
    """
    tall = matrix.shape[0] > matrix.shape[1]
    wide = matrix.T if tall else matrix
    for _ in range(5):
        gram = wide @ wide.T
        wide = torch.addmm(
            wide, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), wide, beta=3.4445
        )
    return wide.T if tall else wide


def _kind(name: str, parameter: Tensor, planning: bool) -> str:
    if name.startswith("encoder."):
        return "encoder"
    named = {"decoder.embed.weight": "embedding", "decoder.head.weight": "head"}
    named["decoder.conditions.weight"] = "embedding"
    named["decoder.places.weight"] = "head"
    matrix = "reading" if planning and ".text_" in name else "matrix"
    return named.get(name, matrix if parameter.ndim == 2 else "other")


class MuonAdamW(torch.optim.Optimizer):
    """Unlike `torch.optim.Muon`, it can avoid bfloat16, which most CPUs only emulate."""

    def __init__(
        self, groups: list[dict[str, Any]], settings: dict[str, Any], dtype: torch.dtype
    ) -> None:
        super().__init__(groups, settings)
        self.dtype = dtype

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        own = [(g, p) for g in self.param_groups for p in g["params"] if p.grad is not None]
        ahead = {p: self._momentum(p.grad, self.state[p]) for g, p in own if g["kind"] in _MUON}
        shared_in_place(orthogonalize, list(ahead.values()))
        for group, parameter in own:
            rate, decay = group["lr"], group["weight_decay"] * (group["kind"] in (*_MUON, "head"))
            parameter.mul_(1 - rate * decay)
            if parameter in ahead:
                rows, columns = parameter.shape
                parameter.sub_(ahead[parameter], alpha=rate * max(1, rows / columns) ** 0.5)
            else:
                parameter.sub_(self._adam(parameter.grad, self.state[parameter]), alpha=rate)

    def _momentum(self, gradient: Tensor, state: dict[str, Any]) -> Tensor:
        """Nesterov's, scaled to a norm of 1."""
        if not state:
            state["momentum"] = torch.zeros_like(gradient)
        ahead = gradient.lerp(state["momentum"].lerp_(gradient, 0.05), 0.95)
        return ahead.div_(ahead.norm() + 1e-7).to(self.dtype).contiguous()

    def _adam(self, gradient: Tensor, state: dict[str, Any]) -> Tensor:
        if not state:
            state.update(step=0, mean=torch.zeros_like(gradient), square=torch.zeros_like(gradient))
        state["step"] += 1
        mean = state["mean"].lerp_(gradient, 0.1) / (1 - 0.9 ** state["step"])
        square = state["square"].lerp_(gradient * gradient, 0.01) / (1 - 0.99 ** state["step"])
        return mean / (square.sqrt_() + 1e-9)
