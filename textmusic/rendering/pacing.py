"""The tempo of a written tune at each moment: its marks, its words, and its fermatas."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from fractions import Fraction

from ..core.abc_score import Bar, Tune
from ..core.midi_performance import TICKS_PER_QUARTER
from ..core.theory import Meter
from .timeline import Event, Visit, tick

USUAL_TEMPO = 120.0
_TEMPO_WORDS = {
    "grave|largo|lento|lent|sehr langsam|very slow": 50,
    "larghetto|adagio|langsam|slow|slowly": 66,
    "andante|andantino": 84,
    "moderato|modéré|mässig|mäßig|moderate|moderately": 100,
    "allegretto": 112,
    "allegro|schnell|lebhaft|vif|fast": 132,
    "vivace|vivo": 152,
    "presto|prestissimo": 176,
}
_GRADUAL = {
    r"\b(?:rit|ritard|ritardando|riten|ritenuto|rall|rallentando)\b": 0.75,
    r"\baccel": 1.25,
}
_GRADUAL_STEPS, _GRADUAL_BARS = 4, 2
_FERMATA_PACE, _FERMATA_TICKS = 0.5, 2 * TICKS_PER_QUARTER  # a long note's end alone is stretched

Changes = list[tuple[int, float]]
Stretch = tuple[int, int, float]  # from a tick to a tick, the tempo is multiplied by this


def tempo_map(tune: Tune, played: list[Visit], signed: Sequence[Event]) -> Changes:
    """`played` is the first voice's bars, and `signed` all events that have marks or words."""
    steady, end = _steady_tempos(tune, played), tick(played[-1].start + played[-1].length)
    stretches = sorted([*_gradual_changes(signed, steady, end), *_fermatas(signed)], reverse=True)
    tempos, changes = dict(steady), Changes()
    tempo, active = USUAL_TEMPO, list[Stretch]()
    for at in sorted({*tempos, *(edge for stretch in stretches for edge in stretch[:2])}):
        while stretches and stretches[-1][0] <= at:
            active.append(stretches.pop())
        active = [stretch for stretch in active if stretch[1] > at]
        tempo = tempos.get(at, tempo)
        paced = max(tempo * min((pace for _, _, pace in active), default=1), 4.0)
        if not changes or changes[-1][1] != paced:
            changes.append((at, paced))
    return changes


def opening_tempo(tune: Tune) -> float:
    return next(_written_tempos(tune))[0][Fraction()]


def unmarked_tempos(tune: Tune) -> dict[int, float]:
    """By the index of their bar, the tempos that only a word or the default gives."""
    written = enumerate(_written_tempos(tune))
    return {index: marks[Fraction()] for index, (marks, unmarked) in written if unmarked}


def _written_tempos(tune: Tune) -> Iterator[tuple[dict[Fraction, float], bool]]:
    """Each bar's tempos by their places in it, and whether it sets one without a number."""
    columns = list(
        zip(*(v.bars for v in tune.voices if len(v.bars) == len(tune.bars)), strict=True)
    )
    numbered = [dict(sorted(mark for bar in bars for mark in _marks(bar))) for bars in columns]
    tempo = None
    if len(columns) > 1 and tune.bars[0].length < (tune.bars[0].meter or Meter()).quarters:
        tempo = numbered[1].get(Fraction())  # a mark often stands after the pickup
    for index, bars in enumerate(columns):
        worded = None
        if not any(numbered[max(index - 1, 0) : index + 2]):
            worded = next(filter(None, map(_tempo_in_words, bars)), None)
        marks = {Fraction(): worded or tempo or USUAL_TEMPO} | numbered[index]
        yield marks, bool(worded) or not (tempo or Fraction() in numbered[index])
        tempo = marks[max(marks)]


def _steady_tempos(tune: Tune, played: list[Visit]) -> Changes:
    """A bar has the tempo that was last written before it, wherever the player comes from."""
    in_bars = zip(tune.bars, _written_tempos(tune), strict=True)
    written = {id(bar): marks for bar, (marks, _) in in_bars}
    changes: Changes = []
    for visit in played:
        for offset, tempo in written[id(visit.bar)].items():
            if not changes or changes[-1][1] != tempo:
                changes.append((tick(visit.start + offset), tempo))
    return changes


def _marks(bar: Bar) -> Iterator[tuple[Fraction, float]]:
    if bar.tempo:
        yield Fraction(), bar.tempo
    if any(note.tempo for note in bar.notes):
        time = Fraction()
        for note in bar.notes:
            if note.tempo:
                yield time, note.tempo
            time += note.length


def _tempo_in_words(bar: Bar) -> float | None:
    for text in bar.notes[0].words:
        for words, beats in _TEMPO_WORDS.items():
            if re.match(
                rf"(?i)(?:(?:un )?poco |molto |sehr |etwas |ziemlich )?(?:{words})\b", text
            ):
                # The word is about the feel: a long beat is taken slower than a short one.
                return float(round(beats * float((bar.meter or Meter()).pulse) ** 0.5))
    return None


def _gradual_changes(signed: Sequence[Event], steady: Changes, end: int) -> Iterator[Stretch]:
    """A 'rit.' or 'accel.' lasts to 'a tempo', or two bars, unless numbers spell it out."""
    worded = {event.start: event for event in signed if event.note.words}
    texts = {(event.start, text.lower()) for event in signed for text in event.note.words}
    resumed = sorted([end, *(at for at, text in texts if "tempo" in text)])
    numbered = [at for at, _ in steady]
    for start, text in sorted(texts):
        goal = next((pace for words, pace in _GRADUAL.items() if re.search(words, text)), None)
        if goal is None or start >= end:
            continue
        meter = worded[start].visit.bar.meter or Meter()
        stop = min(
            start + tick(_GRADUAL_BARS * meter.quarters), resumed[bisect_right(resumed, start)]
        )
        if bisect_left(numbered, max(start, 1)) == bisect_left(numbered, stop):
            for step in range(_GRADUAL_STEPS):
                low, high = (start + (stop - start) * n // _GRADUAL_STEPS for n in (step, step + 1))
                if low < high:
                    yield low, high, 1 + (goal - 1) * (step + 1) / _GRADUAL_STEPS


def _fermatas(signed: Sequence[Event]) -> Iterator[Stretch]:
    starts: dict[int, int] = {}  # by where they end: the other voices reach the pause in time
    for event in signed:
        if "fermata" in event.note.marks and event.start < event.end:
            starts[event.end] = max(starts.get(event.end, 0), event.start)
    for end, start in starts.items():
        yield max(start, end - _FERMATA_TICKS), end, _FERMATA_PACE
