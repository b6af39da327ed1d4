"""The studio without a browser: `/compose`, its limits, its words, and what it tells the page."""

import ast
import json
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

import httpx
import pytest
from gradio_client import Client
from gradio_client.exceptions import AppError

import textmusic
from tests.samples import JIG, abc, band
from textmusic import MusicError, Piece
from textmusic.core.limits import TooLong
from textmusic.ui.jobs import AT_ONCE, WAITING, Job, Jobs
from textmusic.ui.plan_form import form_of
from textmusic.ui.score import score
from textmusic.ui.shelf import Shelf, pack, unpack
from textmusic.ui.timeline import timeline
from textmusic.ui.workbench import Workbench

ARGUMENTS = "prompt kind seed guidance temperature top_p key meter tempo bars instruments".split()


@pytest.fixture(scope="module")
def client(server):
    return Client(server.url, verbose=False)


def test_it_listens_on_localhost_with_one_endpoint_and_no_analytics(server):
    assert server.url.startswith("http://127.0.0.1:") and not server.app.analytics_enabled
    [(name, endpoint)] = server.app.get_api_info()["named_endpoints"].items()
    assert name == "/compose"
    assert [each["parameter_name"] for each in endpoint["parameters"]] == ARGUMENTS


def test_callers_each_get_their_own_seeds_piece(client, tunes, bands):
    def ask(seed):
        return client.predict("a polka, 4 bars", seed=seed, api_name="/compose")

    with ThreadPoolExecutor(3) as pool:
        for seed, (text, files, report) in enumerate(pool.map(ask, range(3))):
            assert text == tunes.compose("a polka, 4 bars", seed=seed).abc
            assert [Path(file).suffix for file in files] == ".svg .wav .mid .abc .musicxml".split()
            assert report["seed"] == seed
    _, files, _ = client.predict("funk", "Band", 1, key="E minor", bars=2, api_name="/compose")
    assert Path(files[2]).read_bytes() == bands.compose("funk", seed=1, key="E minor", bars=2).midi
    with pytest.raises(AppError, match="up to 400 bars or 10 minutes"):
        client.predict("a reel", bars=5000, api_name="/compose")


def begun(bars):
    raise AssertionError("the model was asked for notes")


@pytest.mark.parametrize(
    "instruction", ["500 more bars", "five hundred more bars", "make it 90 minutes long", "2 hours"]
)
def test_a_revision_past_the_limit_is_refused_before_it_begins(server, instruction):
    with pytest.raises(TooLong):
        server.studio.revise(Piece(JIG), instruction, begun)


def test_so_is_a_set_whose_tunes_together_pass_it(server):
    with pytest.raises(TooLong):
        server.studio.compose("three reels, 200 bars", "Tune", begun)


def test_pointing_at_a_tunes_chords_never_rewrites_its_melody(server):
    shelved = server.studio.shelf.put(Piece(abc('"C" C8 | "G" D8 | "C" E8 |]')))
    with pytest.raises(MusicError, match="Select none"):
        Workbench(server.studio).revise(Job(), {"key": shelved.key}, "rewrite", None, [1], {})


def test_bars_that_the_words_name_win_over_a_selection(server):
    source = band(bars=4)
    held = {"key": server.studio.shelf.put(Piece(source.to_midi())).key}
    take = Workbench(server.studio).revise(Job(), held, "softer in bar 4", (1, 2), None, {})
    report = take["report"]
    assert "in bar 4" in report["items"][0]["measured"] and "not used" in report["notes"][-1]


def test_a_pickup_is_no_section():
    sections = timeline(Shelf().put(Piece(abc("G2 |: C8 | D8 :| E8 |]"))))["sections"]
    assert [(each["name"], each["first"]) for each in sections] == [("A", 1), ("A", 3), ("B", 5)]


def test_the_plan_of_a_file_with_a_silent_stretch_can_be_followed():
    performance = band(bars=8)
    middle = performance.end // 2
    performance.markers = [(0, "Intro"), (middle, "Verse")]
    for track in performance.tracks:
        track.notes = [note for note in track.notes if note.start >= middle]
    assert form_of(Piece(performance.to_midi())).plan("").bars == 4


