"""Keeping votes in a data set on the Hub, since a Space loses its disk when it restarts."""

import logging
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from uuid import uuid4

from huggingface_hub import HfApi

from ..core.theory import MusicError
from ..data.votes import Vote, append_vote

log = logging.getLogger(__name__)


class VotesRepository:
    """Each start of the app has a file of its own there, so that none overwrites another's."""

    def __init__(self, name: str) -> None:
        self.api, self.lock = HfApi(), Lock()
        self._scratch = TemporaryDirectory(prefix="textmusic-votes-")
        self.file = Path(self._scratch.name) / f"{uuid4().hex}.jsonl"
        try:
            url = self.api.create_repo(name, repo_type="dataset", private=True, exist_ok=True)
        except Exception as error:  # the Hub client has many error types, of several base classes
            raise MusicError(
                f"votes cannot be kept in {name}: set HF_TOKEN to a token that may write to it."
                f" {error}"
            ) from error
        self.name = url.repo_id

    def add(self, vote: Vote) -> None:
        with self.lock:
            append_vote(self.file, vote)
            try:
                self.api.upload_file(
                    path_or_fileobj=self.file.read_bytes(),
                    path_in_repo=f"votes/{self.file.name}",
                    repo_id=self.name,
                    repo_type="dataset",
                )
            except Exception as error:
                log.warning(f"a vote has not reached {self.name}, and goes with the next: {error}")
