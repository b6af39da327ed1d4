"""Grammars that continue an arrangement, fill a gap in it, or add parts to it."""

from collections.abc import Sequence

from ..core.grammar import Header, Steps
from ..core.instruments import DRUMS
from ..core.midi_band import BandGrammar
from ..core.midi_bars import BarTask
from ..core.midi_encoding import CHORDS, COUNTDOWN, SongVocabulary, Window
from ..core.midi_song import Song
from ..core.request import Request

ASKED_REST = 1  # the most bars on end that a part which was asked for may rest


class EditGrammar(BandGrammar[Song]):
    """Writes `bars` of `song`, in place. Its first `given` parts stay as they are.

    Args:
        task: "compose" continues, "infill" sees the bars after, and "accompany" first adds parts.
        own_chords: Whether the song's chords hold in those bars. Otherwise the model chooses.
        since: The step from which the first of those bars is written.
    """

    def __init__(
        self,
        vocabulary: SongVocabulary,
        request: Request,
        context_size: int,
        song: Song,
        task: str,
        bars: range,
        given: int = 0,
        own_chords: bool = False,
        since: int = 0,
    ) -> None:
        super().__init__(vocabulary, request, context_size)
        self.song, self.task, self.bars = song, task, bars
        self.given, self.own_chords, self.since = given, own_chords, since
        self.must_play: Sequence[int] = ()

    def _set_window(self, index: int) -> None:
        song, bar = self.song, self.song.bars[index]
        mixed = len({other.meter for other in song.bars}) > 1
        self.window = Window(self.vocabulary, song, bar.key, self.given, mixed)
        self.window.countdown = min(COUNTDOWN, max(len(self.bars) // 4, 2))
        self.header = Header(
            None if song.parts == [DRUMS] and not self.given else bar.key,
            bar.meter,
            round(song.tempo),
        )

    def write(self) -> Steps[Song]:
        song, bars = self.song, self.bars
        self._set_window(bars.start)
        if self.task == "accompany" and self.given == len(song.parts):
            yield from self._add_parts()
        elif self.task == "infill":
            self.preview = self.window.preview(bars.stop, len(song.bars))
        for index in bars:
            bar = song.bars[index]
            if index == bars.start or bar.key != song.bars[index - 1].key:
                self._set_window(index)
                self.slide(index, "section", len(song.bars))
            chords = self.request.chords_in(index - bars.start, bar.key.tonic) or (
                bar.chords if self.own_chords else ()
            )
            task = BarTask(
                len(song.bars) - index, bars.stop - index if self.task == "infill" else None, chords
            )
            task = task._replace(
                owed=self.owed_parts(self.must_play, bars.start, index, bars.stop, ASKED_REST)
            )
            if self.since and index == bars.start:
                task = task._replace(since=self.since, chords=[bar.chords[0]], owed=())
            yield from self.write_bar(index, task)
        return song

    def _add_parts(self) -> Steps[None]:
        song = self.song
        self.put(*self.header.tokens(self.task), ("mixed", self.window.mixed), ("place", "section"))
        self.put(*(("with", name) for name in (*song.parts, CHORDS)))
        band = yield from self.write_band(song.parts)
        self.must_play = range(len(song.parts), len(song.parts) + len(band))
        song.parts = [*song.parts, *band]
        for bar in song.bars:
            bar.phrases += [b""] * len(band)
