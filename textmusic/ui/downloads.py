"""The files that a take can be saved as."""

import io
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

from ..core.theory import MusicError
from ..pieces.piece import Piece

STEMS = ".zip"
FORMATS = {
    ".mid": "MIDI",
    ".wav": "WAV",
    STEMS: "Stems",
    ".pdf": "PDF",
    ".musicxml": "MusicXML",
    ".abc": "ABC",
    ".svg": "Picture",
}
MOST_STEM_MINUTES = 60  # of all parts together, since the archive is made in memory


def contents(piece: Piece, suffix: str) -> bytes:
    if suffix == STEMS:
        return _stems(piece)
    rendered = piece.render(suffix)
    return rendered.encode() if isinstance(rendered, str) else rendered


def _stems(piece: Piece) -> bytes:
    if len(piece.stems()) * piece.seconds > 60 * MOST_STEM_MINUTES:
        raise MusicError(
            f"the stems would come to over {MOST_STEM_MINUTES} minutes of audio: download the MIDI"
            " file, which has a track for each part"
        )
    archive = io.BytesIO()
    with TemporaryDirectory() as folder, ZipFile(archive, "w") as file:
        for path in piece.save_stems(Path(folder)):
            file.write(path, path.name)
    return archive.getvalue()
