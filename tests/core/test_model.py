"""The network, the sampling rules and the engines."""

import numpy as np
import pytest
import torch
import transformers
from torch.testing import assert_close

from tests.samples import JIG
from textmusic import Composer, MusicError, Piece
from textmusic.core.generation_hooks import GuidanceLogitsProcessor
from textmusic.core.grammar import Grammar
from textmusic.core.net_attention import attend
from textmusic.core.net_cache import TorchScorer, step
from textmusic.core.net_encoder import load_text_tokenizer
from textmusic.core.processing_textmusic import TextMusicProcessor
from textmusic.core.prompt_title import with_heading
from textmusic.core.sampling import Sampling, draw, make_rng, probabilities, sample
from textmusic.core.scoring import CachedScorer
from textmusic.engine.checkpoints import locate
from textmusic.engine.pytorch import TorchEngine


def logits(scorer, context):
    return scorer.logits({0: context})[0]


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


@pytest.mark.parametrize("mode", ["major", "minor"])
def test_the_bundled_models_read_the_prompt(tunes, bands, mode):
    for model in (tunes.model, bands.model):
        opening = model.vocabulary.encode([("start", None), ("task", "compose")])
        scores = logits(model.engine.scorer([f"a tune in G {mode}"], guided=False), opening)
        assert model.vocabulary.tokens[scores.argmax()] == ("mode", mode)


def test_a_cache_with_the_encoder_but_not_its_words_is_not_enough(tmp_path):
    transformers.BertConfig().save_pretrained(tmp_path)
    with pytest.raises(MusicError, match="not on this machine"):
        load_text_tokenizer(str(tmp_path))


def test_the_cache_gives_the_whole_pass_logits(engine, processor, jig_ids):
    inputs = processor(text=["a jig", "a much longer caption, which pads the first", ""])
    with torch.no_grad():
        whole = engine.model(
            inputs["input_ids"], inputs["attention_mask"], torch.tensor([jig_ids] * 3)
        ).logits
    scorer = engine.scorer(["a jig"], guided=True)
    logits(scorer, [*jig_ids[:20], 5, 6, 7])  # to be taken back
    for length in (30, 31, 35, 22, len(jig_ids)):
        np.testing.assert_allclose(
            logits(scorer, jig_ids[:length]), whole[[0, 2], length - 1], atol=2e-3
        )


@pytest.mark.parametrize("guided", [True, False])
def test_the_fast_engine_agrees_with_the_plain_one(engine, tunes, jig_ids, guided):
    fast, plain = (each.scorer(["a jig"], guided) for each in (tunes.model.engine, engine))
    for context in (jig_ids[:3], jig_ids[:4], jig_ids[:60], jig_ids[:50], jig_ids * 7):
        ours, theirs = (
            torch.tensor(logits(scorer, context)).softmax(-1) for scorer in (fast, plain)
        )
        assert (ours - theirs).abs().sum(-1).max() < 0.1


@pytest.mark.parametrize("fast", [True, False])
def test_the_second_row_is_dropped_and_the_first_goes_on(engine, tunes, jig_ids, fast):
    own = tunes.model.engine if fast else engine
    guided, plain = own.scorer(["a jig"], guided=True), engine.scorer(["a jig"], guided=False)
    assert len(logits(guided, jig_ids[:30])) == 2
    guided.end_guidance(0)
    ours, theirs = (torch.tensor(logits(s, jig_ids[:45])).softmax(-1) for s in (guided, plain))
    assert len(ours) == 1 and (ours - theirs).abs().sum() < 0.1


@pytest.mark.parametrize(("guidance", "chosen"), [(1.5, [1, 0]), (2, [1, 1])])
def test_only_strong_guidance_goes_on_past_a_settled_plan(guidance, chosen):
    class Planned(Grammar):
        def write(self):
            first = yield np.ones(2, bool)
            self.settled = True
            return [first, (yield np.ones(2, bool))]

    class Disagreeing(Toy):
        def logits(self, contexts):
            return {0: np.array([[0.1, 0], [5, 0]])}

    sampling = Sampling(guidance, temperature=0)
    assert sample([Planned(None)], Disagreeing(1, 0), sampling, [make_rng(0)]) == [chosen]


class Toy(CachedScorer):
    """Logits that depend on the whole of what it has been told to keep, and favour repeats."""

    def __init__(self, pieces, longest_draft):
        super().__init__(pieces, 200, longest_draft)
        self.read, self.steps = [[] for _ in range(pieces)], 0

    def advance(self, plans):
        self.steps += 1
        for piece, (kept, ids, skipped) in plans.items():
            self.read[piece][kept:] = ids
            ends = range(kept + skipped + 1, kept + len(ids) + 1)
            yield np.array([[self.scores(self.read[piece][:end]) for end in ends]])

    @staticmethod
    def scores(context):
        noise = np.random.default_rng(context).standard_normal(6)
        return noise + 3 * (np.arange(6) == context[-3:][0])


class Wandering(Grammar):
    """Forces tokens, takes some back and slides its context, as the real grammars do."""

    def write(self):
        self.put_ids([1])
        while len(self.output) < 150:
            self.put_ids([(yield np.arange(6) != len(self.output) % 6)])
            if len(self.output) % 11 == 0:
                self.put_ids([2, 2])
            elif len(self.output) % 17 == 0:
                del self.context[-3:]
            elif len(self.output) % 50 == 0:
                del self.context[1:20]
        return self.output


