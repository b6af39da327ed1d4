from collections import Counter
from fractions import Fraction
from random import Random

import pytest

from tests.samples import JIG, SONG, abc, pitches
from textmusic import MusicError, Piece, save_book
from textmusic.core.abc_book import split_book
from textmusic.core.abc_normalize import normalize
from textmusic.core.abc_notation import sheet_text, tune_text
from textmusic.core.abc_reader import read_tune
from textmusic.core.theory import Chord, Key, Pitch
from textmusic.evaluation.referees import abc2midi, abc_faults

EIGHT = "GABc d2B2 | c2A2 B2G2 | " * 3 + "GABc d2B2 | A2F2 G4"


def spans(piece, track=0):
    return [(n.pitch, n.start / 480, n.end / 480) for n in piece.performance.tracks[track].notes]


def test_an_accidental_lasts_to_the_bar_line():
    assert pitches(Piece.from_abc(abc("_G =E D G | G E", key="Eb"))) == [66, 64, 62, 66, 67, 63]


def test_a_tie_carries_its_accidental_to_one_note_only():
    piece = Piece.from_abc(abc("C2 ^F2-|F2 F2|", unit="1/4"))
    assert spans(piece) == [(60, 0, 2), (66, 2, 6), (65, 6, 8)]


def test_a_triplet_inside_a_slur():
    notes = read_tune(abc("(A (3Bcd e) f")).bars[0].notes
    assert sum(note.length for note in notes[1:4]) == 1
    assert [note.slurs_closed for note in notes] == [0, 0, 0, 0, 1, 0]


def test_tempo_counts_its_own_beat():
    assert Piece.from_abc(
        abc("ABc def|" * 8, meter="6/8", more="Q:3/8=120\n")
    ).seconds == pytest.approx(8)


def test_a_chord_sounds_until_the_next():
    chords = spans(Piece.from_abc(abc('"Gm"GFDF GFDF|GF D2 "F"C4|')), 1)
    assert {pitch % 12 for pitch, start, end in chords if start < 6 <= end} == {7, 10, 2}
    assert {pitch % 12 for pitch, start, _ in chords if start >= 6} == {5, 9, 0}


def test_slash_and_alternative_chords():
    assert min(pitches(Piece.from_abc(abc('"B/D#"B8|')), 1)) % 12 == 3
    assert 8 not in {pitch % 12 for pitch in pitches(Piece.from_abc(abc('"G"B4 "(Em)"B4|')), 1)}


@pytest.mark.parametrize("text", ["D.C.", "Fine", "Chorus", "Air", "End", "Bass", "A part"])
def test_words_are_not_chords(text):
    assert Chord.parse(text) is None


@pytest.mark.parametrize(
    ("field", "key"),
    [
        ("E aeolian", "E minor"),
        ("G dor", "G dorian"),
        ("F#m", "F# minor"),
        ("AMix", "A mixolydian"),
        ("Bb clef=bass", "Bb major"),
        ("none", "C major"),
    ],
)
def test_keys(field, key):
    assert str(read_tune(abc("C", key=field)).bars[0].key) == key


def test_explicit_key_accidentals():
    assert pitches(Piece.from_abc(abc("DEFGABc", key="D exp _b_e^f"))) == [
        62,
        63,
        66,
        67,
        69,
        70,
        72,
    ]


@pytest.mark.parametrize("fifths", range(-6, 7))
def test_transposing_down_and_up_gives_the_same_pitches(fifths):
    steps = 4 * fifths % 7
    for pitch in (Pitch(step, alter) for step in range(28, 35) for alter in (-1, 0, 1)):
        moved = pitch.moved(fifths, steps)
        assert moved.moved(-fifths, -steps) == pitch
        assert (moved.midi - pitch.midi) % 12 == 7 * fifths % 12


def test_a_pickup_meets_a_short_bar_with_no_gap():
    piece = Piece.from_abc(JIG)
    notes = piece.performance.tracks[0].notes
    assert all(a.end == b.start for a, b in zip(notes, notes[1:], strict=False))
    assert (piece.bars, notes[-1].end) == (32, 32 * 720 * 2)


