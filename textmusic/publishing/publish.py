"""Uploading a model, or the app as a Space, to the Hugging Face Hub."""

import shutil
from importlib.metadata import PackageNotFoundError, requires, version
from pathlib import Path
from tempfile import TemporaryDirectory

from huggingface_hub import HfApi
from huggingface_hub.errors import HfHubHTTPError, HFValidationError
from packaging.requirements import Requirement

from ..core.theory import MusicError
from ..engine.checkpoints import BUNDLED_FOLDER
from .export import EXPORT_MARK

_SPACE_CARD = """---
title: textmusic
emoji: 🎻
sdk: gradio
sdk_version: {gradio}
python_version: "3.11"
app_file: app.py
license: mit
---

Music that you can edit, from an English description.
"""
_SPACE_APP = """import os

from textmusic.ui.app import main

os.environ.setdefault("TEXTMUSIC_MODEL", os.path.join(os.path.dirname(__file__), "model"))
main()
"""


def _upload(folder: Path, repository: str, public: bool, kind: str) -> str:
    api = HfApi()
    try:
        sdk = "gradio" if kind == "space" else None
        url = api.create_repo(
            repository, repo_type=kind, private=not public, exist_ok=True, space_sdk=sdk
        )
        api.upload_folder(
            folder_path=folder, repo_id=url.repo_id, repo_type=kind, ignore_patterns=[EXPORT_MARK]
        )
    except (HfHubHTTPError, HFValidationError) as error:
        raise MusicError(
            f"the Hub refused {repository}; is `hf auth login` done? {error}"
        ) from error
    return str(url)


def push_model(exported: Path, repository: str, public: bool = False) -> str:
    return _upload(exported, repository, public, "model")


def _pin(requirement: Requirement) -> str:
    """The version that is installed here, without a build tag such as +cpu, or else our range."""
    try:
        return f"{requirement.name}=={version(requirement.name).partition('+')[0]}"
    except PackageNotFoundError:
        return f"{requirement.name}{requirement.specifier}"


def write_space(folder: Path, exported: Path) -> None:
    """The package with its bundled models, and `exported` as the model that the app opens with."""
    package = shutil.copytree(
        Path(__file__).parents[1],
        folder / "textmusic",
        ignore=shutil.ignore_patterns("__pycache__"),
    )
    shutil.copytree(BUNDLED_FOLDER, package / "checkpoints", dirs_exist_ok=True)
    shutil.copytree(exported, folder / "model")
    needed = [Requirement(text) for text in requires("textmusic") or []]
    for_app = [each for each in needed if not each.marker or each.marker.evaluate({"extra": "app"})]
    pins = [_pin(each) for each in for_app if each.name != "gradio"]  # a Space brings its own
    (folder / "requirements.txt").write_text("".join(f"{pin}\n" for pin in pins), "utf-8")
    gradio = next(each for each in needed if each.name == "gradio")
    oldest = next(bound.version for bound in gradio.specifier if bound.operator == ">=")
    (folder / "README.md").write_text(_SPACE_CARD.format(gradio=oldest), "utf-8")
    (folder / "app.py").write_text(_SPACE_APP, "utf-8")


def push_space(repository: str, public: bool, exported: Path) -> str:
    with TemporaryDirectory() as scratch:
        write_space(Path(scratch), exported)
        return _upload(Path(scratch), repository, public, "space")
