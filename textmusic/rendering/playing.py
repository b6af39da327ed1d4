"""A written tune as a performance: repeats unfolded, ties joined and chord symbols played."""

from fractions import Fraction

from ..core.abc_score import Bar, Tune, Voice, played_bars
from ..core.limits import MAX_SECONDS
from ..core.midi_performance import TICKS_PER_QUARTER, Performance, PlayedNote, Track
from ..core.theory import Chord, Meter, MusicError, pitch_class

USUAL_TEMPO = 120.0
CHORD_TRACK = "Chords"
_BASS_FROM, _CHORD_FROM = 36, 52  # the lowest MIDI pitches of the accompaniment's two hands
_DYNAMICS = {"ppp": 30, "pp": 42, "p": 56, "mp": 70, "mf": 84, "f": 98, "ff": 110, "fff": 115}


def _tick(quarters: Fraction) -> int:
    return round(quarters * TICKS_PER_QUARTER)


def perform(tune: Tune) -> Performance:
    performance = Performance(title=tune.title)
    melody = played_bars(tune.bars, tune.order)
    _conduct(performance, melody)
    for number, voice in enumerate(tune.voices, 1):
        name = voice.name or ("Melody" if number == 1 else f"Voice {number}")
        bars = melody if number == 1 else played_bars(voice.bars, tune.order)
        performance.tracks.append(
            Track(name, voice.program or 0, voice.is_drums, _notes(bars, voice.transpose))
        )
        performance.end = max(performance.end, _tick(sum((bar.length for bar in bars), Fraction())))
    if symbols := chord_voice(tune):
        performance.tracks.append(
            Track(CHORD_TRACK, notes=_accompaniment(chord_spans(tune, symbols)))
        )
    performance.tracks = [track for track in performance.tracks if track.notes]
    if performance.seconds() > MAX_SECONDS:
        raise MusicError(f"too long: over {MAX_SECONDS // 3600} hours")
    return performance


def _conduct(performance: Performance, bars: list[Bar]) -> None:
    """Tempo, key and meter events. An odd bar gets its own meter, so that bar lines fall right."""
    time, filled = Fraction(), Fraction()
    performance.tempos.append((0, bars[0].tempo or USUAL_TEMPO))
    lengths = [bar.length for bar in bars]
    for index, (bar, length) in enumerate(zip(bars, lengths, strict=True)):
        meter, full = bar.meter or Meter(), (bar.meter or Meter()).quarters
        following = lengths[index + 1] if index + 1 < len(bars) else full - length
        if filled:  # the second piece of a bar that a repeat sign or double bar splits
            filled = Fraction()
        else:
            if length < full and length + following == full:
                filled = length
            elif (
                length != full and length.denominator in (1, 2, 4, 8, 16) and length.numerator < 256
            ):
                meter = Meter(length.numerator, 4 * length.denominator)
            if not performance.meters or performance.meters[-1][1] != meter:
                performance.meters.append((_tick(time), meter))
        if bar.tempo and bar.tempo != performance.tempos[-1][1]:
            performance.tempos.append((_tick(time), bar.tempo))
        if not performance.keys or performance.keys[-1][1] != bar.key:
            performance.keys.append((_tick(time), bar.key))
        time += length


def _notes(bars: list[Bar], transpose: int) -> list[PlayedNote]:
    notes: list[PlayedNote] = []
    held: dict[tuple[int, int], int] = {}  # tied notes, by their end and pitch: their index
    start, level = Fraction(), _DYNAMICS["mf"]
    for index, bar in enumerate(bars):
        meter, length = bar.meter or Meter(), bar.length
        leads_in = length < meter.quarters and (
            not index or bars[index - 1].length < meter.quarters
        )
        barline = _tick(start + length - meter.quarters if leads_in else start)
        pulse = _tick(meter.pulse)
        for line in (bar.notes, *bar.overlays):
            time = start
            for note in line:
                onset, time = _tick(time), time + note.length
                end = _tick(time)
                level = next((_DYNAMICS[mark] for mark in note.marks if mark in _DYNAMICS), level)
                stress = 12 if onset == barline else 4 if (onset - barline) % pulse == 0 else -6
                for pitch in note.pitches:
                    number = pitch.midi + transpose
                    if not 0 <= number < 128:
                        raise MusicError(f"note out of range: {pitch.name}")
                    place = held.pop((onset, number), len(notes))
                    if place < len(notes):
                        notes[place] = notes[place]._replace(end=end)
                    else:
                        notes.append(PlayedNote(onset, max(end, onset + 1), number, level + stress))
                    if pitch in note.tied:
                        held[end, number] = place
        start += length
    return notes


def chord_voice(tune: Tune) -> Voice | None:
    return next((v for v in tune.voices if any(n.chord for bar in v.bars for n in bar.notes)), None)


def chord_spans(tune: Tune, voice: Voice) -> list[tuple[int, int, Chord]]:
    """When each chord is struck and released, in ticks. It is struck again in each bar."""
    changes: list[tuple[int, Chord]] = []
    time = Fraction()
    for bar in played_bars(voice.bars, tune.order):
        for index, note in enumerate(bar.notes):
            if chord := note.chord or (changes[-1][1] if changes and not index else None):
                changes.append((_tick(time), chord))
            time += note.length
    stops = [start for start, _ in changes[1:]] + [_tick(time)]
    return [(start, stop, chord) for (start, chord), stop in zip(changes, stops, strict=False)]


def _accompaniment(spans: list[tuple[int, int, Chord]]) -> list[PlayedNote]:
    notes = []
    for start, stop, chord in spans:
        bass = pitch_class(chord.root if chord.bass is None else chord.bass)
        notes.append(PlayedNote(start, stop, _BASS_FROM + bass, 62))
        notes += [
            PlayedNote(start, stop, _CHORD_FROM + (tone - _CHORD_FROM) % 12, 50)
            for tone in chord.pitch_classes
        ]
    return notes
