"""The settings of a training run. Each is also a flag of `train.py`, and a preset may set any."""

from dataclasses import dataclass, field, fields
from typing import Any

from ..core.theory import MusicError
from .presets import PRESETS

RANDOM = "random"  # in place of an encoder's name
_MAY_BE_ZERO = {"encoder_share", "weight_decay", "warmup_steps", "cooldown", "batch_size", "seed"}
_MAY_BE_ZERO |= {"caption_dropout", "imagined_plans", "validate_every"}


def _option(default: Any, text: str, **flag: Any) -> Any:
    return field(default=default, metadata={"help": text, **flag})


@dataclass(frozen=True)
class TrainOptions:
    data: str = field(metadata={"help": "a folder of music, a prepared folder, or a datasets name"})
    output: str = field(metadata={"help": "where the best model goes; a run found here is resumed"})
    preset: str = _option("abc", "default: that of --from, or of the data", choices=list(PRESETS))
    start: str | None = _option(
        None, "start from these weights: abc, midi, a folder or a Hub id", flag="from"
    )
    epochs: float = _option(10, "passes over the data, if no limit below is given", type=float)
    max_steps: int | None = _option(None, "updates, over all resumptions", type=int)
    max_minutes: float | None = _option(None, "training time, over all resumptions", type=float)
    pause_after: float | None = _option(
        None, "minutes, after which it saves and stops; the same command goes on", type=float
    )
    stage: str = _option("joint", "'decoder' trains without captions", choices=["joint", "decoder"])
    encoder: str | None = _option(None, f"a new model's encoder: a Hub id, a folder or '{RANDOM}'")
    train_encoder: bool = _option(False, "train the encoder too, and store it in the checkpoint")
    context: int | None = _option(None, "the most tokens in an example", type=int)
    optimizer: str = _option("muon", "under DeepSpeed, adamw", choices=["muon", "adamw"])
    learning_rate: float = _option(
        0.015, "Muon's is a third of the preset's with --from", type=float
    )
    encoder_share: float = _option(0.002, "the encoder's rate, over the decoder's", type=float)
    weight_decay: float = _option(0.04, "decoupled, as in AdamW", type=float)
    warmup_steps: int = _option(40, "in which the rate rises from zero", type=int)
    cooldown: float = _option(
        0.3, "the closing share of the run, in which the rate falls", type=float
    )
    batch_tokens: int = _option(2048, "tokens in one forward pass", type=int)
    batch_size: int = _option(0, "instead, examples in one update, over all processes", type=int)
    batches_a_step: int = _option(
        3, "passes that add up to an update, over all processes", type=int
    )
    caption_dropout: float = _option(0.1, "the share of examples without a caption", type=float)
    imagined_plans: float = _option(
        0.3, "MIDI: the share of examples that are plans from the table of styles", type=float
    )
    held_out: float | None = _option(None, "the share of a raw folder for validation", type=float)
    validate_every: int = _option(200, "steps between validations and saves; 0, an epoch", type=int)
    validation_examples: int = _option(512, "the most pieces that a validation reads", type=int)
    precision: str = _option(
        "auto", "auto is bf16 where the hardware has it", choices=["auto", "bf16", "fp16", "fp32"]
    )
    gradient_checkpointing: bool = _option(False, "recompute each layer, to need less memory")
    compile: bool = _option(
        False, "torch.compile: faster after a few minutes; needs a C++ compiler"
    )
    shard_size: str = _option("5GB", "the largest weights file")
    push_to_hub: str | None = _option(
        None, "at the end, upload the best model as this private repository"
    )
    seed: int = _option(0, "for the first weights and the order of examples", type=int)

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if type(value) in (int, float) and not (
                value > 0 or value == 0 and name in _MAY_BE_ZERO
            ):
                raise MusicError(f"--{name.replace('_', '-')} cannot be {value}")


@dataclass(frozen=True)
class VoteOptions:
    """Tuning on listening votes. Fields with no help text share a flag with `TrainOptions`."""

    votes: str = field(
        metadata={"help": "in place of --data: tune --from on these listening votes"}
    )
    start: str
    output: str
    question: str = _option("preference", "with --votes", choices=["preference", "adherence"])
    beta: float = _option(0.1, "with --votes: higher stays closer to --from", type=float)
    epochs: float = 1
    learning_rate: float = 1e-4
    batch_size: int = 8
    held_out: float = 0.1
    push_to_hub: str | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        for name in ("beta", "epochs", "learning_rate", "batch_size", "held_out"):
            if not (value := getattr(self, name)) > 0:
                raise MusicError(f"--{name.replace('_', '-')} cannot be {value}")

    @classmethod
    def of(cls, given: dict[str, Any]) -> "VoteOptions":
        if others := given.keys() - {option.name for option in fields(cls)}:
            raise MusicError(f"--{min(others).replace('_', '-')} does not go with --votes")
        if "start" not in given:
            raise MusicError("--votes needs --from, the model to tune")
        return cls(**given)


def settle(given: dict[str, Any], preset: str, sharded: bool) -> TrainOptions:
    """What the user has `given`, over the preset's settings, over the defaults.

    `sharded` is for DeepSpeed, which cuts up the matrices that Muon needs whole.
    """
    usual = dict(PRESETS[preset].settings)
    if sharded and given.get("optimizer") == "muon":
        raise MusicError("Muon cannot run under DeepSpeed: use --optimizer adamw, or several GPUs")
    if usual.get("optimizer", "muon") == "muon":
        if sharded or given.get("optimizer") == "adamw":
            usual |= {"optimizer": "adamw", "learning_rate": 1e-3, "encoder_share": 0.03}
        if given.get("start"):
            usual["learning_rate"] = usual.get("learning_rate", TrainOptions.learning_rate) / 3
        if (
            given.get("encoder") == RANDOM
        ):  # much faster, and every caption's states collapse into one
            usual["encoder_share"] = 1e-4 / usual.get("learning_rate", TrainOptions.learning_rate)
    elif given.get("optimizer") == "muon":
        usual |= {name: getattr(TrainOptions, name) for name in ("learning_rate", "encoder_share")}
    if given.get("start"):
        usual.pop("encoder", None)
    settings: dict[str, Any] = usual | given | {"preset": preset}
    trained = settings.get("train_encoder") or settings.get("encoder") == RANDOM
    settings["train_encoder"] = bool(trained) and settings.get("stage") != "decoder"
    return TrainOptions(**settings)
