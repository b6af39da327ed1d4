import os
import signal
import subprocess
import sys
import time
from concurrent.futures import Future
from pathlib import Path

import mido
import pytest

from tests.samples import abc, band
from textmusic import MusicError, Piece
from textmusic.cli import main
from textmusic.core.midi_performance import Performance, PlayedNote, Track
from textmusic.core.request import Request
from textmusic.jam.band import Band
from textmusic.jam.players import FilePlayer, PortPlayer
from textmusic.jam.session import Session
from textmusic.jam.stage import Stage

BAR = 1920
TRIO = "pop, electric bass, organ and drums only, 4/4, 120 BPM"


class Room:
    """A clock that jumps, an output port, and a composer that takes `delays` seconds a bar."""

    def __init__(self, delays=None, cues=None):
        self.now, self.sent, self.asked = 0.0, [], 0
        self.delays, self.cues = delays or {}, cues or {}

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += 5 * seconds

    def send(self, message):
        self.sent.append((self.now, message))

    def submit(self, compose, *arguments):
        self.asked += 1
        self.cues.get(self.asked, int)()
        future, ready = Future(), self.now + self.delays.get(self.asked, 0)
        future.set_result(compose(*arguments))
        future.done = lambda: self.now >= ready
        return future

    def jam(self, band, player=None, **limits):
        session = Session(band, player or PortPlayer(), Stage(self, "piano"), self)
        session.play(self, **limits)
        return session, session.stage.recording()


def hanging(messages):
    down = set()
    for message in (m for m in messages if m.type in ("note_on", "note_off")):
        assert (message.type == "note_off") == ((message.channel, message.note) in down)
        down ^= {(message.channel, message.note)}
    return down


def comping(chords):
    notes = [
        PlayedNote(BAR * bar + beat + 9, BAR * bar + beat + 900, pitch, 80)
        for bar, chord in enumerate(chords)
        for beat in (0, 960)
        for pitch in chord
    ]
    return FilePlayer(Performance([Track("", notes=notes)], end=BAR * len(chords)))


def part(take, name):
    return next(track.notes for track in take.tracks if track.name == name)


