"""The Edit tab: a history of pieces, of which the last is shown."""

from pathlib import Path
from typing import Any

import gradio as gr

from ..core.theory import MusicError
from ..files import read_bytes
from ..pieces.piece import Piece
from .studio import MAX_NEW_BARS, MAX_PIECE_BARS, Studio, counting, plainly, within_limits
from .view import PRIVATE, PieceView

UNDO_STEPS = 20
ACTIONS = {
    "Extend": "Continue it.",
    "Rewrite bars": "Write some bars anew, to fit both sides.",
    "Harmonise": "Put chord symbols on the melody.",
    "Accompany": "Add parts, or arrange a tune for a band.",
    "Restyle": "Keep the melody and write a new band.",
}


class EditTab:
    def __init__(self, studio: Studio) -> None:
        self.studio, self.history = studio, gr.State([])
        with gr.Row():
            with gr.Column(scale=2, min_width=300):
                upload = gr.File(label="Your ABC, MIDI or MusicXML", height=180, elem_id="upload")
                tune = gr.Textbox(
                    label="Tune in a book", placeholder="its number or title", max_length=200
                )
                action = gr.Radio(
                    list(ACTIONS), value="Extend", label="Edit", info=ACTIONS["Extend"]
                )
                prompt = gr.Textbox(
                    label="How", placeholder="slow soul; add bass and drums", max_length=1000
                )
                count = gr.Slider(1, 32, 8, step=1, label="Bars to add")
                with gr.Row(visible=False) as gap:
                    first, last = (
                        gr.Number(n, label=text, precision=0, min_width=80)
                        for n, text in ((5, "From bar"), (8, "To bar"))
                    )
                    parts = gr.Textbox(
                        label="Parts", placeholder="all", min_width=80, max_length=200
                    )
                with gr.Row():
                    apply = gr.Button("Apply", variant="primary", min_width=80)
                    self.undo = gr.Button("Undo", interactive=False, min_width=80)
            with gr.Column(scale=3, min_width=300):
                self.status = gr.HTML(
                    "<p>Upload a piece, or press “Edit this” under one that you have composed.</p>"
                )
                self.view = PieceView(studio, "edited")
        self.outputs = [self.history, self.undo, self.status, *self.view.outputs]

        def choose(name: str) -> tuple[Any, ...]:
            return (
                gr.Radio(info=ACTIONS[name]),
                gr.Slider(visible=name == "Extend"),
                gr.Row(visible=name == "Rewrite bars"),
            )

        action.change(choose, action, [action, count, gap], queue=False, **PRIVATE)
        working = {
            "outputs": self.outputs,
            "show_progress_on": self.status,
            "concurrency_id": "compose",
            **PRIVATE,
        }
        gr.on([upload.upload, tune.submit], self.open, [self.history, upload, tune], **working)
        apply.click(
            self.apply, [self.history, action, prompt, count, first, last, parts], **working
        )
        self.undo.click(self.step_back, self.history, **working)
        self.view.redraw.click(self.retype, [self.history, self.view.abc], **working)

    @plainly
    def push(self, history: list[Piece], piece: Piece | None) -> dict[Any, Any]:
        if piece is None:
            raise MusicError("there is no piece yet: upload or compose one")
        history = [*history[-UNDO_STEPS:], within_limits(piece)]
        return {
            self.history: history,
            self.undo: gr.Button(interactive=len(history) > 1),
            self.status: "",
            **self.view.show(piece),
        }

    @plainly
    def open(self, history: list[Piece], path: str | None, tune: str) -> dict[Any, Any]:
        if path is None:
            raise MusicError("upload a file first")
        chosen, suffix = (tune or "").strip() or None, Path(path).suffix.lower()
        return self.push(history, Piece.from_bytes(read_bytes(path), chosen, suffix))

    @plainly
    def retype(self, history: list[Piece], text: str) -> dict[Any, Any]:
        return self.push(history, Piece.from_abc(text))

    def step_back(self, history: list[Piece]) -> dict[Any, Any]:
        return self.push(history[:-2], next(iter(history[-2:]), None))

    @plainly
    def apply(
        self,
        history: list[Piece],
        action: str,
        prompt: str,
        count: int,
        first: int | None,
        last: int | None,
        parts: str,
        progress: gr.Progress = gr.Progress(),
    ) -> dict[Any, Any]:
        if not history:
            return self.push(history, None)
        piece, composers = history[-1], self.studio.composers
        own, on_bar = composers[piece.kind], counting(progress, action, 2 * MAX_PIECE_BARS)
        options: dict[str, Any] = {"prompt": prompt or "", "on_bar": on_bar}
        edits = {
            "Extend": lambda: own.extend(piece, min(int(count), MAX_NEW_BARS), **options),
            "Rewrite bars": lambda: own.infill(
                piece, (first or 0, last or 0), parts=(parts or "").strip() or None, **options
            ),
            "Harmonise": lambda: composers["abc"].harmonize(piece, **options),
            "Accompany": lambda: composers["midi"].accompany(piece, **options),
            "Restyle": lambda: composers["midi"].restyle(piece, **options),
        }
        return self.push(history, edits[action]())
