"""What the app's tabs share: the composers, the limits, and a scratch folder for downloads."""

import os
import shutil
import time
from collections.abc import Callable
from functools import cached_property, partial, wraps
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import ParamSpec, TypeVar

import gradio as gr
from platformdirs import user_data_path

from ..composing.composer import Composer
from ..core.theory import MusicError
from ..data.store import SPLITS, Row
from ..data.votes import Vote, append_vote
from ..listening.repository import VotesRepository
from ..pieces.piece import Piece

P = ParamSpec("P")
T = TypeVar("T")

KINDS = {"Tune": "abc", "Band": "midi"}
MAX_UPLOAD_BYTES = 2**20
MAX_NEW_BARS = 96
MAX_PIECE_BARS, MAX_PIECE_SECONDS = 400, 480
KEEP_SECONDS = 3600  # how long a result can be downloaded


def on_zero_gpu() -> bool:
    return os.environ.get("SPACES_ZERO_GPU", "").lower() in ("1", "t", "true")


class Studio:
    """Only the server's environment names models and folders; visitors never do."""

    def __init__(self) -> None:
        names = os.environ.get("TEXTMUSIC_MODEL", "").split(",")
        # ZeroGPU shows PyTorch a GPU that only a function which has asked for one may use.
        device = "cpu" if on_zero_gpu() else None
        load = partial(Composer.load, engine=os.environ.get("TEXTMUSIC_ENGINE"), device=device)
        named = [load(name.strip()) for name in names if name.strip()]
        self.composers = {kind: load(kind) for kind in KINDS.values()}
        self.composers |= {composer.model.kind: composer for composer in named}
        labels = {kind: label for label, kind in KINDS.items()}
        self.first_kind = labels[named[0].model.kind] if named else "Tune"
        self.votes = Path(
            os.environ.get("TEXTMUSIC_VOTES") or user_data_path("textmusic") / "votes.jsonl"
        )
        repository = os.environ.get("TEXTMUSIC_VOTES_REPO")
        self.votes_repository = VotesRepository(repository) if repository else None
        self.listening_folder = os.environ.get("TEXTMUSIC_LISTENING_FOLDER")
        self._scratch = TemporaryDirectory(prefix="textmusic-")

    def keep(self, vote: Vote) -> None:
        append_vote(self.votes, vote)
        if self.votes_repository:
            self.votes_repository.add(vote)

    @cached_property
    def real_rows(self) -> list[Row]:
        from ..data.sources import open_data

        with open_data(self.listening_folder or "") as data:
            return [
                row
                for split in SPLITS
                if data.manifest["pieces"][split]
                for row in data.rows(split)
            ]

    def files(self, piece: Piece, suffixes: tuple[str, ...]) -> list[str]:
        """Gradio copies these to its own cache at once, so they are kept for minutes only."""
        for old in Path(self._scratch.name).iterdir():
            if int(old.name.split("-")[0]) < time.time() - 300:
                shutil.rmtree(old, ignore_errors=True)
        folder = Path(mkdtemp(prefix=f"{int(time.time())}-", dir=self._scratch.name))
        return [str(piece.save(folder / f"piece{suffix}")) for suffix in suffixes]


def within_limits(piece: Piece) -> Piece:
    if piece.bars > MAX_PIECE_BARS or piece.seconds > MAX_PIECE_SECONDS:
        raise MusicError(
            f"the app takes pieces of up to {MAX_PIECE_BARS} bars and {MAX_PIECE_SECONDS // 60}"
            " minutes"
        )
    return piece


def counting(progress: gr.Progress, what: str, limit: int) -> Callable[[int], None]:
    """Shows bars as they arrive, and stops a piece that runs past `limit`."""

    def on_bar(done: int) -> None:
        if done > limit:
            raise MusicError(f"the app writes up to {limit} bars at a time")
        progress((done, None), desc=what, unit="bars")

    return on_bar


def plainly(handler: Callable[P, T]) -> Callable[P, T]:
    """Turn a fault in the input into a message. Gradio shows messages as HTML, so it is escaped."""

    @wraps(handler)
    def wrapped(*args: P.args, **kwargs: P.kwargs) -> T:
        try:
            return handler(*args, **kwargs)
        except MusicError as error:
            text = str(error)
            raise gr.Error(
                escape(text[:1].upper() + text[1:], quote=False),
                title="Sorry",
                print_exception=False,
            ) from None

    return wrapped
