"""Having the model write parts of a MIDI file. It hears the grid; only new notes go back."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean, median

import numpy as np

from ..core.instruments import DRUMS, INSTRUMENTS, PERCUSSION, RANKS
from ..core.midi_cues import Array, Notes
from ..core.midi_grid import nearest_ticks
from ..core.midi_harmony import halves
from ..core.midi_mix import Balance
from ..core.midi_performance import Origin, PlayedNote, Track
from ..core.midi_playing import Ensemble
from ..core.midi_recording import cut_off, mixed_track
from ..core.midi_song import (
    GRID,
    Phrase,
    Song,
    SongBar,
    Span,
    bar_steps,
    notes_of,
)
from ..core.plan_energy import measure_sections
from ..core.plan_measure import measure_manner, measure_parts, measure_traits
from ..core.plan_model import Manner, Part, Plan
from ..core.plan_onsets import playing_of
from ..core.plan_terms import manners_of
from ..core.plan_tokens import Cue, section_cues
from ..core.theory import Chord
from ..engine.model import Decoding
from ..pieces.plan_checks import manner_item
from ..pieces.report import Item
from .midi_file import MidiEdit, track_title
from .players import Player, phrases_of
from .playing import is_on_grid, keeps_to_grid
from .song_grammars import Brief, EditGrammar, runs_of
from .source import Source

HEARD_PARTS = 5  # the most given parts that the model is shown
NEAR_BARS = 8  # around an edit, in which a part's character is measured if it rests in the edit
RANGE_SLACK = 4  # semitones by which a part that is written again may leave its own range
_RHYTHMS = ("pattern", "kick", "cymbal")  # the marks by which one take differs from another
_EXTREMES = ("none", "double", "one drop")  # which would make it another style


@dataclass
class Task:
    """A part to write. A player who has notes keeps their character, but for what is `asked`.

    Attributes:
        role: Without one, it is measured.
        onsets: For a bar, the steps at which notes join the old ones, which then all stay.
        is_free: Whether its old rhythm and pattern are no guide, as under a new prompt.
    """

    player: Player
    bars: Collection[int]
    role: str | None = None
    asked: Manner = field(default_factory=dict)
    onsets: Mapping[int, Sequence[int]] = field(default_factory=dict)
    must_play: bool = True
    is_free: bool = False


class Writing:
    """The source as a song: the busiest of the players who stay, and then those who are written.

    Args:
        more_bars: How many to add after the source's last.
    """

    def __init__(
        self, source: Source, staying: Sequence[Player], tasks: Sequence[Task], more_bars: int = 0
    ) -> None:
        self.source, heard = source, source.heard
        self.quantize: bool | None = None
        self.tasks = sorted(
            tasks, key=lambda t: (RANKS[t.player.instrument], not t.player.is_melody)
        )
        self.bars = sorted({index for task in tasks for index in task.bars})
        given = busiest(staying, self.bars, HEARD_PARTS)
        self.given, players = len(given), [*given, *(task.player for task in self.tasks)]
        columns = zip(*(phrases_of(source, player) for player in players), strict=True)
        bars = [
            replace(bar, phrases=list(own))
            for bar, own in zip(heard.song.bars, columns, strict=True)
        ]
        last, self.lines = bars[-1], heard.bar_lines[:]
        for _ in range(more_bars):
            bars.append(SongBar(last.meter, last.key, (None, None), [b""] * len(players)))
            length = bar_steps(last.meter) * source.timing.performance.resolution // GRID
            self.lines.append(self.lines[-1] + length)
        lead = next((player.instrument for player in players if player.is_melody), None)
        form = [*source.form, Span("theme", "?", more_bars)] if more_bars else source.form
        self.song = Song(
            [player.instrument for player in players], heard.song.tempo, bars, lead, form
        )
        self.players, self.old = players, [bar.phrases[:] for bar in bars]

    @property
    def has_own_chords(self) -> bool:
        """Whether the parts that stay make a harmony in the bars that are written."""
        staying = self.song.select(range(self.given), self.bars[0], self.bars[-1] + 1)
        return self.source.has_own_chords(staying)

    def write(
        self, decoding: Decoding, own_chords: bool, since: int = 0, echo: bool = False
    ) -> None:
        """With `echo`, and in a kit's groove, bars that were alike are written once."""
        model, song, self.quantize = decoding.model, self.song, decoding.request.quantize
        parts = self._measured_parts()
        briefs = []
        for number, task in enumerate(self.tasks, self.given):
            briefs.append(self._brief(number, task, parts[number]))
            if echo or (task.player.notes and not task.player.is_pitched):
                briefs[-1].echoes = self._echoes(number, task)
            parts[number] = part = self._cued(decoding, task, parts[number])
            if self.source.unlike and part.instrument == DRUMS and not task.onsets:
                groove = {mark: part.manner[mark] for mark in ("kick", "cymbal")}
                briefs[-1].held = replace(briefs[-1].held, manner=groove | dict(task.asked))
        if not model.vocabulary.has_plans:  # such a model has hand percussion in its kit
            song.parts = [DRUMS if name == PERCUSSION else name for name in song.parts]
        cues = self._cues(decoding, parts)
        setting = model.vocabulary, decoding.request, model.context_size
        decoding.run(EditGrammar(*setting, song, briefs, cues, own_chords, since))

    def _measured_parts(self) -> list[Part]:
        """As each plays in the bars that are written, or else near them."""
        song, parts = self.song, []
        near = range(max(self.bars[0] - NEAR_BARS, 0), self.bars[-1] + 1 + NEAR_BARS)
        inside = replace(song, bars=[song.bars[index] for index in self.bars], lead=None)
        around = replace(song, bars=song.bars[near.start : near.stop], lead=None)
        measured = zip(self.players, measure_parts(inside), measure_parts(around), strict=True)
        for player, within, nearby in measured:
            part = within if within.manner else nearby
            if player.is_melody:
                scales = {n: way for n, way in part.manner.items() if n != "pattern"}
                part = Part(player.instrument, "melody", scales)
            parts.append(part)
        return parts

    def _brief(self, number: int, task: Task, measured: Part) -> Brief:
        role, held = task.role or measured.role, dict(task.asked)
        keeps_texture = not task.role and "pattern" not in held and task.player.is_pitched
        if keeps_texture and measured.manner.get("polyphony") == "single":
            held.setdefault("polyphony", "single")
        # A measured role other than these would bring masks that the old notes need not have met.
        is_held = task.role or task.asked or role in ("melody", "bass", "drums")
        brief = Brief(Part(task.player.instrument, role if is_held else None, held), set(task.bars))
        brief.must_play, brief.onsets = task.must_play, task.onsets
        played = {index for index in task.bars if self.old[index][number]}
        is_steady = role in ("bass", "drums") or "pattern" in task.asked
        brief.owed = (played or brief.bars) if task.must_play and is_steady else ()
        if task.player.is_pitched and task.player.notes and "register" not in held:
            brief.pitch_range = _own_range(task.player, wide="pattern" in held)
        takes = [_phrases_on(take, task.player.instrument) for take in self.source.unlike]
        brief.unlike = {
            index: [take[index] for take in takes if index < len(take)] for index in task.bars
        }
        brief.renews = not (task.asked or task.onsets)
        return brief

    def _cued(self, decoding: Decoding, task: Task, measured: Part) -> Part:
        """What the model is told of a part. Each further take is pointed to another rhythm."""
        role, name = task.role or measured.role, task.player.instrument
        manner = dict(measured.manner)
        if task.is_free or task.role or "pattern" in task.asked:
            manner = {n: way for n, way in manner.items() if n in ("register", "loudness")}
        elif task.asked and not task.onsets:
            manner.pop("density", None)
        for mark, ways in manners_of(name, role).items() if self.source.unlike else ():
            if mark in _RHYTHMS and not (name == DRUMS and mark == "pattern"):
                taken = {*_EXTREMES, manner.get(mark), *self._marks_of_takes(name, role, mark)}
                unused = [way for way in ways if way not in taken] or ways
                manner[mark] = unused[decoding.rng.integers(len(unused))]
        return Part(name, role, manner | dict(task.asked))

    def _marks_of_takes(self, name: str, role: str | None, mark: str) -> list[str | None]:
        marks = []
        for take in self.source.unlike:
            if name in take.parts:
                bars = take.bars[self.bars[0] : self.bars[-1] + 1]
                marks.append(
                    measure_manner(playing_of(bars, take.parts.index(name)), name, role).get(mark)
                )
        return marks

    def _cues(self, decoding: Decoding, parts: list[Part]) -> list[Cue]:
        song, first = self.song, self.song.bars[self.bars[0]]
        traits = measure_traits(song.parts, song.bars)
        plan = Plan(first.key, first.meter, round(song.tempo), tuple(parts), traits=traits)
        cues = []
        for section, (_, bars) in zip(measure_sections(song), song.section_bars(), strict=True):
            is_heard = any(any(self.old[index][: self.given]) for index in bars) and self.given > 1
            section = replace(section, efforts=(), energy=section.energy if is_heard else None)
            cues += section_cues(decoding.model.vocabulary, plan, section)
        return cues

    def _echoes(self, number: int, task: Task) -> dict[int, int]:
        """A bar echoes one with its chords and its old notes, or with its place in the form."""
        places = [
            (span.letter, offset) for span in self.song.sections for offset in range(span.bars)
        ]
        melodies = [n for n, player in enumerate(self.players[: self.given]) if player.is_melody]
        firsts: dict[Hashable, int] = {}
        for index in sorted(task.bars):
            bar, old = self.song.bars[index], self.old[index]
            struck = old[number] and (old[number][::4], old[number][1::4])
            own = struck or (places[index], *(old[n] for n in melodies))
            # A phrase of four bars keeps its shape though they were all alike, and a groove of two.
            chords, period = (bar.chords, 4) if task.player.is_pitched else (None, 2)
            firsts.setdefault(key := (own, bar.meter, chords, places[index][1] % period), index)
            firsts[index] = firsts[key]
        return {index: firsts[index] for index in task.bars if firsts[index] != index}

    def items(self) -> tuple[Item, ...]:
        """For each part that was written under marks, whether it plays that way."""
        return tuple(
            manner_item(
                task.player.label,
                Part(task.player.instrument, task.role, task.asked),
                playing_of([self.song.bars[index] for index in task.bars], number),
            )
            for number, task in enumerate(self.tasks, self.given)
            if task.asked
        )

    def _number(self, task: Task) -> int:
        return self.given + [own is task for own in self.tasks].index(True)

    def played(self, task: Task, begin: int = 0) -> list[PlayedNote]:
        """A task's new notes from the tick `begin` on, timed as the source is played."""
        number, timing, lines = self._number(task), self.source.timing, self.lines
        band = Ensemble(self.song, keeps_to_grid(self.source, task.player.tracks(), self.quantize))
        written = Notes.of(self.song, number)
        places = zip(written.bars.tolist(), written.positions.tolist(), strict=True)
        old = {(n, *note[:2]) for n in task.onsets for note in notes_of(self.old[n][number])}
        # A note does not ring on into a bar that stays.
        stops = {index: lines[run.stop] for run in runs_of(sorted(task.bars)) for index in run}
        resolution, notes = timing.performance.resolution, []
        on_grid = is_on_grid(self.source)
        played = band.notes(number, lines, resolution, self._swung if on_grid else np.asarray)
        for note, (bar, step) in zip(played, places, strict=True):
            is_new = bar in stops and (bar, step, note.pitch) not in old
            if is_new and begin <= lines[bar] + step * resolution / GRID < lines[bar + 1]:
                notes.append(note._replace(end=min(note.end, stops[bar])))
        # A late player's last notes must not open another bar.
        end = round(float(timing.file_ticks(lines[-1])))
        return cut_off(notes if on_grid else timing.place(notes), end)

    def _swung(self, ticks: Array) -> Array:
        """A file on the grid may swing in triplets."""
        timing = self.source.timing
        return nearest_ticks(
            np.round(timing.groove.played(ticks)).astype(int), timing.performance.resolution
        )

    def join(
        self, edit: MidiEdit, tasks: Sequence[Task], chords: Sequence[tuple[int, Chord]] = ()
    ) -> list[Task]:
        """Give a track to each new player who has notes, and return those. The first gets `chords`.

        Only their faders move to leave room for the melody.
        """
        band, origin = Ensemble(self.song), Origin.GRID if is_on_grid(self.source) else Origin.ALONG
        joined = [(task, notes) for task in tasks if (notes := self.played(task))]
        tracks, melody = [], self._given_melody()
        for task, notes in joined:
            name = track_title(task.player.instrument, task.player.is_melody)
            track = mixed_track(band, self._number(task))
            tracks.append(replace(track, name=name, notes=notes, origin=origin))
            tracks[0].chords = list(chords)
            melody = tracks[-1] if task.player.is_melody else melody
        if melody:
            lines = self.source.timing.file_ticks(self.lines).tolist()
            second = edit.document.performance.end / edit.document.performance.seconds()
            Balance(melody, lines, second).lower([own for own in tracks if own is not melody])
        for track in tracks:
            edit.add_track(track)
        return [task for task, _ in joined]

    def _given_melody(self) -> Track | None:
        player = next((own for own in self.players if own.is_melody and own.notes), None)
        if player is None:
            return None
        track = self.source.document.performance.tracks[player.notes[0].track]
        return replace(track, notes=[note.played for note in player.notes])


