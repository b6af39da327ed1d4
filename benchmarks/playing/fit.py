"""Fit `textmusic/core/midi_tables.py` on the training split, and on the default sound font.

python -m benchmarks.playing.fit DATA/midi [--files 400]
"""

import argparse
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import brentq
from sklearn.linear_model import LogisticRegression

from benchmarks.playing.corpus import Take, files, milliseconds, takes
from benchmarks.playing.font import instrument_levels
from benchmarks.playing.spread import LEAST_NOTES, is_played
from textmusic.core import midi_tables
from textmusic.core.instruments import PERCUSSION
from textmusic.core.midi_cues import (
    JOINS,
    PLAYERS,
    SLURRED,
    VOICES,
    Array,
    Notes,
    band_cues,
    means_by,
    pedal_cues,
    player_of,
)
from textmusic.core.midi_performance import PAN, REVERB, TICKS_PER_QUARTER, VOLUME
from textmusic.core.midi_playing import PEDALLED, Ensemble, Model
from textmusic.core.midi_song import GRID
from textmusic.midi.arrange import step_lines

SOLO = {"drums": ("drums",), "piano": ("keys",)}  # styles of one player
_PRIOR_PARTS = 10  # as many parts as all styles together count for, beside a style's own
_RIDGE = 0.05  # parts' worth of notes, for a cue that is seldom seen
_VARIED = 2  # the least standard deviation of velocities that are not just one value
_HELD = 0.05  # the share of its length by which a slurred note may fall short
_MOST_PARTS = 100  # of a style and player, in the slow steps

Key = tuple[str, str]  # style and player


class Part(NamedTuple):
    take: Take
    notes: Notes
    played: Array

    @property
    def touch(self) -> Array:
        """What each velocity has beyond its level."""
        return self.played["velocity"] - (16 * self.notes.levels + 8) / self.played["loudness"]

    @property
    def late(self) -> Array:
        return self.played["late"] * milliseconds(self.take.song)


Values = Callable[[Part], tuple[Array, Array]]  # to explain: within bars, and between them


def parts_of(all_takes: list[Take]) -> dict[Key, list[Part]]:
    parts = defaultdict(list)
    for take in all_takes:
        for number, played in enumerate(take.played):
            if len(played) >= LEAST_NOTES and take.song.parts[number] != PERCUSSION:
                part = Part(take, Notes.of(take.song, number), played)
                parts[take.style, player_of(take.song, number)].append(part)
    return parts


def keys_of(styles: set[str]) -> list[Key]:
    return [(style, player) for style in sorted(styles) for player in SOLO.get(style, PLAYERS)]


def with_prior(own: list[Any], pooled: list[Any]) -> Array:
    """The mean of a style's parts, drawn towards that of all styles where they are few."""
    return (np.sum(own, 0) + _PRIOR_PARTS * np.mean(pooled, 0)) / (len(own) + _PRIOR_PARTS)


def _regression(part: Part, values: Values) -> tuple[Array, Array]:
    """The cues of notes within their bars and of bars within the part, and what they explain."""
    bars, (of_notes, of_bars) = part.notes.bars, values(part)
    _, firsts, groups, sizes = np.unique(bars, True, True, True)
    within = part.notes.cues - (np.add.reduceat(part.notes.cues, firsts) / sizes[:, None])[groups]
    target = of_notes - means_by(bars, of_notes) + means_by(bars, of_bars) - of_bars.mean()
    return np.column_stack([within, part.notes.bar_cues]), target


def _scatter(notes: Notes, left: Array) -> list[float]:
    """The sizes of habit, drift, chord and note in what the cues leave unexplained."""
    sizes = []
    for groups in (notes.positions * VOICES + notes.voices, notes.bars, notes.onsets):
        means = means_by(groups, left)
        sizes.append(float(means.std()))
        left = left - means
    return [*sizes, float(left.std())]


def fit_shapes(
    parts: Mapping[Key, list[Part]], keys: list[Key], values: Values
) -> dict[Key, Array]:
    """Ridge regression, in which each part counts once."""
    moments: dict[Key, list[Array]] = defaultdict(list)
    for key, own in parts.items():
        for cues, target in (_regression(part, values) for part in own):
            moments[key].append(cues.T @ np.column_stack([cues, target]) / len(target))
    rows = {}
    for style, player in keys:
        pooled = [each for key, own in moments.items() if key[1] == player for each in own]
        mean = with_prior(moments[style, player], pooled)
        ridge = _RIDGE / _PRIOR_PARTS * np.eye(len(mean))
        weights = np.linalg.solve(mean[:, :-1] + ridge, mean[:, -1])
        sizes = []
        for part in _enough(parts, (style, player)):
            cues, target = _regression(part, values)
            sizes.append(_scatter(part.notes, target - cues @ weights))
        rows[style, player] = 10 * np.append(weights, np.median(sizes, 0))
    return rows


