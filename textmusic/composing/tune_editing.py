"""How written music is edited: in the text or document that it came in."""

from collections.abc import Sequence

from ..core.abc_score import Voice
from ..core.theory import MusicError
from ..edits import scores, songs, tunes
from ..edits.arranging import find_voice, tune_for_band
from ..edits.backed_piece import BackedPiece
from ..edits.playing import with_pedal
from ..edits.source import Source
from ..edits.tune_changes import Continuation, continuation
from ..engine.model import Decoding
from ..midi.timing import Timing
from ..pieces.piece import Piece
from ..pieces.score import ScorePiece

Parts = str | int | Sequence[str | int] | None


class TuneEdits:
    def extend(self, decoding: Decoding, piece: Piece, count: int) -> Piece:
        return appended(piece, continuation(decoding, piece.tune, count))

    def infill(
        self, decoding: Decoding, piece: Piece, first: int, last: int, parts: Parts, named: Parts
    ) -> Piece:
        names: Sequence[str | int | None]
        names = [parts] if parts is None or isinstance(parts, str | int) else list(parts)
        if isinstance(parts, str) and parts not in (voice.name for voice in piece.tune.voices):
            names = [name.strip() for name in parts.split(",")]
        chosen = find_voice(piece.tune, names[0] if names else None)
        if len(names) > 1 or chosen.is_drums:
            raise MusicError("in written music, one pitched voice is rewritten at a time")
        voice = [each is chosen for each in piece.tune.voices].index(True)
        if isinstance(piece, ScorePiece):
            return piece.with_musicxml(scores.infill(decoding, piece.content, first, last, voice))
        return piece.with_abc(tunes.infill(decoding, piece.abc, first, last, voice))

    def harmonize(self, decoding: Decoding, piece: Piece) -> Piece:
        if isinstance(piece, ScorePiece):
            return piece.with_musicxml(scores.harmonize(decoding, piece.content))
        return piece.with_abc(tunes.harmonize(decoding, piece.abc))

    def accompany(self, decoding: Decoding, piece: Piece) -> Piece:
        return _backed(decoding, piece, None)

    def restyle(self, decoding: Decoding, piece: Piece, melody: str | int | None) -> Piece:
        return _backed(decoding, piece, find_voice(piece.tune, melody))


def appended(piece: Piece, more: Continuation) -> Piece:
    if isinstance(piece, ScorePiece):
        return piece.with_musicxml(scores.extended(piece.content, more))
    return piece.with_abc(tunes.extended(piece.abc, more))


def _backed(decoding: Decoding, piece: Piece, only: Voice | None) -> Piece:
    document, harmony = tune_for_band(piece.tune, only)
    source = Source(document, Timing(document.performance), harmony)
    edit = songs.accompany(decoding, source)
    backed = BackedPiece(with_pedal(source, edit.data), piece, only)
    backed.new_tracks = edit.new_tracks
    return backed
