import pytest

from textmusic.core.instruments import INSTRUMENTS, family
from textmusic.core.prompt_reader import read_request

GENERAL = {family(name): name for name in ("bass", "guitar", "sax")}


def band(prompt, **options):
    """The players, with "..." after them if the model may add more."""
    request = read_request(prompt, "midi", **options)
    names = [GENERAL.get(entry) or entry[0] for entry in request.instruments]
    return ", ".join(names + ["..."] * request.more_instruments)


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("latin with congas, piano and bass", "percussion, piano, bass"),
        ("summer vibes, guitar and drums", "guitar, drums"),
        ("a canon for flute and vibes alone", "flute, vibraphone"),
        ("funk; organ and drums are all we need", "organ, drums"),
        ("jazz waltz, vibes bass drums", "vibraphone, bass, drums"),
        ("drums and percussion", "drums, percussion"),
        ("a nocturne for piano", "piano"),
        ("a funky drum loop", "drums"),
        ("solo piano with a walking bass line", "piano"),
        ("A cellist plays over a piano, with no other instruments.", "cello, piano"),
        ("two violins", "violin, violin"),
        ("violin duet", "violin, violin"),
        ("string quartet", "violin, violin, viola, cello"),
        ("lead and rhythm guitar, bass and drums", "guitar, guitar, bass, drums"),
    ],
)
def test_a_plain_list_or_a_solo_is_the_whole_band(prompt, expected):
    assert band(prompt) == expected


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("disco with a funky bassline", "bass"),
        ("electric guitar solo over a rock band", "jazz guitar"),
        ("jazz quartet, trumpet solo", "trumpet"),
        ("lo-fi hip hop, dusty drum beat", "drums"),
        ("dark techno with four on the floor kick and an acid bassline", "drums, synth bass"),
        ("pop song with a catchy piano hook", "piano"),
        ("rock song with piano and strings", "piano, strings"),
        ("pop song with a string quartet", "violin, violin, viola, cello"),
        ("starts with solo piano, then drums enter", "piano, drums"),
        ("sitar, bass and drums", "bass, drums"),
        (
            "An e-bass plays along with acoustic drums and shakers.",
            "electric bass, drums, percussion",
        ),
        ("It has punchy kick hits, shimmering hi-hats and organ keys.", "drums, organ"),
        ("A cello is playing the bassline under violas.", "cello, viola"),
        ("A guitar ballad. The nylon guitar is soft.", "nylon guitar"),
    ],
)
def test_a_description_names_only_part_of_the_band(prompt, expected):
    assert band(prompt) == f"{expected}, ..."


@pytest.mark.parametrize(
    "prompt",
    [
        "good vibes only",
        "acoustic pop for my debut EP",
        "I lost my keys",
        "a tone like a trumpet",
        "a song for our drummer",
        "a male voice is talking",
        "no heavy drums",
    ],
)
def test_other_uses_of_a_name_ask_for_nothing(prompt):
    request = read_request(prompt, "midi")
    assert (request.instruments, request.refused) == ((), ())


@pytest.mark.parametrize(
    ("prompt", "refused"),
    [
        ("chill pop, no vocals", {"choir"}),
        ("instrumental hip hop", {"choir"}),
        ("a choir, no lyrics", set()),
        ("drumless ambient", {"drums", "percussion"}),
        ("congas, no drums", {"drums"}),
        ("drums, no cymbals", set()),
        ("no drums in the intro", set()),
        ("There are no drums. A drum could join later on.", {"drums", "percussion"}),
    ],
)
def test_refusals(prompt, refused):
    assert set(read_request(prompt, "midi").refused) == refused


def test_either_of_two_instruments_will_do():
    assert read_request("a melody on flute or oboe", "midi").instruments == (("flute", "oboe"),)


@pytest.mark.parametrize("options", [{}, {"instruments": "three violins, cello"}])
def test_a_third_part_for_one_instrument_is_unmet(options):
    prompt = "" if options else "three violins and a cello"
    assert band(prompt, **options) == "violin, violin, cello"
    assert [what for what, _ in read_request(prompt, "midi", **options).unmet] == ["3 violin parts"]


def test_every_instrument_answers_to_its_own_name():
    for name in INSTRUMENTS:
        assert band(f"solo {name}") == band("", instruments=name) == name
