"""The commands that edit a piece."""

import argparse
import re

from .shared import (
    Commands,
    add_command,
    add_input,
    add_model_options,
    add_output,
    check_delivery,
    deliver,
    load_composer,
    options_of,
)

_EDITS = {
    "revise": "change a piece as an instruction says",
    "extend": "continue a piece",
    "infill": "rewrite some bars to fit both sides",
    "harmonize": "put chord symbols on a melody",
    "accompany": "add parts, or arrange a tune for a band",
    "restyle": "keep the melody and write a new band",
    "ornament": "add grace notes, trills and slurs to a tune",
    "second-voice": "add a harmony or a bass under a tune",
    "vary": "add a variation on a strain of a tune",
}


def add_commands(commands: Commands) -> None:
    for name, text in _EDITS.items():
        edit = add_command(commands, name, text, _edit)
        add_input(edit)
        if name == "revise":
            edit.add_argument("words", metavar="INSTRUCTION", help="such as 'busier drums'")
        else:
            edit.add_argument("words", nargs="?", metavar="PROMPT", help="the same as --prompt")
            edit.add_argument("-p", "--prompt", help="guides the edit")
        add_output(edit)
        edit.add_argument(
            "-n", type=int, default=1, help="variations: one ABC book, or numbered files"
        )
        if name == "extend":
            edit.add_argument("--bars", type=int, help="how many to add (default: 8)")
        elif name in ("infill", "revise"):
            edit.add_argument(
                "--bars",
                type=_bar_range,
                required=name == "infill",
                help="such as 5-8, counted from 1, or a section such as 'last chorus'",
            )
            edit.add_argument(
                "--parts",
                help="tracks or instruments (default: all), or a voice (default: the melody)",
            )
        elif name == "restyle":
            edit.add_argument(
                "--melody", help="the track to keep (default: the one most like a melody)"
            )
        elif name == "vary":
            edit.add_argument("--strain", type=int, default=1, help="counted from 1 (default: 1)")
        add_model_options(edit)


def _bar_range(text: str) -> tuple[int, int] | str:
    if text.strip()[:1].isalpha():
        return text
    if not (match := re.fullmatch(r"\s*(\d{1,9})(?:\s*(?:-|–|:|,|\.\.|to)\s*(\d{1,9}))?\s*", text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a range of bars, such as 5-8")
    return int(match[1]), int(match[2] or match[1])


def _edit(arguments: argparse.Namespace) -> None:
    from ..pieces.piece import Piece

    check_delivery(arguments, [arguments.input], arguments.n)
    piece = Piece.load(arguments.input, arguments.tune)
    options = options_of(arguments, "bars", "parts", "melody", "strain")
    is_revision = arguments.command == "revise"
    words = (
        {"instruction": arguments.words}
        if is_revision
        else {"prompt": arguments.prompt or arguments.words or ""}
    )
    composer = load_composer(arguments, piece.kind)
    takes = composer.variations(
        arguments.n, arguments.command.replace("-", "_"), piece, **words, **options
    )
    for take in takes:
        take.report.notes += piece.warnings
    deliver(takes, arguments)
