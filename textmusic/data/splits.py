"""Grouping variants of a piece, and splitting the groups into train, validation and test."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from ..copying import Melody
from .store import SPLITS, Row

COMMONPLACE = 40  # a figure that more pieces than this share says nothing about kinship


@dataclass
class Candidate:
    """A row on its way into a data set, with what is needed to find its relatives.

    Attributes:
        digest: Equal for duplicates.
        figures: Sets of hashed, transposition-proof fragments; each set is compared on its own.
        melody, name: For the index of the copying check.
        title: Normalised. Pieces of one title are related on less shared music.
        words, names: Lyrics for a captioner, and what it must not repeat. Neither is stored.
    """

    row: Row
    digest: str
    figures: tuple[frozenset[int], ...]
    melody: Melody
    name: str = ""
    title: str = ""
    words: str = ""
    names: Sequence[str] = ()


def stable_hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def group_variants(candidates: Sequence[Candidate], overlap: float) -> None:
    """Give one group to rows that share `overlap` of their figures, or a group in their labels."""
    parents = list(range(len(candidates)))

    def root(index: int) -> int:
        while parents[index] != index:
            parents[index] = parents[parents[index]]
            index = parents[index]
        return index

    def join(first: int, second: int) -> None:
        parents[root(first)] = root(second)

    labelled: dict[Hashable, int] = {}
    for index, candidate in enumerate(candidates):
        join(index, labelled.setdefault(candidate.row.group or index, index))
    for view in zip(*(candidate.figures for candidate in candidates), strict=True):
        holders = defaultdict(list)
        for index, figures in enumerate(view):
            for figure in figures:
                holders[figure].append(index)
        for index, figures in enumerate(view):
            rare = (holders[f] for f in figures if len(holders[f]) <= COMMONPLACE)
            for other, shared in Counter(o for group in rare for o in group if o < index).items():
                title = candidates[index].title
                needed = overlap / 3 if title and title == candidates[other].title else overlap
                if shared >= max(needed * min(len(figures), len(view[other])), 28 * needed):
                    join(index, other)
    names: dict[int, str] = {}
    for index, candidate in enumerate(candidates):
        candidate.row.group = names.setdefault(root(index), stable_hash(candidate.row.id))


def split_rows(rows: Sequence[Row], share: float, frozen: dict[str, str]) -> dict[str, list[Row]]:
    """Hold out `share` of each style's groups for validation, and as many for test.

    `frozen` gives the split of held-out rows from an earlier run. If there are any, they alone
    are held out, less those that have since been found to be variants of a training row.
    """
    groups = defaultdict(list)
    for row in rows:
        groups[row.group].append(row)
    splits: dict[str, list[Row]] = {split: [] for split in SPLITS}
    if frozen:
        for members in groups.values():
            places = {frozen.get(row.id, "train") for row in members}
            place = min(places, key=SPLITS.index)
            splits[place] += [row for row in members if frozen.get(row.id, "train") == place]
        return splits
    period = max(3, round(1 / share))
    ordered = sorted(groups.values(), key=lambda members: (members[0].style, members[0].group))
    for number, members in enumerate(ordered):
        # Small folders still get a piece for validation, and for test if they have three.
        turn = number % period if len(ordered) > 1 else -1
        splits[{1: "validation", 2: "test"}.get(turn, "train")] += members
    return splits
