"""What a format's reader is given, and what it makes of one file."""

from collections import Counter
from dataclasses import dataclass, field

from .splits import Candidate


@dataclass(frozen=True)
class ReadOptions:
    old_only: bool = False  # drop tunes whose credits suggest a copyright
    keep_offensive: bool = False


@dataclass
class Outcome:
    kept: list[Candidate] = field(default_factory=list)
    dropped: list[tuple[str, str]] = field(default_factory=list)  # what, and why
    repairs: Counter[str] = field(default_factory=Counter)
