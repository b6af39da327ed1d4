"""The sizes past which input is refused. `docs/files.md` lists them for users."""

from typing import NamedTuple

from .theory import MusicError

CHECKPOINT_VERSION = 2  # the newest format that this code reads, and the one it writes

MAX_FILE_BYTES = 32 * 2**20
MAX_MIDI_BYTES = 4 * 2**20
MAX_TUNE_CHARACTERS = 1_000_000
MAX_BARS = 20_000  # written, and again with repeats unfolded
MAX_BARS_IN_ALL = 100_000  # over all voices
MAX_NOTES = 500_000
MAX_NOTE_QUARTERS = 1000
MAX_AT_ONCE = 256  # note heads, grace notes, signs and words, on one stem or bar line
MAX_DIVISIONS = 10**18  # of a quarter note, to measure all the notes of a tune
MAX_XML_TAGS = 2_500_000
MAX_SECONDS = 4 * 3600
MAX_AUDIO_SECONDS = 30 * 60
MAX_REPEATS = 32
MAX_VOICES = 128
MAX_PROMPT_CHARACTERS = 4000
MAX_PROMPT_TOKENS = 512  # all that the text encoders can read at once
MAX_REQUEST_BARS = 2000


class TooLong(MusicError):
    """A request past a `LengthLimit`."""


class LengthLimit(NamedTuple):
    """One limit with one message, whichever way a length is given."""

    bars: int
    minutes: int

    def __str__(self) -> str:
        return f"the length can be up to {self.bars:,} bars or {self.minutes} minutes"

    def check(self, bars: int | None, seconds: float | None = None) -> None:
        if (bars or 0) > self.bars or (seconds or 0) > 60 * self.minutes:
            raise TooLong(str(self))
        if any(length is not None and length < 1 for length in (bars, seconds)):
            raise MusicError("the length must be at least 1 bar or 1 second")


REQUEST_LIMIT = LengthLimit(MAX_REQUEST_BARS, minutes=30)


def prompt_windows(count: int) -> list[slice]:
    """The stretches of a prompt's `count` word pieces, which the encoder reads one at a time."""
    starts = range(0, max(count, 1), MAX_PROMPT_TOKENS)
    return [slice(start, start + MAX_PROMPT_TOKENS) for start in starts]
