"""The page on a phone, in the dark, and from the keyboard."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.samples import JIG, band
from tests.ui.visitor import DESKTOP, PHONE

LOWEST_CONTRAST = Path(__file__).with_name("contrast.js").read_text("utf-8")
OVERFLOWS = "document.documentElement.scrollWidth > innerWidth"


def test_on_a_phone_progress_and_the_result_come_into_view(arrive):
    visitor = arrive(viewport=PHONE, has_touch=True)
    page, asked = visitor.page, []
    page.route("**/compose", lambda route: asked.append(route), times=1)
    with page.expect_request("**/compose"):
        page.get_by_role("button", name="A slow air").tap()
    expect(visitor["#progress"]).to_be_in_viewport(ratio=1)
    asked[0].continue_()
    visitor.sees(1)
    visitor.is_playing()
    score = visitor["#score img"]
    for shown in (visitor["#title"], score, visitor.button("Pause"), visitor.button("Revise")):
        expect(shown).to_be_in_viewport()
    assert not page.evaluate(OVERFLOWS)
    scale = "image => image.width / image.naturalWidth"
    page.wait_for_function("document.querySelector('#score img').complete")
    assert 0.75 < score.evaluate(scale) < 1
    visitor.press("History")
    expect(visitor["#history .open"]).to_be_in_viewport()
    narrow = int(score.get_attribute("height"))
    page.set_viewport_size(DESKTOP)
    expect(score).not_to_have_attribute("height", str(narrow))
    assert int(score.get_attribute("height")) < narrow


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_has_contrast_and_focus_shows(arrive, scheme):
    visitor = arrive(color_scheme=scheme)
    page, worst = visitor.page, []
    assert page.evaluate("document.body.classList.contains('dark')") == (scheme == "dark")

    def measure():
        worst.append(page.evaluate(LOWEST_CONTRAST))

    visitor.settings()
    measure()
    for _ in range(12):
        page.keyboard.press("Shift+Tab")
        if visitor["#studio :focus"].count():
            expect(visitor["#studio :focus"]).to_have_css("outline-width", "3px")
    visitor.open("song.mid", band(bars=4).to_midi())
    visitor.open("jig.abc", JIG, 2)
    visitor.press("Compare with Take 1")
    visitor.press("Switch to Take 1")
    visitor.press("Select Keys")
    visitor.press("Download")
    visitor.compose("")
    visitor.is_told("Describe")
    expect(visitor.field("Tempo")).to_be_visible()
    measure()
    page.set_viewport_size(PHONE)
    assert not page.evaluate(OVERFLOWS)
    visitor.tab("Listening tests")
    measure()
    print(f"lowest contrast, {scheme}:", min(worst))
    assert min(worst)[0] >= 4.5
