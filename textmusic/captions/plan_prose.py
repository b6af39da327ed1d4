"""A measured plan in plain prose."""

from itertools import groupby, islice

from ..core.plan_model import Part, Plan
from .wording import listed, sentence

_TRAITS = {
    ("feel", "straight"): "a straight feel",
    ("feel", "swung"): "a swung feel",
    ("harmony", "triads"): "a harmony of triads",
    ("harmony", "sevenths"): "a harmony of seventh chords",
    ("harmony", "one chord"): "one chord throughout",
    ("arc", "builds"): "an energy that builds",
    ("arc", "fades"): "an energy that fades",
    ("arc", "steady"): "a steady energy",
}
_ROLES = {
    "melody": "the melody",
    "counter-line": "a counter-line",
    "chords": "chords",
    "pad": "a pad",
    "arpeggio": "arpeggios",
    "riff": "a riff",
    "bass": "the bass line",
    "drums": "the beat",
}
_FRAMES = {
    "register": "{} register",
    "length": "{} notes",
    "kick": "{} kick",
    "snare": "{} snare",
    "cymbal": "cymbal in {}",
}
_WAYS = {
    ("polyphony", "double"): "two notes at once",
    ("polyphony", "chords"): "in chords",
    ("pattern", "roots"): "root notes",
    ("pattern", "eighths"): "repeated eighths",
    ("pattern", "block"): "block chords",
    ("pattern", "broken"): "broken chords",
    ("pattern", "rim"): "cross-stick",
    ("kick", "none"): "no kick",
    ("kick", "one and three"): "kick on one and three",
    ("kick", "four on the floor"): "four on the floor",
    ("snare", "none"): "no snare",
    ("cymbal", "none"): "no cymbals",
    ("cymbal", "offbeat"): "offbeat cymbal",
    ("cymbal", "ride"): "ride cymbal",
}


def describe_plan(plan: Plan) -> str:
    key = f"in {plan.key}, " if plan.key else ""
    traits = [words for (name, value), words in _TRAITS.items() if plan.traits.get(name) == value]
    opening = f"an arrangement {key}in {plan.meter}, at {plan.tempo} BPM"
    lines = [f"{opening}, with {listed(traits)}" if traits else opening, *map(_part, plan.parts)]
    chords = (chord for section in plan.sections for bar in section.chords for chord in bar)
    changes = [str(chord) for chord, _ in islice(groupby(chords), 4)]
    if len(changes) > 1:
        lines.append(f"the chords begin {' - '.join(changes)}")
    if plan.sections:
        form = ", ".join(f"{one.name} {one.letter} ({one.bars})" for one in plan.sections)
        bars = sum(section.bars for section in plan.sections)
        lines.append(f"it has {bars} {'bar' if bars == 1 else 'bars'}: {form}")
    return " ".join(map(sentence, lines))


def _part(part: Part) -> str:
    plural = part.instrument.endswith("s") and not part.instrument.endswith("ss")
    role = _ROLES.get(part.role or "", "")
    playing = f"the {part.instrument} {'play' if plural else 'plays'} {role}".strip()
    ways = [
        _WAYS.get((name, value)) or _FRAMES.get(name, "{}").format(value)
        for name, value in part.manner.items()
        if _notable(part, name, value)
    ]
    return f"{playing} ({', '.join(ways)})" if ways else playing


def _notable(part: Part, name: str, value: str) -> bool:
    expected = name == "polyphony" and value == "chords" and part.role in ("chords", "pad")
    return not expected and value not in ("medium", "middle", "single")
