"""The edits of a MIDI piece, and what their reports say of its beat and tempo."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..core.request import Request
from ..core.theory import MusicError
from ..edits import chord_track, songs
from ..edits.parts import Parts, find_players
from ..edits.players import players_of
from ..edits.playing import with_pedal
from ..edits.source import Edited, Source
from ..engine.model import Decoding
from ..midi.timing import Beat
from ..pieces.arrangement import Arrangement
from ..pieces.piece import Piece
from ..pieces.report import Item


@dataclass
class ArrangementEdits:
    unlike: Sequence[Piece] = ()  # other takes, which new notes have to differ from

    def extend(self, decoding: Decoding, piece: Piece, count: int) -> Piece:
        return edited(piece, songs.extend(decoding, source_of(piece, self.unlike), count))

    def infill(
        self,
        decoding: Decoding,
        piece: Piece,
        first: int,
        last: int,
        parts: Parts | None,
        named: Parts | None,
    ) -> Piece:
        source = source_of(piece, self.unlike)
        if not 1 <= first <= last <= piece.bars:
            raise MusicError(
                f"cannot rewrite bars {first} to {last}: the piece has {piece.bars} bars"
            )
        chosen = find_players(source, players_of(source), named if parts is None else parts)
        return edited(piece, songs.infill(decoding, source, range(first - 1, last), chosen))

    def harmonize(self, decoding: Decoding, piece: Piece) -> Piece:
        result = edited(piece, chord_track.harmonize(decoding, source_of(piece, self.unlike)))
        if not any(track.chords for track in result.performance.tracks):
            raise MusicError("the piece has too few notes to put chords to")
        return result

    def accompany(self, decoding: Decoding, piece: Piece) -> Piece:
        return edited(piece, songs.accompany(decoding, source_of(piece, self.unlike)))

    def restyle(self, decoding: Decoding, piece: Piece, melody: str | int | None) -> Piece:
        source = source_of(piece, self.unlike)
        named = [] if melody is None else find_players(source, players_of(source), melody)
        track = min(note.track for player in named for note in player.notes) if named else None
        return edited(piece, songs.restyle(decoding, source, track))


def source_of(piece: Piece, unlike: Sequence[Piece] = ()) -> Source:
    assert isinstance(piece, Arrangement)
    takes = [take.heard.song for take in unlike]
    return Source(piece.document, piece.timing, composed=piece.composed, unlike=takes)


def edited(piece: Piece, edit: Edited) -> Piece:
    result = piece.with_midi(with_pedal(source_of(piece), edit.data))
    assert isinstance(result, Arrangement)
    result.new_tracks = edit.new_tracks
    result.report.notes += edit.remarks
    result.report.items += edit.items
    return result


def report_timing(piece: Piece, asked: Request, at_end: bool) -> None:
    """Say where the beat came from. The tempo is the playing's: its usual one, or its last."""
    if not isinstance(piece, Arrangement):
        return
    report, timing = piece.report, piece.timing
    usual = piece.heard.song.tempo
    if timing.beat is Beat.NONE:
        found = f"no steady beat was found, so new notes keep to the file's {usual:.4g} BPM"
        report.items.append(Item("beat", "new notes in time with the playing", found, False))
    elif timing.beat is Beat.FOUND:
        report.notes.append(
            "the file's beats are not where the playing has them: new notes and bar numbers"
            f" follow the playing, at about {usual:.0f} BPM in {piece.meters[0]}"
        )
    if asked.tempo:
        low, high = asked.tempo
        last = timing.performance.tempo_at(timing.performance.end)
        tempo = (last if at_end else usual) / (asked.beat or 1)
        wanted = f"{low} BPM" if low == high else f"{low} to {high} BPM"
        item = Item("tempo", wanted, f"{tempo:.4g} BPM", low - 0.05 <= tempo <= high + 0.05)
        report.items = [item if old.name == "tempo" else old for old in report.items]
