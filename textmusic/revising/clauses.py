"""What a clause of an instruction states exactly: parts, bars, sections, chords and amounts.

What it asks for is learned (`intents.py`), from its `gist`, in which those are all worded alike.
"""

import re
from dataclasses import dataclass, field
from functools import cache

from ..core.instruments import UNPITCHED, family
from ..core.prompt_names import KIT_PIECES, Mention, mark_instruments
from ..core.prompt_pitch import read_key, take_progressions
from ..core.prompt_words import Words
from ..core.theory import MODES, Chord
from .places import PLACE, Place, take_places

MELODY = Mention("melody", (), False)
_MELODY_WORDS = (
    r"\b(?:(?:lead|main|top|vocal) (?:melody|line|part|voice|vocals?|theme)(?: line)?|top-?line"
    r"|melod(?:y|ies|ic line)(?: line)?|right hand|(?:(?<=the )|(?<=that )|(?<=this ))tune"
    r"|(?<!synth )(?<!saw )(?<!square )lead\b(?! (?:guitar|synth|into|off|with|to)\b))"
)
_INTERVALS = {
    r"semi-?tones?|half[ -]?(?:steps?|tones?)|frets?|st": 1,
    r"(?:whole|full)[ -]?(?:steps?|tones?)|steps?|tones?|major (?:second|2nd)": 2,
    r"minor (?:second|2nd)": 1,
    r"minor (?:third|3rd)": 3,
    r"(?:major )?(?:third|3rd)": 4,
    r"(?:perfect )?(?:fourth|4th)": 5,
    r"tritone": 6,
    r"(?:perfect )?(?:fifth|5th)": 7,
    r"minor (?:sixth|6th)": 8,
    r"(?:major )?(?:sixth|6th)": 9,
    r"octaves?|8ve|oct": 12,
}
_COMMON_WORDS = (
    "piano guitar drums melody strings percussion chorus verse bridge intro outro violin trumpet"
    " organ flute cello synth saxophone bassline tempo octave louder quieter softer faster slower"
    " busier simpler remove replace transpose staccato legato arpeggiate repeat shorter longer"
    " sustain harmony arpeggios shuffle volume energy accordion harpsichord vibraphone marimba"
    " clarinet trombone harmonica keyboard the"
)
_MORE_PARTS = (
    r"(?<=\})(?:(?:, the|,| ?[&+/]|,? and(?: the)?) ?\{\d+\})*(?:,? and(?: the)?| ?[&+/]) ?\{\d+\}"
)
_MUCH = r"\b(?:much|way|far|a lot|lots|loads|very|really|super|massively|drastically|extremely)\b"
_SLIGHTLY = r"\b(?:a (?:bit|little|touch|tad|hair|notch|smidge\w*|shade)|slightly|somewhat)\b"


@dataclass
class Clause:
    """
    Attributes:
        text: As it was typed.
        gist: With one word for every section, and one for every instrument or list of them.
        marked: With "{0}" for the first of `mentions`, and so on, and `PLACE` for each place.
        replaced: The one chord that `chords` are to take the place of.
        semitones: The size of an interval that it names, negative if it has a minus sign.
        degree: 1, or more for "much", or less for "a bit".
    """

    text: str
    gist: str = ""
    marked: str = ""
    mentions: list[Mention] = field(default_factory=list)
    places: list[Place] = field(default_factory=list)
    chords: str | None = None
    replaced: Chord | None = None
    tonic: int | None = None
    mode: str | None = None
    semitones: int | None = None
    degree: float = 1.0

    def has(self, pattern: str) -> re.Match[str] | None:
        return re.search(pattern, self.marked, re.IGNORECASE)


def read_clause(text: str) -> Clause:
    clause, words = Clause(text), Words("")
    # `Words` would drop what follows "about" or stands in quotes, as a description's subject.
    plain = re.sub(r'(?i)\b(?:how|what) about\b|(\babout\b|["“”])', _without_subjects, text)
    words.text = re.sub(r"[A-Za-z]{3,}", _respelled, Words(plain).text)
    words.text = re.sub(r"\b([A-G])[ -](flat|sharp)\b", _signed, words.text)
    clause.places = take_places(words)
    clause.semitones = _take_interval(words)
    clause.replaced, substitute = _take_substitution(words)
    clause.chords = substitute or _take_chords(words, bool(clause.places))
    clause.tonic, clause.mode = _read_key(words.text)
    clause.marked, clause.mentions = _mark_parts(words.text)
    clause.degree = 1.6 if clause.has(_MUCH) else 0.7 if clause.has(_SLIGHTLY) else 1.0
    gist = re.sub(_MORE_PARTS, "", clause.marked)
    gist = re.sub(r"\{(\d+)\}", lambda mark: kind_of(clause.mentions[int(mark[1])]), gist)
    clause.gist = " ".join(gist.replace(PLACE, "the chorus").lower().split())
    return clause


