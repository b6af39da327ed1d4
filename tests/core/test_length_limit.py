import pytest

from textmusic import MusicError
from textmusic.core.prompt_reader import read_request


@pytest.mark.parametrize(
    "length",
    ["5,000 bars", "90 minutes", "2 hours long", "an hour of it", "1.5 hours", "two hours"],
)
@pytest.mark.parametrize("kind", ["abc", "midi"])
def test_every_length_past_the_limit_gets_one_message(length, kind):
    with pytest.raises(MusicError, match=r"^the length can be up to 2,000 bars or 30 minutes$"):
        read_request(f"a reel, {length}", kind)


def test_hours_are_a_length_only_where_they_stand_as_one():
    assert read_request("half an hour of calm piano", "midi").seconds == 1800
    assert read_request("a 24 hour diner at rush hour", "midi").seconds is None
