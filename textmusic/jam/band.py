"""The backing band: one bar at a time, from a prompt that may change and the bars just heard."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle
from typing import Any

from ..composing.composer import Composer
from ..composing.jobs import read_edit
from ..core.grammar import Header, Steps
from ..core.instruments import DRUMS, INSTRUMENTS
from ..core.midi_band import LONGEST_REST
from ..core.midi_bars import BarTask
from ..core.midi_encoding import SongVocabulary, Window
from ..core.midi_song import Song, SongBar
from ..core.plan_grammar import Planning
from ..core.plan_model import Part, Plan, Section
from ..core.plan_swells import swells_of
from ..core.plan_tokens import Cue, section_cues
from ..core.request import Request
from ..core.sampling import sample
from ..core.theory import Key, MusicError
from .ear import HeardBar, coming_chords, new_key

log = logging.getLogger(__name__)

REMEMBERED_BARS = 16


class LiveGrammar(Planning[None]):
    """Each `write` adds a bar to `song`. The player's part is the last, and is filled in later.

    The band goes round the sections of its plan.
    """

    plan: Plan
    endless = True

    def __init__(
        self, vocabulary: SongVocabulary, request: Request, context_size: int, player: str
    ) -> None:
        needed = {name for options in request.instruments for name in options}
        # The band leaves the player's instrument alone, unless the prompt asks for another.
        self.player = next(n for n in (player, *reversed(INSTRUMENTS)) if n not in needed)
        request = replace(request, refused=(*request.refused, self.player))
        super().__init__(vocabulary, request, context_size)
        self.song, self.task, self.written = Song([], 120, lead=self.player), "live", 0
        self.heard: Sequence[HeardBar] = ()
        self.cues: list[Cue] = []

    def _choose_band(self) -> Steps[None]:
        self.plan = plan = _leaving_the_melody((yield from self.write_plan()), self.request)
        self.song.parts = [*(part.instrument for part in plan.parts), self.player]
        self.song.tempo, self.song.duet = plan.tempo, plan.duet
        self.set_ranges(self.song.parts, self.player)
        self.header = Header(plan.key, plan.meter, plan.tempo)
        self.form = cycle(
            (section, offset, cue)
            for section in plan.sections
            for offset, cue in enumerate(section_cues(self.vocabulary, plan, section))
        )
        self.swells = cycle(swells_of(plan))
        self.move_to(plan.key or Key(self.request.tonic or 0, *self.request.modes[:1]))

    def move_to(self, key: Key) -> None:
        """Bars in the old key are forgotten, or the band would drift back to it."""
        self.song.bars, self.header = [], self.header._replace(key=key)
        self.window = Window(self.vocabulary, self.song, key)
        self.window.cues = self.cues = []

    def write(self) -> Steps[None]:
        song = self.song
        if not song.parts:
            yield from self._choose_band()
        for bar, heard in zip(song.bars[::-1], self.heard[::-1], strict=False):
            bar.phrases[-1] = heard.phrase
        del song.bars[:-REMEMBERED_BARS], self.cues[:-REMEMBERED_BARS]
        del self.output[:], self.finished[:]
        index, (section, offset, cue) = len(song.bars), next(self.form)
        self.cues.append(cue._replace(parts=cue.parts and (*cue.parts, cue.shared)))
        silent, swell = [b""] * len(song.parts), next(self.swells)
        song.bars.append(SongBar(self.plan.meter, self.window.key, (None, None), silent, swell))
        self.slide(index, "section")
        yield from self.write_bar(index, self._bar_task(section, offset, index))
        self.written += 1

    def _bar_task(self, section: Section, offset: int, index: int) -> BarTask:
        parts, player = self.plan.parts_in(section), len(self.plan.parts)
        rhythm = [
            n for n, part in enumerate(parts) if part.instrument == DRUMS or part.role == "bass"
        ]
        resting = [n for n, effort in enumerate(section.efforts) if effort == "rest"]
        resting = [number for number in resting if number not in rhythm]  # who keep the time
        playing = [number for number in range(player) if number not in resting]
        chords = self.request.chords_in(self.written, self.window.key.tonic)
        if section.chords and not chords:
            chords = section.chords[offset % len(section.chords)]
        return BarTask(
            chords=chords or coming_chords(self.heard) or (),
            fixed=[*resting, player],
            owed=rhythm + self.owed_parts(playing, 0, index, None, LONGEST_REST),
            home=not index,
            plan=[*parts, Part(self.player, "melody")],
            section_start=max(index - offset, 0),
            traits=self.plan.held_traits,
        )


def _leaving_the_melody(plan: Plan, request: Request) -> Plan:
    """The melody is the player's. A part that had it stays only if it was asked for."""
    melody = next((n for n, part in enumerate(plan.parts) if part.role == "melody"), None)
    if melody is None:
        return plan
    names = [part.instrument for part in plan.parts]
    asked = sum(names[melody] in options for options in request.instruments)
    if len(names) > 1 and names.count(names[melody]) > asked:
        return plan.with_parts([number for number in range(len(names)) if number != melody])
    answering = replace(plan.parts[melody], role="counter-line")
    return replace(plan, parts=(*plan.parts[:melody], answering, *plan.parts[melody + 1 :]))


