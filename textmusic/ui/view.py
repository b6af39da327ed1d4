"""One piece on the page: picture, player, report, editable ABC and downloads."""

from base64 import b64encode
from html import escape
from pathlib import Path
from typing import Any

import gradio as gr

from ..core.instruments import DRUMS
from ..pieces.piece import Piece
from .studio import Studio

PRIVATE: dict[str, Any] = {"api_visibility": "private"}


def suffixes(piece: Piece) -> tuple[str, ...]:
    pitched = piece.notated or piece.song.parts != [DRUMS]
    return (".svg", ".wav", ".mid", *((".abc", ".musicxml") if pitched else ()))


def picture(svg: bytes, notated: bool) -> str:
    """As an image, in which no title or lyric can act as markup."""
    what = "Score" if notated else "Piano roll"
    return (
        f'<div class="paper"><img alt="{what}"'
        f' src="data:image/svg+xml;base64,{b64encode(svg).decode()}"></div>'
    )


def omissions(piece: Piece) -> list[str]:
    """What each editable download cannot hold."""
    editable = [suffix for suffix in suffixes(piece) if suffix not in (".svg", ".wav")]
    lost = {suffix: piece.left_out(suffix) for suffix in editable}
    return [f"{suffix} leaves out {', '.join(own)}" for suffix, own in lost.items() if own]


def report(piece: Piece) -> str:
    facts = [f"{piece.bars} bars", f"{piece.seconds:.0f} s"]
    facts += [f"seed {piece.report.seed}"] if piece.report.seed is not None else []
    notes = [", ".join(facts), *piece.report.notes, *piece.warnings, *omissions(piece)]
    chips = [("plain", note) for note in notes]
    for item in piece.report:
        if item.met:
            chips.append(("met", f"✓ {item.name}: {item.measured}"))
        else:
            chips.append(("unmet", f"✗ {item.name}: asked for {item.asked}; {item.measured}"))
    spans = "".join(f'<span class="{style}">{escape(text)}</span>' for style, text in chips)
    return f'<div class="report">{spans}</div>'


class PieceView:
    def __init__(self, studio: Studio, name: str, button: str | None = None) -> None:
        self.studio = studio
        with gr.Column(visible=False, min_width=280, elem_id=name) as self.column:
            self.picture = gr.HTML(padding=False)
            self.audio = gr.Audio(show_label=False, interactive=False, buttons=["download"])
            self.report = gr.HTML(padding=False)
            self.button = gr.Button(button or "", visible=bool(button), size="md")
            with gr.Accordion("ABC", open=False) as self.text:
                self.abc = gr.Textbox(
                    label="ABC text",
                    show_label=False,
                    lines=8,
                    max_lines=24,
                    interactive=True,
                    elem_classes="abc",
                )
                self.redraw = gr.Button("Redraw", size="sm")
            self.files = gr.File(label="Download", file_count="multiple", interactive=False)
        self.outputs = [
            self.column,
            self.picture,
            self.audio,
            self.report,
            self.text,
            self.abc,
            self.files,
        ]

    def show(self, piece: Piece | None) -> dict[Any, Any]:
        if piece is None:
            return {self.column: gr.Column(visible=False)}
        files = self.studio.files(piece, suffixes(piece))
        return {
            self.column: gr.Column(visible=True),
            self.picture: picture(Path(files[0]).read_bytes(), piece.notated),
            self.audio: files[1],
            self.report: report(piece),
            self.text: gr.Accordion(visible=piece.notated),
            self.abc: piece.abc if piece.notated else "",
            self.files: files[::-1],
        }
