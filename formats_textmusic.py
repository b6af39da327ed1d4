"""Each music format's vocabulary, grammar and decoder, by the name that a config gives."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from .encoding_abc import AbcVocabulary
from .encoding_remi import SongVocabulary, decode_song
from .grammar_abc import TuneWriter
from .grammar_remi import SongWriter
from .notation_abc import sheet_text
from .performance_midi import Performance
from .request_textmusic import Request
from .text_abc import CharacterVocabulary, SubwordVocabulary, TextWriter
from .thesis_remi import RemiVocabulary, RemiWriter, play_remi
from .vocabulary_textmusic import Token, Vocabulary, parse_token
from .writer_textmusic import Writer


class MusicFormat(NamedTuple):
    kind: str  # of piece: "abc" or "midi". Only the format of that name streams and edits.
    vocabulary: Callable[[Sequence[Token]], Vocabulary]
    writer: Callable[
        [Any, Request, int], Writer[Any]
    ]  # from a vocabulary, request and context size
    decode: Callable[[Any, Sequence[int]], Any]  # from a vocabulary and ids, to what a writer makes
    render: Callable[[Any], str | bytes]  # from that, to the contents of a file


FORMATS = {
    "abc": MusicFormat(
        "abc",
        AbcVocabulary,
        lambda vocabulary, request, _: TuneWriter(vocabulary, request),
        lambda vocabulary, ids: TuneWriter(vocabulary, replaying=True).replay(ids),
        sheet_text,
    ),
    "midi": MusicFormat(
        "midi", SongVocabulary, SongWriter, decode_song, lambda song: song.perform().to_midi()
    ),
    "remi": MusicFormat("midi", RemiVocabulary, RemiWriter, play_remi, Performance.to_midi),
    **{
        name: MusicFormat("abc", kind, TextWriter, kind.text, "X:1\n{}\n".format)
        for name, kind in (("characters", CharacterVocabulary), ("subwords", SubwordVocabulary))
    },
}


def load_vocabulary(music_format: str, path: Path) -> Vocabulary:
    ids = json.loads(path.read_text("utf-8"))
    return FORMATS[music_format].vocabulary(
        [parse_token(name) for name in sorted(ids, key=ids.get)]
    )
