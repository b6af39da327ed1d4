"""ABC text in another key or at another tempo. Only the symbols concerned are rewritten."""

import re
from fractions import Fraction

from ..core.abc_book import Splice, only_tune, spliced
from ..core.abc_fields import ACCIDENTALS, KEY, parse_key, parse_tempo
from ..core.abc_notation import SIGNS, TEMPO_ERROR, key_text, letter_text, tempo_text
from ..core.abc_reader import TuneReader
from ..core.abc_score import Tune
from ..core.abc_voice import ALTERNATIVE, HEAD, VoiceReader
from ..core.theory import LETTERS, Chord, Pitch, fifths_of
from ..rendering.pacing import unmarked_tempos
from .interval import Interval, spelled_like

_HEADS = re.compile(rf'(?P<quoted>"[^"]*")|![^!]*!|\+[^+]*\+|(?P<head>{HEAD.pattern})')
_MICROTONE = re.compile(r"([\^_])(?=[\d/])(\d{0,3})(/?)([1-9]\d{0,2})?$")
_BETWEEN_CHORDS = re.compile(r"(\s+or\s+|[\s,;/()\[\]|-]+)")
_KEY_ACCIDENTAL = re.compile(r"\s*(?:\^\^|\^|__|_|(?<![a-z]{2})(?<!\bm)=)[A-Ga-g]|\s*(?i:exp\w*)")
_SHIFT = re.compile(r"\s*\btranspose\s?=\s?[+-]?\d+")


def transposed(text: str, tune: Tune, semitones: int, sounding: int | None = None) -> str:
    """`sounding` is a new transposition for the voices: sounding less written pitch."""
    pitched = [voice for voice in tune.voices if not voice.is_drums]
    if not pitched:
        return text
    interval = Interval.from_signature(pitched[0].bars[0].key.signature, semitones)
    drums = {voice.identifier for voice in tune.voices if voice.is_drums}
    transposer = _Transposer(interval, drums, sounding)
    transposer.read(only_tune(text))
    return spliced(text, transposer.splices)


class _Transposer(TuneReader):
    """A note that had no accidental needs none, since the signature moves with it."""

    def __init__(self, interval: Interval, drums: set[str], sounding: int | None) -> None:
        super().__init__()
        self.interval, self.drums, self.sounding = interval, drums, sounding
        self.splices: list[Splice] = []
        self.keyed: set[VoiceReader] = set()  # drums that no longer depend on the header's key
        self.respelled: set[VoiceReader] = set()  # where every note of this bar needs a sign

    def _is_drums(self, reader: VoiceReader) -> bool:
        return any(self.readers.get(name) is reader for name in self.drums)

    def _interval(self, reader: VoiceReader) -> Interval:
        return self.interval.in_signature(reader.key.signature)

    def field(self, letter: str, value: str, start: int) -> None:
        new = value
        if letter == "K" and not self.in_body:
            new = self._key(value or "C")
            new = _SHIFT.sub("", new) if self.sounding is not None else new
            new += f" transpose={self.sounding}" if self.sounding else ""
        elif letter == "K" and self._is_drums(self.reader()):
            self.keyed |= {self.reader()} if parse_key(value) else set()
        elif letter == "K":
            new = self._key(value)
            reader, key = self.reader(), parse_key(value)
            turns = key and self.interval.in_signature(key[0].signature) != self._interval(reader)
            if turns and reader.last and reader.last.tied:
                self.respelled.add(reader)
        elif letter == "s":
            new = re.sub(r'"[^"]*"', lambda m: _quoted(m[0], self._interval(self.reader())), value)
        elif letter == "m":
            new = _macro(value, self.interval)
        if self.sounding is not None and (letter == "V" or (letter == "K" and self.in_body)):
            new = _SHIFT.sub(f" transpose={self.sounding}", new).strip()
        if new != value:
            self.splices.append((start, start + len(value), new))
        super().field(letter, value, start)

    def _key(self, value: str) -> str:
        if not (parsed := parse_key(value)):
            return value
        (key, alters), named = parsed, KEY.match(value)
        interval = self.interval.in_signature(key.signature)
        if not interval.fifths:
            return value
        moved = interval.key(key)
        if named and alters == key.alters and not _KEY_ACCIDENTAL.search(value, named.end()):
            return spelled_like(named[1], moved.tonic) + value[named.end(1) :]
        settings = value[named.end() :] if named else re.sub(r"(?i)^(none|HP)", "", value)
        differences = [
            SIGNS[max(-2, min(alter, 2))] + letter.lower()
            for letter, alter, usual in zip(
                LETTERS, interval.alters(alters), moved.alters, strict=True
            )
            if alter != usual
        ]
        return " ".join([key_text(moved), *differences, *_KEY_ACCIDENTAL.sub("", settings).split()])

    def symbol(self, match: re.Match[str], start: int) -> None:
        kind = match.lastgroup
        if kind in ("note", "stack", "graces", "quoted") and match[0] not in self.symbols:
            if self._is_drums(reader := self.reader()) and kind != "quoted":
                self._keep_key(reader, start + match.start())
            else:
                self._move(match, start, reader)
        elif kind == "bar":
            self.respelled.discard(self.reader())
        super().symbol(match, start)

    def _keep_key(self, reader: VoiceReader, at: int) -> None:
        """A drum is known by its pitch, which the header's new key would alter."""
        if reader not in self.keyed:
            self.keyed.add(reader)
            at = at if reader.start is None else reader.start
            self.splices.append((at, at, f"[K:{key_text(reader.key)}]"))

    def _move(self, match: re.Match[str], start: int, reader: VoiceReader) -> None:
        interval = self._interval(reader)
        for found in _HEADS.finditer(match.string, *match.span()):
            begin, end = found.span()
            if found["quoted"]:
                self.splices.append((start + begin, start + end, _quoted(found[0], interval)))
            elif found["head"]:
                sign, letter, octaves = found.groups()[2:]
                old = reader.pitch(sign, letter, octaves)
                if (new := interval.pitch(old)) != interval.exactly(old):
                    self.respelled.add(reader)
                sign = SIGNS[new.alter] if sign or reader in self.respelled else ""
                if microtone := _MICROTONE.search(match.string, max(begin - 8, 0), begin):
                    begin = microtone.start()
                    sign = _microtone(microtone, interval.exactly(Pitch(old.step)).alter)
                head = sign + letter_text(new.step - 7 * reader.octave)
                self.splices.append((start + begin, start + end, head))


