"""The model as users of transformers meet it."""

import json
from copy import deepcopy

import pytest
import torch
import transformers
from peft import LoraConfig, get_peft_model
from torch.testing import assert_close
from transformers import GenerationConfig, LogitsProcessor

from tests.samples import JIG, random_tune
from textmusic import Composer, MusicError, Piece
from textmusic.core import generation_engine
from textmusic.core.configuration_textmusic import TextMusicConfig
from textmusic.core.generation_engine import fast_network
from textmusic.core.generation_hooks import GuidanceLogitsProcessor
from textmusic.core.modeling_textmusic import TextMusicForConditionalGeneration as Network
from textmusic.core.net_constants import REVISIONS
from textmusic.core.processing_textmusic import TextMusicProcessor
from textmusic.core.prompt_title import with_heading
from textmusic.engine.base import usual_device
from textmusic.engine.checkpoints import locate

PROMPT = "a jig in G, 2 bars"


@pytest.fixture(scope="module")
def processor():
    return TextMusicProcessor.from_pretrained(locate("abc"))


@pytest.fixture(scope="module")
def folder(processor, tmp_path_factory):
    """A tiny random model, which names its encoder as the bundled ones do."""
    folder, encoder = tmp_path_factory.mktemp("tiny"), tmp_path_factory.mktemp("encoder")
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1}
    bert = transformers.BertModel(transformers.BertConfig(num_attention_heads=2, **sizes))
    bert.save_pretrained(encoder)
    sizes |= {"vocab_size": len(processor.tokenizer), "text_size": 32}
    conditions = TextMusicConfig.from_pretrained(locate("abc")).condition_sizes
    config = TextMusicConfig(text_encoder=str(encoder), condition_sizes=conditions, **sizes)
    Network(config).save_pretrained(folder)
    processor.save_pretrained(folder)
    return folder


@pytest.fixture
def model(folder):
    return Network.from_pretrained(folder)


@pytest.fixture
def write(model, processor):
    return lambda **options: model.generate(**processor(text=PROMPT), **{"seed": 0} | options)


def test_gradient_accumulation_changes_no_loss_or_gradient(model, processor, tmp_path):
    rows = [processor(text="a tune", text_target=random_tune(seed)) for seed in range(4)]
    rows = [{name: value[0].tolist() for name, value in row.items()} for row in rows]
    logs = []
    for passes in (1, 4):
        arguments = transformers.TrainingArguments(
            tmp_path,
            per_device_train_batch_size=4 // passes,
            gradient_accumulation_steps=passes,
            max_steps=1,
            logging_steps=1,
            save_strategy="no",
            use_cpu=True,
        )
        collator = transformers.DataCollatorForSeq2Seq(processor.text_tokenizer)
        trainer = transformers.Trainer(deepcopy(model), arguments, collator, rows)
        trainer.train()
        logs.append([trainer.state.log_history[0][name] for name in ("loss", "grad_norm")])
    assert logs[1] == pytest.approx(logs[0], rel=1e-3)


def test_an_encoder_is_saved_once_it_has_changed(model, tmp_path):
    model.save_pretrained(tmp_path / "same")
    assert Network.from_pretrained(tmp_path / "same").config.text_encoder_config is None
    model.get_input_embeddings().weight.data[5, 0] += 1e-4
    model.save_pretrained(tmp_path / "changed")
    assert_close(
        Network.from_pretrained(tmp_path / "changed").state_dict(),
        model.state_dict(),
        atol=0,
        rtol=0,
    )


def test_the_tokenizers_ids_are_labels(model, processor):
    tunes = [JIG, random_tune(0)]
    inputs = processor(text=["a jig", ""], text_target=tunes)
    padded = processor.tokenizer(tunes, padding=True, return_tensors="pt")["input_ids"]
    plain, started = model(**inputs), model(**{**inputs, "labels": padded})
    assert_close(started.loss, plain.loss)
    counted = inputs["labels"] != -100
    assert_close(started.logits[:, 1:][counted], plain.logits[counted])


def test_the_processor_truncates_captions_and_tunes(processor):
    assert processor(text="jig " * 600, truncation=True)["input_ids"].shape == (1, 512)
    inputs = processor(text="jig " * 20, text_target=JIG, truncation=True, max_length=9)
    assert inputs["input_ids"].shape == inputs["labels"].shape == (1, 9)


def test_the_generation_config_is_heeded_and_saved(model, processor, write, tmp_path):
    usual, cool = write(), write(temperature=0.1, guidance_scale=3.0)
    assert not usual.equal(cool)
    given = GenerationConfig(do_sample=True, temperature=0.1, guidance_scale=3.0)
    assert write(generation_config=given).equal(cool)
    model.generation_config.update(temperature=0.1, guidance_scale=3.0)
    assert write().equal(cool) and write(temperature=1.0, guidance_scale=1.5).equal(usual)
    model.generation_config.top_k = 2
    model.save_pretrained(tmp_path)
    processor.save_pretrained(tmp_path)
    again = Network.from_pretrained(tmp_path)
    assert again.generate(**processor(text=PROMPT), seed=0).equal(write())
    sampling = Composer.load(tmp_path).model.sampling
    assert (sampling.temperature, sampling.guidance) == (0.1, 3.0)


def test_generate_takes_the_usual_settings(write, processor):
    assert write(num_beams=1, use_cache=True, repetition_penalty=1.0).equal(write())
    assert write(return_dict_in_generate=True).sequences.equal(write())
    assert write(top_k=1).equal(write(do_sample=False))
    short = write(max_length=130)
    assert short.equal(write(max_new_tokens=130)) and short.shape[1] <= 120
    assert Piece(processor.decode(short[0])).bars == 2
    with pytest.raises(MusicError, match="need a budget"):
        write(max_length=20)


