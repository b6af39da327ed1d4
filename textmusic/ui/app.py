"""The studio: its page, and how it is served."""

from typing import Any

import gradio as gr

from ..console import reporting_errors
from ..pieces.piece import Piece
from .compose_tab import ComposeTab
from .edit_tab import EditTab
from .listen_tab import listen_tab
from .studio import KEEP_SECONDS, MAX_UPLOAD_BYTES, Studio, on_zero_gpu
from .view import PRIVATE

AT_ONCE, QUEUE = 2, 32
CSS = """
.gradio-container { width: 100% !important; max-width: 1280px !important; margin: auto; }
.gradio-container main, .gradio-container .wrap { min-width: 0; }
.file-preview td { padding: 2px 10px !important; }
.file-preview tr { height: auto !important; margin: 0 !important; }
.paper { background: #fff; border-radius: 8px; padding: 6px; max-height: 70vh; overflow: auto; }
.paper img { width: 100%; max-width: 1000px; margin: auto; display: block; }
.report { display: flex; flex-wrap: wrap; gap: 6px; }
.report span { padding: 2px 10px; border-radius: 12px; font-size: 0.9em; background: #8882; }
.report .met { background: #2a93; }
.report .unmet { background: #e504; }
.abc textarea { font-family: ui-monospace, monospace; }
#status { min-height: 8px; }
"""


def build(studio: Studio) -> gr.Blocks:
    with gr.Blocks(
        title="textmusic", analytics_enabled=False, delete_cache=(300, KEEP_SECONDS)
    ) as page:
        gr.Markdown("# textmusic\nMusic that you can edit, from a sentence.")
        with gr.Tabs() as tabs:
            with gr.Tab("Compose"):
                compose = ComposeTab(studio)
            with gr.Tab("Edit", id="edit"):
                edit = EditTab(studio)
            with gr.Tab("Listening tests"):
                listen_tab(studio)

        def carry_over(history: list[Piece], piece: Piece | None) -> dict[Any, Any]:
            return {tabs: gr.Tabs(selected="edit"), **edit.push(history, piece)}

        for view, piece in zip(compose.views, compose.pieces, strict=True):
            view.button.click(
                carry_over,
                [edit.history, piece],
                [tabs, *edit.outputs],
                concurrency_id="compose",
                **PRIVATE,
            )
    return page.queue(max_size=QUEUE, default_concurrency_limit=AT_ONCE, api_open=False)


def launch(studio: Studio, **settings: Any) -> gr.Blocks:
    """Gradio listens on localhost, unless GRADIO_SERVER_NAME says otherwise, as in a Space."""
    page = build(studio)
    fonts = {"font": ["system-ui", "sans-serif"], "font_mono": ["ui-monospace", "monospace"]}
    theme = gr.themes.Soft(primary_hue="teal", **fonts)  # type: ignore[arg-type]
    theme.set(
        button_primary_background_fill="*primary_700",
        block_label_text_color="*primary_800",
        block_title_text_color="*primary_800",
        checkbox_label_background_fill_selected="*primary_700",
    )
    page.launch(
        theme=theme,
        css=CSS,
        ssr_mode=False,
        max_file_size=MAX_UPLOAD_BYTES,
        footer_links=["api"],
        **settings,
    )
    return page


def _declare_gpu_function() -> None:
    """ZeroGPU starts no app without one. Composing stays on the CPU, and uses nobody's quota."""
    import spaces

    spaces.GPU(lambda: None)


def main() -> None:
    with reporting_errors():
        if on_zero_gpu():
            _declare_gpu_function()
        studio = Studio()
        for composer in studio.composers.values():
            composer.model.engine  # noqa: B018 (so that no visitor waits for a first export)
        launch(studio)
