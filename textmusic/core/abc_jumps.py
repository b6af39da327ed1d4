"""D.C., D.S., fine and coda: which signs and words mean them, and the way they send a player."""

import re
from collections.abc import Sequence
from enum import Enum
from functools import lru_cache


class Jump(Enum):
    """The first three stand at the start of their bar, and the others at its end."""

    CAPO = "capo"  # the start of a later movement
    SEGNO = "segno"
    CODA = "coda"
    TO_CODA = "tocoda"
    FINE = "fine"
    DAL_SEGNO = "dalsegno"
    DA_CAPO = "dacapo"


# The first match wins, so that 'D.C. al Fine' is no fine.
_WORDINGS = {
    Jump.DAL_SEGNO: r"\bd\. ?s\b|^\W*ds\b|\bdal?l?.? ?segno|^\W*al segno",
    Jump.DA_CAPO: r"\bd\. ?c\b|^\W*dc\b|\bda ?capo",
    Jump.TO_CODA: r"\b(?:to|al|alla|da) ?(?:the )?(?:coda|𝄌|⊕)",
    Jump.FINE: r"^\W*fine?\W*$",
    Jump.SEGNO: r"^(?:segno|𝄋)$",
    Jump.CODA: r"^\W*coda\W*$|^𝄌$",
}


@lru_cache(maxsize=1024)
def jump_named(text: str) -> Jump | None:
    """What a decoration's name or an annotation asks for."""
    text = text[:200].lower()
    return next((jump for jump, wording in _WORDINGS.items() if re.search(wording, text)), None)


def follow_jumps(
    jumps: Sequence[frozenset[Jump]], repeating: list[int], straight: list[int]
) -> list[int]:
    """The indices of the bars as played.

    `repeating` is the way through with every repeat, and `straight` the way with none, which is
    taken after a jump. At a fine or a 'to coda', the player goes on from the bar after the jump.
    """
    last_visit = {bar: place for place, bar in enumerate(repeating)}
    played: list[int] = []
    resume = 0
    for place, bar in enumerate(repeating):
        if bar < resume:
            continue
        played.append(bar)
        if last_visit[bar] == place and (target := _target(jumps, bar)) is not None:
            resume = bar + 1
            exits = {Jump.FINE, Jump.TO_CODA} if resume < len(jumps) else {Jump.FINE}
            for again in (index for index in straight if target <= index <= bar):
                played.append(again)
                if jumps[again] & exits:
                    break
    return played


def _target(jumps: Sequence[frozenset[Jump]], origin: int) -> int | None:
    def latest(sign: Jump) -> int | None:
        return next((bar for bar in range(origin, -1, -1) if sign in jumps[bar]), None)

    if Jump.DAL_SEGNO in jumps[origin]:
        return latest(Jump.SEGNO)
    return latest(Jump.CAPO) or 0 if Jump.DA_CAPO in jumps[origin] else None
