import json
import os
import subprocess
import sys
from itertools import islice
from pathlib import Path
from random import Random

import pyarrow
import pytest
import torch
from safetensors.torch import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from tests.samples import random_tune
from textmusic import Composer, MusicError
from textmusic.core.abc_encoding import ABC_TOKENS, AbcVocabulary, SheetTokens
from textmusic.core.abc_normalize import normalize
from textmusic.core.abc_reader import read_tune
from textmusic.core.midi_encoding import decode_song
from textmusic.core.net_encoder import load_text_tokenizer
from textmusic.core.vocabulary import IGNORED, TOKEN_IDS
from textmusic.data.prepare import prepare
from textmusic.data.store import Prepared, Row, write_prepared
from textmusic.evaluation.command import main as evaluate
from textmusic.evaluation.referees import abc_faults
from textmusic.training.batches import BatchStream, collate
from textmusic.training.command import train
from textmusic.training.corruption import corrupt
from textmusic.training.song_examples import SongExamples
from textmusic.training.time_left import time_left
from textmusic.training.tune_examples import TextExamples, TuneExamples

ROOT = Path(__file__).parents[2]
KILLED_IN_STEP_5 = """
import itertools, json, os, sys
from accelerate import Accelerator
from textmusic.training.command import train

backward, passes = Accelerator.backward, itertools.count(1)
Accelerator.backward = lambda *both: os._exit(9) if next(passes) == 10 else backward(*both)
train(**json.loads(sys.argv[1]))
"""


def options(data, output, **changes):
    usual = {"preset": "tiny", "max_steps": 6, "validate_every": 2, "precision": "fp32"}
    return {"data": str(data), "output": str(output)} | usual | changes


def record(folder):
    return json.loads((folder / "training.json").read_text())


