"""Tunes to ABC text that reads the same in every program."""

import re
from collections import Counter
from dataclasses import replace
from fractions import Fraction
from itertools import groupby

from .abc_drums import drum_notes, drum_place
from .abc_form import parts_of
from .abc_score import Bar, Note, Tune, Voice, clef_octaves
from .abc_sheet import Frame, Sheet
from .theory import LETTERS, Key, Meter, Pitch, spell

BARS_A_LINE = 4
TEMPO_ERROR = 0.006  # the most that rounding a tempo to a whole number may change it by
SIGNS = {2: "^^", 1: "^", 0: "=", -1: "_", -2: "__"}
_MODE_SUFFIXES = {"major": "", "minor": "m"}
_SHORT_MARKS = {"staccato": ".", "roll": "~"}


def field_text(text: str) -> str:
    """Text that stays on its own line and opens no comment."""
    return re.sub(r"[\\%]", r"\\\g<0>", " ".join(re.sub(r"[\x00-\x1f\x7f]", " ", text).split()))


def key_text(key: Key) -> str:
    return spell(key.tonic) + _MODE_SUFFIXES.get(key.mode, key.mode[:3])


def letter_text(step: int) -> str:
    """A staff position, as a letter with its octave marks."""
    octave, degree = divmod(step, 7)
    letter = LETTERS[degree].lower() if octave > 4 else LETTERS[degree]
    return letter + "'" * (octave - 5) + "," * (4 - octave)


def meter_text(bar: Bar) -> str:
    signs = {"4/4": "C", "2/2": "C|"} if bar.meter_as_c else {}
    return signs.get(str(bar.meter), str(bar.meter or "none"))


def tempo_text(tempo: float, meter: Meter | None) -> str:
    beat = (meter or Meter()).pulse
    while abs(round(tempo / beat) * beat / tempo - 1) > TEMPO_ERROR:
        beat /= 3 if beat.numerator % 3 == 0 else 2
    whole_notes = beat / 4
    return f"{whole_notes.numerator}/{whole_notes.denominator}={round(tempo / beat)}"


