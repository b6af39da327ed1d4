"""The one way in for every front end: prompt, job, tokens, piece."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import Any, Unpack, overload

from ..core.batches import side_by_side
from ..core.limits import MAX_PROMPT_CHARACTERS
from ..core.midi_song import Song
from ..core.plan_grammar import PlanGrammar
from ..core.prompt_sets import SetTune, read_set
from ..core.theory import MusicError
from ..engine.copying import Passage
from ..engine.model import Decoding, Model
from ..files import PathLike
from ..pieces.arrangement import Arrangement
from ..pieces.piece import Piece
from ..pieces.plan import AnyPlan, Plan
from ..pieces.tune_checks import measure_tune_plan
from . import redraws
from .jobs import Job, read_job
from .models import Models, load_model
from .options import Options, nth_options
from .sets import compose_set
from .tune_editor import finished
from .varying import Varier

AT_ONCE = 64  # prompts of a list whose draws are held in memory together


class Composer(Varier):
    """Composes with one model. An edit that needs the other kind uses the bundled one.

    It is safe to use from several threads, and a seed gives the same piece in each.
    """

    def __init__(self, model: Model) -> None:
        super().__init__(Models(model))
        self.model = model

    @classmethod
    def load(
        cls,
        model: PathLike = "abc",
        engine: str | None = None,
        device: str | None = None,
        unconditional_model: PathLike | None = None,
    ) -> "Composer":
        """
        Args:
            model: "abc", "midi", a folder or a Hub id.
            engine: "onnx", the default on a CPU, or "torch".
            device: Such as "cpu", "cuda" or "mps". A large model takes a GPU if there is one.
            unconditional_model: A decoder trained alone, for the unconditioned branch of guidance.
        """
        return cls(load_model(model, engine, device, unconditional_model))

    def plan(self, prompt: str, **options: Unpack[Options]) -> Any:
        """The `Plan` or the `TunePlan` of a piece, to read, edit and hand to `compose`."""
        model = self._planner(self.model.kind)
        decoding = read_job(model, prompt, options).decoding
        if model.format.follows_plans:
            grammar = PlanGrammar(model.vocabulary, decoding.request, model.context_size)
            return Plan.of(decoding.run(grammar))
        # The tune model settles each strain's length only as it gets there.
        made = decoding.run(model.grammar(decoding.request))
        draft = _piece(model.format.content(made), decoding)
        return replace(measure_tune_plan(draft, decoding.request), prompt=prompt)

    def _planner(self, kind: str) -> Model:
        model = self.models[kind]
        model.require_grammar("follow a plan")
        return model

    def _model_for(self, prompt: str | AnyPlan) -> Model:
        return self._planner(prompt.kind) if isinstance(prompt, AnyPlan) else self.model

    @overload
    def compose(self, prompt: str | AnyPlan, **options: Unpack[Options]) -> Piece: ...  # type: ignore[overload-overlap]
    @overload
    def compose(
        self, prompt: Sequence[str | AnyPlan], **options: Unpack[Options]
    ) -> list[Piece]: ...
    def compose(
        self, prompt: str | AnyPlan | Sequence[str | AnyPlan], **options: Unpack[Options]
    ) -> Piece | list[Piece]:
        """A list of prompts or plans gives a list, in which piece n has the seed `seed + n`."""
        if not isinstance(prompt, list | tuple):
            return self.compose([prompt], **options)[0]  # type: ignore[list-item]
        sets = list(map(self._set_in, prompt))
        if any(sets):
            return [
                compose_set(self.compose, each, tunes, nth_options(options, index))
                if tunes
                else self.compose(each, **nth_options(options, index))
                for index, (each, tunes) in enumerate(zip(prompt, sets, strict=True))
            ]
        jobs = [
            read_job(self._model_for(each), each, nth_options(options, index))
            for index, each in enumerate(prompt)
        ]
        pieces = []
        for model, run in groupby(jobs, key=lambda job: job.decoding.model):
            # A worker takes a piece all the way, so that its checks overlap the others' steps.
            own, size = list(run), AT_ONCE if model.engine.batch_size > 1 else 1
            batches = [own[start : start + size] for start in range(0, len(own), size)]
            for made in side_by_side(partial(self._compose, model), batches, model.engine.workers):
                pieces += made
        return pieces

    def _set_in(self, prompt: str | AnyPlan) -> list[SetTune]:
        readable = isinstance(prompt, str) and len(prompt) <= MAX_PROMPT_CHARACTERS
        return read_set(str(prompt)) if readable and self.model.format.writes_sets else []

    def _compose(self, model: Model, jobs: Sequence[Job]) -> list[Piece]:
        def draw(numbers: list[int]) -> list[Piece | None]:
            decodings = [jobs[number].decoding for number in numbers]
            grammars = [model.grammar(decoding.request) for decoding in decodings]
            pieces = [
                _piece(model.format.titled(model.format.content(made), decoding.prompt), decoding)
                for decoding, made in zip(decodings, model.run(decodings, grammars), strict=True)
            ]
            pieces = list(map(finished, decodings, pieces))
            for number, grammar in zip(numbers, grammars, strict=True):
                if grammar.plan:
                    jobs[number].keep_plan(grammar.plan)
            return [
                piece if model.format.edits or _is_readable(piece) else None for piece in pieces
            ]

        def faults(number: int, piece: Piece) -> float:
            job = jobs[number]
            piece.report = job.report(piece)
            weight = redraws.misses(piece) if job.constrain else 0
            if job.check_copying:
                weight += redraws.copying(piece, self.copied(piece, job.decoding.prompt))
            return weight

        return redraws.best_draws(len(jobs), draw, faults)

    def stream(
        self, prompt: str | AnyPlan, endless: bool = False, **options: Unpack[Options]
    ) -> Iterator[Piece]:
        """Each bar as a piece of its own, as soon as it is written. Nothing is checked for copying.

        With `endless`, a band that was given no length plays on until the caller stops.
        """
        model = self._model_for(prompt)
        decoding = read_job(model, prompt, options).decoding
        model.require_grammar("stream")
        grammar: Any = model.grammar(decoding.request)
        grammar.endless = endless
        for number, bar in enumerate(decoding.stream(grammar)):
            yield _piece(model.format.bar_content(grammar, bar), decoding, number)

    def copied(self, piece: Piece, prompt: str = "") -> list[Passage]:
        """Long, distinctive passages of a piece that its kind of model was trained on."""
        return self.models.copied(piece, prompt)


def _piece(content: str | bytes | Song, decoding: Decoding, bar: int | None = None) -> Piece:
    """`bar` is its number in a stream."""
    if isinstance(content, Song):
        return Arrangement.from_song(content, decoding.request.quantize, bar)
    return Piece(content)


def _is_readable(piece: Piece) -> bool:
    """A model that writes ABC as text, with no grammar, can fail this."""
    try:
        return not piece.notated or bool(piece.performance)
    except MusicError:
        return False
