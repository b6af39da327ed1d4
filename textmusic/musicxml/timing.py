"""When each element of a measure happens. MusicXML says so by a cursor that notes move on."""

from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from xml.etree.ElementTree import Element

from ..core.abc_score import check_divisions
from ..core.limits import MAX_NOTE_QUARTERS
from ..core.theory import MusicError
from .document import number
from .names import TYPES

ZERO = Fraction()


@dataclass(slots=True)
class Timed:
    """In quarters from the start of the measure."""

    element: Element
    time: Fraction
    length: Fraction = ZERO
    offset: Fraction = ZERO  # how much later a direction or chord symbol is placed


class Cursor:
    """Goes through the measures of one part, in order."""

    def __init__(self) -> None:
        self.divisions = Fraction(1)

    def walk(self, measure: Element) -> list[Timed]:
        """All its elements but backups."""
        found: list[Timed] = []
        time = struck = error = ZERO  # `error` is how far rounded durations have run ahead
        exact: dict[Fraction, Fraction] = {}  # the true time at places that they have reached
        for element in measure:
            tag = element.tag
            if tag == "note":
                stated = self._quarters(element.findtext("duration"))
                length = self._unrounded(element, stated)
                if element.find("grace") is not None:
                    found.append(Timed(element, time))
                elif element.find("chord") is not None:
                    found.append(Timed(element, struck, length))
                else:
                    found.append(Timed(element, time, length))
                    struck, time = time, time + length
                    if length is not stated or error:
                        error += stated - length
                        exact[time + error] = time
            elif tag in ("backup", "forward"):
                moved = self._quarters(element.findtext("duration"))
                place = max(time + error + (moved if tag == "forward" else -moved), ZERO)
                start, time = time, exact.get(place) or self._snapped(place)
                error = place - time
                if tag == "forward":
                    found.append(Timed(element, start, time - start))
            else:
                if tag == "attributes":
                    check_divisions([time, error])
                    self.divisions = abs(number(element.findtext("divisions"))) or self.divisions
                offset = element.findtext("offset")
                found.append(
                    Timed(element, time, ZERO, number(offset) / self.divisions if offset else ZERO)
                )
        return found

    def _quarters(self, duration: str | None) -> Fraction:
        return _quarters(duration, *self.divisions.as_integer_ratio())

    def _unrounded(self, note: Element, stated: Fraction) -> Fraction:
        """Programs round a tuplet's durations to whole divisions. Its printed value is exact."""
        change = note.find("time-modification")
        if change is None and stated.denominator <= 8 or note.findtext("type") not in TYPES:
            return stated
        dotted = 2 - Fraction(1, 2 ** min(len(note.findall("dot")), 4))
        printed = TYPES[note.findtext("type", "")] * dotted * tuplet_ratio(change)
        rounded = printed != stated and abs(printed - stated) <= min(
            2 / self.divisions, printed / 8
        )
        return printed if rounded else stated

    def _snapped(self, place: Fraction) -> Fraction:
        """A backup over rounded durations can miss its beat by a few divisions."""
        if place.denominator <= 48:
            return place
        near = Fraction(round(place * 24), 24)
        return near if abs(near - place) <= min(4 / self.divisions, Fraction(1, 100)) else place


@lru_cache(maxsize=4096)
def _quarters(duration: str | None, top: int, bottom: int) -> Fraction:
    length = number(duration) * bottom / top
    if not 0 <= length <= MAX_NOTE_QUARTERS:
        raise MusicError("impossible note length")
    return length


def tuplet_ratio(change: Element | None) -> Fraction:
    """Sounding over written length, from a <time-modification>."""
    if change is None:
        return Fraction(1)
    p, q = (int(number(change.findtext(f"{kind}-notes"))) for kind in ("actual", "normal"))
    return Fraction(q, p) if 0 < p < 1000 and 0 < q < 1000 else Fraction(1)
