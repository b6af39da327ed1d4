"""The energy of each section of a form, and the efforts that a part may make at that energy."""

from collections.abc import Mapping, Sequence

from .instruments import DRUMS
from .midi_song import Span
from .plan_model import Part
from .plan_terms import ENERGIES

_USUAL_ENERGY = {"intro": 0, "break": 0, "verse": 1, "chorus": 3}  # otherwise 2
_EFFORTS = {
    "low": ("less", "rest", "usual"),
    "medium": ("usual", "less", "rest"),
    "high": ("usual", "less", "more", "rest"),
    "peak": ("usual", "more"),
}
TUNEFUL = ("verse", "pre-chorus", "chorus", "bridge", "solo", "theme")


def energies(form: Sequence[Span], arc: str | None) -> list[str]:
    """By each section's name. An arc tilts them, but a chorus stays above its verse."""
    top, levels = len(ENERGIES) - 1, []
    for place, span in enumerate(form):
        level = _USUAL_ENERGY.get(span.name, 2) + (span.name == "intro" and span.bars > 4)
        if arc in ("builds", "fades") and len(form) > 1:
            progress = place / (len(form) - 1)
            height = progress if arc == "builds" else 1 - progress
            if span.name == "theme":
                level = round(top * height)
            elif span.name == "outro":
                level = top if arc == "builds" else 0
            else:
                level = max(level - (height < 0.5), 0)
        levels.append(level)
    return [ENERGIES[level] for level in levels]


def allowed_energies(form: Sequence[Span], traits: Mapping[str, str], place: int) -> list[str]:
    """The usual one first. Where no arc is planned, some sections may be quieter.

    In a song, those are also the first verse and one after a bridge or solo, and the first chorus
    may leave room for the later ones to grow.
    """
    levels, names = energies(form, traits.get("arc")), [span.name for span in form]
    usual, name = levels[place], names[place]
    is_song, is_first = traits.get("layout") == "song", names.index(name) == place
    if "arc" in traits:
        return [usual]
    if is_song and name == "chorus" and is_first and names.count(name) > 1:
        return [usual, "high"]
    starts_afresh = name == "verse" and (is_first or names[place - 1] in ("bridge", "solo"))
    may_drop = (is_song and starts_afresh) or name in ("intro", "bridge", "outro")
    if not may_drop or usual == max(levels, key=ENERGIES.index):
        return [usual]
    return [*reversed(ENERGIES[: ENERGIES.index(usual) + 1])]


def allowed_efforts(
    parts: Sequence[Part], chosen: Sequence[str], name: str, energy: str, fullest: bool
) -> tuple[str, ...]:
    """For the part after those that have `chosen`, the most usual first.

    In the `fullest` sections nobody rests, so every part is heard.
    """
    number, efforts = len(chosen), _EFFORTS[energy]
    needed = _needed(parts, name, energy)
    optional = set(range(len(parts))) - needed
    # Before a fuller section, somebody has to leave or hold back, or it has nothing to add.
    thin = energy in ("low", "medium") and not fullest
    if thin and not optional and parts[number].role != "melody":
        return ("less",)
    if fullest or number in needed:
        return tuple(effort for effort in efforts if effort != "rest")
    return ("rest",) if thin and number == max(optional) and "rest" not in chosen else efforts


def _needed(parts: Sequence[Part], name: str, energy: str) -> set[int]:
    """The parts without which this section would not be one."""
    roles = [part.role for part in parts]
    backing = [n for n, role in enumerate(roles) if role not in ("drums", "bass", "melody")]
    needed = set(backing[:1] or [len(parts) - 1])
    if name in TUNEFUL:
        needed |= {number for number, role in enumerate(roles) if role == "melody"}
    if energy != "low" or name == "outro":
        needed |= {n for n, p in enumerate(parts) if p.instrument == DRUMS or p.role == "bass"}
    return needed
