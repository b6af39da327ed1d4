"""The request for notes under a plan that has already been written."""

from dataclasses import replace
from typing import Any

from .plan_model import Plan
from .prompt_reader import read_request
from .request import Request
from .theory import Key, MusicError


def request_for_plan(plan: Plan, **options: Any) -> Request:
    """`key`, `meter`, `tempo` and `loop` take the place of the plan's own.

    The plan decides all that it can hold. Its prompt is read again only for the rest, such as a
    range, and for whether a key was asked for, which then has to be heard as well as written.
    """
    options = {name: value for name, value in options.items() if value is not None}
    if refused := sorted({"bars", "instruments"} & set(options)):
        raise MusicError(f"a plan has its own {refused[0]}: change them in the plan")
    plan = _overridden(plan, read_request("", "midi", **options), options)
    said = read_request(plan.prompt, "midi")
    key = plan.key if said.modes or "key" in options else None
    return Request(
        tonic=key.tonic if key else None,
        modes=(key.mode,) if key else (),
        key_implied=said.key_implied,
        meters=(plan.meter,),
        tempo=(plan.tempo, plan.tempo),
        bars=plan.bars,
        instruments=tuple((name,) for name in plan.players),
        more_instruments=False,
        pitch_range=said.pitch_range,
        range_of=said.range_of,
        loop=plan.loop,
        quantize=options.get("quantize", said.quantize),
        unheeded=said.unheeded,
        plan=plan,
    )


def _overridden(plan: Plan, given: Request, options: dict[str, Any]) -> Plan:
    if given.tonic is not None and plan.key:
        shift = given.tonic - plan.key.tonic
        sections = tuple(section.transposed(shift) for section in plan.sections)
        plan = replace(plan, key=Key(given.tonic, given.modes[0]), sections=sections)
    meter = given.meters[0] if given.meters else plan.meter
    tempo = given.tempo[0] if given.tempo else plan.tempo
    return replace(plan, meter=meter, tempo=tempo, loop=options.get("loop", plan.loop))


def unconstrained(request: Request) -> Request:
    """All that was stated is left to the model, but for a plan and how it is played."""
    return Request(
        caption=request.caption, plan=request.plan, holds_to_plan=False, quantize=request.quantize
    )
