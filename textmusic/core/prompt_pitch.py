"""Keys, modes, chord progressions and ranges in a prompt."""

import re
from typing import NamedTuple

from .dances import TUNE_TYPES
from .prompt_words import ENDS_PHRASE, Words, follows, precedes
from .request import Progression
from .theory import (
    MODES,
    Chord,
    Key,
    MusicError,
    Pitch,
    fifths_of,
    nearest_spelling,
    pitch_class,
    spell,
)

_MODE_WORDS = {mode: mode for mode in MODES} | {mode[:3]: mode for mode in MODES}
_MODE_WORDS |= dict.fromkeys(("aeolian", "aeo", "m", "moll"), "minor")
_MODE_WORDS |= {"ionian": "major", "dur": "major", "mixo": "mixolydian", "mixolidian": "mixolydian"}
_MODE_WORDS |= dict.fromkeys(("freygish", "hijaz"), "phrygian")
_MODE = (
    rf"(?:(?:natural|harmonic|melodic) )?({'|'.join(sorted(_MODE_WORDS, key=len, reverse=True))})"
)
_TONIC = r"(?<![\w#'&])([A-Ga-g])((?i:[ -]?(?:sharp|flat|natural))|#|b)?"
_KEY = rf"{_TONIC}(?:[ -]?(?i:{_MODE}))?(?![\w#'])"
_MUSICAL = "|".join(kind.pattern.pattern for kind in TUNE_TYPES) + (
    r"|(?:key|mode|scale|pentatonic|tune|melody|piece|groove|riff|jam|vamp|loop|track|beat|theme|funk|rock"
    r"|soul|pop|metal|piano|guitar|fiddle|folk|dance|bossa|tango|reggae|techno|house|lead|chord)s?\b"
)
_NUMERALS = ("i", "ii", "iii", "iv", "v", "vi", "vii")
_NUMERAL = (
    r"[b#]?(?:[IV]{1,3}|[iv]{1,3})(?:maj[79]|m7b5|m[79]|7?sus[24]|add9|[79]|1[13]|°7?|dim7?|ø7?)?"
)
_SYMBOL = (
    r"[A-G][#b]?(?:[mM]aj|min|dim|aug|sus|add|alt|6/9|[mM°øΔ+#b\d]"
    r"|\((?:maj|add|[#b])\d\d?(?:,? ?[#b]\d\d?)*\))*(?:/[A-G][#b]?)?"
)
_BETWEEN = r"(?:\s*(?:->|[-,|>])+\s*(?:(?:and|then) )?| / | to | then | and | )"


def _key_of(letter: str, sign: str | None, mode: str | None) -> tuple[int, str | None]:
    accidental = {"sharp": "#", "flat": "b", "natural": ""}.get(
        (sign or "").strip(" -").lower(), sign or ""
    )
    return fifths_of(letter + accidental), (
        "major" if mode == "M" else mode and _MODE_WORDS[mode.lower()]
    )


def readable(tonic: int, mode: str) -> int:
    """The tonic, respelled if its signature would have double sharps or flats."""
    return tonic if abs(tonic - MODES[mode]) <= 7 else nearest_spelling(tonic, MODES[mode])


def parse_key(text: str) -> Key:
    match = re.fullmatch(_KEY, Words(text).text.strip())
    if not match:
        raise MusicError(f"{text!r} is not a key: write one like 'D', 'F# minor' or 'A dorian'")
    tonic, mode = _key_of(*match.groups())
    return Key(readable(tonic, mode or "major"), mode or "major")


