"""A written tune as the start of a band arrangement."""

from bisect import bisect_right
from dataclasses import replace
from fractions import Fraction
from typing import TypeVar

from ..core.abc_form import lined_up
from ..core.abc_normalize import heard_key
from ..core.abc_score import Note, Tune, Voice
from ..core.instruments import INSTRUMENTS
from ..core.midi_performance import Performance
from ..core.theory import Chord, Key, Meter, MusicError
from ..midi.reader import MidiDocument, read_midi
from ..rendering.playing import chord_spans, chord_track, perform
from ..rendering.timeline import tick
from .source import Harmony

MELODY_INSTRUMENT = "violin"
T = TypeVar("T")


def voice_name(voice: Voice) -> str:
    return voice.name or ("" if voice.identifier.isdecimal() else voice.identifier)


def find_voice(tune: Tune, wanted: str | int | None) -> Voice:
    """By its name or a part of that, or its number from the top; the melody if none is wanted."""
    if wanted is None:
        return tune.voices[0]
    voices, name = sorted(tune.voices, key=lambda voice: voice.stave or ()), str(wanted).casefold()
    if name.isdecimal() and 1 <= int(name) <= len(voices):
        return voices[int(name) - 1]
    named = [
        voice for voice in voices if name in (voice.name.casefold(), voice.identifier.casefold())
    ]
    named += [voice for voice in voices if name in voice.name.casefold()]
    if not named and name != "melody":
        names = ", ".join(f"{n} {voice_name(voice)}".strip() for n, voice in enumerate(voices, 1))
        raise MusicError(f"no voice {wanted!r}: the tune has {names}")
    return named[0] if named else tune.voices[0]


def lead_in(tune: Tune) -> int:
    """The ticks of silence that make a pickup into a full first bar."""
    first = lined_up(tune).bars[0]
    missing = (first.meter or Meter()).quarters - first.length
    return tick(max(missing, Fraction())) if len(tune.bars) > 1 else 0


def tune_for_band(tune: Tune, only: Voice | None = None) -> tuple[MidiDocument, Harmony]:
    """The notes of all voices, or of `only` one, in full bars; and each bar's key and chords."""
    usual = INSTRUMENTS[MELODY_INSTRUMENT].program
    voices = [voice if only is None or voice is only else _silenced(voice) for voice in tune.voices]
    if only or len(voices) == 1:  # a lone melody with no instrument of its own must carry
        voices = [
            replace(v, program=usual) if v.program is None and not v.is_drums else v for v in voices
        ]
    performance, delay = perform(replace(tune, voices=voices), chords=False), lead_in(tune)
    if delay:
        _delay(performance, delay, tune.bars[0].meter or Meter())
    lines, meters = performance.bar_lines()
    performance.end = max(performance.end, lines[-1])
    spans = chord_spans(lined_up(tune))
    for track in performance.tracks[:1]:  # the band plays them, and the file still names them
        track.chords = [(at + delay, chord) for at, chord in chord_track(spans).chords]

    def chord_at(time: int) -> Chord | None:
        index = bisect_right(spans, time - delay, key=lambda span: span[0])
        return spans[max(index - 1, 0)][2] if spans else None

    opening, heard, harmony = performance.keys[0][1], heard_key(tune.bars), []
    home = Key.from_signature(opening.signature, heard.mode)
    for start, meter in zip(lines, meters, strict=False):
        _, key = performance.keys[bisect_right(performance.keys, start, key=lambda c: c[0]) - 1]
        halves = chord_at(start), chord_at(start + tick(meter.midpoint))
        harmony.append((home if key == opening else key, halves))
    return read_midi(performance.to_midi()), harmony


def _silenced(voice: Voice) -> Voice:
    """Its marks stay: a tempo or a fermata holds for all voices."""

    def rest(note: Note) -> Note:
        return replace(note, pitches=(), graces=(), lyrics=())

    return replace(
        voice, bars=[replace(b, notes=list(map(rest, b.notes)), overlays=[]) for b in voice.bars]
    )


def _delay(performance: Performance, ticks: int, meter: Meter) -> None:
    def later(changes: list[tuple[int, T]]) -> list[tuple[int, T]]:
        return [(at + ticks, value) for at, value in changes]

    performance.tempos[1:], performance.keys[1:] = (
        later(performance.tempos[1:]),
        later(performance.keys[1:]),
    )
    meters = later(performance.meters[1:])
    performance.meters = [(0, meter), *(meters[1:] if meters and meters[0][1] == meter else meters)]
    performance.markers = later(performance.markers)
    performance.end += ticks
    for track in performance.tracks:
        track.notes = [n._replace(start=n.start + ticks, end=n.end + ticks) for n in track.notes]
        track.pedals = [(down + ticks, up + ticks) for down, up in track.pedals]
        track.lyrics, track.controls = later(track.lyrics), later(track.controls)
