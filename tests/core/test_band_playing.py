from dataclasses import replace

import numpy as np
import pytest

from benchmarks.playing.mud import muddy_share
from tests import samples
from textmusic import MusicError, Piece
from textmusic.composing.arrangement_editing import source_of
from textmusic.core.midi_grid import as_written, nearest_ticks, strayed
from textmusic.core.midi_mix import LEAD, note_energies
from textmusic.core.midi_performance import PAN, REVERB, Origin, PlayedNote
from textmusic.core.midi_playing import style_of
from textmusic.core.midi_recording import record
from textmusic.core.midi_song import Song, SongBar, Span, loop_start, phrase_of
from textmusic.core.plan_swells import swells
from textmusic.core.prompt_reader import read_request
from textmusic.core.theory import Chord, Key, Meter
from textmusic.edits.splicing import spliced

BEAT = phrase_of(
    [(step, 42, 2, 6) for step in range(0, 48, 6)]
    + [(step, 36 + 2 * (step // 12 % 2), 2, 6) for step in range(0, 48, 12)]
)
BASS = phrase_of([(step, 36 + step // 6 % 3, 6, 6) for step in range(0, 48, 6)])
TUNE = phrase_of([(0, 72, 9, 4), (9, 74, 3, 4), *((12 + 4 * n, 76 + n, 4, 4) for n in range(9))])
RINGING = phrase_of([(6 * n, 48 + 3 * n, 24, 5) for n in range(8)] + [(0, 36, 48, 5)])
STABS = phrase_of([(step, pitch, 3, 5) for step in (6, 18, 30, 42) for pitch in (60, 64, 67)])
BAND = {"drums": BEAT, "electric bass": BASS, "piano": RINGING, "clean guitar": STABS}


def song_of(parts=BAND | {"flute": TUNE}, bars=8, tempo=100, **more):
    made = [SongBar(Meter(), Key(), (Chord(0), Chord(1)), [*parts.values()]) for _ in range(bars)]
    return Song(list(parts), tempo, made, "flute" if "flute" in parts else None, **more)


def spans(track):
    return sorted(note[:3] for note in track.notes)


@pytest.mark.parametrize("resolution", [24, 96, 100, 480, 960])
def test_however_far_a_note_strays_it_reads_back_at_its_place(resolution):
    rng = np.random.default_rng(resolution)
    ticks = np.round(rng.integers(0, 500, 2000) * resolution / 12).astype(int)
    moved = strayed(ticks, ticks + rng.normal(0, resolution / 8, len(ticks)), resolution)
    assert np.where(moved == ticks, True, nearest_ticks(moved, resolution) == ticks).all()
    assert np.abs(moved - ticks).max() < resolution / 12


def test_a_thirty_second_that_someone_adds_stays_where_it_is():
    assert nearest_ticks(np.array([60, 180, 59, 7]), 480).tolist() == [60, 180, 80, 0]


@pytest.mark.parametrize("tempo", [50, 100, 220])
def test_a_played_file_reads_back_as_it_was_written(tempo):
    song = song_of(tempo=tempo)
    played, plain = Piece(record(song, False).to_midi()), Piece(song.perform().to_midi())
    written = as_written(played.performance).tracks
    for own, read, other in zip(
        played.performance.tracks, written, plain.performance.tracks, strict=True
    ):
        assert spans(own) != spans(other) == spans(read)
    for ours, theirs in zip(played.tune.voices, plain.tune.voices, strict=True):
        assert [(n.pitches, n.length) for n in ours.notes()] == [
            (n.pitches, n.length) for n in theirs.notes()
        ]
    assert played.bars == 8 and played.performance.end == plain.performance.end


def test_quantized_and_electronic_bands_keep_to_the_grid():
    synths = song_of({"drums": BEAT, "synth bass": BASS, "synth lead": TUNE}, tempo=128)
    assert style_of(synths.parts, 128) == "electronic"
    for song, quantize in ((song_of(), True), (synths, None)):
        played = record(song, quantize).tracks
        assert list(map(spans, played)) == list(map(spans, song.perform().tracks))
        assert len({note.velocity for note in played[0].notes}) > 10
    assert spans(record(synths, False).tracks[0]) != spans(synths.perform().tracks[0])


@pytest.mark.parametrize(
    ("prompt", "quantize"),
    [
        ("a techno drum loop", True),
        ("piano house", True),
        ("a haunted house", None),
        ("jazz, no drum machine", None),
        ("a quantized jazz trio", True),
        ("techno, not quantized", False),
        ("humanised synthwave", False),
    ],
)
def test_a_prompt_can_ask_for_the_grid(prompt, quantize):
    assert read_request(prompt, "midi").quantize is quantize
    assert read_request(prompt, "midi", quantize=False).quantize is False


def test_the_option_is_a_flag(bands):
    with pytest.raises(MusicError, match="True or False"):
        bands.compose("jazz", quantize="no")


def test_a_drummer_leans_on_the_backbeat_and_not_on_the_hats():
    notes = record(song_of(bars=32)).tracks[0].notes
    snare, hats = (np.mean([n.velocity for n in notes if n.pitch == key]) for key in (38, 42))
    assert snare > hats + 5


def test_a_fuller_section_is_played_harder():
    song = song_of(bars=64, sections=[Span("verse", "A", 32), Span("chorus", "B", 32)])
    flat = record(replace(song, sections=[])).tracks[2].notes
    for bar in song.bars[:32]:
        bar.phrases[0] = bar.phrases[1] = bar.phrases[3] = b""
    gains = [
        a.velocity - b.velocity for a, b in zip(record(song).tracks[2].notes, flat, strict=True)
    ]
    assert np.mean(gains[len(gains) // 2 :]) > 0 > np.mean(gains[: len(gains) // 2])


@pytest.mark.parametrize(
    ("energies", "arc", "loop", "least", "most"),
    [
        (["low"] * 16 + ["peak"] * 16, None, False, 1.1, 1.15),
        ([None] * 32, "builds", False, 1.1, 1.15),
        ([None] * 32, "fades", False, 0.85, 0.9),
        ([None] * 32, "builds", True, 1, 1),
    ],
)
def test_energy_and_arc_are_heard_in_the_same_notes(energies, arc, loop, least, most):
    song = song_of({"piano": STABS}, bars=32)
    plain = np.array([note.velocity for note in record(song).tracks[0].notes])
    for bar, swell in zip(song.bars, swells(energies, arc, loop), strict=True):
        bar.swell = swell
    gains = [note.velocity for note in record(song).tracks[0].notes] / plain
    earlier, later = gains.reshape(2, -1).mean(1)
    assert least <= later / earlier <= most and gains.mean() == pytest.approx(1, abs=0.01)


def test_a_loop_starts_after_its_intro_wherever_that_is_moved():
    song = song_of(bars=6, loop=True, sections=[Span("intro", "A", 2), Span("theme", "B", 4)])
    piece = Piece(record(song, False).to_midi())
    assert (loop_start(piece.performance), piece.performance.end) == (2 * 1920, 6 * 1920)
    assert piece.plan.loop and [s.bars for s in piece.plan.sections] == [2, 4]
    for order, bar in (([0, 1, 0, 1, 2, 3], 4), ([1, 3, 4], 1), ([2, 3, 2, 3], 0), ([0, 1], 0)):
        assert loop_start(Piece(spliced(source_of(piece), order)).performance) == bar * 1920


def test_a_slurred_line_has_no_gaps_and_a_repeated_note_has():
    line = sorted(record(song_of(), False).tracks[-1].notes)
    assert np.median([a.end - b.start for a, b in zip(line, line[1:], strict=False)]) >= 0
    same = song_of(BAND | {"flute": phrase_of([(step, 72, 12, 5) for step in range(0, 48, 12)])})
    line = sorted(record(same, False).tracks[-1].notes)
    assert all(a.end < b.start for a, b in zip(line, line[1:], strict=False))


def test_a_piano_is_pedalled_where_it_rings_and_changed_with_each_chord():
    played = record(song_of(loop=True))
    pedals = played.tracks[2].pedals
    assert len(pedals) == 16 and pedals[-1][1] <= played.end
    assert all(960 * n < down < up < 960 * (n + 1) + 60 for n, (down, up) in enumerate(pedals))
    thin = phrase_of([(12 * n, 55 + 5 * n, 18, 5) for n in range(4)])
    assert len(record(song_of({"drums": BEAT, "piano": thin})).tracks[1].pedals) == 16
    assert not record(song_of({"piano": STABS})).tracks[0].pedals
    assert not record(song_of({"organ": RINGING})).tracks[0].pedals


@pytest.mark.parametrize("seed", range(6))
def test_a_low_broken_chord_does_not_ring_into_mud(seed):
    pitches = np.random.default_rng(seed).integers(34, 56, 8).tolist()
    song = song_of({"piano": phrase_of([(6 * n, p, 36, 5) for n, p in enumerate(pitches)])})
    assert muddy_share(song.perform()) > 0.2
    assert muddy_share(record(song, True)) == 0 and muddy_share(record(song, False)) < 0.05
    assert len(record(song).tracks[0].notes) == 64 and record(song).tracks[0].pedals


def test_a_key_that_both_hands_have_is_struck_once():
    song = song_of({"piano": STABS})
    song.parts.append("piano")
    for bar in song.bars:
        bar.phrases.append(phrase_of([(6, 67, 12, 7), (18, 72, 12, 7)]))
    [track] = Piece(record(song, False).to_midi()).performance.tracks
    assert len(track.notes) == 8 * 13 and min(n.end - n.start for n in track.notes) > 60


def test_a_streamed_bar_is_played_as_it_is_in_the_whole():
    song = song_of()
    bar = record(song.select(range(5), 3, 4), first_bar=3).tracks[1].notes
    whole = record(song).tracks[1].notes[24:32]
    assert [note.velocity for note in bar] == [note.velocity for note in whole]
    assert [note.start + 3 * 1920 for note in bar[1:]] == [note.start for note in whole[1:]]


def test_the_mix_spreads_the_backing_and_brings_out_a_soft_melody():
    *backing, melody = record(song_of()).tracks
    settings = [{message[:2]: message[2] for _, message in t.controls} for t in (*backing, melody)]
    drums, bass, piano, guitar, flute = (own[PAN] - 64 for own in settings)
    assert drums == bass == flute == 0 and piano * guitar < 0
    assert settings[1][REVERB] < settings[-1][REVERB]
    lead = note_energies(melody, 800).sum()
    assert all(10 * np.log10(lead / note_energies(t, 800).sum()) > LEAD - 0.5 for t in backing)


def test_other_peoples_tracks_are_never_moved():
    performance = samples.band(jitter=14)
    performance.tracks[0] = replace(
        performance.tracks[0], notes=[PlayedNote(7, 470, 72, 90)], origin=Origin.GRID
    )
    piece = Piece(performance.to_midi())
    ours, *others = piece.timing.performance.tracks
    assert spans(ours) == [(0, 480, 72)] and others == piece.performance.tracks[1:]
