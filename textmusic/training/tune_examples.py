"""Tunes as examples of composing, harmonising and filling a gap."""

import json
from dataclasses import replace
from functools import lru_cache
from random import Random
from typing import Any

from ..captions.tune import TuneFacts, measure_tune, tune_caption, usual_tempo
from ..core.abc_encoding import ABC_TOKENS, AbcVocabulary, SheetTokens
from ..core.abc_marks import MARKS, PLAIN, Marks, style_marks
from ..core.abc_normalize import normalize
from ..core.abc_reader import read_tune
from ..core.abc_seconds import DUET_WEIGHT, spacing, stored_lines
from ..core.abc_text import CHARACTER_TOKENS, CharacterVocabulary
from ..core.vocabulary import Token, Vocabulary
from ..data.store import Row, Rows
from .corruption import corrupt
from .examples import Example, Examples, blanks, unknown_fields
from .time_left import time_left

PLAN_SHARE = 0.35  # of examples, which stop before the music. They teach what words ask for.
HARMONIZE_SHARE = 0.3  # of tunes that have chords
CHORDLESS_SHARE = 0.1
INFILL_SHARE = 0.12
CORRUPTED_SHARE = 0.5
UNCONDITIONED_SHARE = 0.1  # so that plain ids work too
UNKNOWN_MARK_SHARE = 0.04  # for each mark in composing
EDIT_UNKNOWN_MARK_SHARE = 0.4  # and in the other tasks, whose tune is a user's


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

    @staticmethod
    def missing_tokens(vocabulary: Vocabulary) -> list[Token]:
        return [token for token in ABC_TOKENS if token not in vocabulary.ids]

    def _draw(self, row: Row, rng: Random, plain: bool) -> Example:
        tune, facts, context = _read(row.music, row.context)
        marks = {**facts.marks, **style_marks(context.get("type"), context.get("origin"))}
        if plain:
            header = tune.opening("compose", tune.has_chords, marks)
            ids = self.vocabulary.conditioned(header, tune.composed(), marks)
            return Example(ids, tune_caption(facts, context, rng))
        if "seconds" in context and rng.random() > 1 / DUET_WEIGHT:
            line = rng.choice(stored_lines(context))
            return self._second_voice(tune, line, marks, tune_caption(facts, context, rng), rng)
        chords = tune.has_chords and rng.random() > CHORDLESS_SHARE
        if not chords:
            facts, marks = replace(facts, chords=()), marks | {"sevenths": 0}
        if rng.random() < PLAN_SHARE:
            header = tune.opening("compose", chords, marks)
            return Example(self.vocabulary.encode(header), tune_caption(facts, context, rng))
        task, body = _task(tune, chords, rng)
        if task == "compose":
            marks = _partly_unknown(marks, UNKNOWN_MARK_SHARE, rng)
        else:
            marks = {**_partly_unknown(marks, EDIT_UNKNOWN_MARK_SHARE, rng), **PLAIN}
        unknown = unknown_fields(("key", "meter", "tempo", "form", "bars"), rng)
        header = tune.opening(task, chords, marks, unknown)
        given = blanks(header) | {n for n, t in enumerate(header) if t[0] in MARKS and t[1] is None}
        if rng.random() < CORRUPTED_SHARE:
            marked = corrupt(body, rng)
            body = [token for token, _ in marked]
            given |= {place for place, (_, altered) in enumerate(marked, len(header)) if altered}
        conditions = {} if rng.random() < UNCONDITIONED_SHARE else marks
        ids = self.vocabulary.conditioned(header, body, conditions)
        return Example(ids, tune_caption(facts, context, rng), given, time_left(header + body))

    def _second_voice(
        self, tune: SheetTokens, line: list[Token], marks: Marks, caption: str, rng: Random
    ) -> Example:
        """Only the second voice is taught: the few duets would soon be known by heart."""
        marks = _partly_unknown(marks, EDIT_UNKNOWN_MARK_SHARE, rng)
        marks = {**marks, **PLAIN, "spacing": spacing(line)}
        header, body = tune.opening("accompany", tune.has_chords, marks), tune.seconded(line)
        given = frozenset(n for n, (kind, _) in enumerate(header + body) if kind != "under")
        ids = self.vocabulary.conditioned(header, body, marks)
        return Example(ids, caption if rng.random() < 0.5 else "", given, time_left(header + body))


def _task(tune: SheetTokens, chords: bool, rng: Random) -> tuple[str, list[Token]]:
    if chords and rng.random() < HARMONIZE_SHARE:
        return "harmonize", tune.harmonized()
    if rng.random() < INFILL_SHARE:
        stop = rng.randrange(1, len(tune.notes))
        start = max(0, stop - rng.choice([1, 2, 2, 3, 4, 4, 4, 6, 8, 12]))
        return "infill", tune.infilled(start, stop, chords)
    return "compose", tune.composed(chords)


def _partly_unknown(marks: Marks, share: float, rng: Random) -> dict[str, Any]:
    return {kind: value for kind, value in marks.items() if rng.random() > share}
