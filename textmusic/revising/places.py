"""The bars that an instruction speaks of: by number, by section, or as a share of either."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ..core.midi_song import Span
from ..core.prompt_words import Words
from ..core.theory import MusicError
from ..edits.song_grammars import runs_of

PLACE = "§"  # stands in a clause for each place that it names
LAST = -1

_SECTIONS = {name: name for name in ("intro", "verse", "chorus", "bridge", "outro")} | {
    "pre[ -]?chorus|(?<=the )build(?:-?up)?": "pre-chorus",
    "introduction": "intro",
    "refrain|(?<=the )(?:hook|drop)": "chorus",
    "middle[ -]8": "bridge",
    "(?<=the )solo|solo(?= section)": "solo",
    "breakdown|interlude|(?<=the )break": "break",
    "coda": "outro",
}
_ORDINALS = ("first|1st|opening", "second|2nd", "third|3rd", "fourth|4th", "fifth|5th", "sixth|6th")
_WHICH = "|".join((*_ORDINALS, "last|final|closing"))
_BARS = r"(?:bars?|measures?|mm?\.?|b\.)"
_NUMBER = r"\d{1,9}"
_RUN = rf"{_NUMBER}(?:-{_NUMBER})?"
_UNITS = r"(?:bars?|more|times|semi|oct|bpm|db|on the|to the|notes?)"
_SECTION = (
    rf"(?:(?P<which>{_WHICH}) )?(?:(?P<name>{'|'.join(sorted(_SECTIONS, key=len, reverse=True))})"
    r"(?P<plural>e?s)?(?: section)?(?: (?P<number>[1-9])\b(?! ?(?:bars?|measures?|more|times|x|semi"
    r"|half|oct|bpm|on the|to the)))?|(?-i:(?P<letter>[A-H](?<!^A)))[ -](?:section|part|strain)"
    r"|(?:section|part|strain) (?-i:(?P<after>[A-H])))\b"
)
_SHARE = rf"(?P<end>{_WHICH}) (?:(?P<half>half)|(?:(?P<count>{_NUMBER}) )?(?:bars?|measures?))\b"
_PLACE = re.compile(
    rf"(?i)\b(?:(?:the|that|this|each|every|all(?: the)?|both) )?(?:{_SHARE}(?: of (?:the )?)?)?"
    rf"(?:{_SECTION})?"
    rf"|\b{_BARS} ?(?P<first>{_NUMBER})(?:(?: ?(?:-|to|through|thru|until|till) ?)"
    rf"(?:{_BARS} ?)?(?P<last>{_NUMBER})|(?P<onwards> on(?:wards?)?\b(?! the)| to the end))?"
    rf"(?P<more>(?:, ?{_RUN})*(?:,? and| ?&) ?{_RUN}\b(?! ?{_UNITS})|(?:, ?{_NUMBER}-{_NUMBER})+)?"
)
# A run of numbers with no unit counts bars. Three or more are a progression, such as 1-4-5.
_BARE_RUN = re.compile(
    rf"(?i)(?<![\w/-])({_NUMBER}) ?(?:-|through|thru) ?({_NUMBER})(?![\w/%-])"
    rf"(?! ?(?:{_UNITS}|percent|measures?|beats?|seconds?|minutes?))"
)


class Place(NamedTuple):
    """
    Attributes:
        bars: The first and the last, from 1, if they are given by number. The last can be `LAST`.
        section: A name or a letter. Without it or `bars`, the place is in the whole piece.
        which: Of the sections so called, from 1, or `LAST`. None is each of them.
        share: Only the first so many bars, or the last if it is negative. A half is 0.5.
    """

    bars: tuple[int, int] | None = None
    section: str | None = None
    which: int | None = None
    share: float | None = None

    def ranges(self, form: Sequence[Span]) -> list[range]:
        """Counted from 0."""
        total = sum(span.bars for span in form)
        if self.bars:
            first, last = self.bars[0], total if self.bars[1] == LAST else self.bars[1]
            if not 1 <= first <= last <= total:
                raise MusicError(f"there are no bars {first} to {last}: the piece has {total} bars")
            return [range(first - 1, last)]
        wholes = self._sections(form) if self.section else [range(total)]
        return [self._share_of(bars) for bars in wholes]

    def _share_of(self, bars: range) -> range:
        if self.share is None:
            return bars
        count = max(len(bars) // 2, 1) if abs(self.share) < 1 else int(abs(self.share))
        return bars[:count] if self.share > 0 else bars[-count:]

    def _sections(self, form: Sequence[Span]) -> list[range]:
        found = [bars for span, bars in placed(form) if self.section in (span.name, span.letter)]
        if not found or (self.which or 0) > len(found):
            wanted = f"{self.section} {self.which}" if found else self.section
            raise MusicError(
                f"the piece has no {wanted}: give bars by number, or choose from {form_text(form)}"
            )
        if self.which is None:
            return found
        return [found[-1 if self.which == LAST else self.which - 1]]


def placed(form: Sequence[Span]) -> list[tuple[Span, range]]:
    start, sections = 0, []
    for span in form:
        sections.append((span, range(start, start + span.bars)))
        start += span.bars
    return sections


def form_text(form: Sequence[Span]) -> str:
    return ", ".join(
        f"{span.letter if span.name == 'theme' else span.name} ({bars_text(bars)})"
        for span, bars in placed(form)
    )


def bars_text(bars: Sequence[int]) -> str:
    """As people count them: "bars 1-4, 9-12"."""
    runs = [f"{run.start + 1}" + f"-{run.stop}" * (len(run) > 1) for run in runs_of(bars)]
    return f"bar{'s' * (len(bars) > 1)} {', '.join(runs)}"


def take_places(words: Words) -> list[Place]:
    places: list[Place] = []

    def mark(match: re.Match[str]) -> str:
        if (place := _place(match)) is None:
            return match[0]
        places.append(place)
        for first, last in re.findall(r"(\d+)(?:-(\d+))?", match["more"] or ""):
            before = places[-1].bars or (0, 0)
            start = places.pop().bars if before[1] + 1 == int(first) else None
            places.append(Place((start[0] if start else int(first), int(last or first))))
        return PLACE + " " * match[0].endswith(" ")

    words.text = _BARE_RUN.sub(_as_bars, words.text)
    words.text = re.sub(
        rf"(?i)\bthe ({_NUMBER})(?:st|nd|rd|th) (?:bar|measure)\b", r"bar \1", words.text
    )
    words.text = re.sub(
        rf"(?i)\bfrom ({_BARS} ?{_NUMBER})(?=\s*(?:$|[,.;!?]))", r"in \1 on", words.text
    )
    words.text = re.sub(rf"(?i)\b(between {_BARS} ?\d+) and (?:{_BARS} ?)?", r"\1-", words.text)
    words.text = re.sub(rf"(?i)\b(?:from|between) (?={_BARS} ?\d)", "in ", words.text)
    words.text = _PLACE.sub(mark, words.text)
    return places


def _as_bars(run: re.Match[str]) -> str:
    before = run.string[: run.start()]
    has_unit = re.search(rf"(?i)\b{_BARS} ?(?:\d[\d, &-]*(?:and )?)?$", before)
    is_tempo = re.search(r"(?i)\b(?:tempo|bpm|speed)\b[^,;.]*$", before)
    is_run = int(run[1]) < int(run[2])
    return f"bars {run[1]}-{run[2]}" if is_run and not (has_unit or is_tempo) else run[0]


def place_of(bars: int | tuple[int, int] | str) -> Place:
    """From an option: a bar, the first and the last, or words such as "last chorus" or "B"."""
    if not isinstance(bars, str):
        first, last = (bars, bars) if isinstance(bars, int) else bars
        return Place((first, max(last, 0)))
    name = bars.strip()
    found = take_places(
        Words(
            f"section {name.upper()}"
            if len(name) == 1
            else f"bars {name}"
            if name[:1].isdigit()
            else f"the {name}"
        )
    )
    if len(found) != 1:
        raise MusicError(f'{bars!r} is no section: name one such as "verse 2" or "last chorus"')
    return found[0]


def _ordinal(word: str) -> int:
    found = (n for n, names in enumerate(_ORDINALS, 1) if word.lower() in names.split("|"))
    return next(found, LAST)


def _place(match: re.Match[str]) -> Place | None:
    if match["first"]:
        last = LAST if match["onwards"] else int(match["last"] or match["first"])
        return Place((int(match["first"]), last))
    share: float | None = None
    if match["end"]:
        size = 0.5 if match["half"] else int(match["count"] or 1)
        share = size if _ordinal(match["end"]) == 1 else -size
    letter = match["letter"] or match["after"]
    if not (match["name"] or letter):
        return Place(share=share) if share else None
    word = f"the {match['name']} section".lower()
    names = (
        name for pattern, name in _SECTIONS.items() if re.search(rf"(?<=^the )(?:{pattern}) ", word)
    )
    which = _ordinal(match["which"]) if match["which"] else int(match["number"] or 0) or None
    return Place(None, letter.upper() if letter else next(names), which, share)
