"""From a press in the studio's page to the first sound, against `Composer` on the same work."""

import time
from collections.abc import Callable, Iterator
from statistics import median
from typing import Any

from playwright.sync_api import sync_playwright

from tests.ui.visitor import Visitor, launch_chromium
from textmusic import Composer
from textmusic.ui.app import launch
from textmusic.ui.studio import Studio

SONG, REVISION = "a three minute pop song with piano, bass and drums", "busier drums in the chorus"
SEEDS = range(6)
# Presses a button, and resolves with the seconds until the first passage is due at the output.
_PRESS = """selector => new Promise((resolve, reject) => {
  const { start } = AudioBufferSourceNode.prototype, pressed = performance.now();
  AudioBufferSourceNode.prototype.start = function (when, offset) {
    AudioBufferSourceNode.prototype.start = start;
    start.call(this, when, offset);
    resolve((performance.now() - pressed) / 1000 + when - this.context.currentTime);
  };
  const message = document.querySelector("#message");
  new MutationObserver(() => message.hidden || reject(message.textContent))
    .observe(message, { attributes: true });
  document.querySelector(selector).click();
})"""


def _in_python(work: Callable[..., Any], *arguments: Any, seed: int) -> tuple[Any, float]:
    started = time.perf_counter()
    return work(*arguments, seed=seed), time.perf_counter() - started


def _in_page(visitor: Visitor, form: str, field: str, words: str) -> float:
    visitor[field].fill(words)
    seconds = visitor.page.evaluate(_PRESS, f"{form} .primary")
    visitor.press("Pause")
    visitor["#plan table"].wait_for()
    visitor.page.wait_for_timeout(500)  # so that no passage is still being rendered
    return seconds


def _trials(visitor: Visitor) -> Iterator[tuple[tuple[float, float], ...]]:
    """The seconds in Python and in the page, for the song and for its revision."""
    composer = Composer.load("midi")
    visitor.settings()
    for seed in SEEDS:
        visitor["#setting-seed"].fill(str(seed))
        song, composing = _in_python(composer.compose, SONG, seed=seed)
        _, revising = _in_python(composer.revise, song, REVISION, seed=seed)
        yield (
            (composing, _in_page(visitor, "#describe", "#prompt", SONG)),
            (revising, _in_page(visitor, "#revise", "#instruction", REVISION)),
        )


def studio() -> list[list[str]]:
    app = launch(Studio(), prevent_thread_lock=True, quiet=True)
    with sync_playwright() as playwright:
        visitor = Visitor(launch_chromium(playwright), app.local_url, real_time=True)
        _, *trials = _trials(visitor)  # the first only warms up
    app.close(verbose=False)
    rows = [[f"Median of {len(trials)}", "`Composer`, s", "Press to sound, s", "Ratio", "Worst"]]
    for name, pairs in zip(
        ("A three-minute song", "A revision"), zip(*trials, strict=True), strict=True
    ):
        own, page = zip(*pairs, strict=True)
        ratios = [whole / part for part, whole in pairs]
        figures = (median(own), median(page), median(ratios), max(ratios))
        rows.append([name, *(f"{figure:.2f}" for figure in figures)])
    return rows
