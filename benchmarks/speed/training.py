"""Training's tokens a second on two cores, beside the released commit's."""

import shutil
import sys
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from .checkouts import OURS, run, run_in

SONGS = 64
TWO_PROCESSES = ["-m", "torch.distributed.run", "--nproc-per-node", "2"]
TWO_PROCESSES += ["--master-addr", "127.0.0.1"]


def _rate(checkout: Path, data: Path, processes: int, *flags: str) -> float:
    launcher, threads = TWO_PROCESSES if processes == 2 else (), str(2 // processes)
    env = {"OMP_NUM_THREADS": threads, "MKL_NUM_THREADS": threads, "ACCELERATE_USE_CPU": "true"}
    rate = run_in(checkout, "train.py", data, *flags, launcher=launcher, **env)
    print(
        f"{checkout.name}, {processes} x {threads} {' '.join(flags)}: {rate:.0f}", file=sys.stderr
    )
    return rate


def training(midi: Path, released: Path) -> list[list[str]]:
    """Each commit prepares the same songs for itself, and goes on from its own weights."""
    with TemporaryDirectory() as scratch:
        raw, old, new = (Path(scratch, name) for name in ("raw", "old", "new"))
        raw.mkdir()
        for number, path in enumerate(Random(0).sample(sorted(midi.rglob("*.mid")), SONGS)):
            shutil.copyfile(path, raw / f"{number}.mid")
        for checkout, data in ((released, old), (OURS, new)):
            run(checkout, ["-m", "textmusic", "prepare", str(raw), "-o", str(data)])
        rates = {
            "Released, two threads": _rate(released, old, 1),
            "Two threads": _rate(OURS, new, 1),
            "Two processes": _rate(OURS, new, 2),
            "Two processes, `--compile`": _rate(OURS, new, 2, "--compile"),
        }
    baseline = rates["Released, two threads"]
    rows = [[name, f"{rate:,.0f}", f"{rate / baseline:.2f}"] for name, rate in rates.items()]
    return [["Training arrangements", "Tokens a second", "Times as fast"], *rows]
