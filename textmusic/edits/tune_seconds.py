"""A second voice for a melody: the model chooses each of its notes among those that agree."""

from collections.abc import Callable, Iterator
from statistics import median
from typing import NamedTuple

from ..core.abc_encoding import SOUNDING, AbcVocabulary, split_after
from ..core.abc_normalize import loose_sheet
from ..core.abc_ornaments import scale_pitch
from ..core.abc_score import Bar, Tune, Voice, clef_octaves
from ..core.abc_seconds import HELD, SILENT, second_bars, spacing
from ..core.abc_sheet import Sheet
from ..core.grammar import Steps
from ..core.request import Request
from ..core.theory import Chord, Meter, Pitch, pitch_class
from ..core.vocabulary import Token
from ..engine.model import Decoding
from .tune_changes import in_its_style, onsets
from .tune_grammars import SheetGrammar

HARSH = (1, 6, 11)  # semitones, in any octave
DISSONANT = (*HARSH, 2, 10)
PERFECT, IMPERFECT = (0, 7), (3, 4, 8, 9)


class Register(NamedTuple):
    distances: range  # in stave steps below the melody
    lowest: int
    widest_leap: int  # in semitones, unless the melody leaps as far


# A fiddle goes down to G3, and a cello to C2.
REGISTERS = {
    "close": Register(range(8), 55, 4),
    "open": Register(range(2, 12), 48, 5),
    "bass": Register(range(4, 22), 36, 12),
}
LOWEST_TREBLE = 58  # the median pitch under which a voice takes the bass clef
FIDDLE_ROOM = 5  # semitones under a melody that is too low for its register's instrument


class Option(NamedTuple):
    token: Token
    pitch: Pitch


class Moment(NamedTuple):
    """A note of the melody, and what the second voice has to reckon with there."""

    melody: Pitch
    chord: Chord | None
    stressed: bool
    final: bool
    frames_a_strain: bool  # it opens the tune, or is on a beat of a strain's last bar