def _signed(name: re.Match[str]) -> str:
    """But "A flat mix" is no note."""
    is_article = name[1] == "A" and not name.start()
    return name[0] if is_article else name[1] + {"flat": "b", "sharp": "#"}[name[2]]


def _without_subjects(match: re.Match[str]) -> str:
    return "" if match[1] else "try"


@cache
def _slips() -> dict[str, str]:
    """Common words with two letters swapped, or with one left out, doubled or the wrong vowel."""
    slips = {}
    for word in _COMMON_WORDS.split():
        for at in range(1, len(word) - 1):
            start, letter, rest = word[:at], word[at], word[at + 1 :]
            slips[start + rest[0] + letter + rest[1:]] = slips[start + 2 * letter + rest] = word
            if len(word) > 5:
                slips[start + rest] = word
            if len(word) > 7 and letter in "aeiou":
                slips |= {start + vowel + rest: word for vowel in "aeiou"}
    return slips


def _respelled(match: re.Match[str]) -> str:
    return _slips().get(match[0].lower(), match[0])


def _take_interval(words: Words) -> int | None:
    """It leaves "an octave" in its place."""
    words.text = re.sub(r"(?i)\b8v([ab])\b", _ottava, words.text)
    words.text = re.sub(r"(?i)\bhalf a (step|tone)\b", r"a half \1", words.text)
    if words.has(r"\b(?:transpos\w+|shift|pitch)\b"):  # which go by semitones, if no unit is named
        bare = r"(?i)((?:(?<![\w-])[+-]|\b(?:up|down|by) )\d\d?)(?=\s*(?:$|[,.!?]|(?:in|for|on)\b))"
        words.text = re.sub(bare, r"\1 semitones", words.text)
    count = (
        r"(?:(?P<count>[+-]?\d{1,2}) ?|an? |(?P<couple>a couple(?: of)?) |(?=octave (?:up|down)))"
    )
    for unit, size in _INTERVALS.items():
        pattern = rf"(?i)(?<![\w+-]){count}(?:{unit})\b(?P<half> and a half)?(?! notes?\b)"
        if match := re.search(pattern, words.text):
            sign = {"+": "up ", "-": "down "}.get((match["count"] or " ")[0], "")
            words.text = f"{words.text[: match.start()]}{sign}an octave{words.text[match.end() :]}"
            times = 2 if match["couple"] else int(match["count"] or 1)
            return abs(times) * size + size // 2 * bool(match["half"])
    return None


def _ottava(match: re.Match[str]) -> str:
    return "up an octave" if match[1].lower() == "a" else "down an octave"


def _take_substitution(words: Words) -> tuple[Chord | None, str | None]:
    """As in "change every C chord to Am", and "Am instead of the C chord"."""
    text = re.sub(r"\b([A-G][#b]?) (maj|min)(?:or)?\b(?! key)", _symbol, words.text)
    name = r"\b([A-G][\w#/+°ø]*)(?:'?s)?(?: chords?)?"
    match = re.search(
        rf"{name} (to|with|for|into|instead of|in place of) (?:an? |the )?{name}", text
    )
    if not match or not words.has(r"\b(?:chords?|every|each|all|replace|swap|instead|place)\b"):
        return None, None
    is_in_a_list = re.search(r"\b[A-G]\S*,? (?:to |then )?$", text[: match.start()]) or re.match(
        r",? (?:to |then )?[A-G]", text[match.end() :]
    )
    old, new = (match[3], match[1]) if match[2].endswith(" of") else (match[1], match[3])
    speaks_of_one = re.search(r"(?i)\b(?:change|replace|swap|turn|instead|place)\b", text)
    if is_in_a_list or words.has(r"\bkey\b") or not (speaks_of_one and Chord.parse(new)):
        return None, None
    if chord := Chord.parse(old) or Chord.parse(old.removesuffix("s")):
        words.text = text.replace(match[0], "these chords")
    return chord, chord and new


