import json
import math
from collections import Counter
from dataclasses import replace
from random import Random
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pytest
from sacrebleu import BLEU
from scipy.stats import ttest_ind

from tests.samples import JIG, abc, band, random_tune
from textmusic import Piece
from textmusic.core.midi_song import Song, SongBar, phrase_of
from textmusic.core.theory import Key, Meter
from textmusic.data.store import Row
from textmusic.evaluation import metrics
from textmusic.evaluation.command import main as evaluate
from textmusic.evaluation.experiment import Experiment
from textmusic.evaluation.features import clashing, song_features, tune_features
from textmusic.evaluation.realism import ends_on_tonic, forest_auc, returning
from textmusic.evaluation.song_scores import agreements, tempo_bin
from textmusic.evaluation.tune_scores import bleu, distinct, edit_similarity, is_degenerate
from textmusic.publishing.card import add_results
from textmusic.publishing.results import comparison, difference, mean, share, table


def test_worked_examples():
    assert edit_similarity("kitten", "sitting") == pytest.approx(100 * (1 - 3 / 7))
    assert (distinct("ABAB C", 1), distinct("ABAB C", 2), distinct("", 3)) == (60, 75, 0)
    # 3 of 4 characters and 2 of 3 pairs, and 4 characters for 5
    assert bleu("ABCE", "ABCDF", 2) == pytest.approx(100 * math.exp(-1 / 4) * math.sqrt(1 / 2))
    assert bleu("", "ABC", 2) == bleu("AB", "CD", 2) == 0


@pytest.mark.parametrize("order", [2, 3, 4])
def test_bleu_is_sacrebleus(order):
    theirs = BLEU(tokenize="char", max_ngram_order=order, smooth_method="none")
    for seed in range(20):
        ours, real = random_tune(seed, bars=Random(seed).randint(1, 40)), JIG
        assert bleu(ours, real, order) == pytest.approx(theirs.corpus_score([ours], [[real]]).score)


def test_degenerate_tunes():
    assert is_degenerate(abc("CDEF GABc | z8 | z8 | z8 | z8 |]")) and is_degenerate("K:C\n")
    assert is_degenerate(abc("C8 | D8 |" * 9)) and not is_degenerate(JIG)


def test_an_edge_belongs_to_the_lower_bin():
    assert [tempo_bin(t) for t in (40, 40.5, 110, 111, 140.0001, 211)] == [0, 1, 4, 5, 5, 8]


def scale(key, notes, tempo):
    text = abc(f"{notes} | {notes} |]", key, more=f"Q:1/4={tempo}\n")
    return Piece.from_abc(text).midi


def test_the_metrics_are_evaluates():
    c_major, a_minor = scale("C", "C2EG cGEC", 120), scale("Am", "A2ce aecA", 100)
    scores = metrics.SongAgreement().compute(predictions=[a_minor], references=[c_major])
    assert [scores[name] for name in ("TB", "TBT", "CK", "CKD", "meter")] == [0, 1, 0, 1, 1]
    scores = metrics.SongAgreement().compute(predictions=[c_major, b""], references=[c_major] * 2)
    assert scores["CK"] == scores["instruments, F1"] == 0.5
    assert metrics.SongLoops().compute(predictions=[c_major])["bars in runs of 2 or more"] == 1
    similarity = metrics.TuneSimilarity()
    similarity.add_batch(predictions=[JIG, ""], references=[JIG, JIG])
    scores = similarity.compute()
    assert scores["EDS"] == scores["BLEU-4"] == 50
    assert scores["EDS std"] == pytest.approx(100 / math.sqrt(2))
    validity = metrics.TuneValidity().compute(predictions=[JIG, abc("C8|C3|C8|D8|]"), "prose", ""])
    assert (validity["valid"], validity["degenerate"]) == (0.25, 0.5)


def test_instruments_count_by_class():
    whole, trio = band(), band()
    del trio.tracks[0]
    trio.tracks[0].program = 4  # another piano
    scores = agreements(Piece(trio.to_midi()), Piece(whole.to_midi()))
    assert scores["instruments, exact"] == 0 and scores["instruments, F1"] == pytest.approx(6 / 7)


def test_t_tests_and_intervals():
    first, second = [1.0, 2, 4, 4, 7], [5.0, 6, 9, 9]
    [row] = difference("gap", first, second)
    assert row.p == pytest.approx(ttest_ind(first, second, equal_var=False).pvalue)
    assert f"(p = {row.p:.2g})" in comparison({"a": mean("x", first), "b": mean("x", second)})
    [row] = share("rate", [True] * 8 + [False] * 2)
    assert (row.low, row.high) == pytest.approx((0.490, 0.943), abs=1e-3)


