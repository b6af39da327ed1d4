"""The `textmusic` command. Each handler imports what it needs, so that start-up stays quick."""

import argparse
import json
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import __version__
from .console import reporting_errors
from .core.theory import MusicError

if TYPE_CHECKING:
    from .pieces.piece import Piece

_EDITS = {
    "extend": "continue a piece",
    "infill": "rewrite some bars to fit both sides",
    "harmonize": "put chord symbols on a melody",
    "accompany": "add parts, or arrange a tune for a band",
    "restyle": "keep the melody and write a new band",
}
_OPTIONS = (
    "seed",
    "guidance",
    "temperature",
    "top_p",
    "key",
    "meter",
    "tempo",
    "instruments",
    "constrain",
    "check_copying",
)


def _bar_range(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"\s*(\d{1,9})(?:\s*(?:-|–|:|,|\.\.|to)\s*(\d{1,9}))?\s*", text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a range of bars, such as 5-8")
    return int(match[1]), int(match[2] or match[1])


def _add_input(command: argparse.ArgumentParser) -> None:
    command.add_argument("input", help="an ABC, MIDI or MusicXML file")
    command.add_argument("--tune", help="which tune of a book: its X: number or its title")


def _add_output(command: argparse.ArgumentParser, required: bool = True) -> None:
    text = "a .abc, .mid, .wav, .svg or .musicxml file; repeat it for several formats"
    command.add_argument(
        "-o", "--output", action="append", default=[], required=required, help=text
    )


def _add_model_options(command: argparse.ArgumentParser, live: bool = False) -> None:
    add = command.add_argument
    add(
        "--model", help="abc, midi, a folder or a Hub id (default: by the first output's extension)"
    )
    add("--seed", type=int, help="the same seed gives the same piece")
    add("--key", help="such as 'F# minor' or 'D dorian'")
    add("--meter", help="such as 6/8")
    add("--tempo", type=float, help="beats a minute")
    add("--instruments", help="exactly these, with commas between them")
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


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "textmusic", description="Music that you can edit, from an English description."
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, text: str, handler: Any) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=text, description=text[0].upper() + text[1:] + ".")
        added.set_defaults(handler=handler)
        return added

    generate = command("generate", "compose from a prompt", _generate)
    source = generate.add_mutually_exclusive_group(required=True)
    source.add_argument("prompt", nargs="?")
    source.add_argument(
        "--prompts", metavar="FILE", help="a prompt on each line, or a table with a prompt column"
    )
    _add_output(generate, required=False)
    generate.add_argument(
        "-n", type=int, default=1, help="pieces for each prompt: one ABC book, or numbered files"
    )
    generate.add_argument("--bars", type=int, help="the length as played")
    _add_model_options(generate)

    for name, text in _EDITS.items():
        _add_input(edit := command(name, text, _edit))
        edit.add_argument("words", nargs="?", metavar="PROMPT", help="the same as --prompt")
        edit.add_argument("-p", "--prompt", help="guides the edit")
        _add_output(edit)
        if name == "extend":
            edit.add_argument("--bars", type=int, help="how many to add (default: 8)")
        elif name == "infill":
            edit.add_argument(
                "--bars", type=_bar_range, required=True, help="such as 5-8, counted from 1"
            )
            edit.add_argument("--parts", help="track names, numbers or instruments (default: all)")
        elif name == "restyle":
            edit.add_argument(
                "--melody", help="the track to keep (default: the one most like a melody)"
            )
        _add_model_options(edit)

    add = (jam := command("jam", "play along with a backing band", _jam)).add_argument
    add("prompt", nargs="?", default="", help="the band; type another while it plays")
    add("--list-ports", action="store_true", help="show this machine's MIDI ports")
    add("--out-port", metavar="NAME", help="where the band plays: a port's name, or a part of it")
    player = jam.add_mutually_exclusive_group()
    player.add_argument("--in-port", metavar="NAME", help="where it hears you")
    player.add_argument("--play", metavar="FILE", help="a piece that plays in your place")
    add("--tune", help="with --play: which tune of a book")
    add("--as", dest="player", default="piano", metavar="INSTRUMENT", help="what you play")
    add("-o", "--output", help="the take, a .mid file (default: named by the time)")
    add("--bars", type=int, help="stop after this many")
    add("--minutes", type=float, help="or at the bar line after this long")
    _add_model_options(jam, live=True)

    _add_input(convert := command("convert", "save a piece in another format", _convert))
    _add_output(convert)
    _add_input(command("describe", "put a piece into words", _describe))

    add = command("prepare", "make a training set from a folder of music", _prepare).add_argument
    add("folder")
    add("-o", "--output", required=True)
    add(
        "--format",
        choices=["abc", "midi", "remi"],
        help="default: abc or midi, whichever there is more of",
    )
    add(
        "--labels",
        action="append",
        default=[],
        metavar="FILE",
        help="a CSV or JSON Lines table of captions and tags",
    )
    add("--splits", metavar="FILE", help="an earlier splits.json, to hold out the same pieces")
    add("--held-out", type=float, default=0.04, help="the share for validation, and again for test")
    add("--encoder", help="the text encoder to copy into the folder")
    add(
        "--captioner",
        metavar="MODEL",
        help="a transformers language model that writes MIDI captions",
    )
    add(
        "--public-domain",
        action="store_true",
        help="drop tunes that look modern; let the rest be recalled by title",
    )
    add(
        "--keep-offensive",
        action="store_true",
        help="turn off the filter on bigoted lyrics and labels",
    )

    add = command(
        "export", "write a model that loads with transformers alone", _export
    ).add_argument
    add("--model", default="abc", help="abc, midi, a folder or a Hub id")
    add("-o", "--output", required=True)
    add("--push", metavar="REPO", help="upload it to the Hub as this model")
    add("--push-space", metavar="REPO", help="upload the app as this Space")
    add(
        "--public",
        action="store_true",
        help="make new repositories public; they are private otherwise",
    )
    return parser


