"""What the page asks of the server about a visitor's takes."""

import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import Base64Bytes, BaseModel, Field

from ..core.abc_book import excerpt, split_book
from ..core.limits import MAX_PROMPT_CHARACTERS
from ..core.prompt_title import title_for
from ..core.theory import MusicError
from ..files import decode_text, file_stem
from ..pieces.piece import Piece
from ..pieces.tune import WhichTune
from ..revising.clauses import Clause, read_clause
from . import downloads
from .jobs import Job
from .plan_form import PlanForm, form_of
from .pointing import selected_parts
from .routes import job, quick, slow
from .score import score
from .shelf import Shelved
from .studio import LIMIT, MAX_UPLOAD_BYTES, Studio, within_limit
from .timeline import timeline

LONGEST_PASSAGE = 16_000  # milliseconds
TITLE_LETTERS = 100
Json = dict[str, Any]
SAME_NAME: Json = {"name": None}  # as the take that it comes from
Count = Annotated[int, Field(ge=0)]


class Held(BaseModel):
    """A piece that the browser holds. It sends `packed` only if the server has forgotten `key`."""

    key: str
    packed: str | None = None


class Settings(BaseModel):
    """The page makes its fields from these. One that is left empty is up to the model."""

    seed: int | None = Field(None, title="Seed", ge=0, le=10**15)
    guidance: float | None = Field(None, title="Guidance", ge=1, le=5)
    temperature: float | None = Field(None, title="Temperature", ge=0.1, le=2)
    top_p: float | None = Field(None, title="Top-p", ge=0.5, le=1)


class Workbench:
    def __init__(self, studio: Studio) -> None:
        self.studio = studio

    @job
    def compose(self, job: Job, prompt: str, kind: str, settings: Settings) -> Json:
        if not prompt.strip():
            raise MusicError("describe the music first, or pick one of the examples")
        piece = self.studio.compose(prompt, kind, job.on_bar, **settings.model_dump())
        return self._take(piece)

    @job
    def follow_plan(self, job: Job, form: PlanForm, prompt: str, settings: Settings) -> Json:
        plan = form.plan(prompt)
        LIMIT.check(plan.bars)
        composer = self.studio.composers[form.kind]
        piece = composer.compose(plan, on_bar=job.on_bar, **settings.model_dump())
        return self._take(piece) | SAME_NAME

    @job
    def revise(
        self,
        job: Job,
        piece: Held,
        instruction: str,
        bars: tuple[int, int] | None,
        parts: list[int] | None,
        settings: Settings,
    ) -> Json:
        """`parts` are places in the timeline's list."""
        if not instruction.strip():
            raise MusicError("say what to change first")
        source = self._shelved(piece).piece
        words = read_clause(instruction[:MAX_PROMPT_CHARACTERS]) if bars or parts else Clause("")
        revised = self.studio.revise(
            source,
            instruction,
            job.on_bar,
            bars=None if words.places else bars,
            parts=selected_parts(source, parts, words) if parts else None,
            **settings.model_dump(),
        )
        if bars and words.places:
            revised.report.notes.append("your words name bars, so the selected ones were not used")
            return self._take(revised) | SAME_NAME | {"target": ""}
        return self._take(revised) | SAME_NAME

    @job
    def retype(self, job: Job, text: str) -> Json:
        if not re.search(r"(?m)^\s*K:", text):
            raise MusicError("ABC text needs a line with its key, such as K:G, before the notes")
        try:
            return self._take(within_limit(Piece.from_abc(text)))
        except WhichTune:
            raise MusicError("the text has several tunes: keep one, or open it as a file") from None

    @job
    def open(self, job: Job, name: str, data: Base64Bytes, place: Count | None = None) -> Json:
        """A take, or the titles in a tunebook, for the visitor to give the `place` of one."""
        if len(data) > MAX_UPLOAD_BYTES:
            raise MusicError(f"a file can have up to {MAX_UPLOAD_BYTES >> 20} MB")
        try:
            piece = Piece.from_bytes(data, suffix=Path(name).suffix.lower())
        except WhichTune:
            book = split_book(text := decode_text(data))
            if place is None or place >= len(book):
                return {"tunes": [f"{tune.number} {tune.title}".strip() for tune in book]}
            piece = Piece.from_abc(excerpt(text, book, book[place]))
        return self._take(within_limit(piece), Path(name).stem)

    @slow
    def view(self, piece: Held) -> Json:
        return self._view(self._shelved(piece))

    @slow
    def plan(self, piece: Held) -> Json:
        return form_of(self._shelved(piece).piece).model_dump()

    @quick
    def plan_in_key(self, form: PlanForm, key: str) -> Json:
        return form.in_key(key).model_dump()

    @slow
    def score(self, piece: Held, width: Annotated[int, Field(ge=240, le=2000)]) -> Json:
        return score(self._shelved(piece).piece, width)

    @quick
    def passage(
        self, piece: Held, tracks: set[int], start: Count, stop: Count, until: Count, chase: bool
    ) -> bytes:
        passages = self._shelved(piece).passages
        playing = [index for index in range(len(passages.tracks)) if index in tracks]
        return passages.wav(playing, start, min(stop, start + LONGEST_PASSAGE), until, chase)

    @slow
    def download(self, piece: Held, suffix: str) -> bytes:
        return downloads.contents(self._shelved(piece).piece, suffix)

    @slow
    def left_out(self, piece: Held, suffix: str) -> list[str]:
        return [] if suffix == downloads.STEMS else self._shelved(piece).piece.left_out(suffix)

    def _shelved(self, piece: Held) -> Shelved:
        return self.studio.shelf.get(piece.key, piece.packed)

    def _take(self, piece: Piece, called: str = "") -> Json:
        """What the browser stores, and the view, so that playing needs no other request first."""
        shelved = self.studio.shelf.put(piece)
        piece.report.notes += piece.warnings
        title = (piece.title or called or title_for(piece.report.prompt))[:TITLE_LETTERS]
        return {
            "piece": {"key": shelved.key, "packed": shelved.packed},
            "name": {"title": title or "Untitled", "file": file_stem(title) or "piece"},
            "report": piece.report.to_dict(),
            "view": self._view(shelved),
        }

    def _view(self, shelved: Shelved) -> Json:
        piece = shelved.piece
        pitched = any(not track.is_drums for track in piece.performance.tracks)
        meter, tempo = piece.meters[0], f"{piece.tempo:.0f} BPM"
        if not piece.notated and meter.pulse != 1:
            tempo += " in quarter notes"  # where a tune counts its meter's beats
        length = f"{piece.bars} bar{'s' * (piece.bars != 1)}"
        if piece.written_bars != piece.bars:
            length += f", {piece.written_bars} as written"
        facts = [str(piece.key)] * pitched + [str(meter), tempo, length]
        return timeline(shelved) | {"facts": facts, "abc": piece.abc if piece.notated else None}
