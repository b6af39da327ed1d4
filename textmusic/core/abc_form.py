"""Keeping voices together: they share one form, and their bars start at the same time."""

import re
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

from .abc_jumps import Jump, jump_named
from .abc_score import Bar, Note, Tune, Voice, clef_octaves

_MELODY = re.compile(r"(?i)(?<!counter.)\b(?:melod[yi]\w*|tune|lead)\b")
_COUNTER_MELODY = re.compile(r"(?i)de?i?scant\b(?! rec)|counter.?melody|obb?ligato")
_RETURNS = {Jump.DA_CAPO, Jump.DAL_SEGNO}


def melody_rank(voice: Voice) -> int:
    """Lowest for the voice that is most plainly the melody."""
    names = f"{voice.name} {voice.identifier}"
    if voice.is_drums or not any(note.pitches for note in voice.notes()):
        return 3
    return 0 if _MELODY.search(names) else 2 if _COUNTER_MELODY.search(names) else 1


def put_melody_first(tune: Tune) -> None:
    """The staves keep their order."""
    if len(tune.voices) > 1 and (melody := min(tune.voices, key=melody_rank)) is not tune.voices[0]:
        number_staves(tune)
        melody.bars[0].tempo = melody.bars[0].tempo or tune.bars[0].tempo
        tune.voices.sort(key=lambda voice: voice is not melody)


def share_form(tune: Tune) -> None:
    """Parts, endings and jumps are often written in one voice only, and hold for all."""
    parallel = [voice for voice in tune.voices if len(voice.bars) == len(tune.bars)]
    _find_jumps(parallel)
    for voice in tune.voices:
        if len(voice.bars) != len(tune.bars):
            _find_jumps([voice])
    if len(parallel) > 1:
        fullest = max(parallel, key=_repeat_signs)
        for index, model in enumerate(fullest.bars):
            for bar in (voice.bars[index] for voice in parallel):
                bar.opens, bar.repeats, bar.ending = model.opens, model.repeats, model.ending
                bar.double, bar.part = model.double, tune.bars[index].part


def _repeat_signs(voice: Voice) -> int:
    return sum(bar.opens + bool(bar.repeats) + bool(bar.ending) for bar in voice.bars)


def _find_jumps(voices: list[Voice]) -> None:
    jumps = [set(bar.jumps) for bar in voices[0].bars]
    for voice in voices:
        for index, jump in _signs(voice.bars):
            if index < len(jumps):
                jumps[index].add(jump)
    returns = [index for index, here in enumerate(jumps) if here & _RETURNS]
    found = set[Jump]().union(*jumps)
    if returns and Jump.TO_CODA not in found:
        # The same sign marks where to leave for the coda, and the coda itself.
        codas = [index for index, here in enumerate(jumps) if Jump.CODA in here]
        if codas and 0 < codas[0] <= returns[-1] < codas[-1]:
            jumps[codas[0] - 1].add(Jump.TO_CODA)
            jumps[codas[0]].remove(Jump.CODA)
    if returns and Jump.FINE not in found:
        for here, bar in zip(jumps, voices[0].bars, strict=True):
            if "fermata" in bar.marks:  # over a bar line, it is the older way to write a fine
                here.add(Jump.FINE)
    for voice in voices if found else ():
        for bar, here in zip(voice.bars, jumps, strict=True):
            bar.jumps = frozenset(here)


def _signs(bars: list[Bar]) -> Iterator[tuple[int, Jump]]:
    """Each jump, and its bar. A sign to jump to counts from the nearer bar line."""
    for index, bar in enumerate(bars):
        texts = [*(note.marks + note.words for note in bar.notes), bar.marks + bar.words]
        places = {jump_named(text): place for place, here in enumerate(texts) for text in here}
        for jump, place in places.items():
            if jump in (Jump.SEGNO, Jump.CODA):
                before = sum(note.length for note in bar.notes[:place])
                yield index + (2 * before >= bar.length), jump
            elif jump:
                yield index, jump


def lined_up(tune: Tune) -> Tune:
    """With unseen rests where a bar is too short, and would put its voice ahead of the others."""
    parallel = [voice for voice in tune.voices if len(voice.bars) == len(tune.bars)]
    if len(parallel) < 2:
        return tune
    lengths = [[bar.length for bar in voice.bars] for voice in parallel]
    if len({sum(own) for own in lengths}) == 1:  # at most, a bar line is out of place
        return tune
    longest = [max(column) for column in zip(*lengths, strict=True)]
    voices = [
        replace(voice, bars=list(map(padded, voice.bars, longest)))
        if len(voice.bars) == len(longest)
        else voice
        for voice in tune.voices
    ]
    return replace(tune, voices=voices)


def padded(bar: Bar, length: Fraction) -> Bar:
    missing = length - bar.length
    return replace(bar, notes=[*bar.notes, Note((), missing, hidden=True)]) if missing > 0 else bar


def parts_of(tune: Tune) -> list[list[Voice]]:
    """The voices, grouped by the player who reads them, in the order of the staves."""
    parts: dict[object, list[Voice]] = {}
    for index, voice in enumerate(tune.voices):
        alike = voice.is_drums, voice.transpose - 12 * clef_octaves(voice.clef), len(voice.bars)
        parts.setdefault((voice.stave[0], *alike) if voice.stave else index, []).append(voice)
    grouped = [sorted(voices, key=lambda voice: voice.stave or ()) for voices in parts.values()]
    if all(voice.stave for voice in tune.voices):
        grouped.sort(key=lambda voices: voices[0].stave or ())
    return grouped


def number_staves(tune: Tune, first: int = 0) -> int:
    """Give every voice its stave, with parts counted from `first`. Returns the next number."""
    parts = parts_of(tune)
    for part, voices in enumerate(parts, first):
        for voice in voices:
            voice.stave = part, voice.stave[1] if voice.stave else 0
    return first + len(parts)
