"""Edits change what was asked, and nothing else."""

from collections import Counter
from random import Random

import pytest

from tests.samples import JIG, SONG, abc, band, events, expressive_midi, pitches
from textmusic import MusicError, Piece
from textmusic.core.abc_score import bar_numbers
from textmusic.evaluation.referees import abc_faults
from textmusic.pieces.measure import instruments_of


def notes(piece):
    return {track.name: track.notes for track in piece.performance.tracks}


def written(bar):
    return [
        (note.pitches, note.length, note.tied, note.chord, note.lyrics, note.marks)
        for note in bar.notes
    ]


def holds(whole, part):
    return not Counter(part) - Counter(whole)


@pytest.mark.parametrize("seed", range(12))
def test_infill_keeps_a_tunes_other_bars(tunes, seed):
    rng = Random(seed)
    tune = (
        Piece([JIG, SONG][seed])
        if seed < 2
        else tunes.compose(
            rng.choice(["jazz lead sheet", "a hornpipe", "a slow air"]), seed=seed, bars=16
        )
    )
    numbers = bar_numbers(tune.tune.bars)
    first = rng.randint(1, numbers[-1])
    last = rng.randint(first, min(first + 3, numbers[-1]))
    last += bool(tune.tune.bars[numbers.index(last)].notes[-1].tied)
    edited = tunes.infill(tune, bars=(first, last), seed=seed, temperature=1.5)
    assert edited != tune
    for number, old, new in zip(numbers, tune.tune.bars, edited.tune.bars, strict=True):
        assert old.length == new.length
        assert first <= number <= last or written(old) == written(new)
    assert len(abc_faults(edited.abc)) <= len(abc_faults(tune.abc))


def test_infill_says_when_there_is_nothing_to_rewrite(tunes):
    with pytest.raises(MusicError, match="bar 2 has only notes tied"):
        tunes.infill(Piece("X:1\nM:3/4\nL:1/4\nK:D\nGFE | A3- | A2 B | d3 |]\n"), bars=2)


def test_infill_draws_again_when_it_writes_the_same_bars(tunes, monkeypatch):
    tune, other = Piece(JIG), tunes.infill(Piece(JIG), bars=2, seed=0, temperature=2).abc
    answers = iter([tune.abc, tune.abc, other])
    monkeypatch.setattr("textmusic.edits.tunes.infill", lambda *_: next(answers))
    assert tunes.infill(tune, bars=2).abc == other != tune.abc


def test_infill_keeps_words_and_text(tunes):
    edited = tunes.infill(Piece(SONG), bars=(1, 3), seed=1)
    changed = [
        old
        for old, new in zip(SONG.splitlines(), edited.abc.splitlines(), strict=True)
        if old != new
    ]
    assert changed == [SONG.splitlines()[7]]
    assert [[n.lyrics for n in bar.notes] for bar in edited.tune.bars] == [
        [n.lyrics for n in bar.notes] for bar in Piece(SONG).tune.bars
    ]


def test_a_bar_and_a_half_is_kept_as_typed(tunes):
    typed = abc("dAF  DFA | B^GB", key="D", meter="6/8").rstrip()
    extended = tunes.extend(Piece.from_abc(typed), bars=6, seed=1)
    assert extended.abc.startswith(typed)
    assert [bar.length for bar in extended.tune.bars] == [3] * 8
    assert not abc_faults(extended.abc) and extended.report.met


@pytest.mark.parametrize(
    "text", [JIG, SONG, abc("|: GABc d4 | c2B2"), abc("V:1\nc8|d8|\nV:2\nC8|G,8|")]
)
@pytest.mark.parametrize("bars", [3, 40])
def test_extending_a_tune(tunes, text, bars):
    old, new = Piece(text), tunes.extend(Piece(text), bars=bars, seed=bars)
    assert all(
        any(line.startswith(kept) for line in new.abc.splitlines()) for kept in text.splitlines()
    )
    assert pitches(new)[: len(pitches(old))] == pitches(old)
    assert len({sum(bar.length for bar in voice.bars) for voice in new.tune.voices}) == 1
    assert len(abc_faults(new.abc)) <= len(abc_faults(text)) and new.report.met


@pytest.mark.parametrize("text", [JIG, SONG])
def test_harmonize_changes_only_chord_symbols(tunes, text):
    def bare(music):
        return "".join(music.split('"')[::2])

    result = tunes.harmonize(Piece(text), seed=0)
    assert bare(result.abc) == bare(text)
    assert (
        result.abc.count('"') >= 4
        and result.tune.bars[1].notes[0].chord
        or result.tune.bars[0].notes[0].chord
    )


def test_harmonize_takes_a_progression(tunes):
    result = tunes.harmonize(Piece(abc("C8|D8|E8|F8|")), prompt="chords C Dm7")
    assert [str(bar.notes[0].chord) for bar in result.tune.bars] == ["C", "Dm7"] * 2


def test_accompany_adds_only_tracks(tunes):
    performance = band(bars=8, jitter=14)
    del performance.tracks[2:], performance.tracks[0]
    piano = Piece(performance.to_midi())
    result = tunes.accompany(piano, prompt="add a bass to my piano part", seed=1)
    assert [name.split()[-1] for name in instruments_of(result)] == ["piano", "bass"]
    assert events(result.midi)[: len(events(piano.midi))] == events(piano.midi)
    assert result.bars == 8 and result.report.met


def test_extend_keeps_200_bars_and_adds_8(bands):
    piece = Piece(expressive_midi(bars=200))
    result = bands.extend(piece, bars=8, seed=0)
    assert holds(events(result.midi), events(piece.midi))
    assert result.bars == 208
    added = [tick for tick, _ in Counter(events(result.midi)) - Counter(events(piece.midi))]
    assert min(added) >= 200 * 1920 and max(added) > 207 * 1920


def test_extend_from_the_middle_of_a_bar(bands):
    performance = band(bars=3)
    performance.tracks = [performance.tracks[0]]
    del performance.tracks[0].notes[-4:]
    performance.end = 2 * 1920 + 960
    result = bands.extend(Piece(performance.to_midi()), bars=2, seed=3)
    new = notes(result)["Tune"]
    assert new[:20] == performance.tracks[0].notes and result.bars == 5
    assert performance.end <= new[20].start < 3 * 1920


def test_restyle_keeps_the_melody_and_its_controllers(bands):
    piece = Piece(expressive_midi(bars=8))
    result = bands.restyle(piece, prompt="as reggae with organ, bass and drums", seed=0)
    assert notes(result)["Tune"] == notes(piece)["Tune"]
    assert [name.split()[-1] for name in instruments_of(result)] == [
        "flute",
        "drums",
        "bass",
        "organ",
    ]
    assert holds(
        events(result.midi),
        [
            event
            for event in events(piece.midi)
            if event[1][0] == 0xE0 or event[1][:2] in (b"\xff\x05", b"\xff\x51")
        ],
    )


def test_a_tune_is_arranged_on_its_chords(tunes):
    result = tunes.accompany(Piece(JIG), prompt="guitar and bass", seed=0)
    assert result.kind == "midi" and pitches(result) == pitches(Piece(JIG))
    assert len(result.performance.tracks) == 3 and result.report.met


@pytest.mark.parametrize(
    ("options", "message"),
    [({"bars": (9, 20)}, "has 16 bars"), ({"bars": (1, 2), "parts": "oboe"}, "no part 'oboe'")],
)
def test_impossible_edits_are_named(bands, options, message):
    with pytest.raises(MusicError, match=message):
        bands.infill(Piece(band().to_midi()), **options)
