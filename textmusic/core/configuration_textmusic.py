"""The configuration of a textmusic model."""

from typing import Any

from transformers import PreTrainedConfig

from .limits import CHECKPOINT_VERSION
from .vocabulary import END_ID, PAD_ID, START_ID


class TextMusicConfig(PreTrainedConfig):
    """A text encoder, named by its Hub id, and the sizes of the music decoder that reads it.

    Args:
        music_format: The tokens that the decoder writes: "abc" or "midi", the thesis's "remi", or
            Wu & Sun's "characters" or "subwords".
        architecture: "rotary", or GPT-2's "pre-norm" or BART's "post-norm", as in the papers.
        text_encoder: The Hub id of the pretrained encoder.
        text_encoder_config: The encoder's own configuration, if the checkpoint holds its weights.
            Otherwise None, and loading fetches `text_encoder`.
        text_size: The width of the encoder's states.
        cross_attention_every: In a rotary decoder, every n-th layer attends to the text.
        condition_sizes: For each condition that an id can carry, its number of values.
        max_position_embeddings: The longest sequence that the decoder can read.
        max_trained_length: The longest in its last training, if that was less.
        sampling: Defaults for this model that differ from those of `Sampling`.
        format_version: The version of the checkpoint's layout and tokens.
    """

    model_type = "textmusic"

    def __init__(
        self,
        music_format: str = "abc",
        architecture: str = "rotary",
        text_encoder: str = "sentence-transformers/all-MiniLM-L6-v2",
        text_encoder_config: dict[str, Any] | None = None,
        text_size: int = 384,
        vocab_size: int = 2048,
        hidden_size: int = 256,
        intermediate_size: int = 1024,
        num_hidden_layers: int = 6,
        num_attention_heads: int = 4,
        cross_attention_every: int = 2,
        condition_sizes: list[int] | None = None,
        max_position_embeddings: int = 1024,
        max_trained_length: int | None = None,
        dropout: float = 0.0,
        sampling: dict[str, float] | None = None,
        format_version: int = CHECKPOINT_VERSION,
        **kwargs: Any,
    ) -> None:
        if format_version > CHECKPOINT_VERSION:
            raise ValueError(f"This checkpoint has format {format_version}: upgrade textmusic.")
        if architecture not in ("rotary", "pre-norm", "post-norm"):
            raise ValueError(f"No architecture {architecture!r}: choose rotary, pre- or post-norm.")
        if hidden_size % (8 * num_attention_heads):
            raise ValueError("hidden_size must be a multiple of 8 times num_attention_heads.")
        self.music_format = music_format
        self.architecture = architecture
        self.text_encoder = text_encoder
        self.text_encoder_config = text_encoder_config
        self.text_size = text_size
        self.vocab_size = vocab_size
        self.hidden_size = hidden_size
        self.intermediate_size = intermediate_size
        self.num_hidden_layers = num_hidden_layers
        self.num_attention_heads = num_attention_heads
        self.cross_attention_every = cross_attention_every
        self.condition_sizes = condition_sizes or []
        self.max_position_embeddings = max_position_embeddings
        self.max_trained_length = max_trained_length
        self.dropout = dropout
        self.sampling = sampling or {}
        self.format_version = format_version
        kwargs.setdefault("is_encoder_decoder", True)
        kwargs.setdefault("decoder_start_token_id", START_ID)
        kwargs.setdefault("pad_token_id", PAD_ID)
        kwargs.setdefault("bos_token_id", START_ID)
        kwargs.setdefault("eos_token_id", END_ID)
        kwargs.setdefault("tie_word_embeddings", False)  # between the encoder and the decoder
        super().__init__(**kwargs)
        self.custom_pipelines = self._pipelines()

    def _pipelines(self) -> dict[str, Any]:
        """The pipeline's file lies beside this one: in a folder of a repository, or at its top."""
        own_path = getattr(self, "auto_map", {}).get("AutoConfig", "")
        folder, slash, _ = own_path.rpartition("/")
        path = f"{folder}{slash}pipeline_textmusic.TextToMusicPipeline"
        return {"text-to-music": {"impl": path, "pt": ["AutoModelForSeq2SeqLM"]}}

    def to_dict(self) -> dict[str, Any]:
        """Saving moves the code to the top of the folder, and the pipeline with it."""
        return super().to_dict() | {"custom_pipelines": self._pipelines()}

    def get_text_config(self, *_: Any, **__: Any) -> "TextMusicConfig":
        """transformers would take the name in `text_encoder` for a config."""
        return self

    @property
    def context_size(self) -> int:
        return self.max_trained_length or self.max_position_embeddings


TextMusicConfig.register_for_auto_class()
