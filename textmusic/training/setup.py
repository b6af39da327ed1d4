"""The model, vocabulary and examples that a run starts with."""

import json
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import torch

from ..core.abc_text import SubwordVocabulary
from ..core.configuration_textmusic import TextMusicConfig
from ..core.formats import load_vocabulary
from ..core.modeling_textmusic import TextMusicForConditionalGeneration
from ..core.net_encoder import load_language_model, load_text_tokenizer, text_half
from ..core.plan_tokens import condition_sizes
from ..core.processing_textmusic import TEXT_TOKENIZER
from ..core.theory import MusicError
from ..core.vocabulary import Vocabulary
from ..data.store import Prepared
from ..engine.checkpoints import locate
from .encoders import learn_text_tokenizer, random_encoder
from .examples import Examples
from .growing import append_tokens
from .options import RANDOM, TrainOptions
from .presets import PRESETS

_EXAMPLES = {
    "abc": ("tune_examples", "TuneExamples"),
    "characters": ("tune_examples", "TextExamples"),
    "subwords": ("tune_examples", "TextExamples"),
    "midi": ("song_examples", "SongExamples"),
    "remi": ("remi_examples", "RemiExamples"),
}


class Built(NamedTuple):
    model: Any
    vocabulary: Vocabulary
    text_tokenizer: Any


def examples_class(music_format: str) -> type[Examples]:
    module, name = _EXAMPLES[music_format]
    return getattr(import_module(f".{module}", __package__), name)


def build_model(options: TrainOptions, data: Prepared, resuming: bool = False) -> Built:
    built = _loaded(options, data) if options.start else _new(options, data, resuming)
    model, text_tokenizer = built.model, built.text_tokenizer
    if options.context:
        if options.context % 16 or options.context > model.config.max_position_embeddings:
            limit = model.config.max_position_embeddings
            raise MusicError(f"--context must be a multiple of 16, up to {limit}")
        model.config.max_trained_length = options.context
    if options.train_encoder or model.config.text_encoder == RANDOM:
        model.embed_encoder()
    model.encoder.requires_grad_(options.train_encoder)
    model.decoder.requires_grad_(True)  # BART's embeddings belong to both
    longest = model.encoder.config.max_position_embeddings
    text_tokenizer.model_max_length = min(text_tokenizer.model_max_length, longest)
    return built


def _text_tokenizer(folder: Path, encoder: str) -> Any:
    stored = folder / TEXT_TOKENIZER
    return load_text_tokenizer(str(stored) if stored.is_dir() else encoder)


def _loaded(options: TrainOptions, data: Prepared) -> Built:
    folder = locate(options.start or "")
    config = TextMusicConfig.from_pretrained(folder)
    data.require(config.music_format)
    encoder = options.encoder or data.encoder(config.text_encoder)
    return load_built(folder, encoder)


def load_built(folder: Path, encoder: str | None = None) -> Built:
    """A checkpoint, with the tokens that its format has gained since."""
    model = TextMusicForConditionalGeneration.from_pretrained(folder, encoder_from=encoder)
    config = model.config
    vocabulary = load_vocabulary(config.music_format, folder / "vocab.json")
    if missing := examples_class(config.music_format).missing_tokens(vocabulary):
        vocabulary = append_tokens(model, vocabulary, missing)
    return Built(model, vocabulary, _text_tokenizer(folder, encoder or config.text_encoder))


def _new(options: TrainOptions, data: Prepared, resuming: bool) -> Built:
    """A resumed run keeps the vocabularies that it learned, which are in its output."""
    output, rows = Path(options.output), data.rows("train")
    shape: dict[str, Any] = {"music_format": data.music_format} | PRESETS[options.preset].model
    config = TextMusicConfig(**shape)
    data.require(config.music_format)
    config.text_encoder = options.encoder or data.manifest["encoder"] or config.text_encoder
    examples, source = examples_class(config.music_format), data.encoder(config.text_encoder)
    if source == RANDOM:
        text_tokenizer = _text_tokenizer(output, source) if resuming else learn_text_tokenizer(rows)
        language_model: Any = random_encoder(config, len(text_tokenizer))
    else:
        language_model, text_tokenizer = load_language_model(source), load_text_tokenizer(source)
    if config.music_format == "subwords":
        return _from_bart(config, language_model, text_tokenizer)
    if resuming:
        vocabulary = load_vocabulary(config.music_format, output / "vocab.json")
    else:
        vocabulary = examples.new_vocabulary(rows, config.vocab_size)
    config.vocab_size, config.text_size = len(vocabulary), language_model.config.hidden_size
    config.condition_sizes = condition_sizes(vocabulary)
    model = TextMusicForConditionalGeneration(config)
    model.attach_encoder(text_half(language_model))
    if config.architecture == "rotary":
        _start_embeddings(model.decoder, vocabulary)
    return Built(model, vocabulary, text_tokenizer)


def _from_bart(config: TextMusicConfig, bart: Any, text_tokenizer: Any) -> Built:
    theirs = bart.config
    if theirs.model_type != "bart" or theirs.scale_embedding:
        raise MusicError(f"this preset needs a BART model, which {config.text_encoder} is not")
    vocabulary = SubwordVocabulary.of(
        json.loads(text_tokenizer.backend_tokenizer.to_str())["model"]
    )
    vocabulary = SubwordVocabulary(vocabulary.tokens[: theirs.vocab_size])
    config.hidden_size = config.text_size = theirs.d_model
    config.num_hidden_layers, config.dropout = theirs.decoder_layers, theirs.dropout
    config.num_attention_heads = theirs.decoder_attention_heads
    config.intermediate_size, config.vocab_size = theirs.decoder_ffn_dim, theirs.vocab_size
    config.max_position_embeddings = theirs.max_position_embeddings
    config.decoder_start_token_id = vocabulary.opening[0]
    model = TextMusicForConditionalGeneration(config)
    model.decoder.load_bart(bart.decoder)
    model.attach_encoder(bart.encoder)
    model.embed_encoder()
    model.share_embeddings()
    return Built(model, vocabulary, text_tokenizer)


@torch.no_grad()
def _start_embeddings(decoder: Any, vocabulary: Vocabulary) -> None:
    """Start tokens that share traits near each other, and each layer as the identity."""
    width = decoder.embed.embedding_dim
    vectors: dict[Any, torch.Tensor] = {}
    for index, token in enumerate(vocabulary.tokens):
        traits = [
            vectors.setdefault(trait, torch.randn(2, width)) for trait in vocabulary.traits(token)
        ]
        blend = torch.stack(traits).sum(0) / len(traits) ** 0.5
        decoder.embed.weight[index], decoder.head.weight[index] = (
            blend[0],
            blend[1] * 0.5 / width**0.5,
        )
    for name, parameter in decoder.named_parameters():
        if name.endswith(("_out.weight", "text_summary.weight", "conditions.weight")):
            parameter.zero_()
