"""The tokenizer for tunes. Its source is in `textmusic/core`, with the rest of the remote code."""

from textmusic.core.tokenization_abc import AbcTokenizer

__all__ = ["AbcTokenizer"]
