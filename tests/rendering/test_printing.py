"""Printed pages, as another program reads them, and parts for transposing instruments."""

import pypdfium2
import pytest

from tests import samples
from tests.converting.test_converting import heard
from tests.notation.written import case, chords
from tests.samples import abc
from textmusic import MusicError, Piece, load_book
from textmusic.cli import main
from textmusic.rendering.printing import _laid_out


def pages(data):
    return [page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(data)]


def test_a_page_has_the_words_of_the_tune_and_none_is_taken_for_markup():
    title = '#read("x") *Évening* $Air$'
    tune = Piece.from_abc(samples.SONG.replace("Évening Air", title)).for_instrument("B flat")
    (page,) = pages(tune.render(".pdf"))
    for text in (title, "Nobody", "For instruments in B♭", "A verse under the tune.", "friend"):
        assert text in page


def test_a_tempos_half_note_is_set_in_the_music_font():
    data = Piece.from_abc(abc("C8|", meter="C|", more="Q:1/2=90\n")).render(".pdf")
    assert b"Leipzig" in data and "= 90" in pages(data)[0]


def test_an_arrangement_is_a_score_over_several_pages():
    printed = pages(Piece.from_midi(samples.band(bars=24).to_midi()).render(".pdf"))
    assert len(printed) > 1 and all(name in printed[0] for name in ("Tune", "Keys", "Low", "Kit"))


def test_a_book_has_contents_and_splits_no_tune(tmp_path, capsys):
    tunes = [
        samples.random_tune(n, 8 + 4 * n).replace("X:1", f"X:{n + 1}\nN:Remark {n}")
        for n in range(8)
    ]
    (book := tmp_path / "book.abc").write_text("\n".join([*tunes, "X:9\nT:Bad\nK:H\nabc|\n"]))
    main(["convert", str(book), "-o", str(tmp_path / "book.pdf")])
    assert "X:9 Bad cannot be read: unreadable key" in capsys.readouterr().err
    contents, *music = pages((tmp_path / "book.pdf").read_bytes())
    assert contents.startswith("Contents") and 2 < len(music) < 8
    for number, piece in enumerate(load_book(book).pieces):
        (page,) = (page for page in music if piece.title in page)
        assert f"Remark {number}" in page and piece.title in contents
    main(["list", str(book)])
    assert "2\tRandom tune b\t\tG major\t6/8\t12 bars\n" in capsys.readouterr().out


def test_each_strain_starts_a_line_and_has_four_bars_to_one():
    measures = _laid_out(Piece.from_abc(samples.JIG).musicxml())[0].split("<measure ")[1:]
    assert [n for n, text in enumerate(measures) if "new-system" in text] == [5, 9, 14]


@pytest.mark.parametrize(("pitch", "key", "chord"), [("Bb", "E", "E"), ("e♭", "B", "B")])
def test_a_part_is_written_in_the_instruments_key_and_sounds_the_same(pitch, key, chord):
    tune = Piece.from_abc(samples.JIG)
    for piece in (tune, Piece.from_bytes(tune.musicxml().encode())):
        part = piece.for_instrument(pitch)
        assert (str(part.key), chords(part)[0]) == (f"{key} major", chord)
        assert heard(part) == heard(part.for_instrument("F")) == heard(piece)
    assert tune.for_instrument(pitch).for_instrument("C").abc == tune.abc


def test_a_part_starts_from_the_transposition_that_each_voice_has():
    duet = Piece.from_abc(abc("V:1 transpose=-2\nDEFG|\nV:2 clef=treble-8\nCDEF|"))
    for piece in (duet, case("clarinet-change.musicxml"), case("transposed-chords.abc")):
        part = piece.for_instrument("Eb")
        assert heard(part) == heard(piece)
        assert {v.transpose_in(bar) % 12 for v in part.tune.voices for bar in v.bars} == {3}


def test_one_players_part_has_the_tempos_and_jumps_of_the_score(tmp_path):
    top = 'V:1 name="Fiddle"\nSC8|[Q:1/4=60]D8!fine!|E8!D.S.!|]'
    (source := tmp_path / "duo.abc").write_text(abc(f'{top}\nV:2 name="Clarinet"\nE8|F8|G8|]'))
    main(f"convert {source} -o {tmp_path}/part.abc --player clar --for Bb".split())
    duo, part = Piece.load(source), Piece.load(tmp_path / "part.abc")
    assert (heard(part), part.seconds, str(part.key)) == (heard(duo)[1:], duo.seconds, "D major")
    with pytest.raises(MusicError, match=r"no part 'tuba'.*1 Fiddle; 2 Clarinet"):
        duo.part("tuba")


def test_a_high_tune_stays_within_a_saxophone():
    assert Piece.from_abc(abc("g2 b2 d'4|")).for_instrument("Eb").tune.voices[0].transpose == 3
    wide = Piece.from_abc(abc("G,4 B,4|b8|")).for_instrument("Alto saxophone")
    assert wide.tune.voices[0].transpose == -9 and wide.report.notes[0].endswith("bar 2")
    with pytest.raises(MusicError, match=r"choose from Bb \(clarinet"):
        Piece.from_abc(samples.JIG).for_instrument("kazoo")
