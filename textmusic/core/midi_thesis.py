"""REMI+ exactly as in Miles (2023): MidiTok's events in time order, in 4/4, with no header.

MidiTok makes the tokens when data is prepared. Writing and playing them needs only this file.
"""

import zlib
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from .grammar import Grammar, Steps
from .instruments import INSTRUMENTS, UNPITCHED
from .midi_merges import Events, MergingVocabulary
from .midi_performance import TICKS_PER_QUARTER, Performance, PlayedNote, Track
from .request import Request
from .theory import Meter, MusicError
from .vocabulary import END, PAD, START, Mask, Token

POSITIONS = 128
USUAL_BARS = 16
MOST_AT_ONCE = 32  # tokens on one position
PROGRAMS = (-1, *range(0, 128, 8))  # drums, and the first program of each General MIDI class
CLASS_NAMES = (
    *(
        "Drums",
        "Piano",
        "Chromatic percussion",
        "Organ",
        "Guitar",
        "Bass",
        "Strings",
        "Ensemble",
        "Brass",
    ),
    *(
        "Reed",
        "Pipe",
        "Synth lead",
        "Synth pad",
        "Synth effects",
        "Ethnic",
        "Percussive",
        "Sound effects",
    ),
)
_LENGTHS = [
    (beat, part, 32 if beat < 4 else 4)
    for beat in range(13)
    for part in range(32 if beat < 4 else 4)
]
_VALUES: dict[str, Sequence[object]] = {
    "Bar": ["None"],
    "TimeSig": ["4/4"],
    "Position": range(POSITIONS),
    "Tempo": np.linspace(40, 250, 32).round(2).tolist(),
    "Program": PROGRAMS,
    "Pitch": range(21, 110),
    "PitchDrum": range(27, 89),
    "Velocity": np.linspace(0, 127, 33, dtype=int)[1:].tolist(),
    "Duration": ["{}.{}.{}".format(*length) for length in _LENGTHS[1:-3]],
}
OPENING: list[Token] = [START, ("task", "compose"), ("body", None)]
REMI_TOKENS: list[Token] = [PAD, START, END, *OPENING[1:]]
REMI_TOKENS += [(kind, str(value)) for kind, values in _VALUES.items() for value in values]
BAR: Events = (("Bar", "None"), ("TimeSig", "4/4"))

# What may follow each kind of event within a bar. "Drums" is the drums' program.
_ORDER = {
    "TimeSig": ("Position",),
    "Position": ("Program", "Drums"),
    "Tempo": ("Position", "Program", "Drums"),
    "Program": ("Pitch",),
    "Drums": ("PitchDrum",),
    "Pitch": ("Velocity",),
    "PitchDrum": ("Velocity",),
    "Velocity": ("Duration",),
    "Duration": ("Position", "Program", "Drums"),
}


class RemiVocabulary(MergingVocabulary):
    event_kinds = tuple(_VALUES)


def remi_words(events: Sequence[Token]) -> Iterator[Events]:
    """What merges stay within: an onset's notes, or one event of a bar line or tempo."""
    starts = [
        i for i, (kind, _) in enumerate(events) if kind in ("Bar", "TimeSig", "Position", "Tempo")
    ]
    starts = sorted({*starts, *(i + 1 for i in starts if events[i][0] == "Tempo"), len(events)})
    return (tuple(events[start:stop]) for start, stop in zip(starts, starts[1:], strict=False))


def program_class(instrument: str) -> int:
    return -1 if instrument in UNPITCHED else INSTRUMENTS[instrument].program // 8 * 8


def play_remi(vocabulary: RemiVocabulary, ids: Sequence[int]) -> Performance:
    performance, tracks = Performance(meters=[(0, Meter())]), dict[int, Track]()
    bar, tick, note = 4 * TICKS_PER_QUARTER, 0, {"Program": 0, "Pitch": 60, "Velocity": 80}
    for kind, value in (event for index in ids for event in vocabulary.events[index]):
        if kind == "Bar":
            performance.end += bar
        elif kind == "Position":
            tick = max(performance.end - bar, 0) + int(value) * bar // POSITIONS
        elif kind == "Tempo":
            performance.tempos.append((tick, float(value)))
        elif kind == "Duration":
            beats, parts, resolution = map(int, value.split("."))
            length, program = (
                (beats * resolution + parts) * TICKS_PER_QUARTER // resolution,
                note["Program"],
            )
            track = tracks.setdefault(
                program, Track(CLASS_NAMES[PROGRAMS.index(program)], max(program, 0), program < 0)
            )
            track.notes.append(PlayedNote(tick, tick + length, note["Pitch"], note["Velocity"]))
        elif kind != "TimeSig":
            note[kind.removesuffix("Drum")] = int(value)
    for track in tracks.values():
        track.notes = [each._replace(end=min(each.end, performance.end)) for each in track.notes]
    performance.tracks = [tracks[program] for program in sorted(tracks)]
    return performance


