"""The command line of `train.py`."""

import argparse
import logging
from collections.abc import Sequence
from dataclasses import MISSING, fields
from pathlib import Path
from tempfile import TemporaryDirectory

from ..console import reporting_errors
from ..files import require_replaceable
from ..hub.theory_textmusic import MusicError
from .options import TrainOptions
from .record import Run


def parse(arguments: Sequence[str] | None) -> TrainOptions:
    parser = argparse.ArgumentParser(
        "train.py", description="Train or fine-tune a textmusic model."
    )
    for option in fields(TrainOptions):
        settings = dict(option.metadata)
        flag = "--" + settings.pop("flag", option.name.replace("_", "-"))
        if option.default is False:
            settings["action"] = "store_true"
        settings |= {"required": True} if option.default is MISSING else {"default": option.default}
        parser.add_argument(flag, dest=option.name, **settings)
    return TrainOptions(**vars(parser.parse_args(arguments)))


def train(options: TrainOptions) -> Run:
    from accelerate import Accelerator

    from ..checkpoints import locate
    from ..data.sources import open_data
    from .trainer import Trainer, uses_bfloat16

    output = Path(options.output)
    require_replaceable(output, "state/progress.json")
    if options.start and locate(options.start).resolve() == output.resolve():
        raise MusicError("--output is the model that --from reads: choose a new folder")
    accelerator = Accelerator(mixed_precision="bf16" if uses_bfloat16(options.precision) else "no")
    logging.getLogger("textmusic").setLevel("INFO" if accelerator.is_main_process else "ERROR")
    with open_data(
        options.data, options.start, "remi" if options.preset == "remi" else None
    ) as data:
        run = Trainer(options, data, accelerator).train()
    if options.push_to_hub and accelerator.is_main_process:
        from ..export import export
        from ..publish import push_model

        with TemporaryDirectory() as scratch:
            url = push_model(export(output, Path(scratch, "model")), options.push_to_hub)
        logging.getLogger(__name__).info(f"pushed to {url}")
    return run


def main(arguments: Sequence[str] | None = None) -> None:
    options = parse(arguments)
    with reporting_errors():
        run = train(options)
    print(f"The best model, with validation loss {run.validation_loss:.4f}, is in {options.output}")
