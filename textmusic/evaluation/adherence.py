"""Whether pieces do what their prompts state."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean
from typing import Any

from ..captions.song import main_key
from ..core.prompt_band import parse_instruments
from ..core.prompt_pitch import parse_key
from ..core.prompt_time import checked_meter
from ..core.request import Request
from ..core.theory import MusicError
from ..data.labels import json_rows
from ..files import decode_text, read_bytes
from ..pieces.measure import instruments_of, measure
from ..pieces.piece import Piece
from ..publishing.results import Result, mean, share
from .referees import chromatic_share, sounds_in
from .subject import EXCERPT_BARS, Subject

_BLUE = re.compile(r"(?i)\b(blues|jazz)\b")
# The labels have one name for each of these groups.
_ALSO = {
    "upright bass": ("contrabass",),
    "electric bass": ("slap bass",),
    "organ": ("church organ",),
    "distorted guitar": ("overdriven guitar",),
    "strings": ("synth strings", "pizzicato strings"),
}


def read_cases(subject: Subject) -> list[dict[str, Any]]:
    """The prompts for this kind of model, each with what it states."""
    cases = json_rows(decode_text(read_bytes(subject.prompts))) if subject.prompts else []
    if not all(isinstance(c, dict) and {"prompt", "format", "expect"} <= set(c) for c in cases):
        raise MusicError(
            f"{subject.prompts}: each line needs a prompt, a format and what to expect"
        )
    return [case for case in cases if case["format"] == subject.kind][: subject.limit]


def _expected(expect: dict[str, Any]) -> Request:
    """A case's own labels as a request. The prompt reader has no part in it."""
    key = parse_key(expect["key"]) if "key" in expect else None
    return Request(
        tonic=key and key.tonic,
        modes=(key.mode,) if key else (),
        meters=(checked_meter(expect["meter"]),) if "meter" in expect else (),
        tempo=(expect["tempo"],) * 2 if "tempo" in expect else None,
        bars=expect.get("bars"),
        seconds=expect.get("seconds"),
        refused=sum(parse_instruments(expect.get("without", [])), ()),
    )


def _outcomes(case: dict[str, Any], piece: Piece | None) -> Iterator[tuple[str, bool]]:
    expect = case["expect"]
    met = {item.name: item.met for item in measure(piece, _expected(expect))} if piece else {}
    if piece and "instruments" in expect:
        wanted = [
            {*names, *_ALSO.get(names[0], ())} for names in parse_instruments(expect["instruments"])
        ]
        playing = set(instruments_of(piece))
        met["instruments"] = all(names & playing for names in wanted) and playing <= set().union(
            *wanted
        )
    labels = {
        "key": "written key",
        "instruments": "exact instruments",
        "without": "refused instruments",
    }
    for field in expect:
        item = "length" if field in ("bars", "seconds") else field
        yield labels.get(item, item), met.get(item, False)
    if (
        case.get("format") == "midi"
        and "key" in expect
        and "seconds" not in expect
        and expect.get("bars", 16) == EXCERPT_BARS
    ):
        yield (
            "heard key, 16 bars",
            piece is not None and sounds_in(piece.performance, parse_key(expect["key"])),
        )


def adherence(subject: Subject) -> list[Result]:
    if not (cases := read_cases(subject)):
        return []
    real_key = real_chromatic = None
    if subject.kind == "midi":
        songs = [
            (row, main_key(subject.song(row)), subject.excerpts(row)[0].perform())
            for row in subject.held_out
        ]
        keyed = [(row, key, played) for row, key, played in songs if key]
        real_key = fmean(sounds_in(played, key) for _, key, played in keyed) if keyed else None
        blue = [
            chromatic_share(p, key)
            for row, key, p in keyed
            if _BLUE.search(str(json.loads(row.context)["genres"]))
        ]
        real_chromatic = fmean(blue) if blue else None
    results = []
    for mode in ("constrained", "unconstrained"):
        pieces = subject.compose([c["prompt"] for c in cases], constrain=mode == "constrained")
        outcomes, chromatic = defaultdict(list), []
        for case, piece in zip(cases, pieces, strict=True):
            for name, met in _outcomes(case, piece):
                outcomes[name].append(met)
            if (
                piece
                and piece.kind == "midi"
                and "key" in case["expect"]
                and _BLUE.search(case["prompt"])
            ):
                chromatic.append(
                    chromatic_share(piece.performance, parse_key(case["expect"]["key"]))
                )
        for name in sorted(outcomes):
            results += share(
                f"{name}, {mode}", outcomes[name], real_key if name.startswith("heard") else None
            )
        if mode == "constrained":
            results += mean("chromatic notes in blues and jazz", chromatic, "share", real_chromatic)
    return results
