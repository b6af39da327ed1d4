"""The changes that people ask of a style. Each alters a plan, and has its caption say so."""

from random import Random

from ..core.instruments import DRUMS, INSTRUMENTS, PERCUSSION, UNPITCHED, family
from ..core.plan_terms import MANNERS, ROLES, SCALES, TRAITS, manners_of
from ..core.theory import Meter
from .brief import MIDDLES, TEMPO_BANDS, Brief, Player, Way
from .lexicon import has
from .playable import make_room, reached_by, suits, usual_roles

MAX_PARTS = 7
# Every instrument, and again those that people ask for most.
WANTED = (
    *INSTRUMENTS,
    *("piano",) * 7,
    *("acoustic guitar", "strings", "violin", "cello", "flute", "synth lead", "clean guitar") * 2,
    *("tenor sax", "trumpet", "distorted guitar", "synth pad", "harp", "bells", "organ", "brass"),
    *(DRUMS, DRUMS, PERCUSSION, PERCUSSION, "electric bass", "electric piano", "nylon guitar"),
)
_DOUBLED = (
    *("violin", "violin", "violin", "cello", "flute", "trumpet", "clarinet", "piano", "oboe"),
    *("acoustic guitar", "nylon guitar", "clean guitar", "overdriven guitar", "distorted guitar"),
    *("tenor sax", "alto sax", "French horn", "trombone", "viola", "synth lead", "marimba"),
)
_METERS = (*[Meter(3, 4)] * 4, *[Meter(6, 8)] * 2, Meter(4, 4), Meter(4, 4), Meter(2, 4))
_ODD_METERS = (Meter(5, 4), Meter(7, 8), Meter(12, 8))
# How often each way is tried. Those that few bands can play are tried more, to be asked as often.
_TRIES = {
    **{(name, value): 6 for name, values in MANNERS.items() for value in values},
    **{(name, value): 5 for name in SCALES for value in MANNERS[name]},
    **{(name, value): 1 for name in SCALES for value in MANNERS[name] if value in MIDDLES},
    **{("polyphony", value): 3 for value in MANNERS["polyphony"]},
    **{("pattern", value): 4 for value in manners_of(PERCUSSION, DRUMS)["pattern"]},
    **{("pattern", value): 10 for value in ("power chords", "walking", "offbeat")},
    **{(name, value): 4 for name in ("feel", "harmony", "arc") for value in TRAITS[name]},
    **{("role", role): 3 for role in ROLES if role != DRUMS},
    ("kick", "four on the floor"): 10,
    ("feel", "swung"): 6,
    ("role", "arpeggio"): 8,
}
_WAYS = [way for way, tries in _TRIES.items() for _ in range(tries)]


def ask_way(brief: Brief, rng: Random) -> None:
    """Asks for one way of playing, drawing again where this band could not play it."""
    for _ in range(12):
        name, value = way = rng.choice(_WAYS)
        if any(aside.startswith(name) for aside in brief.asides):
            continue
        if name in TRAITS:
            if _admits_trait(brief, name):
                return brief.state_trait(name, value)
        elif name == "role":
            if _ask_role(brief, value, rng):
                return
        elif has(f"{name} {value}", "whole") and rng.random() < 0.35:
            if _ask_of_all(brief, way):
                return
        elif _ask_of_one(brief, way, rng):
            return


def _admits_trait(brief: Brief, name: str) -> bool:
    if name == "harmony":
        return any(player.pitched for player in brief.players)
    return name != "feel" or not brief.meter.is_compound


def _role_for(brief: Brief, player: Player, way: Way) -> str | None:
    """The player's own role if it allows the way, or else another that does."""
    if suits(player, player.role, way):
        return player.role
    if player.role_said or player.said or player.role == "bass":
        return None
    if player.role == "melody" and len(brief.players) > 1:
        return None
    others = [role for role in usual_roles(player.instrument) if role not in ("melody", "bass")]
    return next((role for role in others if suits(player, role, way)), None)


def _recast(player: Player, role: str) -> None:
    if role != player.role:
        player.role, player.marks = role, dict(player.said)


def _ask_of_all(brief: Brief, way: Way) -> bool:
    reached = reached_by(way, brief.players)
    roles = [(player, _role_for(brief, player, way)) for player in reached]
    if not roles or any(player.said and role is None for player, role in roles):
        return False
    able = [(player, role) for player, role in roles if role]
    for player, role in able:
        _recast(player, role)
        make_room(player, way)
        player.marks[way[0]] = way[1]
    if able:
        brief.asides.append(" ".join(way))
    return bool(able)


def _ask_of_one(brief: Brief, way: Way, rng: Random) -> bool:
    if way[0] in ("kick", "snare") and brief.meter != Meter() and way[1] != "none":
        return False
    able = [player for player in brief.players if _role_for(brief, player, way)]
    if not able and way[1] in manners_of(PERCUSSION, DRUMS)["pattern"] and not brief.whole_band:
        able = [] if brief.on(PERCUSSION) else _join(brief, PERCUSSION, DRUMS)
    if not able:
        return False
    player = rng.choice(able)
    role = _role_for(brief, player, way) or player.role
    if role != player.role:
        _recast(player, role)
        player.implied = False
    both = brief.on(player.instrument)
    alike = way[0] in SCALES and all(suits(one, one.role, way) for one in both)
    chosen = both if alike and rng.random() < 0.6 else [player]
    for one in chosen:
        make_room(one, way)
    brief.state_way(chosen, way)
    return True


