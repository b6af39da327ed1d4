"""The pieces that are revised: the model's own, read back from their files, and real songs."""

import json
import re
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from textmusic import Composer, MusicError, Piece
from textmusic.core.theory import Meter
from textmusic.midi.timing import Beat

from .judges import Subject

SPLITS = Path(__file__).parents[2] / "configs" / "midi-splits.json"
STYLES = (
    "pop song",
    "soul ballad",
    "blues shuffle",
    "rock song",
    "funk",
    "country song",
    "swing",
    "reggae",
)
MELODIES = ("clarinet", "harmonica", "oboe", "synth lead", "trombone")
FORM = "intro 4 bars, verse 8 bars, chorus 8 bars, verse 8 bars, chorus 8 bars"
_MELODY_NAME = re.compile(r"(?i)melod|vocal")


def composed(composer: Composer, split: str) -> Iterator[Subject]:
    for seed in count(1000 if split == "test" else 0):
        lead, style = MELODIES[seed % len(MELODIES)], STYLES[seed % len(STYLES)]
        band = f"{lead}, piano, guitar, bass, drums"
        piece = composer.compose(
            f"{style} with a {lead} melody, {FORM}", instruments=band, meter="4/4", seed=seed
        )
        names = [track.name.lower() for track in piece.performance.tracks]
        if piece.song.lead == lead:
            melody = next(number for number, name in enumerate(names) if name.startswith(lead))
            yield Subject(Piece(piece.midi), melody)


def real(midi: Path, split: str) -> Iterator[Subject]:
    """Held-out Lakh songs in 4/4, whose bars are the file's, with one track named as the melody."""
    names = json.loads(SPLITS.read_text("utf-8"))[split]
    for name in (name for name in names if name.startswith("lakh/")):
        try:
            piece = Piece.load(midi / name)
        except MusicError:
            continue
        tracks = enumerate(piece.performance.tracks)
        melodies = [number for number, track in tracks if _MELODY_NAME.search(track.name)]
        if len(melodies) == 1 and piece.meters == [Meter()] and piece.timing.beat is Beat.STATED:
            yield Subject(piece, melodies[0])
