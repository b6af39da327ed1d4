"""Briefs for real music: the table's entries that it fits, and what is worth saying of it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from random import Random
from typing import Any

from ..core.instruments import DRUMS, INSTRUMENTS, PERCUSSION, UNPITCHED
from ..core.plan_model import Part, Plan
from ..core.plan_terms import MANNERS, SCALES
from ..core.theory import Meter
from .brief import LISTENERS, MIDDLES, Brief, Player, Way
from .imagining import draw_name
from .lexicon import has
from .playable import reached_by, suits
from .table import Entry, Seat, entries, meant_by

# How likely a way is to be said, beside one that is not listed, which has 3.
_SALIENCE = {
    **{(name, value): 0.08 for name in SCALES for value in MIDDLES},
    **{("density", value): 1.5 for value in MANNERS["density"] if value not in MIDDLES},
    **{("register", value): 1.0 for value in ("low", "high")},
    ("polyphony", "single"): 0.2,
    ("polyphony", "double"): 1.0,
    ("polyphony", "chords"): 0.3,
    ("register", "very high"): 1.5,
    ("length", "short"): 6.0,
    ("length", "legato"): 0.3,
    ("length", "held"): 1.5,
    ("loudness", "soft"): 1.5,
    ("loudness", "loud"): 0.5,
    ("pattern", "broken"): 1.5,
    ("pattern", "eighths"): 8.0,
    ("pattern", "root and fifth"): 8.0,
    ("pattern", "walking"): 12.0,
    ("pattern", "octaves"): 9.0,
    ("pattern", "offbeat"): 9.0,
    ("pattern", "power chords"): 7.0,
    ("kick", "one and three"): 1.5,
    ("kick", "syncopated"): 1.0,
    ("kick", "four on the floor"): 6.0,
    ("kick", "one drop"): 12.0,
    ("kick", "double"): 12.0,
    ("snare", "backbeat"): 1.0,
    ("snare", "half time"): 8.0,
    ("snare", "double time"): 8.0,
    ("cymbal", "eighths"): 1.0,
    ("cymbal", "offbeat"): 8.0,
    ("feel", "straight"): 0.3,
    ("feel", "swung"): 12.0,
    ("harmony", "triads"): 0.5,
    ("harmony", "one chord"): 6.0,
}
_CURT = 0.18  # the share of captions that name the music and say no more
_CANDIDATES = 40  # the most entries that are tried closely for one caption


def observe(plan: Plan, context: dict[str, Any], rng: Random) -> Brief:
    players = [Player(part.instrument, part.role or "") for part in plan.parts]
    listener = rng.random() < LISTENERS
    brief = Brief(plan.key, plan.meter, plan.tempo, players, {"layout": "song"}, listener)
    detail = rng.choice([0.5, 0.8] if listener else [0.0, 0.0, 0.1, 0.25, 0.5, 0.8])
    _name_subject(brief, plan, context, rng)
    band = len({player.instrument for player in players}) > 2
    if band and not listener and (brief.style or brief.scene) and rng.random() < _CURT:
        return brief
    if rng.random() < 0.04 + detail / 6:
        brief.theme = context.get("theme") or ""
    _name_band(brief, detail, rng)
    if rng.random() < 0.68:
        _state_ways(brief, plan, rng.choices([1, 2, 3, 4], [48, 30, 16, 6])[0], rng)
    _state_facts(brief, detail, rng)
    return brief


def _seated(entry: Entry, parts: Sequence[Part]) -> Iterator[tuple[Seat, int | None]]:
    """Each seat, with the number of the part in its role that takes it, if one does."""
    free = list(range(len(parts)))
    for seat in entry.seats:
        able = [number for number in free if parts[number].role == seat.role]
        kin = [n for n in able if INSTRUMENTS[parts[n].instrument].family in seat.families]
        taker = next(iter(kin or (able if seat.role in ("melody", "bass") else ())), None)
        if taker is not None:
            free.remove(taker)
        yield seat, taker


def fits(entry: Entry, plan: Plan) -> bool:
    """Whether the music has the entry's line-up and feel, and most of its marks."""
    # In a band, any instrument may stand in for a singer.
    backing = [part for part in plan.parts if part.role != "melody" or len(plan.parts) < 3]
    families = [INSTRUMENTS[part.instrument].family for part in backing]
    strangers = [kind for kind in families if kind not in entry.families]
    if DRUMS in strangers or len(strangers) > 0.4 * len(families):
        return False
    if plan.traits.get("feel") not in entry.traits.get("feel", ("straight",)):
        return False
    line_up, marks = [], []
    if "harmony" in entry.traits:
        marks.append(plan.traits.get("harmony") in entry.traits["harmony"])
    for seat, number in _seated(entry, plan.parts):
        if number is not None:
            part = plan.parts[number]
            marks += [_near(name, part.manner.get(name), one) for name, one in seat.marks.items()]
            if seat.role != "melody" or len(plan.parts) < 3:
                line_up.append(part.instrument in seat.instruments)
        elif seat.chance == 1:
            if DRUMS in seat.instruments:
                return False
            line_up.append(False)
    return bool(line_up) and sum(line_up) >= 0.55 * len(line_up) and sum(marks) >= 0.55 * len(marks)


