"""`textmusic jam`, `prepare` and `export`."""

import argparse
import json
from pathlib import Path

from ..console import needing
from ..core.theory import MusicError
from .shared import (
    Commands,
    add_command,
    add_model_options,
    options_of,
)

_MOST_LISTED = 20


def add_commands(commands: Commands) -> None:
    _add_jam(commands)
    _add_prepare(commands)
    _add_export(commands)


def _add_jam(commands: Commands) -> None:
    jam = add_command(commands, "jam", "play along with a backing band", _jam)
    add = jam.add_argument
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
    add_model_options(jam, live=True)


def _add_prepare(commands: Commands) -> None:
    text = "make a training set from a folder of music"
    add = add_command(commands, "prepare", text, _prepare).add_argument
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


def _add_export(commands: Commands) -> None:
    text = "write a model that loads with transformers alone"
    add = add_command(commands, "export", text, _export).add_argument
    add("--model", default="abc", help="abc, midi, a folder or a Hub id")
    add("-o", "--output", required=True)
    add("--push", metavar="REPO", help="upload it to the Hub as this model")
    add("--push-space", metavar="REPO", help="upload the app as this Space")
    add("--hardware", help="of a new Space, such as cpu-basic (default: ZeroGPU, which is free)")
    add("--votes-repo", metavar="REPO", help="the data set in which the Space keeps its votes")
    add(
        "--public",
        action="store_true",
        help="make new repositories public; they are private otherwise",
    )


def _jam(arguments: argparse.Namespace) -> None:
    from ..jam.command import jam

    jam(arguments, options_of(arguments))


@needing("train")
def _prepare(arguments: argparse.Namespace) -> None:
    from ..data.outcome import ReadOptions
    from ..data.prepare import DEFAULT_ENCODER, UNMATCHED_LABEL, PrepareOptions, prepare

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
        print(f"{heading}:")
        for name, count in manifest[heading].items():
            print(f"{count:8,}  {name}")
    dropped = Path(arguments.output, "dropped.json")
    for entry in json.loads(dropped.read_text("utf-8")).get(UNMATCHED_LABEL, [])[:_MOST_LISTED]:
        print(entry)
    print(f"{dropped} names all that was dropped.")


def _export(arguments: argparse.Namespace) -> None:
    from ..publishing.export import export
    from ..publishing.publish import push_model, push_space

    space = arguments.hardware, arguments.votes_repo
    if any(space) and not arguments.push_space:
        raise MusicError("--hardware and --votes-repo go with --push-space")
    print(folder := export(arguments.model, arguments.output))
    if arguments.push:
        print(push_model(folder, arguments.push, arguments.public))
    if arguments.push_space:
        print(push_space(arguments.push_space, arguments.public, folder, *space))
