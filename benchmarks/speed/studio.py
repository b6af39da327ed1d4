"""From a press in the studio's page to the first sound, against `Composer` on the same work.

Processor time is the server's and the browser's together, and holds on a busy machine too.
"""

import time
from collections.abc import Callable, Iterator
from statistics import median
from typing import Any, NamedTuple

from playwright.sync_api import sync_playwright

from tests.ui.visitor import Visitor, launch_chromium
from textmusic import Composer
from textmusic.ui.app import launch
from textmusic.ui.studio import Studio

SONG, REVISION = "a three minute pop song with piano, bass and drums", "busier drums in the chorus"
SEEDS = range(1, 8)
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


class Times(NamedTuple):
    clock: float
    processor: float


def _in_python(work: Callable[..., Any], *arguments: Any, seed: int) -> tuple[Any, Times]:
    clock, processor = time.perf_counter(), time.process_time()
    piece = work(*arguments, seed=seed)
    return piece, Times(time.perf_counter() - clock, time.process_time() - processor)


def _trials(browser: Any, url: str) -> Iterator[tuple[Times, Times, Times, Times]]:
    """The song in Python and in the page, and then its revision. The first trial only warms up."""
    composer, visitor = Composer.load("midi"), Visitor(browser, url, real_time=True)
    session = browser.new_browser_cdp_session()

    def spent() -> float:
        processes = session.send("SystemInfo.getProcessInfo")["processInfo"]
        return time.process_time() + sum(process["cpuTime"] for process in processes)

    def in_page(form: str, field: str, words: str) -> Times:
        visitor[field].fill(words)
        before = spent()
        seconds = visitor.page.evaluate(_PRESS, f"{form} .primary")
        times = Times(seconds, spent() - before)
        visitor.press("Pause")
        visitor["#plan table"].wait_for()
        visitor.page.wait_for_timeout(2000)  # so that no passage is still being rendered
        return times

    visitor.settings()
    for seed in (0, *SEEDS):
        visitor["#setting-seed"].fill(str(seed))
        song, composing = _in_python(composer.compose, SONG, seed=seed)
        _, revising = _in_python(composer.revise, song, REVISION, seed=seed)
        pressed = in_page("#describe", "#prompt", SONG)
        yield composing, pressed, revising, in_page("#revise", "#instruction", REVISION)


def studio() -> list[list[str]]:
    app = launch(Studio(), prevent_thread_lock=True, quiet=True)
    with sync_playwright() as playwright:
        _, *trials = _trials(launch_chromium(playwright), app.local_url)
    app.close(verbose=False)
    rows = [[f"Median of {len(trials)}", "`Composer`, s", "Press to sound, s", "Ratio", "Worst"]]
    for name, place in (("A three-minute song", 0), ("A revision", 2)):
        for measure, unit in enumerate(Times._fields):
            own, page = ([trial[at][measure] for trial in trials] for at in (place, place + 1))
            ratios = [whole / part for whole, part in zip(page, own, strict=True)]
            figures = (median(own), median(page), median(ratios), max(ratios))
            rows.append([f"{name}, {unit} time", *(f"{figure:.2f}" for figure in figures)])
    return rows
