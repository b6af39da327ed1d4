"""The app as the folder of a Hugging Face Space."""

import shutil
import tomllib
from pathlib import Path

from packaging.requirements import Requirement

from ..engine.checkpoints import BUNDLED_FOLDER

FREE_HARDWARE = "zero-a10g"  # the Hub's name for ZeroGPU
PYTHON = "3.12"  # ZeroGPU has no 3.11
_PROJECT = BUNDLED_FOLDER.parent / "pyproject.toml"  # a wheel has it too, beside the models
# What markers are judged by: the Space's machine, whatever the publisher's is.
_MACHINE = {
    "os_name": "posix",
    "sys_platform": "linux",
    "platform_system": "Linux",
    "platform_machine": "x86_64",
    "python_version": PYTHON,
    "python_full_version": f"{PYTHON}.0",
}
_CARD = """---
title: textmusic
emoji: 🎻
sdk: gradio
sdk_version: {gradio}
python_version: "{python}"
app_file: app.py
license: mit
---

Music that you can edit, from an English description.
"""
_APP = """import os

if __name__ == "__main__":
    from textmusic.ui.app import main

    os.environ.setdefault("TEXTMUSIC_MODEL", os.path.join(os.path.dirname(__file__), "model"))
{settings}    main()
"""


def space_requirements() -> dict[str, Requirement]:
    """Our ranges. The versions installed here may not exist for the Space's Python or processor."""
    # Not from the installed metadata, which a checkout may lack, or have from an older day.
    project = tomllib.loads(_PROJECT.read_text("utf-8"))["project"]
    needed = map(Requirement, project["dependencies"] + project["optional-dependencies"]["app"])
    return {each.name: each for each in needed if not each.marker or each.marker.evaluate(_MACHINE)}


def write_space(folder: Path, exported: Path, votes_repository: str | None = None) -> None:
    """The package with its bundled models, and `exported` as the model that the app opens with."""
    package = shutil.copytree(
        Path(__file__).parents[1],
        folder / "textmusic",
        ignore=shutil.ignore_patterns("__pycache__"),
    )
    shutil.copytree(BUNDLED_FOLDER, package / "checkpoints", dirs_exist_ok=True)
    shutil.copytree(exported, folder / "model")
    needed = space_requirements()
    gradio = needed.pop("gradio")  # a Space installs the one that its card names
    lines = [f"{str(each).partition(';')[0]}\n" for each in needed.values()]  # without markers
    (folder / "requirements.txt").write_text("".join([*lines, "spaces\n"]), "utf-8")
    oldest = next(bound.version for bound in gradio.specifier if bound.operator == ">=")
    (folder / "README.md").write_text(_CARD.format(gradio=oldest, python=PYTHON), "utf-8")
    settings = ""
    if votes_repository:
        settings = f'    os.environ.setdefault("TEXTMUSIC_VOTES_REPO", {votes_repository!r})\n'
    (folder / "app.py").write_text(_APP.format(settings=settings), "utf-8")
