"""Titles, sets, and the choice of a model."""

import json
from itertools import pairwise

import pytest

from tests import samples
from textmusic import MusicError, Piece
from textmusic.cli import main
from textmusic.composing.choosing import model_for
from textmusic.composing.sets import _joined, following_keys
from textmusic.core.abc_notation import tune_text
from textmusic.core.prompt_reader import read_request
from textmusic.core.prompt_sets import read_set
from textmusic.core.prompt_title import title_for, with_heading
from textmusic.core.theory import MODES, Key
from textmusic.evaluation.referees import abc_faults


@pytest.mark.parametrize(
    ("prompt", "title"),
    [
        ("the ferry at dawn", "The Ferry at Dawn"),
        ("a slow air in D, the ferry at dawn", "The Ferry at Dawn"),
        ("the ferry at dawn as a jig in G", "The Ferry at Dawn"),
        ("a reel called Tom's Wet Socks in A", "Tom's Wet Socks"),
        ('a polka, "Route 66", 2/4', "Route 66"),
        ("an air about leaving home, about 32 bars", "Leaving Home"),
        ("Please write me a lively D major jig with chords", "Lively Jig"),
        ("a 16-bar waltz for my granddaughter", "Waltz for My Granddaughter"),
        ("a waltz for D whistle", "Waltz"),
        ("a strathspey called Mrs. MacLeod of Raasay at 120 bpm", "Mrs. MacLeod of Raasay"),
        ('a hornpipe called "A Minor Setback" in G', "A Minor Setback"),
        ("a reel called Boy in a Boat for whistle", "Boy in a Boat"),
        ("in D major, 6/8", ""),
        ("a 2 bar intro then an 8 bar loop, boss fight", "Boss Fight"),
        ("a pop song with two verses", "Pop Song"),
    ],
)
def test_a_title_is_in_the_prompts_words(prompt, title):
    assert title_for(prompt) == title


def test_a_heading_stays_on_its_lines_and_names_only_a_type_that_fits():
    plain = samples.abc("DEF GAB|", meter="6/8")
    piece = Piece.from_abc(with_heading(plain, 'a jig, "100% ../a\nK:F \\1"'))
    assert piece.tune.fields == {"X": ["1"], "T": ["100% ../a K:F \\1"], "R": ["jig"]}
    assert piece.file_stem == "100-a-k-f-1"
    for prompt in ("a reel in 6/8", "not a jig"):
        assert "R:" not in with_heading(plain, prompt)


def test_composed_pieces_are_named(tunes, bands):
    tune = tunes.compose("the ferry at dawn, a jig", bars=4, seed=0)
    assert (tune.title, tune.tune.fields["R"]) == ("The Ferry at Dawn", ["jig"])
    band = Piece.from_midi(bands.compose("night drive, 90 BPM", bars=2, seed=0).midi)
    assert (band.title, band.file_stem) == ("Night Drive", "night-drive")


@pytest.mark.parametrize(
    ("prompt", "model"),
    [
        ("a rock band with guitar, bass and drums", "midi"),
        ("a reel with bass and drums", "midi"),
        ("lo-fi beat to study to", "midi"),
        ("for flute and harp", "midi"),
        ("a lively jig, no drums", "abc"),
        ("a reel for our ceilidh band", "abc"),
        ("a lead sheet for a pop song", "abc"),
        ("an Irish waltz", "abc"),
        ("a reel called Drums of Kintail", "abc"),
        ("a set of 3 polkas in D, G, D", "abc"),
        ("a waltz", None),
        ("a reel for fiddle and guitar", None),
        ("music for my Instagram reel", None),
        ("a song about a rock", None),
    ],
)
def test_only_a_plain_request_overrules_the_default(prompt, model):
    assert [model_for(prompt, usual) for usual in ("abc", "midi")] == [
        model or "abc",
        model or "midi",
    ]


