"""The wheel, and the remote code without our package: from folders and from a mock Hub."""

import json
import os
import re
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest
from packaging import markers
from packaging.requirements import Requirement
from safetensors.numpy import load_file

from tests.samples import random_tune
from textmusic import Composer, MusicError, Piece
from textmusic.core.net_encoder import copy_encoder
from textmusic.publishing.export import export
from textmusic.publishing.space import space_requirements

ROOT = Path(__file__).parents[2]
WITHOUT_US = "import sys; sys.modules['textmusic'] = None\n"
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
BASE = {Requirement(text).name for text in PROJECT["dependencies"]}
EXTRAS = {
    Requirement(text).name for own in PROJECT["optional-dependencies"].values() for text in own
}
# The Hub's client needs filelock anyway.
_ABSENT = (EXTRAS - {"textmusic", "filelock"} - BASE) | {"sklearn"}
WITHOUT_EXTRAS = f"import sys; sys.modules.update(dict.fromkeys({sorted(_ABSENT)}))\n"


def python(code, *arguments, cwd, env=None):
    env = (env or os.environ) | {"HF_MODULES_CACHE": str(cwd / "modules")}
    done = subprocess.run(
        [sys.executable, "-c", code, *map(str, arguments)],
        cwd=cwd,
        env=env,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout


def files_of(folder, *patterns):
    paths = (path for pattern in patterns for path in folder.glob(pattern))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def test_the_repository_loads_with_transformers_alone(tmp_path):
    code = """
from transformers import AutoModelForSeq2SeqLM, AutoProcessor, pipeline
repo, options = sys.argv[1], dict(subfolder="checkpoints/abc", trust_remote_code=True)
model = AutoModelForSeq2SeqLM.from_pretrained(repo, **options)
processor = AutoProcessor.from_pretrained(repo, **options)
inputs = processor(text=["a jig in G, 8 bars"], return_tensors="pt")
print(processor.batch_decode(model.generate(**inputs, guidance_scale=2.0))[0])
where = {"subfolder": "checkpoints/midi"}
band = pipeline("text-to-music", model=repo, model_kwargs=where, trust_remote_code=True)
song = band("slow soul ballad in F minor, organ, bass and drums", bars=4)
open("song.mid", "wb").write(song["midi"])
"""
    assert (
        str(Piece.from_abc(python(WITHOUT_US + code, ROOT, cwd=tmp_path)).tune.bars[0].key)
        == "G major"
    )
    song = Piece.load(tmp_path / "song.mid")
    assert (song.bars, str(song.performance.keys[0][1]), len(song.performance.tracks)) == (
        4,
        "F minor",
        3,
    )


def test_the_repository_loads_from_the_hub_by_subfolder(hub, tmp_path):
    """The bundled model names its encoder, so that is served too."""
    encoder = json.loads((ROOT / "checkpoints/abc/config.json").read_text())["text_encoder"]
    copy_encoder(encoder, tmp_path / "encoder")
    hub.repositories[encoder] = files_of(tmp_path / "encoder", "*")
    hub.repositories["me/textmusic"] = files_of(ROOT, "textmusic/core/*.py", "checkpoints/abc/*")
    code = """
sys.modules.update(onnx=None, onnxruntime=None)
from transformers import pipeline
where = {"subfolder": "checkpoints/abc"}
compose = pipeline("text-to-music", "me/textmusic", model_kwargs=where, trust_remote_code=True)
print(compose("a jig in G", seed=1, bars=8)["abc"])
compose.save_pretrained("saved")
assert pipeline("text-to-music", "saved", trust_remote_code=True)("a reel", bars=2)["abc"]
del sys.modules["textmusic"]
from textmusic import Composer
assert Composer.load("me/textmusic/checkpoints/abc").model.kind == "abc"
"""
    tune = Piece.from_abc(python(WITHOUT_US + code, cwd=tmp_path, env=hub.environment))
    assert (tune.bars, str(tune.key)) == (8, "G major")


def test_the_page_on_fine_tuning_runs_without_us(exported, tmp_path):
    page = (ROOT / "docs/transformers.md").read_text("utf-8")
    rows = [{"text": "a jig in G, 8 bars", "abc": random_tune(seed)} for seed in range(3)]
    code = f"{WITHOUT_US}folder, rows = sys.argv[1], {rows}\n"
    code += "".join(re.findall(r"(?s)```python\n(.*?)```", page))
    code += "import json; json.dump([*tunes, jig, reel], open('tunes.json', 'w'))"
    python(code, exported, cwd=tmp_path)
    predicted, *asked = map(Piece.from_abc, json.loads((tmp_path / "tunes.json").read_text()))
    assert predicted.bars and [(tune.bars, str(tune.key)) for tune in asked] == [
        (8, "G major"),
        (8, "D major"),
    ]
    name = "decoder.layers.0.qkv.weight"
    for folder in (tmp_path / "tuned", tmp_path / "merged"):
        before, after = (load_file(own / "model.safetensors")[name] for own in (exported, folder))
        assert (before != after).any()
        assert Composer.load(folder).model.sampling == Composer.load("abc").model.sampling


PIPELINE = """
from transformers import pipeline
compose = pipeline("text-to-music", model=sys.argv[1], trust_remote_code=True)
print(compose("a jig in G", seed=1, bars=8)["abc"])
"""


def test_an_export_needs_neither_us_nor_a_network(exported, tmp_path):
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "empty")}
    assert (
        Piece.from_abc(python(WITHOUT_US + PIPELINE, exported, cwd=tmp_path, env=offline)).bars == 8
    )
    assert {path.suffix for path in exported.rglob("*.*")} <= {
        ".py",
        ".json",
        ".safetensors",
        ".md",
        "",
    }


