"""What the visitor has selected in the page, as the bars and parts of a revision."""

from ..core.theory import MusicError
from ..midi.reader import instrument_of
from ..pieces.arrangement import Arrangement
from ..pieces.piece import Piece
from ..pieces.stems import Stem
from ..rendering.playing import CHORD_TRACK
from ..revising.clauses import MELODY, Clause


def selected_parts(piece: Piece, places: list[int], words: Clause) -> list[str | int]:
    """As an edit knows them: written voices by name, and tracks by number."""
    stems = [stem for place, stem in enumerate(piece.stems()) if place in places]
    tracks = piece.performance.tracks
    if isinstance(piece, Arrangement):
        _refuse_other_parts(piece, stems, words)
        return [track + 1 for stem in stems for track in stem.tracks]
    voices = [stem for stem in stems if tracks[stem.tracks[0]].name != CHORD_TRACK]
    if not voices:
        raise MusicError(
            "chord symbols change for the whole tune at once: press Select none and ask for new"
            " chords, or type them in the ABC tab"
        )
    return [stem.name for stem in voices]


def _refuse_other_parts(piece: Arrangement, stems: list[Stem], words: Clause) -> None:
    """Or else "remove the drums" would remove a bass that is still selected."""
    playing = list(map(instrument_of, piece.performance.tracks))
    selected = {playing[track] for stem in stems for track in stem.tracks}
    for mention in words.mentions:
        meant = {piece.song.lead} if mention is MELODY else set(mention.options)
        if meant.intersection(playing) and not meant & selected:
            raise MusicError(
                f"your words name the {mention.name}, but another part is selected: press Select"
                " none, or leave the name out"
            )
