"""`generate` for the transformers model: the shared sampler, on the PyTorch decoder."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import LogitsProcessor

from .decoder_textmusic import LayerCache, Memory, MusicDecoder
from .sampling_textmusic import (
    CachedScorer,
    Logits,
    Sampling,
    Scorer,
    StackedScorer,
    guide,
    make_rng,
    sample,
)
from .vocabulary_textmusic import PAD_ID
from .writer_textmusic import Writer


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


class TorchScorer(CachedScorer):
    def __init__(self, decoder: MusicDecoder, memory: Memory) -> None:
        super().__init__()
        self.decoder, self.memory = decoder, memory
        self.cache = [LayerCache() for _ in decoder.layers]

    @torch.inference_mode()
    def advance(self, kept: int, ids: list[int]) -> Logits:
        for layer in self.cache:
            layer.length = kept
        rows = torch.tensor([ids] * len(self.memory.mask), device=self.memory.mask.device)
        return (
            self.decoder(rows, self.memory, self.cache, last_only=True)[:, 0].float().cpu().numpy()
        )


class MusicGenerationMixin:
    config: Any
    decoder: MusicDecoder
    read: Callable[..., Memory]

    @torch.inference_mode()
    def scorer(self, caption_ids: Tensor, guided: bool, unconditional_model: Any = None) -> Scorer:
        """A scorer for one unpadded caption. Both branches of guidance share a batch."""
        if guided and unconditional_model is not None:
            if unconditional_model.config.vocab_size != self.config.vocab_size:
                raise ValueError("The unconditional model was trained on other tokens.")
            unconditioned = unconditional_model.scorer(caption_ids[:0], guided=False)
            return StackedScorer(self.scorer(caption_ids, guided=False), unconditioned)
        ids = caption_ids.to(self.decoder.no_text.device).expand(1 + guided, -1)
        mask = torch.ones_like(ids)
        mask[1:] = 0
        return TorchScorer(self.decoder, self.read(ids, mask))

    def generate(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        grammars: Sequence[Callable[[int], Writer[Any]]] = (),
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
        rows: list[Tensor] = []
        for ids, mask, grammar in zip(input_ids, masks, grammars, strict=True):
            for _ in range(num_return_sequences):
                writer = grammar(self.config.max_position_embeddings)
                writer.budget = max_new_tokens or writer.budget
                scorer = self.scorer(
                    ids[mask.bool()],
                    sampling.guidance != 1 and bool(mask.any()),
                    unconditional_model,
                )
                sample(writer, scorer, sampling, make_rng(seed + len(rows)))
                rows.append(torch.tensor(writer.output, device=input_ids.device))
        return pad_sequence(rows, batch_first=True, padding_value=PAD_ID)
