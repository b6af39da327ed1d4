"""The instruments that a prompt asks for and refuses."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from .instruments import DRUMS, INSTRUMENTS, family
from .prompt_words import Words, any_of
from .theory import MusicError

Options = tuple[str, ...]

_NAMES: dict[str, Options] = {
    name.lower(): (row.name,) for row in INSTRUMENTS.values() for name in (row.name, *row.aliases)
}
for _names, _players in {
    "bass,bassline,bass line": family("bass"),
    "guitar,rhythm guitar,lead guitar": family("guitar"),
    "electric guitar": ("jazz guitar", "clean guitar", "overdriven guitar", "distorted guitar"),
    "distorted electric guitar,fuzzy guitar": ("distorted guitar",),
    "keys,keyboard": ("piano", "electric piano", "organ"),
    "sax,saxophone,soprano sax,baritone sax,bari sax": family("sax"),
    "synth,synthesizer,synthesiser": family("synth"),
    "string orchestra,orchestral strings": ("strings",),
    "steel string,steel string acoustic guitar": ("acoustic guitar",),
    "saw lead,square lead": ("synth lead",),
    "vox,vocal": ("choir",),
    "horn": ("French horn",),
    "808,808 bass,acid bass,moog bass,reese bass": ("synth bass",),
    "upright,stand-up bass,standup bass,bass fiddle": ("upright bass",),
    "upright piano": ("piano",),
    "ep,wurli,wurly,epiano": ("electric piano",),
    "nylon string,nylon,flamenco guitar": ("nylon guitar",),
    "kit,drumkit,brushes,kick drum,bodhran,bodhrán": (DRUMS,),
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
    r"mandolin|ukulele|(?:bag|highland |uilleann )pipes?|sitar|theremin|kazoo|bouzouki|oud"
    r"|didgeridoo|koto|erhu|hurdy[ -]gurdy"
)
_BRASS = "brass (?:quartet|quintet|band|ensemble)"
_ENSEMBLES = {
    "string quartet": "violin, viola, cello",
    "string trio": "violin, viola, cello",
    "(?:jazz )?piano trio": "piano, bass, drums",
    "organ trio": "organ, guitar, drums",
    "power trio": "electric guitar, bass, drums",
    "rhythm section": "piano, bass, drums",
    "string quintet": "violin, viola, cello, contrabass",
    _BRASS: "trumpet, French horn, trombone, tuba",
    "(?:wood)?wind quintet": "flute, oboe, clarinet, French horn, bassoon",
    "(?:wood)?wind quartet": "flute, oboe, clarinet, bassoon",
}
# These stand only where no player is named: a "guitar jazz trio" has no room for a piano.
_USUAL_ENSEMBLES = {
    "jazz trio": "piano, upright bass, drums",
    "jazz (?:quartet|combo)": "sax, piano, upright bass, drums",
    "jazz quintet": "trumpet, sax, piano, upright bass, drums",
    "big[ -]band": "trumpet, trombone, sax, piano, upright bass, drums",
    "rock trio": "electric guitar, electric bass, drums",
}
_NAME = "(?:{})".format(
    "|".join(re.escape(n).replace(r"\ ", "[ -]") for n in sorted(_NAMES, key=len, reverse=True))
)
_ITEM = rf"\b(?:(\d) (?:\w+ )??)?({_NAME})(?:e?s)?\b"
_SHORT_FORMS = {
    r"\b(?:elec\.?|el\.?|e\.) ?(?=piano|pno|guitar|gtr|bass)": "electric ",
    r"\b(?:ac|acoust)\.? (?=guitar|gtr|bass)": "acoustic ",
    r"\b(?:dist\.?|distortion|heavily distorted) (?=guitar|gtr)": "distorted ",
    r"\bgtr": "guitar",
    r"\bpno\b": "piano",
    r"\bbass drum\b": "drums",
    r"\bnothing except\b": "nothing but",
    r"(?<!'m a )(?<!am a )(?<!for a )(?<!our )(?<!my )\bdrummer\b": "drums",
    r"\b(no|without a|and a|with a) (\w+) player\b": r"\1 \2",
    r"\b(no|without a|and a|with a|, a) (bass|guitar)ist\b": r"\1 \2",
    r"\b(no|without a|and a|with a|, a) pianist\b": r"\1 piano",
    r"\b(acoustic|(?:clean|distorted) electric)(?=,| and | \+|$)(?<!all acoustic)": r"\1 guitar",
    r"\b(tenor|alto)(?=,| and | \+)": r"\1 sax",
    r"\bstring (?=pad)": "synth ",
}
_NOT_INSTRUMENTS = any_of(
    r"drum ?(?:and|&|'?n'?) ?bass(?! (?:only|guitar))|synth[ -]?(?:pop|wave)",
    r"bass clef|piano roll|voice[ -]leading|drum fills?|\d+ voices|(?:an?|my|our|debut) EP",
    r"(?:guitar|piano) chord (?:symbols|names)|size \w+",
    r"(?:no|without) (?:lead )?(?:vocals?|singing|lyrics)",
    rf"{_NAME}s?[ -](?:style|like|ish)",
    rf"{_NAME} (?:practice|students?|players?|teachers?|lessons?|class|shop|tuner)",
    rf"(?:like|imitating|I play|s?he plays|they play) (?:an? |the )?{_NAME}",
    r"(?:practi[sc]e|play|learn\w*|improvise|solo on) (?:my |the )?\w+ (?:over|along|to it|on top)",
    r"no strings attached|(?:heart|open|purse|apron|pulling|pulls the) ?strings",
    r"(?:wedding|church|sleigh|alarm) bells|bells and whistles|(?:car|fog|bull) ?horns?",
    r"(?:car|house|lost|my|your|his|her|minor|major|the|florida) keys",
    r"(?:launch|lily|bachelor) ?pad",
    r"bold as brass|brass tacks|top brass|(?:second|fit as a) fiddle|harp on|drum up",
    r"(?:sea|striped) bass|bass fishing|(?:train|factory|final|wolf) whistle|champagne flutes?",
    r"organ (?:don|transplant)\w+|(?:blows?|blowing) (?:his|her|my|your|their) own trumpet",
)
_REFUSAL = any_of(
    r"no|without|w/o|sans|minus|zero|0|not|never|neither|except",
    r"instead of|rather than|anything but",
    r"skip|drop|lose|omit|avoid|exclude|remove|ditch|ban|mute|hold",
    r"leave (?:out|off)|(?:take|cut) out|forget",
    r"hates?|dislikes?|sick of|tired of|allergic to|can'?t (?:stand|bear|have)|stay away from",
    r"(?:do not|don'?t|doesn'?t|won'?t) (?:use|want|add|include|need|put|like)",
)
# Refusing one of these refuses its relatives too.
_REFUSED_WITH = {
    "piano": ("piano", "electric piano"),
    "organ": family("organ"),
    "synth": (*family("synth"), "synth bass", "synth strings"),
    "strings": (*family("strings"), "violin", "viola", "cello"),
    **dict.fromkeys(("brass", "horns"), ("brass", "trumpet", "trombone", "French horn", "tuba")),
}
# These close the band whatever else is said.
_CLOSED = any_of(
    rf"(?:only|just|nothing but)(?: an?| the| 1)?(?: \w+){{0,2}} {_NAME}s?",
    rf"{_NAME}s?,?[ -](?:only|alone|(?:all )?(?:by|on) (?:its|their)\w*|by themselves|duo|duet)",
    r"unaccompanied|a cappella|(?:nothing|nobody|no 1) (?:else|more)",
    r"that(?:'?s| is) (?:it|all|the (?:whole|entire))",
    r"no (?:other (?:instruments|parts)|accompaniment|backing|band)",
)
_SOLO = any_of(
    rf"(?:solo|lone|single|for|on 1)(?: an?| the| 1)?(?: \w+)? {_NAME}s?",
    r"drum (?:groove|beat|loop|pattern)",
)
_SOLO_WITHIN_A_BAND = any_of(rf"(?:with|and|has) an? (?:\w+ ){{0,2}}{_NAME} solo")
_OPEN = any_of(
    r"featuring|including|feat|led by|backed by|among|\w+-led",
    r"(?:with|and|plus) (?:an? )?(?:\w+ )?(?:band|orchestra|backing)",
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
    # The pattern below takes longer to compile than a tune takes to compose.
    if not words.has(f"{_REFUSAL}|leave|keep|take|cut|less|free|banned|forbidden"):
        return ()
    one = rf"(?:(?:any|the|an?|more|other|all) )?{_NAME}(?:e?s)?\b"
    more = (
        rf"(?:, {one})*,? (?:or|nor) {one}| ?/ ?{one}| (?:and|&) {one}(?=\s*(?:$|[.;,]|please|out))"
    )
    listed = f"{one}(?:{more})*"
    matches = words.take(
        rf"{_REFUSAL} {listed}|\b(?:leave|keep|take|cut) {listed} (?:out|off|away)\b"
        rf"|\b{_NAME}-?(?:less|free)\b|\b{listed} (?:is|are) (?:not allowed|banned|forbidden)"
    )
    refused: list[str] = []
    for match in matches:
        for _, name in re.findall(_ITEM, re.sub("-?(less|free)$", "", match[0]), re.IGNORECASE):
            refused += _REFUSED_WITH.get(name.lower(), _options(name))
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
    for short, full in _SHORT_FORMS.items():
        words.text = re.sub(short, full, words.text, flags=re.IGNORECASE)
    words.take(_NOT_INSTRUMENTS)
    refused = _refused(words)
    pitch_range, range_of = _range(words)
    lacking = dict.fromkeys(match[0].lower() for match in words.take(rf"\b(?:{_LACKING})\b"))
    if not tune:
        words.unmet += [(name, "the model has no such instrument") for name in lacking]
        pitch_range = pitch_range if range_of == "flute" else None

    closed = _spell_out_ensemble(words, refused, tune)
    if not words.has(_ITEM):
        return Band((), False, refused, pitch_range, range_of)
    closed = closed or words.has(_CLOSED)
    solo = words.has(_SOLO) or (words.has(rf"{_NAME} solo") and not words.has(_SOLO_WITHIN_A_BAND))
    open_ended = words.has(_OPEN)
    # After "just drums and bass", an instrument in another sentence is only being talked about.
    sentences = re.split(r"(?<=[.!?]) ", words.text)
    closing = [
        s for s in sentences if re.search(f"(?i){_CLOSED}", s) and re.search(f"(?i){_ITEM}", s)
    ]
    wanted = _wanted(" ".join(closing or sentences), refused)
    words.take(_ITEM)
    exact = len(wanted) > 2 or (
        bool(wanted) and (closed or ((solo or len(wanted) == 2) and not open_ended))
    )
    return Band(wanted, exact, refused, pitch_range, range_of)


def _spell_out_ensemble(words: Words, refused: Options, tune: bool) -> bool:
    """Put an ensemble's players in place of its name, unless the prompt lists them itself."""
    others = re.sub(f"(?i){_BRASS}", "", words.text)  # whose "brass" is no player
    if (named := len(re.findall(_ITEM, others, re.IGNORECASE))) > 1:
        words.take(any_of(*_ENSEMBLES))
        return False
    before = words.text
    for name, players in (_ENSEMBLES if named or tune else _ENSEMBLES | _USUAL_ENSEMBLES).items():
        kept = [player for player in players.split(", ") if set(_options(player)) - set(refused)]
        words.text = re.sub(rf"(?i)\b{name}\b", ", ".join(kept), words.text)
    return words.text != before


def _wanted(text: str, refused: Options) -> tuple[Options, ...]:
    wanted: list[Options] = []
    for count, name in re.findall(_ITEM, text, re.IGNORECASE):
        left = tuple(option for option in _options(name) if option not in refused)
        if not left:
            raise MusicError(f"the prompt both asks for and refuses {name}")
        wanted += [left] * (min(int(count or 1), len(left)) - wanted.count(left))
    # "A guitar ballad for nylon guitar" names one player.
    return tuple(
        w for w in wanted if wanted.count(w) > 1 or not any(set(o) < set(w) for o in wanted)
    )
