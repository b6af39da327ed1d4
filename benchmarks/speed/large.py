"""The papers' sizes with random weights, beside the baselines. Nothing is drafted."""

from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import torch

from tests.samples import band, random_tune
from textmusic import Composer
from textmusic.data.prepare import PrepareOptions, prepare
from textmusic.publishing.export import save_model
from textmusic.training.options import settle
from textmusic.training.setup import build_model

from . import baselines
from .engines import our_rate
from .prompts import PROMPTS

STEPS = 128


def untrained(preset: str, folder: Path) -> Composer:
    """A preset as it is before its first step. Its tokens are learned from made-up music."""
    (folder / "music").mkdir(parents=True)
    for seed in range(12):
        (folder / f"music/{seed}.mid").write_bytes(band(seed, 32, jitter=seed).to_midi())
    (folder / "music/0.abc").write_text(random_tune(0))
    kind = PrepareOptions("remi" if preset == "miles" else "abc", encoder=None)
    data = prepare(folder / "music", folder / "data", kind)
    given = {"data": "", "output": "", "context": 4096 if preset == "miles" else STEPS}
    torch.manual_seed(0)
    save_model(folder / "model", *build_model(settle(given, preset, False), data))
    return Composer.load(folder / "model", "onnx")


def _row(size: str, ours: float, name: str, theirs: float) -> list[str]:
    return [size, f"{ours:,.0f}", name, f"{theirs:,.1f}", f"{ours / theirs:.1f}"]


def large() -> list[list[str]]:
    rows = [["Size", "Ours, tokens a second", "Baseline", "Its rate", "Ours, times as fast"]]
    with (
        TemporaryDirectory() as scratch,
        patch("textmusic.core.scoring.DRAFTS", ()),
        patch.dict("os.environ", TEXTMUSIC_CACHE=scratch),
    ):
        composer = untrained("miles", Path(scratch, "miles"))
        rate, _ = our_rate(composer, PROMPTS["midi"][:3], bars=8, guidance=2)
        network = baselines.network(composer.model.folder)
        peer = baselines.CTranslate2(network, Path(scratch, "peer"))
        rows.append(_row("12 × 768", rate, "CTranslate2", peer.rate(1, 2, STEPS)))
        rows.append(_row("12 × 768", rate, "`generate`", baselines.generate_rate(network, STEPS)))
        composer = untrained("wu-bart-base", Path(scratch, "bart"))
        rate, _ = our_rate(composer, PROMPTS["abc"][:3], guidance=2)
        theirs = baselines.wu_and_sun_rate(baselines.network(composer.model.folder, 6), STEPS)
        rows.append(_row("BART-base", rate, "Wu & Sun's loop", theirs))
    return rows
