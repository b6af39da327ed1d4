"""What all visitors share: the composers, the queue of work, the limits and the votes."""

import os
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from platformdirs import user_data_path

from ..composing.choosing import model_for
from ..composing.composer import Composer
from ..core.limits import MAX_PROMPT_CHARACTERS, LengthLimit, TooLong
from ..core.prompt_length import read_length
from ..core.prompt_reader import read_request
from ..core.prompt_sets import read_set
from ..core.prompt_words import Words
from ..core.theory import MusicError
from ..listening.ballot_box import BallotBox
from ..listening.repository import VotesRepository
from ..pieces.piece import Piece
from .jobs import Jobs
from .shelf import Shelf

KINDS = {"Tune": "abc", "Band": "midi"}
FROM_THE_PROMPT = "From the prompt"
LIMIT = LengthLimit(bars=400, minutes=10)
MAX_UPLOAD_BYTES = 2**20
_LENGTH = re.compile(
    r"(?i)(?<![\d,.])(\d[\d,.]*)[ -](?:more |extra |further )?(bars|measures|minutes?|hours?)\b"
)

OnBar = Callable[[int], object]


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
        self.first_kind = labels[named[0].model.kind] if len(named) == 1 else FROM_THE_PROMPT
        votes = os.environ.get("TEXTMUSIC_VOTES") or user_data_path("textmusic") / "votes.jsonl"
        repository = os.environ.get("TEXTMUSIC_VOTES_REPO")
        self.ballot_box = BallotBox(
            Path(votes), VotesRepository(repository) if repository else None
        )
        self.listening_folder = os.environ.get("TEXTMUSIC_LISTENING_FOLDER")
        self.jobs, self.shelf = Jobs(), Shelf()

    def compose(self, prompt: str, kind: str, on_bar: OnBar, **options: Any) -> Piece:
        """`kind` is one of `KINDS`, or else is chosen here. A long piece is refused at once."""
        chosen = KINDS.get(kind) or model_for(prompt, instruments=options.get("instruments"))
        stated = {name: options.get(name) for name in ("key", "meter", "tempo", "bars")}
        request = read_request(prompt, chosen, **stated)
        count = max(len(read_set(prompt)), 1) if chosen == "abc" else 1  # each has that length
        bars, seconds = request.bars, request.seconds
        LIMIT.check(bars and count * bars, seconds and count * seconds)
        return self.composers[chosen].compose(prompt, on_bar=on_bar, **options)

    def revise(self, piece: Piece, instruction: str, on_bar: OnBar, **options: Any) -> Piece:
        """A length in the instruction meets the same limit as one in a prompt, and as soon."""
        # Each is read alone, since the changes of one instruction may have a length each.
        for number, unit in _LENGTH.findall(Words(instruction[:MAX_PROMPT_CHARACTERS]).text):
            LIMIT.check(*read_length(Words(f"{number} {unit}")))
        composer = self.composers[piece.kind]
        return within_limit(composer.revise(piece, instruction, on_bar=on_bar, **options))


def within_limit(piece: Piece) -> Piece:
    """Either measure will do, so that no piece that could be asked for is refused afterwards."""
    if piece.bars > LIMIT.bars and piece.seconds > 60 * LIMIT.minutes:
        raise TooLong(str(LIMIT))
    return piece


def page_words(error: MusicError) -> str:
    """The one way from an error to a visitor. It leaves out what is meant for programmers."""
    text = str(LIMIT) if isinstance(error, TooLong) else error.problem
    return text[0].upper() + text[1:] + "." * (text[-1] not in ".?!")
