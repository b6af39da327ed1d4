"""Meter, tempo, length and form in a prompt."""

import re

from .dances import TUNE_TYPES
from .prompt_words import ENDS_PHRASE, Words, any_of
from .theory import METERS, Meter, MusicError

_METER_NAMES = {
    r"compound duple": "6/8",
    r"compound triple": "9/8",
    r"compound quadruple": "12/8",
    r"cut(?:[ -]common)?[ -]time|cut common|alla breve|M: ?C\|": "2/2",
    r"common time|4[ -]on[ -]the[ -]floor|M: ?C(?!\|)\b": "4/4",
    r"(?:waltz|triple|3[ -]quarter) (?:time|meter|metre)": "3/4",
}
_COUNTED = {"2": "2/4", "3": "3/4", "4": "4/4", "5": "5/4", "6": "6/8", "7": "7/8", "9": "9/8"}
_NOT_TYPES = any_of(
    r"reel[ -]to[ -]reel|reels? (?:in|of) (?:the|a|film)",
    r"(?:film|highlight|demo|show|sizzle|fishing|instagram) reels?",
    r"(?<!irish )(?<!kerry )(?<!luachra )(?<!\ba )slides?|slides? (?:show|deck)",
    r"(?<!english )rants?|clog(?! dance)|jig is up",
    r"(?:not|no|n't) (?:an? )?(?:waltz|jig|reel|polka)",
)
_BEATS = {
    r"dotted[ -](?:quarter|crotchet)|♩\.|3/8": 1.5,
    r"dotted[ -](?:half|minim)|3/4(?= ?=)": 3.0,
    r"quarter|crotchet|♩|1/4|\bq": 1.0,
    r"half|minim|1/2": 2.0,
    r"eighth|quaver|♪|1/8": 0.5,
}
# Beats a minute, as a band counts them. The longer phrases come first.
_TEMPO_WORDS = {
    r"not too (?:fast|slow|quick)|moderate(?:ly)?(?: fast| slow)?|moderato"
    r"|(?:mid|medium)[ -]?(?:tempo|paced?)": (
        88,
        120,
    ),
    r"(?:very|really|extremely|super) slow(?:ly)?|largo|lento|larghissimo": (40, 66),
    r"(?:very|really|extremely|super) (?:fast|quick)|presto|prestissimo|breakneck": (160, 220),
    r"adagio": (60, 80),
    r"andante|andantino|walking pace": (76, 108),
    r"allegretto": (104, 124),
    r"allegro": (120, 164),
    r"vivace": (140, 180),
    r"slow(?:ly|ish)?(?![ -](?:build|burn|fad|ris|grow|down|motion))|down-?tempo": (50, 88),
    r"fast|quick(?![ -]?step)|up[ -]?tempo|speedy": (126, 220),
}
_COUNTS_SOMETHING_ELSE = any_of(
    r"turn(?:s|ed|ing)|aged?|is|are|was|be|of|the|my|all|top|for|over|under|nearly",
    r"no|number|op|opus|route|highway|bus|room|psalm|hymn|page|chapter|level|episode|track",
)
_FORM_NAMES = {"binary": "AABB", "ternary": "ABA", "rondo": "ABACA"}


def checked_meter(text: str) -> Meter:
    match = re.fullmatch(
        r"\s*(\d{1,3})\s*/\s*(\d{1,3})\s*", {"C": "4/4", "C|": "2/2"}.get(text, text)
    )
    if not match or (meter := Meter(int(match[1]), int(match[2]))) not in METERS:
        raise MusicError(f"cannot write in {text}: the meters are {', '.join(map(str, METERS))}")
    return meter


