"""How a caption speaks of one player: its instrument, its role and its ways, in one phrase."""

from dataclasses import dataclass, field
from random import Random

from ..core.instruments import DRUMS, PERCUSSION
from ..core.plan_terms import SCALES
from .brief import SELF_ACCOMPANIED, Brief, Player, Way
from .lexicon import has, say
from .wording import listed, with_article

_DETERMINERS = ("the", "two", "2", "twin", "dual")  # which go before a noun's adjectives


@dataclass
class Mention:
    """A noun, with the adjectives before it and the clauses after it."""

    noun: str
    counted: bool = False  # whether the noun takes "a"
    before: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)

    @property
    def plural(self) -> bool:
        return self.noun.endswith("s") and not self.noun.endswith("ss")

    @property
    def bare(self) -> str:
        first, _, rest = self.noun.partition(" ")
        words = [first, *self.before, rest] if first in _DETERMINERS else [*self.before, self.noun]
        return " ".join([*words, listed(self.after)]).strip()

    @property
    def full(self) -> str:
        return with_article(self.bare) if self.counted else self.bare

    def set_noun(self, phrase: str) -> None:
        first, _, rest = phrase.partition(" ")
        self.counted = first in ("a", "an")
        self.noun = rest if self.counted else phrase


def mention_band(brief: Brief, rng: Random) -> list[Mention]:
    mentions = []
    for instrument in dict.fromkeys(one.instrument for one in brief.players if one.named):
        players = brief.on(instrument)
        named = [player for player in players if player.named]
        alike = all(player.said == players[0].said for player in players)
        if len(players) == 1:
            mentions.append(_mention(brief, players[0], players[0].role_said, rng))
        elif alike and not any(player.role_said for player in players):
            mentions.append(_mention_both(brief, players, rng))
        elif instrument in SELF_ACCOMPANIED and instrument != brief.doubled and rng.random() < 0.65:
            mentions.append(_mention_hands(brief, players, rng))
        else:
            # Only their roles tell two of one instrument apart.
            mentions += [_mention(brief, player, True, rng) for player in named]
    rng.shuffle(mentions)
    return mentions


def _instrument_word(brief: Brief, player: Player, rng: Random) -> str:
    kin = [one for one in brief.players if one.family == player.family]
    distinct = all(one.instrument == player.instrument for one in kin)
    topic = f"instrument {player.instrument}"
    if not distinct and player.said:
        return player.instrument
    if player.implied and distinct and has(topic, "loose") and rng.random() < 0.55:
        return say(topic, "loose", rng)
    whole_kit = "none" not in player.marks.values()  # a listener may name its pieces
    if brief.listener and whole_kit and has(topic, "heard") and rng.random() < 0.45:
        return say(topic, "heard", rng)
    return player.instrument if rng.random() < 0.45 else say(topic, "names", rng)


def _way_topic(player: Player, way: Way) -> str:
    """A role's own topic, if it has one: a bass and chords are "offbeat" in different words."""
    topic = " ".join(way)
    own = f"{player.role} {topic}"
    return own if has(own, "before") else topic


def _mention_both(brief: Brief, players: list[Player], rng: Random) -> Mention:
    player = players[0]
    instrument = player.instrument
    two = instrument == brief.doubled or (instrument not in SELF_ACCOMPANIED and rng.random() < 0.5)
    if not two or instrument.endswith("s"):
        return _mention(brief, player, False, rng)
    word = _instrument_word(brief, player, rng)
    word = instrument if word.endswith("s") else word
    roles = {one.role for one in players}
    lead_and_rhythm = player.family == "guitar" and roles == {"melody", "chords"}
    form = "guitars" if lead_and_rhythm and rng.random() < 0.6 else "two"
    mention = Mention("")
    mention.set_noun(say("band", form, rng, word, word + ("es" if word.endswith("x") else "s")))
    for way in player.said:
        _qualify(mention, _way_topic(player, way), rng)
    return mention


