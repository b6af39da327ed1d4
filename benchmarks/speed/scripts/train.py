"""Training's tokens a second after its first steps, on any commit: train.py PREPARED [--compile]"""

import json
import sys
import time
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from textmusic.data.store import Prepared
from textmusic.training.options import settle
from textmusic.training.trainer import Trainer

WARM_UP, STEPS = 2, 6

data = Prepared(Path(sys.argv[1]))
with TemporaryDirectory() as output:
    given = {"data": "", "output": output, "start": data.music_format, "validation_examples": 1}
    given |= {"batches_a_step": 4, "compile": "--compile" in sys.argv}
    trainer = Trainer(settle(given, data.music_format, False), data)
    steps = list(islice(trainer.stream, WARM_UP + STEPS))
    for step in steps[:WARM_UP]:
        trainer._step(step)
    tokens, started = trainer.run.tokens, time.perf_counter()
    for step in steps[WARM_UP:]:
        trainer._step(step)
    rate = (trainer.run.tokens - tokens) / (time.perf_counter() - started)
    if trainer.accelerator.is_main_process:
        print(json.dumps(rate))