def read_meter(words: Words) -> Meter | None:
    words.take(
        r"(?:\bL:|note length\s?[-:]?) ?1/\d+"
        r"|\b1/(?:4|8|16|32)(?:th|nd)?s?\b(?! time)|\b3/4 (?:size|of|stars?|cup|mile|inch)\b"
    )
    words.take(r"\b(?:not|no|instead of|rather than)(?: in)? \d+/\d+|\b\d+/\d+/\d+")
    texts = [meter for pattern, meter in _METER_NAMES.items() if words.take(rf"\b(?:{pattern})")]

    def numbers(match: re.Match[str]) -> str | None:
        cue, beats, slash, unit, time = match.groups()
        if "/" not in slash:
            known = Meter(int(beats), int(unit)) in METERS
            closed = re.match(r"\s*(?:$|[,.;])", match.string[match.end() :])
            return f"{beats}/{unit}" if known and (cue or time or closed or unit != "16") else None
        return (
            f"{beats}/{unit}"
            if unit in ("2", "4", "8", "16") or time or "in" not in (cue or "in").lower()
            else None
        )

    cue = r"(\bin |\b(?:meter|metre|time sig(?:nature)?)(?: of| is)?\s?[-:=]? ?)?"
    unit_words = r"(?![ -](?:bars?|measures?|sec|min|beats?|piece|part))"
    texts += words.read(
        rf"{cue}(?<![\d/.])(\d{{1,2}})( ?/ ?|[ -]| over )(\d{{1,2}})\b(?!/){unit_words}( time)?",
        numbers,
    )
    counted = (
        rf"\bin (\d)(?!\s*[-:.]?\d){ENDS_PHRASE}(?!-)"
        r"|\b(\d) beats (?:to|in|per|a) (?:the |a |each )?(?:bar|measure)"
    )
    texts += [] if texts else words.read(counted, lambda match: _COUNTED.get(match[1] or match[2]))
    return words.single("meter", map(checked_meter, texts))


def read_types(words: Words, stated: Meter | None) -> tuple[Meter, ...]:
    """The meters that the named tune types imply. A stated meter wins, and the clash is noted."""
    words.take(_NOT_TYPES)
    meters: list[Meter] = []
    for kind in TUNE_TYPES:
        if kind.meters and words.take(kind.pattern.pattern):
            meters += kind.meters[:2]
            if stated and stated not in kind.meters:
                words.unmet.append(
                    (kind.name, f"a {kind.name} is in {kind.meters[0]}, not {stated}")
                )
    return (stated,) if stated else tuple(dict.fromkeys(meters))


def read_tempo(words: Words) -> tuple[tuple[int, int] | None, float | None]:
    """The range of beats a minute given in numbers, and the beat if one is named."""
    number = r"(?<![\d/.])(\d{1,4}(?:\.\d+)?)(?: ?(?:-|to|and) ?(\d{2,3}))?(?![\d/])"
    beat, found = None, list[re.Match[str]]()
    for note, quarters in _BEATS.items():
        marks = words.take(rf"(?:{note})(?:[ -]notes?)? ?(?:=|equals|at|is|of) ?{number}(?: ?bpm)?")
        marks += words.take(rf"{number} (?:{note})(?:[ -]note)?s? (?:per|a) min(?:ute)?")
        beat, found = quarters if marks else beat, found + marks
    found += words.take(rf"{number}(?:ish)?[ -]?(?:bpm|b\.p\.m|beats? ?(?:per|a|/) ?min(?:ute)?)\b")
    roughly = r"(?: of| is| at| to| should be)?(?: about| around| roughly)?\s?[-:=~]?\s?"
    found += words.take(
        rf"\b(?:bpm|tempo|metronome|click|m\.?m\.?){roughly}{number}(?![ -](?:bars?|measures?|sec))"
    )

    def plausible(match: re.Match[str]) -> re.Match[str] | None:
        return match if 40 <= float(match[1]) <= 260 else None

    found = found or words.read(
        rf"(?:\bat (?:about |around )?|@ ?){number}(?!:\d){ENDS_PHRASE}", plausible
    )
    ranges = [tuple(sorted(round(float(n)) for n in (m[1], m[2] or m[1]))) for m in found]
    tempo = words.single("tempo", ranges, lambda bounds: f"{bounds[0]} BPM")
    return (tempo[0], tempo[1]) if tempo else None, beat


def read_loose_tempo(words: Words, tune: bool) -> tuple[int, int] | None:
    """A number that nothing else has claimed, as in "house 124 in A minor", or else a word."""
    words.take(rf"{_COUNTS_SOMETHING_ELSE}\.? ?\d+")
    for match in words.take(
        rf"(?<![\w.:#$£€'-])(\d{{2,3}})(?:{ENDS_PHRASE}|(?= ?/ ))(?![%°-]|[.:]\d| of\b)"
    ):
        if 60 <= int(match[1]) <= 200:
            return int(match[1]), int(match[1])
    words.take(
        r"\b(?:not|never|n't)(?: very| so)? (?:fast|slow|quick)"
        r"|\b(?:a|1) quick(?= (?:\d|little|idea|sketch|demo))|fast food"
    )
    for pattern, (low, high) in _TEMPO_WORDS.items():
        if words.take(rf"\b(?:{pattern})\b"):
            # Folk tunes count longer beats: a jig at 116 dotted quarters is already fast.
            return (round(low * 0.85), 260) if tune and low >= 126 else (low, high)
    return None


