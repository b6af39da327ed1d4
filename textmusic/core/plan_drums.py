"""The patterns of a drum kit and of hand percussion, named from where their hits fall."""

from .plan_onsets import Playing

# General MIDI drum keys.
KICKS = (35, 36)
RIM, CLAP = 37, 39
SNARES = (RIM, 38, CLAP, 40)
HI_HATS, OPEN_HI_HAT, RIDES = (42, 44, 46), 46, (51, 53, 59)
PEDAL_HI_HAT = 44
TOMS = (41, 43, 45, 47, 48, 50)
HAND_KEYS = {
    "hand drums": (60, 61, 62, 63, 64, 65, 66),
    "shaker": (69, 70, 82),
    "tambourine": (54,),
    "blocks and bells": (56, 67, 68, 75, 76, 77, 80, 81),
}
ABSENT = 0.4  # hits a bar, below which a drum only adds accents


def kit_manner(kit: Playing) -> dict[str, str]:
    manner = {"kick": _kick(kit.only(KICKS)), "snare": _snare(kit.only(SNARES))}
    manner["cymbal"] = _cymbal(kit)
    colours = {"toms": kit.only(TOMS).rate > 0.7}
    colours["claps"] = _is_present(kit.only([CLAP]), 0.9)
    colours["rim"] = _is_present(kit.only([RIM]), 0.9)
    colour = next((name for name, present in colours.items() if present), None)
    return manner | ({"pattern": colour} if colour else {})


def hand_pattern(percussion: Playing) -> str:
    return max(HAND_KEYS, key=lambda name: percussion.only(HAND_KEYS[name]).rate)


def _is_present(drum: Playing, hits_a_bar: float = ABSENT) -> bool:
    return len(drum.onsets) >= hits_a_bar * drum.bars


def _on_beats(drum: Playing) -> float:
    """The share of all beats that have a hit."""
    return sum(onset.offset == 0 for onset in drum.onsets) / drum.beats


def _kick(kick: Playing) -> str:
    if not _is_present(kick):
        return "none"
    if kick.rate >= 1.8:
        return "double"
    if _on_beats(kick) >= 0.88:
        return "four on the floor"
    downbeats = sum(onset.beat == onset.offset == 0 for onset in kick.onsets)
    if downbeats < 0.3 * kick.bars and kick.share(lambda onset: onset.offset == 0) > 0.6:
        return "one drop"
    if downbeats > 0.75 * len(kick.onsets):
        return "downbeat"
    # A pickup into beat 1 or 3 still counts as playing on them.
    strong_beats = sum(onset.offset == onset.beat % 2 == 0 for onset in kick.onsets)
    sixteenths = kick.share(lambda onset: onset.offset in (3, 9))
    return (
        "one and three" if strong_beats >= 0.42 * kick.beats and sixteenths < 0.2 else "syncopated"
    )


def _snare(snare: Playing) -> str:
    if not _is_present(snare):
        return "none"
    if _on_beats(snare) >= 0.85 and snare.rate < 1.3:
        return "double time"
    if snare.rate >= 0.8 and snare.share(lambda onset: onset.offset == 6) > 0.8:
        return "double time"
    if snare.rate >= 1.05:
        return "busy"
    if snare.rate < 0.42 and snare.share(lambda onset: (onset.beat, onset.offset) == (2, 0)) >= 0.6:
        return "half time"
    on_weak_beats = snare.share(lambda onset: onset.offset == 0 and onset.beat > 0)
    return "backbeat" if on_weak_beats >= 0.6 else "syncopated"


def _cymbal(kit: Playing) -> str:
    cymbals = kit.only((*HI_HATS, *RIDES))
    if cymbals.rate < 0.35:
        return "none"
    if len(kit.only(RIDES).onsets) > 0.6 * len(cymbals.onsets):
        return "ride"
    open_hats = kit.only([OPEN_HI_HAT])
    for hits in (cymbals, open_hats):
        if hits.rate > 0.7 and hits.share(lambda onset: onset.offset == 6) > 0.8:
            return "offbeat"
    return "quarters" if cymbals.rate < 1.35 else "eighths" if cymbals.rate < 2.7 else "sixteenths"
