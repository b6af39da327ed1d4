"""What words ask of a tune, its plan's file, and the grammar under any scores."""

from random import Random

import pytest

from tests.samples import JIG, Noise
from textmusic import MusicError, Piece, Plan, TunePlan
from textmusic.core.abc_encoding import ABC_TOKENS, AbcVocabulary, sheet_tokens
from textmusic.core.abc_grammar import TuneGrammar
from textmusic.core.abc_marks import ends_on_tonic
from textmusic.core.abc_normalize import normalize
from textmusic.core.abc_notation import sheet_text
from textmusic.core.abc_plan import request_for_tune
from textmusic.core.abc_reader import read_tune
from textmusic.core.abc_seconds import second_bars, second_lines, spacing
from textmusic.core.plan_toml import progression_text
from textmusic.core.prompt_reader import read_request
from textmusic.core.sampling import Sampling
from textmusic.evaluation.referees import abc_faults
from textmusic.evaluation.tune_scores import is_degenerate
from textmusic.pieces.measure import measure

VOCABULARY = AbcVocabulary(ABC_TOKENS)
PLAN = """version = 1
key = "E dorian"
meter = "6/8"
tempo = 112
type = "jig"
compass = "narrow"
ornaments = "none"
range = "D4 to B5"
chords = true

strains = [
  { letter = "A", bars = 4, repeat = true, chords = "Em | ? | D Bm | Em" },
  { letter = "B", bars = 6 },
]
"""


def noise(request, seed, favoured=(), bars=128):
    scores, grammar = Noise(len(VOCABULARY), seed), TuneGrammar(VOCABULARY, request)
    scores.bias[VOCABULARY.mask("bars", range(bars + 1, 129))] = -50
    for kind in favoured:
        scores.bias[VOCABULARY.mask(kind)] += 4
    sheet = scores.write(grammar, Sampling(top_p=1), seed)
    again = TuneGrammar(VOCABULARY, replaying=True).replay(grammar.output)
    assert sheet_text(again) == sheet_text(sheet)
    return sheet


@pytest.mark.parametrize(
    ("prompt", "traits"),
    [
        ("for beginners", {"difficulty": "easy", "ornaments": "none", "ending": "tonic"}),
        ("Irish rolls, no trills", {"ornaments": "full", "signs": "rolls"}),
        ("ornamented, without trills", {"ornaments": "full", "signs": "no trills"}),
        ("trills and mordents", {"ornaments": "full"}),
        (
            "a busy slip jig, lightly ornamented",
            {"type": "slip jig", "density": "busy", "ornaments": "light"},
        ),
        (
            "an air without ornaments, stepwise",
            {"type": "air", "ornaments": "none", "motion": "stepwise"},
        ),
        ("a song as a waltz, with easy chords", {"type": "waltz", "harmony": "triads"}),
        ("a polska for two fiddles", {"type": "polska", "second": "close"}),
        ("not too busy, easy-going", {}),
    ],
)
def test_traits_are_read(prompt, traits):
    assert read_request(prompt, "abc").traits == traits


@pytest.mark.parametrize(
    ("prompt", "form"),
    [
        ("a three-part reel", "AABBCC"),
        ("a jig in 2 parts", "AABB"),
        ("an air with three strains", "ABC"),
        ("a four-part hymn", None),
    ],
)
def test_parts_are_strains(prompt, form):
    assert read_request(prompt, "abc").form == form


@pytest.mark.parametrize("seed", range(3))
def test_a_jazz_ballad_and_a_beginners_jig_keep_their_customs(seed):
    ballad, jig = (
        noise(read_request(f"{prompt}, 4 bars", "abc"), seed)
        for prompt in ("a jazz ballad", "a jig for beginners")
    )
    assert str(ballad.meter) == "4/4" and ballad.tempo <= 80 and '"' in sheet_text(ballad)
    assert jig.tempo <= 100 and jig.key.signature in (1, 2)


def test_the_pipes_set_the_key_and_say_when_they_lack_one():
    request = read_request("a march in A for Highland pipes", "abc")
    assert (request.tonic, request.modes, request.pitch_range) == (3, ("mixolydian",), (67, 81))
    assert read_request("a march in F for bagpipes", "abc").unmet


@pytest.mark.parametrize(
    ("prompt", "chords"),
    [
        ("jazz with ii-V-I changes", "? | ? | ? | ? | Dm7 | G7 | Cmaj7 | Cmaj7"),
        ("jazz in a minor key, ii-V-i, 12 bars", "Dm7b5 | G7 | Cm7 | Cm7"),
        ("a reel, chords G C D", "G | C | D | D"),
        ("a reel, chords G Em C D", "G | Em | C | D"),
    ],
)
def test_a_progression_keeps_step_with_the_phrases(prompt, chords):
    assert progression_text(read_request(prompt, "abc").chords) == chords


@pytest.mark.parametrize("seed", range(6))
def test_a_dance_can_be_danced_to(seed):
    sheet = noise(read_request("a bourrée in 2/4", "abc"), seed, bars=48)
    assert sheet.played >= 16
    assert all(section.played % 8 == 0 for section in sheet.sections)