def _ask_role(brief: Brief, role: str, rng: Random) -> bool:
    free = [player for player in brief.players if not player.role_said and not player.said]
    able = [player for player in free if role in usual_roles(player.instrument)]
    if not able or (role == "melody" and not _free_melody(brief)):
        return False
    player = rng.choice(able)
    if role == "melody":
        for other in brief.players:
            if other.role == "melody" and other is not player:
                _recast(other, _second_role(other.instrument, rng))
    player.implied = player.implied and role == player.role
    _recast(player, role)
    player.named = player.role_said = True
    return True


def _free_melody(brief: Brief) -> bool:
    return not any(one.role == "melody" and (one.role_said or one.said) for one in brief.players)


def _second_role(instrument: str, rng: Random) -> str:
    return rng.choice([role for role in usual_roles(instrument) if role != "melody"])


def _join(brief: Brief, instrument: str, role: str) -> list[Player]:
    """Seats a named player, in place of an unnamed one if the band is full."""
    if len(brief.players) >= MAX_PARTS:
        spare = [one for one in brief.players if not one.named and one.role not in (DRUMS, "bass")]
        if not spare:
            return []
        brief.players.remove(spare[-1])
    player = Player(instrument, role, named=True, implied=False)
    brief.players.append(player)
    return [player]


def add_instrument(brief: Brief, rng: Random) -> None:
    """Brings in an instrument, which takes over from one of its family, or from the melody."""
    instrument = rng.choice(WANTED)
    if present := brief.on(instrument):
        present[0].named = True
        return
    role = rng.choice(usual_roles(instrument))
    kin = [one for one in brief.players if one.instrument in family(INSTRUMENTS[instrument].family)]
    holders = [one for one in brief.players if one.role == role and role in ("melody", "bass")]
    replaced = holders or [one for one in kin if one.role in usual_roles(instrument)]
    if not replaced:
        for player in _join(brief, instrument, role):
            player.role_said = instrument not in UNPITCHED and rng.random() < 0.4
    elif not (player := replaced[0]).named:
        player.instrument, player.named, player.implied = instrument, True, False
        player.marks = {n: v for n, v in player.marks.items() if suits(player, player.role, (n, v))}
        player.role_said = rng.random() < 0.5


def mention_instrument(brief: Brief, rng: Random) -> None:
    player = rng.choice(brief.players)
    player.named = True
    player.role_said = player.pitched and rng.random() < 0.55


def pair(instrument: str, rng: Random) -> list[Player]:
    """Two of one instrument, the first with the melody."""
    chordal = INSTRUMENTS[instrument].family in ("guitar", "keys")
    second = rng.choice(["chords", "chords", "arpeggio"]) if chordal else "counter-line"
    return [Player(instrument, role, named=True, implied=False) for role in ("melody", second)]


def double_instrument(brief: Brief, rng: Random) -> None:
    own = [player.instrument for player in brief.players if player.instrument in _DOUBLED]
    instrument = rng.choice(own if own and rng.random() < 0.6 else _DOUBLED)
    leaving = [one for one in brief.players if one.role == "melody" or one.instrument == instrument]
    staying = [player for player in brief.players if player not in leaving]
    if len(staying) + 2 <= MAX_PARTS and not any(player.named for player in leaving):
        brief.players, brief.doubled = staying + pair(instrument, rng), instrument


def duet(brief: Brief, rng: Random) -> None:
    brief.doubled = rng.choice(_DOUBLED)
    brief.players = pair(brief.doubled, rng)
    if rng.random() < 0.4 and not brief.on(third := rng.choice(["piano", "cello", "harpsichord"])):
        _join(brief, third, "bass" if third == "cello" else "chords")


def refuse_instrument(brief: Brief, rng: Random) -> None:
    if rng.random() < 0.45:
        instrument = DRUMS
    else:
        instrument = rng.choice([*(player.instrument for player in brief.players), *WANTED[::40]])
    kind = INSTRUMENTS[instrument].family
    kinds = UNPITCHED if instrument in UNPITCHED else (kind,)
    leaving = [player for player in brief.players if player.family in kinds]
    if len(leaving) < len(brief.players) and not any(player.named for player in leaving):
        brief.players = [player for player in brief.players if player not in leaving]
        by_family = kind in ("bass", "guitar", "synth", "strings", "sax")
        brief.state_absence(kind if by_family else instrument, rng)


def ask_pace(brief: Brief, rng: Random) -> None:
    """A slow piece in a fast style is less slow than most, so the nearer of two tempos is taken."""
    band = rng.choice([*TEMPO_BANDS, "slow", "slow", "fast", "fast"])
    tempos = [rng.randint(*TEMPO_BANDS[band]) for _ in range(2)]
    brief.tempo = min(tempos, key=lambda tempo: abs(tempo - brief.tempo))
    brief.asides.append(f"tempo {band}")


def ask_bpm(brief: Brief, rng: Random) -> None:
    tempo = rng.randint(50, 190) if rng.random() < 0.4 else brief.tempo
    brief.tempo = 5 * round(tempo / 5) if rng.random() < 0.6 else tempo
    brief.state_bpm(rng)


def ask_meter(brief: Brief, rng: Random) -> None:
    meter = rng.choice(_METERS + _ODD_METERS)
    if meter != brief.meter:
        brief.meter = meter
        for player in brief.on(DRUMS):
            player.marks = {n: v for n, v in player.marks.items() if n not in ("kick", "snare")}
        if meter.is_compound:
            brief.traits.pop("feel", None)
    brief.state_meter(rng)
