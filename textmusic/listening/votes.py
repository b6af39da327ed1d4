"""The file of listening votes: JSON Lines, which several processes may append to."""

import json
import logging
import os
from pathlib import Path
from typing import Any

from filelock import FileLock

from ..core.theory import MusicError

log = logging.getLogger(__name__)

FORMAT_VERSION = 1
Vote = dict[str, Any]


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
    if not votes:
        raise MusicError(f"{path} has no votes")
    return votes
