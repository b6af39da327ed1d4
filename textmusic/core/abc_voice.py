"""The music code of one ABC voice, read symbol by symbol into bars."""

import re
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache
from itertools import filterfalse

from .abc_fields import ACCIDENTALS, plain_text
from .abc_jumps import Jump, jump_named
from .abc_score import ONE, Bar, Note, Voice, check_crowding, clef_octaves
from .limits import MAX_BARS, MAX_NOTE_QUARTERS, MAX_REPEATS
from .theory import LETTERS, Chord, Key, Meter, MusicError, Pitch

_HEAD = r"(\^\^|\^|__|_|=)?([A-Ga-g])([,']*)"
HEAD = re.compile(_HEAD)
_LENGTH = r"(\d*/*\d*)"
_NOTE = re.compile(rf"{_HEAD}{_LENGTH}(-?)")
ALTERNATIVE = re.compile(r";|\s?(?=\([A-G])")
_PASSES = r"\d+(?:[,-]\d+)*"
SYMBOL = re.compile(
    rf"""(?P<note>[\^_=]{{0,2}}[A-Ga-g][,']*\d*/*\d*)
    |(?P<space>[\s`$\\]+|y\d*)
    |(?P<field>\[[A-Za-z]:[^\[\]]*\])
    |(?P<bar>(?::{{0,9}}(?:\[?\|[|\]]*(?:\[\|[|\]]*)*|(?<=:)\]):*|::+)(?:{_PASSES})?)
    |(?P<ending>\[{_PASSES})
    |(?P<quoted>"(?:\\"[aeiouAEIOU]|[^"])*")
    |(?P<stack>\[[^\[\]|]*\]\d*/*\d*)
    |(?P<rest>[zx]\d*/*\d*)
    |(?P<bars_rest>[ZX]\d*)
    |(?P<tuplet>\((?:[1-9]\d(?=:)|[2-9])(?::\d{{0,2}}){{0,2}})
    |(?P<slur>[()])
    |(?P<tie>-)
    |(?P<broken>>{{1,3}}|<{{1,3}})
    |(?P<graces>\{{[^{{}}]*\}})
    |(?P<mark>![^!\s|]{{1,30}}!|\+[^+\s|]{{1,30}}\+|[.~HJLMOPRSTuv])
    |(?P<overlay>&)
    |(?P<other>.)""",
    re.VERBOSE,
)
_SHORT_MARKS = {
    ".": "staccato",
    "~": "roll",
    "H": "fermata",
    "J": "slide",
    "L": "accent",
    "M": "mordent",
    "O": "coda",
    "P": "pralltriller",
    "R": "roll",
    "S": "segno",
    "T": "trill",
    "u": "upbow",
    "v": "downbow",
}
_SYNONYMS = {
    ">": "accent",
    "emphasis": "accent",
    "lowermordent": "mordent",
    "uppermordent": "pralltriller",
    "+": "plus",
    "invertedfermata": "fermata",
    "crescendo(": "<(",
    "crescendo)": "<)",
    "diminuendo(": ">(",
    "diminuendo)": ">)",
}
_ENDS_SOMETHING = ("<)", ">)", "ped-up", "fermata")
_TARGETS = (Jump.SEGNO, Jump.CODA)
_SYLLABLE = re.compile(r"(?:\\-|[^\s\-_*|])+-?|[-_*|]")


@lru_cache(maxsize=4096)
def _length(text: str, unit: Fraction) -> Fraction:
    match = re.fullmatch(r"(\d{0,4})(/{0,6})(\d{0,4})", text)
    if not match or (match[3] and not match[2]) or 0 in (int(match[1] or 1), int(match[3] or 1)):
        raise MusicError(f"impossible note length: {text[:20]}")
    top, slashes, bottom = match.groups()
    divisor = int(bottom) * 2 ** (len(slashes) - 1) if bottom else 2 ** len(slashes)
    return unit * int(top or 1) / divisor


def mark_named(symbol: str) -> str:
    """The one name that we keep for a decoration, however it was typed."""
    name = _SHORT_MARKS.get(symbol, symbol[1:-1])
    return _SYNONYMS.get(name, name)


