"""A plan as users hold it: something to print, edit, save and load."""

import re
from pathlib import Path
from typing import Any

from ..core import abc_plan, plan_model
from ..core.abc_plan import read_tune_plan, tune_plan_text
from ..core.plan_file import plan_text, read_plan
from ..core.plan_toml import read_document
from ..core.prompt_sections import section_named
from ..core.theory import MusicError
from ..files import PathLike, decode_text, read_bytes, write_atomically

_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth")
_SECTION = re.compile(rf"(?:the )?(?:(last|final|{'|'.join(_ORDINALS)}) )?(.+?)(?: (\d{{1,4}}))?")


class _PlanFile:
    """Either kind of plan reads both: a file is a tune's if it has `strains`."""

    @staticmethod
    def from_toml(text: str) -> Any:
        if "strains" in (document := read_document(text)):
            return TunePlan(**vars(read_tune_plan(text, document)))
        return Plan.of(read_plan(text))

    @classmethod
    def load(cls, path: PathLike) -> Any:
        try:
            return cls.from_toml(decode_text(read_bytes(path)))
        except MusicError as error:
            raise MusicError(f"{path}: {error}") from None

    def save(self, path: PathLike) -> Path:
        write_atomically(checked_plan_path(path), str(self))
        return Path(path)


class TunePlan(abc_plan.TunePlan, _PlanFile):
    """A tune's plan, which is made and used as a `Plan` is."""

    def __str__(self) -> str:
        return tune_plan_text(self)


class Plan(plan_model.Plan, _PlanFile):
    """Made by `Composer.plan`, `Piece.plan`, `Plan.load` or `Plan.from_toml`. It never changes."""

    @classmethod
    def of(cls, plan: plan_model.Plan) -> "Plan":
        return cls(**vars(plan))

    def __str__(self) -> str:
        return plan_text(self)

    def bars_of(self, section: str) -> tuple[int, int]:
        """The first and last bar, counted from 1, of "bridge", "last chorus", "verse 2" or "B"."""
        match = _SECTION.fullmatch(" ".join(section.lower().split()))
        ordinal, name, number = match.groups() if match else (None, "", None)
        found, start = [], 1
        for own in self.sections:
            if own.name in (name, section_named(name)) or name == own.letter.lower():
                found.append((start, start + own.bars - 1))
            start += own.bars
        if ordinal in ("last", "final"):
            number = len(found)
        elif ordinal:
            number = _ORDINALS.index(ordinal) + 1
        if not number and len(found) > 1:
            examples = f"'{name} 2' or 'last {name}'"
            raise MusicError(
                f"the piece has {name} {len(found)} times: say which, as in {examples}"
            )
        if not 1 <= int(number or 1) <= len(found):
            form = ", ".join(f"{own.name} ({own.letter})" for own in self.sections)
            raise MusicError(f"the piece has no {section!r}: its sections are {form}")
        return found[int(number or 1) - 1]


AnyPlan = Plan | TunePlan


def checked_plan_path(path: PathLike) -> PathLike:
    """A plan must not take the place of a piece of music."""
    if Path(path).suffix.lower() != ".toml":
        raise MusicError(f"cannot write a plan to {path}: use .toml")
    return path
