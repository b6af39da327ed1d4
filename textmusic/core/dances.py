"""Tune types: what people call them, the meters they imply, and how fast they go."""

import re
from typing import NamedTuple

from .theory import Meter

USUAL_NOTES_A_BAR = 5.0
_DANCES_IN_ANY_METER: tuple[str, ...] = (
    "march",
    "quadrille",
    "country dance",
    "morris dance",
    "hora",
    "rag",
)
_DANCES_IN_ANY_METER += ("jazz standard",)
_UNEVEN_DANCES = ("polska", "slängpolska", "set dance", "folk dance", "kolo")


class TuneType(NamedTuple):
    name: str
    pattern: re.Pattern[str]
    meters: tuple[Meter, ...]
    pace: float  # typical notes a second, for tunes that state no tempo
    notes: float  # in a typical bar

    @property
    def phrase(self) -> int | None:
        """The bars that each strain is a multiple of, if it is danced or marched to."""
        if self.name in _UNEVEN_DANCES:
            return 2
        return 4 if self.meters or self.name in _DANCES_IN_ANY_METER else None

    @property
    def is_swung(self) -> bool:
        """Whether abc2midi swings a tune whose R: field starts with this name.

        It then refuses cut time, and staccato dots.
        """
        return self.name == "hornpipe"

    def field(self, meter: str) -> str:
        """What an R: field calls it."""
        return f"cut-time {self.name}" if self.is_swung and meter == "2/2" else self.name


def _type(
    name: str, words: str, meters: str, pace: float, notes: float = USUAL_NOTES_A_BAR
) -> TuneType:
    pattern = re.compile(rf"\b(?:{words})(?:e?s)?\b", re.IGNORECASE)
    parsed = tuple(Meter(*map(int, meter.split("/"))) for meter in meters.split())
    return TuneType(name, pattern, parsed, pace, notes)


# Longer names come before the names that they contain.
TUNE_TYPES = (
    _type("slip jig", "slip[ -]?jig|hop[ -]jig", "9/8", 5.3, 7.4),
    _type("single jig", "single[ -]jig", "6/8 12/8", 4.8, 4.6),
    _type("slide", "slide(?! guitar| trombone| whistle)", "12/8 6/8", 5.2, 8.6),
    _type("jig", "jigg?|gigue|giga", "6/8", 5.3, 5.6),
    _type("strathspey", "strathspey|highland fling", "4/4", 4.4, 7.7),
    _type("reel", "reel|rant", "4/4 2/2 2/4", 6.4, 7.3),
    _type("triple hornpipe", "triple[ -]hornpipe|3/2 hornpipe", "3/2", 5.2, 7.3),
    _type("hornpipe", "hornpipe|clog", "4/4 2/2 2/4", 5.3, 7.5),
    _type("slängpolska", "sl[äa]ngpolska", "3/4", 5.4, 7.7),
    _type("polska", r"\w*polska|pols|polon[äa]s|polonesse|polonoise|polonaise", "3/4", 4.8, 6.4),
    _type("polka", "polka|polkett", "2/4", 4.8, 4.2),
    _type("waltz", "waltz|valse?|wals|walzer", "3/4", 3.6, 4),
    _type("mazurka", "ma[zs]urka|hambo", "3/4", 4.0, 4.9),
    _type("minuet", "m[ie]nuett?o?", "3/4", 3.6, 4.2),
    _type("schottische", "sc?hottis(?:che?|h)?|barn ?dance|reinl[äa]nder", "4/4 2/4", 4.6, 5.4),
    _type("bourrée", "bourr[ée]e", "2/4 3/8 2/2 4/4", 4.4, 4.2),
    _type("gavotte", "gavott?e?", "4/4 2/2 2/4", 4.0),
    _type("sarabande", "sarabande?", "3/4 3/2", 2.2, 3.5),
    _type("tarantella", "tarantella", "6/8", 6.0, 5.6),
    _type("march", "march|marsch|quick ?step|gånglåt", "", 4.0),
    _type("quadrille", "quadrille|kadrilj|cotill?i?on", "", 4.8),
    _type("freylekh", "fr[ea][yi]l[ae](?:ch|kh)|bulg[au]r|sher", "2/4 4/4", 4.8, 3.9),
    _type("hora", "horr?a|zhok", "", 4.0, 3.2),
    _type("kolo", "kolo|oro|horo", "", 5.2, 3.8),
    _type("rachenitsa", "r[aău]t?ch?enit[sz]a", "7/8 7/16", 6.0),
    _type("kopanitsa", "kopani(?:ts|c)a", "11/8 11/16", 6.0),
    _type("csárdás", "c[sz][áa]rd[áa]s", "2/4 4/4", 4.6, 3.2),
    _type("country dance", "country[ -]dance|engelska|anglaise?|kontradans|contra ?dance", "", 4.8),
    _type("morris dance", "morris", "", 4.8),
    _type("folk dance", "folk[ -]dance", "", 4.4, 3.7),
    _type("set dance", "set[ -]dance|long[ -]dance", "", 4.8, 6.4),
    _type("planxty", "planxty|o'?carolan", "", 4.0, 5.2),
    _type("lament", "lament|lamentation|dirge", "", 2.2, 3.9),
    _type("lullaby", "lullaby|lullabie|cradle song|vaggvisa", "", 1.8, 3.4),
    _type("carol", "carol", "", 2.0, 3.4),
    _type("hymn", "hymn|chorale|psalm", "", 1.7, 3.3),
    _type("spiritual", "spiritual", "", 2.0, 3.4),
    _type("nursery rhyme", "nursery(?: rhyme)?", "", 2.2, 3.4),
    _type("blues", "blues", "", 2.4, 4),
    _type("rag", "rag|ragtime", "", 3.6, 4.5),
    _type("jazz standard", "jazz|swing", "", 2.3, 3.1),
    _type("art song", "art song|lied(?:er)?", "", 2.0, 3.2),
    _type("air", "air", "", 2.6),
    _type("song", "song|visa|ballad", "", 2.3, 4),
)


def find_type(text: str) -> TuneType | None:
    return next((kind for kind in TUNE_TYPES if kind.pattern.search(text)), None)


def type_named(name: str | None) -> TuneType | None:
    return next((kind for kind in TUNE_TYPES if kind.name == name), None)
