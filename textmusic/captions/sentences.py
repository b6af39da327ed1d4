"""Puts a brief into words, in one of the registers that people write in."""

import re
from dataclasses import dataclass, replace
from random import Random

from .brief import Brief
from .lexicon import has, say
from .mentions import Mention, mention_band
from .wording import listed, sentence, with_article

_LONG = 42  # words, past which a listener adds no more chatter
_PARTICIPLE = re.compile(r"(\w+(ing|ed|ly)|kept|held|hit|heard|not|never|neither|always|just)\b")
_REPEATED_WORD = re.compile(r"\b(\w+) \1\b")


@dataclass
class _Words:
    """What there is to say, in phrases that any register can arrange."""

    brief: Brief
    adjectives: list[str]
    features: list[str]  # nouns that can follow "with"
    details: list[str]
    band: list[Mention]

    @property
    def count(self) -> int:
        subjects = [self.brief.style, self.brief.scene, self.brief.theme]
        phrases = [*self.adjectives, *self.features, *self.details, *self.band]
        return len(phrases) + sum(map(bool, subjects))


def write_caption(brief: Brief, rng: Random) -> str:
    words = _gather(brief, rng)
    if brief.listener:
        text = _description(words, rng)
    elif words.count <= 2 and rng.random() < (0.85 if words.count == 1 else 0.62):
        text = _terse(words, rng)
    else:
        _add_chatter(words, rng)
        register = rng.choices([_tags, _terse, _prose], [30, 20, 50])[0]
        text = register(words, rng)
    return _typed(_REPEATED_WORD.sub(r"\1", text), brief.listener, rng)


def _gather(brief: Brief, rng: Random) -> _Words:
    words = _Words(brief, list(brief.moods), [], list(brief.details), mention_band(brief, rng))
    for topic in brief.asides:
        adjective = 0.3 if brief.listener else 0.65
        if has(topic, "whole") and rng.random() < adjective:
            words.adjectives.append(say(topic, "whole", rng))
        else:
            words.features.append(say(topic, "feature", rng))
    words.adjectives = list(dict.fromkeys(words.adjectives))
    rng.shuffle(words.adjectives)
    rng.shuffle(words.details)
    return words


def _add_chatter(words: _Words, rng: Random) -> None:
    """Words that change nothing in a plan."""
    brief = words.brief
    if rng.random() < 0.06:
        words.features.append(say("form", brief.traits["layout"], rng))
    if rng.random() < 0.05:
        words.features.append(say("chatter", "feature", rng))
    if rng.random() < 0.04:
        words.details.append(say("chatter", "detail", rng))
    if rng.random() < 0.04 and not brief.on("choir"):
        words.details.append(say("chatter", "instrumental", rng))
    if rng.random() < 0.04:
        words.adjectives.insert(0, say("chatter", "adjective", rng))


def _whole_band(words: _Words, rng: Random) -> str:
    """The band as a list that is all of it. Beside a style, only a word like "just" says so."""
    brief, band = words.brief, words.band
    names = listed([mention.bare for mention in band], rng.choice([" and "] * 5 + [", ", " & "]))
    if not (brief.style or brief.scene) and rng.random() < 0.6:
        return names
    if not any(player.pitched for player in brief.players):
        return say("band", "drums", rng, names)
    alone = len(band) == 1 and not brief.doubled
    if alone and band[0].after:
        # "Solo" belongs beside the instrument, and not after its clauses.
        solo = say("band", "solo", rng, replace(band[0], after=[]).bare)
        return f"{solo} {listed(band[0].after)}"
    return say("band", "solo" if alone else "only", rng, names)


def _occasion(brief: Brief, rng: Random) -> list[str]:
    scene = [say("subject", "for", rng, brief.scene)] if brief.scene else []
    return scene + ([say("subject", "about", rng, brief.theme)] if brief.theme else [])


def _uncounted(phrase: str) -> str:
    return re.sub(r"^(an?|in|at) ", "", phrase)


def _with(phrases: list[str], rng: Random) -> list[str]:
    return [say("band", "with", rng, listed(phrases))] if phrases else []


def _terse(words: _Words, rng: Random) -> str:
    """A few words, as typed into a search box."""
    brief, band = words.brief, words.band
    head, extras = [*words.adjectives, brief.style], list(words.features)
    occasion = _occasion(brief, rng)
    if brief.whole_band:
        names = _whole_band(words, rng)
        bare_solo = len(band) == 1 and names.startswith("solo ")
        if brief.style and bare_solo and rng.random() < 0.5:
            head = [*words.adjectives, "solo", brief.style, names.removeprefix("solo ")]
        elif brief.style or (
            words.adjectives and names.startswith(("just", "only", "nothing", "a "))
        ):
            head = [" ".join(head).strip() + ",", names]
        elif len(band) > 1 and brief.asides and words.adjectives:
            # Straight before a list, an adjective would be about its first instrument.
            head += [say("subject", "piece", rng), "for", names]
        else:
            head.append(names)
    elif brief.style and len(band) == 1 and not brief.asides and rng.random() < 0.2:
        head.append(band[0].bare)
    else:
        extras = [rng.choice([mention.full, mention.bare]) for mention in band] + extras
        lone_adjective = words.count == len(words.adjectives) == 1
        if brief.scene and not brief.style and rng.random() < 0.6:
            head.append(say("subject", "scene", rng, _uncounted(brief.scene)))
            occasion = occasion[1:]
        elif rng.random() < (0.2 if brief.style else 0.5 if lone_adjective else 1):
            head.append(say("subject", "piece", rng))
    phrase = " ".join(filter(None, [*head, *occasion, *_with(extras, rng)]))
    return rng.choice([" ", ", "]).join([phrase, *words.details])


