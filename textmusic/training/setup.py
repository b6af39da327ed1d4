"""The model, vocabulary and examples that a run starts with."""

from importlib import import_module
from pathlib import Path
from typing import Any

import torch

from ..checkpoints import locate
from ..data.store import Prepared
from ..hub.configuration_textmusic import TextMusicConfig
from ..hub.encoder_textmusic import load_encoder
from ..hub.formats_textmusic import load_vocabulary
from ..hub.modeling_textmusic import TextMusicForConditionalGeneration
from ..hub.theory_textmusic import MusicError
from ..hub.vocabulary_textmusic import Vocabulary
from .examples import Examples
from .options import TrainOptions
from .presets import Preset

# For each format of tokens: the format of the data that it trains on, and its examples.
_EXAMPLES = {
    "abc": ("abc", "tune_examples", "TuneExamples"),
    "midi": ("midi", "song_examples", "SongExamples"),
    "remi": ("remi", "remi_examples", "RemiExamples"),
}


def examples_class(music_format: str, data: Prepared) -> type[Examples]:
    needed, module, name = _EXAMPLES[music_format]
    if needed != data.music_format:
        raise MusicError(f"the model writes {needed}, but the data is {data.music_format}")
    return getattr(import_module(f".{module}", __package__), name)


def build_model(options: TrainOptions, preset: Preset, data: Prepared) -> tuple[Any, Vocabulary]:
    if options.start:
        folder = locate(options.start)
        config = TextMusicConfig.from_pretrained(folder)
        encoder = options.encoder or data.encoder(config.text_encoder)
        model = TextMusicForConditionalGeneration.from_pretrained(folder, encoder_from=encoder)
        vocabulary = load_vocabulary(config.music_format, folder / "vocab.json")
    else:
        config = TextMusicConfig(data.music_format, **preset.model)
        config.text_encoder = options.encoder or data.manifest["encoder"] or config.text_encoder
        examples = examples_class(config.music_format, data)
        if (learned := Path(options.output, "vocab.json")).exists():  # by the run that is resumed
            vocabulary = load_vocabulary(config.music_format, learned)
        else:
            vocabulary = examples.new_vocabulary(data.rows("train"), config.vocab_size)
        text_encoder = load_encoder(data.encoder(config.text_encoder))
        config.vocab_size, config.text_size = len(vocabulary), text_encoder.config.hidden_size
        model = TextMusicForConditionalGeneration(config)
        model.attach_encoder(text_encoder)
        _start_embeddings(model.decoder, vocabulary)
    if options.train_encoder:
        model.embed_encoder()
    model.encoder.requires_grad_(options.train_encoder)
    return model, vocabulary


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
        if name.endswith(("_out.weight", "text_summary.weight")):
            parameter.zero_()