def test_a_pushed_model_loads_back_and_the_app_serves_it(exported, hub, tmp_path):
    push = "import sys; from textmusic.cli import main; main(sys.argv[1:])"
    arguments = [
        "export",
        "--model",
        exported,
        "-o",
        "copy",
        "--push",
        "me/tunes",
        "--push-space",
        "me/studio",
        "--votes-repo",
        "me/votes",
    ]
    python(push, *arguments, cwd=tmp_path, env=hub.environment)
    assert all(
        asked.get("private") or asked.get("visibility") == "private"
        for asked in hub.created.values()
    )
    assert (
        Piece.from_abc(
            python(WITHOUT_US + PIPELINE, "me/tunes", cwd=tmp_path, env=hub.environment)
        ).bars
        == 8
    )

    for name, data in hub.repositories["me/studio"].items():
        (tmp_path / "space" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "space" / name).write_bytes(data)
    assert hub.created["me/studio"]["hardware"] == "zero-a10g"
    serve = """
import httpx, json, os, runpy, sys, types
asked = []
sys.modules["spaces"] = types.SimpleNamespace(GPU=asked.append, gradio_auto_wrap=lambda f: f)
runpy.run_path("app.py")  # as a worker process imports it, which must start nothing
from gradio_client import Client
from textmusic.ui import app

def visit(studio, launch=app.launch):
    assert "space" in app.__file__ and len(asked) == 1
    assert "models--me--tunes" in str(studio.composers["abc"].model.folder)
    page = launch(studio, prevent_thread_lock=True, quiet=True)
    answer = Client(page.local_url, verbose=False).predict("a reel, 8 bars", api_name="/compose")
    open("served.abc", "w").write(answer[0])
    assert studio.composers["abc"].model.engine_name == "torch"
    for number in range(2):
        studio.ballot_box.cast({"number": number})
        assert studio.ballot_box.save()
    assert httpx.get(page.local_url + "studio/web/main.js").status_code == 200

app.launch = visit
runpy.run_path("app.py", run_name="__main__")
"""
    settings = {"TEXTMUSIC_MODEL": "me/tunes", "TEXTMUSIC_ENGINE": "torch"}
    settings |= {"SPACES_ZERO_GPU": "true", "TEXTMUSIC_VOTES": str(tmp_path / "votes.jsonl")}
    encoder = json.loads((ROOT / "checkpoints/midi/config.json").read_text())["text_encoder"]
    copy_encoder(encoder, tmp_path / "encoder")
    hub.repositories[encoder] = files_of(tmp_path / "encoder", "*")
    python(serve, cwd=tmp_path / "space", env=hub.environment | settings)
    assert Piece.load(tmp_path / "space/served.abc").bars == 8
    [kept] = hub.repositories["me/votes"].values()
    assert kept == (tmp_path / "votes.jsonl").read_bytes() and kept.count(b"\n") == 2


