import io
import json
import subprocess
import sys
import wave
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import mido
import numpy as np
import pytest

from tests.samples import JIG, SONG, band, pitches
from textmusic import Composer, MusicError, Piece
from textmusic.cli import main
from textmusic.core.midi_recording import record
from textmusic.core.prompt_reader import read_request
from textmusic.evaluation.referees import abc_faults
from textmusic.pieces.measure import measure


def meta(piece, kind):
    return [m for m in mido.MidiFile(file=io.BytesIO(piece.midi)).tracks[0] if m.type == kind]


def test_exact_tempo_meter_and_key(bands):
    piece = bands.compose("97 BPM, 3/4, F minor", seed=1, bars=4)
    assert [m.tempo for m in meta(piece, "set_tempo")] == [round(60e6 / 97)]
    assert [(m.numerator, m.denominator) for m in meta(piece, "time_signature")] == [(3, 4)]
    assert [m.key for m in meta(piece, "key_signature")] == ["Fm"]
    assert all(
        note.start % 40 == 0 for track in piece.timing.performance.tracks for note in track.notes
    )
    assert piece.report.met


def test_a_file_fit_for_a_daw(bands):
    piece = bands.compose("trumpet, guitar, bass, drums, no piano", seed=2, bars=8)
    file = mido.MidiFile(file=io.BytesIO(piece.midi))
    notes = {track.name: [m for m in track if m.type == "note_on"] for track in file.tracks[1:]}
    assert file.type == 1
    assert [name.split()[-1].lower() for name in notes] == ["drums", "bass", "guitar", "trumpet"]
    assert [{m.channel for m in own} for own in notes.values()] == [{9}, {0}, {1}, {2}]
    assert len({m.velocity for own in notes.values() for m in own}) > 3


def test_what_cannot_be_met_is_reported(tunes):
    piece = tunes.compose("a Baroque reel in 7/8 for tuba", seed=3)
    assert not abc_faults(piece.abc)
    assert {item.name: item.met for item in piece.report} == {
        "meter": True,
        "range": True,
        "reel": False,
    }


def test_a_whistle_tune_fits_the_whistle(tunes):
    for piece in tunes.compose(["a waltz for D whistle"] * 4, seed=4):
        assert min(pitches(piece)) >= 62 and max(pitches(piece)) <= 86


def test_the_report_measures_rather_than_repeats(tunes):
    piece = tunes.compose("a jig in Gb major at 31 BPM, 13 bars", seed=0, constrain=False)
    assert not piece.report["tempo"].met and not piece.report.met


def test_a_long_prompt_is_read_whole_by_both_engines(tunes):
    prompt = "A reel of 2 bars. " + "Gulls wheel over the boats; a fiddler goes by. " * 55
    prompt += "In F minor"
    on_torch = Composer.load("abc", engine="torch")
    fast, plain = (composer.model.engine.encode(prompt) for composer in (tunes, on_torch))
    assert len(fast) > 600 and fast.shape == plain.shape
    assert (fast * plain).sum() / ((fast**2).sum() * (plain**2).sum()) ** 0.5 > 0.95
    assert tunes.compose(prompt, seed=0).report["key"].met
    assert all(piece.bars == 2 for piece in on_torch.compose([prompt, "a reel of 2 bars"], seed=0))


@pytest.mark.parametrize(
    "options",
    [{"top_p": 0}, {"temperature": -1}, {"guidance": float("nan")}, {"seed": -1}, {"bars": 0}],
)
def test_bad_options(tunes, options):
    with pytest.raises(MusicError):
        tunes.compose("a jig", **options)


def test_a_seed_gives_one_piece_in_lists_and_threads(tunes):
    alone = [tunes.compose("a polka", seed=seed, bars=8) for seed in range(4)]
    assert len(set(alone)) == 4
    assert tunes.compose(["a polka"] * 4, seed=0, bars=8) == alone
    with ThreadPoolExecutor(4) as pool:
        assert (
            list(pool.map(lambda seed: tunes.compose("a polka", seed=seed, bars=8), range(4)))
            == alone
        )


def test_the_reported_seed_gives_the_piece_again(tunes):
    piece = tunes.compose("a polka", bars=8)
    assert tunes.compose("a polka", bars=8, seed=piece.report.seed) == piece


def test_streamed_bars_are_the_pieces_bars(bands, tunes):
    whole = bands.compose("funk at 104 BPM in 4/4", seed=5, bars=4, check_copying=False)
    streamed = list(bands.stream("funk at 104 BPM in 4/4", seed=5, bars=4))
    onsets = [
        (1920 * n + note.start, note.pitch)
        for n, bar in enumerate(streamed)
        for t in bar.timing.performance.tracks
        for note in t.notes
    ]
    assert sorted(onsets) == sorted(
        (n.start, n.pitch) for t in whole.timing.performance.tracks for n in t.notes
    )
    assert "K:D" in next(tunes.stream("a jig in D", seed=5)).abc


