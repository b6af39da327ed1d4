"""ABC as plain text, as in Wu & Sun (2022): characters, or BART's own subwords, with no grammar."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from tokenizers import Tokenizer, decoders, models, pre_tokenizers

from .grammar import Grammar, Steps
from .request import Request
from .vocabulary import END, END_ID, PAD, PAD_ID, START, START_ID, Token, Vocabulary

# The paper has 164 tokens, but does not list its common notations. These fill the same room.
COMMON_NOTATIONS = (
    *"|: :| :: || |] [| [1 [2 |1 |2 L: M: K: Q: V: P: (2 (3 (4 (5 (6 ^^ __ // /2 /4 /8".split(),
    *"1/2 1/4 1/8 1/16 2/2 2/4 3/2 3/4 3/8 4/4 5/4 5/8 6/4 6/8 7/8 9/8 12/8 12 16".split(),
    *"dor phr lyd mix loc maj dim aug sus add m6 m7 m9 b5 b9 #5 #9 clef= none".split(),
)
_CHARACTERS = ("\n", *map(chr, range(32, 127)))
CHARACTER_TOKENS: list[Token] = [PAD, START, END]
CHARACTER_TOKENS += [("text", text) for text in (*_CHARACTERS, *COMMON_NOTATIONS)]


def bare_tune(text: str) -> str:
    """A tune as the paper's data has it, without its number, titles and type."""
    return re.sub(r"(?m)^[XTR]:.*\n", "", text).strip()


class CharacterVocabulary(Vocabulary):
    opening: tuple[int, ...] = (START_ID,)

    @cached_property
    def _symbol(self) -> re.Pattern[str]:
        return re.compile("|".join(map(re.escape, sorted(self.values["text"], key=len)[::-1])))

    def text_ids(self, text: str) -> list[int]:
        return [self.ids["text", symbol] for symbol in self._symbol.findall(text)]

    def text(self, ids: Sequence[int]) -> str:
        return "".join(self.tokens[index][1] or "" for index in ids)

    def sequence(self, text: str) -> list[int]:
        return [*self.opening, *self.text_ids(bare_tune(text)), END_ID]


class SubwordVocabulary(CharacterVocabulary):
    """BART's tokens under BART's ids. A merge is stored with its rank and its two halves."""

    opening = (END_ID, PAD_ID)  # </s> and <s>, with which BART starts

    @classmethod
    def of(cls, model: dict[str, Any]) -> "SubwordVocabulary":
        """From the "model" of a byte-level BPE's `tokenizer.json`."""
        merges = {a + b: (rank, a, b) for rank, (a, b) in enumerate(model["merges"])}
        texts = sorted(model["vocab"], key=model["vocab"].get)[3:]
        tokens = [("merge", merges[text]) if text in merges else ("text", text) for text in texts]
        return cls([PAD, START, END, *tokens])

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        texts = {
            value if kind == "text" else value[1] + value[2]: index
            for index, (kind, value) in enumerate(self.tokens)
            if value is not None
        }
        tokenizer = Tokenizer(models.BPE(texts, [m[1:] for m in sorted(self.values["merge"])]))
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        tokenizer.decoder = decoders.ByteLevel()
        return tokenizer

    def text_ids(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text).ids)

    def text(self, ids: Sequence[int]) -> str:
        return str(self._tokenizer.decode([index for index in ids if index > END_ID]))


class TextGrammar(Grammar[str]):
    """Enforces nothing. It stops at the end token, or when the context is full."""

    vocabulary: CharacterVocabulary

    def __init__(self, vocabulary: CharacterVocabulary, _: Request, context_size: int) -> None:
        super().__init__(vocabulary)
        self.budget = self.context_size = context_size

    def write(self) -> Steps[str]:
        self.put_ids(list(self.vocabulary.opening))
        yield from self.write_freely(
            min(self.budget, self.context_size), ~self.vocabulary.only(PAD, START)
        )
        return self.vocabulary.text(self.output)
