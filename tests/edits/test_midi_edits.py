"""An edit of a MIDI file keeps the user's music, and keeps time with it."""

from collections import Counter
from dataclasses import replace
from random import Random

import numpy as np
import pytest

from tests.midi.files import case, file_of, quarters, raw, retimed, rubato
from tests.samples import abc, band, events, expressive_midi
from textmusic import MusicError, Piece
from textmusic.cli import main
from textmusic.core.midi_performance import Performance, PlayedNote, Track
from textmusic.edits.midi_file import MidiEdit
from textmusic.engine.copying import Passage
from textmusic.midi.reader import read_midi


def lost(piece, result):
    return Counter(events(piece.midi)) - Counter(events(result.midi))


def loose_song(seed):
    """A piece in one of four manners, and the way from its true grid to its ticks."""
    if seed % 4 == 0:
        return Piece(expressive_midi(seed, bars=10)), lambda tick: tick
    move = [None, lambda tick: max(tick - 20, 0), lambda tick: tick + 40, rubato(seed)][seed % 4]
    return Piece(retimed(band(seed, bars=10, jitter=10), move).to_midi()), move


@pytest.mark.parametrize("seed", range(12))
def test_infill_changes_only_its_bars_and_parts(bands, seed):
    rng, (piece, move) = Random(seed), loose_song(seed)
    first = rng.randint(1, 10)
    last = min(first + rng.randint(0, 3), 10)
    parts = rng.sample(["Tune", "Keys", "Low", "Kit"], rng.randint(1, 4))
    result = bands.infill(piece, bars=(first, last), parts=parts, seed=seed, check_copying=False)
    start, stop = move(1920 * (first - 1)) - 50, move(1920 * last) - 50

    def outside(music):
        return {
            (track.name, note)
            for track in music.performance.tracks
            for note in track.notes
            if track.name not in parts or not start <= note.start < stop
        }

    def controls(music):
        return [event for event in events(music.midi) if event[1][0] >= 0xA0]

    assert outside(result) == outside(piece) and controls(result) == controls(piece)
    assert result != piece and result.bars == 10


@pytest.mark.parametrize("seed", range(4))
def test_extend_accompany_and_restyle_keep_what_they_should(bands, seed):
    (piece, move), options = loose_song(seed), {"seed": seed, "check_copying": False}
    longer = bands.extend(piece, 2, **options)
    added = Counter(events(longer.midi)) - Counter(events(piece.midi))
    assert not lost(piece, longer) and min(added)[0] >= move(19200) - 50
    assert longer.report["length"].met
    fuller = bands.accompany(piece, "add strings", **options)
    assert fuller.performance.tracks[:4] == piece.performance.tracks and not lost(piece, fuller)
    restyled = bands.restyle(piece, "organ and bass", **options)
    assert restyled.performance.tracks[0] == piece.performance.tracks[0]
    assert restyled.performance.tempos == piece.performance.tempos


def test_early_downbeats_belong_to_the_bar_that_they_open(bands):
    performance = band(bars=10)
    bass = [note._replace(start=max(note.start - 2, 0)) for note in performance.tracks[2].notes]
    performance.tracks[2].notes = bass
    result = bands.infill(Piece(performance.to_midi()), bars=(5, 8), parts="bass", seed=0)
    assert set(bass) - set(result.performance.tracks[2].notes) == set(bass[4:8])


def test_the_band_follows_a_player_who_had_no_click(bands):
    piece = Piece(case("offgrid.mid"))
    result = bands.accompany(piece, "add drums", seed=0)
    assert not lost(piece, result) and result.performance.tempos == piece.performance.tempos
    hits = np.array(
        [result.performance.seconds(n.start) for n in result.performance.tracks[1].notes]
    )
    steps = hits * 93 / 60 * 12
    assert np.abs(steps - steps.round()).max() < 0.3 and np.mean(steps.round() % 6 == 0) > 0.5
    assert result.report.met and "93 BPM" in result.report.notes[0]


def test_playing_with_no_beat_is_reported(bands):
    starts = np.cumsum(np.random.default_rng(1).gamma(2, 180, 80)).astype(int).tolist()
    notes = [PlayedNote(at, at + 200, 60 + at % 12, 80) for at in starts]
    piece = Piece(Performance([Track("", notes=notes)]).to_midi())
    assert not bands.accompany(piece, "add bass", seed=0).report["beat"].met


@pytest.mark.parametrize("edit", ["accompany", "restyle", "extend"])
def test_a_word_does_not_change_the_tempo(bands, edit):
    piece = Piece(case("song.mid"))
    result = getattr(bands, edit)(piece, prompt="fast soul; add bass", seed=0)
    assert result.performance.tempos == piece.performance.tempos and result.report.met
    assert "keeps its tempo" in result.report.notes[0]


