"""The arguments and the output that several commands have in common."""

import argparse
import json
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from ..core.theory import MusicError

if TYPE_CHECKING:
    from ..composing.composer import Composer
    from ..pieces.piece import Piece

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"
OPTIONS = (
    "seed",
    "guidance",
    "temperature",
    "top_p",
    "key",
    "meter",
    "tempo",
    "instruments",
    "quantize",
    "constrain",
    "check_copying",
)


def add_command(
    commands: Commands, name: str, text: str, handler: Callable[[argparse.Namespace], None]
) -> argparse.ArgumentParser:
    """Flags are never guessed from their first letters: a slip must not force or publish."""
    description = f"{text[0].upper()}{text[1:]}."
    command = commands.add_parser(name, help=text, description=description, allow_abbrev=False)
    command.set_defaults(handler=handler)
    return command


def add_input(command: argparse.ArgumentParser) -> None:
    command.add_argument("input", help="an ABC, MIDI or MusicXML file")
    command.add_argument("--tune", help="which tune of a book: its X: number or its title")


def add_output(command: argparse.ArgumentParser, required: bool = True) -> None:
    """If an output is `required`, stems will do."""
    text = "a .abc, .mid, .wav, .svg, .pdf or .musicxml file; repeat it for several formats"
    command.add_argument("-o", "--output", action="append", default=[], help=text)
    command.add_argument("--stems", metavar="DIR", help="a MIDI and a WAV file for each part")
    command.add_argument("--sound-font", metavar="FILE", help="a .sf2 file, to play WAV files on")
    command.add_argument("--player", help="only this part, by its name or number")
    command.add_argument(
        "--for", dest="pitch", metavar="KEY", help="written for an instrument in Bb, Eb, F or A"
    )
    command.set_defaults(needs_output=required)
    command.add_argument("--force", action="store_true", help="replace a book of several tunes")


def add_model_options(command: argparse.ArgumentParser, live: bool = False) -> None:
    add = command.add_argument
    add(
        "--model",
        help="abc, midi, a folder or a Hub id (default: what the prompt or the file calls for)",
    )
    add("--seed", type=int, help="the same seed gives the same piece")
    add("--key", help="such as 'F# minor' or 'D dorian'")
    add("--meter", help="such as 6/8")
    add("--tempo", type=float, help="beats a minute")
    add("--instruments", help="exactly these, with commas between them")
    text = "keep a band's notes on the grid (default: only in electronic styles)"
    add("--quantize", action=argparse.BooleanOptionalAction, help=text)
    add("--guidance", type=float, help="how hard to follow the prompt; 1 is off")
    add("--temperature", type=float, help="lower is plainer, and higher is wilder")
    add("--top-p", type=float, help="the share of likely tokens that are drawn from")
    add("--engine", choices=["onnx", "torch"], help="default: onnx on a CPU")
    add("--device", help="cpu, cuda or mps (default: a GPU, if the model is large enough to gain)")
    if live:
        return
    add(
        "--no-constrain",
        dest="constrain",
        action="store_false",
        help="leave what the prompt states to the model",
    )
    add(
        "--no-copy-check",
        dest="check_copying",
        action="store_false",
        help="accept passages of the training data",
    )
    add("--json", action="store_true", help="print a line of JSON for each piece, with its report")


def options_of(arguments: argparse.Namespace, *more: str) -> dict[str, Any]:
    """The composer's options that this command has, and any of `more`."""
    return {name: getattr(arguments, name) for name in (*OPTIONS, *more) if name in arguments}


def _paths(output: str, count: int) -> list[Path]:
    """Several pieces make one book, or numbered files."""
    from ..pieces.book import BOOK_SUFFIXES
    from ..pieces.piece import checked_suffix

    path = Path(output)
    if checked_suffix(path.suffix) in BOOK_SUFFIXES or count == 1:
        return [path]
    return [path.with_stem(f"{path.stem}-{number + 1}") for number in range(count)]


