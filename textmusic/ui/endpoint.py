"""`/compose`, for programs that use a Gradio client."""

from html import escape
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import gradio as gr

from ..core.instruments import DRUMS, INSTRUMENTS
from ..core.theory import MusicError
from ..pieces.piece import Piece
from .studio import FROM_THE_PROMPT, KINDS, Studio, page_words


def add_endpoint(studio: Studio) -> None:
    """Its components are never shown. They give the API's page its types and defaults."""

    def compose(
        prompt: str,
        kind: str,
        seed: int | None,
        guidance: float | None = None,
        temperature: float | None = None,
        top_p: float | None = None,
        key: str = FROM_THE_PROMPT,
        meter: str = FROM_THE_PROMPT,
        tempo: int | None = 0,
        bars: int | None = 0,
        instruments: list[str] | None = None,
    ) -> tuple[str, list[str], dict[str, Any]]:
        """Compose a piece. Returns its ABC text if it is a tune, its files, and its report."""
        stated = {"key": key, "meter": meter, "tempo": tempo, "bars": bars}
        options: dict[str, Any] = {"instruments": instruments or None}
        options |= {name: own for name, own in stated.items() if own and own != FROM_THE_PROMPT}
        options |= {"guidance": guidance, "temperature": temperature, "top_p": top_p}
        options["seed"] = None if seed is None or seed < 0 else seed

        def work(job: Any) -> tuple[str, list[str], dict[str, Any]]:
            piece = studio.compose(prompt or "", kind, job.on_bar, **options)
            paths = _files(piece, files)
            return piece.abc if piece.notated else "", paths, piece.report.to_dict()

        try:
            return studio.jobs.start(work).future.result()
        except MusicError as error:
            # Gradio shows a message as HTML.
            raise gr.Error(escape(page_words(error), quote=False), print_exception=False) from None

    with gr.Column(visible=False):
        arguments = [
            gr.Textbox(label="Describe the music"),
            gr.Radio([FROM_THE_PROMPT, *KINDS], value=studio.first_kind, label="Make a"),
            gr.Number(-1, label="Seed, or -1 for a new one", precision=0),
            gr.Number(None, label="Guidance", minimum=1, maximum=5),
            gr.Number(None, label="Temperature", minimum=0.1, maximum=2),
            gr.Number(None, label="Top-p", minimum=0.5, maximum=1),
            gr.Textbox(FROM_THE_PROMPT, label="Key"),
            gr.Textbox(FROM_THE_PROMPT, label="Meter"),
            gr.Number(0, label="Tempo, or 0 for the prompt's", precision=0),
            gr.Number(0, label="Bars, or 0 for the prompt's", precision=0),
            gr.Dropdown(list(INSTRUMENTS), value=[], multiselect=True, label="Instruments"),
        ]
        files = gr.File(label="files", file_count="multiple")
        answers = [gr.Textbox(label="abc"), files, gr.JSON(label="report")]
        gr.Button().click(compose, arguments, answers, api_name="compose")


def _files(piece: Piece, component: gr.File) -> list[str]:
    """In Gradio's cache, which it serves and clears."""
    pitched = piece.notated or piece.song.parts != [DRUMS]
    suffixes = (".svg", ".wav", ".mid", *((".abc", ".musicxml") if pitched else ()))
    Path(component.GRADIO_CACHE).mkdir(parents=True, exist_ok=True)
    folder = Path(mkdtemp(dir=component.GRADIO_CACHE))
    return [str(piece.save(folder / f"piece{suffix}")) for suffix in suffixes]
