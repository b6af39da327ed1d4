"""The words that a plan is written in. `plan_measure.py` defines each by what the notes do."""

FEELS = ("straight", "swung")
HARMONIES = ("triads", "sevenths", "one chord")
# How a long piece is laid out: verses and choruses, builds and drops, a head around solos, a theme
# that returns after a contrast, or one idea that goes on.
LAYOUTS = ("song", "dance", "head", "ternary", "continuous")
ARCS = ("builds", "fades", "steady")
TRAITS = {"feel": FEELS, "harmony": HARMONIES, "layout": LAYOUTS, "arc": ARCS}  # of a whole piece

ROLES = ("melody", "counter-line", "chords", "pad", "arpeggio", "riff", "bass", "drums")

_BASS_PATTERNS = ("roots", "root and fifth", "eighths", "walking", "octaves")
_RHYTHMS = ("offbeat", "syncopated")
_CHORD_PATTERNS = ("block", "strummed", "broken", "power chords")
_KIT_PATTERNS = ("claps", "rim", "toms")
_HAND_PATTERNS = ("hand drums", "shaker", "tambourine", "blocks and bells")

# The ways in which a part can play. The first five are scales, in order.
MANNERS = {
    "density": ("very sparse", "sparse", "medium", "busy", "very busy"),
    "register": ("very low", "low", "middle", "high", "very high"),
    "polyphony": ("single", "double", "chords"),
    "length": ("short", "medium", "legato", "held"),
    "loudness": ("soft", "medium", "loud"),
    "pattern": (*_BASS_PATTERNS, *_RHYTHMS, *_CHORD_PATTERNS, *_KIT_PATTERNS, *_HAND_PATTERNS),
    "kick": (
        "none",
        "downbeat",
        "one and three",
        "four on the floor",
        "syncopated",
        "one drop",
        "double",
    ),
    "snare": ("none", "backbeat", "half time", "double time", "syncopated", "busy"),
    "cymbal": ("none", "quarters", "eighths", "sixteenths", "offbeat", "ride"),
}
SCALES = ("density", "register", "polyphony", "length", "loudness")

SECTION_NAMES = (
    "intro",
    "verse",
    "pre-chorus",
    "chorus",
    "bridge",
    "solo",
    "break",
    "outro",
    "theme",
)
ENERGIES = ("low", "medium", "high", "peak")
EFFORTS = ("rest", "less", "usual", "more")  # of a part in a section, beside the rest of the piece


def manners_of(instrument: str, role: str | None) -> dict[str, tuple[str, ...]]:
    """The manners that such a part has, and the values that each can take."""
    struck = {name: MANNERS[name] for name in ("density", "loudness")}
    if instrument == "drums":
        kit = {name: MANNERS[name] for name in ("kick", "snare", "cymbal")}
        return struck | {"pattern": _KIT_PATTERNS} | kit
    if instrument == "percussion":
        return struck | {"pattern": _HAND_PATTERNS}
    patterns = {
        "bass": (*_BASS_PATTERNS, *_RHYTHMS),
        "chords": (*_RHYTHMS, *_CHORD_PATTERNS),
        "riff": (*_RHYTHMS, "power chords"),
    }
    scales = {name: MANNERS[name] for name in SCALES}
    return scales | ({"pattern": patterns[role]} if role in patterns else {})
