"""A MIDI file with its bars in another order, each with all the settings that acted in it."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

from ..core.midi_performance import (
    CHORD_TAG,
    PlayedNote,
    file_bytes,
    note_events,
    track_bytes,
    without_overlaps,
)
from ..core.midi_song import LOOP_END, LOOP_START, loop_start
from ..midi.events import (
    CONTROL,
    END,
    KEY,
    LYRIC,
    MARKER,
    METER,
    SYSTEM,
    TEMPO,
    TEXT,
    Event,
    meta_data,
)
from .source import Source

_PARAMETER_CONTROLS = (6, 38, *range(96, 102), *range(120, 128))  # they mean nothing out of order
_DEFAULTS = {1: 0, 11: 127, 64: 0}  # of the controllers that a passage can leave switched on
_UNBENT = b"\x00\x40"


def spliced(source: Source, order: Sequence[int]) -> bytes:
    """`order` has the bars to play, counted from 0."""
    document, runs = source.document, _runs(order)
    spans = [range(source.tick(run.start), source.tick(run.stop)) for run in runs]
    offsets, end = [], 0
    for span in spans:
        offsets.append(end - span.start)
        end += len(span)
    notes = _notes(source, runs, spans, offsets)
    back = loop_start(document.performance)
    ends = {} if back is None else {LOOP_START: _first_from(back, spans, offsets), LOOP_END: end}
    chunks = []
    for index, events in enumerate(document.tracks):
        settings = [
            event for event in events if event[1][0] >= 0xA0 and not event[1].startswith(END)
        ]
        marks = {
            (t, m): ends[text]
            for t, m in settings
            if m.startswith(MARKER) and (text := meta_data(m).decode(errors="replace")) in ends
        }
        placed = _settings([event for event in settings if event not in marks], spans, offsets)
        placed += [(tick, message) for (_, message), tick in marks.items()]
        releases = [event for event in notes[index] if event[1][0] < 0x90]
        strikes = [event for event in notes[index] if event[1][0] >= 0x90]
        chunks.append(track_bytes([*releases, *placed, *strikes], end))
    return file_bytes(document.kind, document.performance.resolution, chunks)


def _first_from(tick: int, spans: Sequence[range], offsets: Sequence[int]) -> int:
    """Where the music from `tick` on is first heard in the new order, or else the start."""
    pairs = zip(spans, offsets, strict=True)
    return next((max(span.start, tick) + offset for span, offset in pairs if span.stop > tick), 0)


def _runs(order: Sequence[int]) -> list[range]:
    runs: list[range] = []
    for bar in order:
        if runs and runs[-1].stop == bar:
            runs[-1] = range(runs[-1].start, bar + 1)
        else:
            runs.append(range(bar, bar + 1))
    return runs


def _notes(
    source: Source, runs: Sequence[range], spans: Sequence[range], offsets: Sequence[int]
) -> dict[int, list[Event]]:
    """For each of the file's tracks. A note is cut off where the music now goes elsewhere."""
    events: dict[int, list[Event]] = defaultdict(list)
    for part, track in enumerate(source.document.performance.tracks):
        assert track.source
        placed, bars = [], source.bars_of(part).tolist()
        for run, span, offset in zip(runs, spans, offsets, strict=True):
            for note in (note for note, bar in zip(track.notes, bars, strict=True) if bar in run):
                start, end = max(note.start + offset, 0), min(note.end, span.stop) + offset
                placed.append(PlayedNote(start, max(end, start + 1), note.pitch, note.velocity))
        events[track.source[0]] += note_events(without_overlaps(placed), track.source[1])
    return events


def _setting_of(message: bytes) -> Hashable | None:
    """What it sets, if that then holds until it is set again."""
    if message[0] & 0xF0 == CONTROL:
        return None if message[1] in _PARAMETER_CONTROLS else message[:2]
    if 0xC0 <= message[0] < SYSTEM:
        return message[:1]
    if message.startswith(TEXT) and meta_data(message).startswith(CHORD_TAG.encode()):
        return CHORD_TAG
    return message[:2] if message.startswith((TEMPO, METER, KEY)) else None


def _unset(message: bytes) -> bytes | None:
    """What undoes it, for a passage from before it was first sent."""
    if message[0] & 0xF0 == CONTROL and message[1] in _DEFAULTS:
        return message[:2] + bytes([_DEFAULTS[message[1]]])
    return message[:1] + _UNBENT if message[0] & 0xF0 == 0xE0 else None


def _settings(events: list[Event], spans: Sequence[range], offsets: Sequence[int]) -> list[Event]:
    """All but the notes. Each passage opens with the settings that it used to have."""

    def is_timed(message: bytes) -> bool:
        return _setting_of(message) is not None or message.startswith((MARKER, LYRIC, TEXT))

    # Names, resets and parameters are sent once, before the music.
    placed = (
        [(0, message) for _, message in events if not is_timed(message)] if spans[0].start else []
    )
    state: dict[Hashable, bytes] = {}
    for span, offset in zip(spans, offsets, strict=True):
        due = {_setting_of(message): message for tick, message in events if tick <= span.start}
        due = {name: off for name, message in state.items() if (off := _unset(message))} | due
        inside = [(tick, message) for tick, message in events if tick in span]
        opening = {_setting_of(message) for tick, message in inside if tick == span.start}
        chased = [
            m for name, m in due.items() if name and name not in opening and state.get(name) != m
        ]
        is_first = span is spans[0] and not span.start
        own = [(span.start, m) for m in chased] + [e for e in inside if is_first or is_timed(e[1])]
        placed += [(tick + offset, message) for tick, message in own]
        state |= {name: message for _, message in own if (name := _setting_of(message))}
    return placed
