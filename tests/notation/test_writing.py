"""What a score or a tune says is still there in the other format."""

import io
import re
import zipfile
from random import Random

import music21
import pytest

from tests.core.test_chord_symbols import SYMBOLS
from tests.notation.written import (
    CASES,
    case,
    chords,
    in_each_format,
    letters,
    note,
    score,
    tree,
    verovio_letters,
)
from tests.samples import abc, pitches
from textmusic import Piece, save_book
from textmusic.core.abc_book import split_book
from textmusic.core.abc_notation import tune_text
from textmusic.core.abc_score import Bar, Note, Tune, Voice
from textmusic.core.theory import Chord, Key, Meter, Pitch
from textmusic.evaluation.referees import abc2midi, abc_faults
from textmusic.musicxml.harmony import harmony_element, read_harmony

WRITTEN_CHORDS = "Csus2 Cadd9 C7b9 Cmaj9 C13 CmMaj7 C7#9 C7b5 C7sus4 C6/9".split()


def texts(root, path):
    return [element.text for element in root.iterfind(path)]


@pytest.mark.parametrize("path", sorted(CASES.glob("*.musicxml")), ids=lambda path: path.name)
def test_a_score_comes_back_as_it_was(path, tmp_path):
    assert Piece.load(path).save(tmp_path / "a.musicxml").read_bytes() == path.read_bytes()


def test_every_chord_symbol_is_written_and_engraved_as_typed():
    piece = case("chords.abc")
    assert [chords(each) for each in in_each_format(piece)] == [WRITTEN_CHORDS] * 3
    engraved = re.findall(r'(?s)class="harm">(.*?)</g>', piece.svg())
    shown = [re.sub(r"<[^>]*>|\s", "", text) for text in engraved]
    assert shown == [*WRITTEN_CHORDS, "N.C."]
    assert "♭" in Piece.from_abc(abc('"Bb"B8|')).svg()


def test_a_chords_tones_do_not_depend_on_its_text():
    for text in SYMBOLS:
        element = harmony_element(chord := Chord.parse(text))
        del element.find("kind").attrib["text"]
        assert set(read_harmony(element).pitch_classes) == set(chord.pitch_classes), text


def test_music21_hears_the_same_chords():
    theirs = music21.converter.parse(case("chords.abc").musicxml())[music21.harmony.ChordSymbol]
    for text, symbol in zip(WRITTEN_CHORDS, theirs, strict=False):
        heard = {pitch.pitchClass for pitch in symbol.pitches}
        assert heard - {5} == set(Chord.parse(text).pitch_classes) - {5}, text  # 13ths differ on it


@pytest.mark.parametrize(
    ("name", "played"),
    [
        ("unopened-export.abc", "GAGABCBC"),
        ("parts.abc", "CDEFGCBAGFCDEFG"),
        ("long-ending.abc", "GAGBCGD"),
    ],
)
def test_verovio_plays_the_same_form(name, played):
    assert verovio_letters(case(name)) == played


def test_signs_titles_and_verses_go_to_musicxml_and_back():
    root = tree(case("dc.abc"))
    assert texts(root, "work/work-title") + texts(root, "movement-title") == ["One", "Two"]
    assert texts(root, "identification/creator") == ["A", "B"]
    assert [element.tag for element in root.iterfind(".//dynamics/*")] == ["pp", "ff"]
    assert [wedge.get("type") for wedge in root.iter("wedge")] == ["crescendo", "stop"]
    assert (texts(root, ".//words"), texts(root, ".//rehearsal")) == (["Fine", "D.S."], ["A", "B"])
    assert [*(name for sound in root.iter("sound") for name in sound.attrib)][:2] == [
        "segno",
        "fine",
    ]
    assert root.find(".//coda") is not None and "verse two" in texts(root, "credit/credit-words")
    fields = in_each_format(case("dc.abc"))[2].tune.fields
    assert fields == {"T": ["One", "Two"], "C": ["A", "B"], "W": ["verse two"]}


