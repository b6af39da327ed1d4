"""Transposing and changing the tempo, in each format."""

import re
from random import Random

import pytest

from tests import samples
from tests.midi.files import file_of, quarters, raw
from tests.notation.written import CASES, case, chords, direction, note, score, tree
from tests.samples import abc
from textmusic import MusicError, Piece
from textmusic.cli import main
from textmusic.core.theory import Key
from textmusic.pieces.arrangement import Arrangement

MUSIC = sorted(p.name for p in CASES.iterdir() if p.suffix in (".abc", ".mid", ".musicxml"))
KEYS = ("C", "F#m", "Cb", "C#", "Ebdor", "Amix", "Dphr ^f", "D exp _b _e ^f", "HP", "none", "bm")
CHORDS = ("G", "Bbm7/Ab", "F#dim", "D/f#", "E♭7", "G(Em)", "A;C#m", "C6/9", "N.C.", "^A tempo")


def odd_tune(seed):
    rng = Random(seed)

    def head():
        return rng.choice(["", "", "", "^", "_", "=", "^^", "__"]) + rng.choice("CDFGBcefab")

    def symbol():
        held = head()
        return rng.choice(
            [
                *[f"{head()}2"] * 3,
                f"[{head()}!1!{head()}]2",
                f"{{{head()}{head()}}}{head()}2",
                f'"{rng.choice(CHORDS)}"{head()}2',
                f"{held}-{held[-1]}",
            ]
        )

    bars = [
        f"[K:{rng.choice(KEYS)}]" * (rng.random() < 0.3) + " ".join(symbol() for _ in range(4))
        for _ in range(6)
    ]
    lines = ["-|".join(bars[:3]) + "| % a fine bag", "|".join(bars[3:]) + "|]", "w: a bad egg"]
    return Piece.from_abc(abc("\n".join(lines), rng.choice(KEYS), more="T:A Cabbage\n"))


def heard(piece, semitones=0):
    """Each track's notes, moved. The voicing of chord symbols depends on their pitch."""
    return [
        {
            (n.start, n.end, (n.pitch + semitones * (not t.is_drums)) % (12 if t.chords else 128))
            for n in t.notes
        }
        for t in piece.performance.tracks
    ]


@pytest.mark.parametrize("seed", range(60))
def test_every_note_and_chord_moves_by_the_interval_and_no_other_text_changes(seed):
    piece, semitones = odd_tune(seed), Random(seed).randint(-13, 13)
    moved = piece.transpose(semitones)
    assert heard(moved) == heard(piece, semitones)
    for kept in ("% a fine bag\n", "w: a bad egg", "T:A Cabbage", '"^A tempo"', "!1!", '"N.C."'):
        assert moved.abc.count(kept) == piece.abc.count(kept)
    written = Piece.from_bytes(piece.musicxml().encode())
    assert heard(written.transpose(semitones)) == heard(written, semitones)


@pytest.mark.parametrize("name", MUSIC)
def test_each_saved_case_moves_and_changes_pace(name):
    piece = case(name)
    assert heard(piece.transpose(-3)) == heard(piece, -3)
    faster = piece.with_tempo(2 * piece.tempo)
    assert heard(faster) == heard(piece)
    assert faster.seconds == pytest.approx(piece.seconds / 2, rel=0.01)


@pytest.mark.parametrize("semitones", [-5, -2, 2, 3, 12])
def test_there_and_back_gives_the_same_file(semitones):
    for piece in (Piece.from_abc(samples.SONG), Piece.from_abc(samples.JIG)):
        assert piece.transpose(semitones).transpose(-semitones).abc == piece.abc
    data = samples.expressive_midi()
    back = Piece.from_midi(data).transpose(semitones).transpose(-semitones)
    assert samples.events(back.midi) == samples.events(data)


@pytest.mark.parametrize(
    ("key", "body", "semitones", "new_key", "new_body"),
    [
        ("D", '"A7/c#"{=c}^d2 =f', 1, "Eb", '"Bb7/d"{_d}=e2 _g'),
        ("G dorian clef=bass", "B,2 [K:A] c", -2, "F dorian clef=bass", "A,2 [K:G] B"),
        ("C", "C [K:E] E", 4, "E", "E [K:Ab] A"),
        ("Dphr ^f", '"G(Em)"F "Am D7"A "Fine"c', 2, "Ephr ^g", '"A(F#m)"G "Bm E7"B "Fine"d'),
        ("C", "_/E ^/F", 2, "D", "^/F ^/G"),
    ],
)
def test_spelling_follows_the_key(key, body, semitones, new_key, new_body):
    assert Piece.from_abc(abc(body, key)).transpose(semitones).abc == abc(new_body, new_key)


def test_drums_stay_under_a_new_key():
    piece = Piece.from_abc(abc("V:1\nCDEF|\nV:2 clef=perc\n!f!F2 c2|"))
    assert heard(piece.transpose(2)) == heard(piece, 2)


