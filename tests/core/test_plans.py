"""Plans: their words, their file, their forms, and the conditions that they become."""

from dataclasses import replace
from random import Random

import pytest
import torch

from textmusic import MusicError, Plan
from textmusic.captions.plans import caption_imagined
from textmusic.core.configuration_textmusic import TextMusicConfig
from textmusic.core.midi_encoding import BASE_TOKENS, SongVocabulary
from textmusic.core.midi_song import Song, SongBar, phrase_of
from textmusic.core.net_decoder import MusicDecoder
from textmusic.core.plan_forms import exact_form, usual_forms
from textmusic.core.plan_measure import measure_plan
from textmusic.core.plan_model import Section
from textmusic.core.plan_terms import EFFORTS, LAYOUTS
from textmusic.core.plan_tokens import CONDITIONS, condition_code, condition_sizes
from textmusic.core.request import StatedSection
from textmusic.core.theory import Chord, Key, Meter

PLAN = """\
# my song
version = 1
prompt = "name = \\"x\\" # not a comment"
key = "A minor"
tempo = 96

parts = [
  { instrument = "drums", kick = "four on the floor" },
  { instrument = "violin", role = "melody", register = "high" },
  { instrument = "violin", role = "pad" },
]

[[sections]]
name = "verse"
bars = 8
chords = "Am | F G/B"
rest = ["violin 2"]

[[sections]]
name = "chorus"
bars = 4
manner = { drums = { density = "busy" } }
"""


def measured(instrument, notes, lead=False):
    """The part that plays `notes`, each a position, pitch, duration and level, over a C chord."""
    bar = SongBar(Meter(), Key(), (Chord(0), Chord(0)), [phrase_of(notes)])
    plan = measure_plan(Song([instrument], 100, [bar] * 4, instrument if lead else None))
    return {"role": plan.parts[0].role, **plan.parts[0].manner, **plan.traits}


def hits(key, positions):
    return [(position, key, 2, 5) for position in positions]


def chords(positions, steps, pitches=(60, 64, 67)):
    return [(position, pitch, steps, 5) for position in positions for pitch in pitches]


def line(pitches, steps, level=5):
    return [(steps * place, pitch, steps, level) for place, pitch in enumerate(pitches)]


@pytest.mark.parametrize(
    ("instrument", "notes", "expected"),
    [
        (
            "drums",
            hits(36, range(0, 48, 12)) + hits(39, (12, 36)) + hits(46, range(6, 48, 12)),
            {
                "kick": "four on the floor",
                "snare": "backbeat",
                "cymbal": "offbeat",
                "pattern": "claps",
            },
        ),
        (
            "drums",
            hits(36, [24]) + hits(37, [24]) + hits(42, range(0, 48, 3)),
            {"kick": "one drop", "snare": "half time", "cymbal": "sixteenths", "pattern": "rim"},
        ),
        (
            "drums",
            hits(51, (0, 12, 20, 24, 36, 44)),
            {"cymbal": "ride", "kick": "none", "feel": "swung"},
        ),
        ("percussion", hits(63, (0, 9, 18)), {"role": "drums", "pattern": "hand drums"}),
        ("upright bass", line([36, 38, 40, 43], 12), {"pattern": "walking", "length": "legato"}),
        ("electric bass", line([36] * 8, 6), {"pattern": "eighths", "density": "busy"}),
        ("synth bass", line([36, 48] * 4, 6), {"pattern": "octaves"}),
        ("electric bass", line([36, 31], 24), {"pattern": "root and fifth", "length": "held"}),
        ("clean guitar", chords(range(6, 48, 12), 3), {"pattern": "offbeat", "length": "short"}),
        ("distorted guitar", chords((0, 24), 12, (48, 55)), {"pattern": "power chords"}),
        ("strings", chords([0], 48), {"role": "pad", "density": "very sparse"}),
        ("harp", line([60, 64, 67, 72] * 2, 6, 2), {"role": "arpeggio", "loudness": "soft"}),
        ("flute", line([91, 93, 95, 93], 12, 7), {"register": "very high", "loudness": "loud"}),
    ],
)
def test_the_measurer_names_textbook_patterns(instrument, notes, expected):
    found = measured(instrument, notes)
    assert {name: found.get(name) for name in expected} == expected


def test_a_plan_is_read_from_either_kind_of_table():
    plan = Plan.from_toml(PLAN)
    assert (plan.key, plan.meter, plan.tempo, plan.bars) == (Key(3, "minor"), Meter(), 96, 12)
    verse, chorus = plan.sections
    assert verse.efforts == ("usual", "usual", "rest")
    assert [list(map(str, bar)) for bar in verse.chords] == [["Am"], ["F", "G/B"]]
    assert (chorus.letter, chorus.manners) == ("B", {0: {"density": "busy"}})