def test_the_command_gives_each_prompt_its_model(tmp_path, capsys):
    (prompts := tmp_path / "list.txt").write_text("a jig\nguitar, bass and drums\n")
    main(f"generate --prompts {prompts} -o {tmp_path}/x.mid --bars 2 --seed 5 --json".split())
    lines = list(map(json.loads, capsys.readouterr().out.splitlines()))
    tracks = [Piece.load(line["files"][0]).performance.tracks for line in lines]
    assert [any(track.is_drums for track in own) for own in tracks] == [False, True]
    assert tracks[0][0].name == "Melody" and [line["seed"] for line in lines] == [5, 6]


@pytest.mark.parametrize(
    ("prompt", "wanted"),
    [
        ("a set of lively reels", [("a lively reel", None)] * 3),
        ("two slip jigs in D and Em", [("slip jig", "D"), ("slip jig", "Em")]),
        ("a strathspey and reel set in A", [("a strathspey in A", None), ("a reel in A", None)]),
        ("two jigs and a fast reel", [("jig", None), ("jig", None), ("fast reel", None)]),
        ("a jig into a reel", [("a jig", None), ("a reel", None)]),
        ("a jig or a reel", []),
        ("a jig called Three Reels and a Pint", []),
        ("a set dance", []),
        ("a jig set in a pub", []),
        ("16 bars of reels", []),
        ("a hornpipe with a drum set", []),
    ],
)
def test_what_a_set_holds(prompt, wanted):
    assert read_set(prompt) == wanted


@pytest.mark.parametrize("mode", MODES)
def test_a_key_is_followed_by_a_near_one_on_another_tonic(mode):
    for signature in range(-4, 5):
        last = Key.from_signature(signature, mode)
        keys = following_keys([last], read_request("a reel", "abc"))
        assert keys and all(
            abs(k.signature - signature) <= 1 and k.tonic != last.tonic for k in keys
        )
    pipes = following_keys([Key(3, "mixolydian")], read_request("for Highland pipes", "abc"))
    assert {key.signature for key in pipes} == {2}


def test_a_set_is_one_piece_that_plays_its_tunes_in_turn(tunes):
    piece = tunes.compose("a set of three jigs", bars=8, seed=2)
    openings = [bar for bar in piece.tune.bars if bar.part]
    assert [bar.part for bar in openings] == ["1. Jig", "2. Jig", "3. Jig"]
    assert all(a.key.tonic != b.key.tonic for a, b in pairwise(openings))
    assert piece.report["set"].met and piece.report["tune 3 length"].met
    assert len(piece.performance.tempos) == 1 and not abc_faults(piece.abc)
    assert piece == tunes.compose("a set of three jigs", bars=8, seed=2)
    with pytest.raises(MusicError, match="up to 8 tunes"):
        tunes.compose("a set of 90 reels")


@pytest.mark.parametrize("first", ["|:A|B2cd|e3:|", "|:B2cd|(3efe d2:|", "A|:B2cd|1 e4:|2 e3|]"])
@pytest.mark.parametrize("second", ["G4|A4|]", "|:F|G4|A3:|", "EFG|:G4|A4:|"])
def test_no_beat_is_lost_or_gained_between_two_tunes(first, second):
    tunes = [Piece.from_abc(samples.abc(body, unit="1/4")) for body in (first, second)]
    joined = Piece(tune_text(_joined([tune.tune for tune in tunes], "Set")))
    downbeats = [
        n.start
        for n in joined.performance.tracks[0].notes
        if n.pitch in (67, 71) and n.end - n.start > 480
    ]
    assert len(downbeats) > 2 and len({tick % 1920 for tick in downbeats}) == 1
    assert not abc_faults(joined.abc)


def test_a_title_asks_for_nothing_and_a_band_owns_up_to_a_set():
    request = read_request("a jig called Three Reels and a Flute in G", "abc")
    assert (str(request.meters[0]), request.tonic, request.pitch_range) == ("6/8", 1, None)
    assert read_request("a set of reels with drums", "midi").unmet[0][0] == "a set"


def test_a_title_inside_a_set_stands_over_its_own_tune():
    tune = Piece.from_abc(samples.abc("CDEF|\nT:Second\nGABc|", more="T:First\n")).tune
    assert (tune.fields["T"], tune.bars[1].notes[0].words) == (["First"], ("Second",))
