"""A performance as written music, with a stave for each track."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from statistics import median

import numpy as np

from ..core.abc_score import Bar, Note, Tune, Voice
from ..core.instruments import INSTRUMENTS
from ..core.limits import MAX_BARS_IN_ALL, MAX_VOICES
from ..core.midi_performance import Performance, PlayedNote, Track
from ..core.midi_song import LOOP_END, LOOP_START
from ..core.theory import Chord, Key, MusicError, pitch_class
from .markings import dynamics, pedal_marks, syllables, tempo_marks
from .reader import instrument_of, whole_parts
from .rhythm import QUARTER, SIXTEENTH, Grid, Measure, written_notes
from .staves import Line, split_voices
from .timing import Beat, Timing

MIDDLE_C = 60
_WRITABLE = range(12, 128)  # notation has no octave below C0
_TWO_HANDED = ("keys", "organ", "harp")


def transcribe(
    timing: Timing, heard_keys: Sequence[Key] = (), chords: Sequence[tuple[int, Chord]] = ()
) -> Tune:
    """
    Args:
        heard_keys: One for each bar, for a file that does not state its own.
        chords: Symbols and their ticks, for a file that has none of its own.
    """
    own = (track.chords for track in timing.performance.tracks if track.chords)
    return _Transcriber(timing, heard_keys, next(own, chords)).tune()


def states_key(performance: Performance, heard: Sequence[Key]) -> bool:
    """Programs state C major when they know nothing, so it must be near the notes' key."""
    far_from_c = bool(heard) and abs(median(key.signature for key in heard)) > 1
    return any(key != Key() or not far_from_c for _, key in performance.keys)


def _plays_symbols(track: Track) -> bool:
    """Whether its notes are all tones of its chord symbols, as they are until someone edits it."""
    ticks = [tick for tick, _ in track.chords]

    def in_chord(note: PlayedNote) -> bool:
        _, chord = track.chords[max(bisect_right(ticks, (note.start + note.end) / 2) - 1, 0)]
        bass = chord.root if chord.bass is None else chord.bass
        return note.pitch % 12 in (*chord.pitch_classes, pitch_class(bass))

    in_blocks = len(track.notes) >= 3 * len({note.start for note in track.notes})  # not a melody
    return bool(ticks) and in_blocks and all(map(in_chord, track.notes))


def _players(performance: Performance) -> list[Track]:
    """Drums come last. A track that only plays chord symbols is written as those."""
    tracks = [
        track for track in performance.tracks if not _plays_symbols(track)
    ] or performance.tracks
    players = []
    for first, *others in ([tracks[index] for index in part] for part in whole_parts(tracks)):
        notes = [note for track in (first, *others) for note in track.notes]
        players.append(replace(first, notes=notes))
    return sorted(players, key=lambda track: track.is_drums)


def _staves(track: Track, notes: list[PlayedNote]) -> list[tuple[list[PlayedNote], str]]:
    """The notes and the clef of each of a player's staves."""
    if track.is_drums:
        return [(notes, "treble")]
    instrument = instrument_of(track)
    family = INSTRUMENTS[instrument].family if instrument else ""
    pitches = sorted(note.pitch for note in notes)
    tenth = len(pitches) // 10
    wide = pitches[tenth] < MIDDLE_C - 5 and pitches[~tenth] > MIDDLE_C + 4
    too_wide = pitches[0] < _WRITABLE[0] and pitches[-1] + 12 > _WRITABLE[-1]
    if too_wide or (wide and family in _TWO_HANDED):
        right = [note for note in notes if note.pitch >= MIDDLE_C]
        left = [note for note in notes if note.pitch < MIDDLE_C]
        return [(right, "treble"), (left, "bass" if pitches[0] in _WRITABLE else "bass-8")]
    middle, can_drop = median(pitches), pitches[-1] + 12 in _WRITABLE
    if can_drop and family == "guitar" and 48 < middle < 68:
        return [(notes, "treble-8")]
    if can_drop and (middle < 43 or pitches[0] not in _WRITABLE):
        return [(notes, "bass-8")]
    return [(notes, "bass" if middle < MIDDLE_C - 1 else "treble")]