class _Mention(NamedTuple):
    """Something that is spelled like a key, and the words around it."""

    cue: str  # "in", "key of" and the like, in lower case
    name: str  # the rest, as it was typed
    letter: str
    sign: str | None
    mode: str | None
    before: str
    after: str

    @property
    def closed(self) -> bool:
        """Whether the phrase ends here, rather than going on to a noun."""
        return bool(re.match(ENDS_PHRASE, self.after)) and not re.match(r"-\w", self.after)

    @property
    def musical(self) -> bool:
        return bool(re.match(rf"(?i)[ -](?:{_MUSICAL})", self.after))

    @property
    def opens(self) -> bool:
        return bool(re.search(r"(?:^|[.!?;,:(])\s*$", self.before))

    def is_key(self) -> bool:
        if self.cue.startswith("k"):
            return True
        if re.match(r"[Aa](?:[ -]|$)", self.name):
            return self._is_no_article()
        spelled_out, marked = len(self.mode or "") > 1, bool(self.sign or self.mode)
        if self.cue:
            other = r"(?i)[ -](?:tuning|string|whistle|sections?|parts?)\b|[-.&]\w"
            return (self.closed or marked or self.letter.isupper()) and not re.match(
                other, self.after
            )
        if spelled_out or (self.opens and re.match(r"\s*(?:$|[,;.)])", self.after)):
            return self.name != "am"
        if marked:
            symbol = (self.letter.isupper() or self.sign == "#") and self.name != "AM"
            return symbol and (self.musical or self.closed)
        return (
            self.musical
            and self.letter.isupper()
            # Not the letters of "plan B rock", "type C loop" and "G-funk".
            and (self.opens or bool(re.search(r"(?i)\b(?:an?|slow|fast) $", self.before)))
            and not re.match(r"(?i) (?:chord|fiddle)|-", self.after)
        )

    def _is_no_article(self) -> bool:
        """In "a minor problem" and "in a flat voice", the letter is no note."""
        capital = (
            self.letter == "A" and not self.before.isupper() and bool(self.cue or not self.opens)
        )
        if self.mode:
            modal = _MODE_WORDS[self.mode.lower()] not in ("major", "minor")
            # "Plays a major and a minor chord" goes on; "house, a minor" does not.
            stands_apart = self.cue or self.opens or not re.match(r" \w", self.after)
            return (
                (self.closed and bool(stands_apart))
                or capital
                or bool(self.sign)
                or (modal and bool(self.cue) and not self.musical)
            )
        if self.cue:
            if not (capital or self.sign) and self.after.startswith("  ;"):
                return False  # "in a 7/4 groove", whose meter has been taken out
            return self.closed and (
                capital or not re.match(r" (?!with|at|and)\w" if self.sign else r" \w", self.after)
            )
        return self.letter == "A" and self.opens and self.after.lstrip().startswith(",")


def _key_mention(match: re.Match[str]) -> _Mention | None:
    cue, text = (match[1] or "").lower(), match.string
    around = text[max(match.start() - 40, 0) : match.start()], text[match.end() : match.end() + 40]
    mention = _Mention(cue, match[0][len(cue) :], match[2], match[3], match[4], *around)
    return mention if mention.is_key() else None


def read_key(words: Words) -> tuple[int | None, str | None]:
    """The tonic and the mode, each if it is stated."""
    named = r"key(?: signature)?(?: of| is|\s?[-:=])? ?|K: ?|(?:tonic|root) (?:of |is )?"
    cue = rf"((?i:\b(?:{named}|in (?!the key)))|\bon (?=[A-G][#b]?{ENDS_PHRASE}))?"
    mentions = words.read(cue + _KEY, _key_mention, re.NOFLAG)
    # A bare "Ab" or "Em" may be a note or a chord, so it counts only if nothing says otherwise.
    stated = [m for m in mentions if m.cue or len(m.mode or "") > 1]
    if stated or len({mention.name for mention in mentions}) > 1:
        mentions = stated
    keys = [_key_of(mention.letter, mention.sign, mention.mode) for mention in mentions]
    modes = words.take(
        r"\b(dorian|mixolydian|phrygian|lydian|locrian|aeolian|ionian|freygish|hijaz)\b"
        rf"|\b(major|minor)(?=[ -](?:{_MUSICAL}))(?! (?:chord|theme|piece|track|rock|pop))"
        rf"|(?:\bin |^ ?|[,;] )(major|minor){ENDS_PHRASE}"
    )
    with_mode = {tonic for tonic, mode in keys if mode}
    keys = [(tonic, mode) for tonic, mode in keys if mode or tonic not in with_mode]
    key = words.single("key", keys, lambda key: f"{spell(key[0])} {key[1] or 'major'}")
    tonic, mode = key or (None, None)
    return tonic, mode or (
        _MODE_WORDS[next(filter(None, modes[0].groups())).lower()] if modes else None
    )


def _numeral_chord(text: str, minor_key: bool) -> Chord | None:
    match = re.fullmatch(r"([b#]?)([IViv]+)(.*)", text)
    if not match or match[2].lower() not in _NUMERALS:
        return None
    degree = _NUMERALS.index(match[2].lower())
    flat = match[1] == "b" or (minor_key and not match[1] and degree in (2, 5, 6))
    root = (0, 2, 4, -1, 1, 3, 5)[degree] + 7 * ((match[1] == "#") - flat)
    lower = "m" if match[2].islower() and match[3] in ("", "7", "9", "11", "13", "add9") else ""
    return Chord.parse(spell(root) + lower + match[3])


