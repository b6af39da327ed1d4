"""Written music is played as it is written, whichever format it is in."""

import pytest

from tests.notation.written import (
    case,
    chords,
    direction,
    in_each_format,
    letters,
    note,
    score,
    timed,
    tree,
)
from tests.samples import SONG, abc, pitches
from textmusic import Piece


def tune(body, **header):
    return Piece.from_abc(abc(body, unit="1/4", **header))


def velocities(piece, track=0):
    return [played.velocity for played in piece.performance.tracks[track].notes]


@pytest.mark.parametrize(
    ("name", "played"),
    [
        ("long-ending.abc", "GAGBCGD"),
        ("dc.abc", "CDEFGCBAGFECDEFG"),
        ("unopened-export.abc", "GAGABCBC"),
        ("parts.abc", "CDEFGCBAGFCDEFG"),
        ("directions.musicxml", "CDECD"),
        ("volta-top-part.musicxml", "CDCEF"),
    ],
)
def test_the_form_is_followed(name, played):
    for piece in in_each_format(case(name)):
        assert {letters(piece, track) for track in range(len(piece.tune.voices))} == {played}


@pytest.mark.parametrize(
    ("body", "played"),
    [
        ("|: C4 !fine!:| D4 !D.C.!|]", "CCDC"),
        ('C4 "Fine"|| D4 :|"D.C. al Fine"\nE4|]', "CDCDCE"),
        ("C4 |S D4 !dacoda!| E4 !D.S.alcoda!|| O F4 |]", "CDEDF"),
        ('C4 O| D4 "D.C."|| O E4 |]', "CDCE"),
        ("|: C4 |1 D4 :|2 E4 !fine!|| F4 !D.C.!|]", "CDCEFCE"),
        ("C4 |S D4 |1 E4 !D.S.!||2 F4 |]", "CDEDF"),
        ("C4 H|| D4 !dacapo!|]", "CDC"),
        ("C4 !fine!|| D4 !D.C.!|| E4 !D.C.!|]", "CDCEC"),
        ("C4 | D4 !D.S.!|]", "CD"),
    ],
)
def test_jumps(body, played):
    assert [letters(piece) for piece in in_each_format(tune(body))] == [played] * 3


def test_a_jump_or_an_ending_in_one_voice_holds_for_all():
    piece = tune("V:1\n|: c4 |1 d4 :|2 e4 | f4 |]\nV:2\nC4 | D4 :| E4 !fine!| F4 !D.C.!|]")
    for each in in_each_format(piece):
        assert letters(each, 0) == letters(each, 1) == "CDCEFCE"


def test_a_jump_that_is_only_sounded():
    bars = [note("C") + '<sound fine="yes"/>', note("D") + '<sound dacapo="yes"/>']
    assert [letters(piece) for piece in in_each_format(score(bars))] == ["CDC"] * 3


def test_parts_start_each_bar_together():
    short = tune("V:1\nc2 | d4 |]\nV:2\nC,4 | D,4 |]")
    for piece in in_each_format(case("hidden-rest.musicxml")) + in_each_format(short):
        assert timed(piece, 0)[1][1] == timed(piece, 1)[1][1] == 4


def test_a_whole_bar_rest_neither_fills_a_pickup_nor_overfills_a_bar():
    piece = score([note("G", 2), note("C"), note("D")], [note("", 8), note("", 12), note("D")])
    assert timed(piece, 0)[2][1] == timed(piece, 1)[0][1] == 5


def test_rounded_tuplets_add_up():
    seventh = (
        "<type>16th</type><time-modification><actual-notes>7</actual-notes>"
        "<normal-notes>4</normal-notes></time-modification>"
    )
    bar = "<attributes><divisions>256</divisions></attributes>" + note("C", 37, seventh) * 7
    bar += note("D", 768) + "<backup><duration>768</duration></backup>" + note("E", 768)
    for piece in in_each_format(score([bar, note("F", 1024)])):
        assert [start for _, start, _ in timed(piece)[7:]] == [1, 1, 4]


