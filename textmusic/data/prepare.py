"""A folder of music to a prepared data set."""

import json
import os
import pickle
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from copy import copy
from dataclasses import dataclass, field, replace
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryFile
from types import ModuleType
from typing import IO, Any

from ..core.formats import FORMATS
from ..core.theory import MusicError
from ..engine.copying import MelodyIndex, save_indices
from ..files import PathLike, replacing_folder, require_replaceable
from .labels import TABLE_NAMES, Labels
from .outcome import Outcome, ReadOptions
from .splits import Candidate, group_variants, split_rows, stable_hash
from .store import ENCODER_FOLDER, MANIFEST, Prepared, Row, write_prepared

_READERS = {"abc": ".tunes", "midi": ".songs", "remi": ".remi_songs"}
_WORTH_A_POOL = 400_000  # bytes of input
UNMATCHED_LABEL = "a label row that matches no file"
DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


@dataclass(frozen=True)
class PrepareOptions:
    """`docs/training.md` explains each, under the name of its flag."""

    music_format: str | None = None
    labels: Sequence[PathLike] = ()
    splits: PathLike | None = None
    held_out: float = 0.04
    encoder: str | None = DEFAULT_ENCODER
    captioner: str | None = None
    reading: ReadOptions = field(default_factory=ReadOptions)


def _reader(music_format: str) -> ModuleType:
    return import_module(_READERS[music_format], __package__)


@dataclass
class _Job:
    music_format: str
    folder: Path
    labels: Labels
    options: ReadOptions

    def name_of(self, path: Path) -> str:
        return os.fsencode(path.relative_to(self.folder).as_posix()).decode(errors="replace")

    def __call__(self, path: Path) -> tuple[Outcome, set[str]]:
        """What the file gave, and the label rows that it matched, which a worker must send back."""
        labels = copy(self.labels)
        labels.matched = set()
        return self._read(path, labels), labels.matched

    def _read(self, path: Path, labels: Labels) -> Outcome:
        name = self.name_of(path)
        labels.of(name)  # its rows match, whether or not it can be read
        try:
            return _reader(self.music_format).read_file(path, name, labels, self.options)
        except (MusicError, OSError) as error:
            return Outcome(dropped=[(name, getattr(error, "strerror", None) or str(error))])
        except Exception as error:  # whatever one file sets off, the others are still wanted
            return Outcome(dropped=[(name, f"unexpected {type(error).__name__}: {error}")])