def length_text(units: Fraction) -> str:
    units = units.limit_denominator(9999 // (int(units) + 1) or 1) or Fraction(1, 9999)  # 4 digits
    top = "" if units.numerator == 1 else str(units.numerator)
    return top + {1: "", 2: "/" if not top else "/2"}.get(
        units.denominator, f"/{units.denominator}"
    )


def _words_text(words: tuple[str, ...]) -> str:
    return "".join('"^{}"'.format(field_text(text).replace('"', "'")) for text in words)


def _marks_text(marks: tuple[str, ...], graced: bool = False) -> str:
    """abc2midi refuses a short mark before a long one, and a short roll after grace notes."""
    short = [mark for mark in marks if mark in _SHORT_MARKS and not (graced and mark == "roll")]
    long = [f"!{mark}!" for mark in marks if mark not in short]
    return "".join([*long, *(_SHORT_MARKS[mark] for mark in short)])


class BarText:
    """Writes one bar's notes, with the accidentals that its key and earlier notes call for."""

    def __init__(self, bar: Bar, unit: Fraction | None = None) -> None:
        """Without a `unit`, the text is for the bar's own source, and spelled as that is."""
        self.bar, self.unit = bar, unit or bar.unit
        self.signature = (not unit and bar.alters) or bar.key.alters
        self.octave = 0 if unit else bar.octave
        # Programs differ on whether an accidental reaches other octaves, so satisfy both kinds.
        self.by_letter: dict[int, int] = {}
        self.by_step: dict[int, int] = {}

    def pitch(self, pitch: Pitch) -> str:
        degree = pitch.step % 7
        usual = self.signature[degree]
        sign = ""
        if {self.by_letter.get(degree, usual), self.by_step.get(pitch.step, usual)} != {
            pitch.alter
        }:
            sign = SIGNS[pitch.alter]
            self.by_letter[degree] = self.by_step[pitch.step] = pitch.alter
        return sign + letter_text(pitch.step - 7 * self.octave)

    def above(self, note: Note) -> str:
        """A note's chord symbol and annotations."""
        return (f'"{note.chord}"' if note.chord else "") + _words_text(note.words)

    def fields(self, note: Note) -> str:
        clef = f"[K:clef={note.clef}]" if note.clef else ""
        return clef + (f"[Q:{tempo_text(note.tempo, self.bar.meter)}]" if note.tempo else "")

    def decorations(self, note: Note) -> str:
        return _marks_text(note.marks, bool(note.graces))

    def note(self, note: Note, written: Fraction) -> str:
        text = self.fields(note)
        if note.tuplet:
            text += "(3" if note.tuplet == (3, 2, 3) else "({}:{}:{}".format(*note.tuplet)
        text += "(" * note.slurs_opened + self.above(note)
        if note.graces:
            text += "{" + "".join(map(self.pitch, note.graces)) + "}"
        text += self.decorations(note)
        rest = "x" if note.hidden else "z"
        partly = len(note.tied) < len(note.pitches)
        heads = [self.pitch(p) + "-" * (partly and p in note.tied) for p in note.pitches]
        text += f"[{''.join(heads)}]" if len(heads) > 1 else "".join(heads) or rest
        tie = "-" if note.tied and not partly else ""
        return text + length_text(written / self.unit) + tie + ")" * note.slurs_closed

    def line(self, notes: list[Note], time: Fraction = Fraction()) -> str:
        """`time` is where the first note falls in the bar, for beaming."""
        beams = beam_starts(self.bar.meter or Meter(), notes)
        text, index = "", 0
        while index < len(notes):
            group = notes[index : index + 2]
            sign = (
                self._broken(*group)
                if len(group) == 2 and time + group[0].length not in beams
                else ""
            )
            before = notes[index - 1]
            gap = time in beams or group[0].tuplet or before.length >= 1 <= group[0].length
            gap = gap or (before.ratio != 1 and group[0].ratio == 1)
            text += " " if index and gap else ""
            if sign:
                text += sign.join(self.note(note, self.unit) for note in group)
            else:
                group = group[:1]
                text += self.note(group[0], group[0].length / group[0].ratio)
            time += sum(note.length for note in group)
            index += len(group)
        return text

    def _broken(self, first: Note, second: Note) -> str:
        plain = all(n.ratio == 1 and len(n.pitches) == 1 and not n.tied for n in (first, second))
        if not plain or first.length + second.length != 2 * self.unit:
            return ""
        if second.graces or self.fields(second):
            return ""
        if "staccato" in first.marks + second.marks:  # abc2midi finds their lengths unequal
            return ""
        return {3: ">", Fraction(1, 3): "<"}.get(first.length / second.length, "")


def beam_starts(meter: Meter, notes: list[Note]) -> set[Fraction]:
    if meter.unit >= 8 and meter.beats % 2 and not meter.is_compound:
        return {Fraction(8 * pair, meter.unit) for pair in range(meter.beats // 2)}
    step = meter.pulse
    if meter.quarters == 4:
        step = Fraction(2 if all(note.length.denominator <= 2 for note in notes) else 1)
    return {step * count for count in range(int(meter.quarters / step) + 1)}


def usual_unit(tune: Tune) -> Fraction:
    lengths = Counter(note.length / note.ratio for bar in tune.bars for note in bar.notes)
    short = sum(count for length, count in lengths.items() if length < Fraction(1, 2))
    long = sum(count for length, count in lengths.items() if length >= 1)
    total = lengths.total()
    return Fraction(1, 4) if short > total * 0.6 else Fraction(1 if long > total * 0.75 else 0.5)


def bar_line(bar: Bar, following: Bar | None) -> str:
    if bar.repeats:
        return ":" * bar.repeats + "|"
    return "|]" if following is None else "||" if bar.double else "|"


def _lyrics(bars: list[Bar]) -> list[str]:
    sung = [note for bar in bars for note in bar.notes if note.pitches]
    lines = []
    for verse in range(max((len(note.lyrics) for note in sung), default=0)):
        syllables, gap = [], "*"
        for note in sung:
            word = field_text(note.lyrics[verse]) if verse < len(note.lyrics) else ""
            stem = re.sub(r"[_*|~]", lambda sign: f"\\u{ord(sign[0]):04x}", word.removesuffix("-"))
            stem = stem.replace("-", "\\-").replace(" ", "~")
            syllables.append(stem + "-" * word.endswith("-") if stem else gap)
            if stem:
                gap = "_" if verse in note.melismas else "*"
        lines.append("w:" + " ".join(syllables))
    return lines


def voice_lines(voice: Voice, unit: Fraction | None) -> list[str]:
    """Music lines of about four bars; a strain starts a new one."""
    bars = voice.bars
    lines: list[str] = []
    pieces: list[str] = []
    start, full = 0, 0
    sung = any(note.lyrics for note in voice.notes())
    clef, shift = voice.clef, voice.transpose - 12 * clef_octaves(voice.clef)
    mixed = any(bar.meter != bars[0].meter for bar in bars)
    for index, bar in enumerate(bars):
        previous, following = bars[max(index - 1, 0)], next(iter(bars[index + 1 : index + 2]), None)
        if bar.part and not pieces:
            lines.append(f"P:{field_text(bar.part)}")
        elif bar.part:
            pieces.append("[P:{}]".format(re.sub(r"[\[\]]", "", field_text(bar.part))))
        pieces += ["|:"] if bar.opens else []
        pieces += ["[" + ",".join(map(str, bar.ending))] if bar.ending else []
        pieces += [f"[K:{key_text(bar.key)}]"] if bar.key != previous.key else []
        clef = bar.notes[0].clef or clef
        if shift != (shift := voice.transpose_in(bar) - 12 * clef_octaves(clef)):
            pieces.append(f"[K:transpose={shift}]")
        clef = next((note.clef for note in reversed(bar.notes) if note.clef), clef)
        # The player may arrive here from a bar in another meter.
        if bar.meter != previous.meter or (mixed and (bar.opens or bar.ending)):
            pieces.append(f"[M:{meter_text(bar)}]")
        pieces += [f"[Q:{tempo_text(bar.tempo, bar.meter)}]"] if bar.tempo and index else []
        missing = max((bar.meter.quarters if bar.meter else 0) - bar.length, Fraction())
        pickup = bool(missing) and following is not None and not (bar.repeats or bar.double)
        text = BarText(bar, unit)
        layers = [text.line(bar.notes, missing * pickup), *map(text.line, bar.overlays)]
        pieces.append(" & ".join(layers) + _words_text(bar.words) + _marks_text(bar.marks))
        full += not pickup and not bar.ending
        if following and following.opens and not bar.repeats and (pickup or not bar.double):
            continue  # the repeat sign is this bar's line
        pieces.append(bar_line(bar, following))
        strain_ends = bar.double or bar.repeats or following is None or following.part
        if (strain_ends or full >= BARS_A_LINE) and not (following and following.ending):
            # An empty w: keeps later words off this line, in programs that would start them here.
            lines += [" ".join(pieces), *(_lyrics(bars[start : index + 1]) or ["w:"] * sung)]
            pieces, start, full = [], index + 1, 0
    return lines


def voice_field(number: int, voice: Voice, named: bool) -> str:
    name = field_text(voice.name).replace('"', "'")
    settings = [f'name="{name}"'] * bool(name and named)
    settings.append(f"clef={'perc' if voice.is_drums else voice.clef}")
    shift = voice.transpose - 12 * clef_octaves(voice.clef)
    settings += [f"transpose={shift}"] * bool(shift)
    return f"V:{number} {' '.join(settings)}"


def layout_text(parts: list[list[Voice]], numbers: dict[int, int]) -> str:
    """For %%score, which puts voices on shared staves and staves under a brace."""
    texts = []
    for voices in parts:
        staves = [
            [str(numbers[id(voice)]) for voice in together]
            for _, together in groupby(voices, key=lambda voice: voice.stave)
        ]
        shown = [f"({' '.join(stave)})" if len(stave) > 1 else stave[0] for stave in staves]
        texts.append(f"{{{' | '.join(shown)}}}" if len(shown) > 1 else shown[0])
    return " ".join(texts)


def _on_percussion_stave(voice: Voice) -> tuple[Voice, list[str]]:
    """The voice with each drum at its place, and the directives that say which drum is which."""
    notes = drum_notes({p.midi for note in voice.notes() for p in (*note.pitches, *note.graces)})

    def placed(note: Note) -> Note:
        pitches, tied, graces = (
            tuple(notes[pitch.midi] for pitch in group)
            for group in (note.pitches, note.tied, note.graces)
        )
        return replace(note, pitches=pitches, tied=tied, graces=graces)

    bars = []
    for bar in voice.bars:
        line, *overlays = (list(map(placed, line)) for line in bar.lines)
        bars.append(replace(bar, notes=line, overlays=overlays, key=Key()))
    directives = ["%%MIDI channel 10"]
    for drum, pitch in notes.items():
        name = BarText(bars[0], Fraction(1)).pitch(pitch)
        directives.append(f"%%MIDI drummap {name} {drum}")  # for abc2midi
        directives.append(f"%%percmap {name} {drum} {drum_place(drum)[1]}".rstrip())  # for abcjs
    return replace(voice, bars=bars), directives


def voice_text(voice: Voice, unit: Fraction, opening: Bar) -> list[str]:
    """The lines under a voice's V: field. `opening` has the key and meter of the header."""
    lines = [f"%%MIDI program {voice.program}"] if voice.program is not None else []
    if voice.is_drums:
        voice, directives = _on_percussion_stave(voice)
        lines += directives
    first = voice.bars[0]
    altered = opening.alters not in (None, first.key.alters)
    lines += [f"K:{key_text(first.key)}"] if first.key != opening.key or altered else []
    lines += [f"M:{meter_text(first)}"] if first.meter != opening.meter else []
    return lines + voice_lines(voice, unit)


def tune_text(tune: Tune, number: int = 1) -> str:
    first, unit, parts = tune.bars[0], usual_unit(tune), parts_of(tune)
    numbers = {id(voice): index for index, voice in enumerate(tune.voices, 1)}
    lines = [f"X:{number}"]
    for letter in "TCORABDFGHNSZ":
        lines += [f"{letter}:{field_text(text)}" for text in tune.fields.get(letter, [])]
    lines += [f"%%abc-copyright {field_text(tune.rights)}"] if tune.rights else []
    lines += [f"P:{tune.order}"] if tune.order else []
    lines += [f"M:{meter_text(first)}", f"L:{unit / 4}"]
    lines += [f"Q:{tempo_text(first.tempo, first.meter)}"] if first.tempo else []
    if [[id(voice) for voice in part] for part in parts] != [[each] for each in numbers]:
        lines.append(f"%%score {layout_text(parts, numbers)}")
    lines.append(f"K:{key_text(first.key)}")
    unnamed = {id(voice) for part in parts for voice in part[1:] if voice.name == part[0].name}
    for voice in tune.voices:
        plain = voice.clef == "treble" and not (voice.transpose or voice.is_drums or voice.name)
        if len(tune.voices) > 1 or not plain:
            lines.append(voice_field(numbers[id(voice)], voice, id(voice) not in unnamed))
        lines += voice_text(voice, unit, replace(first, alters=None))
    lines += [f"W:{field_text(text)}" for text in tune.fields.get("W", [])]
    return "\n".join(lines) + "\n"


def sheet_text(sheet: Sheet, title: str = "") -> str:
    bars = sheet.marked_bars()
    low = Frame.around(sheet.key, bars).written_centre < Pitch.from_midi(60).step
    voice = Voice(bars, clef="bass" if low else "treble")
    fields = {"T": [title or f"Tune in {sheet.key}"], "R": [sheet.kind] * bool(sheet.kind)}
    return tune_text(Tune([voice], fields))
