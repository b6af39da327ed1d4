"""Harmonizing a MIDI file: one more track, which plays the chords and holds their symbols."""

from dataclasses import replace

from ..core.midi_performance import TICKS_PER_QUARTER
from ..core.theory import MusicError
from ..engine.model import Decoding
from ..midi.reader import read_midi, whole_parts
from ..midi.timing import Timing
from ..midi.transcribe import transcribe
from ..rendering.playing import ChordSpan, chord_spans, chord_track
from .midi_file import MidiEdit
from .source import Edited, Source, has_harmony
from .tune_changes import new_chords


def harmonize(decoding: Decoding, source: Source) -> Edited:
    """Parts that make a harmony already are given its chords, since any others would clash."""
    source = _without_chord_tracks(source)
    if source.heard.melody is None:
        raise MusicError("the piece has only drums, and no melody to put chords to")
    follows = has_harmony(source.heard.song) and not decoding.request.chords
    spans = _heard_chords(source) if follows else _chosen_chords(decoding, source)
    timing, edit = source.timing, MidiEdit(source.document)
    track = chord_track(spans)
    end = round(float(timing.file_ticks(source.heard.bar_lines[-1])))
    track.notes = [note._replace(end=min(note.end, end)) for note in timing.place(track.notes)]
    track.chords = [(max(round(float(timing.file_ticks(t))), 0), each) for t, each in track.chords]
    edit.add_track(track)
    return Edited(edit.to_bytes())


def _without_chord_tracks(source: Source) -> Source:
    edit = MidiEdit(source.document)
    old = [part for part, track in enumerate(edit.parts) if track.chords]
    if len(old) in (0, len(edit.parts)):
        return source
    for part in old:
        edit.remove_track(part)
    document = read_midi(edit.to_bytes())
    return Source(document, source.timing.of_edit(document.performance))


def _heard_chords(source: Source) -> list[ChordSpan]:
    heard, resolution, spans = source.heard, source.timing.performance.resolution, []
    for bar, start, stop in zip(
        heard.song.bars, heard.bar_lines, heard.bar_lines[1:], strict=False
    ):
        first, second = bar.chords
        middle = (
            stop if first == second else min(start + int(bar.meter.midpoint * resolution), stop)
        )
        halves = (start, middle, first), (middle, stop, second)
        spans += [(begin, end, chord) for begin, end, chord in halves if chord and begin < end]
    return spans


def _chosen_chords(decoding: Decoding, source: Source) -> list[ChordSpan]:
    """The tune model's choice for the melody, written out."""
    performance, heard = source.timing.performance, source.heard
    part = next(group for group in whole_parts(performance.tracks) if heard.melody in group)
    tracks = [replace(performance.tracks[index], chords=[]) for index in part]
    melody = Timing(replace(performance, tracks=tracks, markers=[], keys=[]))
    tune = transcribe(melody, [bar.key for bar in heard.song.bars])
    for bar, note, chord in new_chords(decoding, tune):
        tune.bars[bar].notes[note].chord = chord
    scale = performance.resolution / TICKS_PER_QUARTER
    return [(round(a * scale), round(b * scale), chord) for a, b, chord in chord_spans(tune)]
