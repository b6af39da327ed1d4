"""A loaded checkpoint: its vocabulary, its sampling defaults, its engine and its melody index."""

import json
import secrets
from collections.abc import Callable, Generator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from threading import Lock
from typing import Any, TypeVar

from .copying import MelodyIndex
from .engine.base import Engine, load_engine
from .hub.formats_textmusic import FORMATS, load_vocabulary
from .hub.limits_textmusic import CHECKPOINT_VERSION
from .hub.request_textmusic import Request
from .hub.sampling_textmusic import Sampling, Scorer, StackedScorer, make_rng, sample, write_bars
from .hub.theory_textmusic import MusicError
from .hub.writer_textmusic import Writer

T = TypeVar("T")


class Model:
    def __init__(self, folder: Path, engine: str, device: str) -> None:
        self.folder, self.engine_name, self.device = folder, engine, device
        try:
            config = json.loads((folder / "config.json").read_text("utf-8"))
            self.music_format: str = config["music_format"]
        except (ValueError, KeyError, TypeError):
            raise MusicError(f"{folder} is not a textmusic model") from None
        if config["format_version"] > CHECKPOINT_VERSION:
            raise MusicError(f"{folder} was written by a newer textmusic: upgrade to use it")
        self.kind = "abc" if self.music_format == "abc" else "midi"
        self.context_size: int = config["max_position_embeddings"]
        self.sampling = Sampling(**config["sampling"])
        self.vocabulary: Any = load_vocabulary(self.music_format, folder / "vocab.json")
        self.unconditional: Model | None = None  # supplies the unconditioned branch of guidance
        self._engine: Engine | None = None
        self._loading = Lock()

    @property
    def engine(self) -> Engine:
        with self._loading:
            self._engine = self._engine or load_engine(self.folder, self.engine_name, self.device)
            return self._engine

    @cached_property
    def indices(self) -> list[MelodyIndex]:
        return MelodyIndex.load(self.folder)

    def writer(self, request: Request) -> Writer[Any]:
        return FORMATS[self.music_format].writer(self.vocabulary, request, self.context_size)

    def scorer(self, prompt: str, sampling: Sampling) -> Scorer:
        guided = sampling.guidance != 1 and bool(prompt.strip())
        if guided and self.unconditional:
            return StackedScorer(
                self.engine.scorer(prompt, False), self.unconditional.engine.scorer("", False)
            )
        return self.engine.scorer(prompt, guided)


@dataclass
class Take:
    """One use of a model: a prompt, its request, and the stream of chance that its seed starts."""

    model: Model
    prompt: str
    request: Request  # what decoding enforces
    sampling: Sampling
    seed: int = field(default_factory=lambda: secrets.randbelow(10**6))
    on_bar: Callable[[int], object] | None = None

    def __post_init__(self) -> None:
        self.rng = make_rng(self.seed)

    def run(self, writer: Writer[T]) -> T:
        return sample(
            writer,
            self.model.scorer(self.prompt, self.sampling),
            self.sampling,
            self.rng,
            self.on_bar,
        )

    def stream(self, writer: Writer[T]) -> Generator[Any, None, T]:
        return write_bars(
            writer, self.model.scorer(self.prompt, self.sampling), self.sampling, self.rng
        )

    def asking(self, **changes: Any) -> None:
        self.request = replace(self.request, **changes)
