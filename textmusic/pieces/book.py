"""Several pieces in one file: an ABC tunebook, or a printed one."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..core.abc_book import excerpt, only_tune, split_book
from ..core.theory import MusicError
from ..files import PathLike, decode_text, read_bytes, write_atomically
from .piece import Piece, refuse_inputs

BOOK_SUFFIXES = (".abc", ".pdf")


class Book(NamedTuple):
    """The pieces of a file, and for each tune that could not be read, the reason."""

    pieces: list[Piece]
    unread: list[str]


def load_book(path: PathLike) -> Book:
    """Every tune of an ABC book, or the one piece of any other file."""
    from .tune import WhichTune

    try:
        return Book([Piece.load(path)], [])
    except WhichTune:
        text = decode_text(read_bytes(path)).removeprefix("\ufeff")
    book, sources = Book([], []), split_book(text)
    for source in sources:
        piece = Piece(excerpt(text, sources, source), [Path(path).resolve()])
        try:
            piece.tune  # noqa: B018
            book.pieces.append(piece)
        except MusicError as error:
            book.unread.append(f"X:{source.number} {source.title} cannot be read: {error}")
    return book


def save_book(pieces: Sequence[Piece], path: PathLike) -> Path:
    """Write several pieces to one PDF, or else to one ABC file, numbered from 1."""
    refuse_inputs(path, list({source for piece in pieces for source in piece.inputs}))
    if not pieces:
        raise MusicError("a book needs at least one piece")
    write_atomically(path, printed(pieces) if Path(path).suffix.lower() == ".pdf" else _abc(pieces))
    return Path(path)


def printed(pieces: Sequence[Piece]) -> bytes:
    from ..rendering.printing import print_scores

    return print_scores([(piece.tune, piece.musicxml()) for piece in pieces])


def _abc(pieces: Sequence[Piece]) -> str:
    tunes = []
    for number, piece in enumerate(pieces, 1):
        # Only a book's first lines are a file header, so each tune takes its own inside.
        text = piece.abc if len(pieces) == 1 else _without_header(piece.abc)
        tunes.append(re.sub(r"(?m)^X:.*", f"X:{number}", text, count=1))
    return "\n".join(tunes)


def _without_header(text: str) -> str:
    source = only_tune(text)
    return source.standalone() + text[source.start + len(source.text) :] if source.header else text


def refuse_book(path: PathLike) -> None:
    target = Path(path).resolve()
    if target.suffix.lower() == ".abc" and target.is_file():
        count = len(split_book(decode_text(read_bytes(target))))
        if count > 1:
            raise MusicError(
                f"{path} is a book of {count} tunes", "choose another name, or give --force"
            )
