"""Files of ABC or MusicXML to rows of a data set."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import cache, partial
from itertools import groupby
from pathlib import Path
from random import Random

import numpy as np
from numpy.typing import NDArray

from ..captions.tune import measure_tune, tune_caption, usual_tempo
from ..captions.tune_context import looks_modern, tune_context
from ..core.abc_book import split_book
from ..core.abc_encoding import ABC_TOKENS, AbcVocabulary, SheetTokens, sheet_tokens
from ..core.abc_grammar import TuneGrammar
from ..core.abc_normalize import normalize
from ..core.abc_notation import sheet_text
from ..core.abc_reader import read_tune
from ..core.abc_score import Tune
from ..core.abc_seconds import DUET_WEIGHT, second_lines
from ..core.abc_sheet import Sheet
from ..core.theory import MusicError
from ..engine.copying import fingerprint, tune_melody
from ..files import decode_text, read_bytes
from ..musicxml.reader import read_musicxml
from ..pieces.piece import MUSICXML_SUFFIXES
from .labels import Labels
from .outcome import Outcome, ReadOptions
from .splits import Candidate, figures_of, stable_hash
from .store import Row

SUFFIXES = (".abc", ".txt", *MUSICXML_SUFFIXES)
VARIANT_OVERLAP = 0.25


@cache
def _vocabulary() -> AbcVocabulary:
    return AbcVocabulary(ABC_TOKENS)


def _tunes(path: Path) -> Iterator[tuple[str, Callable[[], Tune]]]:
    data = read_bytes(path)
    if path.suffix.lower() in MUSICXML_SUFFIXES:
        yield "1", partial(read_musicxml, data)
        return
    sources = split_book(decode_text(data))
    if not sources and path.suffix.lower() == ".abc":
        raise MusicError("no tune in the file")
    for source in sources:
        yield source.number, partial(read_tune, source)


def read_file(path: Path, name: str, labels: Labels, options: ReadOptions) -> Outcome:
    outcome, file_label = Outcome(), labels.of(name)
    for place, (number, read) in enumerate(_tunes(path), 1):
        identity = f"{name}#{place}"
        label = file_label | labels.of(f"{name}#{number}")
        try:
            tune = read()
            if options.old_only and looks_modern(tune):
                raise MusicError("credits suggest that it is in copyright")
            repairs: Counter[str] = Counter()
            sheet = normalize(tune, repairs)
            context = tune_context(tune, path.stem, label)
            text = sheet_text(sheet, context.get("title", ""))
            seconds = [[value for _, value in line] for line in second_lines(tune, sheet)]
            sheet = _checked(text, context)
        except MusicError as error:
            outcome.dropped.append((identity, str(error)))
            continue
        caption = tune_caption(measure_tune(sheet, context), context, Random(identity))
        row = Row(identity, text, caption, label.get("captions") or file_label.get("captions", []))
        count = sum(bool(note.pitches) for bar in sheet.bars for note in bar.notes)
        if seconds and len(seconds[0]) == count:
            context["seconds"] = seconds
        row.context, row.style = json.dumps(context), context.get("type", "")
        row.group = label.get("group", "")
        digest = stable_hash(repr(SheetTokens(sheet).composed(ornaments=False)))
        figures = melody_figures(sheet)
        title = re.sub(r"\W|^the ", "", context.get("title", "").lower())
        recalled_by = context.get("title", "") if options.old_only else ""
        prints = fingerprint(tune_melody(sheet.marked_bars()), recalled_by)
        outcome.kept.append(Candidate(row, digest, figures, prints, title))
        outcome.repairs.update(repairs.keys())
    return outcome


def _checked(text: str, context: dict[str, str]) -> Sheet:
    """The sheet that training will read from `text`, if the grammar can write it exactly."""
    sheet = normalize(read_tune(text))
    ids = _vocabulary().encode(sheet_tokens(replace(sheet, tempo=usual_tempo(sheet, context))))
    try:
        TuneGrammar(_vocabulary(), replaying=True).replay(ids)
    except MusicError:
        raise MusicError("a rhythm or long silence that the tokens lack") from None
    return sheet


def melody_figures(sheet: Sheet) -> tuple[NDArray[np.int64], ...]:
    """Runs of intervals between all notes, and between the notes on each half bar.

    The second kind survives the ornaments and passing notes that variants differ in.
    """
    steps, skeleton = [], []
    for bar in sheet.bars:
        time, meter = Fraction(), bar.meter or sheet.meter
        whole = 2 * bar.length > meter.quarters
        for note in bar.notes:
            steps += [pitch.step for pitch in note.pitches]
            stresses = sum(time <= at < time + note.length for at in (0, meter.midpoint))
            skeleton += steps[-1:] * stresses * whole
            time += note.length
    return figures_of([step for step, _ in groupby(steps)], 11), figures_of(skeleton, 8)


def set_weights(rows: list[Row]) -> None:
    """A tune with many variants is not drawn many times as often, and a duet is drawn more."""
    sizes = Counter(row.group for row in rows)
    for row in rows:
        row.weight = sizes[row.group] ** -0.3
        row.weight *= DUET_WEIGHT if "seconds" in json.loads(row.context) else 1
