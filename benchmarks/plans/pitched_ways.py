"""What a musician means by each way of playing a pitched part. Swing also fits the drums."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean, median

from .parts import BEAT, MOST, Notes, Part, fraction

EIGHTH, FIFTH, OCTAVE = BEAT // 2, 7, 12
MEZZO_PIANO, FORTE = 64, 96  # the usual MIDI velocities
# The median pitch of real parts, on the instruments that are asked to play high or low.
USUAL_PITCH = {"piano": 63, "organ": 72, "guitar": 59, "strings": 67, "synth lead": 70}
_SEVENTH_CHORDS = ({0, 4, 7, 10}, {0, 4, 7, 11}, {0, 3, 7, 10}, {0, 3, 6, 10})


def _classes(notes: Notes, root: int = 0) -> set[int]:
    return {(note.pitch - root) % OCTAVE for note in notes}


def _leaps(part: Part) -> list[int]:
    """Between the lowest notes of each onset and the next."""
    return [abs(after[0].pitch - before[0].pitch) for before, after in pairwise(part.onsets)]


def _roots(part: Part) -> list[list[int | None]]:
    """The pitch class of the chord's root in each half of each bar."""
    bars = part.band.heard.song.bars
    return [[chord.pitch_classes[0] if chord else None for chord in bar.chords] for bar in bars]


def onsets_a_beat(part: Part) -> float:
    return len(part.onsets) / part.beats


def median_length(parts: Sequence[Part]) -> float:
    """In beats, of each onset's longest note."""
    onsets = [notes for part in parts for notes in part.onsets]
    return median(max(note.length for note in notes) for notes in onsets) / BEAT


def sparse(part: Part) -> bool:
    return onsets_a_beat(part) <= 0.75


def busy(part: Part) -> bool:
    """More than steady eighths, or as many as those at 150 BPM."""
    rate = onsets_a_beat(part)
    return rate >= 2.25 or rate * part.band.tempo >= 2 * 150


def soft(part: Part) -> bool:
    return fmean(note.velocity for note in part.notes) <= MEZZO_PIANO


def loud(part: Part) -> bool:
    return fmean(note.velocity for note in part.notes) >= FORTE


def _height(part: Part) -> float:
    usual = next(pitch for name, pitch in USUAL_PITCH.items() if name in part.instrument)
    return median(note.pitch for note in part.notes) - usual


def high(part: Part) -> bool:
    return _height(part) >= FIFTH


def low(part: Part) -> bool:
    return _height(part) <= -FIFTH


def staccato(part: Part) -> bool:
    """Most notes are an eighth or shorter, and leave a third of the time to the next silent."""
    spans = [
        (max(note.length for note in notes), after[0].start - notes[0].start)
        for notes, after in pairwise(part.onsets)
    ]
    return fraction(length <= EIGHTH and 3 * length <= 2 * gap for length, gap in spans) >= MOST


def sustained(part: Part) -> bool:
    return median_length([part]) >= 2


def _phases(parts: Sequence[Part]) -> Counter[int]:
    """How many onsets fall on each twelfth of the pulse, which is a dotted quarter in 12/8."""
    return Counter(
        round(notes[0].at / part.band.meters[notes[0].bar].pulse) % 12
        for part in parts
        for notes in part.onsets
    )


def lateness(parts: Sequence[Part]) -> float:
    """The share of offbeats that are late: of the eighths, or of the sixteenths if that is more."""
    on = _phases(parts)
    offbeats, fewest = on.total() - on[0], parts[0].band.bars / 2
    eighths = on[8] / max(offbeats, fewest)
    sixteenths = (on[4] + on[10]) / max(offbeats - on[6], fewest)
    return max(eighths, sixteenths if on[10] > on[8] else 0)


def swung(part: Part) -> bool:
    return lateness([part]) >= MOST


def straight(part: Part) -> bool:
    """It has offbeats, and nine in ten are even eighths or sixteenths."""
    on = _phases([part])
    even = on[3] + on[6] + on[9]
    return even >= len(part.heard_in) and even >= 0.9 * (on.total() - on[0])


def single_notes(part: Part) -> bool:
    return fraction(len(notes) == 1 for notes in part.onsets) >= 0.9


def block_chords(part: Part) -> bool:
    return fraction(len(_classes(notes)) >= 3 for notes in part.onsets) >= MOST


def arpeggios(part: Part) -> bool:
    """A running line, at times under a melody note, that leaps among three notes or more."""
    return (
        onsets_a_beat(part) >= 1.25
        and fraction(len(notes) <= 2 for notes in part.onsets) >= 0.8
        and fraction(leap >= 3 for leap in _leaps(part)) >= MOST
        and part.in_most_bars(lambda notes, _: len(_classes(notes)) >= 3)
    )


def strumming(part: Part) -> bool:
    """Chords of three strings or more, at least once a beat."""
    strokes = sum(len(notes) >= 3 for notes in part.onsets)
    return strokes >= MOST * len(part.onsets) and strokes >= 0.9 * part.beats


