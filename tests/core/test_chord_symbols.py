import random

import pytest

from textmusic.core.theory import QUALITIES, Chord

SYMBOLS = {
    "Csus2": ((0, 2, 7), "5"),
    "Cadd9": ((0, 4, 7, 2), ""),
    "Cmadd9": ((0, 3, 7, 2), "m"),
    "C2": ((0, 4, 7, 2), ""),
    "C7b9": ((0, 4, 7, 10, 1), "7"),
    "C7(b9,#11)": ((0, 4, 7, 10, 1, 6), "7"),
    "C7#9": ((0, 4, 7, 10, 3), "7"),
    "C7b5": ((0, 4, 6, 10), "7"),
    "C7+": ((0, 4, 8, 10), "aug7"),
    "C13": ((0, 4, 7, 10, 2, 9), "7"),
    "C9sus": ((0, 5, 7, 10, 2), "7sus4"),
    "Cmaj13": ((0, 4, 7, 11, 2, 9), "maj7"),
    "CΔ": ((0, 4, 7, 11), "maj7"),
    "CM": ((0, 4, 7), ""),
    "C6/9": ((0, 4, 7, 9, 2), "6"),
    "C6/9/E": ((0, 4, 7, 9, 2), "6"),
    "C7alt": ((0, 4, 6, 10, 1, 3, 8), "7"),
    "Cm(maj7)": ((0, 3, 7, 11), "m"),
    "CmMaj7": ((0, 3, 7, 11), "m"),
    "C-11": ((0, 3, 7, 10, 2, 5), "m7"),
    "Cmin9": ((0, 3, 7, 10, 2), "m9"),
    "Cø": ((0, 3, 6, 10), "m7b5"),
    "Cm7-5": ((0, 3, 6, 10), "m7b5"),
    "C°7": ((0, 3, 6, 9), "dim7"),
    "C7(no3)": ((0, 7, 10), "7"),
}


@pytest.mark.parametrize("text", SYMBOLS)
def test_a_symbol_is_kept_as_written_with_all_its_tones(text):
    chord = Chord.parse(text)
    assert str(chord) == text
    assert (chord.pitch_classes, chord.simplified().quality) == SYMBOLS[text]


def test_the_models_qualities_are_read_as_their_table_says():
    for quality, steps in QUALITIES.items():
        assert Chord(0, quality).pitch_classes == tuple(step % 12 for step in steps)


def test_any_run_of_pieces_is_a_playable_chord_or_none():
    rng = random.Random(0)
    pieces = "m maj dim + ø 5 6 7 9 13 sus sus2 add9 b5 #9 b13 no3 no5 alt ( ) , /E x".split()
    chords = [Chord.parse("F#" + "".join(rng.choices(pieces, k=n % 5))) for n in range(3000)]
    assert 500 < sum(chord is not None for chord in chords) < 2500
    for chord in filter(None, chords):
        assert Chord.parse(str(chord)) == chord
        assert chord.pitch_classes[0] == 6 and len(chord.pitch_classes) > 1
        assert chord.simplified().quality in QUALITIES
