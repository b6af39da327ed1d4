"""Grouping variants of a piece, and splitting the groups into train, validation and test."""

import hashlib
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .store import SPLITS, Row

COMMONPLACE = 40  # a figure that more pieces than this share says nothing about kinship


@dataclass
class Candidate:
    """A row on its way into a data set, with what is needed to find its relatives.

    Attributes:
        digest: Equal for duplicates.
        figures: Sets of hashed, transposition-proof fragments; each set is compared on its own.
        fingerprint: For the index of the copying check.
        title: Normalised. Pieces of one title are related on less shared music.
        words, names: Lyrics for a captioner, and what it must not repeat. Neither is stored.
    """

    row: Row
    digest: str
    figures: tuple[NDArray[np.int64], ...]
    fingerprint: NDArray[np.uint64]
    title: str = ""
    words: str = ""
    names: Sequence[str] = ()


def stable_hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def figures_of(line: Sequence[int], size: int) -> NDArray[np.int64]:
    """The distinct runs of `size` intervals in a line, hashed."""
    moves = np.diff(line).tolist()
    runs = {hash(tuple(moves[i : i + size])) for i in range(len(moves) - size + 1)}
    return np.fromiter(runs, np.int64, len(runs))


def _shared(view: Sequence[NDArray[np.int64]]) -> Iterable[tuple[int, int, int]]:
    """Each two pieces that have rare figures in common, and how many."""
    _, figures, counts = np.unique(np.concatenate(view), return_inverse=True, return_counts=True)
    pieces = np.repeat(np.arange(len(view)), [len(own) for own in view])
    telling = ((counts > 1) & (counts <= COMMONPLACE))[figures]
    cells = (np.ones(telling.sum(), np.int32), (pieces[telling], figures[telling]))
    holds = sparse.csr_array(cells, shape=(len(view), len(counts) + 1))
    pairs = sparse.tril(holds @ holds.T, -1).tocoo()
    return zip(pairs.row, pairs.col, pairs.data, strict=True)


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
        for index, other, shared in _shared(view):
            title = candidates[index].title
            needed = overlap / 3 if title and title == candidates[other].title else overlap
            if shared >= needed * max(min(len(view[index]), len(view[other])), 28):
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