def offbeat_chords(part: Part) -> bool:
    """Between the beats; or on 2 and 4, as reggae is written at twice the tempo."""
    places = [notes[0].at for notes in part.onsets if len(_classes(notes)) >= 2]
    between = fraction(at % BEAT >= EIGHTH for at in places)
    weak_beats = fraction(at // BEAT % 2 == 1 for at in places)
    often = len(places) >= max(1.5 * len(part.heard_in), len(part.onsets) / 3)
    return often and max(between, weak_beats) >= 0.8


def power_chords(part: Part) -> bool:
    """Half of the onsets are bare fifths, which leaves room for muted low notes between."""
    shapes = (_classes(notes, notes[0].pitch) for notes in part.onsets)
    return fraction(shape in ({0, 7}, {0, 5}) for shape in shapes) >= 0.5


def pads(part: Part) -> bool:
    """On most beats, two different notes sound that last two beats or more."""
    beats = (part.sounding(step) for step in range(0, part.band.lines[-1], BEAT))
    held = ([note for note in notes if note.length >= 2 * BEAT] for notes in beats)
    return fraction(len(_classes(notes)) >= 2 for notes in held) >= MOST


def walking_bass(part: Part) -> bool:
    def walks(notes: Notes, steps: int) -> bool:
        on_beats = {note.at: note.pitch for note in notes if note.at % BEAT == 0}
        beats = steps // BEAT
        return len(on_beats) == beats >= len(notes) / 1.5 and len(set(on_beats.values())) >= 3

    return part.in_most_bars(walks)


def root_bass(part: Part) -> bool:
    roots, band = _roots(part), part.band
    halves = ((note, 2 * note.at // band.steps_in(note.bar)) for note in part.notes)
    return fraction(note.pitch % OCTAVE == roots[note.bar][half] for note, half in halves) >= 0.85


def eighth_bass(part: Part) -> bool:
    """Every eighth, with at most one missing or added."""
    return part.in_most_bars(
        lambda notes, steps: len({note.at for note in notes} ^ {*range(0, steps, EIGHTH)}) <= 1
    )


def octave_bass(part: Part) -> bool:
    return fraction(leap == OCTAVE for leap in _leaps(part)) >= 0.4


def syncopated_bass(part: Part) -> bool:
    """A quarter of the notes are off the beat, with none on the stronger place that follows."""
    starts = {note.start for note in part.notes}

    def is_syncopated(start: int, at: int) -> bool:
        stronger = EIGHTH if at % BEAT == BEAT // 4 else BEAT
        return at % BEAT > 0 and start - at % stronger + stronger not in starts

    return fraction(is_syncopated(notes[0].start, notes[0].at) for notes in part.onsets) >= 0.25


def root_and_fifth_bass(part: Part) -> bool:
    """A bar's first note and its fifth are both there, and are three quarters of its notes."""

    def alternates(notes: Notes, _: int) -> bool:
        degrees = [(note.pitch - notes[0].pitch) % OCTAVE for note in notes]
        return FIFTH in degrees and fraction(degree in (0, FIFTH) for degree in degrees) >= 0.75

    return part.in_most_bars(alternates)


def seventh_chords(part: Part) -> bool:
    """Most bars sound a whole seventh chord, or a third and a seventh over the band's bass."""

    def is_seventh(step: int) -> bool:
        own = part.sounding(step)
        bass = min(note.pitch for other in part.band.pitched for note in other.sounding(step))
        over_bass = _classes(own, bass)
        shapes = (_classes(own, note.pitch) for note in own)
        whole = any(chord <= shape for shape in shapes for chord in _SEVENTH_CHORDS)
        return whole or bool(over_bass & {3, 4} and over_bass & {10, 11})

    return part.in_most_bars(lambda notes, _: any(map(is_seventh, {n.start for n in notes})))


def one_chord_vamp(part: Part) -> bool:
    roots = [root for bar in _roots(part) for root in bar if root is not None]
    return bool(roots) and max(Counter(roots).values()) >= 0.85 * len(roots)


JUDGES = {
    "sparse": sparse,
    "busy": busy,
    "soft": soft,
    "loud": loud,
    "high": high,
    "low": low,
    "staccato": staccato,
    "sustained": sustained,
    "swung": swung,
    "straight": straight,
    "single notes": single_notes,
    "block chords": block_chords,
    "arpeggios": arpeggios,
    "strumming": strumming,
    "offbeat chords": offbeat_chords,
    "power chords": power_chords,
    "pads": pads,
    "walking bass": walking_bass,
    "root-note bass": root_bass,
    "eighth-note bass": eighth_bass,
    "octave bass": octave_bass,
    "syncopated bass": syncopated_bass,
    "root-and-fifth bass": root_and_fifth_bass,
    "seventh chords": seventh_chords,
    "one-chord vamp": one_chord_vamp,
}
