"""How much of other people's MusicXML we read, keep through edits, and carry into ABC.

python benchmarks/score_round_trip.py FOLDER... [--sample N] [--edits] [--abc] [--schema FILE.xsd]

Each score is loaded, played and saved. `--edits` also has it rewritten in two bars, extended and
harmonized. `--abc` also sends it through ABC and back. Each failure is printed.
"""

import argparse
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import Any

from lxml import etree

from textmusic import Composer, MusicError, Piece
from textmusic.core.abc_score import bar_numbers
from textmusic.rendering.timeline import visits

sys.path.insert(0, str(Path(__file__).parents[1]))
from benchmarks.score_walk import Item, items, tree

KINDS = ("note", "lyric", "dynamic", "chord")
Check = tuple[str, Any]  # its name, and what went wrong, if anything did


def drifts(piece: Piece) -> bool:
    """Whether any bar starts at different times in two voices, as played."""
    starts = ([visit.start for visit in visits(v, piece.tune.order)] for v in piece.tune.voices)
    return len(set(map(tuple, starts))) > 1


def saved(piece: Piece) -> Any:
    return tree(piece.musicxml().encode())


def edits(piece: Piece, before: Counter[Item], composer: Composer, schema: Any) -> Iterator[Check]:
    """The melody is rewritten in the middle of the piece."""
    middle, numbers = max(piece.written_bars // 2, 1), bar_numbers(piece.tune.bars)
    bars = middle, min(middle + 1, piece.written_bars)
    rewritten = [index for index, number in enumerate(numbers) if number in bars]
    part, _ = piece.tune.voices[0].stave or (0, 0)
    options: dict[str, Any] = {"seed": 0, "check_copying": False}
    may_change = {
        "infill": lambda item: (
            (item.kind, item.part) == ("note", part) and item.measure in rewritten
        ),
        "extend": lambda item: False,
        "harmonize": lambda item: (item.kind, item.part) == ("chord", part),
    }
    was_valid = schema is not None and schema.validate(saved(piece))
    for name, arguments in (("infill", [bars]), ("extend", [4]), ("harmonize", [])):
        try:
            edited = getattr(composer, name)(piece, *arguments, **options)
        except MusicError as error:
            yield f"{name}: done", error
            continue
        yield f"{name}: done", "nothing changed" * (edited == piece)
        after = items(root := saved(edited))
        old_end = len(numbers) - (name == "extend")
        gained = [item for item in after - before if item.measure < old_end]
        changes = [item for item in [*(before - after), *gained] if not may_change[name](item)]
        yield f"{name}: all else is as it was", changes[:3]
        lengths = ([bar.length for bar in each.tune.bars[:old_end]] for each in (piece, edited))
        yield f"{name}: bars keep their lengths", next(lengths) != next(lengths)
        if was_valid:
            yield f"{name}: still passes the schema", _schema_error(schema, root)


def through_abc(piece: Piece, before: Counter[Item], schema: Any) -> Iterator[Check]:
    """Parts may be numbered otherwise, and a mark may move to the next note."""
    again = Piece.from_abc(piece.abc)
    yield "ABC: no drift", drifts(again)
    yield "ABC: as long, within 1%", abs(again.seconds / piece.seconds - 1) > 0.01
    after = items(root := saved(again))
    for kind in KINDS:
        old, new = (
            Counter((i.measure, i.value) for i in each.elements() if i.kind == kind)
            for each in (before, after)
        )
        if old:
            lost = old - new
            yield f"ABC: every {kind}", lost and (lost.total(), old.total(), next(iter(lost)))
            yield f"ABC: 99% of {kind}s", lost.total() > 0.01 * old.total()
    if schema is not None:
        yield "ABC: passes the schema", _schema_error(schema, root)


def _schema_error(schema: Any, root: Any) -> str:
    return "" if schema.validate(root) else str(schema.error_log[0])[:300]


def checks(path: Path, options: argparse.Namespace) -> Iterator[Check]:
    try:
        piece = Piece.load(path)
        piece.performance  # noqa: B018
    except MusicError as error:
        yield "read and played", error
        return
    yield "read and played", None
    yield "no drift", drifts(piece)
    original = tree(path.read_bytes())
    yield "saved with every element", etree.tostring(original) != etree.tostring(saved(piece))
    before = items(original) if options.edits or options.abc else Counter()
    if options.edits:
        yield from edits(piece, before, options.composer, options.schema)
    if options.abc:
        yield from through_abc(piece, before, options.schema)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--sample", type=int, help="from each folder")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--edits", action="store_true")
    parser.add_argument("--abc", action="store_true")
    parser.add_argument("--schema", type=lambda name: etree.XMLSchema(file=name))
    options = parser.parse_args()
    options.composer = Composer.load("abc") if options.edits else None
    for folder in options.folders:
        paths = sorted(p for p in folder.rglob("*") if p.suffix in (".mxl", ".xml", ".musicxml"))
        tried, passed = Counter[str](), Counter[str]()
        chosen = Random(options.seed).sample(paths, options.sample or len(paths))
        for done, path in enumerate(chosen):
            print(f"{done} of {len(chosen)}", end="\r", file=sys.stderr)
            for name, fault in checks(path, options):
                tried[name] += 1
                passed[name] += not fault
                if fault:
                    print(f"{path.relative_to(folder)}: {name}: {fault}", flush=True)
        print(
            folder.name,
            *(f"{passed[n]:6,} of {tried[n]:<6,}{n}" for n in tried),
            sep="\n",
            flush=True,
        )


if __name__ == "__main__":
    main()
