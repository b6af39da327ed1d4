"""A MIDI file, and the song that it was composed as, in another key or at another tempo."""

import struct
from bisect import bisect_right
from dataclasses import replace

from ..core.instruments import UNPITCHED
from ..core.midi_performance import CHORD_TAG, file_bytes, tempo_message, text_message, track_bytes
from ..core.midi_song import HIGHEST, LOWEST, Phrase, Song, SongBar, notes_of, phrase_of
from ..core.theory import Chord
from ..midi.drums import drum_channels
from ..midi.events import CONTROL, END, KEY, TEXT, Event, channel_of, meta_data, scaled_tempo
from ..midi.reader import MidiDocument, key_of
from .interval import Interval, check_range


def transposed(document: MidiDocument, interval: Interval, signatures: bool) -> bytes:
    """Without `signatures`, the file's key signatures stay as they are."""
    parts = document.performance.tracks
    pitched = {part.source for part in parts if not part.is_drums}
    drums = {part.source for part in parts if part.is_drums}
    # A track may only release notes, or press on them, that another has struck.
    kits = drum_channels(document.tracks) | {source[1] for source in drums if source}
    pitches = {note.pitch for part in parts if not part.is_drums for note in part.notes}
    check_range(pitches, interval.semitones)

    def moved(track: int, tick: int, message: bytes) -> bytes:
        if message[0] < CONTROL:
            source, pitch = (track, channel_of(message)), message[1] + interval.semitones
            stays = source in drums or (source[1] in kits and source not in pitched)
            if not stays and 0 <= pitch < 128:
                return bytes([message[0], pitch, message[2]])
        elif message.startswith(KEY) and signatures and (key := key_of(message)):
            return message[:-2] + struct.pack("bB", interval.key(key).signature, key.is_minor)
        elif message.startswith(TEXT):
            return _chord_message(message, interval, document, tick)
        return message

    tracks = enumerate(document.tracks)
    return _file(document, [[(t, moved(n, t, m)) for t, m in events] for n, events in tracks])


def with_tempo_scaled(document: MidiDocument, factor: float) -> bytes:
    tracks = [[(t, scaled_tempo(m, factor)) for t, m in events] for events in document.tracks]
    if 0 not in dict(document.performance.tempos):
        tracks[0].insert(0, (0, tempo_message(factor * document.performance.tempo_at(0))))
    return _file(document, tracks)


def _file(document: MidiDocument, tracks: list[list[Event]]) -> bytes:
    chunks = [
        track_bytes([e for e in events if not e[1].startswith(END)], events[-1][0] if events else 0)
        for events in tracks
    ]
    return file_bytes(document.kind, document.performance.resolution, chunks)


def _chord_message(message: bytes, interval: Interval, document: MidiDocument, tick: int) -> bytes:
    lead, _, name = meta_data(message).decode(errors="replace").partition(CHORD_TAG)
    if lead or not (chord := Chord.parse(name)):
        return message
    keys = document.performance.keys
    if stated := bisect_right(keys, tick, key=lambda change: change[0]):
        interval = interval.in_signature(keys[stated - 1][1].signature)
    return text_message(TEXT[1], f"{CHORD_TAG}{_chord(chord, interval)}")


def _chord(chord: Chord, interval: Interval) -> Chord:
    return chord.moved(interval.fifths) if interval.fifths else chord


def transposed_song(song: Song, interval: Interval) -> Song:
    def moved(bar: SongBar) -> SongBar:
        local = interval.in_signature(bar.key.signature)
        first, second = (chord and _chord(chord, local) for chord in bar.chords)
        phrases = [
            phrase if name in UNPITCHED else _phrase(phrase, interval.semitones)
            for name, phrase in zip(song.parts, bar.phrases, strict=True)
        ]
        return replace(bar, key=local.key(bar.key), chords=(first, second), phrases=phrases)

    return replace(song, bars=list(map(moved, song.bars)))


def _phrase(phrase: Phrase, semitones: int) -> Phrase:
    """A song has only the piano's range: past it, a note is heard in the nearest octave."""

    def moved(pitch: int) -> int:
        pitch += semitones
        return max(min(pitch, HIGHEST - (HIGHEST - pitch) % 12), LOWEST + (pitch - LOWEST) % 12)

    return phrase_of([(at, moved(p), length, level) for at, p, length, level in notes_of(phrase)])
