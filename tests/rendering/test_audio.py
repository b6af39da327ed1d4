import io
import struct
import wave
from dataclasses import replace

import numpy as np
import pytest

from tests import samples
from textmusic import MusicError, Piece
from textmusic.cli import main
from textmusic.core.midi_performance import (
    PAN,
    VOLUME,
    Performance,
    PlayedNote,
    Track,
    file_bytes,
    track_bytes,
)
from textmusic.core.midi_song import LOOP_END, LOOP_START
from textmusic.rendering.audio import RATE, find_sound_font


def frames(data):
    with wave.open(io.BytesIO(data)) as file:
        return np.frombuffer(file.readframes(-1), "<i2").reshape(-1, 2).astype(float)


def flute(*controls):
    track = Track("Flute", 73, notes=[PlayedNote(0, 1920, 69, 100)], controls=list(controls))
    return Performance([track], end=1920)


def hertz(sound):
    return np.abs(np.fft.rfft(sound[:, 0])).argmax() * RATE / len(sound)


def loop(start=0):
    return replace(samples.band(bars=2), markers=[(start, LOOP_START), (3840, LOOP_END)])


def orchestra():
    """More parts than a port has channels."""
    notes = [
        [PlayedNote(120 * n, 120 * n + 100, 50 + n + 7 * k, 90) for k in (0, 1)] for n in range(17)
    ]
    return Performance([Track("Horn", 60, notes=own) for own in notes], end=2400)


@pytest.mark.parametrize(
    "content",
    [samples.expressive_midi(bars=2), loop(1920).to_midi(), orchestra().to_midi(), samples.SONG],
    ids=["band", "loop", "orchestra", "tune"],
)
def test_stems_start_together_and_add_up_to_the_mix(content):
    piece = Piece(content)
    stems, mix = piece.stems(), frames(piece.wav())
    assert len({stem.name for stem in stems}) == len(stems) == len(piece.performance.tracks)
    sounds = [frames(stem.wav()) for stem in stems]
    assert all(sound.shape == mix.shape and sound.any() for sound in sounds)
    assert (sum(sounds) - mix).std() < 0.02 * mix.std()
    for stem, track in zip(stems, piece.performance.tracks, strict=True):
        alone = Piece(stem.midi).performance
        assert alone.tracks[0].name == stem.name
        assert (
            sum(m[0] >> 4 == 0xB and m[1] == 7 for t, m in samples.events(stem.midi) if not t) == 1
        )
        assert [own.notes for own in alone.tracks] == [sorted(track.notes)]
        assert alone.seconds() == pytest.approx(piece.seconds, abs=0.01)


@pytest.mark.parametrize("tempo", [96, 120, 160])
def test_the_length_of_audio_does_not_depend_on_its_notes(tempo):
    rng = np.random.default_rng(tempo)
    for _ in range(3):
        notes = [PlayedNote(at, at + 7, 60, 9) for at in rng.choice(460, 20).tolist()]
        performance = Performance([Track("", notes=notes)], [(0, tempo)], end=480)
        assert len(frames(Piece(performance.to_midi()).wav())) == round((60 / tempo + 2) * RATE)


def test_a_loops_stems_are_exactly_its_bars():
    assert len(frames(Piece(loop().to_midi()).stems()[0].wav())) == 4.8 * RATE


def organ_loop(*notes, start):
    """Low and held up to the bar line, so that any jump stands out."""
    track = Track("Organ", 16, notes=[PlayedNote(*note, 100) for note in notes])
    markers = [(start, LOOP_START), (3840, LOOP_END)]
    return Piece(Performance([track], end=3840, markers=markers).to_midi())


@pytest.mark.parametrize("start", [0, 1920])
@pytest.mark.parametrize("pitch", [40, 43, 47])
def test_a_loop_has_no_click_where_it_is_entered_or_goes_round(start, pitch):
    data = organ_loop((9, 1920, 36), (1929, 3840, pitch), start=start).wav()
    sound, (first, last) = frames(data), struct.unpack("<2I", data[-16:-8])
    assert (first, last + 1) == (start * 50, len(sound)) and len(sound) == 4 * RATE
    assert int.from_bytes(data[4:8], "little") == len(data) - 8
    twice = np.concatenate([sound, sound[first:]])
    bends = np.abs(np.diff(twice, 2, axis=0)).max(1)
    for seam in filter(None, (first, len(sound))):
        assert bends[seam - 2 : seam + 1].max() <= bends[seam - 9000 : seam - 2000].max()
        assert twice[seam : seam + 200].std() > 0.2 * twice[seam - 2000 : seam].std()


