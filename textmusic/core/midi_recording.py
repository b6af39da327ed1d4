"""A song as a DAW gets it: played by its band, and mixed."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .midi_cues import player_of
from .midi_grid import nearest_ticks
from .midi_mix import Balance, set_up
from .midi_performance import TICKS_PER_QUARTER, Origin, Performance, PlayedNote, Track
from .midi_playing import Ensemble
from .midi_song import Song

_CENTRED = ("drums", "bass", "melody")


def record(song: Song, quantize: bool | None = None, first_bar: int | None = None) -> Performance:
    """`first_bar` marks a bar of a stream, whose faders must stay where the last bar had them."""
    band, (performance, lines) = Ensemble(song, quantize, first_bar or 0), song.conducted()
    players = song.players()
    tracks = [part_track(band, part, lines) for part in range(len(song.parts))]
    for parts in players:
        pedals = band.pedals(parts, lines)
        for part in parts:
            tracks[part].pedals = pedals
    if song.lead_part is not None and first_bar is None:
        balance = Balance(tracks[song.lead_part], lines, song.tempo / 60 * performance.resolution)
        _bring_out(balance, tracks, next(own for own in players if song.lead_part in own))
    for parts in players:
        notes = one_player([tracks[part].notes for part in parts])
        performance.tracks.append(replace(tracks[parts[0]], notes=notes))
    return performance


def part_track(band: Ensemble, part: int, lines: Sequence[int]) -> Track:
    track = mixed_track(band, part)
    track.notes = cut_off(band.notes(part, lines), lines[-1])
    return track


def mixed_track(band: Ensemble, part: int) -> Track:
    """With no notes yet. A band's backing parts take the left and the right in turn."""
    song, players = band.song, band.song.players()
    first = next(parts[0] for parts in players if part in parts)
    firsts = [parts[0] for parts in players if parts[0] != song.lead_part]
    aside = [number for number in firsts if player_of(song, number) not in _CENTRED]
    side = 1 - 2 * (aside.index(first) % 2) if first in aside and len(players) > 1 else 0
    track = replace(song.track_of(part), origin=Origin.GRID)
    set_up(track, band.style, player_of(song, first), side)
    return track


def one_player(hands: Sequence[list[PlayedNote]]) -> list[PlayedNote]:
    """A key that both hands are given at one moment is struck once, as hard and long as either."""
    if len(hands) == 1:
        return hands[0]
    notes = [note for hand in hands for note in hand]
    places = nearest_ticks(np.array([note.start for note in notes]), TICKS_PER_QUARTER).tolist()
    struck: dict[tuple[int, int], PlayedNote] = {}
    for place, note in zip(places, notes, strict=True):
        if (first := struck.setdefault((place, note.pitch), note)) is not note:
            end, velocity = max(first.end, note.end), max(first.velocity, note.velocity)
            struck[place, note.pitch] = first._replace(end=end, velocity=velocity)
    return list(struck.values())


def cut_off(notes: Sequence[PlayedNote], end: int) -> list[PlayedNote]:
    return [n if n.end <= end else n._replace(end=end) for n in notes if n.start < end]


def _bring_out(balance: Balance, tracks: list[Track], own: list[int]) -> None:
    """`own` are the parts of the melody's player, of which the melody is the first."""
    backing = [track for part, track in enumerate(tracks) if part not in own]
    for part in own[1:]:
        balance.voice(tracks[part])
    balance.raise_melody(backing)
    balance.lower(backing)
