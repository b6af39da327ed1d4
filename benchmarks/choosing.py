"""Whether other people's words get the model that they ask for, with the other one as the default.

python benchmarks/choosing.py FOLDER_OF_TUNEBOOKS
"""

import json
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from textmusic.composing.choosing import model_for
from textmusic.core.abc_book import split_book
from textmusic.core.abc_fields import plain_text
from textmusic.files import decode_text

PROMPTS = Path(__file__).parent / "prompts"


def rows(name: str) -> list[dict]:
    return [json.loads(line) for line in (PROMPTS / name).read_text("utf-8").splitlines()]


def descriptions(folder: Path) -> Iterator[str]:
    """What a transcriber says that a tune is, and where it is from."""
    for path in sorted(folder.rglob("*.abc")):
        for source in split_book(decode_text(path.read_bytes())):
            fields = {line[0]: line[2:] for line in source.text.splitlines() if line[1:2] == ":"}
            if fields.get("R", "").strip():
                yield plain_text(f"{fields.get('O', '')} {fields['R']}")


def report(name: str, prompts: Iterable[str], right: str) -> None:
    wrong, prompts = "abc" if right == "midi" else "midi", list(prompts)
    led = sum(model_for(prompt, wrong) == right for prompt in prompts)
    misled = sum(model_for(prompt, right) == wrong for prompt in prompts)
    print(f"{name}: {len(prompts):,}, right {led:,}, wrong {misled:,}")


if __name__ == "__main__":
    captions = rows("musiccaps.jsonl")
    bands = [r for r in captions if r["drums"] or r["bass"] or len(r["instruments"]) > 1]
    report("MusicCaps, with drums, bass or two instruments", (r["prompt"] for r in bands), "midi")
    report("tunebooks", descriptions(Path(sys.argv[1])), "abc")
    for kind in ("abc", "midi"):
        own = (row["prompt"] for row in rows("test.jsonl") if row["format"] == kind)
        report(f"model-written, for {kind}", own, kind)
