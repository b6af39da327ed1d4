"""Songs as examples of planning, composing, accompanying, playing live and filling a gap."""

import json
from random import Random

from ..core.grammar import Header
from ..core.instruments import UNPITCHED
from ..core.midi_encoding import (
    BASE_TOKENS,
    PREVIEW_BARS,
    SongVocabulary,
    Window,
    key_shift,
    onset_events,
)
from ..core.midi_merges import Events
from ..core.midi_song import Song
from ..core.theory import Key
from ..core.vocabulary import END_ID, Token, Vocabulary
from ..data.store import Row, Rows
from ..midi.form import find_sections
from .bands import HEARD_BARS, WINDOW_BARS, choose_band, window_start
from .examples import Example, Examples, blanks, unknown_fields
from .plan_examples import imagined_plan, measured_plan
from .window_plans import WindowPlan

MEASURED_PLANS = 0.45  # of a song's examples. They hold only its plan, and few of its tokens.
TASK_SHARES = {"compose": 0.7, "accompany": 0.15, "live": 0.05, "infill": 0.1}
PLACE_SHARES = {"opening": 0.12, "section": 0.43, "middle": 0.33, "ending": 0.12}
PLANNED_SHARES = {True: 0.92, False: 0.55}  # of windows for composing, and for other tasks
_BPE_SONGS = 3000


class SongExamples(Examples):
    @staticmethod
    def new_vocabulary(rows: Rows, size: int) -> Vocabulary:
        rng, onsets = Random(0), list[Events]()
        count = min(_BPE_SONGS, 4 * len(rows))
        for row in rows.take(rng.choices(range(len(rows)), rows.column("weight"), k=count)):
            song = Song.unpack(row.data)
            start = rng.randrange(len(song.bars))
            bars = song.bars[start : start + 8]
            for part, name in enumerate(song.parts):
                shift = None if name in UNPITCHED else key_shift(bars[0].key)
                for phrase in dict.fromkeys(bar.phrases[part] for bar in bars):
                    onsets += onset_events(phrase, shift)
        return SongVocabulary.learn(BASE_TOKENS, onsets, size)

    @staticmethod
    def missing_tokens(vocabulary: Vocabulary) -> list[Token]:
        return [token for token in BASE_TOKENS if token not in vocabulary.ids]

    def draw(self, index: int, rng: Random, plain: bool = False) -> Example:
        if not plain and rng.random() < self.imagined_share:
            return imagined_plan(self.vocabulary, rng)
        return super().draw(index, rng, plain)

    def _draw(self, row: Row, rng: Random, plain: bool) -> Example:
        whole, context = Song.unpack(row.data), json.loads(row.context)
        whole.sections = whole.sections or find_sections(whole)
        if not plain and rng.random() < MEASURED_PLANS:
            return measured_plan(self.vocabulary, whole, context, rng)
        task = "compose" if plain else _weighted(TASK_SHARES, rng)
        place = "section" if plain else _weighted(PLACE_SHARES, rng)
        start = window_start(whole, place, rng)
        whole = choose_band(whole, rng, derive=not plain, heard=slice(start, start + HEARD_BARS))
        if place == "ending":
            start += self._too_early(whole.select(range(len(whole.parts)), start))
        bars, mixed = _window_bars(whole, start)
        plan = WindowPlan(whole, bars, context, rng)
        order, given, task = _order_parts(whole, len(bars), task, rng)
        song = whole.select(order, bars.start, bars.stop)

        window = Window(self.vocabulary, song, plan.measured.key or Key(), given, mixed)
        if plain or rng.random() < PLANNED_SHARES[task == "compose"]:
            window.cues = plan.cues(self.vocabulary, order)
        unknown = frozenset() if plain else unknown_fields(("meter", "tempo"), rng)
        header = Header(plan.measured.key, song.bars[0].meter, plan.measured.tempo)
        header = header._replace(**dict.fromkeys(unknown))
        place = "middle" if place == "ending" else place if start else "opening"
        ids = window.header(header, task, place)
        ids += self._body(window, task, len(whole.bars) - start, rng)
        return Example(ids, plan.caption, blanks(header.tokens(task)) if unknown else frozenset())

    def _body(self, window: Window, task: str, end: int, rng: Random) -> list[int]:
        """All after the header. `end` is the number of bars until the song's end."""
        ids, gap, count = list[int](), range(0), len(window.song.bars)
        if task == "infill":
            stop = rng.randint(1, min(count - 1, 13))
            gap = range(max(0, stop - rng.choice([1, 2, 2, 4, 4, 4, 6, 8])), stop)
            ids += window.preview(stop, end)
        ids.append(self.vocabulary.ids["body", None])
        for bar in range(count):
            if len(ids) > self.context:
                break
            ids += window.bar(bar, 0, end - bar, gap.stop - bar if bar in gap else None)
        return ids + [END_ID] * (end == count)

    def _too_early(self, song: Song) -> int:
        """How many bars to leave out, so that the last one still fits the context."""
        window = Window(self.vocabulary, song, song.bars[-1].key)
        used = 0
        for bar in reversed(range(len(song.bars))):
            used += len(window.bar(bar, 0)) + 2
            if used > 0.85 * self.context:
                return max(min(bar + 1, len(song.bars) - PREVIEW_BARS), 0)
        return 0


def _weighted(shares: dict[str, float], rng: Random) -> str:
    return rng.choices(list(shares), list(shares.values()))[0]


def _window_bars(song: Song, start: int) -> tuple[range, bool]:
    """The bars of a window, and whether they mix meters. A late change of meter ends it."""
    bars = range(start, min(start + WINDOW_BARS, len(song.bars)))
    change = next((i for i in bars if song.bars[i].meter != song.bars[start].meter), None)
    if change is None or change < start + HEARD_BARS:
        return bars, change is not None
    return range(start, change), False


def _order_parts(song: Song, bars: int, task: str, rng: Random) -> tuple[list[int], int, str]:
    """The parts in the task's order, how many are given, and the task that could be made."""
    parts, lead = list(range(len(song.parts))), song.lead_part
    if task == "infill" and bars < 2:
        return parts, 0, "compose"
    if len(parts) == 1 or task == "compose" or (task == "infill" and rng.random() < 0.5):
        return parts, 0, task if task == "infill" else "compose"
    player = lead if lead is not None and rng.random() < 0.65 else rng.choice(parts)
    if task == "live":
        return [*(part for part in parts if part != player), player], 0, task
    alone = task == "accompany" and rng.random() < 0.55
    given = [player] if alone else sorted(rng.sample(parts, rng.randint(1, len(parts) - 1)))
    return given + [part for part in parts if part not in given], len(given), task