def _tags(words: _Words, rng: Random) -> str:
    brief = words.brief
    subject = [brief.style, _uncounted(brief.scene), brief.theme and f"about {brief.theme}"]
    band = [_whole_band(words, rng)] if brief.whole_band else [one.bare for one in words.band]
    rest = [*words.adjectives, *band, *map(_uncounted, words.features + words.details)]
    rng.shuffle(rest)
    tags = list(filter(None, subject + rest)) or [say("subject", "piece", rng)]
    if rng.random() < 0.25:
        rng.shuffle(tags)
    return rng.choice([", "] * 12 + ["; ", " / ", ". ", " - "]).join(tags)


def _subject(words: _Words, rng: Random) -> str:
    adjectives = listed(words.adjectives, rng.choice([", ", " ", " and "]))
    phrase = " ".join(filter(None, [adjectives, words.brief.style]))
    if words.brief.style and rng.random() < 0.3:
        return phrase if words.brief.listener else rng.choice(["some ", ""]) + phrase
    if phrase and rng.random() < 0.25:
        return f"{phrase} music"
    return with_article(f"{phrase} {say('subject', 'counted', rng)}".strip())


def _prose(words: _Words, rng: Random) -> str:
    brief, band, later = words.brief, list(words.band), []
    if not brief.whole_band and len(band) == 1 and brief.style and rng.random() < 0.12:
        opening = say("band", "over", rng, band.pop().full, _subject(words, rng))
    else:
        opening = _subject(words, rng)
    phrases = [opening, *_occasion(brief, rng)]
    if brief.whole_band:
        phrases.append(say("band", "for", rng, _whole_band(words, rng)))
        band = []
    elif band and rng.random() < 0.3:
        later.append(_direction(band.pop(), rng))
    extras = [mention.full for mention in band] + words.features
    if extras and rng.random() < 0.2:
        later.insert(0, say("request", "add", rng, listed(extras)))
        extras = []
    details = [", ".join(words.details)] if words.details else []
    endings = details + _with(extras, rng)
    rng.shuffle(endings)
    text = " ".join([*phrases, ", ".join(endings)]).strip()
    if rng.random() < 0.35:
        text = say("request", "opening", rng, text)
    return " ".join(map(sentence, [text, *later]))


def _direction(mention: Mention, rng: Random) -> str:
    if mention.before and not mention.after:
        return say("request", "make", rng, mention.noun, listed(mention.before))
    return say("request", "add", rng, mention.full)


def _heard(mention: Mention, rng: Random) -> str:
    """A listener's sentence about one player."""
    verb = "are" if mention.plural else "is"
    if mention.after and rng.random() < 0.7:
        clauses = listed(mention.after)
        participle = _PARTICIPLE.match(clauses)
        subject = replace(mention, after=[]).bare
        return f"the {subject} {verb} {'' if participle else 'playing '}{clauses}"
    if mention.before and not mention.after and rng.random() < 0.25:
        return f"the {mention.noun} {verb} {listed(mention.before)}"
    return say("listener", "player", rng, mention.full, verb)


def _description(words: _Words, rng: Random) -> str:
    brief, band, middle, closing = words.brief, list(words.band), [], []
    moods = [word for word in words.adjectives if word in brief.moods]
    if moods and rng.random() < 0.7:
        words.adjectives = [word for word in words.adjectives if word not in moods]
        closing.append(say("listener", "mood", rng, listed(moods)))
    if brief.scene:
        closing.append(say("listener", "scene", rng, brief.scene))
    if brief.theme:
        closing.append(f"it is about {brief.theme}")

    apart = [band.pop() for _ in range(min(len(band), rng.choice([0, 0, 1, 2, 3])))]
    names = listed([mention.full for mention in band])
    if band and not brief.style and not words.adjectives and rng.random() < 0.8:
        opening = say("listener", "band opening", rng, names)
    elif band and rng.random() < 0.45:
        opening = say("listener", "full opening", rng, _subject(words, rng), names)
    else:
        opening = say("listener", "opening", rng, _subject(words, rng))
        middle += [say("listener", "band", rng, names)] if band else []
    middle += [_heard(mention, rng) for mention in apart]
    if words.features:
        feature = say("listener", "feature", rng, listed(words.features))
        middle.insert(rng.randint(0, len(middle)), feature)
    if words.details:
        middle.append(f"it is played {', '.join(words.details)}")

    lines = [opening, *middle, *closing]
    if brief.whole_band and len(words.band) == 1 and rng.random() < 0.25:
        lines.append(say("listener", "alone", rng))
    voiceless = 0.0 if brief.on("choir") else 0.08
    for form, chance in (
        ("sound", 0.55),
        ("voiceless", voiceless),
        ("use", 0.0 if brief.scene else 0.35),
    ):
        short = sum(len(line.split()) for line in lines) < _LONG and len(lines) < 5
        if len(lines) == 1 or (short and rng.random() < chance):
            lines.insert(
                rng.randint(max(1, len(lines) - 1), len(lines)), say("listener", form, rng)
            )
    return " ".join(map(sentence, lines))


def _typed(text: str, careful: bool, rng: Random) -> str:
    """As people type: in any case, often with no full stop, and now and then with a slip."""
    if not careful:
        text = text.removesuffix(".") if rng.random() < 0.6 else text
        text = text.lower() if rng.random() < 0.4 else text
        text = text.replace("-", " ") if rng.random() < 0.15 else text
    long_words = list(re.finditer(r"[a-z]{6,}", text)) if rng.random() < 0.04 else []
    if not long_words:
        return text
    word = rng.choice(long_words)
    at = rng.randrange(word.start() + 2, word.end() - 1)
    first, second = text[at], text[at + 1]
    return text[:at] + rng.choice([second, second + first, first * 2 + second]) + text[at + 2 :]
