"""Other ways to decode, on a network of our shape with random weights.

Each decodes two rows, as guidance needs, but applies neither guidance nor a grammar.
"""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from itertools import product
from tempfile import TemporaryDirectory
from typing import Any

import torch
from ctranslate2.converters.transformers import BartLoader
from transformers import BartConfig, BartForConditionalGeneration

CAPTION = torch.arange(5, 25).expand(2, -1)
THREADS = sorted({1, os.cpu_count() or 1})
# In a process without PyTorch, whose threads would compete with its own.
_CTRANSLATE2 = """
import sys, time
sys.modules["torch"] = sys.modules["transformers"] = None
import ctranslate2
folder, kind, threads, tokens = sys.argv[1:]
engine = ctranslate2.Translator(folder, compute_type=kind, intra_threads=int(threads))
for count in (4, int(tokens)):
    lengths = dict(min_decoding_length=count, max_decoding_length=count)
    started = time.perf_counter()
    first, _ = engine.translate_batch([list(map(str, range(5, 25)))] * 2, beam_size=1, **lengths)
print(len(first.hypotheses[0]) / (time.perf_counter() - started))
"""


def network(config: Any, encoder_layers: int = 1) -> Any:
    """One encoder layer unless more are asked for, which only flatters a baseline."""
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


def ctranslate2_rates(model: Any, tokens: int) -> dict[str, float]:
    loader, names = BartLoader(), [str(n) for n in range(model.config.vocab_size)]
    spec = loader.get_model_spec(model)
    loader.set_vocabulary(spec, names)
    spec.config.bos_token = spec.config.decoder_start_token = "0"
    spec.config.eos_token, spec.config.unk_token = "2", "3"
    spec.validate()
    spec.optimize()
    rates = {}
    with TemporaryDirectory() as folder:
        spec.save(folder)
        for kind, threads in product(("int8", "float32"), THREADS):
            command = [sys.executable, "-c", _CTRANSLATE2, folder, kind, str(threads), str(tokens)]
            said = subprocess.check_output(command)
            rates[f"{kind}, {threads} threads"] = float(said)
    return rates


def transformers_rates(model: Any, tokens: int) -> dict[str, float]:
    def decode(count: int) -> None:
        lengths = {"min_new_tokens": count, "max_new_tokens": count}
        model.generate(CAPTION, do_sample=True, top_p=0.95, top_k=0, num_beams=1, **lengths)

    rates = {}
    for threads in THREADS:
        torch.set_num_threads(threads)
        rates[f"fp32, {threads} threads"] = _rate(decode, tokens)
    return rates


@torch.no_grad()
def wu_and_sun_rates(model: Any, tokens: int) -> dict[str, float]:
    """The published loop: the whole model, encoder included, on all tokens so far for each one."""

    def decode(count: int) -> None:
        ids = torch.full((2, 1), 2)
        for _ in range(count):
            logits = model(CAPTION, decoder_input_ids=ids, use_cache=False).logits[:, -1]
            ids = torch.cat([ids, torch.multinomial(logits.softmax(-1), 1)], 1)

    torch.set_num_threads(THREADS[-1])
    return {f"fp32, {THREADS[-1]} threads": _rate(decode, tokens)}
