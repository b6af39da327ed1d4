"""The text-to-music model: a pretrained text encoder and a music decoder."""

import os
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers import AutoConfig, AutoModel, GenerationConfig, PreTrainedModel
from transformers import initialization as init
from transformers.modeling_outputs import Seq2SeqLMOutput
from transformers.utils import cached_file

from .configuration_textmusic import TextMusicConfig
from .formats import FORMATS, load_vocabulary
from .generation_settings import sampling_of, stated, unusual, usual_generation_config
from .generation_textmusic import MusicGenerationMixin, NewGrammar
from .net_attention import Memory
from .net_classic import ClassicDecoder
from .net_decoder import DecoderLayer, MusicDecoder
from .net_encoder import hub_options, load_language_model, text_half
from .request import Request
from .sampling import Sampling
from .vocabulary import IGNORED, PAD_ID

if TYPE_CHECKING:  # `save_pretrained` copies the files that this one imports
    from .pipeline_textmusic import TextToMusicPipeline  # noqa: F401

_UNSUPPORTED = {"inputs_embeds", "decoder_inputs_embeds", "encoder_outputs", "cache"}
_UNSUPPORTED |= {"past_key_values", "output_attentions", "output_hidden_states"}
_CERTAIN = 100.0  # a logit that leaves the others no probability
_PASS_TOKENS = 250  # of padding, which are worth another pass of the encoder to leave out


def _checksum(weights: Mapping[str, Tensor]) -> int:
    """Of the encoder's bits. A sum of integers is the same on any device."""
    own = (tensor for name, tensor in weights.items() if name.startswith("encoder."))
    return sum(int(tensor.float().view(torch.int32).sum()) for tensor in own)


def _like_lengths(mask: Tensor) -> list[tuple[Tensor, int]]:
    """The rows that hold a caption, in groups, each with the length that it needs."""
    ends = (mask.bool() * torch.arange(1, mask.shape[1] + 1, device=mask.device)).amax(1)
    ends, rows = ends.sort(descending=True, stable=True)
    lengths, groups, first = ends[ends > 0].tolist(), [], 0
    for place, length in enumerate([*lengths, 0]):
        saved = (lengths[first] - length) * (len(lengths) - place) if lengths else 0
        if saved > _PASS_TOKENS or place == len(lengths) > 0:
            groups.append((rows[first:place], lengths[first]))
            first = place
    return groups


def _without_padding(labels: Tensor) -> Tensor:
    """A tokenizer pads with its own token, which is never a target."""
    is_music = (labels != PAD_ID) & (labels != IGNORED)
    music_to_come = is_music.flip(1).cumsum(1).flip(1)
    return labels.masked_fill(music_to_come == 0, IGNORED)


