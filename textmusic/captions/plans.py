"""Captions for arrangements, each with the plan that the model should write for it."""

from dataclasses import replace
from random import Random
from typing import Any, NamedTuple

from ..core.instruments import RANKS
from ..core.plan_model import Plan
from .brief import Way
from .imagining import imagine
from .matching import observe
from .plan_prose import describe_plan
from .sentences import write_caption

__all__ = ["Captioned", "caption_imagined", "caption_measured", "describe_plan"]


class Captioned(NamedTuple):
    text: str
    plan: Plan
    said: frozenset[str | Way]  # as `Brief.said` gives it


def caption_measured(measured: Plan, context: dict[str, Any], rng: Random) -> Captioned:
    """A caption that is true of real music, and its plan with only the marks that it implies."""
    brief = observe(measured, context, rng)
    parts = tuple(player.part() for player in brief.players)
    plan = replace(measured, parts=parts, traits=brief.traits)
    return Captioned(write_caption(brief, rng), plan, brief.said())


def caption_imagined(rng: Random) -> Captioned:
    """Something that a person might ask for, and a plan that would answer it."""
    brief = imagine(rng)
    players = sorted(brief.players, key=lambda one: (RANKS[one.instrument], one.role != "melody"))
    parts = tuple(player.part() for player in players)
    plan = Plan(brief.key, brief.meter, brief.tempo, parts, traits=brief.traits)
    return Captioned(write_caption(brief, rng), plan, brief.said())
