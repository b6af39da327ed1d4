"""The prepared folder: Parquet splits that `datasets.load_dataset` opens, and their description."""

import json
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from itertools import accumulate, islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ..core.formats import FORMATS
from ..core.theory import MusicError

FORMAT_VERSION = 2
MANIFEST = "textmusic-data.json"
SPLITS = ("train", "validation", "test")
ENCODER_FOLDER = "encoder"
GROUP_ROWS = 32  # what reading one row costs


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


def write_prepared(
    folder: Path, splits: Mapping[str, Iterable[Row]], manifest: dict[str, Any]
) -> None:
    (folder / "data").mkdir()
    music = pa.string() if FORMATS[manifest["music_format"]].notated else pa.binary()
    special = {"music": music, "captions": pa.list_(pa.string()), "weight": pa.float64()}
    schema = pa.schema({name: special.get(name, pa.string()) for name in Row.__annotations__})
    card = "---\nconfigs:\n- config_name: default\n  data_files:\n"
    for split in (split for split in splits if manifest["pieces"][split]):
        rows, path = iter(splits[split]), folder / f"data/{split}.parquet"
        with pq.ParquetWriter(path, schema, compression="zstd", write_statistics=False) as file:
            while group := [asdict(row) for row in islice(rows, GROUP_ROWS)]:
                file.write_table(pa.Table.from_pylist(group, schema))
        card += f"  - split: {split}\n    path: data/{split}.parquet\n"
    (folder / "README.md").write_text(card + "---\nWritten by `textmusic prepare`.\n", "utf-8")
    manifest = {"format_version": FORMAT_VERSION, **manifest}
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=1), "utf-8")


class Rows(Sequence[Row]):
    """A split that stays on the disk, so that it may be larger than memory."""

    def __init__(self, path: Path) -> None:
        self.file = pq.ParquetFile(path, pre_buffer=False)
        groups = map(self.file.metadata.row_group, range(self.file.num_row_groups))
        self.starts = [0, *accumulate(group.num_rows for group in groups)]
        self._group = lru_cache(maxsize=4)(self.file.read_row_group)

    def __len__(self) -> int:
        return self.starts[-1]

    def __getitem__(self, index: Any) -> Any:
        index = range(len(self))[index]
        group = bisect_right(self.starts, index) - 1
        table = self._group(group, use_threads=False)
        return Row(**table.slice(index - self.starts[group], 1).to_pylist()[0])

    def column(self, name: str) -> list[Any]:
        return list(self.file.read([name])[name].to_pylist())

    def take(self, indices: Iterable[int]) -> list[Row]:
        return [self[index] for index in sorted(indices)]


class Prepared:
    def __init__(self, folder: Path) -> None:
        self.folder, self._opened = folder, list[Rows]()
        self.manifest: dict[str, Any] = json.loads((folder / MANIFEST).read_text("utf-8"))
        if self.manifest["format_version"] > FORMAT_VERSION:
            raise MusicError(f"{folder} was prepared by a newer textmusic: upgrade to read it")

    @property
    def music_format(self) -> str:
        return str(self.manifest["music_format"])

    def require(self, music_format: str) -> None:
        if (needed := FORMATS[music_format].data_format) != self.music_format:
            raise MusicError(
                f"the model needs data in the {needed} format, not {self.music_format}"
            )

    def rows(self, *splits: str) -> Rows:
        """The first of `splits` that has any. The last resort is "train", which always has."""
        paths = (self.folder / f"data/{split}.parquet" for split in (*splits, "train"))
        self._opened.append(rows := Rows(next(path for path in paths if path.exists())))
        return rows

    def close(self) -> None:
        """Windows cannot delete the folder while one of its files is open."""
        while self._opened:
            self._opened.pop().file.close()

    def encoder(self, name: str) -> str:
        """This folder's copy of the encoder `name`, if it has one; otherwise `name`."""
        return str(self.folder / ENCODER_FOLDER) if self.manifest.get("encoder") == name else name