def _kind(event: Token) -> str:
    return "Drums" if event == ("Program", "-1") else event[0]


@cache
def _followers(vocabulary: RemiVocabulary, last: str, programs: frozenset[str]) -> Mask:
    def follows(events: Events) -> bool:
        kinds = [last, *map(_kind, events)]
        in_order = all(
            after in _ORDER.get(before, ()) for before, after in zip(kinds, kinds[1:], strict=False)
        )
        return (
            bool(events)
            and in_order
            and all(value in programs for kind, value in events if kind == "Program")
        )

    return np.array([follows(events) for events in vocabulary.events])


class RemiGrammar(Grammar[Performance]):
    """Keeps to the length, the nearest tempo and the instrument classes. The tokens have no key."""

    vocabulary: RemiVocabulary

    def __init__(self, vocabulary: RemiVocabulary, request: Request, context_size: int) -> None:
        super().__init__(vocabulary)
        self.request, self.context_size = request, context_size
        self.positions = np.array(
            [int(e[0][1]) if e and e[0][0] == "Position" else -1 for e in vocabulary.events]
        )
        named = {program_class(name) for options in request.instruments for name in options}
        classes = (
            set(PROGRAMS) - {program_class(name) for name in request.refused}
            if request.more_instruments
            else set()
        )
        self.programs = frozenset(map(str, classes | named))

    def write(self) -> Steps[Performance]:
        self.put(*OPENING, *BAR, ("Position", "0"))
        low, high = self.request.tempo or (0, 1000)
        distances = {
            tempo: max(low - float(tempo), float(tempo) - high, 0)
            for tempo in self.vocabulary.values["Tempo"]
        }
        tempo = yield from self.choose(
            "Tempo", [t for t in distances if distances[t] == min(distances.values())]
        )
        bars = self.requested_bars(self.request, Meter(), round(float(tempo))) or USUAL_BARS
        if self.budget < 16 + 8 * bars:
            raise MusicError(f"{bars} bars need a budget of at least {16 + 8 * bars} tokens")
        for bar in range(bars):
            if len(self.context) > 0.75 * self.context_size:
                cut, line = len(self.context) - self.context_size // 2, self.vocabulary.ids[BAR[0]]
                del self.context[
                    len(OPENING) : self.context.index(line, cut)
                    if line in self.context[cut:]
                    else None
                ]
            self.put(*BAR if bar else ())
            yield from self._write_bar("TimeSig" if bar else "Tempo", reserve=8 * (bars - bar) + 8)
        self.put(END)
        return play_remi(self.vocabulary, self.output)

    def _write_bar(self, last: str, reserve: int) -> Steps[None]:
        position, stacked, line = -1 if last == "TimeSig" else 0, 0, self.vocabulary.ids[BAR[0]]
        while True:
            whole = last == "Duration"
            if whole and self.budget - len(self.output) <= reserve + 8:
                return
            free = self.positions > position
            if not whole or stacked < MOST_AT_ONCE:
                free |= self.positions < 0
            mask = _followers(self.vocabulary, last, self.programs) & free
            mask[line] = whole
            if (yield from self.pick(mask)) == BAR[0]:
                del self.context[-1], self.output[-1]
                return
            last, opened = (
                _kind(self.vocabulary.events[self.output[-1]][-1]),
                self.positions[self.output[-1]],
            )
            position, stacked = (int(opened), 0) if opened >= 0 else (position, stacked + 1)


def pack_remi(names: list[str], song: bytes) -> bytes:
    """A row of the thesis's format: a line of MidiTok's tokens, then the packed song."""
    return zlib.compress(" ".join(names).encode() + b"\n" + song)


def unpack_remi(data: bytes) -> tuple[list[Token], bytes]:
    names, _, song = zlib.decompress(data).partition(b"\n")
    return [name.partition("_")[::2] for name in names.decode().split()], song
