from collections import Counter
from dataclasses import replace
from random import Random

import pytest

from textmusic.captions.lexicon import lexicon
from textmusic.captions.matching import fits
from textmusic.captions.plans import caption_imagined, caption_measured, describe_plan
from textmusic.captions.table import entries, meant_by
from textmusic.core.instruments import INSTRUMENTS, RANKS, UNPITCHED
from textmusic.core.plan_model import Part, Plan, Section
from textmusic.core.plan_terms import MANNERS, ROLES, TRAITS, manners_of
from textmusic.core.theory import METERS, MODES, Key, Meter


@pytest.fixture(scope="module")
def imagined():
    rng = Random(0)
    return [caption_imagined(rng) for _ in range(4000)]


def fully_marked(plan, rng):
    """The plan as a measurer might give it, with every manner and trait."""
    parts = []
    for part in plan.parts:
        manners = manners_of(part.instrument, part.role)
        drawn = {name: rng.choice(values) for name, values in manners.items()}
        parts.append(replace(part, manner=drawn | dict(part.manner)))
    traits = {name: plan.traits.get(name, TRAITS[name][0]) for name in ("feel", "harmony")}
    return replace(plan, parts=tuple(parts), traits=traits)


def test_the_table_is_written_in_a_plans_terms():
    for entry in entries():
        assert entry.kind in ("style", "scene", "mood"), entry.names
        assert 30 <= entry.tempo[0] <= entry.tempo[1] <= 300, entry.names
        assert set(entry.meters) <= set(METERS) and set(entry.modes) <= set(MODES), entry.names
        for terms, marks in ((TRAITS, entry.traits), (MANNERS, entry.colour)):
            assert all(set(values) <= set(terms[name]) for name, values in marks.items())
        for seat in entry.seats:
            assert seat.role in ROLES and set(seat.instruments) <= set(INSTRUMENTS), entry.names
            for instrument in seat.instruments:
                allowed = manners_of(instrument, seat.role)
                for name, values in seat.marks.items():
                    assert set(values) <= set(allowed.get(name, ())), (entry.names, name)


def test_every_value_has_wordings():
    for name, values in (MANNERS | TRAITS).items():
        assert name == "layout" or all(f"{name} {value}" in lexicon() for value in values)
    assert all(f"instrument {name}" in lexicon() for name in INSTRUMENTS)


def test_imagined_plans_are_valid(imagined):
    for text, plan, _ in imagined:
        instruments = [part.instrument for part in plan.parts]
        assert text.strip() and not set(text) & set("[]{}|"), text
        assert 1 <= len(instruments) <= 7 and instruments == sorted(instruments, key=RANKS.get)
        assert all(n <= (1 if name in UNPITCHED else 2) for name, n in Counter(instruments).items())
        assert sum(part.role == "melody" for part in plan.parts) <= 1, text
        assert (plan.key is None) == (set(instruments) <= set(UNPITCHED)), text
        assert plan.meter in METERS and "layout" in plan.traits
        assert all(value in TRAITS[name] for name, value in plan.traits.items())
        for part in plan.parts:
            allowed = manners_of(part.instrument, part.role)
            assert (part.role == "drums") == (part.instrument in UNPITCHED), text
            assert all(value in allowed.get(name, ()) for name, value in part.manner.items()), text


def test_every_way_of_playing_is_taught(imagined):
    marked = {way for _, plan, _ in imagined for part in plan.parts for way in part.manner.items()}
    assert marked == {(name, value) for name, values in MANNERS.items() for value in values}


def test_words_and_plans_agree(imagined):
    for text, plan, _ in imagined:
        if " no drums" in text:
            assert all(part.instrument != "drums" for part in plan.parts), text
        if "walking bass" in text:
            assert any(part.manner.get("pattern") == "walking" for part in plan.parts), text


def test_measured_captions_keep_only_true_marks(imagined):
    rng, kept = Random(1), 0
    contexts = [{}, {"genres": ["jazz", "pop"], "moods": ["calm"], "theme": "the sea"}]
    for _, drawn, _ in imagined[:1500]:
        measured = fully_marked(drawn, rng)
        text, plan, _ = caption_measured(measured, rng.choice(contexts), rng)
        assert text.strip() and not set(text) & set("[]{}|"), text
        assert replace(plan, parts=measured.parts, traits=measured.traits) == measured
        assert {n for n, v in plan.traits.items() if measured.traits.get(n) != v} == {"layout"}
        for part, true in zip(plan.parts, measured.parts, strict=True):
            assert (part.instrument, part.role) == (true.instrument, true.role)
            assert part.manner.items() <= true.manner.items()
            kept += len(part.manner)
    assert kept > 1000


def test_a_style_does_not_fit_another_band():
    piano = Plan(Key(), Meter(), 120, (Part("piano", "melody"), Part("piano", "chords")))
    assert not any(fits(entry, piano) for entry in meant_by("heavy metal"))


def test_chance_comes_from_the_generator_alone(imagined):
    rng = Random(0)
    assert [caption_imagined(rng) for _ in range(200)] == imagined[:200]


def test_a_plan_is_described_by_what_is_notable():
    bass = Part("upright bass", "bass", {"density": "medium", "pattern": "walking"})
    plan = Plan(Key(), Meter(), 120, (bass,), (Section("theme", "A", 8),), {"feel": "swung"})
    assert describe_plan(plan) == (
        "An arrangement in C major, in 4/4, at 120 BPM, with a swung feel. "
        "The upright bass plays the bass line (walking). It has 8 bars: theme A (8)."
    )
