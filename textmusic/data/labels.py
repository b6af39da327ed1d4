"""Tables of captions and tags, in CSV or JSON Lines, matched to files by `file_name`."""

import csv
import io
import json
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import Any
from unicodedata import normalize

from ..core.theory import MusicError
from ..files import decode_text, read_bytes

TABLE_NAMES = re.compile(r"(metadata|captions|labels)\.(csv|tsv|jsonl)", re.IGNORECASE)
LISTS = ("genres", "moods", "captions")
_COLUMNS = {"file": "file_name", "filename": "file_name", "path": "file_name"}
_COLUMNS |= dict.fromkeys(("caption", "text", "description", "prompt"), "captions")
_COLUMNS |= {"genre": "genres", "mood": "moods", "tags": "genres"}


def _column(name: object) -> str:
    name = re.sub(r"[\s-]+", "_", str(name).strip().lower())
    return _COLUMNS.get(name, name)


def _is_json(path: Path, text: str) -> bool:
    return path.suffix.lower() == ".jsonl" or text.lstrip()[:1] == "{"


def json_rows(text: str) -> list[Any]:
    rows = []
    for number, line in enumerate(re.split(r"\r\n|\r|\n", text), 1):
        try:
            rows += [json.loads(line)] if line.strip() else []
        except (ValueError, RecursionError) as error:
            raise MusicError(f"line {number} is not JSON: {error}") from None
    return rows


def _csv_rows(text: str, column: str, alone: bool = False) -> list[Any] | None:
    """Rows under the first line that names `column`, by that line's own separator."""
    lines = io.StringIO(text, newline="").readlines()
    for start, line in enumerate(lines[:50]):
        for separator in ",;\t|":
            header = [_column(cell) for cell in next(csv.reader([line], delimiter=separator), [])]
            if column in header and (len(header) > 1 or (alone and separator == "|")):
                body = csv.reader(
                    lines[start + 1 :],
                    delimiter=separator if len(header) > 1 else "\x1f",
                    skipinitialspace=True,
                )
                rows = [row for row in body if any(cell.strip() for cell in row)]
                if long := next((row for row in rows if any(row[len(header) :])), None):
                    raise MusicError(f"the row of {long[0]!r} has too many cells: quote its text")
                return [list(zip(header, row, strict=False)) for row in rows]
    return None


def read_table(path: Path) -> list[dict[str, Any]]:
    try:
        text = decode_text(read_bytes(path))
        rows = json_rows(text) if _is_json(path, text) else _csv_rows(text, "file_name")
        if rows is None:
            raise MusicError("no header row with a file_name column")
        return [_clean(row) for row in rows]
    except (MusicError, csv.Error) as error:
        raise MusicError(f"{path}: {error}") from None


def read_prompts(path: Path) -> list[str]:
    """A prompt on each line, or in the prompt or caption column of a table."""
    try:
        text = decode_text(read_bytes(path))
        rows = json_rows(text) if _is_json(path, text) else _csv_rows(text, "captions", alone=True)
        if rows is not None:
            prompts = [prompt for row in rows for prompt in _cells(row).get("captions", [])]
        elif path.suffix.lower() in (".csv", ".tsv"):  # a spreadsheet's one column, perhaps quoted
            cells = csv.reader(io.StringIO(text, newline=""), delimiter="\t")
            prompts = [" ".join(row).strip(" ,;") for row in cells]
        else:
            prompts = text.splitlines()
    except (MusicError, csv.Error) as error:
        raise MusicError(f"{path}: {error}") from None
    prompts = [_tidy(prompt) for prompt in prompts if prompt.strip()]
    if not prompts:
        raise MusicError(f"{path}: no prompts")
    return prompts


def _tidy(text: str) -> str:
    return normalize("NFC", " ".join(text.split()))


def _texts(column: str, value: Any) -> list[str]:
    """What a cell holds. Tags may be several in one cell; a caption is never split."""
    if value is None:
        return []
    if isinstance(value, str) and column in LISTS and column != "captions":
        value = re.split(r"[,;|]", value)
    values = value if isinstance(value, list) else [value]
    return [text for each in values if (text := _tidy(str(each)))]


def _cells(row: Any) -> dict[str, Any]:
    """`row` is a JSON object, or a CSV row as pairs, since a column may come twice."""
    if not isinstance(row, dict | list):
        raise MusicError(f"a row is not an object: {row!r:.40}")
    pairs = row.items() if isinstance(row, dict) else [p for p in row if isinstance(p, tuple)]
    label: dict[str, Any] = {}
    for heading, value in pairs:
        column = _column(heading)
        if texts := _texts(column, value):
            label[column] = label.get(column, []) + texts if column in LISTS else texts[0]
    return label


def _clean(row: Any) -> dict[str, Any]:
    label = _cells(row)
    if "file_name" not in label:
        raise MusicError(f"a row has no file_name: {row!r:.60}")
    label["file_name"] = label["file_name"].replace("\\", "/").removeprefix("./")
    return label


class Labels:
    """A `file_name` is the end of a file's path, or a glob. Later rows win; captions add up.

    Attributes:
        matched: The `file_name`s that `of` has found a piece for.
    """

    def __init__(self, tables: Iterable[Path]) -> None:
        self.exact: dict[str, list[dict[str, Any]]] = {}
        self.globs: list[dict[str, Any]] = []
        self.table_of: dict[str, str] = {}
        self.matched: set[str] = set()
        for table in tables:
            for row in read_table(table):
                self.table_of[row["file_name"]] = table.name
                if "*" in row["file_name"]:
                    self.globs.append(row)
                else:
                    self.exact.setdefault(row["file_name"].casefold(), []).append(row)

    def of(self, name: str) -> dict[str, Any]:
        """The label for a path, or for one tune of a book as 'book.abc#12', by its X: number."""
        parts = PurePosixPath(normalize("NFC", name).casefold()).parts
        endings = ["/".join(parts[start:]) for start in reversed(range(len(parts)))]
        rows = [
            row
            for row in self.globs
            if any(fnmatchcase(ending, row["file_name"].casefold()) for ending in endings)
        ]
        for ending in endings:
            rows += self.exact.get(ending, [])
        label: dict[str, Any] = {}
        for row in rows:
            self.matched.add(row["file_name"])
            captions = label.get("captions", []) + row.get("captions", [])
            label |= row | {"captions": captions}
        return label

    def unmatched(self) -> list[str]:
        """The rows that `of` has not used, each with its table."""
        unused = (name for name in self.table_of if name not in self.matched)
        return [f"{name} in {self.table_of[name]}" for name in unused]