@pytest.mark.parametrize("seed", range(40))
def test_a_plan_survives_its_file(seed):
    rng = Random(seed)
    text, plan, _ = caption_imagined(rng)
    efforts = ("more", *rng.choices(EFFORTS, k=len(plan.parts) - 1))
    sections = (
        Section("intro", "C", 2, "low", ((Chord(1, "13"), Chord(0, "", 4)),), efforts),
        Section("theme", "A", 9, None, (), ("usual",) * len(efforts), {0: {"density": "busy"}}),
    )
    prompt = f'{text} "quoted"\n\\ \x7f 🎻'
    plan = Plan.of(replace(plan, sections=sections, prompt=prompt, loop=seed % 2 == 0))
    assert Plan.from_toml(str(plan)) == plan


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("version = 1", "version = 2", "line 2: a newer textmusic"),
        ("A minor", "H minor", "line 4: 'H minor' is not a key"),
        ("96", "9600", "line 5: tempo must be"),
        ("tempo = 96", "tempo = = 96", "line 5"),
        ("four on the floor", "five", "line 8: kick cannot be 'five': choose from none"),
        ('"pad"', '"melody"', "line 10: only one part"),
        ('register = "high"', 'kick = "none"', "line 9: this violin part has no 'kick'"),
        ("F G/B", "F X7", "line 16: 'X7' is not a chord symbol"),
        ("violin 2", "viola", "line 17: rest cannot be 'viola'"),
        ("bars = 4", "bars = 0", "line 21: bars must be"),
        ("bars = 4\n", "", "line 20: bars must be"),
        ('"busy"', '"bussy"', "line 22: density cannot be"),
    ],
)
def test_a_mistake_in_a_plan_is_given_its_line(old, new, message):
    with pytest.raises(MusicError, match=message):
        Plan.from_toml(PLAN.replace(old, new))


@pytest.mark.parametrize("seed", range(200))
def test_a_damaged_plan_is_read_or_refused(seed):
    rng, words = Random(seed), PLAN.split(" ")
    words[rng.randrange(len(words))] = rng.choice(
        [*words, "[]", "{}", "1.5", "true", "[1],", '"",']
    )
    try:
        assert Plan.from_toml(" ".join(words)).bars
    except MusicError as error:
        assert "line" in str(error) or "end of document" in str(error)


def test_a_plan_does_not_take_the_place_of_music(tmp_path):
    with pytest.raises(MusicError, match=r"use \.toml"):
        Plan.from_toml(PLAN).save(tmp_path / "song.mid")


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_length_has_a_form(layout):
    for bars in [*range(24, 70), 88, 127, 500, 2000]:
        for form in usual_forms(layout, bars, (), 1, False):
            assert sum(span.bars for span in form) == bars
            letters = [span.letter for span in form]
            assert len(set(letters)) > 1 and (bars < 56 or len(set(letters)) < len(letters))


def test_forms_hold_what_is_stated_in_whole_progressions():
    named = (StatedSection("bridge", 6), StatedSection("verse"), StatedSection("verse"))
    for form in usual_forms("ternary", None, named, 12, False):
        assert {span.bars for span in form if span.name == "bridge"} == {6}
        assert [span.bars for span in form if span.name == "verse"][:2] == [12, 12]
    listed = [StatedSection("intro", 3), StatedSection("verse"), StatedSection("chorus")]
    assert [span.bars for span in exact_form(listed, 35, 1)] == [3, 16, 16]
    with pytest.raises(MusicError, match="do not add up"):
        exact_form(listed, 4, 1)


def test_the_decoder_adds_an_embedding_for_each_condition():
    vocabulary = SongVocabulary(BASE_TOKENS)
    sizes = condition_sizes(vocabulary)
    decoder = MusicDecoder(TextMusicConfig(hidden_size=32, condition_sizes=sizes))
    digits = [size - 1 if place % 3 else 0 for place, size in enumerate(sizes[:-1])] + [3]
    given = {k: vocabulary.values[k][d - 1] for k, d in zip(CONDITIONS, digits, strict=True) if d}
    rows = [sum(sizes[:place]) + digit for place, digit in enumerate(digits)]
    expected = decoder.embed.weight[77] + decoder.conditions.weight[rows].sum(0)
    ids = torch.tensor([77 + condition_code(vocabulary, given)])
    torch.testing.assert_close(decoder.embeddings(ids)[0], expected)
