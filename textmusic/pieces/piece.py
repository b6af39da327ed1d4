"""A piece of music: a written tune or a MIDI arrangement, and the files that it can become."""

import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..core.abc_notation import tune_text
from ..core.abc_reader import Source, read_tune, split_book
from ..core.abc_score import Tune
from ..core.midi_performance import Performance, file_bytes
from ..core.theory import Key, MusicError
from ..files import PathLike, decode_text, read_bytes, write_atomically
from .report import Report

if TYPE_CHECKING:
    from ..midi.listen import Heard
    from ..midi.reader import MidiDocument

SUFFIXES = (".abc", ".mid", ".midi", ".wav", ".svg", ".musicxml", ".xml")


class Piece:
    """Made by `Piece.load`, `Piece.from_abc`, `Piece.from_midi` or a composer. It never changes.

    Attributes:
        kind: "abc" for a written tune, "midi" for an arrangement.
        report: What was asked for and what was measured, if a composer made it.
        inputs: The files that it came from, which `save` will not overwrite.
    """

    def __init__(self, content: str | bytes, inputs: Sequence[Path] = ()) -> None:
        self.content, self.inputs = content, tuple(inputs)
        self.kind = "abc" if isinstance(content, str) else "midi"
        self.report = Report()

    @classmethod
    def load(cls, path: PathLike, tune: int | str | None = None) -> "Piece":
        """Read ABC, MIDI or MusicXML, whatever the file is called.

        Args:
            tune: Which tune of a book: its X: number, or its title or a part of it.
        """
        try:
            piece = cls.from_bytes(read_bytes(path), tune, Path(path).suffix.lower())
        except MusicError as error:
            raise MusicError(f"{path}: {error}") from None
        piece.inputs = (Path(path).resolve(),)
        return piece

    @classmethod
    def from_bytes(cls, data: bytes, tune: int | str | None = None, suffix: str = "") -> "Piece":
        if not data.strip():
            raise MusicError("the file is empty")
        if data[:4] in (b"MThd", b"RIFF") or suffix in (".mid", ".midi", ".kar", ".rmi"):
            return cls.from_midi(data)
        if data[:2] == b"PK" or (text := decode_text(data)).lstrip()[:1] == "<":
            from ..musicxml.reader import read_musicxml

            return cls.from_abc(tune_text(read_musicxml(data)))
        return cls.from_abc(text, tune)

    @classmethod
    def from_abc(cls, text: str, tune: int | str | None = None) -> "Piece":
        piece = cls(_choose(split_book(text.removeprefix("\ufeff")), tune).standalone())
        piece.tune  # noqa: B018 (a bad tune fails here, not at first use)
        return piece

    @classmethod
    def from_midi(cls, data: bytes) -> "Piece":
        piece = cls(data)
        piece.document  # noqa: B018
        return piece

    @cached_property
    def document(self) -> "MidiDocument":
        from ..midi.reader import read_midi

        return read_midi(self.midi)

    @cached_property
    def tune(self) -> Tune:
        """The piece as written music. An arrangement is transcribed, without its drums."""
        if isinstance(self.content, str):
            return read_tune(self.content)
        from ..midi.transcribe import transcribe

        return transcribe(self.heard.song, self.performance.title)

    @cached_property
    def performance(self) -> Performance:
        """The piece as played notes. A tune's repeats are unfolded, and its chords played."""
        if self.kind == "midi":
            return self.document.performance
        from ..rendering.playing import perform

        return perform(self.tune)

    @cached_property
    def heard(self) -> "Heard":
        from ..midi.listen import listen

        return listen(self.performance)

    @cached_property
    def heard_key(self) -> tuple[Key, float]:
        """The key that the notes suggest, and by how much it beats the next."""
        from ..midi.harmony import overall_key

        return overall_key(self.performance)

    @property
    def abc(self) -> str:
        return self.content if isinstance(self.content, str) else tune_text(self.tune)

    @property
    def midi(self) -> bytes:
        return self.content if isinstance(self.content, bytes) else self.performance.to_midi()

    @property
    def seconds(self) -> float:
        return self.performance.seconds()

    @property
    def bars(self) -> int:
        """As played: repeats count, and a tune's pickups do not."""
        from .measure import count_bars

        return count_bars(self)

    def musicxml(self) -> str:
        from ..musicxml.writer import write_musicxml

        return write_musicxml(self.tune)

    def svg(self) -> str:
        """An engraved score of a tune, or a piano roll of an arrangement."""
        from ..rendering.engraving import engrave
        from ..rendering.piano_roll import piano_roll

        return engrave(self.musicxml()) if self.kind == "abc" else piano_roll(self.performance)

    def wav(self) -> bytes:
        from ..rendering.audio import render_wav

        return render_wav(self.performance)

    def describe(self) -> str:
        """The music in words, by the code that writes training captions."""
        from .describe import describe

        return describe(self)

    def render(self, suffix: str) -> str | bytes:
        """The contents of a file with this extension."""
        suffix = checked_suffix(suffix)
        if suffix in (".mid", ".midi"):
            if self.kind == "midi" and not self.midi.startswith(b"MThd"):
                from ..midi.events import read_chunks

                return file_bytes(*read_chunks(self.midi))
            return self.midi
        makers: dict[str, Any] = {".abc": lambda: self.abc, ".wav": self.wav, ".svg": self.svg}
        return makers.get(suffix, self.musicxml)()

    def save(self, path: PathLike) -> Path:
        """Write .abc, .mid, .wav, .svg or .musicxml, by the extension."""
        refuse_inputs(path, self.inputs)
        write_atomically(path, self.render(Path(path).suffix))
        return Path(path)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Piece) and self.content == other.content

    def __hash__(self) -> int:
        return hash(self.content)

    def __repr__(self) -> str:
        return f"<Piece: {self.kind}, {self.bars} bars, {self.seconds:.0f} s>"

    def _repr_svg_(self) -> str:
        return self.svg()


