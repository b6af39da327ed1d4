"""Songs as tokens: REMI+'s events, arranged part by part, with chords and repeats.

`docs/tokens.md` shows the layout. Byte-pair merges join the events of one onset.
"""

from collections.abc import Hashable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby

from .grammar import COMMON_TOKENS, MAX_GAP, Header
from .instruments import DRUMS, INSTRUMENTS, UNPITCHED
from .midi_merges import MergingVocabulary
from .midi_song import (
    DRUM_DURATION,
    DURATIONS,
    HIGHEST,
    LOWEST,
    SONG_QUALITIES,
    VELOCITY_LEVELS,
    Phrase,
    Song,
    SongBar,
    Span,
    bar_steps,
    notes_of,
    phrase_of,
)
from .plan_swells import swells
from .plan_tokens import CONDITIONS, PLAN_TOKENS, Cue
from .theory import (
    METERS,
    QUALITIES,
    Chord,
    Key,
    Meter,
    MusicError,
    nearest_spelling,
    pitch_class,
)
from .vocabulary import Token

CHORDS = "chords"  # stands among the parts in the header, to show where in a bar the chords come
PLACES = ("opening", "section", "middle")  # where in a song the window starts
REPEATS = (1, 2, 3, 4, 8)
COUNTDOWN = 8
PREVIEW_BARS = 2
EVENTS = ("position", "velocity", "duration", "pitch", "drum")

BASE_TOKENS: list[Token] = [
    *COMMON_TOKENS,
    *(("place", place) for place in PLACES),
    *(("with", name) for name in (CHORDS, *INSTRUMENTS)),
    *(("lead", name) for name in (None, *INSTRUMENTS)),
    ("bar", None),
    *(("left", bars) for bars in range(1, COUNTDOWN + 1)),
    ("chord", None),
    ("same", None),
    *(("chord", (root, quality)) for root in range(12) for quality in SONG_QUALITIES),
    *(("part", name) for name in INSTRUMENTS),
    *(("repeat", bars) for bars in REPEATS),
    *(("position", step) for step in range(max(map(bar_steps, METERS)))),
    *(("velocity", level) for level in range(VELOCITY_LEVELS)),
    *(("duration", steps) for steps in DURATIONS),
    *(("pitch", pitch) for pitch in range(LOWEST - 6, HIGHEST + 6)),
    *(("drum", pitch) for pitch in range(INSTRUMENTS[DRUMS].low, INSTRUMENTS[DRUMS].high + 1)),
    *PLAN_TOKENS,
]


def key_shift(key: Key | None) -> int:
    """The semitones, from -5 to 6, between the empty key signature and `key`'s."""
    return (7 * key.signature + 5) % 12 - 5 if key else 0


def onset_events(phrase: Phrase, shift: int | None) -> Iterator[tuple[Token, ...]]:
    """The events of each onset. `shift` is None for drums. Velocity and duration stay in force."""
    level = duration = None
    for position, notes in groupby(notes_of(phrase), key=lambda note: note[0]):
        events: list[Token] = [("position", position)]
        for _, pitch, steps, velocity in notes:
            if velocity != level:
                events.append(("velocity", level := velocity))
            if shift is not None and steps != duration:
                events.append(("duration", duration := steps))
            events.append(("drum", pitch) if shift is None else ("pitch", pitch - shift))
        yield tuple(events)


def read_phrase(events: Sequence[Token], shift: int) -> Phrase:
    state = {"position": 0, "velocity": VELOCITY_LEVELS - 2, "duration": DURATIONS[3]}
    notes = []
    for kind, value in events:
        if kind == "drum":
            notes.append((state["position"], value, DRUM_DURATION, state["velocity"]))
        elif kind == "pitch":
            notes.append((state["position"], value + shift, state["duration"], state["velocity"]))
        else:
            state[kind] = value
    return phrase_of(notes)


