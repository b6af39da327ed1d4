"""ABC 2.1 text to tunes: a tunebook's layout, headers, fields and voices."""

import re
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from .abc_fields import (
    parse_key,
    parse_meter,
    parse_order,
    parse_tempo,
    parse_unit,
    plain_text,
    properties,
)
from .abc_score import Tune
from .abc_voice import SYMBOL, VoiceReader
from .limits import MAX_BARS, MAX_BARS_IN_ALL, MAX_TUNE_CHARACTERS, MAX_VOICES
from .theory import MusicError

_LINE = re.compile(r"([^\r\n]*)(?:\r\n|\r|\n|$)")
_FIELD = re.compile(r"\s*([A-Za-z+]):(.*)")
_BAR = re.compile(r"\|[^|A-Ga-gzx]*+[A-Ga-gzx]")
_COMMENT = re.compile(r'(?:\\.|"[^"]*"|[^%])*')
_MIDI = re.compile(
    r"%%MIDI\s+(program|channel|transpose)\s+(?:\d{1,2}\s+)?([+-]?\d{1,3})\s*(?:[%A-Za-z(].*)?"
)


class Source(NamedTuple):
    """One tune's text, and the file header's lines that apply to it."""

    text: str
    defaults: str = ""
    start: int = 0  # where `text` stands in the book

    @property
    def number(self) -> str:
        return self._first("X")

    @property
    def title(self) -> str:
        return plain_text(self._first("T"))

    def standalone(self) -> str:
        """The text, with plain line ends, its book's defaults, and X: and K: fields."""
        lines = [line for line in re.split(r"\r\n|\r|\n", self.text) if line.strip()]
        letters = [line.lstrip()[:2] for line in lines]
        header = letters[: letters.index("K:")] if "K:" in letters else letters
        defaults = [line for line in self.defaults.splitlines() if line[:2] not in header]
        if "K:" not in letters:
            body = next(
                i for i, line in enumerate(lines) if not re.match(r"\s*([A-Za-z]:|%)", line)
            )
            lines.insert(body, "K:C")
        opening = [lines.pop(0)] if letters[0] == "X:" else ["X:1"]
        return "\n".join([*opening, *defaults, *lines]) + "\n"

    def _first(self, letter: str) -> str:
        match = re.search(rf"(?:^|[\r\n])[ \t]*{letter}:([^\r\n%]*)", self.text)
        return match[1].strip() if match else ""


def split_book(text: str) -> list[Source]:
    """The tunes of a book. One starts at X:, or at a block of fields that holds a K:."""
    tunes: list[Source] = []
    defaults, start, end = "", None, 0
    has_key = has_music = numbered = False

    def close() -> None:
        nonlocal defaults
        if start is not None and has_music and (has_key or numbered or "|" in text[start:end]):
            tunes.append(Source(text[start:end], defaults, start))
        elif start is not None and not tunes and not numbered:
            defaults += "".join(re.findall(r"(?m)^[LMROC]:.*\n", text[start:end] + "\n"))

    gap = False
    for match in _LINE.finditer(text):
        line = match[1].strip()
        if not line:
            gap = True
            continue
        # A blank line ends a tune, but pasted and double-spaced music goes on after one.
        resumes = has_key and (not has_music or _continues_tune(line))
        in_header = numbered and not has_key
        if line.startswith("X:") or (gap and not resumes and not in_header):
            close()
            start, has_key, has_music, numbered = None, False, False, line.startswith("X:")
        gap = False
        start, end = match.start() if start is None else start, match.end()
        _check_size(end - start)
        has_key |= line.startswith("K:")
        if line[0] != "%" and not _FIELD.match(line):
            has_music |= has_key or _is_music(line)
    close()
    return tunes


def _is_music(line: str) -> bool:
    bare = re.sub(r'"[^"]*"|![^!]*!|\[[A-Za-z]:[^\[\]]*\]|%.*', "", line)
    return "|" in bare and not re.search(r"[h-tw]{2}|[A-Ga-g][h-tw]\b", bare)


def _continues_tune(line: str) -> bool:
    return line.startswith(("w:", "W:", "V:", "P:", "%")) or _is_music(line)


def _check_size(characters: int) -> None:
    if characters > MAX_TUNE_CHARACTERS:
        raise MusicError(f"too long: a tune may have {MAX_TUNE_CHARACTERS:,} characters")


def read_tune(source: Source | str) -> Tune:
    """Parse one tune. Notes remember where they stand in `source.text`."""
    source = Source(source) if isinstance(source, str) else source
    _check_size(len(source.text))
    most = MAX_BARS_IN_ALL if "V:" in source.text else MAX_BARS
    if source.text.count("|") > most and len(_BAR.findall(source.text)) > most:
        raise MusicError(f"too long: over {most:,} bars")  # without reading that far
    reader = _TuneReader()
    for text in (source.defaults, source.text):
        for number, (start, line) in enumerate(_lines(text), 1):
            try:
                reader.read_line(line, start)
            except MusicError as error:
                raise MusicError(f"{error} (line {number} of the tune)") from None
    return reader.finish()


def _lines(text: str) -> Iterator[tuple[int, str]]:
    in_text = False
    for match in _LINE.finditer(text):
        in_text = match[1].startswith("%%begin") or (in_text and not match[1].startswith("%%end"))
        yield match.start(), "" if in_text else match[1]


