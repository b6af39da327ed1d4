"""Changes of form: sections repeated, lengthened, shortened, cut and moved."""

import re
from collections.abc import Sequence
from itertools import pairwise

from ..core.limits import MAX_REPEATS
from ..core.theory import MusicError
from ..edits.splicing import spliced
from ..pieces.arrangement import Arrangement
from ..pieces.report import Item
from .clauses import Clause
from .places import PLACE
from .revision import Revision, reporting

CLOSING_BARS = 2  # of a section that is shortened, which stay, to lead into the next
_BARS_TO_LOSE = (
    r"\b(?:by|off|lose|drop|cut|remove) \d|\d fewer"
    r"|\d (?:bars?|measures?) (?:off|from|out|shorter|less|too)"
)


def _stretches(revision: Revision) -> list[range]:
    form = revision.source.form
    named = [bars for place in revision.places for bars in place.ranges(form)]
    return sorted(set(named), key=lambda bars: bars.start) or [range(len(revision.bars))]


def _played(revision: Revision, order: Sequence[int], asked: str) -> Arrangement:
    count = len(revision.source.heard.song.bars)
    if not order:
        raise MusicError("that would leave nothing of the piece")
    if list(order) == list(range(count)):
        raise MusicError("the piece is already laid out that way")
    result = Arrangement(spliced(revision.source, order), revision.piece.inputs)
    starts = [at for at, bar in enumerate(order) if not at or order[at - 1] != bar - 1]
    runs = [f"{order[a] + 1}-{order[b - 1] + 1}" for a, b in pairwise([*starts, len(order)])]
    measured = f"{result.bars} bars, from {count}: the old bars {', '.join(runs)}"
    return reporting(result, Item("form", asked, measured, result.bars == len(order)))


def _replacing(revision: Revision, new: dict[range, list[int]]) -> list[int]:
    """All the bars, with others in place of some stretches."""
    order, at = [], 0
    for bars in sorted(new, key=lambda bars: bars.start):
        if bars.start < at:
            raise MusicError("the bars that are named overlap")
        order += [*range(at, bars.start), *new[bars]]
        at = bars.stop
    return order + list(range(at, len(revision.source.heard.song.bars)))


def bar_count(clause: Clause) -> int | None:
    goal = clause.has(r"\bto (?:just |only )?(\d{1,4})\b")
    counted = clause.has(r"\b(\d{1,4})[ -](?:more |extra |fewer )?(?:bars?|measures?)\b")
    found = goal or counted or clause.has(r"\bby (\d{1,4})\b")
    return int(found[1]) if found else None


def repeat(revision: Revision) -> Arrangement:
    """Of a section that comes several times, the last is repeated, unless each is asked for."""
    clause, stretches = revision.clause, _stretches(revision)
    is_each = re.search(r"(?i)\b(?:each|every|both|all|verses|choruses)\b", clause.text)
    if len(revision.places) == 1 and not is_each:
        stretches = stretches[-1:]
    more = 1
    if count := clause.has(r"\b(\d{1,4}) ?(more |extra )?(?:times|x\b)|\b(?:x|times) ?(\d{1,4})\b"):
        more = max(int(count[1] or count[3]) - (not count[2]), 1)
    if more >= MAX_REPEATS:
        raise MusicError(f"a section can be played at most {MAX_REPEATS} times")
    order = _replacing(revision, {bars: [*bars] * (1 + more) for bars in stretches})
    return _played(revision, order, "a repeat")


def lengthen(revision: Revision) -> Arrangement:
    """Its last bars come again."""
    count, new = bar_count(revision.clause), {}
    for bars in _stretches(revision):
        is_goal = (
            count
            and count > len(bars)
            and not revision.clause.has(r"\b(?:by|add|more|extra|longer)\b")
        )
        more = len(bars) if count is None else count - len(bars) * bool(is_goal)
        times, rest = divmod(more, len(bars))
        new[bars] = [*bars] * (1 + min(times, MAX_REPEATS)) + [*bars[len(bars) - rest :]]
    return _played(revision, _replacing(revision, new), "more bars")


def shorten(revision: Revision) -> Arrangement:
    count, new = bar_count(revision.clause), {}
    for bars in _stretches(revision):
        size = (
            len(bars) // 2
            if count is None
            else len(bars) - count
            if revision.clause.has(_BARS_TO_LOSE)
            else count
        )
        if size < 1:
            raise MusicError(f"that would leave nothing of bars {bars.start + 1}-{bars.stop}")
        closing = CLOSING_BARS if size >= 2 * CLOSING_BARS else 0
        if size < len(bars):
            new[bars] = [*bars[: size - closing], *bars[len(bars) - closing :]]
    return _played(revision, _replacing(revision, new), "fewer bars")


def cut(revision: Revision) -> Arrangement:
    return _played(
        revision, _replacing(revision, {bars: [] for bars in _stretches(revision)}), "a cut"
    )


def to_an_end(revision: Revision, first: bool) -> Arrangement:
    """Of a section that comes several times, the one nearest to that end moves."""
    named = revision.places[0].ranges(revision.source.form)
    bars = named[0 if first else -1]
    others = _replacing(revision, {bars: []})
    silent = min(player.bars[0] for player in revision.players)  # a count-in stays in front
    at = min(silent, bars.start) if first else len(others)
    return _played(revision, [*others[:at], *bars, *others[at:]], "first" if first else "last")


def move(revision: Revision) -> Arrangement:
    """One section before or after another, two exchanged, or all in the order that is listed."""
    clause, form = revision.clause, revision.source.form
    named = [place.ranges(form)[0] for place in clause.places]
    if len(named) > 2:
        return _played(revision, [bar for bars in named for bar in bars], "a new order")
    one, other = named
    if beside := clause.has(
        rf"{PLACE}.*\b(?:(after|behind|follow\w*)|before|ahead|front|then)\b.*{PLACE}"
    ):
        new = {one: [], other: [*other, *one] if beside[1] else [*one, *other]}
    else:
        new = {one: [*other], other: [*one]}
    return _played(revision, _replacing(revision, new), "a new order")
