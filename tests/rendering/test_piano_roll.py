import warnings
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

from tests.samples import band
from textmusic.rendering.piano_roll import COLOURS, piano_roll


def elements(svg, tag):
    return list(ElementTree.fromstring(svg).iterfind(f".//{{*}}{tag}"))


def test_every_note_is_a_stroke_in_its_parts_colour():
    performance = band(bars=30)
    paths = elements(piano_roll(performance), "path")
    pitched = [track for track in performance.tracks if not track.is_drums]
    for track, colour in zip(pitched, COLOURS, strict=False):
        strokes = sum(p.get("d").count("M") for p in paths if colour in p.get("style", ""))
        assert strokes == len(track.notes) + 1  # and one in the legend


def test_sections_are_named_over_their_bars():
    performance = band(bars=16)
    lines, _ = performance.bar_lines()
    performance.markers = [(0, "Verse $1 & $2"), (lines[8], "Chorus\x07"), (10**7, "Too late")]
    places = {text.text: float(text.get("x")) for text in elements(piano_roll(performance), "text")}
    assert (
        abs(places["Verse $1 & $2"] - places["1"]) < 4 and abs(places["Chorus"] - places["9"]) < 4
    )
    assert "Too late" not in places


def test_any_script_is_kept_as_text_without_a_warning():
    performance = band(bars=2)
    performance.tracks[0].name = "ピアノ"
    with warnings.catch_warnings(record=True, action="always") as caught:
        assert "ピアノ" in piano_roll(performance)
    assert not caught


def test_threads_draw_the_same_picture():
    with ThreadPoolExecutor(3) as pool:
        assert len(set(pool.map(piano_roll, [band(bars=4)] * 3))) == 1
