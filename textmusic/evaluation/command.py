"""The command line of `eval.py`."""

import argparse
import json
import logging
from collections.abc import Sequence
from dataclasses import asdict
from importlib import import_module
from pathlib import Path

from ..console import reporting_errors
from ..files import write_atomically
from ..piece import refuse_inputs
from .results import Result, table

log = logging.getLogger(__name__)

# The module and function of each group of measures.
MEASURES = {
    "loss": ("loss", "caption_losses"),
    "validity": ("adherence", "validity"),
    "adherence": ("adherence", "adherence"),
    "loops": ("loops", "loops"),
    "harmony": ("harmony", "harmonizing"),
    "copying": ("originality", "copying"),
}


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("eval.py", description="Measure a textmusic model.")
    add = parser.add_argument
    add("--model", default="abc", help="abc, midi, a folder or a Hub id")
    add("--data", help="a folder of music, a prepared folder, or a datasets name")
    add("--split", default="test", choices=["validation", "test"])
    add("--limit", type=int, default=200, help="the most pieces for each measure")
    add("--only", nargs="+", choices=list(MEASURES), default=list(MEASURES))
    add("--prompts", type=Path, help="JSON Lines of prompts and what they state, for adherence")
    add("--engine", choices=["onnx", "torch"])
    add("--json", help="also write the results to this file")
    add("--votes", type=Path, help="instead, summarise this file of listening votes")
    add("--plot", help="with --votes: write the heat maps to this SVG file")
    return parser


def evaluate(arguments: argparse.Namespace) -> list[Result]:
    from ..composer import Composer
    from ..data.sources import open_data
    from .subject import Subject

    composer, results = Composer.load(arguments.model, arguments.engine), []
    with open_data(arguments.data, arguments.model) as data:
        subject = Subject(composer, data, arguments.split, arguments.limit, arguments.prompts)
        for name in arguments.only:
            log.info(f"measuring {name}")
            module, function = MEASURES[name]
            results += getattr(import_module(f".{module}", __package__), function)(subject)
    return results


def main(arguments: Sequence[str] | None = None) -> None:
    parser = build_parser()
    parsed = parser.parse_args(arguments)
    if not (parsed.data or parsed.votes) or parsed.limit < 1:
        parser.error("give --data or --votes, and a --limit of 1 or more")
    with reporting_errors():
        for output in filter(None, (parsed.json, parsed.plot)):
            refuse_inputs(
                output, [Path(name) for name in (parsed.votes, parsed.prompts, parsed.data) if name]
            )
        if parsed.votes:
            from ..listening.summary import heat_maps, summarize
            from ..listening.votes import read_votes

            results = summarize(votes := read_votes(parsed.votes))
            if parsed.plot:
                write_atomically(parsed.plot, heat_maps(votes))
        else:
            results = evaluate(parsed)
        print(table(results))
        if parsed.json:
            write_atomically(
                parsed.json, json.dumps([asdict(result) for result in results], indent=1) + "\n"
            )
