"""Whether pieces do what their prompts ask: python -m benchmarks.plans SECTION --data PREPARED"""

import argparse
from importlib import import_module
from pathlib import Path

from textmusic import Composer
from textmusic.console import reporting_errors
from textmusic.data.store import SPLITS, Prepared
from textmusic.evaluation.experiment import Experiment

from .trial import DEFAULT, UNCONSTRAINED, Trial

# The module of each section.
SECTIONS = {name: name for name in ("descriptions", "ways", "opposites", "songs", "styles")}
SECTIONS["judges"] = "ways"


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m benchmarks.plans")
    add = parser.add_argument
    add("sections", nargs="+", choices=SECTIONS)
    add("--model", default="midi")
    add("--data", type=Path, required=True, help="a prepared folder of real songs")
    add("--split", choices=SPLITS, default="test", help="any other takes the development wordings")
    add("--limit", type=int, help="the most prompts for one row")
    add("--no-constrain", action="store_true", help="add a column without masks or redraws")
    add("--pictures", type=Path, default=Path("runs/styles"), help="the folder for piano rolls")
    return parser


def main() -> None:
    arguments = build_parser().parse_args()
    with reporting_errors():
        composer, data = Composer.load(arguments.model), Prepared(arguments.data)
        experiment = Experiment(composer, data, arguments.split, limit=0)
        modes = DEFAULT | (UNCONSTRAINED if arguments.no_constrain else {})
        trial = Trial(experiment, modes, arguments.limit, arguments.pictures)
        for name in arguments.sections:
            section = getattr(import_module(f".{SECTIONS[name]}", __package__), name)
            print(f"## {name}\n\n{section(trial)}\n", flush=True)


if __name__ == "__main__":
    main()
