"""A model's card: what a run writes, and the results that `eval.py` adds to any card."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from html import escape
from pathlib import Path

from ..core.formats import FORMATS
from ..files import write_atomically
from .record import read_runs
from .results import Result, table

EVALUATION = "evaluation.json"
FORMAT_VERSION = 1
_OPEN, _CLOSE = "<!-- eval.py writes from here -->", "<!-- to here -->"
_PRODUCTS = {"abc": "tunes in ABC notation", "midi": "multi-track MIDI"}
_CARD = """---
library_name: transformers
pipeline_tag: text-to-audio
tags: [music, textmusic, {music_format}]
---

# A textmusic model

It writes {product} from an English description. Its text encoder is `{encoder}`.

```python
from transformers import pipeline

pipeline("text-to-music", model="FOLDER_OR_HUB_ID", trust_remote_code=True)("a slow waltz in D")
```

## Training

| Data | Pieces | Tokens | Minutes | Validation loss, nats a token |
|---|---|---|---|---|
{runs}

`training.json` has the settings and the curves. The terms of the data may limit how you can
share this model.
"""


def write_card(folder: Path) -> None:
    config = json.loads((folder / "config.json").read_text("utf-8"))
    runs = (
        f"| {escape(run.data['source']).replace('|', ' ')} | {run.data['pieces']['train']:,} |"
        f" {run.tokens:,} | {run.minutes:.0f} | {run.validation_loss:.3f} |"
        for run in read_runs(folder)
    )
    product = _PRODUCTS[FORMATS[config["music_format"]].kind]
    fields = {
        "music_format": config["music_format"],
        "encoder": config["text_encoder"],
        "product": product,
    }
    write_atomically(folder / "README.md", _CARD.format(runs="\n".join(runs), **fields))
    if (folder / EVALUATION).exists():
        add_results(folder, {}, "")


def add_results(folder: Path, groups: Mapping[str, Sequence[Result]], source: str) -> None:
    """Groups that were measured before, and the rest of the card, stay as they are."""
    path, card = folder / EVALUATION, folder / "README.md"
    known = json.loads(path.read_text("utf-8"))["groups"] if path.exists() else {}
    for name, results in groups.items():
        if results:
            known[name] = {"source": source, "results": [asdict(result) for result in results]}
    write_atomically(path, json.dumps({"format_version": FORMAT_VERSION, "groups": known}) + "\n")
    tables = (
        f"### {name.capitalize()}\n\n{escape(group['source'])}.\n\n"
        + table([Result(**row) for row in group["results"]])
        for name, group in known.items()
    )
    section = "\n\n".join([_OPEN, "## Evaluation", *tables, _CLOSE])
    text = card.read_text("utf-8") if card.exists() else ""
    text, found = re.subn(f"(?s){_OPEN}.*{_CLOSE}", lambda _: section, text)
    write_atomically(card, text if found else f"{text}\n{section}\n")
