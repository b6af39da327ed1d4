"""What a prompt asks of a tune in a player's words: its type, its parts, and its traits."""

import re
from dataclasses import replace
from functools import partial

from .abc_changes import fitted_to_strains, with_seventh
from .abc_traits import PIPING
from .dances import type_named
from .prompt_time import named_types
from .prompt_words import Words, any_of, is_refused, precedes
from .request import Request
from .theory import Chord, Key

_CHORDAL = r"[ -](?:harmon\w+|chords?|accompaniment)"
_ORNAMENTS = (
    r"ornament\w*|ornate(?:ly)?|embellish\w+|decorat\w+|grace[ -]?notes?|gracing|trills?"
    r"|mordents?|rolls(?! royce)|cuts and \w+|twiddly bits"
)
_SLURS = r"slur(?:s|red|ring)?|bowings?(?: mark\w+)?|legato"
_A_LITTLE = r"(?:light(?:ly)?|a few|few|a little|some simple|sparse(?:ly)?|subtle|occasional) "
_SECOND = (
    r"(?:2nd|second|harmony|lower|accompanying) (?:fiddle|violin|voice|flute|whistle|line)s?"
    r"|harmony part|duets?|2 (?:fiddles|violins|flutes|whistles|voices|players)"
    r"|(?:in|with) (?:2[ -]part harmony|thirds)|andrastämma|counter[ -]?melody"
)
# The first of a trait's words that the prompt has is taken.
_TRAIT_WORDS = {
    "difficulty": {
        "easy": r"beginn(?:er|ing player)s?'?s?|novices?|learners?|for (?:kids|children|students)"
        r"|easy(?![ -]?(?:going|listening|swing|pace|tempo))|first tune",
        "hard": r"virtuos\w+|show[ -]?piece|difficult|challenging|advanced|hard to play",
    },
    "density": {
        "busy": r"(?:busy|busier|florid|notey)(?! (?:street|town|city|day|market))"
        r"|(?:lots|full) of notes|more notes|running (?:notes|quavers|eighths)",
        "plain": r"plain(?:er)?|sparse|sparser|simpler|few(?:er)? notes",
    },
    "motion": {
        "stepwise": r"step[ -]?wise|by steps?|conjunct|(?:few|no|without)(?: big| wide)? leaps",
        "leaping": r"leap(?:s|ing|y)|arpeggi\w+|disjunct|(?:big|wide) (?:jumps|intervals)",
    },
    "compass": {
        "narrow": r"(?:narrow|small|limited) (?:range|compass)|(?:within|range of) (?:an|1) octave",
        "wide": r"(?:wide|big|large) (?:range|compass)|wide[ -]ranging",
    },
    "scale": {
        "diatonic": r"diatonic|(?:no|without) (?:any )?accidentals",
        "chromatic": r"chromatic(?! (?:harmonica|accordion))|(?:many|lots of) accidentals",
    },
    "harmony": {
        "sevenths": r"(?:seventh|7th|jazzy?|extended) (?:chords|harmony|changes)|sevenths|7ths",
        "triads": r"triads|(?:simple|plain|basic|easy) chords",
    },
    "ending": {
        "tonic": r"end(?:s|ing)? on the (?:tonic|key[ -]?note|root|home note)",
        "open": r"unresolved|open[ -]end(?:ed|ing)|circular tune",
    },
    "second": {
        "bass": r"bass (?:line|part|voice)|bassline|cello part|(?:add|with) a (?:bass|cello)",
        "open": r"tenor (?:line|part|voice)|viola part|in sixths",
        "close": _SECOND,
    },
}
_PIPES = (
    r"(?:highland|scottish|great|war) ?(?:bag)?pipes?|(?<!uilleann )bagpipes?|pipe (?:band|march)"
)
_PIPES += r"|practice chanter|pibroch"
PIPE_RANGE, PIPE_KEY = (67, 81), Key(3, "mixolydian")
_FOR_BEGINNERS = {"ornaments": "none", "ending": "tonic"}
BALLAD_TEMPO = 56, 80
FIRST_POSITION = 62, 83  # the notes that a beginner has on a fiddle, a flute or a whistle


