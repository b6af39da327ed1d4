"""Which roles and ways of playing make musical sense for a player, and together."""

from ..core.instruments import INSTRUMENTS
from ..core.plan_terms import MANNERS, manners_of
from .brief import Player, Way

_CHORDAL = (
    *("keys", "organ", "accordion", "guitar", "banjo", "harp", "strings", "choir", "synth"),
    *("bells", "vibraphone", "marimba", "steel drums", "brass"),
)
_USUAL_ROLES = {
    "keys": ("chords", "chords", "melody", "melody", "arpeggio", "riff", "pad"),
    "guitar": ("chords", "chords", "melody", "melody", "arpeggio", "riff"),
    "distorted guitar": ("chords", "riff", "riff", "melody"),
    "banjo": ("arpeggio", "chords", "melody"),
    "harp": ("arpeggio", "arpeggio", "melody", "chords"),
    "strings": ("pad", "pad", "pad", "melody", "counter-line", "chords", "riff", "arpeggio"),
    "pizzicato strings": ("riff", "chords", "arpeggio", "melody"),
    "choir": ("pad", "pad", "melody"),
    "synth pad": ("pad", "pad", "pad", "pad", "chords"),
    "synth lead": ("melody", "melody", "arpeggio", "riff", "chords"),
    "brass": ("chords", "melody", "riff", "pad", "counter-line"),
    "timpani": ("riff",),
    "cello": ("melody", "melody", "counter-line", "counter-line", "bass", "arpeggio", "pad"),
    "bassoon": ("melody", "counter-line", "bass"),
    "French horn": ("melody", "counter-line", "pad"),
    **dict.fromkeys(("drums", "percussion"), ("drums",)),
    **dict.fromkeys(("bass", "tuba", "contrabass"), ("bass",)),
    **dict.fromkeys(("organ", "accordion"), ("pad", "chords", "melody")),
    **dict.fromkeys(
        ("bells", "vibraphone", "marimba", "steel drums"),
        ("melody", "melody", "arpeggio", "riff", "counter-line", "chords"),
    ),
}
_SINGLE_LINE = ("melody", "melody", "melody", "counter-line", "counter-line", "riff")

# The lowest and highest step of the density scale at which each of these can be played.
_DENSITIES = {
    **{("density", value): (step, step) for step, value in enumerate(MANNERS["density"])},
    ("role", "pad"): (0, 1),
    ("role", "arpeggio"): (2, 4),
    ("role", "riff"): (1, 4),
    ("length", "held"): (0, 1),
    ("pattern", "roots"): (0, 1),
    ("pattern", "root and fifth"): (1, 2),
    ("pattern", "eighths"): (3, 3),
    ("pattern", "walking"): (2, 2),
    ("pattern", "octaves"): (2, 4),
    ("pattern", "offbeat"): (1, 2),
    ("pattern", "syncopated"): (1, 4),
    ("pattern", "block"): (0, 2),
    ("pattern", "strummed"): (2, 4),
    ("pattern", "broken"): (2, 4),
    ("kick", "four on the floor"): (1, 4),
    ("kick", "double"): (3, 4),
    ("snare", "double time"): (2, 4),
    ("snare", "busy"): (2, 4),
    ("cymbal", "none"): (0, 2),
    ("cymbal", "quarters"): (1, 3),
    ("cymbal", "offbeat"): (1, 4),
    ("cymbal", "ride"): (1, 4),
    ("cymbal", "eighths"): (2, 4),
    ("cymbal", "sixteenths"): (3, 4),
}
_EXCLUSIVE = {
    (("role", "pad"), ("length", "short")),
    (("role", "chords"), ("polyphony", "single")),
    (("role", "arpeggio"), ("polyphony", "double")),
    (("role", "arpeggio"), ("polyphony", "chords")),
    (("role", "riff"), ("length", "held")),
    (("pattern", "offbeat"), ("length", "held")),
    (("pattern", "syncopated"), ("length", "held")),
    (("pattern", "power chords"), ("polyphony", "single")),
    (("pattern", "claps"), ("snare", "none")),
    (("pattern", "rim"), ("snare", "none")),
}


def usual_roles(instrument: str) -> tuple[str, ...]:
    """The roles that an instrument takes, the commoner ones repeated."""
    of_family = _USUAL_ROLES.get(INSTRUMENTS[instrument].family, _SINGLE_LINE)
    return _USUAL_ROLES.get(instrument, of_family)


def clash(one: Way, other: Way) -> bool:
    if one[0] == other[0]:
        return True
    (low, high), (least, most) = _DENSITIES.get(one, (0, 4)), _DENSITIES.get(other, (0, 4))
    return low > most or least > high or (one, other) in _EXCLUSIVE or (other, one) in _EXCLUSIVE


def suits(player: Player, role: str, way: Way) -> bool:
    """Whether the player could play so in that role, and keep to what has been said of it."""
    name, value = way
    if value not in manners_of(player.instrument, role).get(name, ()):
        return False
    if name == "polyphony" and (player.family not in _CHORDAL or role == "bass"):
        return False
    if value == "power chords" and player.family != "guitar":
        return False
    if value == "held" and player.instrument in ("pizzicato strings", "marimba", "banjo"):
        return False
    return not any(clash(way, other) for other in [("role", role), *player.said])


def make_room(player: Player, way: Way) -> None:
    """Drops the style's marks that a way would contradict."""
    player.marks = {name: one for name, one in player.marks.items() if not clash(way, (name, one))}


def reached_by(way: Way, players: list[Player]) -> list[Player]:
    """The players that a way is about when it is said of the whole piece."""
    name, value = way
    pitched = [player for player in players if player.pitched]
    if name == "register":
        return [player for player in pitched if player.role != "bass" or "low" in value]
    if name == "length":
        return pitched
    if name == "density" and "busy" in value:
        return [player for player in players if player.role != "pad"] or players
    return players
