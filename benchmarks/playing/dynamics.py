"""Whether energy and arcs are heard in a file's velocities, with and without their swells."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from textmusic import Composer, Piece
from textmusic.core.midi_performance import Performance
from textmusic.core.midi_recording import record
from textmusic.core.midi_song import Song

BANDS = ("solo piano", "a string quartet", "rock", "trance", "soul", "an orchestral piece")
BARS = 16
PLAIN = 1.05  # of velocity, which is about a decibel

Bars = Sequence[int]


def gain(performance: Performance, weak: Bars, strong: Bars) -> float | None:
    """Velocity in the `strong` bars over that in the `weak`, of the tracks that play in both."""
    lines, ratios = performance.bar_lines()[0], []
    for track in performance.tracks:
        starts, _, _, velocities = np.array(track.notes).reshape(-1, 4).T
        bars = np.searchsorted(lines, starts, "right") - 1
        below, above = (velocities[np.isin(bars, own)] for own in (weak, strong))
        if len(below) and len(above):
            ratios.append(above.mean() / below.mean())
    return float(np.mean(ratios)) if ratios else None


def _row(name: str, cases: Iterable[tuple[Song, Bars, Bars]]) -> None:
    with_swells, without = [], []
    for song, *bars in cases:
        flat = replace(song, bars=[replace(bar, swell=0) for bar in song.bars])
        with_swells.append(gain(record(song), *bars) or 1)
        without.append(gain(record(flat), *bars) or 1)
    cells = (
        f"{np.median(own) - 1:+.0%}, {sum(g >= PLAIN for g in own)} of {len(own)}"
        for own in (with_swells, without)
    )
    print(f"| {name} |", " | ".join(cells), "|", flush=True)


def composed(composer: Composer, seed: int) -> dict[str, list[Piece]]:
    return {
        word: composer.compose([f"{band} that {word}" for band in 2 * BANDS], bars=BARS, seed=seed)
        for word in ("builds", "fades")
    }


def _named(song: Song, name: str) -> Bars:
    return [index for span, bars in song.section_bars() if span.name == name for index in bars]


def report(pieces: Sequence[Piece], arcs: Mapping[str, Sequence[Piece]]) -> None:
    """A piece whose plan missed the prompt's word counts too."""
    print("| Median gain, and pieces with 5% or more | Played | Without swells |")
    songs = ((p.song, _named(p.song, "verse"), _named(p.song, "chorus")) for p in pieces)
    _row("Chorus over verse", (case for case in songs if all(case)))
    first, last = range(BARS // 3), range(BARS - BARS // 3, BARS)
    _row("Builds: last third over first", ((p.song, first, last) for p in arcs["builds"]))
    _row("Fades: first third over last", ((p.song, last, first) for p in arcs["fades"]))
