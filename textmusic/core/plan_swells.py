"""How much harder or softer each bar is played, by its section's energy and the piece's arc."""

from collections.abc import Sequence
from statistics import fmean

from .plan_model import Plan
from .plan_terms import ENERGIES

# As shares of a velocity: from one energy to the next, and from the first bar to the last.
ENERGY_STEP = 0.04
ARC_RISE = {"builds": 0.24, "fades": -0.24}


def swells(energies: Sequence[str | None], arc: str | None, loop: bool) -> list[float]:
    """For each bar, given its energy. Their mean is 0, so a soft or a loud part stays so.

    A loop has no crescendo, which would drop at the seam.
    """
    levels = [ENERGIES.index(energy) if energy else None for energy in energies]
    usual = fmean([level for level in levels if level is not None] or [0])
    rise = 0 if loop else ARC_RISE.get(arc or "", 0)
    return [
        ENERGY_STEP * (0 if level is None else level - usual)
        + rise * ((index + 0.5) / len(levels) - 0.5)
        for index, level in enumerate(levels)
    ]


def swells_of(plan: Plan) -> list[float]:
    energies = [section.energy for section in plan.sections for _ in range(section.bars)]
    return swells(energies, plan.traits.get("arc"), plan.loop)
