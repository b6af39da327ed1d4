"""`generate` for the transformers model: the shared sampler, on ONNX Runtime or PyTorch."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import GenerationConfig, TopKLogitsWarper
from transformers.generation import GenerateEncoderDecoderOutput

from .batches import sample_in_batches
from .generation_engine import fast_network
from .generation_hooks import (
    GuidanceLogitsProcessor,
    ProcessedSampling,
    WatchedGrammar,
    is_guidance,
)
from .generation_settings import Settings, refuse_unsupported, sampling_of, stated
from .grammar import Grammar
from .limits import prompt_windows
from .net_attention import Memory
from .net_cache import TorchScorer
from .sampling import Sampling, make_rng
from .scoring import CachedScorer, StackedScorer
from .vocabulary import PAD_ID

NewGrammar = Callable[[int], Grammar[Any]]

CACHE_BYTES = 2**29  # what the pieces of one batch may need for their keys and values


class MusicGenerationMixin:
    config: Any
    encoder: Any
    decoder: Any
    generation_config: Any
    read: Callable[..., Memory]
    plain_grammar: Callable[[], NewGrammar]

    guidance_processor = GuidanceLogitsProcessor  # for callers who have only the remote code

    @property
    def batch_size(self) -> int:
        """How many pieces are written side by side."""
        config = self.config
        values = config.num_hidden_layers * config.hidden_size * config.context_size
        room = CACHE_BYTES * (4 if self.decoder.embed.weight.is_cuda else 1)
        return int(max(room // (16 * values), 1))  # keys and values, two rows, four bytes

    @torch.inference_mode()
    def encode(self, caption: Sequence[int]) -> NDArray[np.float32]:
        """The text encoder's last states, [token, width]."""
        ids = torch.tensor([caption], device=self.decoder.embed.weight.device)
        return self.text_states(ids, torch.ones_like(ids))[0].float().cpu().numpy()

    def text_states(self, ids: Tensor, mask: Tensor) -> Tensor:
        """[row, token, width], of captions of any length."""
        states = [
            self.encoder(input_ids=ids[:, own], attention_mask=mask[:, own]).last_hidden_state
            for own in prompt_windows(ids.shape[1])
        ]
        return torch.cat(states, 1)

    @torch.inference_mode()
    def scorer(
        self, captions: Sequence[Tensor], guided: bool, unconditional_model: Any = None
    ) -> CachedScorer:
        """A scorer for a piece on each unpadded caption. Guidance gives each a second row."""
        if guided and unconditional_model is not None:
            return self._against(self.scorer(captions, guided=False), unconditional_model)
        device = self.decoder.embed.weight.device
        rows = [row.to(device) for ids in captions for row in (ids, ids[:0])[: 1 + guided]]
        ids = pad_sequence([*rows, rows[0].new_zeros(1)], batch_first=True, padding_value=-1)[:-1]
        memory = self.read(ids.clamp(min=0), (ids >= 0).long())
        return TorchScorer(self.decoder, self.config, memory, len(captions))

    def _against(self, conditioned: CachedScorer, unconditional_model: Any) -> CachedScorer:
        if unconditional_model.config.vocab_size != self.config.vocab_size:
            raise ValueError("The unconditional model was trained on other tokens.")
        blanks = [torch.zeros(0, dtype=torch.long)] * len(conditioned.readings)
        return StackedScorer(conditioned, unconditional_model.scorer(blanks, guided=False))

    def prepare_inputs_for_generation(self, *_: Any, **__: Any) -> NoReturn:
        """PEFT looks this up, and never calls it."""
        raise NotImplementedError("This model decodes under a grammar: call its own generate.")

    def generate(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        grammars: Sequence[NewGrammar] = (),
        *,
        generation_config: GenerationConfig | None = None,
        logits_processor: Sequence[Any] | None = None,
        stopping_criteria: Sequence[Any] | None = None,
        streamer: Any = None,
        unconditional_model: Any = None,
        **options: Any,
    ) -> Any:
        """Write a piece for each caption, as padded rows of ids for `processor.batch_decode`.

        Args:
            grammars: One for each caption. The processor returns them beside `input_ids`.
            stopping_criteria: They cut a row where it stands, which leaves no whole piece.
            unconditional_model: A decoder trained alone, to supply the unconditioned branch.
            options: Settings of a `GenerationConfig`, and `guidance_mix`, `seed` and `engine`. Row
                n is drawn with `seed + n`, or else as PyTorch's generator decides. `max_new_tokens`
                or `max_length` is a budget that each piece is brought to a proper close within.
                `engine` is "onnx", the default wherever it can run the model, or "torch".
        """
        given = {name: value for name, value in options.items() if value is not None}
        settings = stated(self.generation_config) | stated(generation_config) | given
        refuse_unsupported(settings)
        processors = list(logits_processor or ())
        if any(map(is_guidance, processors)) and {"guidance_scale", "guidance_mix"} & set(given):
            raise ValueError("Pass guidance_scale or a guidance processor, not both.")
        if settings.get("top_k"):
            processors.append(TopKLogitsWarper(settings["top_k"]))
        device = input_ids.device
        sampling = sampling_of(settings, self.config.sampling)
        sampling = ProcessedSampling.of(sampling, processors, device)
        budget = settings.get("max_new_tokens") or settings.get("max_length")
        masks = torch.ones_like(input_ids) if attention_mask is None else attention_mask
        grammars = self._grammars(grammars, len(input_ids))
        captions, running = [], list[Any]()
        for ids, mask, new_grammar in zip(input_ids, masks, grammars, strict=True):
            for _ in range(settings.get("num_return_sequences", 1)):
                captions.append(ids[mask.bool()])
                running.append(grammar := new_grammar(self.config.context_size))
                grammar.budget = budget or grammar.budget
        if streamer is not None and len(running) > 1:
            raise ValueError("A streamer follows one piece: pass one prompt.")
        is_watched = bool(stopping_criteria) or streamer is not None
        if is_watched:
            running = [
                WatchedGrammar(g, stopping_criteria or (), streamer, device) for g in running
            ]
        in_order = is_watched or bool(logits_processor)  # a caller's hooks may keep state
        try:
            self._write(captions, running, sampling, settings, unconditional_model, in_order)
        finally:
            if streamer is not None:
                streamer.end()  # even after an error, or its reader would wait for ever
        rows = [torch.tensor(grammar.output, device=device) for grammar in running]
        sequences: Any = pad_sequence(rows, batch_first=True, padding_value=PAD_ID)
        if settings.get("return_dict_in_generate"):
            return GenerateEncoderDecoderOutput(sequences=sequences)
        return sequences

    def _grammars(self, given: Sequence[NewGrammar], count: int) -> Sequence[NewGrammar]:
        """A data collator, as in `Seq2SeqTrainer.predict`, passes none."""
        if len(given) == count:
            return given
        if given:
            raise ValueError(f"There are {len(given)} grammars for {count} captions.")
        warnings.warn(
            "Without `grammars`, pieces are valid, but a stated key, meter or length is left to the"
            " model. To enforce them, call generate(**processor(text=...)).",
            stacklevel=3,
        )
        return [self.plain_grammar()] * count

    def _write(
        self,
        captions: Sequence[Tensor],
        grammars: Sequence[Grammar[Any]],
        sampling: Sampling,
        settings: Settings,
        unconditional_model: Any,
        in_order: bool,
    ) -> None:
        seed = settings["seed"] if "seed" in settings else int(torch.randint(2**62, ()))
        rngs = [make_rng(seed + row) for row in range(len(grammars))]
        network = fast_network(self, settings.get("engine"))

        def scorer(batch: slice) -> CachedScorer:
            own = captions[batch]
            guided = sampling.guidance != 1 and any(map(len, own))
            if network is None:
                return self.scorer(own, guided, unconditional_model)
            if guided and unconditional_model is not None:
                conditioned = network.scorer(own[0].tolist(), guided=False)
                return self._against(conditioned, unconditional_model)
            return network.scorer(own[0].tolist(), guided)

        batch_size = 1 if network else self.batch_size
        workers = network.workers if network and not in_order else 1
        sample_in_batches(grammars, scorer, sampling, rngs, batch_size, workers)
