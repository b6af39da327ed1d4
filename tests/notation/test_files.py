"""Files are never lost, and the user is told what a command could not do."""

import io
import stat
import zipfile

import pytest

from tests.notation.written import CASES, case
from tests.samples import JIG, SONG, abc
from textmusic import MusicError, Piece
from textmusic.cli import main


def zipped(name):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr(name, "<a/>")
        archive.writestr("META-INF/container.xml" if name.endswith("mscx") else "b.txt", "<a/>")
    return packed.getvalue()


def refusal(capsys, *arguments):
    with pytest.raises(SystemExit) as stop:
        main(list(map(str, arguments)))
    return f"{stop.value} {capsys.readouterr().err}"


@pytest.mark.parametrize(
    ("data", "kind"),
    [
        (b"%PDF-1.7\nX:1\nK:C\nab|cd|\n\nX:2\nK:C\nab|", "a PDF"),
        (b"\x89PNG\r\n\x1a\n\0\0a|b|c|", "a picture"),
        (b"\xff\xd8\xff\xe0\0\x10JFIF", "a picture"),
        (b'<?xml version="1.0"?><svg><g></svg>', "a picture"),
        (b"RIFF\x24\0\0\0WAVEfmt ", "a recording"),
        (zipped("song.mscx"), "a MuseScore file"),
        (zipped("notes.txt"), "a zip archive"),
        (b"<!DOCTYPE html>\n<html><p>a|b</html>", "a web page"),
        (b"\\relative { c4 d e f | g2 g | }", ""),
        (b"| age | 3 |\n| bad | 4 |\n", ""),
        (bytes(range(256)) * 8, ""),
    ],
)
def test_what_is_not_music_is_refused_as_such(data, kind):
    with pytest.raises(MusicError, match=f"{kind}.*not ABC, MIDI or MusicXML. Export"):
        Piece.from_bytes(data)


def test_a_chord_chart_is_not_taken_for_a_tune():
    chords = [str(chord) for _, chord in case("chart.txt").chord_changes()]
    assert chords == ["C", "G", "Am", "F", "C", "G", "F", "C"]


def test_abc_needs_no_header():
    assert Piece.from_bytes(b"GABc d2B2 | c2A2 G4 |]").tune.bars[1].length == 4


@pytest.mark.parametrize("spelling", ["new/../book.abc", "./book.abc", "link.abc", "hard.abc"])
def test_an_input_is_never_overwritten(tmp_path, monkeypatch, capsys, spelling):
    monkeypatch.chdir(tmp_path)
    (book := tmp_path / "book.abc").write_text(text := f"{JIG}\n{SONG}", "utf-8")
    (tmp_path / "link.abc").symlink_to(book)
    (tmp_path / "hard.abc").hardlink_to(book)
    said = refusal(capsys, "convert", "book.abc", "--tune", "7", "-o", spelling, "--force")
    with pytest.raises(MusicError, match="is the input"):
        Piece.load(book, 7).save(spelling)
    assert "is the input" in said and book.read_text("utf-8") == text


def test_a_read_only_file_is_refused_and_a_replaced_one_keeps_its_mode(tmp_path):
    (path := tmp_path / "a.abc").write_text("mine")
    path.chmod(0o444)
    with pytest.raises(MusicError, match="read-only"):
        Piece(JIG).save(path)
    assert path.read_text() == "mine"
    path.chmod(0o640)
    assert stat.S_IMODE(Piece(JIG).save(path).stat().st_mode) == 0o640 and path.read_text() == JIG


@pytest.mark.parametrize("command", [["generate", "a jig"], ["convert", CASES / "dc.abc"]])
def test_a_book_is_replaced_only_by_force(tmp_path, capsys, command):
    (book := tmp_path / "book.abc").write_text(text := f"{JIG}\n{SONG}", "utf-8")
    assert "a book of 2 tunes" in refusal(capsys, *command, "-o", book)
    assert book.read_text("utf-8") == text
    main(list(map(str, [*command, "-o", book, "--force"])))
    assert book.read_text("utf-8").count("X:") == 1


@pytest.mark.parametrize(
    ("body", "warnings"),
    [
        ("G2 | C8 | C7 | C8 | C6 |]", ["bar 2 lasts 7/8, in 4/4 time"]),
        ("C8 | C8 C2 |]", ["bar 2 lasts 5/4, in 4/4 time"]),
        ("C8 | C4 ? C4 | C8 |]", ["bar 2 has a stray '?', which is ignored"]),
        ("V:1\nC8|C8|C8|\nV:2\nC8|C4|C8|", ["bar 2 of voice 2 lasts 2/4, in 4/4 time"]),
        ("G2 |: C8 | C6 :: G2 | C4 | C4 | C6 :|", []),
    ],
)
def test_a_typing_mistake_is_named_with_its_bar(body, warnings):
    assert Piece.from_abc(abc(body)).warnings == warnings


def test_a_command_tells_of_mistakes_and_of_what_is_left_out(tmp_path, capsys):
    (path := tmp_path / "a.abc").write_text(abc("C8 | C7 | C8 |]\nw: a b c\nw: d e f"))
    main(["convert", str(path), "-o", str(tmp_path / "a.mid"), "-o", str(tmp_path / "b.abc")])
    first, second = capsys.readouterr().err.splitlines()
    assert "bar 2 lasts 7/8" in first and "a.mid: verse 2, for which" in second
    main(["harmonize", str(path), "-o", str(tmp_path / "b.mid")])
    report = capsys.readouterr().out
    assert "bar 2 lasts 7/8" in report and "b.mid: verse 2" in report


def test_abc_has_no_figured_bass():
    text = (
        Piece(JIG).musicxml().replace("<note>", "<figured-bass><figure/></figured-bass><note>", 1)
    )
    piece = Piece.from_bytes(text.encode())
    assert (piece.left_out(".abc"), piece.left_out(".musicxml")) == (["figured bass"], [])


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("." * 900_000 + "C|", "at one place"),
        ("[" + "C" * 300 + "]|", "at one place"),
        ("C8!D.C.!|" * 40, "too many jumps"),
        ("".join(f"C/{n}" for n in range(9000, 9100)), "no common measure"),
    ],
    ids=lambda value: value[:12],
)
def test_limits(body, cause):
    with pytest.raises(MusicError, match=cause):
        Piece.from_abc(abc(body))


def test_a_damaged_archive_is_read_or_refused():
    whole, refused = Piece(abc("C8|")).render(".mxl"), 0
    for place in range(2, len(whole)):
        try:
            Piece.from_bytes(whole[:place] + b"\xff" + whole[place + 1 :])
        except MusicError:
            refused += 1
    assert refused > len(whole) // 3
