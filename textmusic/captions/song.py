"""A caption for a song, where its plan is not needed as well."""

from dataclasses import replace
from random import Random
from typing import Any

from ..core.midi_song import Song
from ..core.plan_measure import measure_plan
from .plans import caption_measured

CAPTIONED_BARS = 32  # from the middle of a longer song


def song_caption(song: Song, context: dict[str, Any], rng: Random) -> str:
    start = max(len(song.bars) - CAPTIONED_BARS, 0) // 2
    heard = song.bars[start : start + CAPTIONED_BARS]
    playing = [part for part in range(len(song.parts)) if any(bar.phrases[part] for bar in heard)]
    excerpt = song.select(playing, start, start + CAPTIONED_BARS) if playing else song
    return caption_measured(replace(measure_plan(excerpt), sections=()), context, rng).text
