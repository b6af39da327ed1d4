"""What a named pattern requires and rules out in one bar. All else in it is the model's.

Each rule is the pattern's definition and no more: "four on the floor" has a kick on every beat, and
says nothing of the other drums, of fills or of accents.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from math import ceil

import numpy as np
from numpy.typing import NDArray

from .instruments import DRUMS, INSTRUMENTS, POLYPHONIC_FAMILIES, UNPITCHED
from .midi_harmony import bass_tone, halves, tone_bits
from .midi_phrase import ANY_NOTE, MOST_AT_ONCE, Need, drum_bits
from .midi_song import GRID, SongBar, bar_steps
from .plan_drums import CLAP, HI_HATS, KICKS, PEDAL_HI_HAT, RIDES, RIM, SNARES, TOMS
from .plan_model import Part
from .plan_onsets import beat_steps

DOUBLE_KICK_EIGHTHS = 170  # the tempo from which eighths take two feet
_ONSETS_A_BEAT = {"very sparse": 0.25, "sparse": 0.75}


@dataclass
class Figure:
    """
    Attributes:
        tones: For each step, a bit for each pitch class or drum that may be struck there.
        needs: What has to be struck.
        fewest, most: Notes in one onset.
        motion: "moving" if no note may repeat the one before, "octaves" if offbeats leap one.
    """

    tones: NDArray[np.int64]
    needs: list[Need] = field(default_factory=list)
    fewest: int = 1
    most: int = MOST_AT_ONCE
    most_onsets: int | None = None
    motion: str | None = None

    def require(self, steps: Iterable[int], bits: int = ANY_NOTE) -> None:
        self.needs += [Need(range(step, step + 1), bits) for step in steps]

    def ban(self, steps: Iterable[int], bits: int = ANY_NOTE) -> None:
        self.tones[list(steps)] &= ~bits

    def confine(self, steps: Iterable[int], bits: int = ANY_NOTE) -> None:
        """They may be struck at these steps alone."""
        self.ban(set(range(len(self.tones))) - set(steps), bits)

    def exactly(self, steps: Sequence[int], bits: int = ANY_NOTE) -> None:
        self.require(steps, bits)
        self.confine(steps, bits)

    def keep_to(self, steps: range, bits: int) -> None:
        self.tones[steps.start : steps.stop : steps.step] &= bits


class _Grid:
    """The places in a bar that patterns speak of."""

    def __init__(self, bar: SongBar, swung: bool) -> None:
        steps, beat = bar_steps(bar.meter), beat_steps(bar.meter)
        self.beats = range(0, steps, beat)
        between = [8 if swung else 6] if beat == GRID else [6, 12]
        self.offbeats = [b + step for b in self.beats for step in between if b + step < steps]
        self.eighths = sorted([*self.beats, *self.offbeats])
        self.sixteenths = range(0, steps, 4 if swung else 3)
        self.strong, self.weak = self.beats[::2], self.beats[1::2]
        self.third = self.beats[len(self.beats) // 2 :][:1]
        self.upbeat = range(self.beats[-1] + 1, steps)  # where any part may lead into the next bar


def figure_of(part: Part, bar: SongBar, shift: int, swung: bool, tempo: float) -> Figure:
    figure, grid = Figure(np.full(bar_steps(bar.meter), ANY_NOTE)), _Grid(bar, swung)
    if part.instrument == DRUMS:
        _kick(figure, grid, part, tempo)
        _snare(figure, grid, part)
        _cymbal(figure, grid, part.manner.get("cymbal"))
        if part.manner.get("pattern") == "toms":
            figure.needs += [
                Need(range(b, b + grid.beats.step), drum_bits(TOMS)) for b in grid.beats
            ]
    elif part.instrument not in UNPITCHED:
        _texture(figure, grid, part, bar, shift)
        _rhythm(figure, grid, part)
        _pitches(figure, grid, part, bar, shift)
    is_slow = (
        figure.most_onsets or part.role in ("bass", "pad") or part.manner.get("length") == "held"
    )
    if swung and not is_slow and part.manner.get("pattern") != "block":
        _swing(figure, grid)
    figure.needs.sort(key=lambda need: need.steps.start)
    return figure


def _swing(figure: Figure, grid: _Grid) -> None:
    """Swing is heard only where something falls between the beats, and late."""
    figure.ban(
        step - 4
        for step in grid.offbeats[:-1]
        if step - 4 not in {n.steps.start for n in figure.needs}
    )
    if not any(need.steps.start in grid.offbeats for need in figure.needs):
        figure.require(step for step in grid.offbeats[1::2] if figure.tones[step])


def _kick(figure: Figure, grid: _Grid, part: Part, tempo: float) -> None:
    kick, bits = part.manner.get("kick"), drum_bits(KICKS)
    if kick == "four on the floor":
        figure.require(grid.beats, bits)
        figure.confine([*grid.beats, *grid.upbeat], bits)
    elif kick == "one and three":
        figure.require(grid.strong, bits)
        figure.confine([*grid.strong, *grid.offbeats], bits)
    elif kick == "downbeat":
        figure.exactly([0], bits)
    elif kick == "one drop":
        figure.exactly(grid.weak if part.manner.get("snare") == "backbeat" else grid.third, bits)
    elif kick == "double":
        figure.require(grid.eighths if tempo >= DOUBLE_KICK_EIGHTHS else grid.sixteenths, bits)
    elif kick == "syncopated":
        figure.ban(grid.beats[1:3], bits)


def _snare(figure: Figure, grid: _Grid, part: Part) -> None:
    own_keys = {"claps": [CLAP], "rim": [RIM]}.get(part.manner.get("pattern", ""))
    usual = "half time" if part.manner.get("kick") == "one drop" else own_keys and "backbeat"
    snare, bits = part.manner.get("snare", usual), drum_bits(own_keys or SNARES)
    if own_keys == [RIM] or (own_keys and snare == "syncopated"):
        figure.confine([], drum_bits(SNARES) & ~bits)
    if snare == "backbeat":
        figure.require(grid.weak, bits)
        figure.ban(grid.strong, drum_bits(SNARES))
    elif snare == "half time":
        figure.require(grid.third, bits)
        figure.confine(grid.third, drum_bits(SNARES))
    elif snare == "double time":
        figure.require(grid.offbeats, bits)
        figure.confine(grid.offbeats, drum_bits(SNARES))
    elif snare == "syncopated":
        figure.ban(grid.weak[:1], drum_bits(SNARES))
        figure.needs.append(Need(range(1, grid.third[0] or len(figure.tones)), bits))


def _cymbal(figure: Figure, grid: _Grid, cymbal: str | None) -> None:
    hats, rides = drum_bits(HI_HATS), drum_bits(RIDES)
    steps = {"quarters": grid.beats, "eighths": grid.eighths, "sixteenths": grid.sixteenths}
    steps["offbeat"] = grid.offbeats
    if cymbal == "ride":
        figure.require(grid.beats, rides)
        figure.confine([], hats & ~drum_bits([PEDAL_HI_HAT]))
    elif cymbal in steps:
        figure.exactly(steps[cymbal], hats)
        figure.confine([], rides)


def _texture(figure: Figure, grid: _Grid, part: Part, bar: SongBar, shift: int) -> None:
    """How many notes at once, and how many onsets."""
    polyphony, pattern = part.manner.get("polyphony"), part.manner.get("pattern")
    if part.role == "arpeggio" and polyphony in (None, "single"):
        figure.most, figure.motion = 1, "moving"
        figure.require(grid.beats if "density" in part.manner else grid.eighths)
        for steps, chord in halves(bar):
            figure.keep_to(steps, tone_bits(set(chord.pitch_classes), shift))
    elif polyphony == "single" or (part.role in ("bass", "melody") and not polyphony):
        figure.most = 1
    elif polyphony == "double" or pattern == "power chords":
        figure.fewest, figure.most = 2, 2 if polyphony == "double" else 3
    elif polyphony == "chords" or (part.role == "chords" and pattern not in (None, "broken")):
        figure.fewest = 3
    elif part.role == "pad" and INSTRUMENTS[part.instrument].family in POLYPHONIC_FAMILIES:
        figure.fewest = 2
    if (rate := _ONSETS_A_BEAT.get(part.manner.get("density", ""))) and not figure.needs:
        figure.most_onsets = ceil(rate * len(grid.beats))


def _rhythm(figure: Figure, grid: _Grid, part: Part) -> None:
    pattern = part.manner.get("pattern")
    if pattern in ("eighths", "octaves"):
        figure.exactly(grid.eighths)
    elif pattern == "walking":
        figure.require(grid.beats)
        figure.confine(grid.beats)
    elif pattern == "offbeat":
        figure.exactly(grid.weak if figure.most_onsets else grid.offbeats)
    elif pattern == "syncopated" and len(grid.beats) > 1:  # the middle of the bar is anticipated
        figure.ban([*grid.beats[1:2], *grid.third])
        figure.needs.append(Need(range(grid.third[0] - GRID // 2, grid.third[0]), ANY_NOTE))
    elif pattern in ("block", "roots", "root and fifth"):
        figure.require(grid.strong if pattern == "root and fifth" else [0])
        figure.confine(grid.beats if pattern == "block" else [*grid.beats, *grid.offbeats[1::2]])
    elif pattern == "strummed":
        figure.require([0, *grid.weak, *grid.offbeats[1:]])
    elif part.role == "pad" or part.manner.get("length") == "held":
        figure.confine(grid.strong)
    if part.manner.get("density") in ("busy", "very busy") and part.role != "melody":
        half = grid.beats.step // 2  # something has to happen in each half of a beat that allows it
        slots = [range(step, step + half) for step in range(0, len(figure.tones), half)]
        figure.needs += [
            Need(slot, ANY_NOTE) for slot in slots if figure.tones[slot.start : slot.stop].any()
        ]
    if pattern in ("eighths", "octaves", "walking", "strummed"):
        figure.most_onsets = None


def _pitches(figure: Figure, grid: _Grid, part: Part, bar: SongBar, shift: int) -> None:
    pattern = part.manner.get("pattern")
    figure.motion = {"walking": "moving", "octaves": "octaves"}.get(pattern or "", figure.motion)
    for steps, chord in halves(bar):
        root = tone_bits({bass_tone(chord)}, shift)
        fifth = tone_bits({(chord.pitch_classes[0] + 7) % 12}, shift)
        if pattern in ("roots", "octaves"):
            figure.keep_to(steps, root)
        elif pattern in ("root and fifth", "power chords"):
            figure.keep_to(steps, root | fifth)
        elif pattern == "eighths":  # until the last beat, which may lead on
            figure.keep_to(range(steps.start, min(steps.stop, grid.beats[-1])), root)
        if pattern in ("root and fifth", "walking"):
            figure.keep_to(steps[:1], root)
        if pattern == "root and fifth" and grid.third[0] in steps[1:]:
            figure.keep_to(grid.third, fifth)
        elif pattern == "root and fifth":  # a half-bar chord has its fifth on its last eighth
            for step in (step for step in grid.offbeats[1::2] if step in steps):
                figure.require([step])
                figure.ban(range(steps.start + 1, step))
                figure.keep_to(range(step, step + 1), fifth)
