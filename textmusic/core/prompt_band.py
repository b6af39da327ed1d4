"""The instruments that a prompt asks for and refuses, and whether they are the whole band.

Every instrument that is named must play. Only a plain list, or a word such as "solo", "only" or
"for", keeps the model from adding others.
"""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from .instruments import DRUMS, INSTRUMENTS, PERCUSSION, UNPITCHED, family
from .prompt_mentions import ANY, COUNT, JOIN, MARK, WORD, WORDS, drop_talk, only_players
from .prompt_names import (
    ELECTRIC_GUITARS,
    WOODWINDS,
    Mention,
    Options,
    look_up,
    mark_instruments,
)
from .prompt_refusals import FOR_A_WHILE, refused_by, take_refusals
from .prompt_words import ENDS_PHRASE, Words, any_of, follows, is_refused, precedes
from .request import MOST_OF_ONE_INSTRUMENT
from .theory import MusicError

# Written ranges, for instruments that are narrower than their General MIDI stand-in, or lack one.
_RANGES = {
    r"(?<!train )(?:tin |penny ?)?whistle|fife": (62, 83),
    r"(?:highland |bag)pipes?": (67, 81),
    r"uilleann pipes": (62, 83),
    r"fiddle|mandolin": (55, 83),
    r"recorder": (60, 84),
    r"ukulele": (60, 81),
    r"voice|singers?": (57, 77),
}
_ENSEMBLES = {
    "string quartet": "violin, violin, viola, cello",
    "string trio": "violin, viola, cello",
    "(?:jazz )?piano trio": "piano, bass, drums",
    "organ trio": "organ, guitar, drums",
    "power trio": "electric guitar, bass, drums",
    "rhythm section": "piano, bass, drums",
    "string quintet": "violin, violin, viola, cello, contrabass",
    "brass (?:quartet|quintet|band|ensemble)": "trumpet, French horn, trombone, tuba",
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
_GROUPS = {"brass": ("trumpet", "trombone", "French horn", "tuba"), "woodwind": WOODWINDS}

# From here on, patterns are for marked text.
_LIST = rf"{ANY}(?:{JOIN}{COUNT}(?:{WORD} )?{ANY})*"
_ONLY = (
    r"(?<!not )\b(?:only|just|solely|nothing but|nothing except|(?:stripped|down) to)"
    rf"(?: {WORD}| are| an?| the| \d){{0,3}}:? "
)
_ALONE = r",?[ -](?:only|alone|(?:all )?(?:by|on) (?:its|their)|by themselves|duo|duet)"
_NOTHING_ELSE = any_of(
    r"unaccompanied|a cappella|(?:nothing|nobody|no 1) (?:else|more|on top)|no more(?! \w)",
    r"(?:just|only) th\w+ \d",
    r"(?:is|are) all (?:I|we) (?:want|need)",
    r"that(?:'?s| is) (?:it|all|the (?:whole|entire))|the only (?:instruments?|players?)",
    r"(?:no|without(?: any)?) other (?:musical )?(?:instrument\w*|parts|accompaniment)",
    r"(?:no|without(?: any)?) (?:musical )?(?:accompaniment|backing|band)",
)
_AMONG_OTHERS = (
    r"\b(?:featur\w+|includ\w+|feat\.?|ft\.?|led by|backed by|such as|some|hear) (?:\w+ ){0,2}"
)
_ACCOMPANIED = any_of(
    r"(?:with|and|plus|over|against|by)(?: an?| the)?(?: [\w-]+){0,2} "
    r"(?:band|orchestra|backing|track|beat|groove|accompaniment|playback|instrumental|instruments)",
    r"orchestra|among|concerto|\w+-led|whatever else",
)
_IN_STAGES = any_of(
    r"(?:start|begin|open)(?:s|ing)? (?:with|on|as)|joined|joins?|enters?|comes? in"
)


class Band(NamedTuple):
    wanted: tuple[Options, ...]
    exact: bool
    refused: Options
    pitch_range: tuple[int, int] | None
    range_of: str | None


class _List(NamedTuple):
    """Instruments that are named one after another, or one that stands alone."""

    match: re.Match[str]
    mentions: list[Mention]
    counts: list[int]

    @property
    def ends_phrase(self) -> bool:
        """Whether nothing follows but punctuation, a statement, or a word for the group."""
        group = r"duo|duet|trio|quartet|quintet|are the|make up|as the|is the"
        return precedes(
            rf"\s*(?:$|[^\w\s'-]|- )| (?:(?:at|in|for|and) +(?:\w+ +)?;|{group})", self.match
        )

    @property
    def is_plain(self) -> bool:
        """Whether it is a list of players, and no description of what they play."""
        described = len(re.findall(rf"(?i){JOIN}{COUNT}{WORD} {ANY}", self.match[0]))
        # "Pop with piano and strings" has more than those two, and so has "metal, two guitars".
        fewest = 3 if follows(rf"\b(?:with|w/|has|and) {COUNT}{WORDS}", self.match) else 2
        opens = follows(rf"^\W*{COUNT}{WORDS}", self.match)
        players = sum(self.counts) if opens else len(self.mentions)
        joined_by_a_verb = len(self.mentions) == 2 and re.search(" (?:with|over) ", self.match[0])
        return (
            players >= fewest
            and described <= (len(self.mentions) > 2)
            and not joined_by_a_verb
            and all(m.options and not m.is_detail for m in self.mentions)
            and self.ends_phrase
            and not follows(_AMONG_OTHERS, self.match)
        )

    @property
    def is_only(self) -> bool:
        if follows(r"\bon (?:just|only) the ", self.match):  # how one part is played
            return False
        if precedes(_ALONE, self.match):
            return not precedes(_ALONE + FOR_A_WHILE, self.match)
        if precedes(FOR_A_WHILE, self.match):
            return False
        return follows(_ONLY, self.match) and precedes(ENDS_PHRASE, self.match)

    @property
    def is_solo(self) -> bool:
        """As in "solo piano", "for flute and harp" and "a drum loop"."""
        if follows(rf"\bfor {COUNT}(?:{WORD} )?|\bon 1 ", self.match) and self.ends_phrase:
            return all(m.options for m in self.mentions)
        if len(self.mentions) > 1 or precedes(FOR_A_WHILE, self.match):
            return False
        if follows(rf"\b(?:solo|lone|single) (?:{WORD} )?", self.match):
            return not follows(rf"\b(?:with|and|has) an? (?:{WORD} ){{1,3}}", self.match)
        options = self.mentions[0].options
        if options == (DRUMS,) and precedes(r" (?:groove|beat|loop|pattern)", self.match):
            opening = self.match.string[: self.match.start()]
            return not re.search(
                r"(?i)[,.;]|\b(?:with|and|has|over|featur\w+)\b", opening.lstrip(" ;")
            )
        # An electric guitar, a sax or a synth takes its solos in front of a band.
        in_a_band = set(options) & {*ELECTRIC_GUITARS, *family("sax"), *family("synth")}
        has_it = rf"\b(?:with|and|has|over|featur\w+) {COUNT}(?:{WORD} ){{0,3}}"
        in_a_group = r"\b(?:band|trio|quartet|quintet|combo|ensemble|song,).*"
        return precedes(" solo", self.match) and not (
            in_a_band or follows(f"{has_it}|{in_a_group}", self.match)
        )


def parse_instruments(names: str | Sequence[str]) -> tuple[Options, ...]:
    """The instruments of an option, such as "2 violins, bass", an entry for each player."""
    wanted: list[Options] = []
    for name in re.split(r",|;| and ", names) if isinstance(names, str) else names:
        count, _, rest = Words(name).text.strip().partition(" ")
        counted = count in tuple("123456789") and rest
        mention = look_up(rest if counted else name.strip())
        if mention and mention.options:
            wanted += [mention.options] * (int(count) if counted else 1)
        elif name.strip():
            raise MusicError(
                f"no instrument {name.strip()!r}: choose from {', '.join(INSTRUMENTS)}"
            )
    return tuple(wanted)


def band_of(names: str | Sequence[str], words: Words) -> Band:
    """The band that an option gives."""
    return Band(_playable(Counter(parse_instruments(names)), words), True, (), None, None)


def read_band(words: Words, tune: bool) -> Band:
    spelled_out, whole_ensemble = _spell_out_ensemble(words.text, tune)
    text, mentions = mark_instruments(spelled_out)
    text, refusals = take_refusals(drop_talk(text), mentions, words)
    text = only_players(text, mentions)
    lists = [_list(match, mentions) for match in re.finditer(_LIST, text, re.IGNORECASE)]
    lists, exact = _whole_band(lists, text)

    named = [mention for each in lists for mention in each.mentions]
    asked = {m.options[0] for m in named if len(m.options) == 1}
    refused = refused_by(refusals, asked, words)
    if spelled_out == words.text:  # "a jazz trio, no drums" is no contradiction
        _check_refusals(lists, refused, text)
    wanted = _playable(_players(lists, refused), words)
    pitch_range, range_of = _range(words)
    if not tune:
        lacking = dict.fromkeys(mention.name for mention in named if not mention.options)
        words.unmet += [(name, "the model has no such instrument") for name in lacking]
        narrow_flute = any(m.options == ("flute",) and m.name != "flute" for m in named)
        pitch_range = pitch_range if range_of == "flute" and narrow_flute else None
    return Band(wanted, bool(wanted) and (exact or whole_ensemble), refused, pitch_range, range_of)


def _spell_out_ensemble(text: str, tune: bool) -> tuple[str, bool]:
    """The text with an ensemble's players in place of its name, and whether they are everyone."""
    if not re.search(r"(?i)trio|quartet|quintet|section|band|ensemble|combo", text):
        return text, False
    others = re.sub(any_of(*_ENSEMBLES), ";", text, flags=re.IGNORECASE)
    marked, mentions = mark_instruments(others)
    named = len(re.findall(rf"(?<!no )(?<!without ){ANY}", only_players(marked, mentions)))
    if named > 1:  # the prompt lists them itself
        return others, False
    for name, players in (_ENSEMBLES if named or tune else _ENSEMBLES | _USUAL_ENSEMBLES).items():
        match = re.search(rf"\b{name}\b", text, re.IGNORECASE)
        if match and not is_refused(match):
            guest = follows(rf"(?:\bsong with|{_AMONG_OTHERS}).*|^[^{{]* with {COUNT}", match)
            guests = "featuring " if guest and not named else ""
            return f"{text[: match.start()]}{guests}{players}; {text[match.end() :]}", not guests
    return others, False


def _check_refusals(lists: list[_List], refused: Options, text: str) -> None:
    """Of several sentences, one may only talk about what another refuses. The refusal holds."""
    one_sentence = not re.search(r"[.!?] +\w", text)
    for each in lists:
        stated = one_sentence or each.is_plain or each.is_only or each.is_solo
        for mention in each.mentions:
            if stated and mention.options and set(mention.options) <= set(refused):
                raise MusicError(f"the prompt both asks for and refuses {mention.name}")


def _list(match: re.Match[str], mentions: list[Mention]) -> _List:
    named, counts = [], []
    for mark in re.compile(MARK).finditer(match.string, *match.span()):
        mention = mentions[int(mark[1])]
        lead_in = match.string[max(mark.start() - 30, 0) : mark.start()]
        number = re.search(rf"(?i)\b(?:([2-9])|(twin|dual|pair of)) (?:{WORD} )?$", lead_in)
        named.append(mention)
        several = mention.plural or precedes(" players", mark)
        counts.append(int(number[1] or 2) if number and several else 1)
    if counts == [1] and precedes(r" (?:duo|duet)\b", match):
        counts = [2]
    return _List(match, named, counts)


def _whole_band(lists: list[_List], text: str) -> tuple[list[_List], bool]:
    """The lists whose instruments must play, and whether nothing else may."""
    if re.search(_IN_STAGES, text, re.IGNORECASE):
        return lists, False
    if only := [each for each in lists if each.is_only]:
        # After "just drums and bass", an instrument in another sentence is only talked about.
        def sentence(each: _List) -> int:
            return len(re.findall(r"[.!?] ", text[: each.match.start()]))

        closing = set(map(sentence, only))
        return [each for each in lists if sentence(each) in closing], True
    if re.search(_NOTHING_ELSE, text, re.IGNORECASE):
        return lists, True
    if re.search(_ACCOMPANIED, text, re.IGNORECASE):
        return lists, False
    for each in lists:
        if (each.is_solo or each.is_plain) and all(_is_within(other, each) for other in lists):
            return lists if len(each.mentions) == 1 else [each], True
    return lists, False


def _is_within(other: _List, band: _List) -> bool:
    """Whether `other` names no one new, as "piano" does not in "piano trio: piano, bass, drums"."""
    members = {option for mention in band.mentions for option in mention.options}
    return all(members & {*m.options, *_GROUPS.get(m.name, ())} for m in other.mentions)


def _players(lists: list[_List], refused: Options) -> Counter[Options]:
    """How many play each instrument. One that is named again in another list is the same player."""
    counted = []
    for each in lists:
        players: Counter[Options] = Counter()
        for mention, count in zip(each.mentions, each.counts, strict=True):
            if options := tuple(option for option in mention.options if option not in refused):
                players[options] += count
        counted.append(players)
    everyone: Counter[Options] = Counter()
    for players in counted:
        everyone |= players
    # "A guitar ballad for nylon guitar" names one player, and "piano and keys" two.
    for general in list(everyone):
        kinds = [options for options in everyone if set(options) < set(general)]
        together = any(general in players and set(kinds) & set(players) for players in counted)
        if not together:
            everyone[general] -= sum(everyone[options] for options in kinds)
            everyone = +everyone
    return everyone


def _playable(players: Counter[Options], words: Words) -> tuple[Options, ...]:
    """An entry for each player, up to as many of one instrument as the model writes."""
    wanted: list[Options] = []
    for options, count in players.items():
        if set(options) <= set(UNPITCHED):  # one part holds the whole kit, or all the hand drums
            beside_the_kit = PERCUSSION in options and {(DRUMS,), (PERCUSSION,)} & set(players)
            part = (PERCUSSION,) if beside_the_kit else options
            wanted += [] if part in wanted else [part]
            continue
        most = MOST_OF_ONE_INSTRUMENT * len(options)
        wanted += [options] * min(count, most)
        if count > most:
            reason = f"a band has at most {MOST_OF_ONE_INSTRUMENT} parts for one instrument"
            words.unmet.append((f"{count} {options[0]} parts", reason))
    return tuple(wanted)


def _range(words: Words) -> tuple[tuple[int, int] | None, str | None]:
    """The range of the first instrument that has one of its own, and the model's name for it."""
    for pattern, (low, high) in _RANGES.items():
        match = re.search(rf"(?:\b([A-G]b?) )?\b((?i:{pattern}))\b", words.text)
        if match and not is_refused(match):
            key, name = match.groups()
            pitched = key and "whistle" in name.lower() and (key != "A" or match.start() > 0)
            shift = ("C.D.EF.G.A.B".index(key[0]) - len(key) + 5) % 12 - 6 if pitched else 0
            mention = look_up(name)
            return (low + shift, high + shift), next(iter(mention.options if mention else ()), None)
    return None, None
