"""What version 0.1.0 wrote still opens whole, and the examples of its docs still run."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest
import torch

from tests.samples import JIG, band
from textmusic import Composer, Piece
from textmusic.cli import build_parser, main
from textmusic.core.midi_song import Song
from textmusic.data.store import SPLITS, Prepared
from textmusic.evaluation import command as evaluation
from textmusic.training import command as training

ROOT = Path(__file__).parents[1]
RELEASED = ROOT / "tests/released"
EXPECTED = json.loads((RELEASED / "expected.json").read_text("utf-8"))
EXAMPLES = (RELEASED / "examples.md").read_text("utf-8")
each_format = pytest.mark.parametrize("kind", ["abc", "midi"])


@each_format
def test_a_checkpoint_gives_its_old_logits_and_composes(kind):
    composer = Composer.load(RELEASED / f"{kind}-model", "torch")
    engine, ids = composer.model.engine, torch.tensor(EXPECTED[kind]["ids"])
    caption = engine.text_tokenizer("a slow waltz", return_tensors="pt")["input_ids"]
    with torch.no_grad():
        logits = engine.model(caption, decoder_input_ids=ids[None, :-1]).logits[0]
    assert logits.gather(1, ids[1:, None])[:, 0].tolist() == pytest.approx(
        EXPECTED[kind]["logits"], abs=1e-3
    )
    piece = composer.compose("in G major, 3/4 time", bars=4, seed=0)
    assert (piece.kind, piece.bars, str(piece.key)) == (kind, 4, "G major")
    assert composer.extend(piece, bars=2, seed=0).bars == 6
    assert len(composer.model.indices) == 1


@each_format
def test_prepared_data_holds_its_old_rows(kind):
    data, found = Prepared(RELEASED / f"{kind}-data"), {}
    for split in SPLITS:
        for row in data.rows(split):
            piece = Piece(
                row.music if kind == "abc" else Song.unpack(row.music).perform().to_midi()
            )
            pitches = [note.pitch for track in piece.performance.tracks for note in track.notes]
            found[row.id] = {"split": split, "bars": piece.bars, "captions": row.captions}
            found[row.id] |= {"notes": len(pitches), "pitch_sum": sum(pitches)}
    assert found == EXPECTED[kind]["rows"]


@each_format
def test_an_old_checkpoint_trains_on_and_is_measured_on_old_data(kind, tmp_path):
    data, run, results = str(RELEASED / f"{kind}-data"), tmp_path / "run", tmp_path / "r.json"
    start = str(RELEASED / f"{kind}-model")
    training.train(data=data, output=str(run), start=start, max_steps=1, precision="fp32")
    runs = json.loads((run / "training.json").read_text("utf-8"))["runs"]
    assert [each["steps"] for each in runs] == [30, 1]
    flags = ["--only", "loss", "--engine", "torch", "--json", str(results)]
    evaluation.main(["--model", start, "--data", data, *flags])
    losses = {row["name"]: row["value"] for row in json.loads(results.read_text())}
    assert 0 < losses["loss, right caption"] < 10


def test_votes_keep_their_meaning(tmp_path):
    evaluation.main(["--votes", str(RELEASED / "votes.jsonl"), "--json", str(tmp_path / "r.json")])
    rows = {row["name"]: row for row in json.loads((tmp_path / "r.json").read_text())}
    assert (rows["fooling rate"]["value"], rows["fooling rate"]["n"]) == (0.75, 4)
    assert rows["adherence: excess wins a vote at guidance 1.5"]["value"] == 1


def blocks(language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", EXAMPLES)


def commands(program):
    """The arguments after `program` in each shell example, optional parts included."""
    text = "".join(blocks("sh")).replace("\\\n", "")
    text = (
        re.sub(r"\bN\]", "2]", text)
        .replace("[", "")
        .replace("]", "")
        .replace(" ...", " --output run")
    )
    lines = (shlex.split(line, comments=True) for line in text.splitlines())
    return [words[words.index(program) + 1 :] for words in lines if program in words]


@pytest.fixture
def users_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sketch = band()
    sketch.tracks = [track for track in sketch.tracks if not track.is_drums]
    Path("sketch.mid").write_bytes(sketch.to_midi())
    Path("list.txt").write_text("a jig\na reel\n")


def test_the_python_examples_run(users_folder, exported, monkeypatch):
    """All but the app's client, which needs a server: `tests/ui` runs that."""
    monkeypatch.setattr("transformers.dynamic_module_utils.HF_MODULES_CACHE", "modules")
    monkeypatch.syspath_prepend(Path("modules").resolve())
    names = {"repo": str(ROOT), "folder": str(exported), "abc_text": JIG, "other_text": JIG}
    names |= {"midi_bytes": band(0).to_midi(), "other_bytes": band(1).to_midi()}
    examples = [block for block in blocks("python") if "gradio_client" not in block]
    for example in examples:
        exec(example, names)
    assert len(examples) == 6 and names["bar"].bars == 1
    assert Piece.load("waltz.musicxml").bars and "<svg" in Path("jig.svg").read_text("utf-8")


def test_the_commands_that_compose_and_edit_run(users_folder):
    shutil.copytree(RELEASED / "abc-model", "runs/mine")
    ran = 0
    for arguments in commands("textmusic"):
        if arguments[0] in ("generate", "infill", "accompany", "convert", "describe"):
            Path("jig.abc").write_text(JIG, "utf-8")  # an earlier example made it a book
            main([*arguments, *(["--engine", "torch"] if "runs/mine" in arguments else [])])
            ran += 1
    assert ran == 10
    assert all(
        Piece.load(name).bars for name in ("song.mid", "band.mid", "new.mid", "jig.musicxml")
    )


def test_the_commands_that_need_hours_or_hardware_still_parse():
    parsers = {
        "textmusic": build_parser().parse_args,
        "train.py": training.parse,
        "eval.py": evaluation.build_parser().parse_args,
    }
    for program, parse in parsers.items():
        parsed = [parse(arguments) for arguments in commands(program)]
        assert len(parsed) >= 7