def test_a_spaces_requirements_do_not_depend_on_who_publishes(monkeypatch):
    usual = space_requirements()
    mac = {"platform_machine": "aarch64", "sys_platform": "darwin", "python_version": "3.13"}
    theirs = markers.default_environment() | mac
    monkeypatch.setattr(markers, "default_environment", lambda: dict(theirs))
    assert space_requirements() == usual and {"midirenderer", "pyarrow"} <= usual.keys()
    assert all("==" not in str(each.specifier) for each in usual.values())


def test_export_refuses_a_folder_that_is_not_its_own(tmp_path):
    (tmp_path / "thesis.txt").write_text("years of work")
    with pytest.raises(MusicError, match="not empty"):
        export("abc", tmp_path)


def test_the_wheel_works_outside_the_checkout_with_no_extras(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path],
        cwd=ROOT,
        check=True,
        capture_output=True,
    )
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path)
    assert not [*tmp_path.glob("*.py")]  # nothing loose from the checkout's root
    for folder in ("textmusic/ui/web", "textmusic/listening"):  # which have more than Python
        shipped = {path.name for path in (tmp_path / folder).glob("*.*")}
        assert shipped == {path.name for path in (ROOT / folder).glob("*.*")}
    code = f"""{WITHOUT_EXTRAS}
from textmusic.cli import main
main(["generate", "a lively Irish jig in D major", "-o", "jig.abc"])
main(["generate", "slow soul ballad in F minor, organ, bass and drums", "-o", "song.mid"])
main(["accompany", "jig.abc", "-o", "band.svg", "-o", "band.wav", "-o", "band.musicxml"])
main(["describe", "song.mid"])
from textmusic.publishing.space import space_requirements
assert "gradio" in space_requirements()
from textmusic.engine.checkpoints import BUNDLED_FOLDER
print(BUNDLED_FOLDER)
"""
    assert python(code, cwd=tmp_path).splitlines()[-1] == str(tmp_path / "textmusic/checkpoints")
    assert Piece.load(tmp_path / "jig.abc").bars and Piece.load(tmp_path / "song.mid").bars == 16


def test_the_base_is_small_and_every_requirement_has_a_tested_version():
    lines = (ROOT / "requirements.txt").read_text("utf-8").splitlines()
    tested = {Requirement(line).name for line in lines if not line.startswith("#")}
    assert len(BASE) <= 20 and (BASE | EXTRAS) - tested <= {"textmusic", "python-rtmidi"}


@pytest.mark.parametrize(
    ("extra", "module", "arguments"),
    [
        ("train", "train", ["--data", ".", "--output", "run"]),
        ("train", "textmusic", ["prepare", ".", "-o", "data"]),
        ("eval", "eval", ["--data", "."]),
        ("app", "app", []),
    ],
)
def test_a_missing_extra_gets_one_line_with_the_command(extra, module, arguments, tmp_path):
    code = f"{WITHOUT_EXTRAS}import runpy; runpy.run_module({module!r}, run_name='__main__')"
    env = os.environ | {"PYTHONPATH": str(ROOT)}
    command = [sys.executable, "-c", code, *arguments]
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    [line] = done.stderr.splitlines()
    assert done.returncode == 1 and line.endswith(f'pip install "textmusic[{extra}]"')
