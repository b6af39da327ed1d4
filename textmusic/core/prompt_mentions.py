"""Which mentions of an instrument ask for it, in text that `mark_instruments` has marked."""

import re

from .instruments import INSTRUMENTS
from .prompt_names import Mention
from .prompt_words import ENDS_PHRASE, follows, precedes

MARK = r"\{(\d+)\}"
ANY = r"\{\d+\}"
_GRAMMAR_WORDS = "and|or|with|over|on|in|of|no|for|by|is|are|the|an?|while|that|as|his|her|my|our"
WORD = rf"(?!(?:{_GRAMMAR_WORDS})\b)[a-z][\w-]*"
WORDS = rf"(?:{WORD} ){{0,2}}"
JOIN = r"(?:,? (?:and|&|n|'n'|plus|with|w/|over) | ?[,+/] ?| )"
COUNT = r"(?:(?:an?|the|\d\d?) )?"

# Names that are everyday words too, so that they count only in a list or after "on" or "for".
_ADJECTIVES = {"acoustic", "upright", "nylon", "tenor", "alto", "ep"}
VOCALS = {"vocal", "vocals", "voice", "voices", "vox"}
_EVERYDAY = _ADJECTIVES | VOCALS | {"vibes", "keys", "kit", "brushes", "horn", "whistle", "bell"}
_TALKED_ABOUT = (
    rf"{ANY}[ -](?:style|like|ish|esque|sounding)\b"
    rf"|{ANY} (?:practice|students?|teachers?|lessons?|class|shop|store|tuner|bar)\b"
    rf"|(?:(?<!'d )(?<!would )(?<!I )\blike|imitat\w+|mimic\w+|resembl\w+) {COUNT}{ANY}"
    rf"|\b(?:I|s?he|they) plays? {COUNT}{ANY}|\b(?:I'?m|I am) {COUNT}(?:\w+ )?{ANY}"
    rf"|\b(?:for an?|for|my|our) {ANY} players?\b"
    rf"|\b(?:practi[sc]e|play|learn\w*|improvise|solo on) (?:my |the )?{ANY}"
    r" (?:over|along|to it|on top)"
)


def drop_talk(text: str) -> str:
    """Without the marks of "like a trumpet", "piano lessons" and "I play bass"."""
    return re.sub(_TALKED_ABOUT, ";", text, flags=re.IGNORECASE)


def only_players(text: str, mentions: list[Mention]) -> str:
    """With one mark for each mention that asks for a player."""
    for narrow in (_drop_other_meanings, _drop_own_bass, _merge_alternatives):
        text = narrow(text, mentions)
    return text


def _drop_other_meanings(text: str, mentions: list[Mention]) -> str:
    """Without the marks of "summer vibes", "my keys" and "a song for my drummer"."""

    def kept(match: re.Match[str]) -> str:
        mention = mentions[int(match[1])]
        if mention.is_player:
            return ";" if follows(r"\b(?:my|our|(?:for|as) an?) (?:\w+ )?", match) else match[0]
        return match[0] if mention.name not in _EVERYDAY or _is_played(mention, match) else "it"

    return re.sub(MARK, kept, text)


def _is_played(mention: Mention, match: re.Match[str]) -> bool:
    """Whether an everyday word is used as the name of an instrument."""
    bare = rf"^\s*|[^\w\s] *|\b(?:and|n|with|on|for|solo|only|just) {COUNT}"
    if mention.name in (*_ADJECTIVES, "vibes") and not follows(bare, match):
        return False
    if mention.name in _ADJECTIVES and not precedes(ENDS_PHRASE + rf"(?! {ANY})", match):
        return False
    link = rf"{JOIN}{COUNT}(?:{WORD} )?"
    closing = rf"(?: (?:alone|only|together|duo|duet))?{ENDS_PHRASE}"
    ends_a_list = follows(ANY + link, match) and precedes(closing, match)
    begins_a_list = precedes(link + ANY, match) and not precedes(rf" {WORD} {ANY}", match)
    if ends_a_list or begins_a_list:
        return True
    cued = follows(r"\b(?:on|for|solo|only|just|with) (?-i:[A-G]b? )?", match)
    ends_phrase = precedes(r"\s*(?:$|[^\w\s-])| (?:in|at)\b", match)
    plays = precedes(r" (?:solo|melod|(?:is )?play)", match)
    return mention.name not in VOCALS and (plays or (cued and ends_phrase))


def _merge_alternatives(text: str, mentions: list[Mention]) -> str:
    """One mark for "flute or clarinet", whose mention is then either."""

    def merged(match: re.Match[str]) -> str:
        first, *others = (int(index) for index in re.findall(MARK, match[0]))
        options = [option for index in (first, *others) for option in mentions[index].options]
        mentions[first] = mentions[first]._replace(options=tuple(dict.fromkeys(options)))
        return f"{{{first}}}"

    return re.sub(rf"(?i){ANY}(?: or {COUNT}{ANY})+", merged, text)


def _drop_own_bass(text: str, mentions: list[Mention]) -> str:
    """Without the bass of "a cello playing the bass", or of a piece for one piano or guitar."""
    plays_it = rf"(?i)({ANY} (?:is |are )?(?:play|provid)\w+ {COUNT}(?:{WORD} )?){MARK}"
    text = re.sub(
        plays_it,
        lambda m: f"{m[1]}it" if mentions[int(m[2])].name in ("bass", "bassline") else m[0],
        text,
    )
    named = [mentions[int(index)] for index in re.findall(MARK, text)]
    families = {INSTRUMENTS[option].family for mention in named for option in mention.options}
    by_itself = re.search(r"(?i)\b(?:solo \{|alone|unaccompanied|left[ -]hand|fingerstyle)", text)
    if not by_itself or families - {"bass"} not in ({"keys"}, {"organ"}, {"guitar"}):
        return text

    def kept(match: re.Match[str]) -> str:
        name = mentions[int(match[1])].name
        is_a_line = name == "bassline" or (name == "bass" and follows(r"\wing |stride ", match))
        return "it" if is_a_line else match[0]

    return re.sub(MARK, kept, text)
