"""Tunes as examples of composing, harmonising and filling a gap."""

import json
from collections.abc import Sequence
from dataclasses import replace
from random import Random
from typing import Any

from ..captions.tune import TuneFacts, measure_tune, tune_caption, usual_tempo
from ..data.store import Row
from ..hub.encoding_abc import ABC_TOKENS, AbcVocabulary, SheetTokens
from ..hub.normalize_abc import normalize
from ..hub.reader_abc import read_tune
from ..hub.vocabulary_textmusic import Vocabulary
from .examples import Example, Examples, unknown_fields

HARMONIZE_SHARE = 0.4  # of tunes that have chords
CHORDLESS_SHARE = 0.1
INFILL_SHARE = 0.14


class TuneExamples(Examples):
    def __init__(self, rows: Sequence[Row], vocabulary: Vocabulary, context: int) -> None:
        super().__init__(rows, vocabulary, context)
        self.read: dict[int, tuple[SheetTokens, TuneFacts, dict[str, Any]]] = {}

    @staticmethod
    def new_vocabulary(rows: Sequence[Row], size: int) -> Vocabulary:
        return AbcVocabulary(ABC_TOKENS)

    def _tune(self, index: int) -> tuple[SheetTokens, TuneFacts, dict[str, Any]]:
        if index not in self.read:
            row = self.rows[index]
            sheet, context = normalize(read_tune(str(row.music))), json.loads(row.context)
            facts = measure_tune(sheet, context)
            sheet.tempo = sheet.tempo or usual_tempo(sheet, context)
            self.read[index] = SheetTokens(sheet), facts, context
        return self.read[index]

    def _draw(self, index: int, rng: Random, plain: bool) -> Example:
        tune, facts, context = self._tune(index)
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
        return Example(self.vocabulary.encode(tune.opening(task, chords, unknown) + body), caption)
