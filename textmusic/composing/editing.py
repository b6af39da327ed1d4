"""Conducting an edit: read its prompt, have `edits` write it, report, and draw again if need be."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Protocol, Unpack

from ..core.prompt_names import mark_instruments
from ..core.request import Request
from ..core.theory import MusicError
from ..edits.parts import are_all
from ..engine.model import Decoding
from ..pieces.arrangement import Arrangement
from ..pieces.measure import instruments_of
from ..pieces.piece import Piece
from ..pieces.report import Item
from . import redraws
from .arrangement_editing import ArrangementEdits, report_timing, source_of
from .jobs import Job, read_edit
from .models import Models
from .options import EditOptions
from .tune_editing import Parts, TuneEdits

USUAL_EXTENSION = 8
REDRAWN_BARS = 16  # past which a band that misses its plan takes too long to write again
HARMONY_TEMPERATURE = 0.4  # chords are right or wrong more often than they are fresh or stale


class Edits(Protocol):
    """How one kind of piece is edited. Each call is one draw."""

    def extend(self, decoding: Decoding, piece: Piece, count: int) -> Piece: ...

    def infill(
        self, decoding: Decoding, piece: Piece, first: int, last: int, parts: Parts, named: Parts
    ) -> Piece:
        """`named` is the `instruments` option."""

    def harmonize(self, decoding: Decoding, piece: Piece) -> Piece: ...

    def accompany(self, decoding: Decoding, piece: Piece) -> Piece: ...

    def restyle(self, decoding: Decoding, piece: Piece, melody: str | int | None) -> Piece: ...


class Editor:
    """The edits that a `Composer` offers. Each returns a new piece, unlike any of `unlike`."""

    def __init__(self, models: Models, unlike: Sequence[Piece] = ()) -> None:
        self.models, self.unlike = models, unlike

    def _edits(self, piece: Piece) -> Edits:
        return TuneEdits() if piece.notated else ArrangementEdits(self.unlike)

    def extend(
        self,
        piece: Piece,
        bars: int | None = None,
        prompt: str = "",
        **options: Unpack[EditOptions],
    ) -> Piece:
        """Add `bars` bars (8 unless the prompt says), after finishing an incomplete last bar."""
        prompt = re.sub(r"(?i)\b(?:more|extra|further) (?=bars?\b|measures?\b)", "", prompt)
        job = read_edit(self.models[piece.kind], prompt, {**options, "bars": bars})
        count = _bars_to_add(piece, job.asked)
        job.asked = _about_parts(job.asked)
        edits = self._edits(piece)
        result = self._edit(
            job, piece, lambda: edits.extend(job.decoding, piece, count), extends=True
        )
        added = result.written_bars - piece.written_bars
        length = Item("length", f"{count} more bars", f"{added} more bars", added == count)
        result.report.items.insert(0, length)
        return result

    def infill(
        self,
        piece: Piece,
        bars: int | tuple[int, int] | str,
        prompt: str = "",
        parts: Parts = None,
        **options: Unpack[EditOptions],
    ) -> Piece:
        """Rewrite a tune's melody, or a band's `parts`.

        Args:
            bars: Counted from 1 and inclusive, or a MIDI piece's section, such as "last chorus".
        """
        first, last = first_and_last(piece, bars)
        job = read_edit(self.models[piece.kind], prompt, options)
        job.asked = _about_parts(job.asked)
        named = options.get("instruments") or _own_parts(piece, prompt)
        parts = None if are_all(parts) else parts

        def write() -> Piece:
            return self._edits(piece).infill(job.decoding, piece, first, last, parts, named)

        return self._edit(job, piece, write, must_change=True)

    def harmonize(self, piece: Piece, prompt: str = "", **options: Unpack[EditOptions]) -> Piece:
        """Put chord symbols on the melody. A MIDI piece gets a track that plays them."""
        if options.get("temperature") is None:
            options["temperature"] = HARMONY_TEMPERATURE
        options["check_copying"] = False
        job = read_edit(self.models["abc"], prompt, options)
        job.asked = replace(job.asked, lead_sheet=True, traits={})
        return self._edit(job, piece, lambda: self._edits(piece).harmonize(job.decoding, piece))

    def accompany(self, piece: Piece, prompt: str = "", **options: Unpack[EditOptions]) -> Piece:
        """Add parts to a MIDI piece, or arrange a tune for a band on its chord symbols."""
        job = read_edit(self.models["midi"], prompt, options)
        if job.decoding.request.instruments and not (
            _is_chart(piece) or re.search(r"(?i)\bband\b", prompt)
        ):
            job.decoding.asking(more_instruments=False)
        job.asked = _about_parts(job.asked)
        edits, insists = self._edits(piece), piece.bars <= REDRAWN_BARS
        return self._edit(job, piece, lambda: edits.accompany(job.decoding, piece), insists=insists)

    def restyle(
        self,
        piece: Piece,
        prompt: str = "",
        melody: str | int | None = None,
        **options: Unpack[EditOptions],
    ) -> Piece:
        """Keep the melody and the harmony, and write a new band. `melody` names its track."""
        job = read_edit(self.models["midi"], prompt, options)
        job.asked = _about_parts(job.asked)
        edits = self._edits(piece)
        return self._edit(job, piece, lambda: edits.restyle(job.decoding, piece, melody))

    def _edit(
        self,
        job: Job,
        source: Piece,
        write: Callable[[], Piece],
        must_change: bool = False,
        extends: bool = False,
        insists: bool = False,
    ) -> Piece:
        """The best draw of `write`. If it `insists`, an unmet item of its own is a fault."""
        notes = _keep_own_tempo(job, source)

        def faults(_: int, piece: Piece) -> float:
            own, piece.report = piece.report, job.report(piece)
            piece.report.items += own.items
            piece.report.notes += notes
            report_timing(piece, job.asked, at_end=extends)
            piece.report.notes += own.notes
            weight = redraws.unchanged(piece, source) if must_change else 0
            weight += sum(not item.met for item in own.items) if insists and job.constrain else 0
            weight += redraws.like_a_take(piece, source, self.unlike)
            new = piece.new_parts() if isinstance(piece, Arrangement) else piece
            if job.check_copying and (passages := self.models.copied(new, job.decoding.prompt)):
                comparable = source if source.kind == piece.kind else Piece(source.midi)
                held = self.models.copied(comparable)
                weight += redraws.copying(piece, redraws.beyond(passages, held))
            return weight

        return redraws.best_draws(1, lambda _: [write()], faults)[0]


def _is_chart(piece: Piece) -> bool:
    return not piece.notated and source_of(piece).is_chart


def _own_parts(piece: Piece, prompt: str) -> list[str] | None:
    """Those of a band that a prompt such as "rewrite the bass" points to."""
    if piece.notated or not prompt:
        return None
    marked, mentions = mark_instruments(prompt)
    pointed = re.findall(r"(?i)(?:\b(?:the|my|new|different)|\} and) \{(\d+)\}", marked)
    named = {name for number in pointed for name in mentions[int(number)].options}
    melody = ["melody"] * bool(re.search(r"(?i)\b(?:the|my|new|different) melody", prompt))
    return [*sorted(named & set(instruments_of(piece))), *melody] or None


def _keep_own_tempo(job: Job, source: Piece) -> list[str]:
    """A word such as "slow" sets the mood of an edit, and the tempo only of a tune without one."""
    if not job.asked.tempo_implied:
        return []
    unmarked = source.notated and not any(bar.tempo for bar in source.tune.bars)
    tempo = job.decoding.request.tempo if unmarked else None
    job.decoding.asking(tempo=tempo, tempo_implied=False)
    if unmarked:
        return []
    job.asked = replace(job.asked, tempo=None, tempo_implied=False)
    return ['the piece keeps its tempo: only a number, such as "at 80 BPM", changes it']


def first_and_last(piece: Piece, bars: int | tuple[int, int] | str) -> tuple[int, int]:
    if not isinstance(bars, str):
        return (bars, bars) if isinstance(bars, int) else bars
    if piece.notated:
        raise MusicError(f"in written music, give the bars by number, as in 5-8, and not {bars!r}")
    return piece.plan.bars_of(bars)


def _bars_to_add(piece: Piece, asked: Request) -> int:
    if asked.bars:
        return asked.bars
    if asked.seconds:
        return max(1, round(asked.seconds * piece.bars / piece.seconds))
    return USUAL_EXTENSION


def _about_parts(asked: Request) -> Request:
    """What can be measured in an edited piece, which holds the user's own parts and bars too."""
    return replace(
        asked,
        more_instruments=True,
        refused=(),
        bars=None,
        seconds=None,
        chords=(),
        pitch_range=None,
        traits={},
    )