def test_only_the_pages_own_files_and_requests_are_served(server):
    assert httpx.get(f"{server.url}gradio_api/file={__file__}").status_code == 403
    assert httpx.get(f"{server.url}studio/web/%2e%2e/app.py").status_code == 404
    view = f"{server.url}studio/view"
    assert httpx.post(view, json={"piece": {"key": "another's"}}).status_code == 410
    assert httpx.post(view, json={"piece": 3}).status_code == 400
    assert httpx.post(view, json=[1]).status_code == 400
    assert httpx.post(view, content="{}").status_code == 422
    assert "too large" in httpx.post(view, json={"piece": "x" * 7 * 2**20}).json()["message"]
    for packed, message in [("{", "damaged"), (json.dumps({"format_version": 2}), "newer")]:
        answer = httpx.post(view, json={"piece": {"key": "", "packed": packed}})
        assert message in answer.json()["message"]


def test_a_full_queue_refuses_at_once_and_recovers():
    jobs, release = Jobs(), Event()
    started = [jobs.start(lambda _: release.wait()) for _ in range(AT_ONCE + WAITING)]
    with pytest.raises(MusicError, match="busy"):
        jobs.start(print)
    release.set()
    assert all(job.future.result() for job in started)
    assert jobs.start(lambda _: 1).future.result() == 1


def test_a_piece_comes_back_from_the_browser_as_it_was(bands):
    jig, composed = Piece(JIG), bands.compose("piano and bass, a 2 bar loop", seed=1)
    backed = bands.accompany(Piece(abc('"C" C8 |: "G" D8 :|')), "bass", seed=1)
    for piece in (jig, Piece(jig.musicxml()), composed, backed, Piece(band(bars=2).to_midi())):
        again = unpack(pack(piece))
        assert type(again) is type(piece) and again == piece
        assert (again.abc, again.plan) == (piece.abc, piece.plan)
    composed.composed.bars[0].swell = 0.1
    assert unpack(pack(composed)).composed == composed.composed


def test_the_first_format_of_a_stored_piece_still_opens():
    stored = json.loads(Path(__file__).with_name("stored-pieces-1.json").read_text("utf-8"))
    assert [unpack(packed).bars for packed in stored] == [2, 2, 3]


@pytest.mark.parametrize(
    ("body", "more", "numbers", "measures"),
    [
        ("G2 |: C8 |1 D8 :|2 E8 |]", "", [0, 1, 2, 1, 3], [0, 1, 2, 1, 3]),
        ("P:A\nC8 |\nP:B\nD8 |]", "P:ABA\n", [1, 2, 1], [0, 1, 2]),
    ],
)
def test_bars_and_measures_follow_the_playing(body, more, numbers, measures):
    piece = Piece(abc(body, more=more))
    bars, spans = timeline(Shelf().put(piece))["bars"], score(piece, 600)["spans"]
    assert [bar["number"] for bar in bars] == numbers
    assert [span["measure"] for span in spans] == measures
    assert [bar["end"] for bar in bars] == [span["end"] for span in spans]
    assert bars[-1]["end"] == round(1000 * piece.seconds)


# A flag, a keyword argument, a name with an underscore, a call, or a model's name in Python.
FOR_PROGRAMMERS = re.compile(
    r"(?<![\w-])--?[a-z]{1,}\b(?!-)|\b[a-z_]{2,}=|\b[a-z]+_[a-z_]+\b|\w\(\)|`|\b(?:midi|abc) model"
)
REACHED_FROM_THE_PAGE = [
    "composing/*",
    "converting/*",
    "edits/*",
    "midi/*",
    "musicxml/*",
    "pieces/*",
    "rendering/*",
    "revising/*",
    "ui/*",
    *(f"core/{prefix}_*" for prefix in ("abc", "midi", "plan", "prompt")),
]


def _texts_for_the_page(tree):
    """The problem of each error, and what is put in a report."""
    for call in (node for node in ast.walk(tree) if isinstance(node, ast.Call)):
        name = ast.unparse(call.func)
        shown = call.args if re.search(r"^Item$|(notes|remarks|unmet)\.append$", name) else []
        if name in ("MusicError", "WhichTune", "TooLong"):
            shown = call.args[:1]
        for node in (node for argument in shown for node in ast.walk(argument)):
            if isinstance(node, ast.Constant) and isinstance(node.value, str) and " " in node.value:
                yield node.lineno, node.value


def test_no_message_that_the_page_can_show_has_a_flag_or_a_python_name():
    package = Path(textmusic.__file__).parent
    texts = [
        (f"{path.relative_to(package)}:{line}", text)
        for pattern in REACHED_FROM_THE_PAGE
        for path in package.glob(f"{pattern}.py")
        for line, text in _texts_for_the_page(ast.parse(path.read_text("utf-8")))
    ]
    assert len(texts) > 200
    assert [each for each in texts if FOR_PROGRAMMERS.search(each[1])] == []