def test_the_band_follows_a_change_and_learns_a_cycle(bands):
    f_sharp, cycle = (54, 57, 61), [(51, 55, 58), (48, 51, 55), (56, 60, 63), (58, 62, 65)]
    chords = [f_sharp] * 3 + cycle * 3
    room = Room()
    session, take = room.jam(Band(bands, TRIO, seed=0), comping(chords))
    assert (session.bars, session.late_bars) == (15, 0) and not hanging(m for _, m in room.sent)
    for bar in [1, 2, *range(8, 15)]:  # once the chord has been held, or the cycle has come round
        tones = {pitch % 12 for pitch in chords[bar]}
        on_beats = [n for n in part(take, "Electric bass") if n.start % 480 == 0]
        under = [n for n in part(take, "Organ") + on_beats if n.start // BAR == bar]
        assert under and {note.pitch % 12 for note in under} <= tones
    assert len(part(take, "Player")) == 15 * 6 and Piece.from_midi(take.to_midi()).bars == 15


def test_the_band_moves_to_a_melodys_key(bands):
    tune = Piece.from_abc(abc("Bcde fgfe | dcBA B2F2 | " * 4, key="B")).performance
    group = Band(bands, TRIO, seed=0)
    group.usual = Request(0, ("major",))
    _, take = Room().jam(group, FilePlayer(tune))
    assert take.keys[0][1].signature == 0 and take.keys[-1][1].signature % 12 == 5


def test_a_late_bar_never_stops_the_beat(bands):
    room = Room(delays={2: 3.0})
    session, take = room.jam(Band(bands, TRIO, seed=1, quantize=True), bars=7)
    drums = [
        [(n.start % BAR, n.pitch) for n in part(take, "Drums") if n.start // BAR == bar]
        for bar in range(7)
    ]
    assert session.late_bars == 2 and all(drums) and drums[1] == drums[2] == drums[3]
    struck = [at for at, m in room.sent if m.type == "note_on" and m.channel == 9]
    assert struck == pytest.approx([note.start / 960 for note in part(take, "Drums")], abs=0.007)


def test_the_prompt_changes_while_it_plays(bands, caplog):
    group = Band(bands, TRIO, seed=2)
    wishes = {1: "at 9000 BPM", 2: "tuba and banjo only", 4: "a waltz at 90 BPM, solo piano"}
    room = Room(cues={n: lambda text=text: group.wishes.append(text) for n, text in wishes.items()})
    _, take = room.jam(group, bars=6)
    assert "playing on as before" in caplog.text and not hanging(m for _, m in room.sent)
    assert {note.start // BAR for note in part(take, "Drums")} == {0, 1}
    assert {note.start // BAR for note in part(take, "Tuba") + part(take, "Banjo")} == {2, 3}
    assert take.tempos == [(0, 120), (4 * BAR, 90)] and str(take.meters[-1][1]) == "3/4"
    assert room.now == pytest.approx(4 * 2 + 2 * 2, abs=0.02) and len(take.keys) == 1


def test_a_new_mode_needs_no_impossible_key(bands):
    group = Band(bands, "solo piano in Db major", seed=0)
    group.next_bar([])
    group.wishes.append("solo piano in a minor key")
    assert group.next_bar([]).bars[0].key.is_minor


def test_a_piece_in_changing_meters_is_refused():
    with pytest.raises(MusicError, match="stays in one"):
        FilePlayer(Piece.from_abc(abc("C8 | [M:3/4] C6 | [M:4/4] C8 | C8 |")).performance)


def test_a_file_plays_against_the_real_clock(tmp_path, capsys):
    (tmp_path / "me.mid").write_bytes(band(bars=2).to_midi())
    files = ["--play", str(tmp_path / "me.mid"), "-o"]
    with pytest.raises(SystemExit, match="never overwritten"):
        main(["jam", *files, str(tmp_path / "me.mid")])
    main(["jam", "rock", "--tempo", "300", *files, str(tmp_path / "take.mid")])
    assert Piece.load(tmp_path / "take.mid").bars == 2 and "2 bars" in capsys.readouterr().out


@pytest.mark.skipif(sys.platform == "win32", reason="signals")
def test_ctrl_c_leaves_no_note_hanging_and_saves_the_take(tmp_path):
    sent = tmp_path / "sent.txt"
    env = os.environ | {"MIDO_BACKEND": "tests.midi_backend", "SENT_TO": str(sent)}
    command = [sys.executable, "-m", "textmusic", "jam", TRIO, "--tempo", "240", "--seed", "0"]
    command += ["--in-port", "keys", "--out-port", "synth", "-o", tmp_path / "take.mid"]
    root = Path(__file__).parents[2]
    with subprocess.Popen(command, cwd=root, env=env, stdin=subprocess.PIPE, text=True) as jam:
        print("solo tuba", file=jam.stdin, flush=True)
        while (
            jam.poll() is None
            and "note_on"
            not in (sent.exists() and sent.read_text() or "").partition("program=58")[2]
        ):
            time.sleep(0.05)
        jam.send_signal(signal.SIGINT)
        assert jam.wait() == 0
    assert not hanging(map(mido.Message.from_str, sent.read_text().splitlines()))
    take = Piece.load(tmp_path / "take.mid").performance
    assert {note.pitch for note in part(take, "Player")} == {54, 57, 61}


def test_the_band_is_played_and_mixed_and_leaves_no_pedal_down(bands):
    room = Room()
    _, take = room.jam(Band(bands, "slow ballad, electric piano and drums", quantize=False), bars=4)
    assert any(note.start % 40 for note in part(take, "Drums"))
    last = {(m.channel, m.control): m.value for _, m in room.sent if m.type == "control_change"}
    assert {(9, 7), (9, 10), (9, 91)} <= set(last)
    assert not any(value for (_, control), value in last.items() if control == 64)
