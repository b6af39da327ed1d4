"""Transposing instruments: how far each sounds from its page."""

import re

from ..core.abc_score import Tune, bar_numbers
from ..core.theory import MusicError

_SHIFTS = {"Bb": -2, "Eb": -9, "F": -7, "A": -3, "C": 0}
_PLAYERS = {
    "Bb": ("clarinet", "trumpet", "cornet", "soprano sax", "tenor sax"),
    "Eb": ("alto sax", "baritone sax", "tenor horn"),
    "F": ("horn", "french horn", "cor anglais"),
}
_SAXOPHONE = range(58, 90)  # as written: Bb3 to F6
_MOST_BARS_NAMED = 8


def sounding_shift(instrument: str, tune: Tune) -> int:
    """Sounding less written pitch. `instrument` is its key or its name."""
    name = re.sub(r"[\s-]*(?:flat|♭)", "b", instrument.strip().lower()).removesuffix("ophone")
    key = next((key for key, names in _PLAYERS.items() if name in names), name.capitalize())
    if key not in _SHIFTS:
        choices = (f"{key} ({', '.join(names)})" for key, names in _PLAYERS.items())
        raise MusicError(f"no part for {instrument!r}: choose from {', '.join(choices)}, A or C")
    if key != "Eb":
        return _SHIFTS[key]
    # A fiddle tune a sixth higher can pass the top of a saxophone, and a third lower, its bottom.
    shifts = _SHIFTS[key], _SHIFTS[key] + 12
    return min(shifts, key=lambda shift: len(_bars_out_of_reach(tune, shift)))


def _bars_out_of_reach(tune: Tune, shift: int) -> list[int]:
    """The number of the bar, for each note of the melody that a saxophone lacks."""
    melody = tune.voices[0]
    return [
        number
        for bar, number in zip(melody.bars, bar_numbers(melody.bars), strict=True)
        for note in bar.notes
        for pitch in note.pitches
        if pitch.midi + melody.transpose_in(bar) - shift not in _SAXOPHONE
    ]


def range_notes(tune: Tune, shift: int) -> list[str]:
    """What to tell a saxophonist, if the melody fits neither octave."""
    bars = list(dict.fromkeys(_bars_out_of_reach(tune, shift)))
    if not bars or (shift - _SHIFTS["Eb"]) % 12:
        return []
    named = ", ".join(map(str, bars[:_MOST_BARS_NAMED])) + ", ..." * (len(bars) > _MOST_BARS_NAMED)
    return [f"past a saxophone's range, so to be played in another octave: bar {named}"]
