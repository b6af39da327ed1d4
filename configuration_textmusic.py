"""The configuration. Its source is in `textmusic/core`, with the rest of the remote code."""

from textmusic.core.configuration_textmusic import TextMusicConfig

__all__ = ["TextMusicConfig"]
