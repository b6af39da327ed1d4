"""The edits that only written music has: ornaments, a second voice, and variations."""

from dataclasses import replace
from typing import Unpack

from ..core.abc_traits import PIPING
from ..core.request import Request
from ..core.theory import MusicError
from ..edits import score_additions, tune_additions
from ..edits.tune_ornaments import fits_the_chanter, new_ornaments
from ..edits.tune_seconds import second_voice
from ..edits.tune_variations import variation
from ..engine.model import Decoding
from ..pieces.piece import Piece
from ..pieces.report import Item
from ..pieces.score import ScorePiece
from .editing import Editor
from .jobs import Job, read_edit
from .options import EditOptions
from .tune_editing import appended


class TuneEditor(Editor):
    def ornament(self, piece: Piece, prompt: str = "", **options: Unpack[EditOptions]) -> Piece:
        """Add grace notes, signs and slurs to the melody. Those that it has stay."""
        if options.get("top_p") is None:  # an ornament is the unlikely choice on almost every note
            options["top_p"] = 1
        job = self._tune_job(piece, prompt, options, "ornament")
        traits = job.asked.traits
        if traits.get("ornaments") == "none" and traits.get("slurs", "none") == "none":
            raise MusicError("the prompt refuses ornaments, and asks for no slurs")
        # A slur over words means one syllable, and a player's own slurs are their bowing.
        bound = any(note.lyrics or note.slurs_opened for note in piece.tune.voices[0].notes())
        slurs = "none" if bound else traits.get("slurs", "light")
        job.decoding.asking(traits={"ornaments": "full", **traits, "slurs": slurs})
        job.asked = replace(job.asked, traits={n: v for n, v in traits.items() if n == "signs"})
        edited = self._edit(job, piece, lambda: _ornamented(job.decoding, piece), must_change=True)
        before, after = (_ornament_counts(each) for each in (piece, edited))
        added = ", ".join(f"{after[name] - before[name]} {name}" for name in before)
        edited.report.items.insert(0, Item("added", "ornaments", added, after != before))
        if bound and traits.get("slurs", "none") != "none":
            found = "the melody has words or slurs of its own"
            edited.report.items.append(Item("slurs", "slurs", found, False))
        return edited

    def second_voice(self, piece: Piece, prompt: str = "", **options: Unpack[EditOptions]) -> Piece:
        """Add a stave under the melody: a close harmony, unless the prompt asks for a bass."""
        job = self._tune_job(piece, prompt, options, "add a second voice to")
        if len(piece.tune.voices) > 1:
            raise MusicError(f"the piece has {len(piece.tune.voices)} voices already")
        traits = {"second": job.asked.traits.get("second", "close")}
        job.decoding.asking(traits={**job.asked.traits, **traits})
        job.asked = replace(job.asked, traits=traits)
        return self._edit(job, piece, lambda: _seconded(job.decoding, piece))

    def vary(
        self, piece: Piece, strain: int = 1, prompt: str = "", **options: Unpack[EditOptions]
    ) -> Piece:
        """Add a variation after the tune, on its strain of this number, counted from 1."""
        job = self._tune_job(piece, prompt, options, "vary")
        job.asked = replace(job.asked, traits={})

        def write() -> Piece:
            return appended(piece, variation(job.decoding, piece.tune, strain))

        edited = self._edit(job, piece, write)
        added = edited.written_bars - piece.written_bars
        found = f"{added} bars on strain {strain}"
        edited.report.items.insert(0, Item("variation", f"strain {strain}", found, added > 0))
        return edited

    def _tune_job(self, piece: Piece, prompt: str, options: EditOptions, action: str) -> Job:
        if not piece.notated:
            raise MusicError(f"cannot {action} a MIDI piece: convert it to ABC or MusicXML first")
        if not any(note.pitches for note in piece.tune.voices[0].notes()):
            raise MusicError("the first voice has no notes")
        job = read_edit(self.models["abc"], prompt, options)
        if not job.decoding.model.vocabulary.has_plans:
            raise MusicError(f"this model is too old to {action} a tune: train it further")
        job.asked = Request(traits=job.asked.traits, unheeded=job.asked.unheeded)
        return job


def finished(decoding: Decoding, piece: Piece) -> Piece:
    """A composed tune, with the gracing and the second voice that its traits ask for."""
    traits, model = decoding.request.traits, decoding.model
    if not (piece.notated and model.format.edits):
        return piece
    if traits.get("ornaments") == PIPING and fits_the_chanter(piece.tune):
        piece = _ornamented(decoding, piece)
    return (
        _seconded(decoding, piece) if "second" in traits and model.vocabulary.has_plans else piece
    )


def _ornamented(decoding: Decoding, piece: Piece) -> Piece:
    added = new_ornaments(decoding, piece.tune)
    if isinstance(piece, ScorePiece):
        return piece.with_musicxml(score_additions.with_ornaments(piece.content, added))
    return piece.with_abc(tune_additions.with_ornaments(piece.abc, added))


def _seconded(decoding: Decoding, piece: Piece) -> Piece:
    voice = second_voice(decoding, piece.tune)
    if isinstance(piece, ScorePiece):
        return piece.with_musicxml(score_additions.with_voice(piece.content, voice))
    return piece.with_abc(tune_additions.with_voice(piece.abc, voice))


def _ornament_counts(piece: Piece) -> dict[str, int]:
    notes = list(piece.tune.voices[0].notes())
    return {
        "graced notes": sum(bool(note.graces) for note in notes),
        "signs": sum(len(note.marks) for note in notes),
        "slurs": sum(note.slurs_opened for note in notes),
    }
