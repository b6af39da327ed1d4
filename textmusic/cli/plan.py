"""`textmusic plan`."""

import argparse

from .shared import Commands, add_command, add_model_options, load_composer, options_of


def add_commands(commands: Commands) -> None:
    plan = add_command(
        commands, "plan", "write the plan of an arrangement or a tune, to edit", _plan
    )
    source = plan.add_mutually_exclusive_group(required=True)
    source.add_argument("prompt", nargs="?")
    source.add_argument("--of", metavar="FILE", help="measure the plan of this music instead")
    plan.add_argument("-o", "--output", help="a .toml file (default: print it)")
    plan.add_argument("--bars", type=int, help="the length")
    plan.add_argument("--loop", action="store_true", default=None, help="with no ending")
    add_model_options(plan, live=True)


def _plan(arguments: argparse.Namespace) -> None:
    from ..composing.choosing import model_for
    from ..files import require_writable
    from ..pieces.piece import Piece
    from ..pieces.plan import checked_plan_path

    if arguments.output:
        require_writable(checked_plan_path(arguments.output), filter(None, [arguments.of]))
    if arguments.of:
        plan = Piece.load(arguments.of).plan
    else:
        options = options_of(arguments, "bars", "loop")
        usual = (
            "midi" if arguments.loop else model_for(arguments.prompt, "midi", arguments.instruments)
        )
        plan = load_composer(arguments, usual).plan(arguments.prompt, **options)
    if arguments.output:
        plan.save(arguments.output)
    print(plan, end="")
