"""How loud a part is at each moment, from its dynamics and hairpins."""

import re
from bisect import bisect_right
from collections.abc import Sequence

from ..core.abc_score import DYNAMIC_LEVELS
from ..core.midi_performance import TICKS_PER_QUARTER

LEVELS = DYNAMIC_LEVELS | {"pppp": 22, "ppppp": 18, "fff": 115, "ffff": 120, "fffff": 124}
LEVELS |= {"fp": 56, "sfp": 56, "sfpp": 42}
ACCENTS = dict.fromkeys(("sf", "sfz", "sffz", "fz", "rf", "rfz"), 24)
ACCENTS |= {"fp": 42, "sfp": 42, "sfpp": 56, "accent": 14, "marcato": 20}

_STEP = 14  # what a hairpin changes, if no dynamic says where it leads
_WORDS_LAST = 8 * TICKS_PER_QUARTER  # how far 'cresc.' reaches, unless a dynamic comes sooner
_ARRIVAL = 2 * TICKS_PER_QUARTER  # how soon after a hairpin a dynamic counts as its goal
_RISING = re.compile(r"(?i)<\($|.{0,20}\bcresc")
_FALLING = re.compile(r"(?i)>\($|.{0,20}\b(?:dim\b|dimin|decresc)")


class Loudness:
    """Straight lines between velocities. `signs` are marks and words, in order of their ticks."""

    def __init__(self, signs: Sequence[tuple[int, str]]) -> None:
        self.points = [(0, LEVELS["mf"])]
        stated = LEVELS["mf"]
        signs = [(at, text) for at, text in signs if _matters(text)]
        signs.sort(key=lambda sign: (sign[0], bool(_direction(sign[1]))))
        for index, (at, text) in enumerate(signs):
            level = self.points[-1][1]
            if text in LEVELS:
                stated = LEVELS[text]
                self.points += [(at, level), (at, stated)]
            elif (direction := _direction(text)) and at >= self.points[-1][0]:
                coming = [sign for sign in signs[index + 1 : index + 9] if sign[0] > at]
                end = coming[0][0] if coming else at + _WORDS_LAST
                end = end if text.endswith("(") else min(end, at + _WORDS_LAST)
                goals = [LEVELS[t] for time, t in coming if t in LEVELS and time <= end + _ARRIVAL]
                # Hairpins that lead nowhere must not add up, far from the dynamic that is written.
                goal = min(max(level + direction * _STEP, stated - _STEP), stated + _STEP)
                goal = goals[0] if goals and (goals[0] - level) * direction > 0 else goal
                self.points += [(at, level), (end, goal)]

    def at(self, tick: int) -> int:
        index = bisect_right(self.points, tick, key=lambda point: point[0])
        start, level = self.points[index - 1]
        if index == len(self.points):
            return level
        end, goal = self.points[index]
        return level + (goal - level) * (tick - start) // (end - start)


def _direction(text: str) -> int:
    return 1 if _RISING.match(text) else -1 if _FALLING.match(text) else 0


def _matters(text: str) -> bool:
    return text in LEVELS or text in ("<)", ">)") or bool(_direction(text))