@pytest.mark.parametrize(
    ("body", "played"),
    [
        ("|: C8 |1 D8 :|2 E8 |]", "CDCE"),
        ("C8 :: D8 :|", "CCDD"),
        ("|: C8 |[1,3 D8 :|[2 E8 :|[4 F8 |]", "CDCECDCF"),
        ("C8 || D8 :|", "CDCD"),
        ("C8 :| D8 || E8 :|", "CCDEE"),
        ("C8 |1 D8 :|2 E8 || F8 |1 G8 :|2 A8 |]", "CDCEFGFA"),
        ("|: C8 || D8 :|", "CDCD"),
        ("|:: C8 ::|", "CCC"),
    ],
)
def test_repeats(body, played):
    assert "".join(Pitch.from_midi(p).name[0] for p in pitches(Piece.from_abc(abc(body)))) == played


def test_parts_and_voices():
    text = abc("V:1\nP:A\nC8|\nP:B\nD8|\nV:2 clef=bass\nE,8|F,8|", more="P:(AB)2A\n")
    piece = Piece.from_abc(text)
    assert (pitches(piece), pitches(piece, 1)) == ([60, 62, 60, 62, 60], [52, 53, 52, 53, 52])


def test_a_part_may_start_without_a_bar_line():
    assert pitches(Piece.from_abc(abc("P:A\nC8 | D8\nP:B\nE8 |", more="P:ABA\n"))) == [
        60,
        62,
        64,
        60,
        62,
    ]


def test_no_note_grows_without_bound():
    assert Piece.from_abc(abc(f"C{'>' * 200}D|")).tune.bars[0].length == 1
    with pytest.raises(MusicError, match="too long"):
        Piece.from_abc(abc("[C999]999|", unit="99"))


def test_huge_meters():
    assert Piece.from_midi(Piece.from_abc(abc("C48|", meter="6/1")).midi).bars == 1
    with pytest.raises(MusicError, match="unreadable meter"):
        Piece.from_abc(abc("C8|", meter="99+99+99/8"))


def test_capitals_do_not_change_a_mode():
    assert Piece.from_abc(abc("G8", key="GM")).tune.bars[0].key.is_minor


def test_midi_directives():
    body = "V:1\n%%MIDI transpose -12\nc8|\nV:2\n%%MIDI channel 10\nC,,8|"
    melody, drums = Piece.from_abc(abc(body)).performance.tracks
    assert melody.notes[0].pitch == 60 and drums.is_drums and not melody.is_drums


def test_rhythms_and_inline_fields():
    lengths = [
        n.length
        for bar in read_tune(abc("A>B c<d e/f//g3/4 [L:1/4] A \\\n[CE]2|")).bars
        for n in bar.notes
    ]
    assert lengths == [Fraction(n, 8) for n in (6, 2, 2, 6, 2, 1, 3, 8, 16)]