def read_length(words: Words) -> tuple[int | None, float | None]:
    """Bars, or seconds."""
    parts = r"(?:(?:phrase|intro|outro|section|part|strain|break|bridge|rest|fill)s?|each|apiece)"
    words.take(r"\b(?:every|each|first|last|after|final) \d+ (?:bars?|measures?|seconds)")
    words.take(
        r"\b\d+ bars (?:of (?:chocolate|soap|gold|signal|candy)|in (?:town|our|my|1 night))\b"
    )
    words.take(r"\b(?:crawl\w*(?: through| of| round| around)?|visit\w*|played|hit) \d+ bars\b")
    bars = [int(m[1]) * int(m[2]) for m in words.take(r"\b(\d\d?) ?[x×] ?(\d\d?) bars\b")]
    bars += [12 for _ in words.take(r"\ba dozen (?:bars|measures)\b")]
    bars += [
        int(m[1])
        for m in words.take(rf"\b(\d{{1,9}})[ -]?(?:bars?|measures?)\b(?! (?:[AB] )?{parts})")
    ]
    bars += [int(m[1]) for m in words.take(r"\b(?:bars|measures)\s?[:=]\s?(\d{1,9})")]
    if not bars:  # the whole piece may be an intro or a phrase
        bars = [
            int(m[1])
            for m in words.take(
                r"^\W*(?:an? )?(\d{1,9})[ -](?:bar|measure) (?:intro|outro|phrase|break|bridge)\b"
            )
        ]
    number = r"(\d{1,6}(?:\.\d+)?)"
    words.take(
        r"\b\d+[ -]minutes? (?:to|past|before|after|late|ago|walk|drive|of fame)\b"
        r"|\b(?:stage|leav\w+|due|starts?|arrives?) in \d+ (?:seconds|minutes)\b"
        r"|\b\d+:\d\d ?[ap]\.?m\b|\b(?:at|the) \d+:\d\d"
    )
    seconds = [30.0 for _ in words.take(r"\bhalf(?: an?|-)? ?min(?:ute)?\b")]
    seconds += [15.0 for _ in words.take(r"\bquarter (?:of )?a minute\b")]
    seconds += [90.0 for _ in words.take(r"\b(?:a|1) minute and a half\b")]
    minutes = (
        rf"\b(?:{number}[ -]?min(?:ute)?s?|(?<!in )(?<!wait )a minute)\b"
        r"(?:(?: and)? (\d\d?)(?: ?s(?:ec(?:ond)?s?)?\b|(?=\s*(?:$|[,.;]))))?"
    )
    seconds += [60 * float(m[1] or 1) + int(m[2] or 0) for m in words.take(minutes)]
    seconds += [60.0 * int(m[1]) + int(m[2]) for m in words.take(r"\b(\d{1,2}):([0-5]\d)\b")]
    # "80s" is a decade, unless it is called a length.
    unit = r"(?:[ -]?sec(?:ond)?s?\b|s(?= long| loop| clip| cue)|(?<![2-9]0)(?<!\d\d\d) ?s\b)"
    seconds += [
        float(m[1] or m[2])
        for m in words.take(rf"\b{number}{unit}|(?:^|[,;] *)([2-4]0)s(?=\s*(?:$|[,;.]))")
    ]
    count = words.single("length", bars, "{} bars".format)
    return count, (
        None if count is not None else words.single("length", seconds, "{:g} seconds".format)
    )


def read_form(words: Words) -> str | None:
    def form(match: re.Match[str]) -> str | None:
        letters = re.sub(r"[^A-H]", "", match[2].upper())
        in_order = "".join(dict.fromkeys(letters)) == "ABCDEFGH"[: len(set(letters))]
        plain = len(letters) > 2 and len(set(letters)) > 1 and letters not in ("ABC", "ABBA")
        return letters if in_order and (match[1] or match[3] or plain) else None

    cue = r"(?:form|structure)"
    forms = words.read(rf"(\b{cue}(?: is|:)? )?\b(A(?:-?[A-H]'?){{1,15}})\b( {cue})?", form)
    forms += [letters for name, letters in _FORM_NAMES.items() if words.take(rf"\b{name} form\b")]
    return words.single("form", forms)
