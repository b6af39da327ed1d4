"""Our tokens a second, from the prompt to the finished file, beside the baselines'."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import torch

from tests.samples import band, random_tune
from textmusic import Composer
from textmusic.composing.jobs import read_job
from textmusic.core.configuration_textmusic import TextMusicConfig
from textmusic.data.prepare import PrepareOptions, prepare
from textmusic.engine.model import Model
from textmusic.publishing.export import save_model
from textmusic.training.options import settle
from textmusic.training.setup import build_model

from . import baselines

PROMPTS = {
    "midi": [
        "smoky late-night jazz trio",
        "driving stadium rock with a guitar riff",
        "a sunny reggae tune with organ",
        "tender film theme for strings and harp",
        "eighties synth pop at 118 BPM",
        "country shuffle, pedal steel and fiddle",
    ],
    "abc": [
        "a brisk Shetland reel",
        "a Swedish polska in a minor key",
        "an English country dance with chords",
        "a mournful air for the fiddle",
        "a hornpipe for concertina",
        "klezmer wedding dance",
    ],
}


def our_rate(composer: Composer, prompts: list[str], **options: Any) -> tuple[float, int]:
    """Tokens a second, and a piece's mean length. Bars that were drawn again count only once."""
    lengths, run = list[int](), Model.run

    def counted(model: Model, decodings: Any, grammars: Any) -> Any:
        made = run(model, decodings, grammars)
        lengths.extend(len(grammar.output) for grammar in grammars)
        return made

    def compose(prompt: str, seed: int) -> None:
        if composer.model.music_format == "subwords":  # random text is no tune to measure
            decoding = read_job(composer.model, prompt, {"seed": seed, **options}).decoding
            decoding.run(composer.model.grammar(decoding.request))
        else:
            composer.compose(prompt, seed=seed, **options)

    compose(prompts[0], 99)
    with patch.object(Model, "run", counted):
        started = time.perf_counter()
        for seed, prompt in enumerate(prompts):
            compose(prompt, seed)
        return sum(lengths) / (time.perf_counter() - started), sum(lengths) // len(lengths)


def untrained(preset: str, folder: Path) -> Composer:
    """A preset as it is before its first step. Its tokens are learned from made-up music."""
    (folder / "music").mkdir(parents=True)
    for seed in range(12):
        (folder / f"music/{seed}.mid").write_bytes(band(seed, 32, jitter=seed).to_midi())
    (folder / "music/0.abc").write_text(random_tune(0))
    kind = PrepareOptions("remi" if preset == "miles" else "abc", encoder=None)
    data = prepare(folder / "music", folder / "data", kind)
    given = {"data": "", "output": "", "context": 4096 if preset == "miles" else 128}
    torch.manual_seed(0)
    save_model(folder / "model", *build_model(settle(given, preset, False), data))
    return Composer.load(folder / "model", "onnx")


def _rows(size: str, ours: float, theirs: dict[str, dict[str, float]]) -> list[list[str]]:
    rows = [[size, "ours", f"{ours:,.0f}", ""]]
    for name, rates in theirs.items():
        best = max(rates, key=rates.__getitem__)
        rows.append([size, f"{name} ({best})", f"{rates[best]:,.1f}", f"{ours / rates[best]:.1f}"])
    return rows


def _peers(composer: Composer, tokens: int) -> dict[str, dict[str, float]]:
    network = baselines.network(TextMusicConfig.from_pretrained(composer.model.folder))
    return {
        "CTranslate2": baselines.ctranslate2_rates(network, tokens),
        "transformers' generate": baselines.transformers_rates(network, tokens),
    }


def engines() -> list[list[str]]:
    rows = [["Size", "Engine", "Tokens a second", "Ours, times as fast"]]
    for kind, prompts in PROMPTS.items():
        rate, length = our_rate(composer := Composer.load(kind), prompts * 2)
        rows += _rows(f"Bundled {kind}", rate, _peers(composer, min(length, 1000)))
    with (
        TemporaryDirectory() as scratch,
        patch("textmusic.core.scoring.DRAFTS", ()),
        patch.dict("os.environ", TEXTMUSIC_CACHE=scratch),
    ):
        composer = untrained("miles", Path(scratch, "miles"))
        rate, length = our_rate(composer, PROMPTS["midi"][:3], bars=8, guidance=2)
        rows += _rows("12 × 768", rate, _peers(composer, min(length, 128)))
        composer = untrained("wu-bart-base", Path(scratch, "bart"))
        rate, _ = our_rate(composer, PROMPTS["abc"][:3], guidance=2)
        network = baselines.network(TextMusicConfig.from_pretrained(composer.model.folder), 6)
        theirs = {"Wu & Sun's loop": baselines.wu_and_sun_rates(network, 128)}
        rows += _rows("BART-base", rate, theirs)
    return rows
