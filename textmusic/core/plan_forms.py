"""The forms that fit a layout, a length and the sections that a prompt names.

The orders and lengths of songs are the commonest in the McGill Billboard charts (Burgoyne, Wild and
Fujinaga 2011), with a few added for the rarer sections. The model chooses among those that fit.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import product
from random import Random
from string import ascii_uppercase

from .midi_song import Span
from .request import StatedSection
from .theory import MusicError

Form = tuple[Span, ...]

FORMED_BARS = 24  # a shorter piece is one section, unless it is asked to be more
SONG_BARS = (64, 72, 80, 96, 128, 192, 256)  # tried in turn, for a song that has no stated length
SHORTLIST = 2  # orders of sections

_THEMES = {"X": "A", "Y": "B", "Z": "C"}
_NAMES = {"I": "intro", "V": "verse", "P": "pre-chorus", "C": "chorus", "B": "bridge"}
_NAMES |= {"S": "solo", "K": "break", "O": "outro", **dict.fromkeys(_THEMES, "theme")}
_ORDERS = {
    "song": "VC VPC VCVC VCBC VVCVC VCVCC VCVCBC VCVCSC VCVCVC VPCVPC VCVCBVC VCVCVCC VCVCSVCC"
    " VCVCBVCC VPCVPCBC VPCVPCSPC VCSC VCKC VCKVCBC"
    " VVCVCBC VVCVCSCC VVPCVPCBC VCVCBCC VPCVPCC VPCVPCBCC"
    " VCKVC VCKVCC VCKVCSC VCKVCBCC VCKVCKVC VPCKVPCC VPCKVPCBC VPCKVPCBSC VPCKVPCBSCC",
    "dance": "VC VPC VCKC VPCKC VPCKPC VPCKVPC VPCCKVPCC",
    "head": "XS XSX XSSX XXYX XXYXSSYX XXYXSSSSXXYX",
    "ternary": "XY XYX XXYX XXYYX XYXZX XXYXZZX XXYYXZZYX",
    "continuous": "XY XYX XYXY XYXZ XYXZX XYZXYZ XYXZXYXZ",
}
# The lengths that a section may have, each with how unusual it is.
_TUNE_LENGTHS = {8: 0, 16: 0, 12: 1, 4: 3, 2: 6}
# Four in ten of the charts' verses and choruses are of neither 8 nor 16 bars.
_SUNG_LENGTHS = {
    "V": {**_TUNE_LENGTHS, 12: 0, 10: 0},
    "C": {**_TUNE_LENGTHS, 12: 0, 10: 0, 6: 0},
}
_LENGTHS = {
    "I": {4: 0, 8: 0, 2: 1, 0: 2},
    "O": {**dict.fromkeys(range(1, 16), 3), 4: 0, 8: 0, 2: 1, 6: 1, 5: 1, 7: 1, 9: 1, 0: 2},
    "P": {4: 0, 8: 0, 2: 3},
    "K": {4: 0, 2: 0, 8: 0},
}


def usual_bars(name: str) -> int:
    return 4 if name in ("intro", "pre-chorus", "break", "outro") else 8


def section_letters(labels: Sequence[str]) -> list[str]:
    """A letter for each section's name. One that is called by a letter keeps it.

    A solo takes the letter of the tune that it is played over.
    """
    tune = next((label for label in labels if label == "verse" or len(label) == 1), "solo")
    sources = [tune if label == "solo" else label for label in labels]
    # The tune is A even after an introduction, as musicians count.
    names = sorted(
        (name for name in dict.fromkeys(sources) if len(name) > 1),
        key=lambda name: name in ("intro", "outro"),
    )
    letters = dict(zip(names, (own for own in ascii_uppercase if own not in sources), strict=False))
    return [letters.get(source, source[0].upper()) for source in sources]


def lettered(codes: Sequence[str], lengths: Sequence[int]) -> Form:
    labels = [_THEMES.get(code, _NAMES[code]) for code in codes]
    return tuple(map(Span, map(_NAMES.__getitem__, codes), section_letters(labels), lengths))


def exact_form(sections: Sequence[StatedSection], bars: int | None, cycle: int) -> Form:
    """The sections as they are listed. Those with no length share out what is left of `bars`."""
    lengths = [
        section.bars or _whole_cycles(usual_bars(section.name), len(section.chords) or cycle)
        for section in sections
    ]
    free = [place for place, section in enumerate(sections) if not section.bars]
    if bars is not None and bars != sum(lengths):
        stated = sum(section.bars or 0 for section in sections)
        if not free or bars - stated < len(free):
            raise MusicError(f"the sections do not add up to the piece's {bars} bars")
        weights = [lengths[place] for place in free]
        for place, share in zip(free, _shared_out(bars - stated, weights), strict=True):
            lengths[place] = share
    letters = section_letters([section.label for section in sections])
    return tuple(map(Span, (section.name for section in sections), letters, lengths))


def _whole_cycles(bars: int, cycle: int) -> int:
    return -(-bars // cycle) * cycle


def _shared_out(bars: int, weights: Sequence[int]) -> list[int]:
    """In proportion, in phrases of four bars or two if there is room. The last takes the rest."""
    exact = [bars * weight / sum(weights) for weight in weights]
    unit = next(unit for unit in (4, 2, 1) if min(exact) >= unit or unit == 1)
    shares = [max(int(share // unit) * unit, 1) for share in exact]
    while sum(shares) > bars:
        shares[shares.index(max(shares))] -= 1
    for place in sorted(range(len(shares)), key=lambda place: shares[place] - exact[place]):
        shares[place] += unit * (sum(shares) + unit <= bars)
    shares[-1] += bars - sum(shares)
    return shares


def steps_form(bars: int, cycle: int) -> Form:
    """Up to four sections in a row, in which a short piece can build or fade."""
    size = _whole_cycles(max(bars // 4, 2), cycle)
    count = max(min(bars // size, 4), 1)
    return lettered("XXYY"[:count], [size] * (count - 1) + [bars - size * (count - 1)])


@lru_cache(maxsize=64)
def usual_forms(
    layout: str, bars: int | None, named: tuple[StatedSection, ...], cycle: int, loop: bool
) -> list[Form]:
    """The least unusual forms that hold the `named` sections, in whole cycles of a progression."""
    layouts, totals = dict.fromkeys((layout, "song")), [bars] if bars else SONG_BARS
    # Unusual lengths multiply the search, so they are tried only where the usual ones fail.
    for tried, any_lengths, total in product(layouts, (False, True), totals):
        if fitting := list(_fitting(tried, total, named, cycle, loop, any_lengths)):
            least = min(oddness for oddness, _, _ in fitting)
            forms = (
                _assembled(order, size) for oddness, order, size in fitting if oddness <= least + 1
            )
            return list(dict.fromkeys(forms))
    if any(section.bars for section in named) or not bars:
        names = ", ".join(section.name for section in named)
        raise MusicError(
            f"these sections do not fit {f'{bars} bars' if bars else 'a song'}: {names}"
        )
    return [steps_form(bars, cycle)]  # and the report says which sections it lacks


def shortlist(forms: Sequence[Form], rng: Random) -> list[Form]:
    """The forms of a few orders. Offered them all, the model nearly always takes the same one."""
    by_order: dict[tuple[str, ...], list[Form]] = {}
    for form in forms:
        names = tuple(span.name for span in form if span.name not in ("intro", "outro"))
        by_order.setdefault(names, []).append(form)
    chosen = rng.sample(list(by_order.values()), min(SHORTLIST, len(by_order)))
    return [form for own in chosen for form in own]


def _fitting(
    layout: str,
    bars: int,
    named: Sequence[StatedSection],
    cycle: int,
    loop: bool,
    any_lengths: bool,
) -> Iterator[tuple[int, str, dict[str, int]]]:
    """How unusual each form of `bars` is, its order, and the length of each code in it."""
    stated = {section.name: section for section in named}
    usual = _LENGTHS | (_SUNG_LENGTHS if layout == "song" and bars >= SONG_BARS[0] else {})

    def lengths(code: str) -> dict[int, int]:
        section = stated.get(_NAMES[code])
        if section and section.bars:
            return {section.bars: 0}
        if loop and code in "IO" and not section:
            return {0: 0}
        own_cycle = 1 if code == "O" else len(section.chords if section else ()) or cycle
        fitting = {
            length: oddness
            for length, oddness in usual.get(code, _TUNE_LENGTHS).items()
            if length % own_cycle == 0 and (length or not section)
            if any_lengths or code in "IO" or not oddness
        }
        return fitting or {_whole_cycles(8, own_cycle): 0}

    intros, outros = lengths("I"), lengths("O")
    shortest_outro = min(outros)
    wanted = Counter(section.name for section in named)
    for order in _ORDERS[layout].split():
        if not wanted <= Counter(_NAMES[code] for code in f"I{order}O"):
            continue
        choices = {code: lengths(code) for code in order}
        for chosen in product(*choices.values()):
            tunes = dict(zip(choices, chosen, strict=True))
            body = sum(tunes[code] for code in order)
            for intro in intros:
                rounds, spare = divmod(bars - intro - shortest_outro, body)
                outro = shortest_outro + spare
                if rounds > 0 and outro in outros:
                    size = tunes | {"I": intro, "O": outro}
                    oddness = intros[intro] + outros[outro]
                    oddness += sum(choices[code][tunes[code]] for code in tunes)
                    yield oddness + _shape_oddness(order, rounds, size, bars), order * rounds, size


def _shape_oddness(order: str, rounds: int, size: dict[str, int], bars: int) -> int:
    goes_round = rounds > 1
    never_returns = len(set(order)) == len(order) and not goes_round and bars >= 32
    slow_to_start = size["I"] + size["O"] > max(bars // 4, 8)
    long_winded = sum(length > 12 for length in size.values()) > 1 and bars < 112
    top_heavy = size.get("C", 0) > size.get("V", bars) + size.get("P", 0)
    square = "C" in order and bars >= 64 and all(size[code] % 8 == 0 for code in order)
    return 6 * never_returns + 2 * (goes_round + slow_to_start + top_heavy) + square + long_winded


def _assembled(order: str, size: dict[str, int]) -> Form:
    codes = [code for code in f"I{order}O" if size[code]]
    return lettered(codes, [size[code] for code in codes])
