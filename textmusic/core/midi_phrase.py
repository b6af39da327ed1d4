"""The grammar inside one part's bar: onsets in order, with their velocity, lengths and pitches."""

from collections.abc import Iterable
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .instruments import DRUMS, INSTRUMENTS
from .midi_encoding import SongVocabulary
from .midi_merges import Events
from .midi_song import GRID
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
ANY_NOTE = 2**48 - 1  # a bit for each pitch class, or for each drum
_LOWEST_DRUM = INSTRUMENTS[DRUMS].low
_NONE = 1000  # stands for "no pitch", above every real one


class Voicing(NamedTuple):
    """What a part may play in one bar. Pitches are as the tokens have them.

    Attributes:
        tones: For each position, a bit for each pitch class or drum that is allowed.
        fewest, most: Notes in one onset.
        motion: "moving" if no note may repeat the one before, "octaves" if offbeats leap one.
    """

    drums: bool
    low: int
    high: int
    steps: int
    tones: NDArray[np.int64] | None = None
    fewest: int = 1
    most: int = MOST_AT_ONCE
    most_onsets: int | None = None
    motion: str | None = None


class Need(NamedTuple):
    """Something that has to be struck within `steps`: one of `bits`, or with `every`, all."""

    steps: range
    bits: int
    every: bool = False

    def after(self, position: int, struck: int) -> "Need | None":
        """What is left of it, once the bits `struck` have been at `position`."""
        if position not in self.steps or not struck & self.bits:
            return self if position < self.steps.stop else None
        lacking = self.bits & ~struck
        return self._replace(bits=lacking) if self.every and lacking else None


class Place(NamedTuple):
    """How far a phrase has got."""

    state: int = NOTHING
    position: int = -1
    top: int = -1  # the highest pitch on this onset so far
    stacked: int = 0
    onsets: int = 0
    before: int = -1  # the highest pitch on the onset before

    @property
    def may_close(self) -> bool:
        return self.state in (NOTHING, NOTE)


def drum_bits(keys: Iterable[int]) -> int:
    return sum(1 << key - _LOWEST_DRUM for key in set(keys))


def _bits(events: Events) -> int:
    classes = {value % 12 for kind, value in events if kind == "pitch"}
    return sum(1 << n for n in classes) | drum_bits(v for kind, v in events if kind == "drum")


def _narrowed(mask: Mask, wanted: Mask, place: Place) -> Mask:
    """Only what is `wanted`, unless that leaves no way to finish an onset."""
    both = mask & wanted
    return both if place.may_close or both.any() else mask