def chord_quoted(text: str) -> Chord | None:
    """The chord between two quotes. An alternative, in brackets, is printed but not played."""
    return Chord.parse(ALTERNATIVE.split(text.strip())[0])


def _passes(text: str) -> tuple[int, ...]:
    """The passes that an ending is played on: '1,3' or '1-3'."""
    numbers: set[int] = set()
    for piece in text.split(","):
        bounds = [int(bound[:9]) for bound in piece.split("-")]
        if max(bounds) > MAX_REPEATS:
            raise MusicError(f"too many repeats: the limit is {MAX_REPEATS}")
        numbers.update(range(max(bounds[0], 1), bounds[-1] + 1))
    return tuple(sorted(numbers))


def _closes(text: str) -> bool:
    """Whether a mark or words before a bar line are about the bar that it ends."""
    return text in _ENDS_SOMETHING or jump_named(text) not in (None, *_TARGETS)


class VoiceReader:
    """Holds what earlier symbols mean for later ones: key, meter, accidentals, ties, tuplets."""

    def __init__(self) -> None:
        self.voice = Voice()
        self.key, self.alters = Key(), Key().alters
        self.meter: Meter | None = None
        self.meter_as_c = False
        self.unit = Fraction(1, 2)
        self.octave = 0
        self.bar = Bar([], self.key, self.meter)
        self.line = self.bar.notes  # the bar's own notes, or an overlay
        self.accidentals: dict[int, int] = {}
        self.last: Note | None = None
        self.coming = Note((), ONE)  # gathers what is written ahead of the next note
        self.start: int | None = None
        self.ratio, self.tuplet_left, self.broken = ONE, 0, ONE
        self.unsung: list[Note | None] = []  # the notes that a w: line fits; None is a bar line
        self.line_ends = 0, 0  # where the last two lines of music stop, in `unsung`
        self.verse = 0
        self.strays = 0  # letters that mean nothing
        self.shift = 0  # the transposition that fields ask for, without that of the clef
        self.clef = "treble"

    def read(self, kind: str, text: str, start: int) -> None:
        if self.start is None and kind in ("quoted", "tuplet", "graces", "mark"):
            self.start = start
        if kind in ("note", "stack", "rest", "bars_rest"):
            begin = start if self.start is None else self.start
            self.coming.span = (begin, start + len(text))
        elif text == "(" and self.start is None:
            self.start = start
        elif text in ")-" and self.last and self.line and self.start is None:
            self.last.span = (self.last.span[0], start + 1)
        has_chord = self.coming.chord is not None
        getattr(self, f"_{kind}")(text)
        if kind in ("quoted", "graces", "mark"):
            check_crowding(self.coming.graces, self.coming.marks, self.coming.words)
        if kind == "quoted" and not has_chord:
            self.coming.chord_span = (start, start + len(text))

    def finish(self) -> Voice:
        self._close_bar()
        self._leave_on_bar_line(lambda _: True)
        if self.voice.bars:
            self.voice.bars[-1].stray = self.voice.bars[-1].stray or self.bar.stray
        return self.voice

    def end_line(self, continued: bool) -> None:
        """A D.C. or a fine after a line's last bar line is not meant for the next line."""
        self.start = None  # other lines may come before the note
        if not continued and len(self.unsung) > self.line_ends[-1]:
            self.line_ends = self.line_ends[-1], len(self.unsung)
        if not self.bar.notes:
            self._leave_on_bar_line(lambda text: jump_named(text) not in (None, *_TARGETS))

    def set_tempo(self, tempo: float | None) -> None:
        holder = self.coming if self.bar.notes else self.bar
        holder.tempo = tempo or holder.tempo

    def set_clef(self, clef: str | None, shift: int | None) -> None:
        """Either may be None, for no change."""
        started = bool(self.voice.bars or self.bar.notes)
        if clef and clef != self.clef and started:
            self.coming.clef = clef
        self.clef, self.shift = clef or self.clef, self.shift if shift is None else shift
        if not started:
            self.voice.clef, self.voice.transpose = self.clef, self._transpose()

    def _transpose(self) -> int:
        return self.shift + 12 * clef_octaves(self.clef)

    def _leave_on_bar_line(self, belongs: Callable[[str], bool]) -> None:
        """Give some of the waiting marks and words to the last bar line, not to the next note."""
        if self.voice.bars:
            bar, note = self.voice.bars[-1], self.coming
            bar.marks += tuple(filter(belongs, note.marks))
            bar.words += tuple(filter(belongs, note.words))
            check_crowding(bar.marks, bar.words)
            note.marks = tuple(filterfalse(belongs, note.marks))
            note.words = tuple(filterfalse(belongs, note.words))

    def start_part(self, label: str) -> None:
        """A part may start without a bar line. It then has a bar of its own, to be jumped to."""
        self._close_bar()
        self.bar.part = label

    def sing(self, text: str) -> None:
        """Fit a w: line to the music since the last one, as another verse if there is none.

        Words that fit the line above them go there: earlier lines with none are an introduction.
        """
        syllables, above = _SYLLABLE.findall(text), self.unsung[self.line_ends[0] :]
        if not self.verse and len(syllables) - syllables.count("|") <= sum(map(bool, above)):
            self.unsung = above
        notes = iter(self.unsung)
        after_bar_line, sung = False, None
        for syllable in syllables:
            if syllable == "|":
                if not after_bar_line:
                    next((note for note in notes if note is None), None)
                after_bar_line = True
                continue
            after_bar_line = False
            note = next((note for note in notes if note is not None), None)
            if note and syllable not in "-_*" and self.verse < MAX_REPEATS:
                word = plain_text(syllable.replace("~", " ").replace("\\-", "-"))
                note.lyrics += ("",) * (self.verse - len(note.lyrics)) + (word,)
                sung = note
            elif sung and syllable == "_" and self.verse not in sung.melismas:
                sung.melismas += (self.verse,)
        self.verse += 1

    def pitch(self, sign: str | None, letter: str, octaves: str) -> Pitch:
        degree = LETTERS.index(letter.upper())
        octave = 4 + letter.islower() + octaves.count("'") - octaves.count(",") + self.octave
        if not 0 <= octave <= 9:
            raise MusicError(f"note out of range: {letter}{octaves[:12]}")
        step = 7 * octave + degree
        if sign:
            self.accidentals[degree] = ACCIDENTALS[sign]
            return Pitch(step, ACCIDENTALS[sign])
        for held in self.last.tied if self.last else ():
            if held.step == step:
                return held
        return Pitch(step, self.accidentals.get(degree, self.alters[degree]))

    def _add(self, pitches: tuple[Pitch, ...], length: Fraction) -> None:
        note, self.coming, self.start = self.coming, Note((), ONE), None
        if self.broken is not ONE:
            length, self.broken = length * self.broken, ONE
        if self.tuplet_left:
            self.tuplet_left -= 1
            note.ratio, length = self.ratio, length * self.ratio
        if length > MAX_NOTE_QUARTERS:
            raise MusicError(f"too long: a note of over {MAX_NOTE_QUARTERS:,} quarters")
        note.pitches, note.length = pitches, length
        if not self.bar.notes:
            self.bar.key, self.bar.meter = self.key, self.meter
            self.bar.unit, self.bar.alters, self.bar.octave = self.unit, self.alters, self.octave
            self.bar.meter_as_c = self.meter_as_c
            if self._transpose() != self.voice.transpose:
                self.bar.transpose = self._transpose()
        if self.verse:
            self.unsung, self.line_ends, self.verse = [], (0, 0), 0
        if pitches and self.line is self.bar.notes:
            self.unsung.append(note)
        self.line.append(note)
        self.last = note

    def _note(self, text: str) -> None:
        match = _NOTE.search(text)
        assert match
        self._add((self.pitch(match[1], match[2], match[3]),), _length(match[4], self.unit))

    def _stack(self, text: str) -> None:
        inside, multiple = text[1:].split("]")
        heads = _NOTE.findall(re.sub(r'"[^"]*"|![^!]*!|\{[^}]*\}', "", inside))
        check_crowding(heads)
        if heads:
            pitches = tuple(self.pitch(*head[:3]) for head in heads)
            self.coming.tied = tuple(p for p, head in zip(pitches, heads, strict=True) if head[4])
            self._add(pitches, _length(multiple, _length(heads[0][3], self.unit)))

    def _rest(self, text: str) -> None:
        self.coming.hidden = text[0] == "x"
        self._add((), _length(text[1:], self.unit))

    def _bars_rest(self, text: str) -> None:
        count, span = int(text[1:10] or 1), self.coming.span
        if count > MAX_BARS:
            raise MusicError(f"too long: a rest of over {MAX_BARS:,} bars")
        for index in range(count):
            if index:
                self._close_bar()
            self.coming.span, self.coming.hidden = span, text[0] == "X"
            self._add((), (self.meter or Meter()).quarters)

    def _close_bar(self) -> None:
        self.accidentals = {}
        self.bar.overlays = [line for line in self.bar.overlays if line]
        if self.bar.notes:
            self.voice.bars.append(self.bar)
            if len(self.voice.bars) > MAX_BARS:
                raise MusicError(f"too long: over {MAX_BARS:,} bars")
            self.last = self.bar.notes[-1]
            self.bar = Bar([], self.key, self.meter, self.coming.tempo)
            self.coming.tempo = None
            self.unsung.append(None)
        self.line, self.start = self.bar.notes, None

    def _bar(self, text: str) -> None:
        self._close_bar()
        if self.coming.marks or self.coming.words:
            self._leave_on_bar_line(_closes)
        line = text.rstrip("0123456789,-")
        strokes = line.strip(":")
        closing = len(line) - len(line.lstrip(":")) if strokes else len(line) // 2
        if closing > MAX_REPEATS:
            raise MusicError(f"too many repeats: the limit is {MAX_REPEATS}")
        if self.voice.bars:
            previous = self.voice.bars[-1]
            previous.repeats = max(previous.repeats, closing)
            previous.double |= len(strokes) > 1 and strokes != "[|]"
        self.bar.opens |= line.endswith(":")
        if len(line) < len(text):
            self.bar.ending = _passes(text[len(line) :])

    def _ending(self, text: str) -> None:
        self._close_bar()
        self.bar.ending = _passes(text[1:])

    def _quoted(self, text: str) -> None:
        text = text[1:-1].strip()
        if not self.coming.chord and (chord := chord_quoted(text)):
            self.coming.chord = chord
            text = "".join(ALTERNATIVE.split(text, maxsplit=1)[1:])
        if words := plain_text(re.sub(r"^(?:@-?[\d.]+,-?[\d.]+|[\^_<>@]+)", "", text)):
            self.coming.words += (words,)

    def _tuplet(self, text: str) -> None:
        p, q, r = (*(int(part or 0) for part in text[1:].split(":")), 0, 0)[:3]
        compound = self.meter is not None and self.meter.is_compound
        q = q or {2: 3, 3: 2, 4: 3, 6: 2, 8: 3}.get(p, 3 if compound else 2)
        self.coming.tuplet = (p, q, r or p)
        self.ratio, self.tuplet_left = Fraction(q, p), r or p

    def _slur(self, text: str) -> None:
        if text == "(":
            self.coming.slurs_opened += 1
        elif self.last:
            self.last.slurs_closed += 1

    def _tie(self, _: str) -> None:
        if self.last:
            self.last.tied = self.last.pitches

    def _broken(self, text: str) -> None:
        if self.line and self.broken is ONE:
            short = Fraction(1, 2 ** len(text))
            first, self.broken = (2 - short, short) if text[0] == ">" else (short, 2 - short)
            self.line[-1].length *= first

    def _graces(self, text: str) -> None:
        self.coming.graces += tuple(self.pitch(*head[:3]) for head in _NOTE.findall(text))

    def _mark(self, text: str) -> None:
        self.coming.marks += (mark_named(text),)

    def _overlay(self, _: str) -> None:
        self.line, self.last = [], None
        self.bar.overlays.append(self.line)

    def _space(self, _: str) -> None:
        pass

    def _other(self, text: str) -> None:
        self.strays += text.isalpha()
        if text not in "!*":  # older ways to break and to justify a line
            self.bar.stray = self.bar.stray or text
