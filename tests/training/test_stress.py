from random import Random

import pytest
import torch

from textmusic.captions.brief import Brief, Player
from textmusic.core.theory import Key, Meter
from textmusic.training.examples import Example
from textmusic.training.plan_examples import imagined_plan
from textmusic.training.stress import WEIGHT, stress_loss


def test_only_what_a_caption_says_is_stressed():
    bass, drums = Player("upright bass", "bass"), Player("drums", "drums", {"snare": "backbeat"})
    brief = Brief(Key(), Meter(), 70, [bass, drums], {}, listener=False, asides=["tempo slow"])
    brief.state_way([bass], ("pattern", "walking"))
    brief.state_trait("feel", "swung")
    said = {("with", "upright bass"), ("pattern", "walking"), ("feel", "swung"), "tempo"}
    assert brief.said() == said


def test_another_caption_settles_nothing(bands):
    rng = Random(0)
    drawn = (imagined_plan(bands.model.vocabulary, rng) for _ in range(20))
    assert not next(example for example in drawn if example.stressed).with_caption("").stressed


def test_a_stressed_token_counts_for_more():
    logits, labels = torch.randn(1, 3, 9), torch.tensor([[4, 5, 6]])
    loss = stress_loss(logits, labels, [Example([1, 4, 5, 6], "a", stressed=[2, 7])])
    assert float(loss) == pytest.approx(-WEIGHT * float(logits[0, 1].log_softmax(0)[5]) / 3)
