"""The command line of `train.py`."""

import argparse
import json
import logging
import os
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ..console import reporting_errors
from ..core.theory import MusicError
from ..data.sources import open_data
from ..data.store import Prepared
from ..engine.checkpoints import locate
from ..files import require_replaceable
from ..publishing.record import Run, read_runs
from .options import TrainOptions, VoteOptions, settle
from .presets import PRESETS

log = logging.getLogger(__name__)

PROGRESS = "state/progress.json"


def parse(arguments: Sequence[str] | None) -> dict[str, Any]:
    """Only the options that were given."""
    parser = argparse.ArgumentParser(
        "train.py",
        description="Train or fine-tune a textmusic model.",
        argument_default=argparse.SUPPRESS,
        allow_abbrev=False,
    )
    for_votes = [option for option in fields(VoteOptions) if option.metadata]
    for option in (*fields(TrainOptions), *for_votes):
        settings = dict(option.metadata)
        flag = "--" + settings.pop("flag", option.name.replace("_", "-"))
        if option.default is False:
            settings["action"] = argparse.BooleanOptionalAction
        parser.add_argument(flag, dest=option.name, required=option.name == "output", **settings)
    given = vars(parser.parse_args(arguments))
    if "votes" not in given and ("data" not in given or given.keys() & {"beta", "question"}):
        parser.error("give --data, or else --votes, which --beta and --question go with")
    return given


def train(**given: Any) -> Run:
    """Takes the fields of `TrainOptions`, or of `VoteOptions`."""
    if "votes" in given:
        return _tune(VoteOptions.of(given))
    output, preset, music_format = Path(given["output"]), given.get("preset"), None
    require_replaceable(output, PROGRESS)
    if start := given.get("start") and locate(given["start"]):
        if start.resolve() == output.resolve():
            raise MusicError("--output is the model that --from reads: choose a new folder")
        music_format = json.loads((start / "config.json").read_text("utf-8"))["music_format"]
        preset = preset or next((run.settings["preset"] for run in read_runs(start)[::-1]), None)
    known = PRESETS.get(preset or "")
    music_format = music_format or (known and known.model.get("music_format"))
    held_out = given.get("held_out") or (known and known.settings.get("held_out"))
    with open_data(given["data"], music_format or None, held_out or None) as data:
        preset = preset or data.music_format
        if not start and (first := PRESETS[preset].first):
            alone = str(output.resolve().with_name(f"{output.resolve().name}-decoder"))
            require_replaceable(alone, PROGRESS)
            run, finished = _run(given | {"output": alone, "push_to_hub": None}, first, data)
            if not finished:
                return run
            given["start"] = alone
        return _run(given, preset, data)[0]


def _run(given: dict[str, Any], preset: str, data: Prepared) -> tuple[Run, bool]:
    """The run so far, and whether it is finished."""
    from .trainer import Trainer

    options = settle(given, preset, os.environ.get("ACCELERATE_USE_DEEPSPEED") == "true")
    trainer = Trainer(options, data)
    run, finished = trainer.train(), trainer.progress >= 1
    said = f"the best model, with validation loss {run.validation_loss:.4f}, is in {options.output}"
    log.info(said if finished else f"paused at step {run.steps}; {said}")
    if finished and options.push_to_hub and trainer.accelerator.is_main_process:
        _push(options.output, options.push_to_hub)
    trainer.accelerator.free_memory()
    return run, finished


def _tune(options: VoteOptions) -> Run:
    from .dpo import tune_on_votes

    run = tune_on_votes(options)
    if options.push_to_hub:
        _push(options.output, options.push_to_hub)
    return run


def _push(folder: str, repository: str) -> None:
    from ..publishing.export import export
    from ..publishing.publish import push_model

    with TemporaryDirectory() as scratch:
        log.info(f"pushed to {push_model(export(folder, Path(scratch, 'model')), repository)}")


def main(arguments: Sequence[str] | None = None) -> None:
    given = parse(arguments)
    with reporting_errors():
        train(**given)
