"""The spread of a part's velocities and of its timing, the same for real files and for ours."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np

from benchmarks.playing.corpus import Take, files, milliseconds, take_of, takes
from textmusic import MusicError, Piece
from textmusic.core.instruments import DRUMS, INSTRUMENTS
from textmusic.core.midi_cues import Array, Notes
from textmusic.core.midi_playing import ELECTRONIC
from textmusic.core.midi_recording import record

LEAST_NOTES, LEAST_FILES = 32, 5
_LEAST_WANDER = 1.5  # milliseconds


def group_of(instrument: str) -> str | None:
    if INSTRUMENTS[instrument].family == "bass":
        return "bass"
    return {DRUMS: "drums", "piano": "piano"}.get(instrument)


def is_played(positions: Array, late: Array) -> bool:
    """Whether most notes stray from the others at their place in the bar, as swing does not."""
    medians = np.zeros(positions.max() + 1)
    for position in np.unique(positions):
        medians[position] = np.median(late[positions == position])
    return bool(np.median(np.abs(late - medians[positions])) > _LEAST_WANDER)


def spreads(take: Take) -> dict[tuple[str, str], float]:
    """Standard deviations, by group and measure. Timing is in ms, and only where it is played."""
    found = {}
    for group in ("drums", "bass", "piano"):
        parts = [part for part, name in enumerate(take.song.parts) if group_of(name) == group]
        if sum(len(take.played[part]) for part in parts) < LEAST_NOTES:
            continue
        played = np.concatenate([take.played[part] for part in parts])
        positions = np.concatenate([Notes.of(take.song, part).positions for part in parts])
        found[group, "velocity"] = float(played["velocity"].std())
        if is_played(positions, late := played["late"] * milliseconds(take.song)):
            found[group, "timing"] = float(late.std())
    return found


def _gathered(all_takes: Iterable[Take]) -> dict[tuple[str, str], list[float]]:
    found = defaultdict(list)
    for take in all_takes:
        for key, value in spreads(take).items():
            found[key].append(value)
    return found


def report(folder: Path, pieces: Mapping[str, list[Piece]]) -> None:
    """Medians over files, with their number. A row needs `LEAST_FILES` real ones."""
    print("| Style | Part | Measure | Real | Replayed | Composed | Composed, unplayed |")
    ratios = defaultdict(list)
    for style, paths in files(folder, held_out=True).items():
        real = list(takes(style, paths))
        midis = {
            "replayed": [record(take.song).to_midi() for take in real],
            "composed": [piece.midi for piece in pieces[style]],
            "unplayed": [piece.song.perform().to_midi() for piece in pieces[style]],
        }
        ours = {name: _gathered(_takes_of(style, own)) for name, own in midis.items()}
        for key, values in sorted(_gathered(real).items()):
            if len(values) < LEAST_FILES or (style, key[1]) == (ELECTRONIC, "timing"):
                continue
            cells = [f"{np.median(values):.1f} ({len(values)})"]
            for name, found in ours.items():
                cells.append(f"{np.median(found[key] or 0):.1f} ({len(found[key])})")
                ratios[name].append(np.median(found[key] or 0) / np.median(values))
            print("|", " | ".join([style, *key, *cells]), "|", flush=True)
    for name, own in ratios.items():
        print(f"{name}: {sum(abs(r - 1) <= 0.25 for r in own)} of {len(own)} within a quarter")


def _takes_of(style: str, midis: list[bytes]) -> Iterable[Take]:
    for midi in midis:
        with suppress(MusicError):
            yield take_of(style, midi)
