"""Three-minute songs, beside the released commit's."""

from pathlib import Path

import numpy as np

from .checkouts import OURS, run_in
from .prompts import FULL_BAND, PROMPTS

SONGS = [*PROMPTS["midi"], FULL_BAND, "a soul ballad in F minor"]
SEEDS = 2


def songs(released: Path) -> list[list[str]]:
    prompts = [f"{prompt}, 3 minutes" for prompt in SONGS] * SEEDS
    runs = (run_in(each, "compose.py", *prompts) for each in (released, OURS))
    then, now = (np.reshape(own, (SEEDS, len(SONGS), 2)).mean(0) for own in runs)
    rows = [["Prompt", "Released, seconds", "Notes", "Now, seconds", "Notes", "Share of the time"]]
    results = [*zip(SONGS, then, now, strict=True), ("Mean", then.mean(0), now.mean(0))]
    for name, old, new in results:
        cells = [text for own in (old, new) for text in (f"{own[0]:.2f}", f"{own[1]:,.0f}")]
        rows.append([name, *cells, f"{new[0] / old[0]:.2f}"])
    return rows
