"""Each music format's vocabulary, grammar and decoder, by the name that a config gives."""

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from .abc_encoding import AbcVocabulary
from .abc_grammar import TuneGrammar
from .abc_notation import sheet_text, tune_text
from .abc_ornaments import tidy_slurs
from .abc_score import Tune, Voice
from .abc_text import CharacterVocabulary, SubwordVocabulary, TextGrammar
from .grammar import Grammar
from .midi_encoding import SongVocabulary, decode_song
from .midi_grammar import SongGrammar
from .midi_recording import record
from .midi_song import Song
from .midi_thesis import RemiGrammar, RemiVocabulary, play_remi, unpack_remi
from .prompt_caption import encoder_text
from .prompt_title import title_for, with_heading
from .request import Request
from .vocabulary import Vocabulary, parse_token


class MusicFormat(ABC):
    """One way to write music as tokens. Networks see only the ids.

    Attributes:
        kind: Of the pieces that it makes: "abc" or "midi".
        data_format: Of the prepared data that it trains on.
        notated: Whether its pieces are ABC text, and not performances.
        edits: Whether its grammar works bar by bar, as streaming and editing need. The papers'
            own tokens do not.
    """

    kind: str
    data_format: str
    vocabulary: type[Vocabulary]
    notated = False
    edits = False
    follows_plans = False
    writes_sets = False

    @abstractmethod
    def grammar(self, vocabulary: Any, request: Request, context_size: int) -> Grammar[Any]:
        """What may come next in a piece that meets `request`."""

    @abstractmethod
    def decode(self, vocabulary: Any, ids: Sequence[int]) -> Any:
        """The music that the grammar makes of these ids."""

    @abstractmethod
    def render(self, music: Any) -> str | bytes:
        """The contents of a file that holds the music."""

    def render_played(self, music: Any, quantize: bool | None) -> str | bytes:
        """The same, for a format whose music is played by a band, on the grid or not."""
        return self.render(music)

    def caption(self, prompt: str) -> str:
        """What the text encoder reads of a prompt."""
        return prompt

    def content(self, music: Any) -> str | bytes | Song:
        """What a piece keeps of the music: its file, unless that would lose something."""
        return self.render(music)

    def titled(self, content: Any, prompt: str) -> Any:
        """The `content`, or the file, with a title from its prompt if it has a place for one."""
        return content

    def stored_song(self, data: bytes) -> Song:
        """The song in a row of its prepared data, unless it is `notated`."""
        return Song.unpack(data)

    def bar_content(self, grammar: Any, bar: Any) -> str | Song:
        """The same, of one bar that `grammar` has just written. Only a format that `edits` can."""
        raise NotImplementedError


class TuneFormat(MusicFormat):
    kind = data_format = "abc"
    vocabulary = AbcVocabulary
    notated = edits = writes_sets = True

    def grammar(self, vocabulary: Any, request: Request, context_size: int) -> Grammar[Any]:
        return TuneGrammar(vocabulary, request)

    def decode(self, vocabulary: Any, ids: Sequence[int]) -> Any:
        return TuneGrammar(vocabulary, replaying=True).replay(ids)

    def render(self, music: Any) -> str:
        return sheet_text(music)

    def titled(self, content: str, prompt: str) -> str:
        return with_heading(content, prompt)

    def bar_content(self, grammar: Any, bar: Any) -> str:
        tempo = grammar.sheet.tempo * float(grammar.sheet.meter.pulse)
        alone = replace(bar, tempo=tempo, notes=[replace(note) for note in bar.notes])
        tidy_slurs([alone])
        return tune_text(Tune([Voice([alone])]))


class SongFormat(MusicFormat):
    kind = data_format = "midi"
    vocabulary = SongVocabulary
    edits = follows_plans = True

    def grammar(self, vocabulary: Any, request: Request, context_size: int) -> Grammar[Any]:
        return SongGrammar(vocabulary, request, context_size)

    def decode(self, vocabulary: Any, ids: Sequence[int]) -> Song:
        return decode_song(vocabulary, ids)

    def render(self, music: Song) -> bytes:
        return self.render_played(music, None)

    def render_played(self, music: Song, quantize: bool | None) -> bytes:
        return record(music, quantize).to_midi()

    def caption(self, prompt: str) -> str:
        return encoder_text(prompt)

    def content(self, music: Song) -> Song:
        return music

    def titled(self, content: Song | bytes, prompt: str) -> Song | bytes:
        return replace(content, title=title_for(prompt)) if isinstance(content, Song) else content

    def bar_content(self, grammar: Any, bar: Any) -> Song:
        return replace(grammar.window.song, bars=[bar], sections=[], loop=False)


class RemiFormat(MusicFormat):
    """The REMI+ tokens of Miles (2023)."""

    kind, data_format = "midi", "remi"
    vocabulary = RemiVocabulary

    def grammar(self, vocabulary: Any, request: Request, context_size: int) -> Grammar[Any]:
        return RemiGrammar(vocabulary, request, context_size)

    def decode(self, vocabulary: Any, ids: Sequence[int]) -> Any:
        return play_remi(vocabulary, ids)

    def render(self, music: Any) -> bytes:
        return music.to_midi()

    def stored_song(self, data: bytes) -> Song:
        return Song.unpack(unpack_remi(data)[1])


class TextFormat(MusicFormat):
    """ABC as plain text, as in Wu and Sun (2023). What it writes may not parse."""

    kind = data_format = "abc"
    notated = True

    def __init__(self, vocabulary: type[Vocabulary]) -> None:
        self.vocabulary = vocabulary

    def grammar(self, vocabulary: Any, request: Request, context_size: int) -> Grammar[Any]:
        return TextGrammar(vocabulary, request, context_size)

    def decode(self, vocabulary: Any, ids: Sequence[int]) -> str:
        return vocabulary.text(ids)

    def render(self, music: str) -> str:
        return f"X:1\n{music}\n"


FORMATS: dict[str, MusicFormat] = {
    "abc": TuneFormat(),
    "midi": SongFormat(),
    "remi": RemiFormat(),
    "characters": TextFormat(CharacterVocabulary),
    "subwords": TextFormat(SubwordVocabulary),
}


def load_vocabulary(music_format: str, path: Path) -> Vocabulary:
    ids = json.loads(path.read_text("utf-8"))
    tokens = [parse_token(name) for name in sorted(ids, key=ids.get)]
    return FORMATS[music_format].vocabulary(tokens)
