"""The notes that are heard where a score has an ornament, an articulation or grace notes."""

from collections.abc import Sequence
from itertools import cycle, islice, pairwise

from ..core.midi_performance import TICKS_PER_QUARTER, PlayedNote
from ..core.theory import Pitch
from .timeline import Event

_QUICK = TICKS_PER_QUARTER // 8  # an ornament's notes are thirty-seconds
_LONG_ROLL = TICKS_PER_QUARTER * 3 // 2
_SPREAD = TICKS_PER_QUARTER // 24  # between the notes of an arpeggio
_SHORTENED = {"staccato": 2, "wedge": 3}  # how many times shorter it sounds
_FIGURES = {  # in steps of the scale from the written note, which is then held
    "mordent": (0, -1),
    "pralltriller": (0, 1),
    "roll": (0, 1, 0, -1),
    "turn": (0, 1, 0, -1),
    "invertedturn": (0, -1, 0, 1),
}
_TREMOLOS = {"/": 1, "//": 2, "///": 3, "////": 4}  # by their strokes


def ornamented(played: PlayedNote, pitch: Pitch, event: Event) -> list[PlayedNote]:
    """`played` is the plain note for `pitch`, with any that it is tied to."""
    note, length = event.note, played.end - played.start
    is_top = pitch == max(note.pitches)

    def neighbour(steps: int) -> int:
        step = pitch.step + steps
        other = Pitch(step, event.visit.bar.key.alters[step % 7]) if steps else pitch
        return min(max(played.pitch + other.midi - pitch.midi, 0), 127)

    for mark in note.marks:
        if mark in _TREMOLOS:
            beamed = max(int(1 / note.length).bit_length() - 1, 0)
            stroke = max(TICKS_PER_QUARTER >> (_TREMOLOS[mark] + beamed), _QUICK // 2)
            return _run(played, [played.pitch] * max(length // stroke, 1), stroke)
        if mark == "trill" and is_top and length >= 3 * _QUICK:
            count = (length // _QUICK - 1) | 1  # it ends on the written note
            return _run(played, list(islice(cycle(map(neighbour, (0, 1))), count)), _QUICK)
        if mark == "roll" and is_top and length >= _LONG_ROLL:
            return _long_roll(played, neighbour(1), neighbour(-1))
        if mark in _FIGURES and is_top and length >= (len(_FIGURES[mark]) + 1) * _QUICK:
            return _run(played, [*map(neighbour, _FIGURES[mark]), played.pitch], _QUICK)
    if "arpeggio" in note.marks:
        delay = min(_SPREAD * sum(other < pitch for other in note.pitches), length // 2)
        played = played._replace(start=played.start + delay)
    if (times := max(_SHORTENED.get(mark, 1) for mark in note.marks)) > 1 and not note.tied:
        played = played._replace(end=played.start + max(length // times, 1))
    return [played]


def breath(length: int) -> int:
    """The silence that a breath mark takes from the end of its note."""
    return min(length // 3, 2 * _QUICK)


def _long_roll(whole: PlayedNote, above: int, below: int) -> list[PlayedNote]:
    """Three even notes, parted by a cut from above and a tap from below."""
    third, flick = (whole.end - whole.start) // 3, _QUICK * 2 // 3
    cut, tap = whole.start + third, whole.start + 2 * third
    times = pairwise([whole.start, cut - flick, cut, tap - flick, tap, whole.end])
    pitches = whole.pitch, above, whole.pitch, below, whole.pitch
    return [PlayedNote(*t, pitch, whole.velocity) for t, pitch in zip(times, pitches, strict=True)]


def _run(whole: PlayedNote, pitches: Sequence[int], each: int) -> list[PlayedNote]:
    """`pitches` in turn, the last one held to the end."""
    starts = range(whole.start, whole.start + each * len(pitches), each)
    ends = [*starts[1:], whole.end]
    return [PlayedNote(*timed, whole.velocity) for timed in zip(starts, ends, pitches, strict=True)]


def grace_notes(start: int, pitches: Sequence[int], velocity: int) -> list[PlayedNote]:
    """Just before `start`, so that their note stays on its beat. At the very opening, with it."""
    each = max(min(_QUICK * 2 // 3, TICKS_PER_QUARTER // len(pitches)), 1)
    first = max(start - each * len(pitches), 0)
    return _run(PlayedNote(first, first + each * len(pitches), 0, velocity), pitches, each)
