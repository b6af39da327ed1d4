"""transformers' logits processors, stopping criteria and streamers, around the shared sampler."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import asdict, dataclass, replace
from itertools import takewhile
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers import LogitsProcessor

from .grammar import Grammar, Steps
from .sampling import Sampling, guide
from .scoring import Logits
from .theory import MusicError
from .vocabulary import Mask


class GuidanceLogitsProcessor(LogitsProcessor):
    """Classifier-free guidance by equation 2.1 of Miles (2023).

    The first half of the scores' rows is conditioned, and the second half is not.
    """

    def __init__(self, guidance_scale: float, mix: float = Sampling.guidance_mix) -> None:
        self.guidance_scale, self.mix = guidance_scale, mix

    def __call__(self, input_ids: Any, scores: Any) -> Any:
        if len(scores) % 2:
            raise ValueError(
                "Guidance needs a conditioned and an unconditioned row for each piece."
            )
        conditioned, unconditioned = scores.log_softmax(-1).chunk(2)
        return guide(conditioned, unconditioned, self.guidance_scale, self.mix)


def is_guidance(processor: Any) -> bool:
    """Ours or transformers' own. Remote code is imported more than once, so classes do not tell."""
    if hasattr(processor, "unconditional_context"):
        raise ValueError(
            f"generate does not support {type(processor).__name__}: pass guidance_scale."
        )
    return hasattr(processor, "guidance_scale")


@dataclass(frozen=True)
class ProcessedSampling(Sampling):
    """Sampling with tensors: a guidance processor, the grammar's mask, then the other processors.

    Each sees one piece at a time, with all of that piece's ids.
    """

    guidance_processor: Any = None
    processors: Sequence[Callable[[Any, Any], Any]] = ()
    ids: Sequence[int] = ()
    device: Any = "cpu"

    @classmethod
    def of(
        cls, sampling: Sampling, processors: Sequence[Any] = (), device: Any = "cpu"
    ) -> "ProcessedSampling":
        """A guidance processor among `processors` takes the place of the usual one."""
        usual = GuidanceLogitsProcessor(sampling.guidance, sampling.guidance_mix)
        guidance, *more = [each for each in processors if is_guidance(each)] or [usual]
        if more:
            raise ValueError("Pass one guidance processor in logits_processor, not several.")
        others = [each for each in processors if each is not guidance]
        settings = asdict(sampling) | {"guidance": guidance.guidance_scale}
        where = device if processors else "cpu"  # a caller's processors may hold tensors there
        return cls(**settings, guidance_processor=guidance, processors=others, device=where)

    def for_piece(self, grammar: Grammar[Any]) -> Sampling:
        return replace(self, ids=grammar.output)

    def scores(self, logits: Logits, allowed: Any) -> Logits:
        if len(logits) == 1 and not self.processors:
            return super().scores(logits, allowed)
        ids = torch.from_numpy(np.array([self.ids], np.int64)).to(self.device)
        scores = torch.from_numpy(logits.copy()).to(self.device)
        if len(scores) > 1:
            scores = self._guidance()(ids, scores)
        if self.processors:
            scores = self._processed(ids, scores, torch.tensor(allowed, device=self.device))
        return scores[0].cpu().numpy().take(allowed)

    def _guidance(self) -> Any:
        """A plan is drawn with less guidance than the processor was made with."""
        processor = self.guidance_processor
        if processor.guidance_scale != self.guidance:
            processor = copy(processor)
            processor.guidance_scale = self.guidance
        return processor

    def _processed(self, ids: Tensor, scores: Tensor, allowed: Tensor) -> Tensor:
        masked = torch.full_like(scores, -torch.inf)
        masked[:, allowed] = scores[:, allowed]
        for processor in self.processors:
            masked = processor(ids, masked)
            if masked[:, allowed].isneginf().all():
                name = type(processor).__name__
                raise MusicError(f"{name} ruled out every token that the grammar allows here")
        return masked


class WatchedGrammar:
    """A grammar that stopping criteria can cut short, and that a streamer follows.

    A grammar may take back the bar that it is writing, so the streamer gets whole bars.
    """

    def __init__(
        self, grammar: Grammar[Any], criteria: Sequence[Any], streamer: Any, device: Any
    ) -> None:
        self.grammar, self.criteria, self.streamer = grammar, criteria, streamer
        self.device, self.streamed = device, 0

    def __getattr__(self, name: str) -> Any:
        return getattr(self.grammar, name)

    def write(self) -> Steps[None]:
        output, steps = self.grammar.output, self.grammar.write()
        mask: Mask | None = next(steps, None)
        while mask is not None and not self._is_stopped():
            token = yield mask
            before, bars = list(output), len(self.grammar.finished)
            try:
                mask = steps.send(token)
            except StopIteration:
                mask = None
            if len(self.grammar.finished) > bars:
                kept = takewhile(lambda pair: pair[0] == pair[1], zip(before, output, strict=False))
                self._stream(len(list(kept)))
        self._stream(len(output))

    def _is_stopped(self) -> bool:
        ids = torch.tensor([self.grammar.output], device=self.device)
        return any(criterion(ids, None) for criterion in self.criteria)

    def _stream(self, end: int) -> None:
        if self.streamer is None:
            return
        for place in range(self.streamed, end):
            index = self.grammar.output[place]
            if place:
                self.streamer.put(torch.tensor([index]))
            else:
                # The prompt. With it, a text streamer's last ids would decode as a whole file.
                prompt = [] if hasattr(self.streamer, "tokenizer") else [index]
                self.streamer.put(torch.tensor([prompt], dtype=torch.long))
        self.streamed = max(self.streamed, end)
