"""A chord chart, as musicians type it: bars between bar lines, chords over words, or ChordPro."""

import re
from dataclasses import dataclass, field
from itertools import pairwise

from .chord_symbols import NO_CHORD
from .limits import MAX_REPEATS, MAX_REQUEST_BARS
from .prompt_pitch import parse_key
from .prompt_time import checked_meter
from .theory import Chord, Key, Meter, MusicError

ChartBar = tuple[Chord | None, ...]  # its chords, each for an equal share of it. None is silence.

_SECTION = (
    r"(?:intro|verse|pre[ -]?chorus|chorus|bridge|solo|break|outro|refrain|interlude|instrumental"
    r"|coda|tag|ending)(?: ?\d+)?"
)
_HEADING = re.compile(
    rf"(?i)[\[(]?({_SECTION})[\])]?(?:\s*:|(?=\s*(?:$|\||\(?[x×]\d)))"
    rf"|\[({_SECTION})\]|([A-H]):(?=\s*(?:$|\|))"
)
_SYNONYMS = {"refrain": "chorus", "interlude": "break", "instrumental": "solo"}
_SYNONYMS |= dict.fromkeys(("coda", "tag", "ending"), "outro")
_FIELD = re.compile(r"(?i)(title|t|key|tempo|bpm|time|meter|capo)(?:\s*[:=]\s*|\s+(?=\d))(.*)")
_DIRECTIVE = re.compile(r"\{\s*(\w+)[\s:]*(.*?)\s*\}")
_OPENINGS = {"soc": "chorus", "sov": "verse", "sob": "bridge"}
_TIMES = re.compile(r"(?i)[(\[]?(?:[x×] ?(\d{1,4})|(\d{1,4}) ?[x×])[)\]]?$")
_BAR_LINE = re.compile(r"(:?\|+:?)")
_MISTYPED = re.compile(r"H[#b]?m?\d*|[A-H][#b]?[a-z]{0,3}[\d/#]\S*")
_ENDING = re.compile(r"\[?[12][.)]")
_REPEATED = re.compile(rf"(?i)^[\[(]?(?:repeat|back to|to) (?:the )?({_SECTION})[\])]?")
_REMARK = re.compile(
    r"(?i)\s*\((?![x×] ?\d|\d+ ?[x×]\)|(?-i:[A-G])\S*\)|N\.?C)([^()]*[a-z]{3}[^()]*)\)"
)
_STATEMENTS = {
    "key": r"(?i:key)(?: of)?:? ([A-G][#b♯♭]?(?:m\b| m\w+or)?)",
    "tempo": r"(?i)(\d{2,3}) ?bpm",
    "time": r"(?:^|[\s,])(\d\d?/[248])(?:$|[\s,])",
}
_HOLDS = ("/", ".", "-", "–", "%")


@dataclass
class Chart:
    """
    Attributes:
        sections: The bar that each opens on, from 0, and its name.
        capo: The semitones by which it sounds higher than its symbols.
    """

    bars: list[ChartBar] = field(default_factory=list)
    sections: list[tuple[int, str]] = field(default_factory=list)
    title: str = ""
    key: Key | None = None
    meter: Meter = Meter()  # noqa: RUF009
    tempo: float | None = None
    capo: int = 0


def _is_sign(word: str) -> bool:
    return bool(word in _HOLDS or not word.strip("/") or NO_CHORD.fullmatch(word) or _chord(word))


def _chord(word: str) -> Chord | None:
    return Chord.parse(word[1:-1] if word[0] + word[-1] == "()" else word)


def _plain(line: str) -> str:
    """Without remarks in brackets, and with "Repeat chorus" and "Chorus (x2):" as headings."""
    return re.sub(r"(?<=\)):$", "", _REMARK.sub("", _REPEATED.sub(r"\1", line.strip())))


def _words(line: str) -> list[str]:
    line = re.sub(r"(?<=\w), |(?<=\w)-(?=[A-G])|->", " ", _TIMES.sub("", line))
    return _BAR_LINE.sub(r" \1 ", line).split()


