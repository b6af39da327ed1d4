"""Whole commands, beside importing the libraries that they need."""

import os
import subprocess
import sys
import time
from tempfile import TemporaryDirectory

OURS = "import textmusic.core.onnx_scorer, platformdirs, safetensors.numpy, tokenizers"
GENERATE = ["-m", "textmusic", "generate", "--seed", "0", "-o", "out.abc"]
COMMANDS = {
    "Importing what `generate` needs": ["-c", OURS],
    "`textmusic --help`": ["-m", "textmusic", "--help"],
    "`generate`, one bar": [*GENERATE, "a jig", "--bars", "1"],
    "`generate`, a jig": [*GENERATE, "a jig"],
    "Importing what the transformers interfaces need": ["-c", "from transformers import BertModel"],
}


def _run(arguments: list[str], folder: str) -> tuple[float, float]:
    """With Python's bytecode cache on, as it is after an ordinary install."""
    env = {"TEXTMUSIC_CACHE": folder, "PYTHONPYCACHEPREFIX": folder, "PYTHONDONTWRITEBYTECODE": ""}
    started, command = time.perf_counter(), [sys.executable, *arguments]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, cwd=folder, env=os.environ | env, **quiet) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert not status, arguments
    return time.perf_counter() - started, usage.ru_maxrss / 1024


def start() -> list[list[str]]:
    with TemporaryDirectory() as folder:
        first = _run(COMMANDS["`generate`, a jig"], folder)
        costs = {
            name: min(_run(words, folder) for _ in range(3)) for name, words in COMMANDS.items()
        }
    costs["`generate`, a jig, the first time"] = first
    rows = ([name, f"{seconds:.2f}", f"{peak:.0f}"] for name, (seconds, peak) in costs.items())
    return [["Command", "Seconds", "Peak memory, MB"], *rows]
