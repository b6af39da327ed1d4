"""Where a string player reads 'pizz.' and 'arco', as changes of program."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence

from .timeline import Visit, tick

_BOWED = {40, 41, 42, 43, 48, 49, 110}  # violin to double bass, ensembles and fiddle
_PIZZICATO = 45
_WORD = re.compile(r"(?i)\b(?:(pizz)|arco\b)")


def program_changes(
    program: int, played: Sequence[Visit], signs: Sequence[tuple[int, str]]
) -> Iterator[tuple[int, bytes]]:
    """A bar that comes again starts as it did the first time."""
    words = ((at, _WORD.search(text)) for at, text in signs if program in _BOWED)
    marks = sorted((at, _PIZZICATO if word[1] else program) for at, word in words if word)
    current, openings = program, dict[int, int]()
    for bar, start, length, _ in played if marks else ():
        first, last = (bisect_left(marks, (tick(time),)) for time in (start, start + length))
        opening = tick(start), openings.setdefault(id(bar), current)
        for at, wanted in dict([opening, *marks[first:last]]).items():
            if wanted != current:
                yield at, bytes([0xC0, current := wanted])