class TextMusicForConditionalGeneration(MusicGenerationMixin, PreTrainedModel):
    """Writes music tokens from a caption.

    A checkpoint holds the encoder only if `config.text_encoder_config` is set. Otherwise it
    is frozen, and `from_pretrained` fetches the one that the config names. Saving sets it if
    the encoder's weights have changed.
    """

    config_class = TextMusicConfig
    base_model_prefix = "textmusic"
    _no_split_modules = ["DecoderLayer", "ClassicLayer"]  # noqa: RUF012
    supports_gradient_checkpointing = True
    groups_captions = False  # by length, for the encoder: less padding, but more passes

    def __init__(self, config: TextMusicConfig) -> None:
        super().__init__(config)
        self.encoder: Any = None
        if config.text_encoder_config is not None:
            encoder_config = AutoConfig.for_model(**config.text_encoder_config)
            self.encoder = text_half(AutoModel.from_config(encoder_config))
        rotary = config.architecture == "rotary"
        self.decoder: Any = (MusicDecoder if rotary else ClassicDecoder)(config)
        if config.tie_word_embeddings:
            self.share_embeddings()
        self.generation_config = usual_generation_config(Sampling(**config.sampling))
        self._frozen_checksum: int | None = None
        self._hub_options: dict[str, Any] = {}  # with which it was loaded
        self.post_init()

    def _init_weights(self, module: nn.Module) -> None:
        if self.config.architecture != "rotary":
            super()._init_weights(module)
        elif isinstance(module, nn.Linear):
            init.normal_(module.weight, std=0.6 * module.in_features**-0.5)
            if module.bias is not None:
                init.zeros_(module.bias)
        elif isinstance(module, nn.Embedding):
            init.normal_(module.weight)
        elif isinstance(module, DecoderLayer):
            init.constant_(module.sharpness, 1.2)
            init.zeros_(module.embedding_mix)
        elif isinstance(module, MusicDecoder):
            init.normal_(module.no_text)
            init.ones_(module.head_gain)

    @classmethod
    def from_pretrained(cls, *args: Any, encoder_from: str | None = None, **kwargs: Any) -> Any:
        """`encoder_from` is a local copy of the frozen encoder, for a machine with no network."""
        loaded = super().from_pretrained(*args, **kwargs)
        model = loaded[0] if isinstance(loaded, tuple) else loaded
        hub = hub_options(kwargs)
        if model.encoder is None:
            name = encoder_from or model.config.text_encoder
            model.attach_encoder(text_half(load_language_model(name, **hub)))
        model._hub_options = where = hub | {"subfolder": kwargs.get("subfolder", "")}
        if kwargs.get("generation_config") is not None:
            model.generation_config = kwargs["generation_config"]
        elif model.name_or_path:
            with suppress(OSError):  # it has none
                saved = GenerationConfig.from_pretrained(model.name_or_path, **where)
                settings = stated(model.generation_config) | stated(saved)
                model.generation_config = GenerationConfig(**settings)
        return loaded

    def plain_grammar(self) -> NewGrammar:
        """One that asks for nothing but a valid piece, from the vocabulary beside the weights."""
        try:
            path = cached_file(str(self.name_or_path), "vocab.json", **self._hub_options)
            vocabulary = load_vocabulary(self.config.music_format, Path(str(path)))
        except (OSError, ValueError) as error:
            raise ValueError(
                "Pass all that the processor returns: generate(**processor(text=...))."
            ) from error
        return partial(FORMATS[self.config.music_format].grammar, vocabulary, Request())

    def attach_encoder(self, encoder: Any) -> None:
        self.encoder = encoder.to(self.device, self.dtype).eval().requires_grad_(False)
        self._frozen_checksum = _checksum(self.encoder.state_dict(prefix="encoder."))

    def get_input_embeddings(self) -> nn.Module:
        """Those of `input_ids`. The music's are `decoder.embed`."""
        return self.encoder.get_input_embeddings()

    def resize_token_embeddings(self, *_: Any, **__: Any) -> NoReturn:
        raise ValueError("resize_token_embeddings is not supported: a grammar fixes the tokens.")

    def share_embeddings(self) -> None:
        """As BART does, between the encoder and the decoder."""
        self.config.tie_word_embeddings = True
        self._tied_weights_keys = {"encoder.embed_tokens.weight": "decoder.embed.weight"}
        self.encoder.embed_tokens.weight = self.decoder.embed.weight

    def embed_encoder(self) -> None:
        """From now on, save the encoder's weights with the decoder's."""
        settings = self.encoder.config.to_dict()
        self.config.text_encoder_config = {
            k: v for k, v in settings.items() if k != "_name_or_path"
        }

    def save_pretrained(
        self, save_directory: str | os.PathLike[str], *args: Any, **kwargs: Any
    ) -> None:
        weights = kwargs.pop("state_dict", None) or self.state_dict()
        holds_encoder = any(name.startswith("encoder.") for name in weights)
        by_name = self.config.text_encoder_config is None
        if by_name and holds_encoder and _checksum(weights) != self._frozen_checksum:
            self.embed_encoder()
        # The composer reads only the config.
        sampling = sampling_of(stated(self.generation_config), self.config.sampling)
        self.config.sampling = unusual(sampling)
        if self.config.text_encoder_config is None:
            weights = {k: v for k, v in weights.items() if not k.startswith("encoder.")}
        tied = self._tied_weights_keys or {}
        kwargs["state_dict"] = {k: v for k, v in weights.items() if k not in tied}
        super().save_pretrained(save_directory, *args, **kwargs)

    def train(self, mode: bool = True) -> Any:
        super().train(mode)
        if self.encoder is not None and not any(p.requires_grad for p in self.encoder.parameters()):
            self.encoder.eval()
        return self

    def read(self, input_ids: Tensor, attention_mask: Tensor) -> Memory:
        """Encode captions for the decoder. Rows that are masked out whole skip the encoder."""
        states = self.decoder.embed.weight.new_zeros(*input_ids.shape, self.config.text_size)
        rows = attention_mask.bool().any(1)
        rows[0] |= self.training  # processes that share out gradients must run the same modules
        groups = [(rows.nonzero()[:, 0], input_ids.shape[1])] if rows.any() else []
        if self.groups_captions:
            groups = _like_lengths(attention_mask)
        for own, length in groups:
            encoded = self.text_states(input_ids[own, :length], attention_mask[own, :length])
            states[own, :length] = encoded.to(states.dtype)
        return self.decoder.read(states, attention_mask)

    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        decoder_input_ids: Tensor | None = None,
        labels: Tensor | None = None,
        decoder_attention_mask: Tensor | None = None,
        num_items_in_batch: Tensor | int | None = None,
        **others: Any,
    ) -> Seq2SeqLMOutput:
        """
        Args:
            labels: Unshifted and padded on the right, with or without the start token.
            num_items_in_batch: The labels of a whole update, which the loss is then a share of.
        """
        for name in _UNSUPPORTED & others.keys():
            if others[name] is not None and others[name] is not False:
                raise ValueError(f"This model does not support `{name}`.")
        if decoder_attention_mask is not None and not decoder_attention_mask[:, 0].all():
            raise ValueError("This model does not support a `decoder_attention_mask` on the left.")
        if input_ids is None:
            raise ValueError("Pass input_ids.")
        mask = torch.ones_like(input_ids) if attention_mask is None else attention_mask
        memory = self.read(input_ids, mask)
        if decoder_input_ids is not None:
            logits = self._decode(decoder_input_ids, memory)
        elif labels is not None:
            logits, labels = self._predict(_without_padding(labels), memory)
        else:
            raise ValueError("Pass decoder_input_ids or labels.")
        loss: Any = None
        if labels is not None:
            scores, targets = logits.flatten(0, 1).float(), labels.flatten()
            if num_items_in_batch is None:
                loss = F.cross_entropy(scores, targets)
            else:
                loss = F.cross_entropy(scores, targets, reduction="sum") / num_items_in_batch
        return Seq2SeqLMOutput(loss=loss, logits=logits)

    def _decode(self, ids: Tensor, memory: Memory) -> Tensor:
        return self.decoder(ids, memory, torch.arange(ids.shape[1], device=ids.device)[None])

    def _predict(self, labels: Tensor, memory: Memory) -> tuple[Tensor, Tensor]:
        """Logits for each of `labels`, and the labels that count. A start token is read once."""
        start = self.config.decoder_start_token_id
        has_start = labels[:, :1] == start
        ids = torch.where(has_start, labels, F.pad(labels[:, :-1], (1, 0), value=start))
        logits = self._decode(ids.masked_fill(ids == IGNORED, PAD_ID), memory)
        if has_start.any():
            later = F.pad(logits[:, :-1], (0, 0, 1, 0))
            later[:, 0, start] = _CERTAIN
            logits = torch.where(has_start[..., None], later, logits)
            labels = torch.cat([labels[:, :1].masked_fill(has_start, IGNORED), labels[:, 1:]], 1)
        return logits, labels


TextMusicForConditionalGeneration.register_for_auto_class("AutoModelForSeq2SeqLM")
