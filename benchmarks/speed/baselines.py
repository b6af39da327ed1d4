"""Other ways to decode, on a network of our shape with random weights.

A piece has two rows, as guidance needs, unless said otherwise. None applies guidance or a grammar.
"""

import time
from collections.abc import Callable
from itertools import product
from pathlib import Path
from typing import Any

import torch
from ctranslate2.converters.transformers import BartLoader
from transformers import BartConfig, BartForConditionalGeneration

from textmusic.core.configuration_textmusic import TextMusicConfig
from textmusic.core.cores import usable_cores

from .checkouts import OURS, run_in

CAPTION = torch.arange(5, 25).expand(2, -1)
CORES = usable_cores()


def network(model: Path, encoder_layers: int = 1) -> Any:
    """One encoder layer unless more are asked for, which only flatters a baseline."""
    config = TextMusicConfig.from_pretrained(model)
    sizes = {"attention_heads": config.num_attention_heads, "ffn_dim": config.intermediate_size}
    sizes = {f"{side}_{name}": n for side in ("encoder", "decoder") for name, n in sizes.items()}
    sizes |= {"encoder_layers": encoder_layers, "decoder_layers": config.num_hidden_layers}
    shape = BartConfig(vocab_size=config.vocab_size, d_model=config.hidden_size, **sizes)
    shape.normalize_before = False
    return BartForConditionalGeneration(shape).eval()


def _rate(decode: Callable[[int], object], tokens: int) -> float:
    decode(4)
    started = time.perf_counter()
    decode(tokens)
    return tokens / (time.perf_counter() - started)


class CTranslate2:
    """At its best of int8 and fp32, on one core or all, in batches of two pieces or more."""

    def __init__(self, model: Any, folder: Path) -> None:
        loader, names = BartLoader(), [str(n) for n in range(model.config.vocab_size)]
        spec = loader.get_model_spec(model)
        loader.set_vocabulary(spec, names)
        spec.config.bos_token = spec.config.decoder_start_token = "0"
        spec.config.eos_token, spec.config.unk_token = "2", "3"
        spec.validate()
        spec.optimize()
        folder.mkdir()
        spec.save(str(folder))
        self.folder, self.best = folder, dict[tuple[int, int], list[tuple[Any, ...]]]()

    def rate(self, pieces: int, rows: int, steps: int) -> float:
        """Tokens a second. The first time tries every setting, and later ones the best two."""
        sharing = {(1, 1, 1), (1, CORES, 1)}  # workers, threads and batches
        if pieces > 1:
            sharing = {(1, CORES, 1), (CORES, 1, CORES), (CORES, 1, pieces // 2)}
        every = [(kind, *own) for kind, own in product(("int8", "float32"), sharing)]
        script, sizes = "ctranslate2_rates.py", (pieces * rows, steps)
        rates = {
            setting: pieces * run_in(OURS, script, self.folder, *setting, *sizes)
            for setting in self.best.get((pieces, rows), every)
        }
        self.best[pieces, rows] = sorted(rates, key=rates.__getitem__)[-2:]
        return max(rates.values())


def generate_rate(model: Any, tokens: int) -> float:
    """transformers' own."""

    def decode(count: int) -> None:
        lengths = {"min_new_tokens": count, "max_new_tokens": count}
        model.generate(CAPTION, do_sample=True, top_p=0.95, top_k=0, num_beams=1, **lengths)

    return _rate(decode, tokens)


@torch.no_grad()
def wu_and_sun_rate(model: Any, tokens: int) -> float:
    """The published loop: the whole model, encoder included, on all tokens so far for each one."""

    def decode(count: int) -> None:
        ids = torch.full((2, 1), 2)
        for _ in range(count):
            logits = model(CAPTION, decoder_input_ids=ids, use_cache=False).logits[:, -1]
            ids = torch.cat([ids, torch.multinomial(logits.softmax(-1), 1)], 1)

    return _rate(decode, tokens)