class _TuneReader:
    def __init__(self) -> None:
        self.tune = Tune([])
        self.header: list[tuple[str, str]] = []  # K:, M:, L: and Q:, which every voice starts from
        self.declared: dict[str, str] = {}
        self.readers: dict[str, VoiceReader] = {}
        self.current: VoiceReader | None = None
        self.in_body = False
        self.midi: dict[str | None, dict[str, int]] = {}  # each voice's %%MIDI settings
        self.name: str | None = None  # the voice named last
        self.letter = ""  # the field that a +: line continues

    def read_line(self, line: str, start: int) -> None:
        if setting := _MIDI.fullmatch(line):
            self.midi.setdefault(self.name, {}).setdefault(setting[1], int(setting[2]))
        if line.startswith("%R:"):  # many books keep the tune type in a comment
            line = line[1:]
        if "%" in line:
            line = next(_COMMENT.finditer(line))[0]
        field = _FIELD.match(line)
        if field and not (self.in_body and field[1] in "ABCDEFGabcdefgz" and field[2][:1] in "|:"):
            self._field(field[1], field[2].strip())
        elif line.strip() and (self.in_body or _is_music(line)):
            self.in_body = True
            self._music(line, start)

    def _music(self, line: str, start: int) -> None:
        if "|" not in line and re.search(r"[A-Za-z][h-tw]{2}", re.sub(r'"[^"]*"|!\w*!', "", line)):
            return  # a remark that was typed without a field
        for match in SYMBOL.finditer(line):
            kind = match.lastgroup
            if kind == "field":
                self._field(match[0][1], match[0][3:-1].strip())
            elif kind and kind != "space":
                self._reader().read(kind, match[0], start + match.start())
            if kind == "bars_rest" and self._bars_in_all() > MAX_BARS_IN_ALL:
                raise MusicError(f"too long: over {MAX_BARS_IN_ALL:,} bars in all voices")

    def _bars_in_all(self) -> int:
        return sum(len(reader.voice.bars) for reader in self.readers.values())

    def _reader(self) -> VoiceReader:
        return self.current or self._switch(next(iter(self.declared), "1"))

    def _switch(self, name: str) -> VoiceReader:
        if name not in self.readers:
            if len(self.readers) >= MAX_VOICES:
                raise MusicError(f"too many voices: the limit is {MAX_VOICES}")
            reader = self.readers[name] = VoiceReader()
            for letter, value in sorted(
                dict(self.header).items(), key=lambda f: "MKLQ".index(f[0])
            ):
                _apply(reader, letter, value)
                if letter == "M" and reader.meter and reader.meter.quarters < 3:
                    reader.unit = Fraction(1, 4)
            _set_properties(reader, self.declared.get(name, ""))
        self.current = self.readers[name]
        return self.current

    def _field(self, letter: str, value: str) -> None:
        continued, letter = letter == "+", self.letter if letter == "+" else letter
        self.letter = letter
        if letter == "V":
            self.name, settings = (*value.split(None, 1), "", "")[:2]
            self.declared.setdefault(self.name, settings)
            if self.in_body:
                _set_properties(self._switch(self.name), settings)
        elif letter in ("K", "M", "L", "Q") and not continued:
            if self.in_body and (self.readers or letter == "K"):
                _apply(self._reader(), letter, value)
            else:
                _apply(VoiceReader(), letter, value)  # a bad value is reported at its own line
                self.header.append((letter, value))
            self.in_body |= letter == "K"
            if letter == "Q" and (words := re.search(r'"([^"]+)"', value)):
                self.tune.fields.setdefault("Q", []).append(plain_text(words[1]))
        elif letter == "P" and self.in_body:
            self._reader().start_part(plain_text(value))
        elif letter == "P":
            self.tune.order = parse_order(value)
        elif letter == "w":
            self._reader().sing(value)
        elif letter.isupper() and letter not in "IUKMLQ" and (text := plain_text(value)):
            values = self.tune.fields.setdefault(letter, [])
            values.append(f"{values.pop()} {text}" if continued and values else text)

    def finish(self) -> Tune:
        strays = notes = 0
        for name in dict.fromkeys([*self.readers, *self.declared]):
            if name in self.readers and (voice := self.readers[name].finish()).bars:
                midi = self.midi.get(None, {}) | self.midi.get(name, {})
                voice.program = min(abs(midi["program"]), 127) if "program" in midi else None
                voice.is_drums = midi.get("channel") == 10
                voice.transpose += 0 if voice.is_drums else midi.get("transpose", 0)
                self.tune.voices.append(voice)
                strays += self.readers[name].strays
                notes += sum(bool(note.pitches) for bar in voice.bars for note in bar.notes)
        if not notes:
            raise MusicError("no notes")
        if strays > 8 + notes // 2:
            raise MusicError("not ABC: the tune's body is mostly other text")
        self.tune.share_parts()
        self.tune.check_length()
        return self.tune


def _apply(reader: VoiceReader, letter: str, value: str) -> None:
    if letter == "K":
        if key := parse_key(value):
            reader.key, reader.alters = key
            reader.accidentals = {}
        _set_properties(reader, value)
    elif letter == "M":
        reader.meter = parse_meter(value)
    elif letter == "L":
        reader.unit = parse_unit(value)
    else:
        reader.bar.tempo = parse_tempo(value, reader.unit) or reader.bar.tempo


def _set_properties(reader: VoiceReader, value: str) -> None:
    settings, voice = properties(value), reader.voice
    voice.name = plain_text(settings.get("name", settings.get("nm", voice.name)))
    if clef := re.match(r"(treble|bass|alto|tenor)\d?([+-]8)?", settings.get("clef", "")):
        voice.clef = clef[1]
        voice.transpose = {"+8": 12, "-8": -12, None: 0}[clef[2]]
    if re.fullmatch(r"[+-]?\d\d?", settings.get("transpose", "")):
        voice.transpose = int(settings["transpose"])
    if re.fullmatch(r"[+-]?\d", settings.get("octave", "")):
        reader.octave = int(settings["octave"])
