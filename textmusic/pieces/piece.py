"""What every piece of music offers, and the files that it can become.

Each kind of piece is a subclass. They, and the readers and writers, are imported on first use, so
that a command on a tune never loads the MIDI stack.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from ..converting.instruments import range_notes, sounding_shift
from ..converting.interval import semitones_to
from ..core.abc_notation import tune_text
from ..core.abc_score import Tune
from ..core.chord_chart import is_chart
from ..core.grammar import MAX_TEMPO, MIN_TEMPO
from ..core.midi_performance import Performance
from ..core.theory import Chord, Key, Meter, MusicError
from ..files import (
    PathLike,
    decode_text,
    file_stem,
    not_music,
    read_bytes,
    require_writable,
    write_atomically,
)
from .report import Report

if TYPE_CHECKING:
    from ..core.midi_song import Song
    from ..engine.copying import Melody
    from ..midi.listen import Heard
    from ..midi.reader import MidiDocument
    from ..rendering.audio import Mixer
    from .stems import Stem

MUSICXML_SUFFIXES = (".musicxml", ".mxl", ".xml")
SUFFIXES = (".abc", ".mid", ".midi", ".wav", ".svg", ".pdf", *MUSICXML_SUFFIXES)
_OTHER_FILES = {  # by how they open
    rb"%PDF": "a PDF",
    rb"(?s)\x89PNG|\xff\xd8\xff|GIF8|II\*\0|MM\0\*|RIFF....WEBP|....ftyp(?:heic|avif)": "a picture",
    rb"(?s)RIFF....WAVE|ID3|\xff[\xfb\xf3\xf2]|fLaC|OggS|FORM....AIF|....ftyp": "a recording",
    rb"\{\\rtf": "a word processor's file",
}


class Piece:
    """Made by `Piece.load`, `Piece.from_abc`, `Piece.from_midi` or a composer. It never changes.

    As `pathlib.Path` does, `Piece(content)` gives a subclass: a tune or a score for text, and an
    arrangement for bytes. The content is read on first use.

    Attributes:
        kind: The kind of model that edits it: "abc" for a written tune, "midi" for an arrangement.
        notated: Whether its key, chords and form are written down, and need not be estimated.
        report: What was asked for and what was measured, if a composer made it.
        inputs: The files that it came from, which `save` will not overwrite.
    """

    kind: ClassVar[str]
    notated: ClassVar[bool]
    content: str | bytes

    def __new__(cls, content: object = None, *_: Any, **__: Any) -> "Piece":
        if cls is not Piece:
            return super().__new__(cls)
        if isinstance(content, str) and content.startswith("<"):
            from .score import ScorePiece

            return super().__new__(ScorePiece)
        if isinstance(content, str):
            from .tune import TunePiece

            return super().__new__(TunePiece)
        from .arrangement import Arrangement

        return super().__new__(Arrangement)

    def __init__(self, content: str | bytes, inputs: Sequence[Path] = ()) -> None:
        self.content, self.inputs = content, tuple(inputs)
        self.report = Report()
        self._mixers: dict[Path, Mixer] = {}

    @staticmethod
    def load(path: PathLike, tune: int | str | None = None) -> "Piece":
        """Read ABC, MIDI, MusicXML or a chord chart, whatever the file is called.

        Args:
            tune: Which tune of a book: its X: number, or its title or a part of it.
        """
        try:
            piece = Piece.from_bytes(read_bytes(path), tune, Path(path).suffix.lower())
        except MusicError as error:
            raise type(error)(error.problem, error.remedy, str(path)) from None
        piece.inputs = (Path(path).resolve(),)
        return piece

    @staticmethod
    def from_bytes(data: bytes, tune: int | str | None = None, suffix: str = "") -> "Piece":
        if not data.strip():
            raise MusicError("the file is empty")
        if other := next((kind for sign, kind in _OTHER_FILES.items() if re.match(sign, data)), ""):
            raise not_music(other)
        if data[:4] in (b"MThd", b"RIFF") or suffix in (".mid", ".midi", ".kar", ".rmi"):
            return Piece.from_midi(data)
        if data[:2] == b"PK" or (text := decode_text(data)).lstrip()[:1] == "<":
            from .score import ScorePiece

            return ScorePiece.from_file(data)
        if text.rstrip("\0")[:4096].count("\0") > 4:  # text may have a stray one; binary has many
            raise not_music()
        if is_chart(text):
            from .chart import chart_piece

            return chart_piece(text)
        return Piece.from_abc(text, tune)

    @staticmethod
    def from_abc(text: str, tune: int | str | None = None) -> "Piece":
        from .tune import TunePiece

        return TunePiece.from_book(text, tune)

    @staticmethod
    def from_midi(data: bytes) -> "Piece":
        piece = Piece(data)
        piece.document  # noqa: B018 (a bad file fails here, not at first use)
        return piece

    @property
    def tune(self) -> Tune:
        """The piece as written music."""
        raise NotImplementedError

    @property
    def performance(self) -> Performance:
        """The piece as played notes."""
        raise NotImplementedError

    @property
    def sounded(self) -> Performance:
        """The same, with all the controllers and pitch bends that a synthesiser is sent."""
        return self.performance

    @property
    def title(self) -> str:
        """Empty if it has none."""
        return self.performance.title

    @property
    def file_stem(self) -> str:
        """A name for its files that suits any system: from its title, or else from its source."""
        names = (self.title, *(path.stem for path in self.inputs), self.report.prompt, "piece")
        return next(filter(None, map(file_stem, names)))

    @property
    def bars(self) -> int:
        """As played: repeats count, and a tune's pickups do not."""
        raise NotImplementedError

    @property
    def written_bars(self) -> int:
        """As an edit counts them: a repeated bar counts once."""
        raise NotImplementedError

    @property
    def key(self) -> Key:
        """The key that the file opens in."""
        raise NotImplementedError

    @property
    def meters(self) -> list[Meter]:
        """Each meter once, in order of appearance."""
        raise NotImplementedError

    def melodies(self) -> list["Melody"]:
        """The lines that the copying check looks up."""
        raise NotImplementedError

    def svg(self) -> str:
        """An engraved score of a tune, or a piano roll of an arrangement."""
        raise NotImplementedError

    def describe(self) -> str:
        """The music in words, by the code that writes training captions."""
        raise NotImplementedError

    @cached_property
    def document(self) -> "MidiDocument":
        """The events of the piece's MIDI file."""
        from ..midi.reader import read_midi

        return read_midi(self.midi)

    @cached_property
    def heard(self) -> "Heard":
        """The played notes put on the grid, with keys and chords estimated from them alone."""
        from ..midi.listen import listen

        return listen(self.performance)

    @property
    def song(self) -> "Song":
        """The piece on the grid."""
        return self.heard.song

    @cached_property
    def plan(self) -> Any:
        """As measured from the notes: an arrangement's `Plan`, or a tune's `TunePlan`."""
        from ..core.plan_measure import measure_plan
        from .plan import Plan

        return Plan.of(measure_plan(self.song_for_plan()))

    def song_for_plan(self) -> "Song":
        """The piece on the grid, with a part for each player, and with its form."""
        from ..midi.listen import listen_for_plan

        return listen_for_plan(self.performance)

    @cached_property
    def heard_key(self) -> tuple[Key, float]:
        """The key that the notes suggest, and by how much it beats the next."""
        from ..core.midi_grid import as_written
        from ..midi.harmony import overall_key

        return overall_key(as_written(self.performance))

    @property
    def abc(self) -> str:
        return tune_text(self.tune)

    @property
    def midi(self) -> bytes:
        return self.performance.to_midi()

    @property
    def seconds(self) -> float:
        return self.performance.seconds()

    @property
    def warnings(self) -> list[str]:
        """What looks mistyped in the file, though it could be read."""
        return []

    def left_out(self, suffix: str) -> list[str]:
        """What the piece has, and a file with this extension cannot hold."""
        return []

    def with_abc(self, text: str) -> "Piece":
        """The piece that results from an edit of this one's `abc`."""
        return Piece(text, self.inputs)

    def with_midi(self, data: bytes) -> "Piece":
        """The piece that results from an edit of this one's `midi`."""
        return Piece(data, self.inputs)

    def transpose(self, semitones: int | str) -> "Piece":
        """The piece that many semitones higher, or on a tonic such as "Bb". Drums stay."""
        if isinstance(semitones, str):
            semitones = semitones_to(semitones, self.tune.bars[0].key)
        if not (isinstance(semitones, Real) and semitones % 1 == 0):
            raise MusicError(f"transpose by a whole number of semitones, not {semitones!r}")
        return self._transposed(int(semitones))

    def _transposed(self, semitones: int) -> "Piece":
        raise NotImplementedError

    def for_instrument(self, pitch: str) -> "Piece":
        """The part that an instrument in "Bb", "Eb", "F", "A" or "C" reads. It sounds the same."""
        piece = self._written_for(shift := sounding_shift(str(pitch), self.tune))
        piece.report.notes += range_notes(self.tune, shift)
        return piece

    def part(self, name: int | str) -> "Piece":
        """One player's staves, by their name or by their number from 1."""
        from .parts import part_of

        return Piece(tune_text(part_of(self.tune, name)), self.inputs)

    def _written_for(self, sounding: int) -> "Piece":
        from ..converting.musicxml import for_instrument

        return Piece(for_instrument(self.musicxml(), sounding), self.inputs)

    @property
    def tempo(self) -> float:
        """Beats a minute: a tune's at its opening, or an arrangement's usual one."""
        raise NotImplementedError

    def with_tempo(self, bpm: float) -> "Piece":
        """The piece with this `tempo`. Its changes of tempo keep their proportions."""
        if not (isinstance(bpm, Real) and MIN_TEMPO <= bpm <= MAX_TEMPO):
            raise MusicError(f"the tempo must be from {MIN_TEMPO} to {MAX_TEMPO} BPM, not {bpm!r}")
        return self._with_tempo_scaled(float(bpm) / self.tempo)

    def _with_tempo_scaled(self, factor: float) -> "Piece":
        raise NotImplementedError

    def midi_file(self) -> bytes:
        """A standard MIDI file."""
        return self.midi

    def musicxml(self) -> str:
        from ..musicxml.writer import write_musicxml

        return write_musicxml(self.tune)

    def pdf(self) -> bytes:
        """The score, on A4 pages."""
        from .book import printed

        return printed([self])

    def _mxl(self) -> bytes:
        from ..musicxml.document import compressed

        return compressed(self.musicxml())

    def wav(
        self, sound_font: PathLike | None = None, stems: Iterable["Stem | str"] | None = None
    ) -> bytes:
        """With `stems` or their names, only those parts, as loud as they are in the whole."""
        from ..rendering.audio import Mixer, find_sound_font
        from .stems import tracks_of

        if (font := find_sound_font(sound_font)) not in self._mixers:
            self._mixers[font] = Mixer(self.sounded, font)
        return self._mixers[font].wav(None if stems is None else tracks_of(self, stems))

    def chord_changes(self) -> list[tuple[int, Chord]]:
        """The tick of each new chord, in `performance`."""
        return next((track.chords for track in self.performance.tracks if track.chords), [])

    def stems(self) -> list["Stem"]:
        """Each part, with its name, its MIDI and its WAV. Nothing is rendered until asked for."""
        from .stems import stems_of

        return stems_of(self)

    def save_stems(self, folder: PathLike, sound_font: PathLike | None = None) -> list[Path]:
        """Write a MIDI and a WAV file for each part."""
        from .stems import save_stems

        return save_stems(self, folder, sound_font)

    def render(self, suffix: str, sound_font: PathLike | None = None) -> str | bytes:
        """The contents of a file with this extension."""
        writers: dict[str, Callable[[], str | bytes]] = {
            ".abc": lambda: self.abc,
            ".mid": self.midi_file,
            ".midi": self.midi_file,
            ".wav": lambda: self.wav(sound_font),
            ".svg": self.svg,
            ".pdf": self.pdf,
            ".musicxml": self.musicxml,
            ".xml": self.musicxml,
            ".mxl": self._mxl,
        }
        return writers[checked_suffix(suffix)]()

    def save(self, path: PathLike, sound_font: PathLike | None = None) -> Path:
        """Write .abc, .mid, .wav, .svg, .pdf or .musicxml, by the extension."""
        require_writable(path, self.inputs)
        write_atomically(path, self.render(Path(path).suffix, sound_font))
        return Path(path)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Piece) and self.content == other.content

    def __hash__(self) -> int:
        return hash(self.content)

    def __repr__(self) -> str:
        return f"<Piece: {self.kind}, {self.bars} bars, {self.seconds:.0f} s>"

    def _repr_svg_(self) -> str:
        return self.svg()


def checked_suffix(suffix: str) -> str:
    if suffix.lower() not in SUFFIXES:
        raise MusicError(
            f"cannot write {suffix or 'a file with no extension'}: use .abc, .mid, .wav, .svg, .pdf"
            " or .musicxml"
        )
    return suffix.lower()
