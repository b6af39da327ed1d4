"""How full each section of a song is, and how much each part does in it."""

from bisect import bisect_right
from collections.abc import Sequence
from statistics import fmean, median

from .midi_song import Song, SongBar
from .plan_model import Section
from .plan_terms import ENERGIES

SHARES_OF_PEAK = (0.55, 0.76, 0.92)  # where each level of energy gives way to the next
RESTING = 0.2  # the share of a section's bars, up to which a part only leads into the next
LESS, MORE = 0.72, 1.3  # beside a part's usual number of notes


def fullness(bars: Sequence[SongBar]) -> float:
    """It rises with the number of parts, and more slowly with their notes and their loudness."""
    phrases = [phrase for bar in bars for phrase in bar.phrases if phrase]
    return sum((sum(phrase[3::4]) + len(phrase) / 2) ** 0.4 for phrase in phrases) / len(bars)


def measure_sections(song: Song) -> tuple[Section, ...]:
    """The song's own sections, with their energy and each part's effort."""
    stretches = [song.bars[bars.start : bars.stop] for _, bars in song.section_bars()]
    if not stretches:
        return ()
    fullnesses = [fullness(bars) for bars in stretches]
    peak = max(fullnesses) or 1
    energies = [ENERGIES[bisect_right(SHARES_OF_PEAK, own / peak)] for own in fullnesses]
    efforts = zip(*(_efforts(stretches, part) for part in range(len(song.parts))), strict=True)
    return tuple(
        Section(*span, energy, efforts=own)
        for span, energy, own in zip(song.sections, energies, efforts, strict=True)
    )


def _efforts(stretches: Sequence[Sequence[SongBar]], part: int) -> list[str]:
    sizes = [[len(bar.phrases[part]) for bar in bars] for bars in stretches]
    amounts = [fmean(own) if fmean(map(bool, own)) > RESTING else 0 for own in sizes]
    usual = median([amount for amount in amounts if amount] or [1])
    words = ("less", "usual", "more")
    return [words[bisect_right((LESS, MORE), a / usual)] if a else "rest" for a in amounts]


def measure_arc(sections: Sequence[Section]) -> str:
    """Whether the last third of a piece is clearly fuller or thinner than the first."""
    levels = [ENERGIES.index(s.energy or "high") for s in sections for _ in range(s.bars)]
    third = max(len(levels) // 3, 1)
    rise = fmean(levels[-third:]) - fmean(levels[:third])
    return "builds" if rise >= 1 else "fades" if rise <= -0.8 else "steady"
