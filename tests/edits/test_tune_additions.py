"""Ornaments, second voices and variations add to a tune, and leave what it had."""

import pytest

from tests.samples import JIG, SONG, abc, band, pitches
from textmusic import MusicError, Piece
from textmusic.core.abc_ornaments import is_ornamented
from textmusic.edits.tune_ornaments import CHANTER
from textmusic.evaluation.referees import abc_faults
from textmusic.evaluation.tune_harmony import clashes

FORMATS = ["abc", "musicxml"]
KESH = "|: G3 GAB | A3 ABd | edd gdd | edB dBA | G3 GAB | A3 ABd | edd gdB | AGF G3 :|" * 2


def written_in(kind, text):
    return Piece(text) if kind == "abc" else Piece.from_bytes(Piece(text).musicxml().encode())


def melody(bars):
    return [(n.pitches, n.length, n.tied, n.chord, n.lyrics) for bar in bars for n in bar.notes]


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("text", [JIG, SONG], ids=["jig", "song"])
def test_ornaments_are_added_and_heard(tunes, text, kind):
    plain = written_in(kind, text)
    edited = tunes.ornament(plain, seed=0)
    assert edited.report["added"].met and melody(edited.tune.bars) == melody(plain.tune.bars)
    assert len(pitches(edited)) > len(pitches(plain))
    assert len(abc_faults(edited.abc)) <= len(abc_faults(plain.abc))
    for old, new in zip(*(p.tune.voices[0].notes() for p in (plain, edited)), strict=True):
        assert not is_ornamented(old) or (new.graces, new.marks) == (old.graces, old.marks)
        assert text == JIG or new.slurs_opened == old.slurs_opened  # a slur would join syllables


def test_lightly_gives_fewer_ornaments(tunes):
    def count(prompt):
        edits = (tunes.ornament(Piece(JIG), prompt, seed=seed) for seed in range(4))
        return sum(is_ornamented(note) for each in edits for note in each.tune.voices[0].notes())

    assert 0 < count("lightly ornamented") < count("ornamented")


def test_rolls_are_rolls_on_long_notes(tunes):
    edited = tunes.ornament(Piece(abc(KESH, "G", "6/8")), "Irish rolls, no trills", seed=1)
    marked = [note for note in edited.tune.voices[0].notes() if note.marks]
    assert marked and all(note.marks == ("roll",) and note.length >= 1 for note in marked)
    assert edited.report["signs"].met


@pytest.mark.parametrize("seed", range(3))
def test_a_second_voice_opens_and_closes_in_the_key(tunes, seed):
    bars = tunes.second_voice(Piece(abc(KESH, "G", "6/8")), seed=seed).tune.voices[1].bars
    assert {note.pitches[0].name[0] for note in (bars[0].notes[0], bars[7].notes[-1])} <= {*"GBD"}


def test_a_pipe_march_has_its_parts_its_notes_and_its_gracing(tunes):
    piece = tunes.compose("a four-part march for Highland pipes in 2/4", seed=0)
    notes = list(piece.tune.voices[0].notes())
    assert [(s.letter, s.repeat) for s in piece.plan.strains] == [(c, True) for c in "ABCD"]
    assert {pitch for note in notes for pitch in note.pitches + note.graces} <= set(CHANTER)
    assert sum(bool(note.graces) for note in notes) > piece.written_bars / 2
    assert abc_faults(piece.abc) == []


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("prompt", ["", "a tenor line", "a bass line"])
def test_a_second_voice_lies_under_the_melody_and_agrees(tunes, prompt, kind):
    plain = written_in(kind, JIG)
    duet = tunes.second_voice(plain, prompt, seed=0)
    first, second = duet.tune.voices
    assert melody(first.bars) == melody(plain.tune.bars) and duet.report["second"].met
    assert [bar.length for bar in second.bars] == [bar.length for bar in first.bars]
    assert max(pitches(duet, 1)) <= max(pitches(duet)) and clashes(duet.tune) < 0.03
    assert abc_faults(duet.abc) == []


def test_a_prompt_can_ask_for_a_duet(tunes):
    duet = tunes.compose("a polska with a second fiddle, 16 bars", seed=0)
    assert len(duet.tune.voices) == 2 and min(pitches(duet, 1)) >= 55
    assert abc_faults(duet.abc) == []


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("strain", [1, 2])
def test_a_variation_keeps_its_strains_downbeats_and_chords(tunes, strain, kind):
    plain = written_in(kind, JIG)
    longer = tunes.vary(plain, strain, seed=0)
    count = len(plain.tune.bars)
    old, new = plain.tune.bars[9 * strain - 8 : 9 * strain], longer.tune.bars[-8:]

    def outline(bars):
        return [(b.notes[0].pitches, [n.chord for n in b.notes if n.chord]) for b in bars]

    assert melody(longer.tune.bars[:count]) == melody(plain.tune.bars)
    assert outline(new) == outline(old) and melody(new) != melody(old)
    assert abc_faults(longer.abc) == []


def test_a_jazz_lead_sheet_has_sevenths_and_its_cadence(tunes):
    piece = tunes.compose("a jazz ballad in C with ii-V-I changes, 16 bars, AB", seed=0)
    chords = [[str(n.chord) for n in bar.notes if n.chord] for bar in piece.tune.bars[-4:]]
    assert chords[:3] == [["Dm7"], ["G7"], ["Cmaj7"]]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda c: c.ornament(Piece(band().to_midi())), "convert it to ABC"),
        (lambda c: c.ornament(Piece(JIG), "for Highland pipes"), "nine notes"),
        (lambda c: c.ornament(Piece(JIG), "no ornaments"), "refuses ornaments"),
        (lambda c: c.second_voice(Piece(abc("V:1\nc8|]\nV:2\nE8|]"))), "2 voices already"),
        (lambda c: c.second_voice(Piece(abc("z8|z8|]"))), "no notes"),
        (lambda c: c.vary(Piece(JIG), 3), "the tune has 2"),
    ],
)
def test_what_cannot_be_done_is_refused(tunes, edit, message):
    with pytest.raises(MusicError, match=message):
        edit(tunes)
