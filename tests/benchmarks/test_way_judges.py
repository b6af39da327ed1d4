import pytest

from benchmarks.plans.descriptions import kept_facts
from benchmarks.plans.opposites import SCALES, gap, wordings
from benchmarks.plans.trial import read_cases
from benchmarks.plans.ways import JUDGES, follows
from textmusic.core.instruments import INSTRUMENTS

from .bands import band, every

C, F, C7, FIFTH = "60+64+67", "60+65+69", "60+64+67+70", "40+47+52"
SCALE = every(6, 60, 62, 64, 65, 67, 65, 64, 62)
SWUNG = "0:60/8 8:62/4 12:64/8 20:65/4 24:67/8 32:65/4 36:64/12"
TRIPLETS = every(4, 60, 62, 64)
ROCK = "0:36 12:38 24:36 36:38 " + every(6, 42)
BASS, KIT = "electric bass", "drums"

# For each way: an instrument, a bar that has it, and a near miss.
EXAMPLES = {
    "sparse": ("piano", every(24, 60, 64), every(12, 60, 64)),
    "busy": ("piano", every(3, 60, 62, 64), SCALE),
    "high": ("piano", every(12, 79, 81), SCALE),
    "low": ("piano", every(12, 43, 45), SCALE),
    "staccato": ("piano", every(12, 60, 64, length=3), SCALE),
    "sustained": ("strings", every(24, 60, 64), every(24, 60, 64, length=6)),
    "swung": ("piano", SWUNG, TRIPLETS),
    "straight": ("piano", SCALE, SWUNG),
    "single notes": ("piano", SCALE, every(12, C, 72)),
    "block chords": ("piano", every(12, C, F), every(12, "48+60+72", "50+62+74")),
    "arpeggios": ("piano", every(6, 60, 64, 67, 72), SCALE),
    "strumming": ("clean guitar", every(6, C), every(24, C)),
    "offbeat chords": ("clean guitar", every(12, C, length=3, first=6), every(6, C)),
    "power chords": ("distorted guitar", every(6, FIFTH), every(6, C)),
    "pads": ("strings", every(48, C), every(24, 60, 64)),
    "walking bass": (BASS, every(12, 36, 38, 40, 43), every(12, 36, 43)),
    "root-note bass": (BASS, every(12, 36, 48), every(12, 36, 40, 43, 40)),
    "eighth-note bass": (BASS, every(6, 36, 36, 36, 38), every(3, 36, 38)),
    "octave bass": (BASS, every(6, 36, 48), every(6, 36, 43)),
    "syncopated bass": (BASS, "0:36/18 18:43/18 36:36/12", every(6, 36, 43)),
    "root-and-fifth bass": (BASS, every(24, 36, 31), every(24, 36, 41)),
    "seventh chords": ("piano", every(24, C7), every(24, "60+62+64+67")),
    "one-chord vamp": ("piano", every(12, C), every(24, C, "62+67+71")),
    "four on the floor": (KIT, every(12, 36, "36+38"), ROCK),
    "backbeat": (KIT, ROCK, every(12, "36+38")),
    "half time": (KIT, "0:36 24:38", ROCK),
    "one drop": (KIT, "24:36+37 " + every(6, 42), "0:36 24:36+37"),
    "double kick": (KIT, every(3, 36) + " 12:38 36:38", every(6, 36) + " 12:38 36:38"),
    "sixteenth hi-hats": (KIT, every(3, 42) + " 0:36 24:36", every(4, 42) + " 0:36 24:36"),
    "offbeat hi-hats": (KIT, every(6, "36+42", 46), ROCK),
    "ride cymbal": (KIT, every(12, "36+51"), ROCK + " 0:51"),
    "toms": (KIT, every(6, 41, 45), ROCK + " 42:41"),
    "claps": (KIT, "0:36 12:39 24:36 36:39", ROCK),
    "cross-stick": (KIT, "0:36 12:37 24:36 36:37", ROCK + " 45:37"),
}


