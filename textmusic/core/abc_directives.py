"""What an ABC tune's comments and %% lines say of its sounds, its staves and its copyright."""

import re
from collections import defaultdict

from .abc_fields import ACCIDENTALS, plain_text
from .abc_score import Voice
from .theory import LETTERS, Pitch

_MIDI = re.compile(
    r"MIDI[\s=]+(program|channel|transpose)\s+(?:(\d{1,2})\s+)?([+-]?\d{1,3})\s*(?:[%A-Za-z(].*)?"
)
_DRUM = re.compile(
    r"(?:MIDI\s+drummap|percmap)\s+(\^\^|\^|__|_|=)?([A-Ga-g])([,']{0,5})\s+(\d{1,3})\b"
)
_LAYOUT = re.compile(r"(?:score|staves)\s(.*)")
_RIGHTS = re.compile(
    r"(?i)(?:%%|[IZ]: ?)abc-copyright\s(.*)|(?:%+|[CNZ]:)\s*((?:\(c\)|©|copyright\b).*)"
)


class Directives:
    def __init__(self) -> None:
        self.rights = ""
        # By the voice that they stand in, or None for the whole tune.
        self._midi: dict[str | None, dict[str, int]] = defaultdict(dict)
        self._drums: dict[str | None, dict[int, Pitch]] = defaultdict(dict)
        self._programs: dict[int, int] = {}  # by channel
        self._staves: dict[str, tuple[int, int]] = {}

    def read(self, line: str, voice: str | None) -> None:
        directive = line[2:] if line.startswith(("%%", "I:")) else ""
        if setting := _MIDI.fullmatch(directive):
            name, channel, value = setting.groups()
            if channel and name == "program":
                self._programs.setdefault(int(channel), int(value))
            self._midi[voice].setdefault("program for a channel" if channel else name, int(value))
        elif drum := _DRUM.match(directive):
            sign, letter, octaves, number = drum.groups()
            octave = 4 + letter.islower() + octaves.count("'") - octaves.count(",")
            written = Pitch(7 * octave + LETTERS.index(letter.upper()), ACCIDENTALS.get(sign, 0))
            self._drums[voice][written.midi] = Pitch.from_midi(min(int(number), 127))
        elif layout := _LAYOUT.match(directive):
            self._staves = self._staves or _staves(layout[1])
        elif notice := _RIGHTS.match(line):
            self.rights = self.rights or plain_text(notice[1] or notice[2] or "")

    def apply(self, voice: Voice, number: int) -> None:
        """A voice's `number`, from 1, is its channel unless it names another."""
        midi = self._midi[None] | self._midi[voice.identifier]
        on_channel = self._programs.get(midi.get("channel", number))
        choices = on_channel, midi.get("program"), midi.get("program for a channel")
        voice.program = next((min(abs(each), 127) for each in choices if each is not None), None)
        voice.is_drums |= midi.get("channel") == 10
        voice.stave = self._staves.get(voice.identifier)
        if voice.is_drums:
            _map_drums(voice, self._drums[None] | self._drums[voice.identifier])
        elif shift := midi.get("transpose"):
            voice.transpose += shift
            for bar in voice.bars:
                bar.transpose = None if bar.transpose is None else bar.transpose + shift


def _staves(layout: str) -> dict[str, tuple[int, int]]:
    """Each voice's part and stave. Voices in ( ) share a stave, and staves in { } a part."""
    places: dict[str, tuple[int, int]] = {}
    part, stave, enclosing = -1, 0, ""
    for symbol in re.findall(r"[(){}]|[^\s(){}\[\]|*]+", layout.split("%")[0]):
        if symbol in (")", "}"):
            enclosing = enclosing[:-1]
            continue
        if not enclosing:
            part, stave = part + 1, -1
        if symbol != "{" and "(" not in enclosing:
            stave += 1
        if symbol in ("(", "{"):
            enclosing = enclosing[:8] + symbol
        else:
            places[symbol] = part, max(stave, 0)
    return places


def _map_drums(voice: Voice, drums: dict[int, Pitch]) -> None:
    def played(pitches: tuple[Pitch, ...]) -> tuple[Pitch, ...]:
        return tuple(drums.get(pitch.midi, pitch) for pitch in pitches)

    for note in voice.notes():
        note.pitches, note.tied, note.graces = map(played, (note.pitches, note.tied, note.graces))
