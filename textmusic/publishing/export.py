"""Models as folders that load with transformers alone, and publishing them."""

import shutil
from pathlib import Path
from typing import Any

from safetensors import SafetensorError

from ..core.modeling_textmusic import TextMusicForConditionalGeneration
from ..core.processing_textmusic import TOKENIZERS, TextMusicProcessor
from ..core.theory import MusicError
from ..core.vocabulary import Vocabulary
from ..engine.checkpoints import locate
from ..files import PathLike, replacing_folder, require_replaceable

EXPORT_MARK = ".textmusic-export"
_COMPANIONS = (
    "README.md",
    "training.json",
    "evaluation.json",
    "curves.svg",
    "melodies.safetensors",
)


def remote_code() -> list[Path]:
    return sorted(Path(__file__).parents[1].glob("core/[a-z]*.py"))


def save_model(
    folder: Path,
    model: Any,
    vocabulary: Vocabulary,
    text_tokenizer: Any,
    weights: dict[str, Any] | None = None,
    shard_size: str = "5GB",
) -> None:
    """Weights, code and processor. The decoder is stored in half precision and loads in full."""
    weights = weights or model.state_dict()
    embedded = model.config.text_encoder_config is not None
    if not embedded:  # DeepSpeed hands a frozen encoder back rounded, which would pass for trained
        weights = {k: v for k, v in weights.items() if not k.startswith("encoder.")}
    weights = {k: v.half() if k.startswith("decoder.") else v for k, v in weights.items()}
    try:
        model.save_pretrained(folder, state_dict=weights, max_shard_size=shard_size)
    except SafetensorError as error:
        raise MusicError(f"the weights could not be written: {error}") from None
    (folder / "generation_config.json").unlink(missing_ok=True)  # the config has our settings
    tokenizer = TOKENIZERS[model.config.music_format](vocabulary=vocabulary)
    TextMusicProcessor(tokenizer, text_tokenizer, embedded).save_pretrained(folder)
    for path in remote_code():
        shutil.copyfile(path, folder / path.name)


def export(model: PathLike, output: PathLike) -> Path:
    """A copy of a model with its encoder inside, which needs neither us nor a network."""
    source, output = locate(model), Path(output)
    require_replaceable(output, EXPORT_MARK, [source])
    network = TextMusicForConditionalGeneration.from_pretrained(source)
    processor = TextMusicProcessor.from_pretrained(source)
    network.embed_encoder()
    with replacing_folder(output) as staging:
        save_model(staging, network, processor.tokenizer.vocabulary, processor.text_tokenizer)
        for name in _COMPANIONS:
            if (source / name).exists():
                shutil.copyfile(source / name, staging / name)
        (staging / EXPORT_MARK).touch()
    return output
