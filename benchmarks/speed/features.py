"""Each feature through each interface, on a small and a large input.

Each interface has a process of its own, and is timed once its models are loaded. A command is timed
whole. The app's times include its picture, its audio and its downloads.
"""

import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from tests.samples import band, random_tune
from textmusic import Composer, Piece
from textmusic.engine.checkpoints import locate

TUNE, BAND = "a Northumbrian rant", "northern soul with piano, bass and drums"


class Job(NamedTuple):
    action: str
    kind: str  # of model
    source: str = ""
    bars: Any = None
    count: int = 1
    suffix: str = ".mid"


def _jobs(large: bool) -> dict[str, Job]:
    bars, size = (64, "large") if large else (8, "small")
    tune, song = f"{size}.abc", f"{size}.mid"
    return {
        "a tune": Job("generate", "abc", bars=bars, suffix=".abc"),
        "an arrangement": Job("generate", "midi", bars=bars),
        "2 or 8 tunes": Job("generate", "abc", bars=16, count=8 if large else 2, suffix=".abc"),
        "extend by 8 bars": Job("extend", "midi", song, 8),
        "infill 2 bars": Job("infill", "midi", song, (3, 4)),
        "harmonize": Job("harmonize", "abc", tune, suffix=".abc"),
        "accompany": Job("accompany", "midi", tune),
        "restyle": Job("restyle", "midi", song),
        "describe": Job("describe", "midi", song),
        "convert to a score": Job("convert", "abc", tune, suffix=".svg"),
        "convert to audio": Job("convert", "midi", song, suffix=".wav"),
    }


def _prompt(job: Job) -> str:
    return TUNE if job.kind == "abc" else BAND


def python() -> Callable[[Job], object]:
    composers = {kind: Composer.load(kind) for kind in ("abc", "midi")}

    def run(job: Job) -> object:
        composer = composers[job.kind]
        if job.action == "generate":
            return composer.compose([_prompt(job)] * job.count, bars=job.bars, seed=0)
        piece, bars = Piece.load(job.source), [job.bars] if job.bars else []
        if job.action in ("describe", "convert"):
            return piece.describe() if job.action == "describe" else piece.render(job.suffix)
        return getattr(composer, job.action)(piece, *bars, prompt=_prompt(job), seed=0)

    return run


def _pipelines() -> dict[str, Any]:
    from textmusic.core.modeling_textmusic import TextMusicForConditionalGeneration as Network
    from textmusic.core.pipeline_textmusic import TextToMusicPipeline
    from textmusic.core.processing_textmusic import TextMusicProcessor as Processor

    return {
        kind: TextToMusicPipeline(
            Network.from_pretrained(locate(kind)), processor=Processor.from_pretrained(locate(kind))
        )
        for kind in ("abc", "midi")
    }


def generate() -> Callable[[Job], object]:
    pipelines = _pipelines()

    def run(job: Job) -> object:
        model, processor = pipelines[job.kind].model, pipelines[job.kind].processor
        inputs = processor(text=[_prompt(job)] * job.count, bars=job.bars)
        return processor.batch_decode(model.generate(**inputs, seed=0))

    return lambda job: job.action == "generate" and run(job)


def pipeline() -> Callable[[Job], object]:
    pipelines = _pipelines()
    return lambda job: (
        job.action == "generate"
        and pipelines[job.kind]([_prompt(job)] * job.count, bars=job.bars, seed=0)
    )


def command() -> Callable[[Job], object]:
    def run(job: Job) -> object:
        words = [job.action, job.source or _prompt(job)]
        words += ["-o", f"out{job.suffix}"] * (job.action != "describe")
        if job.action not in ("describe", "convert"):
            words += [
                "--seed",
                "0",
                *(["-p", _prompt(job)] if job.source else ["-n", str(job.count)]),
            ]
        words += ["--bars", "3-4" if job.action == "infill" else str(job.bars)] * bool(job.bars)
        return subprocess.run(
            [sys.executable, "-m", "textmusic", *words], check=True, capture_output=True
        )

    return run


def app() -> Callable[[Job], object]:
    """Composing goes over HTTP. The edits have no endpoint, so their handler is called."""
    import gradio as gr
    from gradio_client import Client

    from textmusic.ui.app import Studio, launch
    from textmusic.ui.edit_tab import ACTIONS, EditTab

    page = launch(studio := Studio(), prevent_thread_lock=True, quiet=True)
    client = Client(page.local_url, verbose=False)
    with gr.Blocks():
        tab = EditTab(studio)
    labels = dict(
        zip(("extend", "infill", "harmonize", "accompany", "restyle"), ACTIONS, strict=True)
    )

    def run(job: Job) -> object:
        if job.action == "generate" and job.count == 1:
            kind = "Tune" if job.kind == "abc" else "Band"
            return client.predict(_prompt(job), kind, 0, bars=job.bars, api_name="/compose")
        return job.action in labels and tab.apply(
            [Piece.load(job.source)], labels[job.action], _prompt(job), 8, 3, 4, ""
        )

    return run


def _time(interface: Callable[[], Callable[[Job], object]], folder: str) -> list[str]:
    os.chdir(folder)
    run, cells = interface(), []
    for kind in ("abc", "midi"):
        run(Job("generate", kind, bars=1, suffix=".abc" if kind == "abc" else ".mid"))
    for pair in zip(_jobs(False).values(), _jobs(True).values(), strict=True):
        times = []
        for job in pair:
            started = time.perf_counter()
            times += [f"{time.perf_counter() - started:.2f}"] if run(job) else []
        cells.append(" / ".join(times))
    peaks = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return [*cells, f"{max(usage.ru_maxrss for usage in peaks) / 1024:.0f}"]


def features() -> list[list[str]]:
    columns = [["Seconds, for 8 / 64 bars", *_jobs(False), "Peak memory, MB"]]
    with TemporaryDirectory() as folder:
        for size, bars in (("small", 8), ("large", 64)):
            Path(folder, f"{size}.abc").write_text(random_tune(3, bars))
            Path(folder, f"{size}.mid").write_bytes(band(3, bars).to_midi())
        for interface in (python, command, generate, pipeline, app):
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                columns.append(
                    [interface.__name__, *pool.submit(_time, interface, folder).result()]
                )
    return [list(row) for row in zip(*columns, strict=True)]
