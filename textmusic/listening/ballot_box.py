"""Where a running app puts its votes."""

import logging
from pathlib import Path
from threading import Lock

from ..data.votes import Vote, append_vote
from .repository import VotesRepository

log = logging.getLogger(__name__)


class BallotBox:
    """A vote that cannot be written waits in memory, and is written with the next."""

    def __init__(self, path: Path, repository: VotesRepository | None = None) -> None:
        self.path, self.repository = path, repository
        self._unsaved: list[Vote] = []
        self._lock = Lock()

    def cast(self, vote: Vote) -> None:
        with self._lock:
            self._unsaved.append(vote)
        if self.repository:
            self.repository.add(vote)

    def save(self) -> bool:
        """Whether every vote is now in the file."""
        with self._lock:
            try:
                while self._unsaved:
                    append_vote(self.path, self._unsaved[0])
                    del self._unsaved[0]
            except OSError as error:
                log.warning(
                    f"{len(self._unsaved)} votes wait to be written to {self.path}: {error}"
                )
            return not self._unsaved
