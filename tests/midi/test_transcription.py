from fractions import Fraction
from random import Random

import pytest

from tests.midi.files import case, file_of, quarters, raw, retimed, rubato
from tests.samples import band, expressive_midi
from textmusic import MusicError, Piece
from textmusic.core.midi_performance import Performance, PlayedNote, Track
from textmusic.core.theory import Key, Meter

NOTATIONS = [".abc", ".musicxml"]


def back(piece, suffix):
    return Piece.from_bytes(piece.render(suffix).encode())


def spans(piece):
    return [sorted(note[:3] for note in track.notes) for track in piece.performance.tracks]


def solo(notes, program=73, **settings):
    track = Track("Solo", program, notes=[PlayedNote(*note, 80) for note in notes])
    return Piece(Performance([track], **settings).to_midi())


def lengths(bar):
    return [note.length for note in bar.notes]


@pytest.mark.parametrize("suffix", NOTATIONS)
@pytest.mark.parametrize("name", ["two-violins", "run32", "song", "gs-drums", "tempos", "pickup8"])
def test_the_cases_come_back_with_their_tracks_notes_and_length(name, suffix):
    piece = Piece(case(f"{name}.mid"))
    returned = back(piece, suffix)
    for old, new in zip(piece.performance.tracks, returned.performance.tracks, strict=True):
        assert (old.name, old.is_drums) == (new.name, new.is_drums)
        assert sorted(note[::2] for note in old.notes) == sorted(note[::2] for note in new.notes)
    assert returned.seconds == pytest.approx(piece.seconds, abs=0.04)


def test_two_violins_have_a_stave_each_and_the_whole_note_is_held():
    first, second = Piece(case("two-violins.mid")).tune.voices
    assert (lengths(first.bars[0]), lengths(second.bars[0])) == ([4], [1] * 4)


def test_a_pickup_keeps_its_length():
    bars = Piece(case("pickup8.mid")).tune.bars
    assert (bars[0].length, bars[0].meter, bars[1].length) == (Fraction(1, 2), Meter(), 4)


@pytest.mark.parametrize("suffix", NOTATIONS)
def test_held_notes_stay_under_moving_ones(suffix):
    moving = [(480 * n, 480 * n + 480, 72 + n) for n in range(8)]
    piece = solo([(0, 2880, 60), (960, 1920, 64), *moving], program=48)
    assert piece.tune.bars[0].overlays and spans(back(piece, suffix)) == spans(piece)


def test_a_strum_is_a_chord_and_loose_playing_is_written_plainly():
    strum = solo([(12 * n, 1900, pitch) for n, pitch in enumerate((48, 52, 55, 60, 64))], 25)
    assert [len(note.pitches) for note in strum.tune.bars[0].notes] == [5]
    tune, keys, *_ = Piece(band(bars=8, jitter=14).to_midi()).tune.voices
    assert all(lengths(bar) == [Fraction(1, 2)] * 8 and not bar.overlays for bar in tune.bars)
    assert all(lengths(bar) == [4] for bar in keys.bars)


@pytest.mark.parametrize("suffix", NOTATIONS)
def test_stated_keys_and_meters_stay(suffix):
    keys, meters = [(0, Key(-3)), (2880, Key(4, "minor"))], [(0, Meter(6, 8)), (2880, Meter(5, 4))]
    piece = solo([(240 * n, 240 * n + 240, 60) for n in range(22)], keys=keys, meters=meters)
    returned = back(piece, suffix).performance
    assert (returned.keys, returned.meters) == (keys, meters)


@pytest.mark.parametrize("suffix", NOTATIONS)
def test_words_marks_and_notices_stay(suffix):
    performance = band(bars=4)
    performance.tracks[0].lyrics = [(0, "Hel"), (245, "lo "), (480, "you ")]
    performance.tracks[1].pedals = [(20, 1900)]
    performance.tracks[2].notes = [n._replace(velocity=40) for n in performance.tracks[2].notes]
    performance.markers, performance.copyright = [(0, "Verse"), (3835, "Chorus")], "© Nobody"
    returned = back(Piece(performance.to_midi()), suffix).performance
    assert returned.tracks[0].lyrics == [(0, "Hel"), (240, "lo "), (480, "you ")]
    assert returned.markers == [(0, "Verse"), (3840, "Chorus")]
    assert returned.copyright == "© Nobody" and returned.tracks[1].pedals == [(1, 1920)]
    assert returned.tracks[2].notes[0].velocity < 60


