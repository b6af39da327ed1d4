"""A set: several tunes that are played one after another, in keys that follow well."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from random import Random
from typing import NamedTuple

from ..core.abc_notation import tune_text
from ..core.abc_score import Tune, split_strains
from ..core.dances import TUNE_TYPES
from ..core.prompt_pitch import parse_key
from ..core.prompt_reader import read_request
from ..core.prompt_time import named_types
from ..core.prompt_title import title_for
from ..core.prompt_words import NUMBER_IN_WORDS, Words
from ..core.request import Request
from ..core.theory import Key, MusicError
from ..pieces.piece import Piece
from ..pieces.report import Item, Report
from .options import Options

USUAL_TUNES, MOST_TUNES = 3, 8
_MOST_WORDS_BEFORE = 5  # as in "could you please write me"
_SEED_STEP = 1_000_003  # between the tunes, so that the sets of seeds n and n + 1 share none
_TYPE = "|".join([*(kind.pattern.pattern for kind in TUNE_TYPES), r"\btunes?\b"])
_TITLES = r'"[^"]*"|\b(?:called|titled|title|source|from)\b[^,;]*'
_COUNT = rf"(?<![\w/.#-])(?P<count>\d{{1,3}}|{NUMBER_IN_WORDS}|pair of|couple of) "
_SET = r"(?<!drum )\b(?:set|medley)\b(?![ -]dance| (?:to|in|at) (?!(?-i:[A-G])\b|\d))"
_UNITS = r"bars?|measures?|parts?|strains?|bpm|beats?|sec\w*|min\w*|time|of|in|for|with|and"
_KEY = r"(?-i:[A-G])[#b♯♭]?(?:m\b| (?:major|minor|dorian|mixolydian))?(?![\w#])"
_KEYS = rf"\bin {_KEY}(?:(?:,? and |,? then | into |, ?|/){_KEY})+"
_SESSION_KEYS = (
    "C,G,D,A,A minor,E minor,B minor,D minor,A dorian,E dorian,D mixolydian,A mixolydian"
)
_SIGNATURES_BY_RANGE = {(62, 83): (1, 2), (67, 81): (2,)}  # that a whistle has, and the pipes


class Wanted(NamedTuple):
    """One tune of a set."""

    prompt: str
    key: str | None = None


def read_set(prompt: str) -> list[Wanted]:
    """A prompt for each tune, or none if this asks for no set."""
    untitled = re.sub(_TITLES, lambda match: " " * len(match[0]), prompt, flags=re.I)
    types = list(re.finditer(_TYPE, untitled, re.I))
    if not types:
        return []
    first = types[0]
    before = prompt[: first.start()]
    counted = re.search(rf"{_COUNT}(?=(?:(?!(?:{_UNITS})\b)[a-z'-]+,? ){{0,3}}$)", before, re.I)
    counted = counted if first[0].lower().endswith("s") else None
    named = re.search(rf"{_SET}(?: of|:)", before, re.I) or re.match(
        rf"(?:\W*(?:and |into )?(?:an? )?(?:{_TYPE}))*\s{_SET}", prompt[first.start() :], re.I
    )
    # "Three reels" must open the prompt: later, a count may be that of a book, or of anything.
    opens = counted and len(before[: counted.start()].split()) <= _MOST_WORDS_BEFORE
    if not named and (not opens or first[0].lower() in ("songs", "blues")):
        return []
    if counted:
        before = before[: counted.start()] + before[counted.end() :]
    kinds = [kind.name for kind in named_types(Words(prompt))]
    mixed = len(kinds) > 1 and not counted
    count = len(kinds) if mixed else _count(counted["count"]) if counted else USUAL_TUNES
    if not 1 <= count <= MOST_TUNES:
        raise MusicError(f"a set has up to {MOST_TUNES} tunes, not {count}")
    rest = prompt[types[-1 if mixed else 0].end() :]
    keys: Sequence[str | None] = [None] * count
    if listed := re.search(_KEYS, rest):
        keys, rest = re.findall(_KEY, listed[0]), rest.replace(listed[0], "")
        if len(keys) != count and (counted or mixed):
            raise MusicError(f"the prompt asks for {count} tunes, but gives {len(keys)} keys")
    names = kinds if mixed else [next(iter(kinds), "tune")] * len(keys)
    singles = (re.sub(rf"{_SET}(?: of|:)?", "", before + n + rest, flags=re.I) for n in names)
    return [Wanted(" ".join(text.split()), key) for text, key in zip(singles, keys, strict=True)]


def _count(text: str) -> int:
    return 2 if text.lower().endswith(" of") else int(Words(text).text)


def following_keys(earlier: Sequence[Key], request: Request) -> list[Key]:
    """Those with at most one sharp or flat changed, narrowed by each wish that some can meet."""
    last = earlier[-1]
    modes = request.modes or ("major", "minor", "dorian", "mixolydian", last.mode)
    playable = _SIGNATURES_BY_RANGE.get(request.pitch_range or (0, 0), range(-5, 6))
    signatures = sorted(playable, key=lambda n: abs(n - last.signature))[:3]
    keys = [Key.from_signature(n, mode) for n in signatures for mode in dict.fromkeys(modes)]
    familiar = {
        (tonic, mode or "major") for tonic, mode in map(parse_key, _SESSION_KEYS.split(","))
    }
    wishes: list[Callable[[Key], bool]] = [
        lambda key: key.tonic != last.tonic,
        lambda key: key not in earlier,
        lambda key: key in familiar,
        lambda key: key.mode in ("major", "minor", last.mode),
    ]
    for wish in wishes:
        keys = list(filter(wish, keys)) or keys
    return keys


def compose_set(
    compose: Callable[..., Piece], prompt: str, wanted: Sequence[Wanted], options: Options
) -> Piece:
    """Tunes of one type keep the first one's meter and tempo, as dancers need."""
    tunes: list[Piece] = []
    for index, each in enumerate(wanted):
        own: Options = {**options, "key": options.get("key") or each.key}
        if tunes:
            seed = (tunes[0].report.seed or 0) + index * _SEED_STEP
            own["seed"], request = seed, read_request(each.prompt, "abc")
            if not own["key"] and request.tonic is None:
                keys = following_keys([tune.key for tune in tunes], request)
                own["key"] = str(Random(seed).choice(keys))
            if each.prompt == wanted[index - 1].prompt:
                own |= {"meter": str(tunes[-1].meters[0]), "tempo": round(tunes[-1].tempo)}
        tunes.append(compose(each.prompt, **own))
    piece = Piece(tune_text(_joined([tune.tune for tune in tunes], _title(prompt, tunes))))
    piece.report = _report(prompt, piece, tunes)
    return piece


