"""Songs in the thesis's REMI+, as examples of composing."""

import json
from random import Random

from ..captions.song import song_caption
from ..core.midi_song import Song
from ..core.midi_thesis import BAR, OPENING, REMI_TOKENS, RemiVocabulary, remi_words, unpack_remi
from ..core.vocabulary import END_ID, Vocabulary
from ..data.store import Row, Rows
from .examples import Example, Examples

OPENING_SHARE = 0.3
_BPE_SONGS, _BPE_EVENTS = 2000, 4000


class RemiExamples(Examples):
    @staticmethod
    def new_vocabulary(rows: Rows, size: int) -> Vocabulary:
        chosen = rows.take(Random(0).sample(range(len(rows)), min(_BPE_SONGS, len(rows))))
        words = (
            word for row in chosen for word in remi_words(unpack_remi(row.data)[0][:_BPE_EVENTS])
        )
        return RemiVocabulary.learn(REMI_TOKENS, words, size)

    def _draw(self, row: Row, rng: Random, plain: bool) -> Example:
        events, packed = unpack_remi(row.data)
        lines = [place for place, event in enumerate(events) if event == BAR[0]]
        start = 0 if plain or rng.random() < OPENING_SHARE else rng.choice(lines)
        ids = self.vocabulary.encode(OPENING)
        for word in remi_words(events[start:]):
            ids += self.vocabulary.merged(word)
            if len(ids) > self.context:
                break
        return Example(
            [*ids, END_ID], song_caption(Song.unpack(packed), json.loads(row.context), rng)
        )