@pytest.mark.parametrize("pieces", [1, 4])
def test_drafting_changes_no_draw(pieces):
    def written(scorer, seeds):
        grammars = [Wandering(None) for _ in seeds]
        return sample(grammars, scorer, Sampling(top_p=0.9), list(map(make_rng, seeds)))

    for seed in range(0, 24, pieces):
        seeds, drafting, plain = range(seed, seed + pieces), Toy(pieces, 7), Toy(pieces, 0)
        alone = [written(Toy(1, 0), [own])[0] for own in seeds]
        assert written(drafting, seeds) == written(plain, seeds) == alone
        assert drafting.steps < plain.steps


def test_a_redraw_costs_no_step_while_it_goes_as_before():
    scorer, context = Toy(1, 0), [1, 2, 3, 4, 5]
    first = [logits(scorer, context[:length]) for length in (3, 4, 5)]
    np.testing.assert_array_equal([logits(scorer, context[:n]) for n in (3, 4, 5)], first)
    assert scorer.steps == 3
    for other in ([1, 2], [1, 2, 0, 4], [1, 2, 3, 4]):
        np.testing.assert_array_equal(logits(scorer, other), [Toy.scores(other)])


def test_drafts_and_batches_leave_the_real_models_pieces_alone(monkeypatch):
    composer = Composer.load("midi", "torch")
    prompts = ["funk, 3 bars", "", "a slow ballad for solo piano, 5 bars"]
    together = composer.compose(prompts, seed=5, bars=3)
    monkeypatch.setattr("textmusic.core.scoring.DRAFTS", ())
    assert together == [composer.compose(p, seed=5 + n, bars=3) for n, p in enumerate(prompts)]


def test_a_list_on_the_fast_engine_is_its_pieces(tunes):
    prompts = ["a jig", "a reel", "a waltz"]
    alone = [tunes.compose(prompt, seed=n, bars=8) for n, prompt in enumerate(prompts)]
    assert tunes.compose(prompts, seed=0, bars=8) == alone


def test_the_static_step_compiles_once_and_agrees(engine, jig_ids):
    graphs = []
    compiled = torch.compile(step, fullgraph=True, backend=lambda g, _: graphs.append(g) or g)
    plain = engine.scorer(["a jig", "a reel"], guided=True)
    static = TorchScorer(engine.model.decoder, engine.model.config, plain.memory, 2, compiled)
    for lengths in ((3, 40), (4, 43), (30, 44), (None, 50)):
        contexts = {piece: jig_ids[:n] for piece, n in enumerate(lengths) if n}
        ours, theirs = static.logits(contexts), plain.logits(contexts)
        for piece in ours.keys() & theirs.keys():
            np.testing.assert_allclose(ours[piece], theirs[piece], atol=1e-3)
    assert len(graphs) == 1


@pytest.mark.parametrize("name", ["onnx", "torch"])
def test_generate_gives_the_composers_piece(engine, processor, name):
    prompts, options = ["a jig in G, 8 bars", "a slow air with chords, 9 bars"], {"seed": 3}
    rows = engine.model.generate(
        **processor(text=prompts), guidance_scale=2.0, engine=name, **options
    )
    pieces = Composer.load("abc", name).compose(prompts, guidance=2, check_copying=False, **options)
    titled = map(with_heading, processor.batch_decode(rows), prompts)
    assert list(titled) == [piece.abc for piece in pieces]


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
    together = logits(engine.model.scorer([caption], True), jig_ids[:30])
    apart = logits(engine.model.scorer([caption], True, other), jig_ids[:30])
    np.testing.assert_allclose(apart, together + np.array([[0], [1]]), atol=2e-3)


def test_a_second_core_changes_no_logit_and_is_given_up_after_a_stall(jig_ids):
    engine = Composer.load("abc").model.engine
    context = (jig_ids * 9)[:400]

    def read(busy_until):
        engine.network.second_core.busy_until = busy_until
        scorer = engine.scorer(["a jig"], guided=True)
        first = scorer.logits({0: context[:390]})[0].copy()
        threads = scorer.threads
        return threads, [first, *(scorer.logits({0: context[:n]})[0].copy() for n in (391, 400))]

    (one, alone), (two, shared) = read(float("inf")), read(0.0)
    assert (one, two) == (1, 2)
    np.testing.assert_array_equal(alone, shared)
    engine.network.second_core.busy_until = 0.0
    engine.network.second_core.took(0.005, usual=0.0005)
    assert engine.network.second_core.busy_until > 0


@torch.no_grad()
def test_captions_in_groups_are_read_as_in_one_batch(engine, monkeypatch):
    ids = torch.randint(1000, 2000, (30, 40), generator=torch.Generator().manual_seed(0))
    mask = (torch.arange(40) < torch.tensor([3, 40, 0, 7, 21, 5] * 5)[:, None]).long()
    model, passes = engine.model, []
    whole = model.read(ids, mask)
    monkeypatch.setattr(model, "groups_captions", True)
    with model.encoder.register_forward_hook(lambda *_: passes.append(1)):
        grouped = model.read(ids, mask)
        assert not model.read(ids, 0 * mask).summary.any()
    assert len(passes) == 2
    assert_close(grouped.summary, whole.summary, atol=1e-4, rtol=0)
    seen = whole.mask[:, 0, 0]
    assert_close(grouped.layers[0][1][seen], whole.layers[0][1][seen], atol=1e-4, rtol=0)
