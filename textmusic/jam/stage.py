"""The notes that are sounding, on the output port and in the take."""

import heapq
from dataclasses import replace
from itertools import count
from typing import Any

import mido

from ..core.instruments import INSTRUMENTS
from ..core.midi_performance import (
    DRUM_CHANNEL,
    MELODIC_CHANNELS,
    VOLUME,
    Performance,
    PlayedNote,
    Track,
)
from ..core.midi_playing import Ensemble
from ..core.midi_recording import cut_off, mixed_track, one_player
from ..core.midi_song import Song

PLAYER_CHANNEL, *BAND_CHANNELS = MELODIC_CHANNELS
_SUSTAIN, _ALL_NOTES_OFF = 64, 123
_FOR_EVER = 2**62


class Stage:
    """Times are ticks of the take. Without a port, nothing is sent."""

    def __init__(self, port: Any, player: str) -> None:
        self.port = port
        self.player = Track("Player", INSTRUMENTS[player].program)
        self.take, self.now = Performance(), 0
        self.tracks: dict[str, Track] = {}
        self.programs: dict[int, int] = {}
        self.controls: dict[tuple[int, int], int] = {}  # by channel and controller
        self.pedalling: list[tuple[int, int, int]] = []  # the band's, to come: tick, channel, value
        self._bars = count()
        self.coming: list[tuple[PlayedNote, int, str]] = []  # a heap, with channels and parts
        self.sounding: dict[tuple[int, int], int] = {}  # by channel and pitch: the end
        self.held: dict[int, PlayedNote] = {}  # the player's keys, by pitch
        self.pedal: int | None = None

    def _send(self, kind: str, channel: int, **values: int) -> None:
        if self.port:
            self.port.send(mido.Message(kind, channel=channel, **values))

    def _set_program(self, channel: int, program: int) -> None:
        if self.programs.get(channel) != program:
            self.programs[channel] = program
            self._send("program_change", channel, program=program)

    def _set_up(self, channel: int, track: Track) -> None:
        """Its program and its mix, if the channel has others."""
        self._set_program(channel, track.program)
        for message in (VOLUME + bytes([track.volume]), *(own for _, own in track.controls)):
            self._set_control(channel, *message[1:])

    def _set_control(self, channel: int, control: int, value: int) -> None:
        if self.controls.get((channel, control), 0 if control == _SUSTAIN else None) != value:
            self.controls[channel, control] = value
            self._send("control_change", channel, control=control, value=value)

    def cue(self, song: Song, start: int, quantize: bool | None = None) -> None:
        """Line up a bar of the band."""
        [bar], take = song.bars, self.take
        changes = ((take.tempos, song.tempo), (take.meters, bar.meter), (take.keys, bar.key))
        for earlier, value in changes:
            if not earlier or earlier[-1][1] != value:
                earlier.append((start, value))  # type: ignore[arg-type]
        band = Ensemble(song, quantize, first_bar=next(self._bars))
        lines = [start, start + int(bar.meter.quarters * take.resolution)]
        for number, parts in enumerate(song.players()):
            track = mixed_track(band, parts[0])
            channel = DRUM_CHANNEL if track.is_drums else BAND_CHANNELS[number % len(BAND_CHANNELS)]
            self._set_up(channel, track)
            kept = self.tracks.setdefault(track.name, track)
            for note in one_player([band.notes(part, lines) for part in parts]):
                heapq.heappush(self.coming, (note, channel, track.name))
            for down, up in band.pedals(parts, lines):
                kept.pedals.append((down, up))
                self.pedalling += [(down, channel, 127), (up, channel, 0)]
        self.pedalling.sort()

    def _strike(self, channel: int, note: PlayedNote) -> None:
        self._release(channel, note.pitch)
        self.sounding[channel, note.pitch] = note.end
        self._send("note_on", channel, note=note.pitch, velocity=note.velocity)

    def _release(self, channel: int, pitch: int) -> None:
        if (channel, pitch) in self.sounding:
            self._send("note_off", channel, note=pitch)
            del self.sounding[channel, pitch]

    def advance(self, tick: int) -> None:
        self.now = tick
        for channel, pitch in [key for key, end in self.sounding.items() if end <= tick]:
            self._release(channel, pitch)
        while self.pedalling and self.pedalling[0][0] <= tick:
            _, channel, value = self.pedalling.pop(0)
            self._set_control(channel, _SUSTAIN, value)
        while self.coming and self.coming[0][0].start <= tick:
            note, channel, name = heapq.heappop(self.coming)
            self._strike(channel, note)
            self.tracks[name].notes.append(note)

    def receive(self, message: mido.Message, echo: bool) -> None:
        """A message of the player's, on any channel."""
        if message.type in ("note_on", "note_off"):
            self._lift(message.note)
            if message.type == "note_on" and message.velocity:
                note = PlayedNote(self.now, _FOR_EVER, message.note, message.velocity)
                self.held[message.note] = note
                if echo:
                    self._set_program(PLAYER_CHANNEL, self.player.program)
                    self._strike(PLAYER_CHANNEL, note)
        elif message.is_cc(_SUSTAIN):
            self._set_pedal(message.value >= 64)

    def _lift(self, pitch: int) -> None:
        if note := self.held.pop(pitch, None):
            self.player.notes.append(note._replace(end=max(self.now, note.start + 1)))
            self._release(PLAYER_CHANNEL, pitch)

    def _set_pedal(self, down: bool) -> None:
        if down and self.pedal is None:
            self.pedal = self.now
        elif not down and self.pedal is not None:
            self.player.pedals.append((self.pedal, self.now))
            self.pedal = None

    def played_lately(self) -> list[PlayedNote]:
        held = (note._replace(end=self.now + 1) for note in self.held.values())
        return [*self.player.notes[-512:], *held]

    def silence(self) -> None:
        for channel, pitch in list(self.sounding):
            self._release(channel, pitch)
        for channel in self.programs:
            self._set_control(channel, _SUSTAIN, 0)
            self._send("control_change", channel, control=_ALL_NOTES_OFF, value=0)

    def recording(self) -> Performance:
        """The take so far. It sends nothing, so it works when the port has gone."""
        end = self.take.end = self.now + 1
        notes = [*self.player.notes, *self.held.values()]
        pedals = self.player.pedals + ([] if self.pedal is None else [(self.pedal, end)])
        tracks = [replace(self.player, notes=notes, pedals=pedals), *self.tracks.values()]
        self.take.tracks = [
            replace(
                track,
                notes=cut_off(track.notes, end),
                pedals=[(down, min(up, end)) for down, up in track.pedals if down < end],
            )
            for track in tracks
            if track.notes
        ]
        return self.take
