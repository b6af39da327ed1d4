"""Tunes as examples of composing, harmonising and filling a gap."""

import json
from dataclasses import replace
from functools import lru_cache
from random import Random
from typing import Any

from ..captions.tune import TuneFacts, measure_tune, tune_caption, usual_tempo
from ..core.abc_encoding import ABC_TOKENS, CADENCE_BARS, AbcVocabulary, SheetTokens
from ..core.abc_normalize import normalize
from ..core.abc_reader import read_tune
from ..core.abc_text import CHARACTER_TOKENS, CharacterVocabulary
from ..core.vocabulary import Vocabulary
from ..data.store import Row, Rows
from .corruption import corrupt
from .examples import Example, Examples, blanks, unknown_fields
from .time_left import time_left

HARMONIZE_SHARE = 0.4  # of tunes that have chords
CHORDLESS_SHARE = 0.1
INFILL_SHARE = 0.14
CORRUPTED_SHARE = 0.7
# Sampled tunes drift, and end off the tonic twice as often as the tunes that taught them. So the
# last bars of a tune that ends off the tonic are mostly left out.
UNTAUGHT_SHARE = 0.7


@lru_cache(maxsize=2**14)
def _read(music: str, tags: str) -> tuple[SheetTokens, TuneFacts, dict[str, Any]]:
    sheet, context = normalize(read_tune(music)), json.loads(tags)
    facts = measure_tune(sheet, context)
    sheet.tempo = sheet.tempo or usual_tempo(sheet, context)
    return SheetTokens(sheet), facts, context


class TextExamples(Examples):
    """A tune as text, as Wu & Sun trained on it."""

    @staticmethod
    def new_vocabulary(rows: Rows, size: int) -> Vocabulary:
        return CharacterVocabulary(CHARACTER_TOKENS)

    def _draw(self, row: Row, rng: Random, plain: bool) -> Example:
        _, facts, context = _read(row.music, row.context)
        return Example(self.vocabulary.sequence(row.music), tune_caption(facts, context, rng))


class TuneExamples(Examples):
    @staticmethod
    def new_vocabulary(rows: Rows, size: int) -> Vocabulary:
        return AbcVocabulary(ABC_TOKENS)

    def _draw(self, row: Row, rng: Random, plain: bool) -> Example:
        tune, facts, context = _read(row.music, row.context)
        unknown = (
            frozenset() if plain else unknown_fields(("key", "meter", "tempo", "form", "bars"), rng)
        )
        chords = tune.has_chords and (plain or rng.random() > CHORDLESS_SHARE)
        if not plain and chords and rng.random() < HARMONIZE_SHARE:
            task, body = "harmonize", tune.harmonized()
        elif not plain and rng.random() < INFILL_SHARE:
            stop = rng.randrange(1, len(tune.notes))
            start = max(0, stop - rng.choice([1, 2, 2, 3, 4, 4, 4, 6, 8, 12]))
            task, body = "infill", tune.infilled(start, stop, chords)
        else:
            task, body = "compose", tune.composed(chords)
        caption = tune_caption(facts if chords else replace(facts, chords=()), context, rng)
        if not plain and task == "compose" and facts.open_ending and rng.random() < UNTAUGHT_SHARE:
            body = [body[0], *tune.run(0, len(tune.notes) - CADENCE_BARS, chords)]
        header = tune.opening(task, chords, unknown)
        given = blanks(header) if unknown else frozenset[int]()
        if not plain and rng.random() < CORRUPTED_SHARE:
            marked = corrupt(body, rng)
            body = [token for token, _ in marked]
            given |= {place for place, (_, altered) in enumerate(marked, len(header)) if altered}
        tokens = header + body
        return Example(self.vocabulary.encode(tokens), caption, given, time_left(tokens))
