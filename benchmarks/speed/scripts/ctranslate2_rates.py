"""Steps a second: ctranslate2_rates.py MODEL TYPE WORKERS THREADS BATCHES ROWS STEPS"""

import sys
import time

# PyTorch's threads would compete with its own.
sys.modules.update(dict.fromkeys(["torch", "transformers"]))

import ctranslate2  # noqa: E402

folder, kind = sys.argv[1:3]
workers, threads, batches, rows, steps = map(int, sys.argv[3:])
engine = ctranslate2.Translator(
    folder, compute_type=kind, inter_threads=workers, intra_threads=threads
)
captions = [list(map(str, range(5, 25)))] * rows
for count in (4, steps):
    lengths = {"min_decoding_length": count, "max_decoding_length": count}
    started = time.perf_counter()
    results = engine.translate_batch(
        captions, beam_size=1, max_batch_size=-(-rows // batches), **lengths
    )
print(len(results[0].hypotheses[0]) / (time.perf_counter() - started))
