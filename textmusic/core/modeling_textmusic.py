"""The text-to-music model: a pretrained text encoder and a music decoder."""

import os
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers import AutoConfig, AutoModel, PreTrainedModel
from transformers import initialization as init
from transformers.modeling_outputs import Seq2SeqLMOutput

from .configuration_textmusic import TextMusicConfig
from .generation_textmusic import MusicGenerationMixin
from .net_attention import Memory
from .net_classic import ClassicDecoder
from .net_decoder import DecoderLayer, MusicDecoder
from .net_encoder import load_language_model, text_half
from .vocabulary import PAD_ID

IGNORED = -100


class TextMusicForConditionalGeneration(MusicGenerationMixin, PreTrainedModel):
    """Writes music tokens from a caption.

    A checkpoint holds the encoder only if `config.text_encoder_config` is set. Otherwise it
    is frozen, and `from_pretrained` fetches the one that the config names.
    """

    config_class = TextMusicConfig
    base_model_prefix = "textmusic"
    _no_split_modules = ["DecoderLayer", "ClassicLayer"]  # noqa: RUF012
    supports_gradient_checkpointing = True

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
        if model.encoder is None:
            name = encoder_from or model.config.text_encoder
            model.attach_encoder(text_half(load_language_model(name)))
        return loaded

    def attach_encoder(self, encoder: Any) -> None:
        self.encoder = encoder.to(self.device, self.dtype).eval().requires_grad_(False)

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
        if rows.any():
            encoded = self.encoder(input_ids=input_ids[rows], attention_mask=attention_mask[rows])
            states[rows] = encoded.last_hidden_state.to(states.dtype)
        return self.decoder.read(states, attention_mask)

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        decoder_input_ids: Tensor | None = None,
        labels: Tensor | None = None,
        **_: Any,
    ) -> Seq2SeqLMOutput:
        """`labels` are unshifted and without the start token, with -100 for padding."""
        if decoder_input_ids is None:
            if labels is None:
                raise ValueError("Pass decoder_input_ids or labels.")
            shifted = F.pad(labels[:, :-1], (1, 0), value=self.config.decoder_start_token_id)
            decoder_input_ids = shifted.masked_fill(shifted == IGNORED, PAD_ID)
        mask = torch.ones_like(input_ids) if attention_mask is None else attention_mask
        positions = torch.arange(decoder_input_ids.shape[1], device=input_ids.device)[None]
        logits = self.decoder(decoder_input_ids, self.read(input_ids, mask), positions)
        loss: Any = None
        if labels is not None:
            loss = F.cross_entropy(
                logits.flatten(0, 1).float(), labels.flatten(), ignore_index=IGNORED
            )
        return Seq2SeqLMOutput(loss=loss, logits=logits)


TextMusicForConditionalGeneration.register_for_auto_class("AutoModelForSeq2SeqLM")
