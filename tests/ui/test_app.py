"""The studio, through its API and in headless Chromium."""

import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest
from gradio_client import Client
from gradio_client.exceptions import AppError
from playwright.sync_api import expect, sync_playwright

from tests.samples import JIG, abc, band, expressive_midi
from textmusic import Piece
from textmusic.data.votes import read_votes
from textmusic.ui.app import launch
from textmusic.ui.studio import Studio
from textmusic.ui.view import report as report_html

MARKUP = "<img src=x onerror=window.hacked=1>"
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def studio(tune_folder, tmp_path_factory):
    studio = Studio()
    studio.votes, studio.listening_folder = (
        tmp_path_factory.mktemp("votes") / "votes.jsonl",
        str(tune_folder),
    )
    return studio


@pytest.fixture(scope="module")
def server(studio):
    page = launch(studio, prevent_thread_lock=True, quiet=True)
    yield page
    page.close()


@pytest.fixture(scope="module")
def browser():
    chromium = os.environ.get("TEXTMUSIC_CHROMIUM") or shutil.which("chromium")
    if not chromium:
        pytest.skip("needs chromium on the PATH, or in TEXTMUSIC_CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def page(browser, server):
    page, outside = browser.new_page(), []
    page.set_default_timeout(60_000)

    def refuse(route):
        outside.append(route.request.url)
        route.abort()

    page.route(lambda url: not url.startswith((server.local_url, "data:", "blob:")), refuse)
    page.goto(server.local_url)
    yield page
    assert outside == [] and page.evaluate("window.hacked") is None
    page.close()


def press(page, name):
    # Gradio takes in typed text a moment late, and ignores a press while its last one is ending.
    page.wait_for_timeout(1500)
    page.get_by_role("button", name=name, exact=True).locator("visible=true").first.click()


def apply_until(page, shown):
    """For edits that can be repeated: press again if Gradio dropped the first press."""
    press(page, "Apply")
    try:
        expect(shown).to_be_visible(timeout=20_000)
    except AssertionError:
        press(page, "Apply")
        expect(shown).to_be_visible()


def test_it_listens_on_localhost_without_analytics(server):
    assert server.local_url.startswith("http://127.0.0.1:") and not server.analytics_enabled
    assert list(server.get_api_info()["named_endpoints"]) == ["/compose"]


def test_eight_visitors_each_get_their_own_seeds_piece(server, tunes):
    def visit(seed):
        return Client(server.local_url, verbose=False).predict(
            "a polka, 8 bars", seed=seed, api_name="/compose"
        )

    with ThreadPoolExecutor(8) as pool:
        for seed, (text, files, report) in enumerate(pool.map(visit, range(8))):
            assert text == tunes.compose("a polka, 8 bars", seed=seed).abc
            assert {Path(file).suffix for file in files} == {
                ".abc",
                ".mid",
                ".wav",
                ".svg",
                ".musicxml",
            }
            assert report["seed"] == seed


def test_length_is_bounded_and_server_files_are_out_of_reach(server, studio):
    with pytest.raises(AppError, match="up to 96 bars"):
        Client(server.local_url, verbose=False).predict("a reel, 500 bars", api_name="/compose")
    [scratch] = studio.files(Piece(JIG), (".abc",))
    for path in (scratch, __file__):
        assert httpx.get(f"{server.local_url}gradio_api/file={path}").status_code == 403


def test_old_scratch_files_are_removed(studio, monkeypatch):
    [old] = studio.files(Piece(JIG), (".abc",))
    later = time.time() + 600
    monkeypatch.setattr("textmusic.ui.studio.time.time", lambda: later)
    studio.files(Piece(JIG), (".abc",))
    assert not Path(old).exists()


def test_compose_redraw_and_carry_over(page):
    page.get_by_label("Describe the music").fill(f"a jig in D, 8 bars {MARKUP}")
    page.get_by_label("2", exact=True).check()
    press(page, "Compose")
    for take in ("#take1", "#take2"):
        expect(page.locator(take)).to_contain_text("✓ key: D major")
        expect(page.locator(f"{take} img[alt=Score]")).to_be_visible()
        expect(page.locator(f"{take} a[download='piece.mid']")).to_be_visible()
    page.locator("#take1").get_by_role("button", name="ABC").first.click()
    page.locator("#take1 textarea").fill(JIG.replace("The Test Pit", MARKUP))
    press(page, "Redraw")
    expect(page.locator("#take1")).to_contain_text("32 bars")
    press(page, "Edit this")
    expect(page.locator("#edited")).to_contain_text("32 bars")
    page.get_by_label("Harmonise").check()
    apply_until(page, page.locator("#edited").get_by_text("✓ lead sheet"))


def test_upload_edit_and_undo(page, tmp_path):
    performance = band(bars=8)
    performance.tracks[0].name = MARKUP
    (tmp_path / "mine.mid").write_bytes(performance.to_midi())
    (tmp_path / "bad.mid").write_bytes(performance.to_midi()[:90])
    page.get_by_role("tab", name="Edit").click()
    page.locator("#upload input[type=file]").set_input_files(tmp_path / "bad.mid")
    expect(page.get_by_text("The MIDI file is cut short")).to_be_visible()
    page.locator("#upload").get_by_label("Clear").click()
    page.locator("#upload input[type=file]").set_input_files(tmp_path / "mine.mid")
    edited = page.locator("#edited")
    expect(edited.locator("img[alt='Piano roll']")).to_be_visible()
    press(page, "Apply")
    expect(edited).to_contain_text("16 bars")
    press(page, "Undo")
    expect(edited).to_contain_text("8 bars, 19 s")

    page.get_by_label("Rewrite bars").check()
    page.get_by_label("Parts").fill("oboe")
    apply_until(page, page.get_by_text(f"the piece has 1 {MARKUP}").first)
    page.get_by_label("Parts").fill("bass")
    apply_until(page, edited.get_by_text("s, seed"))
    for action, prompt, band_after in (
        ("Accompany", "add organ", "drums, organ"),
        ("Restyle", "banjo and tuba", "flute, banjo, tuba"),
    ):
        page.get_by_label(action).check()
        page.get_by_label("How").fill(prompt)
        apply_until(page, edited.get_by_text(band_after))


def test_listening_votes_are_saved_once(page, studio):
    page.get_by_role("tab", name="Listening tests").click()
    page.locator("#next-settings").click()
    expect(page.get_by_label("The prompt", exact=True)).not_to_have_value("")
    page.get_by_label("A", exact=True).first.check()
    page.get_by_label("No difference").last.check()
    press(page, "Vote")
    expect(page.get_by_text("Your vote is saved.")).to_be_visible()
    press(page, "Vote")
    expect(page.get_by_text("Press “Next pair” first")).to_be_visible()

    page.get_by_role("tab", name="Which one is the machine's?").click()
    page.locator("#next-machine").click()
    expect(page.locator("#machine-pair").get_by_label("Play", exact=True)).to_have_count(2)
    press(page, "I know this tune")
    expect(page.get_by_text("This pair will not count.")).to_be_visible()
    first, second = read_votes(studio.votes)
    assert (first["adherence"], first["preference"], second["guess"]) == (0, None, None)


def test_the_page_names_a_wrong_bar_and_what_a_download_leaves_out():
    assert "bar 2" in report_html(Piece(abc("C8 | D4 | E8 | F8 |]")))
    assert ".abc leaves out" in report_html(Piece(expressive_midi()))
    assert "leaves out" not in report_html(Piece(abc("C8 | D8 |]")))
