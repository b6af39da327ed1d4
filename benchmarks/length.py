"""Time a bar and peak memory, for short and long arrangements: python benchmarks/length.py

Each length runs in a fresh process. It needs the `resource` module, so not Windows.
"""

import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from textmusic import Composer

PROMPT = "soul at 120 BPM in 4/4: piano, guitar, sax, bass and drums"
BARS_IN_ALL = 400


def measure(bars: int) -> tuple[float, float]:
    """Milliseconds a bar, and the peak of resident memory in megabytes."""
    composer, count = Composer.load("midi"), BARS_IN_ALL // bars
    composer.compose(PROMPT, bars=2, seed=0)
    start = time.perf_counter()
    for seed in range(count):
        composer.compose(PROMPT, bars=bars, seed=seed)
    milliseconds = 1000 * (time.perf_counter() - start) / (count * bars)
    return milliseconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main() -> None:
    results = {}
    for bars in (32, 200):
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            results[bars] = pool.submit(measure, bars).result()
        print(f"{bars} bars: {results[bars][0]:.0f} ms a bar, {results[bars][1]:.0f} MB")
    time_ratio, memory_ratio = (long / short for short, long in zip(*results.values(), strict=True))
    print(f"200 bars over 32: time a bar {time_ratio:.2f}, memory {memory_ratio:.2f}")


if __name__ == "__main__":
    main()
