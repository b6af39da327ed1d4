"""Splicing ornaments and a second voice into ABC text. All else stays as it was typed."""

import re
from collections.abc import Iterator, Sequence
from copy import deepcopy
from itertools import groupby

from ..core.abc_book import Splice, only_tune, spliced
from ..core.abc_notation import BarText, usual_unit, voice_field, voice_text
from ..core.abc_reader import read_tune
from ..core.abc_score import Bar, Note, Voice
from ..core.abc_voice import SYMBOL
from .tune_ornaments import Added

_LAYOUT = re.compile(r"(?m)^%%(?:score|staves)[^%\r\n]*")
_OF_A_NOTE = ("graces", "mark", "note", "stack")
_KEY_FIELD = re.compile(r"(?m)^[ \t]*K:.*\n")


def with_ornaments(text: str, added: Sequence[Added]) -> str:
    bars, splices = read_tune(text).bars, list[Splice]()
    for index, own in groupby(added, lambda each: each.bar):
        splices += _ornament_splices(text, bars[index], {each.place: each.note for each in own})
    return spliced(text, splices)


def _ornament_splices(text: str, bar: Bar, added: dict[int, Note]) -> Iterator[Splice]:
    speller = BarText(bar)
    for place, old in enumerate(bar.notes):
        if new := added.get(place):
            # A grace note's accidental would reach the user's later notes, so none may need one.
            graces = "".join(map(deepcopy(speller).pitch, new.graces))
            graces = "" if re.search("[_=^]", graces) else graces
            symbols = [m for m in SYMBOL.finditer(text, *old.span) if m.lastgroup in _OF_A_NOTE]
            start = symbols[0].start()
            # New marks go after the note's long ones, and before its short ones.
            stop = next(m.start() for m in symbols if m[0][0] not in "{!+")
            before = "(" * new.slurs_opened + f"{{{graces}}}" * bool(graces)
            yield start, stop, before + text[start:stop] + speller.decorations(new)
            yield old.span[1], old.span[1], ")" * new.slurs_closed
        for pitch in old.graces + old.pitches:
            speller.pitch(pitch)


def with_voice(text: str, voice: Voice) -> str:
    """`voice` goes after all of the melody, which becomes voice 1 if it has no name."""
    tune, source = read_tune(text), only_tune(text)
    end, melody = source.start + len(source.text.rstrip()), tune.voices[0]
    number = 3 if melody.identifier == "2" else 2
    unit = usual_unit(tune)
    lines = [voice_field(number, voice, named=False), f"L:{unit / 4}"]
    lines += voice_text(voice, unit, tune.bars[-1])
    splices = [(end, end, "\n" + "\n".join(lines))]
    if layout := _LAYOUT.search(text):
        splices.append((layout.end(), layout.end(), f" {number}"))
    if not re.search(r"(?m)(?:^|\[)V:", source.text) and (
        key := _KEY_FIELD.search(text, source.start)
    ):
        splices.append((key.end(), key.end(), "V:1\n"))
    return spliced(text, splices)
