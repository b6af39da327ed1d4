"""The one measurer of plans: what the notes of a song do, in the words of `plan_terms.py`.

Training, `describe`, redraws and the report all use it.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from statistics import fmean
from typing import cast

from .instruments import DRUMS, INSTRUMENTS, PERCUSSION, UNPITCHED
from .midi_song import GRID, Song, SongBar
from .plan_drums import hand_pattern, kit_manner
from .plan_energy import measure_arc, measure_sections
from .plan_model import Part, Plan, Progression
from .plan_onsets import Onset, Playing, beat_steps, playing_of
from .plan_terms import MANNERS
from .theory import Key, Meter, pitch_class

# Where each level of a scale gives way to the next.
ONSETS_A_BEAT = (0.45, 0.95, 1.8, 2.9)
HITS_A_BEAT = (1.2, 2.3, 3.8, 5.2)
SHARE_OF_RANGE = (0.24, 0.34, 0.52, 0.64)
BASS_LIFT = 0.07  # bass lines usually lie this much lower in their instruments' ranges
NOTES_AN_ONSET = (1.3, 2.3)
VELOCITY_LEVELS = (3.6, 5.7)
HELD_STEPS = 1.7 * GRID


def measure_plan(song: Song) -> Plan:
    traits = measure_traits(song.parts, song.bars)
    stretches = (song.bars[bars.start : bars.stop] for _, bars in song.section_bars())
    sections = tuple(
        replace(section, chords=_progression(bars))
        for section, bars in zip(measure_sections(song), stretches, strict=True)
    )
    if len(sections) > 1:
        traits["arc"] = measure_arc(sections)
    parts = measure_parts(song)
    header = main_key(song), main_meter(song), round(song.tempo)
    return Plan(*header, parts, sections, traits, song.loop, duet=song.duet)


def _progression(bars: Sequence[SongBar]) -> Progression:
    """The shortest that gives these bars' chords by repeating. A silence keeps the chord before."""
    halves = [chord for bar in bars for chord in bar.chords]
    if not (first := next(filter(None, halves), None)):
        return ()
    held = list(accumulate(halves, lambda before, chord: chord or before, initial=first))[1:]
    chords = [tuple(dict.fromkeys(pair)) for pair in zip(held[::2], held[1::2], strict=True)]
    period = next(n for n in range(1, len(chords) + 1) if chords[n:] == chords[:-n])
    return cast(Progression, tuple(chords[:period]))


def main_key(song: Song) -> Key | None:
    if set(song.parts) <= set(UNPITCHED):
        return None
    return Counter(bar.key for bar in song.bars).most_common(1)[0][0]


def main_meter(song: Song) -> Meter:
    return Counter(bar.meter for bar in song.bars).most_common(1)[0][0]


def measure_parts(song: Song) -> tuple[Part, ...]:
    parts = []
    for number, instrument in enumerate(song.parts):
        playing = playing_of(song.bars, number)
        role = "melody" if number == song.lead_part else _role(song, number, playing)
        parts.append(Part(instrument, role, measure_manner(playing, instrument, role)))
    return tuple(parts)


def measure_traits(instruments: Sequence[str], bars: Sequence[SongBar]) -> dict[str, str]:
    traits = {"feel": _feel(bars)}
    chords = [chord for bar in bars for chord in bar.chords if chord]
    if chords and not set(instruments) <= set(UNPITCHED):
        commonest_root = Counter(pitch_class(chord.root) for chord in chords).most_common(1)[0][1]
        sevenths = sum(len(chord.pitch_classes) > 3 for chord in chords)
        traits["harmony"] = "sevenths" if sevenths >= 0.5 * len(chords) else "triads"
        if commonest_root >= 0.85 * len(chords):
            traits["harmony"] = "one chord"
    return traits


def _feel(bars: Sequence[SongBar]) -> str:
    """Swung, if more notes fall on a beat's last triplet than on its even subdivisions."""
    simple = (bar for bar in bars if beat_steps(bar.meter) == GRID)
    offsets = Counter(
        p % GRID for bar in simple for phrase in bar.phrases for p in set(phrase[::4])
    )
    even = offsets[6] + offsets[3]
    return "swung" if offsets[8] > max(even, 0.12 * offsets[0]) else "straight"


def _role(song: Song, number: int, playing: Playing) -> str:
    instrument = song.parts[number]
    if instrument in UNPITCHED:
        return "drums"
    if INSTRUMENTS[instrument].family in ("bass", "tuba", "contrabass"):
        return "bass"
    if not playing.onsets:
        return "chords"
    if plays_role(playing, "arpeggio"):
        return "arpeggio"
    has_bass = any(INSTRUMENTS[name].family == "bass" for name in song.parts)
    if playing.thickness < NOTES_AN_ONSET[0] and not has_bass and _mean_pitch(playing) < 50:
        return "bass"
    for role in ("pad", "chords"):
        if plays_role(playing, role):
            return role
    distinct = len({bar.phrases[number][1::4] for bar in song.bars} - {b""})
    repeats = playing.bars >= 4 and distinct <= 0.5 * playing.bars
    return "riff" if repeats and playing.rate >= 0.9 else "counter-line"


def plays_role(playing: Playing, role: str | None) -> bool:
    """Whether the notes bear out a role that has a texture of its own. Any suit the others."""
    if role == "arpeggio":
        return (
            playing.thickness < NOTES_AN_ONSET[0] and playing.rate >= 1.2 and _is_arpeggio(playing)
        )
    if role == "melody":  # which a small model tends to stick on one note
        return len(playing.onsets) < 6 or fmean(move == 0 for move in _moves(playing)) < 0.45
    if role == "pad":
        return _length(playing) == "held" and playing.rate < 0.7
    return role != "chords" or playing.share(lambda onset: len(onset.pitches) > 1) >= 0.35


