"""What every command that writes must do: spare its inputs, and write whole files or none."""

import os
import shutil
from pathlib import Path

import pytest

from tests.notation.written import CASES, case
from tests.samples import abc, band
from textmusic import Composer, MusicError, Piece
from textmusic.cli import build_parser, main
from textmusic.evaluation.command import main as evaluate
from textmusic.files import replacing_folder
from textmusic.training.command import main as train

EDITS = ("extend", "harmonize", "accompany", "restyle", "ornament", "second-voice", "vary")
# Each reads the file that stands for {}, and is given an output with this suffix.
WRITERS = {
    **{name: (f"{name} {{}}", ".mid") for name in EDITS},
    "infill": ("infill {} --bars 1", ".wav"),
    "revise": ("revise {} louder", ".musicxml"),
    "convert": ("convert {}", ".pdf"),
    "generate": ("generate --prompts {}", ".svg"),
    "plan": ("plan --of {}", ".toml"),
    "jam": ("jam --play {}", ".mid"),
}


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    """An empty folder to work in. No refusal may wait for a model."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Composer, "load", lambda *_: pytest.fail("a model was loaded"))


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def refused(command, reason):
    before = contents()
    with pytest.raises(SystemExit, match=reason):
        main(command.split())
    assert contents() == before


def test_every_command_with_an_output_is_tried_here():
    [commands] = [action.choices for action in build_parser()._actions if action.dest == "command"]
    writing = {name for name, command in commands.items() if "--output" in command.format_help()}
    assert writing - {"prepare", "export"} == WRITERS.keys()  # those two write folders


@pytest.mark.parametrize(("command", "suffix"), WRITERS.values(), ids=WRITERS)
def test_an_input_or_a_read_only_file_is_refused_before_any_work(command, suffix):
    (mine := Path(f"mine{suffix}")).write_text("| C | G |")  # a chord chart, or a prompt
    refused(f"{command.format(mine)} -o new/../{mine}", "never overwritten")
    Path(shutil.copyfile(mine, f"kept{suffix}")).chmod(0o444)
    refused(f"{command.format(mine)} -o kept{suffix}", "read-only")


@pytest.mark.parametrize(
    ("run", "command"),
    [
        (main, "prepare out/mine -o out"),
        (main, "export --model out/mine -o out"),
        (train, "--from out/mine --votes votes.jsonl --output out"),
    ],
)
def test_a_folder_that_holds_the_input_is_not_replaced(run, command):
    Path("out/mine").mkdir(parents=True)
    Path("out/mine/config.json").write_text("{}")
    with pytest.raises(SystemExit, match="holds the input"):
        run(command.split())


def test_a_numbered_take_is_not_written_over_its_source():
    shutil.copyfile(CASES / "song.mid", "take-2.mid")
    refused("revise take-2.mid louder -n 3 -o take.mid", "take-2.mid is the input")


@pytest.mark.parametrize("name", ["dc.abc", "directions.musicxml", "song.mid", "chart.txt"])
def test_a_piece_made_from_another_knows_its_file(name, tunes):
    piece = case(name)
    made = [piece.transpose(1), piece.with_tempo(70), piece.for_instrument("Bb"), piece.part(1)]
    made += [tunes.revise(piece, "up a tone"), tunes.extend(piece, 1, seed=0, check_copying=False)]
    assert {each.inputs for each in made} == {((CASES / name).resolve(),)}


@pytest.mark.parametrize(
    ("run", "command"),
    [
        (main, "generate jig -o book.abc --forc"),
        (main, "export -o folder --push me/mine --pub"),
        (train, "--data . --output run --push me/mine"),
        (evaluate, "--data . --car"),
    ],
)
def test_no_flag_is_guessed_from_its_first_letters(run, command, capsys):
    with pytest.raises(SystemExit):
        run(command.split())
    assert "unrecognized arguments" in capsys.readouterr().err


def test_stems_are_replaced_all_or_none(monkeypatch):
    Piece(abc("C8|")).save_stems("stems")
    before, room = contents(), [None] * 3

    def fill_the_disk(_):
        if not room:
            raise OSError(28, "No space left on device")
        room.pop()

    monkeypatch.setattr(os, "fsync", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        Piece(band(bars=1).to_midi()).save_stems("stems")
    assert contents() == before


def test_stems_take_the_place_of_no_file_that_the_user_made():
    Path("chords.mid").write_text("my own")
    with pytest.raises(MusicError, match=r"chords\.mid is not a stem"):
        case("chords.abc").save_stems(".")
    assert contents() == {Path("chords.mid"): b"my own"}


@pytest.mark.parametrize("step", range(4))
def test_ctrl_c_while_a_folder_is_replaced_loses_nothing(step, monkeypatch):
    Path("model").mkdir()
    for name in ("weights", "notes", "thesis"):
        Path("model", name).write_text("old")
    steps, rename = iter(range(9)), Path.rename

    def interrupted(path, target):
        if next(steps) == step:
            raise KeyboardInterrupt
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt), replacing_folder("model") as staging:
        (staging / "weights").write_text("new")
    kept = {Path("model/notes"): b"old", Path("model/thesis"): b"old"}
    assert contents() == kept | {Path("model/weights"): b"new" if step > 1 else b"old"}
