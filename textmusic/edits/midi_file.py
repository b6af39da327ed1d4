"""Adding and removing notes in a user's MIDI file, while every other event keeps its tick."""

import io
from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import accumulate

import mido

from ..hub.instruments_textmusic import DRUMS, INSTRUMENTS
from ..hub.performance_midi import DRUM_CHANNEL, MELODIC_CHANNELS, PlayedNote, without_overlaps
from ..hub.theory_textmusic import MusicError
from ..midi.reader import MidiDocument

Event = tuple[int, mido.Message | mido.MetaMessage]


class MidiEdit:
    """Changes to a document, which itself stays as it is. Parts are its performance's tracks."""

    def __init__(self, document: MidiDocument) -> None:
        self.document, self.parts = document, document.performance.tracks
        self.tracks: list[dict[int, Event]] = [
            dict(enumerate(zip(accumulate(message.time for message in track), track, strict=True)))
            for track in document.file.tracks
        ]
        self.added: list[list[Event]] = [[] for _ in self.tracks]
        self.kept = [list(part.notes) for part in self.parts]
        self.end = 0

    def _source(self, part: int) -> tuple[int, int]:
        source = self.parts[part].source
        assert source
        return source

    def remove_notes(self, part: int, unwanted: Callable[[PlayedNote], bool]) -> None:
        events = self.tracks[self._source(part)[0]]
        for note, places in zip(self.parts[part].notes, self.document.events[part], strict=True):
            for place in places if unwanted(note) else ():
                events.pop(place, None)  # type: ignore[arg-type]
        self.kept[part] = [note for note in self.kept[part] if not unwanted(note)]

    def keep_only(self, part: int) -> None:
        """Remove the other parts, with their controllers, and any track that then says nothing."""
        home, channel = self._source(part)
        for other in range(len(self.parts)):
            if other != part:
                self.remove_notes(other, lambda _: True)
        for index, events in enumerate(self.tracks):
            for place in [
                place
                for place, (_, m) in events.items()
                if getattr(m, "channel", channel) != channel
            ]:
                del events[place]
            idle = ("track_name", "instrument_name", "end_of_track", "midi_port", "channel_prefix")
            if index not in (0, home) and all(
                message.type in idle for _, message in events.values()
            ):
                events.clear()

    def add_notes(self, part: int, notes: Iterable[PlayedNote]) -> None:
        """A new note gives way to a kept one of its pitch, which it would cut short."""
        track, channel = self._source(part)
        notes = without_overlaps(list(notes))
        kept = defaultdict(list)
        for other in range(len(self.parts)):
            for note in self.kept[other] if self._source(other)[1] == channel else ():
                kept[note.pitch].append(note)
        clear = [
            n for n in notes if not any(k.start < n.end and n.start < k.end for k in kept[n.pitch])
        ]
        self.added[track] += _note_events(clear, channel)

    def add_part(self, instrument: str, notes: Iterable[PlayedNote]) -> None:
        channel = DRUM_CHANNEL
        if instrument != DRUMS:
            events = [
                event
                for kept, new in zip(self.tracks, self.added, strict=True)
                for event in (*kept.values(), *new)
            ]
            playing = {message.channel for _, message in events if message.type == "note_on"}
            touched = {message.channel for _, message in events if hasattr(message, "channel")}
            free = sorted(
                (c for c in MELODIC_CHANNELS if c not in playing), key=touched.__contains__
            )
            if not free:
                raise MusicError(
                    f"no room for {instrument}: the file already uses all 16 MIDI channels"
                )
            channel = free[0]
        setup = [
            mido.MetaMessage("track_name", name=instrument[0].upper() + instrument[1:]),
            mido.Message(
                "program_change", channel=channel, program=INSTRUMENTS[instrument].program
            ),
            mido.Message("control_change", channel=channel, control=7, value=100),
        ]
        self.tracks.append({place: (0, message) for place, message in enumerate(setup)})
        self.added.append(_note_events(without_overlaps(list(notes)), channel))

    def set_tempo(self, tick: int, bpm: float) -> None:
        """Hold a tempo from `tick` to the end."""
        for events in self.tracks:
            for place in [
                place for place, (at, m) in events.items() if m.type == "set_tempo" and at >= tick
            ]:
                del events[place]
        self.added[0].append((tick, mido.MetaMessage("set_tempo", tempo=round(60e6 / bpm))))

    def to_bytes(self) -> bytes:
        original = self.document.file
        file = mido.MidiFile(type=original.type, ticks_per_beat=original.ticks_per_beat)
        for index, (kept, added) in enumerate(zip(self.tracks, self.added, strict=True)):
            if not kept and index:
                continue
            # On one tick: new note-offs, the file's own events in order, then new note-ons.
            ordered = [(tick, -1 if m.type == "note_off" else 1, m) for tick, m in added]
            ordered += [(tick, 0, m) for tick, m in kept.values() if m.type != "end_of_track"]
            ordered.sort(key=lambda event: event[:2])
            end = max([self.end, *(tick for tick, _ in (*kept.values(), *added))])
            track, now = file.add_track(), 0
            for tick, _, message in [*ordered, (end, 0, mido.MetaMessage("end_of_track"))]:
                track.append(
                    message
                    if message.time == tick - now
                    else message.copy(skip_checks=True, time=tick - now)
                )
                now = tick
        file.type = 1 if len(file.tracks) > 1 else original.type
        output = io.BytesIO()
        file.save(file=output)
        return output.getvalue()


def _note_events(notes: list[PlayedNote], channel: int) -> list[Event]:
    return [
        (
            tick,
            mido.Message(
                kind, skip_checks=True, channel=channel, note=note.pitch, velocity=velocity
            ),
        )
        for note in notes
        for tick, kind, velocity in (
            (note.start, "note_on", note.velocity),
            (note.end, "note_off", 64),
        )
    ]
