import json
import random
from contextlib import suppress
from pathlib import Path

import pytest

from textmusic import MusicError
from textmusic.core.prompt_caption import encoder_text
from textmusic.core.prompt_reader import read_request

DEVELOPMENT = Path(__file__).parents[2] / "benchmarks/prompts/development.jsonl"
PROMPTS = [json.loads(line)["prompt"] for line in DEVELOPMENT.read_text("utf-8").splitlines()]


@pytest.mark.parametrize(
    ("prompt", "caption"),
    [
        ("pop song, 3 minutes", "pop song"),
        ("funk, 8 bars, 104 bpm", "funk, 104 bpm"),
        ("Thirty seconds of techno", "techno"),
        ("a sixteen-bar air in 3/4", "an air in 3/4"),
        ("8 bar intro, verse (16 bars), chorus 8", "intro, verse, chorus"),
        ("house 124 for level 3, 1:30 long", "house 124 for level"),
        ("90s 8-bit 12-bar blues in 7 on an 808", None),
        ("C7 F9 G13 at 96, dotted quarter = 96", None),
        ("120 beats a minute", None),
    ],
)
def test_the_encoder_sees_no_lengths_or_stray_numbers(prompt, caption):
    assert encoder_text(prompt) == read_request(prompt, "midi").caption == (caption or prompt)


def test_a_caption_states_all_that_its_prompt_does_but_the_length():
    for prompt in PROMPTS:
        asked = read_request(prompt, "midi")
        seen = read_request(asked.caption, "midi")
        assert (seen.bars, seen.seconds) == (None, None) or "blues" in prompt.lower(), prompt
        for name in ("tonic", "modes", "meters", "tempo", "instruments", "refused"):
            assert getattr(seen, name) == getattr(asked, name), prompt


def test_any_words_give_a_sound_request_or_a_music_error():
    words = [word for prompt in PROMPTS for word in prompt.split()]
    words += ["verse", "chorus", "8 bar", "x2", "Am F C", "ii V I", "{0}", "§", "9" * 30] * 300
    rng, read = random.Random(0), 0
    for _ in range(1000):
        prompt = " ".join(rng.choices(words, k=rng.randint(1, 14)))
        with suppress(MusicError):
            request = read_request(prompt, "midi")
            read += 1
            stated = sum(section.bars or 0 for section in request.sections)
            assert stated <= (request.bars or stated), prompt
            for options in request.instruments:
                assert options and not set(options) & set(request.refused), prompt
    assert read > 800
