"""Whether an arrangement keeps to the plain facts of a listener's description."""

from textmusic.core.instruments import DRUMS, HAND_PERCUSSION, PERCUSSION
from textmusic.publishing.results import Result, share

from .parts import Band
from .trial import BARS, Case, Trial, read_cases, side_by_side

BASSES = ("bass", "contrabass", "tuba")
FACTS = ("drums", "bass", "instruments", "out_of_place", "tempo", "meters")


def _plays(band: Band, names: tuple[str, ...] | list[str]) -> bool:
    """In two bars or more. Hand percussion is heard from the kit's track too."""
    parts = [part for part in band.parts if part.instrument in names]
    bars = {bar for part in parts for bar in part.heard_in}
    if PERCUSSION in names:
        kit = (note for part in band.named([DRUMS]) for note in part.notes)
        bars |= {note.bar for note in kit if note.pitch in HAND_PERCUSSION}
    return len(bars) >= min(2, band.bars)


def _keeps(band: Band, fact: str, case: Case) -> bool:
    stated, heard = case[fact], {part.instrument for part in band.parts}
    match fact:
        case "drums" | "bass":
            own = [part.instrument for part in band.named(BASSES if fact == "bass" else [DRUMS])]
            return _plays(band, own) if stated else not own
        case "instruments":
            return all(_plays(band, names) for names in stated)
        case "out_of_place":
            return heard.isdisjoint(stated)
        case "tempo":
            return bool(stated[0] <= band.tempo <= stated[1])
        case _:
            return all(str(meter) in stated for meter in band.meters)


def kept_facts(case: Case, band: Band | None) -> dict[str, bool]:
    """Only those that the description states."""
    stated = [fact for fact in FACTS if case[fact] not in (None, [])]
    return {fact: band is not None and _keeps(band, fact, case) for fact in stated}


def _results(cases: list[Case], bands: list[Band | None]) -> list[Result]:
    kept = [kept_facts(case, band) for case, band in zip(cases, bands, strict=True)]
    whole = [bool(band) and all(own.values()) for own, band in zip(kept, bands, strict=True)]
    results = share("breaks no fact", whole)
    results += share("refused or failed", [band is None for band in bands])
    for fact in FACTS:
        broken = [not own[fact] for own in kept if fact in own]
        results += share(f"broken: {fact.replace('_', ' ')}", broken)
    return results


def descriptions(trial: Trial) -> str:
    held_out = trial.experiment.split == "test"
    cases = read_cases("musiccaps" if held_out else "musiccaps-development")[: trial.limit]
    prompts = [case["prompt"] for case in cases]
    return side_by_side(
        {
            mode: _results(cases, trial.bands(prompts, bars=BARS, **options))
            for mode, options in trial.modes.items()
        }
    )
