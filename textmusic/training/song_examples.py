"""Windows of songs as examples of composing, accompanying, playing live and filling a gap."""

import json
from collections import Counter
from random import Random

from ..captions.song import main_key, song_caption
from ..core.grammar import Header
from ..core.instruments import DRUMS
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
from ..core.vocabulary import END_ID, Vocabulary
from ..data.store import Row, Rows
from .bands import choose_band
from .examples import Example, Examples, blanks, unknown_fields

TASK_SHARES = {"compose": 0.64, "accompany": 0.19, "live": 0.06, "infill": 0.11}
PLACE_SHARES = {"opening": 0.1, "section": 0.5, "middle": 0.2, "ending": 0.2}
WINDOW_BARS = 28  # at most; the context usually runs out first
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
                shift = None if name == DRUMS else key_shift(bars[0].key)
                for phrase in dict.fromkeys(bar.phrases[part] for bar in bars):
                    onsets += onset_events(phrase, shift)
        return SongVocabulary.learn(BASE_TOKENS, onsets, size)

    def _draw(self, row: Row, rng: Random, plain: bool) -> Example:
        whole = Song.unpack(row.data)
        task = "compose" if plain else _weighted(TASK_SHARES, rng)
        place = "section" if plain else _weighted(PLACE_SHARES, rng)
        start = window_start(whole, place, rng)
        song = choose_band(
            whole.select(range(len(whole.parts)), start, start + WINDOW_BARS), rng, derive=not plain
        )
        end = len(whole.bars) - start
        if place == "ending":
            skipped = self._too_early(song)
            song.bars, end = song.bars[skipped:], end - skipped
        song, given, task = _order_parts(song, task, rng)

        near = song.select(range(len(song.parts)), 0, 12)
        key, meter = main_key(near), song.bars[0].meter
        changes = [index for index, bar in enumerate(song.bars) if bar.meter != meter]
        mixed = bool(changes) and changes[0] < 12
        if changes and not mixed:
            song.bars = song.bars[: changes[0]]
        window = Window(self.vocabulary, song, key or Key(), given, mixed)
        unknown = frozenset() if plain else unknown_fields(("meter", "tempo"), rng)
        header = Header(key, meter, round(song.tempo))._replace(**dict.fromkeys(unknown))
        ids = window.header(
            header,
            task,
            "opening" if start == 0 and place != "ending" else place.replace("ending", "middle"),
        )
        gap = range(0)
        if task == "infill":
            stop = rng.randint(1, min(len(song.bars) - 1, 13))
            gap = range(max(0, stop - rng.choice([1, 2, 2, 4, 4, 4, 6, 8])), stop)
            ids += window.preview(stop, end)
        ids.append(self.vocabulary.ids["body", None])
        for bar in range(len(song.bars)):
            if len(ids) > self.context:
                break
            ids += window.bar(bar, 0, end - bar, gap.stop - bar if bar in gap else None)
        ids += [END_ID] * (end == len(song.bars))
        caption = song_caption(near, json.loads(row.context), rng)
        return Example(ids, caption, blanks(header.tokens(task)) if unknown else frozenset())

    def _too_early(self, song: Song) -> int:
        """How many bars to leave out, so that the last one still fits the context."""
        window = Window(self.vocabulary, song, song.bars[-1].key)
        used = 0
        for bar in reversed(range(len(song.bars))):
            used += len(window.bar(bar, 0)) + 1
            if used > 0.85 * self.context:
                return max(min(bar + 1, len(song.bars) - PREVIEW_BARS), 0)
        return 0


def _weighted(shares: dict[str, float], rng: Random) -> str:
    return rng.choices(list(shares), list(shares.values()))[0]


def window_start(song: Song, place: str, rng: Random) -> int:
    """A section starts where accompanying parts enter, on the song's prevailing two-bar step."""
    last = max(len(song.bars) - 12, 0)
    if place in ("opening", "ending"):
        return 0 if place == "opening" else max(len(song.bars) - WINDOW_BARS, 0)
    backing = [part for part, name in enumerate(song.parts) if name != song.lead]
    entries = [
        index
        for index in range(1, last + 1)
        for part in backing
        if len(song.bars[index].phrases[part]) > len(song.bars[index - 1].phrases[part]) == 0
    ]
    if place == "middle" or not entries:
        return rng.randint(0, last)
    step = Counter(index % 2 for index in entries).most_common(1)[0][0]
    start = rng.choice([index for index in entries if index % 2 == step])
    return rng.choice(range(start, last + 1, 8)[:3])


def _order_parts(song: Song, task: str, rng: Random) -> tuple[Song, int, str]:
    """The parts in the task's order, how many are given, and the task that could be made."""
    parts = list(range(len(song.parts)))
    if task == "infill" and len(song.bars) < 2:
        return song, 0, "compose"
    if len(parts) == 1 or task == "compose" or (task == "infill" and rng.random() < 0.5):
        return song, 0, task if task == "infill" else "compose"
    player = song.parts.index(song.lead) if song.lead and rng.random() < 0.65 else rng.choice(parts)
    if task == "live":
        return song.select([*(part for part in parts if part != player), player]), 0, task
    alone = task == "accompany" and rng.random() < 0.55
    given = [player] if alone else sorted(rng.sample(parts, rng.randint(1, len(parts) - 1)))
    return song.select(given + [part for part in parts if part not in given]), len(given), task
