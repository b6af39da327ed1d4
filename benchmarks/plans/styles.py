"""A contact sheet of piano rolls for each style, to be looked at."""

import io
from itertools import cycle

from matplotlib.axes import Axes

from textmusic.core.instruments import UNPITCHED
from textmusic.files import write_atomically
from textmusic.publishing.results import markdown
from textmusic.rendering.piano_roll import COLOURS, DRUM_COLOUR
from textmusic.rendering.plots import new_figure

from . import drum_ways
from .parts import BEAT, Band
from .trial import BARS, Trial

STYLES = (
    *("lo-fi", "trap", "house", "techno", "ambient"),
    *("chiptune", "bossa nova", "reggae", "film music", "classical piano"),
)
PIECES = 8
# The drums have these rows under the pitches, so that every roll can be read alike.
LANES = {
    "kick": drum_ways.KICK,
    "snare": drum_ways.BACKBEATS,
    "hat": drum_ways.HATS,
    "ride": drum_ways.RIDE,
    "other": set(range(128)),
}
LANE_HEIGHT, LOWEST, HIGHEST = 4.5, 24, 109


def _lane(key: int) -> float:
    return LANE_HEIGHT * next(row for row, keys in enumerate(LANES.values()) if key in keys)


def _draw(axes: Axes, band: Band) -> None:
    colours = cycle(COLOURS)
    for part in band.parts:
        starts = [note.start for note in part.notes]
        if part.instrument in UNPITCHED:
            rows = [_lane(note.pitch) for note in part.notes]
            axes.plot(starts, rows, "|", color=DRUM_COLOUR, markersize=4, label=part.instrument)
        else:
            rows = [note.pitch for note in part.notes]
            ends = [note.start + note.length - 0.5 for note in part.notes]
            axes.hlines(rows, starts, ends, next(colours), linewidth=2, label=part.instrument)
    end = band.lines[-1]
    for lines, colour in ((range(0, end, BEAT), "#eeeeee"), (band.lines, "#bbbbbb")):
        axes.vlines(lines, -3, HIGHEST, colour, linewidth=0.7, zorder=0)
    marks = {name: LANE_HEIGHT * row for row, name in enumerate(LANES)}
    marks |= {f"C{pitch // 12 - 1}": pitch for pitch in range(LOWEST, HIGHEST, 12)}
    axes.set_yticks(list(marks.values()), list(marks), size=7)
    axes.set(xticks=[], xlim=(-1, end), ylim=(-3, HIGHEST))
    title = f"{band.tempo:.0f} BPM, {band.meters[0]}, {band.piece.key}"
    axes.legend(
        title=title,
        loc="upper left",
        bbox_to_anchor=(0, 0),
        alignment="left",
        ncols=8,
        fontsize=8,
        frameon=False,
        borderpad=0,
        columnspacing=0.8,
        handlelength=1,
        handletextpad=0.3,
    )


def contact_sheet(style: str, bands: list[Band | None]) -> bytes:
    with new_figure(17, 13) as figure:
        figure.suptitle(style)
        spaces = {"left": 0.03, "right": 0.99, "top": 0.96, "bottom": 0.05}
        grid = figure.subplots(PIECES // 2, 2, gridspec_kw=spaces | {"hspace": 0.2, "wspace": 0.06})
        for axes, band in zip(grid.flat, bands, strict=False):
            if band:
                _draw(axes, band)
            else:
                axes.set_xlabel("failed")
        figure.savefig(picture := io.BytesIO(), format="png", dpi=100)
    return picture.getvalue()


def styles(trial: Trial) -> str:
    rows = [["Style", "Mode", "Composed", "BPM", "Picture"]]
    trial.folder.mkdir(parents=True, exist_ok=True)
    for style in STYLES:
        for mode, options in trial.modes.items():
            count = min(trial.limit or PIECES, PIECES)
            bands = trial.bands([style] * count, bars=BARS, **options)
            path = trial.folder / f"{style}-{mode}.png".lower().replace(" ", "-")
            write_atomically(path, contact_sheet(style, bands))
            tempos = [f"{tempo:.0f}" for tempo in sorted(band.tempo for band in bands if band)]
            rows.append([style, mode, f"{len(tempos)} of {count}", ", ".join(tempos), str(path)])
    return markdown(rows)
