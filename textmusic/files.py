"""Bounded reading and atomic writing."""

import os
import re
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from .core.limits import MAX_FILE_BYTES
from .core.theory import MusicError

PathLike = str | os.PathLike[str]
_LONGEST_STEM = 40  # characters
_DEVICE = re.compile(r"con|prn|aux|nul|(?:com|lpt)\d")  # names that Windows keeps for itself


def read_bytes(path: PathLike) -> bytes:
    with open(path, "rb") as file:
        data = file.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise MusicError(f"the file is over the limit of {MAX_FILE_BYTES >> 20} MB")
    return data


def not_music(kind: str = "") -> MusicError:
    """`kind` is what the file is instead, such as 'a PDF'."""
    found = f"{kind}, " if kind else ""
    return MusicError(
        f"no music: this is {found}not ABC, MIDI or MusicXML. Export one of those from the program"
        " that made it (in MuseScore: File, Export, MusicXML)"
    )


def decode_text(data: bytes, markup: bool = False) -> str:
    """Text from UTF-8, UTF-16 with its mark, what `markup` declares, or else Windows-1252."""
    from bs4.dammit import UnicodeDammit

    encodings = ["utf-8"] if markup else ["utf-8", "cp1252", "latin-1"]
    return data and UnicodeDammit(data, user_encodings=encodings).unicode_markup or ""


def file_stem(text: str) -> str:
    """Its first words in lower case, with hyphens between them."""
    words = re.findall(r"[^\W_]+", re.sub("['’]", "", text[:_LONGEST_STEM].lower()))
    stem = "-".join(words)
    return f"{stem}-1" if _DEVICE.fullmatch(stem) else stem


def require_writable(path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse a folder, a read-only file, and any of `inputs` by whatever path."""
    target = Path(path).resolve()  # as it is written: 'new/../a' is 'a', with or without 'new'
    if not target.exists():
        return
    if target.is_dir():
        raise MusicError(f"{path} is a folder: name a file")
    if any(os.path.exists(source) and target.samefile(source) for source in inputs):
        raise MusicError(f"{path} is the input, and is never overwritten: choose another name")
    # Replacing a file needs no leave to write to it, so its mode would not stop us by itself.
    if not (target.stat().st_mode & 0o222 and os.access(target, os.W_OK)):
        raise MusicError(f"{path} is read-only: choose another name")


def _sibling(path: Path) -> Path:
    return path.with_name(f".{path.name[:100]}.{uuid.uuid4().hex[:8]}.tmp")


@contextmanager
def _staged(path: PathLike) -> Iterator[Path]:
    """An empty file with the mode of `path`, which takes its place once the block has finished."""
    require_writable(path)
    path = Path(path).resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    staging = _sibling(path)
    try:
        staging.touch(exist_ok=False)
        if path.exists():
            shutil.copymode(path, staging)
        yield staging
        os.replace(staging, path)
    finally:
        staging.unlink(missing_ok=True)


@contextmanager
def _synced(path: Path) -> Iterator[IO[bytes]]:
    with open(path, "wb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def replacing_file(path: PathLike) -> Iterator[IO[bytes]]:
    """Leave either the old file or the whole new one, whatever interrupts the write."""
    with _staged(path) as staging, _synced(staging) as file:
        yield file


def write_atomically(path: PathLike, data: bytes | str) -> None:
    write_together([(path, data.encode() if isinstance(data, str) else data)])


def write_together(files: Iterable[tuple[PathLike, bytes]]) -> None:
    """No file is replaced until all are on the disk."""
    with ExitStack() as staged:
        for path, data in files:
            with _synced(staged.enter_context(_staged(path))) as file:
                file.write(data)


@contextmanager
def replacing_folder(path: PathLike) -> Iterator[Path]:
    """Yield an empty folder that takes the place of `path` once the block has finished.

    Whatever `path` held under other names, such as a user's notes or a repository, is kept.
    """
    path = Path(path).resolve()
    staging, old = _sibling(path), _sibling(path)
    staging.mkdir(parents=True)
    try:
        yield staging
        if path.exists():
            path.rename(old)
        staging.rename(path)
        _move_others(old, path)
    finally:
        if old.exists() and not path.exists():
            old.rename(path)
        shutil.rmtree(staging, ignore_errors=True)
        _move_others(old, path)  # again, if it was interrupted. If this fails too, `old` stays.
        shutil.rmtree(old, ignore_errors=True)


def _move_others(old: Path, new: Path) -> None:
    for kept in sorted(old.iterdir()) if old.exists() else ():
        if not (new / kept.name).exists():
            kept.rename(new / kept.name)


def require_replaceable(folder: PathLike, marker: str, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse a folder that holds an input, or has contents but no `marker` of ours."""
    folder = Path(folder)
    for source in inputs:
        if Path(source).resolve().is_relative_to(folder.resolve()):
            raise MusicError(f"the output folder holds the input, {source}: choose another")
    if (
        folder.exists()
        and not (folder / marker).exists()
        and any(path.suffix != ".tmp" for path in folder.iterdir())
    ):
        raise MusicError(f"{folder} is not empty: choose a new folder")
