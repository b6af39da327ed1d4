import io
import wave

import numpy as np

from tests.samples import band
from textmusic.core.midi_performance import Performance, PlayedNote, Track
from textmusic.rendering.audio import RATE, find_sound_font, synthesise
from textmusic.rendering.passages import Passages


def samples(wav):
    with wave.open(io.BytesIO(wav)) as file:
        return np.frombuffer(file.readframes(file.getnframes()), "<i2").reshape(-1, 2).astype(float)


def envelope(sound, seconds):
    frames = sound[: seconds * RATE].astype(float).reshape(20 * seconds, -1)
    return np.sqrt((frames**2).mean(1))


def test_passages_add_up_to_the_whole():
    performance = band(bars=4)
    performance.tempos.append((performance.end // 2, 150.0))
    passages, tracks = Passages(performance), range(len(performance.tracks))
    mixed = np.zeros((20 * RATE, 2))
    for start in range(0, passages.end, 1500):
        sound = samples(passages.wav(tracks, start, start + 1500, passages.end, chase=False))
        mixed[start * RATE // 1000 :][: len(sound)] += sound
    whole = synthesise(performance, find_sound_font())
    assert np.corrcoef(envelope(mixed, 8), envelope(whole, 8))[0, 1] > 0.97
    assert 0.3 < np.abs(mixed).max() / 2**15 < 1


def test_a_held_note_is_chased_and_a_loops_end_releases_it():
    passages = Passages(
        Performance([Track("Organ", 16, notes=[PlayedNote(0, 9600, 60, 90)])], end=9600)
    )
    assert not samples(passages.wav([0], 2000, 3000, 10_000, chase=False)).any()
    levels = envelope(samples(passages.wav([0], 2000, 3000, 4000, chase=True)), 4)
    assert levels[35] > 20 * levels[-1]


def test_the_pedal_holds_a_note_past_its_passage():
    track = Track("Organ", 16, notes=[PlayedNote(0, 480, 60, 90)], pedals=[(10, 3840)])
    sound = samples(Passages(Performance([track], end=9600)).wav([0], 0, 1000, 10_000, False))
    levels = envelope(sound, 6)
    assert levels[75] > 20 * levels[-1]


def test_two_kits_play_together_wherever_their_notes_fall():
    kits = [
        Track("Kit", program, True, notes=[PlayedNote(n, n + 30, 38, 90) for n in ticks])
        for program, ticks in ((0, range(0, 9600, 77)), (8, range(5, 9600, 301)))
    ]
    passages = Passages(Performance(kits, end=9600))
    for start in range(0, 9000, 450):
        assert samples(passages.wav([0, 1], start, start + 1500, 10_000, chase=False)).any()
