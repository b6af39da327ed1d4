"""Music to text, for any piece that can be read."""

from collections import Counter
from typing import TYPE_CHECKING

from ..captions.tune import describe_tune, measure_tune
from ..captions.tune_context import tune_context
from ..core.abc_normalize import loose_sheet, normalize
from ..core.theory import MusicError

if TYPE_CHECKING:
    from .piece import Piece


def describe(piece: "Piece") -> str:
    if piece.kind == "midi":
        from ..captions.song import describe_song

        return describe_song(piece.heard.song)
    repairs: Counter[str] = Counter()
    try:
        sheet = normalize(piece.tune, repairs, shortest=1)
    except MusicError:
        sheet = None
    if sheet is None or sheet.played != piece.bars:
        sheet = loose_sheet(piece.tune)
    context = tune_context(piece.tune, "", {})
    text = describe_tune(measure_tune(sheet, context, bars=piece.bars), context)
    voices = len(piece.tune.voices)
    return f"{text} It has {voices} voices." if voices > 1 else text