@pytest.mark.parametrize(("kind", "name"), [("tunes", "out.abc"), ("bands", "out.mid")])
def test_the_command_line_gives_pythons_piece(request, tmp_path, capsys, kind, name):
    main(
        [
            "generate",
            "a waltz in D",
            "-o",
            str(tmp_path / name),
            "--seed",
            "7",
            "--bars",
            "8",
            "--json",
        ]
    )
    assert Piece.load(tmp_path / name) == request.getfixturevalue(kind).compose(
        "a waltz in D", seed=7, bars=8
    )
    printed = json.loads(capsys.readouterr().out)
    report = request.getfixturevalue(kind).compose("a waltz in D", seed=7, bars=8).report
    assert (printed["seed"], printed["items"]) == (7, report.to_dict()["items"])
    assert all(report[name].met for name in ("key", "meter", "length"))


def test_several_pieces(tmp_path):
    (tmp_path / "prompts.csv").write_text(
        'id;Prompt\r\n1;"a jig; in D"\r\n2;a reel in G\r\n', "utf-8-sig"
    )
    main(
        [
            "generate",
            "--prompts",
            str(tmp_path / "prompts.csv"),
            "--bars",
            "8",
            "-o",
            str(tmp_path / "set.abc"),
            "-o",
            str(tmp_path / "set.mid"),
        ]
    )
    assert [str(Piece.load(tmp_path / "set.abc", n).tune.bars[0].key) for n in (1, 2)] == [
        "D major",
        "G major",
    ]
    assert sorted(path.name for path in tmp_path.glob("*.mid")) == ["set-1.mid", "set-2.mid"]


def test_an_input_is_never_overwritten(tmp_path, tunes):
    path = tmp_path / "mine.abc"
    path.write_text(JIG)
    with pytest.raises(SystemExit, match="never overwritten"):
        main(["extend", str(path), "-o", str(tmp_path / "." / "mine.abc")])
    with pytest.raises(MusicError, match="never overwritten"):
        tunes.harmonize(Piece.load(path)).save(path)
    assert path.read_text() == JIG


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    path = Piece(JIG).save(tmp_path / "tune.abc")
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(OSError):
        Piece(SONG).save(path)
    assert (path.read_text(), list(tmp_path.iterdir())) == (JIG, [path])


@pytest.mark.parametrize(
    "command", ["--help", "describe jig.abc", "convert jig.abc -o jig.mid", "generate jig --bars 8"]
)
def test_commands_start_without_pytorch(tmp_path, tunes, command):
    assert tunes.model.engine
    (tmp_path / "jig.abc").write_text(JIG)
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "textmusic", *command.split()],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=True,
    )
    assert done.stdout and " torch\n" not in done.stderr and " transformers\n" not in done.stderr


def test_audio_covers_the_release_and_does_not_clip():
    piece = Piece(band(bars=2).to_midi())
    with wave.open(io.BytesIO(piece.wav())) as file:
        rate, samples = (
            file.getframerate(),
            np.frombuffer(file.readframes(file.getnframes()), "<i2").astype(int),
        )
    assert len(samples) / 2 / rate > piece.seconds + 1.5
    assert 20_000 < abs(samples).max() < 32_000
    assert abs(samples[-rate // 10 :]).max() < 300


def test_pictures_keep_markup_as_text():
    title = '<script>alert("x")</script> & co'
    performance = band(bars=2)
    performance.tracks[0].name = title
    for piece in (Piece(JIG.replace("The Test Pit", title)), Piece(performance.to_midi())):
        picture = ElementTree.fromstring(piece.svg())
        assert not [element for element in picture.iter() if "script" in element.tag]
        assert "<script>" in "".join(picture.itertext())


@pytest.mark.parametrize("text", [JIG, SONG])
def test_musicxml_reads_back_here_and_in_music21(text):
    from music21 import converter, note

    piece = Piece(text)
    assert (
        Piece.from_bytes(piece.musicxml().encode()).performance.tracks == piece.performance.tracks
    )
    theirs = [
        n.pitch.midi
        for n in converter.parseData(piece.musicxml()).recurse().getElementsByClass(note.Note)
        if n.quarterLength
    ]
    assert theirs == [n.pitches[0].midi for bar in piece.tune.bars for n in bar.notes]


def test_an_arrangement_as_notation():
    piece = Piece(band(bars=4).to_midi())
    assert not abc_faults(piece.abc)
    assert pitches(Piece(piece.abc)) == pitches(piece)


def test_describing():
    for words in ("Irish jig", "D major", "6/8", "110 BPM", "32 bars", "AABB"):
        assert words in Piece(JIG).describe()
    for words in ("C major", "100 BPM", "flute plays the melody", "C - F - G - C", "16 bars"):
        assert words in Piece(band().to_midi()).describe()


def test_a_composed_arrangement_keeps_its_chords_and_is_measured_from_its_file(bands):
    piece = bands.compose("piano and bass, chords Cmaj7 Am7 Dm7 G7", bars=4, seed=0)
    assert [str(bar.chords[0]) for bar in piece.song.bars] == ["Cmaj7", "Am7", "Dm7", "G7"]
    assert record(piece.song).to_midi() == piece.midi and '"Cmaj7"' in piece.abc
    asked = read_request(piece.report.prompt, "midi", bars=4)
    from_file = measure(Piece.from_midi(piece.midi), asked)
    assert [item.met for item in from_file] == [piece.report[item.name].met for item in from_file]
