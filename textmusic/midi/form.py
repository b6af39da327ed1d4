"""The sections of a song, found from what returns in it and from where its texture changes."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from string import ascii_uppercase

import numpy as np

from ..core.instruments import DRUMS, UNPITCHED
from ..core.midi_song import Song, Span, bar_steps, notes_of
from ..core.plan_energy import fullness
from ..core.plan_forms import section_letters
from .quantize import Array

LONGEST_SECTION = 16
MOST_BARS = 512  # compared at once, since each is compared with every other
REACH = 4  # bars on each side of a boundary that are compared
# What it costs to open a section of so many bars, in standard deviations of novelty.
LENGTH_COSTS = {8: 0.0, 4: 0.9, 16: 1.2, 12: 1.5, 6: 1.5, 10: 1.4, 9: 1.2, 7: 1.8, 5: 1.9, 2: 2.2}
ODD_LENGTH_COST, BOUNDARY_COST = 2.6, 0.35
SIGN_WEIGHTS = (1.0, 1.0, 0.5, 0.5)  # returns, texture, breaths and crash cymbals
_MARKER = re.compile(r"(?i:(intro|verse|pre.?chorus|chorus|bridge|solo|break|outro)[ \d]*)|([A-Z])")
CRASHES = (49, 55, 57)
SAME_LETTER = 0.62  # the likeness at which two sections are the same music


def find_sections(song: Song) -> list[Span]:
    spans: list[Span] = []
    for start in range(0, len(song.bars), MOST_BARS):
        spans += _sections(song.select(range(len(song.parts)), start, start + MOST_BARS))
    return spans


def marked_sections(markers: Sequence[tuple[int, str]], bar_lines: Sequence[int]) -> list[Span]:
    """The sections that a file's own markers name, such as "Verse 2" or "B". It takes two."""
    starts: dict[int, tuple[str, str]] = {}
    for tick, text in markers:
        bar = int(np.abs(np.array(bar_lines) - tick).argmin())
        if (match := _MARKER.fullmatch(text.strip())) and bar < len(bar_lines) - 1:
            name = re.sub("^pre.*", "pre-chorus", (match[1] or "theme").lower())
            starts[bar] = name, match[2] or name
    if len(starts) < 2:
        return []
    marked = sorted(({0: ("intro", "intro")} | starts).items())
    stops = [bar for bar, _ in marked[1:]] + [len(bar_lines) - 1]
    letters = section_letters([label for _, (_, label) in marked])
    return [
        Span(name, letter, stop - start)
        for (start, (name, _)), letter, stop in zip(marked, letters, stops, strict=True)
    ]


def _sections(song: Song) -> list[Span]:
    if len(song.bars) < 3 * REACH:
        return [Span("theme", "A", len(song.bars))]
    song = _without_pickups(song)
    likeness = _likeness(song)
    signs = (_return_novelty(likeness), _texture_novelty(song), _breaths(song), _crashes(song))
    edges = _best_edges(np.dot(SIGN_WEIGHTS, [_standard(sign) for sign in signs]))
    stretches = [range(start, stop) for start, stop in pairwise(edges)]
    letters = _letters(likeness, stretches)
    names = _names(song, stretches, letters)
    return list(map(Span, names, letters, map(len, stretches)))


def _without_pickups(song: Song) -> Song:
    """A part that enters late in a bar is leading into the next one."""
    trimmed = song.select(range(len(song.parts)))
    for bar in trimmed.bars:
        late = bar_steps(bar.meter) // 2
        bar.phrases = [phrase if phrase and phrase[0] < late else b"" for phrase in bar.phrases]
    return trimmed


def _unit(rows: Array) -> Array:
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-9)


def _standard(values: Array) -> Array:
    return (values - values.mean()) / (values.std() + 1e-9)