def _enough(parts: Mapping[Key, list[Part]], key: Key) -> list[Part]:
    """A style's own parts, made up from the other bands' where they are too few."""
    own = parts.get(key, [])
    others = [
        p for (s, player), some in parts.items() if player == key[1] and s not in SOLO for p in some
    ]
    wanted = max(_PRIOR_PARTS - len(own), 0)
    return own + (others[:: max(len(others) // wanted, 1)][:wanted] if wanted else [])


def _velocities(band: Ensemble, notes: Notes, model: Model) -> Array:
    return band.velocities(notes, model)


def _lateness(band: Ensemble, notes: Notes, model: Model) -> Array:
    step = TICKS_PER_QUARTER // GRID
    played = band.struck(notes, model, notes.times * step, TICKS_PER_QUARTER)
    return (played / step - notes.times) * milliseconds(band.song)


def calibrated(
    row: Array, parts: list[Part], spread: float, play: Callable[[Ensemble, Notes, Model], Array]
) -> list[int]:
    """Scaled until these parts, as we play them, have the real ones' median `spread`."""
    chosen = [(Ensemble(part.take.song), part.notes) for part in parts[:_MOST_PARTS]]

    @cache
    def excess(gain: float) -> float:
        model = Model.of(gain * row)
        return float(np.median([play(band, notes, model).std() for band, notes in chosen])) - spread

    low, high = 0.3, 2.0
    gain = (
        low
        if excess(low) > 0
        else high
        if excess(high) < 0
        else brentq(excess, low, high, xtol=0.02)
    )
    return np.round(gain * row).astype(int).tolist()


def fit_touch(parts: Mapping[Key, list[Part]], keys: list[Key]) -> dict[Key, list[int]]:
    """The shape is that of parts whose velocities vary. The spread is that of all parts."""
    varied = {
        k: [p for p in own if p.played["velocity"].std() > _VARIED][:_MOST_PARTS]
        for k, own in parts.items()
    }
    rows = {}
    for key, row in fit_shapes(varied, keys, lambda p: (p.touch, p.played["velocity"])).items():
        own = _enough(parts, key)
        spread = np.median([part.played["velocity"].std() for part in own])
        rows[key] = calibrated(row, own, spread, _velocities)
    return rows


def fit_timing(played: Mapping[Key, list[Part]], keys: list[Key]) -> dict[Key, list[int]]:
    rows = {}
    for key, row in fit_shapes(played, keys, lambda p: (p.late, p.late)).items():
        own = _enough(played, key)
        rows[key] = calibrated(row, own, np.median([part.late.std() for part in own]), _lateness)
    return rows


def fit_legato(played: Mapping[Key, list[Part]]) -> dict[str, list[int]]:
    """Medians over parts, of the milliseconds that a note lasts past the next one's start.

    The tokens join notes that were only nearly joined, so a slur is fitted on those that were held.
    """
    overlaps: dict[tuple[str, int], list[float]] = defaultdict(list)
    for (_, player), own in played.items():
        for take, notes, rows in own:
            struck = np.minimum.reduceat(notes.times + rows["late"], notes.firsts)
            past = rows["end"] - struck[notes.joined]
            counts = (notes.joined >= 0) & (
                (notes.joins != SLURRED) | (past > -_HELD * notes.durations)
            )
            for join in JOINS:
                if len(chosen := past[counts & (notes.joins == join)]) >= 8:
                    overlaps[player, join].append(np.median(chosen) * milliseconds(take.song))
    return {own: [round(np.median(overlaps[own, join] or 0)) for join in JOINS] for own in PLAYERS}


def _pedalled(all_takes: list[Take]) -> Iterator[tuple[Take, list[int], Array]]:
    """Each keyboard that uses its pedal, with its parts and the pedal's steps."""
    for take in all_takes:
        for name in PEDALLED:
            parts = [part for part, own in enumerate(take.song.parts) if own == name]
            tracks = {int(track) for part in parts for track in take.played[part]["track"]}
            pedals = max((take.pedals[track] for track in sorted(tracks)), key=len, default=[])
            if len(pedals) >= 8:
                yield take, parts, pedals


def fit_pedal(all_takes: list[Take]) -> tuple[list[float], list[int]]:
    """Whether it is down for most of a bar, and how long after a bar line it rises and falls."""
    cues, down, delays = [], [], []
    for take, parts, pedals in _pedalled(all_takes):
        lines, own = step_lines([bar.meter for bar in take.song.bars]), pedal_cues(take.song, parts)
        held = np.clip(lines[:, None] - pedals[:, 0], 0, np.diff(pedals).T).sum(1)
        cues.append(own[own[:, 0] > 0])
        down.append((np.diff(held) > np.diff(lines) / 2)[own[:, 0] > 0])
        changes = np.column_stack([pedals[:-1, 1], pedals[1:, 0]])
        changes -= lines[np.abs(changes[:, :1] - lines).argmin(1), None]
        if len(near := changes[(np.abs(changes) < GRID).all(1)]):
            delays.append(np.median(near, 0) * milliseconds(take.song))
    model = LogisticRegression(fit_intercept=False).fit(np.vstack(cues), np.concatenate(down))
    return model.coef_[0].round(2).tolist(), np.median(delays, 0).round().astype(int).tolist()


def fit_styles(all_takes: list[Take]) -> dict[str, list[int]]:
    bands = [take for take in all_takes if take.style not in SOLO]
    cues = [band_cues(take.song.parts, take.song.tempo) for take in bands]
    model = LogisticRegression(C=0.3, fit_intercept=False, class_weight="balanced").fit(
        cues, [t.style for t in bands]
    )
    weights = np.round(10 * model.coef_).astype(int).tolist()
    return dict(zip(model.classes_.tolist(), weights, strict=True))


def fit_mix(parts: Mapping[Key, list[Part]], keys: list[Key]) -> dict[Key, list[int]]:
    """Medians over the parts that set each controller, and of pans, those off the centre."""

    def median(own: list[Part], message: bytes, centre: int = 0) -> int:
        settings = [part.take.settings[int(part.played["track"][0])] for part in own]
        values = [abs(each[message] - centre) for each in settings if message in each]
        return round(np.median([value for value in values if value or not centre] or 0))

    rows = {}
    for style, player in keys:
        own = _enough(parts, ("pop" if style in SOLO else style, player))
        rows[style, player] = [median(own, VOLUME), median(own, PAN, 64), median(own, REVERB)]
    return rows


def tables(all_takes: list[Take]) -> Iterator[tuple[str, str, Any]]:
    """Each one's name, what it holds, and its value."""
    parts, keys = parts_of(all_takes), keys_of({take.style for take in all_takes})
    played = {
        k: [p for p in own if is_played(p.notes.positions, p.late)] for k, own in parts.items()
    }
    del played["piano", "keys"]  # POP909 is quantized, and the few that are not miss their beats
    pedal, change = fit_pedal(all_takes)
    yield "STYLE", "A weight for each of `band_cues`.", fit_styles(all_takes)
    yield (
        "LEGATO",
        "Milliseconds past the next note, for each of `JOINS`.",
        fit_legato(played),
    )
    yield "PEDAL", "A weight for each of `pedal_cues`.", pedal
    yield "PEDAL_CHANGE", "Milliseconds after a bar line: up, and down.", change
    yield "MIX", "Volume, distance from the centre, and reverb.", fit_mix(parts, keys)
    yield "LEVELS", "See `midi_mix.note_energies`.", instrument_levels()
    yield "TOUCH", "See `midi_playing.Model`.", fit_touch(parts, keys)
    yield "TIMING", "The same.", fit_timing(played, keys)


def source(all_takes: list[Take]) -> str:
    lines = [
        '"""Written by `python -m benchmarks.playing.fit`, from real files. Do not edit."""',
        "",
    ]
    lines += ["# fmt: off", "# ruff: noqa: E501"]
    for name, comment, value in tables(all_takes):
        lines += ["", f"# {comment}"]
        if isinstance(value, dict):
            lines += [f"{name} = {{", *(f"    {k!r}: {row}," for k, row in value.items()), "}"]
        else:
            lines.append(f"{name} = {value}")
    return "\n".join(lines).replace("'", '"') + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="with lakh, pop909 and groove in it")
    parser.add_argument("--files", type=int, default=400, help="of each style")
    arguments = parser.parse_args()
    styles = files(arguments.folder, held_out=False).items()
    chosen = [take for each in styles for take in islice(takes(*each), arguments.files)]
    Path(midi_tables.__file__).write_text(source(chosen), "utf-8")


if __name__ == "__main__":
    main()