def test_a_score_keeps_all_but_its_pitches():
    turn = "<notations><ornaments><turn/><accidental-mark>flat</accidental-mark></ornaments>"
    figure = "<figured-bass><figure><prefix>natural</prefix></figure></figured-bass>"
    more = f"<accidental>natural</accidental>{turn}</notations>"
    moved = score([figure + note("A", more=more) + "<!-- kept -->"]).transpose(2)
    texts = [tree(moved).findtext(f".//{tag}") for tag in ("fifths", "step", "accidental-mark")]
    assert texts == ["2", "B", "natural"]
    assert tree(moved).findtext(".//prefix") == "natural" and "<!-- kept -->" in moved.content
    assert chords(case("chords.abc").transpose(2)) == chords(
        Piece.from_bytes(case("chords.abc").musicxml().encode()).transpose(2)
    )


def test_nonsense_that_only_transposing_reads_is_refused():
    fret = "<notations><technical><fret>low</fret></technical></notations>"
    with pytest.raises(MusicError, match="unreadable: 'low'"):
        score([note("C", more=fret)]).transpose(1)


def test_a_signature_that_only_stands_in_is_not_made_into_a_wrong_one():
    scale = [64, 66, 68, 69, 71, 73, 75, 76, 71, 68, 64, 64] * 2
    piece = Piece.from_midi(file_of([raw("ff59020000"), *quarters(scale)]))
    assert piece.transpose(-2).tune.bars[0].key == Key(2)


def test_a_composed_piece_keeps_its_song():
    song = Piece.from_midi(samples.band().to_midi()).song
    changed = Arrangement.from_song(song).transpose(2).with_tempo(90)
    assert (changed.composed.bars[0].key, changed.key) == (Key(2), Key(2))
    assert changed.composed.tempo == changed.tempo == 90
    assert str(changed.composed.bars[1].chords[0]) == "G"
    played = Arrangement.from_song(changed.composed)
    assert [{n[2] for n in track} for track in heard(played)] == [
        {n[2] for n in track} for track in heard(changed)
    ]


def test_a_note_past_the_range_is_refused_by_name():
    tune = Piece.from_abc(abc("c'''4 C4|"))
    for piece in (tune, Piece.from_midi(tune.midi), Piece.from_bytes(tune.musicxml().encode())):
        with pytest.raises(MusicError, match="C8 would leave the range"):
            piece.transpose(20)
    for wrong in (0.5, "2", float("nan")):
        with pytest.raises(MusicError, match="whole number"):
            tune.transpose(wrong)
        with pytest.raises(MusicError, match="from 20 to 399"):
            tune.with_tempo(wrong)


def test_tempos_in_words_and_in_numbers_keep_their_proportions():
    body = 'C6|D6|E6|"^Adagio"F6|G6|A6|[Q:3/8=60]B6|]'
    tune = Piece.from_abc(abc(body, meter="6/8", more='Q:"Brightly"\n'))
    assert 'Q:"Brightly" 3/8=120\n' in tune.with_tempo(120).abc
    for piece in (tune, Piece.from_bytes(tune.musicxml().encode())):
        old, new = (dict(p.performance.tempos) for p in (piece, piece.with_tempo(120)))
        assert new == pytest.approx({at: 1.5 * bpm for at, bpm in old.items()}, rel=0.01)
    worded = score([direction("<words>Lively, q = 80</words>", '<sound tempo="80"/>') + note("C")])
    assert "Lively, q = 100" in worded.with_tempo(100).content


def test_the_command_does_both(tmp_path):
    output = tmp_path / "out.abc"
    source = tmp_path / "in.abc"
    source.write_text(samples.JIG)
    main(["convert", str(source), "-o", str(output), "--transpose", "-2", "--tempo", "96"])
    assert re.search(r"Q:3/8=96\nK:C\n", output.read_text())


def test_a_whole_book_is_transposed_with_its_numbers_and_its_prose(tmp_path):
    def book(first, second):
        text = f"%abc-2.1\nZ:Me\n\nX: 10\n{first}|\n\nFor Strip the Willow.\n\n"
        text += f"X:20\n{second}|\n\nX:30\nK:H\nabc|\n"
        return text.replace("\n", "\r\n").encode()

    (source := tmp_path / "in.abc").write_bytes(book("K:D\nDEF", "K:Em\nEFG"))
    main(["convert", str(source), "-o", str(tmp_path / "out.abc"), "--transpose", "G"])
    assert (tmp_path / "out.abc").read_bytes() == book("K:G\nGAB", "K:Gm\nGAB")
    main(["convert", str(source), str(CASES / "dc.abc"), "-o", str(tmp_path / "both.abc")])
    assert (tmp_path / "both.abc").read_text().count("X:") == 3


def test_a_tempo_keeps_the_beat_that_it_was_written_in():
    piece = Piece.from_abc(abc("C6|[Q:3/4=50]D6|", meter="3/4", more="Q:1/4=100\n"))
    assert re.findall(r"Q:([\d/=]+)", piece.with_tempo(120).abc) == ["1/4=120", "3/4=60"]
