"""The faults for which a tune's bar is drawn again, since no mask could prevent them."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import replace

from .abc_changes import chord_fit
from .abc_marks import Marks, measure_marks, most
from .abc_score import Bar
from .abc_sheet import Section, Sheet
from .abc_traits import Choices
from .theory import Chord, pitch_class

RHYTHM_DRAWS = 3  # for a bar in a rhythm that the tune has had too often
BAR_DRAWS, MOST_BAR_DRAWS = 6, 24  # for a fault of taste, and for one that spoils the tune
LONGEST_BAR_RUN = 2  # of the same bar
MOST_REPETITION = 0.6  # the share of written bars that may repeat an earlier one, at any level
SPARE_REPETITION = 0.1  # over its planned level, since other tunes fall short of theirs
RECENT_BARS = 16
LEAST_CHORD_FIT = 0.3
JAZZ_CHORD_FIT = 0.75  # a little under that of real lead sheets
SEVENTH_TYPES = ("jazz standard", "blues")  # in other styles, only the model adds sevenths


def _content(bar: Bar) -> Hashable:
    return tuple((note.pitches, note.length) for note in bar.notes)


def _rhythm(bar: Bar) -> Hashable:
    return tuple(note.length for note in bar.notes)


class BarGuard:
    """`held` are the levels that the model drew, and `asked` those that the user would accept."""

    def __init__(self, sheet: Sheet, held: Marks, asked: Choices) -> None:
        self.sheet, self.held, self.asked = sheet, held, asked
        self.written: list[Bar] = []
        self.bars: list[Hashable] = []
        self.distinct: set[Hashable] = set()
        self.rhythms: Counter[Hashable] = Counter()

    def keep(self, bar: Bar) -> None:
        self.written = [*self.written[1 - RECENT_BARS :], bar]
        self.bars.append(_content(bar))
        self.distinct.add(self.bars[-1])
        self.rhythms[_rhythm(bar)] += 1

    def strays(self, bar: Bar) -> bool:
        """Whether both it and the latest bars are off the density or the motion asked for."""
        kinds = [kind for kind in ("density", "leaps") if kind in self.asked and kind in self.held]
        if not kinds:
            return False
        sheets = (
            replace(self.sheet, lead_in=None, sections=[Section(body=bars)])
            for bars in ([bar], [*self.written, bar])
        )
        alone, lately = (measure_marks(sheet, self.held["type"]) for sheet in sheets)
        return any(
            max(alone[kind], lately[kind]) < self.asked[kind][0]
            or min(alone[kind], lately[kind]) > self.asked[kind][-1]
            for kind in kinds
        )

    def is_stuck(self, bar: Bar) -> bool:
        return self.bars[-LONGEST_BAR_RUN:] == [_content(bar)] * LONGEST_BAR_RUN

    def repeats_too_much(self, bar: Bar, to_come: int) -> bool:
        """`to_come` is how many bars are still to be written, counting this one."""
        repeated = len(self.bars) - len(self.distinct) + 1
        share = min(most("repetition", self.held) + SPARE_REPETITION, MOST_REPETITION)
        return _content(bar) in self.distinct and repeated > share * (len(self.bars) + to_come)

    def is_monotonous(self, bar: Bar) -> bool:
        """Whether it is a new bar in a rhythm that has already had its planned share of them."""
        share = most("steadiness", self.held) * (len(self.bars) + 1)
        return self.rhythms[_rhythm(bar)] > share and _content(bar) not in self.distinct

    def misses_its_chords(self, bar: Bar, before: Chord | None) -> bool:
        """In jazz, it also does if both it and the latest bars fit less well than is usual."""
        if "sevenths" not in self.held or (fit := chord_fit([bar], before)) is None:
            return False
        if self.held.get("type") in SEVENTH_TYPES and fit < JAZZ_CHORD_FIT:
            return fit < LEAST_CHORD_FIT or (chord_fit([*self.written, bar]) or 0) < JAZZ_CHORD_FIT
        return fit < LEAST_CHORD_FIT

    def misses_its_final(self, bar: Bar) -> bool:
        """Of the tune's last bar."""
        last = [note.pitches[0] for note in bar.notes if note.pitches][-1:]
        on_tonic = any(pitch.midi % 12 == pitch_class(self.sheet.key.tonic) for pitch in last)
        return "final" in self.held and on_tonic != (self.held["final"] == "tonic")