def test_a_prepared_folder_trains_offline_with_few_libraries(prepared, tmp_path):
    blocked = tmp_path / "blocked"
    blocked.mkdir()
    for name in ("miditok", "symusic", "datasets", "mido", "bs4", "onnxruntime"):
        (blocked / f"{name}.py").write_text("raise ImportError")
    env = os.environ | {
        "HF_HUB_OFFLINE": "1",
        "HF_HOME": str(tmp_path / "empty"),
        "PYTHONPATH": str(blocked),
    }
    command = [
        sys.executable,
        "-m",
        "accelerate.commands.launch",
        ROOT / "train.py",
        "--data",
        prepared,
        "--output",
        tmp_path / "run",
    ]
    flags = [
        "--preset",
        "tiny",
        "--max-steps",
        "30",
        "--validate-every",
        "10",
        "--shard-size",
        "100KB",
    ]
    done = subprocess.run([*command, *flags], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    assert "min left" in done.stderr
    [run] = record(tmp_path / "run")["runs"]
    assert run["curve"][-1]["validation"] < run["curve"][0]["validation"] and run["tokens"] > 20_000
    assert len(list((tmp_path / "run").glob("model-*.safetensors"))) > 1
    assert not abc_faults(
        Composer.load(tmp_path / "run").compose("a jig", seed=0, bars=8, temperature=2).abc
    )


def test_a_killed_run_resumes_to_the_same_weights(prepared, tmp_path):
    train(**options(prepared, tmp_path / "whole"))
    killed = subprocess.run(
        [sys.executable, "-c", KILLED_IN_STEP_5, json.dumps(options(prepared, tmp_path / "cut"))]
    )
    assert killed.returncode and record(tmp_path / "cut")["runs"][0]["steps"] == 4
    with pytest.raises(MusicError, match="another seed"):
        train(**options(prepared, tmp_path / "cut", seed=1))
    train(**options(prepared, tmp_path / "cut", gradient_checkpointing=True))
    whole, cut = (
        torch.load(tmp_path / name / "state/step-6/state.pt")["model"] for name in ("whole", "cut")
    )
    torch.testing.assert_close(whole, cut, atol=0, rtol=0)
    board = EventAccumulator(str(tmp_path / "cut/tensorboard")).Reload()
    assert [event.step for event in board.Scalars("loss/validation")][-1] == 6
    assert "Validation loss" in (tmp_path / "cut/curves.svg").read_text()


def test_a_run_goes_on_in_stretches(prepared, tmp_path):
    given = options(prepared, tmp_path, max_steps=3, pause_after=1e-9)
    assert [train(**given).steps for _ in range(4)] == [1, 2, 3, 3]


def test_an_epoch_has_each_piece_once(prepared):
    rows = Prepared(prepared).rows("train")
    examples = TextExamples(rows, TextExamples.new_vocabulary(rows, 0), 1024)
    steps = islice(BatchStream(examples, 2, 0, 2, 0, seed=0), len(rows))
    drawn = [tuple(example.ids) for step in steps for batch in step for example in batch]
    assert len(set(drawn[: len(rows)])) == len(set(drawn[len(rows) :])) == len(rows)


def test_rows_are_read_from_the_disk_a_few_at_a_time(tmp_path):
    rows = (Row(str(number), os.urandom(50_000)) for number in range(1000))
    write_prepared(tmp_path, {"train": rows}, {"music_format": "midi", "pieces": {"train": 1000}})
    before, stored = pyarrow.total_allocated_bytes(), Prepared(tmp_path).rows("train")
    assert [row.id for row in stored] == list(map(str, range(1000))) and stored[-1].id == "999"
    assert pyarrow.total_allocated_bytes() - before < 50_000 * 1000 / 5


@pytest.mark.parametrize(("kind", "folder"), [("abc", "tune_folder"), ("midi", "song_folder")])
def test_five_files_fine_tune_and_evaluate(request, tmp_path, kind, folder):
    data, output = request.getfixturevalue(folder), tmp_path / "run"
    train(data=str(data), output=str(output), start=kind, max_steps=2, batch_tokens=512)
    assert len(record(output)["runs"]) > 1 and record(output)["runs"][-1]["steps"] == 2
    assert {tensor.dtype for tensor in load_file(output / "model.safetensors").values()} == {
        torch.float16
    }
    assert len(Composer.load(output).model.indices) == len(Composer.load(kind).model.indices) + 1
    evaluate(
        [
            "--model",
            str(output),
            "--data",
            str(data),
            "--limit",
            "1",
            "--card",
            "--engine",
            "torch",
            "--json",
            str(tmp_path / "r.json"),
        ]
    )
    results = {result["name"]: result for result in json.loads((tmp_path / "r.json").read_text())}
    assert (
        results["loss, right caption"]["value"] > 0
        and results["planted training passages caught"]["value"] == 1
    )
    assert "| loss, right caption " in (output / "README.md").read_text()


def test_every_task_is_trained_and_no_repeat_points_outside(song_folder, bands, tmp_path):
    from textmusic.data.prepare import PrepareOptions

    vocabulary = bands.model.vocabulary
    examples = SongExamples(
        prepare(song_folder, tmp_path / "d", PrepareOptions(encoder=None)).rows("train"),
        vocabulary,
        10**4,
    )
    tasks, bands_seen = set(), set()
    for seed in range(500):
        ids = [index % TOKEN_IDS for index in examples.draw(0, Random(seed)).ids]
        tokens = [vocabulary.tokens[index] for index in ids]
        tasks.add(tokens[1][1])
        bands_seen.add(tuple(name for kind, name in tokens if kind == "with"))
        bars = 0
        for kind, value in tokens:
            bars = 0 if kind == "body" else bars + (kind == "bar")
            assert kind != "repeat" or value <= bars
        if tokens[1][1] == "compose" and None not in (tokens[4][1], tokens[5][1]):
            assert decode_song(vocabulary, ids).bars
    assert tasks == {"plan", "compose", "accompany", "live", "infill"}
    players = {tuple(name for name in band if name != "chords") for band in bands_seen}
    assert {("drums",), ("piano", "piano")} <= players


def test_training_never_overwrites_a_model_or_a_strangers_folder(prepared, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(MusicError, match="not empty"):
        train(**options(prepared, tmp_path))


def test_an_unknown_field_is_read_but_never_taught(prepared):
    vocabulary = AbcVocabulary(ABC_TOKENS)
    examples, rng = TuneExamples(Prepared(prepared).rows("train"), vocabulary, 512), Random(0)
    drawn = [examples.draw(0, rng) for _ in range(300)]
    batch = collate(drawn, load_text_tokenizer(str(prepared / "encoder")))
    unknown = torch.tensor(vocabulary.encode([("mode", None), ("meter", None), ("tempo", None)]))
    assert torch.isin(unknown, batch["decoder_input_ids"]).all()
    assert not torch.isin(unknown, batch["labels"]).any()


@pytest.mark.parametrize("seed", range(20))
def test_corrupted_tokens_are_marked_and_keep_every_bar_full(seed):
    def lengths(tokens):
        totals, length = [0], 0
        for kind, value in tokens:
            length = value if kind == "length" else value[2] if kind == "tuplet" else length
            totals[-1] += length * (kind in ("note", "rest", "hold"))
            totals += [0] * (kind == "bar")
        return totals

    tokens = SheetTokens(normalize(read_tune(random_tune(seed, 32)))).composed()
    marked = corrupt(tokens, Random(seed))
    assert any(altered for _, altered in marked)
    assert lengths(token for token, _ in marked) == lengths(tokens)
    remaining = iter(tokens)  # what is still taught is the tune's own, in order
    assert all(
        token in remaining for token, altered in marked if not altered and token[0] != "length"
    )


def test_the_auxiliary_target_counts_down_each_bar():
    bar = [("length", 24), ("note", (28, 0)), ("chord", (0, "")), ("tuplet", (3, 2, 24))]
    bar += [("note", (29, 0))] * 3 + [("length", 72), ("rest", None)]
    tokens = [("pickup", 0), ("bar", 2), *bar, ("bar", 1), ("short", 120), *bar[:2], ("end", None)]
    ticks = [step if step == IGNORED else 6 * step for step in time_left(tokens)]
    assert ticks[:11] == [IGNORED, 144, 144, 120, 120, 120, 102, 90, 72, 72, 0]
    assert ticks[11:] == [IGNORED, 24, 24, 0, IGNORED]
