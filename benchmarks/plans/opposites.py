"""Whether two prompts that differ only in a pair of opposites give pieces that differ that way."""

import re
from collections.abc import Callable, Sequence
from math import log2
from statistics import fmean

from textmusic.publishing.results import Result, share

from .parts import BEAT, Band, Part
from .pitched_ways import lateness, median_length
from .trial import BARS, Case, Trial, side_by_side

Parts = Sequence[Part]
_CHOICE = re.compile(r"\{(.*?)\|(.*?)\}")


def _density(parts: Parts) -> float:
    return log2(sum(len(part.onsets) for part in parts) * BEAT / parts[0].band.lines[-1])


def _velocity(parts: Parts) -> float:
    return fmean(note.velocity for part in parts for note in part.notes)


def _pitch(parts: Parts) -> float:
    return fmean(note.pitch for part in parts for note in part.notes)


# What is greater for the second of each pair, and the least gap that is plain to hear.
SCALES: dict[str, tuple[Callable[[Parts], float], float]] = {
    "sparse and busy": (_density, log2(1.5)),
    "soft and loud": (_velocity, 16),
    "low and high": (_pitch, 5),
    "short and held": (lambda parts: log2(median_length(parts)), 1),
    "straight and swung": (lateness, 0.5),
}


def wordings(prompt: str) -> tuple[str, str]:
    """The two prompts that one with "{this|that}" in it stands for."""
    return _CHOICE.sub(r"\1", prompt), _CHOICE.sub(r"\2", prompt)


def gap(case: Case, first: Band | None, second: Band | None) -> float:
    """Nothing, unless both have a musical part to compare. With no instrument named, all count."""
    values = []
    for band in (first, second):
        parts = [] if band is None else _compared(band, case["instruments"])
        if not any(part.is_musical for part in parts):
            return 0
        values.append(SCALES[case["way"]][0](parts))
    return values[1] - values[0]


def _compared(band: Band, instruments: Sequence[str]) -> Parts:
    return band.named(instruments) if instruments else band.pitched


def _results(trial: Trial, **options: object) -> list[Result]:
    """Both of a pair have the same seed."""
    cases = [case for own in trial.cases("opposites").values() for case in own]
    sides = zip(*(wordings(case["prompt"]) for case in cases), strict=True)
    firsts, seconds = (trial.bands(prompts, bars=BARS, **options) for prompts in sides)
    gaps = [
        (case["way"], gap(case, *pair)) for case, *pair in zip(cases, firsts, seconds, strict=True)
    ]
    results = share("all pairs", [size > 0 for _, size in gaps])
    for way, (_, plain) in SCALES.items():
        own = [size for name, size in gaps if name == way]
        results += share(way, [size > 0 for size in own])
        results += share(f"{way}, by a plain margin", [size >= plain for size in own])
    return results


def opposites(trial: Trial) -> str:
    return side_by_side({mode: _results(trial, **options) for mode, options in trial.modes.items()})
