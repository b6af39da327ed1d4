"""One player's part of a score."""

from copy import deepcopy
from dataclasses import replace

from ..core.abc_form import parts_of
from ..core.abc_jumps import jump_named
from ..core.abc_score import Bar, Note, Tune, Voice
from ..core.theory import MusicError


def part_of(tune: Tune, wanted: int | str) -> Tune:
    """With the tempos, labels and jumps that the score has only over another stave."""
    voices = deepcopy(_chosen(tune, str(wanted).strip().casefold()))
    for other in tune.voices:
        if len(other.bars) == len(voices[0].bars):
            for bar, cue in zip(voices[0].bars, other.bars, strict=True):
                _take_directions(bar, cue)
    return replace(tune, voices=voices)


def _chosen(tune: Tune, wanted: str) -> list[Voice]:
    parts = dict(enumerate(parts_of(tune), 1))
    names = {number: voices[0].name for number, voices in parts.items()}
    found = [n for n, name in names.items() if wanted in (str(n), name.casefold())]
    found = found or [n for n, name in names.items() if wanted and wanted in name.casefold()]
    if len(found) != 1:
        listing = "; ".join(f"{number} {name}".strip() for number, name in names.items())
        problem = f"{len(found)} parts are {wanted!r}" if found else f"no part {wanted!r}"
        raise MusicError(f"{problem}: choose one by number or name ({listing})")
    return parts[found[0]]


def _take_directions(bar: Bar, cue: Bar) -> None:
    """One from the middle of a bar goes to its start, or a jump to its end."""
    if not any(note.tempo for note in bar.notes):
        bar.tempo = bar.tempo or cue.tempo or next((n.tempo for n in cue.notes if n.tempo), None)
    bar.part = bar.part or cue.part
    bearers: list[Bar | Note] = [bar, *bar.notes]
    sources: list[Bar | Note] = [*cue.notes, cue]
    shown = {jump_named(text) for each in bearers for text in each.marks + each.words}
    for source in sources:
        target = bar.notes[0] if source is cue.notes[0] else bar
        target.marks += tuple(m for m in source.marks if jump_named(m) not in (None, *shown))
        target.words += tuple(w for w in source.words if jump_named(w) not in (None, *shown))
