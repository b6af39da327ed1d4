"""Uploading a model, or the app as a Space, to the Hugging Face Hub."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from huggingface_hub import HfApi
from huggingface_hub.errors import HfHubHTTPError, HFValidationError

from ..core.theory import MusicError
from .export import EXPORT_MARK
from .space import FREE_HARDWARE, write_space


def _upload(folder: Path, repository: str, public: bool, kind: str, **space: Any) -> str:
    api = HfApi()
    try:
        url = api.create_repo(
            repository, repo_type=kind, private=not public, exist_ok=True, **space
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


def push_space(
    repository: str,
    public: bool,
    exported: Path,
    hardware: str | None = None,
    votes_repository: str | None = None,
) -> str:
    """A Space that exists already keeps its hardware."""
    space = {"space_sdk": "gradio", "space_hardware": hardware or FREE_HARDWARE}
    with TemporaryDirectory() as scratch:
        write_space(Path(scratch), exported, votes_repository)
        return _upload(Path(scratch), repository, public, "space", **space)
