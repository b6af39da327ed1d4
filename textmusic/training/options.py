"""The settings of a training run. Each is also a flag of `train.py`."""

from dataclasses import dataclass, field
from typing import Any

from .presets import PRESETS


def _option(default: Any, text: str, **flag: Any) -> Any:
    return field(default=default, metadata={"help": text, **flag})


@dataclass(frozen=True)
class TrainOptions:
    data: str = field(metadata={"help": "a folder of music, a prepared folder, or a datasets name"})
    output: str = field(metadata={"help": "where the best model goes; a run found here is resumed"})
    preset: str | None = _option(None, "default: that of the data's format", choices=list(PRESETS))
    start: str | None = _option(
        None, "start from these weights: abc, midi, a folder or a Hub id", flag="from"
    )
    max_steps: int | None = _option(None, "default: about ten passes over the data", type=int)
    max_minutes: float | None = _option(None, "training time, over all resumptions", type=float)
    stage: str = _option("joint", "'decoder' trains without captions", choices=["joint", "decoder"])
    encoder: str | None = _option(None, "the text encoder of a new model: a Hub id or a folder")
    train_encoder: bool = _option(False, "train the encoder too, and store it in the checkpoint")
    learning_rate: float | None = _option(
        None, "default: the preset's; a third of it with --from", type=float
    )
    cooldown: float = _option(
        0.3, "the closing share of the run, in which the rate falls", type=float
    )
    batch_tokens: int | None = _option(None, "tokens in one forward pass", type=int)
    batches_a_step: int | None = _option(None, "passes in one update, over all processes", type=int)
    caption_dropout: float = _option(0.1, "the share of examples without a caption", type=float)
    validate_every: int = _option(200, "steps between validations and saves", type=int)
    precision: str = _option(
        "auto", "auto is bf16 where the hardware has it", choices=["auto", "bf16", "fp32"]
    )
    compile: bool = _option(
        False, "torch.compile: faster after a few minutes; needs a C++ compiler"
    )
    shard_size: str = _option("5GB", "the largest weights file")
    push_to_hub: str | None = _option(
        None, "at the end, upload the best model as this private repository"
    )
    seed: int = _option(0, "for the first weights and the order of examples", type=int)