class PhraseGrammar:
    """Tables over the vocabulary, so that a mask is a few array operations, merges included."""

    def __init__(self, vocabulary: SongVocabulary) -> None:
        self.events = vocabulary.events
        self.pitches = [
            [v for kind, v in events if kind in ("pitch", "drum")] for events in self.events
        ]
        self.positions = [e[0][1] if e and e[0][0] == "position" else -1 for e in self.events]
        self._position = np.array(self.positions, np.int16)
        self._lowest = np.array([min(own, default=_NONE) for own in self.pitches], np.int16)
        self._highest = np.array([max(own, default=-1) for own in self.pitches], np.int16)
        self.bits = [_bits(events) for events in self.events]
        self._bits = np.array(self.bits)
        self._counts = np.array([len(own) for own in self.pitches], np.int16)
        self._next = {drums: self._table(drums) for drums in (False, True)}
        self._opening = cache(self._opening_mask)
        self._adding = cache(self._adding_mask)
        self._fitting = cache(self._fitting_mask)
        self._thin = cache(self._thin_mask)
        self._in_tones = lru_cache(maxsize=2048)(self._tones_mask)
        self._meeting = lru_cache(maxsize=1024)(self._meeting_mask)
        self._positions_from = cache(self._token_positions)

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

    def _thin_mask(self, most: int, stacked: int) -> Mask:
        return self._counts + (self._position < 0) * stacked <= most

    def _tones_mask(self, tones: bytes, position: int) -> Mask:
        own = np.frombuffer(tones, np.int64).take(self._positions_from(position), mode="clip")
        return (self._bits & ~own == 0) & (own != 0)

    def _meeting_mask(self, bits: int) -> Mask:
        return self._bits & bits != 0

    def _token_positions(self, position: int) -> NDArray[np.int16]:
        """Where each token's notes would fall, in a phrase that has got to `position`."""
        return np.where(self._position < 0, position, self._position).astype(np.int16)

    def allowed(self, voicing: Voicing, place: Place, fitting: Mask | None = None) -> Mask:
        """A new array, which the caller may add to. `fitting` are the tokens that suit the part."""
        mask = self._opening(place.position, voicing.steps)
        if voicing.most_onsets and place.onsets >= voicing.most_onsets:
            mask = np.zeros_like(mask)
        if place.state != NOTE or (place.top < voicing.high and place.stacked < voicing.most):
            mask = mask | self._adding(place.top)
        mask = mask & self._fitting(voicing.drums, voicing.low, voicing.high, place.state)
        if fitting is not None:
            mask = _narrowed(mask, fitting, place)
        if voicing.most < MOST_AT_ONCE:
            mask = _narrowed(mask, self._thin(voicing.most, place.stacked), place)
        if voicing.tones is not None:
            mask = _narrowed(mask, self._in_tones(voicing.tones.tobytes(), place.position), place)
        if voicing.motion and (moved := mask & self._moving(voicing.motion, place)).any():
            return moved
        return mask

    def _moving(self, motion: str, place: Place) -> Mask:
        before = np.where(self._position < 0, place.before, place.top)
        is_free = (self._counts == 0) | (before < 0)
        if motion == "moving":
            return is_free | (self._lowest != before)
        on_beat = self._positions_from(place.position) % GRID == 0
        return is_free | np.where(on_beat, self._lowest < before, self._lowest == before + 12)

    def thickening(self, mask: Mask, place: Place, voicing: Voicing) -> Mask | None:
        """What is left of `mask` while an onset has too few notes. None, if it has enough."""
        if place.state != NOTE or place.stacked >= voicing.fewest:
            return None
        return self._adding_near(mask, place)

    def _adding_near(self, mask: Mask, place: Place) -> Mask | None:
        """Notes close above those of the open onset, which leave room for more."""
        near = mask & (self._position < 0) & (self._counts > 0) & (self._highest <= place.top + 12)
        return near if near.any() else None

    def towards(self, mask: Mask, place: Place, need: Need, drums: bool) -> Mask | None:
        """What is left of `mask` while `need` is unmet. None, if nothing can meet it."""
        meets = self._meeting(need.bits)
        if need.every and place.state == NOTE and place.position in need.steps:
            if (near := self._adding_near(mask & meets, place)) is not None:
                return near
            mask = mask & (self._position >= 0)  # only a new onset can bring them
        positions = self._positions_from(place.position)
        mask = mask & (positions < need.steps.stop)
        if drums:  # an onset's drums rise, so none may pass over the one that is needed
            below = self._highest < _LOWEST_DRUM + need.bits.bit_length() - 1
            mask &= (positions < need.steps.start) | meets | below
        return mask if mask.any() else None

    def advance(self, voicing: Voicing, place: Place, token: int) -> Place:
        state, pitches = int(self._next[voicing.drums][place.state, token]), self.pitches[token]
        if self.positions[token] >= 0:
            place = Place(state, self.positions[token], onsets=place.onsets + 1, before=place.top)
        top = pitches[-1] if pitches else place.top
        stacked = place.stacked + len(pitches)
        return Place(state, place.position, top, stacked, place.onsets, place.before)


@cache
def phrase_grammar(vocabulary: SongVocabulary) -> PhraseGrammar:
    return PhraseGrammar(vocabulary)
