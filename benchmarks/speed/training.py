"""Training's arithmetic a second, against this machine's rate in one large matrix product.

Only the decoder's own products count: six operations for each weight, and the causal half of
attention. Padding, the encoder and the optimiser take time, and earn nothing.
"""

import time
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from accelerate.state import AcceleratorState

from textmusic.data.store import Prepared
from textmusic.training.options import settle
from textmusic.training.trainer import Trainer

STEPS = 6


def product_rate(dtype: torch.dtype) -> float:
    matrix, times = torch.randn(2048, 2048).to(dtype), []
    for _ in range(6):
        started = time.perf_counter()
        matrix @ matrix
        times.append(time.perf_counter() - started)
    return 2 * 2048**3 / min(times)


def _rates(data: Prepared, precision: str) -> tuple[float, float]:
    """Tokens and operations a second."""
    with TemporaryDirectory() as output:
        given = {"data": "", "output": output, "precision": precision, "validation_examples": 1}
        trainer = Trainer(
            settle(given | {"start": data.music_format}, data.music_format, False), data
        )
        config, decoder = trainer.built.model.config, trainer.built.model.decoder
        warm, *steps = islice(trainer.stream, STEPS + 1)
        trainer._step(warm)
        started = time.perf_counter()
        for step in steps:
            trainer._step(step)
        seconds = time.perf_counter() - started
        AcceleratorState._reset_state(reset_partial_state=True)
    once = ("embed", "text_in", "text_summary", "text_kv")  # looked up, or once for a caption
    weights = sum(
        p.numel() for n, p in decoder.named_parameters() if not any(f"{k}." in n for k in once)
    )
    lengths = [len(example.ids) - 1 for step in steps for batch in step for example in batch]
    attention = 6 * config.num_hidden_layers * config.hidden_size
    return sum(lengths) / seconds, sum(n * (6 * weights + attention * n) for n in lengths) / seconds


def training(folders: list[Path]) -> list[list[str]]:
    rows = [
        ["Training", "Tokens a second", "GFLOP/s", "Of the fp32 rate", "Of its own type's rate"]
    ]
    peaks = {"fp32": product_rate(torch.float32), "bf16": product_rate(torch.bfloat16)}
    rows += [
        [f"A matrix product in {name}", "", f"{peak / 1e9:.0f}", "", ""]
        for name, peak in peaks.items()
    ]
    for data in map(Prepared, folders):
        for precision, peak in peaks.items():
            tokens, operations = _rates(data, precision)
            shares = (f"{operations / each:.0%}" for each in (peaks["fp32"], peak))
            name = f"{data.music_format}, {precision}, {torch.get_num_threads()} threads"
            rows.append([name, f"{tokens:,.0f}", f"{operations / 1e9:.0f}", *shares])
    return rows
