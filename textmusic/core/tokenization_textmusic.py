"""What the music tokenizers share: a transformers tokenizer over a `Vocabulary`."""

import json
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from transformers import PreTrainedTokenizer

from .formats import FORMATS, load_vocabulary
from .grammar import Grammar
from .request import Request
from .vocabulary import PAD_ID, Vocabulary, token_name


class MusicTokenizer(PreTrainedTokenizer):
    """`decode_music` gives the contents of a file, and `grammar` a rule for writing one."""

    music_format: str
    vocab_files_names = {"vocab_file": "vocab.json"}  # noqa: RUF012
    model_input_names = ["input_ids"]  # noqa: RUF012

    def __init__(
        self, vocab_file: str | None = None, vocabulary: Vocabulary | None = None, **kwargs: Any
    ) -> None:
        self.format = FORMATS[self.music_format]
        self.vocabulary = vocabulary or load_vocabulary(self.music_format, Path(vocab_file or ""))
        self.names = [token_name(token) for token in self.vocabulary.tokens]
        self.numbers = {name: index for index, name in enumerate(self.names)}
        special = {"pad_token": "pad", "bos_token": "start", "eos_token": "end"}
        super().__init__(**special | kwargs | {"split_special_tokens": True})

    @property
    def vocab_size(self) -> int:
        return len(self.names)

    def get_vocab(self) -> dict[str, int]:
        return dict(self.numbers)

    def _convert_token_to_id(self, token: str) -> int:
        return self.numbers[token]

    def _convert_id_to_token(self, index: int) -> str:
        return self.names[index]

    def build_inputs_with_special_tokens(
        self, token_ids_0: list[int], token_ids_1: Any = None
    ) -> list[int]:
        return token_ids_0

    def decode_music(self, ids: Sequence[int], quantize: bool | None = None) -> str | bytes:
        """ABC text, or the bytes of a MIDI file."""
        unpadded = [index for index in ids if index != PAD_ID]
        return self.format.render_played(self.format.decode(self.vocabulary, unpadded), quantize)

    def grammar(self, request: Request) -> Callable[[int], Grammar[Any]]:
        """Makes a fresh grammar, given the model's context size."""
        return partial(self.format.grammar, self.vocabulary, request)

    def save_vocabulary(
        self, save_directory: str, filename_prefix: str | None = None
    ) -> tuple[str]:
        path = Path(
            save_directory, f"{filename_prefix}-vocab.json" if filename_prefix else "vocab.json"
        )
        path.write_text(json.dumps(self.numbers, indent=0), "utf-8")
        return (str(path),)
