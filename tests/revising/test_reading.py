"""What an instruction is read as."""

import pytest

from textmusic import MusicError
from textmusic.core.midi_song import Span
from textmusic.revising.clauses import read_clause
from textmusic.revising.reading import Reader
from textmusic.revising.timing import wanted_tempo

FORM = [Span("intro", "C", 4), *[Span("verse", "A", 8), Span("chorus", "B", 8)] * 2]


@pytest.fixture(scope="module")
def reader(bands):
    return Reader(bands.model.engine.encode, ["drums", "electric bass", "piano", "flute"])


@pytest.mark.parametrize(
    ("words", "bars"),
    [
        ("add strings in bars 9-16", [(9, 16)]),
        ("from measure 3 to measure 6", [(3, 6)]),
        ("no drums from bar 30", [(30, 36)]),
        ("in the choruses", [(13, 20), (29, 36)]),
        ("in bars 13 and 15", [(13, 13), (15, 15)]),
        ("bars 1-4, 9-12 and 20", [(1, 4), (9, 12), (20, 20)]),
        ("bars 11 and 12", [(11, 12)]),
        ("between bars 5 and 8", [(5, 8)]),
        ("verse 2", [(21, 28)]),
        ("the last two bars of the first chorus", [(19, 20)]),
        ("the second half of the intro", [(3, 4)]),
        ("the first 4 bars", [(1, 4)]),
        ("in the B section", [(13, 20), (29, 36)]),
        ("busier guitar 9-16", [(9, 16)]),
        ("half time for 13 through 16", [(13, 16)]),
        ("tempo 100-110", []),
        ("play a 1-4-5", []),
    ],
)
def test_places(words, bars):
    ranges = [own for place in read_clause(words).places for own in place.ranges(FORM)]
    assert [(own.start + 1, own.stop) for own in ranges] == bars


@pytest.mark.parametrize(
    ("words", "semitones"),
    [
        ("up 3 semitones", 3),
        ("down a tone and a half", 3),
        ("two octaves up", 24),
        ("up a fifth", 7),
        ("shift the piano +12 in bars 1-4", 12),
    ],
)
def test_intervals(words, semitones):
    assert read_clause(words).semitones == semitones


def test_a_chord_may_be_spelled_in_words():
    assert read_clause("D minor and B flat major in the verse").chords.split() == ["Dm", "Bb"]


@pytest.mark.parametrize(
    ("words", "intent", "bpm"),
    [
        ("from 100 to 140 bpm", "tempo", 140),
        ("speed it up to 140", "faster", 140),
        ("10 bpm slower", "slower", 90),
        ("slow it down by 20%", "slower", 80),
        ("twice as fast", "faster", 200),
    ],
)
def test_tempos(reader, words, intent, bpm):
    [change] = reader.read(words)
    assert change.intent == intent and wanted_tempo(change.clause, intent, 100) == bpm


@pytest.mark.parametrize(
    ("words", "intents"),
    [
        ("the drums are too busy", ["sparser"]),
        ("the drums aren't busy enough", ["busier"]),
        ("more strings", ["add"]),
        ("more bass", ["louder"]),
        ("drop the bass", ["remove"]),
        ("drop the bridge", ["cut"]),
        ("add a walking bass", ["pattern walking"]),
        ("remove the piano and the bass", ["remove"]),
        ("louder bass and quieter drums", ["louder", "softer"]),
        ("remove the piano, add strings, then make it faster", ["remove", "add", "faster"]),
        ("the bass is boring, make it walk", ["pattern walking"]),
        ("transpose to F# minor", ["key"]),
        ("bars 5-6: Dm and G", ["chords"]),
        ("new harmony for bars 1-4, Gm Eb Bb F", ["chords"]),
        ("people skip after five seconds, so move the chorus right to the front", ["first"]),
        ("I can hardly hear the bass", ["louder"]),
        ("the piano gets lost in the chorus, boost it", ["louder"]),
        ("new changes for bars 5-8: Cm / Ab / Eb / Bb", ["chords"]),
        ("I'm sick of the piano sound, turn it into a dreamy flute", ["swap"]),
        ("transpose -5", ["lower"]),
        ("melody -> saxaphone", ["swap"]),
        ("louder drums and pan the piano left", ["louder", "unsupported"]),
    ],
)
def test_intents(reader, words, intents):
    assert [change.intent for change in reader.read(words)] == intents


@pytest.mark.parametrize(
    "words",
    [
        "",
        "add reverb to the piano",
        "make it purple",
        "in 7/8",
        "don't make the drums louder",
        "keep the drums",
        "make the bass in the chorus like the verse",
        "x" * 601,
    ],
)
def test_what_is_not_understood_is_refused(reader, words):
    with pytest.raises(MusicError, match=r"cannot tell|limit"):
        reader.read(words)