def busiest(players: Sequence[Player], bars: Sequence[int], limit: int) -> list[Player]:
    """Those who play most in and around `bars`, the melody before all, in their own order."""
    around = range(bars[0] - 4, bars[-1] + 3)
    presence = [sum(bar in around for bar in player.bars) for player in players]
    heard = (number for number, count in enumerate(presence) if count)
    ranked = sorted(heard, key=lambda number: (not players[number].is_melody, -presence[number]))
    return [players[number] for number in sorted(ranked[:limit])]


def _own_range(player: Player, wide: bool) -> tuple[int, int]:
    """Where it has played, and an octave at least. A pattern may need more."""
    instrument, pitches = INSTRUMENTS[player.instrument], [note.pitch for note in player.notes]
    lacking = max((24 if wide else 12) - (max(pitches) - min(pitches)), 0)
    low = min(max(min(pitches) - RANGE_SLACK, instrument.low), min(pitches))
    return max(low, 21), min(max(pitches) + max(RANGE_SLACK, lacking), 108)


def _phrases_on(take: Song, instrument: str) -> list[Phrase]:
    name = DRUMS if instrument == PERCUSSION else instrument
    return [bar.phrases[take.parts.index(name)] for bar in take.bars] if name in take.parts else []


def hand_back(
    edit: MidiEdit, player: Player, notes: list[PlayedNote], matched: bool = True
) -> list[int]:
    """Share new notes among a player's tracks, and return those in use.

    They go by register, as between a pianist's hands, and a drum to each track that struck it.
    If they are `matched`, they are as loud as the old ones.
    """
    tracks = player.tracks()
    centres = {track: median(note.pitch for note in old) for track, old in tracks.items()}
    drums = {track: {note.pitch for note in old} for track, old in tracks.items()}
    shares: dict[int, list[PlayedNote]] = defaultdict(list)
    for note in notes:
        nearest = min(centres, key=lambda track: abs(note.pitch - centres[track]))
        striking = [] if player.is_pitched else [t for t in tracks if note.pitch in drums[t]]
        for track in striking or [nearest]:
            shares[track].append(note)
    for track, own in shares.items():
        gain = fmean(n.played.velocity for n in tracks[track]) / fmean(n.velocity for n in own)
        gain = gain if matched else 1
        edit.add_notes(track, [n._replace(velocity=velocity(n.velocity * gain)) for n in own])
    return list(shares)


def name_chords(
    edit: MidiEdit,
    source: Source,
    bars: Sequence[SongBar],
    lines: Sequence[int],
    changed: Sequence[int],
) -> None:
    """A file that has chord symbols gets those of the `changed` bars."""
    part = next((part for part, track in enumerate(edit.parts) if track.chords), None)
    resolution = source.timing.performance.resolution

    def tick(index: int, step: int = 0) -> int:
        return max(
            round(float(source.timing.file_ticks(lines[index] + step * resolution / GRID))), 0
        )

    for run in runs_of(changed):
        # The bar after is named too, since it may have gone on under an earlier symbol.
        named = range(run.start, min(run.stop + 1, len(bars)))
        chords = {tick(i, steps.start): chord for i in named for steps, chord in halves(bars[i])}
        if part is not None:
            edit.set_chords(part, range(tick(named.start), tick(named.stop)), chords)


def velocity(value: float) -> int:
    return min(max(round(value), 1), 127)
