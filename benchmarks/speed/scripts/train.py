"""Training's tokens a second, drawing included, on any commit: train.py PREPARED [--compile]"""

import json
import sys
import time
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from textmusic.data.store import Prepared
from textmusic.training.options import settle
from textmusic.training.trainer import Trainer

STEPS, BATCHES_A_STEP = 6, 4

data, compiled = Prepared(Path(sys.argv[1])), "--compile" in sys.argv
with TemporaryDirectory() as output:
    given = {"data": "", "output": output, "start": data.music_format, "validation_examples": 1}
    given |= {"batches_a_step": BATCHES_A_STEP, "compile": compiled}
    trainer = Trainer(settle(given, data.music_format, False), data)
    started = time.perf_counter()
    pool = trainer.stream._weighted(Random(0))
    drawing = (time.perf_counter() - started) / sum(len(e.ids) - 1 for b in pool for e in b)
    steps = [pool[n * BATCHES_A_STEP : (n + 1) * BATCHES_A_STEP] for n in range(STEPS)]
    for step in steps:  # so that no shape is compiled, or has its kernel chosen, while it is timed
        trainer._step(step)
    tokens, started = trainer.run.tokens, time.perf_counter()
    for step in steps:
        trainer._step(step)
    stepping = (time.perf_counter() - started) / (trainer.run.tokens - tokens)
    if trainer.accelerator.is_main_process:
        print(json.dumps(1 / (drawing + stepping)))
