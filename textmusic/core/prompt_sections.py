"""The sections that a prompt names, and whether the piece loops."""

import re
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from .plan_terms import SECTION_NAMES
from .prompt_length import BARS, WITHIN_THE_PIECE
from .prompt_words import ENDS_PHRASE, Words, follows, is_refused, precedes
from .theory import MusicError

MAX_SECTIONS = 64

_NAMES = {name.replace("-", ""): name for name in SECTION_NAMES if name != "theme"} | {
    "introduction": "intro",
    "buildup": "pre-chorus",
    "build": "pre-chorus",
    "drop": "chorus",
    "hook": "chorus",
    "refrain": "chorus",
    "middle8": "bridge",
    "breakdown": "break",
    "interlude": "break",
    "postchorus": "break",
    "turnaround": "break",
    "tag": "outro",
    "loop": "theme",
    "coda": "outro",
    "ending": "outro",
}
# These have other meanings, so they name a section only at the end of a phrase...
_AMBIGUOUS = {"solo", "break", "breakdown", "drop", "buildup", "build", "hook", "ending"}
_AMBIGUOUS |= {"turnaround", "tag", "loop"}
# ...and these only beside another section, or with their bars or chords.
_NEVER_ALONE = {"build", "hook", "ending", "turnaround", "tag", "loop"}

_ADJECTIVES = r"(?:(?!(?:with|and|or|then|in|of|for|no|to)\b)[a-z][\w-]* ){0,2}?"
_NAME = (
    rf"(?:pre|post)[ -]?chorus|build[ -]?up|middle[ -]8|(?<!\b1[ -])drop"
    rf"|(?!drop)(?:{'|'.join(_NAMES)})"
    r"|(?-i:[A-D])[ -](?:section|part)|(?:section|part) (?-i:[A-D])"
)
_MENTION = (
    rf"\b(?:(?:(?P<bars>\d{{1,9}}){BARS}(?: long)?(?: of| for)?|(?P<count>[2-9])"
    r"|(?P<seconds>\d{1,9}[ -]sec(?:ond)?s?)) "
    rf"(?P<adjectives>{_ADJECTIVES}))?(?P<name>{_NAME})(?P<plural>e?s)?\b"
    r"(?:(?<=verse|horus) [123]\b(?![ -]?(?:bar|measure)))?"  # "verse 2" is no length
    r"(?(bars)|(?:(?: of| is| are| lasts?| lasting| for| should be)?[ :(=-]{1,3}"
    r"(?:(?P<bars_after>\d{1,9}) ?(?:bars|measures)\b|(?P<bare>\d\d?)(?= ?(?:$|[,;)/|>.-])(?!\w)))"
    r"(?: long| each)?\)?)?)"
    r"(?: \(?[x×] ?(?P<times>[1-9])\b\)?| (?P<twice>twice))?"
)
_NEXT_IN_A_LIST = (
    r"[\s,;:>/|+&()\[\]§.-]*(?:(?:and|then|into|to|followed by|an?|the|another|back|finally) )*"
    + _ADJECTIVES
)
_UNKNOWN_IN_A_LIST = r"(?i) ?[,>/-] ?[a-z][\w-]* ?[,>/-] ?"
_LEADS_TO_CHORDS = (
    r"(?:[\s:=(\]-]|'s|\b(?:go|goes|is|are|uses?|on|with|has|of|should|be|that|the)\b)*"
)
_LEADS_FROM_CHORDS = r"\s*(?:(?:chords )?(?:in|for|on|during|under|as) (?:(?:the|each|every) )?)?"


class Section(NamedTuple):
    """Like a `StatedSection`, with its chords still as text."""

    name: str
    bars: int | None
    chords: str | None
    letter: str | None = None


class Layout(NamedTuple):
    sections: list[Section]
    exact: bool
    other_chords: list[str]  # the progressions that belong to no section