class SecondGrammar(SheetGrammar[list[Token]]):
    """Gives, for each note of the melody, the token of what sounds with it."""

    def __init__(self, vocabulary: AbcVocabulary, sheet: Sheet, request: Request) -> None:
        super().__init__(vocabulary, sheet, request)
        self.spacing = request.traits["second"]
        self.marks = {**self.marks, "spacing": self.spacing}
        self.follow(self.marks, self.held)
        notes = [note for bar in self.bars for note in bar.notes if note.pitches]
        self.register, self.final = REGISTERS[self.spacing], notes[-1]
        usual = median(note.pitches[0].midi for note in notes)
        self.lowest = self.register.lowest - 12 * (usual < self.register.lowest + FIDDLE_ROOM)
        runs = [run for s in sheet.sections for run in s.endings or [s.body] if run]
        self.closing_bars = {id(run[-1]) for run in runs}
        self.first = next((bar.notes[0] for bar in sheet.sections[0].bars), None)
        self.chord: Chord | None = None
        self.in_place = 0  # how many more of its notes lie at its spacing than do not
        self.tied = False  # whether the melody is tied into its next note
        self.before: tuple[Pitch, Pitch] | None = None  # the melody's pitch, and the second's

    def write(self) -> Steps[list[Token]]:
        header = self.opening("accompany", self.tokens.has_chords)
        for index in self.bar_by_bar(header):
            yield from self._write_bar(index)
        return [
            token for each in self.output if (token := self.vocabulary.tokens[each])[0] == "under"
        ]

    def _write_bar(self, index: int) -> Steps[None]:
        bar = self.bars[index]
        meter, times = bar.meter or Meter(), onsets(bar.notes)
        self.tied = self.tied and not self.follows_a_jump(index)
        for place, note in enumerate(bar.notes):
            self.chord, option = note.chord or self.chord, None
            lead, rest = split_after(self.tokens.notes[index][place], SOUNDING)
            self.put(*lead)
            if note.pitches:
                stressed = times[place] % meter.pulse == 0 or note.length >= 1 or bool(note.chord)
                # A close voice moves with every beat, and a lower one with every bar.
                moves = stressed if self.spacing == "close" else not place or note.chord
                frames = note is self.first or (stressed and id(bar) in self.closing_bars)
                moment = Moment(note.pitches[0], self.chord, stressed, note is self.final, frames)
                options = list(self._candidates(bar, moment, may_hold=self.tied or not moves))
                option = yield from self._choose(options, moment)
            self.put(*rest)
            self.before, self.tied = option and (note.pitches[0], option.pitch), bool(note.tied)

    def _candidates(self, bar: Bar, moment: Moment, may_hold: bool) -> Iterator[Option]:
        """Each step of the scale, with the accidental that the chord or the bar gives it."""
        if self.before and may_hold and self.before[1].midi <= moment.melody.midi:
            yield Option(HELD, self.before[1])
        for steps in self.register.distances:
            pitch = scale_pitch(moment.melody.step - steps, bar.key, bar.notes)
            if steps % 7 == 0:
                pitch = pitch._replace(alter=moment.melody.alter)
            elif moment.chord:
                pitch = _as_in_chord(pitch, moment.chord)
            token = ("under", (steps, self.frame.inward(pitch).alter))
            if token in self.vocabulary.ids and pitch.midi >= self.lowest:
                yield Option(token, pitch)

    def _choose(self, options: list[Option], moment: Moment) -> Steps[Option | None]:
        """Each rule narrows the options, unless it would leave none."""
        rules: list[Callable[[Option, Moment], bool]] = [
            _is_consonant,
            self._closes,
            _fits_the_chord,
            self._is_sweet,
            self._keeps_its_spacing,
            self._moves_well,
        ]
        for rule in rules if self.request.holds_to_plan else ():
            options = [option for option in options if rule(option, moment)] or options
        if not options:
            self.put(SILENT)
            return None
        token = yield from self.pick(self.vocabulary.only(*(option.token for option in options)))
        if token != HELD:
            self.in_place += 1 if spacing([token]) == self.spacing else -1
        return next(option for option in options if option.token == token)

    def _is_sweet(self, option: Option, moment: Moment) -> bool:
        """On the beat, a close voice is a third or a sixth below, as a second fiddle is."""
        free = self.spacing != "close" or not moment.stressed or moment.final
        return free or _interval(option, moment) in IMPERFECT

    def _keeps_its_spacing(self, option: Option, _: Moment) -> bool:
        return self.in_place > 2 or option.token == HELD or spacing([option.token]) == self.spacing

    def _closes(self, option: Option, moment: Moment) -> bool:
        """Under a final tonic is the tonic, or in an upper voice its third. Where the tonic opens
        the tune or closes a strain, it may have its fifth too, unless a chord says otherwise.
        """
        key = self.sheet.key
        degrees = [(p.midi - pitch_class(key.tonic)) % 12 for p in (moment.melody, option.pitch)]
        closing = (0,) if self.spacing == "bass" else (0, 4 - key.is_minor)
        if degrees[0] != 0:
            return True
        if moment.final:
            return degrees[1] in closing
        return not moment.frames_a_strain or bool(moment.chord) or degrees[1] in (*closing, 7)

    def _moves_well(self, option: Option, moment: Moment) -> bool:
        """By no wide leap or tritone, and in no parallel fifths or octaves."""
        if self.before is None:
            return True
        melody, second = (pitch.midi for pitch in self.before)
        leap, interval = abs(option.pitch.midi - second), _interval(option, moment)
        parallel = leap and interval in PERFECT and interval == (melody - second) % 12
        widest = max(self.register.widest_leap, abs(moment.melody.midi - melody))
        return leap <= widest and leap != 6 and not parallel


def _as_in_chord(pitch: Pitch, chord: Chord) -> Pitch:
    root = Pitch(0).moved(chord.root, 4 * chord.root % 7)
    for place, tone in enumerate(chord.pitch_classes[:3]):
        if (pitch.step - root.step) % 7 == 2 * place and "sus" not in chord.quality:
            alter = (tone - Pitch(pitch.step).midi + 6) % 12 - 6
            return pitch._replace(alter=alter) if abs(alter) < 2 else pitch
    return pitch


def _interval(option: Option, moment: Moment) -> int:
    return (moment.melody.midi - option.pitch.midi) % 12


def _is_consonant(option: Option, moment: Moment) -> bool:
    """The melody may pass through a second or a seventh over a held note."""
    passing = option.token == HELD and not moment.stressed
    return _interval(option, moment) not in (HARSH if passing else DISSONANT)


def _fits_the_chord(option: Option, moment: Moment) -> bool:
    chord = moment.chord if moment.stressed else None
    return chord is None or option.pitch.midi % 12 in chord.pitch_classes


def second_voice(decoding: Decoding, tune: Tune) -> Voice:
    sheet, request = loose_sheet(tune), in_its_style(decoding.request, tune)
    line = decoding.run(SecondGrammar(decoding.model.vocabulary, sheet, request))
    bars = second_bars(sheet, line)
    pitches = [pitch.midi for bar in bars for note in bar.notes for pitch in note.pitches]
    melody, clef = tune.voices[0], "bass" if median(pitches or [60]) < LOWEST_TREBLE else "treble"
    transpose = melody.transpose - 12 * clef_octaves(melody.clef)
    return Voice(bars, clef=clef, transpose=transpose, program=melody.program)
