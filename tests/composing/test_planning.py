"""Composing under a plan: songs, loops, the report, and every front end."""

import io
import json
import re
import wave
from dataclasses import replace
from pathlib import Path
from random import Random

import numpy as np
import pytest

from tests.samples import Noise, band
from textmusic import MusicError, Piece, Plan
from textmusic.captions.plans import caption_imagined
from textmusic.cli import main
from textmusic.core.midi_harmony import sounding
from textmusic.core.midi_recording import record
from textmusic.core.midi_song import notes_of
from textmusic.core.plan_model import Section
from textmusic.core.plan_request import request_for_plan
from textmusic.core.plan_terms import manners_of
from textmusic.core.prompt_reader import read_request
from textmusic.core.sampling import Sampling
from textmusic.core.theory import METERS
from textmusic.pieces.arrangement import Arrangement
from textmusic.pieces.measure import measure

MANUAL = (Path(__file__).parents[2] / "docs/plans.md").read_text("utf-8")
REGGAE = Plan.from_toml(re.search(r"```toml\n(.*?)```", MANUAL, re.DOTALL)[1])


def by_noise(bands, request, seed):
    grammar = bands.model.grammar(request)
    song = Noise(len(grammar.vocabulary), seed).write(grammar, Sampling(top_p=1), seed)
    assert record(bands.model.format.decode(grammar.vocabulary, grammar.output)) == record(song)
    return song, grammar.plan


def plan_of(parts, sections="{name='theme', bars=4}", head=""):
    return Plan.from_toml(f"key='C'\ntempo=100\n{head}\nparts=[{parts}]\nsections=[{sections}]")


@pytest.fixture(scope="module")
def reggae(bands):
    return bands.compose(REGGAE, seed=1)


