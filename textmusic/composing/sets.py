"""A set: several tunes that are played one after another, in keys that follow well."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from random import Random

from ..core.abc_form import padded
from ..core.abc_notation import tune_text
from ..core.abc_score import Bar, Note, Tune, split_strains
from ..core.prompt_pitch import parse_key
from ..core.prompt_reader import read_request
from ..core.prompt_sets import SetTune
from ..core.prompt_title import title_for
from ..core.request import Request
from ..core.theory import Key, Meter
from ..pieces.piece import Piece
from ..pieces.report import Item, Report
from .options import Options

_SEED_STEP = 1_000_003  # between the tunes, so that the sets of seeds n and n + 1 share none
_SESSION_KEYS = (
    "C,G,D,A,A minor,E minor,B minor,D minor,A dorian,E dorian,D mixolydian,A mixolydian"
)
_SIGNATURES_BY_RANGE = {(62, 83): (1, 2), (67, 81): (2,)}  # that a whistle has, and the pipes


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
    compose: Callable[..., Piece], prompt: str, wanted: Sequence[SetTune], options: Options
) -> Piece:
    """Tunes of one type keep the first one's meter, tempo and length, as dancers need."""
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
                last = tunes[-1]
                own |= {"meter": str(last.meters[0]), "tempo": round(last.tempo), "bars": last.bars}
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
            if number < len(tunes):
                bars = _leading_into(bars, tunes[number].bars[0])
            bars[0].part, bars[-1].double = label, True
            if voice.bars and bars[0].tempo == tunes[number - 2].bars[0].tempo:
                bars[0].tempo = None
            bars[0].opens |= split_strains(own.bars)[0].passes > 1
            voice.bars += bars
    types = dict.fromkeys(kind for tune in tunes for kind in tune.fields.get("R", []))
    return Tune(voices, {"T": [title], "R": [", ".join(types)] * bool(types)})


def _leading_into(bars: list[Bar], opening: Bar) -> list[Bar]:
    """With a last bar that the next tune's pickup completes, so that no beat is lost or gained."""
    last, strain = bars[-1], split_strains(bars)[-1]
    pickup = opening.length % (opening.meter or Meter()).quarters
    length = (last.meter or Meter()).quarters - pickup
    if length <= 0 or length == last.length:
        return bars
    leading = padded(replace(last, notes=_cut(last.notes, length), repeats=0), length)
    leading.notes[-1].hidden = False
    if not last.repeats or strain.endings:
        return [*bars[:-1], leading]
    leading.ending, leading.opens = (strain.passes,), False
    return [*bars[:-1], replace(last, ending=tuple(range(1, strain.passes))), leading]


def _cut(notes: list[Note], length: Fraction) -> list[Note]:
    """No longer than `length`. A tuplet that it would split gives way to its first note."""
    kept, room = list[Note](), length
    for index, note in enumerate(notes):
        group = notes[index : index + (note.tuplet[2] if note.tuplet else 1)]
        if sum(each.length for each in group) > room:
            return kept + [Note(note.pitches, room, chord=note.chord)] * bool(room)
        kept.append(replace(note))
        room -= note.length
    return kept


def _report(prompt: str, piece: Piece, tunes: Sequence[Piece]) -> Report:
    keys = [str(bar.key) for bar in piece.tune.bars if bar.part[:1].isdigit()]
    measured = f"{len(keys)} tunes, in {', '.join(keys)}"
    report = Report(prompt, tunes[0].report.seed, unheeded=tunes[0].report.unheeded)
    report.items.append(Item("set", f"{len(tunes)} tunes", measured, len(keys) == len(tunes)))
    for number, tune in enumerate(tunes, 1):
        report.items += [replace(item, name=f"tune {number} {item.name}") for item in tune.report]
        report.notes += [f"tune {number}: {note}" for note in tune.report.notes]
    return report