@pytest.mark.parametrize("seed", range(12))
def test_any_ornaments_are_valid_and_in_range(seed):
    request = read_request("an ornamented, slurred tune for whistle in 3/4, 4 bars", "abc")
    piece = Piece(sheet_text(noise(request, seed, ("grace", "sign", "slur", "note"))))
    assert abc_faults(piece.abc) == []
    assert {item.name: item.met for item in measure(piece, request)}["range"]
    notes = list(piece.tune.voices[0].notes())
    assert any(note.graces or note.marks for note in notes)
    assert sum(note.slurs_opened for note in notes) == sum(note.slurs_closed for note in notes)


@pytest.mark.parametrize("seed", range(6))
def test_ornaments_are_valid_on_tied_and_dotted_notes(seed):
    request = read_request("an ornamented strathspey, 8 bars", "abc")
    scores = Noise(len(VOCABULARY), seed, bias=0)
    scores.bias[VOCABULARY.mask("length", [12, 36, 48])] = 7
    favoured = [("hold", None), ("staccato", None), ("sign", "trill"), ("sign", "roll")]
    scores.bias[VOCABULARY.encode([*favoured, ("staccatos", 2), ("mixed", False)])] = 6
    scores.bias[VOCABULARY.mask("note")] = 3
    text = sheet_text(scores.write(TuneGrammar(VOCABULARY, request), Sampling(top_p=1), seed))
    assert "-" in text and abc_faults(text) == []


@pytest.mark.parametrize("meter", ["2/2", "2/4", "4/4"])
def test_abc2midi_reads_a_hornpipe_in_each_meter(meter):
    request = read_request(f"a hornpipe in {meter}, 4 bars", "abc")
    for seed in range(3):
        piece = Piece(sheet_text(noise(request, seed, ("staccato", "note"))))
        assert piece.plan.traits["type"] == "hornpipe" and abc_faults(piece.abc) == []


def test_ornaments_survive_the_tokens():
    body = "(GA) {B}A2 ~B3 .c | {ed}c2 (!trill!B2 A2 G2) |" * 4
    sheet = normalize(read_tune(f"X:1\nM:4/4\nL:1/8\nQ:1/4=90\nK:G\n{body}"))
    ids = VOCABULARY.encode(sheet_tokens(sheet))
    text = sheet_text(TuneGrammar(VOCABULARY, replaying=True).replay(ids))
    assert text == sheet_text(sheet)
    assert "(GA){B}A2 ~B3.c | {ed}c2 (!trill!B2 A2 G2)" in text


def test_a_second_voice_survives_the_tokens():
    melody, second = "GABc d2d2 | e4 d4 |" * 4, "E2GA B4 | c2^c2 z4 |" * 4
    tune = read_tune(f"X:1\nM:4/4\nL:1/8\nK:G\nV:1\n{melody}\nV:2\n{second}")
    [line] = second_lines(tune, sheet := normalize(tune))
    heard = [[(n.pitches, n.length) for n in bar.notes] for bar in second_bars(sheet, line)]
    assert spacing(line) == "close"
    assert heard[0] == [(n.pitches, n.length) for n in tune.voices[1].bars[0].notes]


def test_a_stuck_bar_and_a_missed_final_are_drawn_again():
    request, scores = (
        read_request("C major, 2/4, 8 bars, ending on the tonic", "abc"),
        Noise(len(VOCABULARY), 0, bias=0),
    )
    scores.bias[VOCABULARY.encode([("length", 96), ("note", (35, 0)), ("note", (36, 0))])] = 20
    scores.bias[VOCABULARY.encode([("accidentals", 0), ("chords", False), ("range", 4)])] = 20
    for seed in range(10):
        sheet = scores.write(TuneGrammar(VOCABULARY, request), Sampling(), seed)
        assert ends_on_tonic(sheet) and not is_degenerate(sheet_text(sheet))


def test_a_plan_survives_its_file():
    plan = Plan.from_toml(PLAN)
    assert isinstance(plan, TunePlan) and plan.bars == 14 and str(plan) == PLAN


@pytest.mark.parametrize("seed", range(4))
def test_a_plan_is_kept_in_another_key(seed):
    request = request_for_tune(Plan.from_toml(PLAN), key="A dorian")
    piece = Piece(sheet_text(noise(request, seed)))
    assert [item for item in measure(piece, request) if not item.met] == []
    assert [(s.bars, s.repeat) for s in piece.plan.strains] == [(4, True), (6, False)]
    assert str(piece.tune.voices[0].bars[-7].key) == "A dorian" and '"Am"' in piece.abc


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"narrow"', '"tiny"', "line 6: compass cannot be"),
        ("bars = 6", "bars = 60", "line 13: bars must be"),
        ("D4 to B5", "low", "line 8: range must be"),
        ('key = "E dorian"', "", "needs a key"),
    ],
)
def test_a_mistake_is_placed(old, new, message):
    with pytest.raises(MusicError, match=message):
        Plan.from_toml(PLAN.replace(old, new))


def test_a_damaged_plan_is_read_or_refused():
    rng, refused = Random(0), 0
    for _ in range(300):
        at = rng.randrange(len(PLAN))
        try:
            request_for_tune(Plan.from_toml(PLAN[:at] + rng.choice('"7A|?, \n') + PLAN[at + 1 :]))
        except MusicError:
            refused += 1
    assert 100 < refused < 300


def test_a_users_tune_has_a_plan():
    plan = Piece(JIG).plan
    assert [(s.letter, s.bars, s.repeat) for s in plan.strains] == [("A", 8, True), ("B", 8, True)]
    assert {"type": "jig", "tradition": "Irish", "ending": "tonic"}.items() <= plan.traits.items()