class _Spool:
    """Keeps the pieces' music on the disk until the splits are known."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file, self.places = file, dict[int, int]()

    def put_away(self, row: Row) -> None:
        self.places[id(row)] = self.file.tell()
        pickle.dump(row.music, self.file)
        row.music = ""

    def whole(self, row: Row) -> Row:
        self.file.seek(self.places[id(row)])
        return replace(row, music=pickle.load(self.file))


def prepare(source: PathLike, output: PathLike, options: PrepareOptions | None = None) -> Prepared:
    source, output, options = Path(source), Path(output), options or PrepareOptions()
    if not source.exists():
        raise MusicError(f"{source} does not exist")
    require_replaceable(output, MANIFEST, [source])
    output.resolve().parent.mkdir(parents=True, exist_ok=True)
    with TemporaryFile(dir=output.resolve().parent) as file:
        _prepare(source, output, options, _Spool(file))
    return Prepared(output)


def _prepare(source: Path, output: Path, options: PrepareOptions, spool: _Spool) -> None:
    folder = source if source.is_dir() else source.parent
    files = _files(source) if source.is_dir() else [source]
    if not 0 < options.held_out <= 1 / 3:
        raise MusicError("the held-out share must be above 0 and at most a third")
    music_format = options.music_format or _commonest_format(files)
    reader = _reader(music_format)
    tables = [path for path in files if TABLE_NAMES.fullmatch(path.name)]
    job = _Job(music_format, folder, Labels([*map(Path, options.labels), *tables]), options.reading)
    paths = [path for path in files if path.suffix.lower() in reader.SUFFIXES]
    candidates, dropped, repairs = _collect(_read_all(job, paths), spool)
    if not candidates:
        causes = "".join(f"\n  {name}: {cause}" for name, cause in dropped[:10])
        raise MusicError(f"no usable {music_format} music in {source}{causes}")
    for other in set(files) - set(paths):  # such as MIDI files beside the tunes
        job.labels.of(job.name_of(other))
    dropped += [(row, UNMATCHED_LABEL) for row in job.labels.unmatched()]

    group_variants(candidates, reader.VARIANT_OVERLAP)
    rows = [candidate.row for candidate in candidates]
    reader.set_weights(rows)
    if options.captioner:
        from .captioner import add_captions

        add_captions(candidates, options.captioner, options.reading.keep_offensive)
    frozen = json.loads(Path(options.splits).read_text("utf-8")) if options.splits else {}
    split_of = {name: split for split, names in frozen.items() for name in names}
    splits = split_rows(rows, options.held_out, split_of)
    trained = {row.id for row in splits["train"]}
    causes_of = defaultdict(list)
    for name, cause in dropped:
        causes_of[re.split(r":| \(", cause)[0]].append(f"{name}: {cause}")
    manifest: dict[str, Any] = {
        "music_format": music_format,
        "source": source.resolve().name,
        "digest": stable_hash(
            repr([(c.digest, c.row.context, c.row.captions) for c in candidates])
        ),
        "pieces": {split: len(members) for split, members in splits.items()},
        "held_out": options.held_out,
        "repaired": dict(repairs.most_common()),
        "dropped": dict(Counter({c: len(names) for c, names in causes_of.items()}).most_common()),
        "encoder": options.encoder,
        "public_domain": options.reading.old_only and FORMATS[music_format].notated,
    }
    with replacing_folder(output) as staging:
        write_prepared(staging, {s: map(spool.whole, own) for s, own in splits.items()}, manifest)
        index = MelodyIndex.build(c.fingerprint for c in candidates if c.row.id in trained)
        save_indices(staging, [index])
        held_out = {
            split: sorted(row.id for row in splits[split]) for split in ("validation", "test")
        }
        (staging / "splits.json").write_text(json.dumps(held_out, indent=0), "utf-8")
        (staging / "dropped.json").write_text(json.dumps(causes_of, indent=1), "utf-8")
        if options.encoder:
            from ..core.net_encoder import copy_encoder

            copy_encoder(options.encoder, staging / ENCODER_FOLDER)


def _files(folder: Path) -> list[Path]:
    """Visible files, leaving out data sets and runs that were written inside the folder."""
    found = []
    for parent, folders, names in os.walk(folder):
        ours = MANIFEST in names or "training.json" in names
        folders[:] = [] if ours else [f for f in folders if f[0] != "." and f != "__MACOSX"]
        found += [] if ours else [Path(parent, name) for name in names if name[0] != "."]
    return sorted(found)


def _commonest_format(files: list[Path]) -> str:
    suffixes = Counter(path.suffix.lower() for path in files if path.suffix.lower() != ".txt")
    return max(("abc", "midi"), key=lambda name: sum(suffixes[s] for s in _reader(name).SUFFIXES))


def _read_all(job: _Job, paths: list[Path]) -> Iterator[Outcome]:
    for outcome, matched in _map(job, paths):
        job.labels.matched |= matched
        yield outcome


def _map(job: _Job, paths: list[Path]) -> Iterator[tuple[Outcome, set[str]]]:
    if sum(path.stat().st_size for path in paths if path.exists()) < _WORTH_A_POOL:
        yield from map(job, paths)
        return
    with ProcessPoolExecutor(
        mp_context=get_context("spawn"), initializer=_adopt, initargs=(job,)
    ) as pool:
        yield from pool.map(_run_adopted, paths, chunksize=4)


_adopted: list[_Job] = []  # in a worker: its job, sent once


def _adopt(job: _Job) -> None:
    _adopted.append(job)


def _run_adopted(path: Path) -> tuple[Outcome, set[str]]:
    return _adopted[0](path)


def _collect(
    outcomes: Iterable[Outcome], spool: _Spool
) -> tuple[list[Candidate], list[tuple[str, str]], Counter[str]]:
    unique: dict[str, Candidate] = {}
    dropped: list[tuple[str, str]] = []
    repairs: Counter[str] = Counter()
    for outcome in outcomes:
        dropped += outcome.dropped
        repairs += outcome.repairs
        for candidate in outcome.kept:
            first = unique.setdefault(candidate.digest, candidate)
            if first is candidate:
                spool.put_away(candidate.row)
            else:
                first.row.captions = [*first.row.captions, *candidate.row.captions]
                dropped.append((candidate.row.id, f"duplicate: of {first.row.id}"))
    return list(unique.values()), dropped, repairs