def test_a_ritardando_keeps_its_time_with_few_marks():
    tempos = [(0, 120.0), *((3840 + 20 * n, 120 - n / 3) for n in range(190))]
    piece = solo([(480 * n, 480 * n + 480, 60 + n) for n in range(16)], tempos=tempos)
    returned = back(piece, ".abc")
    assert returned.seconds == pytest.approx(piece.seconds, abs=0.07)
    assert len(returned.performance.tempos) <= 6


def test_tempos_that_change_between_beats_do_not_add_up_to_a_drift():
    tempos = [(2400 * n + 200 * bool(n), [140.0, 60.0][n % 2] + 3 * n) for n in range(8)]
    tempos = [(at + 80 * (n % 2), bpm) for n, (at, bpm) in enumerate(tempos)]
    piece = solo([(480 * n, 480 * n + 480, 60) for n in range(40)], tempos=tempos)
    assert back(piece, ".abc").seconds == pytest.approx(piece.seconds, abs=0.06)


def test_free_playing_is_written_in_its_own_beats():
    assert "D F A d | B G B d |" in Piece(case("offgrid.mid")).abc
    piece = Piece(retimed(band(), rubato(0)).to_midi())
    assert all(lengths(bar) == [Fraction(1, 2)] * 8 for bar in piece.tune.bars)
    assert back(piece, ".abc").seconds == pytest.approx(piece.seconds, rel=0.02)


def test_drums_alone_and_the_lowest_keys_are_written():
    drums = Piece(file_of(quarters([36, 38, 36, 38], 9)))
    assert drums.tune.voices[0].is_drums
    extremes = solo([(0, 480, 0), (480, 960, 127)], keys=[(0, Key(6))])
    assert spans(back(extremes, ".abc")) == spans(extremes)


@pytest.mark.parametrize("seed", range(20))
def test_any_notes_fill_their_bars_and_come_back(seed):
    rng = Random(seed)
    meters = [(0, rng.choice([Meter(), Meter(3, 8), Meter(12, 8), Meter(7, 16), Meter(3, 2)]))]
    meters.append((rng.choice([480, 750, 2880]), rng.choice([Meter(5, 4), Meter(6, 8)])))
    starts = [rng.randrange(0, 6000, rng.choice([1, 60, 120, 160])) for _ in range(40)]
    notes = [(at, at + rng.randint(1, 1500), 40 + n) for n, at in enumerate(starts)]
    piece = solo(notes, rng.choice([0, 73]), meters=meters)
    for voice in piece.tune.voices:
        for bar, top in zip(voice.bars, piece.tune.bars, strict=True):
            assert {sum(note.length for note in line) for line in bar.lines} == {top.length}
    returned = spans(back(piece, NOTATIONS[seed % 2]))[0]
    assert sorted(pitch for _, _, pitch in returned) == list(range(40, 80))


def test_too_many_staves_are_refused():
    tracks = [
        Track("", n % 100, notes=[PlayedNote(0, 9, 60 + p, 80) for p in (0, 4)]) for n in range(130)
    ]
    with pytest.raises(MusicError, match="128 staves"):
        Piece(Performance(tracks).to_midi()).abc  # noqa: B018


def test_what_a_format_cannot_hold_is_named():
    piece = Piece(expressive_midi(bars=2))
    assert piece.left_out(".mid") == piece.left_out(".wav") == []
    assert {"pitch bends", "the exact timing of notes"} <= set(piece.left_out(".abc"))
    assert Piece(file_of([raw("e0 00 40"), *quarters([60, 62])])).left_out(".musicxml") == []
