"""The instruments that a prompt asks for and refuses, and whether they are the whole band.

Every instrument that is named must play. Only a plain list, or a word such as "solo", "only" or
"for", keeps the model from adding others.
"""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from .instruments import DRUMS, INSTRUMENTS, PERCUSSION, UNPITCHED, family
from .prompt_names import (
    ELECTRIC_GUITARS,
    KIT_PIECES,
    WOODWINDS,
    Mention,
    Options,
    look_up,
    mark_instruments,
)
from .prompt_words import ENDS_PHRASE, REFUSAL, Words, any_of, follows, is_refused, precedes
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
# Refusing one of these refuses its relatives too, unless they are asked for.
_RELATIVES = {
    "piano": ("electric piano",),
    "organ": family("organ"),
    "synth": ("synth bass", "synth strings"),
    "strings": (*family("strings"), "violin", "viola", "cello"),
    **dict.fromkeys(("brass", "horns"), ("trumpet", "trombone", "French horn", "tuba")),
    **dict.fromkeys(("drums", "drum", "drummer"), (PERCUSSION,)),
}
# Names that are everyday words too, so that they count only in a list or after "on" or "for".
_ADJECTIVES = {"acoustic", "upright", "nylon", "tenor", "alto", "ep"}
_VOCALS = {"vocal", "vocals", "voice", "voices", "vox"}
_EVERYDAY = _ADJECTIVES | _VOCALS | {"vibes", "keys", "kit", "brushes", "horn", "whistle", "bell"}
_GROUPS = {"brass": ("trumpet", "trombone", "French horn", "tuba"), "woodwind": WOODWINDS}