def test_clashes_are_among_notes_that_overlap():
    phrase = phrase_of([(0, 60, 24, 4), (0, 64, 12, 4), (12, 73, 12, 4), (24, 66, 12, 4)])
    assert clashing(Song(["piano"], 120, [SongBar(Meter(), Key(), (None, None), [phrase])])) == 0.5


def test_features_are_blind_to_instrument_tempo_and_key():
    other = band()
    other.tempos, other.tracks[0].program = [(0, 170.0)], 71
    for track in other.tracks[:3]:
        track.notes = [note._replace(pitch=note.pitch + 3) for note in track.notes]
    songs = (Piece(each.to_midi()).heard.song for each in (band(), other))
    np.testing.assert_allclose(*(song_features(song, for_judges=True) for song in songs))
    tunes = (abc("GABc d2B2 | G8 |]", "G"), abc("ABcd e2c2 | A8 |]", "A", more="Q:1/4=60\n"))
    np.testing.assert_allclose(*(tune_features(Piece(text).tune) for text in tunes))


def test_the_forest_tells_only_what_differs():
    def features(seeds, steps):
        return [tune_features(Piece(random_tune(s).replace("B", steps)).tune) for s in seeds]

    real = features(range(40), "B")
    assert forest_auc(features(range(40, 80), "^F"), real, range(40)) > 0.9
    assert 0.25 < forest_auc(features(range(40, 80), "B"), real, range(40)) < 0.75


def test_endings_and_returning_phrases():
    assert ends_on_tonic(Piece(JIG)) and not ends_on_tonic(Piece(abc("C8 | D8 |]")))
    assert returning(Piece(abc("|: C8|D8|E8|F8|C8|D8|G8|C8 :|"))) == 0.5
    assert not ends_on_tonic(None) and returning(None) == 0


def test_results_join_a_card_and_leave_its_prose(tmp_path):
    (tmp_path / "README.md").write_text("My own words.\n")
    [row] = mean("x", [1, 2])
    add_results(tmp_path, {"loss": [row], "loops": [replace(row, name="y")]}, "Mine")
    add_results(tmp_path, {"loss": [replace(row, name="z")]}, "<b>")
    card = (tmp_path / "README.md").read_text()
    assert card.startswith("My own words.") and card.count("## Evaluation") == 1
    assert "| y " in card and "| z " in card and "| x " not in card and "<b>" not in card


def test_the_grid_is_a_heat_map(song_folder, tmp_path, monkeypatch):
    monkeypatch.setattr("textmusic.evaluation.agreement.GUIDANCES", (1.0, 2.0))
    monkeypatch.setattr("textmusic.evaluation.agreement.TEMPERATURES", (0.8,))
    paths = {"--data": song_folder, "--plot": tmp_path / "grid.svg", "--json": tmp_path / "r.json"}
    evaluate([*"--model midi --only grid".split(), *(str(x) for p in paths.items() for x in p)])
    labels = list(ElementTree.parse(tmp_path / "grid.svg").getroot().itertext())
    cells = [f"{round(100 * r['value'], 1):g}" for r in json.loads(paths["--json"].read_text())]
    assert len(cells) == 6 and not Counter(cells) - Counter(labels)


def test_an_excerpt_is_never_silent(monkeypatch):
    song = Piece(band(bars=48).to_midi()).song
    for bar in song.bars[4:44]:
        bar.phrases = [b""] * len(song.parts)
    monkeypatch.setattr("textmusic.evaluation.experiment.window_start", lambda *_: 20)
    experiment = Experiment(None, SimpleNamespace(music_format="midi"), "test", 1)
    [excerpt] = experiment.excerpts(Row("rests.mid", song.pack()))
    assert len(excerpt.bars) == 16 and any(excerpt.bars[0].phrases)


def test_a_table_explains_the_terms_that_it_uses():
    assert "grammar" in table(share("meter, unconstrained", [1]))
    assert "five draws" in table(share("heard key, 16 bars, constrained", [1]))
    assert table(share("meter, constrained", [1])).endswith("|")


def test_the_loss_finds_the_body_among_conditioned_tokens(prepared, capsys):
    evaluate(["--model", "abc", "--only", "loss", "--limit", "2", "--data", str(prepared)])
    assert "loss after the header, right caption" in capsys.readouterr().out
