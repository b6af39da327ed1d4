"""The model card of a user's own run."""

import json
from html import escape
from pathlib import Path

from .files import write_atomically
from .training.record import read_runs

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
    product = "tunes in ABC notation" if config["music_format"] == "abc" else "multi-track MIDI"
    fields = {
        "music_format": config["music_format"],
        "encoder": config["text_encoder"],
        "product": product,
    }
    write_atomically(folder / "README.md", _CARD.format(runs="\n".join(runs), **fields))
