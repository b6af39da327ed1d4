"""What the page asks of the server for the listening tests.

Which side is which never leaves the server before the vote.
"""

from functools import cached_property
from random import SystemRandom
from secrets import token_hex
from typing import Any, Literal

from ..core.theory import MusicError
from ..data.store import Row
from ..listening.pairs import Pair, machine_pair, settings_pair
from ..listening.real_music import real_rows
from .jobs import Job
from .recent import Recent
from .routes import job, slow
from .studio import KINDS, Studio, within_limit

PROMPTS = {
    "Tune": [
        "A lively Irish jig in D major",
        "A slow Scottish air in E minor, with chords",
        "Klezmer freylekh, lead sheet, AABB",
    ],
    "Band": [
        "Slow soul ballad in F minor, organ, bass and drums",
        "Funk at 104 BPM with clean guitar, slap bass, brass and drums",
        "Calm solo piano waltz",
    ],
}
OPEN_PAIRS = 256
Side = Literal[0, 1]


class ListeningRoom:
    def __init__(self, studio: Studio) -> None:
        self.studio, self.pairs = studio, Recent[Pair](OPEN_PAIRS)

    @cached_property
    def rows(self) -> list[Row]:
        return real_rows(self.studio.listening_folder)

    @job
    def settings_pair(self, job: Job, kind: Literal["Tune", "Band"]) -> dict[str, str]:
        rng, composer = SystemRandom(), self.studio.composers[KINDS[kind]]
        pair = settings_pair(composer, rng.choice(PROMPTS[kind]), rng)
        return {"pair": self._opened(pair), "prompt": pair.prompt}

    @job
    def machine_pair(self, job: Job, kind: None) -> dict[str, str]:
        rng = SystemRandom()
        row = rng.choice(self.rows)
        composer = self.studio.composers["abc" if isinstance(row.music, str) else "midi"]
        return {"pair": self._opened(machine_pair(composer, row, rng))}

    @slow
    def pair_audio(self, pair: str, side: Side) -> bytes:
        return within_limit(self._pair(pair).pieces[side]).wav()

    @slow
    def settings_vote(self, pair: str, adherence: Side | None, preference: Side | None) -> Any:
        return self._vote(self._pair(pair, "settings"), adherence=adherence, preference=preference)

    @slow
    def machine_vote(self, pair: str, guess: Side | None) -> Any:
        own = self._pair(pair, "machine")
        return self._vote(own, guess=guess) | {"machine": own.secret["machine"]}

    def _vote(self, pair: Pair, **answers: int | None) -> dict[str, Any]:
        """Only a pair's first vote counts. Sending it again is another try at saving it."""
        if pair.unvoted.acquire(blocking=False):
            self.studio.ballot_box.cast(pair.secret | answers)
        return {"saved": self.studio.ballot_box.save()}

    def _opened(self, pair: Pair) -> str:
        self.pairs.put(name := token_hex(16), pair)
        return name

    def _pair(self, name: str, test: str | None = None) -> Pair:
        pair = self.pairs.get(name)
        if pair is None or test not in (None, pair.secret["test"]):
            raise MusicError("the studio no longer has this pair: ask for the next one")
        return pair