def _moves(playing: Playing) -> list[int]:
    """The semitones, up or down, between one onset's lowest note and the next one's."""
    lowest = [onset.pitches[0] for onset in playing.onsets]
    return [abs(after - before) for before, after in pairwise(lowest)] or [0]


def _is_arpeggio(playing: Playing) -> bool:
    leaps = fmean(move >= 3 for move in _moves(playing))
    classes = {onset.pitches[0] % 12 for onset in playing.onsets}
    in_chord = playing.share(lambda o: o.chord and o.pitches[0] % 12 in o.chord.pitch_classes)
    return leaps >= 0.68 and in_chord >= 0.68 and len(classes) > 2


def measure_manner(playing: Playing, instrument: str, role: str | None) -> dict[str, str]:
    """Nothing, for a part that rests throughout."""
    if not playing.onsets:
        return {}

    def level(name: str, limits: Sequence[float], value: float) -> dict[str, str]:
        return {name: MANNERS[name][bisect_right(limits, value)]}

    manner = level("loudness", VELOCITY_LEVELS, fmean(onset.level for onset in playing.onsets))
    if instrument in UNPITCHED:
        manner |= level("density", HITS_A_BEAT, playing.notes / playing.beats)
    if instrument == DRUMS:
        return manner | kit_manner(playing)
    if instrument == PERCUSSION:
        return manner | {"pattern": hand_pattern(playing)}
    low, high = INSTRUMENTS[instrument].low, INSTRUMENTS[instrument].high
    manner |= level("density", ONSETS_A_BEAT, playing.rate)
    height = (_mean_pitch(playing) - low) / (high - low) + BASS_LIFT * (role == "bass")
    manner |= level("register", SHARE_OF_RANGE, height)
    manner |= level("polyphony", NOTES_AN_ONSET, playing.thickness)
    manner["length"] = _length(playing)
    patterns = {"bass": _bass_pattern, "chords": _chord_pattern, "riff": _riff_pattern}
    pattern = patterns[role](playing) if role in patterns else None
    return manner | ({"pattern": pattern} if pattern else {})


def _mean_pitch(playing: Playing) -> float:
    return sum(sum(onset.pitches) for onset in playing.onsets) / playing.notes


def _length(playing: Playing) -> str:
    onsets = playing.onsets
    if fmean(onset.duration for onset in onsets) >= HELD_STEPS:
        return "held"
    joined = [a.duration >= b.time - a.time for a, b in pairwise(onsets)] or [False]
    if fmean(joined) >= 0.75:
        return "legato"
    brief = playing.share(lambda onset: onset.duration <= 4)
    return "short" if brief >= 0.7 and fmean(joined) < 0.5 else "medium"


def _above_root(onset: Onset) -> int | None:
    """The semitones from the chord's root to the onset's lowest note, within an octave."""
    return (onset.pitches[0] - pitch_class(onset.chord.root)) % 12 if onset.chord else None


def _is_syncopated(playing: Playing) -> bool:
    """Whether many notes fall between beats, with no note on the beat that follows."""
    struck = {onset.time for onset in playing.onsets}
    ahead = playing.share(lambda o: o.offset and o.time - o.offset + GRID not in struck)
    return ahead >= 0.3


def _bass_pattern(bass: Playing) -> str | None:
    moves, on_beats = _moves(bass), bass.share(lambda onset: onset.offset == 0)
    if bass.rate >= 1.2 and fmean(move == 12 for move in moves) >= 0.4:
        return "octaves"
    if bass.rate >= 0.7 and on_beats < 0.15 and bass.share(lambda o: o.offset == 6) >= 0.45:
        return "offbeat"
    moving = fmean(move % 12 > 0 for move in moves)
    if on_beats >= 0.78 and on_beats * bass.rate >= 0.85 and moving >= 0.7:
        return "walking"
    if bass.rate >= 1.7 and bass.share(lambda o: o.offset in (0, 6, 8)) >= 0.9 and moving < 0.45:
        return "eighths"
    if _is_syncopated(bass):
        return "syncopated"
    roots = bass.share(lambda onset: _above_root(onset) == 0)
    fifths = bass.share(lambda onset: _above_root(onset) == 7)
    if fifths >= 0.25 and roots + fifths >= 0.8 and bass.rate < 1.3:
        return "root and fifth"
    return "roots" if roots >= 0.72 and bass.rate < 1.3 else None


def _is_power_chord(onset: Onset) -> bool:
    classes = sorted({pitch % 12 for pitch in onset.pitches})
    return len(classes) == 2 and classes[1] - classes[0] in (5, 7)


def _is_offbeat(playing: Playing) -> bool:
    """On the "ands", or on beats 2 and 4."""
    between = playing.share(lambda onset: onset.offset >= 6)
    weak_beats = playing.share(lambda onset: onset.beat % 2 == 1)
    return playing.rate >= 0.4 and (between >= 0.85 or weak_beats >= 0.85)


def _riff_pattern(riff: Playing) -> str | None:
    if riff.share(_is_power_chord) >= 0.6:
        return "power chords"
    return "offbeat" if _is_offbeat(riff) else "syncopated" if _is_syncopated(riff) else None


def _chord_pattern(chords: Playing) -> str | None:
    figure = _riff_pattern(chords)
    if figure in ("power chords", "offbeat"):
        return figure
    if chords.share(lambda onset: len(onset.pitches) > 1) < 0.72:
        return "broken"
    if figure or chords.rate >= 1.25:
        return figure or "strummed"
    return "block" if chords.share(lambda onset: onset.offset == 0) >= 0.7 else None
