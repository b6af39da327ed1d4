"""Whether pieces do what their prompts state."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from ..core.plan_measure import main_key
from ..core.prompt_band import parse_instruments
from ..core.prompt_pitch import parse_key
from ..core.prompt_time import checked_meter
from ..core.request import Request
from ..core.theory import MusicError
from ..data.labels import json_rows
from ..files import decode_text, read_bytes
from ..pieces.measure import instruments_of, measure
from ..pieces.piece import Piece
from ..publishing.results import Result, average, mean, share
from .experiment import EXCERPT_BARS, Experiment
from .referees import chromatic_share, sounds_in

_BLUE = re.compile(r"(?i)\b(blues|jazz)\b")
# The labels have one name for each of these groups.
_ALSO = {
    "upright bass": ("contrabass",),
    "electric bass": ("slap bass",),
    "organ": ("church organ",),
    "distorted guitar": ("overdriven guitar",),
    "strings": ("synth strings", "pizzicato strings"),
}
_LABELS = {
    "key": "written key",
    "instruments": "exact instruments",
    "without": "refused instruments",
}

Case = dict[str, Any]


def read_cases(experiment: Experiment) -> list[Case]:
    """The prompts for this kind of model, each with what it states."""
    cases = json_rows(decode_text(read_bytes(experiment.prompts))) if experiment.prompts else []
    if not all(isinstance(c, dict) and {"prompt", "format", "expect"} <= set(c) for c in cases):
        raise MusicError(
            f"{experiment.prompts}: each line needs a prompt, a format and what to expect"
        )
    return [case for case in cases if case["format"] == experiment.kind][: experiment.limit]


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


def _has_exactly(piece: Piece, instruments: list[str]) -> bool:
    wanted = [{*names, *_ALSO.get(names[0], ())} for names in parse_instruments(instruments)]
    playing = set(instruments_of(piece))
    return all(names & playing for names in wanted) and playing <= set().union(*wanted)


def _outcomes(expect: dict[str, Any], piece: Piece | None) -> Iterator[tuple[str, bool]]:
    met = {item.name: item.met for item in measure(piece, _expected(expect))} if piece else {}
    if piece and "instruments" in expect:
        met["instruments"] = _has_exactly(piece, expect["instruments"])
    for field in expect:
        item = "length" if field in ("bars", "seconds") else field
        yield _LABELS.get(item, item), met.get(item, False)


def _statements(cases: list[Case], pieces: list[Piece | None], mode: str) -> list[Result]:
    outcomes = defaultdict(list)
    for case, piece in zip(cases, pieces, strict=True):
        for name, met in _outcomes(case["expect"], piece):
            outcomes[name].append(met)
    return [row for name in sorted(outcomes) for row in share(f"{name}, {mode}", outcomes[name])]


def _each_mode(
    experiment: Experiment, cases: list[Case]
) -> Iterator[tuple[str, list[Piece | None]]]:
    prompts = [case["prompt"] for case in cases]
    yield "constrained", experiment.compose(prompts)
    yield "unconstrained", experiment.compose(prompts, constrain=False)


def tune_adherence(experiment: Experiment) -> list[Result]:
    cases, results = read_cases(experiment), []
    for mode, pieces in _each_mode(experiment, cases):
        results += _statements(cases, pieces, mode)
    return results


def song_adherence(experiment: Experiment) -> list[Result]:
    """Also whether the notes sound in the stated key, and are as chromatic as real ones."""
    if not (cases := read_cases(experiment)):
        return []
    real_key, real_chromatic = _real_keys(experiment)
    results = []
    for mode, pieces in _each_mode(experiment, cases):
        heard, chromatic = [], []
        for case, piece in zip(cases, pieces, strict=True):
            expect = case["expect"]
            if "key" not in expect:
                continue
            key = parse_key(expect["key"])
            if "seconds" not in expect and expect.get("bars", EXCERPT_BARS) == EXCERPT_BARS:
                heard.append(piece is not None and sounds_in(piece.performance, key))
            if piece and _BLUE.search(case["prompt"]):
                chromatic.append(chromatic_share(piece.performance, key))
        results += _statements(cases, pieces, mode)
        results += share(f"heard key, 16 bars, {mode}", heard, real_key)
        if mode == "constrained":
            results += mean("chromatic notes in blues and jazz", chromatic, "share", real_chromatic)
    return results


def _real_keys(experiment: Experiment) -> tuple[float | None, float | None]:
    """How often a real excerpt sounds in its song's key, and how chromatic blues and jazz are."""
    heard, chromatic = [], []
    for row in experiment.held_out:
        if key := main_key(experiment.song(row)):
            played = experiment.excerpts(row)[0].perform()
            heard.append(sounds_in(played, key))
            if _BLUE.search(str(json.loads(row.context)["genres"])):
                chromatic.append(chromatic_share(played, key))
    return average(heard), average(chromatic)