def _check_outputs(outputs: Sequence[str], inputs: Sequence[str]) -> None:
    """Before any work is done."""
    from .pieces.piece import checked_suffix, refuse_inputs

    for output in outputs:
        checked_suffix(Path(output).suffix)
        refuse_inputs(output, [Path(name) for name in inputs])


def _composer(arguments: argparse.Namespace, usual: str) -> Any:
    from .composing.composer import Composer

    return Composer.load(arguments.model or usual, arguments.engine, arguments.device)


def _deliver(pieces: Sequence["Piece"], arguments: argparse.Namespace) -> None:
    from .pieces.piece import save_book

    files: list[list[str]] = [[] for _ in pieces]
    for output in map(Path, arguments.output):
        book = len(pieces) > 1 and output.suffix.lower() == ".abc" and save_book(pieces, output)
        for number, (piece, own) in enumerate(zip(pieces, files, strict=True), 1):
            own.append(
                str(
                    book
                    or piece.save(
                        output.with_stem(f"{output.stem}-{number}") if len(pieces) > 1 else output
                    )
                )
            )
    for number, (piece, own) in enumerate(zip(pieces, files, strict=True), 1):
        if arguments.json:
            print(
                json.dumps(
                    {"files": own, **piece.report.to_dict(), **({} if own else {"abc": piece.abc})}
                )
            )
            continue
        if not own:
            print(piece.abc.replace("X:1", f"X:{number}", 1))
        summary = (
            f"{', '.join(own) or 'tune'}: {piece.bars} bars, {piece.seconds:.0f} s, seed"
            f" {piece.report.seed}"
        )
        print(
            "\n  ".join([summary, *str(piece.report).splitlines()]),
            file=sys.stdout if own else sys.stderr,
        )


def _generate(arguments: argparse.Namespace) -> None:
    prompts = [arguments.prompt]
    if arguments.prompts:
        from .data.labels import read_prompts

        prompts = read_prompts(Path(arguments.prompts))
    if arguments.n < 1:
        raise MusicError("-n must be 1 or more")
    _check_outputs(arguments.output, [arguments.prompts] if arguments.prompts else [])
    sounding = arguments.output and Path(arguments.output[0]).suffix.lower() in (
        ".mid",
        ".midi",
        ".wav",
    )
    options = {name: getattr(arguments, name) for name in (*_OPTIONS, "bars")}
    composer = _composer(arguments, "midi" if sounding else "abc")
    _deliver(
        composer.compose([prompt for prompt in prompts for _ in range(arguments.n)], **options),
        arguments,
    )


def _edit(arguments: argparse.Namespace) -> None:
    from .pieces.piece import Piece

    _check_outputs(arguments.output, [arguments.input])
    piece = Piece.load(arguments.input, arguments.tune)
    options = {
        name: getattr(arguments, name)
        for name in (*_OPTIONS, "bars", "parts", "melody")
        if name in arguments
    }
    edit = getattr(_composer(arguments, piece.kind), arguments.command)
    _deliver([edit(piece, prompt=arguments.prompt or arguments.words or "", **options)], arguments)


def _jam(arguments: argparse.Namespace) -> None:
    from .jam.command import jam

    jam(arguments, {name: getattr(arguments, name) for name in _OPTIONS if name in arguments})


def _convert(arguments: argparse.Namespace) -> None:
    from .pieces.piece import Piece

    _check_outputs(arguments.output, [arguments.input])
    piece = Piece.load(arguments.input, arguments.tune)
    for output in arguments.output:
        print(piece.save(output))


def _describe(arguments: argparse.Namespace) -> None:
    from .pieces.piece import Piece

    print(Piece.load(arguments.input, arguments.tune).describe())


def _prepare(arguments: argparse.Namespace) -> None:
    from .data.outcome import ReadOptions
    from .data.prepare import DEFAULT_ENCODER, PrepareOptions, prepare

    reading = ReadOptions(arguments.public_domain, arguments.keep_offensive)
    encoder = arguments.encoder or DEFAULT_ENCODER
    options = PrepareOptions(
        arguments.format,
        arguments.labels,
        arguments.splits,
        arguments.held_out,
        encoder,
        arguments.captioner,
        reading,
    )
    manifest = prepare(arguments.folder, arguments.output, options).manifest
    for heading in ("pieces", "repaired", "dropped"):
        print(
            "\n".join(
                [
                    f"{heading}:",
                    *(f"{count:8,}  {name}" for name, count in manifest[heading].items()),
                ]
            )
        )
    print(f"{Path(arguments.output, 'dropped.json')} names each dropped piece.")


def _export(arguments: argparse.Namespace) -> None:
    from .publishing.export import export
    from .publishing.publish import push_model, push_space

    print(folder := export(arguments.model, arguments.output))
    if arguments.push:
        print(push_model(folder, arguments.push, arguments.public))
    if arguments.push_space:
        print(push_space(arguments.push_space, arguments.public, folder))


def main(arguments: Sequence[str] | None = None) -> None:
    parsed = build_parser().parse_args(arguments)
    with reporting_errors():
        parsed.handler(parsed)
