"""Held-out loss under the fast engine, read a few tokens a step as in composing, and in fp32."""

from pathlib import Path

import numpy as np
from scipy.special import log_softmax

from textmusic import Composer
from textmusic.core.scoring import Feed
from textmusic.data.store import Prepared
from textmusic.engine.pytorch import TorchEngine
from textmusic.training.setup import examples_class
from textmusic.training.validation import mean_loss

STEP = 4


def quantization(folders: list[Path], pieces: int = 40) -> list[list[str]]:
    rows = [["Model", "Tokens", "Loss in fp32", "In int8", "Rise"]]
    for data in map(Prepared, folders):
        model = Composer.load(data.music_format, "onnx").model
        examples = examples_class(model.music_format)(
            data.rows("validation"), model.vocabulary, model.context_size
        ).held_out(pieces)
        nats = []
        for ids, caption, *_ in examples:
            scorer = model.engine.scorer([caption], guided=True)
            for start in range(0, len(ids) - 1, STEP):
                targets = ids[start + 1 : start + STEP + 1]
                [logits] = scorer.advance({0: Feed(start, ids[start : start + len(targets)], 0)})
                nats += [*-log_softmax(logits[0], -1)[range(len(targets)), targets]]
        plain = TorchEngine(model.folder)
        exact, fast = mean_loss(plain.model, plain.text_tokenizer, examples), np.mean(nats)
        cells = (f"{len(nats):,}", f"{exact:.4f}", f"{fast:.4f}", f"{fast / exact - 1:.2%}")
        rows.append([model.music_format, *cells])
    return rows
