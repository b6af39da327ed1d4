"""Every speed figure, in one run: python -m benchmarks.speed --data PREPARED ..."""

import argparse
import os
from importlib import import_module
from pathlib import Path

from textmusic.publishing.results import markdown

# Those that report memory come first, since a child process inherits its parent's peak.
SECTIONS = ("start", "features", "live", "engines", "quantization", "training")
NEED_DATA = ("quantization", "training")


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.speed")
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=SECTIONS)
    parser.add_argument(
        "--data",
        nargs="+",
        type=Path,
        default=[],
        help=f"prepared folders, for {' and '.join(NEED_DATA)}",
    )
    arguments = parser.parse_args()
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    for name in sorted(arguments.only, key=SECTIONS.index):
        if name not in NEED_DATA or arguments.data:
            section = getattr(import_module(f".{name}", __package__), name)
            rows = section(arguments.data) if name in NEED_DATA else section()
            print(f"## {name}\n\n{markdown(rows)}\n", flush=True)


if __name__ == "__main__":
    main()
