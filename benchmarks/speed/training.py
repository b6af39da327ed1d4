"""Training's tokens a second on two cores, beside the released commit's."""

from pathlib import Path

from textmusic.data.store import Prepared

from .checkouts import OURS, run_in

TWO_PROCESSES = ["-m", "torch.distributed.run", "--nproc-per-node", "2"]
TWO_PROCESSES += ["--master-addr", "127.0.0.1"]


def _rate(checkout: Path, data: Path, processes: int, *flags: str) -> float:
    launcher, threads = TWO_PROCESSES if processes == 2 else (), str(2 // processes)
    env = {"OMP_NUM_THREADS": threads, "ACCELERATE_USE_CPU": "true"}
    return run_in(checkout, "train.py", data, *flags, launcher=launcher, **env)


def training(folders: list[Path], released: Path) -> list[list[str]]:
    """Both commits read the first folder, so the released one has to have prepared it."""
    data = folders[0]
    rates = {
        "Released": _rate(released, data, 1),
        "One process": _rate(OURS, data, 1),
        "Two processes, `--compile`": _rate(OURS, data, 2, "--compile"),
    }
    rows = [[name, f"{n:,.0f}", f"{n / rates['Released']:.2f}"] for name, n in rates.items()]
    return [[f"Training {Prepared(data).music_format}", "Tokens a second", "Times as fast"], *rows]
