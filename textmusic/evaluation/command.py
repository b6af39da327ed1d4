"""The command line of `eval.py`."""

import argparse
import json
import logging
from collections.abc import Sequence
from dataclasses import asdict, replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ..console import reporting_errors
from ..engine.checkpoints import BUNDLED, locate
from ..files import require_writable, write_atomically
from ..publishing.card import add_results
from ..publishing.record import read_runs
from ..publishing.results import Result, comparison, table

if TYPE_CHECKING:
    from .experiment import Experiment

log = logging.getLogger(__name__)


class Measure(NamedTuple):
    """A group of rows: its module, and its function for each kind of model that it fits.

    They are named, not imported, because some take seconds to load.
    """

    module: str
    abc: str | None = None
    midi: str | None = None

    def run(self, experiment: "Experiment") -> list[Result]:
        if (function := getattr(self, experiment.kind)) is None:
            return []
        return getattr(import_module(f".{self.module}", __package__), function)(experiment)


MEASURES = {
    "loss": Measure("loss", abc="caption_losses", midi="caption_losses"),
    "validity": Measure("validity", abc="tune_validity", midi="song_validity"),
    "similarity": Measure("similarity", abc="similarity"),
    "floor": Measure("similarity", abc="over_the_floor"),
    "agreement": Measure("agreement", midi="agreement"),
    "adherence": Measure("adherence", abc="tune_adherence", midi="song_adherence"),
    "realism": Measure("realism", abc="tune_realism", midi="song_realism"),
    "styles": Measure("styles", abc="tune_types", midi="genres"),
    "moods": Measure("moods", midi="moods"),
    "loops": Measure("loops", midi="loops"),
    "harmony": Measure("harmony", abc="harmonizing"),
    "types": Measure("realism", abc="realism_within_types"),
    "jazz": Measure("tune_harmony", abc="lead_sheets"),
    "duets": Measure("tune_harmony", abc="second_voices"),
    "copying": Measure("originality", abc="tune_copying", midi="song_copying"),
    "grid": Measure("agreement", midi="grid"),
}
_SAMPLING = ("guidance", "temperature", "top_p")


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "eval.py", description="Measure textmusic models.", allow_abbrev=False
    )
    add = parser.add_argument
    add("--model", nargs="+", action="extend", help="abc, midi, folders or Hub ids (default: abc)")
    add("--data", help="a folder of music, a prepared folder, or a datasets name")
    add("--split", default="test", choices=["validation", "test"])
    add("--limit", type=int, default=200, help="the most pieces for each measure")
    add("--only", nargs="+", choices=list(MEASURES), help="default: all but grid")
    add("--prompts", type=Path, help="JSON Lines of prompts and what they state, for adherence")
    for name in _SAMPLING:
        add("--" + name.replace("_", "-"), type=float, help="in place of the model's default")
    add("--unconditional-model", help="a decoder trained alone, for guidance")
    add("--engine", choices=["onnx", "torch"])
    add("--device", help="cpu, cuda or mps")
    add("--json", help="also write the results to this file")
    add("--card", action="store_true", help="also put them into each model's own card")
    add("--curves", help="write the models' training curves to this SVG file")
    add("--votes", type=Path, help="instead, summarise this file of listening votes")
    add("--plot", help="write the heat maps of --only grid, or of --votes, to this SVG file")
    return parser


def evaluate(model: str, arguments: argparse.Namespace) -> list[Result]:
    from ..composing.composer import Composer
    from ..data.sources import open_data
    from .experiment import Experiment

    composer = Composer.load(
        model, arguments.engine, arguments.device, arguments.unconditional_model
    )
    loaded, groups = composer.model, {}
    given = {name: value for name in _SAMPLING if (value := getattr(arguments, name)) is not None}
    loaded.sampling = replace(loaded.sampling, **given)
    # A raw folder is split as it was for training, so that nothing trained on is held out.
    held_out = next((run.data.get("held_out") for run in read_runs(loaded.folder)[::-1]), None)
    with open_data(arguments.data, loaded.music_format, held_out) as data:
        data.require(loaded.music_format)
        experiment = Experiment(composer, data, arguments.split, arguments.limit, arguments.prompts)
        for name in arguments.only or [name for name in MEASURES if name != "grid"]:
            log.info(f"{model}: measuring {name}")
            groups[name] = MEASURES[name].run(experiment)
    if arguments.card:
        source = f"The {arguments.split} split of {data.manifest['source']}"
        add_results(loaded.folder, groups, source + "".join(f", {n} {v}" for n, v in given.items()))
    return [result for results in groups.values() for result in results]


def _report(parsed: argparse.Namespace, models: list[str]) -> None:
    if parsed.votes:
        from ..data.votes import read_votes
        from ..listening.summary import heat_maps, summarize

        results = {"votes": summarize(votes := read_votes(parsed.votes))}
        picture = parsed.plot and heat_maps(votes)
    else:
        from .agreement import grid_picture

        results = {model: evaluate(model, parsed) for model in models}
        picture = parsed.plot and grid_picture(results[models[0]])
    first, *others = results.values()
    if others:
        print(*(f"{name}\n\n{table(own)}\n" for name, own in results.items()), sep="\n")
    print(comparison(results) if others else table(first))
    if picture:
        write_atomically(parsed.plot, picture)
    if parsed.json:
        rows = [{"model": name, **asdict(row)} for name, own in results.items() for row in own]
        write_atomically(parsed.json, json.dumps(rows, indent=1) + "\n")


def main(arguments: Sequence[str] | None = None) -> None:
    parser = build_parser()
    parsed = parser.parse_args(arguments)
    if not (parsed.data or parsed.votes or parsed.curves) or parsed.limit < 1:
        parser.error("give --data, --votes or --curves, and a --limit of 1 or more")
    if parsed.plot and not parsed.votes and "grid" not in (parsed.only or ()):
        parser.error("--plot needs --only grid, or --votes")
    models = parsed.model or ["abc"]
    if parsed.card and not all(model in BUNDLED or Path(model).is_dir() for model in models):
        parser.error("--card needs a model's own folder, not a Hub id")
    with reporting_errors():
        inputs = [Path(name) for name in (parsed.votes, parsed.prompts, parsed.data) if name]
        for output in filter(None, (parsed.json, parsed.plot, parsed.curves)):
            require_writable(output, inputs)
        if parsed.curves:
            from ..publishing.curves import curves

            runs = {locate(model).resolve().name: read_runs(locate(model)) for model in models}
            write_atomically(parsed.curves, curves(runs))
        if parsed.data or parsed.votes:
            _report(parsed, models)