def _title(prompt: str, tunes: Sequence[Piece]) -> str:
    """The prompt's, unless that would name the set after one of its tunes."""
    *earlier, last = titles = list(dict.fromkeys(tune.title for tune in tunes))
    title = title_for(prompt) or "Set"
    return f"{', '.join(earlier)} and {last}" if earlier and title in titles else title


def _joined(tunes: Sequence[Tune], title: str) -> Tune:
    """Each tune is a numbered part."""
    voices = [replace(voice, bars=[]) for voice in tunes[0].voices]
    for number, tune in enumerate(tunes, 1):
        label = f"{number}. {tune.fields.get('R', ['tune'])[0].capitalize()}"
        for voice, own in zip(voices, tune.voices, strict=True):
            bars = [replace(bar) for bar in own.bars]
            bars[0].part, bars[-1].double = label, True
            if voice.bars and bars[0].tempo == tunes[number - 2].bars[0].tempo:
                bars[0].tempo = None
            bars[0].opens |= split_strains(own.bars)[0].passes > 1
            voice.bars += bars
    types = dict.fromkeys(kind for tune in tunes for kind in tune.fields.get("R", []))
    return Tune(voices, {"T": [title], "R": [", ".join(types)] * bool(types)})


def _report(prompt: str, piece: Piece, tunes: Sequence[Piece]) -> Report:
    keys = [str(bar.key) for bar in piece.tune.bars if bar.part[:1].isdigit()]
    measured = f"{len(keys)} tunes, in {', '.join(keys)}"
    report = Report(prompt, tunes[0].report.seed, unheeded=tunes[0].report.unheeded)
    report.items.append(Item("set", f"{len(tunes)} tunes", measured, len(keys) == len(tunes)))
    for number, tune in enumerate(tunes, 1):
        report.items += [replace(item, name=f"tune {number} {item.name}") for item in tune.report]
        report.notes += [f"tune {number}: {note}" for note in tune.report.notes]
    return report
