"""Phrases that captions of every format share."""

from collections.abc import Sequence
from random import Random

from ..core.theory import Key, Meter, spell


class Plain(Random):
    """Stands in for chance when music is described: takes every fact, in its first wording."""

    def random(self) -> float:
        return 0.0

    def choice(self, options):  # type: ignore[no-untyped-def]
        return options[0]

    def shuffle(self, items) -> None:  # type: ignore[no-untyped-def]
        pass


def listed(items: Sequence[str], last: str = " and ") -> str:
    return ", ".join(items[:-1]) + last + items[-1] if len(items) > 1 else "".join(items)


def with_article(phrase: str) -> str:
    vowel = phrase[:1].lower() in "aeio8" or phrase.startswith(("up", "un", "11", "18"))
    return f"{'an' if vowel and not phrase.startswith(('Eu', 'eu', 'one')) else 'a'} {phrase}"


def sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:]}."


def key_words(key: Key, rng: Random) -> str:
    tonic = spell(key.tonic)
    if len(tonic) > 1:
        word = "sharp" if "#" in tonic else "flat"
        tonic = rng.choice([tonic, tonic, f"{tonic[0]} {word}", f"{tonic[0]}-{word}"])
    short = {"major": tonic, "minor": f"{spell(key.tonic)}m"}.get(key.mode)
    return rng.choice([f"{tonic} {key.mode}"] * 3 + [short or f"{tonic} {key.mode.title()}"])


def meter_words(meter: Meter, rng: Random) -> str:
    names = {"4/4": "common time", "2/2": "cut time", "3/4": "triple time", "6/8": "six-eight"}
    return rng.choice([str(meter), str(meter), f"{meter} time", names.get(str(meter), str(meter))])


def casual(text: str, rng: Random) -> str:
    """As people type: often in lower case, with no full stop, or as an order."""
    if text[:2] in ("A ", "An") and rng.random() > 0.85:
        verb = rng.choice(["Write", "Compose", "Give me", "I'd like", "Make", "Play", "This is"])
        text = f"{verb} a{text[1:]}"
    text = text.removesuffix(".") if rng.random() > 0.5 else text
    return text.lower() if rng.random() > 0.8 else text