def test_lyrics_fall_on_their_notes():
    sung = [note.lyrics[0] for bar in read_tune(SONG).bars[:3] for note in bar.notes if note.lyrics]
    assert sung == ["Oh,", "come", "a-", "long", "the", "wind-"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "latin-1", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", "\n\n"])
def test_files_as_people_save_them(encoding, line_end):
    assert Piece.from_bytes(SONG.replace("\n", line_end).encode(encoding)).abc == SONG


def test_accents_and_missing_fields():
    piece = Piece.from_abc("T:Caf\\'e \\aa &ouml;\nM:2/4\nK:G\nGABc d4|")
    assert (piece.tune.title, piece.tune.bars[0].length) == ("Café å ö", 2)
    assert not abc_faults(piece.abc)


def test_choosing_a_tune_from_a_book():
    book = (
        f"My tunes, collected over the years.\n\n{JIG}\nThe next one is slow: take your"
        f" time.\n\n{SONG}"
    )
    assert Piece.from_abc(book, 7).abc == Piece.from_abc(book, "évening").abc == SONG
    with pytest.raises(MusicError, match=r"2 tunes.*X:1 The Test Pit"):
        Piece.from_abc(book)


def test_a_saved_book_has_distinct_numbers(tmp_path):
    text = save_book([Piece.from_abc(JIG)] * 3, tmp_path / "book.abc").read_text()
    assert [source.number for source in split_book(text)] == ["1", "2", "3"]
    assert all(abc2midi(source.text)[0] == [] for source in split_book(text))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("hello there", "no music"),
        (abc("z8|"), "no notes"),
        (abc("Z99999999|C"), "too long"),
        (abc("C|", more="P:((((A9)9)9)9)9\n"), "too long"),
        (abc("D/0|"), "impossible note length"),
        (abc("C|", unit="1/0"), "note length"),
        (abc("C|", key="Q"), "key"),
        (abc("c''''''|"), "out of range"),
    ],
)
def test_bad_tunes_are_named(text, cause):
    with pytest.raises(MusicError, match=cause):
        Piece.from_abc(text)


@pytest.mark.parametrize("text", [JIG, SONG])
def test_written_text_reads_back(text):
    again = Piece.from_abc(tune_text(read_tune(text)))
    assert again.performance.tracks == Piece.from_abc(text).performance.tracks
    assert [n.lyrics for b in again.tune.bars for n in b.notes] == [
        n.lyrics for b in read_tune(text).bars for n in b.notes
    ]


def test_our_notes_are_abc2midis():
    theirs = Piece.from_midi(abc2midi(JIG, "-NGUI")[1]).performance.tracks[0].notes
    ours = Piece.from_abc(JIG).performance.tracks[0].notes
    assert [(n.start - 1, n.pitch) for n in theirs] == [(n.start, n.pitch) for n in ours]


@pytest.mark.parametrize(
    ("body", "repair"),
    [
        (f"{EIGHT} :|", "opening repeat added"),
        (f"|: {EIGHT} :: d2 | {EIGHT[:-1]}2 :|", "last note of a strain fitted to the next pickup"),
        (f"GABc | d2B2 | {EIGHT} |]", "split bar joined"),
        (f"|: {EIGHT} :: G8 | G3 | G8 | G8 :|", "cut before a faulty strain"),
    ],
)
def test_repairs_give_clean_tunes(body, repair):
    repairs = Counter()
    sheet = normalize(read_tune(abc(body, key="G")), repairs)
    assert repair in repairs
    assert not abc_faults(sheet_text(sheet))


@pytest.mark.parametrize(
    ("body", "cause"), [("G8|A8|", "fewer than 8"), (f"G8|G7|{EIGHT}", "wrong length")]
)
def test_what_cannot_be_repaired(body, cause):
    with pytest.raises(MusicError, match=cause):
        normalize(read_tune(abc(body)))


def test_a_major_signature_may_hide_a_mode():
    assert normalize(read_tune(abc("E2GB e2BG|" * 7 + "E8|]", key="G"))).key == Key(4, "minor")


@pytest.mark.parametrize("seed", range(150))
def test_mangled_text_is_read_or_refused(seed):
    rng = Random(seed)
    text = list(rng.choice([JIG, SONG]))
    for _ in range(rng.randint(1, 12)):
        text[rng.randrange(len(text))] = rng.choice(
            [*'|:[]()"{}-<>/0379&!^,zZ\n', "[K:", "(3", "V:2\n", ""]
        )
    try:
        piece = Piece.from_abc("".join(text))
        assert piece.midi.startswith(b"MThd") and piece.musicxml() and piece.describe()
    except MusicError as error:
        assert str(error)


def test_a_line_of_inline_fields_is_no_remark():
    piece = Piece.from_abc("X:1\nL:1/4\nK:C\nFFFF|\n[K:Edorian] [P:Chorus] \\\nFFFF|\n")
    assert [(str(b.key), b.part) for b in piece.tune.bars] == [
        ("C major", ""),
        ("E dorian", "Chorus"),
    ]
