"""A model under evaluation, with the data that it is measured on."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from random import Random
from typing import Any

from ..composer import Composer
from ..data.store import Prepared, Row, unpack_remi
from ..hub.song_remi import Song
from ..hub.theory_textmusic import MusicError
from ..piece import Piece
from ..training.bands import choose_band
from ..training.song_examples import window_start

EXCERPT_BARS = 16


@dataclass
class Subject:
    composer: Composer
    data: Prepared
    split: str
    limit: int
    prompts: Path | None = None

    @property
    def kind(self) -> str:
        return self.composer.model.kind

    def some(self, rows: list[Any]) -> list[Any]:
        return Random(0).sample(rows, min(self.limit, len(rows)))

    @cached_property
    def held_out(self) -> list[Row]:
        """A folder too small for the split is measured on what it has."""
        return self.data.rows(self.split) or self.data.rows("validation") or self.data.rows("train")

    @cached_property
    def cases(self) -> list[dict[str, Any]]:
        """Prompts and what they state; or, with no file of them, held-out captions."""
        if self.prompts is None:
            return [
                {"prompt": (row.captions or [row.caption])[0], "expect": {}}
                for row in self.some(self.held_out)
            ]
        lines = self.prompts.read_text("utf-8").splitlines()
        return [
            case for case in map(json.loads, filter(None, lines)) if case["format"] == self.kind
        ][: self.limit]

    def compose_all(self, **options: Any) -> list[Piece | None]:
        """A piece for each case, with seeds from 0. A failure is None, and still counts."""
        pieces: list[Piece | None] = []
        for seed, case in enumerate(self.cases):
            try:
                pieces.append(self.composer.compose(str(case["prompt"]), seed=seed, **options))
            except MusicError:
                pieces.append(None)
        return pieces

    @cached_property
    def pieces(self) -> list[Piece | None]:
        return self.compose_all()

    def song(self, row: Row) -> Song:
        return Song.unpack(
            unpack_remi(row.data)[1] if self.data.music_format == "remi" else row.data
        )

    def excerpts(self, row: Row, count: int = 1) -> list[Song]:
        """Sixteen bars from the start of a section, for a band as large as those in training."""
        song, rng = self.song(row), Random(row.id)
        starts = dict.fromkeys(window_start(song, "section", rng) for _ in range(count))
        return [
            choose_band(song.select(range(len(song.parts)), s, s + EXCERPT_BARS), rng, derive=False)
            for s in starts
        ]
