"""Briefs that need no music: drawn from the table, and varied as people vary them."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from random import Random

from ..core.instruments import DRUMS, PERCUSSION
from ..core.theory import Key, Meter
from . import variations
from .brief import LISTENERS, SELF_ACCOMPANIED, Brief, Player
from .playable import clash, reached_by, suits, usual_roles
from .table import Choices, Entry, entries
from .variations import MAX_PARTS, WANTED

_MAIN_ROLES = ("melody", "chords", "arpeggio", "riff")
_SIGNATURES = (0, 0, 0, 1, 1, -1, -1, 2, 2, -2, -2, 3, -3, 4, -4, 5, -5)
_ASKED_MODES = (*("major", "minor") * 6, "dorian", "mixolydian", "phrygian", "lydian")
# A style whose name holds one of these words has said who plays.
_LINE_UP = re.compile(
    r"\b(solo|duet|trio|quartet|quintet|band|orchestra|piano|guitar|strings?|drums?|bass|organ"
    r"|choir|brass|violin|cello|harp|flute|percussion)\b"
)


def imagine(rng: Random) -> Brief:
    kind = rng.choices(["style", "scene", "mood", None], [55, 14, 11, 20])[0]
    entry = draw_entry(kind or "style", rng)
    brief = draw_plan(entry, rng)
    brief.listener = rng.random() < LISTENERS
    if kind:
        _name(brief, entry, rng)
    if kind == "style" and rng.random() < 0.07:
        _colour(brief, draw_entry("scene", rng), entry.modes, rng)

    varied = not kind or rng.random() < 0.68
    fixed = bool(_LINE_UP.search(brief.style))
    if not kind:
        _draw_band(brief, rng)
    elif varied and not fixed and rng.random() < (0.45 if kind == "mood" else 0.12):
        _narrow_band(brief, rng)
    elif varied and (not fixed or rng.random() < 0.3):
        _vary_band(brief, rng)
    coloured = 0.55 if brief.listener else 0.08 if kind == "scene" else 0.22
    if kind != "mood" and rng.random() < coloured:
        _colour(brief, draw_entry("mood", rng), entry.modes, rng)
    if brief.listener:
        _hear(brief, fixed, rng)
    if varied:
        _vary_playing(brief, rng)
    if not any(player.pitched for player in brief.players):
        brief.key = None
        brief.traits.pop("harmony", None)
    elif varied and rng.random() < 0.13:
        mode = rng.choice(_ASKED_MODES)
        brief.key = Key.from_signature(rng.choice(_SIGNATURES), mode)
        brief.state_key(rng)
    return brief


@cache
def _weights(kind: str) -> list[float]:
    return list(accumulate(entry.weight for entry in entries(kind)))


def draw_entry(kind: str, rng: Random) -> Entry:
    kind = kind if entries(kind) else "style"
    return rng.choices(entries(kind), cum_weights=_weights(kind))[0]


def draw_name(entry: Entry, rng: Random) -> str:
    return entry.names[0] if rng.random() < 0.25 else rng.choice(entry.names)


def draw_plan(entry: Entry, rng: Random) -> Brief:
    brief = Brief(
        key=Key.from_signature(rng.choice(_SIGNATURES), rng.choice(entry.modes)),
        meter=rng.choice(entry.meters),
        tempo=round(rng.triangular(*entry.tempo)),
        players=[],
        traits={"layout": "song"} | _draw(entry.traits, rng),
        listener=False,
    )
    seats = [seat for seat in entry.seats if rng.random() < seat.chance] or entry.seats[:1]
    for seat in seats:
        _seat(brief, Player(rng.choice(seat.instruments), seat.role, _draw(seat.marks, rng)))
    return brief


def _draw(choices: Choices, rng: Random) -> dict[str, str]:
    return {name: rng.choice(values) for name, values in choices.items()}


def _seat(brief: Brief, player: Player) -> None:
    """Adds a player, unless a plan could not hold it."""
    led = player.role == "melody" and any(other.role == "melody" for other in brief.players)
    places = 2 if player.pitched else 1
    if not led and len(brief.players) < MAX_PARTS and len(brief.on(player.instrument)) < places:
        brief.players.append(player)


def _name(brief: Brief, entry: Entry, rng: Random) -> None:
    name = draw_name(entry, rng)
    if entry.kind == "mood":
        brief.moods.append(name)
        # Listeners pile up words for one mood.
        while rng.random() < (0.5 if brief.listener else 0.08) and len(brief.moods) < 4:
            brief.moods.append(rng.choice(entry.names))
    elif entry.kind == "scene":
        brief.scene = name
    else:
        brief.style = brief.style or name


def _colour(brief: Brief, entry: Entry, modes: Sequence[str], rng: Random) -> None:
    """Leans a plan towards a mood or scene, without leaving its style and that style's modes."""
    styled = bool(brief.style or brief.scene)
    _name(brief, entry, rng)
    own = round(rng.triangular(*entry.tempo))
    if not styled:
        brief.tempo = own
    elif not entry.tempo[0] <= brief.tempo <= entry.tempo[1]:
        reach = 5 if brief.traits["layout"] == "dance" else 14
        brief.tempo += max(-reach, min(reach, (own - brief.tempo) // 2))
    if brief.key:
        usual = [mode for mode in entry.modes if mode in (*modes, "major", "minor")]
        brief.key = Key.from_signature(brief.key.signature, rng.choice(usual or entry.modes))
    main = [player for player in brief.players if player.role in _MAIN_ROLES]
    for way in _draw(entry.colour, rng).items():
        if way == ("loudness", "soft") and any(map(_is_loud, brief.players)):
            continue
        for player in reached_by(way, main):
            contradicts = any(clash(way, mark) for mark in player.marks.items())
            if suits(player, player.role, way) and not contradicts:
                player.marks[way[0]] = way[1]


def _is_loud(player: Player) -> bool:
    return player.marks.get("loudness") == "loud" or player.instrument == "distorted guitar"


def _draw_band(brief: Brief, rng: Random) -> None:
    """With no style named, nothing is implied: the caption lists the band, or leaves it open."""
    brief.traits = {"layout": brief.traits["layout"]}
    brief.meter = brief.meter if rng.random() < 0.2 else Meter()
    for player in brief.players:
        player.marks = {}
    chance = rng.random()
    if chance < 0.22:
        brief.tempo = round(rng.triangular(75, 145, 110))
    elif chance < 0.48:
        brief.players = rng.sample(brief.players, min(len(brief.players), rng.randint(2, 5)))
        brief.name_everyone()
        brief.whole_band = True
    else:
        _narrow_band(brief, rng)
        brief.tempo = round(rng.triangular(60, 150, 100))
    if not brief.on(DRUMS) and brief.traits["layout"] in ("dance", "head"):
        brief.traits["layout"] = "ternary"


def _narrow_band(brief: Brief, rng: Random) -> None:
    """A solo, or a plain list that is the whole band."""
    old, brief.players = brief.players, []
    size = rng.choice([1, 1, 1, 1, 2, 2, 2, 3, 3, 4])
    if size == 2 and rng.random() < 0.25:
        variations.duet(brief, rng)
    else:
        own = [player.instrument for player in old]
        drawn = [rng.choice(own if rng.random() < 0.45 else WANTED) for _ in range(size)]
        _cast(brief, list(dict.fromkeys(drawn)), old, rng)
    brief.name_everyone()
    brief.whole_band = True


def _cast(brief: Brief, instruments: Sequence[str], old: list[Player], rng: Random) -> None:
    """Shares out the roles of a small band, keeping the marks of the seats that it takes over."""
    singers = [name for name in instruments if "melody" in usual_roles(name)]
    lead = min(singers, key=lambda name: "chords" in usual_roles(name), default=None)
    casting = [(lead, "melody")] if lead else []
    for name in instruments:
        alone = singers == [name] and name in SELF_ACCOMPANIED
        backing = [role for role in usual_roles(name) if role != "melody"]
        harmonic = [role for role in backing if role in ("chords", "arpeggio", "pad")]
        held = [one.role for one in old if one.instrument == name and one.role in backing]
        if name != lead or alone:
            casting.append((name, rng.choice(held or harmonic or backing)))
    if len(casting) == 2 and len(instruments) == 1 and rng.random() < 0.2:
        casting = [rng.choice(casting)]
    for name, role in casting:
        player = Player(name, role, implied=False)
        seats = [one for one in old if (one.role, one.family) == (role, player.family)]
        player.marks = dict(seats[0].marks) if seats else {}
        _seat(brief, player)


def _vary_band(brief: Brief, rng: Random) -> None:
    changes = [
        (0.04, variations.double_instrument),
        (0.27, variations.add_instrument),
        (0.07, variations.add_instrument),
        (0.2, variations.mention_instrument),
        (0.07, variations.mention_instrument),
        (0.1, variations.refuse_instrument),
    ]
    for chance, change in changes:
        if rng.random() < chance:
            change(brief, rng)


def _hear(brief: Brief, fixed: bool, rng: Random) -> None:
    """A listener names nearly all that is there, so most of what goes unnamed leaves the band."""
    thinned = rng.random() < 0.3
    for player in brief.players:
        player.named = player.named or rng.random() < (0.45 if thinned else 0.85)
    rng.choice(brief.players).named = True
    driven = any(one.named and one.family in ("bass", "synth") for one in brief.players)
    driven = driven or any(one.named for one in brief.on("distorted guitar"))
    stays = 0.7 if driven and not thinned else 0.05
    heard = [player.instrument for player in brief.players if player.named or fixed]
    brief.players = [
        player
        for player in brief.players
        if player.instrument in heard or (player.role in (DRUMS, "bass") and rng.random() < stays)
    ]
    for player in brief.players:
        player.role_said |= player.named and player.pitched and rng.random() < 0.55
        if player.instrument == PERCUSSION and player.named and "pattern" in player.marks:
            brief.state_way([player], ("pattern", player.marks["pattern"]))


def _vary_playing(brief: Brief, rng: Random) -> None:
    # A style that is not in 4/4, such as a waltz, is named for its meter.
    if rng.random() < 0.08 and (brief.meter == Meter() or not brief.style):
        variations.ask_meter(brief, rng)
    if rng.random() < (0.5 if brief.listener else 0.17):
        variations.ask_pace(brief, rng)
    elif rng.random() < 0.1:
        variations.ask_bpm(brief, rng)
    for _ in range(rng.choices([0, 1, 2, 3], [14, 40, 30, 16])[0]):
        variations.ask_way(brief, rng)
