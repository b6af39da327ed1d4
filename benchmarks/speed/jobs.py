"""Each feature as a job of any length, and how each interface does one."""

import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from tests.samples import band, random_tune
from textmusic import Composer, Piece
from textmusic.engine.checkpoints import locate

PROMPTS = {"abc": "a Northumbrian rant", "midi": "northern soul with piano, bass and drums"}
TUNE, SONG = "tune.abc", "song.mid"


class Job(NamedTuple):
    """
    Attributes:
        action: A command's name.
        source: The file that it reads, if any.
        options: Keywords in Python, and flags of the same names.
        count: Of pieces, or of an edit's variations.
        instruction: Of a revision.
        words: In place of the usual prompt.
    """

    action: str
    kind: str  # of model
    source: str = ""
    options: dict[str, Any] = {}  # noqa: RUF012
    count: int = 1
    suffix: str = ".mid"
    instruction: str = ""
    words: str = ""

    @property
    def prompt(self) -> str:
        return self.words or PROMPTS[self.kind]


Run = Callable[[Job], object]  # gives something false for a job that the interface cannot do


def write_sources(folder: Path, bars: int) -> None:
    in_strains = re.sub(r"((?:[^|]* \|){8})(?= )", r"\1|", random_tune(3, bars))
    (folder / TUNE).write_text(in_strains)
    (folder / SONG).write_bytes(band(3, bars).to_midi())


def jobs(bars: int) -> dict[str, Job]:
    length, count = {"bars": bars}, max(bars // 8, 2)
    return {
        "A tune": Job("generate", "abc", "", length, suffix=".abc"),
        "An arrangement": Job("generate", "midi", "", length),
        "A loop": Job("generate", "midi", "", length | {"loop": True}),
        "A list of 16-bar tunes": Job("generate", "abc", "", {"bars": 16}, count, ".abc"),
        "A set of three reels": Job("generate", "abc", "", length, 1, ".abc", words="three reels"),
        "A plan": Job("plan", "midi", "", length, suffix=".toml"),
        "Extend a song by 8 bars": Job("extend", "midi", SONG, {"bars": 8}),
        "Infill 2 bars of a song": Job("infill", "midi", SONG, {"bars": (3, 4)}),
        "Four variations of that": Job("infill", "midi", SONG, {"bars": (3, 4)}, 4),
        "Ornament a tune": Job("ornament", "abc", TUNE, suffix=".abc"),
        "Add a second voice": Job("second-voice", "abc", TUNE, suffix=".abc"),
        "Vary a strain": Job("vary", "abc", TUNE, suffix=".abc"),
        "Harmonize a tune": Job("harmonize", "abc", TUNE, suffix=".abc"),
        "Accompany a tune": Job("accompany", "midi", TUNE),
        "Restyle a song": Job("restyle", "midi", SONG),
        "Revise a song: busier drums": Job("revise", "midi", SONG, instruction="busier drums"),
        "Revise a tune: add chords": Job(
            "revise", "abc", TUNE, suffix=".abc", instruction="add chords"
        ),
        "Describe a song": Job("describe", "midi", SONG),
        "Transpose a tune": Job("convert", "abc", TUNE, {"transpose": 2}, suffix=".abc"),
        "Transpose a song": Job("convert", "midi", SONG, {"transpose": 2}),
        "A tune to a score": Job("convert", "abc", TUNE, suffix=".svg"),
        "A tune to PDF": Job("convert", "abc", TUNE, suffix=".pdf"),
        "A song to PDF": Job("convert", "midi", SONG, suffix=".pdf"),
        "A song to audio": Job("convert", "midi", SONG, suffix=".wav"),
        "A song to stems": Job("convert", "midi", SONG, {"stems": "stems"}),
    }


def warm_up(run: Run) -> None:
    for kind, suffix in (("abc", ".abc"), ("midi", ".mid")):
        run(Job("generate", kind, "", {"bars": 1}, suffix=suffix))


def _converted(piece: Piece, job: Job) -> object:
    if "stems" in job.options:
        return piece.save_stems(job.options["stems"])
    if "transpose" in job.options:
        piece = piece.transpose(job.options["transpose"])
    return piece.render(job.suffix)


def python() -> Run:
    composers = {kind: Composer.load(kind) for kind in PROMPTS}

    def run(job: Job) -> object:
        composer, options = composers[job.kind], job.options | {"seed": 0}
        if job.action == "generate":
            return composer.compose([job.prompt] * job.count, **options)
        if job.action == "plan":
            return composer.plan(job.prompt, **options)
        piece = Piece.load(job.source)
        if job.action in ("describe", "convert"):
            return piece.describe() if job.action == "describe" else _converted(piece, job)
        if job.instruction:
            return composer.revise(piece, job.instruction, **options)
        edit = job.action.replace("-", "_")
        return composer.variations(job.count, edit, piece, prompt=job.prompt, **options)

    return run


def _flags(job: Job) -> list[str]:
    flags = [] if job.action == "describe" else ["-o", f"out{job.suffix}", "--force"]
    flags = flags[:2] if job.action == "plan" else flags
    if job.action not in ("describe", "convert"):
        flags += ["--seed", "0", "--model", job.kind]
        flags += ["-p", job.prompt] if job.source and not job.instruction else []
    flags += ["-n", str(job.count)] if job.count > 1 else []
    for name, value in job.options.items():
        text = "-".join(map(str, value)) if isinstance(value, tuple) else str(value)
        flags += [f"--{name}"] if value is True else [f"--{name}", text]
    return flags


def command() -> Run:
    def run(job: Job) -> object:
        words = [job.action, job.source or job.prompt, *filter(None, [job.instruction])]
        whole = [sys.executable, "-m", "textmusic", *words, *_flags(job)]
        return subprocess.run(whole, check=True, capture_output=True)

    return run


def pipelines() -> dict[str, Any]:
    from textmusic.core.modeling_textmusic import TextMusicForConditionalGeneration as Network
    from textmusic.core.pipeline_textmusic import TextToMusicPipeline
    from textmusic.core.processing_textmusic import TextMusicProcessor as Processor

    return {
        kind: TextToMusicPipeline(
            Network.from_pretrained(locate(kind)), processor=Processor.from_pretrained(locate(kind))
        )
        for kind in PROMPTS
    }


def generate() -> Run:
    loaded = pipelines()

    def run(job: Job) -> object:
        model, processor = loaded[job.kind].model, loaded[job.kind].processor
        inputs = processor(text=[job.prompt] * job.count, **job.options)
        return processor.batch_decode(model.generate(**inputs, seed=0))

    return lambda job: job.action == "generate" and not job.words and run(job)


def pipeline(engine: str | None = None) -> Run:
    loaded = pipelines()

    def run(job: Job) -> object:
        return loaded[job.kind]([job.prompt] * job.count, seed=0, engine=engine, **job.options)

    return lambda job: job.action == "generate" and not job.words and run(job)


def pipeline_on_pytorch() -> Run:
    return pipeline("torch")