def test_an_intro_is_not_heard_in_the_loop_but_a_note_that_is_a_little_early_is():
    sound = frames(organ_loop((0, 2400, 60), start=1920).wav())
    assert sound[: 2 * RATE].any() and not sound[2 * RATE :].any()
    assert frames(organ_loop((1900, 2400, 60), start=1920).wav())[2 * RATE :].any()


def test_muting_a_part_leaves_the_others_as_loud_as_they_were():
    piece = Piece(samples.band(bars=1).to_midi())
    muted, *others = piece.stems()
    rest = frames(piece.wav(stems=others))
    assert (rest + frames(muted.wav()) - frames(piece.wav())).std() < 0.02 * rest.std()
    assert not frames(piece.wav(stems=[])).any()
    assert piece.wav(stems=[muted.name.upper()]) == muted.wav()
    with pytest.raises(MusicError, match="no stem is named 'tuba'"):
        piece.wav(stems=["tuba"])


def test_audio_plays_bends_pans_and_fades():
    sound = frames(Piece(flute((960, b"\xe0\x7f\x7f")).to_midi()).wav())
    assert hertz(sound[:RATE]) == pytest.approx(440, abs=5)
    assert hertz(sound[RATE : 2 * RATE]) == pytest.approx(494, abs=5)
    left, right = frames(Piece(flute((0, PAN + b"\0")).to_midi()).wav()).std(0)
    assert left > 2 * right
    sound = frames(Piece(flute((960, VOLUME + b"\x20")).to_midi()).wav())
    assert sound[:RATE].std() > 4 * sound[RATE * 3 // 2 : 2 * RATE].std()


def test_a_stem_has_the_controllers_that_another_track_sends_to_its_channel():
    setup = track_bytes([(0, b"\xb3\x00\x08"), (0, b"\xb3\x0a\x10"), (0, b"\xb4\x0a\x70")], 0)
    notes = track_bytes([(0, b"\xc3\x04"), (0, b"\x93\x3c\x40"), (480, b"\x83\x3c\x40")], 480)
    [stem] = Piece(file_bytes(1, 480, [setup, notes])).stems()
    messages = [message for _, message in samples.events(stem.midi) if message[0] in (0xB0, 0xC0)]
    assert messages == [b"\xb0\x00\x08", b"\xc0\x04", b"\xb0\x07\x64", b"\xb0\x0a\x10"]


def test_a_sound_font_of_the_users(tmp_path, monkeypatch):
    data, piece = find_sound_font().read_bytes(), Piece(flute().to_midi())
    start = data.index(b"smpl") + 8
    size = int.from_bytes(data[start - 4 : start], "little")
    silent = tmp_path / "silent.sf2"
    silent.write_bytes(data[:start] + bytes(size) + data[start + size :])
    assert frames(piece.wav()).any() and not frames(piece.wav(silent)).any()
    (tmp_path / "cut.sf2").write_bytes(data[:5000])
    (tmp_path / "text.sf2").write_text("hello")
    for name, message in (("cut", "cannot play"), ("text", "not a sound"), ("no", "no sound")):
        with pytest.raises(MusicError, match=message):
            piece.wav(tmp_path / f"{name}.sf2")
    monkeypatch.setenv("TEXTMUSIC_SOUND_FONT", str(silent))
    assert not frames(piece.wav()).any()


def test_saving_stems_replaces_earlier_ones_and_nothing_else(tmp_path):
    source, folder = tmp_path / "band.mid", tmp_path / "stems"
    band = samples.band(bars=1)
    band.tracks[0].name = "../Tüne: 1"
    source.write_bytes(band.to_midi())
    main(["convert", str(source), "--stems", str(folder)])
    names = sorted(path.name for path in folder.glob("*.wav"))
    assert names == ["01-tüne-1.wav", "02-keys.wav", "03-low.wav", "04-kit.wav"]
    assert Piece.load(folder / "chords.mid").performance.markers == [(0, "C")]
    with pytest.raises(MusicError, match="is the input"):
        Piece.load(folder / "02-keys.mid").save_stems(folder)
    (folder / "09-mine.wav").write_bytes(b"mine")
    saved = Piece(flute().to_midi()).save_stems(folder)
    assert set(folder.glob("[!.]*")) == {*saved, folder / "09-mine.wav"} and len(saved) == 2
