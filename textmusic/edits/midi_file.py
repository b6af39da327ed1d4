"""Adding and removing notes in a user's MIDI file, while every other event keeps its tick."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import replace

from ..core.instruments import INSTRUMENTS
from ..core.midi_performance import (
    BANK_SELECT,
    CHORD_TAG,
    DRUM_CHANNEL,
    PlayedNote,
    Track,
    file_bytes,
    key_message,
    note_events,
    pedal_events,
    tempo_message,
    text_message,
    track_bytes,
    track_events,
    without_overlaps,
)
from ..core.prompt_names import mark_instruments
from ..core.theory import Chord, Key, MusicError
from ..midi.events import (
    END,
    KEY,
    MARKER,
    NAME,
    NOTE_OFF,
    NOTE_ON,
    PROGRAM,
    TEXT,
    Event,
    channel_of,
    meta_data,
    scaled_tempo,
)
from ..midi.reader import MidiDocument
from .channels import free_channel, moved_to, twin_channels
from .players import Note, Player

_IDLE = (NAME, END, b"\xff\x04", b"\xff\x20", b"\xff\x21")  # and instrument, channel and port


class MidiEdit:
    """Changes to a document, which itself stays as it is. Parts are its performance's tracks."""

    def __init__(self, document: MidiDocument) -> None:
        self.document, self.parts = document, document.performance.tracks
        self.tracks = [dict(enumerate(track)) for track in document.tracks]
        self.added: list[list[Event]] = [[] for _ in self.tracks]
        self.end = 0
        self._released: set[int] = set()  # parts whose notes all have a release by now
        self._joined: dict[int, int] = {}  # channels that were freed, and where their events went

    def _source(self, part: int) -> tuple[int, int]:
        source = self.parts[part].source
        assert source
        return source[0], self._joined.get(source[1], source[1])

    def _events(self) -> list[Event]:
        tracks = zip(self.tracks, self.added, strict=True)
        return [event for kept, new in tracks for event in (*kept.values(), *new)]

    def _kept_with_places(self, part: int) -> Iterator[tuple[PlayedNote, int, int | None]]:
        events = self.tracks[self._source(part)[0]]
        notes = zip(self.parts[part].notes, self.document.events[part], strict=True)
        return ((note, on, off) for note, (on, off) in notes if on in events)

    def remove_notes(self, part: int, unwanted: Collection[PlayedNote]) -> None:
        events, unwanted = self.tracks[self._source(part)[0]], set(unwanted)
        for note, on, off in self._kept_with_places(part):
            if note in unwanted:
                del events[on]
                events.pop(-1 if off is None else off, None)

    def remove(self, notes: Iterable[Note]) -> None:
        for part, own in Player("", list(notes)).tracks().items():
            self.remove_notes(part, [note.played for note in own])

    def replace_notes(
        self, part: int, old: Iterable[PlayedNote], new: Iterable[PlayedNote]
    ) -> None:
        """Those that are in both keep their own events."""
        before, after = set(old), set(new)
        self.remove_notes(part, before - after)
        self.add_notes(part, after - before)

    def set_velocity(self, part: int, number: int, velocity: int) -> None:
        events, (place, _) = self.tracks[self._source(part)[0]], self.document.events[part][number]
        tick, message = events[place]
        events[place] = tick, message[:2] + bytes([velocity])

    def drop_if_idle(self, part: int) -> None:
        """Remove the part's track, if it has no notes left and nothing that others need."""
        home, channel = self._source(part)
        sounding = {m[0] & 0x0F for _, m in self._events() if m[0] & 0xF0 == NOTE_ON}
        messages = [message for _, message in self.tracks[home].values()]
        is_idle = all(m.startswith(_IDLE) or channel_of(m) == channel for m in messages)
        if home and is_idle and channel not in sounding:
            self.tracks[home].clear()

    def sharing_a_program(self, part: int) -> set[int]:
        """The parts that a change to its program would reach, itself among them."""
        sounds = [(self._source(other)[1], track.program) for other, track in enumerate(self.parts)]
        return {other for other, sound in enumerate(sounds) if sound == sounds[part]}

    def set_instrument(self, part: int, instrument: str) -> None:
        """A track that is named after an instrument, or not at all, takes the new one's name."""
        (home, channel), track = self._source(part), self.parts[part]
        old, new = (
            bytes([PROGRAM | channel, n]) for n in (track.program, INSTRUMENTS[instrument].program)
        )
        banks = [bytes([bank[0] | channel, bank[1]]) for bank in BANK_SELECT]
        for events in self.tracks:
            for place, (tick, message) in list(events.items()):
                if message == old or message[:2] in banks:  # the old bank may lack the new program
                    events[place] = tick, new if message == old else message[:2] + b"\0"
        own = self.tracks[home]
        if not any(m == new and tick <= track.notes[0].start for tick, m in own.values()):
            own = self.tracks[home] = {-2: (0, new), **own}
        is_alone = [self._source(other)[0] for other in range(len(self.parts))].count(home) == 1
        if is_alone and home and (mark_instruments(track.name)[1] or not track.name):
            title = track_title(instrument, "melod" in track.name.lower())
            self._replace_metas(
                NAME, range(track.notes[0].start + 1), {0: text_message(NAME[1], title)}, home
            )

    def alter_control(
        self, part: int, control: bytes, usual: int, ticks: range, change: Callable[[int], int]
    ) -> None:
        """For `ticks`, on the part's channel. `usual` is its value until it is set."""
        home, channel = self._source(part)
        opening = bytes([control[0] | channel, control[1]])
        sent = sorted(
            (e for t in self.document.tracks for e in t if e[1][:2] == opening), key=lambda e: e[0]
        )
        for events in self.tracks:
            for place, (tick, message) in list(events.items()):
                if tick in ticks and message[:2] == opening:
                    events[place] = tick, opening + bytes([change(message[2])])
        for tick in {ticks.start, ticks.stop} - {tick for tick, _ in sent}:
            value = next((message[2] for at, message in reversed(sent) if at < tick), usual)
            if change(value) != value:
                self.added[home].insert(
                    0, (tick, opening + bytes([change(value) if tick in ticks else value]))
                )

    def _replace_metas(
        self, opening: bytes, ticks: range, new: Mapping[int, bytes], home: int, text: bytes = b""
    ) -> None:
        """In the track `home`, those of one kind whose data starts with `text`."""
        events = self.tracks[home]
        for place, (tick, message) in list(events.items()):
            if (
                tick in ticks
                and message.startswith(opening)
                and meta_data(message).startswith(text)
            ):
                del events[place]
        self.added[home][:0] = new.items()

    def set_keys(self, ticks: range, keys: Mapping[int, Key]) -> None:
        for home in range(len(self.tracks)):
            messages = {} if home else {tick: key_message(key) for tick, key in keys.items()}
            self._replace_metas(KEY, ticks, messages, home)

    def set_chords(self, part: int, ticks: range, chords: Mapping[int, Chord]) -> None:
        messages = {
            at: text_message(TEXT[1], f"{CHORD_TAG}{chord}") for at, chord in chords.items()
        }
        self._replace_metas(TEXT, ticks, messages, self._source(part)[0], CHORD_TAG.encode())

    def remove_track(self, part: int) -> None:
        """The part's whole track in the file."""
        self.tracks[self._source(part)[0]].clear()

    def keep_only(self, parts: Collection[int]) -> None:
        """Remove the other parts, with their controllers, and any track that is then idle."""
        homes, channels = ({self._source(part)[side] for part in parts} for side in (0, 1))
        for other, track in enumerate(self.parts):
            if other not in parts:
                self.remove_notes(other, track.notes)
        for index, events in enumerate(self.tracks):
            for place, (_, message) in list(events.items()):
                if channel_of(message) not in (None, *channels):
                    del events[place]
            if index not in (0, *homes) and all(m.startswith(_IDLE) for _, m in events.values()):
                events.clear()

    def add_notes(self, part: int, notes: Iterable[PlayedNote]) -> None:
        """A new note gives way to a kept one of its pitch, which it would cut short."""
        track, channel = self._source(part)
        kept: dict[int, list[PlayedNote]] = defaultdict(list)
        for other in range(len(self.parts)):
            home, used = self._source(other)
            for note, _, off in self._kept_with_places(other) if used == channel else ():
                kept[note.pitch].append(note)
                if off is None and home == track and other not in self._released:
                    # Never released in the file: a new note's release would be taken for its own.
                    self.added[track].append(note_events([note], channel)[0])
            if (home, used) == (track, channel):
                self._released.add(other)
        slack = self.document.performance.resolution // 10
        clear = (_clear_of(note, kept[note.pitch], slack) for note in without_overlaps(list(notes)))
        self.added[track] += note_events([note for note in clear if note], channel)

    def set_pedals(self, part: int, pedals: list[tuple[int, int]]) -> None:
        home, channel = self._source(part)
        moves = {message for _, message in pedal_events([(0, 0)], channel)}
        self.tracks[home] = {at: e for at, e in self.tracks[home].items() if e[1] not in moves}
        self.added[home] += pedal_events(pedals, channel)

    def add_track(self, track: Track) -> None:
        channel = self._drum_channel() if track.is_drums else self._free_channel(track.name)
        setup = track_events(replace(track, notes=[]), channel)
        if any(m[0] == NOTE_ON | channel for _, m in self._events()):
            # The kit and the volume of a shared drum channel are the file's own.
            setup = [event for event in setup if channel_of(event[1]) is None]
        self.tracks.append(dict(enumerate(setup)))
        self.added.append(note_events(without_overlaps(track.notes), channel))

    def _drum_channel(self) -> int:
        for part, track in enumerate(self.parts):
            pitched_there = not track.is_drums and self._source(part)[1] == DRUM_CHANNEL
            if pitched_there and any(self._kept_with_places(part)):
                raise MusicError("no room for drums: the file plays a pitched part on channel 10")
        return DRUM_CHANNEL

    def _free_channel(self, name: str) -> int:
        """Where none is free, two channels that sound alike become one."""
        events = self._events()
        if (channel := free_channel(events)) is not None:
            return channel
        if not (twins := twin_channels(events)):
            raise MusicError(f"no room for {name.lower()}: the file uses all 16 MIDI channels")
        kept, freed = twins
        self._joined = {old: kept if new == freed else new for old, new in self._joined.items()}
        self._joined[freed] = kept
        for own, added in zip(self.tracks, self.added, strict=True):
            own.update({place: moved_to(event, freed, kept) for place, event in own.items()})
            added[:] = [moved_to(event, freed, kept) for event in added]
        return freed

    def scale_tempo(self, tick: int, factor: float, stop: int | None = None) -> None:
        """From `tick` on, or up to `stop`. Changes of tempo keep their places and proportions."""
        for events in self.tracks:
            for place, (at, message) in list(events.items()):
                if at >= tick and (stop is None or at < stop):
                    events[place] = at, scaled_tempo(message, factor)
        performance = self.document.performance
        for edge, scale in ((tick, factor), (stop, 1)):
            if edge is not None and edge not in dict(performance.tempos):
                self.added[0].append((edge, tempo_message(scale * performance.tempo_at(edge))))

    def move_marker(self, text: str, tick: int) -> None:
        for events in self.tracks:
            for place, (_, message) in list(events.items()):
                if message.startswith(MARKER) and meta_data(message) == text.encode():
                    events[place] = tick, message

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


def track_title(instrument: str, is_melody: bool) -> str:
    """The name says which is the melody, to whoever reads the file again."""
    return instrument[0].upper() + instrument[1:] + " melody" * is_melody


def _clear_of(note: PlayedNote, others: list[PlayedNote], slack: int) -> PlayedNote | None:
    """Cut short, or held back by up to `slack` ticks, so that it overlaps none of `others`."""
    start, end = note.start, note.end
    for other in sorted(each for each in others if each.start < end and start < each.end):
        if other.start > start:
            end = min(end, other.start)
        else:
            start = max(start, other.end)
    return note._replace(start=start, end=end) if start < min(end, note.start + slack + 1) else None
