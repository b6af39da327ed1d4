"""Who plays in a MIDI file: its notes by instrument, each with its place in the bars."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from ..core.instruments import DRUMS, HAND_PERCUSSION, PERCUSSION, RANKS, UNPITCHED
from ..core.midi_performance import PlayedNote
from ..core.midi_song import Phrase, notes_of
from ..midi.arrange import step_lines
from ..midi.listen import line_of, lines_of
from ..midi.quantize import merged, phrases, snap
from ..midi.reader import whole_parts
from .source import Source

LINE_SHARE = 0.7  # of a track's notes. With less than this on top, it plays chords.
LOWEST_TENOR = 50  # a line that lies lower than this can be a bass


class Note(NamedTuple):
    bar: int  # from 0
    step: int  # on the grid, within the bar
    pitch: int
    track: int
    number: int  # among its track's notes
    played: PlayedNote  # in the file's ticks


@dataclass(frozen=True)
class Player:
    """The notes of one instrument, in order, or of the melody apart from them."""

    instrument: str
    notes: Sequence[Note] = ()
    is_melody: bool = False

    @property
    def is_pitched(self) -> bool:
        return self.instrument not in UNPITCHED

    @property
    def label(self) -> str:
        return f"{self.instrument} melody" if self.is_melody else self.instrument

    @property
    def bars(self) -> list[int]:
        """Those in which it strikes a note."""
        return sorted({note.bar for note in self.notes})

    def only(self, is_kept: Callable[[Note], object]) -> "Player":
        return replace(self, notes=list(filter(is_kept, self.notes)))

    def within(self, bars: Collection[int]) -> "Player":
        wanted = set(bars)
        return self.only(lambda note: note.bar in wanted)

    def without(self, notes: Iterable[Note]) -> "Player":
        unwanted = set(notes)
        return self.only(lambda note: note not in unwanted)

    def tracks(self) -> dict[int, list[Note]]:
        by_track = defaultdict(list)
        for note in self.notes:
            by_track[note.track].append(note)
        return by_track


def onsets_of(notes: Iterable[Note]) -> list[list[Note]]:
    """The notes that are struck together, from low to high."""
    return [list(own) for _, own in groupby(sorted(notes), key=lambda note: note[:2])]


def players_of(source: Source) -> list[Player]:
    """In composing order. A melody is parted from chords on its track only where that is sure."""
    notes = _placed_notes(source)
    melody = None if source.is_chart else _melody(source, notes)
    groups = whole_parts(source.timing.performance.tracks)
    pitched = {note.track for name in notes if name not in UNPITCHED for note in notes[name]}
    is_solo = sum(not pitched.isdisjoint(group) for group in groups) == 1
    if melody is None or not (source.heard.song.lead or source.composed or is_solo):
        return [Player(name, own) for name, own in notes.items()]
    others = (Player(name, own).without(melody.notes) for name, own in notes.items())
    players = [melody, *(player for player in others if player.notes)]
    return sorted(players, key=lambda player: RANKS[player.instrument])


def melody_of(source: Source, players: Sequence[Player]) -> Player | None:
    """The melody, or else the line that is most like one."""
    found = next((player for player in players if player.is_melody), None)
    return found or _heard_melody(source, {player.instrument: player.notes for player in players})


def _placed_notes(source: Source) -> dict[str, list[Note]]:
    performance, clock = source.timing.performance, source.heard.clock
    bar_steps, notes = step_lines(clock.meters), defaultdict(list)
    for track, line in lines_of(performance, clock).items():
        snap(line)
        bars = source.bars_of(track)
        steps = np.clip(line.starts - bar_steps[bars], 0, np.diff(bar_steps)[bars] - 1).astype(int)
        played = source.document.performance.tracks[track].notes
        for number, place in enumerate(zip(bars.tolist(), steps.tolist(), strict=True)):
            note = played[number]
            by_hand = line.instrument == DRUMS and note.pitch in HAND_PERCUSSION
            name = PERCUSSION if by_hand else line.instrument
            notes[name].append(Note(*place, note.pitch, track, number, note))
    return {name: sorted(notes[name]) for name in sorted(notes, key=RANKS.__getitem__)}


def _melody(source: Source, notes: dict[str, list[Note]]) -> Player | None:
    song = source.composed
    if song is None:
        return _heard_melody(source, notes)
    if song.lead_part is None or song.lead not in notes:
        return None
    track = min(note.track for note in notes[song.lead])
    own = Player(song.lead, notes[song.lead], True).only(lambda note: note.track == track)
    if song.parts.count(song.lead) == 1 or len({note.track for note in notes[song.lead]}) > 1:
        return own
    written = {
        (index, position, pitch)
        for index, bar in enumerate(song.bars)
        for position, pitch, _, _ in notes_of(bar.phrases[song.lead_part])
    }
    return own.only(lambda note: note[:3] in written)


def _heard_melody(
    source: Source, notes: dict[str, Sequence[Note]] | dict[str, list[Note]]
) -> Player | None:
    if source.heard.melody is None:
        return None
    groups = whole_parts(source.timing.performance.tracks)
    tracks = next(group for group in groups if source.heard.melody in group)
    name = next(name for name, own in notes.items() if any(note.track in tracks for note in own))
    whole = Player(name, notes[name], True).only(lambda note: note.track in tracks)
    return top_line(whole, source.document.performance.resolution)


def top_line(player: Player, resolution: int) -> Player:
    """Of a player of chords, the notes with no higher one struck with them or held over them."""
    slack, line = resolution // 8, list[PlayedNote]()
    for note in sorted(note.played for note in player.notes):
        if line and note.start - line[-1].start <= slack:
            line[-1] = max(line[-1], note, key=lambda each: each.pitch)
        elif not line or note.pitch > line[-1].pitch - 3 or note.start >= line[-1].end - 2 * slack:
            line.append(note)
    if len(line) >= LINE_SHARE * len(player.notes):
        return player
    on_top = set(line)
    return player.only(lambda note: note.played in on_top)


def phrases_of(source: Source, player: Player) -> list[Phrase]:
    """As the model hears it, in each bar."""
    tracks, clock, lines = source.timing.performance.tracks, source.heard.clock, []
    for track, notes in player.tracks().items():
        own = replace(tracks[track], notes=[tracks[track].notes[note.number] for note in notes])
        lines.append(line_of(own, player.instrument, clock))
        snap(lines[-1])
    return phrases(merged(lines), step_lines(clock.meters)) if lines else [b""] * len(clock.meters)
