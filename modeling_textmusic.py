"""The model. Its source is in `textmusic/core`, with the rest of the remote code."""

from textmusic.core.modeling_textmusic import TextMusicForConditionalGeneration

__all__ = ["TextMusicForConditionalGeneration"]
