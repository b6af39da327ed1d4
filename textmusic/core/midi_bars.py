"""Writing an arrangement bar by bar, in a context that slides. Composing and editing share it."""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from .grammar import Grammar, Header, Steps
from .instruments import DRUMS, INSTRUMENTS, UNPITCHED
from .midi_encoding import SongVocabulary, Window, chord_tokens, key_shift, read_chords, read_phrase
from .midi_loops import makes_loop
from .midi_phrase import NOTE, NOTHING, Place, Voicing, chord_tones, phrase_grammar
from .midi_song import Phrase, Song, SongBar, bar_steps
from .theory import Chord, Key, Meter
from .vocabulary import Token

T = TypeVar("T")

KEPT_SHARE = 0.5  # of the context, when it slides
LOOP_ATTEMPTS = 6
HURRIED_PART_TOKENS = 6  # a part's token and one note, without merges


class BarTask(NamedTuple):
    """What is known of a bar before it is written.

    Attributes:
        left, gap: The bars left in the piece and in the gap, counting this one.
        chords: Given ones. Otherwise the model chooses.
        fixed: Parts whose phrase is already in the bar, besides the window's given ones.
        owed: Parts that must sound in it.
        free_meter: Whether the model chooses its meter.
        home: Whether it opens on the tonic chord.
        since: The step from which it is written. Earlier notes are already in the bar.
    """

    left: int | None = None
    gap: int | None = None
    chords: Sequence[Chord | None] = ()
    fixed: Sequence[int] = ()
    owed: Sequence[int] = ()
    free_meter: bool = False
    since: int = 0
    home: bool = False


