"""MIDI files to rows in the thesis's REMI+, by MidiTok."""

from functools import cache
from pathlib import Path
from typing import Any

import symusic

from ..core.midi_thesis import POSITIONS, PROGRAMS, pack_remi
from ..core.theory import MusicError
from ..files import read_bytes
from ..midi.reader import read_midi
from . import songs
from .labels import Labels
from .outcome import Outcome, ReadOptions

SUFFIXES, VARIANT_OVERLAP, set_weights = songs.SUFFIXES, songs.VARIANT_OVERLAP, songs.set_weights


@cache
def thesis_tokenizer() -> Any:
    from miditok import REMI, TokenizerConfig

    config = TokenizerConfig(
        num_velocities=32,
        beat_res={(0, 4): POSITIONS // 4, (4, 12): 4},
        use_programs=True,
        one_token_stream_for_programs=True,
        programs=list(PROGRAMS),
        use_tempos=True,
        use_time_signatures=True,
        time_signature_range={4: [4]},
    )
    return REMI(config)


def remi_names(score: Any) -> list[str]:
    """MidiTok's tokens, with one program for each class of instrument."""
    if any((meter.numerator, meter.denominator) != (4, 4) for meter in score.time_signatures):
        raise MusicError("not in 4/4")
    for track in score.tracks:
        track.program = track.program // 8 * 8
    return list(thesis_tokenizer().encode(score).tokens)


def read_file(path: Path, name: str, labels: Labels, options: ReadOptions) -> Outcome:
    """The cleaned song is kept beside the tokens, for captions to be written from."""
    outcome = songs.read_file(path, name, labels, options)
    # MidiTok takes symusic's scores, so it is handed what our reader has made of the file.
    score = symusic.Score.from_midi(read_midi(read_bytes(path)).performance.to_midi())
    for candidate in outcome.kept:
        candidate.row.music = pack_remi(remi_names(score), candidate.row.data)
    return outcome
