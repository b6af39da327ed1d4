"""The instruments that a prompt asks for and refuses."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from .instruments_textmusic import DRUMS, INSTRUMENTS, family
from .theory_textmusic import MusicError
from .words_textmusic import Words

Options = tuple[str, ...]

_NAMES: dict[str, Options] = {
    name.lower(): (row.name,) for row in INSTRUMENTS.values() for name in (row.name, *row.aliases)
}
for _names, _players in {
    "bass,bassline,bass line": family("bass"),
    "guitar,gtr,rhythm guitar,lead guitar": family("guitar"),
    "electric guitar": ("jazz guitar", "clean guitar", "overdriven guitar", "distorted guitar"),
    "distorted electric guitar,fuzzy guitar,dist guitar,dist gtr,distorted gtr": (
        "distorted guitar",
    ),
    "keys,keyboard": ("piano", "electric piano", "organ"),
    "sax,saxophone,soprano sax,baritone sax,bari sax": family("sax"),
    "synth,synthesizer,synthesiser": family("synth"),
    "string orchestra,orchestral strings": ("strings",),
    "horn": ("French horn",),
    "808,808 bass,acid bass": ("synth bass",),
    "upright,stand-up bass,standup bass,bass fiddle": ("upright bass",),
    "upright piano,pno": ("piano",),
    "ep,wurli,wurly,epiano": ("electric piano",),
    "nylon string,nylon,flamenco guitar": ("nylon guitar",),
    "kit,drumkit,drummer,brushes,kick drum,bodhran,bodhrán": (DRUMS,),
    "bass clarinet": ("clarinet",),
    "bass trombone": ("trombone",),
    "whistle,tin whistle,penny whistle,pennywhistle,fife": ("flute",),
}.items():
    _NAMES |= dict.fromkeys(_names.split(","), _players)

# Written ranges, for instruments that are narrower than their General MIDI stand-in, or lack one.
_RANGES = {
    r"(?:tin |penny ?)?whistle|fife": (62, 83),
    r"(?:highland |bag)pipes?": (67, 81),
    r"uilleann pipes": (62, 83),
    r"fiddle|mandolin": (55, 83),
    r"recorder": (60, 84),
    r"ukulele": (60, 81),
    r"voice|singers?": (57, 77),
}
_LACKING = (
    r"mandolin|ukulele|(?:bag|highland |uilleann"
    r" )pipes?|sitar|theremin|kazoo|bouzouki|oud|didgeridoo|koto|erhu|hurdy[ -]gurdy"
)
_ENSEMBLES = {
    "string quartet": "violin, viola, cello",
    "string trio": "violin, viola, cello",
    "(?:jazz )?piano trio": "piano, bass, drums",
    "organ trio": "organ, guitar, drums",
    "power trio": "electric guitar, bass, drums",
    "rhythm section": "piano, bass, drums",
}
_NOT_INSTRUMENTS = (
    r"\b(?:drum ?(?:and|&|'?n'?) ?bass(?! (?:only|guitar))|bass clef|synth[ -]?(?:pop|wave)|piano"
    r" roll|voice[ -]leading"
    r"|(?:no|without) (?:lead )?(?:vocals?|singing|lyrics)|no strings attached|(?:heart|open|purse)"
    r" ?strings|(?:car|fog) ?horns?"
    r"|(?:wedding|church|sleigh|alarm) bells|bells and"
    r" whistles|(?:car|house|lost|my|minor|major|the) keys|launch ?pad|bold as brass"
    r"|brass tacks|top brass|(?:second|fit as a) fiddle|harp on|drum up|(?:sea|striped) bass|bass"
    r" fishing|(?:guitar|piano) chord"
    r" (?:symbols|names)|drum fills?"
    r"|organ (?:don|transplant)\w+|(?:practi[sc]e|play|learn(?:ing)?|improvise|solo on) (?:my |the"
    r" )?\w+ (?:over|along|to it)|size \w+"
    r"|(?:train|factory|final) whistle|(?:an?|my|our|debut) EP|\d+ voices)\b"
)
_NAME = "|".join(
    re.escape(name).replace(r"\ ", "[ -]") for name in sorted(_NAMES, key=len, reverse=True)
)
_ITEM = rf"\b(?:(\d) (?:\w+ )??)?({_NAME})(?:e?s)?\b"
_REFUSAL = (
    r"\b(?:no|without|w/o|sans|minus|skip|drop|lose|omit|avoid|exclude|remove|except|leave"
    r" out|hold|zero|0|not|never"
    r"|neither|instead of|rather than|hate|dislike|sick of|tired of|ditch|ban|can'?t"
    r" (?:stand|bear|have)"
    r"|(?:do not|don'?t) (?:use|want|add|include|need|put|like))"
)


class Band(NamedTuple):
    wanted: tuple[Options, ...]
    exact: bool
    refused: Options
    pitch_range: tuple[int, int] | None
    range_of: str | None


def _options(name: str) -> Options:
    name = name.lower()
    return _NAMES.get(name) or next(
        o for known, o in _NAMES.items() if known.replace("-", " ") == name.replace("-", " ")
    )


def parse_instruments(names: str | Sequence[str]) -> tuple[Options, ...]:
    wanted = []
    for name in re.split(r",|;| and ", names) if isinstance(names, str) else names:
        if match := re.fullmatch(_ITEM, name.strip(), re.IGNORECASE):
            wanted.append(_options(match[2]))
        elif name.strip():
            raise MusicError(
                f"no instrument {name.strip()!r}: choose from {', '.join(INSTRUMENTS)}"
            )
    return tuple(dict.fromkeys(wanted))


def _refused(words: Words) -> Options:
    one = rf"(?:(?:any|the|an?|more|other) )?(?:{_NAME})(?:e?s)?\b"
    listed = (
        rf"{one}(?:(?:, {one})*,? (?:or|nor) {one}| ?/ ?{one}| (?:and|&) {one}(?=\s*(?:$|[.;,])))*"
    )
    matches = words.take(
        rf"{_REFUSAL} {listed}|\b(?:{_NAME})-?(?:less|free)\b|\bleave {listed} out\b"
    )
    refused: list[str] = []
    for match in matches:
        for _, name in re.findall(_ITEM, re.sub("-?(less|free)$", "", match[0]), re.IGNORECASE):
            wider = {
                "piano": ("piano", "electric piano"),
                "synth": (*family("synth"), "synth bass", "synth strings"),
            }
            wider |= {
                "organ": family("organ"),
                "strings": (*family("strings"), "violin", "viola", "cello"),
            }
            wider |= dict.fromkeys(
                ("brass", "horns"), ("brass", "trumpet", "trombone", "French horn", "tuba")
            )
            refused += wider.get(name.lower(), _options(name))
    return tuple(dict.fromkeys(refused))


def _range(words: Words) -> tuple[tuple[int, int] | None, str | None]:
    for pattern, (low, high) in _RANGES.items():
        if match := re.search(rf"(?:\b([A-G]b?) )?\b((?i:{pattern}))\b", words.text):
            pitched = (
                match[1]
                and "whistle" in match[2].lower()
                and (match[1] != "A" or match.start() > 0)
            )
            shift = (
                ("C.D.EF.G.A.B".index(match[1][0]) - len(match[1]) + 5) % 12 - 6 if pitched else 0
            )
            return (low + shift, high + shift), _NAMES.get(match[2].lower(), (None,))[0]
    return None, None


def read_band(words: Words, tune: bool) -> Band:
    words.take(_NOT_INSTRUMENTS)
    words.text = re.sub(r"(?i)\bbass drum\b", "drums", words.text)
    refused = _refused(words)
    pitch_range, range_of = _range(words)
    lacking = [match[0].lower() for match in words.take(rf"\b(?:{_LACKING})\b")]
    if not tune:
        words.unmet += [
            (name, "the model has no such instrument") for name in dict.fromkeys(lacking)
        ]
        pitch_range = pitch_range if range_of == "flute" else None
    ensemble = False
    if len(re.findall(_ITEM, words.text, re.IGNORECASE)) <= 1:  # otherwise the players are listed
        for name, players in _ENSEMBLES.items():
            words.text, count = re.subn(rf"(?i)\b{name}\b", players, words.text)
            ensemble |= bool(count)
    else:
        words.take(rf"\b(?:{'|'.join(_ENSEMBLES)})\b")
    # "Only" and the like close the band whatever else is said. "For" and "solo" usually do.
    closed = words.has(
        r"\b(?:only|just|nothing but|a cappella|unaccompanied)(?: an?| the| 1)?(?: \w+)?"
        rf" (?:{_NAME})"
        rf"|(?:{_NAME})s?[ -](?:only|alone|(?:all )?(?:by|on) its|by themselves|duo|duet|a"
        r" cappella)"
        r"|\b(?:nothing|nobody|no 1) else|no (?:other (?:instruments|parts)|accompaniment|backing)"
        r"|that'?s (?:it|all)"
    )
    alone = words.has(
        rf"\b(?:solo|lone|single|for|on 1)(?: an?| the| 1)?(?: \w+)? (?:{_NAME})"
        r"|\bdrum (?:groove|beat|loop|pattern)"
    ) or (
        words.has(rf"(?:{_NAME}) solo")
        and not words.has(rf"\b(?:with|and|has) an? (?:\w+ ){{0,2}}(?:{_NAME}) solo")
    )
    open_ended = words.has(
        r"\b(?:featuring|including|feat|led by|backed by|among)\b|-led\b|(?:with|and|plus) (?:an?"
        r" )?(?:\w+ )?(?:band|orchestra|backing)\b"
    )
    wanted: list[Options] = []
    for match in words.take(_ITEM):
        options = _options(match[2])
        left = tuple(name for name in options if name not in refused)
        if not left:
            raise MusicError(f"the prompt both asks for and refuses {match[2]}")
        wanted += [left] * (min(int(match[1] or 1), len(left)) - wanted.count(left))
    # "a guitar ballad for nylon guitar" names one player.
    wanted = [
        w for w in wanted if wanted.count(w) > 1 or not any(set(other) < set(w) for other in wanted)
    ]
    exact = (
        ensemble
        or len(wanted) > 2
        or (closed and bool(wanted))
        or (bool(wanted) and (alone or len(wanted) == 2) and not open_ended)
    )
    return Band(tuple(wanted), exact, refused, pitch_range, range_of)