# From here on, patterns are for text in which `mark_instruments` has left its marks.
_MARK = r"\{(\d+)\}"
_ANY = r"\{\d+\}"
_GRAMMAR_WORDS = "and|or|with|over|on|in|of|no|for|by|is|are|the|an?|while|that|as|his|her|my|our"
_WORD = rf"(?!(?:{_GRAMMAR_WORDS})\b)[a-z][\w-]*"
_WORDS = rf"(?:{_WORD} ){{0,2}}"
_JOIN = r"(?:,? (?:and|&|n|'n'|plus|with|w/|over) | ?[,+/] ?| )"
_COUNT = r"(?:(?:an?|the|\d\d?) )?"
_LIST = rf"{_ANY}(?:{_JOIN}{_COUNT}(?:{_WORD} )?{_ANY})*"
_TALKED_ABOUT = (
    rf"{_ANY}[ -](?:style|like|ish|esque|sounding)\b"
    rf"|{_ANY} (?:practice|students?|teachers?|lessons?|class|shop|store|tuner|bar)\b"
    rf"|(?:(?<!'d )(?<!would )(?<!I )\blike|imitat\w+|mimic\w+|resembl\w+) {_COUNT}{_ANY}"
    rf"|\b(?:I|s?he|they) plays? {_COUNT}{_ANY}|\b(?:I'?m|I am) {_COUNT}(?:\w+ )?{_ANY}"
    rf"|\b(?:for an?|for|my|our) {_ANY} players?\b"
    rf"|\b(?:practi[sc]e|play|learn\w*|improvise|solo on) (?:my |the )?{_ANY}"
    r" (?:over|along|to it|on top)"
)
_NO_SINGING = r"\b(?:(?:no|without) (?:any |lead )?(?:singing|singers?|lyrics)|instrumental)\b"
_FOR_A_WHILE = (
    r" (?:until|at first|at the (?:start|beginning|end)"
    r"|(?:in|during|for|on) the +(?:\w+ +)?(?:;|first|last|start|beginning|end|half|part))"
)
_ONLY = (
    r"(?<!not )\b(?:only|just|solely|nothing but|nothing except|(?:stripped|down) to)"
    rf"(?: {_WORD}| are| an?| the| \d){{0,3}}:? "
)
_ALONE = r",?[ -](?:only|alone|(?:all )?(?:by|on) (?:its|their)|by themselves|duo|duet)"
_NOTHING_ELSE = any_of(
    r"unaccompanied|a cappella|(?:nothing|nobody|no 1) (?:else|more|on top)|no more(?! \w)",
    r"(?:just|only) th\w+ \d",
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
        described = len(re.findall(rf"(?i){_JOIN}{_COUNT}{_WORD} {_ANY}", self.match[0]))
        # "Pop with piano and strings" has more than those two, and so has "metal, two guitars".
        fewest = 3 if follows(rf"\b(?:with|w/|has|and) {_COUNT}{_WORDS}", self.match) else 2
        opens = follows(rf"^\W*{_COUNT}{_WORDS}", self.match)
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
            return not precedes(_ALONE + _FOR_A_WHILE, self.match)
        if precedes(_FOR_A_WHILE, self.match):
            return False
        return follows(_ONLY, self.match) and precedes(ENDS_PHRASE, self.match)

    @property
    def is_solo(self) -> bool:
        """As in "solo piano", "for flute and harp" and "a drum loop"."""
        if follows(rf"\bfor {_COUNT}(?:{_WORD} )?|\bon 1 ", self.match) and self.ends_phrase:
            return all(m.options for m in self.mentions)
        if len(self.mentions) > 1 or precedes(_FOR_A_WHILE, self.match):
            return False
        if follows(rf"\b(?:solo|lone|single) (?:{_WORD} )?", self.match):
            return not follows(rf"\b(?:with|and|has) an? (?:{_WORD} ){{1,3}}", self.match)
        options = self.mentions[0].options
        if options == (DRUMS,) and precedes(r" (?:groove|beat|loop|pattern)", self.match):
            opening = self.match.string[: self.match.start()]
            return not re.search(
                r"(?i)[,.;]|\b(?:with|and|has|over|featur\w+)\b", opening.lstrip(" ;")
            )
        # An electric guitar, a sax or a synth takes its solos in front of a band.
        in_a_band = set(options) & {*ELECTRIC_GUITARS, *family("sax"), *family("synth")}
        has_it = rf"\b(?:with|and|has|over|featur\w+) {_COUNT}(?:{_WORD} ){{0,3}}"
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
    text = re.sub(_TALKED_ABOUT, ";", text, flags=re.IGNORECASE)
    text, refusals = _take_refusals(text, mentions, words)
    for narrow in (_drop_other_meanings, _drop_own_bass, _merge_alternatives):
        text = narrow(text, mentions)
    lists = [_list(match, mentions) for match in re.finditer(_LIST, text, re.IGNORECASE)]
    lists, exact = _whole_band(lists, text)

    named = [mention for each in lists for mention in each.mentions]
    asked = {m.options[0] for m in named if len(m.options) == 1}
    refused = _refused(refusals, asked, words)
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
    named = len(re.findall(rf"(?<!no )(?<!without ){_ANY}", _drop_other_meanings(marked, mentions)))
    if named > 1:  # the prompt lists them itself
        return others, False
    for name, players in (_ENSEMBLES if named or tune else _ENSEMBLES | _USUAL_ENSEMBLES).items():
        match = re.search(rf"\b{name}\b", text, re.IGNORECASE)
        if match and not is_refused(match):
            guest = follows(rf"(?:\bsong with|{_AMONG_OTHERS}).*|^[^{{]* with {_COUNT}", match)
            guests = "featuring " if guest and not named else ""
            return f"{text[: match.start()]}{guests}{players}; {text[match.end() :]}", not guests
    return others, False


def _take_refusals(text: str, mentions: list[Mention], words: Words) -> tuple[str, list[Mention]]:
    one = rf"(?:(?:any|the|an?|more|other|all|lead) )?{_ANY}"
    more = rf"(?:, {one})*,? n?or {one}| ?/ ?{one}| (?:and|&) {one}(?=\s*(?:$|[.;,]|please|out))"
    listed = f"{one}(?:{more})*"
    refusals: list[Mention] = []

    def take(match: re.Match[str]) -> str:
        named = [mentions[int(index)] for index in re.findall(_MARK, match[0])]
        # "No cymbals", "no drum fills" and "no drums at first" leave the instrument in the band.
        partly = precedes(rf"{_FOR_A_WHILE}| (?:solo|fill|roll|melod|chord)", match)
        for mention in named:
            if partly or mention.name in KIT_PIECES:
                name = mention.name + "s" * mention.plural
                words.unheeded.append(f"no {name} in places" if partly else f"no {name}")
            else:
                refusals.append(mention)
        return ";"

    text = re.sub(
        rf"{REFUSAL} {listed}|\b(?:leave|keep|take|cut) {listed} (?:out|off|away)\b"
        rf"|{_ANY}-(?:less|free)\b|{listed} (?:is|are) (?:not allowed|banned|forbidden)",
        take,
        text,
        flags=re.IGNORECASE,
    )
    for match in re.finditer(r"\b(\w+?)(?:less|free)\b", text, re.IGNORECASE):
        refusals += filter(None, [look_up(match[1])])
    # "No heavy drums" neither asks for drums nor refuses them.
    text = re.sub(rf"(?i)\b(?:no|without|not too \w+) (?:{_WORD} )?{_ANY}", ";", text)
    return text, refusals


def _refused(refusals: list[Mention], asked: set[str], words: Words) -> Options:
    """`asked` are the instruments that the prompt calls for by their own names."""
    refused: list[str] = []
    for mention in refusals:
        in_passing = mention.name in _VOCALS or mention.name == PERCUSSION
        refused += [name for name in mention.options if not (in_passing and name in asked)]
        refused += [name for name in _RELATIVES.get(mention.name, ()) if name not in asked]
    if "choir" not in asked and words.has(_NO_SINGING):
        refused.append("choir")
    return tuple(dict.fromkeys(refused))


def _check_refusals(lists: list[_List], refused: Options, text: str) -> None:
    """Of several sentences, one may only talk about what another refuses. The refusal holds."""
    one_sentence = not re.search(r"[.!?] +\w", text)
    for each in lists:
        stated = one_sentence or each.is_plain or each.is_only or each.is_solo
        for mention in each.mentions:
            if stated and mention.options and set(mention.options) <= set(refused):
                raise MusicError(f"the prompt both asks for and refuses {mention.name}")


def _drop_other_meanings(text: str, mentions: list[Mention]) -> str:
    """Without the marks of "summer vibes", "my keys" and "a song for my drummer"."""

    def kept(match: re.Match[str]) -> str:
        mention = mentions[int(match[1])]
        if mention.is_player:
            return ";" if follows(r"\b(?:my|our|(?:for|as) an?) (?:\w+ )?", match) else match[0]
        return match[0] if mention.name not in _EVERYDAY or _is_played(mention, match) else "it"

    return re.sub(_MARK, kept, text)


def _is_played(mention: Mention, match: re.Match[str]) -> bool:
    """Whether an everyday word is used as the name of an instrument."""
    bare = rf"^\s*|[^\w\s] *|\b(?:and|n|with|on|for|solo|only|just) {_COUNT}"
    if mention.name in (*_ADJECTIVES, "vibes") and not follows(bare, match):
        return False
    if mention.name in _ADJECTIVES and not precedes(ENDS_PHRASE + rf"(?! {_ANY})", match):
        return False
    link = rf"{_JOIN}{_COUNT}(?:{_WORD} )?"
    ends_a_list = follows(_ANY + link, match) and precedes(ENDS_PHRASE, match)
    begins_a_list = precedes(link + _ANY, match) and not precedes(rf" {_WORD} {_ANY}", match)
    if ends_a_list or begins_a_list:
        return True
    cued = follows(r"\b(?:on|for|solo|only|just|with) (?-i:[A-G]b? )?", match)
    ends_phrase = precedes(r"\s*(?:$|[^\w\s-])| (?:in|at)\b", match)
    plays = precedes(r" (?:solo|melod|(?:is )?play)", match)
    return mention.name not in _VOCALS and (plays or (cued and ends_phrase))


def _merge_alternatives(text: str, mentions: list[Mention]) -> str:
    """One mark for "flute or clarinet", whose mention is then either."""

    def merged(match: re.Match[str]) -> str:
        first, *others = (int(index) for index in re.findall(_MARK, match[0]))
        options = [option for index in (first, *others) for option in mentions[index].options]
        mentions[first] = mentions[first]._replace(options=tuple(dict.fromkeys(options)))
        return f"{{{first}}}"

    return re.sub(rf"(?i){_ANY}(?: or {_COUNT}{_ANY})+", merged, text)


def _list(match: re.Match[str], mentions: list[Mention]) -> _List:
    named, counts = [], []
    for mark in re.compile(_MARK).finditer(match.string, *match.span()):
        mention = mentions[int(mark[1])]
        lead_in = match.string[max(mark.start() - 30, 0) : mark.start()]
        number = re.search(rf"(?i)\b(?:([2-9])|(twin|dual|pair of)) (?:{_WORD} )?$", lead_in)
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


def _drop_own_bass(text: str, mentions: list[Mention]) -> str:
    """Without the bass of "a cello playing the bass", or of a piece for one piano or guitar."""
    plays_it = rf"(?i)({_ANY} (?:is |are )?(?:play|provid)\w+ {_COUNT}(?:{_WORD} )?){_MARK}"
    text = re.sub(
        plays_it,
        lambda m: f"{m[1]}it" if mentions[int(m[2])].name in ("bass", "bassline") else m[0],
        text,
    )
    named = [mentions[int(index)] for index in re.findall(_MARK, text)]
    families = {INSTRUMENTS[option].family for mention in named for option in mention.options}
    by_itself = re.search(r"(?i)\b(?:solo \{|alone|unaccompanied|left[ -]hand|fingerstyle)", text)
    if not by_itself or families - {"bass"} not in ({"keys"}, {"organ"}, {"guitar"}):
        return text

    def kept(match: re.Match[str]) -> str:
        name = mentions[int(match[1])].name
        is_a_line = name == "bassline" or (name == "bass" and follows(r"\wing |stride ", match))
        return "it" if is_a_line else match[0]

    return re.sub(_MARK, kept, text)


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
