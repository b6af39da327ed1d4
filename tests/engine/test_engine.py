"""The ONNX engine's cache, and stopping its threads."""

import os
import shutil
import signal
import threading
import time

import numpy as np
import onnx
import pytest

from textmusic import Composer
from textmusic.engine.cache import CONTENTS, export_folder, is_whole, seal
from textmusic.engine.onnx import _session


def overwrite(path):
    path.write_bytes(bytes(path.stat().st_size))
    os.utime(path, (1, 1))  # a file system's clock may not have moved since the file was written


DAMAGE = {
    "a file is missing": lambda folder: (folder / "step1.onnx").unlink(),
    "a file is cut short": lambda folder: os.truncate(folder / "step1.onnx", 3),
    "a file has other bytes": lambda folder: overwrite(folder / "step1.onnx"),
    "the record is missing": lambda folder: (folder / CONTENTS).unlink(),
    "the record is cut short": lambda folder: os.truncate(folder / CONTENTS, 9),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_is_found_and_a_plain_copy_is_not_damage(tmp_path, damage):
    (tmp_path / "a").mkdir()
    (tmp_path / "a/step1.onnx").write_bytes(b"weights")
    seal(tmp_path / "a")
    copy = shutil.copytree(tmp_path / "a", tmp_path / "b", copy_function=shutil.copyfile)
    os.utime(copy / "step1.onnx", (5, 5))
    assert is_whole(copy)
    DAMAGE[damage](tmp_path / "a")
    assert not is_whole(tmp_path / "a")


def test_a_damaged_cache_is_rebuilt(tunes, tmp_path, monkeypatch):
    expected = tunes.compose("a jig", bars=4, seed=0)
    whole = export_folder(tunes.model.folder)
    monkeypatch.setenv("TEXTMUSIC_CACHE", str(tmp_path))
    folder = shutil.copytree(whole, export_folder(tunes.model.folder))
    overwrite(folder / "reader.data")  # this would load, and read every prompt as nothing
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
    engine = tunes.model.engine
    assert "DynamicQuantizeMatMul" in str(onnx.load(engine.folder / "probe.onnx").graph.node)
    session = _session(engine.folder / "probe.onnx", 1, unsigned=engine.unsigned)
    [sums] = session.run(None, {"ones": np.ones((2, 128), np.float32)})
    np.testing.assert_allclose(sums, 128, rtol=1e-4)


def test_a_processor_that_saturates_gets_the_same_tune(tunes, monkeypatch):
    monkeypatch.setattr("textmusic.engine.onnx.saturates", lambda _: True)
    cured = Composer.load("abc")
    assert cured.model.engine.unsigned
    assert cured.compose("a jig", bars=8, seed=0) == tunes.compose("a jig", bars=8, seed=0)


def test_both_engines_encode_a_text_alike(bands):
    states = bands.model.engine.encode("busier drums")
    plain = Composer.load("midi", engine="torch").model.engine.encode("busier drums")
    assert states.shape == plain.shape and np.allclose(states, plain, atol=0.05)
