"""The `textmusic` command. Each handler imports what it needs, so that start-up stays quick."""

import argparse
from collections.abc import Sequence

from .. import __version__
from ..console import reporting_errors
from . import edits, files, generate, plan, tools


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "textmusic",
        description="Music that you can edit, from an English description.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for module in (generate, plan, edits, files, tools):
        module.add_commands(commands)
    return parser


def main(arguments: Sequence[str] | None = None) -> None:
    parsed = build_parser().parse_args(arguments)
    with reporting_errors():
        parsed.handler(parsed)