def check_delivery(arguments: argparse.Namespace, inputs: Sequence[str], count: int = 1) -> None:
    """All that `add_output` takes, for `count` pieces, before any work is done."""
    from ..files import require_writable
    from ..pieces.book import refuse_book

    if arguments.needs_output and not (arguments.output or arguments.stems):
        raise MusicError("name an output, with -o FILE or --stems DIR")
    for path in (path for output in arguments.output for path in _paths(output, count)):
        require_writable(path, inputs)
        if not arguments.force:
            refuse_book(path)
    if arguments.stems:
        from ..pieces.stems import check_stems_folder

        check_stems_folder(arguments.stems)
    if arguments.sound_font:
        from ..rendering.audio import find_sound_font

        find_sound_font(arguments.sound_font)


def omissions(piece: "Piece", outputs: Sequence[str]) -> list[str]:
    """A line for each output whose format cannot hold all of the piece."""
    lost = {output: piece.left_out(Path(output).suffix) for output in outputs}
    return [f"left out of {name}: {'; '.join(what)}" for name, what in lost.items() if what]


def load_composer(arguments: argparse.Namespace, usual: str) -> "Composer":
    from ..composing.composer import Composer

    return Composer.load(arguments.model or usual, arguments.engine, arguments.device)


def _save(pieces: Sequence["Piece"], output: str, sound_font: str | None) -> list[Path]:
    """The file that each piece went to."""
    from ..pieces.book import save_book

    if len(paths := _paths(output, len(pieces))) < len(pieces):
        return [save_book(pieces, output)] * len(pieces)
    return [piece.save(path, sound_font) for piece, path in zip(pieces, paths, strict=True)]


def save_stems(pieces: Sequence["Piece"], arguments: argparse.Namespace) -> list[Path]:
    """The folder that each piece's stems went to. Several pieces get numbered ones inside it."""
    folder = Path(arguments.stems)
    folders = [folder / str(n + 1) for n in range(len(pieces))] if pieces[1:] else [folder]
    for piece, own in zip(pieces, folders, strict=True):
        piece.save_stems(own, arguments.sound_font)
    return folders


def for_player(piece: "Piece", arguments: argparse.Namespace) -> "Piece":
    """As `--player` and `--for` ask, with the report that it had."""
    part = piece if arguments.player is None else piece.part(arguments.player)
    part = part if arguments.pitch is None else part.for_instrument(arguments.pitch)
    if part is not piece:
        part.report = replace(piece.report, notes=piece.report.notes + part.report.notes)
    return part


def deliver(pieces: Sequence["Piece"], arguments: argparse.Namespace) -> None:
    """Save the pieces, or print their ABC if there is no output, and print their reports."""
    pieces = [for_player(piece, arguments) for piece in pieces]
    saved = [_save(pieces, output, arguments.sound_font) for output in arguments.output]
    folders = save_stems(pieces, arguments) if arguments.stems else []
    for index, piece in enumerate(pieces):
        files = [str(paths[index]) for paths in saved]
        piece.report.notes += omissions(piece, files)
        files += [str(folders[index])] if folders else []
        if arguments.json:
            music = {} if files else {"abc": piece.abc}
            print(json.dumps({"files": files, **piece.report.to_dict(), **music}))
        elif files:
            print(_summary(piece, ", ".join(files)))
        else:
            print(piece.abc.replace("X:1", f"X:{index + 1}", 1))
            print(_summary(piece, "tune"), file=sys.stderr)


def _length(piece: "Piece") -> str:
    """Edits count bars as they are written, so that count is given where it differs."""
    if piece.bars == piece.written_bars:
        return f"{piece.bars} bars"
    return f"{piece.bars} bars as played ({piece.written_bars} as written)"


def _summary(piece: "Piece", name: str) -> str:
    heading = f"{name}: {_length(piece)}, {piece.seconds:.0f} s, seed {piece.report.seed}"
    return "\n  ".join([heading, *str(piece.report).splitlines()])
