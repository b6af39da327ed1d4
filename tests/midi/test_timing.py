from dataclasses import replace

import numpy as np
import pytest

from tests.midi.files import case, retimed, rubato
from tests.samples import band
from textmusic import Piece
from textmusic.core.midi_performance import Performance, PlayedNote, Track
from textmusic.core.theory import Meter
from textmusic.midi.tempo_map import TempoMap
from textmusic.midi.timing import Beat, find_timing


def placed(timing, ticks):
    return [note.start for note in timing.place(PlayedNote(t, t + 60, 42, 80) for t in ticks)]


def test_the_tempo_map_agrees_with_the_plain_sum():
    performance = Performance(tempos=[(100, 90.0), (1000, 51.5), (1700, 200.0)])
    ticks = [0, 99, 500, 1700, 9000]
    seconds = TempoMap(performance).seconds(ticks)
    assert seconds == pytest.approx([performance.seconds(tick) for tick in ticks])
    assert TempoMap(performance).ticks(seconds) == pytest.approx(ticks)


@pytest.mark.parametrize("jitter", [0, 25])
@pytest.mark.parametrize("meter", [Meter(), Meter(6, 8), Meter(7, 8)])
def test_a_file_that_was_played_to_its_click_keeps_its_bars(meter, jitter):
    performance = band(jitter=jitter, meters=[meter])
    timing = find_timing(performance)
    assert timing.beat is Beat.STATED and timing.performance is performance


def test_offbeat_chords_alone_are_not_taken_for_the_beat():
    notes = [PlayedNote(at + 245, at + 330, p, 80) for at in range(0, 15360, 480) for p in (60, 64)]
    assert find_timing(Performance([Track("", notes=notes)], end=15360)).beat is Beat.STATED


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("beats", [3, 4])
def test_beats_and_bars_are_found_through_rubato(seed, beats):
    performance, warp = band(seed, jitter=8, meters=[Meter(beats, 4)]), rubato(seed)
    del performance.tracks[3]
    timing = find_timing(retimed(performance, warp))
    lines, meters = timing.performance.bar_lines()
    assert timing.beat is Beat.FOUND and meters == [Meter(beats, 4)] * 16
    grid = range(0, lines[-1], 480)
    assert placed(timing, grid) == pytest.approx([warp(tick) for tick in grid], abs=35)


@pytest.mark.parametrize("tempo", [80, 90, 93, 96])
def test_playing_to_another_metronome_than_the_files(tempo):
    piece = Piece(retimed(band(), lambda tick: round(tick * 120 / tempo)).to_midi())
    assert piece.bars == 16 and piece.song.tempo == pytest.approx(tempo, rel=0.02)


def test_a_file_with_the_right_tempo_and_a_late_start():
    late = replace(retimed(band(), lambda tick: tick + 650), tempos=[(0, 100.0)])
    timing = find_timing(late)
    assert placed(timing, [0, 1920]) == pytest.approx([650, 2570], abs=5)


@pytest.mark.parametrize("lag", [-30, 44])
def test_new_notes_sit_as_far_from_the_beat_as_the_player(lag):
    timing = find_timing(retimed(band(), lambda tick: max(tick + lag, 0)))
    assert timing.beat is Beat.STATED
    assert placed(timing, [1920, 2160]) == pytest.approx([1920 + lag, 2160 + lag], abs=2)


@pytest.mark.parametrize("offbeat", [240, 285, 320])
def test_new_notes_swing_as_the_player_does(offbeat):
    swung = retimed(band(), lambda tick: tick + (offbeat - 240) * (tick % 480 == 240))
    assert placed(find_timing(swung), [1920, 2160]) == [1920, 1920 + offbeat]


@pytest.mark.parametrize("seed", range(4))
def test_notes_at_random_times_have_no_beat(seed):
    rng = np.random.default_rng(seed)
    starts = np.cumsum(rng.gamma(2, 180, 150)).astype(int).tolist()
    notes = [PlayedNote(at, at + 300, int(rng.integers(50, 80)), 80) for at in starts]
    piece = Piece(Performance([Track("", notes=notes)]).to_midi())
    assert piece.timing.beat is Beat.NONE and "No steady beat" in piece.describe()


def test_the_description_has_the_tempo_that_was_played():
    assert Piece(case("offgrid.mid")).song.tempo == pytest.approx(93, abs=1)


def test_the_beat_is_taken_up_again_after_a_long_silence():
    warp = rubato(1)
    move = lambda tick: warp(tick) + 960 * 600 * (tick >= 15358)  # noqa: E731
    timing = find_timing(retimed(band(), move))
    assert (
        timing.beat is Beat.FOUND
        and 480 < np.diff(timing.beats).min() < np.diff(timing.beats).max() < 700
    )
    assert all(np.abs(timing.beats - move(tick)).min() < 35 for tick in range(0, 30720, 480))


@pytest.mark.parametrize("seed", range(4))
def test_a_short_fill_cannot_overrule_the_tempo_that_its_file_states(seed):
    starts = np.cumsum(np.random.default_rng(seed).integers(70, 200, 20)).tolist()
    fill = Track("", is_drums=True, notes=[PlayedNote(at, at + 40, 38, 80) for at in starts])
    assert find_timing(Performance([fill], [(0, 95.0)], end=3840)).beat is Beat.STATED