def _microtone(sign: re.Match[str], alter: int) -> str:
    """A sign such as ^/ or _3/4, raised by `alter` semitones."""
    direction, top, slash, bottom = sign.groups()
    amount = ACCIDENTALS[direction] * Fraction(int(top or 1), int(bottom or (2 if slash else 1)))
    amount += alter
    if not alter or not amount:
        return "=" if alter else sign[0]
    return ("^" if amount > 0 else "_") + str(abs(amount)).replace("1/2", "/")


def _macro(value: str, interval: Interval) -> str:
    def moved(found: re.Match[str]) -> str:
        if not found["head"]:
            return found[0]
        sign, letter, octaves = found.groups()[2:]
        new = interval.pitch(VoiceReader().pitch(sign, letter, octaves))
        return SIGNS[new.alter] * bool(sign) + letter_text(new.step)

    return "=".join(_HEADS.sub(moved, side) for side in value.split("=", 1))


def _quoted(symbol: str, interval: Interval) -> str:
    """Chord symbols move, with their alternatives. Annotations and other words stay."""
    text = symbol[1:-1]
    if not interval.fifths or text.lstrip().startswith(tuple("^_<>@")):
        return symbol
    pieces = re.split(f"({ALTERNATIVE.pattern})", text)
    return '"{}"'.format("".join(_chords(piece, interval) for piece in pieces))


def _chords(text: str, interval: Interval) -> str:
    if chord := Chord.parse(text):
        return interval.chord_text(text, chord)
    if re.fullmatch("[a-g][#b]?", text):  # a bass note alone
        return spelled_like(text, Chord(fifths_of(text)).moved(interval.fifths).root)
    if text.startswith("(") and text.endswith(")") and Chord.parse(text[1:-1]):
        return f"({_chords(text[1:-1], interval)})"
    pieces = _BETWEEN_CHORDS.split(text)
    if len(pieces) > 1 and all(Chord.parse(name) for name in pieces[::2] if name):
        pieces[::2] = [_chords(name, interval) for name in pieces[::2]]
    return "".join(pieces)


def with_tempo_scaled(text: str, tune: Tune, factor: float) -> str:
    """A tempo that only a word or the default gave gets a number."""
    unmarked = {index: tempo * factor for index, tempo in unmarked_tempos(tune).items()}
    scaler = _TempoScaler(tune, factor, unmarked.pop(0, None))
    scaler.read(only_tune(text))
    for index, tempo in unmarked.items():
        at = tune.bars[index].notes[0].span[0]
        scaler.splices.append((at, at, f"[Q:{tempo_text(tempo, tune.bars[index].meter)}]"))
    return spliced(text, scaler.splices)


def _in_own_beat(value: str, tempo: float) -> str:
    """A Q: field's value for `tempo`, in the beat that it counts now, if that comes out whole."""
    beat = re.search(r"(?<![\d/] )\b([1-9]\d?/[1-9]\d?)\s*=", re.sub('"[^"]*"', "", value))
    count = tempo / (4 * Fraction(beat[1])) if beat else 0
    close = count >= 1 and abs(round(count) / count - 1) <= TEMPO_ERROR
    return f"{beat[1]}={round(count)}" if beat and close else ""


class _TempoScaler(TuneReader):
    def __init__(self, tune: Tune, factor: float, opening: float | None) -> None:
        """`opening` is the tempo to add to the header, if the tune starts without one."""
        super().__init__()
        self.first, self.factor, self.opening = tune.bars[0], factor, opening
        self.splices: list[Splice] = []

    def field(self, letter: str, value: str, start: int) -> None:
        if letter == "Q":
            context = self.reader() if self.readers else self.first
            tempo = parse_tempo(value, context.unit)
            tempo = tempo and tempo * self.factor
            if not tempo and not self.in_body and re.fullmatch('"[^"]*"', value):
                tempo, self.opening = self.opening, None
            if tempo:
                words = re.findall(r'"[^"]*"', value)
                new = " ".join(
                    [*words, _in_own_beat(value, tempo) or tempo_text(tempo, context.meter)]
                )
                self.splices.append((start, start + len(value), new))
        super().field(letter, value, start)

    def read_line(self, line: str, start: int) -> None:
        if self.opening and line.lstrip().startswith("K:"):
            self.splices.append((start, start, f"Q:{tempo_text(self.opening, self.first.meter)}\n"))
            self.opening = None
        super().read_line(line, start)
