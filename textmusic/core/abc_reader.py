"""ABC 2.1 text to a tune: its header, fields and voices."""

import re
from collections.abc import Iterator
from fractions import Fraction

from .abc_book import FIELD, LINE, Source, check_size, is_music, only_tune
from .abc_directives import Directives
from .abc_fields import (
    parse_key,
    parse_meter,
    parse_order,
    parse_tempo,
    parse_unit,
    plain_text,
    properties,
)
from .abc_form import parts_of, put_melody_first, share_form
from .abc_score import Tune, check_crowding, check_divisions
from .abc_voice import SYMBOL, VoiceReader
from .limits import MAX_BARS, MAX_BARS_IN_ALL, MAX_VOICES
from .theory import MusicError

_BAR = re.compile(r"\|[^|A-Ga-gzx]*+[A-Ga-gzx]")
_WORDED = re.compile(r'"[^"]*"|!\w*!|\[[A-Za-z]:[^\[\]]*\]')  # symbols that may hold any letters
_COMMENT = re.compile(r'(?:\\.|"[^"]*"|[^%])*')


def read_tune(source: Source | str) -> Tune:
    """Parse one tune. Its notes remember where they stand in the text, or in the source's book."""
    source = only_tune(source) if isinstance(source, str) else source
    check_size(len(source.text))
    most = MAX_BARS_IN_ALL if "V:" in source.text else MAX_BARS
    if source.text.count("|") > most and len(_BAR.findall(source.text)) > most:
        raise MusicError(f"too long: over {most:,} bars")  # without reading that far
    reader = TuneReader()
    reader.read(source)
    return reader.finish()


def _lines(text: str) -> Iterator[tuple[int, str]]:
    in_text = False
    for match in LINE.finditer(text):
        in_text = match[1].startswith("%%begin") or (in_text and not match[1].startswith("%%end"))
        yield match.start(), "" if in_text else match[1]


def _stripped(value: str, start: int) -> tuple[str, int]:
    return value.strip(), start + len(value) - len(value.lstrip())


