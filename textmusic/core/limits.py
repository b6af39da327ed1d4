"""The sizes past which input is refused. `docs/files.md` lists them for users."""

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
MAX_PROMPT_TOKENS = 512  # all that the text encoders can read
MAX_REQUEST_BARS = 2000
MAX_REQUEST_SECONDS = 1800


def check_prompt_tokens(count: int) -> None:
    if count > MAX_PROMPT_TOKENS:
        raise MusicError(
            f"the prompt has {count} word pieces, and the model reads {MAX_PROMPT_TOKENS}:"
            " shorten it"
        )
