"""Each music format's vocabulary, grammar and decoder, by the name that a config gives."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from .abc_encoding import AbcVocabulary
from .abc_grammar import TuneGrammar
from .abc_notation import sheet_text
from .abc_text import CharacterVocabulary, SubwordVocabulary, TextGrammar
from .grammar import Grammar
from .midi_encoding import SongVocabulary, decode_song
from .midi_grammar import SongGrammar
from .midi_performance import Performance
from .midi_thesis import RemiGrammar, RemiVocabulary, play_remi
from .request import Request
from .vocabulary import Token, Vocabulary, parse_token


class MusicFormat(NamedTuple):
    kind: str  # of piece: "abc" or "midi". Only the format of that name streams and edits.
    vocabulary: Callable[[Sequence[Token]], Vocabulary]
    grammar: Callable[
        [Any, Request, int], Grammar[Any]
    ]  # from a vocabulary, request and context size
    decode: Callable[
        [Any, Sequence[int]], Any
    ]  # from a vocabulary and ids, to what a grammar makes
    render: Callable[[Any], str | bytes]  # from that, to the contents of a file


FORMATS = {
    "abc": MusicFormat(
        "abc",
        AbcVocabulary,
        lambda vocabulary, request, _: TuneGrammar(vocabulary, request),
        lambda vocabulary, ids: TuneGrammar(vocabulary, replaying=True).replay(ids),
        sheet_text,
    ),
    "midi": MusicFormat(
        "midi", SongVocabulary, SongGrammar, decode_song, lambda song: song.perform().to_midi()
    ),
    "remi": MusicFormat("midi", RemiVocabulary, RemiGrammar, play_remi, Performance.to_midi),
    **{
        name: MusicFormat("abc", kind, TextGrammar, kind.text, "X:1\n{}\n".format)
        for name, kind in (("characters", CharacterVocabulary), ("subwords", SubwordVocabulary))
    },
}


def load_vocabulary(music_format: str, path: Path) -> Vocabulary:
    ids = json.loads(path.read_text("utf-8"))
    return FORMATS[music_format].vocabulary(
        [parse_token(name) for name in sorted(ids, key=ids.get)]
    )
