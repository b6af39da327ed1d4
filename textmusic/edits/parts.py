"""Which parts of a file a user means."""

import re
from collections.abc import Iterable, Sequence

from ..core.midi_performance import Track
from ..core.prompt_names import look_up
from ..core.theory import MusicError
from ..midi.reader import instrument_of
from .players import Note, Player, melody_of
from .source import Source

Parts = str | int | Sequence[str | int]


def track_list(tracks: Sequence[Track], indices: Iterable[int]) -> str:
    """Each by the number and the name that a user can give for it, with its instrument."""
    named = (
        (f"{i + 1} {tracks[i].name}".strip(), instrument_of(tracks[i])) for i in sorted(indices)
    )
    return "; ".join(f"{name} ({instrument or 'effects'})" for name, instrument in named)


def are_all(parts: Parts | None) -> bool:
    return parts is None or (isinstance(parts, str) and parts.strip().casefold() == "all")


def find_players(source: Source, players: Sequence[Player], parts: Parts | None) -> list[Player]:
    """By track name, by instrument, by track number from 1, or as "melody"."""
    if parts is None or are_all(parts):
        return list(players)
    tracks = source.document.performance.tracks
    names = [parts] if isinstance(parts, str | int) else parts
    if isinstance(parts, str) and not _tracks_called(tracks, parts):
        names = re.split(r"\s*(?:,|\band\b)\s*", parts.strip())
    chosen = {
        note for name in names if name != "" for note in _notes_of(source, players, str(name))
    }
    if not chosen:
        raise MusicError("no parts were named")
    return [own for player in players if (own := player.only(chosen.__contains__)).notes]


def _tracks_called(tracks: Sequence[Track], name: str) -> list[int]:
    return [
        i
        for i, track in enumerate(tracks)
        if name.casefold() in (track.name.casefold(), str(i + 1))
    ]


def _notes_of(source: Source, players: Sequence[Player], name: str) -> list[Note]:
    tracks = source.document.performance.tracks
    called, mention = _tracks_called(tracks, name), look_up(name)
    if called:
        found = [player.only(lambda note: note.track in called) for player in players]
    elif name.casefold() == "melody":
        found = list(filter(None, [melody_of(source, players)]))
    else:
        found = [player for player in players if mention and player.instrument in mention.options]
    if not (notes := [note for player in found for note in player.notes]):
        raise MusicError(
            f"no part {name!r}: the piece has {track_list(tracks, range(len(tracks)))}"
        )
    return notes
