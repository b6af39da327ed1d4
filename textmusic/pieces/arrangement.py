"""A multi-track arrangement, kept as the MIDI file that it came in."""

from dataclasses import replace
from functools import cached_property

from ..converting import midi
from ..converting.interval import Interval
from ..core.abc_score import Tune
from ..core.midi_performance import Performance, file_bytes
from ..core.midi_recording import record
from ..core.midi_song import Song
from ..core.theory import Chord, Key, Meter
from ..engine.copying import Melody, song_melodies
from ..midi.controllers import with_controllers
from ..midi.events import read_chunks
from ..midi.listen import Heard, listen, listen_for_plan, usual_tempo
from ..midi.losses import unplayed, unwritten
from ..midi.reader import instrument_of
from ..midi.timing import Beat, Timing, find_timing
from ..midi.transcribe import states_key, transcribe
from .piece import Piece


class Arrangement(Piece):
    kind = "midi"
    notated = False
    content: bytes
    composed: Song | None = None
    new_tracks = 0  # how many of its last tracks an edit has just added
    _edited_from: Timing | None = None

    @classmethod
    def from_song(
        cls, song: Song, quantize: bool | None = None, first_bar: int | None = None
    ) -> "Arrangement":
        """A piece that keeps `song`, so that its chords and melody need not be estimated."""
        piece = cls(record(song, quantize, first_bar).to_midi())
        piece.composed = song
        return piece

    @property
    def song(self) -> Song:
        """As it was composed, or else as it is heard. Reports use `heard`, which is the file's."""
        return self.composed or self.heard.song

    @cached_property
    def timing(self) -> Timing:
        """Where the beats and bars are. The result of an edit keeps those of its source."""
        if self._edited_from:
            return self._edited_from.of_edit(self.performance)
        return Timing(self.performance) if self.composed else find_timing(self.performance)

    @cached_property
    def heard(self) -> Heard:
        return listen(self.timing.performance)

    def with_midi(self, data: bytes) -> "Arrangement":
        piece = Arrangement(data, self.inputs)
        piece._edited_from = self.timing
        return piece

    def _transposed(self, semitones: int) -> "Arrangement":
        heard = self._heard_keys()
        stated = bool(self.composed) or states_key(self.performance, heard)
        opening = self.key if stated else next(iter(heard), Key())
        interval = Interval.from_signature(opening.signature, semitones)
        piece = self.with_midi(midi.transposed(self.document, interval, stated))
        piece.composed = self.composed and midi.transposed_song(self.composed, interval)
        return piece

    @property
    def tempo(self) -> float:
        performance = self.timing.performance
        return round(usual_tempo(performance, performance.bar_lines()[0]), 2)

    def _with_tempo_scaled(self, factor: float) -> "Arrangement":
        piece = self.with_midi(midi.with_tempo_scaled(self.document, factor))
        if song := self.composed:
            piece.composed = replace(song, tempo=round(song.tempo * factor, 2))
        return piece

    def new_parts(self) -> "Arrangement":
        """Only the tracks that an edit has just added, if it added any, in the same bars."""
        if not self.new_tracks:
            return self
        performance = self.timing.performance if self.timing.beat is Beat.FOUND else self.sounded
        tracks = performance.tracks[-self.new_tracks :]
        piece = Arrangement(replace(performance, tracks=tracks).to_midi())
        piece._edited_from = Timing(performance)
        return piece

    @cached_property
    def tune(self) -> Tune:
        """A transcription. A composed piece has the keys and the chords that it was written on."""
        if self.composed:
            keys = [bar.key for bar in self.composed.bars]
            return transcribe(Timing(replace(self.performance, keys=[])), keys, self._chords())
        return transcribe(self.timing, self._heard_keys())

    def _heard_keys(self) -> list[Key]:
        """One for each bar, unless nothing in the piece has a pitch."""
        pitched = any(instrument_of(t) and not t.is_drums for t in self.performance.tracks)
        return [bar.key for bar in self.song.bars] if pitched else []

    def _chords(self) -> list[tuple[int, Chord]]:
        """Where the song's chords change, if it has a band to play them."""
        changes: list[tuple[int, Chord]] = []
        performance = self.timing.performance
        lines, _ = performance.bar_lines()
        for bar, start in zip(self.song.bars, lines, strict=False) if self.song.parts[1:] else ():
            middle = start + int(bar.meter.midpoint * performance.resolution)
            for tick, chord in zip((start, middle), bar.chords, strict=True):
                if chord and (not changes or chord != changes[-1][1]):
                    changes.append((tick, chord))
        return changes

    def chord_changes(self) -> list[tuple[int, Chord]]:
        """The file's own symbols, or else the chords that were composed, or are heard."""
        if (own := super().chord_changes()) or not any(map(instrument_of, self.performance.tracks)):
            return own
        ticks = self.timing.file_ticks
        return [(max(round(float(ticks(tick))), 0), chord) for tick, chord in self._chords()]

    def left_out(self, suffix: str) -> list[str]:
        if (suffix := suffix.lower()) in (".mid", ".midi", ".svg"):
            return []
        return unplayed(self.document) if suffix == ".wav" else unwritten(self.document)

    @property
    def performance(self) -> Performance:
        return self.document.performance

    @cached_property
    def sounded(self) -> Performance:
        return with_controllers(self.document)

    @property
    def midi(self) -> bytes:
        return self.content

    @property
    def bars(self) -> int:
        return len(self.timing.performance.bar_lines()[1])

    @property
    def written_bars(self) -> int:
        return self.bars

    @property
    def key(self) -> Key:
        signatures = self.performance.keys
        return signatures[0][1] if signatures else self.heard.song.bars[0].key

    @property
    def meters(self) -> list[Meter]:
        return list(dict.fromkeys(self.timing.performance.bar_lines()[1]))

    def melodies(self) -> list[Melody]:
        return song_melodies(self.song)

    def midi_file(self) -> bytes:
        """The content, out of any wrapper such as RIFF."""
        if self.content.startswith(b"MThd"):
            return self.content
        return file_bytes(*read_chunks(self.content))

    def svg(self) -> str:
        from ..rendering.piano_roll import piano_roll

        return piano_roll(self.performance)

    def describe(self) -> str:
        from ..captions.plan_prose import describe_plan

        beatless = self.timing.beat is Beat.NONE
        remark = " No steady beat was found: the tempo and the bars are only the file's."
        return describe_plan(self.plan) + remark * beatless

    def song_for_plan(self) -> Song:
        return self.composed or listen_for_plan(self.timing.performance)
