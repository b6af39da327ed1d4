"""The two papers' networks, tokens and presets."""

import json

import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import load_file
from torch.testing import assert_close

from tests.samples import JIG
from textmusic import Composer, MusicError, Piece
from textmusic.core.abc_text import CHARACTER_TOKENS, CharacterVocabulary, bare_tune
from textmusic.core.configuration_textmusic import TextMusicConfig
from textmusic.core.modeling_textmusic import TextMusicForConditionalGeneration
from textmusic.core.net_classic import ClassicDecoder
from textmusic.core.processing_textmusic import TextMusicProcessor
from textmusic.data.store import Prepared
from textmusic.evaluation.command import main as evaluate
from textmusic.training.command import train
from textmusic.training.encoders import random_encoder
from textmusic.training.options import settle
from textmusic.training.presets import PRESETS
from textmusic.training.setup import build_model

SMALL = {"num_hidden_layers": 2, "hidden_size": 32, "num_attention_heads": 2}
SMALL["intermediate_size"] = 64


def millions(*modules):
    return sum(p.numel() for module in modules for p in module.parameters()) / 1e6


@pytest.fixture
def shrunk(monkeypatch):
    for name in ("wu-rnd", "wu-gpt2", "miles", "miles-decoder"):
        model = PRESETS[name].model | SMALL | {"max_position_embeddings": 256}
        monkeypatch.setitem(PRESETS, name, PRESETS[name]._replace(model=model))


@pytest.fixture(scope="module")
def bart(tmp_path_factory):
    from tokenizers import ByteLevelBPETokenizer

    folder, tokenizer = tmp_path_factory.mktemp("bart"), ByteLevelBPETokenizer()
    tokenizer.train_from_iterator([JIG], special_tokens=["<s>", "<pad>", "</s>"])
    fast = transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer._tokenizer, pad_token="<pad>"
    )
    fast.save_pretrained(folder)
    sizes = {"layers": 2, "attention_heads": 2, "ffn_dim": 64}
    sizes = {f"{side}_{k}": v for side in ("encoder", "decoder") for k, v in sizes.items()}
    config = transformers.BartConfig(
        vocab_size=len(fast), d_model=32, max_position_embeddings=256, init_std=0.2, **sizes
    )
    transformers.BartForConditionalGeneration(config).save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def gpt2(bart, tmp_path_factory):
    tokenizer, folder = (
        transformers.AutoTokenizer.from_pretrained(bart),
        tmp_path_factory.mktemp("gpt2"),
    )
    tokenizer.save_pretrained(folder)
    sizes = {"n_embd": 16, "n_layer": 2, "n_head": 2, "n_positions": 256, "initializer_range": 0.3}
    transformers.GPT2Model(
        transformers.GPT2Config(vocab_size=len(tokenizer), **sizes)
    ).save_pretrained(folder)
    return folder


def test_the_sizes_are_the_papers():
    with torch.device("meta"):
        rnd = random_encoder(TextMusicConfig(**PRESETS["wu-rnd"].model), vocab_size=7418)
        decoder = ClassicDecoder(TextMusicConfig(text_size=768, **PRESETS["miles"].model))
        distilbert = transformers.DistilBertModel(transformers.DistilBertConfig())
    assert int(millions(rnd)) == 91 and int(millions(distilbert, decoder)) == 187
    assert len(set(CHARACTER_TOKENS)) == 164


def test_the_recipe_is_the_papers():
    base, large = (
        settle({"data": "", "output": ""}, f"wu-bart-{s}", False) for s in ("base", "large")
    )
    assert (base.learning_rate, large.learning_rate, base.warmup_steps) == (1e-4, 5e-5, 1000)
    assert (base.batch_size, base.epochs, base.held_out, base.weight_decay) == (8, 20, 0.01, 0.01)
    assert base.train_encoder and base.optimizer == "adamw" and base.cooldown == 1


def test_characters_round_trip_with_common_notations():
    vocabulary = CharacterVocabulary(CHARACTER_TOKENS)
    ids = vocabulary.sequence(JIG)
    assert vocabulary.text(ids) == bare_tune(JIG)
    assert {("text", "|:"), ("text", "6/8")} <= {vocabulary.tokens[index] for index in ids}