def _music_of(line: str) -> list[str]:
    """A line's chords and bar lines. It has none, if it is words to sing or a remark."""
    bracketed = re.findall(r"\[([^][\s]+)\]", line)
    inline = [word for word in bracketed if _is_sign(word) or word == "|"]
    for word in bracketed:
        if word not in inline and _MISTYPED.fullmatch(word):
            raise MusicError(f"{word!r} is not a chord")
    words = inline or _words(line)
    signs = [w for w in words if not (_BAR_LINE.fullmatch(w) or _ENDING.fullmatch(w))]
    unknown = [word for word in signs if not _is_sign(word)]
    is_mostly_chords = 4 * len(unknown) <= len(signs)
    for word in unknown if len(unknown) < len(signs) else ():
        if "|" in line or (is_mostly_chords and word[0] in "ABCDEFGH"):
            raise MusicError(f"{word!r} is not a chord")
    is_music = not unknown and any(
        _chord(word) or word == "%" or NO_CHORD.fullmatch(word) for word in signs
    )
    return words if is_music else []


def is_chart(text: str) -> bool:
    """Whether it has chords, and is no ABC tune."""
    if re.search(r"(?m)^[XKLM]:", text):
        return False
    chords = notes = 0
    for line in text.splitlines()[:MAX_REQUEST_BARS]:
        line = _HEADING.sub("", _plain(line), count=1)
        words = re.findall(r"\[([^][\s]+)\]", line) or [
            w for w in _words(line) if "|" not in w and not _ENDING.fullmatch(w)
        ]
        known = sum(bool(_chord(word)) for word in words)
        if words and 3 * sum(map(_is_sign, words)) >= 2 * len(words):
            chords += known
        elif "|" in line:
            notes += len(words)
    return chords >= 2 and chords > notes


def _section_name(heading: str) -> str:
    name = re.sub(r"^pre.*", "pre-chorus", heading.lower().rstrip(" 0123456789"))
    return _SYNONYMS.get(name, name).capitalize()


