"""Nothing is lost: through a reload, a lost connection, a restart or a failed write."""

from threading import Event

import pytest
from playwright.sync_api import expect

from tests.samples import JIG
from textmusic.data.votes import read_votes


@pytest.fixture
def held(server, monkeypatch):
    """Composing waits until this is set. `held.prompts` has each prompt that was composed."""
    event, compose = Event(), server.studio.compose
    event.prompts = []

    def wait_and_compose(prompt, *arguments, **options):
        event.prompts.append(prompt)
        event.wait()
        return compose(prompt, *arguments, **options)

    monkeypatch.setattr(server.studio, "compose", wait_and_compose)
    yield event
    event.set()


def under_way(visitor, prompt):
    with visitor.page.expect_response("**/compose"):
        visitor.compose(prompt)
    expect(visitor["#progress"]).to_contain_text("Composing")


def test_work_outlives_a_reload_and_is_the_visitors_own(arrive, held):
    visitor = arrive()
    visitor.open("jig.abc", JIG)
    visitor.field("Say what to change").fill("half typed")
    under_way(visitor, "a polka, 8 bars")
    visitor.reload()
    visitor.sees(1)
    expect(visitor.field("Say what to change")).to_have_value("half typed")
    expect(visitor["#progress"]).to_contain_text("Composing")
    held.set()
    visitor.sees(2)
    assert held.prompts == ["a polka, 8 bars"]

    other = arrive()
    other.has_takes(0)
    expect(other.field("Describe the music")).to_have_value("")


def test_work_outlives_a_lost_connection_and_can_be_stopped(visitor, held):
    under_way(visitor, "a reel, 8 bars")
    visitor.press("Stop")
    expect(visitor["#progress"]).to_be_hidden()
    under_way(visitor, "a polka, 8 bars")
    visitor.context.set_offline(True)
    expect(visitor["#offline"]).to_be_visible()
    held.set()
    visitor.context.set_offline(False)
    visitor.hears(1)
    expect(visitor["#offline"]).to_be_hidden()
    expect(visitor["#history span"]).to_have_text(["a polka, 8 bars"])
    assert len(held.prompts) == 2


def test_downloads_and_revisions_work_after_a_restart(visitor, server):
    visitor.compose("bass and drums, 2 bars")
    visitor.hears(1)
    before = visitor.download("MusicXML")
    server.restart()
    visitor.revise("at 90 BPM")
    visitor.hears(2)
    expect(visitor["#facts"]).to_contain_text("90 BPM")
    server.studio.shelf = type(server.studio.shelf)()  # as when others' pieces have filled it
    visitor.press("Switch to Take 1")
    visitor.sees(1)
    assert visitor.download("MusicXML") == before


def test_a_newer_history_is_left_alone_and_the_page_still_works(arrive):
    visitor = arrive(script="indexedDB.open('textmusic', 2)")
    visitor.is_told("from a newer studio")
    visitor.upload("jig.abc", JIG)
    visitor.is_playing()


def test_both_listening_tests_work_and_keep_a_vote_that_cannot_be_written(visitor, server):
    visitor.tab("Listening tests")
    first, second = visitor["#settings-test"], visitor["#machine-test"]
    first.get_by_text("Next pair").click()
    first.get_by_role("radio", name="A", exact=True).first.check()
    first.locator(".vote").click()
    visitor.is_told("Answer each question")
    first.get_by_label("No difference").last.check()
    server.votes.mkdir()
    first.locator(".vote").click()
    expect(first.get_by_role("status")).to_contain_text("It keeps your vote")
    server.votes.rmdir()
    visitor.press("Save it now")
    expect(first.get_by_role("status")).to_have_text("Your vote is saved.")

    second.get_by_text("Next pair").click()
    second.get_by_label("I know this tune").check()
    for audio in second.locator("audio").all():
        audio.evaluate("audio => audio.play()")
    playing = "[...document.querySelectorAll('audio')].map(audio => !audio.paused).join()"
    visitor.page.wait_for_function(f"{playing} === 'false,false,false,true'")
    second.locator(".vote").click()
    expect(second.get_by_role("status")).to_contain_text("This pair will not count.")
    one, other = read_votes(server.votes)
    assert (one["adherence"], one["preference"], other["guess"]) == (0, None, None)
    assert other["real"].startswith("ryansMammoth/")
