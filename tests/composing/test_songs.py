"""What makes a whole song: contrast, a tune that can be sung, and forms that vary."""

from itertools import accumulate

import pytest

from tests.composing.test_planning import by_noise, plan_of
from tests.samples import Noise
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
    assert len([span for span in spans if span >= 19]) == 1


@pytest.mark.parametrize(("layout", "first_seen"), [("song", 15), ("continuous", 0)])
def test_a_contrasting_section_sees_only_the_bar_before_it(bands, layout, first_seen):
    plan = plan_of("{instrument='flute', density='very sparse'}", SECTIONS, f"layout='{layout}'")
    grammar = bands.model.grammar(request_for_plan(plan))
    Noise(len(grammar.vocabulary), 0).write(grammar, Sampling(), 0)
    assert grammar.first == first_seen


@pytest.mark.parametrize(("pitches", "missed"), [([60] * 8, 1), ([60, 60, 62, 64] * 2, 0)])
def test_a_melody_on_one_note_misses_its_role(pitches, missed):
    notes = [(6 * place, pitch, 6, 5) for place, pitch in enumerate(pitches)]
    song = Song(["flute"], 100, [SongBar(Meter(), Key(), (None, None), [phrase_of(notes)])])
    assert misses(Part("flute", "melody"), song.bars, 0) == missed


def test_only_a_songs_first_verse_may_be_quiet():
    form = [Span(name, name[0].upper(), 8) for name in ("verse", "chorus", "verse", "chorus")]
    song = [allowed_energies(form, {"layout": "song"}, place) for place in range(3)]
    assert song == [["medium", "low"], ["peak"], ["medium"]]
    assert allowed_energies(form, {"layout": "dance"}, 0) == ["medium"]
    assert allowed_energies(form, {"layout": "song", "arc": "steady"}, 0) == ["medium"]


@pytest.mark.parametrize("bars", range(64, 129, 12))
def test_a_length_has_many_forms(bars):
    forms = usual_forms("song", bars, (), 1, False)
    assert {sum(span.bars for span in form) for form in forms} == {bars}
    assert len({tuple(span.name for span in form) for form in forms}) >= 4
