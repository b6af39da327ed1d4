"""`textmusic generate`."""

import argparse
from functools import cache, partial
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..core.theory import MusicError
from .shared import (
    Commands,
    add_command,
    add_model_options,
    add_output,
    check_delivery,
    deliver,
    load_composer,
    options_of,
)

if TYPE_CHECKING:
    from ..pieces.piece import Piece

_SOUND_SUFFIXES = (".mid", ".midi", ".wav")


def add_commands(commands: Commands) -> None:
    generate = add_command(commands, "generate", "compose from a prompt", _generate)
    source = generate.add_mutually_exclusive_group(required=True)
    source.add_argument("prompt", nargs="?")
    source.add_argument(
        "--prompts", metavar="FILE", help="a prompt on each line, or a table with a prompt column"
    )
    source.add_argument("--plan", metavar="FILE", help="a plan, from `textmusic plan`")
    add_output(generate, required=False)
    generate.add_argument(
        "-n", type=int, default=1, help="pieces for each prompt: one ABC book, or numbered files"
    )
    generate.add_argument("--bars", type=int, help="the length as played")
    generate.add_argument("--loop", action="store_true", default=None, help="with no ending")
    add_model_options(generate)


def _generate(arguments: argparse.Namespace) -> None:
    prompts = [arguments.prompt]
    if arguments.prompts:
        from ..data.labels import read_prompts

        prompts = read_prompts(Path(arguments.prompts))
    elif arguments.plan:
        from ..pieces.plan import Plan

        prompts = [Plan.load(arguments.plan)]
    if arguments.n < 1:
        raise MusicError("-n must be 1 or more")
    inputs = [name for name in (arguments.prompts, arguments.plan) if name]
    check_delivery(arguments, inputs, len(prompts) * arguments.n)
    first_suffix = Path(arguments.output[0]).suffix.lower() if arguments.output else ""
    is_sound = first_suffix in _SOUND_SUFFIXES if first_suffix else arguments.stems
    repeated = [prompt for prompt in prompts for _ in range(arguments.n)]
    deliver(_compose(repeated, "midi" if is_sound else "abc", arguments), arguments)


def _compose(prompts: list[Any], usual: str, arguments: argparse.Namespace) -> list["Piece"]:
    """Each prompt on the model that it asks for. Piece n has the seed `seed + n`."""
    from ..composing.choosing import model_for
    from ..composing.options import nth_options

    def model_of(prompt: Any) -> str:
        if arguments.plan:
            return arguments.model or prompt.kind
        if arguments.model or arguments.loop:
            return arguments.model or "midi"
        return model_for(prompt, usual, arguments.instruments)

    options: Any = options_of(arguments, "bars", "loop")
    load, pieces = cache(partial(load_composer, arguments)), list["Piece"]()
    for model, run in groupby(prompts, model_of):
        pieces += load(model).compose(list(run), **nth_options(options, len(pieces)))
    return pieces