def test_transposition_moves_chords_and_key_too():
    for piece in in_each_format(case("transposed-chords.abc")):
        accompaniment = piece.performance.tracks[1]
        assert pitches(piece)[:4] == [60, 64, 67, 72]
        assert [str(chord) for _, chord in accompaniment.chords] == ["C", "F", "G", "C"]
        assert str(piece.performance.keys[0][1]) == "C major"


def test_a_change_of_transposition():
    typed = tune("c4 | [K:transpose=-3] c4 |]", key="C transpose=-2")
    for piece in in_each_format(case("clarinet-change.musicxml")) + in_each_format(typed):
        assert pitches(piece) == [70, 69]


def test_a_tenors_clef_sounds_an_octave_down():
    for piece in in_each_format(tune("c4 |]", key="C clef=treble-8")):
        assert (pitches(piece), piece.tune.voices[0].clef) == ([60], "treble-8")


@pytest.mark.parametrize(
    ("piece", "seconds"),
    [
        (case("midbar-tempo.abc"), 7),
        (case("metronome.musicxml"), 3),
        (tune("|: C4 | [Q:1/4=60] D4 :|", more="Q:1/4=120\n"), 12),
        (tune("V:1\nC4 | C4 |]\nV:2\nC4 | [Q:1/4=60] C4 |]"), 6),
        (tune("C4 |]", more='Q:"Largo"\n'), 4.8),
        (tune("C2 HD2 |]"), 3),
    ],
)
def test_tempos(piece, seconds):
    assert [each.seconds for each in in_each_format(piece)] == pytest.approx([seconds] * 3)


def test_a_ritardando_lasts_until_a_tempo():
    tempos = tune('C4 | "rit."C4 | "a tempo"C4 |]').performance.tempos
    assert [tempo for _, tempo in tempos] == [120, 112.5, 105, 97.5, 90, 120]
    assert (tempos[1][0], tempos[-1][0]) == (1920, 3840)


def test_dynamics_and_hairpins():
    for piece in in_each_format(case("directions.musicxml")):
        assert velocities(piece)[0] < velocities(piece)[1] - 50
    for piece in in_each_format(tune("!p!C4 | !<(!C4 | C4 | C4 !<)!| !f!C4 | !sfz!C4 | C4 |]")):
        p, start, louder, loudest, f, sforzando, after = velocities(piece)
        assert p == start < louder < loudest < f == after < sforzando


def test_a_dynamic_holds_for_both_hands_and_the_pedal_is_played():
    right = direction("<dynamics><pp/></dynamics>") + note("C", more="<staff>1</staff>", octave=5)
    left = direction('<pedal type="start"/>', "<staff>2</staff>")
    left += note("C", more="<voice>5</voice><staff>2</staff>", octave=3)
    left += direction('<pedal type="stop"/>', "<staff>2</staff>")
    for piece in in_each_format(score([f"{right}<backup><duration>8</duration></backup>{left}"])):
        assert velocities(piece) == [54, 54]
        assert piece.performance.tracks[0].pedals == [(1, 1920)]


@pytest.mark.parametrize(
    ("body", "played"),
    [
        ("z {d}c", "DC"),
        ("Pc", "CDC"),
        ("Mc", "CBC"),
        ("Tc", "CDCDCDC"),
        ("~c", "CDCBC"),
        ("!//!c", "CCCC"),
    ],
)
def test_ornaments(body, played):
    assert [letters(piece) for piece in in_each_format(tune(body))] == [played] * 3


def test_a_grace_note_leaves_its_note_on_the_beat_and_staccato_is_short():
    assert timed(tune(".C {e}D"))[::2] == [(60, 0, 0.5), (62, 1, 2)]


def test_a_breath_is_taken_from_the_note_before_it():
    for piece in in_each_format(tune("C- !breath!C D2")):
        assert timed(piece) == [(60, 0, 1.75), (62, 2, 4)]


def test_strings_are_plucked_from_pizz_to_arco(bands):
    plucked = tune('%%MIDI program 40\nG |: C2 "^pizz."D2 | E2 "^arco"F2 | "^Pizzicato"A4 :|')
    band = bands.restyle(plucked, instruments="bass", seed=0, check_copying=False)
    for piece in (*in_each_format(plucked), band):
        saved = Piece(piece.midi)
        programs = [track.program for track in saved.performance.tracks]
        assert [letters(saved, programs.index(own)) for own in (40, 45)] == ["GCFCF", "DEADEA"]
    assert not tune('"^pizz."C4').performance.tracks[0].controls  # a piano has no bow


