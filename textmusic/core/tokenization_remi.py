"""The tokenizers for arrangements: ids to the bytes of a MIDI file."""

import re
from typing import Any

from .tokenization_textmusic import MusicTokenizer


class SongTokenizer(MusicTokenizer):
    """REMI+'s events part by part, as the bundled model writes them.

    Encoding a MIDI file takes analysis of its grid, key and chords, which `textmusic prepare` does.
    Here, text is token names with spaces between them.
    """

    music_format = "midi"

    def _tokenize(self, text: str, **_: Any) -> list[str]:
        return re.findall(r'(?:"[^"]*"|\S)+', text)


class RemiTokenizer(SongTokenizer):
    """REMI+ in time order, with the thesis's settings."""

    music_format = "remi"


SongTokenizer.register_for_auto_class()
RemiTokenizer.register_for_auto_class()
