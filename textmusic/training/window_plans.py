"""The plan that a training window is shown under: its caption, and a cue for each of its bars."""

from collections.abc import Sequence
from dataclasses import replace
from random import Random
from typing import Any

from ..captions.plans import caption_measured
from ..core.midi_song import Song
from ..core.plan_energy import measure_sections
from ..core.plan_measure import measure_manner, measure_plan, measure_traits
from ..core.plan_model import Plan
from ..core.plan_onsets import playing_of
from ..core.plan_tokens import Cue, section_cues
from ..core.vocabulary import Vocabulary

MEASURED_BARS = 8  # about as many as fit the context
# The chance that a manner is given although the caption does not say it. One is drawn for each
# window: a plan from words has few manners, and a plan from a piece has them all.
GIVEN_SHARES = (0.0, 0.2, 0.5, 0.8, 1.0)
UNSAID_SHARE = 0.1  # of sections, for each of their energy and efforts


class WindowPlan:
    """`song` is whole, so that a section is measured beside the others."""

    def __init__(self, song: Song, bars: range, context: dict[str, Any], rng: Random) -> None:
        self.song, self.bars, self.rng = song, bars, rng
        opening = song.select(range(len(song.parts)), bars.start, bars.start + MEASURED_BARS)
        self.measured = replace(measure_plan(opening), sections=())
        self.caption, self.said, _ = caption_measured(self.measured, context, rng)

    def cues(self, vocabulary: Vocabulary, order: Sequence[int]) -> list[Cue]:
        """For the window's bars, with the parts in `order`."""
        song, rng, given_share = self.song, self.rng, self.rng.choice(GIVEN_SHARES)
        cues: list[Cue] = []
        for section, (_, bars) in zip(measure_sections(song), song.section_bars(), strict=True):
            shown = range(max(bars.start, self.bars.start), min(bars.stop, self.bars.stop))
            if not shown:
                continue
            if rng.random() < UNSAID_SHARE:
                section = replace(section, energy=None)
            if rng.random() < UNSAID_SHARE:
                section = replace(section, efforts=())
            plan = self._as_played(shown[:MEASURED_BARS], given_share)
            own = section_cues(vocabulary, plan, section)
            cues += own[shown.start - bars.start : shown.stop - bars.start]
        return [cue._replace(parts=tuple(cue.of(part) for part in order)) for cue in cues]

    def _as_played(self, shown: range, given_share: float) -> Plan:
        """What the caption speaks of, and some of the rest, as it is played in these bars."""
        bars = self.song.bars[shown.start : shown.stop]

        def given(measured: dict[str, str], said: Any) -> dict[str, str]:
            return {
                n: v for n, v in measured.items() if n in said or self.rng.random() < given_share
            }

        parts = []
        for number, part in enumerate(self.said.parts):
            manner = measure_manner(playing_of(bars, number), part.instrument, part.role)
            parts.append(replace(part, manner=given(manner, part.manner)))
        traits = given(measure_traits(self.song.parts, bars), self.said.traits)
        return replace(self.said, parts=tuple(parts), traits=traits)
