"""One server and one headless Chromium for all the studio's tests. Each test is a new visitor."""

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.ui.visitor import CHROMIUM, TIMEOUT, Visitor, launch_chromium
from textmusic.ui.app import launch
from textmusic.ui.studio import Studio

expect.set_options(timeout=TIMEOUT)
# So that a test goes the same way each time.
SEEDED = "field => { field.value = 1; field.dispatchEvent(new Event('input', { bubbles: true })) }"


class Server:
    def __init__(self, composers, votes):
        self.composers, self.votes = composers, votes
        self.start()

    def start(self, port=None):
        self.studio = Studio()
        self.studio.composers, self.studio.ballot_box.path = self.composers, self.votes
        self.app = launch(self.studio, prevent_thread_lock=True, quiet=True, server_port=port)
        self.url = self.app.local_url

    def restart(self):
        self.app.close(verbose=False)
        self.start(self.app.server_port)


@pytest.fixture(scope="package")
def server(tunes, bands, tmp_path_factory):
    server = Server({"abc": tunes, "midi": bands}, tmp_path_factory.mktemp("votes") / "votes.jsonl")
    yield server
    server.app.close(verbose=False)


@pytest.fixture(scope="package")
def browser():
    if not CHROMIUM:
        pytest.skip("needs chromium on the PATH, or in TEXTMUSIC_CHROMIUM")
    with sync_playwright() as playwright:
        yield launch_chromium(playwright)


@pytest.fixture
def arrive(browser, server):
    visitors = []

    def arrive(**settings):
        visitors.append(Visitor(browser, server.url, **settings))
        visitors[-1]["#setting-seed"].evaluate(SEEDED)
        return visitors[-1]

    yield arrive
    for visitor in visitors:
        visitor.leave()


@pytest.fixture
def visitor(arrive):
    return arrive()
