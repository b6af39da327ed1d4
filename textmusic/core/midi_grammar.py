"""The grammar of a whole arrangement: the header, the band, and bars up to the length asked for."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from typing import TypeVar

from .grammar import Header, Steps
from .instruments import DRUMS, INSTRUMENTS, RANKS, UNPITCHED
from .midi_bars import HURRIED_PART_TOKENS, BarGrammar, BarTask
from .midi_encoding import CHORDS, COUNTDOWN, SongVocabulary, Window
from .midi_song import Song, SongBar
from .request import Request
from .theory import MusicError
from .vocabulary import END

T = TypeVar("T")

USUAL_BARS = 16
LONG_PIECE = 40  # bars. A shorter one has no introduction, a short ending and short rests.
MOST_PARTS = 8  # that the model chooses by itself
LONGEST_REST = 4  # bars in a short piece, after which a part has to play


class BandGrammar(BarGrammar[T]):
    """A grammar that also chooses who plays."""

    def __init__(
        self, vocabulary: SongVocabulary, request: Request | None, context_size: int
    ) -> None:
        super().__init__(vocabulary, context_size)
        self.request = request or Request()

    def write_band(self, given: Sequence[str] = ()) -> Steps[list[str]]:
        """The parts that follow the chords in the header, and are not among the `given` ones."""
        request, vocabulary = self.request, self.vocabulary
        needs, band = list(request.instruments), list[str]()
        extras = [name for name in INSTRUMENTS if name not in request.refused and name not in given]
        while True:
            above = RANKS[band[-1]] if band else -1
            room = request.more_instruments and (
                not band or len(band) + len(needs) + len(given) < MOST_PARTS
            )
            options = [
                name
                for name in list(INSTRUMENTS)[above + 1 :]
                if name in extras
                and (room or any(name in need for need in needs))
                and _can_meet(_unmet(needs, name), [n for n in extras if RANKS[n] > RANKS[name]])
            ]
            mask = vocabulary.mask("with", options)
            if band and not needs:
                lead = self.window.song.lead
                leads = (
                    [lead] if lead else [None, *(name for name in band if name not in UNPITCHED)]
                )
                mask = mask | vocabulary.mask("lead", leads)
            if not mask.any():
                raise MusicError("no band can be made of the instruments asked for and refused")
            kind, name = yield from self.pick(mask)
            if kind == "lead":
                self.window.song.lead = name
                break
            band.append(name)
            needs = _unmet(needs, name)
        if request.pitch_range:
            named = [n for n in band if n == request.range_of] or [
                self.window.song.lead or band[-1]
            ]
            self.ranges = {name: request.pitch_range for name in named if name not in UNPITCHED}
        return band

    def owed_parts(
        self, parts: Sequence[int], start: int, index: int, stop: int | None, rest: int = 0
    ) -> list[int]:
        """Those of `parts` that have rested for as long as they may, in bars `start` to `stop`."""
        length = stop - start if stop else LONG_PIECE
        rest = min(rest or LONGEST_REST * (4 if length >= LONG_PIECE else 1), (length - 1) // 2)
        if index - rest < start:
            return []
        bars = self.window.song.bars[index - rest : index]
        return [part for part in parts if not any(bar.phrases[part] for bar in bars)]


def _unmet(needs: list[tuple[str, ...]], name: str) -> list[tuple[str, ...]]:
    """`needs`, less the one with the fewest later options that `name` meets."""
    met = [index for index, need in enumerate(needs) if name in need]
    index = min(met, key=lambda index: max(map(RANKS.__getitem__, needs[index])), default=None)
    return [need for other, need in enumerate(needs) if other != index]


def _can_meet(needs: list[tuple[str, ...]], names: list[str]) -> bool:
    for name in names if needs else ():
        needs = _unmet(needs, name)
    return not needs


def _due_home(song: Song, left: int | None) -> bool:
    """Whether the last bar of `song` has to open on the tonic, for a stated key to be heard.

    The first and the final bar do, and a four-bar phrase does after one that never touched it.
    """
    *bars, coming = song.bars
    if not bars or left == 1:
        return True
    roots = {chord.root % 12 for bar in bars[-4:] for chord in bar.chords if chord}
    return len(bars) % 4 == 0 and coming.key.tonic % 12 not in roots


def _first_time(form: str, index: int, length: int) -> int:
    """The bar that bar `index` returns to in a form; `index` itself in a new strain."""
    size = length // len(form)
    return form.index(form[index // size]) * size + index % size


class SongGrammar(BandGrammar[Song]):
    """Writes a song that meets `request`. If `endless`, it goes on for as long as it is driven."""

    def __init__(
        self,
        vocabulary: SongVocabulary,
        request: Request | None = None,
        context_size: int = 768,
        endless: bool = False,
    ) -> None:
        super().__init__(vocabulary, request, context_size)
        self.endless = endless

    def write(self) -> Steps[Song]:
        request = self.request
        key, meter, tempo = yield from self.write_header(request)
        self.header = Header(key, meter, tempo)
        bars = self.requested_bars(request, meter, tempo)
        cycle = len(request.chords) or 1
        length = bars or (None if self.endless else -(-USUAL_BARS // cycle) * cycle)
        if request.form and request.bars is None:
            length = len(request.form) * (max(1, round(bars / len(request.form))) if bars else 8)
        steady = request.meters or request.seconds or request.chords or request.form
        mixed = yield from self.choose("mixed", [False] if steady else None)
        place = "opening" if length and length >= LONG_PIECE else "section"
        self.put(("place", place), ("with", CHORDS))
        song = Song([], tempo)
        self.window = Window(self.vocabulary, song, key)
        song.parts = yield from self.write_band()
        self.window = Window(self.vocabulary, song, key, mixed=mixed)
        self.window.countdown = COUNTDOWN if place == "opening" else COUNTDOWN // 2
        self.put(("body", None))
        if song.parts == [DRUMS]:  # drums alone were trained without a key
            self.header = self.header._replace(key=None)
            self.slide(0, place)

        bar_tokens = 6 + HURRIED_PART_TOKENS * len(song.parts)
        if (needed := len(self.output) + (length or 0) * bar_tokens + 8) > self.budget:
            raise MusicError(
                f"{length} bars of this band need a budget of at least {needed} tokens"
            )
        for index in range(length) if length else count():
            left = length and length - index
            self.reserve = (left or 0) * bar_tokens + 8
            song.bars.append(SongBar(meter, key, (None, None), [b""] * len(song.parts)))
            owed = self.owed_parts(range(len(song.parts)), 0, index, length)
            if request.chords:  # somebody has to play them
                backing = [p for p, name in enumerate(song.parts) if name not in (DRUMS, song.lead)]
                owed += backing[:2]
            task = BarTask(
                left, None, request.chords_in(index, key.tonic), (), owed, mixed and index > 0
            )
            task = task._replace(home=bool(request.modes) and _due_home(song, left))
            earlier = _first_time(request.form, index, length) if request.form and length else index
            if earlier < index and left != 1:  # the last bar is written anew, to close the piece
                bar = song.bars[index] = replace(
                    song.bars[earlier], phrases=song.bars[earlier].phrases[:]
                )
                task = BarTask(left, chords=bar.chords, fixed=range(len(song.parts)))
            yield from self.write_bar(index, task)
        self.put(END)
        return song
