"""Take real steps with each paper's preset, from its pretrained weights, then reload and generate.

python benchmarks/presets.py ABC_DATA REMI_DATA OUTPUT [PRESET[=ENCODER] ...]

Batches are cut down, and warm-up is off, so that two steps show on a CPU.
"""

import sys
from pathlib import Path

from textmusic.core.modeling_textmusic import TextMusicForConditionalGeneration
from textmusic.core.processing_textmusic import TextMusicProcessor
from textmusic.training.command import train

PAPERS = ("wu-rnd", "wu-bert", "wu-gpt2", "wu-bart-base", "wu-bart-large", "miles")
SHORT = {"max_steps": 2, "validate_every": 1, "validation_examples": 1, "warmup_steps": 0}

if __name__ == "__main__":
    tunes, songs, output, *chosen = sys.argv[1:]
    for preset, _, encoder in (name.partition("=") for name in chosen or PAPERS):
        folder, thesis = Path(output, preset), preset == "miles"
        given = SHORT | {"batch_size": 1 if thesis else 2, "batches_a_step": 1, "preset": preset}
        given |= {"gradient_checkpointing": thesis} | ({"encoder": encoder} if encoder else {})
        run = train(data=songs if thesis else tunes, output=str(folder), **given)
        model = TextMusicForConditionalGeneration.from_pretrained(folder)
        processor = TextMusicProcessor.from_pretrained(folder)
        ids = model.generate(**processor(text="a tune", bars=1), max_new_tokens=48, seed=0)
        counts = (
            sum(p.numel() for p in part.parameters()) / 1e6
            for part in (model.encoder, model.decoder, model)
        )
        print(preset, "encoder {:.1f}M, decoder {:.1f}M, in all {:.1f}M;".format(*counts), end=" ")
        print("validation loss", *(point["validation"] for point in run.curve), end="; ")
        print(f"{run.tokens} tokens; wrote {processor.batch_decode(ids)[0][:40]!r}", flush=True)
