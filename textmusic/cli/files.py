"""The commands that need no model: `convert` and `describe`."""

import argparse
import sys

from .shared import (
    Commands,
    add_command,
    add_input,
    add_output,
    check_delivery,
    omissions,
    save_stems,
)


def add_commands(commands: Commands) -> None:
    text = "save a piece in another format, key or tempo"
    convert = add_command(commands, "convert", text, _convert)
    add_input(convert)
    add_output(convert)
    convert.add_argument("--transpose", type=int, metavar="N", help="semitones up, or down if < 0")
    convert.add_argument("--tempo", type=float, metavar="BPM", help="beats a minute")
    add_input(add_command(commands, "describe", "put a piece into words", _describe))


def _convert(arguments: argparse.Namespace) -> None:
    from ..pieces.piece import Piece

    check_delivery(arguments, [arguments.input])
    piece = Piece.load(arguments.input, arguments.tune)
    if arguments.transpose:
        piece = piece.transpose(arguments.transpose)
    if arguments.tempo is not None:
        piece = piece.with_tempo(arguments.tempo)
    for output in arguments.output:
        print(piece.save(output, arguments.sound_font))
    if arguments.stems:
        print(*save_stems([piece], arguments))
    _remark([*piece.warnings, *omissions(piece, arguments.output)])


def _describe(arguments: argparse.Namespace) -> None:
    from ..pieces.piece import Piece

    piece = Piece.load(arguments.input, arguments.tune)
    print(piece.describe())
    _remark(piece.warnings)


def _remark(notes: list[str]) -> None:
    for note in notes:
        print(f"note: {note}", file=sys.stderr)