@pytest.mark.parametrize("way", EXAMPLES)
def test_a_judge_tells_its_way_from_a_near_miss(way):
    instrument, right, wrong = EXAMPLES[way]
    assert follows(band({instrument: [right] * 4}), way, [instrument])
    assert not follows(band({instrument: [wrong] * 4}), way, [instrument])


@pytest.mark.parametrize("velocity, ways", [(50, ["soft"]), (80, []), (110, ["loud"])])
def test_loudness_is_judged_by_velocity(velocity, ways):
    played = band({"piano": [SCALE] * 4}, velocity)
    assert [way for way in ("soft", "loud") if follows(played, way, ["piano"])] == ways


def test_swung_sixteenths_are_swing():
    hats = " ".join(f"{beat + at}:42" for beat in (0, 12, 24, 36) for at in (0, 4, 6, 10))
    assert follows(band({KIT: [hats + " 0:36 12:38 24:36 36:38"] * 4}), "swung", [KIT])


def test_only_a_present_and_musical_part_on_the_named_instrument_passes():
    held = every(24, 60, 64)
    assert follows(band({"nylon guitar": [held] * 4}), "sparse", ["guitar"])
    assert not follows(band({"piano": [held] * 4}), "sparse", ["guitar"])
    assert not follows(band({"piano": [held, "", "", held]}), "sparse", ["piano"])
    assert not follows(band({"piano": [every(24, 60)] * 4}), "sparse", ["piano"])
    assert not follows(None, "sparse", ["piano"])


@pytest.mark.parametrize("name, known", [("ways", JUDGES), ("opposites", SCALES)])
def test_the_prompts_cover_each_way_and_the_test_wordings_are_apart(name, known):
    development, test = read_cases(f"{name}-development"), read_cases(f"{name}-test")
    assert {case["way"] for case in development} == {case["way"] for case in test} == set(known)
    prompts = [case["prompt"].lower() for case in development + test]
    assert len(set(prompts)) == len(prompts)
    names = {*INSTRUMENTS, *(instrument.family for instrument in INSTRUMENTS.values())}
    assert {name for case in development + test for name in case["instruments"]} <= names


@pytest.mark.parametrize(
    "way, first, second",
    [
        ("sparse and busy", every(24, 60, 64), SCALE),
        ("low and high", every(12, 43, 45), SCALE),
        ("short and held", every(24, 60, 64, length=3), every(24, 60, 64)),
        ("straight and swung", SCALE, SWUNG),
    ],
)
def test_opposites_differ_in_one_direction(way, first, second):
    case = {"way": way, "instruments": ["piano"]}
    first, second = band({"piano": [first] * 4}), band({"piano": [second] * 4})
    assert gap(case, first, second) >= SCALES[way][1]
    assert gap(case, second, first) < 0
    assert gap(case, None, second) == gap(case, band({"flute": [SCALE] * 4}), second) == 0


def test_a_pair_of_prompts_is_written_as_one():
    assert wordings("{soft|loud} piano") == ("soft piano", "loud piano")


def test_each_stated_fact_of_a_description_is_judged():
    case = {
        "drums": False,
        "bass": True,
        "instruments": [["percussion"], ["organ", "piano"]],
        "out_of_place": ["flute"],
        "tempo": [90, 100],
        "meters": ["4/4"],
    }
    right = band({"percussion": [every(12, 63, 64)] * 2, BASS: [SCALE] * 2, "piano": [SCALE] * 2})
    assert list(kept_facts(case, right).values()) == [True] * 6
    wrong = band({KIT: [ROCK] * 2, "flute": [SCALE] * 2, "piano": [SCALE] * 2}, tempo=120)
    for played in (wrong, None):
        assert list(kept_facts(case | {"meters": ["3/4"]}, played).values()) == [False] * 6
    assert "tempo" not in kept_facts(case | {"tempo": None}, right)
