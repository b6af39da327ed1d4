"""Which tracks of a file a user means."""

import re
from collections.abc import Iterable, Sequence

from ..core.midi_performance import Performance, Track
from ..core.prompt_band import parse_instruments
from ..core.theory import MusicError
from ..midi.listen import listen
from ..midi.reader import instrument_of

Parts = str | int | Sequence[str | int]


def track_list(tracks: Sequence[Track], indices: Iterable[int]) -> str:
    """Each by the number and the name that a user can give for it, with its instrument."""
    named = (
        (f"{i + 1} {tracks[i].name}".strip(), instrument_of(tracks[i])) for i in sorted(indices)
    )
    return "; ".join(f"{name} ({instrument or 'effects'})" for name, instrument in named)


def find_parts(performance: Performance, parts: Parts | None) -> list[int]:
    """Tracks by name, by instrument, by number from 1, or as "melody". None is all of them."""
    tracks = performance.tracks
    if parts is None:
        return list(range(len(tracks)))
    wanted = (
        re.split(r"\s*,\s*", parts.strip())
        if isinstance(parts, str)
        else [parts]
        if isinstance(parts, int)
        else parts
    )
    found: list[int] = []
    for name in (str(part).casefold() for part in wanted):
        matches = [
            i for i, track in enumerate(tracks) if name in (track.name.casefold(), str(i + 1))
        ]
        if not matches and name == "melody":
            matches = [index for index in [listen(performance).melody] if index is not None]
        try:
            matches = matches or [
                i
                for i, t in enumerate(tracks)
                if instrument_of(t) in sum(parse_instruments([name]), ())
            ]
        except MusicError:
            matches = []
        if not any(instrument_of(tracks[index]) for index in matches):
            known = track_list(tracks, range(len(tracks)))
            raise MusicError(f"no part {name!r}: the piece has {known}")
        found += matches
    if not found:
        raise MusicError("no parts were named")
    return found