def test_chords_over_empty_bars():
    for piece in in_each_format(case("chord-only-bars.musicxml")):
        played = piece.performance.tracks[-1].chords
        assert [(at // 1920, str(c)) for at, c in played] == list(enumerate(["C", "F", "G7", "C"]))


def test_chords_with_degrees():
    for piece in in_each_format(case("chord-degrees.musicxml")):
        assert chords(piece) == ["Bm7b5", "G7sus4", "Dsus2", "Cmaj13"]
        first = {pitch % 12 for pitch, start, _ in timed(piece, 1) if not start}
        assert first == {11, 2, 5, 9}


def test_no_chord_is_silent():
    for piece in in_each_format(tune('"C"C4 | "N.C."C4 | C4 | "G"G4 |]')):
        assert {start for _, start, _ in timed(piece, 1)} == {0, 12}


def test_words_become_lyric_events():
    for piece in in_each_format(Piece.from_abc(SONG)):
        sung = Piece.from_midi(piece.midi).performance.tracks[0].lyrics
        assert "".join(text for _, text in sung).startswith("Oh, come along the winding road")
        assert sung[1][0] == 480


def test_each_time_through_has_its_verse():
    for piece in in_each_format(tune("|: C2 D2 :| E4 |]\nw: one two end\nw: un deux")):
        sung = "".join(text for _, text in piece.performance.tracks[0].lyrics)
        assert sung == "one two un deux end "


def test_a_verse_with_a_gap_keeps_its_words():
    for piece in in_each_format(case("verse2.musicxml")):
        lyrics = [each.lyrics for each in piece.tune.bars[0].notes]
        assert lyrics == [("one", "uno"), ("", "dos"), ("three", "tres")]


def test_words_start_after_an_introduction():
    below_each_line = tune("C4 | D4 |\nE4 | F4 |]\nw: one two")
    below_all = tune("C4 | D4 |\nE4 | F4 |]\nw: * * one two")
    for piece in [*in_each_format(Piece(below_each_line.musicxml())), below_all]:
        assert piece.performance.tracks[0].lyrics == [(3840, "one "), (5760, "two ")]


def test_chords_written_at_the_start_of_a_long_note_share_it():
    symbols = "".join(
        f"<harmony><root><root-step>{root}</root-step></root><kind>major</kind></harmony>"
        for root in "CF"
    )
    played = score([symbols + note("C")]).performance.tracks[1].chords
    assert [(at, str(chord)) for at, chord in played] == [(0, "C"), (960, "F")]


def test_unseen_silence_does_not_part_the_pieces_of_a_split_bar():
    def skip(duration):
        return f"<forward><duration>{duration}</duration></forward>"

    bars = [note("C"), note("D", 6) + skip(2), note("E", 2) + skip(6), note("F", 4) + skip(4)]
    piece = score([*bars, note("G")])
    assert [start for _, start, _ in timed(piece)] == [0, 4, 7, 8, 12]


def test_a_tremolo_between_two_notes_is_played_in_turn_in_each_format():
    piece = Piece.from_abc(abc("C2 !trem2!E2 G4|"))
    for each in in_each_format(piece):
        assert letters(each) == "CECECECEG" and timed(each)[-1] == (67, 2, 4)
        assert Piece.from_abc(each.abc).tune.bars[0].notes[1].marks == ("trem2",)
    assert [each.text for each in tree(piece).iter("type")] == ["half"] * 3
    assert [each.get("type") for each in tree(piece).iter("tremolo")] == ["start", "stop"]


def test_a_long_roll_is_three_notes_parted_by_a_cut_and_a_tap():
    played = tune("~G3/2 A/ B2 |").performance.tracks[0].notes[:5]
    assert [each.pitch for each in played] == [67, 69, 67, 65, 67]
    assert played[4].start == 2 * played[2].start == 2 * played[1].end
