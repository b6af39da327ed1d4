"""A loaded checkpoint: its vocabulary, its sampling defaults, its engine and its melody index."""

import json
import secrets
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from threading import Lock
from typing import Any, TypeVar

from ..core.batches import sample_in_batches
from ..core.formats import FORMATS, load_vocabulary
from ..core.grammar import Grammar
from ..core.limits import CHECKPOINT_VERSION
from ..core.request import Request
from ..core.sampling import Sampling, make_rng, write_bars
from ..core.scoring import CachedScorer, StackedScorer
from ..core.theory import MusicError
from .base import Engine, load_engine, usual_device
from .copying import MelodyIndex

T = TypeVar("T")


class Model:
    def __init__(self, folder: Path, engine: str | None = None, device: str | None = None) -> None:
        self.folder = folder
        try:
            config = json.loads((folder / "config.json").read_text("utf-8"))
            self.music_format: str = config["music_format"]
        except (ValueError, KeyError, TypeError):
            raise MusicError(f"{folder} is not a textmusic model") from None
        if config["format_version"] > CHECKPOINT_VERSION:
            raise MusicError(f"{folder} was written by a newer textmusic: upgrade to use it")
        self.device = device or ("cpu" if engine == "onnx" else usual_device(config))
        self.engine_name = engine or ("onnx" if self.device == "cpu" else "torch")
        self.format = FORMATS[self.music_format]
        self.kind = self.format.kind
        self.context_size: int = (
            config.get("max_trained_length") or config["max_position_embeddings"]
        )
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

    def grammar(self, request: Request) -> Grammar[Any]:
        return self.format.grammar(self.vocabulary, request, self.context_size)

    def require_grammar(self, action: str) -> None:
        if not self.format.edits:
            raise MusicError(f"a model with the papers' own tokens composes, but cannot {action}")

    def scorer(self, prompts: Sequence[str], sampling: Sampling) -> CachedScorer:
        prompts = [self.format.caption(prompt) for prompt in prompts]
        guided = sampling.guidance != 1 and any(prompt.strip() for prompt in prompts)
        if guided and self.unconditional:
            unconditioned = self.unconditional.engine.scorer([""] * len(prompts), False)
            return StackedScorer(self.engine.scorer(prompts, False), unconditioned)
        return self.engine.scorer(prompts, guided)

    def run(self, decodings: Sequence["Decoding"], grammars: Sequence[Grammar[T]]) -> list[T]:
        """Drive each decoding's grammar, as many at once as suits the engine, on one setting."""
        engine, sampling = self.engine, self.engine.sampling(decodings[0].sampling)
        size = min(model.engine.batch_size for model in (self, self.unconditional or self))

        def scorer(batch: slice) -> CachedScorer:
            return self.scorer([decoding.prompt for decoding in decodings[batch]], sampling)

        rngs, on_bar = [decoding.rng for decoding in decodings], decodings[0].on_bar
        return sample_in_batches(grammars, scorer, sampling, rngs, size, engine.workers, on_bar)


@dataclass
class Decoding:
    """One use of a model: a prompt, its request, and the random generator that its seed starts."""

    model: Model
    prompt: str
    request: Request  # what decoding enforces
    sampling: Sampling
    seed: int = field(default_factory=lambda: secrets.randbelow(10**6))
    on_bar: Callable[[int], object] | None = None

    def __post_init__(self) -> None:
        self.rng = make_rng(self.seed)

    def run(self, grammar: Grammar[T]) -> T:
        return self.model.run([self], [grammar])[0]

    def stream(self, grammar: Grammar[Any]) -> Iterator[Any]:
        scorer = self.model.scorer([self.prompt], self.sampling)
        sampling = self.model.engine.sampling(self.sampling)
        return (bar for _, bar in write_bars([grammar], scorer, sampling, [self.rng]))

    def asking(self, **changes: Any) -> None:
        self.request = replace(self.request, **changes)
