"""A piece's score at the page's width, with where each measure is and when it sounds."""

import re
from collections.abc import Iterator
from fractions import Fraction
from typing import Any
from xml.etree.ElementTree import Element, fromstring

from ..core.abc_form import lined_up
from ..core.abc_score import Bar, Tune, ordered_strains, played_bars
from ..core.midi_performance import TICKS_PER_QUARTER
from ..edits.arranging import lead_in
from ..edits.backed_piece import BackedPiece
from ..pieces.piece import Piece
from ..pieces.tune import engraved
from .timeline import milliseconds

Box = tuple[float, float, float, float]  # left, top, right and bottom, in the picture's pixels


def score(piece: Piece, width: int) -> dict[str, Any]:
    """The page shows `svg` as an image, in which no title or lyric can act as markup."""
    svg = engraved(piece, width)
    root = fromstring(svg)
    boxes = [box for page in root.iterfind("{*}svg") for box in _measure_boxes(page)]
    lead = lead_in(piece.written.tune) if isinstance(piece, BackedPiece) else 0
    lines, measures = [Fraction(lead, TICKS_PER_QUARTER)], []
    for measure, bar in _playing_order(lined_up(piece.tune)):
        lines.append(lines[-1] + bar.length)
        measures.append(measure)
    times = milliseconds(piece, list(map(float, lines)))
    spans = zip(times, times[1:], measures, strict=False)
    return {
        "svg": svg,
        "size": [_pixels(root, "width"), _pixels(root, "height")],
        "boxes": boxes,
        "spans": [{"start": a, "end": b, "measure": n} for a, b, n in spans if n < len(boxes)],
    }


def _playing_order(tune: Tune) -> Iterator[tuple[int, Bar]]:
    """Each bar as it is played, with its place in a score, which spells out an order of parts."""
    strains = ordered_strains(tune.bars, tune.order) or []
    stretches = [(strain.written, strain.played()) for strain in strains]
    before = 0
    for written, played in stretches or [(tune.bars, played_bars(tune.bars))]:
        places = {id(bar): place for place, bar in enumerate(written, before)}
        yield from ((places[id(bar)], bar) for bar in played)
        before += len(written)


def _measure_boxes(page: Element) -> Iterator[Box]:
    """From the lines of each measure's staves, which Verovio draws in units of its own."""
    inner = page.find("{*}svg")
    margin = page.find(".//{*}g[@class='page-margin']")
    assert inner is not None and margin is not None
    scale = _pixels(page, "width") / _numbers(inner, "viewBox")[2]
    left, top = _numbers(margin, "transform")
    top += _pixels(page, "y") / scale
    for measure in _groups(page, "measure"):
        paths = [path for staff in _groups(measure, "staff") for path in staff.iterfind("{*}path")]
        points = [number for path in paths for number in _numbers(path, "d")] or [0, 0]
        xs, ys = [left + x for x in points[::2]], [top + y for y in points[1::2]]
        yield min(xs) * scale, min(ys) * scale, max(xs) * scale, max(ys) * scale


def _groups(parent: Element, kind: str) -> Iterator[Element]:
    return (g for g in parent.iterfind(".//{*}g") if g.get("class", "").split()[:1] == [kind])


def _numbers(element: Element, attribute: str) -> list[float]:
    return [float(text) for text in re.findall(r"-?[\d.]+", element.get(attribute, "0"))]


def _pixels(element: Element, attribute: str) -> float:
    return _numbers(element, attribute)[0]
