"""Playing an edit's new notes in a way that fits the file, and keeping the pedal true to them."""

from bisect import bisect_right
from collections.abc import Collection, Sequence

import numpy as np

from ..core.midi_grid import FINEST
from ..core.midi_performance import Origin, PlayedNote, Track
from ..core.midi_playing import PEDALLED, Ensemble
from ..midi.reader import instrument_of, read_midi
from .midi_file import MidiEdit
from .source import Source

_ON_THE_GRID = 0.9  # of a file's notes; the rest may be ornaments
_SLACK = 1 / 200  # of a quarter: some programs start each note a tick late


def is_on_grid(source: Source) -> bool:
    """Whether nobody but us has played it. Otherwise new notes keep that player's time."""
    performance = source.timing.performance
    starts = np.array([note.start for track in performance.tracks for note in track.notes])
    errors = np.abs((starts / performance.resolution * FINEST + 0.5) % 1 - 0.5) / FINEST
    return source.timing.beats is None and bool(np.mean(errors < _SLACK) >= _ON_THE_GRID)


def keeps_to_grid(source: Source, homes: Collection[int], asked: bool | None) -> bool | None:
    """For new notes in the tracks `homes`, or in a new one. None leaves it to the style."""
    tracks, written = source.document.performance.tracks, source.timing.performance.tracks
    if not is_on_grid(source) or any(tracks[home].origin is not Origin.GRID for home in homes):
        return True
    ours = [number for number, track in enumerate(tracks) if track.origin is Origin.GRID]
    if asked is None and ours:
        return all(tracks[number].notes == written[number].notes for number in ours)
    return asked


def with_pedal(source: Source, data: bytes) -> bytes:
    """An edit of `source`, with the pedal of our own tracks played anew where their notes are."""
    document = read_midi(data)
    tracks = document.performance.tracks
    keyboards = [n for n, t in enumerate(tracks) if t.origin and (t.pedals or _has_pedal(t))]
    if not keyboards:
        return data
    result, edit = Source(document, source.timing.of_edit(document.performance)), MidiEdit(document)
    heard, performance = result.heard, result.timing.performance
    band, (old_lines, _) = Ensemble(heard.song), source.timing.performance.bar_lines()
    for number in keyboards:
        track, known = performance.tracks[number], set()
        for old in source.timing.performance.tracks:
            if (old.name, old.program) == (track.name, track.program):
                known |= set(_bars(old, old_lines))
        changed = {n for n, bar in enumerate(_bars(track, heard.bar_lines)) if bar not in known}
        parts = [part for part, own in enumerate(heard.tracks) if number in own]
        spans = band.pedals(parts, heard.bar_lines, performance.resolution) if parts else []
        placed = np.maximum(result.timing.file_ticks(np.reshape(spans, (-1, 2))), 0).round()
        lines = result.timing.file_ticks(heard.bar_lines[1:-1]).tolist()
        old_spans = tracks[number].pedals
        kept = [span for span in old_spans if bisect_right(lines, span[0]) not in changed]
        new = [(int(down), int(up)) for down, up in placed if bisect_right(lines, down) in changed]
        if sorted(kept + new) != old_spans:
            edit.set_pedals(number, sorted(kept + new))
    return edit.to_bytes()


def _has_pedal(track: Track) -> bool:
    return instrument_of(track) in PEDALLED


def _bars(track: Track, lines: Sequence[int]) -> list[frozenset[PlayedNote]]:
    """Its notes in each bar, timed from the bar line."""
    bars: list[set[PlayedNote]] = [set() for _ in lines[1:]]
    for start, end, pitch, velocity in track.notes:
        bar = bisect_right(lines, start, 1, len(bars)) - 1
        bars[bar].add(PlayedNote(start - lines[bar], end - lines[bar], pitch, velocity))
    return list(map(frozenset, bars))
