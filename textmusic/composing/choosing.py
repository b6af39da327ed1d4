"""Which of the bundled models a prompt plainly asks for, where the user has named neither."""

import re

from ..core.instruments import INSTRUMENTS, UNPITCHED
from ..core.limits import MAX_PROMPT_CHARACTERS
from ..core.prompt_band import band_of, read_band
from ..core.prompt_sets import asks_for_set
from ..core.prompt_time import named_types
from ..core.prompt_words import Words, any_of, is_refused
from ..core.theory import MusicError

_SHEET = any_of(
    r"lead[ -]?sheet|fake[ -]?book|chord symbols|abc(?: notation)?",
    r"melody (?:only|(?:and|with) chords)",
    r"(?:just|only) (?:the|a) (?:melody|tune)|single (?:line|melody)|1 line|monophonic",
)
_TUNE = any_of(r"tunes?|(?:folk|trad\w*|fiddle|session) (?:melody|song|dance|air)|slow air")
_TRADITION = any_of(
    r"folk|trad\w*|irish|scottish|scots|celtic|welsh|english|swedish|breton|kerry|old[ -]time",
    r"klezmer|fiddle|pipes?|bagpipes?|whistle|session|ceilidh|morris",
)
# "A reel for our band" is a sheet to hand round, and "music for my reel" is for a video.
_PURPOSE = r"\b(?:for (?:an?|the)|my|our) (?:[\w-]+ ){0,2}(?:band|group|reels?)\b"
_BAND = any_of(
    r"bands?|orchestra\w*|ensemble|combo|trio|quartet|quintet|arrangement|multi-?track",
    r"backing|rhythm section|loop\w*|grooves?|(?:drum |type )?beat(?!s? per| a min)",
    r"soundtrack|film score|cinematic|(?:video )?game|boss (?:fight|battle)|trailer",
)
_BAND_STYLES = any_of(
    r"rock|pop|funk|soul|disco|metal|punk|grunge|reggae\w*|ska|dub\w*|r ?[&n] ?b|motown|gospel",
    r"hip[ -]?hop|rap|trap|drill|lo-?fi|techno|house|trance|edm|electro\w*|synth\w*|ambient",
    r"drum ?(?:and|&|'?n'?) ?bass|dnb|chiptune|salsa|samba|bossa(?: nova)?|afrobeats?|fusion",
)
# A band plays these as often as a folk musician does.
_SHARED_TYPES = (
    *"waltz march minuet polka mazurka gavotte sarabande tarantella lament lullaby".split(),
    *"carol hymn spiritual blues rag air song slide".split(),
    "jazz standard",
)


def model_for(prompt: str, default: str = "abc", instruments: str | None = None) -> str:
    """The name "midi" for a band, or "abc" for a tune. It is `default` for neither, or both."""
    words = Words(prompt := prompt[:MAX_PROMPT_CHARACTERS])
    words.take(_PURPOSE)

    def says(pattern: str) -> bool:
        return any(not is_refused(m) for m in re.finditer(pattern, words.text, re.IGNORECASE))

    is_sheet, is_band, is_band_style = says(_SHEET), says(_BAND), says(_BAND_STYLES)
    types = named_types(words)
    is_tune = says(_TUNE) or any(kind.name not in _SHARED_TYPES for kind in types)
    is_tune = is_tune or (bool(types) and (says(_TRADITION) or asks_for_set(prompt)))
    players = _players(words, instruments)
    if is_sheet and len(players) < 3:
        return "abc"
    needs_parts = any(name in UNPITCHED or INSTRUMENTS[name].family == "bass" for name in players)
    # A tune for two may be a sheet with chords or a second voice.
    if needs_parts or len(players) > 1 + is_tune:
        return "midi"
    two_hands = any(INSTRUMENTS[name].family in ("keys", "organ") for name in players)
    is_band = is_band or is_band_style or len(players) > 1 or (two_hands and not is_tune)
    if is_band == is_tune:
        return default
    return "midi" if is_band else "abc"


def _players(words: Words, instruments: str | None) -> set[str]:
    try:
        band = band_of(instruments, words) if instruments else read_band(words, tune=False)
    except MusicError:  # composing says what is wrong
        return set()
    return {options[0] for options in band.wanted}
