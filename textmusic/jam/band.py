"""The backing band: one bar at a time, from a prompt that may change and the bars just heard."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..composing.composer import Composer
from ..composing.jobs import read_edit
from ..core.grammar import Header, Steps
from ..core.instruments import DRUMS, INSTRUMENTS
from ..core.midi_band import LONGEST_REST, BandGrammar
from ..core.midi_bars import BarTask
from ..core.midi_encoding import CHORDS, SongVocabulary, Window
from ..core.midi_song import Song, SongBar
from ..core.request import Request
from ..core.sampling import sample
from ..core.theory import Key, MusicError
from .ear import HeardBar, coming_chords, new_key

log = logging.getLogger(__name__)

REMEMBERED_BARS = 16


class LiveGrammar(BandGrammar[None]):
    """Each `write` adds a bar to `song`. The player's part is the last, and is filled in later."""

    def __init__(
        self, vocabulary: SongVocabulary, request: Request, context_size: int, player: str
    ) -> None:
        super().__init__(vocabulary, request, context_size)
        needed = {name for options in request.instruments for name in options}
        # The model knows one part an instrument, so the player yields their name to the band.
        self.player = next(n for n in (player, *reversed(INSTRUMENTS)) if n not in needed)
        self.song, self.task, self.written = Song([], 120, lead=self.player), "live", 0
        self.heard: Sequence[HeardBar] = ()

    def _choose_band(self) -> Steps[None]:
        key, meter, tempo = yield from self.write_header(self.request, "accompany")
        self.put(("mixed", False), ("place", "section"), ("with", self.player), ("with", CHORDS))
        self.window.song = self.song
        self.song.parts = [*(yield from self.write_band([self.player])), self.player]
        self.song.tempo, self.header = tempo, Header(key, meter, tempo)
        self.move_to(key)

    def move_to(self, key: Key) -> None:
        """Bars in the old key are forgotten, or the band would drift back to it."""
        self.song.bars, self.header = [], self.header._replace(key=key)
        self.window = Window(self.vocabulary, self.song, key)

    def write(self) -> Steps[None]:
        song = self.song
        if not song.parts:
            yield from self._choose_band()
        for bar, heard in zip(song.bars[::-1], self.heard[::-1], strict=False):
            bar.phrases[-1] = heard.phrase
        del song.bars[:-REMEMBERED_BARS], self.output[:], self.finished[:]
        index, key, band = len(song.bars), self.window.key, range(len(song.parts) - 1)
        assert self.header.meter
        song.bars.append(SongBar(self.header.meter, key, (None, None), [b""] * len(song.parts)))
        self.slide(index, "section")
        chords = self.request.chords_in(self.written, key.tonic) or coming_chords(self.heard) or ()
        rhythm = [p for p in band if INSTRUMENTS[song.parts[p]].family in (DRUMS, "bass")]
        owed = rhythm + self.owed_parts(band, 0, index, None, LONGEST_REST)
        task = BarTask(chords=chords, fixed=[len(band)], owed=owed, home=not index)
        yield from self.write_bar(index, task)
        self.written += 1


class Band:
    """`options` are those of `Composer.compose`. They hold until a prompt says otherwise."""

    def __init__(
        self, composer: Composer, prompt: str, player: str = "piano", **options: Any
    ) -> None:
        self.composer, self.player, self.options = composer, player, options
        self.wishes: list[str] = []  # new prompts, which any thread may add
        self.usual = Request()  # for whatever a prompt leaves open
        self.prompt = prompt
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
