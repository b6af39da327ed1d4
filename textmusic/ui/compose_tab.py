"""The Compose tab, and the `/compose` endpoint."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import gradio as gr

from ..core.instruments import INSTRUMENTS
from ..core.prompt_reader import read_request
from ..core.theory import Key, MusicError
from ..pieces.piece import Piece
from .studio import KINDS, MAX_NEW_BARS, Studio, counting, plainly, within_limits
from .view import PRIVATE, PieceView, suffixes

MAX_TAKES = 3
ANY = "From the prompt"
EXAMPLES = [
    ["A lively Irish jig in D major", "Tune"],
    ["A slow Scottish air in E minor, with chords", "Tune"],
    ["Klezmer freylekh, lead sheet, AABB", "Tune"],
    ["Slow soul ballad in F minor, organ, bass and drums", "Band"],
    ["Funk at 104 BPM with clean guitar, slap bass, brass and drums", "Band"],
    ["Calm solo piano waltz", "Band"],
]
_KEYS = [
    str(Key.from_signature(n, mode))
    for mode in ("major", "minor", "dorian", "mixolydian")
    for n in range(-5, 7)
]
_METERS = ["2/2", "2/4", "3/4", "4/4", "5/4", "3/8", "5/8", "6/8", "7/8", "9/8", "12/8"]


class ComposeTab:
    def __init__(self, studio: Studio) -> None:
        self.studio = studio
        usual = studio.composers[KINDS[studio.first_kind]].model.sampling
        prompt = gr.Textbox(label="Describe the music", placeholder=EXAMPLES[0][0], max_length=1000)
        with gr.Row(equal_height=True):
            kind = gr.Radio(list(KINDS), value=studio.first_kind, label="Make a")
            takes = gr.Radio(list(range(1, MAX_TAKES + 1)), value=1, label="Takes")
            button = gr.Button("Compose", variant="primary", size="lg", elem_id="compose")
        labels = [text for text, _ in EXAMPLES]
        gr.Examples(
            EXAMPLES, [prompt, kind], example_labels=labels, cache_examples=False, **PRIVATE
        )
        with gr.Accordion("More control", open=False):
            with gr.Row():
                key = gr.Dropdown([ANY, *_KEYS], value=ANY, label="Key", allow_custom_value=True)
                meter = gr.Dropdown(
                    [ANY, *_METERS], value=ANY, label="Meter", allow_custom_value=True
                )
                tempo = gr.Number(0, label="Tempo", info="0 is from the prompt", precision=0)
                bars = gr.Number(0, label="Bars", info="0 is from the prompt", precision=0)
            instruments = gr.Dropdown(
                list(INSTRUMENTS), value=[], multiselect=True, label="Instruments"
            )
            with gr.Row():
                guidance = gr.Slider(1, 5, usual.guidance, step=0.1, label="Guidance")
                temperature = gr.Slider(0.1, 2, usual.temperature, step=0.05, label="Temperature")
                top_p = gr.Slider(0.5, 1, usual.top_p, step=0.01, label="Top-p")
                seed = gr.Number(-1, label="Seed", info="-1 is a new one", precision=0)
        self.status = gr.HTML(elem_id="status")
        with gr.Row():
            self.views = [PieceView(studio, f"take{n + 1}", "Edit this") for n in range(MAX_TAKES)]
        self.pieces = [gr.State() for _ in self.views]

        settings = [
            prompt,
            kind,
            seed,
            guidance,
            temperature,
            top_p,
            key,
            meter,
            tempo,
            bars,
            instruments,
        ]
        outputs = [
            self.status,
            *self.pieces,
            *(output for view in self.views for output in view.outputs),
        ]
        gr.on(
            [button.click, prompt.submit],
            self.show_takes,
            [takes, *settings],
            outputs,
            show_progress_on=self.status,
            concurrency_id="compose",
            **PRIVATE,
        )
        for view, state in zip(self.views, self.pieces, strict=True):
            view.redraw.click(
                partial(_redraw, view, state),
                view.abc,
                [state, *view.outputs],
                concurrency_id="compose",
                **PRIVATE,
            )
        answers = [
            gr.Textbox(label="abc", visible=False),
            gr.File(label="files", file_count="multiple", visible=False),
            gr.JSON(label="report", visible=False),
        ]
        gr.Button(visible=False).click(
            self.answer, settings, answers, api_name="compose", concurrency_id="compose"
        )

    def _compose(self, prompt: str, kind: str, on_bar: Any, **options: Any) -> Piece:
        options = {
            name: None if value in (ANY, 0, []) and name != "seed" else value
            for name, value in options.items()
        }
        request = read_request(
            prompt or "",
            KINDS[kind],
            bars=options["bars"],
            key=options["key"],
            meter=options["meter"],
            tempo=options["tempo"],
        )
        if (request.bars or 0) > MAX_NEW_BARS:
            raise MusicError(f"the app writes up to {MAX_NEW_BARS} bars at a time")
        return within_limits(
            self.studio.composers[KINDS[kind]].compose(prompt or "", on_bar=on_bar, **options)
        )

    @plainly
    def answer(
        self,
        prompt: str,
        kind: str,
        seed: int | None,
        guidance: float,
        temperature: float,
        top_p: float,
        key: str,
        meter: str,
        tempo: int | None,
        bars: int | None,
        instruments: list[str],
        progress: gr.Progress = gr.Progress(),
    ) -> tuple[str, list[str], dict[str, Any]]:
        """Compose a piece. Returns its ABC text if it is a tune, its files, and its report."""
        controls = (guidance, temperature, top_p, key, meter, tempo, bars, instruments)
        piece = self._take(0, progress, prompt, kind, seed, *controls)
        return (
            piece.abc if piece.notated else "",
            self.studio.files(piece, suffixes(piece)),
            piece.report.to_dict(),
        )

    def _take(
        self,
        number: int,
        progress: gr.Progress,
        prompt: str,
        kind: str,
        seed: int | None,
        *controls: Any,
    ) -> Piece:
        names = ("guidance", "temperature", "top_p", "key", "meter", "tempo", "bars", "instruments")
        on_bar = counting(progress, f"Take {number + 1}", 3 * MAX_NEW_BARS)
        chosen = None if seed is None or seed < 0 else seed + number
        return self._compose(
            prompt, kind, on_bar, seed=chosen, **dict(zip(names, controls, strict=True))
        )

    def show_takes(
        self, count: int, progress: gr.Progress = gr.Progress(), *settings: Any
    ) -> Iterator[dict[Any, Any]]:
        for number, (view, state) in enumerate(zip(self.views[:count], self.pieces, strict=False)):
            piece = plainly(self._take)(number, progress, *settings)
            hidden = {
                key: value
                for later in self.views[number + 1 :]
                for key, value in later.show(None).items()
            }
            yield {self.status: "", state: piece, **plainly(view.show)(piece), **hidden}


@plainly
def _redraw(view: PieceView, state: gr.State, text: str) -> dict[Any, Any]:
    piece = within_limits(Piece.from_abc(text))
    return {state: piece, **view.show(piece)}
