"""The people's music that the second listening test plays beside the machine's."""

from importlib.resources import files
from pathlib import Path

from ..captions.tune_context import tune_context
from ..core.abc_book import split_book
from ..core.abc_reader import read_tune
from ..data.store import SPLITS, Row
from ..files import decode_text

BOOK = "ryansMammoth"  # a folder of music21's corpus, with one tune in each file
NAMES = Path(__file__).with_name("real_tunes.txt")


def real_rows(folder: str | None = None) -> list[Row]:
    """The music of a folder, or else some old fiddle tunes that music21 installs."""
    if not folder:
        lines = NAMES.read_text("utf-8").splitlines()
        return [_book_row(name) for name in lines if not name.startswith("#")]
    from ..data.sources import open_data

    with open_data(folder) as data:
        splits = [split for split in SPLITS if data.manifest["pieces"][split]]
        return [row for split in splits for row in data.rows(split)]


def _book_row(name: str) -> Row:
    data = files("music21").joinpath("corpus", BOOK, f"{name}.abc").read_bytes()
    [source] = split_book(decode_text(data))
    style = tune_context(read_tune(source), name, {}).get("type", "")
    return Row(f"{BOOK}/{name}", source.tidied(), style=style)