def test_a_plan_is_followed_section_by_section(reggae):
    markers = [(tick // 1920, name) for tick, name in reggae.performance.markers]
    assert markers == [(0, "Intro"), (2, "Verse"), (10, "Chorus"), (18, "Verse")]
    bars = reggae.song.bars
    melody = [bar.phrases[reggae.song.lead_part] for bar in bars]
    assert not any(melody[:2]) and any(melody[2:10]) and melody[2:9] == melody[18:25]
    assert [bar.chords for bar in bars[2:9]] == [bar.chords for bar in bars[18:25]]
    assert [bar.phrases for bar in bars[2:9]] != [bar.phrases for bar in bars[18:25]]
    assert all(bars[-1].phrases) and bars[-1].chords[0].root == REGGAE.key.tonic
    assert all(reggae.report[name].met for name in ("meter", "tempo", "length", "instruments"))


def test_sections_are_named_again_in_a_saved_file(reggae):
    plan = Piece.from_midi(reggae.midi).plan
    assert [(s.name, s.bars) for s in plan.sections] == [(s.name, s.bars) for s in REGGAE.sections]
    assert plan.bars_of("Chorus") == (11, 18)
    assert plan.bars_of("verse 2") == plan.bars_of("the last verse") == (19, 26)
    for name, message in (("verse", "2 times: say which"), ("bridge", "no 'bridge'")):
        with pytest.raises(MusicError, match=message):
            plan.bars_of(name)


def test_composing_is_planning_and_then_writing(bands):
    prompt = "slow soul in F minor, 4 bars"
    plan = Plan.from_toml(str(bands.plan(prompt, seed=3)))
    assert bands.compose(plan, seed=3) == bands.compose(prompt, seed=3)


def test_options_change_a_plan_or_are_refused(bands):
    plan = plan_of("{instrument='piano'}", "{name='theme', bars=2, chords='C G'}")
    piece = bands.compose(plan, key="D", tempo=77, seed=0)
    assert [str(bar.chords[0]) for bar in piece.song.bars] == ["D", "A"]
    assert piece.report["tempo"].measured == "77 BPM"
    with pytest.raises(MusicError, match="its own bars"):
        bands.compose(plan, bars=8)


def test_the_measured_plan_of_a_file_can_be_saved_and_composed(bands):
    plan = Plan.from_toml(str(Piece(band(bars=4).to_midi()).plan))
    assert [part.role for part in plan.parts].count("melody") == 1
    assert bands.compose(plan, seed=0).report["chords"].met


@pytest.mark.parametrize("seed", range(6))
def test_noise_keeps_to_what_is_masked(bands, seed):
    plan = plan_of(
        "{instrument='drums', kick='none'}, {instrument='percussion', pattern='shaker'},"
        "{instrument='electric bass', role='bass', loudness='soft'},"
        "{instrument='piano', role='chords', register='high', length='short'}",
        "{name='theme', bars=4, chords='C G/B Am9 G13'}",
        "feel='swung'",
    )
    song, _ = by_noise(bands, request_for_plan(plan), seed)
    drums, shaker, bass, piano = (
        [note for bar in song.bars for note in notes_of(bar.phrases[part])] for part in range(4)
    )
    assert not {note[1] for note in drums} & {35, 36, 54, 69, 70, 82}
    assert {note[1] for note in shaker} <= {69, 70, 82}
    assert {note[3] for note in bass} <= {2, 3}
    assert min(note[1] for note in piano) > 60 and max(note[2] for note in piano) <= 4
    assert {note[0] % 4 for note in drums + shaker + bass + piano} == {0}
    assert [bar.phrases[2][1] % 12 for bar in song.bars] == [0, 11, 9, 7]


@pytest.mark.parametrize(
    ("instrument", "role", "name"),
    [
        *(("drums", "drums", name) for name in ("kick", "snare", "cymbal", "pattern")),
        ("electric bass", "bass", "pattern"),
        ("clean guitar", "chords", "pattern"),
    ],
)
def test_every_pattern_is_played_as_the_measurer_defines_it(bands, instrument, role, name):
    ways = [way for way in manners_of(instrument, role)[name] if way not in ("broken", "busy")]
    part = "{{instrument='{}', role='{}', {}='{}'}}".format
    plans = [plan_of(part(instrument, role, name, way), head="loop=true") for way in ways]
    reports = [piece.report for piece in bands.compose(plans, seed=0)]
    assert [report[instrument].asked for report in reports if not report[instrument].met] == []


def test_a_bass_finds_room_for_fifths_under_two_chords_a_bar(bands):
    bass = "{instrument='electric bass', role='bass', pattern='root and fifth'}"
    plan = plan_of(bass, "{name='verse', bars=4, chords='F Am | Gm Dm'}", head="loop=true")
    assert bands.compose(plan, seed=0).report["electric bass"].met


@pytest.mark.parametrize("seed", range(40))
def test_noise_can_play_any_imagined_plan_in_any_meter(bands, seed):
    rng = Random(seed)
    plan = caption_imagined(rng).plan
    plan = replace(plan, meter=rng.choice(METERS), sections=(Section("theme", "A", 2),))
    song, _ = by_noise(bands, request_for_plan(plan), seed)
    assert len(song.bars) == 2 and all(song.bars[-1].phrases)


def test_slash_chords_and_extensions_are_played(bands):
    piece = bands.compose("piano and bass, chords Cmaj7 G/B Am9 G13", bars=4, seed=0)
    heard = [{p % 12 for p in sounding(bar.phrases, range(48))} for bar in piece.song.bars]
    assert 11 in heard[0] and 11 in heard[2] and {4, 5} <= heard[3]
    assert piece.report["chords"].met


def test_the_report_does_not_say_met_of_what_is_not_there(bands):
    plain = plan_of("{instrument='piano', loudness='soft'}", "{name='theme', bars=4, chords='G'}")
    piece = bands.compose(plain, seed=0)
    other = plan_of("{instrument='piano', loudness='loud'}", "{name='theme', bars=4, chords='G13'}")
    items = measure(piece, replace(request_for_plan(other), loop=True))
    assert {item.name for item in items if not item.met} == {"piano", "chords", "loop"}


def test_words_that_nothing_can_act_on_are_listed(bands):
    report = bands.compose("piano with lots of reverb", bars=1, seed=0).report
    assert report.unheeded == ["reverb"] and "not acted on: reverb" in str(report)


@pytest.mark.parametrize(
    ("prompt", "tracks"),
    [
        ("two violins only", ["Violin", "Violin 2"]),
        ("two pianos only", ["Piano", "Piano 2"]),
        ("solo piano", ["Piano"]),
        ("congas, piano and upright bass", ["Percussion", "Upright bass", "Piano"]),
    ],
)
def test_each_player_has_a_track(bands, prompt, tracks):
    piece = bands.compose(prompt, bars=2, seed=0)
    assert [track.name for track in piece.performance.tracks] == tracks
    assert piece.report["instruments"].met


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "prompt",
    ["2 bar intro, 3 bar verse, 4 bar chorus", "27 bars", "a loop of 1 bar", "AABA, 8 bars"],
)
def test_noise_writes_a_valid_plan_and_keeps_its_form(bands, prompt, seed):
    request = read_request(prompt, "midi")
    song, plan = by_noise(bands, request, seed)
    assert Plan.from_toml(str(Plan.of(plan))) == Plan.of(plan)
    items = measure(Arrangement.from_song(song), replace(request, plan=plan))
    assert all(item.met for item in items if item.name in ("length", "sections", "loop", "form"))
    assert all(any(bar.phrases[part] for bar in song.bars) for part in range(len(song.parts)))


@pytest.mark.parametrize("prompt", ["pop song, 3 minutes", "funk, 8 bars", "heavy metal, 16 bars"])
def test_a_length_is_not_taken_for_a_meter(bands, prompt):
    assert {str(bands.plan(prompt, seed=seed).meter) for seed in range(6)} == {"4/4"}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("prompt", ["arpeggios under a melody", "solo piano with a sad melody"])
def test_a_melody_that_is_spoken_of_is_played(bands, prompt, seed):
    assert "melody" in [part.role for part in bands.plan(prompt, seed=seed).parts]
    assert not read_request("drones with no real melody", "midi").melody


def test_an_endless_stream_goes_past_its_form(bands):
    plan = plan_of("{instrument='piano'}", "{name='verse', bars=2}, {name='chorus', bars=2}")
    bars = bands.stream(plan, endless=True, seed=0)
    assert [next(bars).bars for _ in range(9)] == [1] * 9


def test_a_loop_is_exactly_its_bars_long_and_has_no_click(bands):
    piece = Piece.from_midi(bands.compose("piano and strings", bars=4, loop=True, seed=0).midi)
    assert piece.performance.end == piece.performance.bar_lines()[0][4] and piece.plan.loop
    with wave.open(io.BytesIO(piece.wav())) as file:
        assert file.getnframes() == round(piece.seconds * file.getframerate())
        left = np.frombuffer(file.readframes(file.getnframes()), "<i2")[::2].astype(int)
    assert np.abs(left[:64]).max() > 0
    assert abs(left[0] - left[-1]) <= np.abs(np.diff(left[-2000:])).max()


def test_plans_on_the_command_line(bands, tmp_path, capsys):
    plan, song = str(tmp_path / "song.toml"), str(tmp_path / "song.mid")
    main(["plan", "funk", "--bars", "2", "--loop", "--seed", "4", "-o", plan])
    assert Plan.load(plan) == bands.plan("funk", bars=2, loop=True, seed=4)
    capsys.readouterr()
    main(["generate", "--plan", plan, "--seed", "4", "-o", song, "--json"])
    assert "loop" in [item["name"] for item in json.loads(capsys.readouterr().out)["items"]]
    assert Piece.load(song) == bands.compose(Plan.load(plan), seed=4)
    main(["plan", "--of", song])
    assert Plan.from_toml(capsys.readouterr().out).bars == 2


def test_plans_in_transformers(bands):
    from textmusic.core.modeling_textmusic import TextMusicForConditionalGeneration
    from textmusic.core.processing_textmusic import TextMusicProcessor

    model = TextMusicForConditionalGeneration.from_pretrained(bands.model.folder)
    processor = TextMusicProcessor.from_pretrained(bands.model.folder)
    plan = plan_of("{instrument='harp'}", "{name='verse', bars=1}, {name='chorus', bars=1}")
    [data] = processor.batch_decode(model.generate(**processor(plan=str(plan)), seed=0))
    performance = Piece.from_midi(data).performance
    assert [track.name for track in performance.tracks] == ["Harp"]
    assert [name for _, name in performance.markers] == ["Verse", "Chorus"]
