"""Whether a named instrument plays in the way that a prompt asks."""

from collections.abc import Sequence

from textmusic.publishing.results import Result, markdown, mean, share

from . import drum_ways, pitched_ways
from .parts import Band, Part, fraction
from .trial import BARS, Case, Trial, side_by_side

JUDGES = pitched_ways.JUDGES | drum_ways.JUDGES
ENOUGH = 0.7  # of pieces, for a way to count as followed
# Genres in which a way should be commoner than in the rest, if its judge is right.
EXPECTED = {
    "swung": ("swing", "blues"),
    "offbeat chords": ("reggae", "ska"),
    "power chords": ("hard rock", "heavy metal", "thrash metal", "punk", "grunge"),
    "strumming": ("country", "folk"),
    "pads": ("pop ballad", "new age"),
    "walking bass": ("swing",),
    "eighth-note bass": ("punk", "new wave"),
    "octave bass": ("disco", "synthpop"),
    "syncopated bass": ("funk", "latin", "salsa"),
    "root-and-fifth bass": ("country", "polka", "bossa nova"),
    "seventh chords": ("jazz", "bossa nova"),
    "one-chord vamp": ("funk", "techno"),
    "four on the floor": ("disco", "house", "eurodance"),
    "backbeat": ("rock", "hard rock"),
    "one drop": ("reggae",),
    "double kick": ("heavy metal", "thrash metal"),
    "sixteenth hi-hats": ("disco", "funk"),
    "offbeat hi-hats": ("house", "eurodance", "techno"),
    "ride cymbal": ("jazz", "swing"),
    "claps": ("house", "eurodance"),
    "cross-stick": ("bossa nova", "pop ballad"),
}


def plays(part: Part, way: str) -> bool:
    return part.is_musical and JUDGES[way](part)


def follows(band: Band | None, way: str, instruments: Sequence[str]) -> bool:
    """Of two guitars, either will do."""
    return band is not None and any(plays(part, way) for part in band.named(instruments))


def _real_outcomes(bands: Sequence[Band], cases: list[Case]) -> list[bool]:
    """For each real part on an instrument that these prompts name."""
    named = [name for case in cases for name in case["instruments"]]
    return [plays(part, cases[0]["way"]) for band in bands for part in band.named(named)]


def _results(trial: Trial, **options: object) -> list[Result]:
    by_way, results, rates = trial.cases("ways"), [], []
    prompts = [case["prompt"] for cases in by_way.values() for case in cases]
    bands = iter(trial.bands(prompts, bars=BARS, **options))
    for way, cases in by_way.items():
        followed = [follows(next(bands), way, case["instruments"]) for case in cases]
        results += share(way, followed)
        rates.append(fraction(followed))
    return results + _summary(rates)


def _summary(rates: list[float]) -> list[Result]:
    enough = [rate >= ENOUGH for rate in rates]
    return mean("mean of the ways", rates, "share") + share(f"ways at {ENOUGH:.0%} or more", enough)


def ways(trial: Trial) -> str:
    columns = {mode: _results(trial, **options) for mode, options in trial.modes.items()}
    real = [band for _, band in trial.real]
    chance = [
        result
        for way, cases in trial.cases("ways").items()
        for result in share(way, _real_outcomes(real, cases))
    ]
    columns["Real parts, by chance"] = chance + _summary([result.value for result in chance])
    return side_by_side(columns)


def judges(trial: Trial) -> str:
    """How often each judge fires on real parts, and in the genres that are known for its way."""
    rows = [["Way", "All real parts", "Known for it", "There"]]
    for way, cases in trial.cases("ways").items():
        known = EXPECTED.get(way, ())
        everywhere = [band for _, band in trial.real]
        there = [band for genres, band in trial.real if set(genres) & set(known)]
        outcomes = (_real_outcomes(bands, cases) for bands in (everywhere, there))
        usual, special = (f"{fraction(own):.0%} of {len(own)}" if own else "" for own in outcomes)
        rows.append([way, usual, ", ".join(known), special])
    return markdown(rows)
