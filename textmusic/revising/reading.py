"""From an instruction to the changes that it asks for, in order."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cache
from math import prod

import numpy as np
from numpy.typing import NDArray

from ..core.prompt_time import read_tempo
from ..core.prompt_unheeded import read_unheeded
from ..core.prompt_words import Words
from ..core.theory import Chord, MusicError
from .clauses import MELODY, Clause, kind_of, read_clause
from .intents import intent_chances
from .places import PLACE
from .sparing import Spared, take_spared

MAX_CHARACTERS = 600
LIKELY = 0.4  # below this chance, a clause is not understood
SURE = 0.6  # each half has to be, for an instruction to be read as two
SURE_OF_A_FRAGMENT = 0.8  # one that names no part and no bars may only add to the other half
DOUBT = 0.03  # the chance of any intent that is left, whatever one phrase seems to say
NO_CHANGE = ("remark", "unsupported")
OF_THE_WHOLE = ("faster", "slower", "tempo", "key", "mode", "minor", "major")
_JOINTS = re.compile(
    r"(?i)(?:[;!?:]|\.(?= )|,| [-–—] |\n|\b(?:and|then|also|plus|but|while|so)\b|\s)+"
)
_PAUSES = re.compile(r"(?i)(?:[;!?]|\.(?= )|,| [-–—] |\n|\b(?:so|because)\b)\s*")
_DESCRIBES = (
    r"\b(?:is|are|was|nobody|sounds?|feels?|seems?|too|cannot|never|barely|hardly|keeps|gets|drags)\b"
    r"|(?<!let)'s\b|'re\b|(?<!do)n't\b"
)
_EVERYBODY = r"\b(?:every(?:thing|one|body)(?: else)?|the (?:rest|whole \w+|band|song)|it all|it)\b"
_BECOMES = r"\b(?:turn|change|convert|switch|swap) (?:it|that|them) (?:into|to|for) [^{]*\{"
_HEEDED = r"(?i)voc|voi|vox|sing|sung|speed|slow|fast|chang|modul|drop|after|before|rit|rall|accel"
# Wordings that have one meaning.
_TERMS = {
    "slower": r"\b(?:ritard\w*|rallent\w*|rit|rall)\b",
    "faster": r"\baccel(?:erando)?\b",
    "double": (
        r"\bdoubl\w+ (?:the )?\{\d\}.* (?:with|on) .*\{\d\}"
        r"|\{\d\} (?:to |should )?(?:doubl\w+|in unison with) (?:the )?\{\d\}"
    ),
    "unsupported": rf"{PLACE}.*\b(?:like|same as|match) (?:in )?{PLACE}",
}
_RELATIVE_TEMPO = (
    r"(?:\b(?:by|add|plus|minus|off|up|down)|(?<![\d ])[+-]| [+-](?=\d)) ?\d"
    r"|bpm (?:faster|slower|quicker|more|less|higher|lower|off)"
)


@dataclass(frozen=True)
class Change:
    """
    Attributes:
        intent: A topic of `training/instructions.toml`, or "chords", "key", "mode" or "tempo".
        chance: How sure the reader is of it.
    """

    intent: str
    clause: Clause
    chance: float = 1.0
    spared: Spared = Spared()  # noqa: RUF009

    @property
    def is_request(self) -> bool:
        least = SURE if self.clause.mentions or self.clause.places else SURE_OF_A_FRAGMENT
        return self.intent not in NO_CHANGE and self.chance >= least


def is_pattern(intent: str) -> bool:
    return intent.startswith(("pattern ", "kick ", "snare ", "cymbal "))


def stated_tempo(clause: Clause) -> int | None:
    """One that it is to have, and not one to add or take away."""
    if clause.has(_RELATIVE_TEMPO):
        return None
    words = Words(re.sub(r"(?i)\bfrom \d+(?: ?bpm)?", "", clause.gist))
    bounds, _ = read_tempo(words)
    return round(sum(bounds) / 2) if bounds else None


def unheeded_words(instruction: str) -> list[str]:
    """Those that name what no note can do, such as reverb. A voice is a part here."""
    found = read_unheeded(Words(instruction))
    return [word for word in found if not re.search(_HEEDED, word)]


class Reader:
    """
    Args:
        encode: The bundled text encoder.
        instruments: Those of the piece. One that it lacks is more likely to be added than changed.
        has_bars, has_parts: Whether an option says where, and who.
    """

    def __init__(
        self,
        encode: Callable[[str], NDArray[np.float32]],
        instruments: Collection[str],
        has_bars: bool = False,
        has_parts: bool = False,
    ) -> None:
        self.encode, self.instruments = encode, set(instruments)
        self.has_bars, self.has_parts = has_bars, has_parts
        self._clause, self._changes = cache(read_clause), cache(self._changes_in)
        self._known: dict[str, dict[str, float]] = {}

    def read(self, instruction: str) -> list[Change]:
        if not isinstance(instruction, str):
            raise MusicError(f"an instruction is text, not {type(instruction).__name__}")
        if len(instruction) > MAX_CHARACTERS:
            raise MusicError(f"the instruction is over the limit of {MAX_CHARACTERS} characters")
        text, spared = take_spared(instruction)
        text, refused = self._without_the_impossible(text)
        changes = self._changes(text)
        for change in changes:
            if change.intent == "unsupported" and change.chance >= SURE:
                raise MusicError(
                    f"cannot tell what to change from {instruction!r}. A revision changes notes,"
                    " and not the meter, effects, panning or lyrics"
                )
            if change.intent in NO_CHANGE or change.chance < LIKELY:
                raise MusicError(
                    f"cannot tell what to change from {instruction!r}. Try words such as"
                    ' "busier drums in the chorus", "replace the piano with guitar", "add strings'
                    ' in bars 9-16", "repeat the last chorus" or "up a tone"',
                    "or name a track with the option `parts`",
                )
        clauses = (replace(c.clause, places=c.clause.places or [*spared.within]) for c in changes)
        pairs = zip(changes, clauses, strict=True)
        return [replace(change, clause=own, spared=spared) for change, own in pairs] + refused

    def _without_the_impossible(self, text: str) -> tuple[str, list[Change]]:
        """Apart, an order at either end that nothing can carry out, such as "and pan it left"."""
        halves = _halves(text)
        for own, rest in [*halves, *((right, left) for left, right in reversed(halves))]:
            change = self._change(self._clause(own))
            is_order = " " in own and not change.clause.has(_DESCRIBES + r"|^(?:I|my|we)\b")
            is_impossible = change.intent == "unsupported" and change.chance >= SURE and is_order
            if is_impossible and all(other.is_request for other in self._changes(rest)):
                return rest, [change]
        return text, []

    def _changes_in(self, text: str) -> list[Change]:
        whole = self._change(self._clause(text), _PAUSES.split(text))
        if (
            whole.intent in ("swap", "only", "move", "double")
            and whole.is_request
            and len(whole.clause.mentions) < 3
        ):
            return [whole]
        for left, right in _halves(text):
            first, second = self._change(self._clause(left)), self._change(self._clause(right))
            rest = self._changes(right) if first.is_request else [second]
            if not (first.is_request and all(change.is_request for change in rest)):
                continue
            if "chords" in (first.intent, rest[0].intent) and any(
                own.intent in ("harmonize", "rewrite") and not own.clause.mentions
                for own in (first, rest[0])
            ):
                break  # one half only announces the chords
            if all(own.clause.has(_DESCRIBES) for own in (first, *rest)) and not (
                second.clause.mentions or second.clause.places
            ):
                break  # one complaint, put twice
            if _gives_a_reason(first, rest[0]):
                return [self._because(rest[0], first), *rest[1:]]
            if len(rest) == 1 and _gives_a_reason(second, first):
                return [self._because(first, second)]
            if (
                first.intent != rest[0].intent
                or (first.clause.places and rest[0].clause.places)
                or (first.intent in ("add", "swap", "chords") and whole.intent != "add")
            ):
                leads = bool(re.match(r"(?:in|for|during|on|from)\b", first.clause.gist))
                return [_sharing(first, rest[0]), *(_sharing(own, first, leads) for own in rest)]
        return [whole]

    def _because(self, request: Change, reason: Change) -> Change:
        """The request, read again with the part that the reason names in place of "it"."""
        clause = _sharing(request, reason, places=True).clause
        if request.clause.mentions or not clause.mentions:
            return replace(request, clause=clause)
        named = f"the {kind_of(clause.mentions[0])}"
        gist = re.sub(r"\b(?:it|them|him|her)\b", named, clause.gist, count=1)
        change = self._change(replace(clause, gist=gist))
        return change if change.is_request else replace(request, clause=clause)

    def _chances(self, clause: Clause) -> dict[str, float]:
        if clause.gist not in self._known:
            self._known[clause.gist] = intent_chances(clause.gist, self.encode(clause.gist))
        return self._known[clause.gist]

    def _change(self, clause: Clause, phrases: Sequence[str] = ()) -> Change:
        """Its `phrases` are also judged one by one, so that an aside does not blur a request."""
        if clause.chords:
            return Change("chords", clause)
        if clause.tonic is not None or clause.mode:
            return Change("mode" if clause.tonic is None else "key", clause)
        if stated_tempo(clause):
            return Change("tempo", clause)
        if term := next((name for name, words in _TERMS.items() if clause.has(words)), None):
            return Change(term, clause)
        odds = {name: p * self._prior(name, clause) for name, p in self._chances(clause).items()}
        apart = [self._chances(self._clause(phrase)) for phrase in phrases if phrase.strip()]
        apart, total = apart if len(apart) > 1 else [], sum(odds.values())

        def support(name: str) -> float:
            return odds[name] * prod(own[name] + own["remark"] + DOUBT for own in apart)

        intent = max(odds, key=support)
        pattern = max(filter(is_pattern, odds), key=odds.__getitem__)
        if intent == "add" and odds[pattern] > odds[intent] / 4:  # as in "add a walking bass"
            return Change(pattern, clause, (odds[intent] + odds[pattern]) / total)
        chance = max([odds[intent] / total, *(own[intent] for own in apart)])
        if chance < LIKELY and not clause.mentions and re.search(_EVERYBODY, clause.gist):
            # Most wordings were taught of one part.
            return self._change(replace(clause, gist=re.sub(_EVERYBODY, "the guitar", clause.gist)))
        return Change(self._settled(intent, clause), clause, chance)

    def lacks(self, clause: Clause) -> bool:
        """Whether it names an instrument that the piece does not have."""
        named = (mention.options for mention in clause.mentions if mention is not MELODY)
        return any(self.instruments.isdisjoint(options) for options in named)

    def _prior(self, intent: str, clause: Clause) -> float:
        """What the clause states rules some intents out, and makes others likelier."""
        instruments = [mention for mention in clause.mentions if mention is not MELODY]
        has_place = bool(clause.places or self.has_bars)
        is_possible = {
            "add": clause.mentions,
            "swap": instruments,
            "only": clause.mentions or self.has_parts,
            "move": len(clause.places) > 1,
            "first": has_place,
            "last": has_place,
        }
        if not is_possible.get(intent, True):
            return 0.02
        if len({mention.options for mention in clause.mentions}) > 1 and clause.has(_BECOMES):
            return {"swap": 8, "remove": 0.02}.get(intent, 1)
        if intent in ("higher", "lower") and clause.semitones:
            return 8
        if intent in ("repeat", "shorten", "lengthen", "first", "last") and instruments:
            return 0.2
        return 4 if intent in ("add", "swap") and self.lacks(clause) else 1

    def _settled(self, intent: str, clause: Clause) -> str:
        """Where words mean one thing of a part and another of some bars."""
        if intent == "more":
            return "add" if self.lacks(clause) else "louder"
        if intent in ("remove", "cut"):
            return (
                "remove"
                if clause.mentions or self.has_parts or intent == "remove" and not clause.places
                else "cut"
            )
        return intent


def _halves(text: str) -> list[tuple[str, str]]:
    """Each way to part it at a comma or a conjunction that joins no numbers and no chords."""
    halves = []
    for joint in _JOINTS.finditer(text):
        left, right = text[: joint.start()], text[joint.end() :]
        if joint[0].strip(" \t") and left and right:
            before, after = left.split()[-1], re.split(r"[\s,]", right)[0]
            is_list = (before.isdigit() and after.isdigit()) or (
                Chord.parse(before) and Chord.parse(after)
            )
            halves += [] if is_list else [(left, right)]
    return halves


def _gives_a_reason(reason: Change, request: Change) -> bool:
    """As "the bass is dull" does for "make it walk"."""
    subjects = set(request.clause.mentions) - set(reason.clause.mentions)
    is_apart = subjects and reason.clause.mentions and reason.intent != request.intent
    describes = reason.clause.has(_DESCRIBES) and not request.clause.has(_DESCRIBES)
    return bool(describes) and not (
        is_apart and request.intent not in ("add", "swap", "higher", "lower")
    )


def _sharing(change: Change, other: Change, places: bool = False) -> Change:
    """With the other half's parts if it names none, and then, or if told to, with its places."""
    clause = change.clause
    if change.intent in OF_THE_WHOLE and not places:
        return change
    if not clause.places and (places or not clause.mentions):
        clause = replace(clause, places=other.clause.places)
    if not clause.mentions and not change.clause.places:
        clause = replace(clause, mentions=other.clause.mentions)
    return replace(change, clause=clause)
