"""Adding and removing notes in a user's MIDI file, while every other event keeps its tick."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from ..core.instruments import DRUMS, INSTRUMENTS
from ..core.midi_performance import (
    DRUM_CHANNEL,
    MELODIC_CHANNELS,
    PlayedNote,
    Track,
    file_bytes,
    note_events,
    tempo_message,
    track_bytes,
    track_events,
    without_overlaps,
)
from ..core.theory import MusicError
from ..midi.events import END, NAME, NOTE_OFF, NOTE_ON, TEMPO, Event, channel_of
from ..midi.reader import MidiDocument

_IDLE = (NAME, END, b"\xff\x04", b"\xff\x20", b"\xff\x21")  # and instrument, channel and port


class MidiEdit:
    """Changes to a document, which itself stays as it is. Parts are its performance's tracks."""

    def __init__(self, document: MidiDocument) -> None:
        self.document, self.parts = document, document.performance.tracks
        self.tracks = [dict(enumerate(track)) for track in document.tracks]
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
                p for p, (_, m) in events.items() if channel_of(m) not in (None, channel)
            ]:
                del events[place]
            if index not in (0, home) and all(m.startswith(_IDLE) for _, m in events.values()):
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
        self.added[track] += note_events(clear, channel)

    def add_part(self, instrument: str, notes: Iterable[PlayedNote]) -> None:
        channel = DRUM_CHANNEL
        if instrument != DRUMS:
            events = [
                event
                for kept, new in zip(self.tracks, self.added, strict=True)
                for event in (*kept.values(), *new)
            ]
            playing = {channel_of(m) for _, m in events if m[0] & 0xF0 == NOTE_ON}
            touched = {channel_of(message) for _, message in events}
            free = sorted(
                (c for c in MELODIC_CHANNELS if c not in playing), key=touched.__contains__
            )
            if not free:
                raise MusicError(
                    f"no room for {instrument}: the file already uses all 16 MIDI channels"
                )
            channel = free[0]
        track = Track(instrument[0].upper() + instrument[1:], INSTRUMENTS[instrument].program)
        self.tracks.append(dict(enumerate(track_events(track, channel))))
        self.added.append(note_events(without_overlaps(list(notes)), channel))

    def set_tempo(self, tick: int, bpm: float) -> None:
        """Hold a tempo from `tick` to the end."""
        for events in self.tracks:
            for place in [
                place for place, (at, m) in events.items() if m.startswith(TEMPO) and at >= tick
            ]:
                del events[place]
        self.added[0].append((tick, tempo_message(bpm)))

    def to_bytes(self) -> bytes:
        tracks = []
        for index, (kept, added) in enumerate(zip(self.tracks, self.added, strict=True)):
            if kept or not index:
                # On one tick: new note-offs, the file's own events in order, then new note-ons.
                events = [event for event in added if event[1][0] & 0xF0 == NOTE_OFF]
                events += [event for event in kept.values() if not event[1].startswith(END)]
                events += [event for event in added if event[1][0] & 0xF0 != NOTE_OFF]
                end = max([self.end, *(tick for tick, _ in kept.values())])
                tracks.append(track_bytes(events, end))
        return file_bytes(self.document.kind, self.document.performance.resolution, tracks)
