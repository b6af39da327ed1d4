"""A piece's parts, each as files of its own that start together and add up to the whole."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..core.midi_performance import Performance, Track
from ..core.theory import MusicError
from ..files import PathLike, file_stem, require_writable, write_together
from ..midi.reader import instrument_of, whole_parts
from ..rendering.playing import chord_track

if TYPE_CHECKING:
    from .piece import Piece

_CHORDS = "chords.mid"
_LISTING = ".stems"  # names the files that were last saved to a folder


@dataclass(frozen=True)
class Stem:
    """One part. `tracks` are its places in the piece's performance."""

    piece: "Piece"
    name: str
    tracks: tuple[int, ...]

    @property
    def midi(self) -> bytes:
        """With the piece's tempos, meters, keys, markers and length, and the part's controllers."""
        tracks = [replace(track, name=self.name) for track in self.piece.sounded.tracks]
        return replace(self.piece.sounded, tracks=tracks).to_midi(self.tracks)

    def wav(self, sound_font: PathLike | None = None) -> bytes:
        """As long as the piece's WAV, and as loud as the part is in it."""
        return self.piece.wav(sound_font, [self])


def stems_of(piece: "Piece") -> list[Stem]:
    stems, seen = [], Counter[str]()
    for tracks in _parts(piece.performance):
        name = _name(piece.performance, piece.performance.tracks[tracks[0]])
        seen[name] += 1
        stems.append(Stem(piece, f"{name} {seen[name]}" if seen[name] > 1 else name, tracks))
    return stems


def tracks_of(piece: "Piece", stems: Iterable[Stem | str]) -> set[int]:
    """Of these stems, or of the ones with these names."""
    own, tracks = {stem.name.casefold(): stem for stem in piece.stems()}, set[int]()
    for given in [stems] if isinstance(stems, str) else stems:
        if not (stem := given if isinstance(given, Stem) else own.get(str(given).casefold())):
            names = ", ".join(stem.name for stem in own.values())
            raise MusicError(f"no stem is named {given!r}: the piece has {names}")
        tracks.update(stem.tracks)
    return tracks


def _parts(performance: Performance) -> list[tuple[int, ...]]:
    """A track that changes its program as it goes is one part."""
    parts: dict[object, list[int]] = {}
    for indices in whole_parts(performance.tracks):
        parts.setdefault(performance.tracks[indices[0]].source or indices[0], []).extend(indices)
    return [tuple(indices) for indices in parts.values()]


def _name(performance: Performance, track: Track) -> str:
    """The name of a track of several channels is the song's, not a part's."""
    sources = {other.source for other in performance.tracks if other.source}
    shared = track.source and sum(home == track.source[0] for home, _ in sources) > 1
    if track.name and not shared:
        return track.name
    instrument = instrument_of(track) or "effects"
    return instrument[0].upper() + instrument[1:]


def chord_file(piece: "Piece") -> bytes | None:
    """Block chords, named by markers, which are the text that DAWs show on their timelines."""
    performance = piece.performance
    changes = [change for change in piece.chord_changes() if change[0] < performance.end]
    if not changes:
        return None
    stops = [*(tick for tick, _ in changes[1:]), performance.end]
    spans = [(tick, stop, chord) for (tick, chord), stop in zip(changes, stops, strict=True)]
    markers = [(tick, str(chord)) for tick, chord in changes]
    return replace(performance, tracks=[chord_track(spans)], markers=markers).to_midi()


def check_stems_folder(folder: PathLike) -> None:
    """Before any work is done."""
    if Path(folder).exists() and not Path(folder).is_dir():
        raise MusicError(f"{folder} is a file: name a folder for the stems")


def save_stems(piece: "Piece", folder: PathLike, sound_font: PathLike | None) -> list[Path]:
    """Stems that an earlier call left there go, since they would not add up with these."""
    check_stems_folder(folder := Path(folder))
    stems = piece.stems()
    names = [file_stem(f"{number:02} {stem.name}") for number, stem in enumerate(stems, 1)]
    paths = [folder / f"{name}{suffix}" for name in names for suffix in (".mid", ".wav")]
    chords = chord_file(piece)
    paths += [folder / _CHORDS] if chords else []
    earlier = _listed(folder)
    for path in (*paths, *earlier):
        require_writable(path, piece.inputs)
        if path.exists() and path not in earlier:
            raise MusicError(f"{path} is not a stem that was saved here: choose another folder")

    def contents() -> Iterator[bytes]:
        for stem in stems:
            yield from (stem.midi, stem.wav(sound_font))
        yield from [chords] if chords else []
        yield "\n".join(path.name for path in paths).encode()

    write_together(zip([*paths, folder / _LISTING], contents(), strict=True))
    for path in set(earlier) - set(paths):
        path.unlink()
    return paths


def _listed(folder: Path) -> Sequence[Path]:
    if not (folder / _LISTING).is_file():
        return []
    names = (folder / _LISTING).read_text("utf-8", "replace").splitlines()
    return [path for path in folder.iterdir() if path.name in names]
