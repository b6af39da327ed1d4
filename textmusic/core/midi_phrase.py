"""The grammar inside one part's bar: onsets in order, with their velocity, lengths and pitches."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .midi_encoding import SongVocabulary
from .vocabulary import Mask

# What has just been written. A phrase's first onset has to state its velocity and its duration.
NOTHING, FIRST_POSITION, FIRST_VELOCITY, POSITION, VELOCITY, DURATION, NOTE = range(7)
DEAD = -1
_OPENING = {
    NOTHING: {"position": FIRST_POSITION},
    FIRST_POSITION: {"velocity": FIRST_VELOCITY},
}
PITCHED_ORDER = _OPENING | {
    FIRST_VELOCITY: {"duration": DURATION},
    POSITION: {"velocity": VELOCITY, "duration": DURATION, "pitch": NOTE},
    VELOCITY: {"duration": DURATION, "pitch": NOTE},
    DURATION: {"pitch": NOTE},
    NOTE: {"position": POSITION, "duration": DURATION, "pitch": NOTE},
}
DRUM_ORDER = _OPENING | {
    FIRST_VELOCITY: {"drum": NOTE},
    POSITION: {"velocity": VELOCITY, "drum": NOTE},
    VELOCITY: {"drum": NOTE},
    DURATION: {},
    NOTE: {"position": POSITION, "drum": NOTE},
}
MOST_AT_ONCE = 8  # notes on one onset, past which no further token is added to it
_NONE = 1000  # stands for "no pitch", above every real one


class Voicing(NamedTuple):
    """What a part may play in one bar. Pitches are as the tokens have them."""

    drums: bool
    low: int
    high: int
    steps: int
    tones: NDArray[np.int64] | None = None  # for each position, a bit for each pitch class allowed


class Place(NamedTuple):
    """How far a phrase has got."""

    state: int = NOTHING
    position: int = -1
    top: int = -1  # the highest pitch on this onset so far
    stacked: int = 0

    @property
    def may_close(self) -> bool:
        return self.state in (NOTHING, NOTE)


class PhraseGrammar:
    """Tables over the vocabulary, so that a mask is a few array operations, merges included."""

    def __init__(self, vocabulary: SongVocabulary) -> None:
        self.events = vocabulary.events
        self.pitches = [
            [v for kind, v in events if kind in ("pitch", "drum")] for events in self.events
        ]
        self.positions = [e[0][1] if e and e[0][0] == "position" else -1 for e in self.events]
        self._position = np.array(self.positions)
        self._lowest = np.array([min(pitches, default=_NONE) for pitches in self.pitches])
        self._highest = np.array([max(pitches, default=-1) for pitches in self.pitches])
        self.classes = [sum({1 << pitch % 12 for pitch in pitches}) for pitches in self.pitches]
        self._classes = np.array(self.classes)
        self._next = {drums: self._table(drums) for drums in (False, True)}
        self._opening = cache(self._opening_mask)
        self._adding = cache(self._adding_mask)
        self._fitting = cache(self._fitting_mask)

    def _table(self, drums: bool) -> NDArray[np.int8]:
        """[state, token]: the state after the token."""
        order = DRUM_ORDER if drums else PITCHED_ORDER

        @cache
        def walk(state: int, kinds: tuple[str, ...]) -> int:
            for kind in kinds:
                state = order.get(state, {}).get(kind, DEAD)
            return state if kinds else DEAD

        shapes = [tuple(kind for kind, _ in events) for events in self.events]
        return np.array(
            [[walk(state, shape) for shape in shapes] for state in range(7)], dtype=np.int8
        )

    def _fitting_mask(self, drums: bool, low: int, high: int, state: int) -> Mask:
        after = self._next[drums][state]
        room = (after != DURATION) | (self._highest < high)  # a length needs a note to follow it
        return (after != DEAD) & (self._lowest >= low) & (self._highest <= high) & room

    def _opening_mask(self, position: int, steps: int) -> Mask:
        return (self._position > position) & (self._position < steps)

    def _adding_mask(self, top: int) -> Mask:
        return (self._position < 0) & (self._lowest > top)

    def allowed(self, voicing: Voicing, place: Place) -> Mask:
        """A new array, which the caller may add to."""
        mask = self._opening(place.position, voicing.steps)
        if place.state != NOTE or (place.top < voicing.high and place.stacked < MOST_AT_ONCE):
            mask = mask | self._adding(place.top)
        mask = mask & self._fitting(voicing.drums, voicing.low, voicing.high, place.state)
        if voicing.tones is None:
            return mask
        positions = np.where(self._position < 0, place.position, self._position)
        in_tune = mask & (self._classes & ~voicing.tones.take(positions, mode="clip") == 0)
        return in_tune if in_tune.any() else mask

    def towards(self, mask: Mask, place: Place, steps: range, classes: int) -> Mask | None:
        """What is left of `mask` if the pitch `classes` must be struck within `steps`.

        They are added to the onset that is open, or else to the next. None, if they cannot be.
        """
        if place.state == NOTE and place.position in steps:
            adding = mask & (self._position < 0) & (self._classes & classes != 0)
            # Close above the notes so far, to leave room for the rest.
            if (near := adding & (self._highest <= place.top + 12)).any():
                return near
        inside = mask & (self._position < steps.stop)
        if place.state == NOTE:  # only a new onset can bring them
            inside &= self._position >= 0
        return inside if inside.any() else None

    def advance(self, voicing: Voicing, place: Place, token: int) -> Place:
        state, pitches = int(self._next[voicing.drums][place.state, token]), self.pitches[token]
        if self.positions[token] >= 0:
            place = Place(state, self.positions[token])
        return Place(
            state,
            place.position,
            pitches[-1] if pitches else place.top,
            place.stacked + len(pitches),
        )


@cache
def phrase_grammar(vocabulary: SongVocabulary) -> PhraseGrammar:
    return PhraseGrammar(vocabulary)
