import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from random import Random

import pytest
import torch
from safetensors.torch import load_file

from textmusic import Composer, MusicError
from textmusic.data.prepare import prepare
from textmusic.evaluation.command import main as evaluate
from textmusic.evaluation.judges import abc_faults
from textmusic.hub.encoding_remi import decode_song
from textmusic.training.command import train
from textmusic.training.options import TrainOptions
from textmusic.training.song_examples import SongExamples
from textmusic.training.trainer import Trainer

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def prepared(tune_folder, tmp_path_factory):
    return prepare(tune_folder, tmp_path_factory.mktemp("prepared") / "tunes").folder


def options(data, output, **changes):
    return replace(
        TrainOptions(
            str(data), str(output), "tiny", max_steps=6, validate_every=2, precision="fp32"
        ),
        **changes,
    )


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


def test_an_interrupted_run_resumes_to_the_same_weights(prepared, tmp_path, monkeypatch):
    train(options(prepared, tmp_path / "whole"))
    step = Trainer._step

    def interrupted(self, batches):
        loss = step(self, batches)
        if self.run.steps == 5:
            raise KeyboardInterrupt
        return loss

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Trainer, "_step", interrupted)
        train(options(prepared, tmp_path / "cut"))
    with pytest.raises(MusicError, match="another seed"):
        train(options(prepared, tmp_path / "cut", seed=1))
    train(options(prepared, tmp_path / "cut"))
    whole, cut = (
        torch.load(tmp_path / name / "state/state.pt")["model"] for name in ("whole", "cut")
    )
    torch.testing.assert_close(whole, cut, atol=0, rtol=0)


@pytest.mark.parametrize(("kind", "folder"), [("abc", "tune_folder"), ("midi", "song_folder")])
def test_five_files_fine_tune_and_evaluate(request, tmp_path, kind, folder):
    data, output = request.getfixturevalue(folder), tmp_path / "run"
    train(
        options(
            data, output, preset=None, start=kind, max_steps=2, batch_tokens=512, batches_a_step=1
        )
    )
    assert len(record(output)["runs"]) > 1 and record(output)["runs"][-1]["steps"] == 2
    assert {tensor.dtype for tensor in load_file(output / "model.safetensors").values()} == {
        torch.float16
    }
    assert len(Composer.load(output).model.indices) == 2
    evaluate(
        [
            "--model",
            str(output),
            "--data",
            str(data),
            "--limit",
            "1",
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


def test_the_thesis_two_stages(song_folder, tmp_path):
    from textmusic.data.prepare import PrepareOptions

    data = prepare(song_folder, tmp_path / "data", PrepareOptions("remi", encoder=None)).folder
    train(options(data, tmp_path / "alone", stage="decoder", max_steps=2))
    train(
        options(
            data,
            tmp_path / "joined",
            start=str(tmp_path / "alone"),
            train_encoder=True,
            max_steps=1,
            batches_a_step=1,
        )
    )
    assert any(
        name.startswith("encoder.") for name in load_file(tmp_path / "joined/model.safetensors")
    )
    composer = Composer.load(
        tmp_path / "joined", engine="torch", unconditional_model=tmp_path / "alone"
    )
    piece = composer.compose("piano and drums only, 3 bars", seed=0, guidance=2, temperature=2)
    assert piece.bars == 3 and {track.name for track in piece.performance.tracks} <= {
        "Piano",
        "Drums",
    }


def test_every_task_is_trained_and_no_repeat_points_outside(song_folder, bands, tmp_path):
    from textmusic.data.prepare import PrepareOptions

    vocabulary = bands.model.vocabulary
    examples = SongExamples(
        prepare(song_folder, tmp_path / "d", PrepareOptions(encoder=None)).rows("train"),
        vocabulary,
        10**4,
    )
    tasks, bands_seen = set(), set()
    for seed in range(250):
        ids = examples.draw(0, Random(seed)).ids
        tokens = [vocabulary.tokens[index] for index in ids]
        tasks.add(tokens[1][1])
        bands_seen.add(tuple(name for kind, name in tokens if kind == "with"))
        bars = 0
        for kind, value in tokens:
            bars = 0 if kind == "body" else bars + (kind == "bar")
            assert kind != "repeat" or value <= bars
        if tokens[1][1] == "compose" and None not in (tokens[4][1], tokens[5][1]):
            assert decode_song(vocabulary, ids).bars
    assert tasks == {"compose", "accompany", "live", "infill"}
    assert {("chords", "drums"), ("chords", "piano")} <= bands_seen


def test_training_never_overwrites_a_model_or_a_strangers_folder(prepared, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(MusicError, match="not empty"):
        train(options(prepared, tmp_path))
