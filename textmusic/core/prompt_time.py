"""Meter, tempo and form in a prompt."""

import re

from .dances import TUNE_TYPES, TuneType, find_type
from .prompt_words import ENDS_PHRASE, Words, after, any_of, before, follows, is_refused, precedes
from .theory import METERS, Meter, MusicError

_METER_NAMES = {
    r"compound duple": "6/8",
    r"compound triple": "9/8",
    r"compound quadruple": "12/8",
    r"cut(?:[ -]common)?[ -]time|cut common|alla breve|M: ?C\|": "2/2",
    r"common time|M: ?C(?!\|)\b": "4/4",
    r"(?:waltz|triple|3[ -]quarter) (?:time|meter|metre)": "3/4",
}
_COUNTED_THINGS = r"-\d|[ -](?:year|times|chords|notes|instruments|voices|people|hours?|days?)"
_COUNTED = {"2": "2/4", "3": "3/4", "4": "4/4", "5": "5/4", "6": "6/8", "7": "7/8", "9": "9/8"}
# Tune types that are everyday words too.
_EVERYDAY_TYPES = r"(?:reel|slide|rant|clog|sher|giga|val)s?"
_FOLK = any_of(
    r"irish|scot\w+|celtic|kerry|luachra|english|northumbrian|swedish|klezmer|trad\w*|folk|fiddle",
    r"c[eé]ili\w*|jigs?|hornpipes?|clog dance",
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
    r"(?:medium|moderate(?:ly)?|mid)(?: to |[ -])(?:fast|up(?:[ -]?tempo)?)": (104, 144),
    r"(?:medium|moderate(?:ly)?)(?: to |[ -])slow|slow(?: to |[ -])(?:medium|moderate)": (72, 104),
    r"not too (?:fast|slow|quick)|moderato|(?:moderate|moderately(?= paced)|medium|mid)"
    r"(?:[ -]?(?:tempo|paced?|speed)|(?=\s*(?:$|[,.;])))|(?<=tempo is )(?:medium|moderate)": (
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
    r"slow(?:ish)?|slowly(?=\s*(?:$|[,.;]))|down-?tempo": (50, 88),
    r"fast|quick(?![ -]?step)|up[ -]?tempo|speedy": (126, 220),
}
_TEMPO_IS = r"\b(?:tempo|pace)(?: is|:)? (?:\w+ly |quite |very )?"
# "Fast hi-hats" and "a slow attack" can be had at any tempo.
_NOT_THE_TEMPO = (
    r"[ -](?:build|burn|down|motion|food)"
    r"|(?:[ -](?!(?:with|and)\b)\w+){0,2}[ -](?:arpeggi|runs?\b|fills?\b|rolls?\b|attack|decay"
    r"|fade|swell|sweep|vibrato|tremolo|trill|notes|hats|licks?\b|picking|passage|succession|change)"
)
_COUNTS_SOMETHING_ELSE = any_of(
    r"turn(?:s|ed|ing)|aged?|is|are|was|be|of|the|my|all|top|for|over|under|nearly",
    r"no|number|op|opus|route|highway|bus|room|psalm|hymn|page|chapter|level|episode|track",
    r"ages|nintendo|commodore",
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
        r"|\b1/(?:4|8|16|32)(?:th|nd)?s?\b(?! time)|\b\d/\d (?:size|of|stars?|cup|mile|inch)\b"
    )
    words.take(r"\b(?:not|no|instead of|rather than)(?: in)? \d+/\d+|\b\d+/\d+/\d+")
    texts = [meter for pattern, meter in _METER_NAMES.items() if words.take(rf"\b(?:{pattern})")]
    on_the_floor = words.take(r"\b4[ -](?:on|to)[ -]the[ -]floor")

    def numbers(match: re.Match[str]) -> str | None:
        cue, beats, slash, unit, time = match.groups()
        if "/" not in slash:
            counts = follows(r"\d-|\bage[sd]? ", match) or precedes(_COUNTED_THINGS, match)
            known = Meter(int(beats), int(unit)) in METERS and not counts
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
    stated = words.single("meter", map(checked_meter, texts))
    return stated or (Meter(4, 4) if on_the_floor else None)


def _may_name_a_type(match: re.Match[str]) -> bool:
    """Not in "hates waltzes", "polka dots", "they waltz into town" or "a film reel"."""
    if is_refused(match) or follows(r"\b(?:I|we|they|s?he|who) ", match):
        return False
    if not re.fullmatch(_EVERYDAY_TYPES, match[0], re.IGNORECASE):
        moves_into = precedes(r" into\b", match) and not find_type(after(match))
        return not (moves_into or precedes(r"[ -](?:dots?|is up)\b", match))
    if precedes(r"[ -](?:to[ -]reel|show|deck|of|in (?:the|a) (?!key|style))", match):
        return False
    return not follows(r"\b(?:film|highlight|demo|show|sizzle|fishing|instagram|to)[ -]", match)


def _names_a_type(match: re.Match[str], tune: bool) -> bool:
    """Surely enough to set the meter by."""
    if not (may := _may_name_a_type(match)) or not re.fullmatch(_EVERYDAY_TYPES, match[0], re.I):
        return may
    is_the_subject = follows(r"^\W*(?:an? )?", match) and precedes(ENDS_PHRASE, match)
    in_folk_music = bool(re.search(_FOLK, before(match) + match[0] + after(match), re.IGNORECASE))
    return is_the_subject or in_folk_music or (tune and match[0].lower().startswith("reel"))


def type_mentions(text: str) -> list[tuple[re.Match[str], TuneType]]:
    """In the text's order."""
    found = []
    for kind in TUNE_TYPES:
        found += [(match, kind) for match in kind.pattern.finditer(text) if _may_name_a_type(match)]
        text = kind.pattern.sub(lambda m: "_" * len(m[0]), text)  # a slip jig is not a jig too
    return sorted(found, key=lambda each: each[0].start())


def named_types(words: Words) -> list[TuneType]:
    """The words stay in the text."""
    return [kind for _, kind in type_mentions(words.text)]


def read_types(words: Words, stated: Meter | None, tune: bool) -> tuple[Meter, ...]:
    """The meters that the named tune types imply. A stated meter wins, and the clash is noted."""
    meters: list[Meter] = []
    prompt = words.text
    for kind in (kind for kind in TUNE_TYPES if kind.meters and kind.pattern.search(prompt)):
        if any(_names_a_type(match, tune) for match in words.take(kind.pattern.pattern)):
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
    labelled = rf"\b(?:bpm|tempo|metronome|click|m\.?m\.?){roughly}{number}\b"

    def plausible(match: re.Match[str]) -> re.Match[str] | None:
        return match if 40 <= float(match[1]) <= 260 else None

    # In "a mid-tempo 2 chord vamp", the number counts what follows it.
    found += words.take(rf"{labelled}(?=\s*(?:$|[^\w\s'-]))")
    found += words.read(rf"{labelled}(?!'|[ -](?:bars?|measures?|sec))", plausible)
    found = found or words.read(
        rf"(?:\bat (?:about |around )?|@ ?){number}(?!:\d){ENDS_PHRASE}", plausible
    )
    ranges = [tuple(sorted(round(float(n)) for n in (m[1], m[2] or m[1]))) for m in found]
    tempo = words.single("tempo", ranges, lambda bounds: f"{bounds[0]} BPM")
    return (tempo[0], tempo[1]) if tempo else None, beat


def read_bare_tempo(words: Words) -> tuple[int, int] | None:
    """A number that nothing else has claimed, as in "house 124 in A minor"."""
    words.take(rf"{_COUNTS_SOMETHING_ELSE}\.? ?\d+")
    bare = rf"(?<![\w.:#$£€'-])(\d{{2,3}})\b(?:{ENDS_PHRASE}|(?= ?/ ))(?![%°-]|[.:]\d| of\b)"
    numbers = [int(match[1]) for match in words.take(bare)]
    return next(((number, number) for number in numbers if 60 <= number <= 200), None)


def read_tempo_word(words: Words, tune: bool) -> tuple[int, int] | None:
    """The range that words give. If they disagree, the tempo is left to the model."""
    words.take(r"\b(?:a|1) quick(?= (?:\d|little|idea|sketch|demo))")
    of_the_tempo, others = set(), set()
    for pattern, bounds in _TEMPO_WORDS.items():
        for match in words.take(rf"\b(?:{pattern})\b"):
            if is_refused(match):
                continue
            if follows(_TEMPO_IS, match) or precedes(r"[ -](?:tempo|pace)\b", match):
                of_the_tempo.add(bounds)
            elif not precedes(_NOT_THE_TEMPO, match):
                others.add(bounds)
    ranges = of_the_tempo or others
    if not ranges:
        return None
    low, high = max(low for low, _ in ranges), min(high for _, high in ranges)
    if low >= high:
        return None
    # Folk tunes count longer beats: a jig at 116 dotted quarters is already fast.
    return (round(low * 0.85), 260) if tune and low >= 126 else (low, high)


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
