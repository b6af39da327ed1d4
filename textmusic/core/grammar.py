"""What a grammar looks like to the sampler, and the header that every format opens with.

A grammar is a generator. It yields a mask of the tokens that may come next and is sent the id that
was drawn. Tokens that leave no choice are appended without asking, so they cost no sampling step.
"""

from collections.abc import Generator, Iterable, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from .plan_model import Plan
from .request import Request
from .theory import METERS, MODES, Key, Meter, MusicError
from .vocabulary import END, END_ID, PAD, START, Mask, Token, Vocabulary

T = TypeVar("T")
Steps = Generator[Mask, int, T]

MIN_TEMPO, MAX_TEMPO = 20, 399
TASKS = ("compose", "harmonize", "accompany", "live", "infill")
MAX_GAP = 8
EASY_SIGNATURES = range(1, 3)  # one sharp or two

COMMON_TOKENS: list[Token] = [
    PAD,
    START,
    END,
    *(("task", task) for task in TASKS),
    *(("mode", mode) for mode in (None, *MODES)),
    *(("tonic", fifths) for fifths in (None, *range(-8, 13))),
    *(("meter", meter) for meter in (None, *METERS)),
    *(("tempo", tens) for tens in (None, *range(MIN_TEMPO // 10, MAX_TEMPO // 10 + 1))),
    *(("units", digit) for digit in range(10)),
    *(("mixed", changes) for changes in (False, True)),  # whether the meter will change
    ("after", None),  # what follows a gap is shown from here
    ("body", None),
    *(("gap", bars) for bars in range(1, MAX_GAP + 1)),  # bars until that music is reached
]


class Header(NamedTuple):
    """None is unknown. A tempo counts the format's own beat."""

    key: Key | None = None
    meter: Meter | None = None
    tempo: int | None = None

    def tokens(self, task: str) -> list[Token]:
        tokens: list[Token] = [START, ("task", task)]
        tokens += [("mode", self.key and self.key.mode), ("tonic", self.key and self.key.tonic)]
        tokens.append(("meter", self.meter if self.meter in METERS else None))
        if self.tempo is None:
            return [*tokens, ("tempo", None)]
        tens, digit = divmod(min(max(self.tempo, MIN_TEMPO), MAX_TEMPO), 10)
        return [*tokens, ("tempo", tens), ("units", digit)]


class Grammar(Generic[T]):
    """One piece in the making. Subclasses put their grammar in `write`.

    Attributes:
        context: The ids that the model reads. A grammar may rewrite them, to slide a window.
        output: Every id of the piece, in order.
        finished: The bars that are complete, in the format's own type.
        condition: The code that is added to each id as it joins `context`.
        plan: The one that its notes are written under, if its format has plans.
        planning: Whether it is writing a plan, which has random numbers of its own.
        cautious: Whether the plan's unlikely tokens are to be left out.
        settled: Whether its context now holds a plan that says all that the caption does.
        optional: Tokens of the coming mask that are to be taken only if the model is sure of one.
    """

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.context: list[int] = []
        self.output: list[int] = []
        self.finished: list[Any] = []
        self.budget: float = float("inf")  # the most ids that `output` may reach
        self.condition = 0
        self.plan: Plan | None = None
        self.planning = False
        self.cautious = True
        self.settled = False
        self.optional: Mask | None = None

    def write(self) -> Steps[T]:
        raise NotImplementedError

    def put(self, *tokens: Token) -> None:
        self.put_ids(self.vocabulary.encode(tokens))

    def put_ids(self, ids: list[int]) -> None:
        self.context += [index + self.condition for index in ids]
        self.output += ids

    def bookmark(self) -> tuple[int, int]:
        """A point to `go_back` to."""
        return len(self.context), len(self.output)

    def go_back(self, bookmark: tuple[int, int]) -> None:
        del self.context[bookmark[0] :], self.output[bookmark[1] :]

    def pick(self, mask: Mask) -> Steps[Token]:
        choices = np.count_nonzero(mask)
        assert choices, "a grammar must leave a way forward"
        index = int(mask.argmax()) if choices == 1 else (yield mask)
        self.context.append(index + self.condition)
        self.output.append(index)
        return self.vocabulary.tokens[index]

    def choose(self, kind: str, values: Iterable[Any] | None = None) -> Steps[Any]:
        return (yield from self.pick(self.vocabulary.mask(kind, values)))[1]

    def write_freely(self, limit: float, mask: Mask) -> Steps[None]:
        """Any tokens of `mask`, until the end token, or until `output` has `limit` ids."""
        while len(self.output) < limit:
            self.put_ids([(yield mask)])
            if self.output[-1] == END_ID:
                break

    def write_header(
        self, request: Request, task: str = "compose"
    ) -> Steps[tuple[Key, Meter, int]]:
        """The model fills in whatever the request leaves open."""
        self.put(START, ("task", task))
        # Left to itself, the model is kept to signatures that people can read.
        easy = request.traits.get("difficulty") == "easy"
        signatures = EASY_SIGNATURES if easy else range(-6, 7)
        signatures = signatures if request.tonic is None else range(-7, 8)

        def tonics(mode: str) -> list[int]:
            wanted = range(-8, 13) if request.tonic is None else [request.tonic]
            return [tonic for tonic in wanted if Key(tonic, mode).signature in signatures]

        mode = yield from self.choose("mode", [m for m in request.modes or MODES if tonics(m)])
        tonic = yield from self.choose("tonic", tonics(mode))
        meter = Meter(*(yield from self.choose("meter", request.meters or None)))
        low, high = self.tempo_range(request, meter)
        tens = yield from self.choose("tempo", range(low // 10, high // 10 + 1))
        digit = yield from self.choose(
            "units", [d for d in range(10) if low <= 10 * tens + d <= high]
        )
        return Key(tonic, mode), meter, 10 * tens + digit

    def tempo_range(self, request: Request, meter: Meter) -> tuple[int, int]:
        """The request's tempos, in the beat that this format counts."""
        low, high = request.tempo or (MIN_TEMPO, MAX_TEMPO)
        scale = request.beat / self.beat(meter) if request.beat else 1
        return (
            min(max(round(low * scale), MIN_TEMPO), MAX_TEMPO),
            min(max(round(high * scale), MIN_TEMPO), MAX_TEMPO),
        )

    def beat(self, meter: Meter) -> float:
        """The note, in quarters, that the header's tempo counts."""
        return 1.0

    def requested_bars(self, request: Request, meter: Meter, tempo: int) -> int | None:
        if request.bars is None and request.seconds is not None:
            bar_seconds = 60 * float(meter.quarters) / (tempo * self.beat(meter))
            return max(1, round(request.seconds / bar_seconds))
        return request.bars

    def replay(self, ids: Sequence[int]) -> T:
        """The piece that `ids` spell. They must obey the grammar."""
        steps, fault = self.write(), None
        try:
            mask = next(steps)
            while fault is None:
                place = len(self.output)
                if place < len(ids) and mask[ids[place]]:
                    mask = steps.send(ids[place])
                else:
                    fault = place
        except StopIteration as stop:
            if self.output == list(ids[: len(self.output)]):
                return stop.value
        pairs = enumerate(zip(self.output, ids, strict=False))
        fault = next((place for place, (ours, given) in pairs if ours != given), fault)
        raise MusicError(f"the tokens break the grammar at position {fault or len(ids)}")