class Band:
    """`options` are those of `Composer.compose`. They hold until a prompt says otherwise."""

    def __init__(
        self, composer: Composer, prompt: str, player: str = "piano", **options: Any
    ) -> None:
        self.composer, self.player, self.options = composer, player, options
        self.wishes: list[str] = []  # new prompts, which any thread may add
        self.usual = Request()  # for whatever a prompt leaves open
        self.prompt = prompt
        self.quantize: bool | None = None  # as the latest prompt has it
        self.grammar: LiveGrammar | None = None

    def _start(self, prompt: str, options: dict[str, Any], heard: Sequence[HeardBar]) -> None:
        decoding = read_edit(self.composer.models["midi"], prompt, options).decoding
        model, request, usual = decoding.model, decoding.request, self.usual
        keyed = request.tonic is not None
        # D flat major cannot become D flat minor.
        spelled = all(abs(Key(usual.tonic or 0, mode).signature) <= 7 for mode in request.modes)
        request = replace(
            request,
            tonic=request.tonic if keyed or not spelled else usual.tonic,
            modes=request.modes or usual.modes,
            meters=request.meters or usual.meters,
            tempo=request.tempo or usual.tempo,
        )
        grammar = LiveGrammar(model.vocabulary, request, model.context_size, self.player)
        grammar.heard, scorer = heard, model.scorer([prompt], decoding.sampling)
        sample([grammar], scorer, decoding.sampling, [decoding.rng])
        self.decoding, self.grammar, self.scorer, self.keyed = decoding, grammar, scorer, keyed
        self.quantize = request.quantize

    def next_bar(self, heard: Sequence[HeardBar]) -> Song:
        """One bar, without the player's part. The last of `heard` may not be over yet."""
        if self.grammar is None:
            self._start(self.prompt, self.options, heard)
        elif not self._changed(heard):
            if not self.keyed and (key := new_key(heard, self.grammar.window.key)):
                self.grammar.move_to(key)
            self.grammar.heard = heard
            sample([self.grammar], self.scorer, self.decoding.sampling, [self.decoding.rng])
        assert self.grammar
        song = self.grammar.song
        bar, tempo = song.bars[-1], round(song.tempo)
        self.usual = Request(bar.key.tonic, (bar.key.mode,), False, (bar.meter,), (tempo, tempo))
        return song.select(range(len(song.parts) - 1), -1)

    def _changed(self, heard: Sequence[HeardBar]) -> bool:
        """Take up the next new prompt. One that cannot be played leaves the band as it is."""
        if not self.wishes:
            return False
        musical = ("key", "meter", "tempo", "instruments")
        options = {name: value for name, value in self.options.items() if name not in musical}
        try:
            self._start(self.wishes.pop(0), options, heard)
        except MusicError as error:
            log.warning(f"playing on as before: {error}")
            return False
        return True