def test_directions_and_rights_go_to_abc_and_midi():
    piece = case("directions.musicxml")
    for shown in ("!pp!", "!<(!", "!segno!", "P:A", '"^D.S. al Fine"', "C:lyricist: Lyr"):
        assert shown in piece.abc
    assert Piece.from_abc(piece.abc).tune.rights == "(c) Me"
    assert Piece.from_midi(piece.midi).performance.copyright == "(c) Me"


def test_a_file_header_applies_and_its_notice_travels():
    piece = case("file-header.abc")
    assert piece.abc == (CASES / "file-header.abc").read_text("utf-8")
    assert piece.performance.tracks[0].program == 73
    assert texts(tree(piece), "identification/rights") == ["(c) the arranger, all rights reserved"]
    assert texts(tree(piece), "identification/source") == ["A family tunebook"]
    assert re.search("Words at the end</text>.*all rights reserved</text>", piece.svg())


def test_a_books_header_goes_with_each_of_its_tunes(tmp_path):
    book = "% (c) Ada\nL:1/4\n\nX:1\nT:A\nK:C\nC4|\n\nX:2\nT:B\nK:C\nD4|\n"
    second = Piece.from_abc(book, 2)
    assert second.abc == "% (c) Ada\nL:1/4\n\nX:2\nT:B\nK:C\nD4|\n"
    text = save_book([second, second], tmp_path / "book.abc").read_text()
    for source in split_book(text):
        alone = Piece.from_abc(source.text)
        assert (alone.tune.rights, alone.tune.bars[0].length) == ("(c) Ada", 4)


def test_staves_and_shared_staves():
    body = 'V:1 name="Piano"\nc4|\nV:2\nE4|\nV:3 clef=bass\nC,2 [K:clef=treble] C2|'
    piece = Piece.from_abc(abc(body, unit="1/4", more="%%score {(1 2) | 3}\n"))
    root = tree(piece)
    assert (len(root.findall("part")), texts(root, ".//staves")) == (1, ["2"])
    assert texts(root, ".//note/staff") == ["1", "1", "2", "2"]
    assert texts(root, ".//clef/sign") == ["G", "F", "G"]
    assert texts(root, ".//stem") == ["up", "down"]
    again = in_each_format(piece)[2].abc
    assert "%%score {(1 2) | 3}" in again and "[K:clef=treble]" in again


def test_drums_stay_on_a_percussion_stave():
    for piece in in_each_format(Piece.from_abc(case("drums.musicxml").abc)):
        root, [track] = tree(piece), piece.performance.tracks
        assert (track.is_drums, pitches(piece)) == (True, [38])
        assert texts(root, ".//clef/sign") == ["percussion"] and root.find(".//pitch") is None
        assert texts(root, ".//unpitched/*") == ["C", "5"]


def test_every_drum_is_told_apart():
    drums = list(range(35, 82))
    bars = [
        Bar([Note((Pitch.from_midi(drum),), Meter().quarters)], Key(3), Meter()) for drum in drums
    ]
    piece = Piece.from_abc(tune_text(Tune([Voice(bars, is_drums=True)])))
    assert [pitches(each) for each in in_each_format(piece)] == [drums] * 3
    assert pitches(Piece.from_midi(abc2midi(piece.abc)[1])) == drums


def test_odd_lengths_load_and_go_to_abc():
    piece = Piece.load(music21.corpus.getWork("cpebach/h186"))
    assert Piece.from_abc(piece.abc).seconds == pytest.approx(piece.seconds, rel=0.01)


def test_notes_that_overlap_in_one_voice_are_all_kept():
    bar = note("C", 8) + note("E", 4, before="<chord/>") + "<backup><duration>4</duration></backup>"
    for piece in in_each_format(score([bar + note("G", 4)])):
        assert sorted(letters(piece)) == ["C", "E", "G"]


def test_a_timewise_score():
    measures = "".join(f'<measure><part id="a">{note(step, 4)}</part></measure>' for step in "CD")
    piece = Piece.from_bytes(f"<score-timewise>{measures}</score-timewise>".encode())
    assert (letters(piece), tree(piece).tag) == ("CD", "score-partwise")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "iso-8859-2"])
