"""The tokenizers for tunes: ABC text to ids, and ids to ABC text."""

from typing import Any

from .abc_encoding import sheet_tokens
from .abc_normalize import normalize
from .abc_reader import read_tune
from .tokenization_textmusic import MusicTokenizer
from .vocabulary import END_ID, PAD_ID, START_ID, token_name


class AbcTokenizer(MusicTokenizer):
    """Encodes a tune's melody, chord symbols and ornaments in normal form, without its words."""

    music_format = "abc"

    def _tokenize(self, text: str, **_: Any) -> list[str]:
        tokens = sheet_tokens(normalize(read_tune(text), shortest=1))
        return [token_name(token) for token in tokens if token in self.vocabulary.ids]

    def _decode(self, token_ids: Any, *_: Any, **__: Any) -> str:
        """A whole tune as ABC, and anything less, such as a streamer has, as its tokens' names."""
        listed = [token_ids] if isinstance(token_ids, int) else token_ids
        ids = [index for index in listed if index > PAD_ID]
        if self._is_whole(ids):
            return str(self.decode_music(ids))
        return " ".join(self.names[index] for index in ids)

    def _is_whole(self, ids: list[int]) -> bool:
        return ids[:1] == [START_ID] and ids[-1] == END_ID


class CharacterTokenizer(AbcTokenizer):
    """Encodes ABC as it is typed, a character or a common notation at a time."""

    music_format = "characters"

    def _tokenize(self, text: str, **_: Any) -> list[str]:
        return [self.names[index] for index in self.vocabulary.sequence(text)]  # type: ignore[attr-defined]

    def _is_whole(self, ids: list[int]) -> bool:
        """Text may stop anywhere."""
        return ids[:1] in ([START_ID], [END_ID])


class SubwordTokenizer(CharacterTokenizer):
    music_format = "subwords"


AbcTokenizer.register_for_auto_class()
CharacterTokenizer.register_for_auto_class()
SubwordTokenizer.register_for_auto_class()
