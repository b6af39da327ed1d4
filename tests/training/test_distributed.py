"""Two real processes, launched with the configs that users are given."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from safetensors.torch import load_file
from torch.testing import assert_close

from textmusic.training.command import main

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="DeepSpeed needs Linux")
ROOT = Path(__file__).parents[2]
FLAGS = "--preset tiny --validate-every 2 --precision fp32 --batches-a-step 4 --cooldown 0".split()
FLAGS += ["--warmup-steps", "1", "--batch-tokens", "512"]


def launch(config, flags):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "accelerate.commands.launch", "--config_file", config]
    command += ["--main_process_ip", "127.0.0.1", "--main_process_port", str(port), "train.py"]
    env = os.environ | {"GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"}
    env |= {"CUDA_VISIBLE_DEVICES": "", "PATH": f"{Path(sys.executable).parent}:{env['PATH']}"}
    done = subprocess.run(
        [*command, *flags], cwd=ROOT, env=env, capture_output=True, text=True, timeout=400
    )
    assert done.returncode == 0, done.stderr[-5000:]
    return done.stderr


@pytest.mark.parametrize(
    ("config", "optimizer", "stops"),
    [("gpus", "muon", [4]), ("zero2", "adamw", [2, 4]), ("zero3", "adamw", [4])],
)
def test_two_processes_match_one(prepared, tmp_path, config, optimizer, stops):
    flags = [*FLAGS, "--data", str(prepared), "--optimizer", optimizer, "--output"]
    main([*flags, str(tmp_path / "one"), "--max-steps", "4"])
    for stop in stops:
        said = launch(
            f"configs/launch/{config}.yaml", [*flags, tmp_path / "two", "--max-steps", str(stop)]
        )
    assert ("resuming at step 2" in said) == (len(stops) > 1)
    [one], [two] = (
        json.loads((tmp_path / name / "training.json").read_text())["runs"]
        for name in ("one", "two")
    )
    assert two["hardware"].startswith("2 x cpu") and one["hardware"].startswith("1 x")
    assert ("DeepSpeed" in two["hardware"]) == config.startswith("zero")
    assert one["curve"][-1]["validation"] < one["curve"][0]["validation"] - 0.01
    for alone, together in zip(one["curve"], two["curve"], strict=True):
        assert together == pytest.approx(alone, abs=2e-3)
    weights = (load_file(tmp_path / name / "model.safetensors") for name in ("one", "two"))
    assert_close(*weights, atol=0.02, rtol=0)
