"""The prepared folder: Parquet splits that `datasets.load_dataset` opens, and their description."""

import json
import zlib
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ..hub.theory_textmusic import MusicError
from ..hub.vocabulary_textmusic import Token

FORMAT_VERSION = 1
MANIFEST = "textmusic-data.json"
SPLITS = ("train", "validation", "test")
ENCODER_FOLDER = "encoder"


@dataclass
class Row:
    """One piece.

    Attributes:
        id: Its path in the source folder, and for a tune in a book its place there.
        music: Normalised ABC text, or a packed song.
        caption: An example. Training writes a new one each time that it meets the piece.
        captions: The user's own, which training prefers.
        context: JSON: the tags that captions are written from.
        style: The tune type or genre, which splits are stratified by.
        group: Shared by the variants of a piece, which stay in one split.
        weight: How often training draws it, against the other rows.
    """

    id: str
    music: str | bytes
    caption: str = ""
    captions: list[str] = field(default_factory=list)
    context: str = "{}"
    style: str = ""
    group: str = ""
    weight: float = 1.0

    @property
    def data(self) -> bytes:
        assert isinstance(self.music, bytes)
        return self.music


def pack_remi(names: list[str], song: bytes) -> bytes:
    """A row of the thesis's format: a line of MidiTok's tokens, then the packed song."""
    return zlib.compress(" ".join(names).encode() + b"\n" + song)


def unpack_remi(data: bytes) -> tuple[list[Token], bytes]:
    names, _, song = zlib.decompress(data).partition(b"\n")
    return [name.partition("_")[::2] for name in names.decode().split()], song


def write_prepared(folder: Path, splits: dict[str, list[Row]], manifest: dict[str, Any]) -> None:
    (folder / "data").mkdir()
    music = pa.string() if isinstance(splits["train"][0].music, str) else pa.binary()
    special = {"music": music, "captions": pa.list_(pa.string()), "weight": pa.float64()}
    schema = pa.schema({name: special.get(name, pa.string()) for name in Row.__annotations__})
    card = "---\nconfigs:\n- config_name: default\n  data_files:\n"
    for split, rows in splits.items():
        if rows:
            table = pa.Table.from_pylist([asdict(row) for row in rows], schema)
            pq.write_table(
                table, folder / f"data/{split}.parquet", compression="zstd", row_group_size=256
            )
            card += f"  - split: {split}\n    path: data/{split}.parquet\n"
    (folder / "README.md").write_text(card + "---\nWritten by `textmusic prepare`.\n", "utf-8")
    manifest = {"format_version": FORMAT_VERSION, **manifest}
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=1), "utf-8")


class Prepared:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.manifest: dict[str, Any] = json.loads((folder / MANIFEST).read_text("utf-8"))
        if self.manifest["format_version"] > FORMAT_VERSION:
            raise MusicError(f"{folder} was prepared by a newer textmusic: upgrade to read it")

    @property
    def music_format(self) -> str:
        return str(self.manifest["music_format"])

    def rows(self, split: str) -> list[Row]:
        path = self.folder / f"data/{split}.parquet"
        return [Row(**row) for row in pq.read_table(path).to_pylist()] if path.exists() else []

    def encoder(self, name: str) -> str:
        """This folder's copy of the encoder `name`, if it has one; otherwise `name`."""
        return str(self.folder / ENCODER_FOLDER) if self.manifest.get("encoder") == name else name
