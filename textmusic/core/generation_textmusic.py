"""`generate` for the transformers model: the shared sampler, on the PyTorch decoder."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import LogitsProcessor

from .grammar import Grammar
from .net_attention import Memory
from .net_cache import TorchScorer
from .sampling import Sampling, guide, make_rng, sample
from .scoring import CachedScorer, StackedScorer
from .vocabulary import PAD_ID

CACHE_BYTES = 2**29  # what the pieces of one batch may need for their keys and values


class GuidanceLogitsProcessor(LogitsProcessor):
    """Classifier-free guidance by equation 2.1 of Miles (2023), for a loop of your own.

    The first half of the batch is conditioned, and the second half is not.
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


class MusicGenerationMixin:
    config: Any
    decoder: Any
    read: Callable[..., Memory]

    @property
    def batch_size(self) -> int:
        """How many pieces are written side by side."""
        config = self.config
        values = config.num_hidden_layers * config.hidden_size * config.context_size
        room = CACHE_BYTES * (4 if self.decoder.embed.weight.is_cuda else 1)
        return int(max(room // (16 * values), 1))  # keys and values, two rows, four bytes

    @torch.inference_mode()
    def scorer(
        self, captions: Sequence[Tensor], guided: bool, unconditional_model: Any = None
    ) -> CachedScorer:
        """A scorer for a piece on each unpadded caption. Guidance gives each a second row."""
        if guided and unconditional_model is not None:
            if unconditional_model.config.vocab_size != self.config.vocab_size:
                raise ValueError("The unconditional model was trained on other tokens.")
            unconditioned = unconditional_model.scorer([ids[:0] for ids in captions], guided=False)
            return StackedScorer(self.scorer(captions, guided=False), unconditioned)
        device = self.decoder.embed.weight.device
        rows = [row.to(device) for ids in captions for row in (ids, ids[:0])[: 1 + guided]]
        ids = pad_sequence([*rows, rows[0].new_zeros(1)], batch_first=True, padding_value=-1)[:-1]
        memory = self.read(ids.clamp(min=0), (ids >= 0).long())
        return TorchScorer(self.decoder, self.config, memory, len(captions))

    def generate(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        grammars: Sequence[Callable[[int], Grammar[Any]]] = (),
        *,
        guidance_scale: float | None = None,
        guidance_mix: float | None = None,
        temperature: float | None = None,
        top_p: float | None = None,
        do_sample: bool = True,
        max_new_tokens: int | None = None,
        num_return_sequences: int = 1,
        seed: int | None = None,
        unconditional_model: Any = None,
    ) -> Tensor:
        """Write a piece for each caption, as padded rows of ids for `processor.batch_decode`.

        Args:
            grammars: One for each caption. The processor returns them beside `input_ids`.
            max_new_tokens: A budget that each piece is brought to a proper close within.
            seed: Row n is drawn with `seed + n`. Without one, PyTorch's generator decides.
            unconditional_model: A decoder trained alone, to supply the unconditioned branch.
        """
        if len(grammars) != len(input_ids):
            raise ValueError(
                "Pass all that the processor returns: generate(**processor(text=...))."
            )
        given = {"guidance": guidance_scale, "guidance_mix": guidance_mix, "top_p": top_p}
        given["temperature"] = temperature if do_sample else 0
        sampling = Sampling(**self.config.sampling)
        sampling = replace(sampling, **{k: v for k, v in given.items() if v is not None})
        seed = int(torch.randint(2**62, ())) if seed is None else seed
        masks = torch.ones_like(input_ids) if attention_mask is None else attention_mask
        captions, running = [], []
        for ids, mask, new_grammar in zip(input_ids, masks, grammars, strict=True):
            for _ in range(num_return_sequences):
                captions.append(ids[mask.bool()])
                running.append(grammar := new_grammar(self.config.context_size))
                grammar.budget = max_new_tokens or grammar.budget
        rngs = [make_rng(seed + row) for row in range(len(running))]
        for start in range(0, len(running), self.batch_size):
            batch = slice(start, start + self.batch_size)
            guided = sampling.guidance != 1 and any(map(len, captions[batch]))
            scorer = self.scorer(captions[batch], guided, unconditional_model)
            sample(running[batch], scorer, sampling, rngs[batch])
        rows = [torch.tensor(grammar.output, device=input_ids.device) for grammar in running]
        return pad_sequence(rows, batch_first=True, padding_value=PAD_ID)