class TuneReader:
    """A subclass can watch `field` and `symbol`, which are told where they are in the text."""

    def __init__(self) -> None:
        self.tune = Tune([])
        self.header: list[tuple[str, str]] = []  # K:, M:, L: and Q:, which every voice starts from
        self.declared: dict[str, str] = {}
        self.readers: dict[str, VoiceReader] = {}
        self.current: VoiceReader | None = None
        self.in_body = False
        self.symbols: dict[str, str] = {}  # the decorations that U: fields give to letters
        self.directives = Directives()
        self.tempo_words: list[str] = []  # of the header
        self.name: str | None = None  # the voice named last
        self.letter = ""  # the field that a +: line continues

    def read(self, source: Source) -> None:
        for text in (source.defaults(), source.text):
            for number, (start, line) in enumerate(_lines(text), 1):
                try:
                    self.read_line(line, source.start + start)
                except MusicError as error:
                    raise MusicError(f"{error} (line {number} of the tune)") from None

    def read_line(self, line: str, start: int) -> None:
        if line.startswith(("%", "I:", "C:", "N:", "Z:")):
            self.directives.read(line, self.name)
        if line.startswith("%R:"):  # many books keep the tune type in a comment
            line = line[1:]
        if "%" in line:
            line = next(_COMMENT.finditer(line))[0]
        field = FIELD.match(line)
        if field and not (self.in_body and field[1] in "ABCDEFGabcdefgz" and field[2][:1] in "|:"):
            self.field(field[1], *_stripped(field[2], start + field.start(2)))
        elif line.strip() and (self.in_body or is_music(line)):
            self.in_body = True
            self._music(line, start)

    def _music(self, line: str, start: int) -> None:
        if "|" not in line and re.search(r"[A-Za-z][h-tw]{2}", _WORDED.sub("", line)):
            return  # a remark that was typed without a field
        for match in SYMBOL.finditer(line):
            self.symbol(match, start)
        if self.current:
            self.current.end_line(continued=line.rstrip().endswith("\\"))

    def symbol(self, match: re.Match[str], start: int) -> None:
        """`start` is where its line starts."""
        kind = match.lastgroup
        if kind == "field":
            self.field(match[0][1], *_stripped(match[0][3:-1], start + match.start() + 3))
        elif symbol := self.symbols.get(match[0]):
            self.reader().read("mark", symbol, start + match.start())
        elif kind and kind != "space":
            self.reader().read(kind, match[0], start + match.start())
        if kind == "bars_rest" and self._bars_in_all() > MAX_BARS_IN_ALL:
            raise MusicError(f"too long: over {MAX_BARS_IN_ALL:,} bars in all voices")

    def _bars_in_all(self) -> int:
        return sum(len(reader.voice.bars) for reader in self.readers.values())

    def reader(self) -> VoiceReader:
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

    def field(self, letter: str, value: str, start: int) -> None:
        continued, letter = letter == "+", self.letter if letter == "+" else letter
        self.letter = letter
        if letter == "V":
            self.name, settings = (*value.split(None, 1), "", "")[:2]
            self.declared.setdefault(self.name, settings)
            if self.in_body:
                _set_properties(self._switch(self.name), settings)
        elif letter in ("K", "M", "L", "Q") and not continued:
            if self.in_body and (self.readers or letter == "K"):
                _apply(self.reader(), letter, value)
            else:
                _apply(VoiceReader(), letter, value)  # a bad value is reported at its own line
                self.header.append((letter, value))
            self.in_body |= letter == "K"
            if letter == "Q" and (words := re.search(r'"([^"]+)"', value)):
                self.tune.fields.setdefault("Q", []).append(text := plain_text(words[1]))
                if self.current:
                    self.current.coming.words += (text,)
                    check_crowding(self.current.coming.words)
                else:
                    self.tempo_words.append(text)
        elif letter == "P" and self.in_body:
            self.reader().start_part(plain_text(value))
        elif letter == "P":
            self.tune.order = parse_order(value)
        elif letter == "U" and (symbol := re.match(r"([~H-Wh-w])\s*=\s*([!+]\S+[!+])", value)):
            self.symbols[symbol[1]] = symbol[2]
        elif letter == "T" and self.current and self.current.voice.bars and not continued:
            self.current.coming.words += (plain_text(value),)  # the next tune of a set
            check_crowding(self.current.coming.words)
        elif letter == "w":
            self.reader().sing(value)
        elif letter.isupper() and letter not in "IUKMLQ" and (text := plain_text(value)):
            values = self.tune.fields.setdefault(letter, [])
            values.append(f"{values.pop()} {text}" if continued and values else text)

    def finish(self) -> Tune:
        tune, strays, notes = self.tune, 0, 0
        for name in dict.fromkeys([*self.readers, *self.declared]):
            if name in self.readers and (voice := self.readers[name].finish()).bars:
                voice.identifier = name
                self.directives.apply(voice, len(tune.voices) + 1)
                tune.voices.append(voice)
                strays += self.readers[name].strays
                notes += sum(bool(note.pitches) for bar in voice.bars for note in bar.notes)
        if not notes:
            raise MusicError("no notes")
        if strays > 8 + notes // 2:
            raise MusicError("not ABC: the tune's body is mostly other text")
        tune.bars[0].notes[0].words = (*self.tempo_words, *tune.bars[0].notes[0].words)
        tune.rights = self.directives.rights
        for first, *others in parts_of(tune):
            for voice in others:
                voice.name = voice.name or first.name
        check_divisions(note.length for voice in tune.voices for note in voice.notes())
        share_form(tune)
        put_melody_first(tune)
        tune.check_length()
        return tune


def _apply(reader: VoiceReader, letter: str, value: str) -> None:
    if letter == "K":
        if key := parse_key(value):
            reader.key, reader.alters = key
            reader.accidentals = {}
        _set_properties(reader, value)
    elif letter == "M":
        reader.meter, reader.meter_as_c = parse_meter(value), value[:1] in ("C", "c")
    elif letter == "L":
        reader.unit = parse_unit(value)
    else:
        reader.set_tempo(parse_tempo(value, reader.unit))


def _set_properties(reader: VoiceReader, value: str) -> None:
    settings, voice = properties(value), reader.voice
    voice.name = plain_text(settings.get("name", settings.get("nm", voice.name)))
    clef = re.match(r"(treble|bass|alto|tenor|perc)\d?([+-]8)?", settings.get("clef", ""))
    shift = re.fullmatch(r"[+-]?\d\d?", settings.get("transpose", ""))
    voice.is_drums |= clef is not None and clef[1] == "perc"
    reader.set_clef(
        clef[1] + (clef[2] or "") if clef and clef[1] != "perc" else None,
        int(shift[0]) if shift else None,
    )
    if re.fullmatch(r"[+-]?\d", settings.get("octave", "")):
        reader.octave = int(settings["octave"])