def take_progressions(words: Words) -> list[str]:
    """The text of each progression, in symbols or numerals. Each leaves a § in its place.

    It takes three chords to make one, or two that are called chords.
    """

    def progression(match: re.Match[str]) -> str | None:
        cue, text = match.groups()
        names = re.findall(rf"{_NUMERAL}|{_SYMBOL}", text)
        if names[0] == "A" and set(names) <= set("ABCD") and names[1] in "AB" and not cue:
            return None  # a form, such as A-A-B-A
        called_chords = (
            cue
            or precedes(r" ?(?:vamp|chords|progression|loop)", match)
            or follows(
                r"(?:intro|verse|chorus|bridge|outro)(?:e?s)?(?::| go| goes| is| on) ", match
            )
        )
        return text if len(names) >= (2 if called_chords else 3) else None

    cue = (
        r"((?i:chords?|progression|changes|over|vamp(?: on)?)"
        r"(?: are| is| of| go(?:es)?)?:? \|? ?)?"
    )
    runs = "|".join(rf"{chord}(?:{_BETWEEN}{chord}){{1,63}}" for chord in (_NUMERAL, _SYMBOL))
    no_chord = r"[\w#']| (?i:major|minor)|[ -](?i:section|part)\b"
    pattern = rf"{cue}(?<![\w#/])(?<!\bin )(?<!key of )(?<!ection )(?<!part )({runs})(?!{no_chord})"
    return words.read(pattern, progression, re.NOFLAG, mark="§")


def parse_progression(text: str, mode: str | None) -> tuple[Progression, bool]:
    """A bar for each chord, unless bar lines group them; and whether they were numerals."""
    numerals = bool(re.match(_NUMERAL, text))
    minor = Key(0, mode).is_minor if mode else bool(re.search(r"\bi7?\b", text))
    names = [re.findall(_NUMERAL if numerals else _SYMBOL, bar) for bar in text.split("|")]
    bars = []
    for bar in [[name] for name in names[0]] if len(names) == 1 else filter(None, names):
        chords = [_numeral_chord(name, minor) if numerals else Chord.parse(name) for name in bar]
        if None in chords or len(chords) > 2:
            raise MusicError(f"cannot play {' '.join(bar)!r}: a bar takes one or two known chords")
        bars.append(tuple(chord for chord in chords if chord))
    return tuple(bars), numerals


def twelve_bars(minor: bool) -> Progression:
    tonic, fourth = (Chord(root, "m7" if minor else "7") for root in (0, -1))
    order = [tonic] * 4 + [fourth] * 2 + [tonic] * 2 + [Chord(1, "7"), fourth, tonic, tonic]
    return tuple((chord,) for chord in order)


def key_of_progression(bars: Progression, tonics: range | list[int], modes: tuple[str, ...]) -> Key:
    """The key that holds most of the chords' notes, and then the one that they start or end on."""
    chords = [chord for bar in bars for chord in bar]
    dominants = {chord.root for chord in chords if chord.simplified().quality in ("7", "9")}

    def fit(key: Key) -> float:
        scale = {pitch_class(key.signature + step) for step in range(-1, 6)}
        inside = sum(tone in scale for chord in chords for tone in chord.pitch_classes[:3])
        home = [
            c.root == key.tonic
            and ((c.pitch_classes[1] - c.pitch_classes[0]) % 12 == 3) == key.is_minor
            for c in chords
        ]
        cadence = any(home) and key.tonic + 1 in dominants
        return inside + 1.2 * home[0] + 0.5 * home[-1] + 0.5 * any(home) + cadence

    return max((Key(t, m) for m in modes for t in tonics if abs(t - MODES[m]) <= 7), key=fit)


def range_text(low: int, high: int) -> str:
    return f"{Pitch.from_midi(low).name} to {Pitch.from_midi(high).name}"


def read_range(words: Words) -> tuple[int, int] | None:
    note = r"([A-G][#b]?)(\d)\b"
    pattern = (
        rf"\b(?i:between|range[sd]?(?: of| from|:)?|within|from) {note} ?(?:-|to|and|up to) ?{note}"
    )
    for match in words.take(pattern, re.NOFLAG):
        low, high = sorted(
            Pitch(7 * int(octave) + "CDEFGAB".index(name[0]), (fifths_of(name) + 1) // 7).midi
            for name, octave in (match.group(1, 2), match.group(3, 4))
        )
        if high - low < 4 or low < 21 or high > 108:
            raise MusicError(f"the range {match[0]!r} must span a third or more, within A0 to C8")
        return low, high
    return None
