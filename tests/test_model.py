"""The network, the sampling rules and the engines."""

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from tests.samples import JIG
from textmusic import Composer, Piece
from textmusic.checkpoints import locate
from textmusic.engine.pytorch import TorchEngine
from textmusic.hub.decoder_textmusic import attend
from textmusic.hub.generation_textmusic import GuidanceLogitsProcessor
from textmusic.hub.processing_textmusic import TextMusicProcessor
from textmusic.hub.sampling_textmusic import Sampling, draw, make_rng, probabilities


@pytest.fixture(scope="module")
def engine():
    return TorchEngine(locate("abc"))


@pytest.fixture(scope="module")
def processor():
    return TextMusicProcessor.from_pretrained(locate("abc"))


@pytest.fixture(scope="module")
def jig_ids(processor):
    return processor.tokenizer(JIG)["input_ids"]


@pytest.mark.parametrize(("scale", "mix"), [(1.0, 0.7), (2.0, 0.7), (3.0, 1.0), (3.0, 0.0)])
def test_guidance_is_equation_2_1(scale, mix):
    scores = torch.randn(2, 9, generator=torch.Generator().manual_seed(0))
    conditioned, unconditioned = scores.log_softmax(-1)
    expected = (
        mix * (scale * (conditioned - unconditioned) + unconditioned) + (1 - mix) * conditioned
    )
    assert_close(GuidanceLogitsProcessor(scale, mix)(None, scores)[0], expected)
    ids, totals = probabilities(scores.numpy(), np.ones(9, bool), Sampling(scale, mix, 1, 1))
    np.testing.assert_allclose(
        np.diff(totals, prepend=0) / totals[-1], expected.softmax(-1)[ids.copy()], atol=1e-6
    )


def test_the_mask_comes_before_temperature_and_top_p():
    logits, mask = (
        np.log([[0.9, 0.05, 0.03, 0.015, 0.005]]),
        np.array([False, True, True, True, True]),
    )
    rng, sampling = make_rng(0), Sampling(temperature=1, top_p=0.75)
    counts = (
        np.bincount([draw(logits, mask, sampling, rng) for _ in range(4000)], minlength=5) / 4000
    )
    np.testing.assert_allclose(counts, [0, 0.625, 0.375, 0, 0], atol=0.03)
    assert draw(logits, mask, Sampling(temperature=0), rng) == 1


@pytest.mark.parametrize("length", [40, 400])
def test_attention_in_blocks_is_plain_attention(length):
    states = torch.randn(3, 1, length, 2, 16, generator=torch.Generator().manual_seed(0))
    assert_close(attend(*states.bfloat16()).float(), attend(*states), atol=0.05, rtol=0.05)


def test_the_cache_gives_the_whole_pass_logits(engine, processor, jig_ids):
    inputs = processor(text=["a jig", "a much longer caption, which pads the first", ""])
    with torch.no_grad():
        whole = engine.model(
            inputs["input_ids"], inputs["attention_mask"], torch.tensor([jig_ids] * 3)
        ).logits
    scorer = engine.scorer("a jig", guided=True)
    scorer.logits([*jig_ids[:20], 5, 6, 7])  # to be taken back
    for length in (30, 31, 35, 22, len(jig_ids)):
        np.testing.assert_allclose(
            scorer.logits(jig_ids[:length]), whole[[0, 2], length - 1], atol=2e-3
        )


@pytest.mark.parametrize("guided", [True, False])
def test_the_fast_engine_agrees_with_the_plain_one(engine, tunes, jig_ids, guided):
    fast, plain = tunes.model.engine.scorer("a jig", guided), engine.scorer("a jig", guided)
    for context in (jig_ids[:3], jig_ids[:4], jig_ids[:60], jig_ids[:50], jig_ids * 7):
        ours, theirs = (
            torch.tensor(scorer.logits(context)).softmax(-1) for scorer in (fast, plain)
        )
        assert (ours - theirs).abs().sum(-1).max() < 0.1


def test_generate_gives_the_composers_piece(engine, processor):
    prompts = ["a jig in G, 8 bars", "a slow air with chords, 9 bars"]
    texts = processor.batch_decode(
        engine.model.generate(**processor(text=prompts), guidance_scale=2.0, seed=3)
    )
    pieces = Composer.load("abc", engine="torch").compose(
        prompts, guidance=2.0, seed=3, check_copying=False
    )
    assert texts == [piece.abc for piece in pieces]


def test_the_tokenizer_round_trips_a_tune(processor, jig_ids):
    assert (
        Piece(processor.tokenizer.decode(jig_ids)).performance.tracks
        == Piece(JIG).performance.tracks
    )


def test_a_separate_decoder_supplies_the_unconditioned_branch(engine, jig_ids):
    other = TorchEngine(locate("abc")).model
    with torch.no_grad():
        other.decoder.head.bias += 1
    caption = engine.text_tokenizer("a jig", return_tensors="pt")["input_ids"][0]
    together = engine.model.scorer(caption, True).logits(jig_ids[:30])
    apart = engine.model.scorer(caption, True, unconditional_model=other).logits(jig_ids[:30])
    np.testing.assert_allclose(apart, together + np.array([[0], [1]]), atol=2e-3)
