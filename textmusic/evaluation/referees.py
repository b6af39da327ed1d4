"""Other people's programs, as checks that share no code with generation."""

import os
import re
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from ..core.midi_performance import Performance
from ..core.theory import Key, MusicError, pitch_class
from ..midi.harmony import pitch_class_times
from ..pieces.piece import Piece

_ABOUT_STRUCTURE = re.compile(r"(?i)\bbar\b|repeat|\|:|:\||ending")


def abc2midi(text: str, *flags: str) -> tuple[list[str], bytes]:
    """The errors and warnings of the abc2midi that symusic installs, and the MIDI that it wrote."""
    import symusic  # noqa: F401 (sets the variable)

    with TemporaryDirectory() as scratch:
        source, output = Path(scratch, "tune.abc"), Path(scratch, "tune.mid")
        source.write_text(text, "utf-8")
        command = [os.environ["SYMUSIC_ABC2MIDI"], str(source), "-o", str(output), *flags]
        said = subprocess.run(command, capture_output=True, timeout=30, check=False).stdout.decode(
            errors="replace"
        )
        complaints = [line for line in said.splitlines() if line.startswith(("Error", "Warning"))]
        return (
            (complaints, output.read_bytes())
            if output.exists()
            else ([*complaints, "Error: no output"], b"")
        )


def abc_faults(text: str) -> list[str]:
    """Every error, and every warning about bars or repeats."""
    return [
        line
        for line in abc2midi(text)[0]
        if line.startswith("Error") or _ABOUT_STRUCTURE.search(line)
    ]


def is_valid(text: str) -> bool:
    """Whether we read a tune and abc2midi finds no fault in it. It may lack its X: field."""
    try:
        return not abc_faults(Piece.from_abc(text).abc)
    except (MusicError, subprocess.TimeoutExpired):
        return False


def heard_key(performance: Performance) -> tuple[int, bool] | None:
    """The tonic's pitch class and whether it is minor, by music21's default key finder."""
    from music21 import note, stream

    notes = stream.Part()
    for number, time in enumerate(pitch_class_times(performance)):
        if time:
            notes.append(note.Note(60 + number, quarterLength=time))
    heard = notes.analyze("key") if len(notes) else None
    return heard and (heard.tonic.pitchClass, heard.mode == "minor")


def sounds_in(performance: Performance, key: Key) -> bool:
    return heard_key(performance) == (pitch_class(key.tonic), key.is_minor)


def chromatic_share(performance: Performance, key: Key) -> float:
    """The share of pitched notes outside the plain major or minor scale on `key`'s tonic."""
    signature = Key(key.tonic, "minor" if key.is_minor else "major").signature
    scale = {pitch_class(signature + step) for step in range(-1, 6)}
    pitches = [
        note.pitch % 12
        for track in performance.tracks
        if not track.is_drums
        for note in track.notes
    ]
    return sum(pitch not in scale for pitch in pitches) / max(len(pitches), 1)
