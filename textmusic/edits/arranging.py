"""A written tune as the start of a band arrangement."""

from bisect import bisect_right
from dataclasses import replace

from ..core.abc_normalize import heard_key
from ..core.abc_score import Note, Tune, Voice, played_bars
from ..core.instruments import INSTRUMENTS
from ..core.midi_performance import TICKS_PER_QUARTER
from ..core.theory import Chord, Meter
from ..midi.reader import MidiDocument, read_midi
from ..rendering.playing import CHORD_TRACK, chord_spans, chord_voice, perform
from .source import Harmony

MELODY_INSTRUMENT = "violin"


def tune_for_band(tune: Tune, melody_only: bool) -> tuple[MidiDocument, Harmony]:
    """The tune's notes from a full first bar, and the key and chord symbols of each bar."""
    voices = []
    for voice in tune.voices:
        bars = [
            replace(b, opens=False, repeats=0, ending=(), part="")
            for b in played_bars(voice.bars, tune.order)
        ]
        if len(bars) > 1 and (missing := (bars[0].meter or Meter()).quarters - bars[0].length) > 0:
            bars[0].notes = [Note((), missing), *bars[0].notes]
        if (missing := (bars[-1].meter or Meter()).quarters - bars[-1].length) > 0:
            bars[-1].notes = [*bars[-1].notes, Note((), missing)]
        program = INSTRUMENTS[MELODY_INSTRUMENT].program if voice.program is None else voice.program
        voices.append(Voice(bars, voice.name, voice.clef, voice.transpose, program))
    unfolded = Tune(voices, tune.fields)
    symbols = chord_voice(unfolded)
    spans = chord_spans(unfolded, symbols) if symbols else []
    performance = perform(unfolded)
    tracks = [track for track in performance.tracks if track.name != CHORD_TRACK]
    performance.tracks = tracks[:1] if melody_only else tracks

    def chord_at(tick: int) -> Chord | None:
        index = bisect_right(spans, tick, key=lambda span: span[0])
        return spans[max(index - 1, 0)][2] if spans else None

    lines, meters = performance.bar_lines()
    home, harmony = heard_key(tune.bars), []
    for start, meter in zip(lines, meters, strict=False):
        key = performance.keys[
            bisect_right(performance.keys, start, key=lambda change: change[0]) - 1
        ][1]
        halves = chord_at(start), chord_at(start + int(meter.midpoint * TICKS_PER_QUARTER))
        harmony.append((home if key == tune.bars[0].key else key, halves))
    return read_midi(performance.to_midi()), harmony
