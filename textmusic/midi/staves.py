"""Notes in written time as the lines of a stave: voices, ties, rests and triplets."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import groupby, pairwise

from ..core.abc_score import Note
from ..core.midi_performance import PlayedNote
from ..core.theory import Meter, Pitch
from .rhythm import QUARTER, Measure

_PLAIN = {3 * 2**power for power in range(8)}  # from a 128th to a whole note
_WRITABLE = _PLAIN | {length * 3 // 2 for length in _PLAIN - {3}}
_TRIPLET = Fraction(2, 3)
_LOOK_AHEAD = 16  # chords


def split_voices(notes: Sequence[PlayedNote]) -> tuple[list[PlayedNote], list[PlayedNote]]:
    """The main voice, and a second for what sounds under it. More than two share stems and ties."""
    chords = [list(group) for _, group in groupby(sorted(notes), key=lambda note: note[:2])]
    chords.sort(key=lambda chord: (chord[0].start, -chord[-1].pitch))
    voices: tuple[list[PlayedNote], list[PlayedNote]] = ([], [])
    busy_until = [0, 0]
    for index, chord in enumerate(chords):
        start, end, top, _ = chord[-1]
        later = (other[-1] for other in chords[index + 1 : index + _LOOK_AHEAD])
        is_under = any(other.start < end and other.pitch > top for other in later)
        free = [voice for voice in ((1, 0) if is_under else (0, 1)) if busy_until[voice] <= start]
        voice = free[0] if free else min((0, 1), key=lambda v: abs(voices[v][-1].pitch - top))
        voices[voice].extend(chord)
        busy_until[voice] = max(busy_until[voice], end)
    return voices


class Line:
    """One voice, cut wherever a note starts or stops, at bar lines, and at any other `cuts`."""

    def __init__(self, notes: Iterable[PlayedNote], cuts: Iterable[int] = ()) -> None:
        starting, ending = defaultdict(set), defaultdict(set)
        for start, end, pitch, _ in notes:
            starting[start].add(pitch)
            ending[end].add(pitch)
        self._times = sorted({0, *starting, *ending, *cuts})
        self._struck = starting
        self._sounding: list[tuple[int, ...]] = []
        sounding: set[int] = set()
        for time in self._times:
            sounding = sounding - ending.get(time, set()) | starting.get(time, set())
            self._sounding.append(tuple(sorted(sounding)))

    def _at(self, time: int) -> tuple[int, ...]:
        return self._sounding[bisect_right(self._times, time) - 1]

    def notes_in(self, measure: Measure, signature: int) -> dict[int, Note]:
        """By their times."""
        first = bisect_right(self._times, measure.start)
        cuts = self._times[first : bisect_left(self._times, measure.stop)]
        notes: dict[int, Note] = {}
        for points, is_triplet in _stretches(cuts, measure):
            count = len(notes)
            for start, stop in pairwise(points):
                notes |= self._span(start, stop, measure, signature, is_triplet)
            if is_triplet:
                notes[points[0]].tuplet = (3, 2, len(notes) - count)
        return notes

    def _span(
        self, start: int, stop: int, measure: Measure, signature: int, is_triplet: bool
    ) -> dict[int, Note]:
        numbers = self._at(start)
        pitches = _spelled(numbers, signature)
        if is_triplet:
            lengths = tuple(part * 2 // 3 for part in _longest_first((stop - start) * 3 // 2))
        else:
            bar_line = measure.downbeat
            lengths = _lengths(start - bar_line, stop - bar_line, measure.meter, bool(numbers))
        notes = {}
        for length in lengths:
            notes[start] = note = Note(pitches, _quarters(length), tied=pitches)
            if is_triplet:
                note.ratio = _TRIPLET
            start += length
        held = set(self._at(stop)) - self._struck.get(stop, set())
        note.tied = tuple(pitch for pitch, n in zip(pitches, numbers, strict=True) if n in held)
        return notes


@lru_cache(maxsize=4096)
def _spelled(numbers: tuple[int, ...], signature: int) -> tuple[Pitch, ...]:
    """C0 is never B sharp, for which notation has no octave."""
    return tuple(Pitch.from_midi(number, signature if number > 12 else 0) for number in numbers)


@lru_cache(maxsize=256)
def _quarters(length: int) -> Fraction:
    return Fraction(length, QUARTER)


def _stretches(cuts: list[int], measure: Measure) -> list[tuple[list[int], bool]]:
    """The cuts of each cell that holds a triplet, and of the plain stretches between such cells."""
    start, stop, cell = measure.start, measure.stop, measure.cell
    triplets = {cut - (cut - start) % cell for cut in cuts if cut % 3}
    edges = sorted({start, stop, *triplets, *(begin + cell for begin in triplets)})
    return [
        ([begin, *(cut for cut in cuts if begin < cut < end), end], begin in triplets)
        for begin, end in pairwise(edges)
    ]


def _longest_first(length: int) -> list[int]:
    parts = []
    while length:
        parts.append(max(part for part in _WRITABLE if part <= length))
        length -= parts[-1]
    return parts


@lru_cache(maxsize=4096)
def _lengths(start: int, stop: int, meter: Meter, sounds: bool) -> tuple[int, ...]:
    """Note values for a span of a bar, tied where one value would hide a beat."""
    pulse, full = int(meter.pulse * QUARTER), int(meter.quarters * QUARTER)
    halves = [2 * pulse] if full % (4 * pulse) == 0 else []
    first_below = pulse // 3 if meter.is_compound else pulse // 2
    levels = [*halves, pulse, *(size for size in sorted(_PLAIN)[::-1] if size <= first_below)]
    lengths, pending = [], [(start, stop)]
    while pending:
        begin, end = pending.pop()
        level = next((size for size in levels if (end - 1) // size > begin // size), 0)
        if not level:
            lengths += _longest_first(end - begin)
            continue
        opens, closes = begin % level == 0, end % level == 0
        syncopated = end - begin == level and begin % level == level // 2
        if meter.is_compound and level >= pulse:
            clear = opens and end % pulse == 0
        else:
            clear = opens and (sounds or closes) or sounds and (closes or syncopated)
        if clear and end - begin in _WRITABLE:
            lengths.append(end - begin)
        else:
            cut = (end - 1) // level * level if opens else (begin // level + 1) * level
            pending += [(cut, end), (begin, cut)]
    return tuple(lengths)
