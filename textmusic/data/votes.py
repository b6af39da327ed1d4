"""The file of listening votes: JSON Lines, which several processes may append to."""

import json
import logging
import os
import zlib
from base64 import b64decode, b64encode
from pathlib import Path
from typing import Any

from filelock import FileLock

from ..core.formats import MusicFormat
from ..core.theory import MusicError
from ..pieces.arrangement import Arrangement
from ..pieces.piece import Piece

log = logging.getLogger(__name__)

FORMAT_VERSION = 1
Vote = dict[str, Any]


def stored_music(piece: Piece) -> dict[str, str]:
    """What a side of a vote keeps of its piece: ABC, or a packed song with its chords and form."""
    if isinstance(piece, Arrangement):
        return {"midi": b64encode(zlib.compress(piece.song.pack())).decode()}
    return {"abc": piece.abc}


def voted_music(side: dict[str, Any], music_format: MusicFormat) -> str | bytes:
    """As a row of prepared data holds it."""
    if "abc" not in side and "midi" not in side:
        raise MusicError("cast before votes kept their pieces")
    if (data_format := music_format.data_format) not in side:
        raise MusicError(f"its pieces are not in the model's format, {data_format}")
    if music_format.notated:
        return str(side["abc"])
    try:
        return zlib.decompress(b64decode(side["midi"]))
    except (ValueError, zlib.error):
        raise MusicError("its pieces are damaged") from None


def append_vote(path: Path, vote: Vote) -> None:
    """Once this returns, the vote is on the disk, on a line of its own."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{path}.lock"), open(path, "ab+") as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(max(size - 1, 0))
        if size and file.read(1) != b"\n":  # torn by a crash in an earlier write
            file.write(b"\n")
        file.write(json.dumps({"format_version": FORMAT_VERSION, **vote}).encode() + b"\n")
        file.flush()
        os.fsync(file.fileno())


def read_votes(path: Path) -> list[Vote]:
    """Of one file, or of all in a folder, such as a download of a Space's data set."""
    files = sorted(path.rglob("*.jsonl")) if path.is_dir() else [path]
    votes = [vote for file in files for vote in _read_file(file)]
    if not votes:
        raise MusicError(f"{path} has no votes")
    return votes


def _read_file(path: Path) -> list[Vote]:
    votes = []
    for number, line in enumerate(path.read_bytes().splitlines(), 1):
        try:
            vote = json.loads(line)
            version = int(vote["format_version"])
        except (ValueError, KeyError, TypeError):
            if line.strip():
                log.warning(f"{path}: line {number} is not a whole vote, and is left out")
            continue
        if version > FORMAT_VERSION:
            raise MusicError(f"{path} has votes from a newer textmusic: upgrade to read them")
        votes.append(vote)
    return votes