@pytest.mark.parametrize(
    "options",
    [{"num_beams": 4}, {"output_scores": True}, {"eos_token_id": 7}, {"temprature": 0.5}],
)
def test_generate_refuses_by_name(write, options):
    with pytest.raises(ValueError, match=f"`{min(options)}`"):
        write(**options)


def test_forward_refuses_by_name(model, processor):
    with pytest.raises(ValueError, match="`output_hidden_states`"):
        model(**processor(text="a jig", text_target=JIG), output_hidden_states=True)


def test_logits_processors_see_the_piece_and_the_grammars_mask(write):
    seen = []

    class Lowest(LogitsProcessor):
        def __call__(self, ids, scores):
            seen.append((ids.shape[1], int(scores.isfinite().int().argmax())))
            return scores + 1e4 * (torch.arange(scores.shape[1]) == seen[-1][1])

    [row] = write(logits_processor=[Lowest()])
    assert seen and all(row[place] == index for place, index in dict(seen).items())
    everything = transformers.SuppressTokensLogitsProcessor(list(range(900)))
    with pytest.raises(MusicError, match="SuppressTokensLogitsProcessor ruled out"):
        write(logits_processor=[everything])


def test_stopping_criteria_cut_a_row(write):
    whole, cut = write(), write(stopping_criteria=[transformers.MaxLengthCriteria(5)])
    assert 5 <= cut.shape[1] < whole.shape[1] and cut.equal(whole[:, : cut.shape[1]])


def test_streamers_get_the_piece(write, processor):
    class Ids(list):
        put = list.append

        def end(self):
            self.ended = True

    [row] = write(streamer=(ids := Ids()))
    assert ids.ended and torch.cat([each.flatten() for each in ids]).equal(row)
    write(streamer=(words := transformers.TextIteratorStreamer(processor.tokenizer)))
    assert "".join(words).split() == processor.tokenizer.convert_ids_to_tokens(row[1:].tolist())


def test_generate_runs_under_autocast(write, processor):
    with torch.autocast("cpu", torch.bfloat16):
        assert Piece(processor.decode(write()[0])).bars == 2


def test_pytorch_guides_with_the_logits_processor(folder, model, write, processor, monkeypatch):
    guided = write(guidance_scale=9.0, guidance_mix=1.0)
    assert not guided.equal(write(guidance_scale=1.0))
    assert write(logits_processor=[model.guidance_processor(9.0, mix=1.0)]).equal(guided)
    theirs = transformers.ClassifierFreeGuidanceLogitsProcessor(9.0)
    assert write(logits_processor=[theirs]).equal(guided)
    monkeypatch.setattr(GuidanceLogitsProcessor, "__call__", lambda _, ids, scores: scores[:1])
    assert write(guidance_scale=9.0).equal(write(guidance_scale=1.0))
    unguided = write(guidance_scale=1.0, engine="torch")
    piece = Composer.load(folder, "torch").compose(PROMPT, seed=0, guidance=9.0)
    assert piece.abc == with_heading(processor.decode(unguided[0]), PROMPT)


def test_the_fast_engine_follows_the_weights(model, write):
    before, network = write(), fast_network(model, None)
    assert network and write().equal(before) and fast_network(model, None) is network
    model.decoder.head.weight.data[:] = model.decoder.head.weight.data.flip(0)
    assert not write().equal(before) and write().equal(write(engine="torch"))
    network = fast_network(model, None)
    model.get_input_embeddings().weight.data[5, 0] += 0.01
    assert fast_network(model, None) is not network
    assert fast_network(deepcopy(model), None)


OBSTACLES = {
    "training mode": lambda model, _: model.train(),
    "float32": lambda model, _: model.bfloat16(),
    "hooks": lambda model, _: model.decoder.head.register_forward_hook(lambda *_: None),
    "adapters": lambda model, _: get_peft_model(model, LoraConfig(target_modules=["qkv"])).eval(),
    "onnxruntime": lambda _, patch: patch.setattr(generation_engine, "RUNTIME_VERSION", "1.9"),
}


@pytest.mark.parametrize("obstacle", OBSTACLES)
def test_pytorch_runs_what_the_fast_engine_cannot(model, write, obstacle, monkeypatch):
    OBSTACLES[obstacle](model, monkeypatch)
    assert fast_network(model, None) is None and write().equal(write(engine="torch"))
    with pytest.raises(ValueError, match=obstacle):
        write(engine="onnx")


def test_hub_options_reach_the_pinned_encoder(monkeypatch, tmp_path):
    asked = []

    def absent(name, **options):
        asked.append((name, options))
        raise OSError

    monkeypatch.setattr(transformers.AutoModel, "from_pretrained", absent)
    monkeypatch.setattr(transformers.AutoTokenizer, "from_pretrained", absent)
    options = {"cache_dir": tmp_path, "token": "hf_test", "local_files_only": True}
    for kind in (Network, TextMusicProcessor):
        with pytest.raises(MusicError, match="not on this machine"):
            kind.from_pretrained(locate("abc"), revision="of-the-decoder", **options)
    assert len(asked) == 2
    for name, own in asked:
        assert own.items() >= (options | {"revision": REVISIONS[name]}).items()


def test_only_a_large_decoder_leaves_the_fast_engine(exported, monkeypatch):
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: torch.device("mps"))
    assert Composer.load(exported).model.engine_name == "onnx"
    config = json.loads((exported / "config.json").read_text())
    assert usual_device(config | {"hidden_size": 1024}) == "mps"
