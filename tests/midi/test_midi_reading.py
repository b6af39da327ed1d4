import io
import struct
import zipfile
from collections import Counter
from random import Random

import mido
import numpy as np
import pytest

from tests.samples import JIG, abc, band, events, expressive_midi, midi_bytes
from textmusic import MusicError, Piece
from textmusic.core.midi_performance import Performance, PlayedNote, Track, file_bytes
from textmusic.core.theory import Key
from textmusic.data.cleaning import clean_song
from textmusic.midi.listen import listen_for_plan
from textmusic.pieces.measure import instruments_of


def one_track(*messages, ticks_per_beat=480):
    return midi_bytes(
        mido.MidiFile(type=0, ticks_per_beat=ticks_per_beat, tracks=[mido.MidiTrack(messages)])
    )


def on(note, time=0, velocity=80):
    return mido.Message("note_on", note=note, time=time, velocity=velocity)


def notes(piece):
    return sorted(note for track in piece.performance.tracks for note in track.notes)


def test_type_0_riff_and_padded_files_read_alike(tmp_path):
    data = expressive_midi(bars=4)
    merged = one_track(*mido.MidiFile(file=io.BytesIO(data)).merged_track)
    riff = (
        b"RIFF"
        + struct.pack("<I", len(data) + 12)
        + b"RMIDdata"
        + struct.pack("<I", len(data))
        + data
    )
    for name, variant in {"a.MID": merged, "b.rmi": riff, "c.kar": data + b"\x1a" * 9}.items():
        (tmp_path / name).write_bytes(variant)
        piece = Piece.load(tmp_path / name)
        assert (notes(piece), piece.seconds) == (notes(Piece(data)), Piece(data).seconds)
        assert notes(Piece.load(piece.save(tmp_path / "saved.mid"))) == notes(piece)


def test_a_program_change_starts_a_part():
    data = one_track(
        on(60), on(60, 480, 0), mido.Message("program_change", program=40), on(62), on(62, 480, 0)
    )
    assert instruments_of(Piece.from_midi(data)) == ["piano", "violin"]


def test_a_note_that_is_never_released_is_kept():
    assert [
        n[:3] for n in notes(Piece.from_midi(one_track(on(60), on(64, 480), on(64, 480, 0))))
    ] == [(0, 960, 60), (480, 960, 64)]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_track_names(encoding):
    name = mido.MetaMessage("track_name", name="Flûte".encode(encoding).decode("latin-1"))
    assert (
        Piece.from_midi(one_track(name, on(60), on(60, 9, 0))).performance.tracks[0].name == "Flûte"
    )


def raw(*events):
    return file_bytes(0, 480, [bytes.fromhex(" ".join(events))])


@pytest.mark.parametrize(
    "odd",
    [
        "ff 4b 01 00",
        "ff 59 02 0c ff",
        "ff 58 02 04 02",
        "ff 51 01 07",
        "f0 02 7e 80",
        "f7 01 f8",
        "fe",
    ],
)
def test_an_odd_event_keeps_its_time_and_survives_an_edit(bands, odd):
    piece = Piece.from_midi(raw("00 90 3c 50 83 60 3c 00", "83 60", odd, "00 90 3e 50 83 60 3e 00"))
    assert [note[:3] for note in notes(piece)] == [(0, 480, 60), (960, 1440, 62)]
    assert (960, bytes.fromhex(odd)) in bands.extend(piece, 1, seed=0).document.tracks[0]


@pytest.mark.parametrize("seed", range(5))
def test_our_events_are_midos(seed):
    data = expressive_midi(seed, bars=4)
    ours = [e for track in Piece(data).document.tracks for e in track if e[1][:2] != b"\xff\x2f"]
    assert ours == events(data)


def test_tempo_and_meter_changes_a_pickup_and_the_pedal():
    meter, tempo = "00 ff 58 04 {:02x} 02 18 08".format, "00 ff 51 03 {:06x}".format
    beat = "00 90 3c 50 83 60 3c 00"
    pedalled = ["00 b0 40 7f", *[beat] * 3, "00 b0 40 00"]
    piece = Piece.from_midi(raw(meter(1), beat, meter(3), tempo(10**6), *pedalled))
    assert piece.performance.bar_lines()[0] == [0, 480, 1920] and piece.seconds == 3.5
    assert piece.performance.tracks[0].pedals == [(480, 1920)]


def test_more_than_15_parts():
    tracks = [Track(f"Part {n}", n, notes=[PlayedNote(0, 480, 40 + n, 80)]) for n in range(20)]
    piece = Piece.from_midi(Performance(tracks, end=1920).to_midi())
    assert [track.program for track in piece.performance.tracks] == list(range(20))
    assert piece.wav()


def zipped(**members):
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return output.getvalue()


