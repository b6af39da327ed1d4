"""What makes a whole song: contrast, a tune that can be sung, and forms that vary."""

from itertools import accumulate

import pytest

from tests.composing.test_planning import by_noise, plan_of
from tests.samples import Noise
from textmusic import MusicError
from textmusic.core.midi_song import Song, SongBar, Span, phrase_of
from textmusic.core.plan_dynamics import allowed_energies
from textmusic.core.plan_forms import usual_forms
from textmusic.core.plan_marks import misses
from textmusic.core.plan_model import Part
from textmusic.core.plan_request import request_for_plan
from textmusic.core.sampling import Sampling
from textmusic.core.theory import Key, Meter

SECTIONS = "{name='verse', bars=8}, {name='chorus', bars=8}, {name='bridge', bars=8}"


@pytest.mark.parametrize("seed", range(3))
def test_a_sung_tune_stops_widening_at_a_singers_range(bands, seed):
    plan = plan_of("{instrument='violin', role='melody'}", SECTIONS)
    song, _ = by_noise(bands, request_for_plan(plan), seed)
    lines = [bar.phrases[0][1::4] for bar in song.bars]
    so_far = [pitches for pitches in accumulate(lines) if pitches]
    spans = {max(pitches) - min(pitches) for pitches in so_far}
    assert len([span for span in spans if span >= 17]) == 1


@pytest.mark.parametrize(("layout", "first_seen"), [("song", 15), ("continuous", 0)])
def test_a_contrasting_section_sees_only_the_bar_before_it(bands, layout, first_seen):
    plan = plan_of("{instrument='flute', density='very sparse'}", SECTIONS, f"layout='{layout}'")
    grammar = bands.model.grammar(request_for_plan(plan))
    Noise(len(grammar.vocabulary), 0).write(grammar, Sampling(), 0)
    assert grammar.first == first_seen


@pytest.mark.parametrize("seed", range(3))
def test_a_tune_never_rests_for_over_two_bars(bands, seed):
    piece = bands.compose("slow, sparse solo piano with a singing melody", bars=16, seed=seed)
    song = piece.song
    heard = "".join("x" if bar.phrases[song.lead_part] else "." for bar in song.bars)
    assert "..." not in heard


@pytest.mark.parametrize("seed", range(4))
def test_a_tune_answers_its_opening_in_rhythm(bands, seed):
    plan = plan_of("{instrument='flute', role='melody'}", SECTIONS)
    song, _ = by_noise(bands, request_for_plan(plan), seed)
    rhythms = [set(bar.phrases[0][::4]) for bar in song.bars]
    for first, second, third, _, fifth, sixth in (rhythms[n : n + 6] for n in (0, 8, 16)):
        breathes = max(second, default=0) <= 24
        pairs = [(first, third)] if breathes else [(first, fifth), (second, sixth)]
        assert all(motif == answer for motif, answer in pairs if motif)


@pytest.mark.parametrize(("pitches", "missed"), [([60] * 8, 1), ([60, 60, 62, 64] * 2, 0)])
def test_a_melody_on_one_note_misses_its_role(pitches, missed):
    notes = [(6 * place, pitch, 6, 5) for place, pitch in enumerate(pitches)]
    song = Song(["flute"], 100, [SongBar(Meter(), Key(), (None, None), [phrase_of(notes)])])
    assert misses(Part("flute", "melody"), song.bars, 0) == missed


def test_a_song_may_hold_back_at_its_start_and_after_a_bridge():
    names = ("verse", "chorus", "verse", "chorus", "bridge", "verse", "chorus")
    form = [Span(name, name[0].upper(), 8) for name in names]
    song = [allowed_energies(form, {"layout": "song"}, place) for place in (0, 1, 2, 3, 5)]
    assert song == [["medium", "low"], ["peak", "high"], ["medium"], ["peak"], ["medium", "low"]]
    assert allowed_energies(form, {"layout": "dance"}, 0) == ["medium"]
    assert allowed_energies(form, {"layout": "song", "arc": "steady"}, 0) == ["medium"]


@pytest.mark.parametrize("bars", range(64, 129, 12))
def test_a_length_has_many_forms(bars):
    forms = usual_forms("song", bars, (), 1, False)
    assert {sum(span.bars for span in form) for form in forms} == {bars}
    assert len({tuple(span.name for span in form) for form in forms}) >= 4


def test_songs_of_one_length_differ_in_their_order(bands):
    plans = [bands.plan("a pop song, 96 bars", seed=seed) for seed in range(12)]
    orders = {tuple(section.name for section in plan.sections) for plan in plans}
    assert len(orders) >= 6
    assert any("bridge" in order for order in orders)


@pytest.mark.parametrize("prompt", ["lofi beat without a melody", "backing track, no lead melody"])
def test_a_melody_can_be_refused(bands, prompt):
    plans = [bands.plan(prompt, seed=seed) for seed in range(4)]
    assert "melody" not in {part.role for plan in plans for part in plan.parts}
    assert bands.compose(prompt, bars=2, seed=0).report["melody"].met


def test_a_lettered_section_returns_with_its_chords(bands):
    plan = bands.plan("A section: Dm Bb F, B section: Gm Dm A7, AABA", seed=0)
    assert [(s.letter, str(s.chords[0][0])) for s in plan.sections] == [
        *[("A", "Dm")] * 2,
        ("B", "Gm"),
        ("A", "Dm"),
    ]
    plan = bands.plan("32 bars, AABA, chords Dm Bb F C A7", seed=0)
    assert len({s.chords for s in plan.sections if s.letter == "A"}) == 1


def test_a_plan_takes_a_prompts_words():
    plan = plan_of(
        "{instrument='Rhodes'}, {instrument='upright bass'}",
        "{name='drop', bars=4, chords='Am - F - C', rest=['bass']}, {name='coda', bars=2,"
        " chords='Am | %'}",
    )
    drop, coda = plan.sections
    assert (plan.labels[0], drop.name, drop.efforts[1]) == ("electric piano", "chorus", "rest")
    assert (len(drop.chords), len(coda.chords), plan.bars_of("ending")) == (3, 2, (5, 6))
    with pytest.raises(MusicError, match=r"say which guitar: .*clean guitar"):
        plan_of("{instrument='guitar'}")
    with pytest.raises(MusicError, match="'iv' is not a chord symbol"):
        plan_of("{instrument='piano'}", "{name='verse', bars=4, chords='iv V'}")
