"""Writing an arrangement bar by bar, in a context that slides. Composing and editing share it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple, TypeVar

from .grammar import Header, Steps
from .instruments import INSTRUMENTS, POLYPHONIC_FAMILIES, UNPITCHED
from .midi_encoding import SongVocabulary, chord_tokens, key_shift, read_chords
from .midi_loops import makes_loop
from .midi_parts import PartGrammar, PhraseTask
from .midi_song import Phrase, SongBar
from .plan_marks import fitting_tokens, misses, pitch_range
from .plan_model import Part
from .plan_patterns import Figure, figure_of
from .theory import Chord
from .vocabulary import Mask, Token

T = TypeVar("T")

KEPT_SHARE = 0.5  # of the context, when it slides
LOOP_ATTEMPTS = 6
PHRASE_DRAWS = 4  # at most, for a part that misses its plan
JUDGED_BARS = 4  # over which a part's manner is measured as it goes
_QUALITIES = {"triads": ("", "m", "dim", "sus4"), "sevenths": ("7", "m7", "maj7")}


def least_tokens(bars: int, parts: int, header: bool = True) -> int:
    """What a piece needs if each part has one note a bar, without merges."""
    header_tokens = 14 + parts if header else 0
    return header_tokens + bars * (6 + 6 * parts) + 8


def _onsets(phrase: Phrase) -> list[int]:
    return sorted(set(phrase[::4]))


class BarTask(NamedTuple):
    """What is known of a bar before it is written.

    Attributes:
        left, gap: The bars left in the piece and in the gap, counting this one.
        chords: Given ones. Otherwise the model chooses.
        loose: Whether parts may stray from given chords, as they do from the model's own.
        fixed: Parts whose phrase is already in the bar, besides the window's given ones.
        owed: Parts that must sound in it.
        fresh: Parts that may not repeat an earlier bar.
        since: The step from which it is written. Earlier notes are already in the bar.
        home: Whether it opens on the tonic chord.
        avoided: Chords that it may not open on.
        plan: What each part is held to, from bar `section_start` on.
        traits: The feel and the harmony that it is held to.
        compass: The lowest and highest pitch that the melody may reach.
        motif: An earlier phrase whose rhythm the melody takes up.
        turnaround: Whether it leads into a new section, so that parts may leave their patterns.
    """

    left: int | None = None
    gap: int | None = None
    chords: Sequence[Chord | None] = ()
    loose: bool = False
    fixed: Sequence[int] = ()
    owed: Sequence[int] = ()
    fresh: Sequence[int] = ()
    since: int = 0
    home: bool = False
    avoided: Sequence[Chord] = ()
    plan: Sequence[Part] = ()
    section_start: int = 0
    traits: Mapping[str, str] = {}
    compass: tuple[int, int] = (0, 127)
    motif: Phrase = b""
    turnaround: bool = False

    @property
    def strict(self) -> bool:
        return bool(self.chords) and not self.loose


class BarGrammar(PartGrammar[T]):
    def __init__(self, vocabulary: SongVocabulary, context_size: int = 768) -> None:
        super().__init__(vocabulary)
        self.context_size = context_size
        self.header, self.task = Header(), "compose"
        self.preview: list[int] = []
        self.first = 0  # the first bar in the context
        self.ranges: dict[str, tuple[int, int]] = {}  # where they differ from the instruments' own
        self.guard = True
        self._last_bar_tokens = 0

    def slide(
        self, index: int, place: str = "middle", end: int | None = None, earliest: int = 0
    ) -> None:
        """Rebuild the context from the header and as many bars before `index` as it should keep."""
        window, used = self.window, len(self.preview)
        self.first = index
        while self.first > earliest:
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
        is_full = len(self.context) + 1.2 * self._last_bar_tokens > self.context_size
        if is_full and index > self.first:
            self.slide(index, end=task.left and index + task.left)
        song, start = self.window.song, self.bookmark()
        given = {*range(self.window.given), *task.fixed}
        ours = [part for part in range(len(song.parts)) if part not in given]
        pitched = [part for part in ours if song.parts[part] not in UNPITCHED]
        begun = song.bars[index].phrases[:]
        for attempt in range(LOOP_ATTEMPTS):
            for part in ours:
                song.bars[index].phrases[part] = begun[part] if task.since else b""
            self.go_back(start)
            # One part has to break a loop. Each attempt asks it of two more, from the last.
            yield from self._write_once(index, task, ours, varied=pitched[::-1][: 2 * attempt])
            if not (self.guard and pitched and makes_loop(song, index)):
                break
        self._last_bar_tokens = len(self.context) - start[0]
        self.finished.append(song.bars[index])

    def _write_once(
        self, index: int, task: BarTask, ours: list[int], varied: list[int]
    ) -> Steps[None]:
        window, song = self.window, self.window.song
        bar, cue = song.bars[index], window.cue(index)
        self.condition = cue.shared
        self.put(*window.marks(index, bar.meter, task.left, task.gap))
        for part, name in enumerate(song.parts):
            if part == window.given:
                self.condition = cue.shared
                bar.chords = yield from self._write_chords(task)
            self.condition = cue.of(part)
            self.put(("part", name))
            if part in ours:
                repeats = self._repeats(index, part, task, part in varied)
                yield from self._write_part(
                    index, part, task, self._task(bar, part, task, ours, repeats)
                )
            else:
                self.put_ids(window.phrase(index, part, self.first))
        self.condition = cue.shared
        self.put(("bar", None))
        self.condition = 0

    def _write_chords(self, task: BarTask) -> Steps[tuple[Chord | None, Chord | None]]:
        vocabulary, key = self.vocabulary, self.window.key
        shift = key_shift(key)
        if task.chords or set(self.window.song.parts) <= set(UNPITCHED):
            given = task.chords or [None]
            self.put(*chord_tokens(given, shift))
            return given[0], given[-1]
        chords = self._harmony(task.traits.get("harmony"))
        opening = chords
        if task.home:
            opening = chords & self._tonics()
        elif task.avoided:
            roots = {chord_tokens([chord], shift)[0][1][0] for chord in task.avoided}
            others = [chord for chord in vocabulary.values["chord"] if chord[0] not in roots]
            opening = chords & vocabulary.mask("chord", others)
        first = yield from self.pick(opening)
        second = vocabulary.mask("same")
        if not (task.home and task.left == 1):  # a piece stays on its closing chord
            second = second | chords & ~vocabulary.only(first)
        return read_chords([first, (yield from self.pick(second))], key)

    def _tonics(self) -> Mask:
        key = self.window.key
        chords = [Chord(key.tonic, q) for q in (("m", "m7") if key.is_minor else ("", "7", "maj7"))]
        return self.vocabulary.only(*(chord_tokens([chord], key_shift(key))[0] for chord in chords))

    def _harmony(self, harmony: str | None) -> Mask:
        """The chords that a plan's harmony allows. Without one, a bar may also have none."""
        vocabulary = self.vocabulary
        if harmony is None:
            return vocabulary.mask("chord") | vocabulary.mask("chord", [None])
        if harmony == "one chord":
            return self._tonics()
        return vocabulary.mask("chord", product(range(12), _QUALITIES[harmony]))

    def _repeats(self, index: int, part: int, task: BarTask, varied: bool) -> dict[int, Phrase]:
        """The earlier phrases that a part may play again, by how many bars ago."""
        song = self.window.song
        if task.since or part in task.fresh:
            return {}
        repeats = self.window.repeats(index, part, self.first)
        planned = task.plan[part] if task.plan else Part(song.parts[part])
        follows_chords = planned.role == "arpeggio" or "pattern" in planned.manner
        keeps_to_chords = task.strict or follows_chords or part == self._chord_player(task)
        if keeps_to_chords and song.parts[part] not in UNPITCHED:  # but not over other chords
            chords = song.bars[index].chords
            repeats = {n: p for n, p in repeats.items() if song.bars[index - n].chords == chords}
        if task.motif and planned.role == "melody":
            repeats = {n: p for n, p in repeats.items() if _onsets(p) == _onsets(task.motif)}
        if varied and index:
            repeats = {n: p for n, p in repeats.items() if p != song.bars[index - 1].phrases[part]}
        return repeats

    def _task(
        self, bar: SongBar, part: int, task: BarTask, ours: list[int], repeats: Mapping[int, Phrase]
    ) -> PhraseTask:
        song = self.window.song
        name, is_last = song.parts[part], part + 1 == len(song.parts)
        closing: Token = ("bar", None) if is_last else ("part", song.parts[part + 1])
        planned = task.plan[part] if task.plan else Part(name)
        marks = {**planned.manner, **task.traits}
        if self.vocabulary.has_plans:  # or else hand percussion is a part of the kit
            marks["instrument"] = name
        role = self._chord_role(part, task) if task.strict else None
        low, high = pitch_range(planned)
        if planned.role == "melody" and "register" not in planned.manner:
            low, high = max(low, task.compass[0]), min(high, task.compass[1])
        return PhraseTask(
            closing,
            self.ranges.get(name) or (low, high),
            repeats,
            owed=part in task.owed or (part == ours[-1] and not any(bar.phrases)),
            since=task.since,
            fitting=fitting_tokens(self.vocabulary, marks),
            figure=self._figure(bar, part, task),
            chord_role=role,
            completes_chords=part == self._chord_player(task) or bool(task.plan and role == "bass"),
        )

    def _figure(self, bar: SongBar, part: int, task: BarTask) -> Figure | None:
        """A fill, a turnaround and a closing bar leave their patterns."""
        window = self.window
        is_fill = part in task.fresh and window.song.parts[part] in UNPITCHED
        if not task.plan or is_fill or (task.left == 1 and task.home):
            return None
        swung = task.traits.get("feel") == "swung"
        planned = task.plan[part]
        if task.turnaround:
            manner = {name: way for name, way in planned.manner.items() if name != "pattern"}
            planned = replace(planned, manner=manner)
        figure = figure_of(planned, bar, window.shifts[part] or 0, swung, window.song.tempo)
        if task.motif and planned.role == "melody":
            figure.needs.clear()
            figure.exactly(_onsets(task.motif))
        return figure

    def _chord_role(self, part: int, task: BarTask) -> str | None:
        name = self.window.song.parts[part]
        if name in UNPITCHED:
            return None
        planned = task.plan[part].role if task.plan else None
        if planned == "bass" or INSTRUMENTS[name].family in ("bass", "tuba"):
            return "bass"
        return "melody" if part == self.window.song.lead_part else "backing"

    def _chord_player(self, task: BarTask) -> int | None:
        """The part that best suits playing whole chords, if a plan needs them to be heard."""
        if not (task.strict or task.traits.get("harmony") == "sevenths"):
            return None
        playing = [(n, part) for n, part in enumerate(task.plan) if n not in task.fixed]
        chordal = [n for n, part in playing if part.role in ("chords", "pad")]
        if not task.strict:
            return next(iter(chordal), None)
        backing = [n for n, _ in playing if self._chord_role(n, task) == "backing"]
        able = [
            n for n, part in playing if INSTRUMENTS[part.instrument].family in POLYPHONIC_FAMILIES
        ]
        return next(iter(chordal or backing or able), None)

    def _write_part(self, index: int, part: int, task: BarTask, own: PhraseTask) -> Steps[None]:
        """A part that misses its plan is drawn again, alone, and its best draw is kept."""
        bars, start = self.window.song.bars, self.bookmark()
        bar, begun = bars[index], bars[index].phrases[part]
        judged = bars[max(task.section_start, index + 1 - JUDGED_BARS) : index + 1]
        draws: list[tuple[int, Phrase]] = []
        while True:
            bar.phrases[part] = phrase = yield from self.write_phrase(bar, part, own)
            missed = misses(task.plan[part], judged, part) if task.plan else 0
            if not missed or self.hurried:
                return
            draws.append((missed, phrase))
            self.go_back(start)
            if len(draws) == PHRASE_DRAWS:
                break
            bar.phrases[part] = begun
            own = own._replace(repeats={n: p for n, p in own.repeats.items() if p != phrase})
        bar.phrases[part] = min(draws, key=lambda draw: draw[0])[1]
        self.put_ids(self.window.phrase(index, part, self.first))
