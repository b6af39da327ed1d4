"""Reading a prompt and its options into one job for a model."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from ..core.abc_plan import TunePlan, request_for_tune
from ..core.plan_model import Plan
from ..core.plan_request import request_for_plan, unconstrained
from ..core.prompt_reader import read_request
from ..core.request import Request
from ..engine.model import Decoding, Model
from ..pieces.measure import measure
from ..pieces.piece import Piece
from ..pieces.report import Report
from .options import DECODING_OPTIONS, REQUEST_OPTIONS, SAMPLING_OPTIONS, given_options, picked

# An arrangement's edit has no plan to carry the prompt's meaning, so it is guided towards it.
EDIT_GUIDANCE = 2.5
# "Add bass to my piano part" asks for no piano.
_OWN_MUSIC = re.compile(
    r"(?i)\b(?:to|for|under|behind|over|around|accompany|back|keep) (?:my|the|this|our)"
    r"(?: (?!with\b|and\b|in\b|at\b|as\b)[\w-]+){1,3}"
)


@dataclass
class Job:
    """
    Attributes:
        asked: What the result is measured against, whether or not decoding enforces it.
    """

    decoding: Decoding
    asked: Request
    constrain: bool
    check_copying: bool

    def report(self, piece: Piece) -> Report:
        items, unheeded = measure(piece, self.asked), list(self.asked.unheeded)
        return Report(self.decoding.prompt, self.decoding.seed, items, unheeded=unheeded)

    def keep_plan(self, plan: Plan) -> None:
        """Later draws are written under the first one's plan, and all are measured against it."""
        self.decoding.asking(plan=plan)
        self.asked = replace(self.asked, plan=plan)


def read_job(
    model: Model,
    prompt: str | Plan | TunePlan,
    options: Mapping[str, Any],
    stated: str | None = None,
) -> Job:
    """`stated` is the text that rules read, where that is not the whole prompt."""
    given = given_options(options)
    constrain, request_options = given.get("constrain", True), picked(given, REQUEST_OPTIONS)
    loosened: Callable[[Request], Request] = unconstrained
    if isinstance(prompt, TunePlan):
        asked, prompt = request_for_tune(prompt, **request_options), prompt.caption
        loosened = partial(replace, holds_to_plan=False)
    elif isinstance(prompt, Plan):
        asked, prompt = request_for_plan(prompt, **request_options), prompt.prompt
    else:
        asked = read_request(prompt if stated is None else stated, model.kind, **request_options)
    enforced = asked if constrain else loosened(asked)
    sampling = replace(model.sampling, **picked(given, SAMPLING_OPTIONS))
    decoding = Decoding(model, prompt, enforced, sampling, **picked(given, DECODING_OPTIONS))
    return Job(decoding, asked, constrain, given.get("check_copying", True))


def read_edit(
    model: Model, prompt: str, options: Mapping[str, Any], stated: str | None = None
) -> Job:
    """A job whose prompt may speak of the user's own music."""
    model.require_grammar("edit")
    if model.format.follows_plans and options.get("guidance") is None:
        options = {**options, "guidance": max(model.sampling.guidance, EDIT_GUIDANCE)}
    return read_job(
        model, prompt, options, _OWN_MUSIC.sub(";", prompt) if stated is None else stated
    )