class _Reader:
    def __init__(self) -> None:
        self.chart = Chart()
        self.repeat_from: int | None = None
        self.ending_from: int | None = None  # the bar on which a first ending starts
        self.model: str | None = None  # the section that this one is "the same as"
        self.section_times = 1
        self.in_tab = False
        self.is_implied = False  # whether the last section has no heading of its own

    def line(self, line: str) -> None:
        if directive := _DIRECTIVE.fullmatch(line):
            return self._directive(directive[1].lower(), directive[2])
        if self.in_tab or line.startswith("#") or re.match(r"[A-Ga-g]?\|?-{3}", line):
            return None
        found = {name: re.search(words, line) for name, words in _STATEMENTS.items()}
        statements = {name: match[1] for name, match in found.items() if match}
        stated = _FIELD.fullmatch(line)
        if stated and (len(statements) < 2 or stated[1].lower() in ("title", "t")):
            return self._field(stated[1].lower(), stated[2].strip())
        if statements and not self.chart.bars and "|" not in line:
            for name, value in statements.items():
                self._field(name, value)
            return None
        model, line = re.search(rf"(?i)\((?:same )?as (?:the )?({_SECTION})\)", line), _plain(line)
        times = _TIMES.search(line)
        count = int(times[1] or times[2]) if times else 1
        if count > MAX_REPEATS:
            raise MusicError(f"a line can be played at most {MAX_REPEATS} times")
        if heading := _HEADING.match(line):
            self._open(next(filter(None, heading.groups())))
            self.model = model and _section_name(model[1])
            line = line[heading.end() :].strip()
            if not _TIMES.sub("", line):
                self.section_times = count
        if words := _music_of(line):
            self._bars(words, count)
        return None

    def _directive(self, name: str, value: str) -> None:
        opened = _OPENINGS.get(name) or name.removeprefix("start_of_")
        if name in ("sot", "start_of_tab", "eot", "end_of_tab"):
            self.in_tab = name.startswith("s")
        elif name in ("c", "comment", "ci", "comment_italic") and _HEADING.match(value):
            self.line(value)
        elif name == "chorus":  # the last one again
            self._open(name)
            self._open("verse", is_implied=True)
        elif opened != name and opened in _OPENINGS.values():
            self._open(opened)
        elif name in ("eoc", "eob", "end_of_chorus", "end_of_bridge"):
            self._open("verse", is_implied=True)
        else:
            self._field(name, value)

    def _field(self, name: str, value: str) -> None:
        chart, number = self.chart, re.search(r"\d{1,4}(?:\.\d+)?", value)
        if not value:  # as a template leaves it
            return
        if name in ("title", "t"):
            chart.title = value
        elif name == "key" and not chart.key:
            chart.key = parse_key(value)
        elif name in ("time", "meter"):
            if chart.bars and checked_meter(value) != chart.meter:
                raise MusicError("a chart has one meter")
            chart.meter = checked_meter(value)
        elif name in ("tempo", "bpm") and number and not chart.tempo:
            chart.tempo = float(number[0])
        elif name == "capo" and number:
            chart.capo = int(float(number[0])) % 12

    def _open(self, heading: str, is_implied: bool = False) -> None:
        self.close()
        self.is_implied, self.model = is_implied, None
        self.chart.sections.append((len(self.chart.bars), _section_name(heading)))

    def close(self) -> None:
        """A section with no chords is played as the last of its name was."""
        chart, (times, self.section_times) = self.chart, (self.section_times, 1)
        if not chart.sections:
            return
        start, name = chart.sections[-1]
        if start == len(chart.bars) and not self.is_implied:
            name = self.model or name
            earlier = [(a, b) for (a, own), (b, _) in pairwise(chart.sections) if own == name]
            self._add(chart.bars[slice(*earlier[-1])] if earlier else [])
        if start == len(chart.bars):
            chart.sections.pop()
        self._add(chart.bars[start:] * (times - 1))

    def _add(self, bars: list[ChartBar]) -> None:
        self.chart.bars += bars
        if len(self.chart.bars) > MAX_REQUEST_BARS:
            raise MusicError(f"a chart may have {MAX_REQUEST_BARS:,} bars")

    def _bars(self, words: list[str], times: int) -> None:
        """Without bar lines, each chord is a bar, unless slashes count its beats."""
        bars, start = self.chart.bars, len(self.chart.bars)
        words = [sign for word in words for sign in (word if not word.strip("/") else [word])]
        if not any(map(_BAR_LINE.fullmatch, words)):
            size = self.chart.meter.beats if "/" in words else 1
            words = [word for word in words if word not in "-–"]
            words = [w for at in range(0, len(words), size) for w in (*words[at : at + size], "|")]
        signs: list[str] = []
        for word in [*words, "|"]:
            if _ENDING.fullmatch(word):
                self.ending_from = len(bars) if "1" in word else None
                continue
            if not _BAR_LINE.fullmatch(word):
                signs.append(word)
                continue
            self._add([self._bar(signs)] if signs else [])
            signs = []
            if word.startswith(":"):
                opening = self.chart.sections[-1][0] if self.chart.sections else 0
                self._add(
                    bars[
                        opening if self.repeat_from is None else self.repeat_from : self.ending_from
                    ]
                    * max(times - 1, 1)
                )
                self.repeat_from, self.ending_from, times = len(bars), None, 1
            if word.endswith(":"):
                self.repeat_from = len(bars)
        self._add(bars[start:] * (times - 1))

    def _bar(self, signs: list[str]) -> ChartBar:
        before = self.chart.bars[-1] if self.chart.bars else (None,)
        if signs == ["%"]:
            return before
        chords = [before[-1]]
        for sign in signs:
            chords.append(chords[-1] if sign in _HOLDS else _chord(sign))
        return tuple(chords[1:])


def read_chart(text: str) -> Chart:
    reader = _Reader()
    for number, line in enumerate(text.splitlines(), 1):
        try:
            reader.line(line.strip())
        except MusicError as error:
            raise MusicError(f"line {number}: {error}") from None
    reader.close()
    if not any(map(any, reader.chart.bars)):
        raise MusicError("the chart has no chords")
    return reader.chart