def test_a_word_sets_the_tempo_only_of_a_tune_that_has_none(bands):
    def tempo(header):
        tune = Piece(abc("CDEF GABc|c8|", more=header))
        return bands.accompany(tune, "slow; add bass", seed=0).performance.tempo_at(0)

    assert tempo("Q:1/4=150\n") == pytest.approx(150) and tempo("") < 100


@pytest.mark.parametrize("name", ["song.mid", "offgrid.mid"])
def test_a_number_scales_the_whole_tempo_map(bands, name):
    piece = Piece(case(name))
    result = bands.accompany(piece, "add bass", tempo=72, seed=0)
    factor = 72 / piece.song.tempo
    expected = [(at, pytest.approx(bpm * factor, abs=0.01)) for at, bpm in piece.performance.tempos]
    assert result.performance.tempos == expected and result.report["tempo"].met


def test_a_track_for_each_pitch_is_one_player(bands):
    def sounds(tracks):
        return sorted((track.program, note) for track in tracks for note in track.notes)

    piece = Piece(case("track-per-pitch.mid"))
    tracks = bands.accompany(piece, "add bass, strings and drums", seed=0).performance.tracks
    assert sounds(tracks[:16]) == sounds(piece.performance.tracks) and len(tracks) == 19
    assert not {t.source[1] for t in tracks[:16]} & {t.source[1] for t in tracks[16:]}
    kept = bands.restyle(piece, "bass and drums", seed=0).performance.tracks[:-2]
    assert len({note.pitch for track in kept for note in track.notes}) >= 8


def test_channels_that_sound_different_are_not_joined():
    tracks = [Track("", n, notes=[PlayedNote(0, 480, 40 + n, 80)]) for n in range(15)]
    edit = MidiEdit(read_midi(Performance(tracks).to_midi()))
    with pytest.raises(MusicError, match="no room for flute"):
        edit.add_track(Track("Flute", 73, notes=[PlayedNote(0, 480, 72, 80)]))


def test_added_percussion_leaves_the_files_kit_and_volume():
    edit = MidiEdit(read_midi(file_of([raw("c9 28"), raw("b9 07 30"), *quarters([36], 9)])))
    edit.add_track(Track("Percussion", 0, True, [PlayedNote(0, 60, 63, 80)]))
    assert [m for _, m in events(edit.to_bytes()) if m[0] in (0xC9, 0xB9)] == [
        b"\xc9(",
        b"\xb9\x070",
    ]


def test_new_notes_make_room_for_kept_ones():
    kept = [PlayedNote(0, 490, 60, 80), PlayedNote(950, 1400, 60, 80)]
    edit = MidiEdit(read_midi(Performance([Track("", notes=kept)]).to_midi()))
    edit.add_notes(0, [PlayedNote(480, 960, 60, 70), PlayedNote(1200, 1500, 60, 70)])
    notes = read_midi(edit.to_bytes()).performance.tracks[0].notes
    assert notes == [kept[0], PlayedNote(490, 950, 60, 70), kept[1]]


def test_notes_that_were_never_released_keep_their_lengths():
    document = read_midi(file_of([raw("99 24 50"), raw("99 24 50", 480), raw("b9 07 64", 600)]))
    edit, new = MidiEdit(document), PlayedNote(960, 1000, 36, 70)
    edit.add_notes(0, [new])
    notes = read_midi(edit.to_bytes()).performance.tracks[0].notes
    assert notes == [*document.performance.tracks[0].notes, new]


def test_restyle_never_reports_the_users_melody_as_copied(bands, monkeypatch):
    """The melody is the top line of a piano part, so it is first heard alone in the result."""
    performance = band(bars=8)
    tune, keys = performance.tracks[:2]
    performance.tracks = [replace(keys, notes=sorted(tune.notes + keys.notes))]
    low = [note._replace(pitch=note.pitch - 24) for note in tune.notes]
    performance.tracks[0].notes += low

    def copied(piece, prompt=""):
        alone = any(track.notes == tune.notes for track in piece.performance.tracks)
        return [Passage(1, 8, "")] * alone

    monkeypatch.setattr(bands.models, "copied", copied)
    result = bands.restyle(Piece(performance.to_midi()), "bass and drums", seed=0)
    assert copied(result) and "originality" not in [item.name for item in result.report]


def symbols(tune):
    return [str(note.chord) for bar in tune.bars for note in bar.notes if note.chord]


@pytest.mark.parametrize("name", ["song.mid", "offgrid.mid", "pickup8.mid", "track-per-pitch.mid"])
def test_harmonize_keeps_a_midi_file_whole_and_adds_chords(tunes, name):
    piece = Piece(case(name))
    result = tunes.harmonize(piece, seed=0)
    *kept, chords = result.performance.tracks
    assert [(t.name, t.notes, t.lyrics) for t in kept] == [
        (t.name, t.notes, t.lyrics) for t in piece.performance.tracks
    ]
    assert result.performance.tempos == piece.performance.tempos and result.bars == piece.bars
    assert chords.notes and symbols(Piece(result.abc).tune) == [str(c) for _, c in chords.chords]
    assert len(result.tune.voices) == len(piece.tune.voices)
    assert len(tunes.harmonize(result, seed=1).performance.tracks) == len(kept) + 1