class BarGrammar(Grammar[T]):
    vocabulary: SongVocabulary

    def __init__(self, vocabulary: SongVocabulary, context_size: int = 768) -> None:
        super().__init__(vocabulary)
        self.context_size = context_size
        self.phrases = phrase_grammar(vocabulary)
        self.window = Window(vocabulary, Song([], 120), Key())
        self.header, self.task = Header(), "compose"
        self.preview: list[int] = []
        self.first = 0  # the first bar in the context
        self.ranges: dict[str, tuple[int, int]] = {}  # where they differ from the instruments' own
        self.guard = True
        self.reserve = 0  # the part of the budget that later bars need
        self._last_bar_tokens = 0

    def slide(self, index: int, place: str = "middle", end: int | None = None) -> None:
        """Rebuild the context from the header and as many bars before `index` as it should keep."""
        window, used = self.window, len(self.preview)
        self.first = index
        while self.first > 0:
            size = len(window.bar(self.first - 1, max(self.first - 9, 0)))
            if used + size > KEPT_SHARE * self.context_size and self.first < index:
                break
            self.first, used = self.first - 1, used + size
        while True:
            bars = [
                window.bar(bar, self.first, end and end - bar) for bar in range(self.first, index)
            ]
            # Bars at the start cannot be written as repeats, so they may come out longer.
            if len(bars) < 2 or len(self.preview) + sum(map(len, bars)) < 0.7 * self.context_size:
                break
            self.first += 1
        header = window.header(self.header, self.task, "middle" if self.first else place)
        body = [token for bar in bars for token in bar]
        self.context = [*header, *self.preview, self.vocabulary.ids["body", None], *body]

    def write_bar(self, index: int, task: BarTask) -> Steps[None]:
        """Fill in `song.bars[index]`. A bar that would make a loop is drawn again."""
        if (
            len(self.context) + 1.2 * self._last_bar_tokens > self.context_size
            and index > self.first
        ):
            self.slide(index, end=task.left and index + task.left)
        song, marks = self.window.song, (len(self.context), len(self.output))
        given = {*range(self.window.given), *task.fixed}
        ours = [part for part in range(len(song.parts)) if part not in given]
        guarded = self.guard and any(song.parts[part] not in UNPITCHED for part in ours)
        begun = song.bars[index].phrases[:]
        for attempt in range(LOOP_ATTEMPTS):
            for part in ours:
                song.bars[index].phrases[part] = begun[part] if task.since else b""
            del self.context[marks[0] :], self.output[marks[1] :]
            yield from self._write_once(index, task, ours, attempt)
            if not (guarded and makes_loop(song, index)):
                break
        self._last_bar_tokens = len(self.context) - marks[0]
        self.finished.append(song.bars[index])

    def _write_once(self, index: int, task: BarTask, ours: list[int], attempt: int) -> Steps[None]:
        window, song = self.window, self.window.song
        bar = song.bars[index]
        self.put(*window.marks(index, None if task.free_meter else bar.meter, task.left, task.gap))
        if task.free_meter:
            bar.meter = Meter(*(yield from self.choose("meter")))
        # One part has to break a loop. Each attempt asks it of one more, from the last.
        pitched = [part for part in ours if song.parts[part] not in UNPITCHED]
        varied = pitched[::-1][: 2 * attempt]
        for part, name in enumerate(song.parts):
            if part == window.given:
                bar.chords = yield from self._write_chords(task.chords, task.home)
            self.put(("part", name))
            if part not in ours:
                self.put_ids(window.phrase(index, part, self.first))
                continue
            closing: Token = (
                ("part", song.parts[part + 1]) if part + 1 < len(song.parts) else ("bar", None)
            )
            owed = part in task.owed or (part == ours[-1] and not any(bar.phrases))
            repeats = {} if task.since else window.repeats(index, part, self.first)
            if task.chords and name not in UNPITCHED:  # a phrase cannot come back over other chords
                repeats = {
                    n: p for n, p in repeats.items() if song.bars[index - n].chords == bar.chords
                }
            if part in varied and index:
                repeats = {
                    n: p for n, p in repeats.items() if p != song.bars[index - 1].phrases[part]
                }
            bar.phrases[part] = yield from self._write_phrase(
                part, bar, task.since, repeats, owed, bool(task.chords), closing
            )
        self.put(("bar", None))

    def _write_chords(
        self, given: Sequence[Chord | None], home: bool
    ) -> Steps[tuple[Chord | None, Chord | None]]:
        vocabulary, key = self.vocabulary, self.window.key
        if given or self.window.song.parts == [DRUMS]:
            tokens = chord_tokens(given or [None], key_shift(key))
            self.put(*tokens)
        else:
            chords = vocabulary.mask("chord") | vocabulary.mask("chord", [None])
            qualities = ("m", "m7") if key.is_minor else ("", "7", "maj7")
            tonics = [chord_tokens([Chord(key.tonic, q)], key_shift(key))[0] for q in qualities]
            first = yield from self.pick(vocabulary.only(*tonics) if home else chords)
            tokens = [
                first,
                (yield from self.pick(chords & ~vocabulary.only(first) | vocabulary.mask("same"))),
            ]
        return read_chords(tokens, key)

    def _write_phrase(
        self,
        part: int,
        bar: SongBar,
        since: int,
        repeats: dict[int, Phrase],
        owed: bool,
        strict: bool,
        closing: Token,
    ) -> Steps[Phrase]:
        """The phrase ends when the model draws `closing`, which the caller then writes."""
        vocabulary, name = self.vocabulary, self.window.song.parts[part]
        shift, closer = self.window.shifts[part] or 0, vocabulary.ids[closing]
        low, high = self.ranges.get(name, (INSTRUMENTS[name].low, INSTRUMENTS[name].high))
        voicing, place = (
            Voicing(name in UNPITCHED, low - shift, high - shift, bar_steps(bar.meter)),
            Place(position=since - 1),
        )
        if strict and name not in UNPITCHED:
            tones = chord_tones(bar, name, name == self.window.song.lead, shift)
            voicing = voicing._replace(tones=tones)
        begun = vocabulary.phrase_ids(bar.phrases[part], self.window.shifts[part])
        self.put_ids(begun)
        events = [event for token in begun for event in vocabulary.events[token]]
        if begun:
            place = Place(NOTE, max(since - 1, bar.phrases[part][-4]), top=voicing.high)
        while True:
            may_close = place.may_close and not (owed and place.state == NOTHING)
            if may_close and self.budget - len(self.output) <= self.reserve:
                break
            mask = self.phrases.allowed(voicing, place)
            if place.state == NOTHING:
                mask |= vocabulary.mask("repeat", repeats)
            mask[closer] = may_close
            kind, value = token = yield from self.pick(mask)
            if kind == "repeat":
                return repeats[value]
            if token == closing:
                del self.context[-1], self.output[-1]
                break
            events += vocabulary.events[self.output[-1]]
            place = self.phrases.advance(voicing, place, self.output[-1])
        return read_phrase(events, shift)
