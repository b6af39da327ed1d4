"""The studio as a Gradio app: one custom component, whose files are in `web`, and `/compose`."""

import atexit
import json
from dataclasses import asdict
from typing import Any

import gradio as gr

from ..console import reporting_errors
from . import plan_form
from .downloads import FORMATS
from .endpoint import add_endpoint
from .jobs import AT_ONCE, WAITING
from .listening_room import ListeningRoom
from .routes import PREFIX, WEB, routes
from .studio import FROM_THE_PROMPT, KINDS, MAX_UPLOAD_BYTES, Studio, on_zero_gpu
from .workbench import Settings, Workbench

KEEP_SECONDS = 3600  # how long the files of `/compose` can be fetched


def _setup(studio: Studio) -> dict[str, Any]:
    """All that the page builds its controls from."""
    models = {label: studio.composers[kind].model for label, kind in KINDS.items()}
    return {
        "kinds": [FROM_THE_PROMPT, *KINDS],
        "kind": studio.first_kind,
        "settings": Settings.model_json_schema()["properties"],
        "defaults": {label: asdict(model.sampling) for label, model in models.items()},
        "formats": FORMATS,
        "plan": plan_form.choices(),
        "uploadBytes": MAX_UPLOAD_BYTES,
    }


def build(studio: Studio) -> gr.Blocks:
    start = f"""
        const root = window.gradio_config.root.replace(/\\/?$/, "/{PREFIX}/");
        import(root + "web/main.js").then((main) => main.start({json.dumps(_setup(studio))}));
    """
    cache = (300, KEEP_SECONDS)
    with gr.Blocks(
        title="textmusic", analytics_enabled=False, delete_cache=cache, fill_width=True
    ) as page:
        layout = (WEB / "page.html").read_text("utf-8")
        gr.HTML(html_template=layout, js_on_load=start, apply_default_css=False)
        add_endpoint(studio)
    return page.queue(max_size=WAITING, default_concurrency_limit=AT_ONCE, api_open=False)


def launch(studio: Studio, **settings: Any) -> gr.Blocks:
    """Gradio listens on localhost, unless GRADIO_SERVER_NAME says otherwise, as in a Space."""
    page = build(studio)
    fonts = {"font": ["system-ui", "sans-serif"], "font_mono": ["ui-monospace", "monospace"]}
    page.launch(
        theme=gr.themes.Base(primary_hue="teal", neutral_hue="stone", **fonts),  # type: ignore[arg-type]
        head=f"<style>{(WEB / 'studio.css').read_text('utf-8')}</style>",
        app_kwargs={"routes": routes(studio.jobs, Workbench(studio), ListeningRoom(studio))},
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
        atexit.register(studio.ballot_box.save)
        for composer in studio.composers.values():
            composer.model.engine  # noqa: B018 (so that no visitor waits for a first export)
        launch(studio)