@pytest.mark.parametrize("seed", range(4))
def test_harmonize_follows_a_bands_own_chords(tunes, seed):
    piece, move = loose_song(seed)
    result = tunes.harmonize(piece, seed=seed)
    chords = result.performance.tracks[-1]
    assert not lost(piece, result) and [chord.root for _, chord in chords.chords[:4]] == [
        0,
        -1,
        1,
        0,
    ]
    starts = sorted({note.start for note in chords.notes})
    assert all(min(abs(start - move(960 * n)) for n in range(20)) < 30 for start in starts)


def test_harmonize_takes_a_progression_for_a_midi_file(tunes):
    result = tunes.harmonize(Piece(case("song.mid")), "chords C Dm7", seed=0)
    assert symbols(result.tune) == ["C", "Dm7"] * 4


def test_a_section_can_be_named_for_its_bars(bands, tmp_path):
    performance = band(bars=12)
    performance.markers = [(0, "Chorus"), (4 * 1920, "Verse"), (8 * 1920, "Chorus")]
    source = Piece(performance.to_midi()).save(tmp_path / "in.mid")
    options = ["--bars", "last chorus", "--parts", "bass", "--seed", "0"]
    main(["infill", str(source), *options, "-o", str(tmp_path / "out.mid")])
    assert Piece.load(tmp_path / "out.mid") == bands.infill(
        Piece.load(source), (9, 12), parts="bass", seed=0
    )
    with pytest.raises(MusicError, match="no 'bridge'"):
        bands.infill(Piece.load(source), "bridge")


def test_a_loop_that_is_extended_loops_at_its_new_end(bands):
    performance = band(bars=4)
    performance.markers = [(0, "loopStart"), (performance.end, "loopEnd")]
    result = bands.extend(Piece(performance.to_midi()), 2, seed=0)
    assert result.performance.markers == [(0, "loopStart"), (6 * 1920, "loopEnd")]
    assert not any(bar.part for bar in result.tune.bars)


def test_one_of_two_violins_is_rewritten_against_the_other(bands):
    piece = Piece(case("two-violins.mid"))
    first, second = bands.infill(piece, (1, 2), parts=2, seed=0).performance.tracks
    assert first == piece.performance.tracks[0] and second != piece.performance.tracks[1]


def test_one_drum_of_a_kit_is_rewritten_alone(bands):
    performance = band(bars=8)
    kit = performance.tracks.pop()
    for name, drums in {"Kick": [36], "Hands": [38, 42]}.items():
        notes = [note for note in kit.notes if note.pitch in drums]
        performance.tracks.append(replace(kit, name=name, notes=notes))
    tracks = bands.infill(
        Piece(performance.to_midi()), (3, 6), parts="Kick", seed=0
    ).performance.tracks
    assert {note.pitch for note in tracks[3].notes} == {36} and tracks[4].notes == notes


def test_congas_leave_room_for_a_kit(bands):
    piece = Piece(file_of(quarters([60, 64, 67, 72] * 2), quarters([63, 64] * 4, 9)))
    tracks = bands.accompany(piece, "add drums", seed=0).performance.tracks
    assert tracks[:2] == piece.performance.tracks and tracks[2].is_drums


def test_layered_kits_are_both_rewritten_and_the_report_names_them(bands):
    performance = band(bars=8)
    performance.tracks.append(replace(performance.tracks[3], name="808"))
    result = bands.infill(Piece(performance.to_midi()), (3, 6), parts="drums", seed=0)
    for track in result.performance.tracks[3:]:
        assert any(2 * 1920 <= note.start < 6 * 1920 for note in track.notes)
    assert result.report.notes == ["rewrote: 4 Kit (drums); 5 808 (drums)"]


def test_restyle_says_what_it_kept_removed_and_added(bands):
    result = bands.restyle(Piece(band(bars=4).to_midi()), instruments="organ", seed=0)
    kept, removed, added = result.report.notes
    assert kept == "kept as the melody: 1 Tune (flute)" and added.startswith("added: organ")
    assert removed == "removed: 2 Keys (piano); 3 Low (electric bass); 4 Kit (drums)"


def test_restyle_plays_on_after_the_melody_has_ended(bands):
    performance = band(bars=12)
    del performance.tracks[0].notes[4 * 8 :]
    result = bands.restyle(Piece(performance.to_midi()), "bass and drums", melody="Tune", seed=0)
    last = max(note.start for track in result.performance.tracks for note in track.notes)
    assert result.bars == 12 and last >= 10 * 1920
