"""Listening votes as pairs of examples, the preferred one first."""

import logging
from collections import Counter
from collections.abc import Sequence
from random import Random
from typing import Any

from ..core.formats import FORMATS
from ..core.theory import MusicError
from ..data.store import Row
from ..data.votes import Vote, voted_music
from .examples import Example
from .setup import Built, examples_class

log = logging.getLogger(__name__)

Preference = tuple[Example, Example]


def read_preferences(votes: Sequence[Vote], question: str, built: Built) -> list[Preference]:
    """Votes hold music, not tokens, so they can tune any model of their kind."""
    preferences, left_out = [], Counter[str]()
    for number, vote in enumerate(votes):
        try:
            preferences.append(_preference(vote, question, built, number))
        except MusicError as error:
            left_out[str(error)] += 1
    reasons = "; ".join(f"{count} left out: {why}" for why, count in left_out.most_common())
    if len(preferences) < 2:
        raise MusicError(f"tuning needs two votes or more, and has {len(preferences)}. {reasons}")
    log.info(f"tuning on {len(preferences)} of {len(votes)} votes. {reasons}")
    return preferences


def _preference(vote: Vote, question: str, built: Built, seed: int) -> Preference:
    config = built.model.config
    music_format = FORMATS[config.music_format]
    if vote.get("test") != "settings":
        raise MusicError("not a choice between two composed pieces")
    if (winner := vote.get(question)) not in (0, 1):
        raise MusicError("no winner")
    sides = vote["sides"][winner], vote["sides"][1 - winner]
    rows: Any = [Row("", voted_music(side, music_format)) for side in sides]
    examples = examples_class(config.music_format)(rows, built.vocabulary, config.context_size)
    caption = music_format.caption(vote["prompt"])
    # An arrangement gives one window. One seed for both sides takes it from a like place.
    won, lost = (examples.draw(side, Random(seed), plain=True) for side in (0, 1))
    return won._replace(caption=caption), lost._replace(caption=caption)