def test_the_pre_norm_decoder_is_gpt2():
    config = transformers.GPT2Config(
        vocab_size=50, n_positions=16, n_embd=32, n_layer=2, n_head=2, n_inner=64
    )
    config.add_cross_attention, config.initializer_range = True, 0.2
    theirs = transformers.GPT2LMHeadModel(config).eval()
    sizes = {"vocab_size": 50, "max_position_embeddings": 16, "text_size": 32}
    ours = ClassicDecoder(TextMusicConfig(architecture="pre-norm", **SMALL, **sizes)).eval()
    names = {"crossattention.c_attn": "text_kv", "crossattention.q_attn": "text_query"}
    names |= {"crossattention.c_proj": "text_out", "attn.c_attn": "qkv", "mlp.c_fc": "mlp_in"}
    names |= {"attn.c_proj": "attention_out", "mlp.c_proj": "mlp_out", "h.": "layers."}
    names |= {"ln_1": "norms.0", "ln_cross_attn": "norms.1", "ln_2": "norms.2", "ln_f": "norm"}
    weights = {}
    for name, value in theirs.transformer.state_dict().items():
        value = value.t() if name.startswith("h.") else value
        for old, new in (names | {"wte": "embed", "wpe": "places"}).items():
            name = name.replace(old, new)
        weights[name] = value
    ours.load_state_dict(weights)
    ids, text = torch.randint(50, (1, 9)), torch.randn(1, 4, 32)
    for mask, given in ((torch.ones(1, 4), text), (torch.zeros(1, 4), None)):
        logits = ours(ids, ours.read(text, mask), torch.arange(9)[None])
        assert_close(logits, theirs(ids, encoder_hidden_states=given).logits, atol=1e-4, rtol=0)


def test_bart_keeps_its_decoder_and_its_vocabulary(bart, prepared):
    options = settle({"data": "", "output": "", "encoder": str(bart)}, "wu-bart-base", False)
    ours, vocabulary, tokenizer = build_model(options, Prepared(prepared))
    theirs = transformers.BartForConditionalGeneration.from_pretrained(bart)
    ids = vocabulary.sequence(JIG)
    assert ids == [2, 0, *tokenizer(bare_tune(JIG))["input_ids"], 2]
    assert vocabulary.text(ids) == bare_tune(JIG)
    assert millions(ours) == pytest.approx(millions(theirs) - 2 * 32 / 1e6)  # two unused positions
    inputs = tokenizer(["a jig", "the slow air"], padding=True, return_tensors="pt")
    labels = torch.tensor([ids[1:40]] * 2)
    assert_close(
        ours.eval()(**inputs, labels=labels).logits, theirs(**inputs, labels=labels).logits
    )


@pytest.mark.parametrize("preset", ["wu-rnd", "wu-gpt2", "wu-bart-base"])
def test_a_preset_trains_reloads_and_generates(preset, shrunk, bart, gpt2, prepared, tmp_path):
    given = {"data": str(prepared), "output": str(tmp_path), "preset": preset, "warmup_steps": 1}
    given |= {} if preset == "wu-rnd" else {"encoder": str(bart if "bart" in preset else gpt2)}
    train(**given, max_steps=1, precision="fp32")
    run = train(**given, max_steps=3, precision="fp32")  # resumed, with its learned tokens
    assert run.curve[-1]["validation"] < run.curve[0]["validation"]
    model = TextMusicForConditionalGeneration.from_pretrained(tmp_path)
    if "bart" in preset:
        assert model.encoder.embed_tokens.weight is model.decoder.embed.weight
    processor = TextMusicProcessor.from_pretrained(tmp_path)
    ids = model.generate(**processor(text=["a jig", ""]), max_new_tokens=20, seed=0)
    assert all(len(text) > len("X:1\n\n") for text in processor.batch_decode(ids))
    fast, plain = (
        Composer.load(tmp_path, engine).model.engine.scorer(
            ["a jig in D, with chords"], guided=True
        )
        for engine in ("onnx", "torch")
    )
    for length in (1, 12, 13):
        context = {0: ids[0, :length].tolist()}
        np.testing.assert_allclose(fast.logits(context)[0], plain.logits(context)[0], atol=1e-3)
    with pytest.raises(MusicError, match="cannot edit"):
        Composer.load(tmp_path).extend(Piece(JIG))
    evaluate(
        [
            *f"--only loss similarity --limit 2 --card --model {tmp_path}".split(),
            "--data",
            str(prepared),
        ]
    )
    assert "| BLEU-4 " in (tmp_path / "README.md").read_text()


def test_the_thesis_two_stages_are_one_command(shrunk, song_folder, tmp_path):
    given = {"data": str(song_folder), "output": str(tmp_path / "run"), "context": 128}
    given |= {"encoder": "sentence-transformers/all-MiniLM-L6-v2", "precision": "fp32"}
    train(**given, preset="miles", max_steps=1, batch_size=2, batches_a_step=1)
    runs = json.loads((tmp_path / "run/training.json").read_text())["runs"]
    assert [run["settings"]["stage"] for run in runs] == ["decoder", "joint"]
    assert any(
        name.startswith("encoder.") for name in load_file(tmp_path / "run/model.safetensors")
    )
    composer = Composer.load(
        tmp_path / "run", "torch", unconditional_model=tmp_path / "run-decoder"
    )
    for piece in composer.compose(["piano and drums only, 3 bars"] * 2, seed=0):
        assert piece.bars == 3
        assert {track.name for track in piece.performance.tracks} <= {"Piano", "Drums"}
