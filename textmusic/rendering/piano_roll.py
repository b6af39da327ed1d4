"""A performance as an SVG piano roll, coloured by part, with its sections named.

Everything is placed in points from the top left corner, straight on the figure. A subplot for each
system, or a patch for each note, would take seconds for a whole song.
"""

from bisect import bisect_right
from collections.abc import Iterable
from itertools import cycle
from math import ceil, nan
from typing import Any

from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import Affine2D

from ..core.midi_performance import Performance, Track
from .plots import new_figure, printable, svg_of

WIDTH, LEFT, RIGHT = 750, 28, 6
ROW = 3.75  # the height of one pitch
GAP = 30  # above each system, for bar numbers and section names
MOST_BARS = 20  # on one system
PHRASE_BARS = 4
MOST_LABELLED = 24  # systems. A longer piece has fewer labels, which take most of the time.
COLOURS = "#0072b2 #d55e00 #009e73 #cc79a7 #e69f00 #56b4e9 #7a4fb5 #8c6d31 #b22222".split()
DRUM_COLOUR = "#666666"
LEGEND_COLUMNS, LEGEND_LINE, NAME_LETTERS = 5, 15, 22
LETTER_WIDTH = 6  # of a section's name, roughly

Stroke = tuple[float, float, float, float]  # x and y of each end


class _Layout:
    """Where each tick and pitch falls. The drums that are used have a lane below the pitches."""

    def __init__(self, performance: Performance) -> None:
        tracks = performance.tracks
        pitches = {note.pitch for track in tracks if not track.is_drums for note in track.notes}
        drums = {note.pitch for track in tracks if track.is_drums for note in track.notes}
        span = range(max(pitches) + 1, min(pitches) - 2, -1) if pitches else range(0)
        self.pitch_rows = {pitch: row for row, pitch in enumerate(span)}
        lane = enumerate(sorted(drums, reverse=True), len(span) + 1)
        self.drum_rows = {pitch: row for row, pitch in lane}
        self.system_height = ROW * (len(span) + len(drums) + 1 + bool(drums))

        lines, _ = performance.bar_lines()
        self.bar_starts = lines[:-1]
        systems = ceil(len(self.bar_starts) / MOST_BARS)
        self.bars_across = PHRASE_BARS * ceil(len(self.bar_starts) / systems / PHRASE_BARS)
        self.starts = self.bar_starts[:: self.bars_across]
        self.stops = [*self.starts[1:], max(lines[-1], performance.end)]
        longest = max(stop - start for start, stop in zip(self.starts, self.stops, strict=True))
        self.scale = (WIDTH - LEFT - RIGHT) / longest
        self.legend_height = 6 + LEGEND_LINE * ceil(len(tracks) / LEGEND_COLUMNS)
        self.height = self.legend_height + len(self.starts) * (GAP + self.system_height) + 8

    def system(self, tick: int) -> int:
        return max(bisect_right(self.starts, tick) - 1, 0)

    def place(self, tick: int) -> tuple[float, float]:
        """The x of a tick, and the y of the top of its system."""
        system = self.system(tick)
        top = self.legend_height + GAP + system * (GAP + self.system_height)
        return LEFT + (tick - self.starts[system]) * self.scale, top

    def room(self, tick: int) -> float:
        """From a tick to the end of its system."""
        return (self.stops[self.system(tick)] - tick) * self.scale