def _take_chords(words: Words, has_place: bool) -> str | None:
    """Three symbols make a progression. Fewer do where bars are named, and no key is."""
    text = re.sub(r"\b([A-G][#b]?) (maj|min)(?:or)?\b(?! key)", _symbol, words.text)
    runs: list[list[re.Match[str]]] = []
    for token in re.finditer(r"(?<![\w'])[A-Ga-g][\w#/+°ø()]*(?![\w'])", text):
        if not Chord.parse(_capitalized(token[0])):
            continue
        between = text[runs[-1][-1].end() : token.start()] if runs else "."
        if re.fullmatch(r"(?:[\s,|>/-]|\b(?:then|and|to)\b)+", between):
            runs[-1].append(token)
        else:
            runs.append([token])
    run = max(runs, key=len, default=[])
    if len(run) < 3 or any(token[0][0].isupper() for token in run):
        run = [token for token in run if token[0][0].isupper()]  # "a" and "am" are words too
    speaks_of_key = words.has(r"\b(?:key|transpos\w+|modulat\w+)\b")
    is_lone_chord = len(run) == 1 and (
        re.search(
            rf"(?<!\bin )\b{re.escape(run[0][0])}(?: chord|\W*$| (?:in|for|on) {PLACE})", text
        )
        and (words.has(r"\bchord\b") or words.has(r"\b(?:be|play|on|hold|stay|use|make|an?)\b"))
    )
    is_few = (has_place or words.has("chord")) and (len(run) == 2 or is_lone_chord)
    if len(run) < 3 and (speaks_of_key or not is_few):
        numerals = Words("")
        numerals.text = words.text
        return next((found for found in take_progressions(numerals) if "I" in found.upper()), None)
    stated = text[run[0].start() : run[-1].end()]
    words.text = text.replace(stated, "these chords")
    return re.sub(r"(?<![\w#/])[a-g][\w#]*", lambda name: _capitalized(name[0]), _bare(stated))


def _symbol(match: re.Match[str]) -> str:
    return match[1] + "m" * (match[2] == "min")


def _bare(chords: str) -> str:
    return re.sub(r"\b(?:then|and|to)\b", " ", chords)


def _capitalized(name: str) -> str:
    return name[0].upper() + name[1:]


def _read_key(text: str) -> tuple[int | None, str | None]:
    """The key that it is to be in. "Major" and "minor" without a tonic are left to the intent."""
    words = Words("")
    words.text = re.sub(r"\b(?:from|instead of|not|than) [A-G][#b]?(?:m| m\w+or)?(?!\w)", "", text)
    words.text = re.sub(
        r"(?i)\b(?:(?:in)?to|key (?:should be|is))\b(?: the key of)?", "in", words.text
    )
    tonic, mode = read_key(words)
    if tonic is None:
        named = (name for name in MODES if name not in ("major", "minor"))
        return None, next((name for name in named if name in text.lower()), None)
    return tonic, mode


def _mark_parts(text: str) -> tuple[str, list[Mention]]:
    """Instruments and the melody, in the order of their marks."""
    # In an instruction these are parts, though in a description they would be idioms.
    text = re.sub(r"(?i)\b(drop the|in the|drums? and|drums? &) (?=bass)", r"\1  ", text)
    text = re.sub(r"(?i)\b(bass) (?=notes?|register|range)", r"\1  ", text)
    text = re.sub(r"(?i)\b(up|down) the keyboard\b", r"\1 the neck", text)
    text = re.sub(r"(?<=\b[2-6]) strings\b", "", text)
    text = re.sub(r"(?i)\b(drum|bass|guitar|piano)-?less\b", r"no \1", text)
    text = re.sub(r"(?i)\brhythm section\b", "drums and  bass", text)
    text = re.sub(r"(?i)\bkick(?= (?:it|things|off|in|up)\b(?! " + PLACE + "))", "push", text)
    text = re.sub(r"(?i)\bkick (?=in\b)", "kick  ", text)
    marked, mentions = mark_instruments(re.sub(_MELODY_WORDS, "¶", text, flags=re.IGNORECASE))
    ordered: list[Mention] = []

    def renumbered(mark: re.Match[str]) -> str:
        ordered.append(mentions[int(mark[1])] if mark[1] else MELODY)
        return f"{{{len(ordered) - 1}}}"

    return re.sub(r"\{(\d+)\}|¶", renumbered, " ".join(marked.split())), ordered


def kind_of(mention: Mention) -> str:
    """The word that stands for it in a gist."""
    if mention is MELODY or mention.name in (*KIT_PIECES, "breakbeat"):
        return mention.name
    if mention.options and set(mention.options) <= set(UNPITCHED):
        return "drums"
    return "bass" if mention.options and mention.options[0] in family("bass") else "guitar"