@dataclass
class _Mention:
    match: re.Match[str]
    chords: str | None = None

    @property
    def word(self) -> str:
        return re.sub("[ -]", "", self.match["name"].lower())

    @property
    def name(self) -> str:
        return "theme" if self.letter else _NAMES[self.word]

    @property
    def letter(self) -> str | None:
        if self.word in _NAMES:
            return None
        return re.sub("section|part", "", self.word).upper()

    @property
    def label(self) -> str:
        return self.letter or self.name

    @property
    def bars(self) -> int | None:
        number = self.match["bars"] or self.match["bars_after"] or self.match["bare"]
        return int(number) if number else None

    @property
    def times(self) -> int:
        count = self.match["count"] if self.match["plural"] else None
        return 2 if self.match["twice"] else int(self.match["times"] or count or 1)

    @property
    def within_the_piece(self) -> bool:
        return follows(rf"{WITHIN_THE_PIECE}|\b(?:the|each|every) (?:\w+ )?", self.match)

    @property
    def is_plain(self) -> bool:
        return self.word not in _AMBIGUOUS

    def gap_to(self, other: "_Mention") -> str:
        return self.match.string[self.match.end() : other.match.start()]

    def leads_to(self, other: "_Mention") -> bool:
        gap = self.gap_to(other)
        comments_on_it = re.search(r"(?i)\bthe $", gap) and (other.bars or other.chords)
        return not comments_on_it and bool(re.fullmatch(_NEXT_IN_A_LIST, gap, re.IGNORECASE))

    def could_be_section(self) -> bool:
        if precedes(
            r" (?:(?:and \w+ )?(?:effect|pedal)|applied|pickup|of|(?:to|for) (?:my|our))",
            self.match,
        ):
            return False
        if self.word == "build" and self.match["plural"]:
            return False
        if self.word == "loop":  # which is otherwise the whole piece
            return bool(self.bars) and follows(r"\bintro(?:duction)?\b.*", self.match)
        return self.word not in _AMBIGUOUS or precedes(
            rf"{ENDS_PHRASE}| (?:goes|section|after|before|{_NAME})", self.match
        )

    def is_section_alone(self) -> bool:
        """As in "with a bridge", but not in "a podcast intro" or "guitar with chorus"."""
        if self.chords or (self.bars and (self.within_the_piece or self.word not in _AMBIGUOUS)):
            return True
        article = "" if self.match["plural"] or self.word in ("intro", "outro") else "(?:an?|the) "
        leading = (
            rf"\b(?:with|has|and|plus|then|to|into|(?:in|after|before|until|during)(?= the)) "
            rf"{article}(?:an? )?{_ADJECTIVES}"
        )
        if self.word in _AMBIGUOUS and follows(r"\band ", self.match):  # "swells and drops"
            return False
        return self.word not in _NEVER_ALONE and follows(leading, self.match)


def section_named(word: str) -> str | None:
    """The plan's name for a section that goes by another, as a "drop" does."""
    return _NAMES.get(re.sub("[ -]", "", word.lower()))


def read_sections(words: Words, progressions: list[str], tune: bool) -> Layout:
    """`progressions` are those that have left a § in the text, in order."""
    mentions = []
    for match in re.finditer(_MENTION, words.text, re.IGNORECASE):
        if is_refused(match):
            words.unheeded.append(f"no {match['name'].lower()}")
        elif (mention := _Mention(match)).could_be_section():
            mentions += [] if tune and mention.name == "theme" else [mention]
    if len(mentions) > MAX_SECTIONS:
        raise MusicError(f"the prompt names more than {MAX_SECTIONS} sections")
    other_chords = _share_out(progressions, mentions, words.text)
    mentions = [m for m in mentions if not m.letter or m.bars or m.chords]
    is_a_song = {"verse", "chorus"} <= {mention.word for mention in mentions}
    lists = [
        run
        for run in _lists(mentions)
        if len(run) > 1 or run[0].is_section_alone() or (is_a_song and run[0].is_plain)
    ]
    mentions = [mention for run in lists for mention in run]
    # The length of "an 8-bar bridge" may be that of the piece, so it stays to be read as one.
    if len(mentions) > 1 or any(mention.within_the_piece for mention in mentions):
        for mention in reversed(mentions):
            start, end = mention.match.span()
            words.unheeded += filter(None, [mention.match["seconds"]])  # sections count bars
            kept = mention.match["adjectives"] or ""  # they may name an instrument
            words.text = f"{words.text[:start]} {kept}; {words.text[end:]}"
    words.text = words.text.replace("§", ";")
    words.has_sections = len(mentions) > 1

    longest = max(lists, key=len, default=[])
    exact = _is_whole_piece(longest) and {m.name for m in mentions} == {m.name for m in longest}
    played = longest if exact else _once_each(mentions)
    sections = [_section(mention, mentions) for mention in played for _ in range(mention.times)]
    return Layout(sections, exact, other_chords)


