"""The commands that need no model: `convert`, `describe` and `list`."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from .shared import (
    Commands,
    add_command,
    add_input,
    add_output,
    check_delivery,
    omissions,
    save_stems,
)

if TYPE_CHECKING:
    from ..pieces.piece import Piece


def add_commands(commands: Commands) -> None:
    text = "save a piece in another format, key or tempo, or print a book"
    convert = add_command(commands, "convert", text, _convert)
    add_input(convert)
    add_output(convert)
    add = convert.add_argument
    add("--transpose", type=int, metavar="N", help="semitones up, or down if negative")
    add("--tempo", type=float, metavar="BPM", help="beats a minute")
    add("--for", dest="pitch", metavar="KEY", help="the part for an instrument in Bb, Eb, F or A")
    add_input(add_command(commands, "describe", "put a piece into words", _describe))
    listing = add_command(commands, "list", "show the tunes of a book", _list)
    listing.add_argument("input", help="an ABC file")


def _convert(arguments: argparse.Namespace) -> None:
    from ..pieces.piece import Piece

    check_delivery(arguments, [arguments.input])
    suffixes = {Path(output).suffix.lower() for output in arguments.output}
    if suffixes == {".pdf"} and arguments.tune is None and not arguments.stems:
        return _print_book(arguments)
    piece = _changed(Piece.load(arguments.input, arguments.tune), arguments)
    for output in arguments.output:
        print(piece.save(output, arguments.sound_font))
    if arguments.stems:
        print(*save_stems([piece], arguments))
    _remark([*piece.warnings, *omissions(piece, arguments.output)])


def _print_book(arguments: argparse.Namespace) -> None:
    from ..pieces.book import load_book, save_book

    book = load_book(arguments.input)
    _remark([f"left out: {reason}" for reason in book.unread])
    pieces = [_changed(piece, arguments) for piece in book.pieces]
    for output in arguments.output:
        print(save_book(pieces, output))
    for piece in pieces:
        name = f"{piece.title}: " if len(pieces) > 1 else ""
        _remark([name + note for note in (*piece.warnings, *omissions(piece, arguments.output))])


def _changed(piece: "Piece", arguments: argparse.Namespace) -> "Piece":
    if arguments.transpose:
        piece = piece.transpose(arguments.transpose)
    if arguments.tempo is not None:
        piece = piece.with_tempo(arguments.tempo)
    return piece if arguments.pitch is None else piece.for_instrument(arguments.pitch)


def _describe(arguments: argparse.Namespace) -> None:
    from ..pieces.piece import Piece

    piece = Piece.load(arguments.input, arguments.tune)
    print(piece.describe())
    _remark(piece.warnings)


def _list(arguments: argparse.Namespace) -> None:
    """In columns with tabs between them, for `grep` and `cut`."""
    from ..pieces.book import load_book

    book = load_book(arguments.input)
    for piece in book.pieces:
        number, kind = (", ".join(piece.tune.fields.get(letter, [])) for letter in "XR")
        columns = number, piece.title, kind, piece.key, piece.meters[0]
        print(*columns, f"{piece.written_bars} bars", sep="\t")
    _remark(book.unread)


def _remark(notes: list[str]) -> None:
    for note in notes:
        print(f"note: {note}", file=sys.stderr)