def _near(name: str, value: str | None, wanted: Sequence[str]) -> bool:
    """Whether a value is a wanted one, or on the same side of its scale as one."""
    if name not in SCALES or value is None:
        return value in wanted
    return value.removeprefix("very ") in [one.removeprefix("very ") for one in wanted]


def fitting_entry(plan: Plan, genres: Sequence[str], rng: Random) -> Entry | None:
    near = [
        entry
        for entry in entries()
        if entry.tempo[0] - 4 <= plan.tempo <= entry.tempo[1] + 4
        and entry.kind != "mood"
        and plan.meter in entry.meters
        and (not plan.key or plan.key.mode in entry.modes)
        and (not genres or not entry.genres or any(genre in entry.genres for genre in genres))
    ]
    tried = rng.sample(near, min(len(near), _CANDIDATES))
    fitting = [entry for entry in tried if fits(entry, plan)]
    # The entries that no label means have no other way to get real notes.
    weights = [entry.weight * (0.2 if entry.labels else 1) for entry in fitting]
    return rng.choices(fitting, weights)[0] if fitting else None


def _keep_true_marks(brief: Brief, entry: Entry, plan: Plan) -> None:
    for name, values in entry.traits.items():
        if plan.traits.get(name) in values:
            brief.traits[name] = plan.traits[name]
    for seat, number in _seated(entry, plan.parts):
        if number is not None:
            true = plan.parts[number].manner.items()
            brief.players[number].marks |= {n: v for n, v in true if v in seat.marks.get(n, ())}


def _name_subject(brief: Brief, plan: Plan, context: dict[str, Any], rng: Random) -> None:
    genres = list(context.get("genres") or ())
    genre = rng.choice(genres[:1] + genres) if genres else ""
    meant = rng.choice(meant_by(genre)) if meant_by(genre) else None
    fitting = fitting_entry(plan, genres, rng) if rng.random() < 0.5 else None
    if entry := meant or fitting:
        brief.traits["layout"] = rng.choice(entry.traits.get("layout", ("song",)))
    if fitting:
        _keep_true_marks(brief, fitting, plan)
        if fitting.kind == "scene":
            brief.scene = draw_name(fitting, rng)
        else:
            brief.style = draw_name(fitting, rng)
    elif genre and rng.random() < 0.85:
        named = meant and meant.kind == "style" and rng.random() < 0.65
        brief.style = draw_name(meant, rng) if meant and named else genre
        if meant:
            _keep_true_marks(brief, meant, plan)

    for mood in context.get("moods") or ():
        if rng.random() < (0.22 if brief.style or brief.scene else 0.55) + 0.3 * brief.listener:
            moods = [entry for entry in meant_by(mood) if entry.kind == "mood"]
            colour = rng.choice(moods) if moods else None
            brief.moods.append(draw_name(colour, rng) if colour and rng.random() < 0.7 else mood)
            for player, part in zip(brief.players, plan.parts, strict=True):
                marks = colour.colour if colour else {}
                player.marks |= {n: v for n, v in part.manner.items() if v in marks.get(n, ())}


