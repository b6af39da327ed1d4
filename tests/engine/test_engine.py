"""The ONNX engine: its graphs against PyTorch, its cache, and stopping its threads."""

import os
import shutil
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import onnx
import pytest
import torch
from safetensors.torch import load_file, save_file

from textmusic import Composer, MusicError
from textmusic.core.onnx_graph import Graph
from textmusic.core.onnx_scorer import saturates
from textmusic.core.scoring import Feed
from textmusic.core.vocabulary import TOKEN_IDS
from textmusic.engine.cache import CONTENTS, export_folder, is_whole, seal
from textmusic.engine.pytorch import TorchEngine


def overwrite(path):
    path.write_bytes(bytes(path.stat().st_size))
    os.utime(path, (1, 1))  # a file system's clock may not have moved since the file was written


DAMAGE = {
    "a file is missing": lambda folder: (folder / "step.onnx").unlink(),
    "a file is cut short": lambda folder: os.truncate(folder / "step.onnx", 3),
    "a file has other bytes": lambda folder: overwrite(folder / "step.onnx"),
    "the record is missing": lambda folder: (folder / CONTENTS).unlink(),
    "the record is cut short": lambda folder: os.truncate(folder / CONTENTS, 9),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_is_found_and_a_plain_copy_is_not_damage(tmp_path, damage):
    (tmp_path / "a").mkdir()
    (tmp_path / "a/step.onnx").write_bytes(b"weights")
    seal(tmp_path / "a")
    copy = shutil.copytree(tmp_path / "a", tmp_path / "b", copy_function=shutil.copyfile)
    os.utime(copy / "step.onnx", (5, 5))
    assert is_whole(copy)
    DAMAGE[damage](tmp_path / "a")
    assert not is_whole(tmp_path / "a")


def test_a_damaged_cache_is_rebuilt(tunes, tmp_path, monkeypatch):
    expected = tunes.compose("a jig", bars=4, seed=0)
    whole = export_folder(tunes.model.folder)
    monkeypatch.setenv("TEXTMUSIC_CACHE", str(tmp_path))
    folder = shutil.copytree(whole, export_folder(tunes.model.folder))
    overwrite(folder / "encoder.data")  # this would load, and read every prompt as nothing
    assert Composer.load("abc").compose("a jig", bars=4, seed=0) == expected
    assert is_whole(folder)


def test_ctrl_c_stops_every_piece_of_a_list(bands, monkeypatch):
    monkeypatch.setattr(bands.model.engine, "workers", 2)
    once, interrupted = threading.Lock(), []

    def on_bar(done):
        time.sleep(0.05)  # so that a whole piece takes ten seconds
        if done == 2 and once.acquire(blocking=False):
            interrupted.append(time.monotonic())
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        bands.compose(["funk"] * 4, bars=200, seed=0, on_bar=on_bar)
    assert time.monotonic() - interrupted[0] < 1


def test_int8_sums_are_right_with_the_weights_that_this_processor_gets(tunes):
    unsigned, probe = tunes.model.engine.network.unsigned, export_folder(tunes.model.folder)
    assert "DynamicQuantizeMatMul" in str(onnx.load(probe / "probe.onnx").graph.node)
    assert not saturates(probe / "probe.onnx", unsigned)


def test_a_processor_that_saturates_gets_the_same_tune(tunes, monkeypatch):
    monkeypatch.setattr("textmusic.core.onnx_scorer.saturates", lambda _: True)
    cured = Composer.load("abc")
    assert cured.model.engine.network.unsigned
    assert cured.compose("a jig", bars=8, seed=0) == tunes.compose("a jig", bars=8, seed=0)


@pytest.mark.parametrize("prompt", ["smoky late-night jazz, with a walking bass", " "])
def test_without_rounding_the_graphs_are_the_pytorch_model(bands, prompt, tmp_path, monkeypatch):
    build = Graph.__init__
    monkeypatch.setattr(Graph, "__init__", lambda *given: build(*given[:3], "fp32"))
    monkeypatch.setenv("TEXTMUSIC_CACHE", str(tmp_path))
    fast, plain = Composer.load("midi").model.engine, TorchEngine(bands.model.folder)
    np.testing.assert_allclose(fast.encode(prompt), plain.encode(prompt), atol=1e-4)
    rng, sizes = np.random.default_rng(0), plain.model.config.condition_sizes
    conditions = rng.integers(np.prod(sizes), size=40) * TOKEN_IDS
    ids = (rng.integers(len(bands.model.vocabulary), size=40) + conditions).tolist()
    scorers = [engine.scorer([prompt], guided=True) for engine in (fast, plain)]
    for feed in (Feed(0, ids[:30], 28), Feed(30, ids[30:31], 0), Feed(25, ids[31:35], 1)):
        np.testing.assert_allclose(*(each.advance({0: feed})[0] for each in scorers), atol=2e-3)


def test_the_rounded_encoder_reads_as_the_plain_one(tunes):
    prompt = "A Café waltz, très lent — 3/4, for two fiddles"
    ours, theirs = tunes.model.engine.encode(prompt), TorchEngine(tunes.model.folder).encode(prompt)
    assert np.linalg.norm(ours - theirs) < 0.05 * np.linalg.norm(theirs)


@pytest.mark.parametrize("embedded", [False, True])
def test_a_first_run_needs_no_pytorch(embedded, exported, tmp_path):
    code = "import sys; sys.modules.update(torch=None, transformers=None); import textmusic\n"
    code += "print(textmusic.Composer.load(sys.argv[1]).compose('a jig', bars=4, seed=0).abc)"
    command = [sys.executable, "-c", code, str(exported) if embedded else "abc"]
    said = subprocess.check_output(command, env=os.environ | {"TEXTMUSIC_CACHE": str(tmp_path)})
    assert said.decode().strip() == Composer.load().compose("a jig", bars=4, seed=0).abc.strip()


def test_weights_in_bfloat16_open_and_broken_ones_are_refused(tunes, tmp_path):
    path = shutil.copytree(tunes.model.folder, tmp_path / "model") / "model.safetensors"
    weights = {name: tensor.to(torch.bfloat16) for name, tensor in load_file(path).items()}
    save_file(weights, path)
    assert Composer.load(path.parent).compose("a jig", bars=4, seed=0).bars == 4
    os.truncate(path, 1000)
    with pytest.raises(MusicError, match="cannot be read"):
        Composer.load(path.parent).compose("a jig")
