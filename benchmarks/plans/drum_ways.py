"""What a drummer means by each pattern. A judge is given one bar, and most bars must pass."""

from collections.abc import Callable, Container

from .parts import BEAT, Notes, Part

KICK, SNARE, CROSS_STICK, CLAP = {35, 36}, {38, 40}, {37}, {39}
STICK_HATS, OPEN_HAT, RIDE, TOMS = {42, 46}, {46}, {51, 53, 59}, {41, 43, 45, 47, 48, 50}
HATS, BACKBEATS = STICK_HATS | {44}, SNARE | CROSS_STICK | CLAP
ONE, TWO, THREE, FOUR = range(0, 4 * BEAT, BEAT)
BEATS = {ONE, TWO, THREE, FOUR}


def _hits(notes: Notes, drums: Container[int]) -> set[int]:
    return {note.at for note in notes if note.pitch in drums}


def _accents(notes: Notes) -> set[int]:
    """The snare, stick and clap, without ghost notes."""
    hits = [note for note in notes if note.pitch in BACKBEATS]
    loudest = max((note.velocity for note in hits), default=0)
    return {note.at for note in hits if note.velocity >= 0.6 * loudest}


def four_on_the_floor(notes: Notes, steps: int) -> bool:
    kicks = _hits(notes, KICK)
    return steps == 4 * BEAT and kicks >= BEATS and len(kicks) <= 6


def backbeat(notes: Notes, steps: int) -> bool:
    return steps == 4 * BEAT and _accents(notes) & BEATS == {TWO, FOUR}


def half_time(notes: Notes, steps: int) -> bool:
    return steps == 4 * BEAT and _accents(notes) & BEATS == {THREE} and ONE in _hits(notes, KICK)


def one_drop(notes: Notes, steps: int) -> bool:
    """The kick leaves out 1, and drops with the stick on 3; or on 2 and 4, at half the tempo."""
    kicks = _hits(notes, KICK) & BEATS
    return steps == 4 * BEAT and kicks in ({THREE}, {TWO, FOUR}) and kicks <= _accents(notes)


def double_kick(part: Part) -> bool:
    """Three kicks a beat, or as many as steady eighths at 170 BPM."""
    least = min(3, 2 * 170 / part.band.tempo)
    return part.in_most_bars(lambda notes, steps: len(_hits(notes, KICK)) >= least * steps / BEAT)


def sixteenth_hats(notes: Notes, steps: int) -> bool:
    """Three a beat or more, and not eighth-note triplets."""
    hats = _hits(notes, HATS)
    return len(hats) >= 3 * steps / BEAT and any(at % BEAT not in (0, 4, 8) for at in hats)


def offbeat_hats(notes: Notes, steps: int) -> bool:
    """On nearly every "and", and on no beat; or open there, and closed on the beats."""
    beats, ands = {*range(0, steps, BEAT)}, {*range(BEAT // 2, steps, BEAT)}
    played = (_hits(notes, drums) for drums in (HATS, STICK_HATS, OPEN_HAT))
    return any(len(hits & ands) >= 0.75 * len(ands) and not hits & beats for hits in played)


def ride(notes: Notes, steps: int) -> bool:
    strokes = len(_hits(notes, RIDE))
    return strokes >= 0.75 * steps / BEAT and strokes > len(_hits(notes, STICK_HATS))


def toms(notes: Notes, steps: int) -> bool:
    return len(_hits(notes, TOMS)) >= 2


def claps(notes: Notes, steps: int) -> bool:
    return bool(_hits(notes, CLAP))


def cross_stick(notes: Notes, steps: int) -> bool:
    return len(_hits(notes, CROSS_STICK)) > len(_hits(notes, SNARE))


def _mostly(test: Callable[[Notes, int], bool]) -> Callable[[Part], bool]:
    return lambda part: part.in_most_bars(test)


JUDGES = {
    "four on the floor": _mostly(four_on_the_floor),
    "backbeat": _mostly(backbeat),
    "half time": _mostly(half_time),
    "one drop": _mostly(one_drop),
    "double kick": double_kick,
    "sixteenth hi-hats": _mostly(sixteenth_hats),
    "offbeat hi-hats": _mostly(offbeat_hats),
    "ride cymbal": _mostly(ride),
    "toms": _mostly(toms),
    "claps": _mostly(claps),
    "cross-stick": _mostly(cross_stick),
}
