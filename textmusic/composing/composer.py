"""The one way in for every front end: prompt, request, tokens, piece."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, TypedDict, Unpack, overload

from ..core.abc_notation import tune_text
from ..core.abc_score import Tune, Voice
from ..core.formats import FORMATS
from ..core.prompt_reader import read_request
from ..core.request import Request
from ..core.theory import MusicError
from ..engine.checkpoints import locate
from ..engine.copying import Passage, song_melodies, tune_melody
from ..engine.model import Decoding, Model
from ..files import PathLike
from ..pieces.measure import bar_numbers, measure
from ..pieces.piece import Piece
from ..pieces.report import Item, Report
from .redraws import DRAWS, best_drafts, beyond

USUAL_EXTENSION = 8
AT_ONCE = 64  # prompts of a list whose drafts are held in memory together
HARMONY_TEMPERATURE = 0.4  # chords are right or wrong more often than they are fresh or stale
_REQUEST_OPTIONS = ("key", "meter", "tempo", "bars", "instruments")
_SAMPLING_OPTIONS = ("guidance", "guidance_mix", "temperature", "top_p")
# "Add bass to my piano part" asks for no piano.
_OWN_MUSIC = re.compile(
    r"(?i)\b(?:to|for|under|behind|over|around|accompany|back|keep) (?:my|the|this|our)"
    r"(?: (?!with\b|and\b|in\b|at\b|as\b)[\w-]+){1,3}"
)


class EditOptions(TypedDict, total=False):
    """`docs/usage.md` explains each. None is the same as leaving one out."""

    seed: int | None
    guidance: float | None
    guidance_mix: float | None
    temperature: float | None
    top_p: float | None
    key: str | None
    meter: str | None
    tempo: float | None
    instruments: str | Sequence[str] | None
    constrain: bool
    check_copying: bool
    on_bar: Callable[[int], object] | None


class Options(EditOptions, total=False):
    bars: int | None


class Composer:
    """Composes with one model. An edit that needs the other kind uses the bundled one.

    It is safe to use from several threads, and a seed gives the same piece in each.
    """

    def __init__(self, model: Model) -> None:
        self.model = model
        self._models = {model.kind: model}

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
        loaded = Model(locate(model), engine, device)
        if unconditional_model is not None:
            loaded.unconditional = Model(
                locate(unconditional_model), loaded.engine_name, loaded.device
            )
            if loaded.unconditional.vocabulary.tokens != loaded.vocabulary.tokens:
                raise MusicError("the unconditional model was trained on other tokens")
        return cls(loaded)

    @overload
    def compose(self, prompt: str, **options: Unpack[Options]) -> Piece: ...  # type: ignore[overload-overlap]
    @overload
    def compose(self, prompt: Sequence[str], **options: Unpack[Options]) -> list[Piece]: ...
    def compose(
        self, prompt: str | Sequence[str], **options: Unpack[Options]
    ) -> Piece | list[Piece]:
        """A list of prompts gives a list, in which piece n has the seed `seed + n`."""
        if not isinstance(prompt, list | tuple):
            return self.compose([prompt], **options)[0]  # type: ignore[list-item]
        seed = options.get("seed")
        jobs = [
            self.decoding(
                self.model.kind, each, {**options, "seed": _nth_seed(seed, n)}, editing=False
            )
            for n, each in enumerate(prompt)
        ]
        return [
            piece
            for start in range(0, len(jobs), AT_ONCE)
            for piece in self._compose(jobs[start : start + AT_ONCE], options)
        ]

    def _compose(self, jobs: Sequence[tuple[Decoding, Request]], options: Options) -> list[Piece]:
        model = self.model

        def draft(numbers: list[int]) -> list[Piece | None]:
            decodings = [jobs[number][0] for number in numbers]
            made = model.run(decodings, [model.grammar(decoding.request) for decoding in decodings])
            pieces = map(Piece, map(FORMATS[model.music_format].render, made))
            return [
                _reported(piece, *jobs[number])
                if model.has_grammar or _is_readable(piece)
                else None
                for number, piece in zip(numbers, pieces, strict=True)
            ]

        def copied(piece: Piece) -> list[Passage]:
            checked = options.get("check_copying", True)
            return self.copied(piece, piece.report.prompt) if checked else []

        return best_drafts(len(jobs), draft, copied, strict=options.get("constrain", True))

    def stream(
        self, prompt: str, endless: bool = False, **options: Unpack[Options]
    ) -> Iterator[Piece]:
        """Each bar as a piece of its own, as soon as it is written. Nothing is checked for copying.

        With `endless`, a band that was given no length plays on until the caller stops.
        """
        decoding, _ = self.decoding(self.model.kind, prompt, dict(options), editing=False)
        decoding.model.require_grammar("stream")
        grammar: Any = decoding.model.grammar(decoding.request)
        grammar.endless = endless
        for bar in decoding.stream(grammar):
            if decoding.model.kind == "abc":
                tempo = grammar.sheet.tempo * float(grammar.sheet.meter.pulse)
                yield Piece(tune_text(Tune([Voice([replace(bar, tempo=tempo)])])))
            else:
                yield Piece(replace(grammar.window.song, bars=[bar]).perform().to_midi())

    def extend(
        self,
        piece: Piece,
        bars: int | None = None,
        prompt: str = "",
        **options: Unpack[EditOptions],
    ) -> Piece:
        """Add `bars` bars (8 unless the prompt says), after finishing an incomplete last bar."""
        from ..edits import songs, tunes

        decoding, asked = self.decoding(piece.kind, prompt, dict(options, bars=bars))
        count = asked.bars or (
            max(1, round(asked.seconds * piece.bars / piece.seconds))
            if asked.seconds
            else USUAL_EXTENSION
        )

        def write() -> str | bytes:
            return (
                tunes.extend(decoding, piece.abc, count)
                if piece.kind == "abc"
                else songs.extend(decoding, piece.document, count)
            )

        def written_bars(music: Piece) -> int:
            return bar_numbers(music.tune.bars)[-1] if music.kind == "abc" else music.bars

        result = self._draw(decoding, _about_parts(asked), write, options, piece)
        added = written_bars(result) - written_bars(piece)
        result.report.items.insert(
            0, Item("length", f"{count} more bars", f"{added} more bars", added == count)
        )
        return result

    def infill(
        self,
        piece: Piece,
        bars: int | tuple[int, int],
        prompt: str = "",
        parts: str | int | Sequence[str | int] | None = None,
        **options: Unpack[EditOptions],
    ) -> Piece:
        """Rewrite `bars`, counted from 1 and inclusive: a tune's melody, or a band's `parts`."""
        from ..edits import songs, tunes
        from ..edits.parts import find_parts

        first, last = (bars, bars) if isinstance(bars, int) else bars
        decoding, asked = self.decoding(piece.kind, prompt, dict(options))
        if piece.kind == "abc":
            if parts not in (None, "melody", 1):
                raise MusicError("in a written tune, only the melody can be rewritten")
            return self._draw(
                decoding,
                _about_parts(asked),
                lambda: _other_than(piece, lambda: tunes.infill(decoding, piece.abc, first, last)),
                options,
                piece,
            )
        chosen = find_parts(
            piece.performance, options.get("instruments") if parts is None else parts
        )
        return self._draw(
            decoding,
            _about_parts(asked),
            lambda: songs.infill(decoding, piece.document, first, last, chosen),
            options,
            piece,
        )

    def harmonize(self, piece: Piece, prompt: str = "", **options: Unpack[EditOptions]) -> Piece:
        """Put chord symbols on the melody. A MIDI piece is written out as notation first."""
        from ..edits import tunes

        if options.get("temperature") is None:
            options["temperature"] = HARMONY_TEMPERATURE
        options["check_copying"] = False
        decoding, asked = self.decoding("abc", prompt, dict(options))
        return self._draw(
            decoding,
            replace(asked, lead_sheet=True),
            lambda: tunes.harmonize(decoding, piece.abc),
            options,
            piece,
        )

    def accompany(self, piece: Piece, prompt: str = "", **options: Unpack[EditOptions]) -> Piece:
        """Add parts to a MIDI piece, or arrange a tune for a band on its chord symbols."""
        return self._arrange(piece, prompt, options, restyle=False)

    def restyle(
        self,
        piece: Piece,
        prompt: str = "",
        melody: str | int | None = None,
        **options: Unpack[EditOptions],
    ) -> Piece:
        """Keep the melody and the harmony, and write a new band. `melody` names its track."""
        return self._arrange(piece, prompt, options, restyle=True, melody=melody)

    def _arrange(
        self,
        piece: Piece,
        prompt: str,
        options: EditOptions,
        restyle: bool,
        melody: str | int | None = None,
    ) -> Piece:
        from ..edits import songs
        from ..edits.arranging import tune_for_band
        from ..edits.parts import find_parts

        decoding, asked = self.decoding("midi", prompt, dict(options))

        def write() -> bytes:
            if piece.kind == "abc":
                return songs.accompany(decoding, *tune_for_band(piece.tune, melody_only=restyle))
            if restyle:
                return songs.restyle(
                    decoding,
                    piece.document,
                    None if melody is None else find_parts(piece.performance, melody)[0],
                )
            return songs.accompany(decoding, piece.document)

        return self._draw(decoding, _about_parts(asked), write, options, piece)

    def copied(self, piece: Piece, prompt: str = "") -> list[Passage]:
        """Long, distinctive passages of a piece that its kind of model was trained on."""
        indices = self._model(piece.kind).indices
        if not indices:
            return []
        melodies = (
            [tune_melody(piece.tune.bars, piece.tune.order)]
            if piece.kind == "abc"
            else song_melodies(piece.heard.song)
        )
        return [
            passage
            for index in indices
            for melody in melodies
            for passage in index.find(melody, prompt)
        ]

    def _model(self, kind: str) -> Model:
        if kind not in self._models:
            self._models[kind] = Model(locate(kind), self.model.engine_name, self.model.device)
        return self._models[kind]

    def decoding(
        self, kind: str, prompt: str, options: dict[str, Any], editing: bool = True
    ) -> tuple[Decoding, Request]:
        """The decoding to decode with, and the request to measure against."""
        if unknown := set(options) - set(Options.__annotations__):
            raise TypeError(
                f"no option {min(unknown)!r}: choose from {', '.join(Options.__annotations__)}"
            )
        given = {name: value for name, value in options.items() if value is not None}
        model = self._model(kind)
        if editing:
            model.require_grammar("edit")
        stated = _OWN_MUSIC.sub(";", prompt) if editing else prompt
        asked = read_request(
            stated, kind, **{name: given[name] for name in _REQUEST_OPTIONS if name in given}
        )
        sampling = replace(
            model.sampling, **{name: given[name] for name in _SAMPLING_OPTIONS if name in given}
        )
        extras = {name: given[name] for name in ("seed", "on_bar") if name in given}
        return (
            Decoding(
                model,
                prompt,
                asked if given.get("constrain", True) else Request(),
                sampling,
                **extras,
            ),
            asked,
        )

    def _draw(
        self,
        decoding: Decoding,
        asked: Request,
        write: Callable[[], str | bytes],
        options: EditOptions,
        source: Piece,
    ) -> Piece:
        """An edit of `source`."""

        def draft(_: list[int]) -> list[Piece]:
            return [_reported(Piece(write(), source.inputs), decoding, asked)]

        def copied(piece: Piece) -> list[Passage]:
            passages = (
                self.copied(piece, decoding.prompt) if options.get("check_copying", True) else []
            )
            if not passages:
                return passages
            own = source if source.kind == piece.kind else Piece(source.midi)
            return beyond(passages, self.copied(own))

        return best_drafts(1, draft, copied, strict=False)[0]


def _is_readable(piece: Piece) -> bool:
    """A model that writes ABC as text, with no grammar, can fail this."""
    try:
        return piece.kind == "midi" or bool(piece.tune and piece.performance)
    except MusicError:
        return False


def _other_than(piece: Piece, write: Callable[[], str]) -> str:
    """Bars that a tune has elsewhere too are often written back just as they were."""
    for _ in range(DRAWS):
        if (text := write()) != piece.abc:
            break
    return text


def _nth_seed(seed: int | None, index: int) -> int | None:
    return seed + index if seed is not None and index else seed


def _reported(piece: Piece, decoding: Decoding, asked: Request) -> Piece:
    piece.report = Report(decoding.prompt, decoding.seed, measure(piece, asked))
    return piece


def _about_parts(asked: Request) -> Request:
    """What can be measured in an edited piece, which holds the user's own parts and bars too."""
    return replace(
        asked,
        more_instruments=True,
        refused=(),
        bars=None,
        seconds=None,
        chords=(),
        pitch_range=None,
    )