def _mention_hands(brief: Brief, players: list[Player], rng: Random) -> Mention:
    """One musician with two parts: "piano with a high melody and sparse chords"."""
    pianist = players[0].family == "keys" and any(one.role == "melody" for one in players)
    by_hand = pianist and rng.random() < 0.3
    phrases = []
    for player in players:
        if player.said or player.role_said:
            hand = "melody" if player.role == "melody" else "accompaniment"
            handed = by_hand and not player.role_said
            part = Mention("")
            part.set_noun(
                say("hands", hand, rng) if handed else say(f"role {player.role}", "alone", rng)
            )
            for way in player.said:
                _qualify(part, _way_topic(player, way), rng)
            phrases.append(part.full)
    return Mention(_instrument_word(brief, players[0], rng), after=[f"with {listed(phrases)}"])


def _mention(brief: Brief, player: Player, role_said: bool, rng: Random) -> Mention:
    word = _instrument_word(brief, player, rng)
    massed = word.endswith(("s", "ing", "percussion")) or " and " in word
    mention = Mention(word, counted=not massed and rng.random() < (0.7 if brief.listener else 0.25))
    if not player.pitched:
        _word_drums(mention, player, brief.whole_band, rng)
    else:
        _word_pitched(mention, brief, player, role_said, rng)
    if not mention.before and rng.random() < (0.35 if brief.listener else 0.13):
        kind = player.role if player.role in (DRUMS, "bass") else "pitched"
        mention.before.append(say("timbre", kind, rng))
    return mention


def _word_pitched(
    mention: Mention, brief: Brief, player: Player, role_said: bool, rng: Random
) -> None:
    word, role = mention.noun, f"role {player.role}"
    topics = [_way_topic(player, way) for way in player.said]
    only_one = sum(other.role == player.role for other in brief.players) == 1
    nameless = player.implied and only_one and not brief.whole_band and not brief.listener
    if player.role == "bass" and player.family == "bass":
        role_said = False
        if "bass" in word and rng.random() < 0.35:
            mention.set_noun(say(role, "line", rng, word))
    phrased = [topic for topic in topics if has(topic, "noun")]
    if nameless and topics and rng.random() < 0.38:
        standing = [topic for topic in topics if has(topic, "alone")]
        if standing:
            topics.remove(standing[0])
        mention.set_noun(say(standing[0] if standing else role, "alone", rng))
    elif role_said and rng.random() < 0.6:
        mention.set_noun(say(role, "noun", rng, word))
    elif role_said:
        mention.after.append(say(role, "after", rng))
    elif phrased and rng.random() < 0.3:
        topics.remove(phrased[0])
        mention.set_noun(say(phrased[0], "noun", rng, word))
    for topic in topics:
        _qualify(mention, topic, rng)


def _word_drums(mention: Mention, player: Player, in_list: bool, rng: Random) -> None:
    """A kick, a snare or a conga can stand for the whole part."""
    scales = [way for way in player.said if way[0] in SCALES]
    pieces = [way for way in player.said if way not in scales]
    for way in scales:
        _qualify(mention, _way_topic(player, way), rng)
    if len(pieces) == 1 and has(" ".join(pieces[0]), "before") and rng.random() < 0.3:
        mention.before.append(say(" ".join(pieces[0]), "before", rng))
    elif pieces:
        nouns = [say(" ".join(way), "alone", rng) for way in pieces]
        negated = any(value == "none" for _, value in pieces)
        standing = not negated and (not scales or len(pieces) == 1)
        standing = standing and rng.random() < (0.2 if in_list else 0.75)
        if standing or player.instrument == PERCUSSION:
            mention.set_noun(listed(nouns))
        else:
            mention.after.append(f"with {listed(nouns)}")


def _qualify(mention: Mention, topic: str, rng: Random) -> None:
    if rng.random() < 0.62:
        mention.before.insert(0, say(topic, "before", rng))
    else:
        mention.after.append(say(topic, "after", rng))