def _likeness(song: Song) -> Array:
    """[bar, bar]: how alike in harmony and melody, from 0 to 1, whatever their keys."""
    count, lead = len(song.bars), song.lead_part
    harmony, melody = np.zeros((count, 24)), np.zeros((count, 16 * 12 + 1))
    pitched = not set(song.parts) <= set(UNPITCHED)
    for index, bar in enumerate(song.bars):
        shift = 7 * bar.key.signature
        for half, chord in enumerate(bar.chords):
            for place, tone in enumerate(chord.pitch_classes[:3] if chord else ()):
                harmony[index, 12 * half + (tone - shift) % 12] = 1 if place else 2
        line = bar.phrases[lead] if lead is not None else b"".join(bar.phrases)
        melody[index, -1] = not line  # two rests are alike
        for position, pitch, _, _ in notes_of(line):
            melody[index, position // 6 % 16 * 12 + (pitch - shift * pitched) % 12] = 1
    harmony, melody = _unit(harmony), _unit(melody)
    return (harmony @ harmony.T + melody @ melody.T) / 2 if pitched else melody @ melody.T


def _contrast(rows: Array, reach: int) -> Array:
    """For each bar line, the distance between the mean rows before it and after it."""
    totals = np.vstack([np.zeros(rows.shape[1]), rows.cumsum(0)])
    lines = np.arange(len(rows) + 1)
    first, last = np.maximum(lines - reach, 0), np.minimum(lines + reach, len(rows))
    before = (totals - totals[first]) / np.maximum(lines - first, 1)[:, None]
    after = (totals[last] - totals) / np.maximum(last - lines, 1)[:, None]
    distances = np.linalg.norm(after - before, axis=1)
    distances[[0, -1]] = np.median(distances)
    return distances


def _return_novelty(likeness: Array) -> Array:
    """High where the distances at which the music comes back change (Serrà et al. 2014)."""
    bars = np.arange(len(likeness))
    by_lag = likeness[bars[:, None], (bars[:, None] + bars) % len(bars)]
    return _contrast(by_lag**3, REACH)


def _texture_novelty(song: Song) -> Array:
    """High where parts enter or leave, or change their rhythm or register."""
    texture = np.zeros((len(song.bars), len(song.parts), 16 + 32))
    for index, bar in enumerate(song.bars):
        for part, phrase in enumerate(bar.phrases):
            cells = {position // 3 % 16 for position in phrase[::4]}
            texture[index, part, [*cells, *{16 + pitch // 4 for pitch in phrase[1::4]}]] = 1
    rows = _unit(texture.reshape(-1, texture.shape[2])).reshape(len(song.bars), -1)
    return _contrast(rows, REACH) + 0.5 * _contrast(rows, 2)


def _breaths(song: Song) -> Array:
    """High where the melody has few notes before the bar line, and many after it."""
    lead = song.lead_part
    notes = [0 if lead is None else len(bar.phrases[lead]) ** 0.5 for bar in song.bars]
    return np.diff(notes, prepend=notes[0], append=notes[-1])


def _crashes(song: Song) -> Array:
    """High where a bar opens with a crash cymbal."""
    kits = [part for part, name in enumerate(song.parts) if name == DRUMS]
    hits = [[note for part in kits for note in notes_of(bar.phrases[part])] for bar in song.bars]
    crashes = [any(at == 0 and key in CRASHES for at, key, _, _ in own) for own in hits]
    return np.array([*crashes, False], dtype=float)


def _best_edges(novelty: Array) -> list[int]:
    """The bar lines that gain most novelty for the least cost in unusual lengths."""
    count = len(novelty) - 1
    totals, earlier = [0.0], [0]
    for stop in range(1, count + 1):
        options = []
        for start in range(max(stop - LONGEST_SECTION, 0), stop):
            cost = LENGTH_COSTS.get(stop - start, ODD_LENGTH_COST)
            at_an_end = start == 0 or stop == count  # where any length is usual
            options.append((totals[start] - cost * (0.4 if at_an_end else 1), start))
        total, start = max(options)
        totals.append(total + novelty[stop] / 2 - BOUNDARY_COST)
        earlier.append(start)
    edges = [count]
    while edges[-1]:
        edges.append(earlier[edges[-1]])
    return edges[::-1]


def _letters(likeness: Array, stretches: Sequence[range]) -> list[str]:
    def alike(first: range, second: range) -> float:
        shorter, longer = sorted((len(first), len(second)))
        along = np.diagonal(likeness[first.start : first.stop, second.start : second.stop])
        return float(along.mean()) if 2 * shorter >= longer else 0.0

    letters: list[str] = []
    for bars in stretches:
        scores = [alike(bars, other) for other in stretches[: len(letters)]]
        if scores and max(scores) >= SAME_LETTER:
            letters.append(letters[int(np.argmax(scores))])
        else:
            letters.append(ascii_uppercase[min(len(set(letters)), len(ascii_uppercase) - 1)])
    return letters


def _names(song: Song, stretches: Sequence[range], letters: Sequence[str]) -> list[str]:
    """The chorus is the fullest tune that returns, and the others are named by where they stand."""
    lead, bars_of = song.lead_part, [song.bars[bars.start : bars.stop] for bars in stretches]
    fullnesses = np.array([fullness(bars) for bars in bars_of]) + 1e-9
    tuneful = [
        len(bars) > 2 and (lead is None or 2 * sum(bool(b.phrases[lead]) for b in bars) > len(bars))
        for bars in bars_of
    ]
    counts = Counter(letter for letter, sung in zip(letters, tuneful, strict=True) if sung)
    if not counts:
        return ["theme"] * len(letters)
    first, last = tuneful.index(True), len(tuneful) - 1 - tuneful[::-1].index(True)

    def lift(letter: str) -> float:
        own = [place for place, each in enumerate(letters) if each == letter and tuneful[place]]
        opens = own[0] == first  # as a verse does, far more often than a chorus
        share_of_peak = fullnesses[own].mean() / fullnesses.max()
        return float(share_of_peak + 0.03 * min(len(own), 4) - 0.12 * opens)

    returning = [letter for letter, count in counts.items() if count > 1]
    chorus = max(returning, key=lift) if returning and len(counts) > 1 else None
    first_chorus = letters.index(chorus) if chorus else len(letters)
    named: dict[str, str] = {chorus: "chorus"} if chorus else {}
    names = []
    for place, letter in enumerate(letters):
        if place < first or (place == 0 and counts[letter] < 2 and len(stretches[0]) <= REACH):
            names.append("intro")
        elif place > last or (place == len(letters) - 1 and counts[letter] < 2):
            names.append("outro")
        elif not tuneful[place]:
            names.append("solo" if fullnesses[place] >= 0.7 * fullnesses.max() else "break")
        else:
            usual = "verse" if place < first_chorus else "bridge"
            leads_in = place == first_chorus - 1 and "verse" in names
            name = "theme" if not chorus else "pre-chorus" if leads_in else usual
            names.append(named.setdefault(letter, name))
    return names
