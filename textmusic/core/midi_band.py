"""The grammar that chooses who plays."""

from collections.abc import Sequence
from typing import TypeVar

from .grammar import Steps
from .instruments import DRUMS, INSTRUMENTS, KEYBOARDS, RANKS, UNPITCHED
from .midi_bars import BarGrammar
from .midi_encoding import SongVocabulary
from .request import MOST_OF_ONE_INSTRUMENT, Request
from .theory import MusicError
from .vocabulary import Mask

T = TypeVar("T")
Needs = list[tuple[str, ...]]  # a part for each entry, on any of its instruments

MOST_PARTS = 8  # that the model chooses by itself
LONG_PIECE = 40  # bars. In a shorter one, rests are shorter.
LONGEST_REST = 4  # bars in a short piece, after which a part has to play


class BandGrammar(BarGrammar[T]):
    def __init__(
        self, vocabulary: SongVocabulary, request: Request | None, context_size: int
    ) -> None:
        super().__init__(vocabulary, context_size)
        self.request = request or Request()
        self.most_parts = MOST_PARTS

    def needs(self) -> Needs:
        """A model from before hand percussion was a part has it in its kit."""
        known = self.vocabulary.values["with"]
        needs = [tuple(n if n in known else DRUMS for n in own) for own in self.request.instruments]
        return [need for at, need in enumerate(needs) if need != (DRUMS,) or need not in needs[:at]]

    def next_players(self, band: Sequence[str], needs: Needs, given: Sequence[str] = ()) -> Mask:
        """The instruments that may join `band`, in composing order, and leave `needs` possible."""
        request = self.request
        seats = [
            name
            for name in INSTRUMENTS
            if name not in request.refused and (not band or RANKS[name] >= RANKS[band[-1]])
            for _ in range(self._most_of(name) - band.count(name) - given.count(name))
        ]
        has_room = len(band) + len(needs) + len(given) < self.most_parts
        is_open = request.more_instruments and (not band or has_room)

        def may_join(seat: int, name: str) -> bool:
            other_hand = has_room and name in KEYBOARDS and name in band
            wanted = is_open or other_hand or any(name in need for need in needs)
            return wanted and _can_meet(unmet(needs, name), seats[seat + 1 :])

        names = [name for seat, name in enumerate(seats) if may_join(seat, name)]
        return self.vocabulary.mask("with", dict.fromkeys(names))

    def _most_of(self, name: str) -> int:
        """A model without plans has met one part an instrument, and doubles only on request."""
        asked = sum(need == (name,) for need in self.request.instruments)
        may_double = name not in UNPITCHED and (self.vocabulary.has_plans or asked > 1)
        return MOST_OF_ONE_INSTRUMENT if may_double else 1

    def pick_player(self, mask: Mask) -> Steps[tuple[str, str]]:
        if not mask.any():
            raise MusicError("no band can be made of the instruments asked for and refused")
        return (yield from self.pick(mask))

    def write_band(self, given: Sequence[str] = ()) -> Steps[list[str]]:
        """The parts that follow the chords in the header, beside the `given` ones."""
        needs, band, song = self.needs(), list[str](), self.window.song
        # Unasked, a band does not double the parts that it is joining.
        asked = {name for need in needs for name in need}
        taken = self.vocabulary.mask("with", [name for name in given if name not in asked])
        while True:
            seated = [name for name in band if not any(name in need for need in needs)]
            mask = self.next_players(band, needs, given) & ~taken
            mask = mask & ~self.vocabulary.mask("with", seated)
            if band and not needs:
                pitched = [name for name in band if name not in UNPITCHED]
                leads = [song.lead] if song.lead else [None, *pitched]
                mask = mask | self.vocabulary.mask("lead", leads)
            kind, name = yield from self.pick_player(mask)
            if kind == "lead":
                song.lead = name
                break
            band.append(name)
            needs = unmet(needs, name)
        self.set_ranges(band, song.lead)
        return band

    def set_ranges(self, band: Sequence[str], lead: str | None) -> None:
        """A stated range is its own instrument's, or else the melody's."""
        request = self.request
        name = request.range_of if request.range_of in band else lead or band[-1]
        if request.pitch_range and name and name not in UNPITCHED:
            self.ranges = {name: request.pitch_range}

    def owed_parts(
        self, parts: Sequence[int], start: int, index: int, stop: int | None, rest: int = 0
    ) -> list[int]:
        """Those of `parts` that have rested for as long as they may, in bars `start` to `stop`."""
        length = stop - start if stop else LONG_PIECE
        usual_rest = LONGEST_REST * (4 if length >= LONG_PIECE else 1)
        rest = min(rest or usual_rest, (length - 1) // 2)
        if index - rest < start:
            return []
        bars = self.window.song.bars[index - rest : index]
        return [part for part in parts if not any(bar.phrases[part] for bar in bars)]


def unmet(needs: Needs, name: str) -> Needs:
    """`needs`, less the one with the fewest later options that `name` meets."""
    met = [index for index, need in enumerate(needs) if name in need]
    index = min(met, key=lambda index: max(map(RANKS.__getitem__, needs[index])), default=None)
    return [need for other, need in enumerate(needs) if other != index]


def _can_meet(needs: Needs, seats: Sequence[str]) -> bool:
    for name in seats:
        if not needs:
            break
        if any(name in need for need in needs):
            needs = unmet(needs, name)
    return not needs
