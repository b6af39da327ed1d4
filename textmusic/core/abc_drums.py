"""Where General MIDI's drums are written on a percussion stave, and with which note heads."""

from collections.abc import Iterable

from .theory import LETTERS, Pitch

SNARE = 38
# The drum set as most charts have it. The first drum at a place is what a bare note there means.
_PLACES = {
    "F4": (36,),
    "E4": (35,),
    "C5": (38, 40),
    "C5 x": (37,),
    "G4": (41,),
    "A4": (43,),
    "B4": (45,),
    "D5": (47, 48),
    "E5": (50,),
    "G5 x": (42,),
    "D4 x": (44,),
    "G5 circle-x": (46,),
    "F5 x": (51, 59),
    "F5 diamond": (53,),
    "A5 x": (49,),
    "B5 x": (57, 52, 55),
    "B4 x": (39,),
    "D5 diamond": (54,),
    "E5 triangle": (56,),
}
_WRITTEN = {
    drum: (LETTERS.index(place[0]) + 7 * int(place[1]), place[3:])
    for place, drums in _PLACES.items()
    for drum in drums
}


def drum_place(drum: int) -> tuple[int, str]:
    """Its staff position under a treble clef, and its note head's shape if that is not round."""
    return _WRITTEN.get(drum) or (30 + drum % 9, ("triangle", "diamond", "square")[drum // 9 % 3])


def drum_at(step: int, head: str) -> int:
    """The drum that a note means, in a part that does not say."""
    here = [drum for drum, place in _WRITTEN.items() if place[0] == step]
    return next((drum for drum in here if _WRITTEN[drum][1] == head), here[0] if here else SNARE)


def drum_notes(drums: Iterable[int]) -> dict[int, Pitch]:
    """A note for each drum, at or near its place. ABC tells drums apart by pitch alone."""
    notes: dict[int, Pitch] = {}
    for drum in sorted(drums, key=lambda drum: (drum not in _WRITTEN, drum)):
        taken, (step, _) = {note.midi for note in notes.values()}, drum_place(drum)
        nearby = sorted(range(63), key=lambda other: abs(other - step))
        choices = (Pitch(other, alter) for other in nearby for alter in (0, 1, -1))
        notes[drum] = next((note for note in choices if note.midi not in taken), Pitch(step))
    return notes
