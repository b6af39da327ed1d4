"""The thesis's captioner: a language model, given a song's tags and a summary of its lyrics."""

import json
from collections.abc import Sequence
from typing import Any

import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer

from ..captions.care import is_bigoted, without_names
from ..core.theory import MusicError
from .splits import Candidate

SUMMARY_TOKENS, CAPTION_TOKENS = 24, 60


class LanguageModel:
    """Any transformers model that follows an instruction: causal, chat or seq2seq."""

    def __init__(self, name: str) -> None:
        try:
            self.seq2seq = AutoConfig.from_pretrained(name).is_encoder_decoder
            self.tokenizer: Any = AutoTokenizer.from_pretrained(name)
            self.model = (
                AutoModelForSeq2SeqLM if self.seq2seq else AutoModelForCausalLM
            ).from_pretrained(name)
        except (OSError, ValueError) as error:
            raise MusicError(
                f"cannot load the captioner {name}: {str(error).splitlines()[0]}"
            ) from error
        self.model.to("cuda" if torch.cuda.is_available() else "cpu")

    def answer(self, instruction: str, tokens: int) -> str:
        if self.tokenizer.chat_template:
            turn = [{"role": "user", "content": instruction}]
            instruction = self.tokenizer.apply_chat_template(
                turn, tokenize=False, add_generation_prompt=True
            )
        inputs = self.tokenizer(instruction, return_tensors="pt", return_token_type_ids=False).to(
            self.model.device
        )
        ids = self.model.generate(
            **inputs, max_new_tokens=tokens, do_sample=False, no_repeat_ngram_size=3
        )[0]
        new = ids if self.seq2seq else ids[inputs["input_ids"].shape[1] :]
        return " ".join(self.tokenizer.decode(new, skip_special_tokens=True).split())


def add_captions(candidates: Sequence[Candidate], name: str, keep_offensive: bool) -> None:
    """Caption the rows that the user has not. The model never sees an artist or a title."""
    model = LanguageModel(name)
    for candidate in candidates:
        row, names = candidate.row, list(candidate.names)
        if row.captions:
            continue
        context = json.loads(row.context)
        theme = context.get("theme", "")
        if len(words := without_names(candidate.words, names)[:1200]) > 80:
            theme = model.answer(
                f"Song lyrics: {words}\nIn a few words, what is this song about?", SUMMARY_TOKENS
            )
        tags = ", ".join([*context.get("genres", []), *context.get("moods", [])])
        facts = f"Tags: {tags}\nSubject: {without_names(theme, names)}\nMusic: {row.caption}"
        caption = model.answer(
            f"{facts}\nDescribe this piece of music in one sentence.", CAPTION_TOKENS
        )
        if (caption := without_names(caption, names)) and (
            keep_offensive or not is_bigoted(caption)
        ):
            row.captions = [caption]
