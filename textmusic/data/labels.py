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
    if not (
        prompts := [
            normalize("NFC", " ".join(prompt.split())) for prompt in prompts if prompt.strip()
        ]
    ):
        raise MusicError(f"{path}: no prompts")
    return prompts


def _cells(row: Any) -> dict[str, Any]:
    if not isinstance(row, dict | list):
        raise MusicError(f"a row is not an object: {row!r:.40}")
    label: dict[str, Any] = {}
    for name, value in (
        row.items() if isinstance(row, dict) else (p for p in row if isinstance(p, tuple))
    ):
        name = _column(name)
        if name in LISTS and isinstance(value, str):
            value = [value] if name == "captions" else re.split(r"[,;|]", value)
        values = value if isinstance(value, list) else [] if value is None else [value]
        texts = [text for v in values if (text := normalize("NFC", " ".join(str(v).split())))]
        if texts:
            label[name] = label.get(name, []) + texts if name in LISTS else texts[0]
    return label


def _clean(row: Any) -> dict[str, Any]:
    label = _cells(row)
    if "file_name" not in label:
        raise MusicError(f"a row has no file_name: {row!r:.60}")
    label["file_name"] = label["file_name"].replace("\\", "/").removeprefix("./")
    return label


class Labels:
    """A `file_name` is the end of a file's path, or a glob. Later rows win; captions add up."""

    def __init__(self, tables: Iterable[Path]) -> None:
        self.exact: dict[str, list[dict[str, Any]]] = {}
        self.globs: list[dict[str, Any]] = []
        for row in (row for table in tables for row in read_table(table)):
            if "*" in row["file_name"]:
                self.globs.append(row)
            else:
                self.exact.setdefault(row["file_name"].casefold(), []).append(row)

    def of(self, name: str) -> dict[str, Any]:
        """The label for a path, or for one tune of a book as 'book.abc#12', by its X: number."""
        parts = PurePosixPath(normalize("NFC", name).casefold()).parts
        endings = ["/".join(parts[start:]) for start in reversed(range(len(parts)))]
        rows = [
            r for r in self.globs if any(fnmatchcase(e, r["file_name"].casefold()) for e in endings)
        ]
        label: dict[str, Any] = {}
        for row in rows + [row for ending in endings for row in self.exact.get(ending, [])]:
            label |= row | {"captions": label.get("captions", []) + row.get("captions", [])}
        return label
