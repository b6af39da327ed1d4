"""A full disk, Ctrl-C, and a Hub that is out of reach."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager

import pytest

from tests.samples import JIG
from textmusic import Composer, Piece
from textmusic.cli import main
from textmusic.training.command import main as train


@contextmanager
def room_for(size):
    resource = pytest.importorskip("resource")
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in files if "tensorboard" not in path.parts}


def test_a_full_disk_or_ctrl_c_keeps_the_old_piece(tmp_path, monkeypatch):
    (tmp_path / "jig.abc").write_text(JIG)
    (tmp_path / "jig.wav").write_text("last week's")
    before, command = (
        contents(tmp_path),
        ["convert", f"{tmp_path}/jig.abc", "-o", f"{tmp_path}/jig.wav"],
    )
    with room_for(10**6), pytest.raises(SystemExit, match="too large"):
        main(command)
    monkeypatch.setattr(os, "fsync", lambda _: signal.default_int_handler(signal.SIGINT, None))
    with pytest.raises(SystemExit, match="130"):
        main(command)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("size", [50_000, 400_000])  # too little for the weights, and for the state
def test_a_full_disk_leaves_a_whole_checkpoint_and_a_run_that_resumes(prepared, tmp_path, size):
    flags = ["--data", str(prepared), "--output", str(tmp_path), "--preset", "tiny", "--max-steps"]
    train([*flags, "1"])
    with room_for(size), pytest.raises(SystemExit, match=r"error: .*too large"):
        train([*flags, "2"])
    assert Composer.load(tmp_path, "torch").compose("a jig", bars=2, seed=0).bars == 2
    assert not [*tmp_path.glob(".*"), *tmp_path.glob("state/step-2/*")]
    train([*flags, "2"])


def test_only_a_first_run_needs_the_hub(tunes, tmp_path):
    tunes.compose("warm", bars=1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        env = os.environ | {
            "HF_HOME": str(tmp_path / "empty"),
            "HF_HUB_CACHE": str(tmp_path / "no"),
        }
        env["HF_ENDPOINT"] = f"http://127.0.0.1:{silent.getsockname()[1]}"
        command = [sys.executable, "-m", "textmusic", "generate", "a jig", "-o", tmp_path / "a.abc"]
        env.pop("ORT_DISABLE_TELEMETRY", None)
        (home := tmp_path / "home").mkdir()
        subprocess.run(command, env=env | {"HOME": str(home)}, check=True)
        assert not [*home.iterdir()]  # where ONNX Runtime would keep its telemetry
        silent.setblocking(False)
        with pytest.raises(BlockingIOError):  # nobody has called
            silent.accept()
    env |= {"TEXTMUSIC_CACHE": str(tmp_path / "new"), "HF_HUB_OFFLINE": "1"}
    first = subprocess.run(command, env=env, capture_output=True, text=True)
    assert first.returncode == 1 and "all-MiniLM-L6-v2 is not on this machine" in first.stderr
    assert "Traceback" not in first.stderr and Piece.load(tmp_path / "a.abc").bars