def read_traits(words: Words) -> dict[str, str]:
    """Each trait takes its words, but a type leaves them, since it implies a meter too."""
    traits = {}
    if kinds := named_types(words):  # "a song, as a waltz" is a waltz
        traits["type"] = next((kind for kind in kinds if kind.meters), kinds[0]).name
    if names_pipes(words):
        traits |= {"ornaments": PIPING, "scale": "diatonic", "slurs": "none"}
    traits |= _read_signs(words)
    for name, pattern in (("ornaments", _ORNAMENTS), ("slurs", _SLURS)):
        for match in words.take(rf"\b(un-?|{_A_LITTLE})?(?:{pattern})\b"):
            if is_refused(match) or (match[1] or "").lower().startswith("un"):
                traits[name] = "none"
            elif traits.get(name) != PIPING:
                traits[name] = "light" if match[1] else "full"
    words.unmet += [
        ("variations", "they are an edit: compose the tune, then vary a strain")
        for _ in words.take(r"\b(?:with|and) (?:\w+ )?variations\b")[:1]
    ]
    for name, ways in _TRAIT_WORDS.items():
        for way, pattern in ways.items():
            found = words.read(any_of(pattern), partial(_meant, trait=name))
            if any(found):
                traits.setdefault(name, way)
    return _FOR_BEGINNERS | traits if traits.get("difficulty") == "easy" else traits


def _read_signs(words: Words) -> dict[str, str]:
    """To refuse one sign is not to refuse ornaments, so that takes its words."""
    refused = words.read(
        r"\b(trill|roll)s\b", lambda match: f"no {match[1].lower()}s" if is_refused(match) else None
    )
    named = [sign for sign in ("rolls", "trills", "mordents") if words.has(rf"\b{sign}\b")]
    if len(named) == 1:
        return {"signs": named[0]}
    if len(set(refused)) > 1:
        return {"ornaments": "none"}
    return {"signs": refused[0]} if refused else {}


def _meant(match: re.Match[str], trait: str) -> bool | None:
    """Whether it is asked for. "Easy chords" says nothing of the melody, and stays."""
    if trait != "harmony" and precedes(_CHORDAL, match):
        return None
    return not is_refused(match)


def read_parts(words: Words, kind: str | None) -> str | None:
    """The form of "a three-part reel". A dance plays each part twice."""
    voices = r"[ -](?:harmon|hymn|choral|choir|round|canon|song|invention|counterpoint|writing)"
    counts = words.read(
        r"\b([2-8])[ -](?:part(?:s|ed)?|strains?)\b",
        lambda match: None if precedes(voices, match) else int(match[1]),
    )
    named = type_named(kind)
    passes = 2 if named is None or named.phrase else 1
    count = words.single("number of parts", counts)
    return "".join(letter * passes for letter in "ABCDEFGH"[:count]) if count else None


def as_a_player_means(request: Request, pipes: bool, ballad: bool) -> Request:
    """The request, with what its traits imply for its key, its range, its tempo and its chords."""
    if pipes:
        request = _for_the_pipes(request)
    if request.traits.get("difficulty") == "easy" and not request.pitch_range:
        request = replace(request, pitch_range=FIRST_POSITION)
    is_jazz = request.traits.get("type") == "jazz standard"
    if is_jazz and ballad and not (request.tempo or request.seconds):
        request = replace(request, tempo=BALLAD_TEMPO)
    if "harmony" in request.traits and request.lead_sheet is None:
        request = replace(request, lead_sheet=True)
    if not request.chords:
        return request
    key = Key(0 if request.numerals else request.tonic or 0, request.modes[0])
    chords = fitted_to_strains(request.chords, key.tonic, request.bars)
    jazzy = request.traits.get("harmony") == "sevenths"
    if request.numerals and (jazzy or is_jazz):
        chords = tuple(tuple(_jazzed(chord, key) for chord in bar) for bar in chords)
    return replace(request, chords=chords)


def _jazzed(chord: Chord, key: Key) -> Chord:
    """In a minor key, ii is half diminished."""
    is_minor_two = key.mode == "minor" and chord == Chord(key.tonic + 2, "m")
    return with_seventh(chord._replace(quality="dim") if is_minor_two else chord, key)


def names_pipes(words: Words) -> bool:
    return words.has(any_of(_PIPES))


def _for_the_pipes(request: Request) -> Request:
    """The chanter has nine notes, from G to A, with F and C sharp."""
    mode = request.modes[0] if request.modes else PIPE_KEY.mode
    key, unmet = Key.from_signature(PIPE_KEY.signature, mode), request.unmet
    if request.tonic == PIPE_KEY.tonic and mode == "major":  # as pipers name it
        key = PIPE_KEY
    elif request.tonic not in (None, key.tonic):
        key = Key(request.tonic, mode)
        unmet += ((f"pipes in {key}", "the chanter plays in A, D major, B minor or E dorian"),)
    lead_sheet = request.lead_sheet or bool(request.chords)
    request = replace(request, pitch_range=PIPE_RANGE, lead_sheet=lead_sheet, unmet=unmet)
    return replace(request, tonic=key.tonic, modes=(key.mode,))
