import pytest

from tests.midi.files import case, file_of, meta, quarters, raw
from textmusic import Piece
from textmusic.core.midi_performance import Performance, PlayedNote, Track
from textmusic.midi.listen import listen
from textmusic.midi.reader import read_midi

BEAT = [36, 42, 38, 42] * 2
XG_ON = "f0 08 43 10 4c 00 00 7e 00 f7"


def tracks_of(data):
    return read_midi(data).performance.tracks


@pytest.mark.parametrize("name", ["gs-drums.mid", "named-drums.mid"])
def test_drums_off_channel_10_are_not_heard_as_harmony(name):
    song = listen(read_midi(case(name)).performance).song
    assert song.parts == ["drums", "flute"]
    assert {(bar.key.tonic, bar.key.mode) for bar in song.bars} == {(2, "major")}


@pytest.mark.parametrize(
    ("setup", "channel", "is_drums"),
    [
        ([raw("f0 0a 41 10 42 12 40 13 15 01 17 f7")], 2, True),
        ([raw("f0 0a 41 10 42 12 40 10 15 00 1b f7")], 9, False),
        ([raw("f0 08 43 10 4c 08 04 07 02 f7")], 4, True),
        ([raw(XG_ON), raw("b3 00 7f")], 3, True),
        ([raw("b3 00 7f")], 3, False),
        ([raw("b3 00 78")], 3, True),
        ([meta(3, "Hi-Hat")], 5, True),
        ([meta(3, "Steel Drums")], 5, False),
        ([meta(3, "Drums"), raw("c5 21")], 5, False),
        ([meta(3, "Little Drum Song"), *quarters([60], 1)], 5, False),
    ],
)
def test_what_makes_a_channel_drums(setup, channel, is_drums):
    assert tracks_of(file_of([*setup, *quarters(BEAT, channel)]))[-1].is_drums == is_drums


def test_two_drum_tracks_markers_and_lyrics_come_back():
    tracks = [
        Track("Kit", 0, True, [PlayedNote(0, 60, 36, 90)]),
        Track("Congas", 0, True, [PlayedNote(0, 60, 63, 90)]),
        Track("Voice", 53, notes=[PlayedNote(0, 480, 60, 90)], lyrics=[(0, "Là-"), (240, "bas ")]),
    ]
    written = Performance(tracks, end=1920, markers=[(0, "Intro"), (960, "Refrão")])
    read = read_midi(written.to_midi()).performance
    assert read.markers == written.markers
    assert [(t.name, t.is_drums, t.notes, t.lyrics) for t in read.tracks] == [
        (t.name, t.is_drums, t.notes, t.lyrics) for t in tracks
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_karaoke_words_go_to_the_track_that_sings_them(encoding):
    syllables = ["\\Frè", "re", " Jac", "ques"]
    words = [meta(1, text, 1920 + 480 * n, encoding) for n, text in enumerate(syllables)]
    backing, tune = tracks_of(
        file_of(
            [meta(1, "@KMIDI KARAOKE FILE")],
            [meta(1, "@TA title"), *words],
            quarters([48] * 8),
            quarters([60, 62, 64, 60], 1, 1920),
        )
    )
    assert not backing.lyrics
    assert tune.lyrics == [(1920, "\nFrè"), (2400, "re"), (2880, " Jac"), (3360, "ques")]


def test_a_karaoke_files_title_and_credits_reach_its_notation():
    header = [meta(1, text) for text in ("@KMIDI KARAOKE FILE", "@LENGL", "@TA Song", "@TA Band")]
    data = file_of([meta(3, "Soft Karaoke"), *header], [meta(1, "By me"), *quarters([60, 62])])
    assert "T:A Song\nN:A Band\nN:By me\n" in Piece(data).abc


def test_remarks_are_not_lyrics():
    remarks = [meta(1, "Sequenced by somebody"), meta(1, "solo", 960)]
    assert not tracks_of(file_of([*remarks, *quarters([60, 62])]))[0].lyrics