class SongVocabulary(MergingVocabulary):
    event_kinds = EVENTS
    conditions = CONDITIONS

    def __init__(self, tokens: Sequence[Token]) -> None:
        super().__init__(tokens)
        self.phrase_ids = lru_cache(maxsize=1024)(self._phrase_ids)  # a slide reads bars again

    @property
    def has_plans(self) -> bool:
        """False for a checkpoint of version 1."""
        return ("task", "plan") in self.ids

    def _phrase_ids(self, phrase: Phrase, shift: int | None) -> list[int]:
        return [index for events in onset_events(phrase, shift) for index in self.merged(events)]

    def event_traits(self, event: Token) -> list[Hashable]:
        kind, value = event
        finer = {
            "pitch": [("class", value % 12), ("octave", value // 6)],
            "position": [("beat", value % 12)],
        }
        return [event, *finer.get(kind, [])]

    def traits(self, token: Token) -> list[Hashable]:
        kind, value = token
        if kind in ("with", "lead", "part") and value in INSTRUMENTS:
            return [token, kind, value, ("family", INSTRUMENTS[value].family)]
        return super().traits(token)


def _song_quality(chord: Chord) -> str:
    tones = {step % 12 for step in QUALITIES[chord.simplified().quality]}
    return min(SONG_QUALITIES, key=lambda known: len(tones ^ set(QUALITIES[known])))


def chord_tokens(chords: Sequence[Chord | None], shift: int) -> list[Token]:
    first, second = (
        ("chord", chord and ((pitch_class(chord.root) - shift) % 12, _song_quality(chord)))
        for chord in (chords[0], chords[-1])
    )
    return [first, ("same", None) if second == first else second]


def read_chords(tokens: Sequence[Token], key: Key) -> tuple[Chord | None, Chord | None]:
    first, second = (
        value
        and Chord(nearest_spelling(7 * (value[0] + key_shift(key)), key.signature + 1), value[1])
        for _, value in tokens
    )
    return first, first if tokens[1][0] == "same" else second


class Window:
    """How bars are laid out under one header. The first `given` parts come before the chords."""

    def __init__(
        self, vocabulary: SongVocabulary, song: Song, key: Key, given: int = 0, mixed: bool = False
    ) -> None:
        self.vocabulary, self.song, self.key = vocabulary, song, key
        self.given, self.mixed = given, mixed
        self.countdown = COUNTDOWN  # how many bars ahead the end is announced
        self.cues: Sequence[Cue] = ()  # for each bar, if they are written under a plan
        self.shifts = [None if name in UNPITCHED else key_shift(key) for name in song.parts]

    def header(self, header: Header, task: str, place: str) -> list[int]:
        parts = self.song.parts
        names = [*parts[: self.given], CHORDS, *parts[self.given :]]
        tokens = [*header.tokens(task), ("mixed", self.mixed), ("place", place)]
        return self.vocabulary.encode(
            [*tokens, *(("with", name) for name in names), ("lead", self.song.lead)]
        )

    def cue(self, index: int) -> Cue:
        return self.cues[index] if index < len(self.cues) else Cue()

    def marks(
        self, index: int, meter: Meter | None, left: int | None, gap: int | None
    ) -> list[Token]:
        """What a bar opens with: the bars left in the piece, gap and section, and its meter."""
        tokens: list[Token] = [("left", left)] if left and left <= self.countdown else []
        tokens += [("gap", min(gap, MAX_GAP))] if gap else []
        tokens += [("until", until)] if (until := self.cue(index).until) else []
        return tokens + ([("meter", meter)] if self.mixed and meter else [])

    def repeats(self, index: int, part: int, first: int) -> dict[int, Phrase]:
        """The phrases that "as n bars ago" can stand for, from bar `first` on."""
        bars = self.song.bars
        earlier = ((ago, bars[index - ago]) for ago in REPEATS if index - ago >= first)
        return {
            ago: b.phrases[part]
            for ago, b in earlier
            if b.phrases[part] and b.meter == bars[index].meter
        }

    def phrase(self, index: int, part: int, first: int) -> list[int]:
        phrase = self.song.bars[index].phrases[part]
        ago = next(
            (n for n, earlier in self.repeats(index, part, first).items() if earlier == phrase),
            None,
        )
        if ago:
            return [self.vocabulary.ids["repeat", ago]]
        return self.vocabulary.phrase_ids(phrase, self.shifts[part])

    def bar(
        self, index: int, first: int, left: int | None = None, gap: int | None = None
    ) -> list[int]:
        """A bar's ids, each with the conditions of its cue."""
        bar, cue, vocabulary = self.song.bars[index], self.cue(index), self.vocabulary

        def shared(tokens: Sequence[Token]) -> list[int]:
            return [token + cue.shared for token in vocabulary.encode(tokens)]

        ids = shared(self.marks(index, bar.meter, left, gap))
        for part, name in enumerate(self.song.parts):
            if part == self.given:
                ids += shared(chord_tokens(bar.chords, key_shift(self.key)))
            code, own = cue.of(part), self.phrase(index, part, first)
            ids += [token + code for token in (vocabulary.ids["part", name], *own)]
        return ids + shared([("bar", None)])

    def preview(self, stop: int, end: int | None, bars: int = PREVIEW_BARS) -> list[int]:
        """The bars after a gap, shown ahead of it. `end` is the piece's length, if it is near."""
        ids = [self.vocabulary.ids["after", None]]
        for index in range(stop, min(stop + bars, len(self.song.bars))):
            ids += self.bar(index, stop, end and end - index)
        return ids


def decode_song(vocabulary: SongVocabulary, ids: Sequence[int]) -> Song:
    """The song that a whole sequence spells."""
    tokens = [vocabulary.tokens[index] for index in ids]
    try:
        body = tokens.index(("body", None))
        header = dict(tokens[:body])
        key, meter = Key(header["tonic"] or 0, header["mode"] or "major"), Meter(*header["meter"])
        parts = [name for kind, name in tokens[:body] if kind == "with" and name != CHORDS]
        song = Song(parts, 10 * header["tempo"] + header["units"], [], header["lead"])
        song.loop, song.duet = ("loop", None) in tokens, ("duet", None) in tokens
        chords: list[Token] = []
        phrases: list[Phrase | list[Token]] = []
        energy, energies = None, []
        for index, (kind, value) in zip(ids[body:], tokens[body:], strict=True):
            if kind == "meter":
                meter = Meter(*value)
            elif kind in ("chord", "same"):
                chords.append((kind, value))
            elif kind == "section":
                song.sections.append(Span(value, "A", 0))
                energy = None
            elif kind == "energy":
                energy = value
            elif kind == "letter":
                song.sections[-1] = song.sections[-1]._replace(letter=value)
            elif kind == "part":
                phrases.append([])
            elif kind == "repeat":
                phrases[-1] = song.bars[-value].phrases[len(phrases) - 1]
            elif kind == "bar":
                read = [
                    p if isinstance(p, bytes) else read_phrase(p, key_shift(key)) for p in phrases
                ]
                if len(read) != len(parts):
                    raise ValueError("a bar lacks a part")
                song.bars.append(SongBar(meter, key, read_chords(chords, key), read))
                energies.append(energy)
                chords, phrases = [], []
                song.sections[-1:] = [s._replace(bars=s.bars + 1) for s in song.sections[-1:]]
            elif vocabulary.events[index] and isinstance(phrases[-1], list):
                phrases[-1] += vocabulary.events[index]
    except (LookupError, TypeError, ValueError) as error:
        raise MusicError(f"the tokens are not a song: {error}") from None
    arc = next((value for kind, value in tokens[body:] if kind == "arc"), None)
    for bar, swell in zip(song.bars, swells(energies, arc, song.loop), strict=True):
        bar.swell = swell
    return song
