"""Seconds and notes for an arrangement of each prompt, on any commit: compose.py PROMPT..."""

import json
import sys
import time

from textmusic import Composer

composer, results = Composer.load("midi"), []
composer.compose("a warm-up", bars=24, seed=0)
for seed, prompt in enumerate(sys.argv[1:]):
    started = time.perf_counter()
    piece = composer.compose(prompt, seed=seed)
    seconds = time.perf_counter() - started
    results.append([seconds, sum(len(track.notes) for track in piece.performance.tracks)])
print(json.dumps(results))
