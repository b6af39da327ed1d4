"""The words that a tune's plan is written in, and the levels of `abc_marks.py` that each means."""

from collections.abc import Mapping
from typing import Any

from .abc_marks import MEASURED, STYLE, Marks
from .abc_seconds import SPACINGS

Traits = Mapping[str, str]  # what it leaves out is up to the model
Choices = Mapping[str, tuple[Any, ...]]  # the values that each of some marks may take

PIPING = "piping"  # the grace notes of the Highland pipes, which rules add
_MEANINGS: dict[str, dict[str, Choices]] = {
    "difficulty": {
        "easy": {"range": (0, 1), "density": (0, 1, 2), "accidentals": (0,), "tuplets": (0,)},
        "hard": {"range": (4,), "density": (3, 4)},
    },
    "density": {
        "plain": {"density": (0, 1)},
        "medium": {"density": (2,)},
        "busy": {"density": (3, 4)},
    },
    "motion": {
        "stepwise": {"leaps": (0, 1)},
        "mixed": {"leaps": (2,)},
        "leaping": {"leaps": (3, 4)},
    },
    "compass": {"narrow": {"range": (0,)}, "medium": {"range": (1, 2, 3)}, "wide": {"range": (4,)}},
    "scale": {"diatonic": {"accidentals": (0,)}, "chromatic": {"accidentals": (2, 3)}},
    "ornaments": {
        "none": {"ornaments": (0,)},
        "light": {"ornaments": (1,)},
        "full": {"ornaments": (2, 3)},
    },
    "slurs": {"none": {"slurs": (0,)}, "light": {"slurs": (1,)}, "full": {"slurs": (2, 3)}},
    "harmony": {"triads": {"sevenths": (0, 1)}, "sevenths": {"sevenths": (3, 4)}},
    "ending": {final: {"final": (final,)} for final in MEASURED["final"]},
}
# The signs that each word allows, the likeliest first.
SIGN_CHOICES = {
    "rolls": ("roll",),
    "trills": ("trill",),
    "mordents": ("pralltriller", "mordent"),
    "no trills": ("roll",),
    "no rolls": ("trill", "pralltriller", "mordent"),
}
MEASURED_TRAITS = tuple(_MEANINGS)
TUNE_TRAITS: dict[str, tuple[str, ...]] = {
    **{name: values[1:] for name, values in STYLE.items()},
    **{name: tuple(meanings) for name, meanings in _MEANINGS.items()},
    "signs": tuple(SIGN_CHOICES),
    "second": tuple(SPACINGS),
}
TUNE_TRAITS["ornaments"] += (PIPING,)


def choices_for(traits: Traits) -> Choices:
    """A trait such as `density` wins over what `difficulty` implies."""
    choices: dict[str, tuple[Any, ...]] = {n: (traits[n],) for n in STYLE if n in traits}
    if traits.get("ornaments") == PIPING:
        choices |= {"ornaments": (0,), "staccatos": (0,)}
    for name, meanings in _MEANINGS.items():
        choices |= meanings.get(traits.get(name, ""), {})
    return choices


def nearest_marks(marks: Marks, traits: Traits) -> dict[str, Any]:
    """`marks`, each changed as little as `traits` call for."""
    changed = dict(marks)
    for kind, values in choices_for(traits).items():
        own = marks.get(kind)
        if own not in values:
            changed[kind] = values[-1] if isinstance(own, int) and own > values[-1] else values[0]
    return changed


def traits_of(marks: Marks) -> dict[str, str]:
    """A trait is left out where the marks lie between its words."""
    return {
        name: word
        for name, meanings in _MEANINGS.items()
        for word, choices in meanings.items()
        if all(marks[kind] in values for kind, values in choices.items())
    }
