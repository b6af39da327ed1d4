"""Written music that a band was added to."""

from functools import cached_property

from ..core.abc_book import only_tune
from ..core.abc_notation import tune_text
from ..core.abc_score import Tune, Voice, played_bars
from ..midi.timing import Timing
from ..pieces.arrangement import Arrangement
from ..pieces.piece import MUSICXML_SUFFIXES, Piece
from ..pieces.score import ScorePiece
from ..pieces.tune import engraved
from .arranging import voice_name
from .backing import abc_with_band, fold, joined, score_with_band


class BackedPiece(Arrangement):
    """It plays as any arrangement does. As notation, it is the user's own, with staves added."""

    def __init__(self, data: bytes, written: Piece, only: Voice | None = None) -> None:
        """`only` is the one voice of `written` that was kept, if not all were."""
        super().__init__(data, written.inputs)
        self.written = written
        self.kept = written.tune.voices if only is None else [only]

    @cached_property
    def timing(self) -> Timing:
        return Timing(self.performance)

    @cached_property
    def band(self) -> list[Voice]:
        return fold(self.new_parts().tune, self.written.tune) if self.new_tracks else []

    @property
    def pace(self) -> float:
        """How many times faster it is than written: a prompt may ask for another tempo."""
        return round(self.performance.tempo_at(0) / self.written.performance.tempo_at(0), 4)

    @property
    def new_tempo(self) -> float | None:
        return None if self.pace == 1 else self.performance.tempo_at(0)

    @cached_property
    def tune(self) -> Tune:
        tune = joined(self.written.tune, self.kept, self.band, self.pace)
        tune.bars[0].tempo = tune.bars[0].tempo or self.new_tempo
        return tune

    @property
    def abc(self) -> str:
        if isinstance(self.written, ScorePiece):
            return tune_text(self.tune)
        if len(self.kept) < len(self.written.tune.voices):
            return only_tune(self.written.abc).header + tune_text(self.tune)
        return abc_with_band(self.written.abc, self.band, self.new_tempo, self.pace)

    def musicxml(self) -> str:
        voices = self.written.tune.voices
        # The top part has the marks that hold for all, so it cannot just be taken out.
        on_top = self.kept[0] is voices[0] and (voices[0].stave or (0,))[0] == 0
        melody_only = len(self.kept) < len(voices)
        if not isinstance(self.written, ScorePiece) or (melody_only and not on_top):
            return super().musicxml()
        text = self.written.content
        return score_with_band(text, self.band, self.new_tempo, self.pace, melody_only)

    def svg(self) -> str:
        return engraved(self)

    def left_out(self, suffix: str) -> list[str]:
        tune, lost = self.written.tune, self.written.left_out(suffix)
        repeats = len(played_bars(tune.bars, tune.order)) > len(tune.bars)
        if repeats and suffix.lower() in (".abc", ".svg", *MUSICXML_SUFFIXES):
            lost.append("what the band plays differently on a repeat")
        if len(self.kept) < len(tune.voices):
            lost.append(f"all your voices but {voice_name(self.kept[0]) or 'the melody'}")
            if suffix.lower() == ".abc":
                lost += self.written.left_out(".musicxml")  # it is written anew
        return lost
