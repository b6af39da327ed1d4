"""Every speed figure, in one run: python -m benchmarks.speed --help"""

import argparse
import os
from importlib import import_module
from pathlib import Path

from textmusic.publishing.results import markdown

# Each section's arguments. Those that report memory come first, since a child process inherits its
# parent's peak.
SECTIONS = {
    "start": [],
    "growth": [],
    "features": [],
    "songs": ["released"],
    "live": [],
    "studio": [],
    "engines": [],
    "interfaces": [],
    "large": [],
    "quantization": ["data"],
    "training": ["midi", "released"],
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.speed")
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=SECTIONS)
    parser.add_argument("--data", nargs="+", type=Path, help="prepared folders")
    parser.add_argument("--midi", type=Path, help="a folder of 64 MIDI songs or more")
    parser.add_argument("--released", type=Path, help="a checkout of version 0.1.0")
    arguments = parser.parse_args()
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    for name, needs in SECTIONS.items():
        if name not in arguments.only:
            continue
        if absent := [need for need in needs if getattr(arguments, need) is None]:
            print(f"## {name}\n\nThis needs --{absent[0]}.\n")
            continue
        section = getattr(import_module(f".{name}", __package__), name)
        rows = section(*(getattr(arguments, need) for need in needs))
        print(f"## {name}\n\n{markdown(rows)}\n", flush=True)


if __name__ == "__main__":
    main()
