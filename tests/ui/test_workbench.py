"""Describing, listening, pointing and revising, in a browser."""

import io
import re
from zipfile import ZipFile

import pytest
from playwright.sync_api import expect

from tests.samples import JIG, abc, band, expressive_midi
from tests.ui.visitor import MARKUP
from textmusic import Piece
from textmusic.core.midi_song import LOOP_END, LOOP_START

# Keeps the outputs that are connected to the speakers, and the level of the last passage to start.
LISTEN = """
const { connect, disconnect } = GainNode.prototype, { start } = AudioBufferSourceNode.prototype;
window.outputs = new Set();
GainNode.prototype.connect = function (to) { outputs.add(this); return connect.call(this, to) };
GainNode.prototype.disconnect = function () { outputs.delete(this); disconnect.call(this) };
AudioBufferSourceNode.prototype.start = function (...times) {
  window.level = this.buffer.getChannelData(0).reduce((most, each) => Math.max(most, each), 0);
  start.apply(this, times);
};
"""
PLAYHEAD = "parseFloat(playhead.style.left)"


@pytest.fixture(scope="module")
def song():
    performance = band(bars=8)
    performance.tracks[2].name = "Bass"
    performance.markers = [(0, "Verse"), (performance.end // 2, "Chorus")]
    return performance.to_midi()


def notes_by_part(data):
    return {track.name: track.notes for track in Piece(data).performance.tracks}


def passage(**wanted):
    def matches(request):
        return request.url.endswith("/passage") and wanted.items() <= request.post_data_json.items()

    return matches


def test_a_refused_request_loses_nothing_and_a_good_one_follows(visitor):
    visitor.compose(f"a jig in D, 8 bars {MARKUP}")
    visitor.hears(1)
    limit = "The length can be up to 400 bars or 10 minutes."
    for prompt, message in [
        ("", "Describe the music first"),
        ("a reel, 2 hours long", limit),
        ("8 bars, 3 minutes", "more than one length"),
        ("500 bars", limit),
        ("with chords, no chords", "both asks for and refuses chords"),
        ("5,000 bars", limit),
        ("90 minutes", limit),
    ]:
        visitor.compose(prompt)
        visitor.is_told(message)
        expect(visitor.field("Describe the music")).to_have_value(prompt)
        visitor.has_takes(1)
        visitor.press("Dismiss")
    story = "The harbour wakes at dawn, gulls wheel over the boats; a fiddler goes by. "
    visitor.compose(f"A reel, 8 bars. {story * 35}in F minor")
    visitor.hears(2)
    expect(visitor["#report"]).to_contain_text("✓ key: F minor")
    expect(visitor["#message"]).to_be_hidden()


def test_a_seed_gives_pythons_piece_and_names_the_downloads(visitor, bands):
    prompt = 'bass and drums, 4 bars, called "Night Bus"'
    visitor["#kind"].select_option("Band")
    visitor["#count"].select_option("2")
    visitor.settings(seed=5)
    expect(visitor["#setting-guidance"]).to_have_attribute(
        "placeholder", f"{bands.model.sampling.guidance:g}"
    )
    visitor.compose(prompt)
    visitor.has_takes(2)
    visitor["#history .open"].first.click()
    visitor.sees(2)
    expected = bands.compose(prompt, seed=6)
    assert visitor.download("MIDI") == ("night-bus-take-2-seed-6.mid", expected.midi)
    name, pdf = visitor.download("PDF")
    assert name.endswith("seed-6.pdf") and pdf.startswith(b"%PDF")
    stems = ZipFile(io.BytesIO(visitor.download("Stems")[1]))
    assert sum(name.endswith(".wav") for name in stems.namelist()) == len(expected.stems())
    assert visitor.download("WAV")[1] == expected.wav()
    visitor.press("Try again")
    visitor.sees(3)
    expect(visitor["#facts > :last-child"]).not_to_have_text("seed 6")


def test_seeking_looping_muting_and_soloing(arrive, song):
    visitor = arrive(script=LISTEN)
    page = visitor.page
    visitor.open("song.mid", song)
    assert 0.1 < page.evaluate("level") < 1
    bar = Piece(song).seconds * 1000 / 8
    with page.expect_request(passage(start=round(6 * bar))):
        page.mouse.click(*visitor.spot("#lanes", 6.5 / 8))
    visitor.listens_until(f"{PLAYHEAD} > 80")
    visitor.listens_until("transport.dataset.state === 'stopped'")  # at its end

    width = visitor["#lanes"].bounding_box()["width"]
    visitor.press("Zoom in")
    expect(visitor["#lanes"]).to_have_css("width", f"{2 * round(width)}px")

    visitor.press("Chorus")
    visitor.has_selected(5, 8)
    visitor.field("To bar").fill("5")
    with page.expect_request(passage(until=round(5 * bar))):
        visitor.press("Loop")
    visitor.listens_until(f"{PLAYHEAD} > 58 && {PLAYHEAD} <= 62.5")
    visitor.listens_until(f"{PLAYHEAD} < 57")
    visitor.is_playing()

    names = [stem.name for stem in Piece(song).stems()]
    with page.expect_request(passage(tracks=list(range(1, len(names))))):
        visitor.press(f"Mute {names[0]}")
    with page.expect_request(passage(tracks=[1])):
        visitor.press(f"Solo {names[1]}")
    visitor.press(f"Solo {names[1]}")
    for name in names[1:]:
        visitor.press(f"Mute {name}")
    page.wait_for_function("level === 0")

    visitor.upload("jig.abc", JIG)
    visitor.sees(2)
    page.wait_for_function("outputs.size === 1 && level > 0")
    visitor.is_playing()


def test_a_loop_plays_its_intro_once(visitor):
    performance = band(bars=4)
    performance.markers = [(performance.end // 2, LOOP_START), (performance.end, LOOP_END)]
    visitor.upload("loop.mid", performance.to_midi())
    visitor.is_playing()
    expect(visitor.button("Loop")).to_have_attribute("aria-pressed", "true")
    assert visitor.page.evaluate(PLAYHEAD) == 0
    visitor.listens_until(f"{PLAYHEAD} > 90")
    visitor.listens_until(f"{PLAYHEAD} < 90")
    assert 50 <= visitor.page.evaluate(PLAYHEAD) < 55


def test_on_the_browsers_own_clock_a_take_plays_to_its_end(arrive):
    visitor = arrive(script=LISTEN, real_time=True)
    visitor.upload("short.abc", abc("C8 |]", more="Q:1/4=300\n"))
    visitor.page.wait_for_function("window.level > 0 && transport.dataset.state === 'stopped'")


def test_the_score_follows_a_repeat_and_can_be_pointed_at(visitor):
    tune = abc("|: C8 | D8 :| E8 | F8 |]", more="Q:1/4=300\n")
    visitor.open("tune.abc", tune)
    cursor = visitor["#score .cursor"]
    expect(visitor["#sections button"]).to_have_text(["A", "A", "B"])
    spots = []
    for place, measure in enumerate([0, 1, 0, 1, 2, 3]):
        visitor["#position"].fill(str(800 * place + 400))
        expect(cursor).to_have_attribute("data-measure", str(measure))
        spots.append(visitor.spot("#score .cursor", 0.5))
    assert spots[0] == spots[2] and spots[0] < spots[1] < spots[4] < spots[5]
    visitor.field("From bar").fill("5")
    visitor.field("To bar").click()
    visitor.is_told("The last bar is 4.")
    visitor.field("From bar").fill("1")
    visitor.field("To bar").click()
    visitor.page.keyboard.type("2\t")
    visitor.has_selected(1, 2)
    visitor.drag(spots[1], spots[4])
    visitor.has_selected(2, 3)
    expect(visitor["#score .selected > *"]).to_have_count(2)
    with visitor.page.expect_request(passage(start=3200)):
        visitor.page.mouse.click(*spots[4])


def test_pointing_revising_comparing_and_going_back(visitor, song):
    visitor.open("song.mid", song)
    before = notes_by_part(song)
    names = list(before)
    lane = f"#lanes > :nth-child({names.index('Bass') + 1})"
    visitor.drag(visitor.spot(lane, 2.5 / 8), visitor.spot(lane, 3.5 / 8))
    visitor.has_selected(3, 4, "Bass")
    visitor.revise("qwzx")
    visitor.is_told(re.compile("qwzx.*Selected: Bass, bars 3–4"))
    visitor.has_selected(3, 4, "Bass")
    visitor.revise("remove the drums")
    visitor.is_told("name the drums, but another part is selected")
    visitor.revise("an octave higher")
    visitor.hears(2)
    expect(visitor[f"{lane} .changes > *"]).to_have_count(2)
    expect(visitor["#lanes .changes > *"]).to_have_count(2)
    expect(visitor["#history li"].last).to_contain_text("an octave higherBass, bars 3–4")

    visitor.press("Play")
    visitor.press("Switch to Take 1")
    visitor.hears(1)
    assert visitor.download("MIDI")[1] == song
    visitor.press("Select none")
    visitor.revise("rewrite the bass")
    visitor.hears(3)
    after = notes_by_part(visitor.download("MIDI")[1])
    assert [name for name in names if after[name] != before[name]] == ["Bass"]
    expect(visitor["#history li"].last).to_contain_text("from Take 1")
    visitor.revise("500 more bars")
    visitor.is_told("up to 400 bars or 10 minutes")
    visitor.revise("4 more bars")
    visitor.hears(4)
    expect(visitor["#facts"]).to_contain_text("12 bars")
    visitor.press("Compare with Take 2")
    expect(visitor["#legend"]).to_contain_text("Take 2")
    visitor.page.once("dialog", lambda dialog: dialog.accept())
    visitor.press("Delete Take 3")
    expect(visitor["#history b"]).to_have_text(["Take 1", "Take 2", "Take 4"])
    visitor.page.once("dialog", lambda dialog: dialog.accept())
    visitor.press("Delete Take 4")
    visitor.sees(1)
    visitor.revise("faster")
    visitor.hears(5)
    visitor.revise("Undo that")
    visitor.sees(1)


def test_parts_are_named_as_people_name_them(visitor, song):
    visitor.open("song.mid", song)
    visitor.field("From bar").fill("1")
    lanes = len(notes_by_part(song))
    for number, (words, count) in enumerate(
        [("all", lanes), ("Melody", 1), ("bass and drums", 2)], 2
    ):
        visitor.revise(f"rewrite {words}")
        visitor.hears(number)
        expect(visitor["#lanes .changes:has(*)"]).to_have_count(count)


def test_a_bands_plan_is_shown_and_followed(visitor):
    visitor.compose("rock in C major, chords C F, 4 bars, just organ, bass and drums")
    visitor.hears(1)
    expect(visitor.field("Key")).to_have_value("C major")
    visitor.field("Chords of section 1").fill("C | H7")
    visitor.press("Compose from this plan")
    visitor.is_told("'H7' is not a chord symbol")
    visitor.field("Chords of section 1").fill("C | F")
    visitor.field("Key").select_option("D major")
    expect(visitor.field("Chords of section 1")).to_have_value("D | G")
    visitor.field("Tempo").fill("90")
    visitor.field("Bars of section 1").fill("500")
    visitor.press("Compose from this plan")
    visitor.is_told("up to 400 bars")
    visitor.field("Bars of section 1").fill("2")
    visitor.press("Copy section 1")
    visitor.field("Instrument of part 3").select_option("flute")
    visitor.press("Remove part 1")
    visitor.reload()
    visitor.press("Compose from this plan")
    visitor.hears(2)
    expect(visitor["#facts"]).to_contain_text("D major4/490 BPM4 bars")
    expect(visitor["#mixer [value=parts]"]).to_have_text([re.compile("[Bb]ass"), "Flute"])


def test_a_tunes_plan_is_shown_and_followed(visitor):
    visitor.open("jig.abc", JIG)
    visitor.tab("Plan")
    visitor.press("Remove section 2")
    visitor.field("Bars of section 1").fill("4")
    visitor.field("Key").select_option("E minor")
    expect(visitor.field("Chords of section 1")).to_have_value("")
    visitor.press("Compose from this plan")
    visitor.hears(2)
    expect(visitor["#facts"]).to_contain_text(re.compile("E minor6/8.*BPM8 bars"))
    expect(visitor["#title"]).to_have_text("The Test Pit")


def test_every_idea_that_a_tune_is_offered_can_be_followed(visitor):
    visitor.open("jig.abc", JIG)
    for number, idea in enumerate(visitor["#ideas button"].all_inner_texts(), 2):
        visitor.press(idea)
        visitor.press("Revise")
        visitor.hears(number)
        visitor.press("Switch to Take 1")
        visitor.sees(1)
    assert number > 3


def test_typing_in_the_abc_counts_and_a_slip_is_there_to_mend(visitor):
    visitor.settings(seed=3)
    visitor.compose("a polka, 8 bars")
    visitor.hears(1)
    visitor.tab("ABC")
    text, typed = visitor.field("ABC text"), abc("d2 c2 B4 | G8 |]", more=f"T:{MARKUP}\n")
    text.fill(typed.replace("d2", "d0"))
    visitor.press("Redraw")
    visitor.is_told(re.compile("length.*Mend the text"))
    visitor.reload()
    visitor.tab("ABC")
    expect(text).to_have_value(typed.replace("d2", "d0"))
    text.fill(typed)
    name, saved = visitor.download("ABC")
    assert saved.decode() == typed and name.endswith("take-2-seed-3.abc")
    text.fill(typed.replace("G8", "A4"))
    visitor.revise("up a tone")
    visitor.hears(4)
    expect(text).to_have_value(re.compile(r"B4 \|\]"))
    visitor.tab("Score")
    expect(visitor["#score img"]).to_be_visible()


def test_a_tunebook_offers_its_tunes_and_other_files_say_what_is_wrong(visitor):
    visitor.upload("bad.mid", band(bars=8).to_midi()[:90])
    visitor.is_told("The MIDI file is cut short")
    visitor.upload("big.abc", "%" * (2**20 + 1))
    visitor.is_told("up to 1 MB")
    visitor.upload("book.abc", f"{JIG}\n{JIG.replace('The Test Pit', MARKUP)}")
    expect(visitor["#book .tunes button"]).to_have_count(2)
    visitor.field("Find a tune").fill("img")
    visitor["#book .tunes button:visible"].click()
    visitor.hears(1)
    expect(visitor["#title"]).to_have_text(MARKUP)
    visitor.open("wrong bar.abc", abc("C8 | D4 | E8 | F8 |]"), 2)
    expect(visitor["#report"]).to_contain_text("bar 2")
    performance = band(bars=2)
    performance.tracks[0].name, performance.markers = MARKUP, [(0, "A"), (1920, MARKUP)]
    visitor.open("mine.mid", performance.to_midi(), 3)
    expect(visitor.button(f"Mute {MARKUP}")).to_be_visible()
    visitor.open("played.mid", expressive_midi(), 4)
    visitor.download("ABC")
    visitor.is_told("The ABC file leaves out")
