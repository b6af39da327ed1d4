"""Examples of writing a plan from a caption. They hold no notes, so they are short and cheap."""

from dataclasses import replace
from random import Random
from typing import Any

from ..captions.plans import Captioned, caption_imagined, caption_measured
from ..core.grammar import Header
from ..core.midi_song import Song
from ..core.plan_measure import measure_plan
from ..core.plan_tokens import plan_tokens
from ..core.theory import Key
from ..core.vocabulary import Vocabulary
from .bands import choose_band, window_start
from .examples import Example

WITH_FORM = 0.4  # the share of real songs' plans that go on to their sections
MOST_SECTIONS = 12
MEASURED_BARS = 8


def imagined_plan(vocabulary: Vocabulary, rng: Random) -> Example:
    """A plan from the table of styles, which reaches styles that the corpus has no music for."""
    return _example(vocabulary, caption_imagined(rng), rng)


def measured_plan(
    vocabulary: Vocabulary, whole: Song, context: dict[str, Any], rng: Random
) -> Example:
    start = window_start(whole, "section", rng)
    if rng.random() < WITH_FORM:
        plan = measure_plan(choose_band(whole, rng, derive=True, heard=slice(None)))
        plan = replace(plan, sections=plan.sections[:MOST_SECTIONS])
    else:
        window = whole.select(range(len(whole.parts)), start, start + MEASURED_BARS)
        plan = replace(measure_plan(choose_band(window, rng, derive=True)), sections=())
    return _example(vocabulary, caption_measured(plan, context, rng), rng)


def _example(vocabulary: Vocabulary, captioned: Captioned, rng: Random) -> Example:
    plan = captioned.plan
    key = plan.key or Key(rng.randint(-4, 5))  # it is written before the band turns out to be drums
    header = Header(key, plan.meter, plan.tempo).tokens("plan")
    task = header.index(("task", "plan"))  # which is told to the model, and not for it to choose
    tokens, said = [*header, *plan_tokens(plan)], captioned.said
    stressed = [place for place, token in enumerate(tokens) if token in said or token[0] in said]
    return Example(vocabulary.encode(tokens), captioned.text, frozenset({task}), stressed=stressed)