def _name_band(brief: Brief, detail: float, rng: Random) -> None:
    instruments = len({player.instrument for player in brief.players})
    subject = brief.style or brief.scene or brief.moods
    drums_alone = not any(player.pitched for player in brief.players)
    listed = 0.75 if instruments == 1 else 0.45 if instruments == 2 else detail / 4
    if not subject or drums_alone or rng.random() < listed:
        brief.whole_band = True
        brief.name_everyone()
    for player in brief.players:
        heard = 0.97 if player.instrument == DRUMS else 0.8
        player.named |= rng.random() < (heard if brief.listener else detail / 4)
        if player.named and player.pitched and instruments > 1:
            player.role_said = rng.random() < (0.5 if brief.listener else 0.25)
    if brief.listener and not any(player.named for player in brief.players):
        rng.choice(brief.players).named = True


def _shared_ways(brief: Brief, plan: Plan) -> list[tuple[Way, list[Player]]]:
    """The ways that are true of the piece as a whole, each with the players that play so."""
    truth = {player: part.manner for player, part in zip(brief.players, plan.parts, strict=True)}
    counts = Counter(way for part in plan.parts for way in part.manner.items())
    shared = []
    for name, value in counts:
        if has(f"{name} {value}", "whole"):
            reached = reached_by((name, value), brief.players)
            side = value.removeprefix("very ")
            alike = [one for one in reached if truth[one].get(name, "").endswith(side)]
            exact = sum(truth[one][name] == value for one in alike)
            if alike and len(alike) >= 0.7 * len(reached) and 2 * exact >= len(alike):
                shared.append(((name, value), alike))
    return shared


def _state_ways(brief: Brief, plan: Plan, count: int, rng: Random) -> None:
    truth = {player: part.manner for player, part in zip(brief.players, plan.parts, strict=True)}
    options: list[tuple[str, Way, list[Player]]] = [
        ("trait", way, []) for way in plan.traits.items() if way[0] != "layout"
    ]
    options += [("all", way, alike) for way, alike in _shared_ways(brief, plan)]
    for player, manner in truth.items():
        sayable = [
            way
            for way in manner.items()
            if way[0] != "polyphony" or suits(player, player.role, way)
        ]
        options += [("part", way, [player]) for way in sayable]
    weights = [_SALIENCE.get(way, 3.0) * (4 if scope == "all" else 1) for scope, way, _ in options]
    for _ in range(min(count, len(options))):
        index = rng.choices(range(len(options)), weights)[0]
        weights.pop(index)
        scope, (name, value), players = options.pop(index)
        if any(aside.startswith(name) for aside in brief.asides):
            continue
        if scope == "trait":
            brief.state_trait(name, value)
        elif scope == "all":
            brief.asides.append(f"{name} {value}")
            for player in players:
                player.marks[name] = truth[player][name]
        elif (name, value) not in players[0].said:
            both = brief.on(players[0].instrument)
            alike = all(truth[player].get(name) == value for player in both)
            brief.state_way(both if alike else players, (name, value))
    for player in brief.on(PERCUSSION):
        way = ("pattern", truth[player].get("pattern", ""))
        if player.named and way[1] and way not in player.said and rng.random() < 0.6:
            brief.state_way([player], way)


def _state_facts(brief: Brief, detail: float, rng: Random) -> None:
    exact = detail / 8 if brief.listener else detail
    if rng.random() < 0.05 + detail / 2:
        brief.state_pace(rng)
    elif rng.random() < 0.7 * exact:
        brief.state_bpm(rng)
    if rng.random() < 0.6 * exact:
        brief.state_key(rng)
    if rng.random() < (exact / 5 if brief.meter == Meter() else 0.4 + exact / 2):
        brief.state_meter(rng)
    families = [player.family for player in brief.players]
    absent = [kind for kind in ("bass", "guitar") if kind not in families]
    absent = [kind for kind in absent if all(player.role != kind for player in brief.players)]
    if not any(kind in families for kind in UNPITCHED) and rng.random() < 0.1 + detail / 4:
        brief.state_absence(DRUMS, rng)
    elif absent and not brief.whole_band and rng.random() < 0.03:
        brief.state_absence(rng.choice(absent), rng)