def _share_out(progressions: list[str], mentions: list[_Mention], text: str) -> list[str]:
    """Give each progression to the section beside it, and return those that have none."""
    spare = []
    for mark, chords in zip(re.finditer("§", text), progressions, strict=True):
        earlier = [m for m in mentions if m.match.end() <= mark.start()][-1:]
        later = [m for m in mentions if m.match.start() >= mark.end()][:1]
        owners = [
            m
            for m in earlier
            if re.fullmatch(_LEADS_TO_CHORDS, text[m.match.end() : mark.start()], re.IGNORECASE)
        ] + [
            m
            for m in later
            if re.fullmatch(_LEADS_FROM_CHORDS, text[mark.end() : m.match.start()], re.IGNORECASE)
        ]
        if owner := next((m for m in owners if not m.chords), None):
            owner.chords = chords
        else:
            spare.append(chords)
    return spare


def _lists(mentions: list[_Mention]) -> list[list[_Mention]]:
    lists: list[list[_Mention]] = []
    for mention in mentions:
        last = lists[-1][-1] if lists else None
        # "Piano solo, verse and chorus" does not begin with a solo.
        names_the_band = last and len(lists[-1]) == 1 and last.word == "solo" and not last.bars
        # A name that we do not know, as in "verse, chorus, vamp, verse", does not end a list.
        skips = (
            last and len(lists[-1]) > 1 and re.fullmatch(_UNKNOWN_IN_A_LIST, last.gap_to(mention))
        )
        if last and (skips or last.leads_to(mention)) and not names_the_band:
            lists[-1].append(mention)
        else:
            lists.append([mention])
    return lists


def _is_whole_piece(run: list[_Mention]) -> bool:
    """Whether a list gives the sections in order, rather than only naming some."""
    names = [mention.name for mention in run]
    if len(run) < 2 or any(m.match["plural"] and m.times == 1 for m in run):
        return False
    if "theme" in names:
        return True
    sized, has_a_body = all(m.bars for m in run), bool({"verse", "chorus"} & set(names))
    gaps = "".join(first.gap_to(second) for first, second in pairwise(run)).lower()
    if re.search(r"then|followed|into|>", gaps):
        return len(run) > 2 or sized
    if not has_a_body:
        return sized and (names[0], names[-1]) == ("intro", "outro") and len(run) > 2
    if sized or len(set(names)) < len(names):
        return len(run) > 2 or (sized and not run[0].within_the_piece)
    only_named = " and " in gaps or follows(r"\bwith (?:an? )?", run[0].match)
    return len(run) > 2 and not only_named and not all(mention.chords for mention in run)


def _once_each(mentions: list[_Mention]) -> list[_Mention]:
    """For each name, the mention that asks for it most often."""
    labels = dict.fromkeys(mention.label for mention in mentions)
    return [max((m for m in mentions if m.label == own), key=lambda m: m.times) for own in labels]


def _section(mention: _Mention, mentions: list[_Mention]) -> Section:
    """What is said of one chorus holds for the others, unless they say otherwise."""
    alike = [mention, *(other for other in mentions if other.label == mention.label)]
    bars = next((m.bars for m in alike if m.bars is not None), None)
    chords = next((m.chords for m in alike if m.chords), None)
    return Section(mention.name, bars, chords, mention.letter)


def in_form(layout: Layout, form: str | None) -> Layout:
    """Themes that are called by letters come in the order of a form such as AABA."""
    themes = {section.letter: section for section in layout.sections if section.letter}
    if not themes:
        return layout
    order = form or (None if layout.exact else "".join(themes))
    if order is None:
        return layout
    played = [themes.get(letter, Section("theme", None, None, letter)) for letter in order]
    intro, outro = ([s for s in layout.sections if s.name == name] for name in ("intro", "outro"))
    return layout._replace(sections=[*intro, *played, *outro], exact=True)


def read_loop(words: Words) -> bool:
    """Whether the piece is to loop. In "with a drum loop" and "half of the loop", it is not."""
    named = r"\b(?:loop(?:s|ed|ing|able)?|seamless(?:ly)?(?! transition| blend)|on repeat)\b"
    named += r"|\brepeat\w* (?:forever|endlessly|indefinitely)\b"
    something_else = (
        r"\b(?:(?:of|in|throughout) (?:the|this)|(?:with|over|of) an?(?: \w+){0,2}|non)[ -]"
    )
    return any(
        not (
            is_refused(match)
            or precedes(r" (?:pedal|station)", match)
            or (follows(something_else, match) and not follows(r"seamless |perfect ", match))
        )
        for match in re.finditer(named, words.text, re.IGNORECASE)
    )
