"""matplotlib figures as SVG text that is the same every time."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure

_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",  # text stays text, in the viewer's fonts
    "svg.hashsalt": "textmusic",
    "font.sans-serif": ["DejaVu Sans"],
    "text.parse_math": False,  # a name may have dollar signs
    "path.simplify": False,
}
_styling = Lock()  # matplotlib's settings belong to the whole process


@contextmanager
def new_figure(width: float, height: float, **options: Any) -> Iterator[Figure]:
    """Sizes are in inches. Call `svg_of` inside the block, where our style holds."""
    with _styling, matplotlib.style.context(["default", _STYLE]):
        yield Figure(figsize=(width, height), **options)


def svg_of(figure: Figure) -> str:
    text = io.StringIO()
    with warnings.catch_warnings():
        # The viewer draws the text, so it does not matter what matplotlib's own font lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure.savefig(text, format="svg", metadata={"Date": None, "Creator": None})
    return text.getvalue()


def printable(text: str) -> str:
    """Without the control characters, which XML cannot hold."""
    return "".join(character for character in text if character.isprintable())