def test_a_score_is_saved_as_utf_8_whatever_it_came_in(encoding):
    text = Piece.from_abc(abc("C8|", more="T:Dvořák\n")).musicxml().replace("UTF-8", encoding)
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("score.xml", text.encode(encoding))
    piece = Piece.from_bytes(packed.getvalue())
    assert piece.tune.title == Piece.from_bytes(piece.musicxml().encode()).tune.title == "Dvořák"


@pytest.mark.parametrize("seed", range(20))
def test_random_tunes_sound_the_same_in_each_format(seed):
    rng = Random(seed)
    signs = ["", "", "", "!p!", "!f!", ".", "T", "{a}", '"Am7"', '"^dolce"', "[Q:1/4=90]", "!ped!"]
    beats = ["c2", "^FG", "[CE]2", "z2", "(3ABc", "_B>A", "(de)", "G2-", "x2"]

    def voice(lines):
        bars = ("".join(rng.choice(signs) + rng.choice(beats) for _ in range(3)) for _ in lines)
        return "".join(bar + line for bar, line in zip(bars, lines, strict=True))

    lines = rng.choice([["|", "|1 ", ":|2 ", "|]"], ["!fine!||", ":|", "|", "!D.C.!|]"]])
    piece = Piece.from_abc(abc(f"V:1\n{voice(lines)}\nV:2\n{voice(lines)}", "D", "3/4"))
    through_xml = Piece.from_bytes(piece.musicxml().encode())
    for again in (through_xml, Piece.from_abc(through_xml.abc)):
        assert again.performance.tracks == piece.performance.tracks
        assert again.performance.tempos == piece.performance.tempos


def test_the_sign_for_cut_time_stays():
    piece = Piece(Piece.from_abc(abc("C8|", meter="C|")).musicxml())
    assert tree(piece).find(".//time").get("symbol") == "cut" and "M:C|" in piece.abc


def test_a_compressed_score_opens_in_music21(tmp_path):
    path = case("verse2.musicxml").save(tmp_path / "a.mxl")
    assert len(music21.converter.parse(path).flatten().notes) == 3
    assert Piece.load(path) == case("verse2.musicxml")


HYMN = abc(
    "%%MIDI program 1 52\n%%MIDI program 2 19\n[V:S] c8|\n[V:B] C8|",
    more="T:Hymn\nC:Words: Ada\nC:Music: Bo\nC:Setting: Cy\nC:Copyright: none\nV:S\nV:B\n",
)


def test_a_program_for_a_channel_goes_to_its_voice():
    assert [track.program for track in Piece(HYMN).performance.tracks] == [52, 19]


def test_credits_are_engraved_and_written_to_midi():
    piece = Piece(HYMN)
    played = Piece.from_midi(piece.midi).performance
    assert "Music: Bo</text>" in piece.svg() and "Music: Bo" in played.comments
    assert played.copyright == "Copyright: none" and not any(t.lyrics for t in played.tracks)


def test_slurs_from_grace_notes_survive():
    piece = Piece(Piece(abc("({e}g2) (({d}c2)B2) z2|")).musicxml())
    assert [slur.get("type") for slur in tree(piece).iter("slur")].count("stop") == 3
    assert "({e}g" in piece.abc and piece.abc.count("(") == piece.abc.count(")") == 3


def test_a_songs_title_comes_before_its_collections():
    titles = "<work><work-title>Op. 3</work-title></work><movement-title>Rose</movement-title>"
    text = score([note("C")]).musicxml().replace("<part-list>", f"{titles}<part-list>")
    assert Piece(text).tune.fields["T"] == ["Rose", "Op. 3"]


@pytest.mark.parametrize("written", ["~!fermata!c", ".!trill!c", "{d}~c", "{d}.~!accent!c"])
def test_marks_are_written_in_an_order_that_abc2midi_reads(written):
    piece = Piece.from_bytes(Piece(abc(f"{written}2 d2 e4 |]")).musicxml().encode())
    assert [fault for fault in abc_faults(piece.abc) if fault.startswith("Error")] == []


def test_a_group_of_grace_notes_is_beamed():
    notes = tree(Piece(abc("{gBd}B4 {g}A4 |]"))).iterfind(".//note[grace]")
    beams = [[beam.text for beam in each.iterfind("beam")] for each in notes]
    assert beams == [["begin"] * 3, ["continue"] * 3, ["end"] * 3, []]