class _Drawing:
    def __init__(self, figure: Figure, layout: _Layout) -> None:
        self.figure, self.layout = figure, layout
        flip = Affine2D().scale(1 / WIDTH, -1 / layout.height).translate(0, 1)
        self.transform = flip + figure.transFigure

    def strokes(self, strokes: Iterable[Stroke], colour: str, width: float, **style: Any) -> None:
        """As one line that is broken after each stroke."""
        xs, ys = list[float](), list[float]()
        for x1, y1, x2, y2 in strokes:
            xs += (round(x1, 1), round(x2, 1), nan)
            ys += (y1, y2, nan)
        line = Line2D(xs, ys, color=colour, linewidth=width, solid_capstyle="butt", **style)
        line.set_transform(self.transform)
        self.figure.add_artist(line)

    def text(self, x: float, y: float, words: str, size: float = 8, **style: Any) -> None:
        style |= {"size": size, "color": "#333333", "transform": self.transform}
        self.figure.text(x, y, printable(words), **style)

    def legend_entry(self, index: int, name: str, colour: str) -> None:
        line, column = divmod(index, LEGEND_COLUMNS)
        x = LEFT + column * (WIDTH - LEFT) / LEGEND_COLUMNS
        y = 11 + line * LEGEND_LINE
        self.strokes([(x, y, x + 9, y)], colour, 9)
        self.text(x + 13, y + 3.5, name[:NAME_LETTERS], size=10)

    def grid(self) -> None:
        """Each system's paper, a line under every C, and the bar lines."""
        layout, height = self.layout, self.layout.system_height
        brief = len(layout.starts) > MOST_LABELLED
        octaves = {pitch: row for pitch, row in layout.pitch_rows.items() if pitch % 12 == 0}
        papers, rules = list[Stroke](), list[Stroke]()
        for system, start in enumerate(layout.starts):
            _, top = layout.place(start)
            right = LEFT + layout.room(start)
            papers.append((LEFT, top + height / 2, right, top + height / 2))
            for pitch, row in octaves.items():
                y = top + (row + 1) * ROW
                rules.append((LEFT, y, right, y))
                if not (brief and system):
                    self.text(6, y, f"C{pitch // 12 - 1}")
        numbered = layout.bars_across if brief else PHRASE_BARS
        for bar, tick in enumerate(layout.bar_starts):
            x, top = layout.place(tick)
            rules.append((x, top, x, top + height))
            if bar % numbered == 0:
                self.text(x + 1, top - 3, str(bar + 1))
        self.strokes(papers, "#f6f6f4", height)
        self.strokes(rules, "#d4d4d4", 0.7)

    def notes(self, track: Track, colour: str) -> None:
        layout, strokes = self.layout, []
        rows = layout.drum_rows if track.is_drums else layout.pitch_rows
        for note in track.notes:
            x, top = layout.place(note.start)
            y = top + (rows[note.pitch] + 0.5) * ROW
            length = min((note.end - note.start) * layout.scale, layout.room(note.start))
            width = 1.5 if track.is_drums else max(length - 0.5, 0.9)
            strokes.append((x, y, x + width, y))
        self.strokes(strokes, colour, 0.8 * ROW, alpha=0.85, snap=False)

    def sections(self, markers: list[tuple[int, str]]) -> None:
        """Each name is cut to the room before the next, and left out if there is none."""
        layout, lines = self.layout, []
        inside = sorted(marker for marker in markers if marker[0] < layout.stops[-1])
        ends = [*(tick for tick, _ in inside), layout.stops[-1]][1:]
        for (tick, name), end in zip(inside, ends, strict=True):
            x, top = layout.place(tick)
            room = min((end - tick) * layout.scale, layout.room(tick))
            if letters := int(room / LETTER_WIDTH):
                lines.append((x, top - 23, x, top + layout.system_height))
                self.text(x + 3, top - 14, name[:letters], size=9, weight="bold")
        self.strokes(lines, "#888888", 0.9)


def piano_roll(performance: Performance) -> str:
    layout, colours = _Layout(performance), cycle(COLOURS)
    with new_figure(WIDTH / 72, layout.height / 72) as figure:
        drawing = _Drawing(figure, layout)
        drawing.grid()
        drawing.sections(performance.markers)
        for index, track in enumerate(performance.tracks):
            colour = DRUM_COLOUR if track.is_drums else next(colours)
            drawing.legend_entry(index, track.name or f"Track {index + 1}", colour)
            drawing.notes(track, colour)
        return svg_of(figure)