def save_book(pieces: Sequence[Piece], path: PathLike) -> Path:
    """Write several pieces to one ABC file, numbered from 1."""
    refuse_inputs(path, [source for piece in pieces for source in piece.inputs])
    tunes = [
        re.sub(r"(?m)^X:.*", f"X:{n}", piece.abc, count=1) for n, piece in enumerate(pieces, 1)
    ]
    write_atomically(path, "\n".join(tunes))
    return Path(path)


def checked_suffix(suffix: str) -> str:
    if suffix.lower() not in SUFFIXES:
        raise MusicError(
            f"cannot write {suffix or 'a file with no extension'}: use .abc, .mid, .wav, .svg or"
            " .musicxml"
        )
    return suffix.lower()


def refuse_inputs(path: PathLike, inputs: Sequence[Path]) -> None:
    if Path(path).exists() and any(source.exists() and source.samefile(path) for source in inputs):
        raise MusicError(f"{path} is the input, and is never overwritten: choose another name")


def _choose(sources: list[Source], tune: int | str | None) -> Source:
    if not sources:
        raise MusicError("no music: this is not ABC, MIDI or MusicXML")
    chosen, wanted = sources, str(tune).strip().casefold()
    if tune is not None:
        chosen = [
            s for s in sources if wanted.isdigit() and s.number.lstrip("0") == wanted.lstrip("0")
        ]
        chosen = chosen or [s for s in sources if s.title.casefold() == wanted]
        chosen = chosen or [
            s for s in sources if wanted in s.title.casefold() and not wanted.isdigit()
        ]
    if len(chosen) == 1:
        return chosen[0]
    listing = "; ".join(f"X:{s.number} {s.title}".strip() for s in (chosen or sources)[:8])
    problem = f"{len(chosen)} tunes" if chosen else f"no tune {tune!r}"
    raise MusicError(f"{problem}: choose one by number or title, with --tune or tune= ({listing})")
