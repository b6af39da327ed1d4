"""Holding a part to its plan: what can be masked, and whether what it has played meets the rest."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

from .instruments import DRUMS, HAND_PERCUSSION, INSTRUMENTS, KEYBOARDS, PERCUSSION
from .midi_encoding import SongVocabulary
from .midi_song import DURATIONS, GRID, VELOCITY_LEVELS, SongBar
from .plan_drums import HAND_KEYS, HI_HATS, KICKS, RIDES, SNARES
from .plan_measure import BASS_LIFT, SHARE_OF_RANGE, measure_manner, plays_role
from .plan_model import Part
from .plan_onsets import playing_of
from .plan_terms import MANNERS
from .vocabulary import Mask, Token

# What else counts as playing in a way, being more of the same.
_ALSO = {
    ("density", "sparse"): "very sparse",
    ("density", "busy"): "very busy",
    ("register", "low"): "very low",
    ("register", "high"): "very high",
    ("polyphony", "chords"): "double",
    ("length", "legato"): "held",
}
LOWEST_KEYBOARD_MELODY = 57  # or it would be lost in its own accompaniment
RANGE_SLACK = 5  # semitones by which single notes may pass the edge of a register


def _all_but(kind: str, values: Sequence[int], kept: Sequence[int]) -> list[Token]:
    return [(kind, value) for value in values if value not in kept]


_LEVELS, _POSITIONS = range(VELOCITY_LEVELS), range(12 * GRID)
# The events that a mark rules out.
_BANNED: dict[tuple[str, str], list[Token]] = {
    ("loudness", "soft"): _all_but("velocity", _LEVELS, (2, 3)),
    ("loudness", "medium"): _all_but("velocity", _LEVELS, (4, 5)),
    ("loudness", "loud"): _all_but("velocity", _LEVELS, (6, 7)),
    ("length", "short"): _all_but("duration", DURATIONS, (2, 3, 4)),
    ("length", "held"): [("duration", steps) for steps in DURATIONS if steps < GRID],
    ("feel", "swung"): [("position", step) for step in _POSITIONS if step % 4],
    ("feel", "straight"): [("position", step) for step in _POSITIONS if step % 3],
    ("instrument", DRUMS): [("drum", key) for key in HAND_PERCUSSION],
    ("instrument", PERCUSSION): _all_but("drum", range(128), sorted(HAND_PERCUSSION)),
    ("kick", "none"): [("drum", key) for key in KICKS],
    ("snare", "none"): [("drum", key) for key in SNARES],
    ("cymbal", "none"): [("drum", key) for key in (*HI_HATS, *RIDES)],
    **{("pattern", name): _all_but("drum", range(128), keys) for name, keys in HAND_KEYS.items()},
}


def is_met(name: str, wanted: str, measured: str | None) -> bool:
    return measured is not None and measured in (wanted, _ALSO.get((name, wanted)))


def misses(part: Part, bars: Sequence[SongBar], number: int) -> int:
    """How many of its marks a part misses in `bars`, with its role as one. A rest misses none."""
    playing = playing_of(bars, number)
    if not playing.onsets:
        return 0
    measured = measure_manner(playing, part.instrument, part.role) if part.manner else {}
    missed = sum(not is_met(name, way, measured.get(name)) for name, way in part.manner.items())
    return missed + (not plays_role(playing, part.role))


def fitting_tokens(vocabulary: SongVocabulary, marks: Mapping[str, str]) -> Mask | None:
    """The tokens that hold no event which `marks` rule out. None, if they rule out nothing."""
    banning = tuple(mark for mark in marks.items() if mark in _BANNED)
    return _fitting_tokens(vocabulary, banning) if banning else None


@lru_cache(maxsize=256)
def _fitting_tokens(vocabulary: SongVocabulary, marks: tuple[tuple[str, str], ...]) -> Mask:
    banned = {event for mark in marks for event in _BANNED[mark]}
    tokens = zip(vocabulary.tokens, vocabulary.events, strict=True)
    return vocabulary.only(*(token for token, events in tokens if banned.isdisjoint(events)))


def pitch_range(part: Part) -> tuple[int, int]:
    """The instrument's, less what lies well outside the part's register."""
    low, high = INSTRUMENTS[part.instrument].low, INSTRUMENTS[part.instrument].high
    if "register" not in part.manner:
        is_right_hand = part.role == "melody" and part.instrument in KEYBOARDS
        return LOWEST_KEYBOARD_MELODY if is_right_hand else low, high
    level = MANNERS["register"].index(part.manner["register"])
    lift = BASS_LIFT * (part.role == "bass")
    edges = [round(low + (share - lift) * (high - low)) for share in SHARE_OF_RANGE]
    middle = len(edges) // 2
    slack = 1 if abs(level - middle) == 1 else RANGE_SLACK  # "low" and "high" have room enough
    if level >= middle:
        low = max(edges[level - 1] - slack, low)
    if level <= middle:
        high = min(edges[level] + slack, high)
    return low, high
