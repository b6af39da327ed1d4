"""The commands that need no model: `convert`, `describe` and `list`."""

import argparse
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from ..core.theory import MusicError
from .shared import (
    Commands,
    add_command,
    add_input,
    add_output,
    check_delivery,
    for_player,
    omissions,
    save_stems,
)

if TYPE_CHECKING:
    from ..pieces.book import Book
    from ..pieces.piece import Piece


def add_commands(commands: Commands) -> None:
    text = "save a piece in another format, key or tempo, or print a book"
    convert = add_command(commands, "convert", text, _convert)
    add = convert.add_argument
    add(
        "inputs",
        nargs="+",
        metavar="input",
        help="an ABC, MIDI or MusicXML file; several make a book",
    )
    add("--tune", help="one tune of a book: its X: number or its title")
    add_output(convert)
    add(
        "--transpose",
        type=_interval,
        metavar="N",
        help="semitones up, or down if negative; or a new tonic",
    )
    add("--tempo", type=float, metavar="BPM", help="beats a minute")
    add_input(add_command(commands, "describe", "put a piece into words", _describe))
    listing = add_command(commands, "list", "show the tunes of a book", _list)
    listing.add_argument("input", help="an ABC file")


def _interval(text: str) -> int | str:
    return int(text) if re.fullmatch(r"[+-]?\d{1,9}", text) else text


def _convert(arguments: argparse.Namespace) -> None:
    check_delivery(arguments, arguments.inputs)
    book = _load(arguments).changed(lambda piece: _changed(piece, arguments))
    if book.text or book.pieces[1:]:
        print(*map(book.save, arguments.output), sep="\n")
    else:
        for output in arguments.output:
            print(book.pieces[0].save(output, arguments.sound_font))
        if arguments.stems:
            print(*save_stems(book.pieces, arguments))
    _remark([f"{reason}. It is neither changed nor printed" for reason in book.unread])
    for piece in book.pieces:
        name = f"{piece.title}: " if book.pieces[1:] else ""
        notes = *piece.warnings, *piece.report.notes, *omissions(piece, arguments.output)
        _remark([name + note for note in notes])


def _load(arguments: argparse.Namespace) -> "Book":
    """Every tune of every input, if each output can hold a book."""
    from ..pieces.book import BOOK_SUFFIXES, Book, load_book
    from ..pieces.piece import Piece

    suffixes = {Path(output).suffix.lower() for output in arguments.output}
    if arguments.tune is None and suffixes <= set(BOOK_SUFFIXES) and not arguments.stems:
        books = list(map(load_book, arguments.inputs))
        pieces = [piece for book in books for piece in book.pieces]
        return Book(pieces, [why for b in books for why in b.unread]) if books[1:] else books[0]
    if arguments.inputs[1:]:
        raise MusicError("several inputs make a book: save it as .pdf or .abc, with no --tune")
    return Book([Piece.load(arguments.inputs[0], arguments.tune)])


def _changed(piece: "Piece", arguments: argparse.Namespace) -> "Piece":
    if arguments.transpose:
        piece = piece.transpose(arguments.transpose)
    if arguments.tempo is not None:
        piece = piece.with_tempo(arguments.tempo)
        if not piece.notated and piece.meters[0].pulse != 1:
            _remark([f"a MIDI file's tempo counts quarter notes, in {piece.meters[0]} too"])
    return for_player(piece, arguments)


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
        print(*columns, f"{piece.bars} bars", sep="\t")
    _remark(book.unread)


def _remark(notes: list[str]) -> None:
    for note in notes:
        print(f"note: {note}", file=sys.stderr)
