"""What comes back in a song: which earlier bar a bar returns to, and who plays it as before."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .instruments import DRUMS
from .midi_song import Phrase
from .plan_model import Plan, Section
from .plan_tokens import PHRASE_BARS

SAME_OPENING = 2  # bars for which every part of a returning section plays as it did
NEW_CLOSE = 2  # bars in which a section's second phrase has chords of its own
_IN_TWO_PHRASES = ("verse", "chorus", "theme")


class Placed(NamedTuple):
    """A section, the bars that it takes, and the earlier one with its letter."""

    section: Section
    bars: range
    source: "Placed | None" = None
    returns: int = 0  # how many times its letter has been heard before

    def effort(self, part: int) -> str:
        return self.section.efforts[part] if self.section.efforts else "usual"


class Return(NamedTuple):
    """An earlier bar, whose chords come back, and the parts that play it as they did."""

    bar: int
    kept: list[int]


def place_sections(plan: Plan, start: int) -> Iterator[Placed]:
    heard: dict[str, list[Placed]] = {}
    for section in plan.sections:
        earlier = heard.setdefault(section.letter, [])
        tunes = [placed for placed in earlier if placed.section.name != "solo"]
        source = next(iter(tunes or earlier), None)
        earlier.append(Placed(section, range(start, start + section.bars), source, len(earlier)))
        start += section.bars
        yield earlier[-1]


def return_of(plan: Plan, placed: Placed, offset: int) -> Return | None:
    """For a section's bar: the same bar of its source, or else that of its own first phrase."""
    section, source = placed.section, placed.source
    if source and offset < len(source.bars):
        if section.chords and section.chords != source.section.chords:
            return None
        return Return(source.bars[offset], _kept(plan, placed, source, offset))
    phrase, in_phrase = divmod(offset, PHRASE_BARS)
    has_phrases = section.bars % (2 * PHRASE_BARS) == 0 and section.name in _IN_TWO_PHRASES
    fits_chords = PHRASE_BARS % (len(section.chords) or 1) == 0
    if has_phrases and fits_chords and phrase % 2 and in_phrase < PHRASE_BARS - NEW_CLOSE:
        parts = range(len(plan.parts)) if in_phrase < PHRASE_BARS // 2 else ()
        kept = [part for part in parts if _stays(plan, part, in_phrase, turn=1)]
        return Return(placed.bars[offset - PHRASE_BARS], kept)
    return None


def motif_of(tune: Sequence[Phrase], middle: int) -> Phrase:
    """The earlier bar of a section's `tune` whose rhythm the next one takes up, if there is one.

    Two bars that end on a breath are answered at once, and a longer phrase after four bars.
    """
    place = len(tune) % PHRASE_BARS
    if place < 2:
        return b""
    breathes = max(tune[1 - place][::4], default=0) <= middle
    answering, length = ((2,), 2) if breathes else ((4, 5), 4)
    return tune[-length] if place in answering else b""


def _kept(plan: Plan, placed: Placed, source: Placed, offset: int) -> list[int]:
    """A part that is asked to play otherwise is written anew, and so is a solo.

    Where neither section has efforts, all the rest returns note for note.
    """
    section, first = placed.section, source.section
    pairs = zip(plan.parts_in(section), plan.parts_in(first), strict=True)
    same = [number for number, (now, then) in enumerate(pairs) if now == then]
    if not section.efforts and not first.efforts and section.name == first.name:
        return same

    def is_kept(part: int) -> bool:
        if plan.parts[part].role == "melody":
            return "solo" not in (section.name, first.name) and source.effort(part) != "rest"
        leads_on = plan.parts[part].instrument == DRUMS and offset == section.bars - 1
        if leads_on or placed.effort(part) != source.effort(part):
            return False
        return _stays(plan, part, offset, placed.returns)

    return [part for part in same if is_kept(part)]


def _stays(plan: Plan, part: int, offset: int, turn: int) -> bool:
    """The melody does. Half of the others go their own way after the opening, by turns."""
    return plan.parts[part].role == "melody" or offset < SAME_OPENING or (part + turn) % 2 == 0
