"""Whatever `--data` names, as a prepared data set."""

import json
import logging
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from ..core.formats import FORMATS
from ..core.theory import MusicError
from .store import MANIFEST, Prepared

log = logging.getLogger(__name__)

_MUSIC_COLUMNS = ("music", "abc", "abc notation", "abc_notation", "midi")
_CAPTION_COLUMNS = ("caption", "text", "description", "prompt")


@contextmanager
def open_data(
    name: str, music_format: str | None = None, held_out: float | None = None
) -> Iterator[Prepared]:
    """A prepared folder as it is. Anything else is prepared for the while, for a model's tokens."""
    if (Path(name) / MANIFEST).is_file():
        yield Prepared(Path(name))
        return
    from .prepare import PrepareOptions, prepare

    share = held_out or PrepareOptions.held_out
    options = PrepareOptions(
        music_format and FORMATS[music_format].data_format, held_out=share, encoder=None
    )
    with TemporaryDirectory() as scratch:
        source = Path(name)
        if not source.exists() or [*source.glob("*.parquet"), *source.glob("data/*.parquet")]:
            source = _unpack_dataset(name, Path(scratch, source.name or "data"))
        data = prepare(source, Path(scratch, ".prepared"), options)
        for entries in json.loads((data.folder / "dropped.json").read_text("utf-8")).values():
            for entry in entries[:20]:
                log.info(f"skipped {entry}")
            if len(entries) > 20:
                log.info(
                    f"and {len(entries) - 20} more like it; `textmusic prepare` lists them all"
                )
        with closing(data):
            yield data


def _unpack_dataset(name: str, folder: Path) -> Path:
    """Write the rows of a `datasets` data set as music files with a table of captions."""
    from datasets import load_dataset

    try:
        splits = load_dataset(name)
    except (OSError, ValueError) as error:
        raise MusicError(f"{name} is not a folder, nor a data set within reach") from error
    folder.mkdir()
    with open(folder / "metadata.jsonl", "w", encoding="utf-8") as table:
        for number, row in enumerate(row for split in splits.values() for row in split):
            music = next((row[column] for column in _MUSIC_COLUMNS if column in row), None)
            if not isinstance(music, str | bytes):
                raise MusicError(
                    f"{name} needs ABC text or MIDI bytes in a column named music, abc or midi"
                )
            file_name = f"{number}.abc" if isinstance(music, str) else f"{number}.mid"
            (folder / file_name).write_bytes(music.encode() if isinstance(music, str) else music)
            caption = next((row[column] for column in _CAPTION_COLUMNS if row.get(column)), None)
            print(json.dumps({"file_name": file_name, "caption": caption}), file=table)
    return folder
