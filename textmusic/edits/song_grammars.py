"""The grammar that writes some parts of an arrangement, in some bars, beside the rest of it."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..core.grammar import Header, Steps
from ..core.instruments import UNPITCHED
from ..core.midi_band import BandGrammar
from ..core.midi_bars import BarTask
from ..core.midi_encoding import COUNTDOWN, SongVocabulary, Window
from ..core.midi_harmony import tone_bits
from ..core.midi_parts import PhraseTask
from ..core.midi_phrase import ANY_NOTE, drum_bits
from ..core.midi_song import GRID, Phrase, Song, SongBar, bar_steps, notes_of, phrase_of
from ..core.plan_drums import HI_HATS, KICKS, RIDES, SNARES, TOMS
from ..core.plan_model import Part
from ..core.plan_patterns import Figure
from ..core.plan_tokens import Cue
from ..core.request import Request

ASKED_REST = 1  # the most bars on end that a part which was asked for may rest
MOST_SHARED = 0.55  # of the notes of a new phrase and another take's, that may be in both
MOST_DRUMS_KEPT = 0.8  # the same, beside the old phrase of a kit, whose cymbal may well stay
UNLIKE_DRAWS = 8  # at most
NEAR = 5  # semitones by which a note that is put between two others may lie outside them
_GROOVE_DRUMS = {*KICKS, *SNARES, *HI_HATS, *RIDES, *TOMS}


@dataclass
class Brief:
    """What one part has to write.

    Attributes:
        held: The role and the marks that masks and redraws hold it to.
        owed: The bars in which it must sound.
        must_play: Whether it may rest for only a bar at a time.
        echoes: For a bar, an earlier one that it is to play again.
        unlike: For a bar, the phrases of other takes.
        renews: Whether it has to differ from its old phrases too.
        onsets: For a bar, the steps at which notes join the old ones, which then all stay.
    """

    held: Part
    bars: Collection[int]
    owed: Collection[int] = ()
    must_play: bool = False
    pitch_range: tuple[int, int] | None = None
    echoes: Mapping[int, int] = field(default_factory=dict)
    unlike: Mapping[int, Sequence[Phrase]] = field(default_factory=dict)
    renews: bool = False
    onsets: Mapping[int, Sequence[int]] = field(default_factory=dict)


class EditGrammar(BandGrammar[Song]):
    """Writes the last parts of `song` in place, one for each of `briefs`. The others stay.

    Args:
        own_chords: Whether the song's chords hold in those bars. Otherwise the model chooses.
        since: The step from which the first of those bars is written.
    """

    def __init__(
        self,
        vocabulary: SongVocabulary,
        request: Request,
        context_size: int,
        song: Song,
        briefs: Sequence[Brief],
        cues: Sequence[Cue] = (),
        own_chords: bool = False,
        since: int = 0,
    ) -> None:
        super().__init__(vocabulary, request, context_size)
        self.song, self.cues, self.own_chords, self.since = song, cues, own_chords, since
        self.given = len(song.parts) - len(briefs)
        self.briefs = dict(enumerate(briefs, self.given))
        self.bars = sorted({index for brief in briefs for index in brief.bars})
        self.old = [bar.phrases[:] for bar in song.bars]
        self.mixed = len({bar.meter for bar in song.bars}) > 1
        self.guard = not any(brief.echoes or brief.onsets for brief in briefs)
        self.index = 0  # the bar that is being written

    def write(self) -> Steps[Song]:
        song = self.song
        for run in runs_of(self.bars):
            is_gap = run.stop < len(song.bars)
            self.task = "infill" if is_gap else "accompany" if self.given else "compose"
            for self.index in run:
                if self.index == run.start or song.bars[self.index].key != self.window.key:
                    self._set_window(run)
                yield from self.write_bar(self.index, self._bar_task(run))
        return song

    def _set_window(self, run: range) -> None:
        song, bar = self.song, self.song.bars[self.index]
        self.window = Window(self.vocabulary, song, bar.key, self.given, self.mixed)
        self.window.cues = self.cues
        self.window.countdown = min(COUNTDOWN, max(len(run) // 4, 2))
        has_key = self.given or not set(song.parts) <= set(UNPITCHED)
        self.header = Header(bar.key if has_key else None, bar.meter, round(song.tempo))
        is_gap = self.task == "infill"
        self.preview = self.window.preview(run.stop, len(song.bars)) if is_gap else []
        self.slide(self.index, "section", len(song.bars))

    def _bar_task(self, run: range) -> BarTask:
        index, song, bar = self.index, self.song, self.song.bars[self.index]
        fixed = [part for part, brief in self.briefs.items() if index not in brief.bars]
        for part, brief in self.briefs.items():
            if index in brief.echoes:
                bar.phrases[part] = song.bars[brief.echoes[index]].phrases[part]
                fixed.append(part)
        playing = [part for part, brief in self.briefs.items() if brief.must_play]
        owed = self.owed_parts(playing, run.start, index, run.stop, ASKED_REST)
        stated = self.request.chords_in(index - self.bars[0], bar.key.tonic)
        task = BarTask(
            left=len(song.bars) - index,
            gap=run.stop - index if self.task == "infill" else None,
            chords=stated or (bar.chords if self.own_chords else ()),
            fixed=[*range(self.given), *fixed],
            owed=owed + [part for part, brief in self.briefs.items() if index in brief.owed],
            section_start=run.start,
        )
        if self.request.holds_to_plan:
            given = [Part(name) for name in song.parts[: self.given]]
            task = task._replace(plan=[*given, *(brief.held for brief in self.briefs.values())])
        if self.since and index == self.bars[0]:
            return task._replace(since=self.since, chords=[bar.chords[0]], owed=(), plan=())
        return task

    def write_phrase(self, bar: SongBar, part: int, task: PhraseTask) -> Steps[Phrase]:
        brief = self.briefs[part]
        if brief.pitch_range:
            task = task._replace(pitch_range=brief.pitch_range)
        if self.index in brief.onsets:
            return (yield from self._add_onsets(bar, part, task))
        if brief.held.manner:  # bars from before the edit do not have that manner
            own = {ago: p for ago, p in task.repeats.items() if self.index - ago in brief.bars}
            task = task._replace(repeats=own)
        others = dict.fromkeys(brief.unlike.get(self.index, ()), MOST_SHARED)
        if brief.renews and (old := self.old[self.index][part]):
            others.setdefault(old, MOST_DRUMS_KEPT if self._is_unpitched(part) else MOST_SHARED)
        if others and not task.since:
            return (yield from self._write_unlike(bar, part, task, others))
        return (yield from super().write_phrase(bar, part, task))

    def _is_unpitched(self, part: int) -> bool:
        return self.song.parts[part] in UNPITCHED

    def _write_unlike(
        self, bar: SongBar, part: int, task: PhraseTask, others: Mapping[Phrase, float]
    ) -> Steps[Phrase]:
        """Drawn again, under ever narrower rules, while it is over its share of one of `others`."""
        takes = [_struck(other) for other in others]

        def likest(phrase: Phrase) -> tuple[float, set[tuple[int, int]]]:
            own = _struck(phrase)
            alike = (
                (2 * len(own & take) / max(len(own) + len(take), 1) - share, own & take)
                for take, share in zip(takes, others.values(), strict=True)
            )
            return max(alike, key=lambda each: each[0])

        figure = task.figure or _free_figure(bar)
        figure = replace(figure, tones=figure.tones.copy(), needs=figure.needs[:])
        repeats = {ago: p for ago, p in task.repeats.items() if likest(p)[0] <= 0}
        task, start = task._replace(figure=figure, repeats=repeats), self.bookmark()
        draws: list[Phrase] = []
        while len(draws) < UNLIKE_DRAWS:
            phrase = yield from super().write_phrase(bar, part, task)
            excess, shared = likest(phrase)
            if excess <= 0:
                return phrase
            draws.append(phrase)
            self.go_back(start)
            if not self._rule_out(figure, part, shared):
                task = _displaced(
                    task, figure, set() if self._is_unpitched(part) else shared, takes
                )
        best = min(draws, key=lambda phrase: likest(phrase)[0])
        self.put_ids(self.vocabulary.phrase_ids(best, self.window.shifts[part]))
        return best

    def _rule_out(self, figure: Figure, part: int, notes: set[tuple[int, int]]) -> bool:
        """Whether any could be. The downbeat stays, and so does whatever the pattern needs."""
        shift, before = self.window.shifts[part], figure.tones.copy()
        for step, pitch in sorted(notes):
            bits = drum_bits([pitch]) if shift is None else tone_bits({pitch % 12}, shift)
            left = figure.tones[step] & ~bits
            needs = [need.bits for need in figure.needs if step in need.steps]
            is_backbone = shift is None and pitch in SNARES and step % 12 == 0
            if step and not is_backbone and all(left & need for need in needs):
                figure.tones[step] = left
        return bool((figure.tones != before).any())

    def _add_onsets(self, bar: SongBar, part: int, task: PhraseTask) -> Steps[Phrase]:
        """Each is written after all that comes before it in the bar, old and new."""
        notes, start = list(notes_of(self.old[self.index][part])), self.bookmark()
        shift, old = self.window.shifts[part], notes[:]
        for step in self.briefs[part].onsets[self.index]:
            figure, pitch_range = _free_figure(bar), task.pitch_range
            figure.exactly([step])
            figure.most = 1
            if self.song.parts[part] == "drums":
                struck = {pitch for at, pitch, _, _ in old if at == step}
                figure.confine([], ANY_NOTE & ~drum_bits(_GROOVE_DRUMS - _with_kin(struck)))
            elif shift is not None and old:
                before = max((at for at, *_ in old if at < step), default=old[0][0])
                after = min((at for at, *_ in old if at > step), default=before)
                around = [pitch for at, pitch, _, _ in old if at in (before, after)]
                pitch_range = min(around) - NEAR, max(around) + NEAR
                figure.most = sum(at == before for at, *_ in old)
                figure.fewest = min(figure.most, 3)
            bar.phrases[part] = phrase_of([note for note in notes if note[0] < step])
            one = PhraseTask(task.closing, pitch_range, {}, False, step, task.fitting, figure)
            phrase = yield from super().write_phrase(
                bar, part, one._replace(chord_role=task.chord_role)
            )
            notes += [note for note in notes_of(phrase) if note[0] == step]
            self.go_back(start)
        self.put_ids(self.vocabulary.phrase_ids(phrase_of(notes), shift))
        return phrase_of(notes)


def runs_of(bars: Sequence[int]) -> list[range]:
    """Each stretch of bars that follow one another."""
    members = set(bars)
    starts = [bar for bar in bars if bar - 1 not in members]
    stops = [bar + 1 for bar in bars if bar + 1 not in members]
    return list(map(range, starts, stops))


def _displaced(
    task: PhraseTask,
    figure: Figure,
    shared: set[tuple[int, int]],
    takes: Sequence[set[tuple[int, int]]],
) -> PhraseTask:
    """Where no shared note can go, a chord takes another inversion, or else an onset is added."""
    (low, high), chord = task.pitch_range, sorted(pitch for step, pitch in shared if not step)
    if len(chord) > 1:
        above, below = (chord[0] + 1, high), (low, chord[-1] - 1)
        low, high = max(above, below, key=lambda bounds: bounds[1] - bounds[0])
        if high - low >= 12:
            return task._replace(pitch_range=(low, high))
    owed = {need.steps.start for need in figure.needs}
    eighths = range(GRID // 2, len(figure.tones), GRID // 2)
    uses = Counter(step for take in takes for step, _ in take)
    if free := [step for step in eighths if figure.tones[step] and step not in owed]:
        figure.require([min(free, key=lambda step: (uses[step], step % GRID, -step))])
        figure.most_onsets = None
    return task


def _free_figure(bar: SongBar) -> Figure:
    return Figure(np.full(bar_steps(bar.meter), ANY_NOTE))


def _struck(phrase: Phrase) -> set[tuple[int, int]]:
    return set(zip(phrase[::4], phrase[1::4], strict=True))


def _with_kin(drums: set[int]) -> set[int]:
    """With the others that one limb would have to play at the same time."""
    groups = (KICKS, SNARES, (*HI_HATS, *RIDES), TOMS)
    return drums.union(*(group for group in groups if drums & set(group)))