class _Transcriber:
    def __init__(
        self, timing: Timing, heard_keys: Sequence[Key], chords: Sequence[tuple[int, Chord]]
    ) -> None:
        self.performance, self.grid = timing.performance, Grid(timing)
        self.players = [(t, written_notes(t, self.grid)) for t in _players(self.performance)]
        self.measures = self._measures(timing.beat is Beat.FOUND)
        self.keys = self._keys(heard_keys)
        opening = self.measures[0].start
        tempos = sorted(tempo_marks(timing, self.grid).items())
        self.tempos = {max(time, opening): bpm for time, bpm in tempos}
        times = self.grid.nearest_edges(self.grid.felt([tick for tick, _ in chords]))
        self.chords = {max(t, opening): chord for t, (_, chord) in zip(times, chords, strict=True)}
        self.unsung: list[str] = []

    def _measures(self, trim: bool) -> list[Measure]:
        """A pickup takes the meter of the bar after it. Any other odd bar gets its own.

        The last bar stops where the file does. With `trim`, the first starts at its first note.
        """
        measures = []
        for start, stop, meter, cell, _ in self.grid.measures:
            if stop - start != meter.quarters * QUARTER:
                unit = next(
                    u for u in (4, 8, 16, 32, 64) if (stop - start) * u % (4 * QUARTER) == 0
                )
                meter = meter._replace(beats=(stop - start) * unit // (4 * QUARTER), unit=unit)
            measures.append(Measure(start, stop, meter, cell, start))
        first, *rest = measures
        if rest and first.meter.quarters < rest[0].meter.quarters:
            first = first._replace(
                meter=rest[0].meter, downbeat=first.stop - int(rest[0].meter.quarters * QUARTER)
            )
        entry = min(notes[0].start for _, notes in self.players)
        if rest and trim and entry < first.stop:
            first = first._replace(start=entry - entry % first.cell)
        *whole, last = first, *rest
        final = max(note.end for _, notes in self.players for note in notes)
        end = max(final, round(float(self.grid.felt(self.performance.end))) - SIXTEENTH)
        stop = max(end + (last.start - end) % last.cell, last.start + last.cell)
        return [*whole, last._replace(stop=stop) if whole and last.stop - stop >= QUARTER else last]

    def _keys(self, heard: Sequence[Key]) -> list[Key]:
        stated = self.performance.keys
        if not states_key(self.performance, heard):
            heard = heard or [Key()]
            return [heard[min(index, len(heard) - 1)] for index in range(len(self.measures))]
        times = self.grid.written([tick for tick, _ in stated[1:]]).tolist()
        return [stated[bisect_right(times, (m.start + m.stop) / 2)][1] for m in self.measures]

    def tune(self) -> Tune:
        staves = [_staves(track, notes) for track, notes in self.players]
        count = sum(map(len, staves))
        if count > MAX_VOICES or count * len(self.measures) > MAX_BARS_IN_ALL:
            raise MusicError(
                f"too long for notation: the limits are {MAX_VOICES} staves, and"
                f" {MAX_BARS_IN_ALL:,} bars over all of them"
            )
        voices = [voice for part, own in enumerate(staves) for voice in self._voices(part, own)]
        self._add_markers(voices[0].bars)
        fields = {
            "T": [self.performance.title] * bool(self.performance.title),
            "N": self.performance.comments,
            "W": self.unsung,
        }
        fields = {letter: texts for letter, texts in fields.items() if texts}
        return Tune(voices, fields, rights=self.performance.copyright)

    def _voices(self, part: int, staves: list[tuple[list[PlayedNote], str]]) -> list[Voice]:
        track, notes = self.players[part]
        instrument = instrument_of(track) or "effects"
        name = track.name or instrument[0].upper() + instrument[1:]
        voices = []
        for stave, (own, clef) in enumerate(staves):
            shift = -12 if clef.endswith("-8") else 0
            voice = Voice([], name, clef, shift, track.program, track.is_drums, (part, stave))
            marks = {time: [mark] for time, mark in dynamics(notes, self.grid).items() if not stave}
            if stave == len(staves) - 1:
                for time, sign in pedal_marks(track, notes, self.grid).items():
                    marks.setdefault(time, []).append(sign)
            leads = not part and not stave
            cuts = [*marks, *self.tempos, *self.chords] if leads else list(marks)
            upper, lower = split_voices([note._replace(pitch=note.pitch - shift) for note in own])
            timed = self._fill(voice, upper, lower, cuts)
            for time, signs in marks.items():
                if time in timed:
                    timed[time].marks = tuple(signs)
            if not stave and track.lyrics:
                self._add_lyrics(track, timed, sorted({note.start for note in upper}))
            if leads:
                self._conduct(voice.bars, timed)
            voices.append(voice)
        return voices

    def _fill(
        self, voice: Voice, upper: list[PlayedNote], lower: list[PlayedNote], cuts: list[int]
    ) -> dict[int, Note]:
        """Give the voice its bars. Returns the notes of their main line, by their times."""
        main, second, timed = Line(upper, cuts), Line(lower), dict[int, Note]()
        for measure, key in zip(self.measures, self.keys, strict=True):
            key = Key() if voice.is_drums else key
            notes = main.notes_in(measure, key.signature)
            bar = Bar(list(notes.values()), key, measure.meter)
            under = list(second.notes_in(measure, key.signature).values()) if lower else []
            if any(note.pitches for note in under):
                for note in under:
                    note.hidden = not note.pitches
                bar.overlays.append(under)
            voice.bars.append(bar)
            timed |= notes
        return timed

    def _add_lyrics(self, track: Track, timed: dict[int, Note], onsets: list[int]) -> None:
        sung, unsung = syllables(track, onsets, self.grid)
        self.unsung += unsung
        for time, text in sung.items():
            timed[time].lyrics = (text,)

    def _conduct(self, bars: list[Bar], timed: dict[int, Note]) -> None:
        opened = {measure.start: bar for measure, bar in zip(self.measures, bars, strict=True)}
        for time, bpm in self.tempos.items():
            if time in timed:
                (opened.get(time) or timed[time]).tempo = bpm
        for time, chord in self.chords.items():
            if time in timed:
                timed[time].chord = chord

    def _add_markers(self, bars: list[Bar]) -> None:
        """Each at the nearest bar line."""
        middles = [(measure.start + measure.stop) / 2 for measure in self.measures[:-1]]
        markers = [
            each for each in self.performance.markers if each[1] not in (LOOP_START, LOOP_END)
        ]
        times = self.grid.written([tick for tick, _ in markers])
        places = np.searchsorted(middles, times).tolist()
        for place, (_, text) in zip(places, markers, strict=True):
            bars[place].part = f"{bars[place].part}; {text}" if bars[place].part else text
