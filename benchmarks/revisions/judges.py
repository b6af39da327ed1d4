"""Whether a revision made the change that its label names, and left the rest as it was.

The judges read the two MIDI files, and share no code with the reader, the changes or the report.
Only a section's bars, and the key that a piece starts in, are the product's own estimates.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from statistics import fmean
from typing import Any

from textmusic import Piece
from textmusic.core.instruments import INSTRUMENTS
from textmusic.core.theory import Chord, fifths_of, pitch_class

from ..plans import drum_ways, pitched_ways
from ..plans.parts import BEAT, Band, Note, Part, fraction

FAMILIES = {"piano": "keys", "saxophone": "sax"}
PATTERNS: dict[str, Callable[[Part], bool]] = {
    "bass in eighths": pitched_ways.eighth_bass,
    "walking bass": pitched_ways.walking_bass,
    "bass on roots": pitched_ways.root_bass,
    "arpeggios": pitched_ways.arpeggios,
    "offbeat chords": pitched_ways.offbeat_chords,
    "held chords": lambda part: pitched_ways.sustained(part) and thickness(part.notes) >= 1.8,
    "sixteenth hats": drum_ways.JUDGES["sixteenth hi-hats"],
    "four on the floor": drum_ways.JUDGES["four on the floor"],
    "half time": drum_ways.JUDGES["half time"],
}
OF_EVERY_NOTE = ("energy", "chords", "mode", "swing", "transpose", "key")
OF_THE_FORM = ("repeat", "shorten", "reorder")


@dataclass
class Subject:
    """A piece to revise. `melody` is the number of its track."""

    piece: Piece
    melody: int

    @cached_property
    def band(self) -> Band:
        return Band(self.piece)

    def sections(self, name: str) -> list[range]:
        found, start = [], 0
        for section in self.piece.plan.sections:
            found += [range(start, start + section.bars)] * (section.name == name)
            start += section.bars
        return found


def _is(part: Part, name: str) -> bool:
    family = INSTRUMENTS[part.instrument].family if part.instrument else None
    return name == part.instrument or family == FAMILIES.get(name, name)


def thickness(notes: Sequence[Note]) -> float:
    return len(notes) / max(len({note.start for note in notes}), 1)


def _sound(parts: Sequence[Part], bar: int) -> Counter[tuple[str, int, int]]:
    return Counter((p.instrument, n.at, n.pitch) for p in parts for n in p.by_bar[bar])


class Trial:
    """One labelled instruction, on one piece."""

    def __init__(self, case: dict[str, Any], subject: Subject) -> None:
        self.case, self.subject, self.before = case, subject, subject.band
        self.change, self.value = case["change"], case["value"]
        self.stretches = [range(self.before.bars)]
        if case["section"]:
            self.stretches = subject.sections(case["section"])
        elif case["bars"]:
            self.stretches = [range(case["bars"][0] - 1, case["bars"][1])]
        self.bars = {bar for bars in self.stretches for bar in bars}
        tracks = list(enumerate(self.before.tracks))
        named = [number for number, part in tracks if _is(part, case["part"] or "")]
        self.numbers = [subject.melody] if case["part"] == "melody" else named
        if self.change in OF_EVERY_NOTE and not case["part"]:
            self.numbers = [number for number, _ in tracks]

    def inside(self, notes: Sequence[Note]) -> list[Note]:
        return [note for note in notes if self.before.bar_at(note.start + 1) in self.bars]

    @cached_property
    def old(self) -> list[Part]:
        parts = (self.before.tracks[number] for number in self.numbers)
        return [Part(self.before, part.instrument, self.inside(part.notes)) for part in parts]

    def new(self, after: Band) -> list[Part]:
        """The result's notes in those bars, on every track that is not one of the others."""
        others = [p.notes for n, p in enumerate(self.before.tracks) if n not in self.numbers]
        parts = (part for part in after.tracks if part.notes not in others)
        return [Part(after, part.instrument, self.inside(part.notes)) for part in parts]

    def fits(self) -> bool:
        """Whether the piece has what the instruction speaks of, and is not already as it asks."""
        case, band = self.case, self.before
        if not self.bars or max(self.bars) >= band.bars:
            return False
        if case["part"] not in (None, "melody") and self.subject.melody in self.numbers:
            return False
        heard = {bar for part in self.old for bar in part.heard_in}
        if (case["part"] or self.numbers) and 2 * len(heard) < len(self.bars):
            return False
        notes = [note for part in self.old for note in part.notes]
        playing = [part for part in self.old if part.notes]
        key = self.subject.piece.plan.key
        room: dict[str, Callable[[], object]] = {
            "add": lambda: not any(_is(part, self.value) for part in band.parts),
            "swap": lambda: all(self.value not in part.instrument for part in self.old),
            "pattern": lambda: not self._has_pattern(self.old),
            "swing": lambda: _is_swung(band.parts) == (self.value == "straight"),
            "mode": lambda: key and key.is_minor == (self.value == "major"),
            "key": lambda: key and pitch_class(key.tonic - fifths_of(self.value)),
            "tempo": lambda: band.tempo != self.value,
            "polyphony": lambda: self.value == "thicker" or thickness(notes) >= 2,
            "length": lambda: (fmean(map(_filled, playing)) < 0.9) or self.value == "shorter",
            "shorten": lambda: all(len(bars) >= 8 for bars in self.stretches),
            "reorder": lambda: self.stretches[0].start > 0,
        }
        return bool(room.get(self.change, lambda: True)())

    def is_made(self, result: Piece) -> bool:
        after = Band(result)
        if self.change in OF_THE_FORM:
            return self._has_form(after)
        judge = getattr(self, f"_{self.change}")
        old, new = ([n for part in own for n in part.notes] for own in (self.old, self.new(after)))
        return bool((new or self.change in ("remove", "tempo")) and judge(old, new, after))

    def leaves_the_rest(self, result: Piece) -> bool:
        """To the tick. A note within a sixteenth of the edge of the bars may count as in them."""
        if self.change in OF_THE_FORM:
            return self._is_of_old_bars(Band(result))
        old, new = self.subject.piece.performance, result.performance
        lines, slack = old.bar_lines()[0], old.resolution // 4
        spans = [(lines[bars.start] - slack, lines[bars.stop] + slack) for bars in self.stretches]
        is_pitch = self.change in ("chords", "mode", "transpose", "key")

        def is_inside(start: int) -> bool:
            return any(low <= start < high for low, high in spans)

        free = {n for n in self.numbers if not (is_pitch and old.tracks[n].is_drums)}
        had = Counter((t.program, t.is_drums, note) for t in old.tracks for note in t.notes)
        has = Counter((t.program, t.is_drums, note) for t in new.tracks for note in t.notes)
        kept = Counter(
            (track.program, track.is_drums, note)
            for number, track in enumerate(old.tracks)
            for note in track.notes
            if number not in free or not is_inside(note.start)
        )
        sounds = {(old.tracks[number].program, old.tracks[number].is_drums) for number in free}
        may_be_new = self.change in ("add", "swap")
        strays = [
            note
            for *sound, note in has - had
            if not is_inside(note.start) or not (may_be_new or tuple(sound) in sounds)
        ]
        same_pace = self.change == "tempo" or old.tempos == new.tempos
        return not (kept - has) and not strays and same_pace and old.meters == new.meters

    def _moved(self, before: float, now: float, share: float, *rising: str) -> bool:
        return now >= before * (1 + share) if self.value in rising else now <= before / (1 + share)

    def _density(self, old: list[Note], new: list[Note], _: Band) -> bool:
        return self._moved(len(old), len(new), 0.25, "more")

    def _loudness(self, old: list[Note], new: list[Note], _: Band) -> bool:
        return self._moved(*(fmean(n.velocity for n in own) for own in (old, new)), 0.1, "louder")

    def _length(self, old: list[Note], new: list[Note], _: Band) -> bool:
        return self._moved(*(fmean(n.length for n in own) for own in (old, new)), 0.15, "longer")

    def _polyphony(self, old: list[Note], new: list[Note], _: Band) -> bool:
        return self._moved(thickness(old), thickness(new), 0.2, "thicker")

    def _energy(self, old: list[Note], new: list[Note], _: Band) -> bool:
        return self._moved(*(sum(n.velocity for n in own) for own in (old, new)), 0.2, "more")

    def _register(self, old: list[Note], new: list[Note], _: Band) -> bool:
        rise = fmean(note.pitch for note in new) - fmean(note.pitch for note in old)
        return rise >= 5 if self.value == "higher" else rise <= -5

    def _remove(self, old: list[Note], new: list[Note], _: Band) -> bool:
        return not new

    def _add(self, old: list[Note], new: list[Note], after: Band) -> bool:
        added = [part for part in self.new(after) if _is(part, self.value)]
        return 2 * len({bar for part in added for bar in part.heard_in}) >= len(self.bars)

    def _swap(self, old: list[Note], new: list[Note], after: Band) -> bool:
        parts = [part for part in self.new(after) if part.notes]
        same = Counter((n.start, n.pitch % 12) for n in old) & Counter(
            (n.start, n.pitch % 12) for n in new
        )
        return all(_is(part, self.value) for part in parts) and same.total() >= 0.9 * len(old)

    def _has_pattern(self, parts: Sequence[Part]) -> bool:
        """Of each instrument's tracks together."""
        names = {part.instrument for part in parts if part.notes}
        notes = {
            name: sorted({n for p in parts if p.instrument == name for n in p.notes})
            for name in names
        }
        return all(
            PATTERNS[self.value](Part(parts[0].band, name, own)) for name, own in notes.items()
        )

    def _pattern(self, old: list[Note], new: list[Note], after: Band) -> bool:
        return self._has_pattern(self.new(after))

    def _swing(self, old: list[Note], new: list[Note], after: Band) -> bool:
        late = pitched_ways.lateness(self.new(after))
        return late >= 0.5 if self.value == "swung" else late <= 0.1

    def _tempo(self, old: list[Note], new: list[Note], after: Band) -> bool:
        if isinstance(self.value, str):
            return self._moved(after.piece.seconds, self.subject.piece.seconds, 0.05, "faster")
        mean = after.lines[-1] / BEAT * 60 / after.piece.seconds
        return abs(mean - self.value) <= 0.03 * self.value

    def _shifts(self, after: Band) -> set[int]:
        pairs = zip(self.before.pitched, after.pitched, strict=True)
        return {b.pitch - a.pitch for p, q in pairs for a, b in zip(p.notes, q.notes, strict=False)}

    def _transpose(self, old: list[Note], new: list[Note], after: Band) -> bool:
        return self._shifts(after) == {self.value}

    def _key(self, old: list[Note], new: list[Note], after: Band) -> bool:
        wanted = pitch_class(fifths_of(self.value) - self.subject.piece.plan.key.tonic)
        return {shift % 12 for shift in self._shifts(after)} == {wanted}

    def _mode(self, old: list[Note], new: list[Note], after: Band) -> bool:
        """The third above the tonic has to be the right one three times in four."""
        tonic = pitch_class(self.subject.piece.plan.key.tonic)
        notes = [note for part in after.pitched for note in self.inside(part.notes)]
        minor, major = (
            sum(n.length for n in notes if (n.pitch - tonic) % 12 == third) for third in (3, 4)
        )
        return minor >= 3 * major if self.value == "minor" else major >= 3 * minor

    def _chords(self, old: list[Note], new: list[Note], after: Band) -> bool:
        """In four bars of five, the chord's triad fills more of the bar than any other does."""
        triads = [
            {root, (root + third) % 12, (root + 7) % 12} for root in range(12) for third in (3, 4)
        ]
        right = []
        for bars in self.stretches:
            for offset, bar in enumerate(bars):
                chord = Chord.parse(self.value[offset % len(self.value)])
                assert chord
                steps = range(after.lines[bar] + 2, after.lines[bar + 1], BEAT // 2)
                times = Counter(
                    n.pitch % 12 for p in after.pitched for at in steps for n in p.sounding(at)
                )
                tones = set(chord.pitch_classes)
                fits = {frozenset(triad): sum(times[tone] for tone in triad) for triad in triads}
                best = max(fits.values())
                right.append(
                    all(map(times.get, tones - {(chord.pitch_classes[0] + 7) % 12}))
                    and any(fit == best and triad <= tones for triad, fit in fits.items())
                )
        return fraction(right) >= 0.8

    def _likeness(self, after: Band, new_bar: int, old_bar: int) -> float:
        old, new = _sound(self.before.parts, old_bar), _sound(after.parts, new_bar)
        return 2 * (old & new).total() / (old.total() + new.total()) if old or new else 1

    def _plays(self, after: Band, order: Sequence[int]) -> bool:
        likenesses = (self._likeness(after, *pair) for pair in enumerate(order))
        return after.bars == len(order) and fraction(own >= 0.9 for own in likenesses) >= 0.9

    def _has_form(self, after: Band) -> bool:
        """The change may be made to any one of the sections so named, or to all."""
        bars = range(self.before.bars)
        for chosen in [self.stretches, *([own] for own in self.stretches)]:
            if self.change == "shorten":
                size = {
                    own: len(own) // 2 if self.value == "half" else self.value for own in chosen
                }
                if after.bars == len(bars) - sum(len(own) - size[own] for own in chosen):
                    return self._keeps_all_but(after, size)
                continue
            if self.change == "repeat":
                again = {own[-1]: own for own in chosen}
                order = [each for bar in bars for each in (bar, *again.get(bar, ()))]
            else:
                silent = min(part.notes[0].bar for part in self.before.parts)
                order = [
                    *bars[:silent],
                    *chosen[0],
                    *(b for b in bars[silent:] if b not in chosen[0]),
                ]
            if self._plays(after, order):
                return True
        return False

    def _keeps_all_but(self, after: Band, size: dict[range, int]) -> bool:
        shortened = {bar for own in size for bar in own[size[own] :]}
        order = [bar for bar in range(self.before.bars) if bar not in shortened]
        outside = [
            (new, old) for new, old in enumerate(order) if not any(old in own for own in size)
        ]
        return fraction(self._likeness(after, *pair) >= 0.9 for pair in outside) >= 0.9

    def _is_of_old_bars(self, after: Band) -> bool:
        """Each bar is one of the old piece's, but for notes that were struck early for the next."""

        def sounds(band: Band) -> list[frozenset[tuple[str, int, int, int]]]:
            return [
                frozenset(
                    (part.instrument, note.at, note.pitch, note.velocity)
                    for part in band.parts
                    for note in part.by_bar[bar]
                    if 0 < note.at < band.steps_in(bar) - 2
                )
                for bar in range(band.bars)
            ]

        return set(sounds(after)) <= set(sounds(self.before))


def _filled(part: Part) -> float:
    """The share of the time between one onset and the next that its notes last."""
    pairs = pairwise(part.onsets)
    return fraction(min(max(n.length for n in a) / (b[0].start - a[0].start), 1) for a, b in pairs)


def _is_swung(parts: Sequence[Part]) -> bool:
    return pitched_ways.lateness(parts) >= 0.3


def difference(first: Piece, second: Piece, name: str, bars: range) -> float:
    """The share of two takes' notes, on one instrument, that the other take lacks."""
    one, other = (
        {
            (n.start, n.pitch)
            for p in Band(piece).parts
            if _is(p, name)
            for n in p.notes
            if n.bar in bars
        }
        for piece in (first, second)
    )
    return len(one ^ other) / max(len(one) + len(other), 1)
