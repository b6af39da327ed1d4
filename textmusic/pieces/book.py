"""Several pieces in one file: an ABC tunebook, or a printed one."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..core.abc_book import Source, excerpt, only_tune, spliced, split_book
from ..core.abc_score import Tune
from ..core.theory import MusicError
from ..files import PathLike, decode_text, read_bytes, require_writable, write_atomically
from .piece import Piece

BOOK_SUFFIXES = (".abc", ".pdf")


@dataclass(frozen=True)
class Book:
    """The pieces of a file, and for each tune that could not be read, the reason.

    Attributes:
        text: Of an ABC book of several tunes, in which `sources` has each piece's place.
    """

    pieces: list[Piece]
    unread: list[str] = field(default_factory=list)
    text: str = field(default="", repr=False)
    sources: list[Source] = field(default_factory=list, repr=False)

    def changed(self, change: Callable[[Piece], Piece]) -> "Book":
        """With `change` made to each piece, such as `lambda piece: piece.transpose(2)`."""
        pieces = []
        for piece in self.pieces:
            try:
                pieces.append(change(piece))
            except MusicError as error:
                raise MusicError(
                    error.problem, error.remedy, piece.title * bool(self.text)
                ) from None
        return replace(self, pieces=pieces)

    def save(self, path: PathLike) -> Path:
        """As PDF or ABC. In ABC, all that stood around the tunes stays, and any that is unread."""
        if not self.text or Path(path).suffix.lower() != ".abc":
            return save_book(self.pieces, path) if self.pieces[1:] else self.pieces[0].save(path)
        require_writable(path, self.pieces[0].inputs)
        newline = "\r\n" if "\r\n" in self.text else "\n"
        splices = []
        for source, piece in zip(self.sources, self.pieces, strict=True):
            tune = _numbered(only_tune(piece.abc).text, source.number or "1")
            splices.append(
                (source.start, source.start + len(source.text), tune.replace("\n", newline))
            )
        write_atomically(path, spliced(self.text, splices))
        return Path(path)


def load_book(path: PathLike) -> Book:
    """Every tune of an ABC book, or the one piece of any other file."""
    from .tune import WhichTune

    try:
        return Book([Piece.load(path)])
    except WhichTune:
        book = Book([], text=decode_text(read_bytes(path)).removeprefix("\ufeff"))
    sources = split_book(book.text)
    for source in sources:
        piece = Piece(excerpt(book.text, sources, source), [Path(path).resolve()])
        try:
            piece.tune  # noqa: B018
        except MusicError as error:
            book.unread.append(f"X:{source.number} {source.title} cannot be read: {error}")
        else:
            book.pieces.append(piece)
            book.sources.append(source)
    if not book.pieces:
        raise MusicError(book.unread[0], place=str(path))
    return book


def save_book(pieces: Sequence[Piece], path: PathLike) -> Path:
    """Write several pieces to one PDF, or else to one ABC file, numbered from 1."""
    require_writable(path, {source for piece in pieces for source in piece.inputs})
    if not pieces:
        raise MusicError("a book needs at least one piece")
    write_atomically(path, printed(pieces) if Path(path).suffix.lower() == ".pdf" else _abc(pieces))
    return Path(path)


def printed(pieces: Sequence[Piece]) -> bytes:
    from ..rendering.printing import print_scores

    return print_scores([(_titled(piece), piece.musicxml()) for piece in pieces])


def _titled(piece: Piece) -> Tune:
    """One that has no title goes by its file's name."""
    names = [path.stem for path in piece.inputs[:1]]
    return replace(piece.tune, fields={"T": names, **piece.tune.fields})


def _abc(pieces: Sequence[Piece]) -> str:
    # Only a book's first lines are a file header, so each tune takes its own inside.
    texts = [_without_header(piece.abc) if pieces[1:] else piece.abc for piece in pieces]
    return "\n".join(_numbered(text, str(number)) for number, text in enumerate(texts, 1))


def _numbered(text: str, number: str) -> str:
    return re.sub(r"(?m)^(X:[ \t]*)[^\s%]*", lambda old: old[1] + number, text, count=1)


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
