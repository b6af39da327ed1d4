"""Chord charts, as people type them."""

from random import Random

import pytest

from tests import samples
from textmusic import MusicError, Piece
from textmusic.core.chord_chart import is_chart, read_chart

OVER_WORDS = """Morning Song
Key: G
Tempo: 84

[Verse 1]
G            D/F#
A light is on the water
Em      C
And I am on my way

Chorus:
C  D  (x2)
Carry me

[Verse 2]
More words, and no chords
"""
CHORDPRO = """# a remark
{title: Morning Song}
{time: 3/4}
A [G]light is on the [D/F#]water
{start_of_chorus}
[C]Carry [*softly]me [D7]home
{end_of_chorus}
[Em]Another line
{sot}
| C | C |
{eot}
{chorus}
[G]Done
"""


def bars(text):
    return [" ".join(str(chord or "-") for chord in bar) for bar in read_chart(text).bars]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("| C | G | Am | F |\r\n| C G | % |", ["C", "G", "Am", "F", "C G", "C G"]),
        ("C - G - Am - F", ["C", "G", "Am", "F"]),
        ("Dm7, G7, Cmaj7", ["Dm7", "G7", "Cmaj7"]),
        ("|: C | F :| G ||", ["C", "F", "C", "F", "G"]),
        ("|: C | F :| x3", ["C", "F"] * 3),
        ("| C / / G | N.C. |", ["C C C G", "-"]),
        ("C / / / F / G /", ["C C C C", "F F G G"]),
        ("Intro: B♭ F♯m7b5 x2", ["Bb", "F#m7b5"] * 2),
        ("{key: }\n{time: }\n[Coro]\n[C] [D] x2", ["C", "D"] * 2),
        ("|: G | C |1. D :|2. G |", ["G", "C", "D", "G", "C", "G"]),
        (
            "Intro (2 bars)\nC G\nVerse (soft):\nEm (hold)\nOutro (same as intro)",
            ["C", "G", "Em", "C", "G"],
        ),
        (
            "Chorus (x2):\nC G\nVerse:\nF\nRepeat chorus",
            ["C", "G", "C", "G", "F", "C", "G", "C", "G"],
        ),
        (OVER_WORDS, ["G", "D/F#", "Em", "C", "C", "D", "C", "D", "G", "D/F#", "Em", "C"]),
        (CHORDPRO, ["G", "D/F#", "C", "D7", "Em", "C", "D7", "G"]),
    ],
)
def test_a_chart_gives_its_bars(text, expected):
    assert is_chart(text) and bars(text) == expected


def test_a_chart_is_a_piece_with_its_key_tempo_and_sections():
    piece = Piece.from_bytes(OVER_WORDS.encode("utf-16"))
    assert (piece.bars, str(piece.key), piece.tempo) == (12, "G major", 84)
    assert [(s.name, s.bars) for s in piece.plan.sections] == [
        ("verse", 4),
        ("chorus", 4),
        ("verse", 4),
    ]
    assert str(Piece.from_bytes(CHORDPRO.encode()).meters[0]) == "3/4"


def test_one_line_may_state_the_key_the_tempo_and_the_meter():
    chart = read_chart("Key of Bb, 120 bpm, 3/4\nBb F")
    assert (str(chart.key), chart.tempo, str(chart.meter)) == ("Bb major", 120, "3/4")


def test_a_capo_raises_the_chords():
    [track] = Piece.from_bytes(b"Capo 2\nG C").performance.tracks
    assert [str(chord) for _, chord in track.chords] == ["A", "D"]


@pytest.mark.parametrize("text", [samples.JIG, "CDEF GABc|c8|", "A day in the life\nAm I there?"])
def test_other_text_is_no_chart(text):
    assert not is_chart(text)


@pytest.mark.parametrize(
    "text", [b"| C | G |\n| F | Hm | C | G |", b"[C]So [G]long\n[F]my [Hm]dear"]
)
def test_a_mistyped_chord_is_named_with_its_line(text):
    with pytest.raises(MusicError, match="line 2: 'Hm' is not a chord"):
        Piece.from_bytes(text)


@pytest.mark.parametrize("seed", range(10))
def test_random_bars_survive_being_typed(seed):
    rng, names = Random(seed), ["C", "Am7", "G/B", "Ebmaj7", "F#dim", "Dsus4", "A", "Bb13"]
    expected = [" ".join(rng.sample(names, rng.randint(1, 2))) for _ in range(rng.randint(2, 30))]
    breaks = [" | ", "|", " |\n| ", "\t|\nsome words to sing\n|"]
    text = "|" + "".join(bar + rng.choice(breaks) for bar in expected)
    assert bars(text) == expected and Piece.from_bytes(text.encode()).bars == len(expected)
