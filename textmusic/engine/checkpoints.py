"""Finding a model by name."""

from pathlib import Path

from ..core.theory import MusicError
from ..files import PathLike

BUNDLED = ("abc", "midi")
_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel has the models inside the package, and a checkout beside it.
BUNDLED_FOLDER = (
    _PACKAGE if (_PACKAGE / "checkpoints").is_dir() else _PACKAGE.parent
) / "checkpoints"


def locate(model: PathLike) -> Path:
    """The folder of a bundled model, a local one, or one from the Hub."""
    if model in BUNDLED:
        return BUNDLED_FOLDER / model
    folder = Path(model)
    if not folder.exists() and isinstance(model, str):
        folder = _download(model)
    if not (folder / "config.json").is_file():
        raise MusicError(f"{model} is not a model: it has no config.json")
    return folder


def _download(name: str) -> Path:
    """`name` is owner/repository, then perhaps /a/subfolder, then perhaps @revision."""
    from huggingface_hub import snapshot_download

    path, _, revision = name.partition("@")
    steps = path.split("/")
    repository, subfolder = "/".join(steps[:2]), "/".join(filter(None, steps[2:]))
    try:
        snapshot = snapshot_download(
            repository,
            revision=revision or None,
            allow_patterns=f"{subfolder}/*" if subfolder else None,
            ignore_patterns=["*.py", "state/*", "*/state/*"],
        )
    except Exception as error:  # the Hub client has many error types, of several base classes
        raise MusicError(
            f"no model {name!r}: it is not abc, midi, a folder, or a Hub id within reach"
        ) from error
    return Path(snapshot, subfolder)
