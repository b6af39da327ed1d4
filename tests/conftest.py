import os
import sys

import pytest

from tests import samples
from tests.hub import MockHub
from textmusic import Composer

os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
os.environ["TOKENIZERS_PARALLELISM"] = "false"


@pytest.fixture(scope="session", autouse=True)
def export_cache(tmp_path_factory):
    os.environ.setdefault("TEXTMUSIC_CACHE", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture(autouse=True)
def fresh_accelerator():
    """Accelerate keeps one precision for a whole process."""
    if state := sys.modules.get("accelerate.state"):
        state.AcceleratorState._reset_state(reset_partial_state=True)


@pytest.fixture(scope="session")
def tunes():
    return Composer.load("abc")


@pytest.fixture(scope="session")
def bands():
    return Composer.load("midi")


@pytest.fixture(scope="session")
def tune_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mes airs é")
    (folder / "jig.abc").write_text(samples.JIG, "utf-8")
    for seed in range(4):
        (folder / f"{seed}.abc").write_text(samples.random_tune(seed))
    return folder


@pytest.fixture(scope="session")
def prepared(tune_folder, tmp_path_factory):
    from textmusic.data.prepare import prepare

    return prepare(tune_folder, tmp_path_factory.mktemp("prepared") / "tunes").folder


@pytest.fixture(scope="session")
def song_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("songs")
    for seed in range(5):
        (folder / f"{seed}.mid").write_bytes(samples.band(seed).to_midi())
    return folder


@pytest.fixture(scope="session")
def exported(tmp_path_factory):
    from textmusic.publishing.export import export

    return export("abc", tmp_path_factory.mktemp("exported") / "abc")


@pytest.fixture
def hub(tmp_path):
    with MockHub(tmp_path) as server:
        yield server