def test_a_score_as_musescore_writes_it():
    def note(head, length, more=""):
        return f"<note>{head}<duration>{length}</duration>{more}</note>"

    def pitch(step):
        return f"<pitch><step>{step}</step><octave>4</octave></pitch>"

    kit = "".join(
        f'<midi-instrument id="I{n}"><midi-unpitched>{n}</midi-unpitched></midi-instrument>'
        for n in (37, 39)
    )
    drums = "".join(note("<unpitched/>", 2, f'<instrument id="I{n}"/>') for n in (37, 39))
    clarinet = "<attributes><transpose><chromatic>-2</chromatic></transpose></attributes>"
    clarinet += note(pitch("D"), 4, "<voice>1</voice>") + "<backup><duration>4</duration></backup>"
    clarinet += "<forward><duration>2</duration></forward>" + note(
        pitch("G"), 2, "<voice>2</voice>"
    )
    text = f"""<?xml version="1.0" encoding="UTF-16"?>
<!DOCTYPE score-partwise PUBLIC "-//Recordare//DTD MusicXML 4.0 Partwise//EN" "partwise.dtd">
<score-partwise version="4.0"><part-list><score-part id="P1">{kit}</score-part></part-list>
<part id="P1"><measure>{drums}</measure></part><part id="P2"><measure>{clarinet}</measure></part>
</score-partwise>"""
    piece = Piece.from_bytes(text.encode("utf-16"))
    for each in (piece, Piece.from_bytes(piece.musicxml().encode())):
        played = [
            (t.is_drums, [(n.start, n.pitch) for n in t.notes]) for t in each.performance.tracks
        ]
        assert played == [(False, [(0, 60)]), (False, [(960, 65)]), (True, [(0, 36), (960, 38)])]


def test_compressed_musicxml():
    piece = Piece.from_bytes(zipped(**{"score.xml": Piece(JIG).musicxml()}))
    assert piece.performance.tracks == Piece(JIG).performance.tracks


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: b"", "empty"),
        (lambda: band().to_midi()[:300], "cut short"),
        (lambda: one_track(mido.MetaMessage("text", text="hello")), "no notes"),
        (lambda: one_track(on(60), on(60, 0x0FFFFFFF, 0), ticks_per_beat=24), "too long"),
        (lambda: raw("ff" * 9000), "damaged"),
        (lambda: zipped(**{"score.xml": b"<a/>" * 3_000_000}), "too long"),
        (lambda: abc("".join(f"[V:{n}] C8|Z19000|" for n in range(99))).encode(), "too long"),
        (lambda: abc(f"P:A\n{'C/64' * 500}|", more="P:A19000\n").encode(), "too long"),
        (lambda: band().to_midi()[:12] + b"\xe7\x28" + band().to_midi()[14:], "SMPTE"),
        (lambda: zipped(**{"score.xml": b" " * 40_000_000}), "too long"),
        (
            lambda: b'<!DOCTYPE a [<!ENTITY b "bb">]><score-partwise>&b;</score-partwise>',
            "well-formed",
        ),
    ],
)
def test_bad_files_are_named(make, cause):
    with pytest.raises(MusicError, match=cause):
        Piece.from_bytes(make())


@pytest.mark.parametrize("seed", range(80))
def test_mangled_files_are_read_or_refused(seed):
    rng = Random(seed)
    data = bytearray(expressive_midi(bars=2) if seed % 2 else Piece(JIG).musicxml().encode())
    digits = [place for place, byte in enumerate(data) if seed % 2 or chr(byte).isdigit()]
    for _ in range(rng.randint(1, 6)):
        data[rng.choice(digits)] = rng.randrange(256) if seed % 2 else rng.choice(b"0199-.")
    try:
        piece = Piece.from_bytes(bytes(data))
        assert piece.describe() and piece.abc
    except MusicError as error:
        assert str(error)


def test_training_hears_a_file_as_a_plan_does(tmp_path):
    performance = Piece.from_midi(expressive_midi()).performance
    assert clean_song(performance, tmp_path / "song.mid", Counter()) == listen_for_plan(performance)


@pytest.mark.parametrize("shift", [0, 3, 7, -2])
def test_keys_and_chords_are_heard(shift):
    performance = band(jitter=20)
    for track in performance.tracks[:3]:
        track.notes = [note._replace(pitch=note.pitch + shift) for note in track.notes]
    song = Piece(performance.to_midi()).heard.song
    assert {(bar.key.tonic * 7 % 12, bar.key.mode) for bar in song.bars} == {
        (shift % 12, Key().mode)
    }
    assert [(bar.chords[0].pitch_classes[0] - shift) % 12 for bar in song.bars] == [0, 5, 7, 0] * 4
    assert song.lead == "flute"
    assert np.all(
        np.frombuffer(b"".join(p[::4] for bar in song.bars for p in bar.phrases), np.uint8) % 6 == 0
    )
