"""Changing the measures of a <part> in place, with all that is in them kept at its time."""

import math
from collections.abc import Iterable
from fractions import Fraction
from xml.etree.ElementTree import Element, indent

from .document import add, number
from .timing import ZERO, Cursor, Timed

_PLACED = ("note", "forward", "direction", "harmony", "attributes", "sound", "figured-bass")


def fit_divisions(part: Element, lengths: Iterable[Fraction]) -> Fraction:
    """Give the part one number of divisions to a quarter, in which `lengths` are whole too."""
    if part.find("measure[1]/attributes/divisions") is None:
        add(attributes := Element("attributes"), "divisions", 1)
        part.findall("measure")[0].insert(0, attributes)
    stated = {abs(number(each.text)) or Fraction(1) for each in part.iter("divisions")}
    wanted = math.lcm(*(each.numerator for each in stated), *(n.denominator for n in lengths))
    scale = Fraction(1)
    for element in part.iter() if stated != {wanted} else ():
        if element.tag == "divisions":
            scale = wanted / (abs(number(element.text)) or Fraction(1))
        if element.tag in ("divisions", "duration", "offset"):
            element.text = str(round(number(element.text) * scale))
        for name in ("attack", "release") if element.tag == "note" else ():
            if name in element.attrib:
                element.set(name, str(round(number(element.get(name)) * scale)))
    return Fraction(wanted)


def timed_measures(part: Element) -> list[list[Timed]]:
    cursor = Cursor()
    return [cursor.walk(measure) for measure in part.iterfind("measure")]


def timed_from(holder: Element, start: Fraction, divisions: Fraction) -> list[Timed]:
    """The children of `holder`, as if the cursor stood at `start` before them."""
    cursor = Cursor()
    cursor.divisions = divisions
    return [Timed(each.element, start + each.time, each.length) for each in cursor.walk(holder)]


def refill(measure: Element, items: list[Timed], divisions: Fraction) -> None:
    """Make `items` its children, with the backups and forwards that put each at its time."""
    cursor = ZERO
    measure[:] = []
    for item in items:
        element = item.element
        if (duration := element.find("duration")) is not None and item.length:
            duration.text = str(round(item.length * divisions))
        if element.tag in _PLACED and element.find("chord") is None:
            if steps := round((item.time - cursor) * divisions):
                add(measure, f"{'forward' if steps > 0 else 'backup'}/duration", abs(steps))
            cursor = item.time + item.length
        measure.append(element)
    lay_out(measure)


def before_bar_line(items: list[Timed]) -> int:
    """The index at which something goes last in a measure."""
    closing = (
        index
        for index, item in enumerate(items)
        if item.element.tag == "barline" and item.element.get("location", "right") == "right"
    )
    return next(closing, len(items))


def lay_out(measure: Element) -> None:
    """Indent it as it was, so that a comparison of the two files shows only what has changed."""
    margin = (measure.text or "").rpartition("\n")[2]
    indent(measure, margin[: len(margin) // 3] if margin.isspace() else "  ", level=2)
